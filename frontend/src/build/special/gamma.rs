//! The logarithm of the gamma function and its derivative. Both are computed in `f64`, and reflected below one half.

use std::f64::consts::{PI, TAU};

use tosa_aot_ir::DType;
use tosa_aot_ir::scalar::UnaryOp;

use super::{Expr, factorial, polynomial};

/// The Bernoulli numbers `B(2)`, `B(4)` and so on.
#[rustfmt::skip]
pub const BERNOULLI: [f64; 10] = [
    1. / 6., -1. / 30., 1. / 42., -1. / 30., 5. / 66., -691. / 2730., 7. / 6., -3617. / 510., 43867. / 798.,
    -174611. / 330.,
];

/// `lgamma(2 + w) / w` for `|w| ≤ 1/2`, interpolated at Chebyshev's nodes.
#[rustfmt::skip]
const NEAR_TWO: [f64; 18] = [
    0.42278433509846713, 0.3224670334241132, -0.06735230105319563, 0.02058080842778338, -0.007385551028935545,
    0.002890510330865901, -0.0011927539009983087, 0.0005096695196526673, -0.00022315497746292723, 9.945761692157133e-5,
    -4.4923727564247656e-5, 2.050601970174762e-5, -9.45628851510172e-6, 4.3828545383846665e-6, -1.9743106888421067e-6,
    9.242852225162277e-7, -5.811277768921246e-7, 2.7475390051909663e-7,
];

/// From here on, the asymptotic series are as good as an `f64`.
const ASYMPTOTIC: i64 = 10;

pub fn lgamma(x: Expr) -> Expr {
    let wide = x.convert(DType::F64);
    let y = lgamma_from_half(reflected(wide));
    let fraction = off_whole(wide);
    let y = wide.lt(0.5).select(-(fraction.abs() * trigonometric_series(fraction, 1)).log() - y, y);
    wide.abs().eq(f64::INFINITY).select(wide.abs(), y).convert(x.dtype())
}

/// Of an `f64` of at least one half. Nothing cancels at the zeros, 1 and 2.
pub fn lgamma_from_half(z: Expr) -> Expr {
    let is_far = z.ge(ASYMPTOTIC);
    let w = z - (z + 0.5).unary(UnaryOp::Floor);
    // Γ(z) is Γ(2 + w) times the factors between them, or over `z` where that is near 1.
    let factors =
        (2..ASYMPTOTIC).fold(z.lift(1.0), |product, k| z.ge(k as f64 + 0.5).select(product * (w + k), product));
    let logarithm = (is_far | z.lt(1.5)).select(z, factors).log();
    let near = w * polynomial(w, NEAR_TWO) + z.lt(1.5).select(-logarithm, logarithm);
    let far = (z - 0.5) * (logarithm - 1.0) + (bernoulli_series(z, |n| n * (n - 1.0)) + 0.5 * (TAU.ln() - 1.0));
    is_far.select(far, near)
}

pub fn digamma(x: Expr) -> Expr {
    let wide = x.convert(DType::F64);
    let z = reflected(wide);
    let far = z + ASYMPTOTIC;
    let series = far.log() - (bernoulli_series(far, |n| n) + 0.5) / far;
    let y = (0..ASYMPTOTIC).rev().fold(series, |y, offset| y - z.lift(1.0) / (z + offset));
    let fraction = off_whole(wide);
    let cotangent = trigonometric_series(fraction, 0) / (fraction * trigonometric_series(fraction, 1));
    wide.lt(0.5).select(fraction.eq(0.0).select(f64::NAN, y - cotangent), y).convert(x.dtype())
}

fn reflected(x: Expr) -> Expr {
    x.lt(0.5).select(-x + 1.0, x)
}

fn off_whole(x: Expr) -> Expr {
    x - x.unary(UnaryOp::RoundToEven)
}

/// `cos(πx)` if `odd` is 0, and `sin(πx) / πx` if it is 1, for `|x| ≤ 1/2`.
fn trigonometric_series(x: Expr, odd: i32) -> Expr {
    polynomial(x * x, (0..12).map(|k| (-PI * PI).powi(k) / factorial(2 * k + odd)))
}

/// The sum of `B(2k) / (divisor(2k) · x^(2k - 1))`.
fn bernoulli_series(x: Expr, divisor: fn(f64) -> f64) -> Expr {
    let reciprocal = x.lift(1.0) / x;
    let coefficients = BERNOULLI[..7].iter().enumerate().map(|(k, number)| number / divisor(2.0 * (k + 1) as f64));
    polynomial(reciprocal * reciprocal, coefficients) * reciprocal
}
