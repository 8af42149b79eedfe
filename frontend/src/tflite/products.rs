//! Dense layers and products of matrices, and what convolutions share with them.
//!
//! A layer is of floats, of integers, or *hybrid*: its weights are integers, and it quantizes its input as it runs.

use itertools::Itertools;
use tosa_aot_ir::graph::{NanMode, ReduceOp, Rounding, ValueId};
use tosa_aot_ir::scalar::{UnaryOp, apply_scale};
use tosa_aot_ir::{DType, Size, ensure, shape};

use super::fixed::{multiplier, shortened};
use super::operands::Fused;
use super::quantization::{Affine, Channels, clamp, finish};
use crate::build::{Domain, Factor, GraphBuilder, Multiplier, Scaled};
use crate::convert::Node;
use crate::error::{Result, unsupported};

/// Quantized weights.
pub struct Weights {
    pub factor: Factor,
    /// One for each output channel, or one for all.
    pub scales: Vec<f32>,
}

impl Weights {
    /// The operand's output channels lie along `axis`. In a hybrid layer, the weights are symmetric, and old files
    /// declare them unsigned.
    pub fn of(b: &mut GraphBuilder, node: &Node, index: usize, axis: usize, is_hybrid: bool) -> Result<Self> {
        let (ty, mut stored) = (&node.operand(index)?.ty, node.input(index)?);
        let Channels { scales, zero_points, axis: own } = Channels::of(ty, &b.shape(stored))?;
        ensure!(scales.len() == 1 || own == axis, "the scales of the weights lie along axis {own}, not {axis}");
        if is_hybrid && ty.dtype()? == DType::U8 {
            stored = b.apply([stored], |[byte]| byte ^ -128)?;
        }
        let is_symmetric = is_hybrid || scales.len() > 1;
        let zero_point = (!is_symmetric).then(|| b.number(DType::I32, zero_points[0] as f64)).transpose()?;
        Ok(Self { factor: Factor { stored, zero_point }, scales })
    }

    pub fn scales(&self, b: &mut GraphBuilder) -> Result<ValueId> {
        b.table(DType::F32, &[self.scales.len() as i64], self.scales.iter().map(|&scale| scale.into()))
    }

    /// For each channel, the steps of the result that a step of its sums is.
    pub fn ratios(&self, from: Affine, to: Affine) -> Vec<f64> {
        self.scales.iter().map(|&scale| from.product_ratio(scale, to)).collect()
    }
}

/// A quantized operand with its zero point.
pub fn factor(b: &mut GraphBuilder, node: &Node, index: usize) -> Result<Factor> {
    let zero_point = b.number(DType::I32, Affine::operand(node, index)?.zero_point as f64)?;
    Ok(Factor { stored: node.input(index)?, zero_point: Some(zero_point) })
}

/// Products of 16 bits are summed in 48, unless the bias has only 32.
pub fn sum_type(b: &GraphBuilder, node: &Node, input: ValueId, bias: Option<ValueId>) -> Result<DType> {
    const INT32: i64 = 2;
    let is_short = node.get_or("bias_type", 0)? == INT32 || bias.is_some_and(|bias| b.dtype(bias) == DType::I32);
    Ok(if b.dtype(input) == DType::I16 && !is_short { DType::I48 } else { DType::I32 })
}

/// Scales sums to the node's result, by a ratio for each channel or one for all.
pub fn requantize(b: &mut GraphBuilder, node: &Node, sums: ValueId, ratios: &[f64]) -> Result<ValueId> {
    let fit = if b.dtype(sums) == DType::I48 { shortened } else { std::convert::identity };
    finish(b, node, sums, 0, &ratios.iter().map(|&ratio| fit(multiplier(ratio))).collect_vec())
}

/// Floats as bytes, with a scale for each set of them along `axes`. Those that are symmetric have no zero point.
pub fn quantize_dynamically(
    b: &mut GraphBuilder,
    x: ValueId,
    axes: &[usize],
    is_asymmetric: bool,
) -> Result<(Factor, ValueId)> {
    let x = b.convert(x, DType::F32)?;
    if !is_asymmetric {
        let magnitudes = b.apply([x], |[x]| x.abs())?;
        let reach = b.reduce_keeping(ReduceOp::Max(NanMode::Propagate), magnitudes, axes)?;
        let scales =
            b.elementwise_many(&[reach], |it| vec![it[0] / 127, it[0].eq(0).select(0, it[0].lift(127) / it[0])])?;
        let stored = b.apply([x, scales[1]], |[x, gain]| {
            (x * gain).unary(UnaryOp::RoundAway).clamp(-127, 127).convert(DType::I8)
        })?;
        return Ok((Factor { stored, zero_point: None }, scales[0]));
    }
    let ends = [
        b.reduce_keeping(ReduceOp::Min(NanMode::Propagate), x, axes)?,
        b.reduce_keeping(ReduceOp::Max(NanMode::Propagate), x, axes)?,
    ];
    let found = b.elementwise_many(&ends, |ends| {
        let (least, greatest) = (ends[0].min(0).convert(DType::F64), ends[1].max(0).convert(DType::F64));
        let scale = greatest.eq(least).select(1, (greatest - least) / 255);
        let zero_point = (-(least / scale) - 128).unary(UnaryOp::RoundAway).clamp(-128, 127);
        vec![scale.convert(DType::F32), ends[0].lift(1) / scale.convert(DType::F32), zero_point.convert(DType::I32)]
    })?;
    let stored = b.apply([x, found[1], found[2]], |[x, gain, zero_point]| {
        (zero_point.convert(DType::F32) + x * gain).unary(UnaryOp::RoundAway).clamp(-128, 127).convert(DType::I8)
    })?;
    Ok((Factor { stored, zero_point: Some(found[2]) }, found[0]))
}

