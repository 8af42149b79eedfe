//! Softmax and the normalizations.

use itertools::Itertools;
use tosa_aot_ir::graph::{ReduceOp, ValueId};
use tosa_aot_ir::scalar::UnaryOp;
use tosa_aot_ir::{DType, Size, ensure, shape};

use super::operands::{
    add_optional, axis, channels_first, channels_last, check_repeats, count, floats, given_floats, opset,
};
use super::pooling;
use crate::build::axes::signed_axes;
use crate::build::{Domain, GraphBuilder};
use crate::convert::Node;
use crate::error::{Result, unsupported};

pub const EPSILON: f64 = 1e-5;

/// Before opset 13, all the axes from `axis` on are taken as one.
pub fn softmax_axes(b: &GraphBuilder, node: &Node, opset: i64) -> Result<Vec<usize>> {
    let [x] = floats(b, node)?;
    Ok(if opset < 13 { (axis(b, node, 1)?..b.rank(x)).collect() } else { vec![axis(b, node, -1)?] })
}

pub fn softmax(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    b.softmax(node.input(0)?, &softmax_axes(b, node, opset(node))?)
}

pub fn log_softmax(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    b.log_softmax(node.input(0)?, &softmax_axes(b, node, opset(node))?)
}

pub fn hardmax(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, axes) = (node.input(0)?, softmax_axes(b, node, opset(node))?);
    let (shape, dtype, end) = (b.shape(x), b.dtype(x), axes[0] + axes.len());
    let merged = [&shape[..axes[0]], &shape[axes[0]..end], &shape[end..]].map(|part| part.iter().product::<Size>());
    let rows = b.reshape(x, merged)?;
    let inputs = [b.first_greatest(rows, 1)?, b.coordinates(DType::I32, merged, 1)?];
    let marked = b.apply(inputs, |[greatest, place]| greatest.eq(place).convert(dtype))?;
    b.reshape(marked, shape)
}

/// `value * scale + bias`, where the two repeat over the value, in the type `dtype`.
pub fn affine(
    b: &mut GraphBuilder,
    value: ValueId,
    scale: ValueId,
    bias: Option<ValueId>,
    dtype: DType,
) -> Result<ValueId> {
    Domain::Float.check(b, &[scale])?;
    let scale = b.convert(scale, b.dtype(value))?;
    let scaled = b.apply([value, scale], |[x, scale]| x * scale)?;
    check_repeats(b, scale, value)?;
    let result = add_optional(b, scaled, bias)?;
    b.convert(result, dtype)
}

/// An operand with a number for each channel of `x`, or for each element of one of its batch.
fn per_channel(b: &mut GraphBuilder, node: &Node, index: usize, x: ValueId) -> Result<ValueId> {
    let (value, shape) = (node.input(index)?, b.shape(x));
    Domain::Float.check(b, &[value])?;
    let value = b.convert(value, b.dtype(x).max(DType::F32))?;
    if shape.len() < 2 {
        return Ok(value);
    }
    if b.may_agree(b.shape(value), &shape[1..]) {
        b.agree_shapes(b.shape(value), &shape[1..])?;
        return Ok(value);
    }
    b.check_shape("a parameter", value, [shape[1]])?;
    b.along(value, 1, shape.len())
}

/// In training mode, the statistics are those of the input. Exporters write that to standardize weights.
pub fn batch(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let is_training = node.flag("training_mode")?;
    if !is_training && node.operation.results.len() > 1 {
        return Err(unsupported("the training mode of opsets before 14"));
    }
    // The shapes of the parameters say the same.
    node.flag("spatial")?;
    let ([x], epsilon) = (floats(b, node)?, node.get_or("epsilon", EPSILON)?);
    let [scale, bias, mean, variance] = [1, 2, 3, 4].map(|index| per_channel(b, node, index, x));
    let (wide, axes) = (b.widen(x)?, (0..b.rank(x)).filter(|&axis| axis != 1).collect_vec());
    let mean = if is_training { b.mean(wide, &axes)? } else { mean? };
    let centered = b.apply([wide, mean], |[x, mean]| x - mean)?;
    let variance =
        if is_training { b.apply([centered], |[x]| x * x).and_then(|it| b.mean(it, &axes))? } else { variance? };
    let factor = b.apply([scale?, variance], |[scale, variance]| scale * (variance + epsilon).unary(UnaryOp::Rsqrt))?;

    let mut results = vec![affine(b, centered, factor, Some(bias?), b.dtype(x))?];
    for (index, current) in [(3, mean), (4, variance)].into_iter().filter(|_| is_training) {
        let (running, momentum) = (node.input(index)?, node.get_or("momentum", 0.9)?);
        let inputs = [running, b.reshape(current, b.shape(running))?];
        results.push(b.apply(inputs, |[running, current]| {
            (running.convert(current.dtype()) * momentum + current * (1.0 - momentum)).convert(running.dtype())
        })?);
    }
    Ok(results)
}

