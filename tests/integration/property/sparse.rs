//! Products of one row after a ReLU, which some CPUs compute without the weights that meet a zero.

use tosa_aot_ir::DType::{F32, I8, I32};
use tosa_aot_ir::graph::{Op, Rescale, Rounding, ValueId};
use tosa_aot_ir::{DType, shape};

use super::generator::Generator;

pub fn products(generator: &mut Generator) -> Vec<ValueId> {
    let result = if generator.chance(0.5) { floats(generator) } else { bytes(generator) };
    vec![result.expect("the shapes fit")]
}

fn floats(generator: &mut Generator) -> Option<ValueId> {
    let [runs, steps] = generator.pick(&[[1, 32], [1, 64], [1, 101], [1, 200], [3, 70], [2, 128]]);
    let live_share = generator.pick(&[0.0, 0.02, 0.5, 0.5, 1.0]);
    let contents = generator.uniform(F32, [runs, steps + 3], live_share - 1.0, live_share);
    let x = generator.argument(contents);
    let x = generator.clamp(x, 0.0, 6.0)?;
    let row = generator.slice(x, 1, 1, steps)?;
    let row = generator.reshape(row, shape![1, 1, runs * steps])?;
    let weights = weights(generator, F32, runs * steps)?;
    generator.matmul(row, weights)
}

fn bytes(generator: &mut Generator) -> Option<ValueId> {
    let depth = generator.pick(&[256, 260, 276, 300, 318, 360]);
    let [x, first] = [[1, 1, 4], [1, 4, depth]].map(|shape| generator.uniform(I8, shape, -100.0, 100.0));
    let (x, first) = (generator.argument(x), generator.constant(first));
    let sums = generator.matmul(x, first)?;
    // Sums below this come to the least byte.
    let threshold = generator.pick(&[-2e4, -5e3, 0.0, 0.0, 5e3, 1.5e4]);
    let shifted = generator.with_scalar(Op::Sub, sums, threshold)?;
    let parameters = [(I32, 1.5e9), (I8, 37.0), (I32, 0.0), (I8, -128.0)];
    let [multiplier, shift, before, after] = parameters.map(|(dtype, value)| generator.scalar(dtype, 1, value));
    let rescale = Rescale { rounding: Rounding::Single, input_unsigned: false, output_unsigned: false };
    let row = generator.op(Op::Rescale(rescale), &[shifted, multiplier, shift, before, after], I8, [1, 1, depth])?;
    let weights = weights(generator, I8, depth)?;
    let zeros = [-128.0, 0.0].map(|zero| generator.scalar(I8, 1, zero));
    let shape = shape![1, 1, generator.shape(weights)[2]];
    generator.op(Op::MatMul { may_round_input: false }, &[row, weights, zeros[0], zeros[1]], I32, shape)
}

fn weights(generator: &mut Generator, dtype: DType, depth: i64) -> Option<ValueId> {
    let columns = generator.pick(&[64, 70, 128, 150, 272]);
    let (is_transposed, most) = (generator.chance(0.5), if dtype == I8 { 127.0 } else { 0.1 });
    let shape = if is_transposed { [1, columns, depth] } else { [1, depth, columns] };
    let contents = generator.uniform(dtype, shape, -most, most);
    let stored = generator.constant(contents);
    if is_transposed { generator.transpose(stored, &[0, 2, 1]) } else { Some(stored) }
}
