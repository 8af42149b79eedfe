//! Matrix products and convolutions: a register tile of broadcast inputs by vectors of weights.

use itertools::Itertools;
use tosa_aot_ir::linalg::Values;
use tosa_aot_ir::scalar::Node;
use tosa_aot_machine::Target;

use super::pack::{Packer, Source};
use super::work::{Work, slot_cycles};
use super::{Plan, ceil_div, dot, even_piece, lanes_for, merged_dim};
use crate::nest::Nest;
use tosa_aot_lowering::pattern::Product;

/// Multiply-adds that must be in flight to fill the pipelines.
const LATENCY_SLOTS: f64 = 8.0;
/// What a vector from the second-level cache costs, where nothing hides it.
const STREAM_SLOTS: f64 = 4.0;
/// What a load costs even where the multiply-adds hide it, and what more if it comes from the second-level cache.
const LOAD_WEAR: f64 = 0.08;
const STREAM_WEAR: f64 = 0.08;
/// What a broadcast costs more where no multiply-add can do it: it takes its turn with them to be issued.
const BROADCAST_WEAR: f64 = 0.12;
/// What entering and leaving a tile costs.
const TILE_SLOTS: f64 = 16.0;
/// The innermost loop is unrolled to about this many multiply-adds. With more, LLVM spills the sums of larger tiles.
const UNROLLED_SLOTS: i64 = 24;
/// The same for a tile of several vectors in 16 registers, whose short loop is bound by the issue of instructions.
const UNROLLED_SLOTS_OF_SMALL_TILES: i64 = 48;
/// A shorter sum ends before a prefetch could arrive.
const SHORTEST_HIDING_DEPTH: i64 = 16;
const MOST_VECTORS: i64 = 8;
/// Past this, the rows' streams outnumber the ways of the first-level cache and its prefetchers.
const MOST_ROWS: i64 = 16;
/// The further registers that pairs of rows are put together in, ahead of their use.
const SQUARE_INPUTS: i64 = 4;
const THIRD_LEVEL_CYCLES_PER_BYTE: f64 = 1.0 / 24.0;

/// The share of the second-level cache that an input keeps its place in while weights stream past.
const USABLE_CACHE: f64 = 0.75;
#[derive(Clone)]
pub struct Contraction {
    pub column: usize,
    /// The columns of a tile.
    pub width: i64,
    input: usize,
    weights: usize,
    /// The dimensions that the weights do not depend on, outermost first.
    rows: Vec<usize>,
    /// The registers that sums and weights may use.
    registers: i64,
    /// The rows, and the steps of the depth, that one instruction takes.
    square: i64,
    /// The registers that each vector of weights takes: two for a square, or where its halves are multiplied apart.
    spread: i64,
    work: Work,
    target: Target,
}

impl Contraction {
    pub fn new(
        nest: &mut Nest,
        product: &Product,
        column: usize,
        values: &mut Values,
        packer: &mut Packer,
        target: &Target,
    ) -> Self {
        let (input, weights) = (nest.reference_of(product.input.load), nest.reference_of(product.weights.load));
        let mut source = Source::take(nest, weights, values);
        let groups = nest.merge_dims(Some(input), source.as_ref().map(|_| weights));
        let column = merged_dim(&groups, column);
        if let Some(source) = &mut source {
            source.merge(&groups);
            _ = dot::across_depth(nest, product, source, values, target)
                || dot::within_lanes(nest, product, source, target);
        }
        let has_dot = matches!(nest.body[nest.accumulators[0].update], Node::Dot(..));

        let sum_bytes = nest.body.dtype(nest.accumulators[0].update).bytes().max(4) as i64;
        let lanes = lanes_for(nest.dims[column].extent, i64::from(target.vector_bits) / 8 / sum_bytes);
        // One register takes the broadcast, and another the product where the sum needs its own instruction.
        let is_fused =
            if nest.body.dtype(product.input.node).is_float() { target.fma } else { has_dot && target.dot_accumulates };
        let narrowest = Self {
            column,
            width: lanes,
            input,
            weights,
            rows: nest.parallel_dims().filter(|&dim| !nest.references[weights].uses(dim)).collect(),
            registers: i64::from(target.vector_registers) - if is_fused { 1 } else { 2 },
            square: if has_dot && target.dot_squares { 2 } else { 1 },
            spread: if has_dot && (target.dot_squares || !target.dot_is_multiply && !is_fused) { 2 } else { 1 },
            work: Work::of(nest, Some(column), lanes, target),
            target: *target,
        };
        let extents = nest.dims.iter().map(|dim| dim.extent).collect_vec();
        let vectors = 1..=ceil_div(extents[column], lanes).min(MOST_VECTORS).min(narrowest.registers / 2);
        let choices = vectors.map(|vectors| Self { width: vectors * lanes, ..narrowest.clone() });
        let best = choices.min_by(|a, b| a.arithmetic(nest, &extents).total_cmp(&b.arithmetic(nest, &extents)));
        let best = best.expect("a width");
        if let Some(source) = source {
            packer.pack(nest, source, column, best.width, values);
        }
        best
    }

