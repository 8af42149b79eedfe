//! Products that unpack compressed weights: a register tile of rows by panels, and a block of the depth in each step.
//!
//! A panel is one vector wide and was packed before, so any tile can read it. Panels are the outer loops, so that each
//! comes from memory once.

use itertools::Itertools;
use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::{AccumulatorId, DimId, Values};
use tosa_aot_ir::scalar::{Node, NodeId};
use tosa_aot_machine::Target;

use super::instructions::Vectors;
use super::plan::{LINE_BYTES, Plan, Prefetch, Remainders, STREAM_AHEAD_BYTES, block_size, lanes_for};
use crate::nest::{Extents, Leaf, Nest, ReferenceId};

/// With several rows, each input that is broadcast serves this many panels.
const PANELS: i64 = 2;
/// One row has registers for more, and more streams keep more requests to memory in flight.
const PANELS_OF_ONE_ROW: i64 = 4;
const MOST_EVENED_ROWS: i64 = 6;

pub struct Blocks {
    pub vectors: Vectors,
    /// The innermost dimension that counts panels.
    panel: Option<DimId>,
    /// If that one counts streams, the dimension that runs along each.
    round: Option<DimId>,
    /// The dimensions that the weights do not depend on, outermost first.
    rows: Vec<DimId>,
    words: ReferenceId,
    /// Those, and the numbers of each block.
    weights: Vec<ReferenceId>,
    /// A load of the other factor.
    input: Option<ReferenceId>,
    most_rows: i64,
    /// In one step: for each panel, and for each row of each panel.
    unpacking_cycles: f64,
    multiplying_cycles: f64,
    /// What a panel's weights for one step take to come from the second-level cache.
    fetching_cycles: f64,
    stream_start_cycles: f64,
}

impl Blocks {
    pub fn new(nest: &mut Nest, words: NodeId, lane: DimId, values: &Values, target: &Target) -> Self {
        let words = nest.reference_of(words);
        let lane = nest.merge_dims(Some(words), None).new_dim(lane);
        let (columns, rows): (Vec<DimId>, _) = nest.dims.parallel().partition(|&dim| nest.references[words].uses(dim));

        let (body, update) = (&nest.body, nest.accumulators[AccumulatorId::FIRST].update);
        let loads = |id: NodeId| {
            body.needed_by([id])
                .filter_map(|(_, node)| if let Node::Leaf(Leaf::Load(own)) = *node { Some(own) } else { None })
        };
        let is_weight = |reference: &ReferenceId| values[nest.references[*reference].base].is_constant();
        let arithmetic = body.needed_by([update]).filter(|(_, node)| node.operands().next().is_some());
        let (unpacking, multiplying): (Vec<_>, Vec<_>) =
            arithmetic.partition(|&(id, _)| loads(id).all(|own| is_weight(&own)));
        let dots =
            multiplying.iter().filter(|&&(id, node)| matches!(node, Node::Dot(..)) && body.dtype(id).is_integer());
        let dots = dots.count();
        let additions = if target.dot_accumulates { 0 } else { dots };
        // Shifts, masks and additions have more units to run on than multiplies do.
        let cycles =
            |multiplies: usize, others: usize| (multiplies as f64 + others as f64 / 2.0) * target.cycles_per_slot();
        let panel = columns.iter().copied().rfind(|&dim| dim != lane);
        let stride = |dim: DimId| nest.references[words].stride(dim);
        let along_streams = columns.into_iter().filter(|&dim| dim != lane && Some(stride(dim)) < panel.map(stride));
        let weights = loads(update).filter(is_weight).collect_vec();
        let fetched_vectors = weights.iter().map(|&own| nest.references[own].element_bytes).sum::<i64>() as f64 / 4.0;
        Self {
            fetching_cycles: fetched_vectors
                * target.costs.register_tile.streamed_vector_slots
                * target.cycles_per_slot(),
            vectors: Vectors::along(nest, Some(lane), lanes_for(nest.dims[lane].extent, target.lanes()), target),
            panel,
            round: along_streams.min_by_key(|&dim| stride(dim)),
            words,
            rows,
            weights,
            input: loads(update).find(|own| !is_weight(own)),
            // Integer dot products need a register for each product, and sum each block apart from the whole.
            most_rows: match (target.vector_registers > 16, dots > 0) {
                (true, false) => 12,
                (true, true) | (false, false) => 6,
                (false, true) => 4,
            },
            unpacking_cycles: cycles(0, unpacking.len()),
            multiplying_cycles: cycles(multiplying.len(), additions / 2),
            stream_start_cycles: target.costs.memory.stream_start_cycles,
        }
    }

