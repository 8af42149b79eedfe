//! Resizing, one axis after the other.
//!
//! Which input each output samples is known here. Where that is affine in the output's position, split into a period
//! and a phase, the sample is a plain load; elsewhere it is a gather through a constant table.

use tosa_aot_ir::graph::{Resize, ResizeMode};
use tosa_aot_ir::linalg::{Affine, Expr};
use tosa_aot_ir::{DType, Scalar, Size, ValueType, row_major_strides, shape};

use super::arithmetic::{index_type, wide};
use super::builder::{FunctionBuilder, View};
use super::draft::Draft;

pub(super) fn resize(builder: &mut FunctionBuilder, resize: &Resize, input: &View, ty: &ValueType) -> View {
    let between = if resize.mode == ResizeMode::Bilinear { wide(ty.dtype) } else { ty.dtype };
    // Sampling along a row is the slower pass, so it runs where there are fewer rows.
    let [first, second] = if ty.shape[1].most() < input.shape()[1].most() { [1, 2] } else { [2, 1] };
    let half_done = resize_axis(builder, resize, input, first, ty.shape[first], between);
    resize_axis(builder, resize, &half_done, second, ty.shape[second], ty.dtype)
}

fn resize_axis(
    builder: &mut FunctionBuilder,
    resize: &Resize,
    input: &View,
    axis: usize,
    outputs: Size,
    dtype: DType,
) -> View {
    let (unit, last) = (resize.numerator[axis - 1], input.shape()[axis].most() - 1);
    let positions: Vec<_> =
        (0..outputs.most()).map(|at| at * resize.denominator[axis - 1] + resize.offset[axis - 1]).collect();
    let samples =
        |bias: i64| -> Vec<_> { positions.iter().map(|at| (at + bias).div_euclid(unit).clamp(0, last)).collect() };

    let (resampling, result);
    if resize.mode == ResizeMode::Nearest {
        let nearest = samples(unit / 2);
        resampling = Resampling::new(builder, input, axis, outputs, &nearest);
        result = resampling.sample(builder, &nearest);
    } else {
        let (before, working) = (samples(0), wide(dtype));
        resampling = Resampling::new(builder, input, axis, outputs, &before);
        let weight = |share: i64| match working.is_float() {
            true => Scalar::float(working, share as f64 / unit as f64),
            false => Scalar::int(working, share),
        };
        let near: Vec<_> = positions.iter().map(|at| weight(unit - at.rem_euclid(unit))).collect();
        let far: Vec<_> = positions.iter().map(|at| weight(at.rem_euclid(unit))).collect();
        let [near, far] = [(before, near), (samples(unit), far)].map(|(samples, weights)| {
            let (sample, weight) =
                (resampling.sample(builder, &samples), resampling.per_output(builder, working, weights));
            sample.convert(working) * weight
        });
        result = near + far;
    }
    let mut shape = input.shape().to_vec();
    shape[axis] = outputs;
    let result = builder.emit(&resampling.draft, result.convert(dtype));
    builder.reshape(&result, shape)
}

/// An operation in which dimensions `axis` and `axis + 1` are the period and the phase of an output.
struct Resampling<'a> {
    draft: Draft,
    input: &'a View,
    axis: usize,
    phases: usize,
}

impl<'a> Resampling<'a> {
    fn new(builder: &FunctionBuilder, input: &'a View, axis: usize, outputs: Size, samples: &[i64]) -> Self {
        let repeats = samples.iter().take_while(|&&sample| sample == samples[0]).count();
        let phases =
            if step(samples, repeats).is_some() && outputs.exact_div(repeats as i64).is_some() { repeats } else { 1 };
        let mut shape = input.shape().to_vec();
        shape.splice(axis..=axis, shape![outputs / phases as i64, phases as i64]);
        Self { draft: builder.draft(&shape), input, axis, phases }
    }

    fn per_output(&self, builder: &mut FunctionBuilder, dtype: DType, values: Vec<Scalar>) -> Expr<'_> {
        let output = Affine::nth(self.axis) * self.phases as i64 + Affine::nth(self.axis + 1);
        self.draft.load(&builder.table(dtype, values), [output])
    }

    fn sample(&self, builder: &mut FunctionBuilder, samples: &[i64]) -> Expr<'_> {
        // The samples are those of the largest input. A smaller one may end before some of them.
        let (input, axis, extent) = (self.input, self.axis, self.input.shape()[self.axis]);
        let fits = |&step: &i64| ((self.draft.shape()[axis] - 1) * step + samples[0]).is_below(extent);
        let step = step(samples, self.phases).filter(fits);
        let mut index = self.draft.point();
        index.splice(axis..=axis + 1, [step.map_or(Affine::default(), |step| Affine::nth(axis) * step + samples[0])]);
        if step.is_some() || input.splat.is_some() {
            return self.draft.load(input, index);
        }
        let (dtype, stride) =
            (index_type(input.ty.most_elements()), row_major_strides(&input.ty.largest().shape)[axis]);
        let displacements = samples.iter().map(|sample| Scalar::int(dtype, sample * stride)).collect();
        let displacement = self.per_output(builder, dtype, displacements);
        let displacement = if extent.varies() { displacement.min((extent - 1) * stride) } else { displacement };
        self.draft.gather(input, index, displacement)
    }
}

/// The step, if `samples` are whole runs of `repeats` equal values that rise evenly.
fn step(samples: &[i64], repeats: usize) -> Option<i64> {
    let step = samples.get(repeats).map_or(0, |second| second - samples[0]);
    let even = samples.iter().enumerate().all(|(at, &sample)| sample == samples[0] + (at / repeats) as i64 * step);
    (even && samples.len().is_multiple_of(repeats)).then_some(step)
}
