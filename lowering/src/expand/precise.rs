//! Exponentials, logarithms and what follows from them, for `F32` and `F64` alike, with subnormals kept.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LOG2_E};

use tosa_aot_ir::DType;
use tosa_aot_ir::scalar::UnaryOp;

use super::rounder;
use super::{alternating, factorial, full_precision, polynomial, series};
use tosa_aot_ir::linalg::Expr;
use tosa_aot_ir::scalar::two_to;

/// `exp(a²) · erfc(a) · (a + 3) / 3`, in `(a - 3) / (a + 3)`, wherever `erfc(a)` does not underflow.
const ERFC_SINGLE: [f64; 9] = [
    0.35800233,
    -0.29446504,
    0.19674072,
    -0.103482924,
    0.03986968,
    -0.008976665,
    -0.0005325666,
    0.0010382506,
    3.3364002e-5,
];
#[rustfmt::skip]
const ERFC_DOUBLE: [f64; 22] = [
    0.3580023023627799, -0.29446481772329414, 0.196742785701361, -0.10348908730023132, 0.0398425870960761,
    -0.008942411540222676, -0.0004041388817418751, 0.001011353982396467, -0.0001827698390222262, -9.225913837194568e-5,
    3.5853506915226257e-5, 1.013201499359582e-5, -5.822450571644258e-6, -1.5808509715027269e-6, 9.19637664944641e-7,
    3.2843011026929344e-7, -1.3349212680502755e-7, -7.197784351162791e-8, 1.401918249035747e-8, 1.2341287675014107e-8,
    -3.9538185318966273e-10, -9.727176722709614e-10,
];

/// `ln 2` as a part short enough for exact products with exponents, and the rest.
fn ln_2_parts(dtype: DType) -> [f64; 2] {
    if dtype == DType::F32 { [0.693359375, LN_2 - 0.693359375] } else { [0.6931471803691238, 1.9082149292705877e-10] }
}

/// Beyond this power of two, on either side, a float is 0 or infinite.
fn exponent_limit(dtype: DType) -> f64 {
    (dtype.exponent_bias() + dtype.fraction_bits() + 2) as f64
}

/// `exp(r) - 1` for `|r| ≤ ln(2) / 2`.
fn small_expm1(r: Expr, precision: i64) -> Expr {
    r * series(r, 0.35, precision, |k| 1.0 / factorial(k + 1))
}

/// `x · 2^n` for a whole `n`, in two steps so that it may overflow or become subnormal.
fn scaled<'a>(x: Expr<'a>, n: Expr<'a>) -> Expr<'a> {
    let dtype = x.dtype();
    let power = |n: Expr<'a>| (n + (rounder(dtype) + dtype.exponent_bias() as f64)).bits() << dtype.fraction_bits();
    let half = (n * 0.5).unary(UnaryOp::Floor);
    x * power(half).bitcast(dtype) * power(n - half).bitcast(dtype)
}

pub fn exp(x: Expr) -> Expr {
    let limit = exponent_limit(x.dtype()) * LN_2;
    let x = x.clamp(-limit, limit);
    let n = (x * LOG2_E).unary(UnaryOp::RoundToEven);
    let r = ln_2_parts(x.dtype()).into_iter().fold(x, |r, part| n.mul_add(-part, r));
    scaled(small_expm1(r, full_precision(x)) + 1.0, n)
}

fn exp2(x: Expr, precision: i64) -> Expr {
    let limit = exponent_limit(x.dtype());
    let x = x.clamp(-limit, limit);
    let n = x.unary(UnaryOp::RoundToEven);
    scaled(small_expm1((x - n) * LN_2, precision) + 1.0, n)
}

pub fn expm1(x: Expr) -> Expr {
    x.abs().lt(0.35).select(small_expm1(x, full_precision(x)), exp(x) - 1.0)
}

pub fn tanh(x: Expr) -> Expr {
    let grown = expm1(x.abs().min(20.0) * 2.0);
    (grown / (grown + 2.0)).with_sign_of(x)
}

