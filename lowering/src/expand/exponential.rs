//! The exponential and its relatives. Models spend their time in the `F32` forms, whose coefficients are minimax fits.

use std::f64::consts::{LN_2, LOG2_E};

use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::Expr;
use tosa_aot_ir::scalar::UnaryOp;

use super::pair::Pair;
use super::{factorial, full_precision, polynomial, rounder, series};

/// `exp(r)` for `-ln(2) / 2 ≤ r ≤ ln(2)`.
const EXP: [f64; 8] = [1.0, 1.0, 0.49999994, 0.16666697, 0.041668184, 0.008326935, 0.001383347, 0.0002328012];

/// `(exp(r) - 1) / r` for `|r| ≤ ln(2) / 2`.
const EXP_SLOPE: [f64; 6] = [1.0, 0.49999994, 0.16666521, 0.041668262, 0.0083686765, 0.0013821106];

/// `((1 - exp(-2r)) / 2 - r) / r²` for `|r| ≤ ln(2) / 4`.
const DECAY_CURVE: [f64; 5] = [-0.99999994, 0.66666186, -0.33333948, 0.13386025, -0.044386152];

/// A little over `ln(2) / 2`.
const REDUCED: f64 = 0.35;

/// In `F32`, this gives 0 for most subnormal results, which many CPUs take a hundred cycles to form.
pub fn exp(x: Expr) -> Expr {
    if x.dtype() != DType::F32 {
        return gradual_exp(x);
    }
    let x = x.max(-88.0);
    // Past the greatest power of two, the polynomial grows instead, until the product overflows.
    let n = Exponent(Exponent::nearest(x, LOG2_E).0.min(Exponent::offset(x.dtype()) + 127.0));
    polynomial(reduced(x, n.value()), &EXP) * n.power()
}

/// Keeps subnormal results.
pub fn gradual_exp(x: Expr) -> Expr {
    let limit = exponent_limit(x.dtype()) * LN_2;
    let x = x.clamp(-limit, limit);
    let n = Exponent::nearest(x, LOG2_E).value();
    let r = reduced(x, n);
    scaled(r.mul_add(slope(r), 1.0), n)
}

