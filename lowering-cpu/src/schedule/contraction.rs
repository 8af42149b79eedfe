//! Matrix products and convolutions: a register tile of broadcast inputs by vectors of weights.
//!
//! The width is fixed here, since the weights are packed for it. The rows and the loop order are chosen for each tile
//! that the tiling asks about. docs/contraction.md has a picture, and explains the choices.

use std::iter::once;

use itertools::Itertools;
use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::{AccumulatorId, DimId, Values};
use tosa_aot_ir::scalar::{DotKind, Node};
use tosa_aot_lowering::likely;
use tosa_aot_lowering::product::SumOfProducts;
use tosa_aot_machine::Target;

use super::dot;
use super::instructions::Vectors;
use super::pack::{Unpacked, merge_for_packing};
use super::plan::{
    Crossed, LINE_BYTES, LONGEST_WHOLE_STEP, Narrow, Plan, Prefetch, Remainders, SHORTEST_STREAM_BYTES,
    STREAM_AHEAD_BYTES, STREAMS, Sparse, VECTORS_OF_WORDS, block_size, lanes_for, rows_along,
};
use super::{narrow, sparse};
use crate::nest::{Extents, Nest, ReferenceId};
use crate::pattern::FEW_ROWS;
use crate::rewrite::CROSSED_SHARE;

/// The innermost loop is unrolled to about this many multiply-adds. With more, LLVM spills the sums of larger tiles.
const UNROLLED_MULTIPLY_ADDS: i64 = 24;
/// The same for a tile of several vectors in 16 registers, whose short loop is bound by the issue of instructions.
const UNROLLED_MULTIPLY_ADDS_OF_SMALL_TILES: i64 = 48;
const MOST_UNROLLED_STEPS: i64 = 4;
/// A shorter sum ends before a prefetch could arrive.
const SHORTEST_HIDING_DEPTH: i64 = 16;
/// A band of rows is thin if it has at most so many tiles of rows, and the product has at least so many such bands.
const MOST_TILES_OF_A_THIN_BAND: i64 = 4;
const FEWEST_THIN_BANDS: i64 = 8;
const MOST_VECTORS: i64 = 8;
/// Memory is faster the longer the pieces that a product takes or skips.
const MOST_SPARSE_VECTORS: i64 = 16;
const PANELS_TO_SHARE: i64 = 16;
/// Past this, the rows' streams outnumber the ways of the first-level cache and its prefetchers.
const MOST_ROWS: i64 = 16;
/// First-level caches have at least so many ways, and addresses that lie a multiple of a way apart compete for those.
const CACHE_WAYS: i64 = 8;
const WAY_BYTES: i64 = 4096;
/// Rows that vary are evened out only up to this many in a tile, since the code grows with its square.
const MOST_EVENED_ROWS: i64 = 8;
/// `smmla` takes its weights a few vectors at a time, past all rows. They need this many registers.
const REGISTERS_FOR_BLOCKS: i64 = 3;
/// A crossed pair's two broadcasts and two factors.
const REGISTERS_FOR_CROSSING: i64 = 4;
/// Of the vectors that multiply by one lane, or as a block.
const LANES_OF_A_ROW: i64 = 4;
/// How much slower a product may be, to read the same weights as the code for other CPUs. A tile that spans several
/// panels is taken to be as much slower.
const COST_OF_SHARING: f64 = 1.03;
/// A few panels with a narrower one at the end are shared unevenly among threads, and that one needs code of its own.
/// Crossed tiles are fastest at three vectors, which seldom divide the columns, and have much code.
const COST_OF_RAGGED_PANELS: f64 = 1.06;
const FEWEST_RAGGED_PANELS: i64 = 32;
/// How often weights that fit the first-level cache have left it by their next use.
const EVICTED_SHARE: f64 = 0.5;

