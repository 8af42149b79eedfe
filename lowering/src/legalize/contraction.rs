//! Convolutions and matrix products: `Add(Running(0), Mul(x, w))`, with the bias.

use std::ops::Range;

use tosa_aot_ir::graph::Convolution;
use tosa_aot_ir::linalg::{Affine, Expr};
use tosa_aot_ir::{DType, Scalar, Size, ValueType};

use super::arithmetic::{centered, wide};
use super::builder::{FunctionBuilder, View};
use super::draft::Draft;

/// A tensor that stands for its elements less a constant zero point, so that padding can be a `fill`.
pub(super) struct Centered {
    pub view: View,
    zero_point: Scalar,
}

impl Centered {
    /// A zero point that is only known at run time is subtracted by an operation of its own.
    pub fn new(builder: &mut FunctionBuilder, view: &View, zero_point: &View) -> Self {
        let dtype = view.dtype();
        match zero_point.splat {
            _ if dtype.is_float() => Self { view: view.clone(), zero_point: Scalar::zero(dtype) },
            Some(zero_point) => Self { view: view.clone(), zero_point: Scalar::int(dtype, zero_point.to_i64()) },
            None => {
                let dtype = if dtype.bits() <= 8 { DType::I16 } else { wide(dtype) };
                let draft = builder.draft(view.shape());
                let element = centered(draft.broadcast(view), draft.scalar(zero_point), dtype);
                Self { view: builder.emit(&draft, element), zero_point: Scalar::zero(dtype) }
            }
        }
    }

    /// An element less the zero point, or 0 outside the tensor.
    pub fn load<'a>(&self, draft: &'a Draft, index: impl IntoIterator<Item = Affine>, dtype: DType) -> Expr<'a> {
        centered(draft.load_or(&self.view, index, self.zero_point), draft.constant(self.zero_point), dtype)
    }

    /// The same, of an element that lies within the tensor.
    fn load_inside<'a>(&self, draft: &'a Draft, index: [Affine; 3], dtype: DType) -> Expr<'a> {
        centered(draft.load(&self.view, index), draft.constant(self.zero_point), dtype)
    }

    /// The greatest magnitude that an integer of this type can stand for.
    fn reach(&self) -> i128 {
        let ((low, high), zero_point) = (self.view.dtype().integer_range(), self.zero_point.to_i128());
        (zero_point - low).max(high - zero_point)
    }

    /// The greatest sum of magnitudes over the integers that share a position along `axes`.
    fn norm(&self, builder: &FunctionBuilder, axes: Range<usize>) -> i128 {
        let shape = self.view.ty.largest().shape;
        let [channels, run] =
            [&shape[axes.clone()], &shape[axes.end..]].map(|part| part.iter().product::<i64>().max(1));
        let Some(tensor) = builder.values[self.view.value].as_constant().filter(|_| self.view.splat.is_none()) else {
            return self.reach() * i128::from(self.view.ty.most_elements() / channels);
        };
        let mut sums = vec![0; channels as usize];
        for (position, element) in (0..).zip(tensor.scalars()) {
            sums[(position / run % channels) as usize] += (element.to_i128() - self.zero_point.to_i128()).abs();
        }
        sums.into_iter().max().unwrap_or(0)
    }
}

/// The type to sum products in, where each sum has the weights of one position along `channel_axes`. Dot product
/// instructions sum in 32 bits, so a wider result takes that type too if no input can overflow it.
fn sum_type(
    builder: &FunctionBuilder,
    input: &Centered,
    weight: &Centered,
    channel_axes: Range<usize>,
    result: DType,
) -> DType {
    let is_narrow = |factor: &Centered| factor.view.dtype().bits() <= 16;
    let may_fit = wide(result) == DType::I64 && is_narrow(input) && is_narrow(weight);
    if may_fit && input.reach() * weight.norm(builder, channel_axes) <= i32::MAX.into() {
        DType::I32
    } else {
        wide(result)
    }
}

/// The operands that every kind of convolution has.
pub(super) struct Operands {
    pub input: Centered,
    pub weight: Centered,
    bias: View,
    global_bound: bool,
    sum_type: DType,
    dtype: DType,
}

impl Operands {
    /// `channel_axes` are the axes of the weights that choose the output channel.
    pub fn new(
        builder: &mut FunctionBuilder,
        window: &Convolution,
        inputs: &[View],
        channel_axes: Range<usize>,
        dtype: DType,
    ) -> Self {
        let [input, weight] = [0, 1].map(|at| Centered::new(builder, &inputs[at], &inputs[3 + at]));
        Self {
            sum_type: sum_type(builder, &input, &weight, channel_axes, dtype),
            input,
            weight,
            bias: inputs[2].clone(),
            global_bound: dtype.is_float() && !window.local_bound,
            dtype,
        }
    }

