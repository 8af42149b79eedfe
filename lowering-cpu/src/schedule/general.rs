//! The schedule that serves any nest: vectors along the dimension that costs least.

use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::{DimId, DimKind, Values};
use tosa_aot_lowering::likely;
use tosa_aot_machine::Target;

use super::instructions::{LONGEST_SHUFFLED_STRIDE, Vectors, interleaving_dim, is_shuffled, transposing_dim};
use super::look_ahead::FarRows;
use super::plan::{
    LINE_BYTES, LONGEST_WHOLE_STEP, Plan, SHORTEST_STREAM_BYTES, SHORTEST_STREAMED_ROW_BYTES, STREAM_AHEAD_BYTES,
    STREAMS, lanes_for,
};
use crate::nest::{Extents, LocalNest, Nest, Reference, ReferenceId};
use crate::pattern::FEW_ROWS;

/// The longest that interleaving makes a body.
const UNROLLED_NODES: usize = 512;
const MOST_VECTORS: usize = 4;
const LONGEST_RUN_VECTORS: i64 = 16;
/// In a tile of inner products, which leaves a few of 16 registers for their operands.
const MOST_SUMS: i64 = 12;
/// A scatter takes every update in each task, so a task that has only a short piece of each wastes most of what it
/// fetches.
const FEWEST_SCATTERED_ELEMENTS: i64 = 64;
const UPDATES_AHEAD_BYTES: i64 = 2048;
const MOST_TRANSPOSED_LANES: i64 = 16;
/// A longer body takes more time than its memory does.
const MOST_NODES_OF_A_MOVE: usize = 8;

pub struct General {
    pub vectors: Vectors,
    /// Unrolled by the lanes, so that a strided load becomes a transpose.
    transposed: Option<DimId>,
    /// Whether that takes two vectors each way, since half of a line would leave the cache before its other half is
    /// used.
    moves_whole_lines: bool,
    /// Along the vectors: their lanes, a whole `run`, or the width of the panels that the nest reads.
    pub tile_multiple: i64,
    /// The larger factor of a sum of products, if vectors run straight through it and it overflows the second-level
    /// cache.
    streamed: Option<ReferenceId>,
    /// The updates of a scatter, if they overflow it. The waits for its targets leave the core little room to look
    /// ahead.
    updates: Option<ReferenceId>,
    far_rows: Option<FarRows>,
    /// A short dimension that such a load does not depend on, whatever its size. Its points share what is loaded.
    sharing: Option<DimId>,
    /// The vectors to take from each row, if a reduction walks down the far rows of a tensor that no core's cache holds.
    run: Option<i64>,
}

impl General {
    pub fn new(nest: &mut Nest, is_product: bool, target: &Target) -> Self {
        let whole = nest.whole();
        let loads = nest.references.iter().filter(|(_, reference)| !reference.is_stored && nest.is_usual(reference));
        let largest = loads.max_by_key(|(_, reference)| reference.touched_bytes(&whole)).map(|(id, _)| id);
        nest.merge_dims(largest, None);

        // One test picks between the cases of a nest, so no register tile may span two values of its condition. Nor may
        // it span two rows with bounds of their own.
        let is_uniform = nest.dims.map(|dim| !nest.rare_condition_uses(dim) && !nest.span_depends_on(dim));
        let usual = nest.rare_condition().map(|condition| nest.assuming(condition, false));
        let (nest, extents) = (usual.as_ref().unwrap_or(nest), nest.dims.extents());
        let whole = nest.whole();
        let is_free = |&dim: &DimId| match nest.dims[dim].kind {
            DimKind::Parallel => is_uniform[dim],
            DimKind::Reduction => !nest.reduces_rarely && nest.reduces_in_any_order(),
            DimKind::Sequential => false,
        };
        let along = |dim: DimId| {
            let is_far = |reference: &Reference| !is_shuffled(reference, dim, full_lanes(nest, target));
            let mut strided = nest.references.iter().filter(|&(id, reference)| {
                !reference.is_stored
                    && nest.is_usual(reference)
                    && is_far(reference)
                    && !nest.is_gathered_along(id, dim)
            });
            let transposed = strided.find_map(|(id, _)| transposing_dim(nest, id)).filter(|&dim| is_uniform[dim]);
            let most = if transposed.is_some() { MOST_TRANSPOSED_LANES } else { i64::MAX };
            let lanes = lanes_for(extents[dim], full_lanes(nest, target).min(most));
            let vectors = Vectors::along(nest, Some(dim), lanes, target);
            let is_streamed =
                |&load: &ReferenceId| nest.dims[dim].is_reduction() && nest.references[load].stride(dim) == 1;
            let streamed = largest.filter(|load| is_streamed(load) && transposed.is_none());
            let sharing = streamed.and_then(|load| {
                let is_short = |row: DimId| extents[row] <= FEW_ROWS && !nest.dims[row].varies() && is_uniform[row];
                nest.dims.parallel().rfind(|&row| is_short(row) && !nest.references[load].uses(row))
            });
            let streamed =
                streamed.filter(|&load| is_product && nest.references[load].touched_bytes(&whole) > target.l2_bytes);
            let run = largest.and_then(|load| run_down_rows(nest, &nest.references[load], dim, target));
            let tile_multiple = match nest.dims.has_sequential() {
                true => lanes.max(FEWEST_SCATTERED_ELEMENTS),
                false => lanes * run.unwrap_or(1),
            };
            let is_large = |own: &Reference| {
                2 * lanes * own.element_bytes == LINE_BYTES && own.touched_bytes(&whole) > target.l2_bytes
            };
            let moves_whole_lines = transposed.is_some_and(|other| extents[other].min(extents[dim]) >= 4 * lanes)
                && nest.accumulators.is_empty()
                && nest.body.len() <= MOST_NODES_OF_A_MOVE
                && nest.stored().all(is_large);
            let is_long = |own: &Reference| !own.is_displaced && own.touched_bytes(&whole) > target.l2_bytes;
            let updates = largest.filter(|&load| nest.dims.has_sequential() && is_long(&nest.references[load]));
            Self {
                vectors,
                transposed,
                moves_whole_lines,
                tile_multiple,
                streamed,
                updates,
                far_rows: None,
                sharing,
                run,
            }
        };
        let scalar = Self {
            vectors: Vectors::along(nest, None, 1, target),
            transposed: None,
            moves_whole_lines: false,
            tile_multiple: 1,
            streamed: None,
            updates: None,
            far_rows: None,
            sharing: None,
            run: None,
        };
        // The points that end a length which varies would be gathered one by one. Vectors along it need only a mask.
        let has_slow_end = |dim: DimId| nest.dims[dim].is_reduction() && nest.has_varying_loop(dim) && is_free(&dim);
        let choices = nest.dims.ids().rev().filter(is_free).map(along);
        let choices = choices.filter(|choice| !choice.transposed.is_some_and(has_slow_end)).chain([scalar]);
        let cycles = |choice: &Self| likely::cost(&nest.dims, |extents| choice.vectors.cycles(nest, extents));
        choices.min_by(|a, b| cycles(a).total_cmp(&cycles(b))).expect("a choice")
    }

