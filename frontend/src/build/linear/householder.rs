//! Factorizations by reflections `H = I - τ v vᴴ`, each stored as LAPACK stores it: `v` below the element that it
//! leaves, without its leading 1, and `τ` in a column of its own.
//!
//! The work is done on transposes, in which a column is one run of memory.

use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{Size, shape};

use super::Triangle;
use super::matrices::{
    ACROSS, DOWN, Matrices, compute, compute_many, directed, greatest_row, power_of_two_below, repeat,
};
use super::number::{Number, select};
use crate::build::GraphBuilder;
use crate::error::Result;

pub(super) struct Reflection {
    pub vector: Matrices,
    pub tau: Matrices,
    /// What stays of the row that it was made from, and then the vector.
    pub stored: Matrices,
}

impl Reflection {
    /// The one whose adjoint clears a row after the place `at`, and makes the element there real.
    pub fn clearing(b: &mut GraphBuilder, row: Matrices, at: ValueId) -> Result<Self> {
        let ([_, places], head) = (row.places(b)?, row.column(b, at)?);
        let tail = compute(b, [places, at], [row], |[place, at], [x]| x.only_if(place.gt(at)))?;
        let largest = tail.largest(b, &[ACROSS])?;
        let scale = compute(b, [largest], [head], |[largest], [head]| {
            power_of_two_below(largest.max(head.largest_part())).into()
        })?;
        let tail = compute(b, [scale.re], [tail], |[scale], [x]| x / scale)?;
        let inputs = [tail.norms(b, ACROSS)?, largest, scale.re];
        let [left, tau, factor] = compute_many(b, inputs, [head], |[norm, largest, scale], [head]| {
            let is_clear = head.im.map_or(largest.eq(0.0), |im| largest.eq(0.0) & im.eq(0.0));
            let (scaled, one) = (head / scale, head.lift(1.0));
            let left = Number::from(-(scaled.norm() + norm).sqrt().with_sign_of(head.re));
            let [tau, factor] = [(left - scaled) / left, one / (scaled - left)].map(|x| x.only_if(!is_clear));
            [select(is_clear, head.re, left * scale), tau, factor]
        })?;
        let [vector, stored] =
            compute_many(b, [places, at], [row, tail, factor, left], |[place, at], [x, tail, factor, left]| {
                let stored = select(place.gt(at), tail * factor, select(place.eq(at), left, x));
                [select(place.eq(at), x.lift(1.0), tail * factor), stored]
            })?;
        Ok(Self { vector, tau, stored })
    }

    /// Clears the row `step` after the place `at`, and applies the same adjoint to the later rows.
    fn clear(b: &mut GraphBuilder, a: Matrices, step: ValueId, at: ValueId) -> Result<(Matrices, Self)> {
        let (row, [rows, _]) = (a.row(b, step)?, a.places(b)?);
        let reflection = Self::clearing(b, row, at)?;
        let Self { vector, tau, stored } = reflection;
        let sums = a.inner(b, vector, ACROSS)?;
        let weights = compute(b, [], [sums, tau], |[], [sum, tau]| sum * tau.conj())?;
        let a = compute(b, [rows, step], [a, weights, vector], |[row, step], [x, weight, v]| {
            select(row.gt(step), x - weight * v, x)
        })?;
        Ok((a.with_row(b, step, stored)?, reflection))
    }
}

/// `R` with the reflections below it, and their `τ`.
pub fn qr(b: &mut GraphBuilder, a: Matrices) -> Result<[Matrices; 2]> {
    let [batch, height, width] = a.shape(b);
    let initials = [a.transposed(b)?, a.zeros(b, shape![batch, height.min(width), 1])?];
    let [a, taus] = repeat(b, height.min(width), initials, |b, step, [a, taus]| {
        let (a, reflection) = Reflection::clear(b, a, step, step)?;
        Ok([a, taus.with_row(b, step, reflection.tau)?])
    })?;
    Ok([a.transposed(b)?, taus])
}

