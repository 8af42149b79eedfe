//! Operators that only move elements. Each is a plain copy, unless sizes that vary say where from or where to.

use tosa_aot_ir::linalg::Affine;
use tosa_aot_ir::size::fixed_shape;
use tosa_aot_ir::{Scalar, Size};

use super::arithmetic::index_type;
use super::builder::{FunctionBuilder, View};
use super::reshape::Coordinate;

pub(super) fn pad(
    builder: &mut FunctionBuilder,
    padding: &[[Size; 2]],
    input: &View,
    fill: &View,
    shape: &[Size],
) -> View {
    let (draft, starts) = (builder.draft(shape), padding.iter().map(|&[before, _]| before).collect::<Vec<_>>());
    let Some(starts) = fixed_shape(&starts) else {
        let result = builder.emit(&draft, draft.scalar(fill));
        builder.place(&result, &starts, input);
        return result;
    };
    let index: Vec<_> = starts.iter().enumerate().map(|(axis, start)| Affine::nth(axis) + -start).collect();
    let constant = Scalar { dtype: input.dtype(), bits: fill.splat.map_or(0, |fill| fill.bits) };
    let mut element = draft.load_or(input, index.clone(), constant);
    if fill.splat.is_none() {
        element = draft.inside(input, index).select(element, draft.scalar(fill));
    }
    builder.emit(&draft, element)
}

pub(super) fn reverse(builder: &mut FunctionBuilder, axis: usize, input: &View) -> View {
    let (draft, extent) = (builder.draft(input.shape()), input.shape()[axis]);
    let mut index = draft.point();
    index[axis] = Affine::nth(axis) * -1 + (extent.most() - 1);
    if extent.is_fixed() {
        return builder.copy(input.shape(), input, index);
    }
    // The index counts down from the bound, so that it is never negative.
    let stride: i64 = input.shape()[axis + 1..].iter().map(|inner| inner.most()).product();
    let displacement = draft.size((extent - extent.most()) * stride, index_type(input.ty.most_elements()));
    builder.emit(&draft, draft.gather(input, index, displacement))
}

pub(super) fn slice(builder: &mut FunctionBuilder, start: &[Size], input: &View, shape: &[Size]) -> View {
    let draft = builder.draft(shape);
    let coordinate = |(axis, &start): (usize, &Size)| Coordinate::within(&shape[axis..=axis], axis, start);
    builder.emit(&draft, draft.load_at(input, &start.iter().enumerate().map(coordinate).collect::<Vec<_>>()))
}

/// The result has a dimension for the repeats before each axis that is repeated and longer than 1.
pub(super) fn tile(builder: &mut FunctionBuilder, multiples: &[Size], input: &View) -> View {
    let (mut shape, mut index) = (Vec::new(), Vec::new());
    for (&multiple, &extent) in multiples.iter().zip(input.shape()) {
        if multiple != 1 && extent == 1 {
            index.push(Affine::constant(0));
            shape.push(multiple);
        } else {
            shape.extend((multiple != 1).then_some(multiple));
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
