//! Schur's form `A = Z T Zᴴ`, by Francis's QR steps with two shifts.
//!
//! `T` is upper triangular, but that a real one keeps a block of two rows for each pair of complex eigenvalues.

use tosa_aot_ir::graph::{NanMode, ReduceOp, ValueId};
use tosa_aot_ir::{DType, Scalar, shape};

use super::balance::isolate;
use super::householder::Reflection;
use super::matrices::{
    ACROSS, DOWN, Matrices, ascending, compute, compute_many, epsilon, repeat, repeat_while_any, success,
};
use super::number::{Number, select};
use super::{hessenberg, orthogonal_factor};
use crate::build::{Expr, GraphBuilder};
use crate::error::Result;

/// After so many steps that find no eigenvalue, one step takes other shifts.
const PATIENCE: i64 = 10;
const MOST_STEPS_WITHOUT_PROGRESS: i64 = 40 * PATIENCE;

/// `T`, `Z`, the eigenvalues, which are complex, and `info`.
pub fn schur(b: &mut GraphBuilder, a: Matrices) -> Result<[Matrices; 4]> {
    let [batch, size, _] = a.shape(b);
    if batch * size == 0 {
        return Ok([a, a, a.zeros(b, shape![batch, size, 1])?.complex(b)?, success(b, batch)?]);
    }
    let isolated = isolate(b, a)?;
    let (form, info) = Form::of(b, isolated.matrices)?;
    let places = ascending(b, isolated.order)?;
    let t = form.t.times(b, form.scale.into())?;
    Ok([t, form.adjoint.adjoint(b)?.pick(b, DOWN, places)?, form.eigenvalues(b)?, info])
}

#[derive(Clone, Copy)]
pub(super) struct Form {
    /// Divided by `scale`.
    pub t: Matrices,
    /// `Zᴴ`.
    pub adjoint: Matrices,
    scale: ValueId,
}

impl Form {
    /// Also returns `info`.
    pub fn of(b: &mut GraphBuilder, a: Matrices) -> Result<(Self, Matrices)> {
        let ([_, size, _], [rows, columns]) = (a.shape(b), a.places(b)?);
        let (a, scale) = a.balanced(b, &[DOWN, ACROSS])?;
        let [stored, taus] = hessenberg(b, a)?;
        // The reflections start one row down. With one that does nothing before them, they are those of a `qr`.
        let reflections = [stored.padded(b, ACROSS, [1, -1])?, taus.padded(b, DOWN, [1, 0])?];
        let adjoint = orthogonal_factor(b, reflections, size)?.adjoint(b)?;
        let h = compute(b, [rows, columns], [stored], |[row, column], [x]| x.only_if(column.ge(row - 1)))?;
        let is_finite = b.elementwise([scale], |[scale]| scale.lt(f64::INFINITY))?;
        let [t, adjoint, info] = iterate(b, [h, adjoint], is_finite)?;
        // Rounding may leave a real block with real eigenvalues, which a second pass splits.
        let [t, adjoint] = repeat(b, 2, [t, adjoint], |b, _, pair| settle_blocks(b, pair))?;
        Ok((Self { t, adjoint, scale }, info))
    }

    /// The form in complex numbers, which has no blocks.
    pub fn triangular(self, b: &mut GraphBuilder) -> Result<Self> {
        if self.t.im.is_some() {
            return Ok(self);
        }
        let pair = [self.t.complex(b)?, self.adjoint.complex(b)?];
        let [t, adjoint] = settle_blocks(b, pair)?;
        Ok(Self { t, adjoint, ..self })
    }

    /// Of a conjugate pair, the one above the real axis comes first.
    pub fn eigenvalues(self, b: &mut GraphBuilder) -> Result<Matrices> {
        let Blocks { side, elements: [_, above, below, _], .. } = Blocks::of(b, self.t)?;
        let diagonal = self.t.diagonal(b, 0)?;
        compute(b, [side, self.scale], [diagonal, above, below], |[side, scale], [x, above, below]| {
            let height = side.eq(0).select(0, above.size().sqrt() * below.size().sqrt() * side.convert(scale.dtype()));
            Number { re: x.re, im: x.im.or(Some(height)) } * scale
        })
    }
}

