//! A product of one row that skips the zeros of its input. One comparison gives a bit for each step of a run, and a
//! loop takes the steps whose bits are set:
//!
//! ```text
//! bits = x[0..64] != 0;  while bits != 0 { k = lowest of bits;  clear it;  sums += x[k] * w[k] }
//! ```
//!
//! A dot product takes four steps of bytes at once. Which four is known only in the call, so shuffles make their words.

use std::array;

use itertools::{Itertools, chain};
use tosa_aot_ir::linalg::DimId;
use tosa_aot_ir::{DType, ceil_div};
use tosa_aot_ir_cpu::loops::{
    Active, Address, Binary, Builder, Cast, Comparison, DotKind, Instruction, Lane, Motion, Statement, Type, Unary,
    Value,
};

use super::arithmetic::lane_of;
use super::position::first;
use super::words::BLOCK_BYTES;
use super::{Cursor, Emitter, Point};
use crate::schedule::{LINE_BYTES, Sparse};

const STEPS_IN_A_WORD: usize = 4;

/// A bit for each step that is yet to be taken.
#[derive(Clone, Copy)]
struct Steps {
    /// Of the current run.
    own: Value,
    /// Of the next, if its weights are fetched meanwhile.
    ahead: Option<Value>,
}

impl Emitter<'_> {
    /// As [`Self::update`], for floats.
    pub(super) fn update_sparse(
        &mut self,
        sparse: Sparse,
        dims: &[DimId],
        points: &[Point],
        sums: Vec<Value>,
    ) -> Vec<Value> {
        let depth = dims[dims.len() - 1];
        let (steps, count) = self.steps_to_take(sparse, depth, &points[0], DType::F32);
        self.rounds(count, self.cursors[depth].size, steps, sums, |emitter, steps, sums| {
            emitter.fetch_next_step(sparse, depth, steps, points);
            emitter.at_next_step(depth, &mut steps.own, |emitter| emitter.update_dense(dims, points, sums))
        })
    }

    /// As [`Self::accumulate`].
    pub(super) fn accumulate_sparse_bytes(
        &mut self,
        sparse: Sparse,
        dims: &[DimId],
        points: &[Point],
        initial: Vec<Value>,
    ) -> Vec<Value> {
        let (depth, zero) = (dims[dims.len() - 1], self.builder.constant(0, Type::new(Lane::I32, self.lanes())));
        // A register of bytes has the columns of four points. Panels are padded to whole ones.
        let zeros = vec![zero; points.len().next_multiple_of(STEPS_IN_A_WORD)];
        let sums = self.loops(dims, zeros, &|emitter, sums| {
            let (steps, count) = emitter.steps_to_take(sparse, depth, &points[0], DType::U8);
            let (own, words) = in_whole_words(&mut emitter.builder, steps.own, count);
            let most = ceil_div(emitter.cursors[depth].size, STEPS_IN_A_WORD as i64);
            emitter.rounds(words, most, Steps { own, ..steps }, sums, |emitter, steps, sums| {
                emitter.add_next_word(sparse, depth, steps, points, sums)
            })
        });
        let sums = sums.as_chunks().0.iter().flat_map(|&sums| in_order_of_columns(&mut self.builder, sums));
        let sums = sums.collect_vec();
        initial.into_iter().zip(sums).map(|(initial, sum)| self.builder.binary(Binary::Add, initial, sum)).collect()
    }

    /// Also tells how many of the current run those are.
    fn steps_to_take(&mut self, sparse: Sparse, depth: DimId, point: &Point, dtype: DType) -> (Steps, Value) {
        let (address, size) = (self.address(sparse.input, point), self.cursors[depth].size);
        let own = self.nonzeros(address, size, dtype);
        let ahead = (sparse.fetches_ahead && size == Sparse::RUN).then(|| {
            let distance = self.distance_to_next_run(depth);
            let address = self.moved(address, distance, dtype.bytes() as i64);
            self.nonzeros(address, size, dtype)
        });
        (Steps { own, ahead }, self.builder.pure(Instruction::Unary(Unary::CountOnes, own), Type::INDEX))
    }

    fn nonzeros(&mut self, address: Address, elements: i64, dtype: DType) -> Value {
        let ty = Type::new(lane_of(dtype), (elements as u16).next_power_of_two());
        let load = Instruction::Load { address, lanes: first(elements as u16, ty.lanes) };
        let (run, zero) = (self.builder.load(load, ty, Motion::Shared), self.builder.constant(0, ty));
        let mask = self.compare(Comparison::NotEqual, dtype, run, zero);
        self.builder.pure(Instruction::LaneBits(mask), Type::INDEX)
    }

    /// In steps. After the last whole run comes the first, which the next panel starts with.
    fn distance_to_next_run(&mut self, depth: DimId) -> Value {
        let [start, last, run] =
            [self.cursors[depth].start, self.nest.dims[depth].extent - 2 * Sparse::RUN, Sparse::RUN]
                .map(|steps| self.builder.constant(steps as u64, Type::INDEX));
        let moving = self.index(|dim, cursor| if dim == depth { cursor.size } else { 0 });
        let start = moving.map_or(start, |moving| self.builder.binary(Binary::Add, moving, start));
        let has_next = self.compare(Comparison::LessEqual, DType::I64, start, last);
        let back = self.builder.pure(Instruction::Unary(Unary::Negate, start), Type::INDEX);
        self.builder.select(has_next, run, back)
    }

    /// A loop of `count` rounds, which is from 0 to `most`. Each takes some of the `steps`, and updates the sums.
    fn rounds(
        &mut self,
        count: Value,
        most: i64,
        steps: Steps,
        sums: Vec<Value>,
        round: impl FnOnce(&mut Self, &mut Steps, Vec<Value>) -> Vec<Value>,
    ) -> Vec<Value> {
        let own = sums.len();
        let carried = |sums: Vec<Value>, steps: Steps| chain!(sums, [steps.own], steps.ahead).collect();
        let open = self.builder.open_varying_loop(count, most, carried(sums, steps));
        let mut steps = Steps { own: open.current[own], ahead: open.current.get(own + 1).copied() };
        let sums = round(self, &mut steps, open.current[..own].to_vec());
        self.builder.close_loop(open, carried(sums, steps))[..own].to_vec()
    }

    /// Fetches the weights of one step of the next run. A core's own prefetcher would bring the skipped ones too.
    fn fetch_next_step(&mut self, sparse: Sparse, depth: DimId, steps: &mut Steps, points: &[Point]) {
        let Some(ahead) = &mut steps.ahead else { return };
        let vector_bytes = self.plan.lanes * self.nest.references[sparse.weights].element_bytes;
        self.at_next_step(depth, ahead, |emitter| {
            for point in points.iter().step_by((LINE_BYTES / vector_bytes).max(1) as usize) {
                let address = emitter.address(sparse.weights, &point.at(depth, Sparse::RUN));
                emitter.builder.push(Statement::Prefetch { address, first_level: true });
            }
        });
    }

    /// Clears the lowest of the `bits`, and emits `body` as if a loop had come to that step of the current run.
    fn at_next_step<T>(&mut self, depth: DimId, bits: &mut Value, body: impl FnOnce(&mut Self) -> T) -> T {
        let step = self.builder.pure(Instruction::Unary(Unary::CountTrailingZeros, *bits), Type::INDEX);
        let below = self.builder.binary_with_constant(Binary::Sub, *bits, 1);
        *bits = self.builder.binary(Binary::And, *bits, below);

        let run = self.cursors[depth];
        self.open_blocks.push((depth, run));
        self.cursors[depth] = Cursor { index: Some(step), size: 1, count: run.size, ..run };
        let result = body(self);
        self.open_blocks.pop();
        self.cursors[depth] = run;
        result
    }

    fn add_next_word(
        &mut self,
        sparse: Sparse,
        depth: DimId,
        steps: &mut Steps,
        points: &[Point],
        sums: Vec<Value>,
    ) -> Vec<Value> {
        let ty = self.builder.type_of(sums[0]);
        let factors: [(Value, Vec<Value>); STEPS_IN_A_WORD] = array::from_fn(|_| {
            self.fetch_next_step(sparse, depth, steps, points);
            self.at_next_step(depth, &mut steps.own, |emitter| {
                let input = emitter.load(sparse.input, &points[0], DType::U8);
                let weights = points.iter().step_by(STEPS_IN_A_WORD).map(|point| {
                    let load =
                        Instruction::Load { address: emitter.address(sparse.weights, point), lanes: Active::All };
                    emitter.builder.load(load, Type::new(Lane::I8, 4 * ty.lanes), Motion::Shared)
                });
                (input, weights.collect())
            })
        });
        let input = word_of(&mut self.builder, factors.each_ref().map(|&(input, _)| input));
        let input = self.builder.splat(input, ty.lanes);
        let mut updated = Vec::new();
        for (register, sums) in sums.chunks(STEPS_IN_A_WORD).enumerate() {
            let weights = self.words_of_rows(factors.each_ref().map(|(_, weights)| weights[register]));
            let dots = sums.iter().zip(weights).map(|(&sum, own)| Instruction::Dot(DotKind::U8I8, sum, input, own));
            updated.extend(dots.map(|dot| self.builder.pure(dot, ty)));
        }
        updated
    }
}

