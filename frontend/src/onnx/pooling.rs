//! Pooling. Each pool is computed channels-last, between transposes.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Formula, NanMode, ReduceOp, ValueId, Window};
use tosa_aot_ir::scalar::BinaryOp;
use tosa_aot_ir::{DType, Size, ensure};

use super::convolution::{explicit_sliding, sliding};
use super::extents::size_list;
use super::operands::{channels_first, channels_last, count, floats};
use super::quantization;
use crate::build::{Domain, Expr, GraphBuilder, Reduction, Sliding};
use crate::convert::Node;
use crate::error::Result;

/// The windows over a channels-last input, and the padding before `ceil_mode` added to it.
fn windows(b: &GraphBuilder, node: &Node, input: ValueId) -> Result<(Sliding, Vec<[Size; 2]>)> {
    let shape = b.shape(input);
    ensure!(shape.len() >= 3, "expected a spatial axis, found a {}", b.ty(input));
    let extents = &shape[1..shape.len() - 1];
    let mut sliding = sliding(node, &node.get::<Vec<i64>>("kernel_shape")?, extents)?;
    let (stated, spans) = (sliding.padding.clone(), sliding.spans().collect_vec());
    if node.flag("ceil_mode")? {
        for (window, [low, high], span, &extent) in izip!(&sliding.windows, &mut sliding.padding, spans, extents) {
            // A last window that is cut short counts, unless it starts past the input.
            let widened = (*high + window.stride - 1).min(span - 1).max(*high - 1);
            let count = window.count(*low + extent + widened);
            if count.varies() {
                *high = widened;
            } else if count != 0 {
                *high = ((count - 1) * window.stride + span - *low - extent).max(0);
            }
        }
    }
    Ok((sliding, stated))
}

pub fn average(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let input = channels_last(b, floats::<1>(b, node)?[0])?;
    let (sliding, mut counted) = windows(b, node, input)?;
    if !node.flag("count_include_pad")? {
        counted.fill([Size::ZERO; 2]);
    }
    let pooled = b.average_pool(input, &sliding, &counted)?;
    channels_first(b, pooled)
}

fn power(x: Expr, exponent: i64) -> Expr {
    match exponent {
        1 => x.abs(),
        2 => x * x,
        _ => x.abs().binary(BinaryOp::Pow, exponent),
    }
}

fn root(x: Expr, exponent: i64) -> Expr {
    match exponent {
        1 => x,
        2 => x.sqrt(),
        _ => x.binary(BinaryOp::Pow, 1.0 / exponent as f64),
    }
}

/// The p-norms of the sets of elements that `sum` adds up.
pub fn norms(
    b: &mut GraphBuilder,
    node: &Node,
    sum: impl FnOnce(&mut GraphBuilder, ValueId) -> Result<ValueId>,
) -> Result<ValueId> {
    let ([x], exponent) = (floats(b, node)?, count(node, "p", Some(2))?);
    let wide = b.widen(x)?;
    let powers = b.apply([wide], |[x]| power(x, exponent))?;
    let sums = sum(b, powers)?;
    let norms = b.apply([sums], |[sum]| root(sum, exponent))?;
    b.convert(norms, b.dtype(x))
}

pub fn norm(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    norms(b, node, |b, powers| {
        let powers = channels_last(b, powers)?;
        let sums = b.sum_pool(powers, &windows(b, node, powers)?.0)?;
        channels_first(b, sums)
    })
}

/// Reduces the spatial axes.
fn globally(
    b: &mut GraphBuilder,
    input: ValueId,
    reduce: impl FnOnce(&mut GraphBuilder, ValueId, &[usize]) -> Result<ValueId>,
) -> Result<ValueId> {
    let input = channels_last(b, input)?;
    let reduced = reduce(b, input, &(1..b.rank(input) - 1).collect_vec())?;
    channels_first(b, reduced)
}

pub fn global_average(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    globally(b, floats::<1>(b, node)?[0], |b, x, axes| b.mean(x, axes))
}

pub fn global_maximum(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    globally(b, node.input(0)?, |b, x, axes| b.reduce_keeping(ReduceOp::Max(NanMode::Propagate), x, axes))
}

