//! Winograd's algorithm against TOSA's accuracy rule for dot products, on the data sets of its Appendix A.

mod crossing;
mod outliers;

use std::path::Path;

use itertools::{Itertools, iproduct};
use tosa_aot::{Backend, Model, Options};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

use crate::guarded::{self, Edge};

/// The sides of the image and of the filter, and the channels, in and out. Few terms leave the least slack.
const LAYERS: [[usize; 4]; 7] = [
    [24, 2, 12, 96],
    [24, 4, 8, 96],
    [24, 3, 8, 64],
    [16, 3, 32, 32],
    [10, 3, 96, 96],
    [32, 5, 3, 192],
    [32, 9, 1, 192],
];

#[test]
fn every_data_set_keeps_the_rule() {
    // Some sets are so large that their tiles are computed directly. Scaled down, they reach the transforms.
    let sets = (0..6).map(|set| (set, 1.0)).chain([1, 4, 5].map(|set| (set, 2f64.powi(-32))));
    for ((set, scale), [side, taps, depth, channels]) in iproduct!(sets, LAYERS) {
        let mut layer = Layer::new(set, side, taps, depth, channels);
        layer.input.iter_mut().chain(&mut layer.bias).for_each(|value| *value *= scale);
        let direct = layer.run(Backend::Cranelift, true, false);
        for backend in [Backend::Llvm, Backend::Cranelift] {
            let tiled = layer.run(backend, false, false);
            // A tile that is computed directly gets two taps back exactly, and so may not show the form.
            let may_hide = taps % 2 == 0 && scale == 1.0 && [1, 4, 5].contains(&set);
            assert!(tiled != direct || may_hide, "set {set}, depth {depth}: it was computed directly");
            layer.check(&tiled.scalars().map(Scalar::to_f64).collect_vec(), false);
        }
    }
}

#[test]
fn the_flag_and_a_local_bound_turn_it_off() {
    let layer = Layer::new(5, 16, 3, 32, 32);
    let run = |no_winograd, local_bound| layer.run(Backend::Llvm, no_winograd, local_bound);
    assert!(run(true, false) == run(false, true) && run(true, false) != run(false, false));
}

/// A convolution of a square image, padded to keep its size.
struct Layer {
    set: u32,
    side: usize,
    taps: usize,
    depth: usize,
    input: Vec<f64>,
    weights: Vec<f64>,
    bias: Vec<f64>,
}

impl Layer {
    fn new(set: u32, side: usize, taps: usize, depth: usize, channels: usize) -> Self {
        let size = taps * taps * depth;
        let input = iproduct!(0..side, 0..side, 0..depth).map(|(y, x, c)| (y % taps * taps + x % taps) * depth + c);
        let weights = (0..channels).flat_map(|_| 0..size);
        let (input, weights) = (data(set, size, 0, input), data(set, size, 1, weights));
        Self { set, side, taps, depth, input, weights, bias: data(set, size, 2, 0..channels) }
    }

    fn run(&self, backend: Backend, no_winograd: bool, local_bound: bool) -> Tensor {
        let mut options = Options::default();
        (options.backend, options.no_winograd) = (backend, no_winograd);
        self.run_with(&options, local_bound)
    }