#[derive(Clone)]
pub struct Contraction {
    pub column: DimId,
    /// The columns of a tile.
    pub width: i64,
    /// The columns of a panel of its weights. Tiles start at multiples of both.
    pub panel: i64,
    pub input: ReferenceId,
    pub weights: ReferenceId,
    /// The dimensions that the weights do not depend on, outermost first.
    rows: Vec<DimId>,
    /// In a tile.
    most_rows: i64,
    /// The registers that sums and weights may use.
    registers: i64,
    /// The rows, and the steps of the depth, that one instruction takes: 2 for `smmla` and `bfmmla`, and else 1.
    instruction_block: i64,
    /// Whether a row loads a vector of steps of the depth at once, and each step multiplies by one lane of that.
    loads_rows_by_vectors: bool,
    /// Whether pairs of terms are [crossed](Nest::crossing).
    is_crossed: bool,
    /// Two where the halves of a vector are multiplied apart, or two steps at once.
    registers_per_weight_vector: i64,
    /// Whether they overflow the second-level cache.
    has_large_weights: bool,
    narrow: Option<Narrow>,
    sparse: Option<Sparse>,
    vectors: Vectors,
    target: Target,
}

/// The loops of a product, from the outermost. Panels take one of two places.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum LoopLevel {
    Batch,
    /// Each panel stays in cache while all rows pass it.
    OuterPanels,
    Rows,
    /// All panels stay in cache, and each tile of rows passes them.
    InnerPanels,
    Depth,
}

impl Contraction {
    /// Also returns the weights, if they are to be packed. Their width may still change until then.
    pub fn new(
        nest: &mut Nest,
        sum: &SumOfProducts,
        skips_zeros: bool,
        values: &Values,
        target: &Target,
    ) -> (Self, Option<Unpacked>) {
        let [input, weights] = sum.operands().map(|operand| nest.reference_of(operand.load));
        let (column, dims) = (sum.columns[sum.columns.len() - 1], nest.dims.clone());
        let (column, mut unpacked) = merge_for_packing(nest, input, Some(weights), column, values);
        let sparse = (skips_zeros && unpacked.is_some()).then(|| sparse::choose(nest, sum, column, target)).flatten();
        if let (Some(unpacked), None) = (&mut unpacked, sparse) {
            dot::introduce(nest, sum, &dims, unpacked, values, target);
        }
        let update = &nest.body[nest.accumulators[AccumulatorId::FIRST].update];
        let (has_dot, needs_ones) = (matches!(update, Node::Dot(..)), matches!(update, Node::Dot(DotKind::U8I7, ..)));
        let accumulates = if sum.dtype.is_float() { target.fma } else { has_dot && target.dot_accumulates };
        let multiplies_halves = has_dot && !target.dot_is_multiply && !accumulates;

        let sum_bytes = sum.dtype.bytes().max(4) as i64;
        let lanes = lanes_for(nest.dims[column].extent, i64::from(target.vector_bits) / 8 / sum_bytes);
        let depth = nest.dims.reductions().next_back();
        let has_words_in_runs_of = |steps: i64| {
            let input = &nest.references[input];
            let is_plain = lanes == LANES_OF_A_ROW && input.element_bytes == 4 && !input.is_guarded();
            is_plain
                && depth.is_some_and(|dim| {
                    input.stride(dim) == 1 && nest.dims[dim].extent % steps == 0 && !nest.has_varying_loop(dim)
                })
        };
        let has_matrix_form = matches!(update, Node::Dot(DotKind::U8I8 | DotKind::I8I8 | DotKind::Bf16, ..));
        let takes_blocks = has_matrix_form && target.dot_takes_row_pairs && has_words_in_runs_of(2);
        let loads_rows_by_vectors =
            target.multiplies_by_lane && accumulates && !takes_blocks && has_words_in_runs_of(lanes);
        let is_crossed = nest.crossing().is_some();
        // One register takes the broadcast, and another the product where the sum needs its own instruction.
        let reserved = if accumulates { 1 } else { 2 } + i64::from(needs_ones);
        let reserved = if is_crossed { REGISTERS_FOR_CROSSING } else { reserved };
        let rows = nest.dims.parallel().filter(|&dim| !nest.references[weights].uses(dim)).collect_vec();
        let plain = Self {
            column,
            width: lanes,
            panel: 1,
            input,
            weights,
            most_rows: if rows.last().is_some_and(|&row| shares_cache_sets(nest, input, row)) {
                CACHE_WAYS
            } else {
                MOST_ROWS
            },
            rows,
            registers: i64::from(target.vector_registers) - reserved,
            instruction_block: if takes_blocks { 2 } else { 1 },
            loads_rows_by_vectors,
            is_crossed,
            registers_per_weight_vector: if multiplies_halves || is_crossed { 2 } else { 1 },
            vectors: Vectors::along(nest, Some(column), lanes, target),
            has_large_weights: nest.references[weights].touched_bytes(&nest.whole()) > target.l2_bytes,
            narrow: None,
            sparse,
            target: *target,
        };
        let narrowed = narrow::choices(nest, column, [input, weights], unpacked.is_some(), target);
        let narrowed = narrowed.filter(|_| !is_crossed && sparse.is_none()).map(|(lanes, narrow)| Self {
            // Another register holds the order of the shuffle.
            registers: plain.registers - 1,
            narrow: Some(narrow),
            vectors: Vectors::along(nest, Some(column), lanes, target),
            ..plain.clone()
        });
        let with_cheapest_width = |own: Self| {
            let (width, cycles) = cheapest_of(own.width_prices(nest)).expect("a width");
            (Self { width, panel: if own.narrow.is_some() { own.vectors.lanes } else { width }, ..own }, cycles)
        };
        let choices = once(plain.clone()).chain(narrowed).map(with_cheapest_width);
        (cheapest_of(choices).expect("a choice").0, unpacked)
    }