    /// Sums the input at `input` times the weight at `weight`, and adds the bias of `channel`.
    pub fn convolve(
        &self,
        builder: &mut FunctionBuilder,
        draft: &Draft,
        input: impl IntoIterator<Item = Affine>,
        weight: impl IntoIterator<Item = Affine>,
        channel: Affine,
    ) -> View {
        if self.global_bound {
            draft.allow_global_bound();
        }
        let x = self.input.load(draft, input, self.sum_type);
        let w = self.weight.load(draft, weight, self.sum_type);
        let bias =
            draft.load(&self.bias, [channel * i64::from(self.bias.ty.elements() != 1)]).convert(wide(self.dtype));
        let sum = match self.dtype.is_float() {
            // The error bound of a convolution grows with its own bias, which may thus start the sum. No sum that
            // started from 0 would end as -0.
            true => draft.accumulate(&[bias + 0.0], |running| vec![running[0] + x * w])[0],
            false => draft.sum(x * w).convert(bias.dtype()) + bias,
        };
        builder.emit(draft, sum.convert(self.dtype))
    }
}

/// Adds a reduction for each extent of `kernel`. Returns them, and the batch and spatial indices of the input.
fn slide(draft: &Draft, window: &Convolution, kernel: &[i64]) -> (Vec<Affine>, Vec<Affine>) {
    let taps: Vec<_> = kernel.iter().map(|&extent| draft.reduction(extent)).collect();
    let spatial = taps.iter().enumerate().map(|(axis, tap)| {
        Affine::nth(1 + axis) * window.stride[axis] + tap.clone() * window.dilation[axis] + -window.pad[axis][0]
    });
    let input = [Affine::nth(0)].into_iter().chain(spatial).collect();
    (taps, input)
}

pub(super) fn convolution(
    builder: &mut FunctionBuilder,
    window: &Convolution,
    inputs: &[View],
    ty: &ValueType,
) -> View {
    let operands = Operands::new(builder, window, inputs, 0..1, ty.dtype);
    let (filter, last) = (inputs[1].fixed_shape(), ty.rank() - 1);
    let draft = builder.draft(&ty.shape);
    let (taps, mut input) = slide(&draft, window, &filter[1..last]);
    let depth = draft.reduction(filter[last]);
    input.push(depth.clone());
    let weight = [Affine::nth(last)].into_iter().chain(taps).chain([depth]);
    operands.convolve(builder, &draft, input, weight, Affine::nth(last))
}

pub(super) fn depthwise(builder: &mut FunctionBuilder, window: &Convolution, inputs: &[View], ty: &ValueType) -> View {
    let operands = Operands::new(builder, window, inputs, 2..4, ty.dtype);
    let filter = inputs[1].fixed_shape();
    let (channels, multiplier) = (filter[2], filter[3]);
    let mut shape = [&ty.shape[..3], &[channels.into()]].concat();
    shape.extend((multiplier > 1).then_some(Size::from(multiplier)));
    let (channel, copy) = (Affine::nth(3), Affine::nth(4) * (multiplier > 1).into());

    let draft = builder.draft(&shape);
    let (mut weight, mut input) = slide(&draft, window, &filter[..2]);
    input.push(channel.clone());
    weight.extend([channel.clone(), copy.clone()]);
    let result = operands.convolve(builder, &draft, input, weight, channel * multiplier + copy);
    builder.reshape(&result, &ty.shape)
}

pub(super) fn matmul(builder: &mut FunctionBuilder, inputs: &[View], may_round_input: bool, ty: &ValueType) -> View {
    let (left, right) =
        (Centered::new(builder, &inputs[0], &inputs[2]), Centered::new(builder, &inputs[1], &inputs[3]));
    let draft = builder.draft(&ty.shape);
    if may_round_input {
        draft.allow_rounded_input();
    }
    let [batch, row, column] = [0, 1, 2].map(Affine::nth);
    let depth = draft.reduction(left.view.shape()[2]);
    let working = sum_type(builder, &left, &right, 2..3, ty.dtype);
    let x = left.load_inside(&draft, [batch.clone(), row, depth.clone()], working);
    let w = right.load_inside(&draft, [batch, depth, column], working);
    builder.emit(&draft, draft.sum(x * w).convert(ty.dtype))
}
