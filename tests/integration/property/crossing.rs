//! Products and convolutions that are large enough for some CPUs to cross their pairs.

use tosa_aot_ir::DType::F32;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::shape;

use super::generator::Generator;
use super::windows::Window;

pub fn products(generator: &mut Generator) -> Vec<ValueId> {
    let results = if generator.chance(0.4) { convolution(generator) } else { matrices(generator) };
    results.expect("the shapes fit")
}

fn matrices(generator: &mut Generator) -> Option<Vec<ValueId>> {
    let ([heads, width], columns) = (generator.pick(&[[1, 192], [1, 161], [8, 25], [3, 70]]), generator.int(128..=150));
    let (rows, depth) = (generator.int(56..=64), heads * width);
    let rows = generator.extent(rows);
    // As after attention, the terms of a row may lie in several runs.
    let contents = generator.uniform(F32, shape![heads, rows, width], -1.0, 1.0);
    let x = generator.argument(contents);
    let x = generator.transpose(x, &[1, 0, 2])?;
    let x = generator.reshape(x, shape![1, rows, depth])?;

    let is_transposed = generator.chance(0.5);
    let shape = if is_transposed { [1, columns, depth] } else { [1, depth, columns] };
    let contents = generator.uniform(F32, shape, -0.1, 0.1);
    let stored = generator.constant(contents);
    let weights = if is_transposed { generator.transpose(stored, &[0, 2, 1])? } else { stored };
    let mut results = vec![generator.matmul(x, weights)?];
    if generator.chance(0.3) {
        let few = generator.int(1..=3);
        let contents = generator.uniform(F32, [1, few, depth], -1.0, 1.0);
        let few = generator.argument(contents);
        results.extend(generator.matmul(few, weights));
    }
    if generator.chance(0.3) {
        results.extend(generator.add(x, x));
        results.extend(generator.gather(stored, 3.into()));
    }
    Some(results)
}

fn convolution(generator: &mut Generator) -> Option<Vec<ValueId>> {
    let (taps, stride, channels) = generator.pick(&[(1, 1, 128), (1, 2, 130), (3, 2, 16), (2, 2, 35), (7, 7, 3)]);
    let [height, width] = [0; 2].map(|_| generator.int(7..=8) * stride).map(|most| generator.extent(most));
    let is_planar = generator.chance(0.3);
    let shape = if is_planar { shape![1, channels, height, width] } else { shape![1, height, width, channels] };
    let contents = generator.uniform(F32, shape, -1.0, 1.0);
    let x = generator.argument(contents);
    let x = if is_planar { generator.transpose(x, &[0, 2, 3, 1])? } else { x };
    let y = generator.convolution(x, Window::same(taps, stride), 128).unwrap_or(x);
    let residual = if stride == 1 { generator.add(x, y) } else { None };
    Some([y].into_iter().chain(residual).collect())
}