/// Takes steps on a Hessenberg matrix until no two neighbors below its diagonal are left. Returns `T`, `Zᴴ` and `info`.
fn iterate(b: &mut GraphBuilder, [h, adjoint]: [Matrices; 2], is_finite: ValueId) -> Result<[Matrices; 3]> {
    let [batch, size, _] = h.shape(b);
    // A reflection takes three rows, even where the last is not needed.
    let (h, adjoint) = (h.padded(b, DOWN, [0, 2])?.padded(b, ACROSS, [0, 2])?, adjoint.padded(b, DOWN, [0, 2])?);
    let ([rows, columns], zero) = (h.places(b)?, success(b, batch)?);
    let [_, h, adjoint, last, _] = repeat_while_any(b, [is_finite.into(), h, adjoint, zero, zero], |b, carried| {
        let [is_active, h, adjoint, earlier_last, steps] = carried;
        let (diagonal, left) = (h.diagonal(b, 0)?, h.left_of_diagonal(b)?);
        let inputs = [left, diagonal, diagonal.padded(b, DOWN, [1, -1])?];
        let is_joined = compute(b, [], inputs, |[], [left, own, before]| {
            left.size().gt((own.size() + before.size() + epsilon(own.re)) * epsilon(own.re)).into()
        })?;
        let h = compute(b, [rows, columns, is_joined.re], [h], |[row, column, is_joined], [x]| {
            x.only_if(is_joined | column.ge(row))
        })?;

        // The rows from `first` to `last` are the last run of three or more that are joined.
        let follows = is_joined.padded(b, DOWN, [1, -1])?.re;
        let ends = b.elementwise([rows, is_joined.re, follows], |[row, own, before]| (own & before).select(row, 0))?;
        let last = b.reduce_keeping(ReduceOp::Max(NanMode::Propagate), ends, &[DOWN])?;
        let starts =
            b.elementwise([rows, is_joined.re, last], |[row, own, last]| (!own & row.lt(last)).select(row, 0))?;
        let first = b.reduce_keeping(ReduceOp::Max(NanMode::Propagate), starts, &[DOWN])?;
        let inputs = [is_active.re, last, earlier_last.re, steps.re];
        let [is_active, steps] = compute_many(b, inputs, [], |[is_active, last, earlier_last, steps], []| {
            let steps = last.eq(earlier_last).select(steps + 1, 1);
            [(is_active & last.gt(0) & steps.lt(MOST_STEPS_WITHOUT_PROGRESS)).into(), steps.into()]
        })?;

        let bulge = first_column(b, h, [first, last], steps.re)?;
        let [_, _, _, h, adjoint] = repeat_while_any(b, [is_active, first.into(), bulge, h, adjoint], |b, carried| {
            chase(b, carried, [first, last])
        })?;
        Ok([is_active, h, adjoint, last.into(), steps])
    })?;
    let info = b.elementwise([is_finite, last.re], |[is_finite, last]| is_finite.select(last, size))?;
    Ok([h.slice(b, DOWN, 0, size)?.slice(b, ACROSS, 0, size)?, adjoint.slice(b, DOWN, 0, size)?, info.into()])
}

