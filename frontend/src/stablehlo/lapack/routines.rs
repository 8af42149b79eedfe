//! What each routine takes and gives, in order.

use tosa_aot_ir::{Size, ensure};

use super::call::Call;
use crate::build::linear::{self, Matrices, SingularVectors, Triangle, TriangularSystem};
use crate::error::Result;
use crate::stablehlo::linear::solve;

/// The ranks of what there is one of for each member of a batch.
const MATRIX: usize = 2;
const VECTOR: usize = 1;
const NUMBER: usize = 0;

fn square(call: &mut Call) -> Result<Matrices> {
    let a = call.operand(MATRIX)?;
    crate::stablehlo::linear::square(call.builder(), a)
}

fn triangle(call: &Call) -> Result<Triangle> {
    call.choice("uplo", &[(b'U', Triangle::Upper), (b'L', Triangle::Lower)])
}

fn give<const N: usize>(call: &mut Call, results: [Matrices; N], ranks: [usize; N]) -> Result<()> {
    results.into_iter().zip(ranks).try_for_each(|(result, rank)| call.give(result, rank))
}

fn check_length(call: &mut Call, vector: Matrices, expected: Size) -> Result<()> {
    let [_, found, _] = vector.shape(call.builder());
    ensure!(found.may_equal(expected), "expected vectors of {expected} elements, found {found}");
    call.builder().agree(found, expected).map(drop)
}

/// The stored reflections and their factors.
fn reflections(call: &mut Call) -> Result<[Matrices; 2]> {
    let reflections = [call.operand(MATRIX)?, call.operand(VECTOR)?];
    let [[_, height, width], [_, count, _]] = reflections.map(|matrices| matrices.shape(call.builder()));
    ensure!(!height.min(width).is_below(count), "{height} rows and {width} columns cannot hold {count} reflections");
    call.builder().require_at_most(count, height.min(width))?;
    Ok(reflections)
}

pub fn potrf(call: &mut Call) -> Result<()> {
    let (a, triangle) = (square(call)?, triangle(call)?);
    let (factor, info) = linear::cholesky(call.builder(), a, triangle)?;
    let merged = triangle.merge(call.builder(), factor, a)?;
    give(call, [merged, info.into()], [MATRIX, NUMBER])
}

pub fn trsm(call: &mut Call) -> Result<()> {
    let (factor, a, given) = (call.factor()?, call.operand(MATRIX)?, call.operand(MATRIX)?);
    let cases = [(b'N', (false, false)), (b'T', (true, false)), (b'C', (true, true))];
    let (transposes, conjugates) = call.choice("trans_x", &cases)?;
    let is_left = call.choice("side", &[(b'R', false), (b'L', true)])?;
    let is_unit = call.choice("diag", &[(b'N', false), (b'U', true)])?;
    let system = TriangularSystem { is_left, triangle: triangle(call)?, is_unit, transposes, conjugates };
    let given = factor.map_or(Ok(given), |factor| given.times(call.builder(), factor))?;
    let solution = solve(call.builder(), a, given, &system)?;
    call.give(solution, MATRIX)
}

pub fn getrf(call: &mut Call) -> Result<()> {
    let a = call.operand(MATRIX)?;
    let results = linear::lu(call.builder(), a)?;
    give(call, results, [MATRIX, VECTOR, NUMBER])
}

pub fn gtsv(call: &mut Call) -> Result<()> {
    let diagonals = [call.operand(VECTOR)?, call.operand(VECTOR)?, call.operand(VECTOR)?];
    let given = call.operand(MATRIX)?;
    let [_, size, _] = given.shape(call.builder());
    diagonals.into_iter().try_for_each(|diagonal| check_length(call, diagonal, size))?;
    let results = linear::solve_tridiagonal(call.builder(), diagonals, given)?;
    give(call, results, [VECTOR, VECTOR, VECTOR, MATRIX, NUMBER])
}

pub fn geqrf(call: &mut Call) -> Result<()> {
    let a = call.operand(MATRIX)?;
    let results = linear::qr(call.builder(), a)?;
    give(call, results, [MATRIX, VECTOR])
}

pub fn geqp3(call: &mut Call) -> Result<()> {
    let (a, leads) = (call.operand(MATRIX)?, call.integers()?);
    let [.., width] = a.shape(call.builder());
    check_length(call, leads, width)?;
    let results = linear::pivoted_qr(call.builder(), a, leads.re)?;
    give(call, results, [MATRIX, VECTOR, VECTOR])
}

pub fn orgqr(call: &mut Call) -> Result<()> {
    let reflections = reflections(call)?;
    let [_, height, width] = reflections[0].shape(call.builder());
    ensure!(!height.is_below(width), "{height} rows cannot have {width} orthogonal columns");
    call.builder().require_at_most(width, height)?;
    let q = linear::orthogonal_factor(call.builder(), reflections, width)?;
    call.give(q, MATRIX)
}

