//! Depthwise convolutions and pools: a run of neighbouring results for one vector of channels, sharing their loads.

use tosa_aot_ir::linalg::Values;
use tosa_aot_ir::scalar::NodeId;
use tosa_aot_machine::Target;

use super::general::full_lanes;
use super::pack::{Packer, Source};
use super::work::Work;
use super::{Plan, dot, even_piece, lanes_for, merged_dim};
use crate::nest::Nest;
use tosa_aot_lowering::pattern::Product;

/// The most taps in one iteration.
const MOST_TAPS: i64 = 12;
/// The most results in one iteration: enough to fill the pipelines.
const MOST_RESULTS: i64 = 8;

pub struct Window {
    pub work: Work,
    input: usize,
    registers: i64,
}

impl Window {
    pub fn new(
        nest: &mut Nest,
        input: NodeId,
        product: Option<&Product>,
        channel: usize,
        values: &mut Values,
        packer: &mut Packer,
        target: &Target,
    ) -> Self {
        let input = nest.reference_of(input);
        let weights = product.map(|product| nest.reference_of(product.weights.load));
        let source = weights.and_then(|weights| Source::take(nest, weights, values));
        let groups = nest.merge_dims(Some(input), weights.filter(|_| source.is_some()));
        let channel = merged_dim(&groups, channel);
        let lanes = lanes_for(nest.dims[channel].extent, full_lanes(nest, target));
        if let (Some(mut source), Some(product)) = (source, product) {
            source.merge(&groups);
            dot::within_lanes(nest, product, &mut source, target);
            packer.pack(nest, source, channel, lanes, values);
        }
        Self { work: Work::of(nest, Some(channel), lanes, target), input, registers: target.vector_registers.into() }
    }

    pub fn plan(&self, nest: &Nest, extents: &[i64]) -> Plan {
        let mut plan = Plan::plain(nest, self.work.vector, self.work.lanes);
        plan.sweep = Some(self.input);
        let mut taps = 1;
        for dim in nest.reduction_dims().rev() {
            if taps * extents[dim] > MOST_TAPS {
                break;
            }
            plan.unroll[dim] = extents[dim];
            taps *= extents[dim];
        }
        let mut room = MOST_RESULTS;
        for dim in nest.parallel_dims().rev().filter(|&dim| Some(dim) != self.work.vector).take(2) {
            plan.unroll[dim] = even_piece(extents[dim], room);
            room /= plan.unroll[dim];
        }
        plan.hoists_loads = taps + 2 * MOST_RESULTS <= self.registers;
        plan
    }
}