/// A multiple of the first column of `(H - s)(H - t)` within a run, as a row of three. The shifts `s` and `t` come from
/// the last two rows of the run.
fn first_column(b: &mut GraphBuilder, h: Matrices, [first, last]: [ValueId; 2], steps: ValueId) -> Result<Matrices> {
    let corner = b.elementwise([last], |[last]| last - 2)?;
    let [head, tail] = [first, corner].map(|at| h.three(b, DOWN, at)?.three(b, ACROSS, at));
    let (head, tail) = (head?, tail?);
    let mut element = |block: Matrices, row, column| block.slice(b, DOWN, row, 1)?.slice(b, ACROSS, column, 1);
    let [joint, top, above, below, bottom] = [(1, 0), (1, 1), (1, 2), (2, 1), (2, 2)].map(|(i, j)| element(tail, i, j));
    let [h00, h01, h10, h11, h21] = [(0, 0), (0, 1), (1, 0), (1, 1), (2, 1)].map(|(i, j)| element(head, i, j));
    let inputs = [joint?, top?, above?, below?, bottom?, h00?, h01?, h10?, h11?, h21?];
    let places = b.coordinates(DType::I32, [1, 1, 3], ACROSS)?;
    compute(
        b,
        [places, steps],
        inputs,
        |[place, steps], [joint, top, above, below, bottom, h00, h01, h10, h11, h21]| {
            // The shifts are the eigenvalues of a block with these diagonal elements, and this product of the other
            // two.
            let (offset, is_pair) = eigenvalue_offset([top, above, below, bottom]);
            let nearer = bottom - (above * below / offset).only_if(!offset.is_zero());
            let usual =
                [select(is_pair, top, nearer), select(is_pair, bottom, nearer), (above * below).only_if(is_pair)];
            let spread = joint.size() + below.size();
            let other = [bottom + spread * 0.75, bottom + spread * 0.75, (spread * spread * -0.4375).into()];
            let is_stuck = (steps / PATIENCE * PATIENCE).eq(steps);
            let [s, t, product] = [0, 1, 2].map(|at| select(is_stuck, other[at], usual[at]));
            let leading = ((h00 - s) * (h00 - t) - product) / h10 + h01;
            select(place.eq(0), leading, select(place.eq(1), (h00 - s) + (h11 - t), h21))
        },
    )
}

/// Reflects the three rows and columns from `at`, so that the bulge below the diagonal moves down by one.
fn chase(b: &mut GraphBuilder, carried: [Matrices; 5], [first, last]: [ValueId; 2]) -> Result<[Matrices; 5]> {
    let ([moves, Matrices { re: at, .. }, bulge, h, adjoint], start) =
        (carried, b.splat(shape![], Scalar::zero(DType::I32))?);
    let bulge = compute(b, [moves.re], [bulge], |[moves], [x]| x.only_if(moves))?;
    let Reflection { vector, tau, stored } = Reflection::clearing(b, bulge, start)?;
    let (upright, left) = (vector.transposed(b)?, stored.slice(b, ACROSS, 0, 1)?);
    let [rows, adjoint_rows] = [h, adjoint].map(|all| {
        let rows = all.three(b, DOWN, at)?;
        let sums = rows.inner(b, upright, DOWN)?;
        compute(b, [], [rows, sums, upright, tau], |[], [x, sum, v, tau]| x - sum * (v * tau.conj()))
    });
    let rows = rows?;
    let [places, columns] = rows.places(b)?;
    let rows = compute(
        b,
        [places, columns, moves.re, at, first],
        [rows, left],
        |[place, column, moves, at, first], [x, left]| {
            select(moves & at.gt(first) & column.eq(at - 1), left.only_if(place.eq(0)), x)
        },
    )?;
    let h = h.with(b, DOWN, at, rows)?;

    let (columns, conjugate) = (h.three(b, ACROSS, at)?, vector.conjugate(b)?);
    let sums = columns.inner(b, conjugate, ACROSS)?;
    let columns = compute(b, [], [columns, sums, conjugate, tau], |[], [x, sum, v, tau]| x - sum * (v * tau))?;
    let [moves, next] = compute_many(b, [moves.re, at, last], [], |[moves, at, last], []| {
        [(moves & (at + 1).lt(last)).into(), (at + 1).min(last).into()]
    })?;
    let bulge = columns.slice(b, ACROSS, 0, 1)?.three(b, DOWN, next.re)?.transposed(b)?;
    Ok([moves, next, bulge, h.with(b, ACROSS, at, columns)?, adjoint.with(b, DOWN, at, adjoint_rows?)?])
}

/// For each row of `T`, the block of two rows on the diagonal that it lies in.
struct Blocks {
    /// 1 in the first row of a block, -1 in the second, and 0 outside any.
    side: ValueId,
    partners: ValueId,
    /// In row-major order.
    elements: [Matrices; 4],
}

