//! Operators that read a neighborhood: convolutions, pools and RESIZE.

use super::Checked;
use super::array::{generate, indices, position, read, try_read};
use super::number::{Sum, apply_scale_32, fit, greatest, integer, reciprocal_scale, saturate, truncate};
use crate::graph::{Convolution, NanMode, Pool, Resize, ResizeMode};
use crate::{DType, Scalar, Tensor, TensorType};

/// The index of the input that a kernel's `tap` meets for the result at `index`. It may lie in the padding.
fn tapped(convolution: &Convolution, index: &[i64], tap: &[i64], channel: i64) -> Vec<i64> {
    let spatial = (0..convolution.stride.len()).map(|axis| {
        index[axis + 1] * convolution.stride[axis] - convolution.pad[axis][0] + tap[axis] * convolution.dilation[axis]
    });
    [index[0]].into_iter().chain(spatial).chain([channel]).collect()
}

/// Sums over `taps`. For a result's index and a tap, `operands` gives the indices of the input and of the weight,
/// from which `channels` neighbors of each are multiplied.
fn sum_taps(
    inputs: &[Tensor],
    accumulator: DType,
    taps: &[i64],
    channels: i64,
    ty: &TensorType,
    operands: impl Fn(&[i64], &[i64]) -> Option<[Vec<i64>; 2]>,
) -> Checked<Tensor> {
    let [input, weights, bias, input_zero, weight_zero] = inputs else { panic!("a convolution has five inputs") };
    let [values, factors] = [input, weights].map(|tensor| tensor.scalars().collect::<Vec<_>>());
    let (taps, input_zero, weight_zero) = (indices(taps).collect::<Vec<_>>(), input_zero.get(0), weight_zero.get(0));
    generate(ty, |index| {
        let mut sum = Sum::new(accumulator);
        for [input_index, weight_index] in taps.iter().filter_map(|tap| operands(index, tap)) {
            let Some(value) = position(&input.ty.shape, &input_index) else { continue };
            let factor = position(&weights.ty.shape, &weight_index).expect("a tap of the kernel");
            for channel in 0..channels as usize {
                sum.add_product([values[value + channel], input_zero], [factors[factor + channel], weight_zero])?;
            }
        }
        sum.add(bias.get(if bias.ty.elements() == 1 { 0 } else { index[index.len() - 1] as usize }))?;
        Ok(sum.finish(ty.dtype))
    })
}

pub fn convolve(inputs: &[Tensor], convolution: &Convolution, ty: &TensorType) -> Checked<Tensor> {
    let [_, kernel @ .., channels] = &inputs[1].ty.shape[..] else { panic!("weights have channels") };
    sum_taps(inputs, convolution.accumulator, kernel, *channels, ty, |index, tap| {
        Some([tapped(convolution, index, tap, 0), [&index[index.len() - 1..], tap, &[0]].concat()])
    })
}

pub fn convolve_depthwise(inputs: &[Tensor], convolution: &Convolution, ty: &TensorType) -> Checked<Tensor> {
    let multiplier = inputs[1].ty.shape[3];
    sum_taps(inputs, convolution.accumulator, &inputs[1].ty.shape[..2], 1, ty, |index, tap| {
        let channel = index[3] / multiplier;
        Some([tapped(convolution, index, tap, channel), vec![tap[0], tap[1], channel, index[3] % multiplier]])
    })
}

pub fn convolve_transposed(inputs: &[Tensor], convolution: &Convolution, ty: &TensorType) -> Checked<Tensor> {
    sum_taps(inputs, convolution.accumulator, &inputs[1].ty.shape[1..3], inputs[1].ty.shape[3], ty, |index, tap| {
        let source = |axis: usize| {
            let spread = index[axis + 1] - convolution.pad[axis][0] - tap[axis];
            (spread % convolution.stride[axis] == 0).then(|| spread / convolution.stride[axis])
        };
        Some([vec![index[0], source(0)?, source(1)?, 0], vec![index[3], tap[0], tap[1], 0]])
    })
}

/// The elements of a pool's window that are not padding.
fn window<'a>(input: &'a Tensor, pool: &'a Pool, index: &'a [i64]) -> impl Iterator<Item = Scalar> + 'a {
    indices(&pool.kernel).filter_map(|tap| {
        let [y, x] = [0, 1].map(|axis| index[axis + 1] * pool.stride[axis] - pool.pad[axis][0] + tap[axis]);
        try_read(input, &[index[0], y, x, index[3]])
    })
}

pub fn max_pool(input: &Tensor, pool: &Pool, nan_mode: NanMode, ty: &TensorType) -> Checked<Tensor> {
    generate(ty, |index| Ok(greatest(window(input, pool, index), ty.dtype, nan_mode)))
}

pub fn average_pool(inputs: &[Tensor], pool: &Pool, accumulator: DType, ty: &TensorType) -> Checked<Tensor> {
    let [input, input_zero, output_zero] = inputs else { panic!("AVG_POOL2D has three inputs") };
    generate(ty, |index| {
        let values: Vec<_> = window(input, pool, index).collect();
        if ty.dtype.is_float() {
            let sum: f64 = values.iter().map(|value| value.to_f64()).sum();
            return Ok(Scalar::float(ty.dtype, sum / values.len() as f64));
        }
        let add = |sum, &value| fit(sum + integer(value) - integer(input_zero.get(0)), accumulator);
        let (multiplier, shift) = reciprocal_scale(values.len() as u32)?;
        let mean = apply_scale_32(values.iter().try_fold(0, add)?, multiplier, shift, false)?;
        Ok(saturate(mean + integer(output_zero.get(0)), ty.dtype))
    })
}

pub fn resize(input: &Tensor, resize: &Resize, ty: &TensorType) -> Checked<Tensor> {
    generate(ty, |index| {
        // Along each axis, the two nearest coordinates, with weights that add up to the numerator.
        let [rows, columns] = [0, 1].map(|axis| {
            let unit = resize.numerator[axis];
            let scaled = index[axis + 1] * resize.denominator[axis] + resize.offset[axis];
            let (whole, rest) = (scaled.div_euclid(unit), scaled.rem_euclid(unit));
            [(whole, unit - rest), (whole + 1, rest)]
                .map(|(at, weight)| (at.clamp(0, input.ty.shape[axis + 1] - 1), weight))
        });
        let at = |y, x| read(input, &[index[0], y, x, index[3]]);
        if resize.mode == ResizeMode::Nearest {
            let [y, x] = [rows, columns].map(|[low, high]| if high.1 >= low.1 { high.0 } else { low.0 });
            return Ok(at(y, x));
        }
        let corners = itertools::iproduct!(rows, columns).map(|(row, column)| (at(row.0, column.0), row.1 * column.1));
        Ok(if ty.dtype.is_float() {
            let sum: f64 = corners.map(|(value, weight)| value.to_f64() * weight as f64).sum();
            Scalar::float(ty.dtype, sum / (resize.numerator[0] * resize.numerator[1]) as f64)
        } else {
            truncate(corners.map(|(value, weight)| integer(value) * i128::from(weight)).sum(), ty.dtype)
        })
    })
}
