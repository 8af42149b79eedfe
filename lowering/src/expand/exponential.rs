//! The `F32` functions that models spend their time in, each as short as TOSA's error bound allows.
//! The coefficients are minimax fits.

use std::f64::consts::LOG2_E;

use tosa_aot_ir::DType;
use tosa_aot_ir::scalar::UnaryOp;

use super::polynomial;
use super::rounder;
use tosa_aot_ir::linalg::Expr;

/// `2^r` for `0 ≤ r ≤ 1`.
const EXP2: [f64; 6] = [1.0, 0.6931513, 0.24016444, 0.055799913, 0.00901703, 0.0018671302];

/// `tanh(x) / x` in `x²`, for `|x| ≤ 7`.
const TANH_NUMERATOR: [f64; 4] = [1.0, 0.123641595, 0.0023296804, 4.1587973e-6];
const TANH_DENOMINATOR: [f64; 4] = [1.0, 0.45697212, 0.02132528, 0.00014785773];

/// `erf(x) / x - ERF_SLOPE` in `x²`, for `|x| ≤ 3.7`. Taking the slope out of the fraction damps its rounding errors.
const ERF_NUMERATOR: [f64; 5] = [1.12436283, 0.163214177, 0.0480360389, 0.00283863535, 0.000237409258];
const ERF_DENOMINATOR: [f64; 6] = [1.04813659, 0.519653678, 0.116733968, 0.0151621951, 0.00117225561, 4.21569857e-5];
const ERF_SLOPE: f64 = 0.05565366894;

pub fn exp(x: Expr) -> Expr {
    let (significand, power) = exp_parts(x, LOG2_E);
    significand * power
}

pub fn sigmoid(x: Expr) -> Expr {
    let (significand, power) = exp_parts(x, -LOG2_E);
    x.lift(1.0) / significand.mul_add(power, 1.0)
}

/// `2^(x · slope)` as a factor from 1 to 2 and a power of two. Past the normal floats, the power is 0 or infinite.
fn exp_parts(x: Expr<'_>, slope: f64) -> (Expr<'_>, Expr<'_>) {
    let [first, last] = [-126.5, 128.5].map(|exponent| exponent / slope);
    let x = x.clamp(first.min(last), first.max(last));
    let whole = (x * slope).unary(UnaryOp::Floor);
    let power = (whole + (rounder(DType::F32) + 127.0)).bits() << 23;
    (polynomial(x.mul_add(slope, -whole), &EXP2), power.bitcast(DType::F32))
}

pub fn tanh(x: Expr, fma: bool) -> Expr {
    // The least argument that gives 1, so that the function saturates exactly and never passes it.
    let limit = if fma { 6.988317 } else { 6.9880204 };
    let x = x.clamp(-limit, limit);
    x * polynomial(x * x, &TANH_NUMERATOR) / polynomial(x * x, &TANH_DENOMINATOR)
}

pub fn erf(x: Expr, fma: bool) -> Expr {
    if fma {
        // As in `tanh`, the least argument that gives 1.
        return erf_within(x, 3.6639924);
    }
    // With twice the roundings, `F32` would miss the bound.
    erf_within(x.convert(DType::F64), 4.0).convert(DType::F32).clamp(-1.0, 1.0)
}

fn erf_within(x: Expr, limit: f64) -> Expr {
    let x = x.clamp(-limit, limit);
    x.mul_add(polynomial(x * x, &ERF_NUMERATOR) / polynomial(x * x, &ERF_DENOMINATOR), x * ERF_SLOPE)
}
