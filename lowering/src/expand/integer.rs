//! Operators on integers and `Bool`s.

use tosa_aot_ir::DType;
use tosa_aot_ir::scalar::{BinaryOp, Comparison, UnaryOp};

use super::convert::convert;
use super::rounder;
use crate::Device;
use tosa_aot_ir::linalg::Expr;

pub fn unary(op: UnaryOp, x: Expr) -> Expr {
    match (op, x.dtype()) {
        (UnaryOp::Not | UnaryOp::CountLeadingZeros, DType::Bool) => !x,
        (UnaryOp::Rarely, _) => x.unary(op),
        (_, DType::Bool) => x,
        (UnaryOp::Abs, dtype) if dtype.is_unsigned() => x,
        _ => x.unary(op),
    }
}

pub fn binary<'a>(op: BinaryOp, a: Expr<'a>, b: Expr<'a>, device: &Device) -> Expr<'a> {
    use BinaryOp::*;
    match (op, a.dtype()) {
        (Add | Sub | Xor, DType::Bool) => a ^ b,
        (Mul | Min | MinNumber | And, DType::Bool) => a & b,
        (Max | MaxNumber | Or, DType::Bool) => a | b,
        (Div, DType::Bool) => a | !b,
        (Rem | ShiftLeft | ShiftRight, DType::Bool) => a & !b,
        (ShiftLeft | ShiftRight, dtype) => a.binary(op, b & i64::from(dtype.bits() - 1)),
        (MinNumber, _) => a.min(b),
        (MaxNumber, _) => a.max(b),
        (Div, _) => divide(a, b, device),
        (Rem, _) => a - divide(a, b, device) * b,
        _ => a.binary(op, b),
    }
}

pub fn compare_bools<'a>(comparison: Comparison, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    match comparison {
        Comparison::Equal => !(a ^ b),
        Comparison::NotEqual => a ^ b,
        Comparison::Less => !a & b,
        Comparison::LessEqual => !a | b,
        Comparison::Greater => a & !b,
        Comparison::GreaterEqual => a | !b,
    }
}

fn divide<'a>(a: Expr<'a>, b: Expr<'a>, device: &Device) -> Expr<'a> {
    let dtype = a.dtype();
    let quotient = if dtype.bits() == 64 || b.as_const().is_some() || !device.has_doubles {
        let negates = if dtype.is_signed() { b.eq(-1) } else { b.eq(0) };
        negates.select(-a, a / (b.eq(0) | negates).select(1, b))
    } else {
        // Vectors divide only floats, where these quotients are never rounded up to a whole number.
        let float = if dtype.bits() == 32 { DType::F64 } else { DType::F32 };
        let whole = (convert(a, float) / convert(b, float)).unary(UnaryOp::RoundToZero);
        (whole + rounder(float)).bits().convert(dtype)
    };
    b.eq(0).select(-1, quotient)
}

pub fn scale<'a>(value: Expr<'a>, multiplier: Expr<'a>, shift: Expr<'a>, double_round: bool) -> Expr<'a> {
    let long = |x: Expr<'a>| x.convert(DType::I64);
    let count = long(shift & 63);
    let mut round = count.lift(1) << ((count - 1) & 63);
    if double_round {
        let nudge = count.gt(31).select(1 << 30, count.lift(0));
        if nudge.as_const().is_none_or(|nudge| nudge.bits != 0) {
            round = long(value).lt(0).select(round - nudge, round + nudge);
        }
    }
    let sum = long(value) * long(multiplier) + round;
    // Few machines shift 64-bit lanes arithmetically, and a known count does not need to.
    let low_word = |count: i64| (sum.bitcast(DType::U64) >> count).convert(DType::I32);
    match count.as_const().map(|count| count.to_i64()) {
        Some(count @ ..=32) => low_word(count),
        Some(count) => low_word(32) >> (count - 32),
        None => (sum >> count).convert(DType::I32),
    }
}