/// As [`qr`], where each step takes the longest column that is left, or the first for which `leads` is not 0. Between
/// the two results comes the number, from 1, that each column had.
pub fn pivoted_qr(b: &mut GraphBuilder, a: Matrices, leads: ValueId) -> Result<[Matrices; 3]> {
    let ([batch, height, width], a) = (a.shape(b), a.transposed(b)?);
    let [rows, columns] = a.places(b)?;
    let order = b.elementwise([rows, leads], |[row, _]| row + 1)?;
    let initials = [a, order.into(), leads.into(), a.zeros(b, shape![batch, height.min(width), 1])?];
    let [a, order, _, taus] = repeat(b, height.min(width), initials, |b, step, [a, order, leads, taus]| {
        let rest =
            compute(b, [rows, columns, step], [a], |[row, column, step], [x]| x.only_if(row.min(column).ge(step)))?;
        let norms = rest.balanced(b, &[DOWN, ACROSS])?.0.norms(b, ACROSS)?;
        let keys = b.elementwise([rows, step, leads.re, norms], |[row, step, leads, norm]| {
            row.lt(step).select(-1, leads.eq(0).select(norm, f64::INFINITY))
        })?;
        let best = greatest_row(b, keys)?;
        let [a, order, leads] = [a, order, leads].map(|all| {
            let (leading, displaced) = (all.row(b, best)?, all.row(b, step)?);
            all.with_row(b, best, displaced)?.with_row(b, step, leading)
        });
        let (a, reflection) = Reflection::clear(b, a?, step, step)?;
        Ok([a, order?, leads?, taus.with_row(b, step, reflection.tau)?])
    })?;
    Ok([a.transposed(b)?, order, taus])
}

/// `Q C` or `Qᴴ C`, where `Q` is the product of the reflections that [`qr`] gives.
pub fn multiply_by_q(
    b: &mut GraphBuilder,
    [stored, taus]: [Matrices; 2],
    c: Matrices,
    is_adjoint: bool,
) -> Result<Matrices> {
    let ([_, count, _], stored, c) = (taus.shape(b), stored.transposed(b)?, c.transposed(b)?);
    let [_, places] = c.places(b)?;
    let [c] = repeat(b, count, [c], |b, step, [c]| {
        let at = directed(b, step, count, is_adjoint)?;
        let (row, tau) = (stored.row(b, at)?, taus.row(b, at)?);
        let vector = compute(b, [places, at], [row], |[place, at], [x]| {
            select(place.eq(at), x.lift(1.0), x.only_if(place.gt(at)))
        })?;
        let sums = c.inner(b, vector, ACROSS)?;
        let weights = compute(b, [], [sums, tau], |[], [sum, tau]| sum * if is_adjoint { tau.conj() } else { tau })?;
        Ok([compute(b, [], [c, weights, vector], |[], [x, weight, v]| x - weight * v)?])
    })?;
    c.transposed(b)
}

/// The first columns of `Q`.
pub fn orthogonal_factor(
    b: &mut GraphBuilder,
    reflections @ [stored, _]: [Matrices; 2],
    width: Size,
) -> Result<Matrices> {
    let [batch, height, _] = stored.shape(b);
    let identity = stored.identity(b, [batch, height, width])?;
    multiply_by_q(b, reflections, identity, false)
}

/// `Qᴴ A Q`, which is zero below its first subdiagonal, with the reflections there, and their `τ`.
pub fn hessenberg(b: &mut GraphBuilder, a: Matrices) -> Result<[Matrices; 2]> {
    let ([batch, size, _], [rows, _]) = (a.shape(b), a.places(b)?);
    let steps = (size - 1).max(0);
    let initials = [a.transposed(b)?, a.zeros(b, shape![batch, steps, 1])?];
    let [a, taus] = repeat(b, steps, initials, |b, step, [a, taus]| {
        let below = b.elementwise([step], |[step]| step + 1)?;
        let (a, Reflection { vector, tau, .. }) = Reflection::clear(b, a, step, below)?;
        let vector = vector.adjoint(b)?;
        let sums = a.inner(b, vector, DOWN)?;
        let weights = sums.times(b, tau)?;
        let a = compute(b, [rows, step], [a, weights, vector], |[row, step], [x, weight, v]| {
            select(row.gt(step), x - weight * v, x)
        })?;
        Ok([a, taus.with_row(b, step, tau)?])
    })?;
    Ok([a.transposed(b)?, taus])
}

/// The real tridiagonal form of the Hermitian matrices that a triangle stands for, with the reflections in the rest of
/// that triangle; its diagonal; the diagonal beside that; and the `τ`.
pub fn tridiagonal(b: &mut GraphBuilder, a: Matrices, triangle: Triangle) -> Result<[Matrices; 4]> {
    if triangle == Triangle::Upper {
        let flipped = a.flipped(b)?;
        let [a, main, beside, taus] = tridiagonal(b, flipped, Triangle::Lower)?.map(|result| result.flipped(b));
        return Ok([a?, main?, beside?, taus?]);
    }
    let whole = triangle.mirror(b, a)?;
    let [reduced, taus] = hessenberg(b, whole)?;
    let reduced = triangle.mirror(b, reduced)?;
    let [main, beside] = [0, 1].map(|offset| Matrices::from(reduced.re).diagonal(b, offset));
    Ok([triangle.merge(b, reduced, a)?, main?, beside?, taus])
}
