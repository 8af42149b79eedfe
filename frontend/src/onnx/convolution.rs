//! Convolutions. Each is computed channels-last, between transposes.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Size, ensure};

use super::operands::{add_optional, channels_first, channels_last, count, floats, given, given_floats};
use super::quantization::{self, as_bytes, dequantize_operand, lay_along, quantize_to_operands, scaled_sums};
use crate::build::axes::{check_numbers, moving};
use crate::build::{Domain, Factor, GeneralConvolution, GraphBuilder, Sliding, activation, fixed};
use crate::convert::Node;
use crate::error::Result;

/// The attribute `auto_pad`.
#[derive(Clone, Copy, PartialEq)]
enum AutoPad {
    Explicit,
    Valid,
    Same { odd_goes_after: bool },
}

fn auto_pad(node: &Node) -> Result<AutoPad> {
    let cases = [
        ("NOTSET", AutoPad::Explicit),
        ("", AutoPad::Explicit),
        ("VALID", AutoPad::Valid),
        ("SAME_UPPER", AutoPad::Same { odd_goes_after: true }),
        ("SAME_LOWER", AutoPad::Same { odd_goes_after: false }),
    ];
    node.choice("auto_pad", &cases)
}

/// A list with some entries for each spatial axis. One that is empty counts as absent.
fn per_axis(node: &Node, name: &str, length: usize, default: i64) -> Result<Vec<i64>> {
    Ok(node.optional::<Vec<i64>>(name)?.filter(|list| !list.is_empty()).unwrap_or_else(|| vec![default; length]))
}

/// Windows of some sizes, with the attributes `strides`, `dilations` and `pads`.
pub fn explicit_sliding(node: &Node, sizes: &[i64]) -> Result<Sliding> {
    let spatial = sizes.len();
    let mut sliding =
        Sliding::new(sizes, &per_axis(node, "strides", spatial, 1)?, &per_axis(node, "dilations", spatial, 1)?)?;
    let pads = per_axis(node, "pads", 2 * spatial, 0)?;
    check_numbers("pads", &pads, 2 * spatial, 0)?;
    sliding.padding =
        izip!(&pads[..spatial], &pads[spatial..]).map(|(&low, &high)| [low.into(), high.into()]).collect();
    Ok(sliding)
}

/// The same over some extents, where `auto_pad` may choose the padding.
pub fn sliding(node: &Node, sizes: &[i64], extents: &[Size]) -> Result<Sliding> {
    ensure!(sizes.len() == extents.len(), "expected a kernel of {} spatial axes, found {sizes:?}", extents.len());
    let mut sliding = explicit_sliding(node, sizes)?;
    match auto_pad(node)? {
        AutoPad::Explicit => {}
        AutoPad::Valid => sliding.padding.fill([Size::ZERO; 2]),
        AutoPad::Same { odd_goes_after } => sliding.pad_same(extents, odd_goes_after),
    }
    Ok(sliding)
}

/// The spatial extents of the input and of the weights, which are both channels-first.
pub fn spatial_extents(b: &GraphBuilder, node: &Node, [input, weights]: [ValueId; 2]) -> Result<(Vec<Size>, Vec<i64>)> {
    let rank = b.rank(input);
    ensure!(rank >= 3 && b.rank(weights) == rank, "the weights, a {}, do not suit a {}", b.ty(weights), b.ty(input));
    let sizes = b.fixed_shape("the weights", weights)?.split_off(2);
    let stated = node.optional::<Vec<i64>>("kernel_shape")?.filter(|stated| !stated.is_empty());
    ensure!(
        stated.is_none_or(|stated| stated == sizes),
        "`kernel_shape` is not that of the weights, a {}",
        b.ty(weights)
    );
    Ok((b.shape(input).split_off(2), sizes))
}

fn geometry(b: &GraphBuilder, node: &Node, operands: [ValueId; 2]) -> Result<GeneralConvolution> {
    let (extents, sizes) = spatial_extents(b, node, operands)?;
    let general = GeneralConvolution::channels_last(
        &sliding(node, &sizes, &extents)?,
        count(node, "group", Some(1))?,
        b.dtype(operands[0]),
    );
    Ok(channels_first_orders(general))
}

fn channels_first_orders(general: GeneralConvolution) -> GeneralConvolution {
    let order = moving(1, general.input_order.len() - 1, general.input_order.len());
    GeneralConvolution { input_order: order.clone(), kernel_order: order.clone(), result_order: order, ..general }
}

pub fn plain(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let operands = floats(b, node)?;
    let general = geometry(b, node, operands)?;
    convolve(b, operands, given(b, node, 2)?, general)
}

/// On integers, if both operands stand for such.
fn convolve(
    b: &mut GraphBuilder,
    [input, weights]: [ValueId; 2],
    bias: Option<ValueId>,
    general: GeneralConvolution,
) -> Result<ValueId> {
    let (rank, filter_axis) = (b.rank(input), general.kernel_order[0]);
    Domain::Float.check(b, &[input].into_iter().chain(bias).collect_vec())?;
    let (Some(x), Some(w)) = (as_bytes(b, input, None), as_bytes(b, weights, Some(filter_axis))) else {
        return b.convolution([input, weights], &GeneralConvolution { bias, ..general });
    };
    let sums = b.integer_convolution([x.factor(), w.factor()], &GeneralConvolution { dtype: DType::I32, ..general })?;
    let scales = [x.scale, b.along(w.scale, 1, rank)?];
    let value = scaled_sums(b, sums, scales)?;
    let Some(bias) = bias else { return Ok(value) };
    b.check_shape("the bias", bias, [b.shape(value)[1]])?;
    let bias = quantization::along(b, bias, 1, rank)?;
    quantization::add_to_sums(b, value, bias)?.map_or_else(|| add_optional(b, value, Some(bias)), Ok)
}

