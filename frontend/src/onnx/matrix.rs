//! Products of matrices, and the determinant.

use tosa_aot_ir::graph::{ReduceOp, ValueId};
use tosa_aot_ir::{DType, Size, ensure, shape};

use super::operands::{add_optional, floats, given};
use super::quantization::{self, as_bytes, dequantize_operand, lay_along, quantize_to_operands, scaled_sums};
use crate::build::axes::moving;
use crate::build::linear::lu;
use crate::build::{Domain, Factor, GraphBuilder, fixed};
use crate::convert::Node;
use crate::error::Result;

/// A product as NumPy's `matmul` takes it. It is one of integers if both operands stand for such, with scales that are
/// the same throughout each sum.
pub fn product(b: &mut GraphBuilder, operands: [ValueId; 2], transposed: [bool; 2]) -> Result<ValueId> {
    Domain::Number.check(b, &operands)?;
    // The axis of the rows of the first operand, and that of the columns of the second.
    let kept = |side: usize| {
        b.rank(operands[side]).checked_sub(2).map(|axis| axis + usize::from((side == 1) != transposed[side]))
    };
    let bytes = [0, 1].map(|side| kept(side).and_then(|axis| as_bytes(b, operands[side], Some(axis))));
    let [Some(left), Some(right)] = bytes else { return b.matmul(operands, transposed, b.dtype(operands[0])) };
    let sums = b.integer_matmul([left.factor(), right.factor()], transposed, DType::I32)?;
    let rank = b.rank(sums);
    let scales = [b.along(left.scale, rank - 2, rank)?, b.along(right.scale, rank - 1, rank)?];
    scaled_sums(b, sums, scales)
}

pub fn matmul(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    product(b, node.inputs()?, [false; 2])
}

/// Adds a bias, so that sums of integers stay such if they can.
pub fn add_bias(b: &mut GraphBuilder, value: ValueId, bias: Option<ValueId>) -> Result<ValueId> {
    let Some(bias) = bias else { return Ok(value) };
    Domain::Number.check(b, &[value, bias])?;
    quantization::add_to_sums(b, value, bias)?.map_or_else(|| add_optional(b, value, Some(bias)), Ok)
}

/// An integer is multiplied as a float, and truncated.
pub fn times(b: &mut GraphBuilder, value: ValueId, factor: f64) -> Result<ValueId> {
    if factor == 1.0 {
        return Ok(value);
    }
    b.apply([value], |[x]| {
        if x.dtype().is_float() { x * factor } else { (x.convert(DType::F64) * factor).convert(x.dtype()) }
    })
}

pub fn gemm(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (operands, beta) = (node.inputs()?, node.get_or("beta", 1.0)?);
    b.extents::<2>("B", operands[1])?;
    let transposed = [node.flag("transA")? && b.rank(operands[0]) > 1, node.flag("transB")?];
    let value = product(b, operands, transposed)?;
    let value = times(b, value, node.get_or("alpha", 1.0)?)?;
    let bias = given(b, node, 2)?.filter(|_| beta != 0.0).map(|bias| times(b, bias, beta)).transpose()?;
    add_bias(b, value, bias)
}

pub fn integer(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let operands: [_; 2] = node.inputs()?;
    let mut factor = |side: usize| {
        let zero_point =
            given(b, node, 2 + side)?.map(|it| lay_along(b, it, operands[side], side as i64 - 2)).transpose()?;
        Result::<_>::Ok(Factor { stored: operands[side], zero_point })
    };
    let factors = [factor(0)?, factor(1)?];
    b.integer_matmul(factors, [false; 2], DType::I32)
}

pub fn quantized(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let operands = [dequantize_operand(b, node, [0, 1, 2], -2)?, dequantize_operand(b, node, [3, 4, 5], -1)?];
    let value = product(b, operands, [false; 2])?;
    quantize_to_operands(b, node, value, 6, b.dtype(node.input(0)?))
}

/// Each row is multiplied by the matrices that its indices choose.
pub fn grouped(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([rows, weights], indices) = (floats(b, node)?, node.input(2)?);
    let ([count, depth], [_, chosen]) = (b.extents("the input", rows)?, b.extents("the indices", indices)?);
    b.extents::<3>("the weights", weights)?;
    let operands = [b.reshape(rows, shape![count, 1, 1, depth])?, b.take_indices(weights, 0, indices, 0)?];
    let value = product(b, operands, [false, node.flag("transB")?])?;
    let value = b.reshape(value, [count, chosen, b.shape(value)[3]])?;
    let bias = given(b, node, 3)?.map(|bias| b.take_indices(bias, 0, indices, 0)).transpose()?;
    add_optional(b, value, bias)
}

/// The product of the pivots, with a change of sign for each exchange of rows.
pub fn determinant(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [x] = floats(b, node)?;
    let (shape, rank) = (b.shape(x), b.rank(x));
    ensure!(rank >= 2 && shape[rank - 1].may_equal(shape[rank - 2]), "expected square matrices, found a {}", b.ty(x));
    let (stack, size) = (&shape[..rank - 2], fixed("the side of a matrix", shape[rank - 1])?);
    b.agree(shape[rank - 2], shape[rank - 1])?;
    if shape.contains(&Size::ZERO) {
        let one = b.number(b.dtype(x), 1.0)?;
        return b.broadcast_to(one, stack);
    }
    let wide = b.widen(x)?;
    let matrices = b.reshape(wide, shape![stack.iter().product::<Size>(), size, size])?;
    let [factors, swaps, _] = lu(b, matrices.into())?;
    let flat = b.reshape(factors.re, shape![stack.iter().product::<Size>(), size * size, 1])?;
    let inputs = [b.take_strided(flat, 1, 0, size + 1, size)?, swaps.re, b.coordinates(DType::I32, [1, size, 1], 1)?];
    let signed = b.elementwise(inputs, |[pivot, swapped, row]| swapped.eq(row + 1).select(pivot, -pivot))?;
    let product = b.reduce_axes(ReduceOp::Product, signed, &[1])?;
    let product = b.convert(product, b.dtype(x))?;
    b.reshape(product, stack)
}

/// Moves the first axis to just before the last, as ONNX Runtime's `transBatch` attributes ask.
pub fn first_axis_as_rows(b: &mut GraphBuilder, value: ValueId) -> Result<ValueId> {
    let rank = b.rank(value);
    ensure!(rank >= 3, "expected a batch of matrices, found a {}", b.ty(value));
    b.transpose(value, &moving(0, rank - 2, rank))
}
