//! Eigenvalues of Hermitian matrices, and singular values, by Jacobi's method.
//!
//! Rotations of pairs of rows turn `V = I` and `W = A` into a unitary `V` and `W = V A`, until `W Vᴴ` is diagonal for
//! eigenvalues, or `W Wᴴ` for singular values. In round `r` of a sweep, all rows `i` and `j` with `i + j ≡ r` are
//! rotated at once, so `n` rounds meet each pair once. About ten sweeps suffice.

use tosa_aot_ir::graph::{ReduceOp, ValueId};
use tosa_aot_ir::{DType, Scalar, Size, shape};

use super::matrices::{
    ACROSS, DOWN, Matrices, ascending, compute, compute_many, epsilon, repeat, repeat_while_any, success,
};
use super::number::{Number, select};
use super::{Triangle, multiply_by_q, orthogonal_factor, pivoted_qr, qr};
use crate::build::complex::Complex;
use crate::build::{Expr, GraphBuilder, fixed};
use crate::error::Result;

const MOST_SWEEPS: i64 = 60;

#[derive(Clone, Copy, PartialEq)]
enum Problem {
    Eigenvalues,
    SingularValues,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SingularVectors {
    None,
    /// One on each side for each singular value.
    Reduced,
    Full,
}

/// The eigenvectors as columns, the eigenvalues from the least, and `info`.
pub fn hermitian_eigen(b: &mut GraphBuilder, a: Matrices, triangle: Triangle) -> Result<[Matrices; 3]> {
    let shape @ [batch, size, _] = a.shape(b);
    if shape.contains(&Size::ZERO) {
        return Ok([a, Matrices::from(a.re).zeros(b, shape![batch, size, 1])?, success(b, batch)?]);
    }
    let (a, scale) = triangle.mirror(b, a)?.balanced(b, &[DOWN, ACROSS])?;
    let identity = a.identity(b, shape)?;
    let [w, v, info] = diagonalize(b, Problem::Eigenvalues, [a, identity], scale)?;
    let inputs = [w.inner(b, v, ACROSS)?.re, v.norms(b, ACROSS)?, scale];
    let values = b.elementwise(inputs, |[product, norm, scale]| product / norm * scale)?;
    let order = ascending(b, values)?;
    let vectors = normalized(b, v)?.pick(b, DOWN, order)?.adjoint(b)?;
    Ok([vectors, b.pick(values, DOWN, order)?.into(), info])
}

/// The singular values from the greatest, `info`, and if they are wanted, `U` and `Vᴴ`.
pub fn svd(
    b: &mut GraphBuilder,
    a: Matrices,
    wanted: SingularVectors,
) -> Result<([Matrices; 2], Option<[Matrices; 2]>)> {
    let [batch, length, count] = a.shape(b);
    if fixed("the side of a matrix", count)? > fixed("the side of a matrix", length)? {
        let transposed = a.transposed(b)?;
        let (values, vectors) = svd(b, transposed, wanted)?;
        let Some([left, right]) = vectors else { return Ok((values, None)) };
        return Ok((values, Some([right.transposed(b)?, left.transposed(b)?])));
    }
    let (a, scale) = a.balanced(b, &[DOWN, ACROSS])?;
    // With `A P = Q R`, the rows of `R` are short and fall off in size, so they take few sweeps whatever `A` is like.
    let unmarked = b.splat(shape![batch, count, 1], Scalar::zero(DType::I32))?;
    let [stored, pivots, taus] = pivoted_qr(b, a, unmarked)?;
    let (square, zeros) = (stored.slice(b, DOWN, 0, count)?, a.zeros(b, shape![batch, count, count])?);
    let r = Triangle::Upper.merge(b, square, zeros)?;
    let identity = a.identity(b, [batch, count, if wanted == SingularVectors::None { Size::ZERO } else { count }])?;
    let [w, v, info] = diagonalize(b, Problem::SingularValues, [r, identity], scale)?;
    let (balanced, row_scales) = w.balanced(b, &[ACROSS])?;
    let inputs = [balanced.norms(b, ACROSS)?, row_scales, scale];
    let values = b.elementwise(inputs, |[norm, row_scale, scale]| norm.sqrt() * row_scale * scale)?;
    let keys = b.elementwise([values], |[value]| -value)?;
    let order = ascending(b, keys)?;
    let values = [b.pick(values, DOWN, order)?.into(), info];
    if wanted == SingularVectors::None {
        return Ok((values, None));
    }

    // The rows of `W` are the right vectors times the values. Reflections make them orthonormal even where a value is
    // zero. That may turn a vector around, and then its left one is turned too.
    let columns = balanced.pick(b, DOWN, order)?.transposed(b)?;
    let (reflections, places) = (qr(b, columns)?, ascending(b, pivots.re)?);
    let right = orthogonal_factor(b, reflections, count)?.pick(b, DOWN, places)?;
    let (lengths, v) = (reflections[0].diagonal(b, 0)?, normalized(b, v)?.pick(b, DOWN, order)?);
    let left = compute(b, [lengths.re], [v], |[length], [x]| select(length.lt(0.0), -x, x))?.adjoint(b)?;

    // `Q` takes the left vectors of `R` to those of `A`, and its further columns complete them.
    let further = if wanted == SingularVectors::Full { length - count } else { Size::ZERO };
    let left = left.padded(b, DOWN, [Size::ZERO, length - count])?.padded(b, ACROSS, [Size::ZERO, further])?;
    let places = left.places(b)?;
    let left = compute(b, places, [left], |[row, column], [x]| select(row.eq(column) & row.ge(count), x.lift(1.0), x))?;
    Ok((values, Some([multiply_by_q(b, [stored, taus], left, false)?, right.transposed(b)?])))
}

/// Rotates `W` and `V`, and also returns `info`. `W` comes from a matrix that was divided by `scale`, so that
/// its largest element lay from 1 to 2.
fn diagonalize(b: &mut GraphBuilder, problem: Problem, [w, v]: [Matrices; 2], scale: ValueId) -> Result<[Matrices; 3]> {
    let ([batch, count, length], [rows, _]) = (w.shape(b), w.places(b)?);
    let length = fixed("the side of a matrix", length)?;
    let is_finite = b.elementwise([scale], |[scale]| scale.lt(f64::INFINITY))?;
    let settled = b.splat(shape![batch, count, 1], Scalar::zero(DType::Bool))?.into();
    let none = success(b, batch)?;
    let [_, unsettled, _, w, v] =
        repeat_while_any(b, [is_finite.into(), is_finite.into(), none, w, v], |b, carried| {
            let [is_active, _, sweeps, w, v] = carried;
            let [w, v, moved] = repeat(b, count, [w, v, settled], |b, round, [w, v, moved]| {
                let partners =
                    b.elementwise([rows, round], |[row, round]| row.gt(round).select(round + count, round) - row)?;
                let other = if problem == Problem::Eigenvalues { v } else { w };
                let others = other.pick(b, DOWN, partners)?;
                let (own, shared) = (w.inner(b, other, ACROSS)?.re, w.inner(b, others, ACROSS)?);
                let reals = [rows, partners, is_active.re, moved.re, own, b.pick(own, DOWN, partners)?];
                let shared = [shared, shared.pick(b, DOWN, partners)?];
                let [shrink, sine, moved] = compute_many(b, reals, shared, |reals, [shared, mirrored]| {
                    let [row, partner, is_active, moved, own, other] = reals;
                    // Both rows of a pair must see the same numbers.
                    let shared = ((shared + mirrored.conj()) * own.lift(0.5)).only_if(is_active & row.ne(partner));
                    let [shrink, sine] = rotation([own, other], shared, row.lt(partner));
                    [shrink, sine, (moved | problem.is_significant([own, other], shared.abs(), length)).into()]
                })?;
                let [w, v] = [w, v].map(|all| {
                    let others = all.pick(b, DOWN, partners)?;
                    compute(b, [], [all, others, shrink, sine], |[], [x, y, shrink, sine]| x - (shrink * x + sine * y))
                });
                Ok([w?, v?, moved])
            })?;
            let moved = b.reduce_keeping(ReduceOp::Any, moved.re, &[DOWN])?;
            let [is_active, sweeps] = compute_many(b, [moved, sweeps.re], [], |[moved, sweeps], []| {
                [(moved & sweeps.lt(MOST_SWEEPS)).into(), (sweeps + 1).into()]
            })?;
            Ok([is_active, moved.into(), sweeps, w, v])
        })?;
    let info = b.elementwise([unsettled.re, is_finite], |[unsettled, is_finite]| {
        (unsettled | !is_finite).convert(DType::I32)
    })?;
    Ok([w, v, info.into()])
}

impl Problem {
    /// Whether an element off the diagonal is more than the rounding of a sum of `length` terms, so that another sweep
    /// must follow.
    fn is_significant<'a>(self, [a, b]: [Expr<'a>; 2], shared: Expr<'a>, length: i64) -> Expr<'a> {
        let tolerance = epsilon(a) * ((length as f64).sqrt() + 2.0);
        match self {
            Self::Eigenvalues => shared.gt((a.abs() + b.abs() + 1.0) * tolerance),
            // What is left of a row that the others add up to may shrink forever, and never become orthogonal.
            Self::SingularValues => shared.gt(a.sqrt() * b.sqrt() * tolerance) & a.min(b).gt(epsilon(a).powi(4)),
        }
    }
}