pub fn transposed(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [input, mut weights] = floats(b, node)?;
    let (extents, sizes) = spatial_extents(b, node, [input, weights])?;
    let (spatial, groups) = (sizes.len(), count(node, "group", Some(1))?);
    let (mut sliding, auto_pad) = (explicit_sliding(node, &sizes)?, auto_pad(node)?);
    let extra = per_axis(node, "output_padding", spatial, 0)?;
    check_numbers("output_padding", &extra, spatial, 0)?;
    let mut wanted: Option<Vec<i64>> = node.optional("output_shape")?.filter(|shape: &Vec<i64>| !shape.is_empty());
    if let Some(shape) = &mut wanted {
        // Some exporters give the batch and the channels too.
        shape.drain(..if shape.len() == spatial + 2 { 2 } else { 0 });
        check_numbers("output_shape", shape, spatial, 0)?;
    }
    for (axis, span) in sliding.spans().collect_vec().into_iter().enumerate() {
        let stride = sliding.windows[axis].stride;
        let whole = (extents[axis] - 1) * stride + span + extra[axis];
        let same = matches!(auto_pad, AutoPad::Same { .. }).then(|| extents[axis] * stride);
        let [low, high] = match wanted.as_ref().map(|shape| Size::from(shape[axis])).or(same) {
            Some(size) => {
                // What is missing is added at the end.
                let odd_goes_after = auto_pad == AutoPad::Same { odd_goes_after: true };
                let [low, _] = Sliding::halves((whole - size).max(0), odd_goes_after);
                [low, whole - size - low]
            }
            None if auto_pad == AutoPad::Valid => [Size::ZERO; 2],
            None => sliding.padding[axis],
        };
        sliding.padding[axis] = [low, high - extra[axis]];
    }

    let mut general = channels_first_orders(GeneralConvolution::transposed(&sliding, groups, b.dtype(input)));
    let shape = b.fixed_shape("the weights", weights)?;
    ensure!(shape[0] % groups == 0, "{groups} groups do not divide the weights, a {}", b.ty(weights));
    if groups == 1 {
        general.kernel_order.swap(0, spatial + 1);
    } else {
        let parts = [groups, shape[0] / groups, shape[1], sizes.iter().product()];
        weights = b.rearrange(weights, parts, &[0, 2, 1, 3], [&[groups * shape[1], parts[1]], &sizes[..]].concat())?;
    }
    convolve(b, [input, weights], given(b, node, 2)?, general)
}

pub fn integer(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let operands = node.inputs()?;
    let mut factor = |side: usize| {
        let ty = b.ty(operands[side]);
        ensure!(ty.dtype.is_byte(), "expected bytes, found a {ty}");
        let zero_point = given(b, node, 2 + side)?.map(|it| lay_along(b, it, operands[side], 0)).transpose()?;
        Result::<_>::Ok(Factor { stored: operands[side], zero_point })
    };
    let factors = [factor(0)?, factor(1)?];
    b.integer_convolution(factors, &GeneralConvolution { dtype: DType::I32, ..geometry(b, node, operands)? })
}

pub fn quantized(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (mut input, is_last) = (dequantize_operand(b, node, [0, 1, 2], 0)?, node.flag("channels_last")?);
    let weights = dequantize_operand(b, node, [3, 4, 5], 0)?;
    let are_bytes = quantization::per_tensor(b, input).is_some() && as_bytes(b, weights, Some(0)).is_some();
    ensure!(are_bytes && b.rank(input) >= 3, "expected one scale for the input, and at most one for each filter");
    if is_last {
        input = quantization::transpose(b, input, &moving(b.rank(input) - 1, 1, b.rank(input)))?;
    }
    let general = geometry(b, node, [input, weights])?;
    let mut value = convolve(b, [input, weights], None, general)?;
    if let Some(bias) = given(b, node, 8)? {
        let bias = b.along(bias, 1, b.rank(value))?;
        value = quantization::add_integers(b, value, bias)?;
    }
    let result = quantize_to_operands(b, node, value, 6, b.dtype(node.input(0)?))?;
    if is_last { channels_last(b, result) } else { Ok(result) }
}

/// A depthwise convolution of `[batch, channels, length]` after some past samples, and the samples to keep.
pub fn causal(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let [input, weights] = floats(b, node)?;
    let ([batch, channels, length], [_, _, size]) =
        (b.extents("the input", input)?, b.fixed_extents("the weights", weights)?);
    let (sliding, dtype) = (Sliding::new([size], &[1], &[count(node, "dilation", Some(1))?])?, b.dtype(input));
    let kept = sliding.spans().sum::<Size>() - 1;
    let past = given_floats(b, node, 3, dtype)?.map_or_else(|| b.zeros(dtype, [batch, channels, kept]), Ok)?;
    b.check_shape("the past state", past, [batch, channels, kept])?;
    let samples = b.concat(&[past, input], 2)?;
    let is_swish = node.choice("activation", &[("none", false), ("silu", true), ("swish", true)])?;
    let present = b.slice_axis(samples, 2, length, kept)?;
    if length == 0 {
        return Ok(vec![input, present]);
    }
    let general = GeneralConvolution::channels_last(
        &sliding,
        fixed("the number of channels", channels)?.max(1),
        dtype.max(DType::F32),
    );
    let operands = [channels_last(b, samples)?, channels_last(b, weights)?];
    let sums = b.convolution(operands, &GeneralConvolution { bias: given(b, node, 2)?, ..general })?;
    let result = b.apply([sums], |[x]| if is_swish { x * activation::sigmoid(x) } else { x }.convert(dtype))?;
    Ok(vec![channels_first(b, result)?, present])
}
