//! Inputs that random data would miss, for the shortcuts that rest on a proof about ranges.

use itertools::Itertools;
use tosa_aot_ir::DType::{self, I8, I16, I32, I48};
use tosa_aot_ir::graph::{Convolution, Op, ValueId};

use super::generator::Generator;

/// A quantized layer, on rows that take each channel's sum from the least that any input gives to the greatest.
pub fn sums(generator: &mut Generator) -> Vec<ValueId> {
    let (channels, depth) = (generator.pick(&[1, 3, 8, 16, 19, 32]), generator.pick(&[1, 2, 3, 4, 9, 16, 27, 64, 130]));
    let (dtype, sum_type) = generator.pick(&[(I8, I32), (I8, I32), (I8, I32), (I16, I48)]);
    // Around these depths, sums of `I16`s outgrow 32 bits.
    let depth = if dtype == I16 { generator.pick(&[depth, 511, 513, 1000, 1050]) } else { depth };
    let (low, high) = (dtype.integer_range().0 as i64, dtype.integer_range().1 as i64);
    let steps = (20_000 / (channels * depth.max(channels))).clamp(2, 256);
    let weights = generator.weights(I8, [channels, 1, 1, depth], depth);
    let signs = weights.largest.scalars().map(|weight| weight.to_i64() >= 0).collect_vec();
    // From one end to the other, an element at a time.
    let mut elements = signs.chunks(depth as usize).cartesian_product(0..steps).flat_map(|(signs, step)| {
        (0..).zip(signs).map(move |(at, &is_positive)| {
            let rise = (step * (high - low) * depth / (steps - 1) - (high - low) * at).clamp(0, high - low);
            (if is_positive { low + rise } else { high - rise }) as f64
        })
    });
    let input = generator.filled(dtype, [1, channels, steps, depth], |_| elements.next().expect("one for each"));
    let limit = generator.pick(&[0.0, 5e3, 5e6]);
    let bias = generator.uniform(sum_type, [channels], -limit, limit);
    let weight_zero = if generator.chance(0.8) { generator.scalar(I8, 1, 0.0) } else { generator.zero_point(I8) };
    let (x, weights, bias) = (generator.argument(input), generator.constant(weights), generator.constant(bias));
    let inputs = [x, weights, bias, generator.zero_point(dtype), weight_zero];
    let (pad, stride, dilation) = (vec![[0, 0]; 2], vec![1; 2], vec![1; 2]);
    let op = Op::Conv2d(Convolution { pad, stride, dilation, accumulator: sum_type, local_bound: false });
    let sums = generator.op(op, &inputs, sum_type, [1, channels, steps, channels]).expect("the sums fit");
    vec![(dtype == I8).then(|| requantize(generator, sums)).flatten().unwrap_or(sums)]
}

/// A rescale of every `I16`, or a residual sum of every pair of bytes.
pub fn every_input(generator: &mut Generator) -> Vec<ValueId> {
    let mut ramp = |dtype: DType, shape: [i64; 2]| {
        let mut values = (dtype.integer_range().0..).map(|value| value as f64);
        let tensor = generator.filled(dtype, shape, |_| values.next().expect("it has no end"));
        generator.argument(tensor)
    };
    let (words, rows, columns) = (ramp(I16, [1 << 16, 1]), ramp(I8, [256, 1]), ramp(I8, [1, 256]));
    let mut residual = || {
        let [a, b] = [rows, columns].map(|x| generator.rescale_channels(x, I32, 1));
        let sum = generator.chance(0.7).then(|| generator.add(a?, b?))??;
        generator.rescale_channels(sum, I8, 1)
    };
    vec![residual().or_else(|| requantize(generator, words)).unwrap_or(words)]
}

fn requantize(generator: &mut Generator, x: ValueId) -> Option<ValueId> {
    let (x, low) = (generator.rescale(x, I8)?, generator.real(-128.0..=20.0));
    if generator.chance(0.4) { generator.clamp(x, low, 127.0) } else { Some(x) }
}
