//! When a crossed sum is sure to stay within TOSA's bound.
//!
//! In units of the rounding error 2^-24, a sum of `K` products may be off by `2K S`, where `S` is the sum of their
//! magnitudes. A crossed sum is off by at most `c S + a X + H`:
//!
//! - `c` counts the roundings that one term goes through. The sum is formed in short blocks, so they are few, and they
//!   leave the *slack* `2K - c`.
//! - `X` is the sum of the magnitudes of the row's excess. `a` counts the same roundings, and those of summing it.
//! - `H` is what the column's excess can add, which is known while compiling.
//!
//! So all is well where `a X + H <= slack S`. Each [`Guard`] is a way to show that for all columns at once, by holding
//! one number of the row, its *margin*, against one of the weights.

use std::ops::RangeInclusive;

use tosa_aot_ir::ceil_div;

/// A crossed pair takes two additions and a multiply-add, and a plain step one more multiply-add. That keeps two adders
/// and two multipliers equally busy.
pub const STEPS_IN_A_GROUP: i64 = 3;
/// What is left of the multiply-adds.
pub const CROSSED_SHARE: f64 = 2.0 / STEPS_IN_A_GROUP as f64;
const MOST_GROUPS_IN_A_BLOCK: i64 = 32;
/// A shorter sum leaves so little slack that many rows would fail, and its epilogue takes most of the gain.
pub const DEPTHS: RangeInclusive<i64> = 128..=1 << 16;
/// Outside the blocks: in forming the factors, in the steps after the last group, and in the epilogue.
const OTHER_ROUNDINGS: i64 = 12;
/// The most roundings that a term goes through in a reduction, which is formed in blocks if it is long.
const ROUNDINGS_OF_A_REDUCTION: i64 = 72;
/// For the roundings in computing the guard itself.
const SAFETY: f64 = 1.01;

// These are in units of the size that the weights are scaled to.

/// A scaled row's mean magnitude is from this to twice this. With less, the weights' excess would weigh more, and with
/// more, the row's own.
pub const LEAST_MEAN: f64 = 0.42;
/// An input counts for at most this much, since its weight may be 0.
pub const INPUT_CAP: f64 = 0.75;
/// Under [`Guard::Global`], the mean term of a row must be this large.
pub const LEAST_MEAN_TERM: f64 = 1.0 / 16.0;

/// Columns are bounded so many at a time: a cache line of them, where they lie side by side.
pub const STRIP: usize = 16;
/// Something for each column of a strip.
pub type Lanes<T> = [T; STRIP];

/// The groups of each block of a crossed sum, but for the last, which may have fewer.
pub fn groups_in_a_block(depth: i64) -> i64 {
    let groups = depth / STEPS_IN_A_GROUP;
    ceil_div(groups, ceil_div(groups, MOST_GROUPS_IN_A_BLOCK))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Guard {
    /// With the caps `L` for inputs and `t` for weights, `|x| |w| >= t min(|x|, L) - L max(t - |w|, 0)`. The sum of
    /// that is a floor for `S`, with a part for the row and one for the column. The margin is the row's part, less
    /// `a X` over the slack.
    Local,
    /// For an operator whose bound takes each input to be as large as the largest, `M`. That is the margin, since `X`
    /// is at most `M` times half the sum of the row's magnitudes. Such a bound is of little use where large inputs meet
    /// only small weights, so the mean of `S` over the columns must also be [of the usual size](LEAST_MEAN_TERM).
    Global,
}

/// What the bound needs to know of one scaled column.
#[derive(Default)]
pub struct ColumnSums {
    pub magnitude: f64,
    /// The sum of `max(t - |w|, 0)`.
    pub shortfall: f64,
    pub excess: f64,
    /// `H`.
    pub error: f64,
}

#[derive(Clone, Copy)]
pub struct Bound {
    pub guard: Guard,
    /// The power of two that the weights are scaled to.
    pub unit: f64,
    depth: i64,
}

impl Bound {
    pub fn new(guard: Guard, unit: f64, depth: i64) -> Self {
        Self { guard, unit, depth }
    }

    /// `t`. A long column's shortfall varies less, and a lower cap then lets sparser rows through.
    pub fn weight_cap(self) -> f64 {
        self.unit * 8.0 / (self.depth as f64).sqrt()
    }

    /// `a` over the slack.
    pub fn cost_of_row_excess(self) -> f64 {
        let of_summing = (self.depth / STEPS_IN_A_GROUP).min(ROUNDINGS_OF_A_REDUCTION);
        SAFETY * (self.roundings() + of_summing) as f64 / self.slack()
    }

    /// Follows the excess of each column through the partial sums that the emitter forms.
    pub fn sums_of(self, strip: &[Lanes<f32>]) -> Lanes<ColumnSums> {
        let (cap, mut all) = (self.weight_cap() as f32, <Lanes<ColumnSums>>::default());
        let blocks =
            strip.as_chunks::<{ STEPS_IN_A_GROUP as usize }>().0.chunks(groups_in_a_block(self.depth) as usize);
        // A total holds what is left of the correction: at most all of that, and the excess so far. The correction is
        // itself rounded, and so is its sum with the row's.
        let roundings_of_correction = (blocks.len() + 2) as f64;
        for block in blocks {
            let ([mut partial, mut errors], [mut magnitude, mut shortfall]) = ([[0.0; STRIP]; 2], [[0.0; STRIP]; 2]);
            for [a, b, c] in block {
                for lane in 0..STRIP {
                    let product = f64::from(a[lane]) * f64::from(b[lane]);
                    partial[lane] += product;
                    // Both factors are rounded, and so is the sum after each of the group's two multiply-adds.
                    errors[lane] += product.abs() + f64::abs(partial[lane]);
                    let short = |own: f32| if own < cap { cap - own } else { 0.0 };
                    let (a, b, c) = (a[lane].abs(), b[lane].abs(), c[lane].abs());
                    magnitude[lane] += a + b + c;
                    shortfall[lane] += short(a) + short(b) + short(c);
                }
            }
            for (lane, sums) in all.iter_mut().enumerate() {
                sums.excess += partial[lane];
                sums.error += 2.0 * errors[lane] + sums.excess.abs();
                sums.magnitude += f64::from(magnitude[lane]);
                sums.shortfall += f64::from(shortfall[lane]);
            }
        }
        all.map(|sums| ColumnSums { error: sums.error + roundings_of_correction * sums.excess.abs(), ..sums })
    }

    /// The least margin with which a row may meet a column.
    pub fn least_margin(self, column: &ColumnSums) -> f64 {
        let error = column.error / self.slack();
        SAFETY
            * match self.guard {
                Guard::Local => INPUT_CAP * self.unit * column.shortfall + error,
                Guard::Global => {
                    let of_row = self.cost_of_row_excess() * LEAST_MEAN * self.unit * self.depth as f64;
                    error / (column.magnitude - of_row).max(0.0)
                }
            }
    }

    /// One that most rows of a dense input have.
    pub fn usual_margin(self) -> f64 {
        match self.guard {
            Guard::Local => self.weight_cap() * self.unit * self.depth as f64 / 4.0,
            Guard::Global => 2.0 * self.unit,
        }
    }

    /// `c`.
    fn roundings(self) -> i64 {
        let block = groups_in_a_block(self.depth);
        2 * block + ceil_div(self.depth / STEPS_IN_A_GROUP, block) + OTHER_ROUNDINGS
    }

    fn slack(self) -> f64 {
        (2 * self.depth - self.roundings()) as f64
    }
}
