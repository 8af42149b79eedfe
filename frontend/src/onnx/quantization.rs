//! Quantizing and dequantizing, and what lets the layers between the two run on integers.
//!
//! ```text
//! quantize(relu(conv(dequantize(x), dequantize(w)) + dequantize(bias)))
//!     becomes      clamp(round(f32(conv(x, w) + bias) * (x_scale * w_scale / scale))) + zero_point
//! ```

use itertools::Itertools;
use tosa_aot_ir::graph::{NanMode, ReduceOp, ValueId};
use tosa_aot_ir::{DType, Size, ensure, shape};

use super::elementwise;
use super::operands::{axis, dtype_attribute, floats, given};
use crate::build::{Domain, GraphBuilder, Scaled};
use crate::convert::Node;
use crate::error::Result;

/// How far the scale of a bias may lie from that of its sums, as a ratio. Exporters round each on its own.
const SAME_SCALE: f64 = 1e-6;

/// What a tensor is quantized to. The scale and the zero point repeat over it.
#[derive(Clone, Copy)]
pub struct Target {
    pub scale: ValueId,
    pub zero_point: Option<ValueId>,
    pub dtype: DType,
}

/// The integers that a value stands for, if they all have one scale and one zero point.
pub fn per_tensor(b: &GraphBuilder, value: ValueId) -> Option<Scaled> {
    let is_whole = |scaled: &Scaled| {
        [Some(scaled.scale), scaled.zero_point, scaled.offset].into_iter().flatten().all(|it| b.rank(it) == 0)
    };
    b.as_scaled(value).filter(is_whole)
}

/// The bytes that a value stands for, if their scale and zero point vary along no axis but `axis`.
pub fn as_bytes(b: &GraphBuilder, value: ValueId, axis: Option<usize>) -> Option<Scaled> {
    let scaled = b.as_scaled(value).filter(|scaled| !scaled.is_sum)?;
    let suits = |parameter: ValueId| {
        b.ty(parameter).shape.iter().enumerate().all(|(own, &extent)| extent == 1 || Some(own) == axis)
    };
    let dtype = b.dtype(scaled.stored);
    (dtype.is_integer() && dtype.bits() <= 8 && [scaled.scale].into_iter().chain(scaled.zero_point).all(suits))
        .then_some(scaled)
}

/// Applies a change of layout to a value, or to the integers that it stands for and to their parameters.
fn rearranged(
    b: &mut GraphBuilder,
    value: ValueId,
    change: impl Fn(&mut GraphBuilder, ValueId) -> Result<ValueId>,
) -> Result<ValueId> {
    let Some(mut scaled) = b.as_scaled(value) else { return change(b, value) };
    for parameter in [&mut scaled.scale].into_iter().chain(&mut scaled.zero_point).chain(&mut scaled.offset) {
        if b.rank(*parameter) > 0 {
            let aligned = b.raise_rank(*parameter, b.rank(value))?;
            *parameter = change(b, aligned)?;
        }
    }
    let signed = b.signed_bytes(scaled.stored)?;
    let moved = change(b, signed)?;
    super::dequantize_like(b, moved, scaled)
}

pub fn transpose(b: &mut GraphBuilder, value: ValueId, order: &[usize]) -> Result<ValueId> {
    rearranged(b, value, |b, value| b.transpose(value, order))
}

/// Lays a vector along an axis.
pub fn along(b: &mut GraphBuilder, vector: ValueId, axis: usize, rank: usize) -> Result<ValueId> {
    rearranged(b, vector, |b, vector| b.along(vector, axis, rank))
}

/// The floats that sums of products stand for.
pub fn scaled_sums(b: &mut GraphBuilder, sums: ValueId, scales: [ValueId; 2]) -> Result<ValueId> {
    Domain::Float.check(b, &scales)?;
    let scale = b.apply(scales, |[a, b]| a * b)?;
    let scale = if b.ty(scale).elements() == 1 { b.reshape(scale, shape![])? } else { scale };
    b.dequantize(Scaled { is_sum: true, ..Scaled::new(sums, scale, None) })
}