    pub fn fetching_far_rows(self, nest: &Nest, values: &Values, target: &Target) -> Self {
        let vector = self.vectors.dim.filter(|_| nest.rare_condition().is_none() && nest.spans.is_empty());
        Self { far_rows: vector.and_then(|dim| FarRows::of(nest, dim, values, target)), ..self }
    }

    pub fn cycles(&self, nest: &Nest, extents: &Extents) -> f64 {
        // A tile that is too thin for its transposes loads their squares all the same, or gathers.
        let mut squares = extents.clone();
        if let Some(dim) = self.transposed {
            squares[dim] = extents[dim].max(self.vectors.lanes.min(nest.dims[dim].extent));
        }
        self.vectors.cycles(nest, &squares)
    }

    pub fn plan(&self, nest: &Nest, extents: &Extents) -> Plan {
        let mut plan = Plan::plain(nest, self.vectors.dim, self.vectors.lanes);
        match (self.vectors.dim, self.transposed) {
            (Some(along), _) if let Some(dim) = interleaving_dim(nest, along) => plan.unroll[dim] = extents[dim],
            (Some(dim), None) if let Some(row) = self.sharing => {
                plan.unroll[row] = extents[row];
                plan.unroll[dim] *= (2 * MOST_VECTORS as i64 / extents[row]).clamp(1, 2);
            }
            (Some(along), None) if let Some(dim) = reduction_between_lanes(nest, along) => {
                plan.unroll[dim] = extents[dim];
                plan.unroll[along] *= (interleaved_vectors(nest) / 2).max(1);
            }
            (Some(along), Some(dim)) => {
                plan.unroll[dim] = self.vectors.lanes.min(extents[dim]);
                if self.moves_whole_lines {
                    [along, dim].into_iter().for_each(|own| plan.unroll[own] *= 2);
                }
            }
            (Some(dim), None) if nest.dims.kept().all(|other| other <= dim) => {
                let wanted = self.run.unwrap_or_else(|| interleaved_vectors(nest));
                plan.unroll[dim] *= wanted;
                // Rows too short to hold that many go a few at a time.
                if nest.accumulators.is_empty()
                    && nest.spans.is_empty()
                    && let Some(row) = nest.dims.parallel().rfind(|&row| row < dim)
                {
                    let in_a_row = ceil_div(extents[dim], self.vectors.lanes).max(1);
                    plan.unroll[row] = (wanted / in_a_row).min(extents[row]).max(1);
                }
            }
            _ => {}
        }
        plan.streams.extend(self.updates.map(|load| (load, UPDATES_AHEAD_BYTES)));
        self.streamed.into_iter().for_each(|load| follow_streams(&mut plan, nest, load, extents));
        plan.look_ahead = self.far_rows.and_then(|rows| rows.look_ahead(nest, &plan, extents));
        plan
    }
}

