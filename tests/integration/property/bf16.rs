//! Products of `bf16` by `bf16`, which some CPUs take two terms at a time.

use tosa_aot_ir::DType::{BF16, F32};
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{Size, shape};

use super::generator::Generator;
use super::windows::Window;

pub fn products(generator: &mut Generator) -> Vec<ValueId> {
    let results = if generator.chance(0.35) { convolutions(generator) } else { matrices(generator) };
    results.expect("the shapes fit")
}

fn matrices(generator: &mut Generator) -> Option<Vec<ValueId>> {
    let [rows, depth, columns] = generator.pick(&[
        [1, 256, 96],
        [2, 160, 70],
        [13, 64, 24],
        [30, 37, 40],
        [9, 258, 260],
        [6, 259, 257],
        [5, 4800, 17],
    ]);
    let (rows, is_widened) = (generator.extent(rows), generator.chance(0.5));
    let x = operand(generator, [rows, depth.into()], false)?;
    let is_constant = generator.chance(if depth.min(columns) > 256 { 0.2 } else { 0.9 });
    let weights = operand(generator, [depth.into(), columns.into()], is_constant)?;
    let [x, weights] = if is_widened { [generator.cast(x, F32)?, generator.cast(weights, F32)?] } else { [x, weights] };
    // Other readers see the operands as they were.
    let mut results = vec![generator.matmul(x, weights)?];
    if generator.chance(0.3) {
        results.extend(generator.add(x, x));
        results.extend(generator.gather(weights, 3.into()));
    }
    Some(results)
}

/// A matrix that may be stored transposed.
fn operand(generator: &mut Generator, [rows, columns]: [Size; 2], is_constant: bool) -> Option<ValueId> {
    let is_transposed = generator.chance(0.3);
    let shape = if is_transposed { shape![1, columns, rows] } else { shape![1, rows, columns] };
    let contents = generator.uniform(BF16, shape, -1.0, 1.0);
    let stored = if is_constant { generator.constant(contents) } else { generator.argument(contents) };
    if is_transposed { generator.transpose(stored, &[0, 2, 1]) } else { Some(stored) }
}

fn convolutions(generator: &mut Generator) -> Option<Vec<ValueId>> {
    let [height, width] = [0; 2].map(|_| generator.int(7..=14)).map(|most| generator.extent(most));
    let (channels, is_planar) = (generator.pick(&[2, 3, 6, 16, 34]), generator.chance(0.3));
    let shape = if is_planar { shape![1, channels, height, width] } else { shape![1, height, width, channels] };
    let contents = generator.uniform(BF16, shape, -1.0, 1.0);
    let x = generator.argument(contents);
    let x = if is_planar { generator.transpose(x, &[0, 2, 3, 1])? } else { x };
    let (window, features) = (Window::random(generator, 2), generator.pick(&[4, 8, 24, 35]));
    let y = generator.convolution(x, window, features).unwrap_or(x);
    Some([y].into_iter().chain(generator.convolution(y, Window::same(3, 1), 8)).collect())
}