pub fn ormqr(call: &mut Call) -> Result<()> {
    let (reflections, c) = (reflections(call)?, call.operand(MATRIX)?);
    let (is_left, is_adjoint) = (call.number("left")? != 0, call.number("transpose")? != 0);
    // `C Q` is the adjoint of `Qᴴ Cᴴ`.
    let builder = call.builder();
    let c = if is_left { c } else { c.adjoint(builder)? };
    let [[_, order, _], [_, found, _]] = [reflections[0], c].map(|matrices| matrices.shape(builder));
    ensure!(found.may_equal(order), "reflections of {order} elements cannot be applied to {found}");
    builder.agree(found, order)?;
    let product = linear::multiply_by_q(builder, reflections, c, is_adjoint == is_left)?;
    let product = if is_left { product } else { product.adjoint(builder)? };
    call.give(product, MATRIX)
}

pub fn gehrd(call: &mut Call) -> Result<()> {
    let a = square(call)?;
    let [_, size, _] = a.shape(call.builder());
    ensure!(
        [Size::ONE, size] == [call.number("low")?, call.number("high")?],
        "`low` and `high` must span the whole matrix"
    );
    let results = linear::hessenberg(call.builder(), a)?;
    give(call, results, [MATRIX, VECTOR])
}

pub fn sytrd(call: &mut Call) -> Result<()> {
    let (a, triangle) = (square(call)?, triangle(call)?);
    let results = linear::tridiagonal(call.builder(), a, triangle)?;
    give(call, results, [MATRIX, VECTOR, VECTOR, VECTOR])
}

/// The eigenvectors come whatever the `mode`, since LAPACK may leave anything in their place.
pub fn syevd(call: &mut Call) -> Result<()> {
    let (a, triangle) = (square(call)?, triangle(call)?);
    if !call.is_older() {
        is_wanted(call, "mode")?;
    }
    let results = linear::hermitian_eigen(call.builder(), a, triangle)?;
    give(call, results, [MATRIX, VECTOR, NUMBER])
}

pub fn gesdd(call: &mut Call) -> Result<()> {
    use SingularVectors::{Full, None, Reduced};
    let a = call.operand(MATRIX)?;
    let wanted = match call.is_older() {
        true if call.number("vectors")? == 0 => None,
        true => call.choice("full", &[(b'S', Reduced), (b'A', Full)])?,
        false => call.choice("mode", &[(b'N', None), (b'S', Reduced), (b'A', Full)])?,
    };
    let ([values, info], vectors) = linear::svd(call.builder(), a, wanted)?;
    give(call, [a, values], [MATRIX, VECTOR])?;
    (0..2).try_for_each(|side| call.give_if_any(vectors.map(|vectors| vectors[side]), MATRIX))?;
    call.give(info, NUMBER)
}

pub fn geev(call: &mut Call) -> Result<()> {
    let a = square(call)?;
    let wanted = [is_wanted(call, "compute_left")?, is_wanted(call, "compute_right")?];
    let ([values, info], vectors) = linear::eigen(call.builder(), a, wanted)?;
    if call.is_older() {
        let workspaces = if a.im.is_some() { 2 } else { 3 };
        (0..workspaces).try_for_each(|_| call.give_zeros())?;
    }
    give_eigenvalues(call, a, values)?;
    vectors.into_iter().try_for_each(|vectors| call.give_if_any(vectors, MATRIX))?;
    call.give(info, NUMBER)
}

pub fn gees(call: &mut Call) -> Result<()> {
    let a = square(call)?;
    call.choice("sort", &[(b'N', ())])?;
    let [t, z, values, info] = linear::schur(call.builder(), a)?;
    let z = is_wanted(call, "mode")?.then_some(z);
    call.give(t, MATRIX)?;
    if call.is_older() {
        a.im.map_or(Ok(()), |_| call.give_zeros())?;
        give_eigenvalues(call, a, values)?;
        call.give_if_any(z, MATRIX)?;
    } else {
        call.give_if_any(z, MATRIX)?;
        give_eigenvalues(call, a, values)?;
    }
    // The number of eigenvalues that a sort selected.
    call.give_zeros()?;
    call.give(info, NUMBER)
}

fn is_wanted(call: &Call, name: &str) -> Result<bool> {
    call.choice(name, &[(b'N', false), (b'V', true)])
}

/// Those of a real matrix are two results.
fn give_eigenvalues(call: &mut Call, a: Matrices, values: Matrices) -> Result<()> {
    if a.im.is_some() {
        return call.give(values, VECTOR);
    }
    values.parts().try_for_each(|part| call.give(part.into(), VECTOR))
}
