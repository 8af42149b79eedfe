//! The operators on floats. Minima and maxima are comparisons, since Vulkan's own may drop a NaN.

use rspirv::spirv::{GlslStd450Op, Op};
use tosa_aot_ir::scalar::{BinaryOp, Comparison, UnaryOp};
use tosa_aot_ir::{DType, Scalar};

use super::Emitter;
use crate::spirv::{Type, Value};

impl Emitter<'_> {
    pub(super) fn float_unary(&mut self, op: UnaryOp, x: Value) -> Value {
        let function = match op {
            UnaryOp::Negate => return self.shader.pure(Op::FNegate, x.ty, &[x]),
            UnaryOp::Abs => return self.magnitude(x),
            UnaryOp::Floor => GlslStd450Op::Floor,
            UnaryOp::Ceil => GlslStd450Op::Ceil,
            UnaryOp::RoundToZero => GlslStd450Op::Trunc,
            UnaryOp::RoundToEven => GlslStd450Op::RoundEven,
            UnaryOp::Sqrt => GlslStd450Op::Sqrt,
            _ => panic!("{op:?} of a float reached the emitter"),
        };
        self.shader.library(function, &[x])
    }

    /// By the core instructions, which must keep NaNs and infinities. After `FAbs`, NVIDIA's driver takes `|x| >= 0` to
    /// hold even for a NaN, and after a mask on the sign bit, lavapipe gets an infinity wrong.
    fn magnitude(&mut self, x: Value) -> Value {
        let zero = self.constant(Scalar::zero(float_dtype(x)));
        // Either zero gives 0 this way, where a negation would give -0 for one of them.
        let (negated, flips) =
            (self.shader.pure(Op::FSub, x.ty, &[zero, x]), self.float_compare(Comparison::LessEqual, x, zero));
        self.shader.select(flips, negated, x)
    }

    /// Each operand comes with its value, if it is a constant.
    pub(super) fn float_binary(&mut self, op: BinaryOp, operands: [(Value, Option<Scalar>); 2]) -> Value {
        let [(a, _), (b, _)] = operands;
        let instruction = match op {
            BinaryOp::Add => Op::FAdd,
            BinaryOp::Sub => Op::FSub,
            BinaryOp::Mul => Op::FMul,
            BinaryOp::Div => Op::FDiv,
            _ => {
                let number = |side: usize| operands[side].1.filter(|constant| !constant.to_f64().is_nan());
                return match (number(0), number(1)) {
                    (_, Some(limit)) => self.limited(op, a, limit),
                    (Some(limit), _) => self.limited(op, b, limit),
                    _ => self.extremum(op, a, b),
                };
            }
        };
        self.shader.pure(instruction, a.ty, &[a, b])
    }

    pub(super) fn float_compare(&mut self, comparison: Comparison, a: Value, b: Value) -> Value {
        let instruction = match comparison {
            Comparison::Equal => Op::FOrdEqual,
            Comparison::NotEqual if a == b => return self.shader.pure(Op::IsNan, Type::Bool, &[a]),
            Comparison::NotEqual => Op::FUnordNotEqual,
            Comparison::Less => Op::FOrdLessThan,
            Comparison::LessEqual => Op::FOrdLessThanEqual,
            Comparison::Greater => Op::FOrdGreaterThan,
            Comparison::GreaterEqual => Op::FOrdGreaterThanEqual,
        };
        self.shader.pure(instruction, Type::Bool, &[a, b])
    }

    /// A minimum or maximum with a number takes one comparison.
    fn limited(&mut self, op: BinaryOp, x: Value, limit: Scalar) -> Value {
        let (is_max, bound) = (is_maximum(op), self.constant(limit));
        let ordered = |a, b| if is_max { (a, b) } else { (b, a) };
        // Of two zeros, the limit is the result unless it is the one that loses.
        let loses_ties = limit.to_f64() == 0.0 && limit.to_f64().is_sign_negative() == is_max;
        if ignores_nans(op) {
            let (high, low) = ordered(x, bound);
            let keeps = self.float_compare(Comparison::Greater, high, low);
            return self.shader.select(keeps, x, bound);
        }
        let (high, low) = ordered(bound, x);
        let yields =
            self.float_compare(if loses_ties { Comparison::Greater } else { Comparison::GreaterEqual }, high, low);
        self.shader.select(yields, bound, x)
    }

    fn extremum(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let wins = self.float_compare(if is_maximum(op) { Comparison::Greater } else { Comparison::Less }, a, b);
        let watched = if ignores_nans(op) { b } else { a };
        let is_nan = self.float_compare(Comparison::NotEqual, watched, watched);
        let is_first = self.shader.either(wins, is_nan);
        let loose = self.shader.select(is_first, a, b);
        if !matches!(op, BinaryOp::Min | BinaryOp::Max) {
            return loose;
        }
        // Equal floats differ at most in the sign of a zero.
        let dtype = float_dtype(a);
        let [a_bits, b_bits] = [a, b].map(|x| self.encode(x, dtype));
        let join = if op == BinaryOp::Max { BinaryOp::And } else { BinaryOp::Or };
        let bits = self.binary(join, dtype.unsigned_storage(), a_bits, b_bits);
        let (is_tie, tied) = (self.float_compare(Comparison::Equal, a, b), self.decode(bits, dtype));
        self.shader.select(is_tie, tied, loose)
    }
}

fn float_dtype(x: Value) -> DType {
    if x.ty == Type::Single { DType::F32 } else { DType::F64 }
}

pub fn is_maximum(op: BinaryOp) -> bool {
    match op {
        BinaryOp::Max | BinaryOp::MaxLoose | BinaryOp::MaxNumber => true,
        BinaryOp::Min | BinaryOp::MinLoose | BinaryOp::MinNumber => false,
        _ => panic!("{op:?} of floats reached the emitter"),
    }
}

pub fn ignores_nans(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::MinNumber | BinaryOp::MaxNumber)
}
