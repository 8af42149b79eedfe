//! Batches of real or complex matrices, and the few operations that the algorithms are made of.

use itertools::Itertools;
use tosa_aot_ir::graph::{Extended, Formula, NanMode, Op, ReduceOp, ValueId};
use tosa_aot_ir::{DType, IntoShape, Scalar, Size, shape};

use super::number::{Number, select};
use crate::build::math::total_order;
use crate::build::{DotAxes, Expr, GraphBuilder};
use crate::error::Result;

/// The axis that numbers the rows.
pub const DOWN: usize = 1;
/// The axis that numbers the columns.
pub const ACROSS: usize = 2;

/// Tensors of rank 3: the batch, the rows and the columns. A vector or a number for each matrix has extents of 1.
#[derive(Clone, Copy)]
pub struct Matrices {
    pub re: ValueId,
    pub im: Option<ValueId>,
}

impl From<ValueId> for Matrices {
    fn from(re: ValueId) -> Self {
        Self { re, im: None }
    }
}

impl Matrices {
    pub fn parts(self) -> impl Iterator<Item = ValueId> {
        [self.re].into_iter().chain(self.im)
    }

    pub fn shape(self, b: &GraphBuilder) -> [Size; 3] {
        b.shape(self.re).try_into().expect("matrices have three axes")
    }

    /// Does the same to each part.
    pub fn each(self, mut change: impl FnMut(ValueId) -> Result<ValueId>) -> Result<Self> {
        Ok(Self { re: change(self.re)?, im: self.im.map(change).transpose()? })
    }

    /// Zeros of the same element type.
    pub fn zeros(self, b: &mut GraphBuilder, shape: impl IntoShape) -> Result<Self> {
        let shape = shape.into_shape();
        self.each(|part| b.splat(&shape, Scalar::zero(b.dtype(part))))
    }

    /// Ones on the diagonal, in the same element type.
    pub fn identity(self, b: &mut GraphBuilder, shape: [Size; 3]) -> Result<Self> {
        let zeros = self.zeros(b, shape)?;
        let places = zeros.places(b)?;
        compute(b, places, [zeros], |[row, column], [zero]| select(row.eq(column), zero.lift(1.0), zero))
    }

    /// The number of each row and of each column.
    pub fn places(self, b: &mut GraphBuilder) -> Result<[ValueId; 2]> {
        let shape = self.shape(b);
        Ok([b.coordinates(DType::I32, shape, DOWN)?, b.coordinates(DType::I32, shape, ACROSS)?])
    }

    pub fn transposed(self, b: &mut GraphBuilder) -> Result<Self> {
        self.each(|part| b.transpose(part, &[0, ACROSS, DOWN]))
    }

    /// With an imaginary part, even if that is zero.
    pub fn complex(self, b: &mut GraphBuilder) -> Result<Self> {
        compute(b, [], [self], |[], [x]| x.complex().into())
    }

    pub fn conjugate(self, b: &mut GraphBuilder) -> Result<Self> {
        Ok(Self { im: self.im.map(|im| b.elementwise([im], |[im]| -im)).transpose()?, ..self })
    }

    pub fn adjoint(self, b: &mut GraphBuilder) -> Result<Self> {
        self.transposed(b)?.conjugate(b)
    }

    /// With the last row and the last column first.
    pub fn flipped(self, b: &mut GraphBuilder) -> Result<Self> {
        self.each(|part| b.reverse(part, [DOWN, ACROSS]))
    }

    /// `at` is a scalar, or a number for each matrix, here and in the next four.
    pub fn row(self, b: &mut GraphBuilder, at: ValueId) -> Result<Self> {
        self.each(|part| b.take(part, DOWN, at, 1))
    }

    pub fn column(self, b: &mut GraphBuilder, at: ValueId) -> Result<Self> {
        self.each(|part| b.take(part, ACROSS, at, 1))
    }

    /// Three rows or columns.
    pub fn three(self, b: &mut GraphBuilder, axis: usize, at: ValueId) -> Result<Self> {
        self.each(|part| b.take(part, axis, at, 3))
    }

    pub fn with_row(self, b: &mut GraphBuilder, at: ValueId, row: Self) -> Result<Self> {
        self.with(b, DOWN, at, row)
    }

    pub fn with(self, b: &mut GraphBuilder, axis: usize, at: ValueId, update: Self) -> Result<Self> {
        let mut updates = update.parts();
        self.each(|part| {
            let zeros = |b: &mut GraphBuilder| b.splat(b.shape(update.re), Scalar::zero(b.dtype(part)));
            let update = updates.next().map_or_else(|| zeros(b), Ok)?;
            b.put(part, axis, at, update)
        })
    }

    /// See [`GraphBuilder::pick`].
    pub fn pick(self, b: &mut GraphBuilder, axis: usize, places: ValueId) -> Result<Self> {
        self.each(|part| b.pick(part, axis, places))
    }

    pub fn slice(self, b: &mut GraphBuilder, axis: usize, start: i64, size: impl Into<Size>) -> Result<Self> {
        let size = size.into();
        self.each(|part| b.slice_axis(part, axis, start, size))
    }

