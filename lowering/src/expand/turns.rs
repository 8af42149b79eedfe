//! Takes whole turns off an angle of any size, without a branch or a load, and keeps every bit of what is left.
//!
//! `reach` bounds the magnitude of a finite angle. The steps that only larger angles need are left out.

use std::f64::consts::{FRAC_1_PI, PI, TAU};

use itertools::Itertools;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::Expr;
use tosa_aot_ir::scalar::{UnaryOp, two_to};

use super::pair::{Pair, less_product};
use super::rounder;

/// What the float `PI` lacks.
const PI_REST: f64 = 1.2246467991473532e-16;

/// Floats that are very nearly whole turns, from the continued fractions of `2^e / 2π`, each with its excess.
const NEAR_TURNS: [(f64, f64); 2] =
    [(3.00791994996346e26, -6.311365371692607e-17), (18029335926407.188, -4.803591565406662e-16)];

/// `1 / 2π` in base `2^53`, with digits of either sign.
#[rustfmt::skip]
const DIGITS: [i64; 23] = [
    1433540284805665, -3050061775253003, 1860064896635571, 1390943429720390, -3986900601622308, -3862706148549330,
    13822778938275, 1274606832502572, 2618186147303856, -3044842900493924, 3945969191208999, 1767297002589416,
    -1602803683959043, -3795849154297858, -1113598585840093, 798806392691534, -3388174099788358, 4299362769199082,
    1599398431227261, -2315653291907106, 1452770359377328, -1387614446779040, 1795012743845720,
];
const DIGIT_BITS: i64 = 53;

/// No `F64` is within `2^-64` turns of a quarter turn, so this much is under half of any remainder's last place.
const NEGLIGIBLE: i64 = -119;

/// For an `F32` `x`: an `F64` angle, within 1.59 of 0, whose sine is that of `x + phase · π`.
pub fn fold_single(x: Expr, phase: f64, reach: f64, fma: bool) -> Expr {
    let (mut x, mut excesses) = (x.convert(DType::F64), Vec::new());
    let offset = rounder(DType::F64);
    for (turns, excess) in NEAR_TURNS.into_iter().filter(|&(turns, _)| reach > turns / 2.0) {
        let count = x.mul_add(1.0 / turns, offset) - offset;
        x = less_product(x, count, x.lift(turns), fma);
        excesses.push((count, excess));
    }
    let rounded = if phase == 0.0 { x.mul_add(FRAC_1_PI, offset) } else { x.mul_add(FRAC_1_PI, phase) + offset };
    let half_turns = if phase == 0.0 { rounded - offset } else { rounded - offset - phase };
    excesses.push((half_turns, -PI_REST));
    let left = less_product(x, half_turns, x.lift(PI), fma);
    let angle = excesses.into_iter().fold(left, |angle, (count, excess)| count.mul_add(excess, angle));
    (angle.bits() ^ (rounded.bits() << 63)).bitcast(DType::F64)
}

/// For an `F64` `x`: an integer whose last two bits count its quarter turns, and the angle that is left.
pub fn reduce_double(x: Expr<'_>, reach: f64, fma: bool) -> (Expr<'_>, Pair<'_>) {
    let parts = parts_of_turns(x, reach, fma);
    let large = parts.iter().filter(|&&(_, bound)| bound > two_to(-20)).map(|&(part, _)| part);
    let rounded = large.reduce(|sum, part| sum + part).unwrap_or(x.lift(0.0)).mul_add(4.0, rounder(DType::F64));
    // With the quarters taken off first, a sum that later parts cancel is short enough to be exact.
    let start = Pair::of((rounded - rounder(DType::F64)) * -0.25, fma);
    let left = parts.into_iter().fold(start, |sum, (part, _)| sum.plus_smaller(Pair::of(part, fma)));
    (rounded.bits(), left * Pair::new(x.lift(TAU), x.lift(2.0 * PI_REST), fma))
}

/// Floats whose sum is `x / 2π` but for whole turns, from the coarsest, each with a bound on it.
fn parts_of_turns(mut x: Expr<'_>, reach: f64, fma: bool) -> Vec<(Expr<'_>, f64)> {
    // A digit whose product with the last place of `x` is whole adds only whole turns. Such digits are shifted out.
    let least_to_skip = |digits: i64| two_to(DType::F64.fraction_bits() + DIGIT_BITS * digits);
    let mut digits = DIGITS.map(|digit| x.lift(digit)).to_vec();
    for count in [16, 8, 4, 2, 1].into_iter().filter(|&count| reach >= least_to_skip(count)) {
        let skips = x.abs().ge(least_to_skip(count));
        let shifted = digits.iter().zip(&digits[count as usize..]).map(|(&near, &far)| skips.select(far, near));
        for (position, digit) in shifted.collect_vec().into_iter().enumerate() {
            digits[position] = digit;
        }
        x = x * skips.select(two_to(-DIGIT_BITS * count), x.lift(1.0));
    }

    let (mut parts, mut bound) = (Vec::new(), reach.clamp(1.0, least_to_skip(1)) / 2.0);
    for digit in digits {
        x = x * two_to(-DIGIT_BITS);
        let product = Pair::product(x, digit, fma);
        parts.extend([(product.high, bound), (product.low, bound * two_to(-DIGIT_BITS))]);
        bound *= two_to(-DIGIT_BITS);
        if bound < two_to(NEGLIGIBLE) {
            break;
        }
    }
    parts.retain(|&(_, bound)| bound >= two_to(NEGLIGIBLE));
    for (part, _) in parts.iter_mut().filter(|(_, bound)| *bound > 0.5) {
        *part = *part - part.unary(UnaryOp::RoundToEven);
    }
    parts
}
