//! Hurwitz's zeta function `Σ (q + k)^-s`, and the derivatives of `digamma`, which are multiples of it.
//! Both are computed in `f64`.

use tosa_aot_ir::DType;
use tosa_aot_ir::scalar::{BinaryOp, UnaryOp};

use super::gamma::{BERNOULLI, digamma, lgamma_from_half};
use super::{Expr, factorial};

/// The greatest number whose factorial is an `f64` exactly.
const EXACT_FACTORIALS: i64 = 22;

/// An even power that takes every `f64` but 1 to 0 or infinity. It stands for any larger one.
const HUGE_POWER: f64 = 1e30;

pub fn zeta<'a>(s: Expr<'a>, q: Expr<'a>) -> Expr<'a> {
    let wide = s.convert(DType::F64);
    Series::new(wide, wide.lift(1.0), s.dtype()).anywhere(q.convert(DType::F64)).convert(s.dtype())
}

/// `(-1)^(n + 1) · n! · zeta(n + 1, x)`
pub fn polygamma<'a>(n: Expr<'a>, x: Expr<'a>) -> Expr<'a> {
    let (dtype, n, x) = (n.dtype(), n.convert(DType::F64), x.convert(DType::F64));
    let s = n + 1.0;
    // A large factorial overflows where the sum underflows, so its root goes into each term instead.
    let is_large = n.gt(EXACT_FACTORIALS);
    let unit = is_large.select((lgamma_from_half(s) / s).exp(), 1.0);
    let factor = (2..=EXACT_FACTORIALS).fold(n.lift(1.0), |factor, k| n.eq(k).select(factorial(k as i32), factor));
    let y = Series::new(s, unit, dtype).anywhere(x) * is_whole(n * 0.5).select(-factor, factor);
    n.eq(0.0).select(digamma(x), (n.gt(0.0) & is_whole(n)).select(y, f64::NAN)).convert(dtype)
}

fn is_whole(x: Expr) -> Expr {
    x.unary(UnaryOp::Floor).eq(x)
}

/// `Σ ((q + k) / unit)^-s`
struct Series<'a> {
    s: Expr<'a>,
    unit: Expr<'a>,
    /// Whether the result is to be an `f64`, and no narrower float.
    is_double: bool,
}

impl<'a> Series<'a> {
    fn new(s: Expr<'a>, unit: Expr<'a>, result: DType) -> Self {
        Self { s: s.min(HUGE_POWER), unit, is_double: result == DType::F64 }
    }

    /// A negative `q` needs a whole `s`. At a pole, only an even `s` has a limit.
    fn anywhere(&self, q: Expr<'a>) -> Expr<'a> {
        let (s, is_even) = (self.s, is_whole(self.s * 0.5));
        // For a negative `q`, the terms left of 0 are all those to the left, less the ones beyond `q`.
        let (right, left) = (q - q.unary(UnaryOp::Floor), q.unary(UnaryOp::Ceil) - q);
        let [ahead, behind, beyond] = [q.gt(0.0).select(q, right), left, -q + 1.0].map(|q| self.positive(q.abs()));
        let sum = is_even.select(ahead + (behind - beyond), ahead - behind + beyond);
        // Where a side overflows, the term nearest to 0 decides, unless its mirror image cancels it.
        let nearest = is_even.select(f64::INFINITY, right.eq(left).select(beyond, (left - right) * f64::INFINITY));
        let negative = ahead.max(behind).eq(f64::INFINITY).select(nearest, sum);
        let negative = is_whole(q).select(is_even.select(s.lift(f64::INFINITY), f64::NAN), negative);
        let y = q.gt(0.0).select(ahead, is_whole(s).select(negative, f64::NAN));
        s.gt(1.0).select(y, s.eq(1.0).select(s.lift(f64::INFINITY), f64::NAN))
    }

    /// The first few terms, and the rest by the formula of Euler and Maclaurin.
    fn positive(&self, q: Expr<'a>) -> Expr<'a> {
        let (s, (terms, corrections)) = (self.s, if self.is_double { (9, BERNOULLI.len()) } else { (5, 5) });
        let far = q + terms;
        let reciprocal = q.lift(1.0) / far;
        let coefficient = |k: usize| BERNOULLI[k] / factorial(2 * k as i32 + 2);
        let series = (0..corrections - 1).rev().fold(q.lift(coefficient(corrections - 1)), |sum, k| {
            let [first, second] = [1, 2].map(|offset| (s + (2 * k as i64 + offset)) * reciprocal);
            sum * first * second + coefficient(k)
        });
        let integrand = self.power(far, -s + 1.0) * self.unit;
        let rest = integrand * (q.lift(1.0) / (s - 1.0) + (series * s * reciprocal + 0.5) * reciprocal);
        // The series may overflow, but only after what it multiplies has vanished.
        let rest = (integrand.eq(0.0) | integrand.eq(f64::INFINITY)).select(integrand, rest);
        (0..terms).rev().fold(rest, |sum, k| sum + self.power(q + k, -s))
    }

    fn power(&self, base: Expr<'a>, exponent: Expr<'a>) -> Expr<'a> {
        let base = base / self.unit;
        if self.is_double { base.binary(BinaryOp::Pow, exponent) } else { (base.log() * exponent).exp() }
    }
}
