//! `cholesky` and `triangular_solve`, and the view of an operand as a batch of matrices.

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{Size, ensure};

use crate::build::Domain;
use crate::build::GraphBuilder;
use crate::build::linear::{self, Matrices, Triangle, TriangularSystem};
use crate::build::math::widen;
use crate::convert::OpContext;
use crate::error::{Result, refuse};

/// The leading dimensions that the operands and the results of an operation share.
pub struct Batch(Vec<Size>);

impl Batch {
    /// That of some matrices.
    pub fn of(builder: &GraphBuilder, matrices: ValueId) -> Result<Self> {
        let [batch @ .., _, _] = &builder.shape(matrices)[..] else {
            refuse!("expected matrices, found a {}", builder.ty(matrices))
        };
        Ok(Self(batch.to_vec()))
    }

    /// The parts of an operand that has `rank` more dimensions. A vector becomes a column.
    pub fn merge(&self, builder: &mut GraphBuilder, parts: &[ValueId], rank: usize) -> Result<Matrices> {
        let ([re, im @ ..], Self(batch)) = (parts, self) else { refuse!("expected a tensor") };
        let shape = builder.shape(*re);
        let (leading, own) = shape.split_at(batch.len().min(shape.len()));
        let suits = builder.may_agree(leading, batch) && own.len() == rank && im.len() < 2;
        ensure!(suits, "expected {rank} dimensions after {batch:?}, found a {}", builder.ty(*re));
        builder.agree_shapes(leading, batch)?;
        let shape = [&[batch.iter().product()], own, &vec![Size::ONE; 2 - rank]].concat();
        Matrices { re: *re, im: im.first().copied() }.each(|part| builder.reshape(part, &shape[..]))
    }

    /// The reverse of [`Self::merge`].
    pub fn split(&self, builder: &mut GraphBuilder, matrices: Matrices, rank: usize) -> Result<Vec<ValueId>> {
        let shape = [&self.0, &matrices.shape(builder)[1..=rank]].concat();
        builder.reshape_all(&matrices.parts().collect_vec(), &shape)
    }
}

/// The matrices, which must have as many columns as rows.
pub fn square(builder: &mut GraphBuilder, matrices: Matrices) -> Result<Matrices> {
    let [batch, height, width] = matrices.shape(builder);
    ensure!(height.may_equal(width), "expected square matrices, found {height} rows and {width} columns");
    let side = builder.agree(height, width)?;
    matrices.each(|part| builder.conform(part, [batch, side, side]))
}

/// Checks the shapes, and solves.
pub fn solve(builder: &mut GraphBuilder, a: Matrices, given: Matrices, system: &TriangularSystem) -> Result<Matrices> {
    let a = square(builder, a)?;
    let ([_, size, _], mut shape) = (a.shape(builder), given.shape(builder));
    let (axis, what) = if system.is_left { (1, "rows") } else { (2, "columns") };
    let found = std::mem::replace(&mut shape[axis], size);
    ensure!(found.may_equal(size), "expected a right-hand side of {size} {what}, found {found}");
    let given = given.each(|part| builder.conform(part, shape))?;
    linear::solve_triangular(builder, a, given, system)
}

/// A matrix that is not positive definite gives NaN throughout, as in XLA.
pub fn cholesky(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let triangle = triangle(cx)?;
    on_matrices(cx, |builder, [a]| {
        let a = square(builder, a)?;
        let (factor, info) = linear::cholesky(builder, a, triangle)?;
        factor.each(|part| builder.elementwise([info, part], |[info, x]| info.eq(0).select(x, f64::NAN)))
    })
}

pub fn triangular_solve(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let cases = [("NO_TRANSPOSE", (false, false)), ("TRANSPOSE", (true, false)), ("ADJOINT", (true, true))];
    let (transposes, conjugates) = cx.choice("transpose_a", &cases)?;
    let (is_left, is_unit) = (cx.flag("left_side")?, cx.flag("unit_diagonal")?);
    let system = TriangularSystem { is_left, triangle: triangle(cx)?, is_unit, transposes, conjugates };
    on_matrices(cx, |builder, [a, given]| solve(builder, a, given, &system))
}

fn triangle(cx: &OpContext) -> Result<Triangle> {
    Ok(if cx.flag("lower")? { Triangle::Lower } else { Triangle::Upper })
}

/// Applies an algorithm to operands of one element type, in at least 32 bits.
fn on_matrices<const N: usize>(
    cx: &mut OpContext,
    algorithm: impl FnOnce(&mut GraphBuilder, [Matrices; N]) -> Result<Matrices>,
) -> Result<Vec<ValueId>> {
    let operands = cx.bindings().map(|operand| operand.parts.clone()).collect_vec();
    ensure!(operands.len() == N, "expected {N} operands, found {}", operands.len());
    ensure!(operands.iter().map(Vec::len).all_equal(), "expected operands that are all real or all complex");
    Domain::Float.check(cx, cx.operands)?;
    let (batch, dtype) = (Batch::of(cx, cx.operands[0])?, cx.dtype(cx.operands[0]));
    let mut inputs = Vec::new();
    for parts in operands {
        inputs.push(batch.merge(cx, &parts, 2)?.each(|part| cx.elementwise([part], |[x]| widen(x)))?);
    }
    let result = algorithm(cx, std::array::from_fn(|number| inputs[number]))?.each(|part| cx.convert(part, dtype))?;
    batch.split(cx, result, 2)
}
