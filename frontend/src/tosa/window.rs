//! Convolution and pooling.

use itertools::izip;
use tosa_aot_ir::graph::{Convolution, Op, Pool, ValueId};
use tosa_aot_ir::{DType, Size, ensure, shape};

use super::operands::{is_legacy, nan_mode, with_zero_points};
use crate::build::fixed;
use crate::convert::OpContext;
use crate::error::{Result, refuse};

pub fn convolution(cx: &mut OpContext, op: fn(Convolution) -> Op) -> Result<Vec<ValueId>> {
    let mut inputs = convolution_inputs(cx)?;
    let mut convolution = attributes(cx, inputs[0], cx.get("pad")?, cx.get("dilation")?)?;
    // Only depthwise weights do not start with their output channels.
    let first = if cx.operation.mnemonic() == "depthwise_conv2d" { 0 } else { 1 };
    let weights = cx.fixed_shape("the weights", inputs[1])?;
    let reach = |(kernel, dilation): (&i64, &i64)| (kernel - 1).saturating_mul(*dilation).saturating_add(1);
    let reach: Vec<_> = weights.iter().skip(first).zip(&convolution.dilation).map(reach).collect();
    inputs[0] = drop_remainder(cx, inputs[0], &reach, &convolution.stride, &mut convolution.pad)?;
    cx.emit_declared(op(convolution), &inputs)
}

pub fn transposed_convolution(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let inputs = convolution_inputs(cx)?;
    let dilation = cx.optional("dilation")?.unwrap_or([1i64, 1]);
    ensure!(dilation == [1, 1], "expected a dilation of 1, found {dilation:?}");
    let mut pad: Vec<i64> = cx.get("out_pad")?;
    if is_legacy(cx, 3) {
        pad = legacy_out_pad(cx, &pad)?.unwrap_or(pad);
    }
    let convolution = attributes(cx, inputs[0], pad, dilation.into())?;
    cx.emit_declared(Op::TransposeConv2d(convolution), &inputs)
}

/// Up to MLIR 15 a positive `out_pad` crops, and up to 14 it has only the top and the left.
/// The size of the result gives the rest, and tells 15 from 16.
fn legacy_out_pad(cx: &OpContext, pad: &[i64]) -> Result<Option<Vec<i64>>> {
    let stride: [i64; 2] = cx.get("stride")?;
    let out_shape: Vec<i64> = cx.optional("out_shape")?.unwrap_or_default();
    let weights = cx.fixed_shape("the weights", cx.operands[1])?;
    let cropped = |axis: usize| {
        let size = cx.result_extent(axis).or(out_shape.get(axis).copied().filter(|&size| size >= 0))?;
        Some((cx.ty(cx.operands[0]).shape.get(axis)? - 1) * stride[axis - 1] + weights.get(axis)? - size)
    };
    let (Some(rows), Some(columns)) = (cropped(1), cropped(2)) else { return Ok(None) };
    let what = "what a result of fixed size crops";
    let (rows, columns) = (fixed(what, rows)?, fixed(what, columns)?);
    let crop = |before: i64, total: i64| [before.saturating_neg(), before.saturating_sub(total)];
    Ok(match *pad {
        [top, left] => Some([crop(top, rows), crop(left, columns)].concat()),
        [top, bottom, left, right] if pad.iter().all(|&amount| amount >= 0) => {
            let crops = top.checked_add(bottom) == Some(rows) && left.checked_add(right) == Some(columns);
            crops.then(|| vec![-top, -bottom, -left, -right])
        }
        _ => None,
    })
}