/// Adds a constant to what stands for sums of products, so that the result still does. `None` if it is no such case.
pub fn add_to_sums(b: &mut GraphBuilder, value: ValueId, bias: ValueId) -> Result<Option<ValueId>> {
    let Some(sums) = b.as_scaled(value).filter(|it| it.is_sum && !it.is_bounded() && it.offset.is_none()) else {
        return Ok(None);
    };
    if !b.is_fixed(bias) || b.common_shape(b.shape(value), b.shape(bias))? != b.shape(value) {
        return Ok(None);
    }
    if let Some(own) = b.as_scaled(bias).filter(|own| b.dtype(own.stored) == DType::I32 && !own.is_sum) {
        let is_centered = own.zero_point.is_none_or(|it| b.uniform(it).is_some_and(|it| it.bits == 0));
        let agree =
            b.apply([own.scale, sums.scale], |[own, other]| (other.abs() * SAME_SCALE).ge((own - other).abs()))?;
        if is_centered && b.uniform(agree).is_some_and(|agree| agree.bits != 0) {
            return add_integers(b, value, own.stored).map(Some);
        }
    }
    b.dequantize(Scaled { offset: Some(bias), ..sums }).map(Some)
}

/// Adds a bias of `i32` to the sums that a value stands for.
pub fn add_integers(b: &mut GraphBuilder, value: ValueId, bias: ValueId) -> Result<ValueId> {
    let sums = b.as_scaled(value).expect("the value stands for sums");
    let stored = super::operands::add_optional(b, sums.stored, Some(bias))?;
    b.dequantize(Scaled { stored, ..sums })
}

/// Makes a scale or a zero point repeat over a tensor of `shape`: it is one number, or has one for each place along an
/// axis, or for each block of places.
pub fn spread(
    b: &mut GraphBuilder,
    parameter: ValueId,
    shape: &[Size],
    axis: Result<usize>,
    block: i64,
) -> Result<ValueId> {
    if b.ty(parameter).elements() == 1 {
        return b.reshape(parameter, shape![]);
    }
    let axis = axis?;
    if block == 0 {
        b.check_shape("a scale or a zero point", parameter, [shape[axis]])?;
        return b.along(parameter, axis, shape.len());
    }
    let (mut blocks, block) = (shape.to_vec(), block.clamp(1, shape[axis].most().max(1)));
    blocks[axis] = shape[axis].ceil_div(block);
    b.check_shape("a scale or a zero point", parameter, &blocks)?;
    let single = b.insert_axis(parameter, axis + 1)?;
    let repeated = b.expand(single, [&blocks[..=axis], &[block.into()], &blocks[axis + 1..]].concat())?;
    blocks[axis] *= block;
    let repeated = b.reshape(repeated, blocks)?;
    b.slice_axis(repeated, axis, 0, shape[axis])
}

/// The scale and the zero point of `QuantizeLinear` or `DequantizeLinear`.
fn parameters(b: &mut GraphBuilder, node: &Node) -> Result<(ValueId, Option<ValueId>)> {
    let ([x, scale], block) = (node.inputs()?, node.get_or::<usize>("block_size", 0)? as i64);
    let (shape, axis) = (b.shape(x), axis(b, node, 1));
    let zero_point = given(b, node, 2)?.map(|it| spread(b, it, &shape, axis.clone(), block)).transpose()?;
    Ok((spread(b, scale, &shape, axis, block)?, zero_point))
}

pub fn dequantize_linear(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (scale, zero_point) = parameters(b, node)?;
    let dtype = dtype_attribute(node, "output_dtype")?.unwrap_or(b.dtype(scale));
    let value = dequantize(b, node.input(0)?, scale, zero_point)?;
    b.convert(value, dtype)
}

/// The floats are of at least 32 bits.
pub fn dequantize(
    b: &mut GraphBuilder,
    stored: ValueId,
    scale: ValueId,
    zero_point: Option<ValueId>,
) -> Result<ValueId> {
    Domain::Float.check(b, &[scale])?;
    Domain::Number.check(b, &[stored].into_iter().chain(zero_point).collect_vec())?;
    let scale = b.convert(scale, DType::F32)?;
    b.dequantize(Scaled::new(stored, scale, zero_point))
}

