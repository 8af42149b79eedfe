//! Operators that compute each element from the same element of their (broadcast) inputs.

use tosa_aot_ir::graph::{Op, ReduceOp};
use tosa_aot_ir::linalg::Expr;
use tosa_aot_ir::scalar::{BinaryOp, UnaryOp};
use tosa_aot_ir::{DType, ValueType};

use super::arithmetic::{as_unsigned, centered, quantize, rounded_product, wide};
use super::builder::{FunctionBuilder, View};
use super::draft::Draft;
use super::reduce::binary_op;

pub(super) fn elementwise(builder: &mut FunctionBuilder, op: &Op, inputs: &[View], ty: &ValueType) -> View {
    let draft = builder.draft(&ty.shape);
    let load = |input: &View| if input.ty.rank() > ty.rank() { draft.scalar(input) } else { draft.broadcast(input) };
    let operands: Vec<_> = inputs.iter().map(load).collect();
    builder.emit(&draft, compute(&draft, op, &operands, ty.dtype))
}

fn compute<'a>(draft: &'a Draft, op: &Op, operands: &[Expr<'a>], dtype: DType) -> Expr<'a> {
    let a = operands[0];
    match *op {
        Op::Negate if dtype.is_integer() && dtype.bits() < 32 => {
            quantize(-centered(a, operands[1], DType::I32), operands[2], dtype, dtype)
        }
        _ if let Some(op) = as_unary(op) => a.unary(op),
        _ if let Some(op) = as_binary(op, dtype) => a.binary(op, operands[1]),
        Op::Equal => a.eq(operands[1]),
        Op::Greater => a.gt(operands[1]),
        Op::GreaterEqual => a.ge(operands[1]),
        Op::Select => a.select(operands[1], operands[2]),
        Op::Clamp { min, max, nan_mode } => {
            let raised = a.binary(binary_op(ReduceOp::Max(nan_mode), dtype), draft.constant(min));
            raised.binary(binary_op(ReduceOp::Min(nan_mode), dtype), draft.constant(max))
        }
        Op::Reciprocal => a.lift(1.0) / a,
        Op::Mul => multiply(a, operands[1], operands[2], dtype),
        Op::IntDiv => divide(draft, a, operands[1]),
        Op::ArithmeticRightShift { round: false } => a >> operands[1],
        Op::ArithmeticRightShift { round: true } => {
            // It is 0 for a count of 0.
            let last_bit_out = ((a << 1) >> operands[1]) & 1;
            (a >> operands[1]) + last_bit_out
        }
        Op::LogicalRightShift => (as_unsigned(a) >> as_unsigned(operands[1])).bitcast(dtype),
        Op::Cast if a.dtype().is_float() && dtype.is_integer() => {
            a.convert(wide(a.dtype())).unary(UnaryOp::RoundToEven).convert(dtype)
        }
        Op::Cast => a.convert(dtype),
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
        Op::Pow => BinaryOp::Pow,
        Op::BitwiseAnd | Op::LogicalAnd => BinaryOp::And,
        Op::BitwiseOr | Op::LogicalOr => BinaryOp::Or,
        Op::BitwiseXor | Op::LogicalXor => BinaryOp::Xor,
        Op::LogicalLeftShift => BinaryOp::ShiftLeft,
        Op::Maximum(nan_mode) => binary_op(ReduceOp::Max(nan_mode), dtype),
        Op::Minimum(nan_mode) => binary_op(ReduceOp::Min(nan_mode), dtype),
        _ => return None,
    })
}

/// Only a product of `I32`s is shifted.
fn multiply<'a>(a: Expr<'a>, b: Expr<'a>, shift: Expr<'a>, dtype: DType) -> Expr<'a> {
    if a.dtype() == DType::I32 && shift.as_const().is_none_or(|shift| shift.bits != 0) {
        return rounded_product(a, b, shift).convert(dtype);
    }
    a.convert(dtype) * b.convert(dtype)
}

fn divide<'a>(draft: &'a Draft, mut dividend: Expr<'a>, mut divisor: Expr<'a>) -> Expr<'a> {
    let dtype = divisor.dtype();
    let known = divisor.as_const().map(|divisor| divisor.to_i64());
    if dtype.is_signed() && known.is_none_or(|divisor| divisor == -1) {
        let fits = dividend.ne(dtype.integer_range().0 as i64) | divisor.ne(-1);
        dividend = draft.require(fits, dividend, "the quotient of the lowest integer and -1 overflows");
    }
    if known.is_none_or(|divisor| divisor == 0) {
        divisor = draft.require(divisor.ne(0), divisor, "division by zero");
    }
    dividend / divisor
}
