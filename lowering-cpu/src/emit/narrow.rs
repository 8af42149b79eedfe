//! A product whose vectors of columns are shorter than a register. Each takes several steps of the depth to fill one.
//!
//! ```text
//! weights   a0 a1  b0 b1  c0 c1  d0 d1      two steps of a panel of four columns, shuffled once for all rows
//! input     x0 x1  x0 x1  x0 x1  x0 x1      one load repeats both steps; neighboring sums are added at the end
//! ```

use tosa_aot_ir::linalg::{AccumulatorId, DimId};
use tosa_aot_ir::scalar::Node;
use tosa_aot_ir_cpu::loops::{Active, Builder, Instruction, Lane, Motion, Type, Value};

use super::{Emitter, Point};
use crate::schedule::Narrow;

const SUM: AccumulatorId = AccumulatorId::FIRST;

impl Emitter<'_> {
    /// As [`Self::accumulate`].
    pub(super) fn accumulate_narrow(
        &mut self,
        Narrow { input, weights, steps }: Narrow,
        dims: &[DimId],
        points: &[Point],
        initial: Vec<Value>,
    ) -> Vec<Value> {
        let (lanes, steps, update) = (self.lanes(), steps as u16, self.fused(self.nest.accumulators[SUM].update));
        let neutral = self.neutral(SUM, initial[0]);
        let neutral = self.builder.shuffle(neutral, neutral, vec![0; usize::from(steps * lanes)]);
        let ty = self.builder.type_of(neutral);
        let word = if matches!(update, Node::Dot(..)) { Lane::I32 } else { ty.lane };
        let sums = self.loops(dims, vec![neutral; points.len()], &|emitter, sums| {
            let add_products = |(point, sum): (&Point, Value)| {
                let [x, w] = [(input, steps), (weights, ty.lanes)].map(|(reference, lanes)| {
                    let load = Instruction::Load { address: emitter.address(reference, point), lanes: Active::All };
                    emitter.builder.load(load, Type::new(word, lanes), Motion::Shared)
                });
                let x = emitter.builder.shuffle(x, x, (0..ty.lanes).map(|lane| lane % steps).collect());
                let w = transposed(&mut emitter.builder, w, steps);
                let instruction = match update {
                    Node::Dot(kind, ..) => Instruction::Dot(kind, sum, x, w),
                    _ => Instruction::MulAdd(x, w, sum),
                };
                emitter.builder.pure(instruction, ty)
            };
            points.iter().zip(sums).map(add_products).collect()
        });
        let (op, dtype) = self.combiner(SUM);
        let total = |(initial, sum)| {
            let sum = transposed(&mut self.builder, sum, lanes);
            let sum = self.join_halves(SUM, sum, lanes);
            self.binary(op, dtype, initial, sum)
        };
        initial.into_iter().zip(sums).map(total).collect()
    }
}

/// Takes the lanes of a vector for a matrix of so many `rows`.
fn transposed(builder: &mut Builder, vector: Value, rows: u16) -> Value {
    let lanes = builder.type_of(vector).lanes;
    builder.shuffle(vector, vector, (0..lanes).map(|lane| lane % rows * (lanes / rows) + lane / rows).collect())
}
