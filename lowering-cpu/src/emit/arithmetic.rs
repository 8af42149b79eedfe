//! The instructions for each scalar operation that expansion leaves.

use tosa_aot_ir::scalar::{BinaryOp, UnaryOp};
use tosa_aot_ir::{DType, Scalar};
use tosa_aot_ir_cpu::loops::{Binary, Cast, Comparison, Instruction, Lane, Type, Unary, Value};

use super::Emitter;
use super::evaluate::is_extremum;

pub fn lane_of(dtype: DType) -> Lane {
    match dtype {
        DType::Bool => Lane::Bool,
        DType::F32 => Lane::F32,
        DType::F64 => Lane::F64,
        _ => Lane::integer(8 * dtype.bytes() as u32),
    }
}

impl Emitter<'_> {
    pub(super) fn constant(&mut self, value: Scalar) -> Value {
        self.builder.constant(value.bits, Type::new(lane_of(value.dtype), 1))
    }

    pub(super) fn cast(&mut self, cast: Cast, value: Value, lane: Lane) -> Value {
        self.builder.cast(cast, value, self.builder.type_of(value).with_lane(lane))
    }

    pub(super) fn unary(&mut self, op: UnaryOp, dtype: DType, a: Value) -> Value {
        let op = match op {
            UnaryOp::Abs if dtype.is_unsigned() => return a,
            UnaryOp::Rarely => return a,
            UnaryOp::Correction => return self.constant(Scalar::float(dtype, -0.0)),
            UnaryOp::Negate => Unary::Negate,
            UnaryOp::Abs => Unary::Abs,
            UnaryOp::Not => Unary::Not,
            UnaryOp::CountLeadingZeros => Unary::CountLeadingZeros,
            UnaryOp::CountOnes => Unary::CountOnes,
            UnaryOp::Floor => Unary::Floor,
            UnaryOp::Ceil => Unary::Ceil,
            UnaryOp::RoundToZero => Unary::RoundToZero,
            UnaryOp::RoundToEven => Unary::RoundToEven,
            UnaryOp::Sqrt => Unary::Sqrt,
            _ => panic!("{op:?} reached the emitter"),
        };
        self.builder.pure(Instruction::Unary(op, a), self.builder.type_of(a))
    }

    pub(super) fn binary(&mut self, op: BinaryOp, dtype: DType, a: Value, b: Value) -> Value {
        let [a, b] = self.builder.widen([a, b]);
        if let Some(ordered) = ordered_instruction(op).filter(|_| dtype.is_float()) {
            return self.builder.binary(ordered, a, b);
        }
        let plain = self.builder.binary(instruction_of(op, dtype), a, b);
        if !dtype.is_float() || !is_extremum(op) {
            return plain;
        }
        // The instruction gives `b` if either is NaN.
        let deciding = if drops_nan(op) { b } else { a };
        let is_nan = self.compare(Comparison::NotEqual, dtype, deciding, deciding);
        self.builder.select(is_nan, a, plain)
    }

    /// As [`Self::binary`], where `number` is not NaN.
    pub(super) fn binary_with_number(&mut self, op: BinaryOp, a: Value, number: Scalar) -> Value {
        let (dtype, b) = (number.dtype, self.constant(number));
        if ordered_instruction(op).is_some() && dtype.is_float() && number.to_f64() == 0.0 {
            return self.binary(op, dtype, a, b);
        }
        let [a, b] = self.builder.widen([a, b]);
        let (left, right) = if is_extremum(op) && !drops_nan(op) { (b, a) } else { (a, b) };
        self.builder.binary(instruction_of(op, dtype), left, right)
    }

    pub(super) fn compare(&mut self, comparison: Comparison, dtype: DType, a: Value, b: Value) -> Value {
        let [left, right] = self.builder.widen([a, b]).map(|operand| self.stored_form(operand));
        let compare = Instruction::Compare { comparison, signed: dtype.is_signed(), left, right };
        self.builder.pure(compare, self.builder.type_of(left).with_lane(Lane::Bool))
    }

    pub(super) fn convert(&mut self, value: Value, from: DType, to: DType) -> Value {
        if to == DType::Bool {
            let zero = self.constant(Scalar::zero(from));
            return self.compare(Comparison::NotEqual, from, value, zero);
        }
        let cast = match (from.is_float(), to.is_float()) {
            (true, true) if from == DType::F16 => Cast::HalfToFloat,
            (true, true) if to == DType::F16 => Cast::FloatToHalf,
            (true, true) => Cast::Float,
            (false, true) if from == DType::U64 => Cast::UnsignedToFloat,
            (false, true) => Cast::SignedToFloat,
            (false, false) if lane_of(to).bits() < lane_of(from).bits() => Cast::Wrap,
            (false, false) if from.is_signed() => Cast::SignExtend,
            (false, false) => Cast::ZeroExtend,
            (true, false) => panic!("a conversion from {from} to {to} reached the emitter"),
        };
        self.cast(cast, value, lane_of(to))
    }

    /// A `Bool` as a byte, and anything else as it is.
    pub(super) fn stored_form(&mut self, value: Value) -> Value {
        if self.builder.type_of(value).lane == Lane::Bool {
            self.cast(Cast::ZeroExtend, value, Lane::I8)
        } else {
            value
        }
    }
}

fn drops_nan(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::MinNumber | BinaryOp::MaxNumber)
}

/// That for floats, where the operator tells the zeros apart.
fn ordered_instruction(op: BinaryOp) -> Option<Binary> {
    match op {
        BinaryOp::Min => Some(Binary::MinOrdered),
        BinaryOp::Max => Some(Binary::MaxOrdered),
        _ => None,
    }
}

fn instruction_of(op: BinaryOp, dtype: DType) -> Binary {
    use BinaryOp::*;
    match (op, dtype.is_unsigned()) {
        (Mul | Min | MinNumber, _) if dtype == DType::Bool => Binary::And,
        (Max | MaxNumber, _) if dtype == DType::Bool => Binary::Or,
        (Add | Sub, _) if dtype == DType::Bool => Binary::Xor,
        (Add, _) => Binary::Add,
        (Sub, _) => Binary::Sub,
        (Mul, _) => Binary::Mul,
        (Div, false) => Binary::Div,
        (Div, true) => Binary::DivUnsigned,
        (Min | MinNumber, false) => Binary::Min,
        (Min | MinNumber, true) => Binary::MinUnsigned,
        (Max | MaxNumber, false) => Binary::Max,
        (Max | MaxNumber, true) => Binary::MaxUnsigned,
        (MinLoose, _) => Binary::Min,
        (MaxLoose, _) => Binary::Max,
        (And, _) => Binary::And,
        (Or, _) => Binary::Or,
        (Xor, _) => Binary::Xor,
        (ShiftLeft, _) => Binary::ShiftLeft,
        (ShiftRight, false) => Binary::ShiftRightSigned,
        (ShiftRight, true) => Binary::ShiftRightUnsigned,
        (Rem | Pow | Atan2, _) => panic!("{op:?} reached the emitter"),
    }
}
