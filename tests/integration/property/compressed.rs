//! Products whose weights are small integers with scales, or floats that 16 bits hold, and products with few rows.

use tosa_aot_ir::DType::{BF16, F16, F32, I8, I32};
use tosa_aot_ir::graph::{Op, ValueId};
use tosa_aot_ir::{Scalar, Size, ValueType, shape};

use super::generator::Generator;

/// A matrix with one or two products, and maybe a gather of its rows, as tied embeddings have.
pub fn products(generator: &mut Generator) -> Vec<ValueId> {
    let (columns, depth) = (generator.pick(&[33, 48, 64, 70, 96, 128, 1051]), generator.pick(&[128, 160, 192]));
    // So many columns take all streams, even though some are left over.
    let depth = if columns > 1000 { 32 } else { depth };
    let is_depth_inner = generator.chance(0.7);
    let (stored, weights) = match generator.chance(0.7) {
        true => decoded(generator, [columns, depth], is_depth_inner),
        false => widened(generator, [columns, depth], is_depth_inner),
    };
    let factor = if is_depth_inner { generator.transpose(weights, &[0, 2, 1]).unwrap() } else { weights };
    let mut results: Vec<_> = (0..generator.int(1..=2)).map(|_| product(generator, factor)).collect();
    if generator.chance(0.6) {
        let copy = generator.values.tensors[weights].tensors[0].clone();
        let (copy, stored) = (generator.constant(copy), generator.reshape(stored, generator.shape(weights)).unwrap());
        let (table, rows) = (generator.pick(&[stored, weights, copy]), generator.extent(5));
        results.extend(generator.gather(table, rows));
    }
    results
}

/// The codes, and the weights that they stand for.
fn decoded(generator: &mut Generator, [columns, depth]: [i64; 2], is_depth_inner: bool) -> (ValueId, ValueId) {
    let block = generator.pick(&[16, 32, 32, 32, 8, depth]);
    let arranged = |within: i64| match is_depth_inner {
        true => [columns, depth / block, within],
        false => [depth / block, within, columns],
    };
    let (low, high) = generator.pick(&[(-8.0, 7.0), (-8.0, 7.0), (0.0, 15.0), (-128.0, 127.0), (-128.0, 127.0)]);
    // With extremes alone, a sum that is too narrow would overflow.
    let codes = match generator.chance(0.3) {
        true => generator.filled(I8, arranged(block), |this| if this.chance(0.98) { high } else { low }),
        false => generator.uniform(I8, arranged(block), low, high),
    };
    let codes = generator.constant(codes);
    let zero_points = match generator.below(4) {
        0 => Some(generator.uniform(I32, arranged(1), low, high)),
        1 => Some(generator.uniform(F32, arranged(1), low, high)),
        2 => Some(generator.uniform(I32, [1, 1, 1], low, high)),
        _ => None,
    };
    let mut steps = codes;
    if let Some(zero_points) = zero_points {
        let (wide, zero_points) =
            (generator.cast(codes, zero_points.ty.dtype).unwrap(), generator.constant(zero_points));
        steps = generator.binary(Op::Sub, wide, zero_points).unwrap();
    }
    if generator.dtype(steps) != F32 {
        steps = generator.cast(steps, F32).unwrap();
    }
    let (precision, shape) = (generator.pick(&[F32, BF16, F16]), generator.pick(&[arranged(1), arranged(1), [1; 3]]));
    let scales = generator.filled(F32, shape, |this| Scalar::float(precision, this.real(-0.5..=0.5) / high).to_f64());
    let scales = generator.constant(scales);
    let weights = generator.mul(steps, scales).unwrap();
    let shape = if is_depth_inner { [1, columns, depth] } else { [1, depth, columns] };
    (codes, generator.reshape(weights, shape).unwrap())
}

fn widened(generator: &mut Generator, [columns, depth]: [i64; 2], is_depth_inner: bool) -> (ValueId, ValueId) {
    let shape = if is_depth_inner { [1, columns, depth] } else { [1, depth, columns] };
    let precision = generator.pick(&[BF16, F16]);
    let dtype = generator.pick(&[F32, F32, precision]);
    let stored = generator.filled(dtype, shape, |this| Scalar::float(precision, this.real(-0.5..=0.5)).to_f64());
    let stored = generator.constant(stored);
    (stored, if dtype == F32 { stored } else { generator.cast(stored, F32).unwrap() })
}

/// With a bias, and maybe with its heads moved outward.
fn product(generator: &mut Generator, weights: ValueId) -> ValueId {
    let (may_round_input, most) = (generator.chance(0.6), generator.pick(&[1, 1, 3, 7, 13]));
    let (rows, [_, depth, columns]) = (generator.extent(most), generator.shape(weights)[..].try_into().unwrap());
    let x = unharmed_by_rounding(generator, [rows, depth]);
    let zero = generator.scalar(F32, 1, 0.0);
    let y =
        generator.op(Op::MatMul { may_round_input }, &[x, weights, zero, zero], F32, shape![1, rows, columns]).unwrap();
    let bias = generator.data(F32, shape![1, 1, columns]);
    let bias = generator.constant(bias);
    let y = generator.add(y, bias).unwrap();
    match columns.exact_div(2).filter(|_| generator.chance(0.4)) {
        Some(head) => {
            generator.reshape(y, shape![rows, 2, head]).and_then(|y| generator.transpose(y, &[1, 0, 2])).unwrap()
        }
        None => y,
    }
}

/// Each 32 elements are bytes times one power of two, and each 16 reach 127. So the answer is the same if it is
/// rounded.
fn unharmed_by_rounding(generator: &mut Generator, [rows, depth]: [Size; 2]) -> ValueId {
    let is_extreme = generator.chance(0.3);
    generator.argument_for_each_call(ValueType::new(F32, shape![1, rows, depth]), |this, call, position| {
        let block = position / 32 + call;
        let byte = match position % 16 == block % 16 || is_extreme {
            true => 127 - 254 * (block % 2) as i64,
            false => this.int(-127..=127),
        };
        let step = if block % 7 == 6 { 0.0 } else { 0.5f64.powi(7 + (block % 3) as i32) };
        Scalar::float(F32, byte as f64 * step)
    })
}

/// The queries of a group against their keys, and their shares against their values, as exporters write those.
pub fn grouped_queries(generator: &mut Generator) -> Vec<ValueId> {
    let (heads, group, size) = (generator.int(1..=3), generator.int(1..=8), generator.pick(&[32, 40, 64, 72]));
    let most = generator.int(70..=140);
    let length = generator.extent(most);
    let [queries, keys, values] = [group.into(), length, length].map(|rows| {
        let contents = generator.uniform(F32, shape![heads, rows, size], -0.5, 0.5);
        generator.argument(contents)
    });
    let mut keys = generator.transpose(keys, &[0, 2, 1]).unwrap();
    if generator.chance(0.5) {
        keys = generator.with_scalar(Op::Mul, keys, 0.35).unwrap();
    }
    let scores = generator.matmul(queries, keys).unwrap();
    if generator.chance(0.5) {
        return vec![generator.matmul(scores, values).unwrap()];
    }
    let [values, scores] = [values, scores].map(|x| generator.transpose(x, &[0, 2, 1]).unwrap());
    vec![generator.matmul(values, scores).unwrap()]
}
