//! Operators that compute each element from the same element of their (broadcast) inputs.

use tosa_aot_ir::graph::{Op, ReduceOp};
use tosa_aot_ir::scalar::{BinaryOp, Comparison, NodeId, UnaryOp};
use tosa_aot_ir::{DType, TensorType};

use super::builder::{Builder, View};
use super::nest::{Nest, wide};
use super::reduce::binary_op;
use super::rescale::{quantize, rounded_product};

/// Up to this exponent, multiplying in `F32` keeps within the error that the specification allows `pow`.
const MAX_NARROW_EXPONENT: f64 = 4.0;
const MAX_MULTIPLIED_EXPONENT: f64 = 64.0;

pub(super) fn elementwise(builder: &mut Builder, op: &Op, inputs: &[View], ty: &TensorType) -> View {
    let mut nest = builder.nest(&ty.shape);
    let load = |input: &View| if input.ty.rank() > ty.rank() { nest.scalar(input) } else { nest.broadcast(input) };
    let operands: Vec<_> = inputs.iter().map(load).collect();
    let result = match op {
        Op::Negate if ty.dtype.is_integer() && ty.dtype.bits() < 32 => {
            let value = nest.centered(operands[0], operands[1], DType::I32);
            let negated = nest.unary(UnaryOp::Negate, value);
            quantize(&mut nest, negated, &inputs[2], ty.dtype, ty.dtype)
        }
        _ => compute(&mut nest, op, &operands, ty.dtype),
    };
    builder.emit(nest, result)
}

fn compute(nest: &mut Nest, op: &Op, operands: &[NodeId], dtype: DType) -> NodeId {
    let a = operands[0];
    if let Some(op) = as_unary(op) {
        return nest.unary(op, a);
    }
    if let Some(op) = as_binary(op, dtype) {
        return nest.binary(op, a, operands[1]);
    }
    match *op {
        Op::Equal => nest.compare(Comparison::Equal, a, operands[1]),
        Op::Greater => nest.compare(Comparison::Greater, a, operands[1]),
        Op::GreaterEqual => nest.compare(Comparison::GreaterEqual, a, operands[1]),
        Op::Select => nest.select(a, operands[1], operands[2]),
        Op::Clamp { min, max, nan_mode } => {
            let (min, max) = (nest.constant(min), nest.constant(max));
            let raised = nest.binary(binary_op(ReduceOp::Max(nan_mode), dtype), a, min);
            nest.binary(binary_op(ReduceOp::Min(nan_mode), dtype), raised, max)
        }
        Op::Reciprocal => reciprocal(nest, a),
        Op::Pow => power(nest, a, operands[1]),
        Op::Mul => multiply(nest, operands, dtype),
        Op::IntDiv => divide(nest, a, operands[1]),
        Op::ArithmeticRightShift { round } => arithmetic_shift(nest, a, operands[1], round),
        Op::LogicalRightShift => {
            let (value, count) = (nest.unsigned(a), nest.unsigned(operands[1]));
            let shifted = nest.binary(BinaryOp::ShiftRight, value, count);
            nest.bitcast(shifted, dtype)
        }
        Op::Cast if nest.dtype(a).is_float() && dtype.is_integer() => {
            let working = wide(nest.dtype(a));
            let value = nest.convert(a, working);
            let rounded = nest.unary(UnaryOp::RoundToEven, value);
            nest.convert(rounded, dtype)
        }
        Op::Cast => nest.convert(a, dtype),
        _ => unreachable!("{} is not elementwise", op.name()),
    }
}

fn as_unary(op: &Op) -> Option<UnaryOp> {
    Some(match op {
        Op::Abs => UnaryOp::Abs,
        Op::BitwiseNot | Op::LogicalNot => UnaryOp::Not,
        Op::Ceil => UnaryOp::Ceil,
        Op::Clz => UnaryOp::CountLeadingZeros,
        Op::Cos => UnaryOp::Cos,
        Op::Erf => UnaryOp::Erf,
        Op::Exp => UnaryOp::Exp,
        Op::Floor => UnaryOp::Floor,
        Op::Log => UnaryOp::Log,
        Op::Negate => UnaryOp::Negate,
        Op::Rsqrt => UnaryOp::Rsqrt,
        Op::Sigmoid => UnaryOp::Sigmoid,
        Op::Sin => UnaryOp::Sin,
        Op::Tanh => UnaryOp::Tanh,
        _ => return None,
    })
}