    fn run_with(&self, options: &Options, local_bound: bool) -> Tensor {
        let [side, taps, depth, channels] =
            [self.side, self.taps, self.depth, self.bias.len()].map(|extent| extent as i64);
        let shapes = [
            vec![1, side, side, depth],
            vec![channels, taps, taps, depth],
            vec![channels],
            vec![1, side, side, channels],
        ];
        let [x, w, b, y] = shapes.map(|shape| TensorType::new(DType::F32, shape));
        let [weights, bias] = [&self.weights, &self.bias].map(|values| {
            values.iter().map(|&value| format!("{:08X}", (value as f32).to_bits().swap_bytes())).join("")
        });
        let (before, after) = ((taps - 1) / 2, taps / 2);
        let source = format!(
            r#"func.func @main(%x: {x}) -> {y} {{
              %w = "tosa.const"() <{{values = dense<"0x{weights}"> : {w}}}> : () -> {w}
              %b = "tosa.const"() <{{values = dense<"0x{bias}"> : {b}}}> : () -> {b}
              %z = "tosa.const"() <{{values = dense<0.0> : tensor<1xf32>}}> : () -> tensor<1xf32>
              %y = tosa.conv2d %x, %w, %b, %z, %z {{acc_type = f32, dilation = array<i64: 1, 1>, local_bound = {local_bound},
                pad = array<i64: {before}, {after}, {before}, {after}>, stride = array<i64: 1, 1>}} : ({x}, {w}, {b}, tensor<1xf32>, tensor<1xf32>) -> {y}
              return %y : {y}
            }}"#
        );
        let model = Model::read(source.as_bytes(), Path::new("layer.mlir"), options).unwrap();
        let library = model.compile("layer").unwrap().load().unwrap();
        let input = Tensor::from_scalars(x, self.input.iter().map(|&value| Scalar::float(DType::F32, value)));
        guarded::run(&library, 1, Edge::End, &[&[input]]).unwrap().remove(0).unwrap().remove(0)
    }

    /// The specification's `tosa_reference_check_dotproduct`.
    fn check(&self, output: &[f64], local_bound: bool) {
        let (side, depth, smallest) = (self.side, self.depth, f64::from(f32::MIN_POSITIVE));
        let largest = self.input.iter().fold(smallest, |largest, value| value.abs().max(largest));
        let filters = self.weights.chunks(self.taps.pow(2) * depth).zip(&self.bias);
        let error = |(y, x, (filter, bias)): (usize, usize, (&[f64], &f64)), got: f64| {
            let taps = iproduct!(0..self.taps, 0..self.taps)
                .map(|(dy, dx)| [y + dy, x + dx].map(|at| at.wrapping_sub((self.taps - 1) / 2)));
            let inside = taps.zip(filter.chunks(depth)).filter(|([y, x], _)| *y < side && *x < side);
            let products =
                inside.flat_map(|([y, x], weights)| weights.iter().zip(&self.input[(y * side + x) * depth..]));
            let products = products.map(|(weight, input)| weight * input).collect_vec();
            let right = bias + products.iter().sum::<f64>();
            let magnitude = match local_bound {
                true => products.iter().map(|product| product.abs()).sum(),
                false => largest * filter.iter().map(|weight| weight.abs().max(smallest)).sum::<f64>(),
            };
            let bound = bias.abs() + magnitude;
            (got - right) / (bound * f64::from(f32::EPSILON) / 2.0).max(smallest)
        };
        let errors = iproduct!(0..side, 0..side, filters).zip(output).map(|(at, &got)| error(at, got)).collect_vec();
        let (terms, count) = ((self.taps.pow(2) * depth + 1) as f64, errors.len() as f64);
        let variance = 4.0 * 0.4 * terms;
        let shares = [
            errors.iter().fold(0.0, |worst, error| error.abs().max(worst)) / (2.0 * terms),
            errors.iter().map(|error| error * error).sum::<f64>() / (variance * count),
            if self.set >= 3 { errors.iter().sum::<f64>().abs() / (10.0 * variance * count).sqrt() } else { 0.0 },
        ];
        let report =
            format!("set {}, depth {depth}: error, variance and bias take {shares:.4?} of their bounds", self.set);
        println!("{report}");
        assert!(shares.iter().all(|&share| share <= 1.0), "{report}");
    }
}

/// The specification's `set_data`, for each index in turn.
fn sequence(set: u32) -> impl Iterator<Item = f64> {
    let multiplier = (8 * set + 1).wrapping_mul(0x705a_5e75);
    let states =
        std::iter::successors(Some(multiplier + 1), move |state| Some(state.wrapping_mul(multiplier).wrapping_add(1)));
    states.map(|state| f64::from(state & 0x7fff_ffff) / f64::from(i32::MAX) * if state >> 31 == 0 { 1.0 } else { -1.0 })
}

/// The specification's `tosa_pro_fp_data` for input, weights or bias, whose elements have these places in a kernel.
fn data(set: u32, size: usize, operand: u32, places: impl Iterator<Item = usize>) -> Vec<f64> {
    let (large, root) = (2f64.powi(64) - 2f64.powi(40), (size as f64).sqrt());
    let [mut own, mut choices, mut values] = [operand, 0, 1].map(|stream| sequence(3 * set + stream));
    let mut next = || own.next().unwrap();
    let element = |place: usize| {
        let (is_chosen, value) = ((choices.next().unwrap() < 0.0) == (operand == 1), values.next().unwrap());
        match set {
            1 => {
                let scale = large / (size as f64 + 1.0).sqrt();
                (0.75f64.copysign(next()) + 0.25 * next()) * if operand == 2 { scale * scale } else { scale }
            }
            _ if operand == 2 => 0.0,
            0 => value * f64::from(is_chosen),
            2 => [next() / root, 1.0][usize::from(place == 0)],
            3 => {
                let (first, second) = (next(), next());
                if place == 0 { 16f64.copysign(first) } else { (2.0 * first).exp() * second }
            }
            4 if place == size / 2 => f64::from(is_chosen) - 0.5,
            4 => large / root * value * f64::from(is_chosen),
            _ => large / root * next(),
        }
    };
    places.map(element).map(|value| f64::from(value as f32)).collect()
}
