//! Sines and their relatives, for `F32` and `F64` alike.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use tosa_aot_ir::DType;

use super::rounder;
use super::{alternating, factorial, full_precision, series};
use tosa_aot_ir::linalg::Expr;

/// `π / 2`. The first two parts have exact products with up to `2^27` quarter turns.
const QUARTER_TURN: [f64; 3] = [1.5707963109016418, 1.5893254712295857e-8, 6.123233995736766e-17];

/// Past about `2^28`, the error grows with the argument, though the results stay from -1 to 1.
pub fn sin_cos(x: Expr<'_>) -> [Expr<'_>; 2] {
    let (dtype, wide) = (x.dtype(), x.convert(DType::F64));
    let rounded = wide.mul_add(FRAC_2_PI, rounder(DType::F64));
    let turns = rounded - rounder(DType::F64);
    let r = QUARTER_TURN.into_iter().fold(wide, |r, part| turns.mul_add(-part, r)).convert(dtype).clamp(-0.8, 0.8);
    let taylor = |odd| series(r * r, 0.62, full_precision(x), move |k| alternating(k) / factorial(2 * k + odd));
    let (sine, cosine) = (r * taylor(1), taylor(0));
    [0, 1].map(|phase| {
        let quadrant = rounded.bits().convert(dtype.signed_storage()) + phase;
        let sign = (quadrant & 2) << i64::from(dtype.bits() - 2);
        ((quadrant & 1).ne(0).select(cosine, sine).bits() ^ sign).bitcast(dtype)
    })
}

pub fn tan(x: Expr) -> Expr {
    let [sine, cosine] = sin_cos(x);
    sine / cosine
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