    /// Pads an axis with zeros, or crops it.
    pub fn padded(self, b: &mut GraphBuilder, axis: usize, amounts: [impl Into<Size> + Copy; 2]) -> Result<Self> {
        let zero = b.zero(b.dtype(self.re))?;
        self.each(|part| b.pad_axis(part, zero, axis, amounts))
    }

    /// The elements `(i, i + offset)` as a column, for an offset that is not negative.
    pub fn diagonal(self, b: &mut GraphBuilder, offset: i64) -> Result<Self> {
        let [batch, height, width] = self.shape(b);
        let shape = [batch, height.min(width - offset).max(0), Size::ONE];
        let rows = b.coordinates(DType::I32, shape, DOWN)?;
        let columns = b.elementwise([rows], |[row]| row + offset)?;
        self.slice(b, DOWN, 0, shape[DOWN])?.pick(b, ACROSS, columns)
    }

    /// The elements `(i, i - 1)` as a column, after a zero for the first row.
    pub fn left_of_diagonal(self, b: &mut GraphBuilder) -> Result<Self> {
        self.padded(b, DOWN, [-1, 0])?.diagonal(b, 0)?.padded(b, DOWN, [1, 0])
    }

    /// The matrix product.
    pub fn product(self, mut b: &mut GraphBuilder, other: Self) -> Result<Self> {
        let (dtype, [left, right]) = (b.dtype(self.re), [self, other].map(|factor| flatten([factor])));
        let axes = || [ACROSS, DOWN].map(|axis| DotAxes { batch: vec![0], contracted: vec![axis] });
        let parts = GraphBuilder::complex_product(&mut b, [&left, &right], |b, pair| b.dot(pair, axes(), dtype))?;
        Ok(Self { re: parts[0], im: parts.get(1).copied() })
    }

    /// The product of each pair of elements.
    pub fn times(self, b: &mut GraphBuilder, other: Self) -> Result<Self> {
        compute(b, [], [self, other], |[], [x, y]| x * y)
    }

    pub fn sum(self, b: &mut GraphBuilder, axis: usize) -> Result<Self> {
        self.each(|part| b.reduce_keeping(ReduceOp::Sum, part, &[axis]))
    }

    /// The sums along an axis of each element times the conjugate of the other's.
    pub fn inner(self, b: &mut GraphBuilder, other: Self, axis: usize) -> Result<Self> {
        compute(b, [], [self, other], |[], [x, y]| x * y.conj())?.sum(b, axis)
    }

    /// The sums of the squared magnitudes along an axis.
    pub fn norms(self, b: &mut GraphBuilder, axis: usize) -> Result<ValueId> {
        Ok(compute(b, [], [self], |[], [x]| x.norm().into())?.sum(b, axis)?.re)
    }

    /// The largest magnitude of any part along some axes, or NaN.
    pub fn largest(self, b: &mut GraphBuilder, axes: &[usize]) -> Result<ValueId> {
        let sizes = compute(b, [], [self], |[], [x]| x.largest_part().into())?;
        b.reduce_keeping(ReduceOp::Max(NanMode::Propagate), sizes.re, axes)
    }

    /// The elements, divided without rounding so that the largest along some axes lies from 1 to 2, and the divisors.
    pub fn balanced(self, b: &mut GraphBuilder, axes: &[usize]) -> Result<(Self, ValueId)> {
        let largest = self.largest(b, axes)?;
        let scale = b.elementwise([largest], |[largest]| power_of_two_below(largest))?;
        Ok((compute(b, [scale], [self], |[scale], [x]| x / scale)?, scale))
    }
}

/// The greatest normal power of two that is not above a magnitude, or else the least. Infinity for what is not finite.
pub fn power_of_two_below(magnitude: Expr) -> Expr {
    let fraction = magnitude.dtype().fraction_bits();
    ((magnitude.abs().bits() >> fraction).max(1) << fraction).bitcast(magnitude.dtype())
}

/// The distance from 1 to the next number of the type of `x`.
pub fn epsilon(x: Expr) -> f64 {
    0.5f64.powi(x.dtype().fraction_bits() as i32)
}

/// The row of the first greatest element of each column.
pub fn greatest_row(b: &mut GraphBuilder, columns: ValueId) -> Result<ValueId> {
    let rows = b.infer(Op::ArgMax { axis: DOWN, nan_mode: NanMode::Propagate }, &[columns], DType::I32)?;
    b.unsqueeze(rows, &[0, ACROSS], 3)
}

/// The rows of a column in the order of their elements. It counts the lesser ones of each, since the code of a sort
/// grows with its length.
pub fn ascending(b: &mut GraphBuilder, column: ValueId) -> Result<ValueId> {
    let column = Matrices::from(column);
    let row = column.transposed(b)?;
    let ([rows, _], [_, columns]) = (column.places(b)?, row.places(b)?);
    let precedes = b.elementwise([column.re, row.re, rows, columns], |[a, b, row, column]| {
        let (a, b) = (total_order(a), total_order(b));
        (a.lt(b) | (a.eq(b) & row.lt(column))).convert(DType::I32)
    })?;
    let ranks = b.reduce_keeping(ReduceOp::Sum, precedes, &[DOWN])?;
    let sources = b.elementwise([ranks, rows, columns], |[rank, row, column]| rank.eq(row).select(column, 0))?;
    b.reduce_keeping(ReduceOp::Sum, sources, &[ACROSS])
}

