//! Types and small formulas that several operators share.

use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::Expr;
use tosa_aot_ir::scalar::Node;

/// The type that sums and products of `dtype` are formed in.
pub(super) fn wide(dtype: DType) -> DType {
    match (dtype.is_float(), dtype.bits() > 32) {
        (true, false) => DType::F32,
        (true, true) => DType::F64,
        (false, false) => DType::I32,
        (false, true) => DType::I64,
    }
}

/// The narrowest type that can index a tensor of so many elements.
pub(super) fn index_type(elements: i64) -> DType {
    if elements <= i32::MAX.into() { DType::I32 } else { DType::I64 }
}

/// The unsigned type of the same width, where there is one.
pub(super) fn unsigned(dtype: DType) -> DType {
    DType::ALL.into_iter().find(|other| other.is_unsigned() && other.bits() == dtype.bits()).unwrap_or(dtype)
}

/// The same bits as an unsigned integer.
pub(super) fn as_unsigned(value: Expr) -> Expr {
    value.bitcast(unsigned(value.dtype()))
}

/// Clamps an integer in its own type, which need not hold the bounds.
pub(super) fn clamp_within_type(value: Expr, low: i128, high: i128) -> Expr {
    let (least, most) = value.dtype().integer_range();
    value.clamp(low.max(least) as i64, high.min(most) as i64)
}

/// `value - zero_point`, in `dtype`. The zero point of a float is always 0.
pub(super) fn centered<'a>(value: Expr<'a>, zero_point: Expr<'a>, dtype: DType) -> Expr<'a> {
    if dtype.is_float() || zero_point.as_const().is_some_and(|zero_point| zero_point.bits == 0) {
        return value.convert(dtype);
    }
    value.convert(dtype) - zero_point.convert(dtype)
}

/// TOSA's `apply_scale_32`.
pub(super) fn scale<'a>(value: Expr<'a>, multiplier: Expr, shift: Expr, double_round: bool) -> Expr<'a> {
    let node = Node::Scale { value: value.id, multiplier: multiplier.id, shift: shift.id, double_round };
    value.builder.add(node, DType::I32)
}

/// `a * b / 2^shift` as an `I32`, formed in 64 bits and rounded half up.
pub(super) fn rounded_product<'a>(a: Expr<'a>, b: Expr<'a>, shift: Expr<'a>) -> Expr<'a> {
    let [a, b, shift] = [a, b, shift].map(|value| value.convert(DType::I64));
    let count = as_unsigned(shift);
    let half = ((count.lift(1) << count) >> 1).bitcast(DType::I64);
    ((a * b + half) >> shift).convert(DType::I32)
}

/// Adds a zero point to an `I32` and clamps it to the range of `limits`, whose signedness the zero point takes.
pub(super) fn quantize<'a>(value: Expr<'a>, zero_point: Expr<'a>, limits: DType, dtype: DType) -> Expr<'a> {
    let zero_point = if limits.is_unsigned() { as_unsigned(zero_point) } else { zero_point };
    let (low, high) = limits.integer_range();
    clamp_within_type(value + zero_point.convert(DType::I32), low, high).convert(dtype)
}