/// For a positive `x = 2^e · m`, with `m` near 1: `e` and `ln m`. For 0, infinity and NaN, `e` is the logarithm.
fn log_parts(x: Expr<'_>, precision: i64) -> (Expr<'_>, Expr<'_>) {
    let (dtype, fraction) = (x.dtype(), x.dtype().fraction_bits());
    let is_subnormal = x.lt(two_to(1 - dtype.exponent_bias()));
    let bits = is_subnormal.select(x * two_to(fraction), x).bits();
    let exponent = (bits - x.lift(FRAC_1_SQRT_2).bits()) >> fraction;
    let m = (bits - (exponent << fraction)).bitcast(dtype);
    let e = exponent.convert(DType::I32).convert(dtype);
    let e = is_subnormal.select(e - fraction as f64, e);
    let e = x.eq(f64::INFINITY).select(x, x.eq(0.0).select(f64::NEG_INFINITY, e));
    let e = x.ge(0.0).select(e, f64::NAN);
    // ln m = 2 atanh(s) = 2s + s·tail, and 2s = f - s·f keeps the rounding of the quotient out of the leading term.
    let f = m - 1.0;
    let s = f / (m + 1.0);
    let minus_tail = series(s * s, 0.0295, precision - 4, |k| -2.0 / f64::from(2 * k + 3));
    (e, (-s).mul_add(minus_tail.mul_add(s * s, f), f))
}

pub fn log(x: Expr) -> Expr {
    let (e, rest) = log_parts(x, full_precision(x));
    e.mul_add(LN_2, rest)
}

fn log2(x: Expr, precision: i64) -> Expr {
    let (e, rest) = log_parts(x, precision);
    rest.mul_add(LOG2_E, e)
}

pub fn log1p(x: Expr) -> Expr {
    let sum = x + 1.0;
    let correction = (x - (sum - 1.0)) / sum;
    sum.eq(1.0).select(x, log(sum) + correction.is_nan().select(0.0, correction))
}

/// Computed in `F64`, which leaves an `F32` result exact wherever it can be.
pub fn pow<'a>(x: Expr<'a>, y: Expr<'a>) -> Expr<'a> {
    let precision = if x.dtype() == DType::F32 { 36 } else { full_precision(x) };
    let exponent = y.convert(DType::F64) * log2(x.abs().convert(DType::F64), precision);
    let magnitude = exp2(exponent, precision).convert(x.dtype());
    let is_one = y.eq(0.0) | (x.abs().eq(1.0) & y.abs().eq(f64::INFINITY)) | x.eq(1.0);
    let magnitude = is_one.select(1.0, magnitude);
    let is_whole = |y: Expr<'a>| y.unary(UnaryOp::Floor).eq(y);
    let is_undefined = x.lt(0.0) & x.ne(f64::NEG_INFINITY) & !is_whole(y);
    let is_odd = is_whole(y) & !is_whole(y * 0.5);
    is_undefined.select(f64::NAN, is_odd.select(magnitude.with_sign_of(x), magnitude))
}

pub fn cbrt(x: Expr) -> Expr {
    // One step of Newton's method doubles the precision of the guess.
    let precision = full_precision(x) / 2 + 4;
    let guess = exp2(log2(x.abs(), precision) * (1.0 / 3.0), precision);
    let root = (x.abs() / (guess * guess) - guess).mul_add(1.0 / 3.0, guess);
    root.is_nan().select(x, root.with_sign_of(x))
}

pub fn erf(x: Expr) -> Expr {
    let coefficient = |k| FRAC_2_SQRT_PI * alternating(k) / (factorial(k) * f64::from(2 * k + 1));
    let near_zero = x * series(x * x, 1.0, full_precision(x), coefficient);
    x.abs().lt(1.0).select(near_zero, (x.lift(1.0) - erfc(x.abs())).with_sign_of(x))
}

pub fn erfc(x: Expr) -> Expr {
    let (limit, coefficients) =
        if x.dtype() == DType::F32 { (10.5, &ERFC_SINGLE[..]) } else { (27.5, &ERFC_DOUBLE[..]) };
    let a = x.abs().min(limit);
    let t = a.lift(3.0) / (a + 3.0);
    let tail = t * polynomial(t.mul_add(-2.0, 1.0), coefficients) * exp(-a * a);
    x.eq(0.0).select(1.0, x.lt(0.0).select(x.lift(2.0) - tail, tail))
}
