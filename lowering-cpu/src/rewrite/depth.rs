//! Cuts a long sum of products into shorter ones, each of which starts from the one before.
//!
//! ```text
//! y = f(sum of x * w over k < 4096)      becomes      p = sum over k < 2048;  y = f(p + sum over the rest)
//! ```

use itertools::Itertools;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Access, Accumulator, Affine, Function, Leaf, Op, Store, Value, Values, replace_ops};
use tosa_aot_ir::scalar::{BinaryOp, Node};
use tosa_aot_machine::Target;

use crate::schedule::ceil_div;
use tosa_aot_ir::scalar::build;
use tosa_aot_lowering::dataflow::{split_offset, substitute};
use tosa_aot_lowering::pattern::{Factor, Pattern, Product};
use tosa_aot_lowering::view::{distinct_points, normalize};

const MOST_PIECES: i64 = 32;
/// The share of the second-level cache that one row of the input may take before it is cut, and after.
const LONGEST_ROW: f64 = 1.0 / 128.0;
const PIECE_OF_ROW: f64 = 1.0 / 256.0;

/// Shortens rows so long that a useful number of them would not fit in cache beside the weights.
pub fn block_sums(function: &mut Function, target: &Target) {
    replace_ops(&mut function.body, &mut |op| {
        let values = &mut function.values;
        let Pattern::Contraction { product, .. } = Pattern::of(&op, values) else { return vec![op] };
        let input = &product.input.access;
        let (size, cache) = (values[input.value].dtype.bytes() as i64, target.l2_bytes as f64);
        let bytes = distinct_points(input, &op.dims).min(values[input.value].elements) * size;
        if bytes as f64 <= cache / 2.0 || (terms(&op) * size) as f64 <= cache * LONGEST_ROW {
            return vec![op];
        }
        split(&op, (cache * PIECE_OF_ROW) as i64 / size, values).unwrap_or_else(|| vec![op])
    });
}

/// Adds 64-bit sums of narrow integers in 32 bits, as many terms at a time as cannot overflow.
pub fn narrow_sums(function: &mut Function) {
    replace_ops(&mut function.body, &mut |op| {
        let values = &mut function.values;
        let pattern = Pattern::of(&op, values);
        let Some(largest) = pattern.product().and_then(|product| largest_term(&op, product)) else { return vec![op] };
        let Some(mut pieces) = split(&op, i64::from(i32::MAX) / largest, values) else { return vec![op] };
        pieces.iter_mut().for_each(|piece| narrow(piece, values));
        pieces
    });
}

fn terms(op: &Op) -> i64 {
    op.dims.iter().filter(|dim| dim.is_reduction()).map(|dim| dim.extent).product()
}

/// Operations of at most `most` terms each, cut along the longest reduction.
fn split(op: &Op, most: i64, values: &mut Values) -> Option<Vec<Op>> {
    let (reductions, parallel): (Vec<usize>, Vec<usize>) =
        (0..op.dims.len()).partition(|&dim| op.dims[dim].is_reduction());
    let depth = reductions.into_iter().max_by_key(|&dim| op.dims[dim].extent)?;
    let extent = op.dims[depth].extent;
    let longest = most / (terms(op) / extent);
    if longest >= extent {
        return Some(vec![op.clone()]);
    }
    // Whole lines, and so whole groups of a dot product, where there is room.
    let unit = 1 << longest.min(64).checked_ilog2()?;
    let pieces = Some(ceil_div(extent, longest / unit * unit)).filter(|&pieces| pieces <= MOST_PIECES)?;
    let length = ceil_div(ceil_div(extent, unit), pieces) * unit;

    let dtype = op.body.dtype(op.accumulators[0].update);
    let shape = parallel.iter().map(|&dim| op.dims[dim].extent).collect_vec();
    let mut partial: Option<Access> = None;
    let piece = |start: i64| {
        let (mut piece, mut dims) = (op.clone(), op.dims.clone());
        dims[depth].extent = length.min(extent - start);
        let shifted = (0..dims.len()).map(|dim| Affine::dim(dim) + if dim == depth { start } else { 0 }).collect_vec();
        piece.reindex(dims, &shifted);
        if let Some(before) = partial.take() {
            piece.accumulators[0].initial = piece.body.leaf(Leaf::Load(before), dtype);
        }
        if start + length < extent {
            let value = values.push(Value::temporary(dtype, shape.iter().product()));
            let access = partial.insert(Access::new(value, shape.clone(), parallel.iter().copied().map(Affine::dim)));
            piece.stores = vec![Store::new(access.clone(), piece.body.leaf(Leaf::Reduced(0), dtype))];
        }
        piece.prune();
        normalize(&mut piece);
        piece
    };
    Some((0..extent).step_by(length as usize).map(piece).collect())
}

/// The constant that a factor adds to a narrow integer, once that is widened to `I64`.
fn widened(op: &Op, factor: &Factor) -> Option<i64> {
    let (base, offset) = split_offset(&op.body, factor.node);
    let loaded = op.body.dtype(factor.load);
    let is_narrow = loaded.is_integer() && loaded.bits() <= 16 && offset.unsigned_abs() < 1 << 16;
    (is_narrow && op.body[base] == Node::Convert(factor.load) && op.body.dtype(base) == DType::I64).then_some(offset)
}

fn largest_term(op: &Op, product: &Product) -> Option<i64> {
    let magnitude = |factor: &Factor| {
        let ((low, high), offset) = (op.body.dtype(factor.load).integer_range(), widened(op, factor)?);
        Some((low as i64 + offset).abs().max((high as i64 + offset).abs()))
    };
    Some(magnitude(&product.input)? * magnitude(&product.weights)?)
}

fn narrow(op: &mut Op, values: &Values) {
    let pattern = Pattern::of(op, values);
    let Some(Product { input, weights }) = pattern.product() else { return };
    let (Some(input_offset), Some(weight_offset)) = (widened(op, input), widened(op, weights)) else { return };
    let (initial, wide) = (op.accumulators[0].initial, op.body.leaf(Leaf::Reduced(0), DType::I64));
    let total = build(&mut op.body, |builder| {
        builder.leaf(Leaf::Reduced(0), DType::I32).convert(DType::I64) + builder.get(initial)
    });
    let [x, w] = [(input, input_offset), (weights, weight_offset)].map(|(factor, offset)| {
        let (base, constant) = (op.body.convert(factor.load, DType::I32), op.body.int(DType::I32, offset));
        if offset == 0 { base } else { op.body.binary(BinaryOp::Add, base, constant) }
    });
    let update =
        build(&mut op.body, |builder| builder.leaf(Leaf::Running(0), DType::I32) + builder.get(x) * builder.get(w));
    op.accumulators[0] = Accumulator { initial: op.body.int(DType::I32, 0), update };
    substitute(op, &[(wide, total)]);
}
