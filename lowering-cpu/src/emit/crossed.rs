//! A sum of products with [crossed pairs](crate::rewrite::cross_pairs). Each group of three steps takes two
//! multiply-adds:
//!
//! ```text
//! sum += (x0 + w1) * (x1 + w0);  sum += x2 * w2
//! ```
//!
//! Each short block of groups is summed by itself, and added to a total that starts from minus the excess.
//!
//! A tile with a row that must not be crossed also forms its plain sums, and each row takes its own. So no result
//! depends on the rows that it shares a tile with.

use std::ops::Range;

use itertools::{Itertools, izip};
use tosa_aot_ir::linalg::{AccumulatorId, DimId};
use tosa_aot_ir::scalar::NodeId;
use tosa_aot_ir::{DType, ceil_div};
use tosa_aot_ir_cpu::loops::{Binary, Cast, Comparison, Instruction, Lane, Type, Unary, Value};

use super::evaluate::Evaluated;
use super::{Cursor, Emitter, Point};
use crate::rewrite::{STEPS_IN_A_GROUP, groups_in_a_block};
use crate::schedule::Crossed;

const SUM: AccumulatorId = AccumulatorId::FIRST;

/// What stays the same throughout the sums of a tile.
struct Tile<'a> {
    factors: Crossed,
    depth: DimId,
    points: &'a [Point],
    zeros: Vec<Value>,
}

impl Emitter<'_> {
    /// As [`Self::reduce`].
    pub(super) fn reduce_crossed(&mut self, factors: Crossed, depth: DimId, points: &[Point]) -> Vec<Value> {
        let [condition, correction] = self.nest.crossing().expect("a sum that may be crossed");
        let may_cross = self.at_each(condition, points);
        let (any, needs_plain) = self.any_holds_and_any_fails(&may_cross);
        let zero = self.neutral(SUM, any);
        let tile = Tile { factors, depth, points, zeros: vec![zero; points.len()] };

        self.builder.open_conditional_scope();
        let corrections = self.at_each(correction, points);
        let corrections = corrections.into_iter().map(|own| self.builder.splat(own, self.lanes())).collect();
        let sums = self.add_crossed_sums(&tile, corrections);
        let crossed = self.builder.close_merging_scope(any, &sums, &tile.zeros);

        self.builder.open_rare_scope();
        let plain = self.accumulate(&[depth], points, tile.zeros);
        let chosen = izip!(may_cross, &crossed, plain).map(|(own, &sum, plain)| self.builder.select(own, sum, plain));
        let chosen = chosen.collect_vec();
        self.builder.close_merging_scope(needs_plain, &chosen, &crossed)
    }

    /// By counting. Chains of `or` and `and` would take a branch for each row, and keep every answer.
    fn any_holds_and_any_fails(&mut self, conditions: &[Value]) -> (Value, Value) {
        let distinct = conditions.iter().dedup().map(|&own| self.cast(Cast::ZeroExtend, own, Lane::I32)).collect_vec();
        let [none, all] = [0, distinct.len()].map(|count| self.builder.constant(count as u64, Type::new(Lane::I32, 1)));
        let count = distinct.into_iter().reduce(|a, b| self.builder.binary(Binary::Add, a, b)).expect("a point");
        [none, all].map(|bound| self.compare(Comparison::NotEqual, DType::I32, count, bound)).into()
    }

    fn at_each(&mut self, node: NodeId, points: &[Point]) -> Vec<Value> {
        let mut known = Evaluated::new(self.nest, points, &[]);
        self.evaluate(node, &mut known);
        (0..points.len()).map(|point| known.get(node, point)).collect()
    }

    fn add_crossed_sums(&mut self, tile: &Tile, totals: Vec<Value>) -> Vec<Value> {
        let extent = self.nest.dims[tile.depth].extent;
        let (groups, block) = (extent / STEPS_IN_A_GROUP, groups_in_a_block(extent));
        let (blocks, size) = (ceil_div(groups, block), block * STEPS_IN_A_GROUP);
        let open = self.builder.open_loop(blocks, totals);
        self.open_blocks
            .push((tile.depth, Cursor { index: Some(open.index), size, count: blocks, ..Cursor::default() }));
        // One loop serves the last block too, which may be shorter.
        let before = self.builder.binary_with_constant(Binary::Mul, open.index, block as u64);
        let all = self.builder.constant(groups as u64, Type::INDEX);
        let left = self.builder.binary(Binary::Sub, all, before);
        let count = self.builder.binary_with_constant(Binary::Min, left, block as u64);
        let sums = self.sum_block(tile, count, block);
        self.open_blocks.pop();
        let totals = izip!(&open.current, sums).map(|(&total, sum)| self.builder.binary(Binary::Add, total, sum));
        let totals = totals.collect();
        let totals = self.builder.close_loop(open, totals);
        self.add_plain_steps(tile, groups * STEPS_IN_A_GROUP..extent, totals)
    }

    /// Of `count` groups, which are at least 1 and at most `most`.
    fn sum_block(&mut self, tile: &Tile, count: Value, most: i64) -> Vec<Value> {
        let open = self.builder.open_counted_loop(count, most, tile.zeros.clone());
        self.cursors[tile.depth] =
            Cursor { index: Some(open.index), size: STEPS_IN_A_GROUP, count: most, ..Cursor::default() };
        self.plan.prefetches.iter().for_each(|prefetch| self.prefetch_panels(prefetch));
        let (mut sums, ty) = (open.current.clone(), self.builder.type_of(tile.zeros[0]));
        for (point, sum) in tile.points.iter().zip(&mut sums) {
            let [(x0, w0), (x1, w1)] = [0, 1].map(|step| self.factors(tile, point, step));
            let [first, second] = [(x0, w1), (x1, w0)].map(|(x, w)| self.builder.binary(Binary::Add, x, w));
            *sum = self.builder.pure(Instruction::MulAdd(first, second, *sum), ty);
        }
        for (point, sum) in tile.points.iter().zip(&mut sums) {
            let (x, w) = self.factors(tile, point, 2);
            *sum = self.builder.pure(Instruction::MulAdd(x, w, *sum), ty);
        }
        self.cursors[tile.depth] = Cursor::default();
        self.builder.close_loop(open, sums)
    }

    fn add_plain_steps(&mut self, tile: &Tile, steps: Range<i64>, sums: Vec<Value>) -> Vec<Value> {
        if steps.is_empty() {
            return sums;
        }
        let whole = std::mem::replace(&mut self.ranges[tile.depth], steps);
        let sums = self.accumulate(&[tile.depth], tile.points, sums);
        self.ranges[tile.depth] = whole;
        sums
    }

    /// The input and the weights of one step of the current group, as vectors. The rows keep their order, since the
    /// sums leave registers for the inputs of only one.
    fn factors(&mut self, tile: &Tile, point: &Point, step: i64) -> (Value, Value) {
        let point = point.at(tile.depth, step);
        let w = self.load(tile.factors.weights, &point, DType::F32);
        let x = self.load(tile.factors.input, &point, DType::F32);
        let [x, w] = self.builder.widen([x, w]);
        (self.builder.pure(Instruction::Unary(Unary::InOrder, x), self.builder.type_of(x)), w)
    }
}
