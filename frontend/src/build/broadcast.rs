//! NumPy's rules for operands of different shapes, in formulas and in matrix products.

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, IntoShape, Size, ensure};

use super::axes::other_axes;
use super::{DotAxes, Expr, GraphBuilder, math};
use crate::error::Result;

impl GraphBuilder<'_> {
    /// As [`Self::elementwise`], with the inputs aligned at their last axes.
    pub fn apply<const N: usize>(
        &mut self,
        mut inputs: [ValueId; N],
        write: impl for<'t> FnOnce([Expr<'t>; N]) -> Expr<'t>,
    ) -> Result<ValueId> {
        let rank = inputs.iter().map(|&input| self.rank(input)).max().unwrap_or(0);
        for input in &mut inputs {
            *input = self.raise_rank(*input, rank)?;
        }
        self.elementwise(inputs, write)
    }

    /// Both are of one type. The small powers that exporters write for products are computed as such.
    pub fn power(&mut self, base: ValueId, exponent: ValueId) -> Result<ValueId> {
        let known = self.uniform(exponent).map(|exponent| exponent.to_f64());
        let shape = self.common_shape(self.shape(base), self.shape(exponent))?;
        let result = match known {
            Some(1.0) => base,
            Some(2.0) => self.apply([base], |[x]| x * x)?,
            Some(3.0) => self.apply([base], |[x]| x * x * x)?,
            _ => self.apply([base, exponent], |[base, exponent]| math::power(base, exponent))?,
        };
        self.broadcast_to(result, &shape)
    }

    /// A divisor. If it is an integer, a zero in it ends the call.
    pub fn checked_divisor(&mut self, divisor: ValueId) -> Result<ValueId> {
        if self.dtype(divisor).is_float() {
            return Ok(divisor);
        }
        let is_valid = self.apply([divisor], |[divisor]| divisor.ne(0))?;
        self.require(is_valid, divisor, "division by zero")
    }

    /// Repeats a value to fill a shape, with which it is aligned at the last axes.
    pub fn broadcast_to(&mut self, value: ValueId, shape: impl IntoShape) -> Result<ValueId> {
        let shape = shape.into_shape();
        ensure!(self.rank(value) <= shape.len(), "a {} does not broadcast to {shape:?}", self.ty(value));
        let aligned = self.raise_rank(value, shape.len())?;
        self.expand(aligned, shape)
    }

    /// The shape that two broadcast to.
    pub fn common_shape(&mut self, first: impl IntoShape, second: impl IntoShape) -> Result<Vec<Size>> {
        let (first, second) = (first.into_shape(), second.into_shape());
        let pairs = first.iter().rev().zip_longest(second.iter().rev()).map(|pair| pair.or(&Size::ONE, &Size::ONE));
        let agree = pairs.clone().all(|(&a, &b)| a == 1 || b == 1 || a.may_equal(b));
        ensure!(agree, "the shapes {first:?} and {second:?} do not broadcast");
        pairs.rev().map(|(&a, &b)| if a == 1 || b == 1 { Ok(a * b) } else { self.agree(a, b) }).collect()
    }

    /// Lays a vector, or one number, along an axis of a tensor of some rank.
    pub fn along(&mut self, vector: ValueId, axis: usize, rank: usize) -> Result<ValueId> {
        ensure!(axis < rank, "a tensor of rank {rank} has no axis {axis}");
        let mut shape = vec![Size::ONE; rank];
        shape[axis] = self.ty(vector).elements();
        self.reshape(vector, shape)
    }

    /// The extents of a value that must have rank `N`. A refusal calls it `what`.
    pub fn extents<const N: usize>(&self, what: &str, value: ValueId) -> Result<[Size; N]> {
        let ty = self.ty(value);
        ensure!(ty.rank() == N, "expected rank {N} for {what}, found a {ty}");
        Ok(std::array::from_fn(|axis| ty.shape[axis]))
    }

    /// Refuses a value of another shape. A refusal calls it `what`.
    pub fn check_shape(&mut self, what: &str, value: ValueId, shape: impl IntoShape) -> Result<()> {
        let (ty, shape) = (self.ty(value), shape.into_shape());
        ensure!(self.may_agree(&ty.shape, &shape), "expected the shape {shape:?} for {what}, found a {ty}");
        self.agree_shapes(self.shape(value), shape).map(drop)
    }

    /// The product of the matrices in the last two axes, each of which may be transposed first. An operand of rank 1 is
    /// a vector. Nothing is repeated: an axis that only one operand has joins its rows or its columns.
    pub fn matmul(&mut self, operands: [ValueId; 2], transposed: [bool; 2], dtype: DType) -> Result<ValueId> {
        let shapes = operands.map(|operand| self.shape(operand));
        ensure!(shapes.iter().all(|shape| !shape.is_empty()), "a matrix product cannot take a scalar");
        let stacks = [0, 1].map(|side| &shapes[side][..shapes[side].len().saturating_sub(2)]);
        let mut shape = self.common_shape(stacks[0], stacks[1])?;
        let stacked = shape.len();
        // The axis of the result that an axis of an operand's stack becomes.
        let place = |side: usize, axis: usize| axis + stacked - stacks[side].len();
        let varies = |side: usize, place: usize| {
            (place + stacks[side].len()).checked_sub(stacked).is_some_and(|axis| stacks[side][axis] != 1)
        };
        let axes = [0, 1].map(|side| {
            let is_shared = |&axis: &usize| varies(0, place(side, axis)) && varies(1, place(side, axis));
            let sums_last = (side == 0) != transposed[side] || shapes[side].len() == 1;
            let contracted = vec![shapes[side].len() - if sums_last { 1 } else { 2 }];
            DotAxes { batch: (0..stacks[side].len()).filter(is_shared).collect(), contracted }
        });

        let mut places = axes[0].batch.iter().map(|&axis| place(0, axis)).collect_vec();
        for side in [0, 1] {
            for axis in other_axes(&axes[side].paired(), shapes[side].len()) {
                let is_stacked = axis < stacks[side].len();
                places.push(if is_stacked { place(side, axis) } else { shape.len() });
                shape.extend((!is_stacked).then_some(shapes[side][axis]));
            }
        }
        let product = self.dot(operands, axes, dtype)?;
        let ordered = self.transpose(product, &(0..places.len()).sorted_by_key(|&axis| places[axis]).collect_vec())?;
        self.reshape(ordered, shape)
    }
}
