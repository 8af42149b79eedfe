//! CHLO's special functions, in forms that neither cancel near 0 nor overflow before their results do.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, PI, TAU};

use tosa_aot_ir::DType;
use tosa_aot_ir::scalar::{BinaryOp, UnaryOp};

use super::term::Term;

/// Past this, adding 1 to a square changes no `f64`.
const HUGE: f64 = 1e9;

/// Extends a function of positive numbers to an odd one.
fn odd<'a>(x: Term<'a>, function: impl FnOnce(Term<'a>) -> Term<'a>) -> Term<'a> {
    let y = function(x.abs());
    x.less(0).select(-y, x.equals(0).select(x, y))
}

fn one_less_square(x: Term) -> Term {
    (-x + 1.0) * (x + 1.0)
}

pub fn asin(x: Term) -> Term {
    x.binary(BinaryOp::Atan2, one_less_square(x).sqrt())
}

pub fn acos(x: Term) -> Term {
    one_less_square(x).sqrt().binary(BinaryOp::Atan2, x)
}

pub fn sinh(x: Term) -> Term {
    odd(x, |x| {
        let grown = x.unary(UnaryOp::Expm1);
        x.greater(20.0).select(cosh(x), (grown + grown / (grown + 1.0)) * 0.5)
    })
}

pub fn cosh(x: Term) -> Term {
    let root = (x.abs() * 0.5).exp();
    let half = root * 0.5 * root;
    half + x.like(0.25) / half
}

pub fn asinh(x: Term) -> Term {
    odd(x, |x| x.greater(HUGE).select(x.log() + LN_2, (x + x * x / ((x * x + 1.0).sqrt() + 1.0)).log1p()))
}

pub fn acosh(x: Term) -> Term {
    x.greater(HUGE).select(x.log() + LN_2, (x - 1.0 + (x - 1.0).sqrt() * (x + 1.0).sqrt()).log1p())
}

pub fn atanh(x: Term) -> Term {
    (x.log1p() - (-x).log1p()) * 0.5
}

/// Winitzki's estimate, then Halley's method.
pub fn erf_inv(x: Term) -> Term {
    const SHAPE: f64 = 0.147;
    odd(x, |x| {
        let logarithm = one_less_square(x).log().min(0.0);
        let (linear, constant) = (logarithm * 0.5 + 2.0 / (PI * SHAPE), logarithm.abs() / SHAPE);
        let mut y = (constant / ((linear * linear + constant).sqrt() + linear)).sqrt();
        for _ in 0..if x.dtype() == DType::F64 { 3 } else { 2 } {
            let excess = x.less(0.5).select(y.unary(UnaryOp::Erf) - x, -x + 1.0 - y.unary(UnaryOp::Erfc));
            let step = excess * (y * y).exp() / FRAC_2_SQRT_PI;
            y = y - step / (y * step + 1.0);
        }
        x.equals(1.0).select(x.like(f64::INFINITY), y)
    })
}

/// From here on, the asymptotic series of the gamma function are as good as an `f64`.
const ASYMPTOTIC: i64 = 10;

/// The sum over the Bernoulli numbers of `B(2k) / (divisor(2k) * x^2k)`.
fn bernoulli_series(x: Term, divisor: fn(f64) -> f64) -> Term {
    const BERNOULLI: [f64; 7] = [1. / 6., -1. / 30., 1. / 42., -1. / 30., 5. / 66., -691. / 2730., 7. / 6.];
    let coefficients = BERNOULLI.iter().enumerate().map(|(k, number)| number / divisor(2.0 * (k + 1) as f64));
    coefficients.rev().fold(x.like(0.0), |sum, coefficient| (sum + coefficient) / (x * x))
}

/// A function of the gamma family, in `f64`: by its series far out, by the sum of `step` at `x`, `x + 1` and so on
/// nearer in, and by `reflect` of its value at `1 - x` and of the angle `pi * x` below one half.
fn gamma_family<'a>(
    x: Term<'a>,
    series: fn(Term<'a>) -> Term<'a>,
    step: fn(Term<'a>) -> Term<'a>,
    reflect: fn(Term<'a>, Term<'a>) -> Term<'a>,
) -> Term<'a> {
    let wide = x.convert(DType::F64);
    let z = wide.less(0.5).select(-wide + 1.0, wide);
    let y = (0..ASYMPTOTIC).fold(series(z + ASYMPTOTIC), |y, offset| y - step(z + offset));
    let y = wide.less(0.5).select(reflect(y, (wide - wide.unary(UnaryOp::RoundToEven)) * PI), y);
    wide.equals(f64::INFINITY).select(wide, y).convert(x.dtype())
}

pub fn lgamma(x: Term) -> Term {
    let y = gamma_family(
        x,
        |z| (z - 0.5) * z.log() - z + 0.5 * TAU.ln() + z * bernoulli_series(z, |n| n * (n - 1.0)),
        Term::log,
        |y, angle| -angle.unary(UnaryOp::Sin).abs().log() + PI.ln() - y,
    );
    x.equals(f64::NEG_INFINITY).select(-x, y)
}

pub fn digamma(x: Term) -> Term {
    gamma_family(
        x,
        |z| z.log() - z.like(0.5) / z - bernoulli_series(z, |n| n),
        |z| z.like(1.0) / z,
        |y, angle| angle.equals(0.0).select(y.like(f64::NAN), y - y.like(PI) / angle.unary(UnaryOp::Tan)),
    )
}
