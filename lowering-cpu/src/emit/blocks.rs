//! Long float sums in blocks. A total that takes its terms one by one soon dwarfs them, and rounds each the same way.
//!
//! ```text
//! for a<4100: r += x[a]
//!     becomes      for i<16: r += (for j<16: s += (for a<16: t += x[256i + 16j + a]));  r += the last 4
//! ```
//!
//! The blocks follow from the reductions alone, which no tile cuts. So each kernel of a stage gives the same bits.

use std::ops::Range;

use cranelift_entity::EntityRef;
use itertools::izip;
use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::{AccumulatorId, DimId};
use tosa_aot_ir::scalar::{BinaryOp, Node};
use tosa_aot_ir_cpu::loops::{Binary, Value};
use tosa_aot_lowering::long_sums::{Limits, PLAIN, TILE_OF_PRODUCTS, largest_block};

use super::{Cursor, Emitter, Point};

/// What stays the same in all the blocks of a reduction.
struct Blocks<'a> {
    dims: &'a [DimId],
    points: &'a [Point],
    neutral: Vec<Value>,
    terms: i64,
}

impl Emitter<'_> {
    /// Updates `sums` at each point of the reductions `dims`.
    pub(super) fn accumulate(&mut self, dims: &[DimId], points: &[Point], sums: Vec<Value>) -> Vec<Value> {
        let Some(limits) = self.limits().filter(|limits| self.terms(dims) > limits.whole) else {
            return self.loops(dims, sums, &|emitter, sums| emitter.update(dims, points, sums));
        };
        let neutral = sums.iter().enumerate().map(|(position, &sum)| self.neutral(self.accumulator(position), sum));
        let blocks = Blocks { dims, points, neutral: neutral.collect(), terms: limits.block };
        self.add_ranges(&blocks, sums)
    }

    /// `None` unless there is a float sum that is not to stay plain, and every accumulator can be computed in parts.
    fn limits(&self) -> Option<Limits> {
        let (nest, body) = (self.nest, &self.nest.body);
        let is_float_sum = |&id: &AccumulatorId| {
            nest.combiner(id) == Some(BinaryOp::Add) && body.dtype(nest.accumulators[id].update).is_float()
        };
        let sum =
            nest.accumulators.keys().find(is_float_sum).filter(|_| nest.reduces_in_any_order() && !nest.plain_sums)?;
        let update = self.fused(nest.accumulators[sum].update);
        let has_two_factors = matches!(update, Node::MulAdd(a, b, _) | Node::Dot(_, _, a, b) if a != b);
        let Limits { whole, block } = if has_two_factors && self.across().is_none() { TILE_OF_PRODUCTS } else { PLAIN };
        // One update may add several terms.
        let terms = nest.multiply_adds(sum).map_or(1, |products| products.len() as i64);
        let terms = if matches!(update, Node::Dot(..)) { 2 * terms } else { terms };
        Some(Limits { whole: ceil_div(whole, terms), block: ceil_div(block, terms) })
    }

    /// Adds all that the current ranges cover to `totals`.
    fn add_ranges(&mut self, blocks: &Blocks, mut totals: Vec<Value>) -> Vec<Value> {
        let Blocks { dims, points, .. } = *blocks;
        let terms = self.terms(dims);
        if terms < 2 * blocks.terms {
            return self.loops(dims, totals, &|emitter, sums| emitter.update(dims, points, sums));
        }
        let dim = dims.iter().copied().find(|&dim| self.steps(dim) > 1).expect("a dimension of several terms");
        let part_terms = largest_block(terms, blocks.terms);
        // A power of two divides evenly at each level below.
        let size = self.step(dim) << (part_terms / (terms / self.steps(dim))).max(1).ilog2();
        let range = self.ranges[dim].clone();
        let count = (range.end - range.start) / size;

        let first = range.start..range.start + size;
        if count == 1 {
            totals = self.add_part(blocks, dim, first, totals);
        } else {
            let open = if self.nest.has_varying_loop(dim) {
                let length = self.length(dim);
                let parts = self.blocks_to_cover(length, size);
                let parts = self.builder.binary_with_constant(Binary::Min, parts, count as u64);
                self.builder.open_varying_loop(parts, count, totals)
            } else {
                self.builder.open_loop(count, totals)
            };
            self.open_blocks.push((dim, Cursor { index: Some(open.index), size, count, ..Cursor::default() }));
            let next = self.add_part(blocks, dim, first, open.current.clone());
            self.open_blocks.pop();
            totals = self.builder.close_loop(open, next);
        }
        let rest = range.start + count * size..range.end;
        if rest.is_empty() { totals } else { self.add_part(blocks, dim, rest, totals) }
    }

    /// Sums a part of `dim` by itself, and adds that to `totals`.
    fn add_part(&mut self, blocks: &Blocks, dim: DimId, part: Range<i64>, totals: Vec<Value>) -> Vec<Value> {
        let whole = std::mem::replace(&mut self.ranges[dim], part);
        let sums = self.add_ranges(blocks, blocks.neutral.clone());
        self.ranges[dim] = whole;
        let join = |(position, total, sum)| {
            let (op, dtype) = self.combiner(self.accumulator(position));
            self.binary(op, dtype, total, sum)
        };
        izip!(0.., totals, sums).map(join).collect()
    }

    /// That of a position among the carried values.
    pub(super) fn accumulator(&self, position: usize) -> AccumulatorId {
        AccumulatorId::new(position % self.nest.accumulators.len())
    }

    /// How far a dimension moves from one term of an accumulator to the next.
    fn step(&self, dim: DimId) -> i64 {
        if self.across() == Some(dim) { self.plan.unroll[dim] } else { 1 }
    }

    fn steps(&self, dim: DimId) -> i64 {
        ceil_div(self.ranges[dim].end - self.ranges[dim].start, self.step(dim))
    }

    fn terms(&self, dims: &[DimId]) -> i64 {
        dims.iter().map(|&dim| self.steps(dim)).fold(1, i64::saturating_mul)
    }
}