/// Of an `F64` pair, with hardly more error than the last rounding.
pub fn exp_of_pair(x: Pair<'_>, fma: bool) -> Expr<'_> {
    let limit = exponent_limit(DType::F64) * LN_2;
    let (high, low) = (x.high.clamp(-limit, limit), x.high.abs().lt(limit).select(x.low, 0.0));
    let n = Exponent::nearest(high, LOG2_E).value();
    let [exact, rest] = ln_2_parts(DType::F64);
    let r = Pair::sum(n.mul_add(-exact, high), n.mul_add(-rest, low), fma);
    let tail = series(r.high, REDUCED, 58, |k| 1.0 / factorial(k + 3));
    scaled(r.series(&[1.0, 1.0, 2.0], tail).rounded(), n)
}

/// `2^x`, to so many bits.
pub fn exp2(x: Expr, precision: i64) -> Expr {
    let limit = exponent_limit(x.dtype());
    let x = x.clamp(-limit, limit);
    let n = x.unary(UnaryOp::RoundToEven);
    scaled(series(x - n, 0.5, precision, |k| LN_2.powi(k) / factorial(k)), n)
}

pub fn expm1(x: Expr) -> Expr {
    let bounded = x.clamp(-40.0, (x.dtype().exponent_bias() + 1) as f64 * LN_2 + 0.25);
    let n = Exponent::nearest(bounded, LOG2_E);
    let r = reduced(bounded, n.value());
    let grown = (r * r).mul_add(series(r, REDUCED, full_precision(x), |k| 1.0 / factorial(k + 2)), r);
    // The whole power may overflow where the result does not.
    let half = Exponent(n.0 - 1.0).power();
    x.abs().lt(1e-20).select(x, half.mul_add(grown, half - 0.5) * 2.0)
}

/// With `x = n · ln(2) - r`, this is `2^n / (2^n + exp(r))`, in which nothing overflows.
pub fn sigmoid(x: Expr) -> Expr {
    let is_single = x.dtype() == DType::F32;
    let x = x.clamp(if is_single { -88.0 } else { -746.0 }, 40.0);
    let n = Exponent::nearest(x, LOG2_E);
    let power = if is_single { n.power() } else { scaled(x.lift(1.0), n.value()) };
    let [exact, rest] = ln_2_parts(x.dtype());
    let r = n.value().mul_add(rest, n.value().mul_add(exact, -x));
    power / (r.mul_add(slope(r), power) + 1.0)
}

/// With `e = exp(-2|x|)`, this is `(1 - e) / (1 + e)`. Each of those is rounded once, so neither cancels.
pub fn tanh(x: Expr) -> Expr {
    let a = x.abs().min(20.0);
    let n = Exponent::nearest(a, -2.0 * LOG2_E);
    // The error of `r` grows with `n` more slowly than the function flattens.
    let r = n.value().mul_add(LN_2 / 2.0, a);
    let curve = match x.dtype() {
        DType::F32 => polynomial(r, &DECAY_CURVE),
        _ => series(r, REDUCED / 2.0, full_precision(x), |k| -(-2f64).powi(k) * 2.0 / factorial(k + 2)),
    };
    let (power, decay) = (n.power(), (r * r).mul_add(curve, r));
    let half_difference = power.mul_add(decay, power.mul_add(-0.5, 0.5));
    let half_sum = (-power).mul_add(decay, power.mul_add(0.5, 0.5));
    (half_difference / half_sum).with_sign_of(x)
}

/// `ln 2` as a part short enough for exact products with exponents, and the rest.
pub fn ln_2_parts(dtype: DType) -> [f64; 2] {
    match dtype {
        DType::F32 => [0.693145751953125, LN_2 - 0.693145751953125],
        _ => [0.6931471803691238, 1.9082149292705877e-10],
    }
}

/// A whole number, held in a float whose low bits are the biased exponent of that power of two.
#[derive(Clone, Copy)]
struct Exponent<'a>(Expr<'a>);

impl<'a> Exponent<'a> {
    fn offset(dtype: DType) -> f64 {
        rounder(dtype) + dtype.exponent_bias() as f64
    }

    fn nearest(x: Expr<'a>, factor: f64) -> Self {
        Self(x.mul_add(factor, Self::offset(x.dtype())))
    }

    fn value(self) -> Expr<'a> {
        self.0 - Self::offset(self.0.dtype())
    }

    /// A normal float, or 0 for the exponent just below those.
    fn power(self) -> Expr<'a> {
        (self.0.bits() << self.0.dtype().fraction_bits()).bitcast(self.0.dtype())
    }
}

/// `x - n · ln(2)`
fn reduced<'a>(x: Expr<'a>, n: Expr<'a>) -> Expr<'a> {
    ln_2_parts(x.dtype()).into_iter().fold(x, |r, part| n.mul_add(-part, r))
}

/// `(exp(r) - 1) / r` for `|r| ≤ ln(2) / 2`.
fn slope(r: Expr) -> Expr {
    match r.dtype() {
        DType::F32 => polynomial(r, &EXP_SLOPE),
        _ => series(r, REDUCED, full_precision(r), |k| 1.0 / factorial(k + 1)),
    }
}

/// Beyond this power of two, on either side, a float is 0 or infinite.
fn exponent_limit(dtype: DType) -> f64 {
    (dtype.exponent_bias() + dtype.fraction_bits() + 2) as f64
}

/// `x · 2^n` for a whole `n`, in two steps so that it may overflow or become subnormal.
fn scaled<'a>(x: Expr<'a>, n: Expr<'a>) -> Expr<'a> {
    let half = Exponent::nearest(n, 0.5);
    x * half.power() * Exponent(n - half.value() + Exponent::offset(n.dtype())).power()
}
