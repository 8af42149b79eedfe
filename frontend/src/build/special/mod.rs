//! Special functions, in forms that neither cancel near 0 nor overflow before their results do.

mod gamma;
mod zeta;

use std::f32::consts::FRAC_1_SQRT_2;
use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, TAU};

pub use gamma::{digamma, lgamma};
use tosa_aot_ir::DType;
use tosa_aot_ir::scalar::{BinaryOp, UnaryOp};
pub use zeta::{polygamma, zeta};

use super::Expr;

/// Past this, adding 1 to a square changes no `f64`.
const HUGE: f64 = 1e9;

/// Extends a function of positive numbers to an odd one.
fn odd<'a>(x: Expr<'a>, function: impl FnOnce(Expr<'a>) -> Expr<'a>) -> Expr<'a> {
    let y = function(x.abs());
    x.lt(0).select(-y, x.eq(0).select(x, y))
}

/// By Horner's rule, with the constant term first.
fn polynomial<'a>(x: Expr<'a>, coefficients: impl IntoIterator<Item = f64, IntoIter: DoubleEndedIterator>) -> Expr<'a> {
    let terms = coefficients.into_iter().rev().map(|coefficient| x.lift(coefficient));
    terms.reduce(|sum, coefficient| sum * x + coefficient).expect("a coefficient")
}

fn factorial(n: i32) -> f64 {
    (1..=n).map(f64::from).product()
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
    // Where the exponential might overflow before its half does, it is the square of its root.
    let is_large = x.abs().gt(80.0);
    let factor = is_large.select(x.abs() * 0.5, x.abs()).exp();
    let half = factor * is_large.select(factor * 0.5, 0.5);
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

/// `erf_inv(x) / (x · s)` in `12 / s - 2.78`, where `s = √(10 - ln(1 - x²))`. It is a fit to 28 bits, for every `f64`.
#[rustfmt::skip]
const ERF_INV: [f64; 19] = [
    0.641956618676, -0.297769974171, -0.0968848115435, -0.0198556384006, 0.0152964949127, 0.0384418225918,
    0.0352176255006, 0.00357166573902, -0.029533292698, -0.031086091763, 0.000777331698696, 0.0285242378915,
    0.0162889944965, -0.0136983811563, -0.0144107299657, 0.00353724636523, 0.00590055243155, -0.000376573342943,
    -0.00100550107348,
];

/// The logarithm of an `f64` to 32 bits, if it is negative or in the normal range of `f32`.
fn short_log(x: Expr) -> Expr {
    const FRACTION_BITS: i64 = 23;
    // It leaves a factor from √½ to √2.
    let power = (x.convert(DType::F32).bitcast(DType::I32) - i64::from(FRAC_1_SQRT_2.to_bits())) >> FRACTION_BITS;
    let factor = x * ((-power + 127) << FRACTION_BITS).bitcast(DType::F32).convert(DType::F64);
    let z = (factor - 1.0) / (factor + 1.0);
    let series = polynomial(z * z, [1.0, 3.0, 5.0, 7.0, 9.0, 11.0].map(|odd| 2.0 / odd));
    x.lt(0).select(f64::NAN, power.convert(DType::F64) * LN_2 + z * series)
}

/// A polynomial in `f64`, and for a result of that type one step of Halley's method.
pub fn erf_inv(x: Expr) -> Expr {
    let y = odd(x.convert(DType::F64), |a| {
        let rest = one_less_square(a);
        let s = (-if x.dtype() == DType::F64 { rest.log() } else { short_log(rest) } + 10.0).sqrt();
        // The even terms and the odd ones are two chains, which a core runs side by side.
        let t = s.lift(12.0) / s - 2.78;
        let [even, odd] = [0, 1].map(|first| polynomial(t * t, ERF_INV.into_iter().skip(first).step_by(2)));
        let mut y = a * (s * (odd * t + even));
        if x.dtype() == DType::F64 {
            let excess = a.lt(0.5).select(y.unary(UnaryOp::Erf) - a, -a + 1.0 - y.unary(UnaryOp::Erfc));
            let step = excess * (y * y).exp() / FRAC_2_SQRT_PI;
            y = y - step / (y * step + 1.0);
        }
        a.eq(1.0).select(f64::INFINITY, y)
    });
    y.convert(x.dtype())
}

/// `exp(-|x|) · I₁(x)`, in `f64`: by its power series near 0, and by its asymptotic series far out.
pub fn bessel_i1e(x: Expr) -> Expr {
    let (border, near_terms, far_terms) = if x.dtype() == DType::F64 { (19.0, 35, 30) } else { (11.0, 20, 12) };
    let y = odd(x.convert(DType::F64), |x| {
        let near = x.min(border);
        let series = polynomial(near * near * 0.25, (0..near_terms).map(|k| 0.5 / (factorial(k) * factorial(k + 1))));
        let ratio = |k: i32| f64::from((2 * k - 1).pow(2) - 4) / f64::from(8 * k);
        let coefficients = (0..far_terms).map(|k| (1..=k).map(ratio).product::<f64>() / TAU.sqrt());
        let far = polynomial(x.lift(1.0) / x.max(border), coefficients) / x.sqrt();
        x.lt(border).select(near * series * (-near).exp(), far)
    });
    y.convert(x.dtype())
}
