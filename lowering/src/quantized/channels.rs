//! Drops channels that are constant. Training leaves some with weights so small that no input moves their output.
//!
//! Tensors and dimensions that run along the same channels form a group: a convolution's result, the depthwise
//! convolution after it, and the reduction of the next convolution. A channel goes if every sum over the group's
//! channels finds it constant, and what it added goes to the start of those sums.

use std::collections::BTreeMap;

use crate::Device;
use cranelift_entity::EntityRef;
use itertools::Itertools;
use tosa_aot_ir::linalg::{
    Access, Affine, Function, Leaf, Op, Storage, Value, ValueId, Values, for_each_op, replace_ops,
};
use tosa_aot_ir::scalar::{BinaryOp, Node};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

use super::quantized_channel;
use crate::fold::{supports, tabulate};
use crate::range::{Channels, Known, WeightedSum};

pub fn drop_constant_channels(function: &mut Function, device: &Device) {
    let mut ops = Vec::new();
    for_each_op(&function.body, &mut |op| ops.push(op.clone()));

    let inputs = inputs_of_sums(&ops, &function.values);
    let mut users = BTreeMap::<ValueId, Vec<usize>>::new();
    for (index, op) in ops.iter().enumerate() {
        accesses(op).map(|access| access.value).unique().for_each(|value| users.entry(value).or_default().push(index));
    }
    while let Some((&value, _)) = users.first_key_value() {
        let Some(group) = Group::around(value, &ops, &function.values, &mut users) else { continue };
        if let Some(kept) = group.channels_to_keep(&ops, &inputs, device) {
            group.shrink(&kept, &mut ops, &inputs, &mut function.values);
        }
    }
    let mut ops = ops.into_iter();
    replace_ops(&mut function.body, &mut |_| ops.next().into_iter().collect());
}

/// For each operation that is an integer sum over its input's channels: that dimension, and the input along it.
fn inputs_of_sums(ops: &[Op], values: &Values) -> Vec<Option<(usize, Channels)>> {
    let mut known = Known::default();
    let input = |op: &Op| {
        let sum = WeightedSum::of(op, values).filter(|sum| op.body.dtype(sum.input) == DType::I32);
        let input = sum.and_then(|sum| {
            let dim = sum.input_channel.filter(|&dim| op.dims[dim].is_reduction())?;
            Some((dim, known.ranges(op, values, Some(dim)).swap_remove(sum.input.index())))
        });
        let dim = quantized_channel(op);
        let ranges = known.ranges(op, values, dim);
        known.record(op, values, dim, &ranges);
        input
    };
    ops.iter().map(input).collect()
}

fn accesses(op: &Op) -> impl Iterator<Item = &Access> {
    op.loads().chain(op.stores.iter().map(|store| &store.access))
}

/// The axis that `dim` alone indexes, from end to end, if it has no part in any other.
fn axis_of(op: &Op, access: &Access, dim: usize) -> Option<usize> {
    let axis = access.index.iter().positions(|index| index.coefficient(dim) != 0).exactly_one().ok()?;
    (access.index[axis] == Affine::dim(dim) && access.shape[axis] == op.dims[dim].extent).then_some(axis)
}

struct Group {
    /// Temporaries whose last axis is the channel.
    values: Vec<ValueId>,
    /// Operations, each with its dimension of channels.
    dims: Vec<(usize, usize)>,
}

impl Group {
    /// The group of a value, if its channels are free to change. It takes the values that it meets out of `users`.
    fn around(start: ValueId, ops: &[Op], values: &Values, users: &mut BTreeMap<ValueId, Vec<usize>>) -> Option<Self> {
        let (mut group, mut pending, mut is_free) = (Self { values: Vec::new(), dims: Vec::new() }, vec![start], true);
        while let Some(value) = pending.pop() {
            if group.values.contains(&value) {
                continue;
            }
            let indices = users.remove(&value).filter(|_| values[value].storage == Storage::Temporary);
            is_free &= indices.is_some();
            group.values.push(value);
            for (index, op) in indices.into_iter().flatten().map(|index| (index, &ops[index])) {
                for access in accesses(op).filter(|access| access.value == value) {
                    match access.index.last().map(Affine::terms) {
                        Some(&[(dim, 1)]) if group.dims.contains(&(index, dim)) => {}
                        Some(&[(dim, 1)]) => {
                            is_free &= is_free_along(op, dim, values);
                            group.dims.push((index, dim));
                            let linked = accesses(op).filter(|other| other.uses(dim)).map(|other| other.value);
                            pending.extend(linked.filter(|&other| values[other].as_constant().is_none()));
                        }
                        _ => is_free = false,
                    }
                }
            }
        }
        let is_even = group.dims.iter().map(|&(index, dim)| ops[index].dims[dim].extent).all_equal();
        (is_free && is_even && group.dims.iter().map(|&(index, _)| index).all_unique()).then_some(group)
    }

