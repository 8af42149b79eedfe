//! Fourier transforms, as Stockham's stages: each is one operation, and none needs a reordering.
//!
//! Before a stage, element `[k, j]` along the axis is frequency `k` of the samples `j, j + m, j + 2m, ...`, where `m`
//! is the extent of `j`. A stage of radix `r` joins `r` such transforms into one that is `r` times as long. It takes
//! `[outer, done, radix, inner]` to `[outer, radix, done, inner]`.

use std::f64::consts::TAU;

use itertools::iproduct;
use tosa_aot_ir::linalg::{Affine, Expr, Store};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

use super::arithmetic::wide;
use super::builder::{FunctionBuilder, View};
use super::movement;

/// Real and imaginary parts.
pub(super) type Complex = [View; 2];

pub(super) fn fft2d(builder: &mut FunctionBuilder, input: Complex, inverse: bool) -> Complex {
    let rows = transform(builder, input, 2, inverse);
    transform(builder, rows, 1, inverse)
}

pub(super) fn rfft2d(builder: &mut FunctionBuilder, input: &View) -> Complex {
    let zeros = builder.constant(Tensor::splat(input.shape(), Scalar::zero(input.dtype())));
    let rows = transform(builder, [input.clone(), zeros], 2, false);
    let shape = [input.shape()[0], input.shape()[1], input.shape()[2] / 2 + 1];
    let half = rows.map(|part| movement::slice(builder, &[0; 3], &part, &shape));
    transform(builder, half, 1, false)
}

/// The unnormalized transform along one axis, of any length.
pub(super) fn transform(builder: &mut FunctionBuilder, mut data: Complex, axis: usize, inverse: bool) -> Complex {
    let ty = data[0].ty.clone();
    let (outer, length) = (ty.shape[..axis].iter().product(), ty.shape[axis]);
    let mut done = 1;
    while done < length {
        let left = length / done;
        let radix = [4].into_iter().chain(2..=left.isqrt()).find(|radix| left % radix == 0).unwrap_or(left);
        let inner = ty.shape[axis + 1..].iter().product::<i64>() * left / radix;
        let parts = data.map(|part| part.reshaped([outer, done, radix, inner]));
        done *= radix;
        let stage = if radix == 2 || radix == 4 { butterflies } else { sums };
        data = stage(builder, &parts, inverse, if done == length { ty.dtype } else { wide(ty.dtype) });
    }
    data.map(|part| part.reshaped(ty.shape.clone()))
}

/// A stage of radix 2 or 4, whose roots of unity need no products. Each point computes `radix` elements.
fn butterflies(builder: &mut FunctionBuilder, data: &Complex, inverse: bool, dtype: DType) -> Complex {
    let &[outer, done, radix, inner] = data[0].shape() else { unreachable!("a stage has four axes") };
    let (working, [line, frequency, sample]) = (wide(dtype), [0, 1, 2].map(Affine::nth));
    let draft = builder.draft(&[outer, done, inner]);
    let turned = |part: i64| {
        let element = data.each_ref().map(|view| {
            let element = draft.load(view, [line.clone(), frequency.clone(), Affine::constant(part), sample.clone()]);
            element.convert(working)
        });
        if part == 0 || done == 1 {
            return element;
        }
        let roots = roots(builder, (0..done).map(|frequency| part * frequency), radix * done, inverse, working);
        let root = roots.map(|table| draft.load(&table, [frequency.clone()]));
        multiply(element, root)
    };
    let parts: Vec<_> = (0..radix).map(turned).collect();
    let results = if let [a, b, c, d] = parts[..] {
        let ([even, even_apart], [odd, odd_apart]) = (butterfly(a, c), butterfly(b, d));
        let [first, third] = butterfly(even, odd);
        // Crossing the parts of `odd_apart` multiplies it by i and by -i.
        let [plus, minus] = butterfly(even_apart, [odd_apart[1], odd_apart[0]]);
        let (behind, ahead) = ([plus[0], minus[1]], [minus[0], plus[1]]);
        if inverse { vec![first, ahead, third, behind] } else { vec![first, behind, third, ahead] }
    } else {
        butterfly(parts[0], parts[1]).into()
    };
    let views = [0, 1].map(|_| builder.temporary(TensorType::new(dtype, [outer, radix, done, inner])));
    for (part, result) in (0..).zip(results) {
        for (view, value) in views.iter().zip(result) {
            let access = view.at([line.clone(), Affine::constant(part), frequency.clone(), sample.clone()]);
            draft.store(Store::new(access, value.convert(dtype).id));
        }
    }
    builder.push(&draft);
    views
}

/// The sum and the difference.
fn butterfly<'a>(a: [Expr<'a>; 2], b: [Expr<'a>; 2]) -> [[Expr<'a>; 2]; 2] {
    [[a[0] + b[0], a[1] + b[1]], [a[0] - b[0], a[1] - b[1]]]
}

fn multiply<'a>([real, imaginary]: [Expr<'a>; 2], [cos, sin]: [Expr<'a>; 2]) -> [Expr<'a>; 2] {
    [real * cos - imaginary * sin, real * sin + imaginary * cos]
}

/// A stage of any radix. Each element is a sum of `radix` products.
fn sums(builder: &mut FunctionBuilder, data: &Complex, inverse: bool, dtype: DType) -> Complex {
    let &[outer, done, radix, inner] = data[0].shape() else { unreachable!("a stage has four axes") };
    let working = wide(dtype);
    let draft = builder.draft(&[outer, radix, done, inner]);
    let part = draft.reduction(radix);
    let element = data.each_ref().map(|view| {
        let element = draft.load(view, [Affine::nth(0), Affine::nth(2), part.clone(), Affine::nth(3)]);
        element.convert(working)
    });
    let turns = iproduct!(0..radix, 0..radix * done).map(|(part, frequency)| part * frequency);
    let root = roots(builder, turns, radix * done, inverse, working)
        .map(|table| draft.load(&table.reshaped([radix, radix, done]), [part.clone(), Affine::nth(1), Affine::nth(2)]));
    let results = multiply(element, root).map(|term| draft.sum(term).convert(dtype));
    builder.emit_all(&draft, results)
}

/// Tables of the roots of unity at `turns / length` of a circle: clockwise, unless `inverse`.
fn roots(
    builder: &mut FunctionBuilder,
    turns: impl Iterator<Item = i64>,
    length: i64,
    inverse: bool,
    dtype: DType,
) -> Complex {
    let roots: Vec<_> =
        turns.map(|turn| root_of_unity(if inverse { turn } else { -turn }.rem_euclid(length), length)).collect();
    [0, 1].map(|which| builder.table(dtype, roots.iter().map(|root| Scalar::float(dtype, root[which]))))
}

/// The cosine and sine of `turn / length` of a circle, exact on the axes.
fn root_of_unity(turn: i64, length: i64) -> [f64; 2] {
    let (sin, cos) = (TAU * turn as f64 / length as f64).sin_cos();
    if 4 * turn % length == 0 { [cos.round(), sin.round()] } else { [cos, sin] }
}
