//! Quantized operators. Each is its standard operator between a dequantization and a quantization.

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Size, Tensor, TensorType, ceil_div, ensure};

use crate::build::axes::{moving, signed_axis};
use crate::build::{Combine, Domain, GraphBuilder, Scaled, activation};
use crate::convert::{Binding, Node};
use crate::error::{Result, unsupported};
use crate::onnx::elementwise::Activation;
use crate::onnx::operands::{add_optional, channels_last, count, floats, given, given_floats};
use crate::onnx::quantization::{self, dequantize_operand, quantize_dynamically, quantize_to_operands, spread};
use crate::onnx::{elementwise, layout, matrix, normalization};

/// The `accuracy_level` at which `MatMulNBits` may round its input to bytes.
const INT8_ACCURACY: i64 = 4;

/// Dequantizes the operands that stand at some places, each before its scale and its zero point.
fn dequantized(b: &mut GraphBuilder, node: &Node, places: impl IntoIterator<Item = usize>) -> Result<Vec<Binding>> {
    places.into_iter().map(|at| Ok(dequantize_operand(b, node, [at, at + 1, at + 2], 0)?.into())).collect()
}

/// An operator of one operand, whose scale and zero point are followed by those of the result.
fn unary(
    b: &mut GraphBuilder,
    node: &Node,
    convert: impl FnOnce(&mut GraphBuilder, &Node) -> Result<ValueId>,
) -> Result<ValueId> {
    let on_floats = node.with_operands(dequantized(b, node, [0])?);
    let value = convert(b, &on_floats)?;
    quantize_to_operands(b, node, value, 3, b.dtype(node.input(0)?))
}

pub fn leaky_relu(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let activation = Activation::of("LeakyRelu", node)?;
    unary(b, node, |b, node| b.apply(node.inputs()?, |[x]| activation.apply(x)))
}

pub fn sigmoid(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    unary(b, node, |b, node| b.apply(node.inputs()?, |[x]| activation::sigmoid(x)))
}

pub fn softmax(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    unary(b, node, |b, node| b.softmax(node.input(0)?, &normalization::softmax_axes(b, node, node.get("opset")?)?))
}

pub fn pool(
    b: &mut GraphBuilder,
    node: &Node,
    convert: fn(&mut GraphBuilder, &Node) -> Result<ValueId>,
) -> Result<ValueId> {
    unary(b, node, |b, node| {
        let x = node.input(0)?;
        if !node.flag("channels_last")? || b.rank(x) < 2 {
            return convert(b, node);
        }
        let first = b.transpose(x, &moving(b.rank(x) - 1, 1, b.rank(x)))?;
        let pooled = convert(b, &node.with_operands([first.into()]))?;
        channels_last(b, pooled)
    })
}

pub fn binary(b: &mut GraphBuilder, node: &Node, combine: Combine) -> Result<ValueId> {
    let operands = node.with_operands(dequantized(b, node, [0, 3])?).inputs()?;
    let value = b.apply(operands, |[a, b]| combine(a, b))?;
    quantize_to_operands(b, node, value, 6, b.dtype(node.input(0)?))
}

pub fn select(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let operands = [vec![node.operand(0)?.clone()], dequantized(b, node, [1, 4])?].concat();
    let value = elementwise::select(b, &node.with_operands(operands))?;
    quantize_to_operands(b, node, value, 7, b.dtype(node.input(1)?))
}

pub fn concat(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let mut parts = Vec::new();
    for part in dequantized(b, node, (2..node.operands.len()).step_by(3))? {
        parts.push(quantize_to_operands(b, node, part.tensor()?, 0, b.dtype(node.input(2)?))?.into());
    }
    layout::concat(b, &node.with_operands(parts))
}

