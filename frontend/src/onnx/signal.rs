//! Fourier transforms, windows and the mel scale.

use std::f64::consts::TAU;

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Size, ensure, shape};

use super::operands::{constant_integer, dtype_attribute, floats, given, given_floats, opset};
use crate::build::axes::{inverse, moving, signed_axis};
use crate::build::{GraphBuilder, check_table, fixed};
use crate::convert::Node;
use crate::error::{Result, refuse};

/// The real part and any imaginary one, from the last axis.
fn parts(b: &mut GraphBuilder, x: ValueId) -> Result<Vec<ValueId>> {
    let shape = b.shape(x);
    let Some((Some(count @ (1 | 2)), signal)) = shape.split_last().map(|(last, signal)| (last.as_fixed(), signal))
    else {
        refuse!("expected a last axis of 1 or 2, found a {}", b.ty(x))
    };
    ensure!(
        !signal.is_empty() && !signal.contains(&Size::ZERO),
        "expected a signal that is not empty, found a {}",
        b.ty(x)
    );
    let wide = b.widen(x)?;
    let parts = b.split(wide, signal.len(), vec![1; count as usize])?;
    b.reshape_all(&parts, signal)
}

/// Transforms along the last axis. Only the inverse of one side is real.
fn transform(
    b: &mut GraphBuilder,
    parts: &[ValueId],
    length: i64,
    is_inverse: bool,
    is_one_sided: bool,
) -> Result<Vec<ValueId>> {
    check_table(&[length])?;
    ensure!(length > 0, "the length is 0");
    let (axis, half, zero) = (b.rank(parts[0]) - 1, length / 2 + 1, b.zero(b.dtype(parts[0]))?);
    let missing = Size::fixed(if is_inverse && is_one_sided { half } else { length }) - b.shape(parts[0])[axis];
    let parts: Vec<_> = parts.iter().map(|&part| b.pad_axis(part, zero, axis, [Size::ZERO, missing])).try_collect()?;
    let complex = [parts[0], parts.get(1).copied().map_or_else(|| b.zeros(b.dtype(zero), b.shape(parts[0])), Ok)?];
    Ok(match (is_inverse, is_one_sided) {
        (true, true) => vec![b.inverse_real_fft(complex, 1, length)?],
        (true, false) => b.inverse_fft(complex, 1)?.into(),
        (false, true) if parts.len() == 1 => b.real_fft(parts[0], 1)?.into(),
        (false, true) => b.fft(complex, 1)?.into_iter().map(|part| b.slice_axis(part, axis, 0, half)).try_collect()?,
        (false, false) => b.fft(complex, 1)?.into(),
    })
}

pub fn fourier(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([x], is_inverse, is_one_sided) = (floats(b, node)?, node.flag("inverse")?, node.flag("onesided")?);
    let default = node.get_or("axis", if opset(node) < 20 { 1 } else { -2 })?;
    let axis =
        signed_axis(given(b, node, 2)?.map_or(Ok(default), |axis| constant_integer(b, "the axis", axis))?, b.rank(x))?;
    let (parts, rank) = (parts(b, x)?, b.rank(x) - 1);
    ensure!(axis < rank, "the last axis holds the parts of a number, and cannot be transformed");
    let own = if is_inverse && is_one_sided { (b.shape(x)[axis] - 1) * 2 } else { b.shape(x)[axis] };
    let length = given(b, node, 1)?.map_or_else(
        || fixed("the length of a transform", own),
        |length| constant_integer(b, "`dft_length`", length),
    )?;
    let order = moving(axis, rank - 1, rank);
    let lines: Vec<_> = parts.into_iter().map(|part| b.transpose(part, &order)).try_collect()?;
    let results = transform(b, &lines, length, is_inverse, is_one_sided)?;
    let results: Vec<_> = results.into_iter().map(|part| b.transpose(part, &inverse(&order))).try_collect()?;
    let result = b.stack(&results, rank)?;
    b.convert(result, b.dtype(x))
}

