//! Depthwise convolutions and pools: a run of neighboring results for one vector of channels, sharing their loads.

use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::{DimId, Values};
use tosa_aot_ir::scalar::{Node, NodeId};
use tosa_aot_lowering::product::SumOfProducts;
use tosa_aot_machine::Target;

use super::dot;
use super::general::full_lanes;
use super::instructions::Vectors;
use super::pack::{Packer, merge_for_packing};
use super::plan::{LINE_BYTES, Plan, Remainders, Sliding, VECTORS_OF_WORDS, block_size, lanes_for, rows_along};
use crate::nest::{Extents, Leaf, Nest, ReferenceId};

/// The most taps in one iteration.
const MOST_TAPS: i64 = 12;
/// The most results of one row in an iteration: enough to fill the pipelines.
const MOST_RESULTS: i64 = 8;
/// This binds only where there are no vectors, and each of two lanes takes a register of its own.
const MOST_RESULTS_PER_LANE: i64 = 3;
/// With so few taps, loading the inputs at the ends of a run weighs more, so the run is longer.
const MOST_TAPS_OF_A_SHORT_SUM: i64 = 3;
const MOST_RESULTS_OF_A_LONG_RUN: i64 = 14;
/// Two rows of results share all but two rows of their inputs, which most often come from the second-level cache.
const ROWS_OF_A_SMALL_FILTER: i64 = 2;
/// That is AVX-512. Others lack the registers for its sums, or for its addresses.
const FEWEST_LANES_OF_A_LONG_RUN: i64 = 16;
/// Their words fill the 16 bytes within which instructions interleave.
const FEWEST_SLIDING_LANES: i64 = 4;
const SHORTEST_SLIDE: i64 = 3;
/// Its sum, and a word for each column of taps.
const REGISTERS_OF_A_SLIDING_RESULT: i64 = 4;

pub struct Window {
    pub vectors: Vectors,
    /// The channels of an iteration.
    pub width: i64,
    sliding: Option<Sliding>,
    input: ReferenceId,
    target: Target,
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
        let sliding = sliding(nest, channel, lanes);
        let width = lanes * sliding.map_or(1, |_| ceil_div(nest.dims[channel].extent, lanes).min(VECTORS_OF_WORDS));
        Self { vectors, width, sliding, input, target: *target }
    }

    pub fn plan(&self, nest: &Nest, extents: &Extents) -> Plan {
        let mut plan = Plan::plain(nest, self.vectors.dim, self.vectors.lanes);
        let registers = i64::from(self.target.vector_registers);
        plan.remainders = Remainders::Halved;
        plan.update_order = Some(self.input);
        unrolled_taps(nest, extents).for_each(|(dim, taps)| plan.unroll[dim] = taps);
        if let Some((sliding, channel)) = self.sliding.zip(self.vectors.dim) {
            plan.unroll[channel] = self.width;
            plan.unroll[sliding.dim] = ceil_div(registers / REGISTERS_OF_A_SLIDING_RESULT, self.width / plan.lanes);
            plan.order.sort_by_key(|&dim| (nest.dims[dim].is_reduction(), dim == sliding.dim, dim != channel));
            // The words take the registers that the weights would.
            return Plan { sliding: Some(sliding), hoists_loads: false, ..plan };
        }
        self.run(nest, extents).for_each(|(dim, results)| plan.unroll[dim] = results);
        plan.hoists_loads = points(unrolled_taps(nest, extents)) + 2 * MOST_RESULTS <= registers;
        self.keep_windows_cached(&mut plan, nest, extents);
        plan
    }

    /// Channels run innermost, in the order of memory. But if the windows of all channels overflow the first-level
    /// cache, each run would fetch them anew. One vector of channels then goes along a row, or through all the tile.
    fn keep_windows_cached(&self, plan: &mut Plan, nest: &Nest, extents: &Extents) {
        let (input, Some(channel)) = (&nest.references[self.input], self.vectors.dim) else { return };
        let touched = |extent: &dyn Fn(DimId) -> i64| input.touched_bytes(&nest.dims.map(|dim| 0..extent(dim)));
        let is_whole = |dim: DimId| dim == channel || nest.dims[dim].is_reduction();
        let windows = touched(&|dim| if is_whole(dim) { extents[dim] } else { plan.unroll[dim] });
        let vector_bytes = input.element_bytes * plan.lanes;
        if windows <= self.target.l1_bytes || vector_bytes < LINE_BYTES / 2 {
            return;
        }
        let row = nest.dims.parallel().rfind(|&dim| dim != channel);
        let is_cached = vector_bytes >= LINE_BYTES && touched(&|dim| extents[dim]) <= self.target.l2_bytes;
        let is_inner = |dim: DimId| dim != channel && (is_cached || Some(dim) == row || nest.dims[dim].is_reduction());
        plan.order.sort_by_key(|&dim| is_inner(dim));
    }

    /// The results of a run share what they load, so a tile that is too thin for one takes longer for each.
    pub fn cycles(&self, nest: &Nest, extents: &Extents) -> f64 {
        let (results, costs) = (points(self.run(nest, extents)) as f64, &self.target.costs.instructions);
        let share = costs.window_result_share + costs.window_run_share / results;
        let live_share = nest.live_share(|dim| rows_along(self.run(nest, extents), dim));
        self.vectors.with_updates_scaled(share * live_share).cycles(nest, extents)
    }

    /// The neighboring results of one iteration, along each dimension that has some.
    fn run(&self, nest: &Nest, extents: &Extents) -> impl Iterator<Item = (DimId, i64)> {
        let taps = points(unrolled_taps(nest, extents));
        // The weights of a large filter take registers for only one row of it.
        let has_room = taps <= MOST_TAPS_OF_A_SHORT_SUM || taps < nest.dims.depth();
        let (longest, rows) = match (self.target.lanes() >= FEWEST_LANES_OF_A_LONG_RUN, has_room) {
            (true, true) => (MOST_RESULTS_OF_A_LONG_RUN, 1),
            (true, false) => (MOST_RESULTS, ROWS_OF_A_SMALL_FILTER),
            (false, _) => (MOST_RESULTS.min(MOST_RESULTS_PER_LANE * self.target.lanes()), 1),
        };
        let mut room = longest * rows;
        nest.dims.parallel().rev().filter(|&dim| Some(dim) != self.vectors.dim).take(2).map(move |dim| {
            let results = block_size(nest.dims[dim], extents[dim], room.min(longest));
            room /= results;
            (dim, results)
        })
    }
}