    /// For each of the contractions on one weight, the width of its tile and that of its panels. All have the same
    /// panels, unless their vectors differ. A tile is one panel, unless other readers want narrower ones or other CPUs
    /// read them too.
    pub fn shared_widths(contractions: &[(&Self, &Nest)]) -> Vec<(i64, i64)> {
        let prices = contractions.iter().map(|(own, nest)| own.width_prices(nest)).collect_vec();
        // With a `factor` for each width, which is `None` for one that does not suit the panels.
        let cheapest = |panel: i64, factor: &dyn Fn(i64) -> Option<f64>| {
            let own = |((own, _), prices): (&(&Self, _), &Vec<(i64, f64)>)| {
                let prices = prices.iter().filter(|_| own.can_read_panels_of(panel));
                cheapest_of(prices.filter_map(|&(width, cycles)| Some((width, cycles * factor(width)?))))
            };
            let chosen: Vec<(i64, f64)> = contractions.iter().zip(&prices).map(own).collect::<Option<_>>()?;
            let costs = contractions.iter().zip(&chosen).map(|((_, nest), &(_, cycles))| (&nest.dims, cycles));
            let cycles = likely::joint_cost(costs);
            Some((chosen.iter().map(|&(width, _)| (width, panel)).collect_vec(), cycles))
        };
        let in_whole_panels = |&(panel, _): &(i64, f64)| {
            let factor = |width: i64| if width == panel { 1.0 } else { COST_OF_SHARING };
            cheapest(panel, &|width| (width % panel == 0).then(|| factor(width)))
        };
        let Some((widths, cycles)) = cheapest_of(prices[0].iter().filter_map(in_whole_panels)) else {
            return contractions.iter().map(|(own, _)| (own.width, own.panel)).collect();
        };
        let Self { target, vectors, .. } = contractions[0].0;
        let shared = target.shared_panel_bits.and_then(|bits| {
            let panel = vectors.lanes * i64::from((bits / target.vector_bits).max(1));
            cheapest(panel, &|width| (width % panel == 0 || panel % width == 0).then_some(1.0))
        });
        shared.filter(|&(_, own)| own <= cycles * COST_OF_SHARING).map_or(widths, |(shared, _)| shared)
    }

