//! Complex tensors.

use std::ops::{Add, DerefMut};

use itertools::Itertools;
use tosa_aot_ir::graph::{Formula, ValueId};
use tosa_aot_ir::{Size, ensure};

use super::{Complex, Parts};
use crate::build::axes::{extents, other_axes};
use crate::build::{DotAxes, Expr, GraphBuilder, fixed};
use crate::error::Result;

impl GraphBuilder<'_> {
    /// Applies a formula of several results at each index. Inputs of rank 0 repeat, as do extents of 1.
    pub fn elementwise_many(
        &mut self,
        inputs: &[ValueId],
        write: impl for<'t> FnOnce(&[Expr<'t>]) -> Vec<Expr<'t>>,
    ) -> Result<Vec<ValueId>> {
        self.map(&Formula::of_many(&self.dtypes(inputs), write), inputs)
    }

    /// Applies a complex formula at each index. The inputs have one element type.
    pub fn complex_elementwise<const N: usize>(
        &mut self,
        inputs: [Parts; N],
        write: impl for<'t> FnOnce([Complex<'t>; N]) -> Complex<'t>,
    ) -> Result<Parts> {
        let results = self.elementwise_many(inputs.as_flattened(), |leaves| {
            let result = write(std::array::from_fn(|number| Complex::new(leaves[2 * number], leaves[2 * number + 1])));
            vec![result.re, result.im]
        })?;
        Ok([results[0], results[1]])
    }

    /// A product of complex tensors, from one that is linear in each of two real ones, as a matrix product is.
    /// A factor of one part is real.
    pub fn complex_product<Context: DerefMut<Target = Self>>(
        context: &mut Context,
        [left, right]: [&[ValueId]; 2],
        mut product: impl FnMut(&mut Context, [ValueId; 2]) -> Result<ValueId>,
    ) -> Result<Vec<ValueId>> {
        let terms: Vec<_> =
            left.iter().cartesian_product(right).map(|(&a, &b)| product(context, [a, b])).try_collect()?;
        let [rr, ri, ir, ii] = terms[..] else { return Ok(terms) };
        Ok(vec![context.elementwise([rr, ii], |[a, b]| a - b)?, context.elementwise([ri, ir], |[a, b]| a + b)?])
    }

    /// As [`Self::dot`], with each term written out, and the terms added in order. There is at least one.
    pub fn unrolled_complex_dot(&mut self, operands: [Parts; 2], axes: [DotAxes; 2]) -> Result<Parts> {
        let shapes = operands.map(|[part, _]| self.shape(part));
        let [batch, contracted] = [|axes: &DotAxes| axes.batch.clone(), |axes: &DotAxes| axes.contracted.clone()]
            .map(|role| [0, 1].map(|side| extents(&shapes[side], &role(&axes[side]))));
        for (role, [a, b]) in [("batching", &batch), ("contracting", &contracted)] {
            ensure!(self.may_agree(a, b), "the {role} dimensions differ: {a:?} and {b:?}");
            self.agree_shapes(a, b)?;
        }
        let terms = fixed("the number of terms", contracted[0].iter().product())?;
        let (mut shape, mut factors) = (batch[0].clone(), Vec::new());
        for side in 0..2 {
            let free = other_axes(&axes[side].paired(), shapes[side].len());
            let mut merged = [terms.into(), batch[0].iter().product(), Size::ONE, Size::ONE];
            merged[2 + side] = extents(&shapes[side], &free).iter().product();
            shape.extend(extents(&shapes[side], &free));
            for part in operands[side] {
                let ordered = self.transpose(part, &[&axes[side].contracted[..], &axes[side].batch, &free].concat())?;
                let ordered = self.reshape(ordered, merged)?;
                for term in 0..terms {
                    factors.push(self.slice_axis(ordered, 0, term, 1)?);
                }
            }
        }
        let sums = self.elementwise_many(&factors, |leaves| {
            let terms = terms as usize;
            let factor = |side: usize, term| {
                Complex::new(leaves[2 * side * terms + term], leaves[(2 * side + 1) * terms + term])
            };
            let sum = (0..terms).map(|term| factor(0, term) * factor(1, term)).reduce(Add::add).expect("a term");
            vec![sum.re, sum.im]
        })?;
        Ok([self.reshape(sums[0], shape.clone())?, self.reshape(sums[1], shape)?])
    }

    /// The parts of a tensor that holds them along its last axis.
    pub fn split_parts(&mut self, pairs: ValueId) -> Result<Parts> {
        let mut shape = self.shape(pairs);
        ensure!(
            shape.pop().is_some_and(|last| last == 2),
            "expected a last dimension of 2, found a {}",
            self.ty(pairs)
        );
        let [real, imaginary] = [0, 1].map(|which| {
            let part = self.slice_axis(pairs, shape.len(), which, 1)?;
            self.reshape(part, shape.clone())
        });
        Ok([real?, imaginary?])
    }

    /// A tensor that holds the parts along a new last axis.
    pub fn join_parts(&mut self, parts: Parts) -> Result<ValueId> {
        let [real, imaginary] = parts.map(|part| self.reshape(part, [self.shape(part), vec![Size::ONE]].concat()));
        self.concat(&[real?, imaginary?], self.rank(parts[0]))
    }
}
