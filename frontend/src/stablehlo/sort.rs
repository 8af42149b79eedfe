//! Sorts. Every one is stable.

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{Size, ensure};

use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::tree::{Attributes, Block};

pub fn sort(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let ([block], dimension) = (cx.regions()?, cx.optional("dimension")?.unwrap_or(-1));
    Ok(sort_by(cx, cx.operands, dimension, block)?.0)
}

/// Also returns the axis that `dimension` names.
fn sort_by(cx: &mut OpContext, tensors: &[ValueId], dimension: i64, block: &Block) -> Result<(Vec<ValueId>, usize)> {
    let Some(&first) = tensors.first() else { refuse!("expected an operand") };
    let rank = cx.rank(first) as i64;
    ensure!((-rank..rank).contains(&dimension), "a {} has no dimension {dimension}", cx.ty(first));
    let pairs = cx.dtypes(tensors).into_iter().flat_map(|dtype| [dtype; 2]).collect_vec();
    let axis = dimension.rem_euclid(rank) as usize;
    let region = cx.open_formula(&pairs);
    // A sort gives two elements of each part in turn, and the region takes all the parts of one element together.
    let (mut rest, mut arguments) = (&region.arguments[..], Vec::new());
    for (_, ty) in block.arguments.iter().step_by(2) {
        let own = rest.split_off(..2 * ty.parts().len()).unwrap_or_default();
        arguments.extend((0..2).flat_map(|side| own.iter().skip(side).step_by(2)));
    }
    arguments.extend(rest);
    let results = cx.inline(block, &arguments)?;
    let before = cx.close_computation(region, results)?;
    Ok((cx.sort(axis, before, tensors)?, axis))
}

/// The exact answer meets any target for the recall. The operands are the tensors, an initial value for each, perhaps
/// the count, and perhaps the shapes of the results.
pub fn approximate_top_k(cx: &mut OpContext, comparator: &Block) -> Result<Vec<ValueId>> {
    let (settings, operands): (&Attributes, _) = (cx.get("mhlo.backend_config")?, cx.operands);
    let Some((tensors, rest)) = operands.split_at_checked(cx.operation.results.len()) else {
        refuse!("expected an operand for each result")
    };
    let (sorted, axis) = sort_by(cx, tensors, settings.get("reduction_dim")?, comparator)?;
    let shapes: Vec<usize> = cx.optional("indices_of_shape_operands")?.unwrap_or_default();
    // Unless it is told to aggregate, it gives more than `top_k`.
    let count = match (cx.result_extent(axis), shapes.first().and_then(|&at| operands.get(at)), rest.get(tensors.len()))
    {
        (Some(declared), ..) => Some(declared.into()),
        (_, Some(&shape), _) => cx.constant_sizes("a shape", shape)?.get(axis).copied(),
        (.., Some(&count)) => cx.constant_sizes("the count", count)?.first().copied(),
        _ => None,
    };
    let count = count.map_or_else(|| settings.get::<i64>("top_k").map(Size::from), Ok)?;
    sorted.into_iter().map(|value| cx.slice_axis(value, axis, 0, count)).collect()
}

pub fn top_k(cx: &mut OpContext, attributes: &Attributes) -> Result<Vec<ValueId>> {
    let [operand] = cx.operands()?;
    ensure!(attributes.optional("largest")? != Some(false), "only the largest elements can be taken");
    cx.top_k(operand, attributes.get::<i64>("k")?)
}
