//! Integers of 64 bits, as pairs of words. Many mobile GPUs lack the type, and the others compute it so anyway.
//!
//! Only a division, and a conversion from a float, take the device's own.

use rspirv::spirv::{GlslStd450Op, Op};
use tosa_aot_ir::scalar::{BinaryOp, Comparison, UnaryOp, two_to};
use tosa_aot_ir::{DType, Scalar};

use super::Emitter;
use crate::spirv::{Type, Value};

impl Emitter<'_> {
    fn halves(&mut self, x: Value) -> [Value; 2] {
        [0, 1].map(|half| self.shader.part(x, half))
    }

    pub(super) fn long_unary(&mut self, op: UnaryOp, x: Value) -> Value {
        let ([low, high], zero) = (self.halves(x), self.constant(Scalar::zero(DType::I64)));
        let count = match op {
            UnaryOp::Not => {
                let flipped = [low, high].map(|half| self.shader.bit_xor(half, -1));
                return self.shader.vector(&flipped);
            }
            UnaryOp::Negate => return self.long_binary(BinaryOp::Sub, DType::I64, zero, x),
            UnaryOp::Abs => {
                let (is_negative, negated) = (self.shader.less(high, 0), self.long_unary(UnaryOp::Negate, x));
                return self.shader.select(is_negative, negated, x);
            }
            UnaryOp::CountOnes => {
                let [of_low, of_high] = [low, high].map(|half| self.unary(op, DType::U32, half));
                self.shader.add(of_low, of_high)
            }
            UnaryOp::CountLeadingZeros => {
                let [of_low, of_high] = [low, high].map(|half| self.unary(op, DType::U32, half));
                let (is_short, longer) = (self.shader.equal(high, 0), self.shader.add(of_low, 32));
                self.shader.select(is_short, longer, of_high)
            }
            _ => panic!("{op:?} of an integer reached the emitter"),
        };
        self.convert(count, DType::U32, DType::U64)
    }

    pub(super) fn long_binary(&mut self, op: BinaryOp, dtype: DType, a: Value, b: Value) -> Value {
        use BinaryOp::*;
        let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
        let halves = match op {
            And | Or | Xor => [(a_low, b_low), (a_high, b_high)].map(|(a, b)| self.binary(op, DType::U32, a, b)),
            Add | Sub => {
                let [low, high] = [(a_low, b_low), (a_high, b_high)].map(|(a, b)| self.binary(op, DType::U32, a, b));
                let wraps = if op == Add { self.shader.below(low, a_low) } else { self.shader.below(a_low, b_low) };
                let carry = self.shader.select(wraps, 1, 0);
                [low, self.binary(op, DType::U32, high, carry)]
            }
            Mul => self.long_product([a_low, a_high], [b_low, b_high]),
            ShiftLeft | ShiftRight => self.long_shift(op, dtype, [a_low, a_high], b_low),
            Div => {
                let operands = [a, b].map(|x| self.shader.bitcast(x, Type::Long));
                let quotient =
                    self.shader.pure(if dtype.is_signed() { Op::SDiv } else { Op::UDiv }, Type::Long, &operands);
                return self.shader.bitcast(quotient, a.ty);
            }
            _ => {
                let is_less = self.long_compare(Comparison::Less, dtype, a, b);
                let (if_less, otherwise) = if super::floats::is_maximum(op) { (b, a) } else { (a, b) };
                return self.shader.select(is_less, if_less, otherwise);
            }
        };
        self.shader.vector(&halves)
    }

    fn long_product(&mut self, a: [Value; 2], b: [Value; 2]) -> [Value; 2] {
        // A rescale multiplies two words that were extended.
        if [a, b].into_iter().all(|[low, high]| self.shader.shift_right_signed(low, 31) == high) {
            return self.shader.multiply_wide(a[0], b[0], true);
        }
        let [low, carried] = self.shader.multiply_wide(a[0], b[0], false);
        let crossed = [(a[0], b[1]), (a[1], b[0])].map(|(a, b)| self.shader.multiply(a, b));
        [low, crossed.into_iter().fold(carried, |sum, term| self.shader.add(sum, term))]
    }

    fn long_shift(&mut self, op: BinaryOp, dtype: DType, [low, high]: [Value; 2], count: Value) -> [Value; 2] {
        let (word_bit, within) = (self.shader.bit_and(count, 32), self.shader.bit_and(count, 31));
        let (is_far, rest) = (self.shader.differs(word_bit, 0), self.shader.subtract(31, within));
        // Bits leave the `giver` for the `taker`. They cross in two shifts, since one by 32 is undefined.
        let (giver, taker, back) = match op {
            BinaryOp::ShiftLeft => (low, high, BinaryOp::ShiftRight),
            _ => (high, low, BinaryOp::ShiftLeft),
        };
        let is_signed = op == BinaryOp::ShiftRight && dtype.is_signed();
        let given = self.binary(op, if is_signed { DType::I32 } else { DType::U32 }, giver, within);
        let one = self.shader.word(1);
        let crossing = [one, rest].into_iter().fold(giver, |bits, count| self.binary(back, DType::U32, bits, count));
        let kept = self.binary(op, DType::U32, taker, within);
        let taken = self.shader.bit_or(kept, crossing);
        let emptied = if is_signed { self.shader.shift_right_signed(high, 31) } else { self.shader.word(0) };
        let (giver, taker) = (self.shader.select(is_far, emptied, given), self.shader.select(is_far, given, taken));
        if op == BinaryOp::ShiftLeft { [giver, taker] } else { [taker, giver] }
    }

    /// For `Equal` and `Less`.
    pub(super) fn long_compare(&mut self, comparison: Comparison, dtype: DType, a: Value, b: Value) -> Value {
        let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
        let (is_tie, by_low) = (self.shader.equal(a_high, b_high), self.compare(comparison, DType::U32, a_low, b_low));
        if comparison == Comparison::Equal {
            return self.shader.both(is_tie, by_low);
        }
        let by_high = self.compare(comparison, if dtype.is_signed() { DType::I32 } else { DType::U32 }, a_high, b_high);
        self.shader.select(is_tie, by_low, by_high)
    }

    /// It rounds once.
    pub(super) fn long_to_float(&mut self, x: Value, from: DType, to: DType) -> Value {
        let [low, high] = self.halves(x);
        if to == DType::F64 {
            let high = self.convert(high, if from.is_signed() { DType::I32 } else { DType::U32 }, to);
            let (low, unit) = (self.convert(low, DType::U32, to), self.constant(Scalar::float(to, two_to(32))));
            let raised = self.binary(BinaryOp::Mul, to, high, unit);
            return self.binary(BinaryOp::Add, to, raised, low);
        }
        if from.is_signed() {
            let magnitude = self.long_unary(UnaryOp::Abs, x);
            let magnitude = self.long_to_float(magnitude, DType::U64, to);
            let (is_negative, negated) = (self.shader.less(high, 0), self.float_unary(UnaryOp::Negate, magnitude));
            return self.shader.select(is_negative, negated, magnitude);
        }
        // The leading word decides the rounding, but for a tie, which any bit after it breaks.
        let highest = self.shader.library(GlslStd450Op::FindUMsb, &[high]);
        let dropped = self.shader.add(highest, 1);
        let leading = self.long_shift(BinaryOp::ShiftRight, from, [low, high], dropped);
        let [restored, _] = self.long_shift(BinaryOp::ShiftLeft, from, leading, dropped);
        let is_inexact = self.shader.differs(restored, low);
        let sticky = self.shader.select(is_inexact, 1, 0);
        let leading = self.shader.bit_or(leading[0], sticky);
        let exponent = self.shader.add(dropped, to.exponent_bias());
        let power = self.shader.shift_left(exponent, to.fraction_bits());
        let (leading, power) = (self.convert(leading, DType::U32, to), self.decode(power, to));
        self.binary(BinaryOp::Mul, to, leading, power)
    }
}
