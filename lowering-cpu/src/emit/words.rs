//! The words of a depthwise convolution of bytes. Each lane's word holds one channel of a column of taps.
//!
//! One register of bytes holds the channels of four vectors, so those are made together:
//!
//! ```text
//! row 0   a0 a1 a2 ..          a0 b0 a1 b1 ..          a0 b0 c0 c0  a1 b1 c1 c1 ..
//! row 1   b0 b1 b2 ..    ->    c0 c0 c1 c1 ..    ->    and three more vectors
//! row 2   c0 c1 c2 ..
//! ```
//!
//! The next results along the row need most of the same columns, so the loop carries those words on.

use std::collections::BTreeMap;
use std::iter::once;

use itertools::Itertools;
use tosa_aot_ir::linalg::DimId;
use tosa_aot_ir::{DType, ceil_div};
use tosa_aot_ir_cpu::loops::{Active, Cast, Instruction, Lane, Motion, Type, Value};

use super::{Cursor, Emitter, LoopBody, Point};
use crate::nest::ReferenceId;
use crate::schedule::{Sliding, VECTORS_OF_WORDS};

/// Instructions interleave within blocks of so many bytes.
pub(super) const BLOCK_BYTES: u16 = 16;

/// A vector of words, by where its first tap lies from the corner of the current block, and by its active lanes.
type Place = (i64, u16);

/// Those of the current block of a [`Sliding`] loop.
pub type Words = BTreeMap<Place, Value>;

impl<'a> Emitter<'a> {
    pub(super) fn word(&mut self, bytes: [ReferenceId; 4], point: &Point) -> Value {
        let known = self.words.get(&self.place_of_word(bytes, point)).copied();
        known.unwrap_or_else(|| self.single_word(bytes, point))
    }

    /// The innermost loop of the results.
    pub(super) fn sliding_loop(&mut self, Sliding { dim, bytes }: Sliding, inner: &[DimId], body: &LoopBody<'a, '_>) {
        // A last block of few channels takes more pixels instead.
        let channel = self.plan.vector.expect("channels");
        let vectors = |channels: i64| ceil_div(channels, self.plan.lanes);
        let size = self.plan.unroll[dim] * (vectors(self.plan.unroll[channel]) / vectors(self.cursors[channel].size));
        let range = self.ranges[dim].clone();
        let (count, rest) = ((range.end - range.start) / size, (range.end - range.start) % size);

        if count > 0 {
            self.cursors[dim] = Cursor { start: range.start, size, count: 1, ..Cursor::default() };
            let (needed, advance) = (self.needed_words(bytes), self.nest.references[bytes[0]].advance(dim, size));
            let next = |&(offset, active): &Place| (offset + advance, active);
            let mut carried = needed.clone();
            carried.retain(|place, _| needed.contains_key(&next(place)));
            self.make_words(bytes, &carried);

            let open = self.builder.open_loop(count, self.words.values().copied().collect());
            self.cursors[dim] = Cursor { index: Some(open.index), count, ..self.cursors[dim] };
            self.words = carried.keys().copied().zip(open.current.clone()).collect();
            self.make_words(bytes, &needed);
            self.loops(inner, Vec::new(), body);
            let passed_on = carried.keys().map(|place| self.words[&next(place)]).collect();
            self.words = carried.into_keys().zip(self.builder.close_loop(open, passed_on)).collect();
        }
        if rest > 0 {
            self.cursors[dim] = Cursor { start: range.end - rest, size: rest, count: 1, ..Cursor::default() };
            let needed = self.needed_words(bytes);
            self.make_words(bytes, &needed);
            self.loops(inner, Vec::new(), body);
        }
        self.words.clear();
        self.cursors[dim] = Cursor::default();
    }

    fn place_of_word(&self, bytes: [ReferenceId; 4], point: &Point) -> Place {
        (self.nest.references[bytes[0]].position.evaluate(&point.offsets), point.active)
    }