    pub fn plan(&self, nest: &Nest, extents: &Extents) -> Plan {
        let mut plan = Plan::plain(nest, self.vectors.dim, self.vectors.lanes);
        (plan.hoists_loads, plan.interleaves_updates) = (false, true);
        // A row after another, so that each broadcast is soon dead.
        plan.update_order = self.input;
        let mut rows = 1;
        if let Some(&row) = self.rows.last() {
            rows = block_size(nest.dims[row], extents[row], self.most_rows);
            plan.unroll[row] = rows;
        }
        plan.remainders = if rows <= MOST_EVENED_ROWS { Remainders::Evened } else { Remainders::Halved };
        if let Some(panel) = self.panel {
            let panels = extents[panel].min(if rows == 1 { PANELS_OF_ONE_ROW } else { PANELS });
            plan.unroll[panel] = panels;
            match self.is_streamed(extents) {
                true => {
                    plan.streams = self.along_streams(nest);
                    plan.first_fetches = first_fetches(&plan.streams, nest, panel, panels);
                }
                false => plan.prefetches = self.next_panels(nest, panel, panels),
            }
        }
        let is_lane = |dim: DimId| Some(dim) == self.vectors.dim;
        plan.order.sort_by_key(|&dim| (nest.dims[dim].is_reduction(), is_lane(dim), self.rows.contains(&dim)));
        plan
    }

    /// Whether a tile reads streams of weights, and each only once.
    fn is_streamed(&self, extents: &Extents) -> bool {
        self.round.is_some() && self.rows.iter().map(|&row| extents[row]).product::<i64>() <= self.most_rows
    }

    /// The dimension that no tile should cut, so that each reads all streams.
    pub fn stream_dim(&self) -> Option<DimId> {
        self.panel.filter(|_| self.round.is_some())
    }

    /// The same number of blocks ahead, in the words and in their numbers.
    fn along_streams(&self, nest: &Nest) -> Vec<(ReferenceId, i64)> {
        let Some(depth) = nest.dims.reductions().next_back() else { return Vec::new() };
        let step = |reference: ReferenceId| nest.references[reference].position.coefficient(depth);
        let steps = ceil_div(STREAM_AHEAD_BYTES, step(self.words).max(1));
        self.weights.iter().map(|&own| (own, steps * step(own))).filter(|&(_, bytes)| bytes != 0).collect()
    }

    /// Those that follow the `count` panels of a tile in memory.
    fn next_panels(&self, nest: &Nest, panel: DimId, count: i64) -> Vec<Prefetch> {
        let next = |&reference: &ReferenceId| {
            let stride = |dim: DimId| nest.references[reference].position.coefficient(dim);
            let stretch_bytes = stride(self.round.unwrap_or(panel));
            let first = if self.round.is_some() { stretch_bytes } else { count * stretch_bytes };
            let starts = (0..count).map(|number| first + number * stride(panel)).collect();
            Prefetch { reference, dim: panel, starts, stretch_bytes }
        };
        // Each word of a block has a reference of its own.
        self.weights.iter().unique_by(|&&own| nest.references[own].base).map(next).collect()
    }

    pub fn cycles(&self, nest: &Nest, extents: &Extents) -> f64 {
        let count = |dims: &mut dyn Iterator<Item = DimId>| dims.map(|dim| extents[dim] as f64).product::<f64>();
        let rows = count(&mut self.rows.iter().copied());
        let vectors = count(&mut nest.dims.parallel().filter(|&dim| Some(dim) != self.vectors.dim));
        let tile_rows =
            self.rows.last().map_or(1.0, |&row| extents[row] as f64 / ceil_div(extents[row], self.most_rows) as f64);
        let mut step_cycles = self.multiplying_cycles + self.unpacking_cycles / tile_rows.min(rows);
        // Weights that one tile reads once are waited for however it is cut, which is the tiling's to price.
        if nest.dims.points_of(self.rows.iter().copied()) > self.most_rows {
            step_cycles = step_cycles.max(self.fetching_cycles / tile_rows.min(rows));
        }
        let start_cycles = if self.is_streamed(extents) { self.stream_start_cycles } else { 0.0 };
        start_cycles + vectors * (count(&mut nest.dims.reductions()) * step_cycles + self.vectors.finish_cycles)
    }
}

/// The lines that `streams` pass over at the start of `count` panels, the nearest first.
fn first_fetches(streams: &[(ReferenceId, i64)], nest: &Nest, panel: DimId, count: i64) -> Vec<(ReferenceId, i64)> {
    let lines = streams.iter().unique_by(|&&(own, _)| nest.references[own].base).flat_map(|&(own, ahead)| {
        let starts = (0..count).map(move |number| nest.references[own].advance(panel, number));
        let lines = (0..ahead).step_by(LINE_BYTES as usize).cartesian_product(starts);
        lines.map(move |(line, start)| (STREAM_AHEAD_BYTES * line / ahead, (own, start + line)))
    });
    lines.sorted_by_key(|&(need, _)| need).map(|(_, line)| line).collect()
}
