//! Special functions, in forms that neither cancel near 0 nor overflow before their results do.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, PI, TAU};

use tosa_aot_ir::DType;
use tosa_aot_ir::scalar::{BinaryOp, UnaryOp};

use super::Expr;

/// Past this, adding 1 to a square changes no `f64`.
const HUGE: f64 = 1e9;

/// Extends a function of positive numbers to an odd one.
fn odd<'a>(x: Expr<'a>, function: impl FnOnce(Expr<'a>) -> Expr<'a>) -> Expr<'a> {
    let y = function(x.abs());
    x.lt(0).select(-y, x.eq(0).select(x, y))
}

fn one_less_square(x: Expr) -> Expr {
    (-x + 1.0) * (x + 1.0)
}

pub fn asin(x: Expr) -> Expr {
    x.binary(BinaryOp::Atan2, one_less_square(x).sqrt())
}

pub fn acos(x: Expr) -> Expr {
    one_less_square(x).sqrt().binary(BinaryOp::Atan2, x)
}

pub fn sinh(x: Expr) -> Expr {
    odd(x, |x| {
        let grown = x.unary(UnaryOp::Expm1);
        x.gt(20.0).select(cosh(x), (grown + grown / (grown + 1.0)) * 0.5)
    })
}

pub fn cosh(x: Expr) -> Expr {
    let root = (x.abs() * 0.5).exp();
    let half = root * 0.5 * root;
    half + x.lift(0.25) / half
}

pub fn asinh(x: Expr) -> Expr {
    odd(x, |x| x.gt(HUGE).select(x.log() + LN_2, (x + x * x / ((x * x + 1.0).sqrt() + 1.0)).log1p()))
}

pub fn acosh(x: Expr) -> Expr {
    x.gt(HUGE).select(x.log() + LN_2, (x - 1.0 + (x - 1.0).sqrt() * (x + 1.0).sqrt()).log1p())
}

pub fn atanh(x: Expr) -> Expr {
    (x.log1p() - (-x).log1p()) * 0.5
}

/// Winitzki's estimate, then Halley's method.
pub fn erf_inv(x: Expr) -> Expr {
    const SHAPE: f64 = 0.147;
    odd(x, |x| {
        let logarithm = one_less_square(x).log().min(0.0);
        let (linear, constant) = (logarithm * 0.5 + 2.0 / (PI * SHAPE), logarithm.abs() / SHAPE);
        let mut y = (constant / ((linear * linear + constant).sqrt() + linear)).sqrt();
        let iterations = if x.dtype() == DType::F64 { 3 } else { 2 };
        for _ in 0..iterations {
            let excess = x.lt(0.5).select(y.unary(UnaryOp::Erf) - x, -x + 1.0 - y.unary(UnaryOp::Erfc));
            let step = excess * (y * y).exp() / FRAC_2_SQRT_PI;
            y = y - step / (y * step + 1.0);
        }
        x.eq(1.0).select(x.lift(f64::INFINITY), y)
    })
}

/// From here on, the asymptotic series of the gamma function are as good as an `f64`.
const ASYMPTOTIC: i64 = 10;

/// The sum over the Bernoulli numbers of `B(2k) / (divisor(2k) * x^2k)`.
fn bernoulli_series(x: Expr, divisor: fn(f64) -> f64) -> Expr {
    const BERNOULLI: [f64; 7] = [1. / 6., -1. / 30., 1. / 42., -1. / 30., 5. / 66., -691. / 2730., 7. / 6.];
    let coefficients = BERNOULLI.iter().enumerate().map(|(k, number)| number / divisor(2.0 * (k + 1) as f64));
    coefficients.rev().fold(x.lift(0.0), |sum, coefficient| (sum + coefficient) / (x * x))
}

/// A function of the gamma family, in `f64`: by its series far out, by the sum of `step` at `x`, `x + 1` and so on
/// nearer in, and by `reflect` of its value at `1 - x` and of the angle `pi * x` below one half.
fn gamma_family<'a>(
    x: Expr<'a>,
    series: fn(Expr<'a>) -> Expr<'a>,
    step: fn(Expr<'a>) -> Expr<'a>,
    reflect: fn(Expr<'a>, Expr<'a>) -> Expr<'a>,
) -> Expr<'a> {
    let wide = x.convert(DType::F64);
    let z = wide.lt(0.5).select(-wide + 1.0, wide);
    let y = (0..ASYMPTOTIC).fold(series(z + ASYMPTOTIC), |y, offset| y - step(z + offset));
    let y = wide.lt(0.5).select(reflect(y, (wide - wide.unary(UnaryOp::RoundToEven)) * PI), y);
    wide.eq(f64::INFINITY).select(wide, y).convert(x.dtype())
}

pub fn lgamma(x: Expr) -> Expr {
    let y = gamma_family(
        x,
        |z| (z - 0.5) * z.log() - z + 0.5 * TAU.ln() + z * bernoulli_series(z, |n| n * (n - 1.0)),
        Expr::log,
        |y, angle| -angle.unary(UnaryOp::Sin).abs().log() + PI.ln() - y,
    );
    x.eq(f64::NEG_INFINITY).select(-x, y)
}

pub fn digamma(x: Expr) -> Expr {
    gamma_family(
        x,
        |z| z.log() - z.lift(0.5) / z - bernoulli_series(z, |n| n),
        |z| z.lift(1.0) / z,
        |y, angle| angle.eq(0.0).select(y.lift(f64::NAN), y - y.lift(PI) / angle.unary(UnaryOp::Tan)),
    )
}
