//! Transposed convolution, with no product of a zero between samples.
//!
//! The outputs whose position is the same modulo the stride (a phase) meet the same taps of the kernel. Each phase is
//! an ordinary convolution, copied to its places in the result.

use itertools::iproduct;
use tosa_aot_ir::graph::Convolution;
use tosa_aot_ir::linalg::Affine;
use tosa_aot_ir::{Size, ValueType, shape};

use super::builder::{FunctionBuilder, View};
use super::contraction::Operands;

/// Past this stride, neighboring phases that are alike share an operation, so that operations stay few.
const MAX_SEPARATE_PHASES: i64 = 4;

/// Along one axis, the outputs at `first + stride * i + j`, for `i < count` and `j < phases`.
#[derive(Clone, Copy)]
struct Band {
    first: i64,
    count: Size,
    phases: i64,
    /// Tap `t < taps` multiplies input `i + t + input_start` by weight `j + last_weight - stride * t`.
    taps: i64,
    input_start: i64,
    last_weight: i64,
}

pub(super) fn convolution(
    builder: &mut FunctionBuilder,
    window: &Convolution,
    inputs: &[View],
    ty: &ValueType,
) -> View {
    let operands = Operands::new(builder, window, inputs, 0..1, ty.dtype);
    let filter = inputs[1].fixed_shape();
    let [rows, columns] =
        [0, 1].map(|axis| bands(ty.shape[1 + axis], filter[1 + axis], window.stride[axis], window.pad[axis][0]));
    let result = builder.temporary(ty.clone());
    for (y, x) in iproduct!(rows, columns) {
        let draft = builder.draft(shape![ty.shape[0], y.count, y.phases, x.count, x.phases, ty.shape[3]]);
        let (batch, channel) = (Affine::nth(0), Affine::nth(5));
        let (mut input, mut weight, mut output) = (vec![batch.clone()], vec![channel.clone()], vec![batch]);
        for (axis, band) in [y, x].into_iter().enumerate() {
            let (step, phase, stride) = (Affine::nth(1 + 2 * axis), Affine::nth(2 + 2 * axis), window.stride[axis]);
            let tap = draft.reduction(band.taps);
            input.push(step.clone() + tap.clone() + band.input_start);
            weight.push(phase.clone() + tap * -stride + band.last_weight);
            output.push(step * stride + phase + band.first);
        }
        let depth = draft.reduction(filter[3]);
        input.push(depth.clone());
        weight.push(depth);
        output.push(channel.clone());
        let part = operands.convolve(builder, &draft, input, weight, channel);
        builder.copy_into(&result, output, &part);
    }
    result
}

fn bands(outputs: Size, kernel: i64, stride: i64, pad: i64) -> Vec<Band> {
    let phase = |first: i64| {
        let first_weight = (first - pad).rem_euclid(stride);
        let taps = (kernel - first_weight + stride - 1) / stride;
        Band {
            first,
            count: (outputs - first).ceil_div(stride),
            phases: 1,
            taps,
            input_start: (first - pad).div_euclid(stride) - (taps - 1),
            last_weight: first_weight + stride * (taps - 1),
        }
    };
    let (mut bands, mut first, end) = (Vec::new(), 0, stride.min(outputs.most()));
    while first < end {
        let band = phase(first);
        let is_alike =
            |next: Band| (band.count, band.taps, band.input_start) == (next.count, next.taps, next.input_start);
        // Phases that are alike are neighbors, and may be billions, so the last is found by halving.
        let (mut last, mut past) = (first, if stride > MAX_SEPARATE_PHASES { end } else { first + 1 });
        while past - last > 1 {
            let middle = last.midpoint(past);
            *(if is_alike(phase(middle)) { &mut last } else { &mut past }) = middle;
        }
        bands.push(Band { phases: past - first, ..band });
        first = past;
    }
    bands
}