    /// `None` unless a whole vector of channels can go.
    fn channels_to_keep(
        &self,
        ops: &[Op],
        inputs: &[Option<(usize, Channels)>],
        device: &Device,
    ) -> Option<Vec<usize>> {
        let &(index, dim) = self.dims.first()?;
        let (count, lanes) = (ops[index].dims[dim].extent as usize, device.lanes as usize);
        let sums = self.dims.iter().filter(|&&(index, dim)| ops[index].dims[dim].is_reduction());
        let sums =
            sums.map(|&(index, dim)| inputs[index].as_ref().filter(|input| input.0 == dim).map(|input| &input.1));
        let sums: Vec<&Channels> = sums.collect::<Option<_>>()?;
        let is_constant = |&channel: &usize| sums.iter().all(|input| input.get(channel).as_point().is_some());
        let (constant, varying): (Vec<_>, Vec<_>) = (0..count).partition(is_constant);
        let kept = varying.len().max(1).next_multiple_of(lanes);
        (kept < count).then(|| varying.into_iter().chain(constant).take(kept).sorted().collect())
    }

    fn shrink(&self, kept: &[usize], ops: &mut [Op], inputs: &[Option<(usize, Channels)>], values: &mut Values) {
        let count = kept.len() as i64;
        for &(index, dim) in &self.dims {
            let op = &mut ops[index];
            if let Some((_, input)) = inputs[index].as_ref().filter(|_| op.dims[dim].is_reduction()) {
                add_dropped_terms(op, values, input, kept);
            }
            let old = op.clone();
            op.map_accesses(|access| {
                let Some(axis) = axis_of(&old, access, dim) else { return access.clone() };
                let mut access = access.clone();
                if let Some(tensor) = values[access.value].as_constant() {
                    access.value = values.push(Value::constant(sliced(tensor, &access.shape, axis, kept)));
                }
                access.shape[axis] = count;
                if self.values.contains(&access.value) {
                    values[access.value].elements = access.shape.iter().product();
                }
                access
            });
            op.dims[dim].extent = count;
        }
    }
}

/// Whether an operation treats the points of `dim` alike, so that some can be left out.
fn is_free_along(op: &Op, dim: usize, values: &Values) -> bool {
    let is_regular = |access: &Access| {
        let is_placed = |axis| axis == access.shape.len() - 1 || values[access.value].as_constant().is_some();
        let is_whole = access.shape.iter().product::<i64>() == values[access.value].elements;
        !access.uses(dim) || (is_whole && axis_of(op, access, dim).is_some_and(is_placed))
    };
    let is_plain = |node: &Node<Leaf>| match node {
        Node::Leaf(Leaf::Index(index)) => index.coefficient(dim) == 0,
        Node::Gather(Leaf::Load(access), _) => values[access.value].as_constant().is_some() && !access.uses(dim),
        _ => !matches!(node, Node::Require { .. }),
    };
    let is_stored_apart = |access: &Access| access.uses(dim) || op.dims[dim].is_reduction();
    accesses(op).all(is_regular)
        && op.body.iter().all(|(_, node)| is_plain(node))
        && op.stores.iter().all(|store| store.displacement.is_none() && is_stored_apart(&store.access))
}

fn add_dropped_terms(op: &mut Op, values: &mut Values, input: &Channels, kept: &[usize]) {
    let sum = WeightedSum::of(op, values).expect("the sum that was analysed");
    let (dim, shape) = (sum.channel, [op.dims[sum.channel].extent]);
    let dropped = |channel| {
        let mut total = 0i64;
        sum.for_each_term(op, channel, |input_channel, weight| {
            if kept.binary_search(&input_channel).is_err() {
                total = total.wrapping_add(weight.wrapping_mul(input.get(input_channel).low as i64));
            }
        });
        Scalar::int(DType::I32, total)
    };
    let totals = Tensor::from_scalars(TensorType::new(DType::I32, shape), (0..shape[0] as usize).map(dropped));
    let access = Access::new(values.push(Value::constant(totals)), shape, [Affine::dim(dim)]);
    let totals = op.body.leaf(Leaf::Load(access), DType::I32);
    let initial = op.body.binary(BinaryOp::Add, op.accumulators[0].initial, totals);
    let support = supports(op, values).swap_remove(initial.index());
    let folded = support.and_then(|support| tabulate(op, initial, &support.dims, values));
    op.accumulators[0].initial = folded.map_or(initial, |node| op.body.add(node, DType::I32));
}

/// The positions `kept` along one axis of a tensor that is seen in `shape`.
fn sliced(tensor: &Tensor, shape: &[i64], axis: usize, kept: &[usize]) -> Tensor {
    let mut new_shape = shape.to_vec();
    new_shape[axis] = kept.len() as i64;
    let ty = TensorType::new(tensor.ty.dtype, new_shape);
    if tensor.as_splat().is_some() {
        return Tensor::new(ty, tensor.data.clone());
    }
    let run = shape[axis + 1..].iter().product::<i64>() as usize * ty.dtype.bytes();
    let blocks = tensor.data.chunks(run * shape[axis] as usize);
    let runs = blocks.flat_map(|block| kept.iter().map(move |&channel| &block[channel * run..][..run]));
    Tensor::new(ty, runs.collect_vec().concat())
}