/// Sets up to three more of the `count` bits, so that they fill whole words, and tells how many words that is. Those
/// steps add nothing. They are the lowest that were clear, and so lie within the run, whose length is whole words.
fn in_whole_words(builder: &mut Builder, bits: Value, count: Value) -> (Value, Value) {
    let quarter_of = |builder: &mut Builder, value: Value, more: u64| {
        let more = builder.binary_with_constant(Binary::Add, value, more);
        builder.binary_with_constant(Binary::ShiftRightUnsigned, more, 2)
    };
    let negated = builder.pure(Instruction::Unary(Unary::Negate, count), Type::INDEX);
    let missing = builder.binary_with_constant(Binary::And, negated, 3);
    let filled = (1..=3).fold(bits, |bits, more| {
        let one_if_missing = quarter_of(builder, missing, more);
        let carried = builder.binary(Binary::Add, bits, one_if_missing);
        builder.binary(Binary::Or, bits, carried)
    });
    (filled, quarter_of(builder, count, 3))
}

fn word_of(builder: &mut Builder, bytes: [Value; STEPS_IN_A_WORD]) -> Value {
    let placed = bytes.into_iter().zip((0..).step_by(8)).map(|(byte, shift)| {
        let wide = builder.cast(Cast::ZeroExtend, byte, Type::new(Lane::I32, 1));
        builder.binary_with_constant(Binary::ShiftLeft, wide, shift)
    });
    placed.collect_vec().into_iter().tree_reduce(|a, b| builder.binary(Binary::Or, a, b)).expect("a byte")
}

/// Undoes the order of [`Emitter::words_of_rows`].
fn in_order_of_columns(builder: &mut Builder, [a, b, c, d]: [Value; STEPS_IN_A_WORD]) -> [Value; STEPS_IN_A_WORD] {
    let (lanes, words) = (builder.type_of(a).lanes, BLOCK_BYTES / 4);
    let [low, high] = [[a, b], [c, d]].map(|[a, b]| builder.shuffle(a, b, (0..2 * lanes).collect()));
    let place = |column: u16| column % BLOCK_BYTES / words * lanes + column / BLOCK_BYTES * words + column % words;
    array::from_fn(|point| {
        builder.shuffle(low, high, (0..lanes).map(|lane| place(point as u16 * lanes + lane)).collect())
    })
}
