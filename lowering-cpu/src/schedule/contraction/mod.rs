//! Matrix products and convolutions: a register tile of broadcast inputs by vectors of weights.
//!
//! The width is fixed here, since the weights are packed for it. The rows and the loop order are chosen for each tile
//! that the tiling asks about. docs/contraction.md has a picture, and explains the choices.

mod estimate;
mod hints;
mod widths;

use std::iter::once;

use itertools::Itertools;
use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::{AccumulatorId, DimId, Values};
use tosa_aot_ir::scalar::{DotKind, Node};
use tosa_aot_lowering::product::SumOfProducts;
use tosa_aot_machine::Target;

use super::dot;
use super::instructions::Vectors;
use super::pack::{Unpacked, merge_for_packing};
use super::plan::{Crossed, Narrow, Plan, Remainders, Sparse, block_size, lanes_for};
use super::{narrow, sparse};
use crate::nest::{Extents, Nest, ReferenceId};

/// The innermost loop is unrolled to about this many multiply-adds. With more, LLVM spills the sums of larger tiles.
const UNROLLED_MULTIPLY_ADDS: i64 = 24;
/// The same for a tile of several vectors in 16 registers, whose short loop is bound by the issue of instructions.
const UNROLLED_MULTIPLY_ADDS_OF_SMALL_TILES: i64 = 48;
const MOST_UNROLLED_STEPS: i64 = 4;
/// A shorter sum ends before a prefetch could arrive.
const SHORTEST_HIDING_DEPTH: i64 = 16;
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

    fn has_one_row(&self, nest: &Nest) -> bool {
        self.rows.iter().all(|&dim| nest.dims[dim].extent == 1)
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
