//! Convolutions and pools.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Scalar, Size, ensure, shape};

use super::operands::{Fused, activate, check_sizes, integers, is_quantized, plain, sizes};
use super::products::{Weights, add_bias, factor, hybrid_result, quantize_dynamically, requantize, sum_type};
use super::quantization::{Affine, clamp};
use crate::build::axes::moving;
use crate::build::{Combine, Domain, GeneralConvolution, GraphBuilder, Sliding, fixed, math};
use crate::convert::Node;
use crate::error::{Result, unsupported};

/// The spatial extents of a channels-last value, or of weights whose spatial axes follow the first.
fn spatial(b: &GraphBuilder, value: ValueId, count: usize) -> Result<Vec<Size>> {
    ensure!(b.rank(value) == count + 2, "expected rank {}, found a {}", count + 2, b.ty(value));
    Ok(b.shape(value)[1..=count].to_vec())
}

/// Windows of some sizes over some extents, by the node's options.
fn sliding(node: &Node, sizes: &[Size], extents: &[Size]) -> Result<Sliding> {
    let option = |name: &str, default: i64| {
        ["d", "h", "w"][3 - sizes.len()..]
            .iter()
            .map(|axis| node.get_or(&format!("{name}_{axis}"), default))
            .collect::<Result<Vec<_>>>()
    };
    let mut sliding = Sliding::new(sizes, &option("stride", 0)?, &option("dilation", 1)?)?;
    if !node.flag("padding")? {
        sliding.pad_same(extents, true);
    }
    Ok(sliding)
}

/// Where a convolution has its operands, and how a hybrid one quantizes its input.
struct Layer {
    input: usize,
    weights: usize,
    bias: usize,
    /// Whether the input has a zero point even if the weights have one scale.
    is_always_asymmetric: bool,
}

impl Layer {
    const PLAIN: Self = Self { input: 0, weights: 1, bias: 2, is_always_asymmetric: false };

    fn convolve(&self, b: &mut GraphBuilder, node: &Node, general: GeneralConvolution) -> Result<ValueId> {
        let (x, kernel, bias) = (node.input(self.input)?, node.input(self.weights)?, node.optional_input(self.bias)?);
        let (dtype, is_float) = (sum_type(b, node, x, bias)?, b.dtype(x).is_float());
        ensure!(bias.is_none_or(|bias| b.dtype(bias).is_float() == is_float), "the bias does not suit a {}", b.ty(x));
        if b.dtype(kernel).is_float() {
            let sums = b.convolution([x, kernel], &GeneralConvolution { bias, dtype: b.dtype(x), ..general })?;
            return activate(b, node, sums);
        }
        let weights = Weights::of(b, node, self.weights, general.kernel_order[0], is_float)?;
        if is_float {
            let is_asymmetric =
                self.is_always_asymmetric || general.feature_groups > 1 || !weights.scales.iter().all_equal();
            let (input, scales) = quantize_dynamically(b, x, &(1..b.rank(x)).collect_vec(), is_asymmetric)?;
            let sums =
                b.integer_convolution([input, weights.factor], &GeneralConvolution { dtype: DType::I32, ..general })?;
            let floats = hybrid_result(b, sums, scales, &weights)?;
            let biased = add_bias(b, floats, bias)?;
            return activate(b, node, biased);
        }
        let (from, to, input) =
            (Affine::operand(node, self.input)?, Affine::result(node)?, factor(b, node, self.input)?);
        let sums = b.integer_convolution([input, weights.factor], &GeneralConvolution { bias, dtype, ..general })?;
        requantize(b, node, sums, &weights.ratios(from, to))
    }
}

/// Of an image or of weights, but at least 1.
fn channels(b: &GraphBuilder, value: ValueId) -> Result<i64> {
    fixed("the number of channels", b.shape(value)[3].max(1))
}

pub fn convolution(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [x, kernel] = node.inputs()?;
    let sliding = sliding(node, &spatial(b, kernel, 2)?, &spatial(b, x, 2)?)?;
    let groups = (channels(b, x)? / channels(b, kernel)?).max(1);
    Layer::PLAIN.convolve(b, node, GeneralConvolution::channels_last(&sliding, groups, b.dtype(x)))
}

/// The weights are `[1, height, width, outputs]`.
pub fn depthwise(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [x, kernel] = node.inputs()?;
    let sliding = sliding(node, &spatial(b, kernel, 2)?, &spatial(b, x, 2)?)?;
    let general = GeneralConvolution {
        kernel_order: vec![3, 1, 2, 0],
        ..GeneralConvolution::channels_last(&sliding, channels(b, x)?, b.dtype(x))
    };
    Layer { is_always_asymmetric: true, ..Layer::PLAIN }.convolve(b, node, general)
}

