//! Means, softmax and the normalizations of layers.

use tosa_aot_ir::graph::{NanMode, Op, ReduceOp, ValueId};
use tosa_aot_ir::scalar::UnaryOp;
use tosa_aot_ir::{DType, Size};

use super::axes::extents;
use super::reduce::ONE_ELEMENT;
use super::{GraphBuilder, math};
use crate::error::Result;

/// A tensor with a mean of 0 and a variance of 1, and what made it so.
pub struct Standardized {
    pub value: ValueId,
    pub mean: ValueId,
    pub inverse_deviation: ValueId,
}

/// Each keeps the axes that it reduces, and computes narrow floats in `f32`.
impl GraphBuilder<'_> {
    /// A float in at least 32 bits. Any other value stays as it is.
    pub fn widen(&mut self, value: ValueId) -> Result<ValueId> {
        let dtype = self.dtype(value);
        if dtype.is_float() { self.convert(value, dtype.max(DType::F32)) } else { Ok(value) }
    }

    /// That of integers is truncated.
    pub fn mean(&mut self, value: ValueId, axes: &[usize]) -> Result<ValueId> {
        self.mean_by(ReduceOp::Sum, value, axes)
    }

    /// The same, with a kind of sum.
    pub fn mean_by(&mut self, sum: ReduceOp, value: ValueId, axes: &[usize]) -> Result<ValueId> {
        let (dtype, count) = (self.dtype(value), extents(&self.shape(value), axes).iter().product::<Size>());
        let wide =
            if dtype.is_float() || dtype == DType::U64 { self.widen(value)? } else { self.convert(value, DType::I64)? };
        let sum = self.reduce_keeping(sum, wide, axes)?;
        let mean = self.elementwise([sum], |[sum]| match count.as_fixed() {
            _ if !dtype.is_float() => sum / count.max(1),
            Some(count) => sum * (1.0 / count as f64),
            None => sum * (sum.lift(1) / count),
        })?;
        self.convert(mean, dtype)
    }

    pub fn softmax(&mut self, value: ValueId, axes: &[usize]) -> Result<ValueId> {
        let (_, powers, sum) = self.exponentials(value, axes)?;
        let share = self.infer_like_input(Op::Reciprocal, &[sum])?;
        let result = self.elementwise([powers, share], |[power, share]| power * share)?;
        self.convert(result, self.dtype(value))
    }

    pub fn log_softmax(&mut self, value: ValueId, axes: &[usize]) -> Result<ValueId> {
        let (shifted, _, sum) = self.exponentials(value, axes)?;
        let logarithm = self.elementwise([sum], |[sum]| sum.log())?;
        let result = self.elementwise([shifted, logarithm], |[x, logarithm]| x - logarithm)?;
        self.convert(result, self.dtype(value))
    }

    /// The elements less their maximum, the exponentials of those, and their sum.
    fn exponentials(&mut self, value: ValueId, axes: &[usize]) -> Result<(ValueId, ValueId, ValueId)> {
        let value = self.widen(value)?;
        let greatest = self.reduce_keeping(ReduceOp::Max(NanMode::Propagate), value, axes)?;
        let shifted = self.elementwise([value, greatest], |[x, greatest]| x - greatest)?;
        let powers = self.elementwise([shifted], |[x]| x.exp())?;
        Ok((shifted, powers, self.reduce_keeping(ReduceOp::Sum, powers, axes)?))
    }

    /// `epsilon` is added to the variance. The results stay wide.
    pub fn standardize(&mut self, value: ValueId, axes: &[usize], epsilon: f64) -> Result<Standardized> {
        let value = self.widen(value)?;
        let mean = self.mean(value, axes)?;
        let centered = self.elementwise([value, mean], |[x, mean]| x - mean)?;
        Ok(Standardized { mean, ..self.divide_by_root_mean_square(centered, axes, epsilon)? })
    }

    /// `x / (bias + alpha * s)^beta`, where `s` is the sum of the squares from some places before to some after, along
    /// the last axis.
    pub fn local_response(
        &mut self,
        value: ValueId,
        reach: [i64; 2],
        [bias, alpha, beta]: [f64; 3],
    ) -> Result<ValueId> {
        let (wide, rank) = (self.widen(value)?, self.rank(value));
        let squares = self.elementwise([wide], |[x]| x * x)?;
        let reach = reach.map(|places| places.min(self.shape(value)[rank - 1].most()));
        let (mut windows, mut padding) = (vec![ONE_ELEMENT; rank], vec![[0; 2]; rank]);
        (windows[rank - 1].size, padding[rank - 1]) = ((reach[0] + 1 + reach[1]).into(), reach);
        let zero = self.number(self.dtype(wide), 0.0)?;
        let sums = self.reduce_windows_by(math::add, squares, zero, &windows, &padding)?;
        let result = self.elementwise([wide, sums], |[x, sum]| x * ((sum * alpha + bias).log() * -beta).exp())?;
        self.convert(result, self.dtype(value))
    }

    /// As [`Self::standardize`], but the mean is taken to be 0.
    pub fn divide_by_root_mean_square(&mut self, value: ValueId, axes: &[usize], epsilon: f64) -> Result<Standardized> {
        let value = self.widen(value)?;
        let squares = self.elementwise([value], |[x]| x * x)?;
        let variance = self.mean(squares, axes)?;
        let inverse_deviation =
            self.elementwise([variance], |[variance]| (variance + epsilon).unary(UnaryOp::Rsqrt))?;
        Ok(Standardized {
            value: self.elementwise([value, inverse_deviation], |[x, factor]| x * factor)?,
            mean: self.zeros(self.dtype(value), self.shape(variance))?,
            inverse_deviation,
        })
    }
}
