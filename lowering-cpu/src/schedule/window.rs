//! Depthwise convolutions and pools: a run of neighboring results for one vector of channels, sharing their loads.

use tosa_aot_ir::linalg::{DimId, Values};
use tosa_aot_ir::scalar::NodeId;
use tosa_aot_lowering::product::SumOfProducts;
use tosa_aot_machine::{InstructionCosts, Target};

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
/// This binds only where there are no vectors, and each of two lanes takes a register of its own.
const MOST_RESULTS_PER_LANE: i64 = 3;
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
    costs: &'static InstructionCosts,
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
        let (registers, costs) = (target.vector_registers.into(), &target.costs.instructions);
        Self { vectors, input, registers, register_lanes: target.lanes(), costs }
    }

    pub fn plan(&self, nest: &Nest, extents: &Extents) -> Plan {
        let mut plan = Plan::plain(nest, self.vectors.dim, self.vectors.lanes);
        plan.remainders = Remainders::Halved;
        plan.update_order = Some(self.input);
        for (dim, points) in unrolled_taps(nest, extents).chain(self.run(nest, extents)) {
            plan.unroll[dim] = points;
        }
        plan.hoists_loads = points(unrolled_taps(nest, extents)) + 2 * MOST_RESULTS <= self.registers;
        plan
    }

    /// The results of a run share what they load, so a tile that is too thin for one takes longer for each.
    pub fn cycles(&self, nest: &Nest, extents: &Extents) -> f64 {
        let results = points(self.run(nest, extents)) as f64;
        let share = self.costs.window_result_share + self.costs.window_run_share / results;
        self.vectors.with_updates_scaled(share).cycles(nest, extents)
    }

    /// The neighboring results of one iteration, along each dimension that has some.
    fn run(&self, nest: &Nest, extents: &Extents) -> impl Iterator<Item = (DimId, i64)> {
        let taps = points(unrolled_taps(nest, extents));
        let is_short = taps <= MOST_TAPS_OF_A_SHORT_SUM && self.register_lanes >= FEWEST_LANES_OF_A_LONG_RUN;
        let most = if is_short { MOST_RESULTS_OF_SHORT_SUMS } else { MOST_RESULTS };
        let mut room = most.min(MOST_RESULTS_PER_LANE * self.register_lanes);
        nest.dims.parallel().rev().filter(|&dim| Some(dim) != self.vectors.dim).take(2).map(move |dim| {
            let results = block_size(nest.dims[dim], extents[dim], room);
            room /= results;
            (dim, results)
        })
    }
}

/// The innermost reductions, which one iteration takes whole.
fn unrolled_taps(nest: &Nest, extents: &Extents) -> impl Iterator<Item = (DimId, i64)> {
    nest.dims.reductions().rev().scan(1, |taps, dim| {
        *taps *= extents[dim];
        (*taps <= MOST_TAPS).then_some((dim, extents[dim]))
    })
}

fn points(sides: impl Iterator<Item = (DimId, i64)>) -> i64 {
    sides.map(|(_, points)| points).product()
}
