//! Drops channels that are constant. Training leaves some with weights so small that no input moves their output.
//!
//! Tensors and dimensions that run along the same channels form a set: a convolution's result, the depthwise
//! convolution after it, and the reduction of the next convolution. A channel goes if every sum over the set's
//! channels finds it constant, and what it added goes to the start of those sums.

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap};
use itertools::Itertools;
use tosa_aot_ir::linalg::{
    Access, AccumulatorId, Affine, DimId, Function, Leaf, Module, Op, OpId, Uses, ValueId, Values, ops, ops_mut,
};
use tosa_aot_ir::scalar::{BinaryOp, Node};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

use super::{quantized_channel, quantized_functions};
use crate::Device;
use crate::interval::{Channels, StoredRanges, WeightedSum};
use crate::tabulate::{supports, tabulate};

type Ops = PrimaryMap<OpId, Op>;

/// For each operation that is an integer sum over its input's channels: that dimension, and the input along it.
type Inputs = PrimaryMap<OpId, Option<(DimId, Channels)>>;

pub fn drop_channels(module: &mut Module, device: &Device) -> bool {
    let mut has_changed = false;
    for Function { values, body, .. } in quantized_functions(module) {
        let (mut all, uses): (Ops, Uses) = (ops(body).cloned().collect(), Uses::of(body));
        let (inputs, mut seen) = (inputs_of_sums(&all, values), EntitySet::new());
        for value in values.keys() {
            let Some(set) = ChannelSet::around(value, &all, values, &uses, &mut seen) else { continue };
            if let Some(kept) = set.channels_to_keep(&all, &inputs, device) {
                set.shrink(&kept, &mut all, &inputs, values);
                has_changed = true;
            }
        }
        ops_mut(body).zip(all).for_each(|(op, (_, shrunk))| *op = shrunk);
    }
    has_changed
}

fn inputs_of_sums(ops: &Ops, values: &Values) -> Inputs {
    let mut stored = StoredRanges::default();
    let input = |op: &Op| {
        let sum = WeightedSum::of(op, values).filter(|sum| op.body.dtype(sum.input) == DType::I32);
        let input = sum.and_then(|sum| {
            let dim = sum.input_channel.filter(|&dim| op.dims[dim].is_reduction())?;
            Some((dim, stored.ranges(op, values, Some(dim)).swap_remove(sum.input.index())))
        });
        let dim = quantized_channel(op);
        let ranges = stored.ranges(op, values, dim);
        stored.record(op, values, dim, &ranges);
        input
    };
    ops.values().map(input).collect()
}

/// The axis that `dim` alone indexes, from end to end, if it has no part in any other.
fn axis_of(op: &Op, access: &Access, dim: DimId) -> Option<usize> {
    let axis = access.index.iter().positions(|index| index.uses(dim)).exactly_one().ok()?;
    (access.index[axis] == Affine::dim(dim) && access.shape[axis] == op.dims[dim].extent).then_some(axis)
}

struct ChannelSet {
    /// Temporaries whose last axis is the channel.
    values: Vec<ValueId>,
    /// Operations, each with its dimension of channels.
    dims: Vec<(OpId, DimId)>,
}

impl ChannelSet {
    /// The set of a value, if its channels are free to change. It adds the values that it meets to `seen`.
    fn around(start: ValueId, ops: &Ops, values: &Values, uses: &Uses, seen: &mut EntitySet<ValueId>) -> Option<Self> {
        let (mut set, mut pending, mut is_free) = (Self { values: Vec::new(), dims: Vec::new() }, vec![start], true);
        while let Some(value) = pending.pop() {
            if set.values.contains(&value) {
                continue;
            }
            set.values.push(value);
            let is_new = seen.insert(value);
            if !is_new || !values[value].is_temporary() {
                is_free = false;
                continue;
            }
            for (id, op) in uses[value].users().map(|id| (id, &ops[id])) {
                for access in op.accesses().filter(|access| access.value == value) {
                    match access.index.last().map(Affine::terms) {
                        Some(&[(dim, 1)]) if set.dims.contains(&(id, dim)) => {}
                        Some(&[(dim, 1)]) => {
                            is_free &= is_free_along(op, dim, values);
                            set.dims.push((id, dim));
                            let linked = op.accesses().filter(|other| other.uses(dim)).map(|other| other.value);
                            pending.extend(linked.filter(|&other| !values[other].is_constant()));
                        }
                        _ => is_free = false,
                    }
                }
            }
        }
        let is_even = set.dims.iter().map(|&(id, dim)| ops[id].dims[dim].extent).all_equal();
        (is_free && is_even && set.dims.iter().map(|&(id, _)| id).all_unique()).then_some(set)
    }

