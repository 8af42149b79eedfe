//! Integer sums of products with constant weights, whose bounds come from each weight.

use itertools::Itertools;
use tosa_aot_ir::linalg::{Affine, Leaf, Op, Values};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId};
use tosa_aot_ir::{DType, Tensor};

use super::{Channels, Range, channel_dim, update_form};
use crate::dataflow::{loads_under, split_offset};

/// The only accumulator of an operation: a sum of `input · (weight + offset)`, with other weights for each `channel`.
pub struct WeightedSum<'a> {
    pub input: NodeId,
    pub channel: usize,
    /// The dimension that the input's own channels run along.
    pub input_channel: Option<usize>,
    weights: &'a Tensor,
    position: Affine,
    offset: i64,
}

impl<'a> WeightedSum<'a> {
    pub fn of(op: &Op, values: &'a Values) -> Option<Self> {
        let (BinaryOp::Add, term) = (op.accumulators.len() == 1).then(|| update_form(op, 0))?? else { return None };
        let Node::Binary(BinaryOp::Mul, a, b) = op.body[term] else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(input, weight)| {
            let (widened, offset) = split_offset(&op.body, weight);
            let Node::Convert(load) = op.body[widened] else { return None };
            let Node::Leaf(Leaf::Load(access)) = &op.body[load] else { return None };
            let weights = values[access.value].as_constant().filter(|tensor| tensor.ty.dtype == op.body.dtype(load))?;
            let is_reduction = |dim: usize| op.dims[dim].is_reduction();
            let channel =
                (0..op.dims.len()).filter(|&dim| !is_reduction(dim) && access.uses(dim)).exactly_one().ok()?;
            let points = (0..op.dims.len()).filter(|&dim| dim == channel || is_reduction(dim));
            let is_plain = weights.ty.dtype.is_integer()
                && weights.ty.dtype.bits() <= 16
                && matches!(op.body.dtype(term), DType::I32 | DType::I64 | DType::F32)
                && access.fill.is_none()
                && points.map(|dim| op.dims[dim].extent).fold(1, i64::saturating_mul) <= weights.ty.elements();
            let input_channel = loads_under(&op.body, input).find_map(|access| channel_dim(op, access));
            let input_channel = input_channel.filter(|&dim| dim == channel || is_reduction(dim));
            is_plain.then(|| Self { input, channel, input_channel, weights, position: access.position(), offset })
        })
    }

    /// Calls `visit` with the input's channel and the weight, for each term of one channel's sum.
    pub fn for_each_term(&self, op: &Op, channel: usize, mut visit: impl FnMut(usize, i64)) {
        let reductions = (0..op.dims.len()).filter(|&dim| op.dims[dim].is_reduction()).collect_vec();
        let step = |dim| [self.position.coefficient(dim), (Some(dim) == self.input_channel).into()];
        let [start, first_input] = step(self.channel).map(|step| step * channel as i64);
        let mut rows = vec![[self.position.constant + start, first_input]];
        let Some((&last, outer)) = reductions.split_last() else {
            return visit(first_input as usize, self.weights.get(rows[0][0] as usize).to_i64() + self.offset);
        };
        let along = |dim: usize, from: [i64; 2]| {
            let step = step(dim);
            (0..op.dims[dim].extent).map(move |point| [from[0] + point * step[0], from[1] + point * step[1]])
        };
        for &dim in outer {
            rows = rows.into_iter().flat_map(|row| along(dim, row)).collect();
        }
        for [position, input] in rows.into_iter().flat_map(|row| along(last, row)) {
            visit(input as usize, self.weights.get(position as usize).to_i64() + self.offset);
        }
    }

    /// The range of each channel's sum, from that of the input along its own channels.
    pub(super) fn total(&self, op: &Op, input: &Channels) -> Channels {
        if !input.hull().fits(DType::I32) {
            return Range::ANY.into();
        }
        let is_float = op.body.dtype(self.input).is_float();
        let total = |channel| {
            let (mut low, mut high, mut reach) = (0.0, 0.0, 0.0);
            self.for_each_term(op, channel, |input_channel, weight| {
                let input = input.get(input_channel);
                let (a, b) = (input.low * weight as f64, input.high * weight as f64);
                (low, high) = if weight < 0 { (low + b, high + a) } else { (low + a, high + b) };
                reach += input.magnitude() * weight.abs() as f64;
            });
            let is_exact = Range::integers(0.0, reach).fits(if is_float { DType::F32 } else { DType::F64 });
            if is_exact { Range::integers(low, high) } else { Range::ANY }
        };
        (0..op.dims[self.channel].extent as usize).map(total).collect()
    }
}