/// Dequantizes an operand by those at two other places, whose numbers lie along `axis` if there are several.
pub fn dequantize_operand(
    b: &mut GraphBuilder,
    node: &Node,
    [at, scale, zero_point]: [usize; 3],
    axis: i64,
) -> Result<ValueId> {
    let stored = node.input(at)?;
    ensure!(b.dtype(stored).is_integer() && b.dtype(stored).bits() == 8, "expected bytes, found a {}", b.ty(stored));
    let zero_point = given(b, node, zero_point)?.map(|it| lay_along(b, it, stored, axis)).transpose()?;
    let scale = lay_along(b, node.input(scale)?, stored, axis)?;
    dequantize(b, stored, scale, zero_point)
}

/// As [`spread`], where a parameter that has the tensor's rank repeats as it is.
pub fn lay_along(b: &mut GraphBuilder, parameter: ValueId, tensor: ValueId, axis: i64) -> Result<ValueId> {
    let shape = b.shape(tensor);
    if b.rank(parameter) == shape.len() && shape.len() > 1 && b.ty(parameter).most_elements() > 1 {
        return Ok(parameter);
    }
    spread(b, parameter, &shape, crate::build::axes::signed_axis(axis, shape.len()), 0)
}

/// Quantizes by the scale and the zero point that are two operands. With no zero point, the result is of `dtype`.
pub fn quantize_to_operands(
    b: &mut GraphBuilder,
    node: &Node,
    value: ValueId,
    at: usize,
    dtype: DType,
) -> Result<ValueId> {
    let zero_point = given(b, node, at + 1)?.map(|it| super::operands::scalar(b, it)).transpose()?;
    let scale = super::operands::scalar(b, node.input(at)?)?;
    Domain::Float.check(b, &[scale])?;
    let scale = b.convert(scale, DType::F32)?;
    quantize(b, value, Target { scale, zero_point, dtype: zero_point.map_or(dtype, |it| b.dtype(it)) })
}

pub fn quantize_linear(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, (scale, zero_point)) = (node.input(0)?, parameters(b, node)?);
    let dtype =
        node.optional_input(2)?.map(|it| b.dtype(it)).or(dtype_attribute(node, "output_dtype")?).unwrap_or(DType::U8);
    // Up to opset 22 the quotient is that of the type of the input, which the scale shares.
    let default = if b.dtype(scale).is_float() { b.dtype(scale) } else { DType::F32 };
    let precision = dtype_attribute(node, "precision")?.unwrap_or(default);
    ensure!(precision.is_float() && dtype != DType::Bool, "cannot quantize to {dtype} with the precision {precision}");
    let (x, scale, saturates) =
        (b.convert(x, precision)?, b.convert(scale, precision)?, node.get_or("saturate", true)?);
    if dtype.is_integer() {
        return quantize(b, x, Target { scale, zero_point, dtype });
    }
    let steps = b.apply([x, scale], |[x, scale]| x / scale)?;
    let zero_point = zero_point.filter(|&it| b.uniform(it).is_none_or(|it| it.bits != 0));
    let zero_point = zero_point.map(|it| b.convert(it, precision)).transpose()?;
    let steps = super::operands::add_optional(b, steps, zero_point)?;
    elementwise::convert(b, steps, dtype, saturates)
}