/// With no scale for the result, that is of floats.
pub fn gemm(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let transposed = [node.flag("transA")?, node.flag("transB")?];
    let operands = [
        dequantize_operand(b, node, [0, 1, 2], 0)?,
        dequantize_operand(b, node, [3, 4, 5], i64::from(!transposed[1]))?,
    ];
    let mut value = matrix::product(b, operands, transposed)?;
    ensure!(b.as_scaled(value).is_some(), "expected matrices, with scales that are the same throughout each sum");
    if let Some(bias) = given(b, node, 6)? {
        value = quantization::add_integers(b, value, bias)?;
    }
    let (sums, alpha) = (b.as_scaled(value).expect("it still stands for sums"), node.get_or("alpha", 1.0)?);
    let scale = matrix::times(b, sums.scale, alpha)?;
    let value = b.dequantize(Scaled { scale, ..sums })?;
    if given(b, node, 7)?.is_none() {
        Ok(value)
    } else {
        quantize_to_operands(b, node, value, 7, b.dtype(node.input(0)?))
    }
}

pub fn dynamic_matmul(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let quantized = quantize_dynamically(b, floats::<1>(b, node)?[0])?;
    let operands = [b.dequantize(quantized)?, dequantize_operand(b, node, [1, 2, 3], -1)?];
    let product = matrix::product(b, operands, [false; 2])?;
    add_optional(b, product, given(b, node, 4)?)
}

pub fn matmul_to_float(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let operands = [dequantize_operand(b, node, [0, 2, 4], -2)?, dequantize_operand(b, node, [1, 3, 5], -1)?];
    let (product, bias) = (matrix::product(b, operands, [false; 2])?, given_floats(b, node, 6, DType::F32)?);
    let biased = add_optional(b, product, bias)?;
    b.convert(biased, b.dtype(node.input(2)?))
}

fn check_packed(b: &GraphBuilder, bytes: ValueId) -> Result<()> {
    ensure!(b.dtype(bytes) == DType::U8 && b.rank(bytes) > 0, "expected packed bytes, found a {}", b.ty(bytes));
    Ok(())
}

/// Unpacks the last axis of some bytes, each from its lowest bits up, into `length` of them.
fn unpack(b: &mut GraphBuilder, bytes: ValueId, bits: i64, length: impl Into<Size>) -> Result<ValueId> {
    check_packed(b, bytes)?;
    let (mut shape, last) = (b.shape(bytes), b.rank(bytes) - 1);
    let (shifts, mask) = ((0..8).step_by(bits as usize).collect_vec(), (1 << bits) - 1);
    let codes = match b.reshaped_constant(bytes) {
        _ if bits == 8 => bytes,
        // Zero points must be plain constants for their weights to stay compressed.
        Some(tensor) if tensor.as_splat().is_none() => {
            let mut codes = vec![0; tensor.data.len() * shifts.len()];
            for (place, shift) in shifts.iter().enumerate() {
                let own = codes[place..].iter_mut().step_by(shifts.len());
                own.zip(&tensor.data[..]).for_each(|(code, byte)| *code = byte >> shift & mask as u8);
            }
            b.constant(Tensor::new(TensorType::new(DType::U8, [codes.len() as i64]), codes))?
        }
        _ => {
            let inputs = [b.insert_axis(bytes, last + 1)?, b.integer_vector(DType::U8, &shifts)?];
            b.apply(inputs, |[byte, shift]| (byte >> shift) & mask)?
        }
    };
    shape[last] *= 8 / bits;
    let codes = b.reshape(codes, shape)?;
    b.slice_axis(codes, last, 0, length)
}

fn bits(node: &Node) -> Result<i64> {
    let bits = node.get_or("bits", 4)?;
    if matches!(bits, 2 | 4 | 8) { Ok(bits) } else { Err(unsupported(format!("weights of {bits} bits"))) }
}

