//! The eigenvalues and eigenvectors of general matrices, from Schur's form.

use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::shape;

use super::balance::isolate;
use super::matrices::{
    ACROSS, DOWN, Matrices, ascending, compute, compute_many, directed, epsilon, greatest_row, repeat, success,
};
use super::number::select;
use super::schur::Form;
use crate::build::GraphBuilder;
use crate::error::Result;

/// The eigenvalues and `info`, then the left and the right eigenvectors, as columns, if they are wanted. All are complex.
pub fn eigen(b: &mut GraphBuilder, a: Matrices, wanted: [bool; 2]) -> Result<([Matrices; 2], [Option<Matrices>; 2])> {
    let [batch, size, _] = a.shape(b);
    if batch * size == 0 {
        return Ok(([a.zeros(b, shape![batch, size, 1])?.complex(b)?, success(b, batch)?], [None; 2]));
    }
    let isolated = isolate(b, a)?;
    let (even, scales) = isolated.even_out(b)?;
    let (form, info) = Form::of(b, even)?;
    let values = form.eigenvalues(b)?;
    if wanted == [false; 2] {
        return Ok(([values, info], [None; 2]));
    }
    let Form { t, adjoint, .. } = form.triangular(b)?;
    let (z, places) = (adjoint.adjoint(b)?, ascending(b, isolated.order)?);
    let mut vectors = |is_left: bool| {
        // The left vectors are the right ones of the adjoint, which is upper triangular from its other end.
        let t = if is_left { t.adjoint(b)?.flipped(b)? } else { t };
        let x = triangular_vectors(b, t)?;
        let x = if is_left { x.flipped(b)? } else { x };
        let x = z.product(b, x)?;
        let x = compute(b, [scales], [x], |[scale], [x]| if is_left { x / scale } else { x * scale })?;
        let x = x.pick(b, DOWN, places)?;
        standardized(b, x, values.im.filter(|_| a.im.is_none()))
    };
    let (left, right) = (wanted[0].then(|| vectors(true)), wanted[1].then(|| vectors(false)));
    Ok(([values, info], [left.transpose()?, right.transpose()?]))
}

/// Substitutes for all the vectors at once, from the last row up. Where eigenvalues repeat, a vector grows by a large
/// factor in each row, so each step scales it back.
fn triangular_vectors(b: &mut GraphBuilder, t: Matrices) -> Result<Matrices> {
    let (shape @ [_, size, _], [rows, columns]) = (t.shape(b), t.places(b)?);
    let (values, identity) = (t.diagonal(b, 0)?.transposed(b)?, t.identity(b, shape)?);
    let [vectors] = repeat(b, size, [identity], |b, step, [vectors]| {
        let at = directed(b, step, size, false)?;
        let factors = t.row(b, at)?.adjoint(b)?;
        let inputs = [vectors.inner(b, factors, DOWN)?, values, values.column(b, at)?];
        let [row, shrink] = compute_many(b, [columns, at], inputs, |[column, at], [sum, value, own]| {
            let least = (value.size() + epsilon(own.re).powi(2)) * epsilon(own.re);
            let element = (sum / select((value - own).size().lt(least), least, value - own)).only_if(column.gt(at));
            [element, (least.lift(1.0) / element.size().max(1.0)).into()]
        })?;
        Ok([compute(b, [rows, at], [vectors, row, shrink], |[place, at], [x, row, shrink]| {
            (x + row.only_if(place.eq(at))) * shrink
        })?])
    })?;
    Ok(vectors)
}

/// Gives each column a length of 1, and makes its largest element real. `heights` are the imaginary parts of the
/// eigenvalues of a real matrix, whose vectors are real or come in conjugate pairs.
fn standardized(b: &mut GraphBuilder, vectors: Matrices, heights: Option<ValueId>) -> Result<Matrices> {
    let ([rows, columns], (vectors, _)) = (vectors.places(b)?, vectors.balanced(b, &[DOWN])?);
    let squares = compute(b, [], [vectors], |[], [x]| x.norm().into())?;
    let best = greatest_row(b, squares.re)?;
    let largest = vectors.pick(b, DOWN, best)?;
    let mut vectors = compute(b, [rows, best], [vectors, largest], |[row, best], [x, largest]| {
        select(row.eq(best), largest.norm(), x * largest.conj())
    })?;
    if let Some(heights) = heights {
        let heights = Matrices::from(heights).transposed(b)?.re;
        let sources =
            b.elementwise([columns, heights], |[column, height]| height.lt(0.0).select(column - 1, column))?;
        let firsts = vectors.pick(b, ACROSS, sources)?;
        vectors = compute(b, [heights], [firsts], |[height], [x]| {
            select(height.eq(0.0), x.re, select(height.lt(0.0), x.conj(), x))
        })?;
    }
    let norms = vectors.norms(b, DOWN)?;
    compute(b, [norms], [vectors], |[norm], [x]| x / norm.sqrt())
}
