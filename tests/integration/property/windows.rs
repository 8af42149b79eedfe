//! Convolutions, pools and resizes of `[batch, height, width, channels]`.

use tosa_aot_ir::graph::{Convolution, Op, Pool, Resize, ResizeMode, ValueId};
use tosa_aot_ir::{DType, Size, shape};

use super::generator::Generator;
use super::operators::sum_type;

/// Each list has an entry for each spatial axis.
#[derive(Clone)]
pub struct Window {
    pub kernel: Vec<i64>,
    pub stride: Vec<i64>,
    pub dilation: Vec<i64>,
    pub pad: Vec<[i64; 2]>,
}

impl Window {
    /// A square window that keeps the size of an image, but for its stride.
    pub fn same(kernel: i64, stride: i64) -> Self {
        let pad = vec![[(kernel - 1) / 2, kernel / 2]; 2];
        Self { kernel: vec![kernel; 2], stride: vec![stride; 2], dilation: vec![1; 2], pad }
    }

    pub fn random(generator: &mut Generator, axes: usize) -> Self {
        let mut choose = |choices: &[i64]| (0..axes).map(|_| generator.pick(choices)).collect::<Vec<_>>();
        let (kernel, stride, dilation) = (choose(&[1, 2, 3, 3, 4, 5]), choose(&[1, 1, 2, 3]), choose(&[1, 1, 1, 2]));
        let pad = kernel.iter().map(|&kernel| [0; 2].map(|_| generator.int(0..=kernel - 1))).collect();
        Self { kernel, stride, dilation, pad }
    }

    /// Changes the trailing padding so that the windows fit, exactly for a fixed size. Returns the result's shape.
    fn fit(&mut self, input: &[Size], channels: impl Into<Size>) -> Vec<Size> {
        let mut shape = vec![input[0]];
        for (axis, pad) in self.pad.iter_mut().enumerate() {
            let (span, stride) = ((self.kernel[axis] - 1) * self.dilation[axis] + 1, self.stride[axis]);
            pad[1] = pad[1].max(span - input[1 + axis].least().max(1) - pad[0]);
            let spare = input[1 + axis].as_fixed().map_or(0, |extent| (extent + pad[0] + pad[1] - span) % stride);
            pad[1] += if spare <= pad[1] { -spare } else { stride - spare };
            shape.push((input[1 + axis] + pad[0] + pad[1] - span) / stride + 1);
        }
        shape.push(channels.into());
        shape
    }
}

fn accumulator(input: DType) -> DType {
    if input.is_float() && input.bits() > 8 { DType::F32 } else { sum_type(input) }
}

impl Generator {
    pub fn convolution(&mut self, x: ValueId, mut window: Window, channels: i64) -> Option<ValueId> {
        let input = self.shape(x);
        let shape = window.fit(&input, channels);
        let filter = [&[channels][..], &window.kernel, &[input.last()?.as_fixed()?]].concat();
        self.convolve(if input.len() == 5 { Op::Conv3d } else { Op::Conv2d }, x, window, &filter, &shape)
    }

    pub fn depthwise(&mut self, x: ValueId, mut window: Window, multiplier: i64) -> Option<ValueId> {
        let input = self.shape(x);
        let shape = window.fit(&input, input[3] * multiplier);
        let filter = [window.kernel[0], window.kernel[1], input[3].as_fixed()?, multiplier];
        self.convolve(Op::DepthwiseConv2d, x, window, &filter, &shape)
    }

    pub fn transposed_convolution(&mut self, x: ValueId, channels: i64) -> Option<ValueId> {
        let (input, mut window) = (self.shape(x), Window::random(self, 2));
        window.dilation = vec![1; 2];
        window.stride = (0..2).map(|_| self.pick(&[1, 2, 2, 2, 3, 6])).collect();
        window.pad = window.kernel.iter().map(|&kernel| [0; 2].map(|_| self.int(1 - kernel..=1))).collect();
        let Window { kernel, stride, pad, .. } = &window;
        let [height, width] =
            [0, 1].map(|axis| (input[1 + axis] - 1) * stride[axis] + pad[axis][0] + pad[axis][1] + kernel[axis]);
        let filter = [channels, kernel[0], kernel[1], input[3].as_fixed()?];
        self.convolve(Op::TransposeConv2d, x, window, &filter, &shape![input[0], height, width, channels])
    }

