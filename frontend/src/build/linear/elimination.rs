//! Gaussian elimination with partial pivoting, of dense and of tridiagonal matrices.

use tosa_aot_ir::{DType, Scalar, shape};

use super::matrices::{DOWN, Matrices, compute, compute_many, directed, first_failure, greatest_row, repeat, success};
use super::number::select;
use crate::build::GraphBuilder;
use crate::error::Result;

/// `L` below the diagonal and `U` in the rest; a column of the rows, from 1, that each step swapped in; and `info`.
pub fn lu(b: &mut GraphBuilder, a: Matrices) -> Result<[Matrices; 3]> {
    let ([batch, height, width], [rows, columns]) = (a.shape(b), a.places(b)?);
    let steps = height.min(width);
    let initials = [a, b.splat(shape![batch, steps, 1], Scalar::zero(DType::I32))?.into(), success(b, batch)?];
    repeat(b, steps, initials, |b, step, [a, swaps, info]| {
        let candidates = a.column(b, step)?;
        let sizes =
            compute(b, [rows, step], [candidates], |[row, step], [x]| row.ge(step).select(x.size(), -1).into())?;
        let best = greatest_row(b, sizes.re)?;
        let (pivot, first) = (candidates.row(b, best)?, candidates.row(b, step)?);
        let factors = compute(b, [rows, best], [candidates, first, pivot], |[row, best], [x, first, pivot]| {
            let x = select(row.eq(best), first, x);
            select(pivot.is_zero(), x, x / pivot)
        })?;
        let (leading, displaced) = (a.row(b, best)?, a.row(b, step)?);
        let a = a.with_row(b, best, displaced)?.with_row(b, step, leading)?;
        let a = compute(b, [rows, columns, step], [a, factors, leading], |[row, column, step], [x, factor, above]| {
            select(row.gt(step) & column.ge(step), select(column.eq(step), factor, x - factor * above), x)
        })?;
        let [swap, info] = compute_many(b, [best, info.re, step], [pivot], |[best, info, step], [pivot]| {
            [(best + 1).into(), first_failure(info, step, pivot.is_zero())]
        })?;
        Ok([a, swaps.with_row(b, step, swap)?, info])
    })
}

/// Solves for the matrices whose three diagonals, from the lowest, are columns with an element for each row. Returns
/// what LAPACK leaves in the place of those, which is the diagonals of `U`, then the solution and `info`.
pub fn solve_tridiagonal(b: &mut GraphBuilder, diagonals: [Matrices; 3], given: Matrices) -> Result<[Matrices; 5]> {
    let shape @ [batch, size, width] = given.shape(b);
    if size == 0 {
        return Ok([diagonals[0], diagonals[1], diagonals[2], given, success(b, batch)?]);
    }
    // The first element below the diagonal and the last above it lie outside. After the last row comes one of zeros.
    let [below, middle, above] = diagonals;
    let above = above.padded(b, DOWN, [0, -1])?.padded(b, DOWN, [0, 1])?;
    let [lead, beside, rest] = [middle, above, given].map(|all| all.slice(b, DOWN, 0, 1));
    let [below, middle, above, next_given] = [below, middle, above, given].map(|all| all.padded(b, DOWN, [-1, 1]));
    let next = [below?, middle?, above?, next_given?];

    let (blank, blanks) = (given.zeros(b, shape![batch, size, 1])?, given.zeros(b, shape)?);
    let initials = [lead?, beside?, rest?, blank, blank, blank, blanks, success(b, batch)?];
    let [.., main, near, far, reduced, info] = repeat(b, size, initials, |b, step, carried| {
        let [lead, beside, rest, main, near, far, reduced, info] = carried;
        let [below, middle, above, given] = next.map(|all| all.row(b, step));
        let (below, given) = (below?, given?);
        let inputs = [lead, beside, below, middle?, above?];
        let results =
            compute_many(b, [info.re, step], inputs, |[info, step], [lead, beside, below, middle, above]| {
                let swaps = lead.size().lt(below.size());
                let pairs = [(lead, below), (beside, middle), (lead.lift(0.0), above)];
                let [kept, other] = [swaps, !swaps].map(|is_next| pairs.map(|(own, next)| select(is_next, next, own)));
                let factor = (other[0] / kept[0]).only_if(!other[0].is_zero());
                let [lead, beside] = [1, 2].map(|at| other[at] - factor * kept[at]);
                let info = first_failure(info, step, kept[0].is_zero());
                [swaps.into(), factor, lead, beside, kept[0], kept[1], kept[2], info]
            })?;
        let [swaps, factor, lead, beside, on_main, on_near, on_far, info] = results;
        let [kept, rest] = compute_many(b, [swaps.re], [rest, given, factor], |[swaps], [own, next, factor]| {
            let kept = select(swaps, next, own);
            [kept, select(swaps, own, next) - factor * kept]
        })?;
        let filled = [(main, on_main), (near, on_near), (far, on_far), (reduced, kept)];
        let [main, near, far, reduced] = filled.map(|(all, row)| all.with_row(b, step, row));
        Ok([lead, beside, rest, main?, near?, far?, reduced?, info])
    })?;

    let none = given.zeros(b, shape![batch, 1, width])?;
    let [solution, ..] = repeat(b, size, [blanks, none, none], |b, step, [solution, next, after]| {
        let at = directed(b, step, size, false)?;
        let [main, near, far, reduced] = [main, near, far, reduced].map(|all| all.row(b, at));
        let row =
            compute(b, [], [main?, near?, far?, reduced?, next, after], |[], [main, near, far, x, next, after]| {
                (x - near * next - far * after) / main
            })?;
        Ok([solution.with_row(b, at, row)?, row, next])
    })?;
    Ok([far.padded(b, DOWN, [1, -1])?, main, near, solution, info])
}
