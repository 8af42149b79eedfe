//! Conversions among `Bool`, integers of whole bytes, `F32` and `F64`.

use tosa_aot_ir::DType;

use tosa_aot_ir::linalg::Expr;
use tosa_aot_ir::scalar::two_to;

pub fn convert(x: Expr, to: DType) -> Expr {
    match (x.dtype(), to) {
        (from, DType::Bool) if from.is_float() => x.ne(0.0),
        (from, _) if from.is_float() && to.is_integer() => saturate(x, to),
        (DType::U32, _) if to.is_float() => x.convert(DType::I64).convert(to),
        (from, _) if !from.is_float() && from.bits() < 32 && to.is_float() => x.convert(DType::I32).convert(to),
        _ => x.convert(to),
    }
}

/// A float's whole part, or the nearest that fits. NaN gives 0.
fn saturate(x: Expr, to: DType) -> Expr {
    let x = if to.bits() == 64 || to == DType::U32 { x.convert(DType::F64) } else { x };
    let x = x.is_nan().select(0.0, x);
    let (least, greatest) = to.integer_range();
    if to.bits() < x.dtype().bits() {
        return x.clamp(least as f64, greatest as f64).truncate().convert(to);
    }
    // The greatest integer is no float, so it is chosen after the truncation.
    let x = x.max(least as f64);
    let whole = match to {
        DType::U64 => x.ge(two_to(63)).select((x - two_to(64)).truncate(), x.truncate()).bitcast(to),
        _ => x.truncate(),
    };
    x.ge((greatest + 1) as f64).select(greatest as i64, whole)
}