pub fn short_time_fourier(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([x], step) = (floats(b, node)?, constant_integer(b, "`frame_step`", node.input(1)?)?);
    // PyTorch leaves out the last axis of a real signal.
    let signal = if b.rank(x) == 2 { b.insert_axis(x, 2)? } else { x };
    let ([batch, samples, _], parts) = (b.extents("the signal", signal)?, parts(b, signal)?);
    let window = given_floats(b, node, 2, b.dtype(parts[0]))?;
    let default = window.map_or(samples, |window| b.ty(window).elements());
    let length = given(b, node, 3)?.map_or_else(
        || fixed("the length of a frame", default),
        |length| constant_integer(b, "`frame_length`", length),
    )?;
    ensure!(
        step > 0 && (1..=samples.most()).contains(&length),
        "frames of {length}, {step} apart, do not suit a {}",
        b.ty(x)
    );
    b.require_at_most(Size::fixed(length), samples)?;
    let count = (samples - length) / step + 1;
    let places =
        [b.coordinates(DType::I64, shape![count, length], 0)?, b.coordinates(DType::I64, shape![count, length], 1)?];
    let places = b.apply(places, |[frame, sample]| frame * step + sample)?;
    let mut frames = Vec::new();
    for part in parts {
        let own = b.take_indices(part, 1, places, 0)?;
        let own = window.map_or(Ok(own), |window| b.apply([own, window], |[sample, weight]| sample * weight))?;
        b.check_shape("the frames times the window", own, shape![batch, count, length])?;
        frames.push(own);
    }
    let results = transform(b, &frames, length, false, node.get_or("onesided", true)?)?;
    let result = b.stack(&results, 3)?;
    b.convert(result, b.dtype(x))
}

fn output_type(node: &Node) -> Result<DType> {
    Ok(dtype_attribute(node, "output_datatype")?.unwrap_or(DType::F32))
}

/// `a - b cos(x) + c cos(2x)`, over one turn.
pub fn window(b: &mut GraphBuilder, node: &Node, [mean, first, second]: [f64; 3]) -> Result<ValueId> {
    let size = constant_integer(b, "the size", node.input(0)?)?;
    let period = if node.get_or("periodic", true)? { size } else { size.saturating_sub(1) };
    let angles = (0..size).map(|place| TAU * place as f64 / period as f64);
    b.table(output_type(node)?, &[size], angles.map(|angle| mean - first * angle.cos() + second * (2.0 * angle).cos()))
}

pub fn hamming_window(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (alpha, beta) = if opset(node) < 29 { (25.0 / 46.0, 21.0 / 46.0) } else { (0.54, 0.46) };
    window(b, node, [node.get_or("alpha", alpha)?, node.get_or("beta", beta)?, 0.0])
}

/// A triangle for each mel bin, whose corners lie on whole bins of the spectrum.
pub fn mel_weights(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [bins, length, rate, low, high] = node.inputs()?;
    let (bins, length) = (constant_integer(b, "`num_mel_bins`", bins)?, constant_integer(b, "`dft_length`", length)?);
    let shape = [length / 2 + 1, bins];
    check_table(&shape)?;
    let mut inputs = Vec::new();
    for value in [rate, low, high] {
        let value = super::operands::scalar(b, value)?;
        inputs.push(b.convert(value, DType::F64)?);
    }
    inputs.extend([b.coordinates(DType::F64, shape, 0)?, b.coordinates(DType::F64, shape, 1)?]);
    let dtype = output_type(node)?;
    let weights = b.elementwise_many(&inputs, |all| {
        // The mel scale is a multiple of this, and the multiple cancels.
        let [low, high] = [all[1], all[2]].map(|hertz| (hertz / 700).log1p());
        let corner = |offset: i64| {
            let hertz = ((low + (all[4] + offset) * (high - low) / (bins + 2)).exp() - 1) * 700;
            (hertz * (length + 1) / all[0]).unary(tosa_aot_ir::scalar::UnaryOp::Floor)
        };
        let (place, [start, peak, end]) = (all[3], [0, 1, 2].map(corner));
        let slope = place.lt(peak).select((place - start) / (peak - start), (end - place) / (end - peak));
        vec![place.eq(peak).select(1, (place.ge(start) & place.lt(end)).select(slope, 0)).convert(dtype)]
    })?;
    Ok(weights[0])
}