/// The loop of a convolution of bytes that gains by making its words several vectors at a time. With more taps than a
/// short sum has, making them is a small share of the work, and carrying them would take too many registers.
fn sliding(nest: &Nest, channel: DimId, lanes: i64) -> Option<Sliding> {
    let bytes = nest.body.iter().find_map(|(_, node)| match *node {
        Node::Leaf(Leaf::Word(bytes)) => Some(bytes),
        _ => None,
    })?;
    let dim = nest.dims.parallel().rfind(|&dim| dim != channel)?;
    let is_fixed = [dim, channel].into_iter().chain(nest.dims.reductions()).all(|dim| !nest.has_varying_loop(dim));
    let is_plain = |&own: &ReferenceId| !nest.references[own].is_guarded() && nest.references[own].stride(channel) == 1;
    // A few channels fill a register together with those of the next pixels.
    let channels = nest.dims[channel].extent;
    let fills_registers =
        lanes >= FEWEST_SLIDING_LANES && (channels >= VECTORS_OF_WORDS * lanes || channels % lanes == 0);
    let gains =
        fills_registers && nest.dims.depth() <= MOST_TAPS_OF_A_SHORT_SUM && nest.dims[dim].extent >= SHORTEST_SLIDE;
    (gains && is_fixed && bytes.iter().all(is_plain) && !nest.reads_own_result).then_some(Sliding { dim, bytes })
}

/// The innermost reductions, as far as one iteration can take them whole. Of a long row of taps it takes a stretch.
fn unrolled_taps(nest: &Nest, extents: &Extents) -> impl Iterator<Item = (DimId, i64)> {
    nest.dims.reductions().rev().enumerate().scan(1, |taps, (number, dim)| {
        *taps *= extents[dim];
        let is_taken = number == 0 || *taps <= MOST_TAPS;
        is_taken.then(|| (dim, block_size(nest.dims[dim], extents[dim], MOST_TAPS)))
    })
}

fn points(sides: impl Iterator<Item = (DimId, i64)>) -> i64 {
    sides.map(|(_, points)| points).product()
}