fn as_binary(op: &Op, dtype: DType) -> Option<BinaryOp> {
    Some(match *op {
        Op::Add => BinaryOp::Add,
        Op::Sub => BinaryOp::Sub,
        Op::BitwiseAnd | Op::LogicalAnd => BinaryOp::And,
        Op::BitwiseOr | Op::LogicalOr => BinaryOp::Or,
        Op::BitwiseXor | Op::LogicalXor => BinaryOp::Xor,
        Op::LogicalLeftShift => BinaryOp::ShiftLeft,
        Op::Maximum(nan_mode) => binary_op(ReduceOp::Max(nan_mode), dtype),
        Op::Minimum(nan_mode) => binary_op(ReduceOp::Min(nan_mode), dtype),
        _ => return None,
    })
}

fn reciprocal(nest: &mut Nest, value: NodeId) -> NodeId {
    let dtype = nest.dtype(value);
    let one = nest.float(dtype, 1.0);
    nest.binary(BinaryOp::Div, one, value)
}

fn power(nest: &mut Nest, base: NodeId, exponent: NodeId) -> NodeId {
    let constant = nest.as_const(exponent).map(|exponent| exponent.to_f64());
    let Some(count) = constant.filter(|count| count.fract() == 0.0 && count.abs() <= MAX_MULTIPLIED_EXPONENT) else {
        return nest.binary(BinaryOp::Pow, base, exponent);
    };
    let dtype = nest.dtype(base);
    let working = if (-1.0..=MAX_NARROW_EXPONENT).contains(&count) { wide(dtype) } else { DType::F64 };
    let (mut square, mut product) = (nest.convert(base, working), None);
    for bit in 0..u32::BITS - (count.abs() as u32).leading_zeros() {
        if count.abs() as u32 >> bit & 1 == 1 {
            product = Some(product.map_or(square, |product| nest.binary(BinaryOp::Mul, product, square)));
        }
        square = nest.binary(BinaryOp::Mul, square, square);
    }
    let product = product.unwrap_or_else(|| nest.float(working, 1.0));
    let result = if count < 0.0 { reciprocal(nest, product) } else { product };
    nest.convert(result, dtype)
}

/// Only a product of `I32`s is shifted.
fn multiply(nest: &mut Nest, operands: &[NodeId], dtype: DType) -> NodeId {
    let (a, b, shift) = (operands[0], operands[1], operands[2]);
    if nest.dtype(a) == DType::I32 && nest.as_const(shift).is_none_or(|shift| shift.bits != 0) {
        let product = rounded_product(nest, a, b, shift);
        return nest.convert(product, dtype);
    }
    let (a, b) = (nest.convert(a, dtype), nest.convert(b, dtype));
    nest.binary(BinaryOp::Mul, a, b)
}

fn divide(nest: &mut Nest, mut dividend: NodeId, mut divisor: NodeId) -> NodeId {
    let dtype = nest.dtype(divisor);
    let known = nest.as_const(divisor).map(|divisor| divisor.to_i64());
    let mut differs = |value: NodeId, constant: i64| {
        let constant = nest.int(dtype, constant);
        nest.compare(Comparison::NotEqual, value, constant)
    };
    let (not_zero, not_minus_one) = (differs(divisor, 0), differs(divisor, -1));
    let not_lowest = differs(dividend, dtype.integer_range().0 as i64);
    if dtype.is_signed() && known.is_none_or(|divisor| divisor == -1) {
        let fits = nest.binary(BinaryOp::Or, not_lowest, not_minus_one);
        dividend = nest.require(fits, dividend, "the quotient of the lowest integer and -1 overflows");
    }
    if known.is_none_or(|divisor| divisor == 0) {
        divisor = nest.require(not_zero, divisor, "division by zero");
    }
    nest.binary(BinaryOp::Div, dividend, divisor)
}

fn arithmetic_shift(nest: &mut Nest, value: NodeId, count: NodeId, round: bool) -> NodeId {
    let shifted = nest.binary(BinaryOp::ShiftRight, value, count);
    if !round {
        return shifted;
    }
    // The last bit shifted out, which is 0 for a count of 0.
    let doubled = nest.with_int(BinaryOp::ShiftLeft, value, 1);
    let lost = nest.binary(BinaryOp::ShiftRight, doubled, count);
    let carry = nest.with_int(BinaryOp::And, lost, 1);
    nest.binary(BinaryOp::Add, shifted, carry)
}
