//! Operators that only move elements. Each is a plain copy.

use tosa_aot_ir::Scalar;
use tosa_aot_ir::linalg::Affine;

use super::builder::{FunctionBuilder, View};

/// The first dimensions, each plus its offset.
pub(super) fn shifted(offsets: impl IntoIterator<Item = i64>) -> Vec<Affine> {
    offsets.into_iter().enumerate().map(|(axis, offset)| Affine::nth(axis) + offset).collect()
}

pub(super) fn pad(
    builder: &mut FunctionBuilder,
    padding: &[[i64; 2]],
    input: &View,
    fill: &View,
    shape: &[i64],
) -> View {
    let index = shifted(padding.iter().map(|[before, _]| -before));
    let draft = builder.draft(shape);
    let constant = Scalar { dtype: input.dtype(), bits: fill.splat.map_or(0, |fill| fill.bits) };
    let mut element = draft.load_or(input, index.clone(), constant);
    if fill.splat.is_none() {
        element = draft.inside(input, index).select(element, draft.scalar(fill));
    }
    builder.emit(&draft, element)
}

pub(super) fn reverse(builder: &mut FunctionBuilder, axis: usize, input: &View) -> View {
    let mut index: Vec<_> = (0..input.ty.rank()).map(Affine::nth).collect();
    index[axis] = Affine::nth(axis) * -1 + (input.shape()[axis] - 1);
    builder.copy(input.shape(), input, index)
}

pub(super) fn slice(builder: &mut FunctionBuilder, start: &[i64], input: &View, shape: &[i64]) -> View {
    builder.copy(shape, input, shifted(start.iter().copied()))
}

/// The result has a dimension for the repeats before each axis that is repeated and longer than 1.
pub(super) fn tile(builder: &mut FunctionBuilder, multiples: &[i64], input: &View) -> View {
    let (mut shape, mut index) = (Vec::new(), Vec::new());
    for (&multiple, &extent) in multiples.iter().zip(input.shape()) {
        if multiple > 1 && extent == 1 {
            index.push(Affine::constant(0));
            shape.push(multiple);
        } else {
            shape.extend((multiple > 1).then_some(multiple));
            index.push(Affine::nth(shape.len()));
            shape.push(extent);
        }
    }
    builder.copy(&shape, input, index)
}

pub(super) fn transpose(builder: &mut FunctionBuilder, permutation: &[usize], input: &View) -> View {
    let shape: Vec<_> = permutation.iter().map(|&axis| input.shape()[axis]).collect();
    let mut index = vec![Affine::default(); shape.len()];
    permutation.iter().enumerate().for_each(|(dim, &axis)| index[axis] = Affine::nth(dim));
    builder.copy(&shape, input, index)
}
