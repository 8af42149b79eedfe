//! Reductions of whole axes and of windows.

use itertools::{Itertools, izip};
use tosa_aot_ir::ensure;
use tosa_aot_ir::graph::{ValueId, Window};

use super::window::{padding, steps};
use crate::build::Reduction;
use crate::convert::OpContext;
use crate::error::Result;
use crate::tree::Block;

pub fn reduce(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let reduction = reduction(cx)?;
    let axes = cx.axes("dimensions", cx.rank(cx.operands[0]))?;
    cx.reduce(&reduction, &axes)
}

pub fn reduce_window(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let reduction = reduction(cx)?;
    let rank = cx.rank(cx.operands[0]);
    ensure!(cx.attributes().has("window_dimensions"), "the attribute `window_dimensions` is missing");
    let steps = |name| steps(cx, name, rank);
    let windows = izip!(steps("window_dimensions")?, steps("window_strides")?, steps("window_dilations")?);
    let windows = windows.map(|(size, stride, dilation)| Window { size, stride, dilation }).collect_vec();
    let (input_dilations, padding) = (steps("base_dilations")?, padding(cx, rank)?);
    cx.reduce_window(reduction, &windows, &padding, &input_dilations)
}

/// The operands and the region that both kinds of reduction have.
fn reduction(cx: &mut OpContext) -> Result<Reduction> {
    let ([block], count) = (cx.regions()?, cx.operands.len());
    ensure!(count > 0 && count % 2 == 0, "expected an initial value for each input, found {count} operands");
    let mut tensors = promote(cx, block, cx.operands)?;
    let parameters = cx.dtypes(&tensors);
    let combine = cx.formula(block, &parameters)?;
    let initials = tensors.split_off(count / 2);
    Reduction::new(cx, tensors, initials, combine)
}

/// Converts values to the types of a region's arguments, which may be wider.
pub fn promote(cx: &mut OpContext, block: &Block, values: &[ValueId]) -> Result<Vec<ValueId>> {
    let (count, found) = (values.len(), block.arguments.len());
    ensure!(found == count, "expected a region of {count} arguments, found {found}");
    izip!(values, &block.arguments).map(|(&value, (_, ty))| cx.convert(value, ty.dtype()?)).collect()
}
