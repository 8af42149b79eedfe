//! A clamped `Scale` never falls as its operand rises, and neither does a truncated multiply-add in floats. So the two
//! are equal everywhere if they are equal at both ends of the operand's range and on both sides of every step.

use tosa_aot_ir::scalar::apply_scale;

use super::{mul_add, neighbors, trial_factors};
use tosa_aot_ir::scalar::two_to;

/// A staircase with more steps than this would hardly ever fit in 24 bits.
pub const MOST_STEPS: f64 = 1024.0;
/// How many first factors a search tries.
const MOST_TRIAL_FACTORS: usize = 2000;

/// `clamp(scale(v), low, high)` for one channel, where `scale` does not overflow from `first` to `last`.
#[derive(Clone, Copy, Debug)]
pub struct Staircase {
    pub multiplier: i32,
    pub shift: i32,
    pub double_round: bool,
    pub first: i32,
    pub last: i32,
    pub low: i32,
    pub high: i32,
}

/// The instructions that all channels share.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub rounding: Rounding,
    /// Whether a plain product comes first. Two factors reach slopes that lie between two floats.
    pub two_factors: bool,
    pub fma: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rounding {
    /// The result is biased by this much, so that it is never negative and truncation rounds down.
    Biased(i32),
    /// The offset takes the operand's sign, as double rounding's does.
    Symmetric,
}

/// `truncate(f32(v) * first_factor * slope + offset)`
#[derive(Clone, Copy, Debug)]
pub struct AffineFit {
    pub first_factor: f32,
    pub slope: f32,
    pub offset: f32,
}

/// The least operand that gives at least `level`.
#[derive(Clone, Copy)]
pub struct Threshold {
    pub operand: i32,
    pub level: i32,
}

impl Staircase {
    /// Constants with which `form` is proven to give every result.
    pub fn fit(&self, form: Form) -> Option<AffineFit> {
        let (steps, start) = (self.steps(), self.exact(self.first));
        let slope = f64::from(self.multiplier) * two_to(-i64::from(self.shift));
        if steps.is_empty() {
            let offset = match form.rounding {
                Rounding::Biased(bias) => start + bias,
                Rounding::Symmetric => start.abs(),
            };
            let flat = AffineFit { first_factor: 1.0, slope: 0.0, offset: offset as f32 };
            if self.is_equal(form, flat, &steps) {
                return Some(flat);
            }
        }
        let factors =
            std::iter::once(1.0).chain(trial_factors().take(if form.two_factors { MOST_TRIAL_FACTORS } else { 0 }));
        let mut fits = factors.flat_map(|first_factor| {
            let slopes = neighbors((slope / f64::from(first_factor)) as f32, if first_factor == 1.0 { 8 } else { 1 });
            slopes.map(move |slope| AffineFit { first_factor, slope, offset: 0.0 })
        });
        fits.find_map(|fit| {
            let mut offsets = neighbors(self.best_offset(form, fit, &steps)?, 1);
            offsets.find_map(|offset| Some(AffineFit { offset, ..fit }).filter(|&fit| self.is_equal(form, fit, &steps)))
        })
    }

    fn exact(&self, operand: i32) -> i32 {
        apply_scale(operand, self.multiplier, self.shift, self.double_round).clamp(self.low, self.high)
    }

    fn steps(&self) -> Vec<Threshold> {
        let nudge = if self.double_round && self.shift > 31 { 1 << 30 } else { 0 };
        let step = |level: i32| {
            let round = (1i128 << (self.shift - 1)) + if level > 0 { nudge } else { -nudge };
            let operand = -(round - (i128::from(level) << self.shift)).div_euclid(self.multiplier.into());
            Threshold { operand: if level > 0 { operand } else { operand.min(0) } as i32, level }
        };
        (self.exact(self.first) + 1..=self.exact(self.last)).map(step).collect()
    }

    /// The middle of the offsets that put every step in its place, if there are any.
    fn best_offset(&self, form: Form, fit: AffineFit, steps: &[Threshold]) -> Option<f32> {
        let product = |operand: i32| {
            let x = operand as f32 * fit.first_factor;
            if form.fma { f64::from(x) * f64::from(fit.slope) } else { (x * fit.slope).into() }
        };
        let bias = if let Rounding::Biased(bias) = form.rounding { bias } else { 0 };
        // The true offset is about a half, which bounds it on a side with no step.
        let (mut least, mut most) = (f64::from(bias), f64::from(bias) + 1.0);
        for &Threshold { operand, level } in steps.iter().rev() {
            let (above, below, level) = match form.rounding {
                Rounding::Symmetric if level <= 0 => (1 - operand, -operand, 1 - level),
                _ => (operand, operand - 1, level + bias),
            };
            // Sums from here on round up to the level.
            let threshold = f64::from(level).midpoint((level as f32).next_down().into());
            least = least.max(threshold - product(above));
            most = most.min(threshold - product(below));
            if least >= most {
                return None;
            }
        }
        Some(least.midpoint(most) as f32)
    }

    /// The proof. It trusts neither the search nor the formula for the steps.
    fn is_equal(&self, form: Form, fit: AffineFit, steps: &[Threshold]) -> bool {
        let agrees = |operand: i32| {
            let x = operand as f32;
            let (offset, bias) = match form.rounding {
                Rounding::Biased(bias) => (fit.offset, bias),
                Rounding::Symmetric => (fit.offset.copysign(x), 0),
            };
            let y = mul_add(form.fma, x * fit.first_factor, fit.slope, offset);
            y.abs() < 2e9 && (y as i32).clamp(self.low + bias, self.high + bias) == self.exact(operand) + bias
        };
        let rises = fit.slope >= 0.0 && (form.rounding != Rounding::Symmetric || fit.offset.is_sign_positive());
        let is_in_place = |&Threshold { operand, level }: &Threshold| {
            self.exact(operand - 1) < level && level <= self.exact(operand) && agrees(operand - 1) && agrees(operand)
        };
        rises && agrees(self.first) && agrees(self.last) && steps.iter().all(is_in_place)
    }
}
