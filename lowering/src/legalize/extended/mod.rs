//! The operators beyond TOSA.

mod slices;
mod sort;

use tosa_aot_ir::graph::{Extended, Formula, Window};
use tosa_aot_ir::linalg::{Affine, Expr};
use tosa_aot_ir::{DType, ValueType};

use super::builder::{FunctionBuilder, View};
use super::draft::Draft;

pub(super) fn extended(
    builder: &mut FunctionBuilder,
    op: &Extended,
    inputs: &[View],
    types: &[ValueType],
) -> Vec<View> {
    let draft = builder.draft(&types[0].shape);
    let results = match op {
        Extended::Map(formula) => {
            let arguments: Vec<_> = inputs.iter().map(|input| draft.broadcast(input)).collect();
            draft.apply(formula, &arguments)
        }
        Extended::Iota { .. } => vec![draft.index(Affine::nth(0), DType::I32)],
        Extended::Require { message } => {
            vec![draft.require(draft.broadcast(&inputs[0]), draft.broadcast(&inputs[1]), message)]
        }
        Extended::Reduce { window, combine } => reduce(&draft, window, combine, inputs),
        Extended::Gather { slices, .. } => vec![slices::gather(&draft, slices, &inputs[0], &inputs[1..])],
        Extended::Scatter { slices, clamps, combine } => {
            return slices::scatter(builder, slices, *clamps, combine, inputs);
        }
        Extended::Measure(_) | Extended::Assume(_) => unreachable!("it is no operation"),
        Extended::Sort { axis, before } => return sort::sort(builder, *axis, before, inputs),
    };
    let views = results.into_iter().map(|result| builder.store_new(&draft, result)).collect();
    builder.push(&draft);
    views
}

fn reduce<'a>(draft: &'a Draft, window: &[Window], combine: &Formula, inputs: &[View]) -> Vec<Expr<'a>> {
    let (tensors, initials) = inputs.split_at(inputs.len() / 2);
    let coordinate = |(axis, window): (usize, &Window)| {
        let tap = if window.size == 1 { Affine::default() } else { draft.reduction(window.size) };
        Affine::nth(axis) * window.stride + tap * window.dilation
    };
    let index: Vec<_> = window.iter().enumerate().map(coordinate).collect();
    let initials: Vec<_> = initials.iter().map(|initial| draft.scalar(initial)).collect();
    let elements: Vec<_> = tensors.iter().map(|tensor| draft.load(tensor, index.clone())).collect();
    if window.iter().all(|window| window.size == 1) {
        return draft.apply(combine, &[initials, elements].concat());
    }
    draft.accumulate(&initials, |running| draft.apply(combine, &[running, elements].concat()))
}
