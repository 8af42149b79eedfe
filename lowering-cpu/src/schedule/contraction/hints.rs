//! Which weights a tile fetches ahead of their use.

use tosa_aot_ir::ceil_div;
use tosa_aot_lowering::likely;

use super::{Contraction, SHORTEST_HIDING_DEPTH};
use crate::nest::{Extents, Nest};
use crate::pattern::FEW_ROWS;
use crate::schedule::plan::{
    LINE_BYTES, LONGEST_WHOLE_STEP, Plan, Prefetch, SHORTEST_STREAM_BYTES, STREAM_AHEAD_BYTES, STREAMS,
};

/// A band of rows is thin if it has at most so many tiles of rows, and the product has at least so many such bands.
const MOST_TILES_OF_A_THIN_BAND: i64 = 4;
const FEWEST_THIN_BANDS: i64 = 8;

impl Contraction {
    /// Whether a tile is one of many thin bands, which each read what the one before left in the second-level cache.
    /// Hints would then be as many as the loads, and only hold them up.
    pub(super) fn finds_weights_cached(&self, nest: &Nest, extents: &Extents) -> bool {
        let rows = |extents: &Extents| self.rows.iter().map(|&dim| extents[dim]).product::<i64>();
        let tile_rows: i64 = self.row_tile(nest, extents).map(|(_, rows)| rows).product();
        let room = self.target.l2_bytes as f64 * self.target.costs.register_tile.usable_l2_share;
        extents[self.column] == nest.dims[self.column].extent
            && nest.references[self.weights].touched_bytes(&nest.whole()) as f64 <= room
            && rows(extents) <= MOST_TILES_OF_A_THIN_BAND * tile_rows
            && likely::extents(&nest.dims).iter().any(|whole| rows(whole) >= FEWEST_THIN_BANDS * rows(extents))
    }

    /// Those of the next tile, if the weights are packed.
    pub(super) fn next_panels(&self, nest: &Nest) -> Option<Prefetch> {
        let weights = &nest.references[self.weights];
        let panels = weights.panels?;
        let count = ceil_div(self.width, panels.width);
        // A part of a sum may read only a stretch of each panel. Whole panels follow each other, as one stretch.
        let depth = nest.dims.points_of(nest.dims.reductions().filter(|&dim| weights.uses(dim)));
        let read_bytes = depth * panels.width * weights.element_bytes;
        let (stretches, stretch_bytes) =
            if read_bytes < panels.bytes { (count, read_bytes) } else { (1, count * panels.bytes) };
        let starts = (count..count + stretches).map(|panel| panel * panels.bytes).collect();
        Some(Prefetch { reference: self.weights, dim: panels.dim, starts, stretch_bytes })
    }

    /// Fetches weights that come at run time ahead of their use, if they are many. Each step of the depth takes a short
    /// piece of another row of them, which a core's own prefetcher follows badly.
    pub(super) fn follow_streams(&self, plan: &mut Plan, nest: &Nest, extents: &Extents) {
        let weights = &nest.references[self.weights];
        let Some(depth) = nest.dims.reductions().next_back() else { return };
        let (step, tile_bytes) = (weights.position.coefficient(depth), self.width * weights.element_bytes);
        if weights.panels.is_some() || step <= 0 || !self.has_large_weights {
            return;
        }
        let has_few_rows = self.rows.iter().map(|&dim| extents[dim]).product::<i64>() <= FEW_ROWS;
        let is_panel_resident = self.panel_bytes(nest, extents) <= self.target.l1_bytes / 2 && self.panels(extents) > 1;
        let distances = if has_few_rows && step <= LONGEST_WHOLE_STEP {
            if step * extents[depth] >= STREAMS * SHORTEST_STREAM_BYTES && !nest.plain_sums {
                (plan.interleaved, plan.unroll[depth]) = (Some(depth), self.instruction_block);
            }
            // Memory is fastest in order, so a short step is fetched whole, and later tiles find it in cache.
            STREAM_AHEAD_BYTES..=STREAM_AHEAD_BYTES + (step - tile_bytes).max(0)
        } else if is_panel_resident {
            tile_bytes..=tile_bytes
        } else {
            step * SHORTEST_HIDING_DEPTH..=step * SHORTEST_HIDING_DEPTH
        };
        plan.streams = distances.step_by(LINE_BYTES as usize).map(|bytes| (self.weights, bytes)).collect();
    }
}
