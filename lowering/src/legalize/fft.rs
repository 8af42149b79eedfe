//! Fourier transforms, as Stockham's stages: each is one operation, and none needs a reordering.
//!
//! Before a stage, element `[k, j]` along the axis is frequency `k` of the samples `j, j + m, j + 2m, ...`, where `m`
//! is the extent of `j`. A stage of radix `r` joins `r` such transforms into one that is `r` times as long.

use std::f64::consts::TAU;

use itertools::iproduct;
use tosa_aot_ir::linalg::Affine;
use tosa_aot_ir::scalar::BinaryOp;
use tosa_aot_ir::{DType, Scalar, Tensor};

use super::builder::{Builder, View};
use super::movement;
use super::nest::wide;

/// Real and imaginary parts.
pub(super) type Complex = [View; 2];

pub(super) fn fft2d(builder: &mut Builder, input: Complex, inverse: bool) -> Complex {
    let rows = transform(builder, input, 2, inverse);
    transform(builder, rows, 1, inverse)
}

pub(super) fn rfft2d(builder: &mut Builder, input: &View) -> Complex {
    let zeros = builder.constant(Tensor::splat(input.shape(), Scalar::zero(input.dtype())));
    let rows = transform(builder, [input.clone(), zeros], 2, false);
    let shape = [input.shape()[0], input.shape()[1], input.shape()[2] / 2 + 1];
    let half = rows.map(|part| movement::slice(builder, &[0; 3], &part, &shape));
    transform(builder, half, 1, false)
}

/// The unnormalised transform along one axis, of any length.
pub(super) fn transform(builder: &mut Builder, mut data: Complex, axis: usize, inverse: bool) -> Complex {
    let ty = data[0].ty.clone();
    let (outer, length) = (ty.shape[..axis].iter().product(), ty.shape[axis]);
    let mut done = 1;
    while done < length {
        let left = length / done;
        let radix = [4].into_iter().chain(2..=left.isqrt()).find(|radix| left % radix == 0).unwrap_or(left);
        let inner = ty.shape[axis + 1..].iter().product::<i64>() * left / radix;
        let parts = data.map(|part| part.reshaped([outer, done, radix, inner]));
        done *= radix;
        data = stage(builder, &parts, inverse, if done == length { ty.dtype } else { wide(ty.dtype) });
    }
    data.map(|part| part.reshaped(ty.shape.clone()))
}

/// From `[outer, done, radix, inner]` to `[outer, radix, done, inner]`.
fn stage(builder: &mut Builder, data: &Complex, inverse: bool, dtype: DType) -> Complex {
    let &[outer, done, radix, inner] = data[0].shape() else { unreachable!("a stage has four axes") };
    let working = wide(dtype);
    let mut nest = builder.nest(&[outer, radix, done, inner]);
    let part = nest.reduction(radix);
    let [real, imaginary] = data.each_ref().map(|view| {
        let element = nest.load(view, [Affine::dim(0), Affine::dim(2), part.clone(), Affine::dim(3)]);
        nest.convert(element, working)
    });

    let length = radix * done;
    let turns = iproduct!(0..radix, 0..length).map(|(part, frequency)| part * frequency * if inverse { 1 } else { -1 });
    let roots: Vec<_> = turns.map(|turn| root_of_unity(turn.rem_euclid(length), length)).collect();
    let [cos, sin] = [0, 1].map(|which| {
        let table = builder.table(working, roots.iter().map(|root| Scalar::float(working, root[which])));
        nest.load(&table.reshaped([radix, radix, done]), [part.clone(), Affine::dim(1), Affine::dim(2)])
    });

    let results = [(cos, BinaryOp::Sub, sin), (sin, BinaryOp::Add, cos)].map(|(of_real, op, of_imaginary)| {
        let first = nest.binary(BinaryOp::Mul, real, of_real);
        let second = nest.binary(BinaryOp::Mul, imaginary, of_imaginary);
        let term = nest.binary(op, first, second);
        let sum = nest.sum(term);
        nest.convert(sum, dtype)
    });
    builder.emit_all(nest, results)
}

/// The cosine and sine of `turn / length` of a circle, exact on the axes.
fn root_of_unity(turn: i64, length: i64) -> [f64; 2] {
    let (sin, cos) = (TAU * turn as f64 / length as f64).sin_cos();
    if 4 * turn % length == 0 { [cos.round(), sin.round()] } else { [cos, sin] }
}
