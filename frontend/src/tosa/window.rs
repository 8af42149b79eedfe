//! Convolution and pooling.

use tosa_aot_ir::graph::{Convolution, Op, Pool, ValueId};
use tosa_aot_ir::{DType, TensorType, ensure};

use super::{Call, Values};
use crate::error::{Result, refuse};

pub fn convolution(call: &mut Call, op: fn(Convolution) -> Op) -> Values {
    let mut inputs = convolution_inputs(call)?;
    let mut convolution = attributes(call, inputs[0], call.get("pad")?, call.get("dilation")?)?;
    let first = usize::from(call.operation.mnemonic() != "depthwise_conv2d");
    let kernel = call.ty(inputs[1]).shape.iter().skip(first);
    let reach = |(kernel, dilation): (&i64, &i64)| (kernel - 1).saturating_mul(*dilation).saturating_add(1);
    let reach: Vec<_> = kernel.zip(&convolution.dilation).map(reach).collect();
    inputs[0] = drop_remainder(call, inputs[0], &reach, &convolution.stride, &mut convolution.pad)?;
    call.emit(op(convolution), &inputs)
}

pub fn transposed_convolution(call: &mut Call) -> Values {
    let inputs = convolution_inputs(call)?;
    let dilation = call.optional("dilation")?.unwrap_or([1i64, 1]);
    ensure!(dilation == [1, 1], "expected a dilation of 1, found {dilation:?}");
    let mut pad: Vec<i64> = call.get("out_pad")?;
    if call.is_older(3) {
        pad = older_out_pad(call, &pad)?.unwrap_or(pad);
    }
    let convolution = attributes(call, inputs[0], pad, dilation.into())?;
    call.emit(Op::TransposeConv2d(convolution), &inputs)
}

/// Up to MLIR 15 a positive `out_pad` crops, and up to 14 it has only the top and the left.
/// The size of the result gives the rest, and tells 15 from 16.
fn older_out_pad(call: &Call, pad: &[i64]) -> Result<Option<Vec<i64>>> {
    let stride: [i64; 2] = call.get("stride")?;
    let out_shape: Vec<i64> = call.optional("out_shape")?.unwrap_or_default();
    let (input, weights) = (&call.ty(call.operands[0]).shape, &call.ty(call.operands[1]).shape);
    let cropped = |axis: usize| {
        let size = call.result_extent(axis).or(out_shape.get(axis).copied().filter(|&size| size >= 0))?;
        (input.get(axis)? - 1).checked_mul(stride[axis - 1])?.checked_add(*weights.get(axis)?)?.checked_sub(size)
    };
    let (Some(rows), Some(columns)) = (cropped(1), cropped(2)) else { return Ok(None) };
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
pub fn fully_connected(call: &mut Call) -> Values {
    let mut inputs = convolution_inputs(call)?;
    let mut rows = [0; 2];
    for (input, rows) in inputs.iter_mut().zip(&mut rows) {
        let [count, channels] = call.ty(*input).shape[..] else {
            refuse!("expected rank 2, found {}", call.ty(*input))
        };
        (*input, *rows) = (call.context.reshape(*input, [count, 1, 1, channels])?, count);
    }
    let accumulator = accumulator(call, inputs[0])?;
    let convolution =
        Convolution { pad: vec![[0; 2]; 2], stride: vec![1; 2], dilation: vec![1; 2], accumulator, local_bound: false };
    let product = call.context.infer(Op::Conv2d(convolution), &inputs, call.result_dtype()?)?;
    Ok(vec![call.context.reshape(product, rows)?])
}

fn convolution_inputs(call: &mut Call) -> Values {
    let mut inputs = call.with_zero_points(3, [0, 1], ["input_zp", "weight_zp"])?;
    // Older exports give an i48 result an i32 bias.
    let dtype = call.result_dtype()?;
    if call.is_older(3) && dtype.is_integer() && call.ty(inputs[2]).dtype.is_integer() {
        inputs[2] = call.context.cast(inputs[2], dtype)?;
    }
    Ok(inputs)
}

fn attributes(call: &Call, input: ValueId, pad: Vec<i64>, dilation: Vec<i64>) -> Result<Convolution> {
    let (pairs, []) = pad.as_chunks() else { refuse!("expected pairs in the padding, found {pad:?}") };
    let (accumulator, local_bound) = (accumulator(call, input)?, call.flag("local_bound")?);
    Ok(Convolution { pad: pairs.to_vec(), stride: call.get("stride")?, dilation, accumulator, local_bound })
}

/// `acc_type`, or what was meant before there was one: at least 32 bits.
fn accumulator(call: &Call, input: ValueId) -> Result<DType> {
    let result = call.result_dtype()?;
    let least = if call.ty(input).dtype.is_float() { DType::F32 } else { DType::I32 };
    Ok(call.optional("acc_type")?.unwrap_or(if result.bits() > 32 { result } else { least }))
}

pub fn average_pool(call: &mut Call) -> Values {
    let mut inputs = call.with_zero_points(1, [0, 0], ["input_zp", "output_zp"])?;
    let pool = pool(call, &mut inputs[0])?;
    call.emit(Op::AvgPool2d { pool, accumulator: accumulator(call, inputs[0])? }, &inputs)
}

pub fn max_pool(call: &mut Call) -> Values {
    let [mut input] = call.exactly()?;
    let pool = pool(call, &mut input)?;
    call.emit(Op::MaxPool2d { pool, nan_mode: call.nan_mode()? }, &[input])
}

fn pool(call: &mut Call, input: &mut ValueId) -> Result<Pool> {
    let [top, bottom, left, right] = call.get("pad")?;
    let mut pool =
        Pool { kernel: call.get("kernel")?, stride: call.get("stride")?, pad: [[top, bottom], [left, right]] };
    *input = drop_remainder(call, *input, &pool.kernel, &pool.stride, &mut pool.pad)?;
    Ok(pool)
}

/// Up to MLIR 20 a stride could leave a remainder. This takes what no window reaches from the padding, and then
/// from the input. Attributes that are invalid are left for the verifier.
fn drop_remainder(
    call: &mut Call,
    input: ValueId,
    reach: &[i64],
    stride: &[i64],
    pad: &mut [[i64; 2]],
) -> Result<ValueId> {
    if call.context.is_tosa_1() {
        return Ok(input);
    }
    let mut kept: TensorType = call.ty(input).clone();
    for (extent, ((&reach, &stride), [before, after])) in
        kept.shape.iter_mut().skip(1).zip(reach.iter().zip(stride).zip(pad))
    {
        let distance = extent.saturating_add(*before).saturating_add(*after).saturating_sub(reach);
        if distance > 0 && stride > 0 && *after >= 0 {
            let unreached = distance % stride;
            *extent -= (unreached - *after).clamp(0, *extent);
            *after -= unreached.min(*after);
        }
    }
    if kept == *call.ty(input) {
        return Ok(input);
    }
    call.context.emit(Op::Slice { start: vec![0; kept.rank()] }, &[input], kept)
}