/// The floats that a hybrid layer's sums stand for.
pub fn hybrid_result(b: &mut GraphBuilder, sums: ValueId, input_scales: ValueId, weights: &Weights) -> Result<ValueId> {
    let inputs = [sums, input_scales, weights.scales(b)?];
    b.apply(inputs, |[sum, input, weight]| sum.convert(DType::F32) * (input * weight))
}

/// Rows of floats times the transpose of the matrix that is operand `index`, which may be quantized.
pub fn project(b: &mut GraphBuilder, node: &Node, rows: ValueId, index: usize) -> Result<ValueId> {
    b.extents::<2>("the weights", node.input(index)?)?;
    float_product(b, node, rows, index, [false, true])
}

fn float_product(
    b: &mut GraphBuilder,
    node: &Node,
    rows: ValueId,
    index: usize,
    transposed: [bool; 2],
) -> Result<ValueId> {
    let (matrix, is_asymmetric) = (node.input(index)?, node.flag("asymmetric_inputs")?);
    Domain::Float.check(b, &[rows])?;
    ensure!(
        b.rank(rows) >= 2 && b.rank(matrix) >= 2,
        "expected matrices, found a {} and a {}",
        b.ty(rows),
        b.ty(matrix)
    );
    if b.dtype(matrix).is_float() {
        return b.matmul([rows, matrix], transposed, b.dtype(rows));
    }
    let last = b.rank(rows) - 1;
    let rows =
        if transposed[0] { b.transpose(rows, &crate::build::axes::moving(last, last - 1, last + 1))? } else { rows };
    let weights = Weights::of(b, node, index, b.rank(matrix) - if transposed[1] { 2 } else { 1 }, true)?;
    let (input, scales) = quantize_dynamically(b, rows, &[last], is_asymmetric)?;
    let sums = b.integer_matmul([input, weights.factor], [false, transposed[1]], DType::I32)?;
    hybrid_result(b, sums, scales, &weights)
}

/// The floats that rows of integers stand for. `scales` has a row for each, with a scale for each of its blocks.
pub fn dequantize_blocks(b: &mut GraphBuilder, stored: ValueId, scales: ValueId) -> Result<ValueId> {
    Domain::Integer.check(b, &[stored])?;
    Domain::Float.check(b, &[scales])?;
    let ([rows, depth], [_, blocks]) = (b.extents("the weights", stored)?, b.extents("the scales", scales)?);
    let (scales, stored) = (b.convert(scales, DType::F32)?, b.reshape(stored, [rows, blocks, depth / blocks.max(1)])?);
    let scales = b.reshape(scales, [rows, blocks, Size::ONE])?;
    let floats = b.dequantize(Scaled::new(stored, scales, None))?;
    b.reshape(floats, [rows, depth])
}

/// A hybrid layer whose weights have a scale for each block. Its input always has a zero point.
fn blockwise_product(b: &mut GraphBuilder, node: &Node, rows: ValueId, scales: ValueId) -> Result<ValueId> {
    node.flag("asymmetric_inputs")?;
    let matrix = node.input(1)?;
    let scales = b.reshape_inferring(scales, shape![b.shape(matrix)[0], -1])?;
    let (weights, (input, own)) = (dequantize_blocks(b, matrix, scales)?, quantize_dynamically(b, rows, &[1], true)?);
    let steps = b.steps_from_zero(input, DType::F32)?;
    let sums = b.matmul([steps, weights], [false, true], DType::F32)?;
    b.apply([sums, own], |[sum, scale]| sum * scale)
}

/// Adds one number for each channel, if there are such.
pub fn add_bias(b: &mut GraphBuilder, value: ValueId, bias: Option<ValueId>) -> Result<ValueId> {
    let Some(bias) = bias else { return Ok(value) };
    ensure!(b.dtype(bias).is_float() == b.dtype(value).is_float(), "cannot add a {} to a {}", b.ty(bias), b.ty(value));
    let bias = b.convert(bias, b.dtype(value))?;
    let bias = b.reshape(bias, [b.shape(value).pop().unwrap_or(Size::ONE)])?;
    b.apply([value, bias], |[x, bias]| x + bias)
}