    /// For the current block of results, and all its taps.
    fn needed_words(&mut self, bytes: [ReferenceId; 4]) -> BTreeMap<Place, Point> {
        let outside = self.cursors.clone();
        self.nest.dims.reductions().for_each(|dim| self.cursors[dim].size = self.nest.dims[dim].extent);
        let points = self.points(&self.plan.order);
        self.cursors = outside;
        points.into_iter().map(|point| (self.place_of_word(bytes, &point), point)).collect()
    }

    /// Those that are not known yet.
    fn make_words(&mut self, bytes: [ReferenceId; 4], needed: &BTreeMap<Place, Point>) {
        let lanes = self.lanes();
        for (&place @ (offset, active), point) in needed {
            let is_missing = |place: &Place| needed.contains_key(place) && !self.words.contains_key(place);
            if !is_missing(&place) {
                continue;
            }
            let following = (1..VECTORS_OF_WORDS).map(|vector| (offset + vector * self.plan.lanes, lanes));
            let following = following.take_while(|next| active == lanes && is_missing(next));
            let together = once(place).chain(following).collect_vec();
            let words = match together.len() {
                1 => vec![self.single_word(bytes, point)],
                count => self.neighboring_words(bytes, point, 1 << count.ilog2()),
            };
            self.words.extend(together.into_iter().zip(words));
        }
    }

    /// Interleaves four vectors of bytes.
    fn single_word(&mut self, bytes: [ReferenceId; 4], point: &Point) -> Value {
        let lanes = self.lanes();
        let vectors = bytes.map(|own| {
            let loaded = self.load(own, point, DType::U8);
            self.builder.splat(loaded, lanes)
        });
        let [low, high] = [0, 2].map(|at| self.builder.shuffle(vectors[at], vectors[at + 1], (0..2 * lanes).collect()));
        let source = |byte: u16| bytes.iter().position(|&own| own == bytes[usize::from(byte)]).expect("itself") as u16;
        let words = self.builder.shuffle(low, high, (0..4 * lanes).map(|at| source(at % 4) * lanes + at / 4).collect());
        self.builder.cast(Cast::Bits, words, Type::new(Lane::I32, lanes))
    }

    /// Two or four vectors: that of a point, and those whose bytes follow its own.
    fn neighboring_words(&mut self, bytes: [ReferenceId; 4], point: &Point, count: u16) -> Vec<Value> {
        let ty = Type::new(Lane::I32, self.lanes());
        let (loaded, blocks) = (ty.with_lanes(count * ty.lanes / 4), 4 * ty.lanes / BLOCK_BYTES);
        let rows = bytes.map(|own| {
            let address = self.address(own, point);
            let row = self.builder.load(Instruction::Load { address, lanes: Active::All }, loaded, Motion::Shared);
            // Each block then has four channels of each vector.
            self.builder.shuffle(row, row, (0..ty.lanes).map(|at| at % count * blocks + at / 4).collect())
        });
        self.words_of_rows(rows)[..count.into()].to_vec()
    }

    /// A word for each column of four registers of bytes. The first vector has the first four columns of each block, and
    /// so on.
    pub(super) fn words_of_rows(&mut self, [a, b, c, d]: [Value; 4]) -> [Value; 4] {
        let ty = Type::new(Lane::I32, self.lanes());
        let [first, second] = [[a, b], [c, d]].map(|rows| self.interleave_blocks(rows, Lane::I8));
        let [low, high] = [0, 1].map(|half| self.interleave_blocks([first[half], second[half]], Lane::I16));
        [low[0], low[1], high[0], high[1]].map(|own| self.builder.cast(Cast::Bits, own, ty))
    }

    /// Takes elements of two vectors in turn: from the lower half of each block, and then from the upper.
    fn interleave_blocks(&mut self, vectors: [Value; 2], lane: Lane) -> [Value; 2] {
        let ty = Type::new(lane, (self.builder.type_of(vectors[0]).bits() / lane.bits()) as u16);
        let [first, second] = vectors.map(|own| self.builder.cast(Cast::Bits, own, ty));
        let block = BLOCK_BYTES * 8 / lane.bits() as u16;
        [0, block / 2].map(|half| {
            let pick = |at: u16| at % 2 * ty.lanes + at / block * block + half + at % block / 2;
            self.builder.shuffle(first, second, (0..ty.lanes).map(pick).collect())
        })
    }
}
