//! Reduction loops, with the accumulators of a whole tile in registers.

use itertools::{Itertools, iproduct};
use tosa_aot_ir::linalg::{AccumulatorId, DimId};
use tosa_aot_ir::scalar::{BinaryOp, Node};
use tosa_aot_ir::{DType, Scalar, ceil_div};
use tosa_aot_ir_cpu::loops::{Instruction, Unary, Value};

use super::evaluate::Evaluated;
use super::{Emitter, Point};

impl Emitter<'_> {
    /// Returns the final accumulators of each point in turn.
    pub(super) fn reduce(&mut self, dims: &[DimId], points: &[Point]) -> Vec<Value> {
        if let (Some(factors), &[depth]) = (self.plan.crossed, dims) {
            return self.reduce_crossed(factors, depth, points);
        }
        let nest = self.nest;
        let mut known = Evaluated::new(nest, points, &[]);
        nest.accumulators.values().for_each(|accumulator| self.evaluate(accumulator.initial, &mut known));
        let initial =
            iproduct!(0..points.len(), nest.accumulators.values()).map(|(point, sum)| known.get(sum.initial, point));
        let initial = initial.collect_vec();
        if initial.is_empty() {
            return initial;
        }

        let Some(across) = self.across() else {
            let initial = initial.into_iter().map(|value| self.builder.splat(value, self.lanes())).collect();
            return match (self.plan.narrow, self.plan.sparse) {
                (Some(narrow), _) => self.accumulate_narrow(narrow, dims, points, initial),
                (_, Some(sparse)) if sparse.makes_words => self.accumulate_sparse_bytes(sparse, dims, points, initial),
                _ => self.accumulate(dims, points, initial),
            };
        };
        // Each vector of a block has partial accumulators of its own.
        let partials = ceil_div(self.plan.unroll[across].min(nest.dims[across].extent), self.plan.lanes) as usize;
        let neutral = (0..initial.len()).map(|sum| self.neutral(self.accumulator(sum), initial[sum])).collect_vec();
        let sums = self.accumulate(dims, points, neutral.repeat(partials));
        let total = |position: usize| {
            let (op, dtype) = self.combiner(self.accumulator(position));
            let partials = sums[position..].iter().step_by(initial.len()).copied();
            let total = partials.tree_reduce(|a, b| self.binary(op, dtype, a, b)).expect("a partial sum");
            let total = self.join_halves(self.accumulator(position), total, 1);
            if is_idempotent(op) { total } else { self.binary(op, dtype, initial[position], total) }
        };
        (0..initial.len()).map(total).collect()
    }

    /// Combines the halves of a vector until it has only so many lanes `left`.
    pub(super) fn join_halves(&mut self, accumulator: AccumulatorId, mut vector: Value, left: u16) -> Value {
        let (op, dtype) = self.combiner(accumulator);
        while let Some(lanes) = Some(self.builder.type_of(vector).lanes).filter(|&lanes| lanes > left) {
            let low = self.builder.shuffle(vector, vector, (0..lanes / 2).collect());
            let high = self.builder.shuffle(vector, vector, (lanes / 2..lanes).collect());
            vector = self.binary(op, dtype, low, high);
        }
        vector
    }

    /// Takes the terms of the current blocks of `dims`.
    pub(super) fn update(&mut self, dims: &[DimId], points: &[Point], sums: Vec<Value>) -> Vec<Value> {
        match self.plan.sparse {
            Some(sparse) => self.update_sparse(sparse, dims, points, sums),
            None => self.update_dense(dims, points, sums),
        }
    }

    pub(super) fn update_dense(&mut self, dims: &[DimId], points: &[Point], mut sums: Vec<Value>) -> Vec<Value> {
        self.plan.prefetches.iter().for_each(|prefetch| self.prefetch_panels(prefetch));
        let nest = self.nest;
        let across = self.across();
        let steps = self.points(dims);
        let update = |(step, (number, point)): (&Point, (usize, &Point))| {
            let offsets = point.offsets.values().zip(step.offsets.values()).map(|(a, b)| a + b).collect();
            let partial = across.map_or(0, |dim| step.offsets[dim] / self.plan.lanes) as usize;
            let first_sum = (partial * points.len() + number) * nest.accumulators.len();
            (
                first_sum,
                Point { offsets, active: point.active.min(step.active), varying: point.varying.or(step.varying) },
            )
        };
        let mut updates = iproduct!(&steps, points.iter().enumerate()).map(update).collect_vec();
        if let Some(reference) =
            self.plan.update_order.filter(|_| nest.accumulators.len() == 1 && nest.reduces_in_any_order())
        {
            updates.sort_by_key(|(_, point)| nest.references[reference].position.evaluate(&point.offsets));
        }

        self.prefetch_streams(updates.iter().map(|(_, point)| point));
        if self.plan.interleaves_updates {
            return self.update_together(&updates, sums);
        }

        for (first_sum, point) in updates {
            let mut known = Evaluated::new(nest, std::slice::from_ref(&point), &sums[first_sum..]);
            nest.accumulators.values().for_each(|accumulator| self.evaluate(accumulator.update, &mut known));
            let updated = nest.accumulators.values().map(|accumulator| known.get(accumulator.update, 0)).collect_vec();
            for (sum, updated) in sums[first_sum..].iter_mut().zip(updated) {
                let updated = self.builder.splat(updated, self.lanes());
                *sum = match self.active_mask(&point).filter(|_| across.is_some()) {
                    Some(mask) => self.builder.select(mask, updated, *sum),
                    None => updated,
                };
            }
        }
        sums
    }

    /// One step of the only accumulator at each point, which comes with the position of its sum.
    fn update_together(&mut self, points: &[(usize, Point)], mut sums: Vec<Value>) -> Vec<Value> {
        let (nest, update) = (self.nest, self.nest.accumulators[AccumulatorId::FIRST].update);
        let before = sums.clone();
        let known =
            points.iter().map(|(sum, point)| Evaluated::new(nest, std::slice::from_ref(point), &before[*sum..]));
        let mut known = known.collect_vec();
        let multiplies =
            nest.body.needed_by([update]).filter(|(_, node)| matches!(node, Node::Dot(..) | Node::MulAdd(..)));
        for node in multiplies.map(|(id, _)| id).chain([update]).dedup() {
            for known in &mut known {
                self.evaluate(node, known);
                let sum = known.get(node, 0);
                known.set(
                    node,
                    0,
                    self.builder.pure(Instruction::Unary(Unary::InOrder, sum), self.builder.type_of(sum)),
                );
            }
        }
        for (&(sum, _), known) in points.iter().zip(&known) {
            sums[sum] = self.builder.splat(known.get(update, 0), self.lanes());
        }
        sums
    }

    pub(super) fn combiner(&self, accumulator: AccumulatorId) -> (BinaryOp, DType) {
        let op = self.nest.combiner(accumulator).expect("an update that may be reordered");
        (op, self.nest.body.dtype(self.nest.accumulators[accumulator].update))
    }

    /// A vector that changes nothing when each of its lanes is combined with `initial`.
    pub(super) fn neutral(&mut self, accumulator: AccumulatorId, initial: Value) -> Value {
        let (op, dtype) = self.combiner(accumulator);
        let neutral = match (op, dtype.is_float()) {
            _ if is_idempotent(op) => initial,
            (BinaryOp::Mul, _) => self.constant(Scalar::int(dtype, 1)),
            (_, true) => self.constant(Scalar::float(dtype, -0.0)),
            (_, false) => self.constant(Scalar::zero(dtype)),
        };
        self.builder.splat(neutral, self.lanes())
    }
}

fn is_idempotent(op: BinaryOp) -> bool {
    !matches!(op, BinaryOp::Add | BinaryOp::Mul | BinaryOp::Xor)
}
