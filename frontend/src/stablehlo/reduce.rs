//! Reductions of whole axes and of windows.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{ValueId, Window};
use tosa_aot_ir::{DType, ensure};

use super::window::{padding, steps};
use crate::build::Reduction;
use crate::convert::OpContext;
use crate::error::Result;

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
    ensure!(block.arguments.len() == count, "expected a region of {count} arguments, found {}", block.arguments.len());
    // The region may work in wider types than the operands have.
    let dtypes: Vec<DType> = block.arguments[..count / 2].iter().map(|(_, ty)| ty.dtype()).try_collect()?;
    let dtypes = dtypes.repeat(2);
    let mut tensors: Vec<_> =
        izip!(cx.operands, &dtypes).map(|(&operand, &dtype)| cx.convert(operand, dtype)).try_collect()?;
    let initials = tensors.split_off(count / 2);
    let combine = cx.formula(block, &dtypes)?;
    Reduction::new(cx, tensors, initials, combine)
}
