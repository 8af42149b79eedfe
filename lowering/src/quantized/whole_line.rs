//! Fits a line whose operand and result are both floats from 2^23 to 2^24, which are the whole numbers there.
//!
//! Its offset is then whole too, and has no bits for the fraction that decides where each step lies. But the operand may
//! be shifted by any of millions, and for some of those the product has that fraction.
//!
//! The line never falls, so it is proven equal to another as a [staircase](super::staircase) is.

use tosa_aot_ir::scalar::two_to;

use super::staircase::{MOST_STEPS, Threshold};
use super::{distances, neighbors};

/// The first of the floats that lie 1 apart, and how many those are.
pub const FIRST_WHOLE: i64 = 1 << 23;
/// What stands for a result of 0. The low half of its bits is 0, so that of a small result is the result.
pub const ZERO: f32 = (3 << 22) as f32;
/// How many floats on either side of a line's own slope are tried.
const SLOPE_REACH: i32 = 8;
/// Likewise for the operands around the place where a step would be if nothing were rounded.
const STEP_REACH: i32 = 64;

/// `clamp(truncate(f32(v) * slope + offset), low, high)` for one channel, from the first of the `operands` to the last.
pub struct Line {
    pub slope: f32,
    pub offset: f32,
    pub operands: [i32; 2],
    pub low: i32,
    pub high: i32,
}

/// `as_float(v + shift) * slope + offset`
#[derive(Clone, Copy, Debug)]
pub struct WholeLine {
    pub shift: i64,
    pub slope: f32,
    pub offset: f32,
    /// Whether each result fits 16 bits, even before its clamp.
    pub is_short: bool,
}

impl WholeLine {
    /// `None` outside the operands for which it is sure to rise.
    fn at(&self, operand: i32) -> Option<i32> {
        let x = f32::from_bits(i32::try_from(i64::from(operand) + self.shift).ok()?.try_into().ok()?);
        let y = x.mul_add(self.slope, self.offset);
        (y > 0.0 && y.is_finite()).then(|| y.to_bits() as i32 - ZERO.to_bits() as i32)
    }
}

impl Line {
    fn unclamped(&self, operand: i32) -> f32 {
        (operand as f32).mul_add(self.slope, self.offset)
    }

    fn at(&self, operand: i32) -> i32 {
        (self.unclamped(operand) as i32).clamp(self.low, self.high)
    }

    /// Constants that are proven to give every result.
    pub fn fit(&self) -> Option<WholeLine> {
        let [first, last] = self.operands.map(|operand| self.at(operand));
        let is_tame = self.slope >= 0.0 && self.operands.iter().all(|&operand| self.unclamped(operand).abs() < 2e9);
        if !is_tame || f64::from(last) - f64::from(first) > MOST_STEPS {
            return None;
        }
        let steps: Vec<Threshold> = (first + 1..=last).map(|level| self.threshold(level)).collect::<Option<_>>()?;
        if steps.is_empty() {
            let shift = i64::from(ZERO.to_bits()) - i64::from(self.operands[0]);
            return self.proven(WholeLine { shift, slope: 0.0, offset: ZERO + first as f32, is_short: false }, &steps);
        }
        neighbors(self.slope, SLOPE_REACH).find_map(|slope| self.proven(with_slope(slope, &steps)?, &steps))
    }

    /// The least operand that gives `level`, which the first does not and the last does.
    fn threshold(&self, level: i32) -> Option<Threshold> {
        let estimate = ((f64::from(level) - f64::from(self.offset)) / f64::from(self.slope)).ceil() as i32;
        let is_step = |operand: i32| self.at(operand.saturating_sub(1)) < level && level <= self.at(operand);
        // The line's own rounding moves a step by a few operands at most, unless it is nearly flat.
        let operand = distances(STEP_REACH).map(|by| estimate.saturating_add(by)).find(|&operand| is_step(operand))?;
        Some(Threshold { operand, level })
    }

    /// The proof, which does not trust the search.
    fn proven(&self, fit: WholeLine, steps: &[Threshold]) -> Option<WholeLine> {
        let agrees = |operand: i32| fit.at(operand).is_some_and(|y| y.clamp(self.low, self.high) == self.at(operand));
        let mut operands = steps.iter().flat_map(|step| [step.operand - 1, step.operand]).chain(self.operands);
        let is_short = self.operands.iter().all(|&operand| fit.at(operand).is_some_and(|y| i16::try_from(y).is_ok()));
        (fit.slope >= 0.0 && operands.all(agrees)).then_some(WholeLine { is_short, ..fit })
    }
}

/// Searches for the other constants that put each of the `steps` in its place.
fn with_slope(slope: f32, steps: &[Threshold]) -> Option<WholeLine> {
    // Counted from just below the first step, where the float is to be `FIRST_WHOLE + lift`.
    let (origin, wide_slope) = (steps.first()?.operand - 1, f64::from(slope));
    // There, the exact result lies between these.
    let (mut least, mut most) = (f64::MIN, f64::MAX);
    for &Threshold { operand, level } in steps {
        let reaching = f64::from(level) - 0.5 - (f64::from(operand) - f64::from(origin)) * wide_slope;
        (least, most) = (least.max(reaching), most.min(reaching + wide_slope));
    }
    let lift = first_multiple_between(wide_slope, FIRST_WHOLE, least, most)? - FIRST_WHOLE;
    let offset = f64::from(ZERO) + (least - (FIRST_WHOLE + lift) as f64 * wide_slope).floor() + 1.0;
    let shift = i64::from((FIRST_WHOLE as f32).to_bits()) + lift - i64::from(origin);
    Some(WholeLine { shift, slope, offset: offset as f32, is_short: false })
}

/// The least `n` from `start` to twice that, for which `n * step` lies between `least` and `most`, but for a whole
/// number.
fn first_multiple_between(step: f64, start: i64, least: f64, most: f64) -> Option<i64> {
    const ONE: u128 = 1 << 48;
    // Keeps the result clear of the ends, where it would be a tie.
    const MARGIN: f64 = 1e-9;
    let fraction = |x: f64| (x.rem_euclid(1.0) * two_to(48)) as u128 % ONE;
    let width = Some(most - least - 2.0 * MARGIN).filter(|&width| width > 0.0)?.min(0.5);
    let low = fraction(least + MARGIN - (start as f64 * step).fract());
    let high = low + fraction(width);
    let count = if high >= ONE { 0 } else { first_residue_within(fraction(step), ONE, low, high)? };
    (count < start as u128).then(|| start + count as i64)
}

/// The least `n` with `low <= n * step % modulus <= high`, by Euclid's algorithm. Needs `low <= high < modulus`.
fn first_residue_within(step: u128, modulus: u128, low: u128, high: u128) -> Option<u128> {
    if low == 0 || step == 0 {
        return (low == 0).then_some(0);
    }
    // Unless a multiple lands there before it wraps, the same question gives the number of wraps.
    let wraps = match low.next_multiple_of(step) <= high {
        true => 0,
        false => first_residue_within(modulus % step, step, step - high % step, step - low % step)?,
    };
    Some((low + wraps * modulus).div_ceil(step))
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    #[test]
    fn the_first_residue_is_the_one_that_counting_finds() {
        for (modulus, step, low, high) in iproduct!(1..24, 0..24, 0..24, 0..24) {
            if step < modulus && low <= high && high < modulus {
                let counted = (0..modulus).find(|count| (low..=high).contains(&(count * step % modulus)));
                assert_eq!(super::first_residue_within(step, modulus, low, high), counted);
            }
        }
    }
}