impl Blocks {
    fn of(b: &mut GraphBuilder, t: Matrices) -> Result<Self> {
        let ([rows, _], diagonal, left) = (t.places(b)?, t.diagonal(b, 0)?, t.left_of_diagonal(b)?);
        let (above, below) = (t.diagonal(b, 1)?.padded(b, DOWN, [0, 1])?, left.padded(b, DOWN, [-1, 1])?);
        let [side, partners, top, bottom] = compute_many(b, [rows], [left, below], |[row], [left, below]| {
            let side = (!below.is_zero()).convert(DType::I32) - (!left.is_zero()).convert(DType::I32);
            [side, row + side, row + side.min(0), row + side.max(0)].map(Number::from)
        })?;
        let [top, above, below, bottom] = [(diagonal, top), (above, top), (below, top), (diagonal, bottom)]
            .map(|(all, places)| all.pick(b, DOWN, places.re));
        Ok(Self { side: side.re, partners: partners.re, elements: [top?, above?, below?, bottom?] })
    }
}

/// Rotates each block of `T` so that it is triangular, or if it has no real form of that kind, has an even diagonal.
fn settle_blocks(b: &mut GraphBuilder, [t, adjoint]: [Matrices; 2]) -> Result<[Matrices; 2]> {
    let Blocks { side, partners, elements } = Blocks::of(b, t)?;
    let [own, other, stays, middle] =
        compute_many(b, [side], elements, |[side], block @ [top, above, below, bottom]| {
            let ((offset, is_pair), half) = (eigenvalue_offset(block), top.re.lift(0.5));
            let (gap, sum) = ((top - bottom).re, (above + below).re);
            let reach = Number { re: sum, im: Some(gap) }.abs();
            let evening = [(sum.abs() + reach).into(), (gap * sum.lt(0.0).select(1, sum.lift(-1))).into()];
            let [cosine, sine] = [(evening[0], offset), (evening[1], below)]
                .map(|(even, split): (Number, _)| select(is_pair, even, split));
            let length = Number { re: cosine.abs(), im: Some(sine.abs()) }.abs();
            let turns = side.ne(0) & length.gt(0.0);
            let [own, other] = [select(side.gt(0), cosine.conj(), cosine), select(side.gt(0), sine.conj(), -sine)];
            let stays = (side.ne(0) & is_pair).into();
            [select(turns, own / length, top.lift(1.0)), (other / length).only_if(turns), stays, (top + bottom) * half]
        })?;
    let rotate = |b: &mut GraphBuilder, all: Matrices| {
        let partners = all.pick(b, DOWN, partners)?;
        compute(b, [], [all, partners, own, other], |[], [x, y, own, other]| x * own + y * other)
    };
    let turned = rotate(b, t)?.adjoint(b)?;
    let (turned, [rows, columns]) = (rotate(b, turned)?.adjoint(b)?, t.places(b)?);
    let t = compute(
        b,
        [rows, columns, partners, stays.re],
        [turned, middle],
        |[row, column, partner, stays], [x, middle]| {
            select(stays & row.eq(column), middle, x.only_if(column.ge(row) | (stays & column.eq(partner))))
        },
    )?;
    Ok([t, rotate(b, adjoint)?])
}

/// How far the eigenvalue of a block that is further from its last element lies from that, and whether the block is
/// real and its eigenvalues are not, so that there is no such number.
fn eigenvalue_offset<'a>([top, above, below, bottom]: [Number<'a>; 4]) -> (Number<'a>, Expr<'a>) {
    let half_gap = (top - bottom) * top.re.lift(0.5);
    let discriminant = half_gap * half_gap + above * below;
    if discriminant.im.is_none() {
        return (half_gap + discriminant.re.sqrt().with_sign_of(half_gap.re), discriminant.re.lt(0.0));
    }
    let root = discriminant.complex().widened(|z| z.sqrt());
    let agreement = (root * half_gap.complex().conj()).re;
    let opposes = agreement.eq(0.0).select(root.im, agreement).lt(0.0);
    (half_gap + select(opposes, -root, root), opposes.lift(0))
}
