//! Fourier transforms against their definition, at lengths that take each kind of stage.

use std::f64::consts::TAU;

use itertools::{Itertools, izip};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use tosa_aot_ir::DType;

use super::{floats, run, values};

/// The transform along the last `rank` axes, of interleaved parts.
fn by_definition(mut data: Vec<f64>, shape: &[i64], rank: usize) -> Vec<f64> {
    for axis in shape.len() - rank..shape.len() {
        let (length, stride) = (shape[axis] as usize, shape[axis + 1..].iter().product::<i64>() as usize);
        let roots = (0..length).map(|turn| (-TAU * turn as f64 / length as f64).sin_cos()).collect_vec();
        let element = |at: usize| {
            let frequency = at / stride % length;
            (0..length).fold([0.0; 2], |[re, im], sample| {
                let ((sin, cos), from) =
                    (roots[sample * frequency % length], at - frequency * stride + sample * stride);
                let (x, y) = (data[2 * from], data[2 * from + 1]);
                [re + x * cos - y * sin, im + x * sin + y * cos]
            })
        };
        data = (0..data.len() / 2).flat_map(element).collect();
    }
    data
}

/// Takes a complex tensor and its real part to their spectra, and back.
fn check(dtype: DType, shape: &[i64], rank: usize) {
    let (length, lengths) = (shape[shape.len() - 1] as usize, &shape[shape.len() - rank..]);
    let (outer, half) = (shape[..shape.len() - 1].iter().map(|extent| format!("{extent}x")).join(""), length / 2 + 1);
    let source = format!(
        "!real = tensor<{outer}{length}x{dtype}>
        !full = tensor<{outer}{length}xcomplex<{dtype}>>
        !half = tensor<{outer}{half}xcomplex<{dtype}>>
        func.func @main(%z: !full) -> (!full, !full, !half, !real) {{
          %0 = stablehlo.fft %z, type = FFT, length = {lengths:?} : (!full) -> !full
          %1 = stablehlo.fft %0, type = IFFT, length = {lengths:?} : (!full) -> !full
          %x = stablehlo.real %z : (!full) -> !real
          %2 = stablehlo.fft %x, type = RFFT, length = {lengths:?} : (!real) -> !half
          %3 = stablehlo.fft %2, type = IRFFT, length = {lengths:?} : (!half) -> !real
          return %0, %1, %2, %3 : !full, !full, !half, !real
        }}"
    );
    let rng = &mut SmallRng::seed_from_u64(0);
    let numbers = (0..2 * shape.iter().product::<i64>()).map(|_| rng.random_range(-1f32..1.0).into()).collect_vec();
    let real = numbers.iter().copied().step_by(2).collect_vec();
    let of_real = by_definition(real.iter().flat_map(|&x| [x, 0.0]).collect(), shape, rank);
    let of_real = of_real.chunks(2 * length).flat_map(|line| &line[..2 * half]).copied().collect();
    let results = run(&source, &[floats(dtype, &[shape, &[2]].concat(), numbers.clone())]);

    // The definition's own sums round more often than a fast transform does.
    let tolerance = if dtype == DType::F32 { 4.0 * f64::from(f32::EPSILON) } else { 16.0 * f64::EPSILON };
    let answers = [by_definition(numbers.clone(), shape, rank), numbers, of_real, real];
    for (kind, result, right) in izip!(["FFT", "IFFT", "RFFT", "IRFFT"], results, answers) {
        let errors = izip!(values(&result), &right).map(|(got, right)| (got - right).powi(2));
        let error = (errors.sum::<f64>() / right.iter().map(|right| right * right).sum::<f64>()).sqrt();
        assert!(error <= tolerance, "the {kind} of {shape:?} in {dtype} is off by {error:e}");
    }
}

#[test]
fn lengths_with_small_factors() {
    for length in [1, 2, 3, 4, 6, 16, 31, 45, 62, 77, 400, 1024] {
        check(DType::F32, &[3, length], 1);
    }
    check(DType::F64, &[2, 400], 1);
}

#[test]
fn lengths_with_a_large_prime() {
    check(DType::F32, &[3, 74], 1);
    check(DType::F64, &[257], 1);
}

#[test]
fn several_axes() {
    check(DType::F32, &[2, 37, 3], 2);
    check(DType::F32, &[96, 10], 2);
    check(DType::F64, &[2, 5, 24, 6], 3);
}