/// The weights are `[depth, height, width, inputs, outputs]`.
pub fn convolution_3d(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [x, kernel] = node.inputs()?;
    let sliding = sliding(node, &b.extents::<5>("the weights", kernel)?[..3], &spatial(b, x, 3)?)?;
    let general = GeneralConvolution::channels_last(&sliding, 1, b.dtype(x));
    Layer::PLAIN.convolve(b, node, GeneralConvolution { kernel_order: moving(4, 0, 5), ..general })
}

/// The first operand is the shape of the result. In three dimensions, the weights end in the outputs and the inputs.
pub fn transposed(b: &mut GraphBuilder, node: &Node, count: usize) -> Result<ValueId> {
    let ([_, kernel, x], shape) = (node.inputs()?, sizes(b, node, "the shape of the result", 0)?);
    check_sizes(b, "the shape of the result", &shape, count + 2, 1)?;
    let (extents, kernel_order) = (spatial(b, x, count)?, moving(if count == 3 { 3 } else { 0 }, 0, count + 2));
    spatial(b, kernel, count)?;
    let sizes = crate::build::axes::extents(&b.shape(kernel), &kernel_order[1..=count]);
    let mut sliding = sliding(node, &sizes, &shape[1..=count])?;
    let spans = sliding.spans().collect_vec();
    for ([low, high], window, span, extent, wanted) in
        izip!(&mut sliding.padding, &sliding.windows, spans, extents, &shape[1..])
    {
        let longest = (wanted + span).ceil_div(window.stride);
        ensure!(!longest.is_below(extent), "a result of {shape:?} does not suit a {}", b.ty(x));
        b.require_at_most(extent, longest)?;
        *high = (extent - 1) * window.stride + span - *low - wanted;
    }
    let general = GeneralConvolution { kernel_order, ..GeneralConvolution::transposed(&sliding, 1, b.dtype(x)) };
    Layer { input: 2, weights: 1, bias: 3, is_always_asymmetric: true }.convolve(b, node, general)
}

/// The operands after the initial value give the sizes, the strides and the dilations along every axis.
pub fn reduce(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [x, initial] = plain(b, node, Domain::Any)?;
    let combine: Combine = match node.get_or("function", 0i64)? {
        1 => math::add,
        2 => math::multiply,
        3 | 5 => math::minimum,
        4 | 6 => math::maximum,
        other => return Err(unsupported(format!("the reduction of number {other}"))),
    };
    let [strides, dilations] = [3, 4].map(|index| integers(b, node, "the window", index));
    let sliding = Sliding::new(sizes(b, node, "the window", 2)?, &strides?, &dilations?)?;
    let initial = b.reshape(initial, shape![])?;
    ensure!(sliding.windows.len() == b.rank(x), "the window does not have the rank of a {}", b.ty(x));
    b.reduce_windows_by(combine, x, initial, &sliding.windows, &sliding.padding)
}

fn pool_windows(b: &GraphBuilder, node: &Node) -> Result<Sliding> {
    sliding(node, &shape![node.get_or("size_h", 0i64)?, node.get_or("size_w", 0i64)?], &spatial(b, node.input(0)?, 2)?)
}

/// A pool of integers keeps their scale.
fn bounded(b: &mut GraphBuilder, node: &Node, pooled: ValueId) -> Result<ValueId> {
    if is_quantized(node, 0) {
        clamp(b, pooled, Affine::through(node)?[1], Fused::bounds(node)?)
    } else {
        activate(b, node, pooled)
    }
}

pub fn max_pool(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    Domain::Number.check(b, &node.inputs::<1>()?)?;
    let pooled = b.max_pool(node.input(0)?, &pool_windows(b, node)?)?;
    bounded(b, node, pooled)
}

pub fn average_pool(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, sliding) = (node.input(0)?, pool_windows(b, node)?);
    let pooled = if is_quantized(node, 0) {
        // A tie rounds away from a stored 0.
        let stored_zero = if node.operand(0)?.ty.dtype()? == DType::U8 { -128 } else { 0 };
        b.integer_average_pool(x, &sliding, Scalar::int(b.dtype(x), stored_zero))?
    } else {
        b.average_pool(plain::<1>(b, node, Domain::Float)?[0], &sliding, &[[Size::ZERO; 2]; 2])?
    };
    bounded(b, node, pooled)
}

pub fn root_mean_square_pool(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let squares = b.apply(plain(b, node, Domain::Float)?, |[x]| x * x)?;
    let means = b.average_pool(squares, &pool_windows(b, node)?, &[[Size::ZERO; 2]; 2])?;
    let roots = b.apply([means], |[mean]| mean.sqrt())?;
    activate(b, node, roots)
}
