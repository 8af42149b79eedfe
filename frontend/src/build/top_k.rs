//! The largest elements of each row, without a sort of the whole row.
//!
//! Each stage leaves fewer candidates: the best runs of the row, then exactly the largest keys, which alone are sorted.
//! A few of a short row are simply found one after another. Nothing branches on the data, so all runs in vectors.

use tosa_aot_ir::graph::{Extended, Formula, ReduceOp, Slices, ValueId, Window};
use tosa_aot_ir::{DType, Scalar, Size, ValueType, shape};

use super::axes::inverse;
use super::math::{self, integer_like, signed, total_order, unsigned};
use super::{Combine, GraphBuilder, Reduction};
use crate::error::{Result, refuse};

/// A sort of at most so many times the keys that are wanted costs less than a selection before it.
const MOST_SORTED_SHARE: i64 = 2;
/// Finding keys one after another is faster for up to so many.
const MOST_IN_TURN: i64 = 16;
/// The same for their number times the length of a row.
const MOST_VISITS_IN_TURN: i64 = 2560;

/// Some of each row's keys, in their order, and the index that each has in its row.
#[derive(Clone, Copy)]
struct Candidates {
    keys: ValueId,
    indices: ValueId,
}

impl GraphBuilder<'_> {
    /// The `count` largest elements along the last axis, and their indices.
    pub fn top_k(&mut self, operand: ValueId, count: impl Into<Size>) -> Result<Vec<ValueId>> {
        let (mut shape, count) = (self.shape(operand), count.into());
        let Some(length) = shape.pop().filter(|length| !count.is_below(0) && !length.is_below(count)) else {
            refuse!("cannot take the top {count} of a {}", self.ty(operand))
        };
        self.require_at_most(Size::ZERO, count)?;
        self.require_at_most(count, length)?;
        let (rows, last) = (shape.iter().product::<Size>(), shape.len());
        shape.push(count);
        if shape.contains(&Size::ZERO) {
            let values = self.splat(&shape[..], Scalar::zero(self.dtype(operand)))?;
            return Ok(vec![values, self.splat(shape, Scalar::zero(DType::I32))?]);
        }
        // Integers of odd widths take the type that they are stored in.
        let keys = self.elementwise([operand], |[x]| {
            let key = total_order(x);
            key.convert(integer_like(key.dtype(), key.dtype().integer_range().0 < 0))
        })?;
        let is_few =
            |&count: &i64| count == 1 || (count <= MOST_IN_TURN && length.most() <= MOST_VISITS_IN_TURN / count);
        if let Some(count) = count.as_fixed().filter(is_few) {
            let places = self.places_in_turn(keys, count)?;
            return Ok(vec![self.pick(operand, last, places)?, places]);
        }
        let (keys, rows) = (self.reshape(keys, [rows, length])?, self.reshape(operand, [rows, length])?);
        let candidates = self.top_candidates(keys, count)?;
        let Candidates { keys, indices } = self.select_largest(candidates, count)?;
        // The sort is stable, so of equal keys the lower index comes first.
        let dtype = self.dtype(keys);
        let before = Formula::new(&[dtype, dtype, DType::I32, DType::I32], |pair| pair[0].gt(pair[1]));
        let sorted = self.emit_extended(Extended::Sort { axis: 1, before }, &[keys, indices])?;
        let indices = self.slice_axis(sorted[1], 1, 0, count)?;
        let values = self.pick(rows, 1, indices)?;
        Ok(vec![self.reshape(values, &shape[..])?, self.reshape(indices, shape)?])
    }

    /// As [`Self::top_k`], but the two zeros are equal.
    pub fn greatest_elements(&mut self, operand: ValueId, count: impl Into<Size>) -> Result<[ValueId; 2]> {
        let keys = self.elementwise([operand], |[x]| if x.dtype().is_float() { x + 0 } else { x })?;
        let places = self.top_k(keys, count)?[1];
        Ok([self.pick(operand, self.rank(operand) - 1, places)?, places])
    }

    /// The places of the `count` largest keys along the last axis, by two passes for each: one finds the largest that
    /// is left, and one the first place that has it.
    fn places_in_turn(&mut self, keys: ValueId, count: i64) -> Result<ValueId> {
        let (shape, last) = (self.shape(keys), self.rank(keys) - 1);
        let [least, nowhere] = [self.dtype(keys).integer_range().0 as i64, i32::MAX.into()];
        let numbers = self.coordinates(DType::I32, &shape, last)?;
        // Each round reads the one before, so their places lie apart until the end.
        let rounds_first: Vec<_> = [last].into_iter().chain(0..last).collect();
        let (mut places, mut before) = (Vec::new(), None::<[ValueId; 2]>);
        for _ in 0..count {
            let left = match before {
                None => keys,
                Some([key, place]) => self.elementwise([keys, numbers, key, place], |[own, number, key, place]| {
                    (own.lt(key) | (own.eq(key) & number.gt(place))).select(own, least)
                })?,
            };
            let key = self.reduce_rows(math::maximum, left, least)?;
            // Of equal keys, those up to the place before have been taken.
            let taken = match before {
                None => self.splat(shape![], Scalar::int(DType::I32, -1))?,
                Some([earlier, place]) => {
                    self.elementwise([key, earlier, place], |[key, earlier, place]| key.eq(earlier).select(place, -1))?
                }
            };
            let found = self.elementwise([keys, numbers, key, taken], |[own, number, key, taken]| {
                (own.eq(key) & number.gt(taken)).select(number, nowhere)
            })?;
            let place = self.reduce_rows(math::minimum, found, nowhere)?;
            places.push(self.transpose(place, &rounds_first)?);
            before = Some([key, place]);
        }
        let rounds = self.concat(&places, 0)?;
        self.transpose(rounds, &inverse(&rounds_first))
    }

    /// Of integers, along the last axis, which keeps an extent of 1.
    fn reduce_rows(&mut self, combine: Combine, value: ValueId, identity: i64) -> Result<ValueId> {
        let (dtype, last) = (self.dtype(value), self.rank(value) - 1);
        let initial = self.splat(shape![], Scalar::int(dtype, identity))?;
        let combine = Formula::new(&[dtype; 2], |pair| combine(pair[0], pair[1]));
        let reduced = self.reduce(&Reduction::new(self, vec![value], vec![initial], combine)?, &[last])?[0];
        self.insert_axis(reduced, last)
    }

    /// Some of each row of `keys`, among them its `count` largest.
    ///
    /// Cut a row into runs, and those keys lie in the `count` runs whose maxima are largest. Runs of
    /// `√(length / count)` leave two selections among `√(length * count)` keys, in place of one of the whole row. Any
    /// length of run is right, so the bounds choose it.
    fn top_candidates(&mut self, keys: ValueId, count: Size) -> Result<Candidates> {
        const SHORTEST_RUN: i64 = 4;
        let (shape, dtype) = (self.shape(keys), self.dtype(keys));
        let (rows, length) = (shape[0], shape[1]);
        let run: i64 = 1 << (length.most() / count.most().max(1)).max(1).isqrt().ilog2();
        if run < SHORTEST_RUN || length.most() + run > i32::MAX.into() {
            return Ok(Candidates { keys, indices: self.iota(&ValueType::new(DType::I32, shape), 1)? });
        }
        // Padding loses every tie, since it comes last.
        let runs = length.ceil_div(run);
        let (padding, count) =
            (if length.varies() { Size::fixed(run - 1) } else { runs * run - length }, count.min(runs));
        let least = self.splat(shape![], Scalar::int(dtype, dtype.integer_range().0 as i64))?;
        let keys = self.pad_axis(keys, least, 1, [Size::ZERO, padding])?;
        let window = [1, run].map(|size| Window { size: size.into(), stride: size, dilation: 1 }).into();
        let combine = Formula::new(&[dtype; 2], |pair| pair[0].max(pair[1]));
        let maxima = self.emit_extended(Extended::Reduce { window, combine }, &[keys, least])?[0];
        let best = self.places_of_largest(maxima, count)?;

        let best = self.reshape(best, shape![rows, count, 1])?;
        let starts = self.elementwise([best], |[number]| number * run)?;
        let offsets = self.iota(&ValueType::new(DType::I32, [1, 1, run]), 2)?;
        let indices = self.elementwise([starts, offsets], |[start, offset]| start + offset)?;
        let slices = Slices { walks: vec![Some(0), Some(2)], started: vec![1] };
        let keys = self.gather(keys, &[starts], slices, shape![rows, count, run])?;
        let [keys, indices] = [keys, indices].map(|value| self.reshape(value, [rows, count * run]));
        Ok(Candidates { keys: keys?, indices: indices? })
    }

    /// Leaves the `count` largest, unless there are few more.
    fn select_largest(&mut self, all: Candidates, count: Size) -> Result<Candidates> {
        if self.shape(all.keys)[1].most() <= MOST_SORTED_SHARE * count.most() {
            return Ok(all);
        }
        let places = self.places_of_largest(all.keys, count)?;
        Ok(Candidates { keys: self.pick(all.keys, 1, places)?, indices: self.pick(all.indices, 1, places)? })
    }

    /// Where the `count` largest keys of each row lie, in rising order. Of equal keys, the first are taken.
    fn places_of_largest(&mut self, keys: ValueId, count: Size) -> Result<ValueId> {
        let (shape, least) = (self.shape(keys), self.key_of_rank(keys, count)?);
        let greater = self.elementwise([keys, least], |[key, least]| key.gt(least).convert(DType::I32))?;
        let equal = self.elementwise([keys, least], |[key, least]| key.eq(least).convert(DType::I32))?;
        let all_greater = self.reduce_keeping(ReduceOp::Sum, greater, &[1])?;
        let [greater, equal] = [greater, equal].map(|marks| self.running_sum(marks, 1, [false; 2]));
        let taken = self.elementwise([greater?, equal?, all_greater], |[greater, equal, all_greater]| {
            greater + equal.min(equal.lift(count) - all_greater)
        })?;

        // The place of each is the first by which more have been taken than come before it. Bisection finds that. A
        // probe past the end of a row reads its last count.
        let numbers = self.iota(&ValueType::new(DType::I32, [shape[0], count]), 1)?;
        let mut places = self.zeros(DType::I32, [shape[0], count])?;
        for step in (0..=shape[1].most().max(1).ilog2().min(i32::BITS - 2)).rev().map(|bit| 1i64 << bit) {
            let probes = self.elementwise([places], |[place]| place + (step - 1))?;
            let found = self.pick(taken, 1, probes)?;
            places = self.elementwise([places, found, numbers], |[place, found, number]| {
                found.gt(number).select(place, place + step)
            })?;
        }
        Ok(places)
    }

    /// The least of each row's `count` largest keys. Each pass over the row settles one bit of it, from the highest.
    fn key_of_rank(&mut self, keys: ValueId, count: Size) -> Result<ValueId> {
        let (rows, dtype) = (self.shape(keys)[0], self.dtype(keys));
        let (bits, first) = (integer_like(dtype, false), 1i64.wrapping_shl(dtype.bits() - 1));
        // A guess counts from the least key. Its lowest set bit is the one in doubt, so all passes share their code.
        let is_signed = dtype.integer_range().0 < 0;
        let as_key =
            |this: &mut Self, guess| this.elementwise([guess], |[x]| if is_signed { signed(x ^ first) } else { x });
        let mut guess = self.splat([rows, Size::ONE], Scalar::int(bits, first))?;
        for _ in 0..dtype.bits() {
            let bound = as_key(self, guess)?;
            let reaching = self.elementwise([keys, bound], |[key, bound]| key.ge(bound).convert(DType::I32))?;
            let reaching = self.reduce_keeping(ReduceOp::Sum, reaching, &[1])?;
            guess = self.elementwise([guess, reaching], |[guess, reaching]| {
                let doubtful = guess & unsigned(-signed(guess));
                reaching.ge(reaching.lift(count)).select(guess, guess ^ doubtful) | doubtful >> 1
            })?;
        }
        as_key(self, guess)
    }
}