/// `1 - cos` and `sin` of the small rotation that makes a Hermitian matrix of two rows diagonal, as seen from the row
/// whose diagonal element is `own`. A cosine would round to 1 at small angles, and let the rows grow.
fn rotation<'a>([own, other]: [Expr<'a>; 2], shared: Number<'a>, is_first: Expr<'a>) -> [Number<'a>; 2] {
    let (magnitude, one) = (shared.abs(), own.lift(1.0));
    let half_gap = (other - own).abs() * 0.5;
    let tangent = magnitude / (half_gap + Complex::new(half_gap, magnitude).abs());
    let secant = (tangent * tangent + 1.0).sqrt();
    let sine = own.eq(other).select(is_first, own.lt(other)).select(tangent, -tangent) / secant;
    let rotates = magnitude.gt(own.abs().sqrt() * other.abs().sqrt() * (epsilon(own) / 4.0) + epsilon(own).powi(5));
    [(sine * sine / (one / secant + 1.0)).into(), shared / magnitude * sine].map(|x: Number| x.only_if(rotates))
}

fn normalized(b: &mut GraphBuilder, rows: Matrices) -> Result<Matrices> {
    let norms = rows.norms(b, ACROSS)?;
    compute(b, [norms], [rows], |[norm], [x]| x / norm.sqrt())
}
