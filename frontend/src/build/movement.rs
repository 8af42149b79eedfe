//! General ways of moving elements, made of TOSA's. None emits anything if it would change nothing.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Extended, Op, ValueId};
use tosa_aot_ir::{DType, IntoShape, Scalar, Size, Tensor, TensorType, ValueType, ensure};

use super::GraphBuilder;
use super::axes::{extents, inverse};
use crate::error::{Result, refuse};

impl GraphBuilder<'_> {
    pub fn reshape(&mut self, value: ValueId, shape: impl IntoShape) -> Result<ValueId> {
        let ty = ValueType::new(self.dtype(value), shape);
        if ty == *self.ty(value) { Ok(value) } else { self.emit(Op::Reshape, &[value], ty) }
    }

    pub fn reshape_all(&mut self, values: &[ValueId], shape: impl IntoShape) -> Result<Vec<ValueId>> {
        let shape = shape.into_shape();
        values.iter().map(|&value| self.reshape(value, &shape)).collect()
    }

    pub fn transpose(&mut self, value: ValueId, permutation: &[usize]) -> Result<ValueId> {
        let shape = self.shape(value);
        if permutation.iter().filter(|&&axis| shape[axis] != 1).is_sorted() {
            return self.reshape(value, extents(&shape, permutation));
        }
        self.infer_like_input(Op::Transpose { permutation: permutation.to_vec() }, &[value])
    }

    pub fn reverse(&mut self, value: ValueId, axes: impl IntoIterator<Item = usize>) -> Result<ValueId> {
        axes.into_iter().try_fold(value, |value, axis| self.infer_like_input(Op::Reverse { axis }, &[value]))
    }

    pub fn concat(&mut self, values: &[ValueId], axis: usize) -> Result<ValueId> {
        if let [only] = values { Ok(*only) } else { self.infer_like_input(Op::Concat { axis }, values) }
    }

    /// Makes a value's dimensions the given `axes` of a tensor whose others are 1.
    pub fn unsqueeze(&mut self, value: ValueId, axes: &[usize], rank: usize) -> Result<ValueId> {
        ensure!(axes.len() == self.rank(value), "{axes:?} cannot be the dimensions of a {}", self.ty(value));
        let mut shape = vec![Size::ONE; rank];
        for (&axis, extent) in axes.iter().zip(self.shape(value)) {
            shape[axis] = extent;
        }
        let ordered = self.transpose(value, &inverse(axes))?;
        self.reshape(ordered, shape)
    }

    /// Adds leading axes of extent 1, as NumPy does before it broadcasts.
    pub fn raise_rank(&mut self, value: ValueId, rank: usize) -> Result<ValueId> {
        let shape = self.shape(value);
        self.reshape(value, [vec![Size::ONE; rank - shape.len()], shape].concat())
    }

    /// Repeats the extents of 1 of a value that has the rank of `shape`.
    pub fn expand(&mut self, value: ValueId, shape: impl IntoShape) -> Result<ValueId> {
        let (own, shape) = (self.shape(value), shape.into_shape());
        ensure!(
            own.iter().zip(&shape).all(|(&from, &to)| from == 1 || from.may_equal(to)),
            "{own:?} does not broadcast to {shape:?}"
        );
        let (kept, multiples): (Vec<_>, Vec<_>) =
            izip!(own, &shape).map(|(from, &to)| if from == 1 { (from, to) } else { (to, Size::ONE) }).unzip();
        let value = self.conform(value, &kept)?;
        if kept == shape {
            return Ok(value);
        }
        if let Some(element) = self.as_splat(value) {
            return self.splat(shape, element);
        }
        self.infer_like_input(Op::Tile { multiples }, &[value])
    }

    /// Makes a value's dimensions the given `axes` of `shape`, and repeats it along the others.
    pub fn broadcast(&mut self, value: ValueId, axes: &[usize], shape: impl IntoShape) -> Result<ValueId> {
        let shape = shape.into_shape();
        let aligned = self.unsqueeze(value, axes, shape.len())?;
        self.expand(aligned, shape)
    }

    /// The coordinate along `axis` of each element.
    pub fn iota(&mut self, ty: &ValueType, axis: usize) -> Result<ValueId> {
        /// A longer one is computed rather than stored.
        const LONGEST_CONSTANT: i64 = 4096;
        let vector = match ty.shape.get(axis) {
            Some(length) if let Some(length @ 0..=LONGEST_CONSTANT) = length.as_fixed() => {
                let elements = (0..length).map(|index| Scalar::int(DType::I32, index).convert(ty.dtype));
                self.constant(Tensor::from_scalars(TensorType::new(ty.dtype, [length]), elements))?
            }
            Some(&length) if i32::try_from(length.most()).is_ok() => {
                self.emit_extended(Extended::Iota { length }, &[])?[0]
            }
            _ => refuse!("cannot count along dimension {axis} of a {ty}"),
        };
        let vector = self.convert(vector, ty.dtype)?;
        let coordinates = self.broadcast(vector, &[axis], &ty.shape)?;
        self.iotas.insert(coordinates, axis);
        Ok(coordinates)
    }

    /// As [`Self::iota`], with an extent of 1 along the other axes of `shape`.
    pub fn coordinates(&mut self, dtype: DType, shape: impl IntoShape, axis: usize) -> Result<ValueId> {
        let shape = shape.into_shape();
        let mut line = vec![Size::ONE; shape.len()];
        line[axis] = shape[axis];
        self.iota(&ValueType::new(dtype, line), axis)
    }

    pub fn slice(&mut self, value: ValueId, start: impl IntoShape, shape: impl IntoShape) -> Result<ValueId> {
        let (start, ty) = (start.into_shape(), ValueType::new(self.dtype(value), shape));
        let is_whole = ty == *self.ty(value) && start.iter().all(|start| start.is_fixed());
        if is_whole { Ok(value) } else { self.emit(Op::Slice { start }, &[value], ty) }
    }

    pub fn slice_axis(
        &mut self,
        value: ValueId,
        axis: usize,
        start: impl Into<Size>,
        size: impl Into<Size>,
    ) -> Result<ValueId> {
        let (mut starts, mut shape) = (vec![Size::ZERO; self.rank(value)], self.shape(value));
        (starts[axis], shape[axis]) = (start.into(), size.into());
        self.slice(value, starts, shape)
    }

    /// Pads with the one element of `fill`. Negative padding crops.
    pub fn pad(
        &mut self,
        mut value: ValueId,
        fill: ValueId,
        padding: &[[impl Into<Size> + Copy; 2]],
    ) -> Result<ValueId> {
        let padding = as_sizes(padding);
        let shape = izip!(self.shape(value), &padding).map(|(extent, [low, high])| low + extent + high).collect_vec();
        ensure!(shape.iter().all(|extent| extent.most() >= 0), "the padding crops more than a {} has", self.ty(value));
        if padding.as_flattened().iter().any(|amount| amount.most() > 0) {
            let padding = padding.iter().map(|pair| pair.map(|amount| amount.max(0))).collect();
            let fill = self.reshape(fill, [1])?;
            value = self.infer_like_input(Op::Pad { padding }, &[value, fill])?;
        }
        self.slice(value, padding.iter().map(|&[low, _]| (-low).max(0)), shape)
    }

    pub fn pad_axis(
        &mut self,
        value: ValueId,
        fill: ValueId,
        axis: usize,
        amounts: [impl Into<Size>; 2],
    ) -> Result<ValueId> {
        let mut padding = vec![[Size::ZERO; 2]; self.rank(value)];
        padding[axis] = amounts.map(Into::into);
        self.pad(value, fill, &padding)
    }

    /// Sets the elements along each axis `steps` apart, with `fill` between them.
    pub fn dilate(&mut self, mut value: ValueId, fill: ValueId, steps: &[i64]) -> Result<ValueId> {
        for (axis, &step) in steps.iter().enumerate() {
            let mut shape = self.shape(value);
            if step > 1 && shape[axis].most() > 1 {
                value = self.reshape(value, [&shape[..=axis], &[Size::ONE], &shape[axis + 1..]].concat())?;
                value = self.pad_axis(value, fill, axis + 1, [0, step - 1])?;
                shape[axis] *= step;
                value = self.reshape(value, &shape)?;
                value = self.slice_axis(value, axis, 0, (shape[axis] + 1 - step).max(0))?;
            }
        }
        Ok(value)
    }

    /// Takes the elements from `starts` up to `limits`, `strides` apart. They must lie within the value.
    pub fn strided_slice(
        &mut self,
        mut value: ValueId,
        starts: impl IntoShape,
        limits: impl IntoShape,
        strides: &[i64],
    ) -> Result<ValueId> {
        let (mut shape, starts, limits) = (self.shape(value), starts.into_shape(), limits.into_shape());
        let is_inside = izip!(&starts, &limits, &shape).all(|(start, limit, extent)| {
            self.require_at_most(start, limit).and(self.require_at_most(limit, extent)).is_ok()
        });
        ensure!(is_inside, "the slice from {starts:?} to {limits:?} is out of the bounds of a {}", self.ty(value));

        let mut offsets = starts.clone();
        for (axis, (start, limit, &stride)) in izip!(starts, limits, strides).enumerate() {
            shape[axis] = (limit - start).ceil_div(stride);
            if stride > 1 && shape[axis].most() > 1 {
                value = self.subsample(value, axis, start, stride, shape[axis])?;
                offsets[axis] = Size::ZERO;
            }
        }
        self.slice(value, offsets, shape)
    }

    /// Takes `count` elements along an axis, `step` apart.
    fn subsample(&mut self, value: ValueId, axis: usize, start: Size, step: i64, count: Size) -> Result<ValueId> {
        let mut shape = self.shape(value);
        let extent = std::mem::replace(&mut shape[axis], count);
        if [start, count, extent].iter().any(|size| size.varies()) {
            self.require_at_most(0, start)?;
            let dtype = if i32::try_from(extent.most()).is_ok() { DType::I32 } else { DType::I64 };
            let numbers = self.coordinates(dtype, &shape, axis)?;
            let places = self.elementwise([numbers], |[number]| number * step + start)?;
            return self.pick(value, axis, places);
        }
        // They are one column of a matrix of `count` rows, which lies within the tensor if any such matrix can.
        let column = (start + count * step - extent).max(0);
        let zero = self.zero(self.dtype(value))?;
        let before = column - start;
        let rows = self.pad_axis(value, zero, axis, [before, count * step - extent - before])?;
        let matrix = self.reshape(rows, [&shape[..=axis], &[step.into()], &shape[axis + 1..]].concat())?;
        let taken = self.slice_axis(matrix, axis + 1, column, 1)?;
        self.reshape(taken, shape)
    }
}

pub(super) fn as_sizes(padding: &[[impl Into<Size> + Copy; 2]]) -> Vec<[Size; 2]> {
    padding.iter().map(|pair| pair.map(Into::into)).collect()
}
