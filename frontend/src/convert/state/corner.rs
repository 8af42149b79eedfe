//! Finds the operators that can work on a whole variable, in place of the leading corner that holds the state.
//!
//! ```text
//! old = slice(whole)                         whole = scatter(whole, rows, length)
//! new = concat(old, rows)       becomes      new = slice(whole)
//! whole = scatter(whole, new)
//! ```
//!
//! A call then writes only what changes, however long the state has grown.

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{Extended, Function, Node, Op, ValueId};
use tosa_aot_ir::{Size, ValueType};

use super::{Axis, Store};

/// What an operator does to its first input.
#[derive(Clone, Copy)]
pub enum Step {
    /// Takes a leading corner of it.
    View,
    /// Appends its other inputs along an axis.
    Concat(usize),
    /// Appends so many copies of a number along an axis.
    Pad(usize, Size),
    Scatter,
}

/// The nodes of the function's body that lead from `old` to `new`, each with its place, if all of them are steps.
pub fn steps(
    function: &Function,
    producers: &FxHashMap<ValueId, usize>,
    store: &Store,
    [old, new]: [ValueId; 2],
) -> Option<Vec<(usize, Step)>> {
    let (mut steps, mut value) = (Vec::new(), new);
    while value != old {
        let place = *producers.get(&value)?;
        let node = &function.body.nodes[place];
        let step = step(node, function, store)?;
        // What lies outside the new state may belong to the rest of a batch.
        if let Step::Concat(axis) | Step::Pad(axis, _) = step {
            let reach = function.types[value].shape[axis];
            reach.is_at_most(function.types[new].shape[axis]).then_some(())?;
        }
        steps.push((place, step));
        value = node.inputs[0];
    }
    Some(steps)
}

fn step(node: &Node, function: &Function, store: &Store) -> Option<Step> {
    match &node.op {
        Op::Identity => Some(Step::View),
        Op::Slice { start } if start.iter().all(|start| *start == 0) => Some(Step::View),
        &Op::Concat { axis } => Some(Step::Concat(axis)),
        Op::Pad { padding } => {
            let (axis, &[before, after]) =
                padding.iter().enumerate().filter(|(_, it)| **it != [0, 0]).exactly_one().ok()?;
            (before == 0).then_some(Step::Pad(axis, after))
        }
        Op::Extended(_, Extended::Scatter { slices, clamps, .. }) if node.outputs.len() == 1 => {
            let [tensor, updates] = [0, 1].map(|input| &function.types[node.inputs[input]]);
            let is_alike = |&axis: &usize| match store.axes[axis] {
                Axis::Fixed(extent) => tensor.shape[axis] == extent,
                _ if *clamps => slices.size(axis, &updates.shape) == tensor.shape[axis],
                // An update that would be dropped lands past the length, where nothing reads it.
                Axis::Length(_) => true,
                Axis::Batch => false,
            };
            slices.started.iter().all(is_alike).then_some(Step::Scatter)
        }
        _ => None,
    }
}

/// The inputs of a [`Step::Scatter`] whose starts were clamped to 0 by the corner, but would not be by the variable.
pub fn zero_starts(node: &Node, whole: &ValueType, corner: &ValueType) -> Vec<usize> {
    let Op::Extended(_, Extended::Scatter { slices, clamps: true, .. }) = &node.op else { return Vec::new() };
    let starts = izip!(2.., &slices.started);
    starts.filter(|&(_, &axis)| whole.shape[axis] != corner.shape[axis]).map(|(input, _)| input).collect()
}