    /// A vector lies within one panel, and the steps that share a vector follow each other there.
    fn can_read_panels_of(&self, panel: i64) -> bool {
        if self.narrow.is_some() { panel == self.vectors.lanes } else { panel % self.loaded_columns() == 0 }
    }

    /// The columns that one load of weights has.
    fn loaded_columns(&self) -> i64 {
        self.vectors.lanes * if self.sparse.is_some_and(|own| own.makes_words) { VECTORS_OF_WORDS } else { 1 }
    }

    /// Whether the weight of these contractions is to be packed as `smmla` takes it. One row alone gains nothing by that.
    pub fn share_zipped_steps(contractions: &[(&Self, &Nest)]) -> bool {
        contractions.iter().all(|(own, _)| own.instruction_block > 1)
            && contractions.iter().any(|(own, _)| !own.rows.is_empty())
    }

    /// Each width that its tile may have, with the cycles that the product is then likely to take.
    fn width_prices(&self, nest: &Nest) -> Vec<(i64, f64)> {
        // Tiles keep a fixed input in cache. One that varies may be read again for each panel.
        let price = if nest.dims.varies() { Self::cycles } else { Self::arithmetic_cycles };
        let cycles = |changed: Self| likely::cost(&nest.dims, |extents| price(&changed, nest, extents));
        let columns = nest.dims[self.column].extent;
        let is_ragged = |width: i64| self.is_crossed && columns % width != 0 && columns / width < FEWEST_RAGGED_PANELS;
        let factor = |width: i64| if is_ragged(width) { COST_OF_RAGGED_PANELS } else { 1.0 };
        self.widths(nest).map(|width| (width, factor(width) * cycles(Self { width, ..self.clone() }))).collect()
    }

    fn has_one_row(&self, nest: &Nest) -> bool {
        self.rows.iter().all(|&dim| nest.dims[dim].extent == 1)
    }

    fn widths(&self, nest: &Nest) -> impl Iterator<Item = i64> + use<> {
        let lanes = self.vectors.lanes;
        // A single row uses each vector of weights once, so those need no registers of their own.
        let registers = if self.has_one_row(nest) { self.registers - 1 } else { self.registers / 2 };
        let widest = if self.sparse.is_some() { MOST_SPARSE_VECTORS } else { MOST_VECTORS };
        let most = ceil_div(nest.dims[self.column].extent, lanes).min(widest).min(registers);
        // One row waits for large weights at any width, and each thread that has a panel brings more bandwidth.
        let shared = ceil_div(nest.dims[self.column].extent, lanes * PANELS_TO_SHARE).max(widest / 2);
        let most = if self.has_one_row(nest) && self.has_large_weights { most.min(shared) } else { most };
        let step = self.loaded_columns();
        (1..=ceil_div(most * lanes, step)).map(move |loads| loads * step)
    }

