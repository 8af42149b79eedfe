//! `Slice`, whose ends may be constants, sizes or data.

use itertools::izip;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Size, ensure};

use super::extents::{data_operand, entries, measured_extent, required_sizes};
use super::operands::{declared_extent, list};
use crate::build::axes::{LARGEST, signed_axes};
use crate::build::{Expr, GraphBuilder};
use crate::convert::Node;
use crate::error::Result;

pub fn slice(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let mut x = node.input(0)?;
    if data_operand(b, node, 1)?.or(data_operand(b, node, 2)?).is_some() {
        let (starts, ends) = (entries(b, "starts", node.input(1)?)?, entries(b, "ends", node.input(2)?)?);
        ensure!(starts.len() == ends.len(), "expected as many ends as starts");
        for ((axis, step), start, end) in izip!(sliced_axes(b, node, starts.len())?, starts, ends) {
            x = match (b.known_size(start), b.known_size(end)) {
                (Some(start), Some(end)) => between_sizes(b, x, axis, [start, end], step)?,
                _ => between_data(b, node, x, axis, [start, end], step)?,
            };
        }
        return Ok(x);
    }
    let (starts, ends) = (required_sizes(b, node, "starts", 1)?, required_sizes(b, node, "ends", 2)?);
    ensure!(starts.len() == ends.len(), "expected as many ends as starts");
    for ((axis, step), start, end) in izip!(sliced_axes(b, node, starts.len())?, starts, ends) {
        x = between_sizes(b, x, axis, [start, end], step)?;
    }
    Ok(x)
}

/// Each axis that is sliced, with its step.
fn sliced_axes(b: &GraphBuilder, node: &Node, count: usize) -> Result<Vec<(usize, i64)>> {
    let or_default =
        |list: Option<Vec<i64>>, default: Vec<i64>| list.filter(|list| !list.is_empty()).unwrap_or(default);
    let axes = or_default(list(b, node, "axes", 3)?, (0..count.min(1024) as i64).collect());
    let steps = or_default(list(b, node, "steps", 4)?, vec![1; axes.len()]);
    ensure!(
        axes.len() == count && steps.len() == count && !steps.contains(&0),
        "expected {count} axes, and steps that are not 0"
    );
    Ok(signed_axes(&axes, b.rank(node.input(0)?))?
        .into_iter()
        .zip(steps.into_iter().map(|step| step.clamp(-LARGEST, LARGEST)))
        .collect())
}

/// The least and the greatest start, and the same of the end.
fn limits(extent: Size, step: i64) -> [[Size; 2]; 2] {
    if step > 0 { [[Size::ZERO, extent]; 2] } else { [[Size::ZERO, extent - 1], [-Size::ONE, extent - 1]] }
}

fn between_sizes(b: &mut GraphBuilder, x: ValueId, axis: usize, ends: [Size; 2], step: i64) -> Result<ValueId> {
    let extent = b.shape(x)[axis];
    let [start, end] = [0, 1].map(|side| {
        let (place, [least, most]) = (ends[side].clamp(-LARGEST, LARGEST), limits(extent, step)[side]);
        let is_negative = (-place).clamp(0, 1);
        (place + extent * is_negative).clamp(least, most)
    });
    b.take_strided(x, axis, start, step, ((end - start) * step.signum()).max(0).ceil_div(step.abs()))
}

fn between_data(
    b: &mut GraphBuilder,
    node: &Node,
    x: ValueId,
    axis: usize,
    ends: [ValueId; 2],
    step: i64,
) -> Result<ValueId> {
    fn place(at: Expr, extent: Size, [least, most]: [Size; 2]) -> Expr {
        at.lt(0).select(at + extent, at).clamp(least, most)
    }
    let extent = b.shape(x)[axis];
    let [start, end] = [0, 1].map(|side| b.apply([ends[side]], |[at]| place(at, extent, limits(extent, step)[side])));
    let (start, end) = (start?, end?);
    if let Some(size) = declared_extent(node, 0, axis).filter(|_| step == 1) {
        let found = b.apply([start, end], |[start, end]| end - start)?;
        let taken = b.take(x, axis, start, size)?;
        return b.require_size(found, size, taken);
    }
    let found =
        b.apply([start, end], |[start, end]| (((end - start) * step.signum()).max(0) + (step.abs() - 1)) / step.abs())?;
    let count = measured_extent(b, node, axis, found, Some(extent.ceil_div(step.abs())))?;
    if step == 1 {
        return match b.known_size(start) {
            Some(start) => b.slice_axis(x, axis, start, count),
            None => b.take(x, axis, start, count),
        };
    }
    let numbers = b.coordinates(DType::I64, [count], 0)?;
    let places = b.apply([start, numbers], |[start, number]| start + number * step)?;
    b.take_indices(x, axis, places, 0)
}
