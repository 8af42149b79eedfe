//! The logarithm and the roots of a complex number.

use std::f64::consts::{FRAC_PI_2, LN_2, PI};

use tosa_aot_ir::DType;
use tosa_aot_ir::scalar::{BinaryOp, Node, UnaryOp, two_to};

use super::{Complex, INFINITY};
use crate::build::Expr;

/// Products that add up to `x * x`. None is rounded.
pub fn exact_square(x: Expr<'_>) -> Vec<Expr<'_>> {
    if matches!(x.node(), Node::Convert(narrow) if x.builder.get(narrow).dtype() == DType::F32) {
        return vec![x * x];
    }
    let high = ((x.bits() + (1 << 26)) & (-1 << 27)).bitcast(DType::F64);
    let low = x - high;
    vec![high * high, high * low * 2.0, low * low]
}

/// A sum, as if in twice the precision.
pub fn exact_sum<'a>(first: Expr<'a>, terms: impl Iterator<Item = Expr<'a>>) -> Expr<'a> {
    let (sum, error) = terms.fold((first, first.lift(-0.0)), |(sum, error), term| {
        let next = sum + term;
        let taken = next - sum;
        (next, error + ((sum - (next - taken)) + (term - taken)))
    });
    sum + error
}

impl<'a> Complex<'a> {
    /// The norm plus `offset`, however much they cancel.
    pub(super) fn norm_plus(self, offset: Expr<'a>) -> Expr<'a> {
        exact_sum(offset, itertools::interleave(exact_square(self.re), exact_square(self.im)))
    }

    pub(super) fn arg(self) -> Expr<'a> {
        self.im.binary(BinaryOp::Atan2, self.re)
    }

    /// The logarithm of the magnitude, where that is not near 1.
    pub(super) fn log_abs(self) -> Expr<'a> {
        let (balanced, offset) = self.balanced(|power| power as f64 * LN_2);
        self.is_infinite().select(INFINITY, balanced.norm().log() * 0.5 + offset)
    }

    /// The logarithm, given by how much the norm exceeds 1.
    fn log_with_excess(self, excess: Expr<'a>) -> Self {
        let is_near = excess.gt(-0.6) & excess.lt(15.0);
        Self::new(is_near.select(excess.log1p() * 0.5, self.log_abs()), self.arg())
    }

    pub fn log(self) -> Self {
        self.log_with_excess(self.norm_plus(self.re.lift(-1.0)))
    }

    pub fn log1p(self) -> Self {
        Self::new(self.re + 1.0, self.im).log_with_excess(self.norm_plus(self.re * 2.0))
    }

    /// A root whose larger part has the magnitude `large`, and whose smaller one has `small`.
    fn root_from(self, large: Expr<'a>, small: Expr<'a>) -> Self {
        let is_left = self.re.lt(0.0);
        Self::new(is_left.select(small, large), is_left.select(large, small).abs().with_sign_of(self.im))
    }

    /// The magnitude of the larger part of a balanced number's square root.
    fn larger_root(self) -> Expr<'a> {
        ((self.re.abs() + self.norm().sqrt()) * 0.5).sqrt()
    }

    pub fn sqrt(self) -> Self {
        let (balanced, scale) = self.balanced(|power| two_to(power / 2));
        let large = self.is_infinite().select(INFINITY, balanced.larger_root() * scale);
        let small = self.is_zero().select(0.0, self.im.abs() / (large * 2.0));
        self.root_from(large, self.im.abs().eq(INFINITY).select(INFINITY, small))
    }

    pub fn rsqrt(self) -> Self {
        let (balanced, scale) = self.balanced(|power| two_to(-power / 2));
        let (root, magnitude) = (balanced.larger_root(), balanced.norm().sqrt());
        let [large, small] = [root, balanced.im.abs() / (root * 2.0)].map(|part| part / magnitude * scale);
        let [large, small] = [large, small].map(|part| self.is_infinite().select(0.0, part));
        Self::select(self.is_zero(), self.lift(INFINITY, f64::NAN), self.root_from(large, small).conj())
    }

    pub fn cbrt(self) -> Self {
        let (balanced, scale) = self.balanced(|power| two_to(power / 3));
        let radius = self.is_infinite().select(INFINITY, balanced.norm().sqrt().unary(UnaryOp::Cbrt) * scale);
        Self::rotation(self.arg() / 3.0).map(|wave| wave.eq(0.0).select(wave, wave * radius))
    }

    /// `-i log((x + iy) / sqrt(x² + y²))`, where this number is `y`.
    pub fn atan2(self, x: Self) -> Self {
        let (_, scale) = Self::new(self.abs(), x.abs()).balanced(|power| two_to(-power));
        let root = ((x * scale).square() + (self * scale).square()).sqrt();
        let (ahead, behind) = (x + self.times_i(), x - self.times_i());
        let rough = Self::new((ahead.sign() * root.conj()).arg(), (behind.log().re - ahead.log().re) * 0.5);
        // That is off by a rounding of 1. The arctangent of the quotient is not, but may lie half a turn away.
        let principal = (self / x).atan();
        let opposite = principal.re - x.re.lift(PI).with_sign_of(principal.re);
        let angle = (rough.re - principal.re).abs().gt(FRAC_PI_2).select(opposite, principal.re);
        let general = Self::select(principal.is_finite(), Self::new(angle, principal.im), rough);
        let is_real = self.im.eq(0.0) & x.im.eq(0.0);
        Self::select(is_real, Self::new(Self::new(x.re, self.re).arg(), x.re.lift(0.0)), general)
    }
}
