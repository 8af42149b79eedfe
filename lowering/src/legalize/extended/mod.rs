//! The operators beyond TOSA.

mod slices;
mod sort;

use tosa_aot_ir::graph::{Extended, Formula, Window};
use tosa_aot_ir::linalg::{Accumulator, Affine, Leaf};
use tosa_aot_ir::scalar::NodeId;
use tosa_aot_ir::{DType, TensorType};

pub(super) use self::slices::scatter;
use super::builder::{Builder, View};
use super::nest::Nest;

pub(super) fn extended(builder: &mut Builder, op: &Extended, inputs: &[View], types: &[TensorType]) -> Vec<View> {
    let mut nest = builder.nest(&types[0].shape);
    let results = match op {
        Extended::Map(formula) => {
            let arguments: Vec<_> = inputs.iter().map(|input| nest.broadcast(input)).collect();
            formula.inline(&mut nest, &arguments)
        }
        Extended::Iota { .. } => vec![nest.index(Affine::dim(0), DType::I32)],
        Extended::Reduce { window, combine } => reduce(&mut nest, window, combine, inputs),
        Extended::Gather { slices, .. } => vec![slices::gather(&mut nest, slices, &inputs[0], &inputs[1..])],
        Extended::Scatter { slices, clamps, combine } => {
            let result = builder.snapshot(&inputs[0]);
            scatter(builder, slices, *clamps, combine, &result, inputs);
            return vec![result];
        }
        Extended::Sort { axis, before } => return sort::sort(builder, *axis, before, inputs),
    };
    let views = results.into_iter().map(|result| builder.store_new(&mut nest, result)).collect();
    builder.push(nest);
    views
}

fn reduce(nest: &mut Nest, window: &[Window], combine: &Formula, inputs: &[View]) -> Vec<NodeId> {
    let (tensors, initials) = inputs.split_at(inputs.len() / 2);
    let coordinate = |(axis, window): (usize, &Window)| {
        let tap = if window.size == 1 { Affine::default() } else { nest.reduction(window.size) };
        Affine::term(axis, window.stride) + tap * window.dilation
    };
    let index: Vec<_> = window.iter().enumerate().map(coordinate).collect();
    let initials: Vec<_> = initials.iter().map(|initial| nest.scalar(initial)).collect();
    let elements: Vec<_> = tensors.iter().map(|tensor| nest.load(tensor, index.clone())).collect();
    if window.iter().all(|window| window.size == 1) {
        return combine.inline(nest, &[initials, elements].concat());
    }
    let accumulators = |nest: &mut Nest, leaf: fn(usize) -> Leaf| -> Vec<_> {
        tensors.iter().enumerate().map(|(number, tensor)| nest.leaf(leaf(number), tensor.dtype())).collect()
    };
    let running = accumulators(nest, Leaf::Running);
    let updates = combine.inline(nest, &[running, elements].concat());
    nest.op.accumulators =
        initials.into_iter().zip(updates).map(|(initial, update)| Accumulator { initial, update }).collect();
    accumulators(nest, Leaf::Reduced)
}
