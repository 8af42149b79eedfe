//! The largest elements of each row, without a sort of the whole row.

use tosa_aot_ir::graph::{Extended, Formula, Slices, ValueId, Window};
use tosa_aot_ir::{DType, Scalar, Size, ValueType, shape};

use super::GraphBuilder;
use super::math::total_order;
use crate::error::{Result, refuse};

impl GraphBuilder<'_> {
    /// The `count` largest elements along the last axis, and their indices.
    pub fn top_k(&mut self, operand: ValueId, count: impl Into<Size>) -> Result<Vec<ValueId>> {
        let (mut shape, count) = (self.shape(operand), count.into());
        let Some(length) = shape.pop().filter(|length| !count.is_below(0) && !length.is_below(count)) else {
            refuse!("cannot take the top {count} of a {}", self.ty(operand))
        };
        self.require_at_most(Size::ZERO, count)?;
        self.require_at_most(count, length)?;
        let rows = self.reshape(operand, [shape.iter().product(), length])?;
        shape.push(count);
        if shape.contains(&Size::ZERO) {
            let values = self.splat(&shape[..], Scalar::zero(self.dtype(operand)))?;
            return Ok(vec![values, self.splat(shape, Scalar::zero(DType::I32))?]);
        }
        let keys = self.elementwise([rows], |[x]| total_order(x))?;
        let (keys, indices) = self.top_candidates(keys, count)?;
        let indices = self.top_indices(keys, indices, count)?;
        let slices = Slices { walks: vec![Some(0), None], started: vec![1] };
        let values = self.gather(rows, &[indices], slices, self.shape(indices))?;
        Ok(vec![self.reshape(values, &shape[..])?, self.reshape(indices, shape)?])
    }

    /// As [`Self::top_k`], but the two zeros are equal.
    pub fn greatest_elements(&mut self, operand: ValueId, count: impl Into<Size>) -> Result<[ValueId; 2]> {
        let keys = self.elementwise([operand], |[x]| if x.dtype().is_float() { x + 0 } else { x })?;
        let places = self.top_k(keys, count)?[1];
        Ok([self.pick(operand, self.rank(operand) - 1, places)?, places])
    }

    /// Some of each row of `keys`, among them its `count` largest, with their indices.
    ///
    /// Cut a row into runs, and those keys lie in the `count` runs whose maxima are largest. Runs of
    /// `√(length / count)` leave two sorts of `√(length * count)` keys, in place of one of the whole row. Any
    /// length of run is right, so the bounds choose it.
    fn top_candidates(&mut self, keys: ValueId, count: Size) -> Result<(ValueId, ValueId)> {
        const SHORTEST_RUN: i64 = 4;
        let (shape, dtype) = (self.shape(keys), self.dtype(keys));
        let (rows, length) = (shape[0], shape[1]);
        let run: i64 = 1 << (length.most() / count.most().max(1)).max(1).isqrt().ilog2();
        if run < SHORTEST_RUN || length.most() + run > i32::MAX.into() {
            return Ok((keys, self.iota(&ValueType::new(DType::I32, shape), 1)?));
        }
        // Padding loses every tie, since it comes last.
        let runs = length.ceil_div(run);
        let (padding, count) =
            (if length.varies() { Size::fixed(run - 1) } else { runs * run - length }, count.min(runs));
        let least = self.splat(shape![], Scalar::int(dtype, dtype.integer_range().0 as i64))?;
        let keys = self.pad_axis(keys, least, 1, [Size::ZERO, padding])?;
        let window = [1, run].map(|size| Window { size: size.into(), stride: size, dilation: 1 }).into();
        let combine = Formula::new(&[dtype; 2], |pair| pair[0].max(pair[1]));
        let maxima = self.emit_extended(Extended::Reduce { window, combine }, &[keys, least])?[0];
        let numbers = self.iota(&ValueType::new(DType::I32, [rows, runs]), 1)?;
        let best = self.top_indices(maxima, numbers, count)?;

        let best = self.reshape(best, shape![rows, count, 1])?;
        let starts = self.elementwise([best], |[number]| number * run)?;
        let offsets = self.iota(&ValueType::new(DType::I32, [1, 1, run]), 2)?;
        let indices = self.elementwise([starts, offsets], |[start, offset]| start + offset)?;
        let slices = Slices { walks: vec![Some(0), Some(2)], started: vec![1] };
        let keys = self.gather(keys, &[starts], slices, shape![rows, count, run])?;
        Ok((self.reshape(keys, [rows, count * run])?, self.reshape(indices, [rows, count * run])?))
    }

    /// The indices of the `count` largest keys of each row. Of equal keys, the lower index comes first.
    fn top_indices(&mut self, keys: ValueId, indices: ValueId, count: Size) -> Result<ValueId> {
        let dtype = self.dtype(keys);
        let before = Formula::new(&[dtype, dtype, DType::I32, DType::I32], |parameters| {
            let (keys, indices) = parameters.split_at(2);
            keys[0].gt(keys[1]) | (keys[0].eq(keys[1]) & indices[0].lt(indices[1]))
        });
        let sorted = self.emit_extended(Extended::Sort { axis: 1, before }, &[keys, indices])?;
        self.slice_axis(sorted[1], 1, 0, count)
    }
}
