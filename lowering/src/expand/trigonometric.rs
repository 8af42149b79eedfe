//! Sines and their relatives.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::Expr;
use tosa_aot_ir::scalar::UnaryOp;

use super::pair::Pair;
use super::turns::{self, MODERATE, Size};
use super::{alternating, factorial, full_precision, polynomial, series};

/// `sin(r) / r` in `r²`, for `|r| ≤ 1.59`. It is a minimax fit, to 35 bits.
const SINE: [f64; 6] = [
    1.0,
    -0.1666666662078438,
    0.008333330877319202,
    -0.00019840837461050664,
    2.752378493356764e-6,
    -2.3860412159842028e-8,
];

/// Below this, an `F64` is its own sine and tangent.
const TINY: f64 = 1e-9;

/// Applies one of the next three to an angle that, where it is finite, is at most `reach`.
pub fn of_angle<'a>(function: fn(Expr<'a>, Size, bool) -> Expr<'a>, x: Expr<'a>, reach: f64, fma: bool) -> Expr<'a> {
    let usual = function(x, Size::Moderate, fma);
    if reach <= MODERATE {
        return usual;
    }
    x.abs().gt(MODERATE).unary(UnaryOp::Rarely).select(function(x, Size::Any, fma), usual)
}

pub fn sin(x: Expr, size: Size, fma: bool) -> Expr {
    match x.dtype() {
        DType::F32 => sine_of_single(x, 0.0, size, fma).convert(DType::F32),
        _ => x.abs().lt(TINY).select(x, sine_of_double(x, 0, size, fma)),
    }
}

pub fn cos(x: Expr, size: Size, fma: bool) -> Expr {
    match x.dtype() {
        DType::F32 => sine_of_single(x, 0.5, size, fma).convert(DType::F32),
        _ => sine_of_double(x, 1, size, fma),
    }
}

pub fn tan(x: Expr, size: Size, fma: bool) -> Expr {
    if x.dtype() == DType::F32 {
        return (sine_of_single(x, 0.0, size, fma) / sine_of_single(x, 0.5, size, fma)).convert(DType::F32);
    }
    let (quadrant, angle) = turns::reduce_double(x, size, fma);
    let [sine, cosine] = sine_and_cosine(angle, fma);
    let is_odd = (quadrant & 1).ne(0);
    let [above, below] = [(cosine, sine), (sine, cosine)]
        .map(|(odd, even)| Pair::new(is_odd.select(odd.high, even.high), is_odd.select(odd.low, even.low), fma));
    x.abs().lt(TINY).select(x, ((above / below).rounded().bits() ^ (quadrant << 63)).bitcast(DType::F64))
}

/// `sin(x + phase · π)`, as an `F64`.
fn sine_of_single(x: Expr, phase: f64, size: Size, fma: bool) -> Expr {
    let r = turns::fold_single(x, phase, size, fma);
    r * polynomial(r * r, &SINE)
}

/// `sin(x + quarters · π / 2)`
fn sine_of_double(x: Expr, quarters: i64, size: Size, fma: bool) -> Expr {
    let (quadrant, angle) = turns::reduce_double(x, size, fma);
    let ([sine, cosine], quadrant) = (sine_and_cosine(angle, fma), quadrant + quarters);
    ((quadrant & 1).ne(0).select(cosine.high, sine.high).bits() ^ ((quadrant & 2) << 62)).bitcast(DType::F64)
}

/// Of an angle within an eighth of a turn of 0. The high parts are the nearest floats.
fn sine_and_cosine(angle: Pair<'_>, fma: bool) -> [Pair<'_>; 2] {
    let (r, square) = (angle.high, angle * angle);
    let from_power = |first: i32| series(square.high, 0.62, 57, |k| alternating(k) / factorial(2 * k + first));
    let parabola = Pair::sum(r.lift(1.0), square.high * -0.5, fma);
    let sine_rest = (-r * square.high).mul_add(from_power(3), angle.low * parabola.high);
    let cosine_rest = (square.high * square.high).mul_add(from_power(4), square.low.mul_add(-0.5, parabola.low));
    [Pair::sum(r, sine_rest, fma), Pair::sum(parabola.high, cosine_rest, fma)]
}

pub fn atan2<'a>(y: Expr<'a>, x: Expr<'a>) -> Expr<'a> {
    let (small, large) = (y.abs().min(x.abs()), y.abs().max(x.abs()));
    let ratio = small.eq(0.0).select(0.0, small.eq(large).select(1.0, small / large));
    let is_steep = ratio.gt(SQRT_2 - 1.0);
    let t = is_steep.select((ratio - 1.0) / (ratio + 1.0), ratio);
    let angle = t * series(t * t, 0.172, full_precision(x), |k| alternating(k) / f64::from(2 * k + 1));
    let angle = is_steep.select(angle + FRAC_PI_4, angle);
    let angle = y.abs().gt(x.abs()).select(x.lift(FRAC_PI_2) - angle, angle);
    x.bits().lt(0).select(x.lift(PI) - angle, angle).with_sign_of(y)
}