    pub fn plan(&self, nest: &Nest, extents: &Extents) -> Plan {
        let mut plan = Plan::plain(nest, Some(self.column), self.vectors.lanes);
        plan.hoists_loads = false;
        plan.unroll[self.column] = self.width;
        plan.loaded_by_vectors = self.loads_rows_by_vectors.then_some(self.input);
        plan.crossed = self.is_crossed.then_some(Crossed { input: self.input, weights: self.weights });
        plan.sparse = self.sparse;
        for (dim, rows) in self.row_tile(nest, extents) {
            plan.unroll[dim] = rows;
        }
        let is_short = self.rows.iter().all(|&dim| plan.unroll[dim] <= MOST_EVENED_ROWS);
        plan.remainders = if is_short { Remainders::Evened } else { Remainders::Halved };
        if let Some(depth) = nest.dims.reductions().next_back() {
            plan.unroll[depth] = self.unrolled_steps(nest, extents, depth);
        }
        // A thread's next task most often takes the next panel, which it would otherwise wait for.
        let is_one_panel = self.panels(extents) == 1;
        let has_outer_panels =
            self.has_outer_panels(nest, &if is_one_panel { nest.dims.extents() } else { extents.clone() });
        plan.order.sort_by_key(|&dim| self.loop_level(nest, dim, has_outer_panels));
        plan.prefetches_epilogue = depth(nest, extents) >= SHORTEST_HIDING_DEPTH;
        if self.narrow.is_some() {
            return Plan { narrow: self.narrow, ..plan };
        }
        // One row reads its panels as fast as they come, in an order that the core's own prefetcher follows.
        let has_rows = self.rows.iter().any(|&dim| extents[dim] > 1);
        let needs_hints = has_outer_panels && has_rows && !self.finds_weights_cached(nest, extents);
        plan.prefetches.extend(self.next_panels(nest).filter(|_| needs_hints));
        self.follow_streams(&mut plan, nest, extents);
        if nest.dims.parallel().any(|dim| nest.has_varying_loop(dim)) {
            let mut minor = plan.clone();
            nest.dims.reductions().for_each(|dim| minor.unroll[dim] = self.instruction_block.min(plan.unroll[dim]));
            plan.minor = Some(Box::new(minor));
        }
        plan
    }

    /// Whether a tile is one of many thin bands, which each read what the one before left in the second-level cache.
    /// Hints would then be as many as the loads, and only hold them up.
    fn finds_weights_cached(&self, nest: &Nest, extents: &Extents) -> bool {
        let rows = |extents: &Extents| self.rows.iter().map(|&dim| extents[dim]).product::<i64>();
        let tile_rows: i64 = self.row_tile(nest, extents).map(|(_, rows)| rows).product();
        let room = self.target.l2_bytes as f64 * self.target.costs.register_tile.usable_l2_share;
        extents[self.column] == nest.dims[self.column].extent
            && nest.references[self.weights].touched_bytes(&nest.whole()) as f64 <= room
            && rows(extents) <= MOST_TILES_OF_A_THIN_BAND * tile_rows
            && likely::extents(&nest.dims).iter().any(|whole| rows(whole) >= FEWEST_THIN_BANDS * rows(extents))
    }

