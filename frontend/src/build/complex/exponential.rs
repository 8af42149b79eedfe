//! The exponential of a complex number, and the functions that are made of it.

use tosa_aot_ir::scalar::UnaryOp;

use super::{Complex, INFINITY};
use crate::build::Expr;

/// `e^x` for any `x` whose product with a small number may be finite, as `e^rest` times two constants.
#[derive(Clone, Copy)]
struct Growth<'a> {
    /// It is `x`, or else above 40.
    rest: Expr<'a>,
    factors: [Expr<'a>; 2],
}

impl<'a> Growth<'a> {
    fn of(x: Expr<'a>) -> Self {
        const STEP: f64 = 660.0;
        let steps = [x.gt(STEP + 40.0), x.gt(2.0 * STEP + 40.0)];
        Self {
            rest: steps[1].select(x - 2.0 * STEP, steps[0].select(x - STEP, x)),
            factors: steps.map(|is_taken| is_taken.select(STEP.exp(), x.lift(1.0))),
        }
    }

    /// `wave` times `size`, which was computed from `rest`. Zero times anything is zero.
    fn times(self, wave: Expr<'a>, size: Expr<'a>) -> Expr<'a> {
        wave.eq(0.0).select(wave, wave * self.factors[0] * self.factors[1] * size)
    }
}

/// The hyperbolic sine and cosine of a number that is not negative.
fn sinh_and_cosh(x: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    let grown = x.unary(UnaryOp::Expm1);
    let (share, is_large) = (grown / (grown + 1.0), x.gt(40.0));
    (is_large.select(grown, grown + share) * 0.5, is_large.select(grown, grown * share) * 0.5 + 1.0)
}

/// `x`, negated if `sign` has its sign bit set.
fn flipped<'a>(x: Expr<'a>, sign: Expr<'a>) -> Expr<'a> {
    sign.bits().lt(0).select(-x, x)
}

impl<'a> Complex<'a> {
    /// `e^(i angle)`
    pub(super) fn rotation(angle: Expr<'a>) -> Self {
        Self::new(angle.unary(UnaryOp::Cos), angle.eq(0.0).select(angle, angle.unary(UnaryOp::Sin)))
    }

    /// Whether the real part is infinite, and the imaginary part gives no direction.
    fn is_aimless(self) -> Expr<'a> {
        self.re.abs().eq(INFINITY) & !self.im.abs().lt(INFINITY)
    }

    /// StableHLO gives NaN wherever the imaginary part is infinite, where C makes an exception of an infinite real part.
    pub fn exp(self) -> Self {
        Self::select(self.im.abs().eq(INFINITY), self.lift(f64::NAN, f64::NAN), self.exp_as_in_c())
    }

    fn exp_as_in_c(self) -> Self {
        let growth = Growth::of(self.re);
        let result = Self::rotation(self.im).map(|wave| growth.times(wave, growth.rest.exp()));
        let aimless = Self::select(self.re.lt(0.0), self.lift(0.0, 0.0), self.lift(INFINITY, f64::NAN));
        Self::select(self.is_aimless(), aimless, result)
    }

    pub fn expm1(self) -> Self {
        let (whole, half) = (self.exp(), (self.im * 0.5).unary(UnaryOp::Sin));
        let near = self.re.unary(UnaryOp::Expm1) * self.im.unary(UnaryOp::Cos) - half * half * 2.0;
        Self::new(self.re.abs().lt(1.0).select(near, whole.re - 1.0), whole.im)
    }

    /// `sinh(x)` times one wave, and `cosh(x)` times another, where `x` is the real part.
    fn hyperbolic(self, [by_sinh, by_cosh]: [Expr<'a>; 2]) -> [Expr<'a>; 2] {
        let growth = Growth::of(self.re.abs());
        let (sinh, cosh) = sinh_and_cosh(growth.rest);
        let by_sinh = (self.re.eq(0.0) & by_sinh.is_nan()).select(0.0, growth.times(by_sinh, sinh));
        [flipped(by_sinh, self.re), growth.times(by_cosh, cosh)]
    }

    pub fn sinh(self) -> Self {
        let wave = Self::rotation(self.im);
        let [re, im] = self.hyperbolic([wave.re, wave.im]);
        Self::new(self.is_aimless().select(INFINITY, re), im)
    }

    pub fn cosh(self) -> Self {
        let wave = Self::rotation(self.im);
        let [im, re] = self.hyperbolic([wave.im, wave.re]);
        Self::new(self.is_aimless().select(INFINITY, re), im)
    }

    pub fn tanh(self) -> Self {
        /// From here on, the real part rounds to 1.
        const FLAT: f64 = 22.0;
        let (x, wave) = (self.re.abs(), Self::rotation(self.im));
        let (sinh, cosh) = sinh_and_cosh(x);
        let norm = Self::new(sinh, wave.re).norm();
        let near = Self::new(x.eq(0.0).select(x, sinh * cosh / norm), wave.im * wave.re / norm);
        let far = Self::new(x.lift(1.0), self.is_aimless().select(0.0, wave.im * wave.re * 4.0 * (x * -2.0).exp()));
        let result = Self::select(x.gt(FLAT) & !far.im.is_nan(), far, near);
        Self::new(flipped(result.re, self.re), self.im.eq(0.0).select(self.im, result.im))
    }

    pub fn sin(self) -> Self {
        self.times_i().sinh().over_i()
    }

    pub fn cos(self) -> Self {
        self.times_i().cosh()
    }

    pub fn tan(self) -> Self {
        self.times_i().tanh().over_i()
    }

    /// `1 / (1 + e^-z)`, in terms that do not cancel near its poles.
    pub fn logistic(self) -> Self {
        let (x, wave, half) = (-self.re.abs(), Self::rotation(self.im), (self.im * 0.5).unary(UnaryOp::Cos));
        let (decay, fall, rise) = (x.exp(), x.unary(UnaryOp::Expm1), half * half * 2.0);
        let norm = fall * fall + decay * rise * 2.0;
        let on_left = decay * x.lt(-1.0).select(decay + wave.re, fall + rise);
        let re = self.re.lt(0.0).select(on_left, decay * rise - fall);
        let limit = Self::new(self.re.gt(0.0).convert(x.dtype()), x.lift(0.0));
        Self::select(self.is_aimless(), limit, Self::new(re / norm, decay * wave.im / norm))
    }

    pub fn pow(self, exponent: Self) -> Self {
        let logarithm = self.log();
        // A part that is zero adds nothing, though the logarithm be infinite.
        let times = |a: Expr<'a>, b: Expr<'a>| (a.eq(0.0) | b.eq(0.0)).select(0.0, a * b);
        let re = times(exponent.re, logarithm.re) - times(exponent.im, logarithm.im);
        Self::new(re, times(exponent.re, logarithm.im) + times(exponent.im, logarithm.re)).exp_as_in_c()
    }
}