pub fn instance(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [x] = floats(b, node)?;
    let standard = b.standardize(x, &(2..b.rank(x)).collect_vec(), node.get_or("epsilon", EPSILON)?)?.value;
    let (scale, bias) = (per_channel(b, node, 1, x)?, per_channel(b, node, 2, x)?);
    affine(b, standard, scale, Some(bias), b.dtype(x))
}

/// In opset 18 the parameters are for each group, and from 21 on for each channel.
pub fn group(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([x], groups) = (floats(b, node)?, count(node, "num_groups", None)?);
    let shape = b.shape(x);
    ensure!(
        shape.len() >= 2 && (shape[1] % groups).may_equal(0),
        "{groups} groups do not divide the channels of a {}",
        b.ty(x)
    );
    let grouped = b.reshape(x, shape![shape[0], groups, shape[1] / groups, shape[2..].iter().product::<Size>()])?;
    let standard = b.standardize(grouped, &[2, 3], node.get_or("epsilon", EPSILON)?)?.value;
    let is_by_channel = b.ty(node.input(1)?).elements() == shape[1];
    let standard = if is_by_channel { b.reshape(standard, &shape[..])? } else { standard };
    let (scale, bias) = (per_channel(b, node, 1, standard)?, per_channel(b, node, 2, standard)?);
    let result = affine(b, standard, scale, Some(bias), b.dtype(x))?;
    b.reshape(result, shape)
}

pub fn layer(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let [x] = floats(b, node)?;
    let standard =
        b.standardize(x, &(axis(b, node, -1)?..b.rank(x)).collect_vec(), node.get_or("epsilon", EPSILON)?)?;
    let bias = given_floats(b, node, 2, b.dtype(standard.value))?;
    let result = affine(b, standard.value, node.input(1)?, bias, b.dtype(x))?;
    let stashed = super::operands::dtype_attribute(node, "stash_type")?.unwrap_or(DType::F32);
    Ok(vec![result, b.convert(standard.mean, stashed)?, b.convert(standard.inverse_deviation, stashed)?])
}

pub fn root_mean_square(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let ([x], scale) = (floats(b, node)?, node.input(1)?);
    let axes = (axis(b, node, -1)?..b.rank(x)).collect_vec();
    let divided = b.divide_by_root_mean_square(x, &axes, node.get_or("epsilon", EPSILON)?)?;
    Ok(vec![affine(b, divided.value, scale, None, b.dtype(scale))?, divided.inverse_deviation])
}

pub fn mean_variance(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([x], epsilon) = (floats(b, node)?, node.get_or("epsilon", 1e-9)?);
    let axes = signed_axes(&node.get_or("axes", vec![0, 2, 3])?, b.rank(x))?;
    let (axes, wide) = (if axes.is_empty() { (0..b.rank(x)).collect() } else { axes }, b.widen(x)?);
    let mean = b.mean(wide, &axes)?;
    let centered = b.apply([wide, mean], |[x, mean]| x - mean)?;
    let squares = b.apply([centered], |[x]| x * x)?;
    let variance = b.mean(squares, &axes)?;
    let divisor = b.apply([variance], |[variance]| variance.sqrt() + epsilon)?;
    let result = b.apply([centered, divisor], |[x, divisor]| x / divisor)?;
    b.convert(result, b.dtype(x))
}

/// A vector of zeros stays so.
pub fn unit_norm(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let axis = axis(b, node, -1)?;
    let norms = pooling::norms(b, node, |b, powers| b.reduce_keeping(ReduceOp::Sum, powers, &[axis]))?;
    let divisors = b.apply([norms], |[norm]| norm.eq(0).select(1, norm))?;
    b.apply([node.input(0)?, divisors], |[x, divisor]| x / divisor)
}

pub fn local_response(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, size) = (channels_last(b, floats::<1>(b, node)?[0])?, count(node, "size", None)?);
    let parameters = [node.get_or("bias", 1.0)?, node.get_or("alpha", 1e-4)? / size as f64, node.get_or("beta", 0.75)?];
    let result = b.local_response(x, [(size - 1) / 2, size / 2], parameters)?;
    channels_first(b, result)
}