    pub fn plan(&self, nest: &Nest, extents: &[i64]) -> Plan {
        let mut plan = Plan::plain(nest, Some(self.column), self.work.lanes);
        plan.hoists_loads = false;
        plan.unroll[self.column] = self.width;
        let mut sums = self.vectors(extents);
        for (dim, piece) in self.row_tile(extents) {
            plan.unroll[dim] = piece;
            sums *= piece;
        }
        if let Some(depth) = nest.reduction_dims().next_back() {
            // Rows that overlap along the depth would hold their shared broadcasts in registers that sums need.
            let stride = |dim: usize| nest.references[self.input].position.coefficient(dim).abs();
            let apart = self.rows.last().map_or(i64::MAX, |&row| stride(row) / stride(depth).max(1));
            let is_small = self.target.vector_registers <= 16 && self.vectors(extents) > 1;
            let slots = if is_small { UNROLLED_SLOTS_OF_SMALL_TILES } else { UNROLLED_SLOTS };
            let most = if self.spread > 1 { self.square } else { ceil_div(slots, sums).clamp(1, 4) };
            let most = most.min(apart).max(1);
            plan.unroll[depth] = (1..=most).rev().find(|factor| extents[depth] % factor == 0).unwrap_or(1);
        }

        let weights = &nest.references[self.weights];
        let keeps_weights = self.streams_weights(nest, extents);
        let depth = |&dim: &usize| match (nest.dims[dim].is_reduction(), dim == self.column, weights.uses(dim)) {
            (true, ..) => 4,
            (_, true, _) => 1 + 2 * u8::from(!keeps_weights),
            (_, _, true) if keeps_weights || nest.references[self.input].uses(dim) => 0,
            _ => 2,
        };
        plan.order.sort_by_key(depth);
        plan.prefetches_epilogue =
            nest.reduction_dims().map(|dim| extents[dim]).product::<i64>() >= SHORTEST_HIDING_DEPTH;
        plan.prefetch = weights.panels.filter(|_| keeps_weights).map(|_| self.weights);
        plan
    }

    pub fn cycles(&self, nest: &Nest, extents: &[i64]) -> f64 {
        let input = nest.references[self.input].footprint(&extents.iter().map(|&extent| 0..extent).collect());
        let batches: i64 = self.batch_dims(nest).map(|dim| extents[dim]).product();
        let is_evicted =
            (input / batches + 2 * self.panel_bytes(nest, extents)) as f64 > self.target.l2_bytes as f64 * USABLE_CACHE;
        let rereads = if is_evicted { ceil_div(extents[self.column], self.width) - 1 } else { 0 };
        self.arithmetic(nest, extents) + rereads as f64 * input as f64 * THIRD_LEVEL_CYCLES_PER_BYTE
    }

