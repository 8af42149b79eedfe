//! Attention under masks that leave each query a range of the keys, of which only that range is computed.

use tosa_aot_ir::DType::{Bool, F32, I32};
use tosa_aot_ir::graph::{Op, ValueId};
use tosa_aot_ir::{Size, shape};

use super::generator::Generator;

pub fn attention(generator: &mut Generator) -> Vec<ValueId> {
    generator.allows_infinities = true;
    let (heads, group, size) = (generator.int(1..=2), generator.pick(&[1, 1, 3]), generator.pick(&[2, 8, 24, 64]));
    let (most_queries, most_keys) = (generator.pick(&[1, 1, 5, 14, 30]), generator.pick(&[64, 70, 130, 200]));
    // A sum this long is formed in blocks.
    let most_keys = if most_queries == 1 && size <= 8 && generator.chance(0.5) { 5000 } else { most_keys };
    let (queries, keys) = (generator.extent(most_queries), generator.extent(most_keys));
    let visible = mask(generator, [queries, keys]);
    let layer = |_| {
        let [x, k, v] = [queries * group, keys, keys].map(|rows| {
            let contents = generator.uniform(F32, shape![heads, rows, size], -1.0, 1.0);
            generator.argument(contents)
        });
        let k = generator.transpose(k, &[0, 2, 1])?;
        let scores = generator.matmul(x, k)?;
        let scores = generator.reshape(scores, shape![heads * group, queries, keys])?;
        let scores = hide(generator, scores, visible)?;
        let shares = generator.softmax(scores, 2)?;
        let shares = generator.reshape(shares, shape![heads, queries * group, keys])?;
        match generator.below(8) {
            0 => Some(shares),
            1 | 2 => {
                let [v, shares] = [v, shares].map(|own| generator.transpose(own, &[0, 2, 1]));
                generator.matmul(v?, shares?)
            }
            _ => generator.matmul(shares, v),
        }
    };
    let results: Vec<ValueId> = (0..2).filter_map(layer).collect();
    if results.is_empty() { vec![visible] } else { results }
}

/// A window with holes for each query, or for all. Some are empty, and so NaN.
fn mask(generator: &mut Generator, [queries, keys]: [Size; 2]) -> ValueId {
    let (rows, most) = (generator.pick(&[queries, queries, Size::ONE]), keys.most() as f64);
    let mut place = -1.0;
    let places = generator.filled(I32, shape![1, 1, keys], |_| {
        place += 1.0;
        place
    });
    let (latest, width) = (generator.pick(&[0.0, 0.3 * most, 0.9 * most]), generator.pick(&[3.0, 40.0, most]));
    let [first, width] = [(0.0, latest), (1.0, width)].map(|(low, high)| {
        let contents = generator.uniform(I32, shape![1, rows, 1], low, high);
        generator.argument(contents)
    });
    let (places, end) = (generator.constant(places), generator.add(first, width).unwrap());
    let shape = shape![1, rows, keys];
    let [after, before] = [(Op::GreaterEqual, [places, first]), (Op::Greater, [end, places])]
        .map(|(op, operands)| generator.op(op, &operands, Bool, &shape).unwrap());
    let window = generator.binary(Op::LogicalAnd, after, before).unwrap();
    if generator.chance(0.7) {
        return window;
    }
    let is_real = generator.uniform(Bool, &shape, 0.3, 1.0);
    let is_real = generator.argument(is_real);
    generator.binary(Op::LogicalAnd, window, is_real).unwrap()
}

fn hide(generator: &mut Generator, scores: ValueId, visible: ValueId) -> Option<ValueId> {
    let ([zero, never], shape) =
        ([0.0, f64::NEG_INFINITY].map(|own| generator.scalar(F32, 3, own)), generator.shape(scores));
    match generator.below(3) {
        0 => generator.op(Op::Select, &[visible, scores, never], F32, shape),
        1 => {
            let hidden = generator.unary(Op::LogicalNot, visible)?;
            generator.op(Op::Select, &[hidden, never, scores], F32, shape)
        }
        _ => {
            let bias = generator.op(Op::Select, &[visible, zero, never], F32, generator.shape(visible))?;
            generator.add(scores, bias)
        }
    }
}