    fn convolve(
        &mut self,
        kind: fn(Convolution) -> Op,
        x: ValueId,
        Window { stride, dilation, pad, .. }: Window,
        filter: &[i64],
        shape: &[Size],
    ) -> Option<ValueId> {
        let (dtype, channels) = (self.dtype(x), shape.last()?.as_fixed()?);
        let weight_type = match dtype {
            DType::I8 if self.chance(0.05) => DType::I4,
            DType::I16 => DType::I8,
            _ => dtype,
        };
        let weights = self.weights(weight_type, filter, filter.iter().product::<i64>() / channels);
        let (limit, biases) =
            (if dtype.is_float() { 1.0 } else { 5000.0 }, self.pick(&[channels, channels, channels, 1]));
        let bias = self.uniform(sum_type(dtype), [biases], -limit, limit);
        let weight_zero =
            if self.chance(0.7) { self.scalar(weight_type, 1, 0.0) } else { self.zero_point(weight_type) };
        let inputs = [x, self.parameter(weights), self.parameter(bias), self.zero_point(dtype), weight_zero];
        // Without a local bound, a NaN may spread to its neighbors.
        let local_bound = self.chance(0.1) || self.has_nan(x);
        let op = kind(Convolution { pad, stride, dilation, accumulator: accumulator(dtype), local_bound });
        self.op(op, &inputs, sum_type(dtype), shape)
    }

    /// An average or a maximum.
    pub fn pool(&mut self, x: ValueId, mut window: Window) -> Option<ValueId> {
        let (input, dtype) = (self.shape(x), self.dtype(x));
        window.dilation = vec![1; 2];
        let shape = window.fit(&input, input[3]);
        let Window { kernel, stride, pad, .. } = window;
        if pad.iter().zip(&kernel).any(|(pad, &kernel)| pad[0].max(pad[1]) >= kernel) {
            return None;
        }
        let pool = Pool { kernel: [kernel[0], kernel[1]], stride: [stride[0], stride[1]], pad: [pad[0], pad[1]] };
        if self.chance(0.5) {
            let nan_mode = self.nan_mode();
            return self.shaped(Op::MaxPool2d { pool, nan_mode }, &[x], &shape);
        }
        let inputs = [x, self.zero_point(dtype), self.zero_point(dtype)];
        let accumulator = if dtype.is_float() { accumulator(dtype) } else { DType::I32 };
        self.shaped(Op::AvgPool2d { pool, accumulator }, &inputs, &shape)
    }

    pub fn resize(&mut self, x: ValueId) -> Option<ValueId> {
        let (mut shape, mode) = (self.shape(x), self.pick(&[ResizeMode::Nearest, ResizeMode::Bilinear]));
        let mut resize = Resize { numerator: [0; 2], denominator: [0; 2], offset: [0; 2], border: [0; 2], mode };
        let doubles = self.chance(0.4);
        for axis in 0..2 {
            let (unit, step) = if doubles { (4, 2) } else { (self.int(1..=7), self.int(1..=7)) };
            let (offset, most) = if doubles { (-1, 1) } else { (self.int(-unit..=unit), self.int(-unit..=unit - 1)) };
            let reach = (shape[1 + axis] - 1) * unit - offset;
            let border = most - reach.as_fixed().map_or(0, |reach| (reach + most).rem_euclid(step));
            (resize.numerator[axis], resize.denominator[axis]) = (unit, step);
            (resize.offset[axis], resize.border[axis]) = (offset, border);
            shape[1 + axis] = (reach + border) / step + 1;
        }
        let dtype = if mode == ResizeMode::Bilinear { sum_type(self.dtype(x)) } else { self.dtype(x) };
        self.op(Op::Resize(resize), &[x], dtype, &shape)
    }
}
