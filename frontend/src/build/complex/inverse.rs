//! The inverse trigonometric and hyperbolic functions of a complex number.

use std::f64::consts::{FRAC_PI_2, LN_2};

use super::Complex;
use super::logarithm::{exact_square, exact_sum};
use crate::build::Expr;

/// Beside the square of this, 1 is lost, and so is the square of its reciprocal beside 1.
const HUGE: f64 = 1e30;

impl<'a> Complex<'a> {
    /// What the arcsine and the arccosine share: a number whose angle is the real part of the arccosine, and the
    /// magnitude of their imaginary parts.
    ///
    /// With `w = 1 - z²` and `e = |z|² - 1`, that number is `x + i Re √w`, and the hyperbolic sine of that magnitude is
    /// `√((|w| + e) / 2)`. Where either sum would cancel, a quotient gives the root instead.
    fn ellipse(self) -> (Self, Expr<'a>) {
        let (x, y, one) = (self.re.abs(), self.im.abs(), self.re.lift(1.0));
        let along = exact_square(self.re).into_iter().map(|term| -term);
        let (real, excess) =
            (exact_sum(one, itertools::interleave(along, exact_square(self.im))), self.norm_plus(-one));
        let magnitude = Self::new(real, x * y * 2.0).abs();
        let root = |term: Expr<'a>| ((magnitude + term.abs()) * 0.5).sqrt();
        let height = real.lt(0.0).select(y * (x / root(real)), root(real));
        let sinh = excess.lt(0.0).select(y / root(excess), root(excess));
        let growth = sinh + sinh * sinh / ((sinh * sinh + 1.0).sqrt() + 1.0);

        let is_huge = self.exceeds(HUGE);
        let height = x.eq(0.0).select(1.0, is_huge.select(y, height));
        (Self::new(self.re, height), is_huge.select(self.log_abs() + LN_2, growth.log1p()).abs())
    }

    pub fn asin(self) -> Self {
        let (corner, im) = self.ellipse();
        Self::new(Self::new(corner.im, corner.re).arg(), im.with_sign_of(self.im))
    }

    pub fn acos(self) -> Self {
        let (corner, im) = self.ellipse();
        Self::new(corner.arg(), -im.with_sign_of(self.im))
    }

    pub fn asinh(self) -> Self {
        self.times_i().asin().over_i()
    }

    pub fn acosh(self) -> Self {
        let (corner, re) = self.ellipse();
        Self::new(re, corner.arg().abs().with_sign_of(self.im))
    }

    pub fn atanh(self) -> Self {
        let (x, y) = (self.re.abs(), self.im.abs());
        let is_at_pole = x.eq(1.0) & y.lt(1.0 / HUGE);
        let re = is_at_pole.select((y.log() - LN_2) * -0.5, (x * 4.0 / Self::new(x - 1.0, y).norm()).log1p() * 0.25);
        let angle = Self::new(-self.norm_plus(x.lift(-1.0)), y * 2.0).arg();
        let near = Self::new(re, y.eq(0.0).select(x.gt(1.0).select(FRAC_PI_2, x * 0.0), angle * 0.5));

        let half = (self * x.lift(0.5)).abs();
        let far = Self::new(self.is_infinite().select(0.0, x / half * 0.25 / half), y.is_nan().select(y, FRAC_PI_2));
        let far = Self::select(x.is_nan() & !self.is_infinite(), Self::new(x, x), far);
        let result = Self::select(self.exceeds(HUGE), far, near);
        let re = x.eq(0.0).select(x, result.re);
        Self::new(re.abs().with_sign_of(self.re), result.im.abs().with_sign_of(self.im))
    }

    pub fn atan(self) -> Self {
        self.times_i().atanh().over_i()
    }
}
