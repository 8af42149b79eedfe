//! Accumulators, and the loops that update them. A list of sums holds the accumulators of each point in turn.
//!
//! A total that takes its terms one by one soon dwarfs them, so a long float sum is formed in blocks, and blocks of
//! those.

use cranelift_entity::SecondaryMap;
use itertools::{Itertools, izip};
use rspirv::spirv::{LoopControl, Op, PackedVectorFormat};
use tosa_aot_ir::linalg::Leaf;
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId};
use tosa_aot_ir::{DType, Scalar};
use tosa_aot_lowering::long_sums::{Limits, PLAIN, TILE_OF_PRODUCTS, largest_block};
use tosa_aot_lowering::product::SumOfProducts;

use super::Emitter;
use super::points::Point;
use crate::spirv::{Type, Value};

/// Takes the number of a round and the sums before it, and gives those after it.
type Round<'a, 'e> = dyn FnMut(&mut Emitter<'e>, Value, Vec<Value>) -> Vec<Value> + 'a;

impl<'e> Emitter<'e> {
    pub(super) fn initial_values(&mut self, points: &[Point]) -> Vec<Value> {
        let at = |point| {
            let mut known = self.known(point, &[]);
            self.nest.op.accumulators.values().map(|own| self.evaluate(own.initial, &mut known)).collect_vec()
        };
        points.iter().flat_map(at).collect()
    }

    pub(super) fn updated_values(&mut self, point: &Point, running: &[Value]) -> Vec<Value> {
        let mut known = self.known(point, running);
        self.nest.op.accumulators.values().map(|own| self.evaluate(own.update, &mut known)).collect()
    }

    pub(super) fn add_dot_product(&mut self, product: &SumOfProducts, sum: Value, [a, b]: [Value; 2]) -> Value {
        let (op, a, b) = match product.operands().map(|operand| operand.stored.is_signed()) {
            [true, true] => (Op::SDot, a, b),
            [false, false] => (Op::UDot, a, b),
            [true, false] => (Op::SUDot, a, b),
            [false, true] => (Op::SUDot, b, a),
        };
        let operands = vec![a.operand(), b.operand(), PackedVectorFormat::PackedVectorFormat4x8Bit.into()];
        let term = self.shader.pure_with(op, Type::Word, operands);
        self.shader.add(sum, term)
    }

    /// Computes before the loop what the updates need and no round changes. Drivers seldom move a load out of a loop.
    pub(super) fn hoist_invariants(&mut self, points: &[Point]) {
        let op = &self.nest.op;
        let mut is_invariant = SecondaryMap::<NodeId, bool>::new();
        let mut roots = Vec::new();
        for (id, node) in op.body.needed_by(op.accumulators.values().map(|own| own.update)) {
            let is_own_invariant = match node.leaf() {
                Some(Leaf::Load(access)) => op.dims.reductions().all(|dim| !access.uses(dim)),
                Some(Leaf::Index(index)) => op.dims.reductions().all(|dim| !index.uses(dim)),
                Some(_) => false,
                // A loop of no rounds must not fail.
                None => !matches!(node, Node::Require { .. }),
            };
            is_invariant[id] = is_own_invariant && node.operands().all(|operand| is_invariant[operand]);
            roots.extend(node.operands().filter(|&operand| !is_invariant[id] && is_invariant[operand]));
        }
        for point in points {
            let mut known = self.known(point, &[]);
            roots.iter().for_each(|&root| _ = self.evaluate(root, &mut known));
        }
    }

    /// How the sum at a position takes its terms, and its type.
    pub(super) fn combiner(&self, position: usize) -> (BinaryOp, DType) {
        let (combiners, op) = (self.nest.combiners.as_ref().expect("sums that take any order"), &self.nest.op);
        let number = position % combiners.len();
        (combiners[number], op.body.dtype(op.accumulators.values().as_slice()[number].update))
    }

    /// What changes nothing when it is joined with `sums`.
    pub(super) fn neutral_values(&mut self, sums: &[Value]) -> Vec<Value> {
        let neutral = |(position, &sum)| match self.combiner(position) {
            (BinaryOp::Add, dtype) if dtype.is_float() => self.constant(Scalar::float(dtype, -0.0)),
            (BinaryOp::Add, dtype) => self.constant(Scalar::zero(dtype)),
            // The other combiners may take a term any number of times.
            _ => sum,
        };
        sums.iter().enumerate().map(neutral).collect()
    }

    pub(super) fn join(&mut self, totals: &[Value], parts: &[Value]) -> Vec<Value> {
        let join = |(position, &total, &part)| {
            let (op, dtype) = self.combiner(position);
            self.binary(op, dtype, total, part)
        };
        izip!(0.., totals, parts).map(join).collect()
    }

    /// Runs `count` rounds of so many `terms` each. `most` bounds the count.
    pub(super) fn accumulate(
        &mut self,
        (count, most): (Value, i64),
        terms: i64,
        sums: Vec<Value>,
        round: &mut Round<'_, 'e>,
    ) -> Vec<Value> {
        let start = self.shader.word(0);
        if self.shader.as_constant(count) == Some(1) {
            return round(self, start, sums);
        }
        let block =
            self.limits(sums.len()).filter(|limits| most * terms > limits.whole).map(|limits| limits.block / terms);
        self.add_rounds([start, count], most, block.map_or(most, |block| block.max(2)), sums, round)
    }

    /// `None` unless there is a float sum, and every accumulator can be computed in parts.
    fn limits(&self, sums: usize) -> Option<Limits> {
        let is_float_sum = |position| matches!(self.combiner(position), (BinaryOp::Add, dtype) if dtype.is_float());
        let has_float_sum = (0..self.nest.combiners.as_ref()?.len()).any(is_float_sum);
        has_float_sum.then(|| if sums > 1 && self.nest.product().is_some() { TILE_OF_PRODUCTS } else { PLAIN })
    }

    fn add_rounds(
        &mut self,
        [start, end]: [Value; 2],
        most: i64,
        block: i64,
        sums: Vec<Value>,
        round: &mut Round<'_, 'e>,
    ) -> Vec<Value> {
        if most <= block {
            let open = self.shader.open_loop(start, end, &sums, LoopControl::NONE);
            let next = round(self, open.index, open.carried.clone());
            return self.shader.close_loop(open, &next);
        }
        let size = largest_block(most, block);
        let (neutral, zero, length) =
            (self.neutral_values(&sums), self.shader.word(0), self.shader.subtract(end, start));
        let parts = self.shader.divide_up(length, size);
        let open = self.shader.open_loop(zero, parts, &sums, LoopControl::NONE);
        let done = self.shader.multiply(open.index, size);
        let first = self.shader.add(start, done);
        let after = self.shader.add(first, size);
        let after = self.shader.least(after, end);
        let part = self.add_rounds([first, after], size, block, neutral, round);
        let next = self.join(&open.carried, &part);
        self.shader.close_loop(open, &next)
    }
}
