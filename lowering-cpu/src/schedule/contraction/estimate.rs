//! The cycles that a tile is likely to take.

use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::DimId;

use super::{Contraction, LANES_OF_A_ROW, depth};
use crate::nest::{Extents, Nest};
use crate::rewrite::CROSSED_SHARE;
use crate::schedule::plan::rows_along;
use crate::schedule::sparse;

/// How often weights that fit the first-level cache have left it by their next use.
const EVICTED_SHARE: f64 = 0.5;

impl Contraction {
    pub fn cycles(&self, nest: &Nest, extents: &Extents) -> f64 {
        let costs = self.target.costs;
        let input_bytes =
            nest.references[self.input].touched_bytes(&extents.values().map(|&extent| 0..extent).collect());
        // The input of one batch must stay in cache beside this panel and the next, or be fetched again for each.
        let resident = input_bytes / self.batches(nest, extents) + 2 * self.panel_bytes(nest, extents);
        let is_evicted = resident as f64 > self.target.l2_bytes as f64 * costs.register_tile.usable_l2_share;
        let rereads = if is_evicted { self.panels(extents) - 1 } else { 0 };
        // Few crossed rows outrun the weights that a tile cannot keep in cache.
        let weight_bytes = self.panels(extents) * self.panel_bytes(nest, extents);
        let waits = self.is_crossed && weight_bytes > self.target.l2_bytes;
        let least = if waits { weight_bytes as f64 * costs.register_tile.crossed_weight_cycles_per_byte } else { 0.0 };
        self.arithmetic_cycles(nest, extents).max(least)
            + rereads as f64 * input_bytes as f64 * costs.memory.l3_cycles_per_byte
    }

    pub(super) fn arithmetic_cycles(&self, nest: &Nest, extents: &Extents) -> f64 {
        let costs = &self.target.costs.register_tile;
        let mean_rows = |(dim, rows): (DimId, i64)| extents[dim] as f64 / ceil_div(extents[dim], rows) as f64;
        let rows: f64 = self.row_tile(nest, extents).map(mean_rows).product();
        let all_rows: f64 =
            nest.dims.parallel().filter(|&dim| dim != self.column).map(|dim| extents[dim] as f64).product();
        let row_tiles = all_rows / rows;

        let streamed = self.streamed_share(nest, extents, row_tiles);
        // A panel that is read once need not stay in cache.
        let is_read_once = self.has_one_row(nest)
            || (self.has_large_weights && nest.references[self.weights].panels.is_none() && row_tiles <= 1.0);
        let kept_bytes = if is_read_once { 0 } else { self.panel_bytes(nest, extents) };
        let l2_share = kept_bytes as f64 / self.target.l2_bytes as f64;
        let crowding = 1.0 + costs.crowding_slowdown * (l2_share - costs.crowding_l2_share).max(0.0);
        let steps_at_once = self.narrow.map_or(1, |narrow| narrow.steps);
        let joining = f64::from(steps_at_once.ilog2()) * self.target.costs.instructions.lane_reduction_slots_per_step;
        let live_share = nest.live_share(|dim| rows_along(self.row_tile(nest, extents), dim))
            * self.sparse.map_or(1.0, sparse::likely_share);
        let tile_cycles = |columns: i64| {
            let vectors = ceil_div(columns, self.vectors.lanes) as f64;
            let steps = (depth(nest, extents) / steps_at_once) as f64 * live_share;
            let slots = steps * self.step_slots(rows, vectors, streamed) * crowding + rows * vectors * joining;
            (slots + costs.overhead_slots) * self.target.cycles_per_slot() + rows * vectors * self.vectors.finish_cycles
        };
        if nest.dims[self.column].varies() {
            // The columns then end in single vectors: half a tile of them on average, and a last one that is not full.
            let (left, lanes) = (self.width.min(extents[self.column]) as f64 / 2.0, self.vectors.lanes);
            let whole = (extents[self.column] as f64 - left) / self.width as f64;
            return row_tiles * (whole * tile_cycles(self.width) + (left / lanes as f64 + 0.5) * tile_cycles(lanes));
        }
        let (whole, rest) = (extents[self.column] / self.width, extents[self.column] % self.width);
        row_tiles * (whole as f64 * tile_cycles(self.width) + if rest > 0 { tile_cycles(rest) } else { 0.0 })
    }

    /// One step of the depth, in a tile of `rows` by `vectors`, if the share `streamed` of the weights misses the
    /// first-level cache.
    fn step_slots(&self, rows: f64, vectors: f64, streamed: f64) -> f64 {
        let costs = &self.target.costs.register_tile;
        // A block takes half the time of its dot products, and putting its rows together takes as long as one of them.
        let (multiply_adds, loads) = match self.instruction_block {
            1 if self.loads_rows_by_vectors => (rows * vectors, rows / LANES_OF_A_ROW as f64 + vectors),
            1 if self.is_crossed => (rows * (vectors * CROSSED_SHARE + costs.crossed_row_slots), rows + vectors),
            1 => (rows * vectors, rows + vectors),
            _ => (rows * vectors / 2.0 + rows / 4.0, rows / 2.0 + vectors),
        };
        let shuffles =
            if self.narrow.is_some() { vectors * self.target.costs.instructions.arithmetic_slots } else { 0.0 };
        let busy = (multiply_adds + shuffles).max(costs.latency_slots).max(loads);
        let waiting = (costs.streamed_vector_slots * vectors - busy).max(0.0) + costs.streamed_issue_slots * vectors;
        busy + costs.load_issue_slots * loads + rows * costs.broadcast_issue_slots + streamed * waiting
    }

    /// The share of the loads of weights that come from the second-level cache.
    fn streamed_share(&self, nest: &Nest, extents: &Extents, row_tiles: f64) -> f64 {
        let (panel_bytes, batches) = (self.panel_bytes(nest, extents), self.batches(nest, extents) as f64);
        let fits =
            |bytes: f64| bytes <= self.target.l1_bytes as f64 * self.target.costs.register_tile.resident_l1_share;
        if !fits(panel_bytes as f64) {
            return 1.0;
        }
        // A panel that fits is still new to its first tile of rows, unless all fit and no other layer came between.
        let all_fit = fits(batches * (panel_bytes * self.panels(extents)) as f64);
        batches / row_tiles * if all_fit { EVICTED_SHARE } else { 1.0 }
    }

    fn batches(&self, nest: &Nest, extents: &Extents) -> i64 {
        self.batch_dims(nest).map(|dim| extents[dim]).product()
    }
}
