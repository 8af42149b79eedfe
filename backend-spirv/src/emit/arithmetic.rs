//! The operators of a body, for each type. An integer of up to 32 bits is a word, extended by its signedness.

use rspirv::spirv::{GlslStd450Op, Op};
use tosa_aot_ir::scalar::{BinaryOp, Comparison, UnaryOp};
use tosa_aot_ir::{DType, Scalar};

use super::Emitter;
use crate::spirv::{Type, Value};

pub fn type_of(dtype: DType) -> Type {
    match dtype {
        DType::Bool => Type::Bool,
        DType::F32 => Type::Single,
        DType::F64 => Type::Double,
        _ if dtype.bytes() == 8 => Type::Words(2),
        _ => Type::Word,
    }
}

impl Emitter<'_> {
    pub(super) fn constant(&mut self, value: Scalar) -> Value {
        match type_of(value.dtype) {
            Type::Bool => self.shader.bool(value.bits != 0),
            Type::Word => self.shader.word(value.to_i64()),
            Type::Words(_) => {
                let halves = [0, 32].map(|shift| self.shader.word(value.to_i64() >> shift));
                self.shader.vector(&halves)
            }
            float => self.shader.float(float, value.bits),
        }
    }

    /// The value that the low bits of a word, or two whole words, stand for in memory.
    pub(super) fn decode(&mut self, bits: Value, dtype: DType) -> Value {
        let unused = 32 - 8 * dtype.bytes() as i64;
        match type_of(dtype) {
            Type::Bool => {
                let byte = self.shader.bit_and(bits, 0xff);
                self.shader.differs(byte, 0)
            }
            Type::Word if dtype.is_signed() => {
                let raised = self.shader.shift_left(bits, unused);
                self.shader.shift_right_signed(raised, unused)
            }
            Type::Word => self.shader.bit_and(bits, i64::from(u32::MAX >> unused)),
            other => self.shader.bitcast(bits, other),
        }
    }

    /// What memory holds for a value, with zeros above it.
    pub(super) fn encode(&mut self, value: Value, dtype: DType) -> Value {
        match dtype.bytes() {
            _ if dtype == DType::Bool => self.shader.select(value, 1, 0),
            8 => self.shader.bitcast(value, Type::Words(2)),
            4 => self.shader.bitcast(value, Type::Word),
            _ => self.decode(value, dtype.unsigned_storage()),
        }
    }

    pub(super) fn unary(&mut self, op: UnaryOp, dtype: DType, x: Value) -> Value {
        let word = match (op, x.ty) {
            (UnaryOp::Rarely, _) => return x,
            (_, Type::Single | Type::Double) => return self.float_unary(op, x),
            (_, Type::Words(_)) => return self.long_unary(op, x),
            (UnaryOp::Not, Type::Bool) => return self.shader.not(x),
            (UnaryOp::Not, _) => self.shader.bit_xor(x, -1),
            (UnaryOp::Negate, _) => self.shader.subtract(0, x),
            (UnaryOp::Abs, _) => self.shader.library(GlslStd450Op::SAbs, &[x]),
            (UnaryOp::CountOnes, _) => {
                let bits = self.encode(x, dtype);
                self.shader.pure(Op::BitCount, Type::Word, &[bits])
            }
            (UnaryOp::CountLeadingZeros, _) => {
                let bits = self.encode(x, dtype);
                let highest = self.shader.library(GlslStd450Op::FindUMsb, &[bits]);
                self.shader.subtract(i64::from(dtype.bits()) - 1, highest)
            }
            _ => panic!("{op:?} of {dtype} reached the emitter"),
        };
        self.decode(word, dtype)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, dtype: DType, a: Value, b: Value) -> Value {
        use BinaryOp::*;
        let (shader, is_signed) = (&mut self.shader, dtype.is_signed());
        let word = match (op, a.ty) {
            (_, Type::Single | Type::Double) => return self.float_binary(op, [(a, None), (b, None)]),
            (_, Type::Words(_)) => return self.long_binary(op, dtype, a, b),
            (And | Min | MinLoose, Type::Bool) => return shader.both(a, b),
            (Or | Max | MaxLoose, Type::Bool) => return shader.either(a, b),
            (Xor, Type::Bool) => return shader.pure(Op::LogicalNotEqual, Type::Bool, &[a, b]),
            (Add, _) => shader.add(a, b),
            (Sub, _) => shader.subtract(a, b),
            (Mul, _) => shader.multiply(a, b),
            (ShiftLeft, _) => shader.shift_left(a, b),
            // The rest cannot leave their type.
            (Div, _) => return shader.pure(if is_signed { Op::SDiv } else { Op::UDiv }, Type::Word, &[a, b]),
            (And, _) => return shader.bit_and(a, b),
            (Or, _) => return shader.bit_or(a, b),
            (Xor, _) => return shader.bit_xor(a, b),
            (ShiftRight, _) => {
                return if is_signed { shader.shift_right_signed(a, b) } else { shader.shift_right(a, b) };
            }
            (Min | MinLoose | MinNumber, _) => {
                return shader.library(if is_signed { GlslStd450Op::SMin } else { GlslStd450Op::UMin }, &[a, b]);
            }
            (Max | MaxLoose | MaxNumber, _) => {
                return shader.library(if is_signed { GlslStd450Op::SMax } else { GlslStd450Op::UMax }, &[a, b]);
            }
            (Rem | Pow | Atan2, _) => panic!("{op:?} reached the emitter"),
        };
        self.decode(word, dtype)
    }

    pub(super) fn compare(&mut self, comparison: Comparison, dtype: DType, a: Value, b: Value) -> Value {
        use Comparison::*;
        let opposite = match (comparison, a.ty) {
            (_, Type::Single | Type::Double) => return self.float_compare(comparison, a, b),
            (_, Type::Bool) => {
                let [a, b] = [a, b].map(|x| self.encode(x, dtype));
                return self.compare(comparison, DType::U8, a, b);
            }
            (Greater, _) => return self.compare(Less, dtype, b, a),
            (LessEqual, _) => self.compare(Less, dtype, b, a),
            (GreaterEqual, _) => self.compare(Less, dtype, a, b),
            (NotEqual, _) => self.compare(Equal, dtype, a, b),
            (Equal | Less, Type::Words(_)) => return self.long_compare(comparison, dtype, a, b),
            (Equal, _) => return self.shader.equal(a, b),
            (Less, _) => return if dtype.is_signed() { self.shader.less(a, b) } else { self.shader.below(a, b) },
        };
        self.shader.not(opposite)
    }

    /// A float that becomes an integer is truncated, and must fit.
    pub(super) fn convert(&mut self, x: Value, from: DType, to: DType) -> Value {
        let target = type_of(to);
        match (x.ty, target) {
            _ if from == to => x,
            (_, Type::Bool) => {
                let zero = self.constant(Scalar::zero(from));
                self.compare(Comparison::NotEqual, from, x, zero)
            }
            (Type::Bool, _) => {
                let word = self.encode(x, from);
                self.convert(word, DType::U8, to)
            }
            (Type::Word, Type::Word) if holds_all(to, from) => x,
            (Type::Word, Type::Word) => self.decode(x, to),
            (Type::Word, Type::Words(_)) => {
                let high = if from.is_signed() { self.shader.shift_right_signed(x, 31) } else { self.shader.word(0) };
                self.shader.vector(&[x, high])
            }
            (Type::Word, _) => {
                self.shader.pure(if from.is_signed() { Op::ConvertSToF } else { Op::ConvertUToF }, target, &[x])
            }
            (Type::Words(_), Type::Word) => {
                let low = self.shader.part(x, 0);
                self.decode(low, to)
            }
            (Type::Words(_), Type::Words(_)) => x,
            (Type::Words(_), _) => self.long_to_float(x, from, to),
            (_, Type::Word) => self.shader.pure(Op::ConvertFToS, target, &[x]),
            (_, Type::Words(_)) => {
                let long = self.shader.pure(Op::ConvertFToS, Type::Long, &[x]);
                self.shader.bitcast(long, target)
            }
            _ => self.shader.pure(Op::FConvert, target, &[x]),
        }
    }
}

fn holds_all(outer: DType, inner: DType) -> bool {
    let (outer, inner) = (outer.integer_range(), inner.integer_range());
    outer.0 <= inner.0 && inner.1 <= outer.1
}