    fn arithmetic(&self, nest: &Nest, extents: &[i64]) -> f64 {
        let count = |dims: &mut dyn Iterator<Item = usize>| dims.map(|dim| extents[dim] as f64).product::<f64>();
        let depth = count(&mut nest.reduction_dims());
        let tile = self.row_tile(extents);
        let rows: f64 =
            tile.clone().map(|(dim, piece)| extents[dim] as f64 / ceil_div(extents[dim], piece) as f64).product();
        let row_tiles = count(&mut nest.parallel_dims().filter(|&dim| dim != self.column)) / rows;

        let panel_bytes = self.panel_bytes(nest, extents);
        let batches = count(&mut self.batch_dims(nest));
        let all_bytes = batches * (panel_bytes * ceil_div(extents[self.column], self.width)) as f64;
        // A panel that fits the first-level cache is still new to its first tile, unless all of them fit.
        let fits = |bytes: f64| bytes <= self.target.l1_bytes as f64 / 2.0;
        let streamed = match (fits(panel_bytes as f64), fits(all_bytes)) {
            (false, _) => 1.0,
            (true, false) => batches / row_tiles,
            (true, true) => 0.0,
        };
        // This panel and the next must fit beside the input.
        let crowding = 1.0 + 0.1 * (panel_bytes as f64 / self.target.l2_bytes as f64 - 0.15).max(0.0);
        let panel = |columns: i64| {
            let vectors = ceil_div(columns, self.work.lanes) as f64;
            let (sums, loads) = (rows * vectors, rows + vectors);
            let busy = sums.max(LATENCY_SLOTS).max(loads);
            let broadcasts = if self.target.vector_bits < 512 { rows } else { 0.0 };
            let waiting = (STREAM_SLOTS * vectors - busy).max(0.0) + STREAM_WEAR * vectors;
            let step = busy + LOAD_WEAR * loads + broadcasts * BROADCAST_WEAR + streamed * waiting;
            (depth * step * crowding + TILE_SLOTS) * slot_cycles(&self.target) + sums * self.work.finish
        };
        let (whole, rest) = (extents[self.column] / self.width, extents[self.column] % self.width);
        row_tiles * (whole as f64 * panel(self.width) + if rest > 0 { panel(rest) } else { 0.0 })
    }

    fn vectors(&self, extents: &[i64]) -> i64 {
        ceil_div(self.width.min(extents[self.column]), self.work.lanes)
    }

    /// The innermost rows that registers hold, from one dimension or, where it is short, from two.
    fn row_tile(&self, extents: &[i64]) -> impl Iterator<Item = (usize, i64)> + Clone {
        let vectors = self.vectors(extents);
        let sums = self.registers - self.spread * vectors - if self.square > 1 { SQUARE_INPUTS } else { 0 };
        let room = (sums / vectors / self.square * self.square).clamp(1, MOST_ROWS);
        self.rows.iter().rev().take(2).scan(room, move |room, &dim| {
            let piece = even_piece(extents[dim], *room);
            *room /= piece;
            Some((dim, piece))
        })
    }

    fn batch_dims<'a>(&'a self, nest: &'a Nest) -> impl Iterator<Item = usize> + 'a {
        nest.parallel_dims()
            .filter(|&dim| nest.references[self.weights].uses(dim) && nest.references[self.input].uses(dim))
    }

    fn panel_bytes(&self, nest: &Nest, extents: &[i64]) -> i64 {
        let depth: i64 = nest.reduction_dims().map(|dim| extents[dim]).product();
        depth * self.width * nest.references[self.weights].element_bytes
    }

    /// Whether rows run within each panel. Where all panels stay in the first-level cache, panels run within rows.
    fn streams_weights(&self, nest: &Nest, extents: &[i64]) -> bool {
        let is_packed_batch = nest.references[self.weights].panels.is_some() && self.batch_dims(nest).next().is_some();
        is_packed_batch
            || self.panel_bytes(nest, extents) * ceil_div(extents[self.column], self.width)
                > self.target.l1_bytes * 3 / 4
    }
}