/// `MatMulNBits`. Each row of the weights has a scale and a zero point for each block of it.
pub fn matmul_by_blocks(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([x, packed, scales], bits) = (node.inputs()?, bits(node)?);
    let (columns, depth, block) = (count(node, "N", None)?, count(node, "K", None)?, count(node, "block_size", None)?);
    if given(b, node, 4)?.is_some() || node.flag("weight_prepacked")? {
        return Err(unsupported("weights that are reordered, by `g_idx` or for a GPU"));
    }
    Domain::Float.check(b, &[x, scales])?;
    let (blocks, dtype) = (ceil_div(depth, block), b.dtype(x));
    check_packed(b, packed)?;
    let packed = b.reshape_inferring(packed, vec![columns, blocks, -1, 1])?;
    let shifts = b.integer_vector(DType::U8, &(0..8).step_by(bits as usize).collect_vec())?;
    let zero_points = match given(b, node, 3)? {
        None => b.number(DType::F32, f64::from(1 << (bits - 1)))?,
        Some(given) => {
            let rows = b.reshape_inferring(given, vec![columns, -1])?;
            let rows = if b.dtype(rows).is_float() { rows } else { unpack(b, rows, bits, blocks)? };
            b.reshape(rows, [columns, blocks, 1, 1])?
        }
    };
    // In one formula, so that the codes are packed straight from the file's bytes.
    let inputs = [packed, shifts, zero_points, b.reshape(scales, [columns, blocks, 1, 1])?];
    let weights = b.apply(inputs, |[byte, shift, zero_point, scale]| {
        let code = if bits == 8 { byte } else { (byte >> shift) & ((1 << bits) - 1) };
        let [code, zero_point, scale] = [code, zero_point, scale].map(|x| x.convert(DType::F32));
        (code - zero_point) * scale
    })?;
    let weights = b.reshape_inferring(weights, vec![columns, blocks, -1])?;
    let weights = b.slice_axis(weights, 2, 0, block)?;
    let weights = b.reshape(weights, [columns, blocks * block])?;
    let weights = b.slice_axis(weights, 1, 0, depth)?;
    let allows_bytes = node.get_or("accuracy_level", 0i64)? == INT8_ACCURACY;
    let product = b.with_leave_to_round(allows_bytes, |b| b.matmul([x, weights], [false, true], dtype))?;
    add_optional(b, product, given(b, node, 5)?)
}

/// `GatherBlockQuantized`. The rows are gathered first, and only those are unpacked and dequantized.
pub fn gather_blocks(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([mut table, indices, scales], bits, block) =
        (node.inputs()?, bits(node)?, count(node, "block_size", Some(128))?);
    let rank = b.rank(table);
    let (gathered, blocked) =
        (signed_axis(node.get_or("gather_axis", 0)?, rank)?, signed_axis(node.get_or("quantize_axis", 1)?, rank)?);
    ensure!(b.rank(scales) == rank, "the scales, a {}, do not suit a {}", b.ty(scales), b.ty(table));
    let mut zero_points = given(b, node, 3)?;
    let (mut shape, is_packed) = (b.shape(table), b.dtype(table) == DType::U8);
    if is_packed {
        shape[rank - 1] *= 8 / bits;
        zero_points = Some(match zero_points {
            Some(packed) => unpack(b, packed, bits, b.shape(scales)[rank - 1])?,
            None => b.number(DType::U8, f64::from(1 << (bits - 1)))?,
        });
    }
    if is_packed && gathered == rank - 1 {
        table = unpack(b, table, bits, shape[rank - 1])?;
    }
    let mut stored = b.take_indices(table, gathered, indices, 0)?;
    if is_packed && gathered < rank - 1 {
        stored = unpack(b, stored, bits, shape[rank - 1])?;
    }
    let mut rows = |parameter: ValueId| {
        if gathered < blocked && b.ty(parameter).elements() != 1 {
            let (own, axis) = (b.take_indices(parameter, gathered, indices, 0)?, blocked + b.rank(indices) - 1);
            return spread(b, own, &b.shape(stored), Ok(axis), block);
        }
        let whole = spread(b, parameter, &shape, Ok(blocked), block)?;
        if b.rank(whole) == 0 { Ok(whole) } else { b.take_indices(whole, gathered, indices, 0) }
    };
    let (own_scales, zero_points) = (rows(scales)?, zero_points.map(rows).transpose()?);
    let value = quantization::dequantize(b, stored, own_scales, zero_points)?;
    b.convert(value, b.dtype(scales))
}
