//! Logarithms and the powers that follow from them, for `F32` and `F64` alike, with subnormals kept.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::Expr;
use tosa_aot_ir::scalar::{UnaryOp, two_to};

use super::exponential::{exp_of_pair, exp2, ln_2_parts};
use super::pair::Pair;
use super::{full_precision, series};

/// The most that `s²` can be, where `ln(1 + f) = 2 atanh(s)` and `s = f / (2 + f)`.
const LARGEST_SQUARE: f64 = 0.0295;

/// The `e` and `f` of a positive `x = 2^e · (1 + f)`, with `f` near 0. Both are finite for any `x`.
fn split(x: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    let (dtype, fraction) = (x.dtype(), x.dtype().fraction_bits());
    let is_subnormal = x.lt(two_to(1 - dtype.exponent_bias()));
    let bits = is_subnormal.select(x * two_to(fraction), x).bits();
    let exponent = (bits - x.lift(FRAC_1_SQRT_2).bits()) >> fraction;
    let e = exponent.convert(DType::I32).convert(dtype);
    (is_subnormal.select(e - fraction as f64, e), (bits - (exponent << fraction)).bitcast(dtype) - 1.0)
}

/// `ordinary` where `x` is positive and finite, and the logarithm of `x` elsewhere.
fn with_edges<'a>(x: Expr<'a>, ordinary: Expr<'a>) -> Expr<'a> {
    x.ge(0.0).select(x.eq(f64::INFINITY).select(x, x.eq(0.0).select(f64::NEG_INFINITY, ordinary)), f64::NAN)
}

/// `ln(1 + f) - f + addend`
fn curve<'a>(f: Expr<'a>, precision: i64, addend: Expr<'a>) -> Expr<'a> {
    // 2 atanh(s) = 2s + s·tail, and 2s = f - s·f keeps the rounding of the quotient out of the leading term.
    let s = f / (f + 2.0);
    let minus_tail = series(s * s, LARGEST_SQUARE, precision - 4, |k| -2.0 / f64::from(2 * k + 3));
    (-s).mul_add(minus_tail.mul_add(s * s, f), addend)
}

pub fn log(x: Expr, fma: bool) -> Expr {
    log_plus(x, None, fma)
}

/// `ln(x)`, plus something small that is added before the last rounding.
fn log_plus<'a>(x: Expr<'a>, small: Option<Expr<'a>>, fma: bool) -> Expr<'a> {
    let ((e, f), [exact, rest]) = (split(x), ln_2_parts(x.dtype()));
    let lead = Pair::sum(e * exact, f, fma);
    let low = e.mul_add(rest, small.map_or(lead.low, |small| lead.low + small));
    with_edges(x, lead.high + curve(f, full_precision(x), low))
}

pub fn log1p(x: Expr, fma: bool) -> Expr {
    let sum = x + 1.0;
    sum.eq(1.0).select(x, log_plus(sum, Some((x - (sum - 1.0)) / sum), fma))
}

fn log2(x: Expr, precision: i64) -> Expr {
    let (e, f) = split(x);
    curve(f, precision, f).mul_add(LOG2_E, with_edges(x, e))
}

/// Of an `F64`, to about 70 bits.
fn log_as_pair(x: Expr<'_>, fma: bool) -> Pair<'_> {
    let ((e, f), [exact, rest]) = (split(x), ln_2_parts(DType::F64));
    let s = Pair::of(f, fma) / Pair::sum(f.lift(2.0), f, fma);
    let square = s * s;
    let tail = series(square.high, LARGEST_SQUARE, 57, |k| 2.0 / f64::from(2 * k + 7));
    Pair::new(with_edges(x, e * exact), e * rest, fma).plus_smaller(s * square.series(&[0.5, 1.5, 2.5], tail))
}

/// The exponential magnifies the error of `y · ln(x)`, so that is computed in more bits than the result has.
pub fn pow<'a>(x: Expr<'a>, y: Expr<'a>, fma: bool) -> Expr<'a> {
    let magnitude = match x.dtype() {
        DType::F32 => exp2(y.convert(DType::F64) * log2(x.abs().convert(DType::F64), 36), 36).convert(DType::F32),
        _ => exp_of_pair(log_as_pair(x.abs(), fma) * Pair::of(y, fma), fma),
    };
    let magnitude = (y.eq(0.0) | x.abs().eq(1.0)).select(1.0, magnitude);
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