/// A dense layer, with weights `[OC, IC]`, is a convolution of images of one pixel.
pub fn fully_connected(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let mut inputs = convolution_inputs(cx)?;
    let mut rows = [Size::ZERO; 2];
    for (input, rows) in inputs.iter_mut().zip(&mut rows) {
        let [count, channels] = cx.ty(*input).shape[..] else { refuse!("expected rank 2, found {}", cx.ty(*input)) };
        *input = cx.reshape(*input, shape![count, 1, 1, channels])?;
        *rows = count;
    }
    let accumulator = accumulator(cx, inputs[0])?;
    let convolution =
        Convolution { pad: vec![[0; 2]; 2], stride: vec![1; 2], dilation: vec![1; 2], accumulator, local_bound: false };
    let dtype = cx.result_dtype()?;
    let product = cx.infer(Op::Conv2d(convolution), &inputs, dtype)?;
    Ok(vec![cx.reshape(product, rows)?])
}

fn convolution_inputs(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let mut inputs = with_zero_points(cx, 3, [0, 1], ["input_zp", "weight_zp"])?;
    // Older exports give an i48 result an i32 bias.
    let dtype = cx.result_dtype()?;
    if is_legacy(cx, 3) && dtype.is_integer() && cx.dtype(inputs[2]).is_integer() {
        inputs[2] = cx.cast(inputs[2], dtype)?;
    }
    Ok(inputs)
}

fn attributes(cx: &OpContext, input: ValueId, pad: Vec<i64>, dilation: Vec<i64>) -> Result<Convolution> {
    let (pairs, []) = pad.as_chunks() else { refuse!("expected pairs in the padding, found {pad:?}") };
    let (accumulator, local_bound) = (accumulator(cx, input)?, cx.flag("local_bound")?);
    Ok(Convolution { pad: pairs.to_vec(), stride: cx.get("stride")?, dilation, accumulator, local_bound })
}

/// `acc_type`, or what was meant before there was one: at least 32 bits.
fn accumulator(cx: &OpContext, input: ValueId) -> Result<DType> {
    let result = cx.result_dtype()?;
    let least = if cx.dtype(input).is_float() { DType::F32 } else { DType::I32 };
    Ok(cx.optional("acc_type")?.unwrap_or(if result.bits() > 32 { result } else { least }))
}

pub fn average_pool(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let mut inputs = with_zero_points(cx, 1, [0, 0], ["input_zp", "output_zp"])?;
    let pool = pool(cx, &mut inputs[0])?;
    cx.emit_declared(Op::AvgPool2d { pool, accumulator: accumulator(cx, inputs[0])? }, &inputs)
}

pub fn max_pool(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let [mut input] = cx.operands()?;
    let pool = pool(cx, &mut input)?;
    cx.emit_declared(Op::MaxPool2d { pool, nan_mode: nan_mode(cx)? }, &[input])
}

fn pool(cx: &mut OpContext, input: &mut ValueId) -> Result<Pool> {
    let [top, bottom, left, right] = cx.get("pad")?;
    let mut pool = Pool { kernel: cx.get("kernel")?, stride: cx.get("stride")?, pad: [[top, bottom], [left, right]] };
    *input = drop_remainder(cx, *input, &pool.kernel, &pool.stride, &mut pool.pad)?;
    Ok(pool)
}

/// Up to MLIR 20 a stride could leave a remainder. This takes what no window reaches from the padding, and then
/// from the input. Attributes that are invalid are left for the verifier. An extent that varies needs none of this.
fn drop_remainder(
    cx: &mut OpContext,
    input: ValueId,
    reach: &[i64],
    stride: &[i64],
    pad: &mut [[i64; 2]],
) -> Result<ValueId> {
    if cx.is_tosa_1() {
        return Ok(input);
    }
    let mut kept = cx.ty(input).clone();
    for (extent, &reach, &stride, [before, after]) in izip!(kept.shape.iter_mut().skip(1), reach, stride, pad) {
        let Some(distance) = (*extent + *before + *after - reach).as_fixed() else { continue };
        if distance > 0 && stride > 0 && *after >= 0 {
            let unreached = distance % stride;
            *extent -= Size::fixed(unreached - *after).clamp(0, *extent);
            *after -= unreached.min(*after);
        }
    }
    cx.slice(input, vec![Size::ZERO; kept.rank()], kept.shape)
}
