//! The operators beyond TOSA.

use std::collections::HashMap;

use itertools::{Itertools, iproduct};

use super::array::{indices, position, read, read_broadcast, with};
use super::number::integer;
use super::{Checked, Violation, fixed, require};
use crate::graph::{Extended, Formula, Slices, Window};
use crate::{DType, Scalar, Tensor, TensorType};

pub fn evaluate(op: &Extended, inputs: &[Tensor], results: &[TensorType]) -> Checked<Vec<Tensor>> {
    Ok(match op {
        Extended::Map(formula) => generate_all(results, |index| {
            formula.evaluate(&inputs.iter().map(|input| read_broadcast(input, index)).collect_vec())
        }),
        Extended::Iota { .. } => generate_all(results, |index| vec![Scalar::int(DType::I32, index[0])]),
        Extended::Require { .. } if inputs[0].scalars().all(|holds| holds.bits != 0) => vec![inputs[1].clone()],
        Extended::Require { .. } => return Err(Violation::BadData("a condition of the model does not hold")),
        Extended::Reduce { window, combine } => generate_all(results, |index| reduce(inputs, window, combine, index)),
        Extended::Sort { axis, before } => {
            let starts = indices(&with(&inputs[0].ty.shape, *axis, 1));
            let lines = starts.map(|start| sorted_line(inputs, *axis, before, &start).map(|line| (start, line)));
            let lines: HashMap<_, _> = lines.try_collect()?;
            generate_all(results, |index| {
                let source = with(index, *axis, lines[&with(index, *axis, 0)][index[*axis] as usize]);
                inputs.iter().map(|input| read(input, &source)).collect()
            })
        }
        Extended::Measure(_) | Extended::Assume(_) => unreachable!("it has no result"),
        Extended::Gather { slices, .. } => generate_all(results, |index| {
            vec![read(&inputs[0], &locate(slices, &inputs[0], &inputs[1..], true, &results[0].shape, index))]
        }),
        Extended::Scatter { slices, clamps, combine } => {
            let (tensors, rest) = inputs.split_at(results.len());
            let (updates, starts) = rest.split_at(results.len());
            let shape = &updates[0].ty.shape;
            let mut elements = tensors.iter().map(|tensor| tensor.scalars().collect_vec()).collect_vec();
            for index in indices(shape) {
                let target = locate(slices, &tensors[0], starts, *clamps, shape, &index);
                let Some(target) = position(&results[0].shape, &target) else { continue };
                let old = elements.iter().map(|elements| elements[target]);
                let new = combine.evaluate(&old.chain(updates.iter().map(|update| read(update, &index))).collect_vec());
                elements.iter_mut().zip(new).for_each(|(elements, new)| elements[target] = new);
            }
            results.iter().zip(elements).map(|(ty, elements)| Tensor::from_scalars(ty.clone(), elements)).collect()
        }
    })
}

/// Several tensors of one shape, from their elements at each index.
fn generate_all(types: &[TensorType], elements: impl Fn(&[i64]) -> Vec<Scalar>) -> Vec<Tensor> {
    let rows = indices(&types[0].shape).map(|index| elements(&index)).collect_vec();
    let column =
        |(number, ty): (usize, &TensorType)| Tensor::from_scalars(ty.clone(), rows.iter().map(|row| row[number]));
    types.iter().enumerate().map(column).collect()
}

fn reduce(inputs: &[Tensor], window: &[Window], combine: &Formula, index: &[i64]) -> Vec<Scalar> {
    let (tensors, initials) = inputs.split_at(inputs.len() / 2);
    let mut running = initials.iter().map(|initial| initial.get(0)).collect_vec();
    for tap in indices(&window.iter().map(|window| fixed(window.size)).collect_vec()) {
        let coordinate = |axis: usize| index[axis] * window[axis].stride + tap[axis] * window[axis].dilation;
        let source = (0..window.len()).map(coordinate).collect_vec();
        running.extend(tensors.iter().map(|tensor| read(tensor, &source)));
        running = combine.evaluate(&running);
    }
    running
}

/// The coordinates along `axis`, in the order of their elements.
fn sorted_line(inputs: &[Tensor], axis: usize, before: &Formula, index: &[i64]) -> Checked<Vec<i64>> {
    let is_before = |a: i64, b: i64| {
        let pairs = inputs.iter().flat_map(|input| [a, b].map(|at| read(input, &with(index, axis, at))));
        before.evaluate(&pairs.collect_vec())[0].bits != 0
    };
    // By insertion, since the standard sort may panic on what is not a total order.
    let mut line = Vec::new();
    for next in 0..inputs[0].ty.shape[axis] {
        line.insert(line.partition_point(|&earlier| !is_before(next, earlier)), next);
    }
    // In a strict weak order, the line falls into runs of equal elements, each before all later ones.
    let steps = line.iter().tuple_windows().scan(0, |run, (&a, &b)| {
        *run += usize::from(is_before(a, b));
        Some(*run)
    });
    let runs = line.iter().zip([0].into_iter().chain(steps)).collect_vec();
    let is_consistent =
        iproduct!(&runs, &runs).all(|(&(&a, own), &(&b, other))| is_before(a, b) == (own < other) || a == b);
    require(is_consistent, "the comparator is not a strict weak order")?;
    Ok(line)
}

/// The index in `tensor` of the element at `index` of slices that have the given shape.
fn locate(slices: &Slices, tensor: &Tensor, starts: &[Tensor], clamps: bool, shape: &[i64], index: &[i64]) -> Vec<i64> {
    let mut target = slices.walks.iter().map(|walker| walker.map_or(0, |walker| index[walker])).collect_vec();
    for (&axis, start) in slices.started.iter().zip(starts) {
        let (extent, size) = (tensor.ty.shape[axis], slices.size(axis, shape));
        let (least, most) = if clamps { (0, extent - size) } else { (-size, extent) };
        target[axis] += integer(read_broadcast(start, index)).clamp(least.into(), most.into()) as i64;
    }
    target
}
