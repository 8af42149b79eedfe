//! Depthwise convolutions and pools: a run of neighboring results for one vector of channels, sharing their loads.

use tosa_aot_ir::linalg::{DimId, Values};
use tosa_aot_ir::scalar::NodeId;
use tosa_aot_lowering::product::SumOfProducts;
use tosa_aot_machine::Target;

use super::dot;
use super::general::full_lanes;
use super::instructions::Vectors;
use super::pack::{Packer, merge_for_packing};
use super::plan::{Plan, Remainders, block_size, lanes_for};
use crate::nest::{Extents, Nest, ReferenceId};

/// The most taps in one iteration.
const MOST_TAPS: i64 = 12;
/// The most results in one iteration: enough to fill the pipelines.
const MOST_RESULTS: i64 = 8;
/// With so few taps, loading the inputs at the ends of a run weighs more, so the run is longer.
const MOST_TAPS_OF_A_SHORT_SUM: i64 = 3;
const MOST_RESULTS_OF_SHORT_SUMS: i64 = 14;
/// That is AVX-512. Others lack the registers for its sums, or for its addresses.
const FEWEST_LANES_OF_A_LONG_RUN: i64 = 16;

pub struct Window {
    pub vectors: Vectors,
    input: ReferenceId,
    registers: i64,
    register_lanes: i64,
}

impl Window {
    pub fn new(
        nest: &mut Nest,
        load: NodeId,
        product: Option<&SumOfProducts>,
        channel: DimId,
        values: &mut Values,
        packer: &mut Packer,
        target: &Target,
    ) -> Self {
        let (input, weights) = (nest.reference_of(load), product.map(|sum| nest.reference_of(sum.weights.load)));
        let (channel, unpacked) = merge_for_packing(nest, input, weights, channel, values);
        let lanes = lanes_for(nest.dims[channel].extent, full_lanes(nest, target));
        if let (Some(mut weights), Some(sum)) = (unpacked, product) {
            dot::across_taps(nest, sum, &mut weights, target);
            packer.pack(nest, weights, lanes, values);
        }
        let vectors = Vectors::along(nest, Some(channel), lanes, target);
        Self { vectors, input, registers: target.vector_registers.into(), register_lanes: target.lanes() }
    }

    pub fn plan(&self, nest: &Nest, extents: &Extents) -> Plan {
        let mut plan = Plan::plain(nest, self.vectors.dim, self.vectors.lanes);
        plan.remainders = Remainders::Halved;
        plan.update_order = Some(self.input);
        let mut taps = 1;
        for dim in nest.dims.reductions().rev() {
            if taps * extents[dim] > MOST_TAPS {
                break;
            }
            plan.unroll[dim] = extents[dim];
            taps *= extents[dim];
        }
        let is_short = taps <= MOST_TAPS_OF_A_SHORT_SUM && self.register_lanes >= FEWEST_LANES_OF_A_LONG_RUN;
        let mut room = if is_short { MOST_RESULTS_OF_SHORT_SUMS } else { MOST_RESULTS };
        for dim in nest.dims.parallel().rev().filter(|&dim| Some(dim) != self.vectors.dim).take(2) {
            plan.unroll[dim] = block_size(nest.dims[dim], extents[dim], room);
            room /= plan.unroll[dim];
        }
        plan.hoists_loads = taps + 2 * MOST_RESULTS <= self.registers;
        plan
    }
}
