//! An input that is missing or huge must reach only the outputs that read it.

use std::path::Path;

use itertools::{Itertools, iproduct};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tosa_aot::{Backend, Library, Model, Options};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

use crate::guarded::{self, Edge};

/// Between them they take each transform, along one axis and along two, with whole tiles and ragged ones, and with
/// weights in one panel and in several. The last have phases, two taps, and groups of taps that overlap and that do not.
const LAYERS: [Shape; 13] = [
    Shape { size: [24, 28], taps: [3, 3], stride: 1, dilation: 1, pad: 1, depth: 16, channels: 32 },
    Shape { size: [22, 25], taps: [3, 3], stride: 1, dilation: 1, pad: 1, depth: 24, channels: 136 },
    Shape { size: [27, 23], taps: [3, 3], stride: 1, dilation: 1, pad: 0, depth: 32, channels: 27 },
    Shape { size: [6, 10], taps: [3, 3], stride: 1, dilation: 1, pad: 1, depth: 96, channels: 80 },
    Shape { size: [63, 59], taps: [3, 3], stride: 2, dilation: 1, pad: 1, depth: 128, channels: 112 },
    Shape { size: [1, 301], taps: [1, 3], stride: 1, dilation: 1, pad: 0, depth: 64, channels: 72 },
    Shape { size: [31, 29], taps: [3, 3], stride: 1, dilation: 2, pad: 2, depth: 32, channels: 40 },
    Shape { size: [23, 24], taps: [3, 3], stride: 1, dilation: 3, pad: 1, depth: 32, channels: 32 },
    Shape { size: [26, 24], taps: [2, 2], stride: 1, dilation: 1, pad: 0, depth: 32, channels: 40 },
    Shape { size: [22, 29], taps: [4, 4], stride: 1, dilation: 1, pad: 2, depth: 16, channels: 64 },
    Shape { size: [23, 26], taps: [5, 5], stride: 1, dilation: 1, pad: 2, depth: 16, channels: 48 },
    Shape { size: [32, 35], taps: [9, 9], stride: 1, dilation: 1, pad: 4, depth: 3, channels: 32 },
    Shape { size: [1, 411], taps: [1, 7], stride: 1, dilation: 5, pad: 0, depth: 48, channels: 128 },
];
const MARKERS: [f32; 7] = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MIN, 1e20, 1e9, -65535.0];

#[test]
fn markers_stay_in_their_windows() {
    let mut random = StdRng::seed_from_u64(0);
    for shape in LAYERS {
        let layer = Layer::new(shape, &mut random);
        let mut input = layer.ordinary_input(&mut random);
        for marker in MARKERS {
            let pixel = random.random_range(0..input.len() / shape.depth);
            input[pixel * shape.depth + random.random_range(0..shape.depth)] = marker;
        }
        // The corner of a tile, for each transform.
        let corner = (7 * shape.size[1] + 7) % (shape.size[0] * shape.size[1]);
        input[corner * shape.depth] = f32::INFINITY;
        // A region without data, as at the edge of a map.
        input[..3 * shape.depth].fill(1e20);
        let expected = layer.reference(&input);
        for backend in [Backend::Llvm, Backend::Cranelift] {
            let output = layer.run(&layer.compile(backend, false), &input);
            for (at, (got, &(right, bound))) in output.into_iter().map(f64::from).zip_eq(&expected).enumerate() {
                let is_right = got == right || (got.is_nan() && right.is_nan()) || (got - right).abs() <= 1e-5 * bound;
                assert!(is_right, "{shape:?} on {backend:?}: output {at} is {got}, and should be {right}");
            }
        }
    }
}