/// Has the loops read several runs of a large operand side by side, such as the heads of a cache.
fn follow_streams(plan: &mut Plan, nest: &Nest, load: ReferenceId, extents: &Extents) {
    let reference = &nest.references[load];
    let rows =
        nest.dims.parallel().filter(|&dim| reference.uses(dim) && extents[dim] > 1 && !nest.span_depends_on(dim));
    let Some(along) = rows.clone().min_by_key(|&dim| reference.stride(dim).abs()) else { return };
    let step = reference.position.coefficient(along).abs();
    plan.streams.push((load, STREAM_AHEAD_BYTES));
    if step > LONGEST_WHOLE_STEP {
        // Long rows are streams themselves. They take the place of the partial sums along each.
        let sums: i64 = nest.dims.parallel().map(|dim| plan.unroll[dim]).product();
        plan.unroll[along] = (MOST_SUMS / sums).clamp(1, STREAMS).min(extents[along]);
        plan.vector.into_iter().for_each(|dim| plan.unroll[dim] = if sums > 1 { plan.lanes } else { 2 * plan.lanes });
        plan.streams = vec![(load, reference.advance(along, plan.unroll[along]))];
    } else if extents[along] * step >= STREAMS * SHORTEST_STREAM_BYTES {
        plan.interleaved = Some(along);
    } else if rows.map(|dim| extents[dim]).product::<i64>() <= 2 * STREAMS * extents[along] {
        // The few points of the other dimensions are the streams.
        plan.order.sort_by_key(|&dim| dim != along);
    }
}

/// Memory comes faster in longer runs, so a plain reduction down a large tensor gives most registers to its results.
fn run_down_rows(nest: &Nest, reference: &Reference, along: DimId, target: &Target) -> Option<i64> {
    let step = reference.position.coefficient(nest.dims.reductions().next_back()?).abs();
    let sums = nest.accumulators.values().map(|own| nest.body.dtype(own.update).bytes().div_ceil(4) as i64);
    let vectors = (i64::from(target.vector_registers) * 3 / 4).min(LONGEST_RUN_VECTORS) / sums.sum::<i64>().max(1);
    // Threads need another dimension to share beside so wide a tile, such as the parts that `reduce-by-rows` makes.
    let is_streamed = !nest.dims[along].is_reduction()
        && nest.dims.parallel().any(|dim| dim != along)
        && reference.stride(along) == 1
        && step >= SHORTEST_STREAMED_ROW_BYTES
        && reference.touched_bytes(&nest.whole()) > target.l2_bytes;
    (is_streamed && nest.body.len() <= 2 * MOST_NODES_OF_A_MOVE && vectors > MOST_VECTORS as i64).then_some(vectors)
}

/// A short reduction that reads just the elements between the lanes of a load, as over the four numbers of each box.
fn reduction_between_lanes(nest: &Nest, along: DimId) -> Option<DimId> {
    let dim = nest.dims.reductions().next_back().filter(|&dim| !nest.has_varying_loop(dim) && !nest.reduces_rarely)?;
    let extent = nest.dims[dim].extent;
    let is_filled = |own: &Reference| own.stride(dim) == 1 && own.stride(along) == extent;
    (extent <= LONGEST_SHUFFLED_STRIDE && nest.loaded().any(is_filled)).then_some(dim)
}

/// Independent vectors hide latency. A function such as `exp` is one long chain, and a core does not look far enough
/// ahead to overlap the iterations of its loop. A node of 64 bits takes two registers, so it counts twice. A body
/// with several results has as many chains of its own, and needs fewer vectors.
fn interleaved_vectors(nest: &Nest) -> i64 {
    let size: usize = nest.body.iter().map(|(id, _)| nest.body.dtype(id).bytes().div_ceil(4)).sum();
    let fewest = if nest.stores.len() == 1 && size <= UNROLLED_NODES { 2 } else { 1 };
    1 << (UNROLLED_NODES / (size * nest.stores.len()).max(1)).clamp(fewest, MOST_VECTORS).ilog2()
}

impl Plan {
    /// For [`LocalNest::copy`].
    pub fn copy(nest: &LocalNest, target: &Target) -> Self {
        let dim = nest.dims.ids().next().expect("a dimension");
        let mut plan = Self::plain(nest, Some(dim), lanes_for(nest.dims[dim].extent, target.lanes()));
        plan.unroll[dim] *= MOST_VECTORS as i64;
        plan
    }
}

/// Wider types span several registers, and narrower ones get more lanes only if all are narrow.
pub fn full_lanes(nest: &Nest, target: &Target) -> i64 {
    let roots = nest.stores.iter().map(|store| store.value).chain(nest.accumulators.values().map(|sum| sum.update));
    let widest = nest.body.needed_by(roots).map(|(id, _)| nest.body.dtype(id).bytes()).max().unwrap_or(4).min(4);
    let is_indexed = nest.references.values().any(|reference| reference.is_displaced || reference.is_guarded());
    i64::from(target.vector_bits) / 8 / if is_indexed { 4 } else { widest as i64 }
}
