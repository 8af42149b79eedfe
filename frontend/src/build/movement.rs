//! General ways of moving elements, made of TOSA's. None emits anything if it would change nothing.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Extended, Op, ValueId, Window};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType, ensure};

use super::GraphBuilder;
use super::axes::{extents, inverse};
use crate::error::{Result, refuse};

impl GraphBuilder<'_> {
    pub fn reshape(&mut self, value: ValueId, shape: impl Into<Vec<i64>>) -> Result<ValueId> {
        let ty = TensorType::new(self.dtype(value), shape);
        if ty == *self.ty(value) { Ok(value) } else { self.emit(Op::Reshape, &[value], ty) }
    }

    pub fn reshape_all(&mut self, values: &[ValueId], shape: &[i64]) -> Result<Vec<ValueId>> {
        values.iter().map(|&value| self.reshape(value, shape)).collect()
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
        let mut shape = vec![1; rank];
        for (&axis, extent) in axes.iter().zip(self.shape(value)) {
            shape[axis] = extent;
        }
        let ordered = self.transpose(value, &inverse(axes))?;
        self.reshape(ordered, shape)
    }

    /// Adds leading axes of extent 1, as NumPy does before it broadcasts.
    pub fn raise_rank(&mut self, value: ValueId, rank: usize) -> Result<ValueId> {
        let shape = self.shape(value);
        self.reshape(value, [vec![1; rank - shape.len()], shape].concat())
    }

    /// Repeats the extents of 1 of a value that has the rank of `shape`.
    pub fn expand(&mut self, value: ValueId, shape: &[i64]) -> Result<ValueId> {
        let own = self.shape(value);
        ensure!(
            own.iter().zip(shape).all(|(&from, &to)| from == 1 || from == to),
            "{own:?} does not broadcast to {shape:?}"
        );
        if own == shape {
            return Ok(value);
        }
        if let Some(element) = self.as_splat(value) {
            return self.splat(shape, element);
        }
        let multiples = own.iter().zip(shape).map(|(&from, &to)| if from == 1 { to } else { 1 }).collect();
        self.infer_like_input(Op::Tile { multiples }, &[value])
    }

    /// Makes a value's dimensions the given `axes` of `shape`, and repeats it along the others.
    pub fn broadcast(&mut self, value: ValueId, axes: &[usize], shape: &[i64]) -> Result<ValueId> {
        let aligned = self.unsqueeze(value, axes, shape.len())?;
        self.expand(aligned, shape)
    }

    /// The coordinate along `axis` of each element.
    pub fn iota(&mut self, ty: &TensorType, axis: usize) -> Result<ValueId> {
        /// A longer one is computed rather than stored.
        const LONGEST_CONSTANT: i32 = 4096;
        let vector = match ty.shape.get(axis).map(|&length| i32::try_from(length)) {
            Some(Ok(length @ 0..=LONGEST_CONSTANT)) => {
                let elements = (0..length.into()).map(|index| Scalar::int(DType::I32, index).convert(ty.dtype));
                self.constant(Tensor::from_scalars(TensorType::new(ty.dtype, [length.into()]), elements))?
            }
            Some(Ok(length)) => self.emit_extended(Extended::Iota { length }, &[])?[0],
            _ => refuse!("cannot count along dimension {axis} of a {ty}"),
        };
        let vector = self.convert(vector, ty.dtype)?;
        self.broadcast(vector, &[axis], &ty.shape)
    }

    /// As [`Self::iota`], with an extent of 1 along the other axes of `shape`.
    pub fn coordinates(&mut self, dtype: DType, shape: &[i64], axis: usize) -> Result<ValueId> {
        let mut line = vec![1; shape.len()];
        line[axis] = shape[axis];
        self.iota(&TensorType::new(dtype, line), axis)
    }

    pub fn slice(&mut self, value: ValueId, start: Vec<i64>, shape: Vec<i64>) -> Result<ValueId> {
        let ty = TensorType::new(self.dtype(value), shape);
        if ty == *self.ty(value) { Ok(value) } else { self.emit(Op::Slice { start }, &[value], ty) }
    }

    pub fn slice_axis(&mut self, value: ValueId, axis: usize, start: i64, size: i64) -> Result<ValueId> {
        let (mut starts, mut shape) = (vec![0; self.rank(value)], self.shape(value));
        (starts[axis], shape[axis]) = (start, size);
        self.slice(value, starts, shape)
    }

    /// Pads with the one element of `fill`. Negative padding crops.
    pub fn pad(&mut self, mut value: ValueId, fill: ValueId, padding: &[[i64; 2]]) -> Result<ValueId> {
        let shape =
            self.shape(value).iter().zip(padding).map(|(extent, [low, high])| low + extent + high).collect_vec();
        ensure!(shape.iter().all(|&extent| extent >= 0), "the padding crops more than a {} has", self.ty(value));
        if padding.as_flattened().iter().any(|&amount| amount > 0) {
            let padding = padding.iter().map(|pair| pair.map(|amount| amount.max(0))).collect();
            let fill = self.reshape(fill, [1])?;
            value = self.infer_like_input(Op::Pad { padding }, &[value, fill])?;
        }
        self.slice(value, padding.iter().map(|[low, _]| -low.min(&0)).collect(), shape)
    }

    pub fn pad_axis(&mut self, value: ValueId, fill: ValueId, axis: usize, amounts: [i64; 2]) -> Result<ValueId> {
        let mut padding = vec![[0; 2]; self.rank(value)];
        padding[axis] = amounts;
        self.pad(value, fill, &padding)
    }

    /// Sets the elements along each axis `steps` apart, with `fill` between them.
    pub fn dilate(&mut self, mut value: ValueId, fill: ValueId, steps: &[i64]) -> Result<ValueId> {
        for (axis, &step) in steps.iter().enumerate() {
            let mut shape = self.shape(value);
            if step > 1 && shape[axis] > 1 {
                value = self.reshape(value, [&shape[..=axis], &[1], &shape[axis + 1..]].concat())?;
                value = self.pad_axis(value, fill, axis + 1, [0, step - 1])?;
                shape[axis] *= step;
                value = self.reshape(value, shape)?;
                value = self.pad_axis(value, fill, axis, [0, 1 - step])?;
            }
        }
        Ok(value)
    }

    /// Takes the elements from `starts` up to `limits`, `strides` apart. They must lie within the value.
    pub fn strided_slice(
        &mut self,
        value: ValueId,
        starts: &[i64],
        limits: &[i64],
        strides: &[i64],
    ) -> Result<ValueId> {
        let mut shape = self.shape(value);
        let is_inside = izip!(starts, limits, &shape).all(|(start, limit, extent)| start <= limit && limit <= extent);
        ensure!(is_inside, "the slice from {starts:?} to {limits:?} is out of the bounds of a {}", self.ty(value));

        let (mut value, mut offsets) = (value, starts.to_vec());
        for (axis, (&start, &limit, &stride)) in izip!(starts, limits, strides).enumerate() {
            shape[axis] = (limit - start + stride - 1) / stride;
            if stride > 1 && shape[axis] > 1 {
                value = self.subsample(value, axis, start, stride, shape[axis])?;
                offsets[axis] = 0;
            }
        }
        self.slice(value, offsets, shape)
    }

    /// Takes `count` elements along an axis, `step` apart.
    fn subsample(&mut self, value: ValueId, axis: usize, start: i64, step: i64, count: i64) -> Result<ValueId> {
        // They are one column of a matrix of `count` rows, which lies within the tensor if any such matrix can.
        let mut shape = self.shape(value);
        let column = (start + count * step - shape[axis]).max(0);
        let zero = self.zero(self.dtype(value))?;
        let before = column - start;
        let rows = self.pad_axis(value, zero, axis, [before, count * step - shape[axis] - before])?;
        let matrix = self.reshape(rows, [&shape[..axis], &[count, step], &shape[axis + 1..]].concat())?;
        let taken = self.slice_axis(matrix, axis + 1, column, 1)?;
        shape[axis] = count;
        self.reshape(taken, shape)
    }

    /// Readies a channels-last value for a TOSA convolution or pool, whose padding is never negative and whose last
    /// window must end where the padding does. Returns it with the padding that is left to that operator.
    pub(super) fn fit_windows(
        &mut self,
        value: ValueId,
        fill: ValueId,
        windows: &[Window],
        padding: &[[i64; 2]],
    ) -> Result<(ValueId, Vec<[i64; 2]>)> {
        let (mut now, mut later) = (vec![[0; 2]; self.rank(value)], Vec::new());
        let shape = self.shape(value);
        for (window, &[low, high], extent, now) in izip!(windows, padding, &shape[1..], &mut now[1..]) {
            let count = window.count(low + extent + high);
            ensure!(count > 0, "a window is larger than the padded {}", self.ty(value));
            let covered = (count - 1) * window.stride + (window.size - 1) * window.dilation + 1;
            let high = covered - extent - low;
            let left = if (0..covered).contains(&low) { [low, high.max(0)] } else { [0, 0] };
            *now = [low - left[0], high - left[1]];
            later.push(left);
        }
        Ok((self.pad(value, fill, &now)?, later))
    }
}