/// LAPACK's `info` before any step: an `i32` of 0 for each matrix.
pub fn success(b: &mut GraphBuilder, batch: Size) -> Result<Matrices> {
    Ok(b.splat(shape![batch, 1, 1], Scalar::zero(DType::I32))?.into())
}

/// `info` after a step. It is the number, from 1, of the first step that failed.
pub fn first_failure<'a>(info: Expr<'a>, step: Expr<'a>, fails: Expr<'a>) -> Number<'a> {
    (info.eq(0) & fails).select(step + 1, info).into()
}

/// Applies a formula at each index, to some real tensors and some matrices. They repeat as in a map.
pub fn compute<const R: usize, const N: usize>(
    b: &mut GraphBuilder,
    reals: [ValueId; R],
    matrices: [Matrices; N],
    write: impl for<'a> FnOnce([Expr<'a>; R], [Number<'a>; N]) -> Number<'a>,
) -> Result<Matrices> {
    Ok(compute_many(b, reals, matrices, |reals, numbers| [write(reals, numbers)])?[0])
}

pub fn compute_many<const R: usize, const N: usize, const M: usize>(
    b: &mut GraphBuilder,
    reals: [ValueId; R],
    matrices: [Matrices; N],
    write: impl for<'a> FnOnce([Expr<'a>; R], [Number<'a>; N]) -> [Number<'a>; M],
) -> Result<[Matrices; M]> {
    let inputs = [&reals[..], &flatten(matrices)].concat();
    let mut are_complex = [false; M];
    let formula = Formula::of_many(&b.dtypes(&inputs), |leaves| {
        let numbers = regroup(kinds(matrices), &leaves[R..]).map(|(re, im)| Number { re, im });
        let results = write(std::array::from_fn(|number| leaves[number]), numbers);
        are_complex = results.map(|result| result.im.is_some());
        results.into_iter().flat_map(|result| [result.re].into_iter().chain(result.im)).collect()
    });
    Ok(unflatten(are_complex, &b.emit_extended(Extended::Map(formula), &inputs)?))
}

/// See [`GraphBuilder::repeat`].
pub fn repeat<const N: usize>(
    b: &mut GraphBuilder,
    count: impl Into<Size>,
    initials: [Matrices; N],
    step: impl FnOnce(&mut GraphBuilder, ValueId, [Matrices; N]) -> Result<[Matrices; N]>,
) -> Result<[Matrices; N]> {
    let unflatten = |parts: &[ValueId]| unflatten(kinds(initials), parts);
    Ok(unflatten(
        &b.repeat(count, &flatten(initials), |b, number, parts| step(b, number, unflatten(parts)).map(flatten))?,
    ))
}

/// Runs `step` while the first of the carried values, a boolean for each matrix, is true for any.
pub fn repeat_while_any<const N: usize>(
    b: &mut GraphBuilder,
    initials: [Matrices; N],
    step: impl FnOnce(&mut GraphBuilder, [Matrices; N]) -> Result<[Matrices; N]>,
) -> Result<[Matrices; N]> {
    let unflatten = |parts: &[ValueId]| unflatten(kinds(initials), parts);
    let test = |b: &mut GraphBuilder, parts: &[ValueId]| b.reduce_axes(ReduceOp::Any, parts[0], &[0, DOWN, ACROSS]);
    Ok(unflatten(&b.repeat_while(&flatten(initials), test, |b, parts| step(b, unflatten(parts)).map(flatten))?))
}

/// The number of a step, or in a loop that runs backward, of its mirror image.
pub fn directed(b: &mut GraphBuilder, step: ValueId, count: Size, is_forward: bool) -> Result<ValueId> {
    if is_forward { Ok(step) } else { b.elementwise([step], |[step]| step.lift(count - 1) - step) }
}

/// Whether each is complex.
fn kinds<const N: usize>(matrices: [Matrices; N]) -> [bool; N] {
    matrices.map(|matrices| matrices.im.is_some())
}

fn flatten<const N: usize>(matrices: [Matrices; N]) -> Vec<ValueId> {
    matrices.into_iter().flat_map(Matrices::parts).collect_vec()
}

fn unflatten<const N: usize>(are_complex: [bool; N], parts: &[ValueId]) -> [Matrices; N] {
    regroup(are_complex, parts).map(|(re, im)| Matrices { re, im })
}

fn regroup<T: Copy, const N: usize>(are_complex: [bool; N], parts: &[T]) -> [(T, Option<T>); N] {
    let mut parts = parts.iter().copied();
    let mut next = || parts.next().expect("each number has its parts");
    are_complex.map(|is_complex| (next(), is_complex.then(&mut next)))
}
