//! Integer sums of products with constant weights, whose bounds come from each weight.

use itertools::Itertools;
use rayon::prelude::*;
use tosa_aot_ir::linalg::{Affine, DimId, Op, Values};
use tosa_aot_ir::scalar::NodeId;
use tosa_aot_ir::{DType, Tensor};

use super::{Channels, Interval, channel_dim};
use crate::product::{Multiply, SumOfProducts};

/// The only accumulator of an operation: a sum of `input · (weight + offset)`, with other weights for each `channel`.
pub struct WeightedSum<'a> {
    pub input: NodeId,
    pub channel: DimId,
    /// The dimension that the input's own channels run along.
    pub input_channel: Option<DimId>,
    weights: &'a Tensor,
    position: Affine,
    offset: i64,
}

impl<'a> WeightedSum<'a> {
    pub fn of(op: &Op, values: &'a Values) -> Option<Self> {
        let sum = SumOfProducts::of(op, values)?;
        let (offset, weights) = (sum.weights.narrow_offset()?, sum.weights.constant(values)?);
        let channel = *sum.batch.iter().chain(&sum.columns).exactly_one().ok()?;
        let is_plain = matches!(sum.multiply, Multiply::Separate(_))
            && matches!(sum.dtype, DType::I32 | DType::I64 | DType::F32)
            && sum.weights.access.fill.is_none()
            && !op.dims.depth_varies()
            && op.dims.depth().saturating_mul(op.dims[channel].extent) <= weights.ty.elements();
        let input_channel =
            channel_dim(op, &sum.input.access).filter(|&dim| dim == channel || sum.depth.contains(&dim));
        let position = sum.weights.access.position();
        is_plain.then_some(Self { input: sum.input.node, channel, input_channel, weights, position, offset })
    }

    /// Calls `visit` with the input's channel and the weight, for each term of one channel's sum.
    pub fn for_each_term(&self, op: &Op, channel: usize, mut visit: impl FnMut(usize, i64)) {
        let reductions = op.dims.reductions().collect_vec();
        let step = |dim| [self.position.coefficient(dim), (Some(dim) == self.input_channel).into()];
        let [start, first_input] = step(self.channel).map(|step| step * channel as i64);
        let mut rows = vec![[self.position.constant + start, first_input]];
        let Some((&last, outer)) = reductions.split_last() else {
            return visit(first_input as usize, self.weight(rows[0][0]));
        };
        let along = |dim: DimId, from: [i64; 2]| {
            let step = step(dim);
            (0..op.dims[dim].extent).map(move |point| [from[0] + point * step[0], from[1] + point * step[1]])
        };
        for &dim in outer {
            rows = rows.into_iter().flat_map(|row| along(dim, row)).collect();
        }
        for row in rows {
            along(last, row).for_each(|[position, input]| visit(input as usize, self.weight(position)));
        }
    }

    /// With its offset.
    fn weight(&self, position: i64) -> i64 {
        self.weights.get(position as usize).to_i64() + self.offset
    }

    /// The range of each channel's sum, from that of the input along its own channels.
    pub(super) fn total(&self, op: &Op, input: &Channels) -> Channels {
        if !input.hull().fits(DType::I32) {
            return Interval::ANY.into();
        }
        let is_float = op.body.dtype(self.input).is_float();
        let total = |channel| {
            let (mut low, mut high, mut reach) = (0.0, 0.0, 0.0);
            self.for_each_term(op, channel, |input_channel, weight| {
                let input = input.get(input_channel);
                let (a, b) = (input.low * weight as f64, input.high * weight as f64);
                // No branch, since the signs of weights cannot be predicted.
                (low, high) = (low + a.min(b), high + a.max(b));
                reach += input.magnitude() * weight.abs() as f64;
            });
            let is_exact = Interval::integers(0.0, reach).fits(if is_float { DType::F32 } else { DType::F64 });
            if is_exact { Interval::integers(low, high) } else { Interval::ANY }
        };
        let totals: Vec<Interval> = (0..op.dims[self.channel].extent as usize).into_par_iter().map(total).collect();
        totals.into_iter().collect()
    }
}