    /// `None` unless a whole vector of channels can go.
    fn channels_to_keep(&self, ops: &Ops, inputs: &Inputs, device: &Device) -> Option<Vec<usize>> {
        let &(id, dim) = self.dims.first()?;
        let (count, lanes) = (ops[id].dims[dim].extent as usize, device.lanes as usize);
        let sums = self.dims.iter().filter(|&&(id, dim)| ops[id].dims[dim].is_reduction());
        let sums = sums.map(|&(id, dim)| inputs[id].as_ref().filter(|input| input.0 == dim).map(|input| &input.1));
        let sums: Vec<&Channels> = sums.collect::<Option<_>>()?;
        let is_constant = |&channel: &usize| sums.iter().all(|input| input.get(channel).as_point().is_some());
        let (constant, varying): (Vec<_>, Vec<_>) = (0..count).partition(is_constant);
        let kept = varying.len().max(1).next_multiple_of(lanes);
        (kept < count).then(|| varying.into_iter().chain(constant).take(kept).sorted().collect())
    }

    fn shrink(&self, kept: &[usize], ops: &mut Ops, inputs: &Inputs, values: &mut Values) {
        let count = kept.len() as i64;
        for &(id, dim) in &self.dims {
            let op = &mut ops[id];
            if let Some((_, input)) = inputs[id].as_ref().filter(|_| op.dims[dim].is_reduction()) {
                add_dropped_terms(op, values, input, kept);
            }
            let old = op.clone();
            op.map_accesses(|access| {
                let Some(axis) = axis_of(&old, access, dim) else { return access.clone() };
                let mut access = access.clone();
                if let Some(tensor) = values[access.value].as_constant() {
                    access.value = values.add_constant(sliced(tensor, &access.shape, axis, kept));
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
fn is_free_along(op: &Op, dim: DimId, values: &Values) -> bool {
    let is_regular = |access: &Access| {
        let is_placed = |axis| axis == access.shape.len() - 1 || values[access.value].is_constant();
        let is_whole = access.shape.iter().product::<i64>() == values[access.value].elements;
        !access.uses(dim) || (is_whole && axis_of(op, access, dim).is_some_and(is_placed))
    };
    let is_plain = |node: &Node<Leaf>| match node {
        Node::Leaf(Leaf::Index(index)) => index.coefficient(dim) == 0,
        Node::Gather(Leaf::Load(access), _) => values[access.value].is_constant() && !access.uses(dim),
        _ => !matches!(node, Node::Require { .. }),
    };
    let is_stored_apart = |access: &Access| access.uses(dim) || op.dims[dim].is_reduction();
    !op.dims[dim].varies()
        && op.accesses().all(is_regular)
        && op.body.iter().all(|(_, node)| is_plain(node))
        && op.stores.iter().all(|store| store.displacement.is_none() && is_stored_apart(&store.access))
}

fn add_dropped_terms(op: &mut Op, values: &mut Values, input: &Channels, kept: &[usize]) {
    let sum = WeightedSum::of(op, values).expect("the sum that was analyzed");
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
    let access = Access::new(values.add_constant(totals), shape, [Affine::dim(dim)]);
    let totals = op.body.leaf(Leaf::Load(access), DType::I32);
    let initial = op.body.binary(BinaryOp::Add, op.accumulators[AccumulatorId::FIRST].initial, totals);
    let support = supports(op, values)[initial].take();
    let folded = support.and_then(|support| tabulate(op, initial, &support.dims, values));
    op.accumulators[AccumulatorId::FIRST].initial = folded.map_or(initial, |node| op.body.add(node, DType::I32));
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