    /// Those of the next tile, if the weights are packed.
    fn next_panels(&self, nest: &Nest) -> Option<Prefetch> {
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
    fn follow_streams(&self, plan: &mut Plan, nest: &Nest, extents: &Extents) {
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

    fn loop_level(&self, nest: &Nest, dim: DimId, has_outer_panels: bool) -> LoopLevel {
        if nest.dims[dim].is_reduction() {
            return LoopLevel::Depth;
        }
        if dim == self.column {
            return if has_outer_panels { LoopLevel::OuterPanels } else { LoopLevel::InnerPanels };
        }
        // A dimension of the weights alone is more columns, so it goes outside the rows when the panels do.
        let [of_weights, of_input] = [self.weights, self.input].map(|reference| nest.references[reference].uses(dim));
        if of_weights && (of_input || has_outer_panels) { LoopLevel::Batch } else { LoopLevel::Rows }
    }

    /// How many steps of the innermost reduction one iteration takes.
    fn unrolled_steps(&self, nest: &Nest, extents: &Extents, depth: DimId) -> i64 {
        let vectors = self.tile_vectors(extents);
        let sums = vectors * self.row_tile(nest, extents).map(|(_, rows)| rows).product::<i64>();
        let is_small = self.target.vector_registers <= 16 && vectors > 1;
        let multiply_adds = if is_small { UNROLLED_MULTIPLY_ADDS_OF_SMALL_TILES } else { UNROLLED_MULTIPLY_ADDS };
        let wanted = match self.registers_per_weight_vector {
            _ if let Some(narrow) = self.narrow => return narrow.steps,
            _ if self.sparse.is_some() => return Sparse::RUN,
            _ if self.loads_rows_by_vectors => return LANES_OF_A_ROW,
            _ if self.instruction_block > 1 => return self.instruction_block,
            1 => ceil_div(multiply_adds, sums).clamp(1, MOST_UNROLLED_STEPS),
            _ => 1,
        };
        // Rows that overlap along the depth would hold their shared broadcasts in registers that sums need.
        let stride = |dim: DimId| nest.references[self.input].position.coefficient(dim).abs();
        let steps_between_rows = self.rows.last().map_or(i64::MAX, |&row| stride(row) / stride(depth).max(1));
        (1..=wanted.min(steps_between_rows)).rev().find(|steps| extents[depth] % steps == 0).unwrap_or(1)
    }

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

    fn arithmetic_cycles(&self, nest: &Nest, extents: &Extents) -> f64 {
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

    fn tile_vectors(&self, extents: &Extents) -> i64 {
        ceil_div(self.width.min(extents[self.column]), self.vectors.lanes)
    }

    /// The innermost rows that registers hold, from one dimension or, where it is short, from two.
    fn row_tile(&self, nest: &Nest, extents: &Extents) -> impl Iterator<Item = (DimId, i64)> {
        let (vectors, block) = (self.tile_vectors(extents), self.instruction_block);
        let room = match block {
            1 => {
                let per_row = vectors + i64::from(self.loads_rows_by_vectors);
                (self.registers - self.registers_per_weight_vector * vectors) / per_row
            }
            // The rows of a block share a register.
            _ => (self.registers - REGISTERS_FOR_BLOCKS) / (block * vectors + 1) * block,
        };
        let mut room = room.clamp(1, self.most_rows);
        self.rows.iter().rev().take(2).map(move |&dim| {
            let rows = block_size(nest.dims[dim], extents[dim], room);
            room /= rows;
            (dim, rows)
        })
    }

    fn batch_dims<'a>(&'a self, nest: &'a Nest) -> impl Iterator<Item = DimId> + 'a {
        nest.dims
            .parallel()
            .filter(|&dim| nest.references[self.weights].uses(dim) && nest.references[self.input].uses(dim))
    }

    fn batches(&self, nest: &Nest, extents: &Extents) -> i64 {
        self.batch_dims(nest).map(|dim| extents[dim]).product()
    }

    fn panels(&self, extents: &Extents) -> i64 {
        ceil_div(extents[self.column], self.width)
    }

    fn panel_bytes(&self, nest: &Nest, extents: &Extents) -> i64 {
        depth(nest, extents) * self.width * nest.references[self.weights].element_bytes
    }

    /// Whether rows run within each panel. Where all panels stay in the first-level cache, panels run within rows.
    fn has_outer_panels(&self, nest: &Nest, extents: &Extents) -> bool {
        // Each tile of rows has columns of its own.
        if nest.span_along(self.column).is_some() {
            return false;
        }
        let is_packed_batch = nest.references[self.weights].panels.is_some() && self.batch_dims(nest).next().is_some();
        let room = self.target.l1_bytes as f64 * self.target.costs.register_tile.inner_panels_l1_share;
        is_packed_batch || (self.panel_bytes(nest, extents) * self.panels(extents)) as f64 > room
    }
}

/// Whether the rows of the input, or of a result, all fall in the same sets of the first-level cache.
fn shares_cache_sets(nest: &Nest, input: ReferenceId, row: DimId) -> bool {
    let mut steps = nest.stored().chain([&nest.references[input]]).map(|own| own.position.coefficient(row));
    steps.any(|bytes| bytes != 0 && bytes % WAY_BYTES == 0)
}

fn depth(nest: &Nest, extents: &Extents) -> i64 {
    nest.dims.reductions().map(|dim| extents[dim]).product()
}

/// The first of those with the fewest cycles.
fn cheapest_of<Choice>(choices: impl IntoIterator<Item = (Choice, f64)>) -> Option<(Choice, f64)> {
    choices.into_iter().min_by(|a, b| a.1.total_cmp(&b.1))
}