pub fn global_norm(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    norms(b, node, |b, powers| globally(b, powers, |b, x, axes| b.reduce_keeping(ReduceOp::Sum, x, axes)))
}

pub fn maximum_channels_last(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let input = node.input(0)?;
    Domain::Number.check(b, &[input])?;
    let signed = b.signed_bytes(input)?;
    let pooled = b.max_pool(signed, &windows(b, node, input)?.0)?;
    if signed == input { Ok(pooled) } else { b.unsigned_bytes(pooled) }
}

pub fn maximum(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let (input, is_column_major) = (node.input(0)?, node.flag("storage_order")?);
    // A positive scale keeps the order of the integers.
    let keeps_order = |scale: ValueId| b.uniform(scale).is_some_and(|scale| scale.to_f64() > 0.0);
    let scaled = quantization::per_tensor(b, input).filter(|scaled| keeps_order(scaled.scale));
    let stored = scaled.map_or(input, |scaled| scaled.stored);
    let signed = b.signed_bytes(stored)?;
    let last = channels_last(b, signed)?;
    let pooled = maximum_channels_last(b, &node.with_operands([last.into()]))?;
    let pooled = channels_first(b, pooled)?;
    let pooled = match scaled {
        Some(scaled) => super::dequantize_like(b, pooled, scaled)?,
        None if signed != stored => b.unsigned_bytes(pooled)?,
        None => pooled,
    };
    if node.operation.results.len() < 2 {
        return Ok(vec![pooled]);
    }
    let (sliding, _) = windows(b, node, last)?;
    Ok(vec![pooled, places_of_maxima(b, input, &sliding, is_column_major)?])
}

/// The position in the whole input of the first greatest element of each window.
fn places_of_maxima(b: &mut GraphBuilder, input: ValueId, sliding: &Sliding, is_column_major: bool) -> Result<ValueId> {
    let (shape, dtype) = (b.shape(input), b.dtype(input));
    let stride = |axis: usize| -> Size {
        if is_column_major && axis >= 2 { &shape[2..axis] } else { &shape[axis + 1..] }.iter().product()
    };
    let mut positions = b.zeros(DType::I64, &shape[..])?;
    for axis in 0..shape.len() {
        let places = b.coordinates(DType::I64, &shape, axis)?;
        positions = b.apply([positions, places], |[position, place]| position + place * stride(axis))?;
    }
    let combine = Formula::of_many(&[dtype, DType::I64, dtype, DType::I64], |all| {
        let takes = all[3].ge(0) & (all[1].lt(0) | all[2].gt(all[0]));
        vec![takes.select(all[2], all[0]), takes.select(all[3], all[1])]
    });
    let initials = vec![b.number(dtype, 0.0)?, b.number(DType::I64, -1.0)?];
    let reduction = Reduction::new(b, vec![input, positions], initials, combine)?;
    let windows = [&[Window { size: Size::ONE, stride: 1, dilation: 1 }; 2][..], &sliding.windows].concat();
    let padding = [&[[Size::ZERO; 2]; 2][..], &sliding.padding].concat();
    Ok(b.reduce_window(reduction, &windows, &padding, &vec![1; shape.len()])?[1])
}

/// The indices are positions in the whole result.
pub fn unpool(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [input, indices] = node.inputs()?;
    let (mut shape, sliding) = (b.shape(input), explicit_sliding(node, &node.get::<Vec<i64>>("kernel_shape")?)?);
    ensure!(shape.len() == sliding.windows.len() + 2, "`kernel_shape` does not suit a {}", b.ty(input));
    for (extent, window, [low, high]) in izip!(&mut shape[2..], &sliding.windows, &sliding.padding) {
        *extent = (*extent - 1) * window.stride + window.size - low - high;
    }
    let shape = size_list(b, node, "output_shape", 2)?.unwrap_or(shape);
    let blank = b.zeros(b.dtype(input), &shape[..])?;
    let elements = b.ty(blank).elements();
    let operands = [b.reshape(blank, [elements])?, b.checked_indices(indices, elements)?, input];
    let filled = b.put_rows(operands, |_, new| new)?;
    b.reshape(filled, shape)
}
