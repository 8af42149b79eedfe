//! Fourier transforms along any number of last axes, as TOSA's along two.

use itertools::Itertools;
use tosa_aot_ir::graph::{Op, ValueId};
use tosa_aot_ir::{Size, ValueType, shape};

use super::axes::{inverse, other_axes};
use super::complex::Parts;
use super::{GraphBuilder, fixed};
use crate::error::Result;

/// Each transforms along the last `rank` axes of tensors that are not empty.
impl GraphBuilder<'_> {
    pub fn fft(&mut self, parts: Parts, rank: usize) -> Result<Parts> {
        self.transform(&parts, rank, false)
    }

    pub fn inverse_fft(&mut self, parts: Parts, rank: usize) -> Result<Parts> {
        let sums = self.transform(&parts, rank, true)?;
        Ok([self.mean_of_terms(sums[0], rank)?, self.mean_of_terms(sums[1], rank)?])
    }

    /// The result lacks the negative frequencies of the last axis.
    pub fn real_fft(&mut self, samples: ValueId, rank: usize) -> Result<Parts> {
        self.transform(&[samples], rank, false)
    }

    /// The inverse of [`Self::real_fft`], where the last axis has `length` samples. Along that axis it is Hartley's
    /// transform, which is its own inverse and follows from the Fourier transform of real numbers.
    pub fn inverse_real_fft(&mut self, mut parts: Parts, rank: usize, length: i64) -> Result<ValueId> {
        let last = self.rank(parts[0]) - 1;
        for axis in last + 1 - rank..last {
            parts = self.transform_axis(parts, axis, true)?;
        }
        let spectrum = self.hartley(parts, length)?;
        let parts = self.real_fft(spectrum, 1)?;
        let sums = self.hartley(parts, length)?;
        self.mean_of_terms(sums, rank)
    }

    /// The real part less the imaginary one at every frequency, from the half of a symmetric spectrum that is stored.
    /// A frequency that is its own mirror image has no imaginary part.
    fn hartley(&mut self, [re, im]: Parts, length: i64) -> Result<ValueId> {
        let (axis, pairs) = (self.rank(re) - 1, (length - 1) / 2);
        let mut pieces = vec![self.slice_axis(re, axis, 0, 1)?];
        let middle = if length % 2 == 0 { Some(self.slice_axis(re, axis, length / 2, 1)?) } else { None };
        if pairs == 0 {
            pieces.extend(middle);
        } else {
            let paired = [self.slice_axis(re, axis, 1, pairs)?, self.slice_axis(im, axis, 1, pairs)?];
            let mirrored = [self.reverse(paired[0], [axis])?, self.reverse(paired[1], [axis])?];
            pieces.push(self.elementwise(paired, |[re, im]| re - im)?);
            pieces.extend(middle);
            pieces.push(self.elementwise(mirrored, |[re, im]| re + im)?);
        }
        self.concat(&pieces, axis)
    }

    fn mean_of_terms(&mut self, sums: ValueId, rank: usize) -> Result<ValueId> {
        let terms: Size = self.shape(sums).iter().rev().take(rank).product();
        self.elementwise([sums], |[sum]| sum / terms)
    }

    /// Of a real tensor or of a complex one, with no division by the number of terms.
    fn transform(&mut self, parts: &[ValueId], rank: usize, inverse: bool) -> Result<Parts> {
        let (mut shape, dtype) = (self.shape(parts[0]), self.dtype(parts[0]));
        let last = shape.len() - 1;
        let first = last - usize::from(rank > 1);
        let side = |extents: &[Size]| fixed("the length of a Fourier transform", extents.iter().product());
        let planes = shape![shape[..first].iter().product::<Size>(), side(&shape[first..last])?, side(&shape[last..])?];
        let inputs: Vec<_> = parts.iter().map(|&part| self.reshape(part, &planes)).try_collect()?;
        let op = if parts.len() == 1 {
            Op::Rfft2d { local_bound: false }
        } else {
            Op::Fft2d { inverse, local_bound: false }
        };
        let ty = ValueType::new(dtype, self.result_shape(&op, &inputs)?);
        shape[last] = ty.shape[2];
        let results = self.emit_many(op, &inputs, vec![ty; 2])?;
        let parts = [self.reshape(results[0], shape.clone())?, self.reshape(results[1], shape)?];
        (2..rank).try_fold(parts, |parts, from_last| self.transform_axis(parts, last - from_last, inverse))
    }

    fn transform_axis(&mut self, [re, im]: Parts, axis: usize, is_inverse: bool) -> Result<Parts> {
        let order = [other_axes(&[axis], self.rank(re)), vec![axis]].concat();
        let lines = [self.transpose(re, &order)?, self.transpose(im, &order)?];
        let [re, im] = self.transform(&lines, 1, is_inverse)?;
        Ok([self.transpose(re, &inverse(&order))?, self.transpose(im, &inverse(&order))?])
    }
}
