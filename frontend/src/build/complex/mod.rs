//! Complex numbers, as pairs of real ones: in formulas, and as tensors.

mod exponential;
mod inverse;
mod logarithm;
mod tensors;

use std::ops::{Add, Div, Mul, Neg, Sub};

use tosa_aot_ir::DType;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::scalar::{Comparison, two_to};

use super::Expr;

const INFINITY: f64 = f64::INFINITY;

/// The real and the imaginary part of a tensor, which have one type.
pub type Parts = [ValueId; 2];

/// A complex number in a formula.
///
/// Its arithmetic takes `f32` and `f64`. Its functions, such as `exp`, take `f64`: see [`Complex::widened`]. They have
/// the branch cuts and the special values of C99's Annex G.
#[derive(Clone, Copy)]
pub struct Complex<'a> {
    pub re: Expr<'a>,
    pub im: Expr<'a>,
}

impl<'a> Complex<'a> {
    pub fn new(re: Expr<'a>, im: Expr<'a>) -> Self {
        Self { re, im }
    }

    /// A constant of this number's type.
    pub fn lift(self, re: f64, im: f64) -> Self {
        Self::new(self.re.lift(re), self.re.lift(im))
    }

    pub fn map(self, function: impl Fn(Expr<'a>) -> Expr<'a>) -> Self {
        Self::new(function(self.re), function(self.im))
    }

    pub fn select(condition: Expr<'a>, if_true: Self, if_false: Self) -> Self {
        Self::new(condition.select(if_true.re, if_false.re), condition.select(if_true.im, if_false.im))
    }

    /// A function, computed in `f64`.
    pub fn widened(self, function: impl FnOnce(Self) -> Self) -> Self {
        function(self.wide()).map(|part| part.convert(self.re.dtype()))
    }

    pub fn wide(self) -> Self {
        self.map(|part| part.convert(DType::F64))
    }

    pub fn conj(self) -> Self {
        Self::new(self.re, -self.im)
    }

    pub fn times_i(self) -> Self {
        Self::new(-self.im, self.re)
    }

    pub fn over_i(self) -> Self {
        Self::new(self.im, -self.re)
    }

    pub fn is_zero(self) -> Expr<'a> {
        self.re.eq(0.0) & self.im.eq(0.0)
    }