pub fn fully_connected(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    if node.flag("is_shuffled")? {
        return Err(unsupported("weights that are shuffled"));
    }
    let ([x, matrix], bias) = (node.inputs()?, node.optional_input(2)?);
    let ([columns, depth], dtype) = (b.extents("the weights", matrix)?, sum_type(b, node, x, bias)?);
    // Weights of 16 bits have a kernel of their own, whose sums are always wide and are scaled as a convolution's.
    let has_wide_weights = b.dtype(matrix) == DType::I16;
    let dtype = if has_wide_weights { DType::I48 } else { dtype };
    let rows = b.reshape_inferring(x, shape![-1, depth])?;
    let result = if b.dtype(x).is_float() {
        let product = match node.optional_input(3)? {
            Some(scales) => blockwise_product(b, node, rows, scales)?,
            None => project(b, node, rows, 1)?,
        };
        let (biased, fused) = (add_bias(b, product, bias)?, Fused::of(node)?);
        b.apply([biased], |[x]| fused.formula(x))?
    } else {
        node.flag("asymmetric_inputs")?;
        let (input, weights) = (Factor { stored: rows, ..factor(b, node, 0)? }, Weights::of(b, node, 1, 0, false)?);
        let sums = b.integer_matmul([input, weights.factor], [false, true], dtype)?;
        let sums = add_bias(b, sums, bias)?;
        let scale = if has_wide_weights { requantize } else { round_in_f64 };
        scale(b, node, sums, &weights.ratios(Affine::operand(node, 0)?, Affine::result(node)?))?
    };
    let mut shape = b.shape(x);
    if !node.flag("keeps_rank")? || shape.pop().is_none() {
        return Ok(result);
    }
    b.reshape(result, [shape, vec![columns]].concat())
}

/// The reference kernel of a dense layer multiplies in `f64`, and rounds once, ties away from zero. For bytes there is
/// nearly always a multiplier that gives the same for every sum, and that is faster.
fn round_in_f64(b: &mut GraphBuilder, node: &Node, sums: ValueId, ratios: &[f64]) -> Result<ValueId> {
    let to = Affine::result(node)?;
    let is_narrow = to.dtype == DType::I8 && b.dtype(sums) == DType::I32;
    let stored = match ratios
        .iter()
        .map(|&ratio| equivalent_multiplier(ratio, to).filter(|_| is_narrow))
        .collect::<Option<Vec<_>>>()
    {
        Some(multipliers) => b.rescale(sums, &multipliers, Rounding::Single, [0, to.zero_point], to.dtype)?,
        None => {
            let ratios = b.table(DType::F64, &[ratios.len() as i64], ratios.iter().copied())?;
            b.apply([sums, ratios], |[sum, ratio]| to.round(sum.convert(DType::F64) * ratio))?
        }
    };
    clamp(b, stored, to, Fused::bounds(node)?)
}

/// Both ways of scaling rise in steps, so they agree everywhere if they agree on each side of each step.
fn equivalent_multiplier(ratio: f64, to: Affine) -> Option<Multiplier> {
    let (nearest, [least, greatest]) = (multiplier(ratio), to.range().map(|end| end - to.zero_point));
    let agrees = |&Multiplier { significand, shift }: &Multiplier| {
        let mut sums = (least..greatest.min(least + 255))
            .map(|step| ((step as f64 + 0.5) / ratio) as i32)
            .flat_map(|sum| [-1, 0, 1].map(|by| sum.saturating_add(by)));
        sums.all(|sum| f64::from(apply_scale(sum, significand, shift, false)) == (f64::from(sum) * ratio).round())
    };
    let candidates = [0, 1, -1].into_iter().filter_map(|by| nearest.significand.checked_add(by));
    candidates
        .map(|significand| Multiplier { significand, ..nearest })
        .filter(|it| it.significand >= 0 && (31..=62).contains(&it.shift))
        .find(agrees)
}

pub fn batch_matmul(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, transposed) = (node.input(0)?, [node.flag("transposes_left")?, node.flag("transposes_right")?]);
    if b.dtype(x).is_float() {
        return float_product(b, node, x, 1, transposed);
    }
    node.flag("asymmetric_inputs")?;
    if node.declared(0).dtype()? == DType::I32 {
        // These are the sums of the stored integers, whatever their zero points.
        let factors = node.inputs()?.map(|stored| Factor { stored, zero_point: None });
        return b.integer_matmul(factors, transposed, DType::I32);
    }
    let factors = [factor(b, node, 0)?, factor(b, node, 1)?];
    let sums = b.integer_matmul(factors, transposed, sum_type(b, node, x, None)?)?;
    let ratio = Affine::operand(node, 0)?.product_ratio(Affine::operand(node, 1)?.scale, Affine::result(node)?);
    requantize(b, node, sums, &[ratio])
}
