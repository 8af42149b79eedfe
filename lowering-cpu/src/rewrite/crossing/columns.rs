//! What is computed of the weights, while compiling.

use std::ops::RangeInclusive;

use itertools::{Itertools, iproduct};
use tosa_aot_ir::linalg::{Access, Affine, Values, Weight, WeightPool};
use tosa_aot_ir::{DType, Tensor, TensorType, mapped};
use tosa_aot_lowering::remarks::{Declined, require};

use super::bound::{Bound, ColumnSums, Guard, Lanes, STEPS_IN_A_GROUP, STRIP};
use super::matrix::{Matrix, Weights, divide};
use crate::rewrite::building::bytes_of;

/// Within these, no product of a scaled row and a scaled column overflows, or loses to underflow more than the bound
/// allows. See [`super::rows::SIZE_EXPONENTS`].
const UNITS: RangeInclusive<f64> = 1.0 / 16384.0..=8.0;
/// That of a column of zeros. It keeps the sum positive, so that the size of 0 makes it +0.
const CORRECTION_OF_ZEROS: f32 = 1e30;

pub struct Columns {
    pub bound: Bound,
    /// One step after another. `None` where the weights must stay as they are, and the rows are scaled to suit them.
    pub scaled: Option<Weight>,
    /// What each column was divided by, then the correction of each, and last the least margin that a row needs. As a
    /// number in the code, that would keep layers of one shape from sharing their kernels.
    table: Weight,
    /// The mean magnitude of the weights of the first step of each group, then of the second and the third. Only
    /// [`Guard::Global`] needs them.
    pub step_means: Option<Weight>,
}

impl Columns {
    pub fn new(matrix: &Matrix, may_scale: bool, source: &Tensor, pool: &WeightPool) -> Result<Self, Declined> {
        let runs_through = matrix.depth.iter().tuple_windows().all(|(outer, inner)| outer.1 == inner.0 * inner.1);
        require(may_scale || runs_through, "other operations read its weights, whose terms lie apart")?;
        let weights = Weights::new(matrix, source);
        let (depth, count) = (weights.depth.len(), weights.columns.len());
        let means = weights.map_strips(|_, strip| mean_magnitudes(strip));
        let means = &means.as_flattened()[..count];
        let largest = means.iter().copied().max_by(f64::total_cmp).map_or(0.0, nearest_power_of_two);
        // Columns are scaled only upward, which is exact.
        let unit = match may_scale {
            true => largest.max(1.0),
            false => nearest_power_of_two(means.iter().sum::<f64>() / means.len() as f64),
        };
        let is_in_range = UNITS.contains(&unit) && largest <= *UNITS.end() && means.iter().all(|own| own.is_finite());
        require(is_in_range, "its weights are very large or very small")?;

        let bound = Bound::new(matrix.guard, unit, depth as i64);
        let size = |&mean: &f64| match mean {
            0.0 => 0.0,
            _ if may_scale => ((nearest_power_of_two(mean) / unit) as f32).max(f32::from_bits(1)),
            _ => 1.0,
        };
        let sizes = means.iter().map(size).collect_vec();
        let divisors = sizes.iter().map(|&size| if size == 0.0 { 1.0 } else { size }).collect_vec();
        let strips = weights.map_strips(|number, strip| {
            strip.iter_mut().for_each(|step| divide(step, &divisors[number * STRIP..]));
            let magnitude = |step: &Lanes<f32>| step.iter().map(|weight| weight.abs()).sum();
            let steps = (matrix.guard == Guard::Global).then(|| strip.iter().map(magnitude).collect_vec());
            (bound.sums_of(strip), steps)
        });
        let (sums, steps): (Vec<_>, Vec<_>) = strips.into_iter().unzip();
        let sums = sums.into_iter().flatten().zip(&sizes).map(|(sums, &size)| (size != 0.0).then_some(sums));
        let sums = sums.collect_vec();
        let nonzero = sums.iter().flatten().collect_vec();
        let least_margin = nonzero.iter().map(|column| bound.least_margin(column)).fold(0.0, f64::max);
        let mean_shortfall = nonzero.iter().map(|column| column.shortfall).sum::<f64>() / nonzero.len() as f64;
        let is_dense = mean_shortfall <= bound.weight_cap() * depth as f64 / 2.0;
        require(
            is_dense && least_margin <= bound.usual_margin(),
            "its weights are too sparse or uneven for the bound",
        )?;

        let correction =
            |sums: &Option<ColumnSums>| sums.as_ref().map_or(CORRECTION_OF_ZEROS, |own| -own.excess as f32);
        let table = sizes.into_iter().chain(sums.iter().map(correction)).chain([least_margin as f32]).collect();
        let step_means = step_means(steps.into_iter().flatten(), nonzero.len());
        let scaled = may_scale.then(|| weights.divided_by(&divisors));
        mapped::release(&source.data);
        let constant = |floats: Vec<f32>| pool.intern(tensor_of(floats));
        Ok(Self { bound, scaled: scaled.map(constant), table: constant(table), step_means: step_means.map(constant) })
    }

    /// The size and the correction of the column with some number, and the least margin.
    pub fn accesses(&self, column: &Affine, values: &mut Values) -> [Access; 3] {
        let (table, elements) = (values.push(self.table.clone().into()), self.table.tensor().ty.elements());
        let places = [column.clone(), column.clone() + elements / 2, Affine::constant(elements - 1)];
        places.map(|place| Access::new(table, [elements], [place]))
    }
}

fn mean_magnitudes(strip: &[Lanes<f32>]) -> Lanes<f64> {
    let mut sums = [0.0; STRIP];
    for step in strip {
        sums.iter_mut().zip(step).for_each(|(sum, weight)| *sum += weight.abs());
    }
    sums.map(|sum: f32| f64::from(sum) / strip.len() as f64)
}

fn nearest_power_of_two(value: f64) -> f64 {
    f64::from_bits((value * std::f64::consts::SQRT_2).to_bits() & f64::INFINITY.to_bits())
}

/// Each of the `strips` has the sum of its magnitudes at each step.
fn step_means(strips: impl Iterator<Item = Vec<f32>>, columns: usize) -> Option<Vec<f32>> {
    let sums = strips.reduce(|sums, strip| sums.iter().zip(strip).map(|(sum, own)| sum + own).collect())?;
    let groups: &[[f32; STEPS_IN_A_GROUP as usize]] = sums.as_chunks().0;
    Some(iproduct!(0..STEPS_IN_A_GROUP as usize, groups).map(|(place, group)| group[place] / columns as f32).collect())
}

fn tensor_of(floats: Vec<f32>) -> Tensor {
    Tensor::new(TensorType::new(DType::F32, [floats.len() as i64]), bytes_of(floats))
}