/// The direct form is several times slower, and rounds differently. So it would show here.
#[test]
fn inputs_of_any_one_scale_keep_the_fast_form() {
    let mut random = StdRng::seed_from_u64(1);
    for shape in LAYERS {
        let layer = Layer::new(shape, &mut random);
        let (library, input) = (layer.compile(Backend::Llvm, false), layer.ordinary_input(&mut random));
        let output = layer.run(&library, &input);
        assert!(output != layer.run(&layer.compile(Backend::Llvm, true), &input), "{shape:?} was computed directly");
        for scale in [2f32.powi(-30), 2f32.powi(30)] {
            let scaled = |values: &[f32]| values.iter().map(|value| value * scale).collect_vec();
            assert!(layer.run(&library, &scaled(&input)) == scaled(&output), "{shape:?} at a scale of {scale}");
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Shape {
    size: [usize; 2],
    taps: [usize; 2],
    stride: usize,
    dilation: usize,
    pad: usize,
    depth: usize,
    channels: usize,
}

struct Layer {
    shape: Shape,
    weights: Vec<f32>,
}

impl Layer {
    /// Some weights are 0, since an infinity must then give NaN, and a huge input nothing.
    fn new(shape: Shape, random: &mut StdRng) -> Self {
        let count = shape.channels * shape.taps[0] * shape.taps[1] * shape.depth;
        let weight = |_| if random.random_ratio(1, 8) { 0.0 } else { random.random_range(-0.1..0.1) };
        Self { shape, weights: (0..count).map(weight).collect() }
    }

    /// As after a ReLU.
    fn ordinary_input(&self, random: &mut StdRng) -> Vec<f32> {
        (0..self.input_type().elements()).map(|_| random.random_range(-1f32..1.0).max(0.0)).collect()
    }

    fn input_type(&self) -> TensorType {
        let Shape { size: [height, width], depth, .. } = self.shape;
        TensorType::new(DType::F32, [1, height, width, depth].map(|extent| extent as i64))
    }

    fn output_size(&self) -> [usize; 2] {
        let Shape { size, taps, stride, dilation, pad, .. } = self.shape;
        [0, 1].map(|axis| (size[axis] + 2 * pad - (taps[axis] - 1) * dilation - 1) / stride + 1)
    }

    fn compile(&self, backend: Backend, no_winograd: bool) -> Library {
        let (Shape { taps, stride, dilation, pad, depth, channels, .. }, [height, width]) =
            (self.shape, self.output_size());
        let (x, y) = (self.input_type(), format!("tensor<1x{height}x{width}x{channels}xf32>"));
        let w = format!("tensor<{channels}x{}x{}x{depth}xf32>", taps[0], taps[1]);
        let weights = self.weights.iter().map(|weight| format!("{:08X}", weight.to_bits().swap_bytes())).join("");
        let source = format!(
            r#"func.func @main(%x: {x}) -> {y} {{
              %w = "tosa.const"() <{{values = dense<"0x{weights}"> : {w}}}> : () -> {w}
              %z = "tosa.const"() <{{values = dense<0.0> : tensor<1xf32>}}> : () -> tensor<1xf32>
              %y = tosa.conv2d %x, %w, %z, %z, %z {{acc_type = f32, dilation = array<i64: {dilation}, {dilation}>,
                pad = array<i64: {pad}, {pad}, {pad}, {pad}>, stride = array<i64: {stride}, {stride}>}}
                : ({x}, {w}, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> {y}
              return %y : {y}
            }}"#
        );
        let mut options = Options::default();
        (options.backend, options.no_winograd) = (backend, no_winograd);
        let model = Model::read(source.as_bytes(), Path::new("layer.mlir"), &options).unwrap();
        model.compile("layer").unwrap().load().unwrap()
    }

    fn run(&self, library: &Library, input: &[f32]) -> Vec<f32> {
        let scalars = input.iter().map(|&value| Scalar::float(DType::F32, value.into()));
        let input = Tensor::from_scalars(self.input_type(), scalars);
        let output = guarded::run(library, 2, Edge::End, &[&[input]]).unwrap().remove(0).unwrap().remove(0);
        output.scalars().map(|value| value.to_f64() as f32).collect()
    }

    /// Each output, and the sum of the magnitudes of the inputs that it does not multiply by 0. With over three taps
    /// those count too: all outputs of a tile may then read a marker, and so the tile is not computed directly.
    fn reference(&self, input: &[f32]) -> Vec<(f64, f64)> {
        let (Shape { size, taps, stride, dilation, pad, depth, .. }, [height, width]) =
            (self.shape, self.output_size());
        let output = |(y, x, filter): (usize, usize, &[f32])| {
            let pixels = iproduct!(0..taps[0], 0..taps[1])
                .map(|(dy, dx)| [y * stride + dy * dilation, x * stride + dx * dilation]);
            let (mut sum, mut bound) = (0.0, 0.0);
            for ([y, x], weights) in pixels.map(|at| at.map(|at| at.wrapping_sub(pad))).zip(filter.chunks(depth)) {
                if y < size[0] && x < size[1] {
                    for (&weight, &input) in weights.iter().zip(&input[(y * size[1] + x) * depth..]) {
                        sum += f64::from(weight) * f64::from(input);
                        bound += if (weight == 0.0 && taps[1] <= 3) || !input.is_finite() {
                            0.0
                        } else {
                            0.1 * f64::from(input.abs())
                        };
                    }
                }
            }
            (sum, bound)
        };
        iproduct!(0..height, 0..width, self.weights.chunks(taps[0] * taps[1] * depth)).map(output).collect()
    }
}