/// Rounds ties to even. The value and the scale are floats of one type.
pub fn quantize(b: &mut GraphBuilder, value: ValueId, Target { scale, zero_point, dtype }: Target) -> Result<ValueId> {
    ensure!(dtype.is_integer() && dtype.bits() <= 16, "cannot quantize to {dtype}");
    let in_steps = |b: &mut GraphBuilder, value: ValueId| b.apply([value, scale], |[x, scale]| x / scale);
    let mut bounds = [None; 2];
    let steps = match b.as_scaled(value) {
        Some(sums) if sums.is_sum => {
            let (ratio, stored) = (in_steps(b, sums.scale)?, b.convert(sums.stored, b.dtype(scale))?);
            let steps = b.apply([stored, ratio], |[sum, ratio]| sum * ratio)?;
            let offset = sums.offset.map(|offset| in_steps(b, offset)).transpose()?;
            for (own, bound) in bounds.iter_mut().zip(sums.bounds) {
                *own = bound.map(|bound| in_steps(b, bound)).transpose()?;
            }
            super::operands::add_optional(b, steps, offset)?
        }
        Some(own)
            if b.dtype(own.stored) == dtype
                && same_parameters(b, [(own.scale, own.zero_point), (scale, zero_point)]) =>
        {
            return Ok(own.stored);
        }
        _ => in_steps(b, value)?,
    };

    // Unsigned bytes are made as signed ones, which is how a product takes them.
    let (stored, offset) = if dtype == DType::U8 { (DType::I8, 128) } else { (dtype, 0) };
    let zero_point = zero_point.map_or_else(|| b.zeros(dtype, shape![]), Ok)?;
    let zero_point = b.apply([zero_point], |[it]| it.convert(DType::I32) - offset)?;
    let (steps, (least, greatest)) = (b.widen(steps)?, stored.integer_range());
    let working = b.dtype(steps);
    let mut limit = |end: i128| b.apply([zero_point], |[it]| (it.lift(end as i64) - it).convert(working));
    let range = [Some(limit(least)?), Some(limit(greatest)?)];
    let high = bounds[1].map(|high| b.bound(high, range)).transpose()?.or(range[1]);
    let low = bounds[0].map(|low| b.bound(low, [range[0], high])).transpose()?.or(range[0]);
    let steps = b.bound(steps, [low, high])?;
    let rounded = b.cast(steps, DType::I32)?;
    let result = b.apply([rounded, zero_point], |[steps, zero_point]| (steps + zero_point).convert(stored))?;
    b.check_shape("a tensor over its scale", result, b.shape(value))?;
    if dtype == DType::U8 { b.unsigned_bytes(result) } else { Ok(result) }
}

/// Whether pairs of a scale and a zero point are each one number, and the same.
pub fn same_parameters(b: &GraphBuilder, pairs: impl IntoIterator<Item = (ValueId, Option<ValueId>)>) -> bool {
    let number = |value: ValueId| b.uniform(value).map(|it| it.to_f64());
    let numbers = |(scale, zero_point): (ValueId, Option<ValueId>)| {
        Some((number(scale).filter(|it| it.is_normal())?, zero_point.map_or(Some(0.0), number)?))
    };
    pairs.into_iter().map(numbers).all_equal_value().is_ok_and(|numbers| numbers.is_some())
}

pub fn dynamic_quantize_linear(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let [x] = floats(b, node)?;
    let Scaled { stored, scale, zero_point, .. } = quantize_dynamically(b, x)?;
    Ok([stored, scale].into_iter().chain(zero_point).collect())
}

/// To `u8`, over the range of the whole tensor and 0.
pub fn quantize_dynamically(b: &mut GraphBuilder, x: ValueId) -> Result<Scaled> {
    let (x, axes) = (b.convert(x, DType::F32)?, (0..b.rank(x)).collect_vec());
    let least = b.reduce_axes(ReduceOp::Min(NanMode::Propagate), x, &axes)?;
    let greatest = b.reduce_axes(ReduceOp::Max(NanMode::Propagate), x, &axes)?;
    let span = b.apply([least, greatest], |[least, greatest]| greatest.max(0) - least.min(0))?;
    let step = b.apply([span], |[span]| span / 255)?;
    let scale = b.apply([span, step], |[span, step]| span.eq(0).select(1, step))?;
    let below = b.apply([least], |[least]| -least.min(0))?;
    let zero_point = Some(quantize(b, below, Target { scale, zero_point: None, dtype: DType::U8 })?);
    Ok(Scaled::new(quantize(b, x, Target { scale, zero_point, dtype: DType::U8 })?, scale, zero_point))
}
