//! Takes whole turns off an angle, and keeps every bit of what is left.

use std::f64::consts::{FRAC_1_PI, FRAC_2_PI, FRAC_PI_2, PI, TAU};

use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::Expr;
use tosa_aot_ir::scalar::{UnaryOp, two_to};

use super::pair::{Pair, less_product};
use super::rounder;

/// The angles that a reduction serves.
#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    /// Up to [`MODERATE`].
    Moderate,
    Any,
}

pub const MODERATE: f64 = 4294967296.0;

/// What the float `PI` lacks, and what that lacks.
const PI_REST: [f64; 2] = [1.2246467991473532e-16, -2.9947698097183397e-33];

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

/// No `F64` is within `2^-64` turns of a quarter turn. So many digits leave an error far below that one's last place.
const DIGITS_USED: usize = 5;

/// For an `F32` `x`: an `F64` angle, within 1.59 of 0, whose sine is that of `x + phase · π`.
pub fn fold_single(x: Expr, phase: f64, size: Size, fma: bool) -> Expr {
    let (mut x, mut excesses) = (x.convert(DType::F64), Vec::new());
    let offset = rounder(DType::F64);
    for (turns, excess) in NEAR_TURNS.into_iter().filter(|_| size == Size::Any) {
        let count = x.mul_add(1.0 / turns, offset) - offset;
        x = less_product(x, count, x.lift(turns), fma);
        excesses.push((count, excess));
    }
    let rounded = if phase == 0.0 { x.mul_add(FRAC_1_PI, offset) } else { x.mul_add(FRAC_1_PI, phase) + offset };
    let half_turns = if phase == 0.0 { rounded - offset } else { rounded - offset - phase };
    excesses.push((half_turns, -PI_REST[0]));
    let left = less_product(x, half_turns, x.lift(PI), fma);
    let angle = excesses.into_iter().fold(left, |angle, (count, excess)| count.mul_add(excess, angle));
    (angle.bits() ^ (rounded.bits() << 63)).bitcast(DType::F64)
}

/// For an `F64` `x`: an integer whose last two bits count its quarter turns, and the angle that is left.
pub fn reduce_double(x: Expr<'_>, size: Size, fma: bool) -> (Expr<'_>, Pair<'_>) {
    let offset = rounder(DType::F64);
    if size == Size::Moderate {
        let rounded = x.mul_add(FRAC_2_PI, offset);
        let count = rounded - offset;
        let excess = Pair::new(x.lift(PI_REST[0] / -2.0), x.lift(PI_REST[1] / -2.0), fma) * Pair::of(count, fma);
        return (rounded.bits(), Pair::of(less_product(x, count, x.lift(FRAC_PI_2), fma), fma).plus_smaller(excess));
    }
    let mut parts = parts_of_turns(x, fma);
    // The first three may hold whole turns, and all after the fifth are tiny.
    parts[..3].iter_mut().for_each(|part| *part = *part - part.unary(UnaryOp::RoundToEven));
    let rounded = parts[1..5].iter().fold(parts[0], |sum, &part| sum + part).mul_add(4.0, offset);
    // With the quarters taken off first, a sum that later parts cancel is short enough to be exact.
    let start = Pair::of((rounded - offset) * -0.25, fma);
    let left = parts.into_iter().fold(start, |sum, part| sum.plus_smaller(Pair::of(part, fma)));
    (rounded.bits(), left * Pair::new(x.lift(TAU), x.lift(2.0 * PI_REST[0]), fma))
}

/// Floats whose sum is `x / 2π` but for whole turns, from the coarsest.
fn parts_of_turns(mut x: Expr<'_>, fma: bool) -> Vec<Expr<'_>> {
    // A digit whose product with the last place of `x` is whole adds only whole turns. Such digits are shifted out.
    let mut digits = DIGITS.map(|digit| x.lift(digit));
    for count in [16, 8, 4, 2, 1] {
        let skips = x.abs().ge(two_to(DType::F64.fraction_bits() + DIGIT_BITS * count as i64));
        for near in 0..digits.len() - count {
            digits[near] = skips.select(digits[near + count], digits[near]);
        }
        x = x * skips.select(two_to(-DIGIT_BITS * count as i64), x.lift(1.0));
    }
    let products = digits[..DIGITS_USED].iter().map(|&digit| {
        x = x * two_to(-DIGIT_BITS);
        Pair::product(x, digit, fma)
    });
    products.flat_map(|product| [product.high, product.low]).collect()
}