    /// Whether either part is, even if the other is NaN.
    pub fn is_infinite(self) -> Expr<'a> {
        self.exceeds(f64::MAX)
    }

    fn exceeds(self, limit: f64) -> Expr<'a> {
        let limit = if self.re.dtype() == DType::F32 { limit.min(f32::MAX.into()) } else { limit };
        self.re.abs().gt(limit) | self.im.abs().gt(limit)
    }

    fn is_below(self, limit: f64) -> Expr<'a> {
        self.re.abs().lt(limit) & self.im.abs().lt(limit)
    }

    fn is_finite(self) -> Expr<'a> {
        self.is_below(INFINITY)
    }

    /// By the real parts, and then by the imaginary ones.
    pub fn compare(self, comparison: Comparison, other: Self) -> Expr<'a> {
        let by_part = |a: Expr<'a>, b| a.compare(comparison, b);
        self.re.eq(other.re).select(by_part(self.im, other.im), by_part(self.re, other.re))
    }

    pub fn max(self, other: Self) -> Self {
        Self::select(self.compare(Comparison::Greater, other), self, other)
    }

    pub fn min(self, other: Self) -> Self {
        Self::select(self.compare(Comparison::Less, other), self, other)
    }

    /// The square of the magnitude.
    pub fn norm(self) -> Expr<'a> {
        self.re * self.re + self.im * self.im
    }

    /// The number, scaled so that its norm neither overflows nor underflows, and `measure` of the power of two that
    /// undoes that. The power is even.
    fn balanced(self, measure: fn(i64) -> f64) -> (Self, Expr<'a>) {
        let (limit, shift) = if self.re.dtype() == DType::F32 { (40, 88) } else { (400, 600) };
        let (is_large, is_small) = (self.exceeds(two_to(limit)), self.is_below(two_to(-limit)));
        let choose = |value: &dyn Fn(i64) -> f64| {
            is_large.select(value(shift), is_small.select(value(-shift), self.re.lift(value(0))))
        };
        (self * choose(&|power| two_to(-power)), choose(&measure))
    }

    pub fn abs(self) -> Expr<'a> {
        let (balanced, scale) = self.balanced(two_to);
        self.is_infinite().select(INFINITY, balanced.norm().sqrt() * scale)
    }

    /// The number of magnitude 1 in its direction, or 0.
    pub fn sign(self) -> Self {
        // Balancing a large number could lose its smaller part.
        let scaled = Self::select(self.exceeds(2.0), self * self.re.lift(0.5), self.balanced(two_to).0);
        Self::select(self.is_zero(), self, scaled.map(|part| part / scaled.abs()))
    }

    pub fn square(self) -> Self {
        let Self { re: x, im: y } = self;
        // The sum of two equal parts may overflow.
        let cancels = x.abs().eq(y.abs()) & self.is_finite();
        Self::new(cancels.select(0.0, (x - y) * (x + y)), x * y * 2.0)
    }

    /// Smith's quotient, with Baudin's care for a ratio that underflows and for the ends of the range.
    fn robust_quotient(self, divisor: Self) -> Self {
        let scale = |z: Self| {
            z.exceeds(two_to(1022)).select(0.25, z.is_below(two_to(-960)).select(two_to(110), z.re.lift(1.0)))
        };
        let (above, below) = (scale(self), scale(divisor));
        let is_turned = divisor.re.abs().lt(divisor.im.abs());
        let [Self { re: a, im: b }, Self { re: c, im: d }] =
            [self * above, divisor * below].map(|z| Self::select(is_turned, z.over_i(), z));
        let ratio = d / c;
        let times_ratio = |x: Expr<'a>| (ratio.abs().lt(f64::MIN_POSITIVE) & d.ne(0.0)).select(x / c * d, x * ratio);
        Self::new(a + times_ratio(b), b - times_ratio(a)).map(|part| part / (c + d * ratio) * (below / above))
    }

    /// The signs of the infinite parts, as 1 or -1, and 0 for the others.
    fn direction(self) -> Self {
        self.map(|part| part.abs().eq(INFINITY).select(1.0, part.lift(0.0)).with_sign_of(part))
    }
}

impl Neg for Complex<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(|part| -part)
    }
}

impl Add for Complex<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.re + other.re, self.im + other.im)
    }
}

impl Sub for Complex<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.re - other.re, self.im - other.im)
    }
}

impl Mul for Complex<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::new(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)
    }
}

impl<'a> Mul<Expr<'a>> for Complex<'a> {
    type Output = Self;

    fn mul(self, factor: Expr<'a>) -> Self {
        self.map(|part| part * factor)
    }
}

impl Div for Complex<'_> {
    type Output = Self;

    fn div(self, divisor: Self) -> Self {
        let quotient = if self.re.dtype() == DType::F32 {
            // No product of two `f32`s is rounded in an `f64`, or leaves its range.
            self.widened(|z| z * divisor.wide().conj() * (z.re.lift(1.0) / divisor.wide().norm()))
        } else {
            self.robust_quotient(divisor)
        };
        let infinity = self.re.lift(INFINITY);
        let by_zero = self * infinity.with_sign_of(divisor.re);
        let of_infinity = self.direction() * divisor.conj() * infinity;
        let by_infinity = self * (divisor.direction().conj() * infinity.lift(0.5)) * infinity.lift(0.0);
        let special = Self::select(self.is_infinite() & divisor.is_finite(), of_infinity, quotient);
        let special = Self::select(divisor.is_infinite() & self.is_finite(), by_infinity, special);
        Self::select(
            divisor.is_zero(),
            by_zero,
            Self::select(quotient.re.is_nan() & quotient.im.is_nan(), special, quotient),
        )
    }
}
