//! Cholesky's factorization and substitution. Each step makes one row from the rows before it.

use tosa_aot_ir::graph::ValueId;

use super::matrices::{DOWN, Matrices, compute, directed, first_failure, repeat, success};
use super::number::select;
use crate::build::{Expr, GraphBuilder};
use crate::error::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Triangle {
    Lower,
    Upper,
}

/// `op(A) X = B`, or `X op(A) = B`.
pub struct TriangularSystem {
    pub is_left: bool,
    /// The part of `A` that is read.
    pub triangle: Triangle,
    /// Whether the diagonal is taken for ones.
    pub is_unit: bool,
    pub transposes: bool,
    pub conjugates: bool,
}

impl Triangle {
    /// The diagonal lies in both.
    fn holds<'a>(self, row: Expr<'a>, column: Expr<'a>) -> Expr<'a> {
        if self == Self::Lower { row.ge(column) } else { column.ge(row) }
    }

    /// This triangle of one batch, with the rest of another.
    pub fn merge(self, b: &mut GraphBuilder, inside: Matrices, outside: Matrices) -> Result<Matrices> {
        let places = inside.places(b)?;
        compute(b, places, [inside, outside], |[row, column], [x, y]| select(self.holds(row, column), x, y))
    }

    /// The Hermitian matrices that this triangle stands for.
    pub(super) fn mirror(self, b: &mut GraphBuilder, a: Matrices) -> Result<Matrices> {
        let (places, mirrored) = (a.places(b)?, a.transposed(b)?);
        compute(b, places, [a, mirrored], |[row, column], [x, y]| {
            select(row.eq(column), x.re, select(self.holds(row, column), x, y.conj()))
        })
    }
}

/// The factor of the Hermitian matrices that a triangle stands for, with zeros in the other, and `info`.
pub fn cholesky(b: &mut GraphBuilder, a: Matrices, triangle: Triangle) -> Result<(Matrices, ValueId)> {
    if triangle == Triangle::Lower {
        let transposed = a.transposed(b)?;
        let (upper, info) = cholesky(b, transposed, Triangle::Upper)?;
        return Ok((upper.transposed(b)?, info));
    }
    let (shape @ [batch, size, _], [_, columns]) = (a.shape(b), a.places(b)?);
    let initials = [a.zeros(b, shape)?, success(b, batch)?];
    let [upper, info] = repeat(b, size, initials, |b, step, [upper, info]| {
        let (given, above) = (a.row(b, step)?, upper.column(b, step)?);
        let known = upper.inner(b, above, DOWN)?;
        let rest = compute(b, [], [given, known], |[], [given, known]| given - known)?;
        let square = rest.column(b, step)?.re;
        let row = compute(b, [columns, step, square], [rest], |[column, step, square], [rest]| {
            select(column.eq(step), square.sqrt(), (rest / square.sqrt()).only_if(column.gt(step)))
        })?;
        let info = compute(b, [info.re, step, square], [], |[info, step, square], []| {
            first_failure(info, step, !square.gt(0.0))
        })?;
        Ok([upper.with_row(b, step, row)?, info])
    })?;
    Ok((upper, info.re))
}

pub fn solve_triangular(
    b: &mut GraphBuilder,
    a: Matrices,
    given: Matrices,
    system: &TriangularSystem,
) -> Result<Matrices> {
    // `X A = B` is `Aᵀ Xᵀ = Bᵀ`.
    let transposes = system.transposes == system.is_left;
    let a = if transposes { a.transposed(b)? } else { a };
    let a = if system.conjugates { a.conjugate(b)? } else { a };
    let is_lower = (system.triangle == Triangle::Lower) != transposes;
    let given = if system.is_left { given } else { given.transposed(b)? };

    let (shape @ [_, size, _], [rows, _]) = (given.shape(b), given.places(b)?);
    let unknown = given.zeros(b, shape)?;
    let [solution] = repeat(b, size, [unknown], |b, step, [solution]| {
        let at = directed(b, step, size, is_lower)?;
        let factors = a.row(b, at)?.transposed(b)?;
        let terms = compute(b, [rows, at], [factors, solution], |[row, at], [factor, x]| {
            factor.only_if(if is_lower { row.lt(at) } else { row.gt(at) }) * x
        })?;
        let inputs = [given.row(b, at)?, terms.sum(b, DOWN)?, factors.row(b, at)?];
        let row = compute(
            b,
            [],
            inputs,
            |[], [given, known, diagonal]| {
                if system.is_unit { given - known } else { (given - known) / diagonal }
            },
        )?;
        Ok([solution.with_row(b, at, row)?])
    })?;
    if system.is_left { Ok(solution) } else { solution.transposed(b) }
}
