//! Adds 64-bit sums of narrow integers in 32 bits, as many terms at a time as cannot overflow.
//!
//! ```text
//! y = sum of i64(x) * i64(w) over k < 1000      becomes      p = i64(sum of i32(x) * i32(w) over k < 512)
//!                                                            y = p + i64(sum of i32(x) * i32(w) over the rest)
//! ```

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Accumulator, AccumulatorId, Affine, Leaf, Module, Op, Store, Values};
use tosa_aot_ir::scalar::{BinaryOp, build};
use tosa_aot_ir::{DType, ceil_div};

use crate::dataflow::substitute;
use crate::normalize::normalize;
use crate::product::{Operand, SumOfProducts};

const MOST_PARTS: i64 = 32;
/// Where there is room, parts are multiples of this many terms: whole cache lines, and whole groups of a dot product.
const PART_MULTIPLE: i64 = 64;

const SUM: AccumulatorId = AccumulatorId::FIRST;

pub(crate) fn narrow_sums(module: &mut Module) -> bool {
    module.replace_ops(|op, values| {
        let largest = largest_term(&SumOfProducts::of(op, values)?)?;
        let mut parts = split_sum(op, i64::from(i32::MAX) / largest, values)?;
        parts.iter_mut().for_each(|part| narrow(part, values));
        Some(parts)
    })
}

/// Cuts a sum along its longest reduction, into operations of at most `most_terms`. Each adds to the one before.
pub fn split_sum(op: &Op, most_terms: i64, values: &mut Values) -> Option<Vec<Op>> {
    let depth = op.dims.reductions().max_by_key(|&dim| op.dims[dim].extent)?;
    let extent = op.dims[depth].extent;
    let longest = most_terms / (op.dims.depth() / extent);
    if longest >= extent {
        return Some(vec![op.clone()]);
    }
    let unit = 1 << longest.min(PART_MULTIPLE).checked_ilog2()?;
    let count = ceil_div(extent, longest / unit * unit);
    if count > MOST_PARTS {
        return None;
    }
    let length = ceil_div(ceil_div(extent, unit), count) * unit;

    let (dtype, kept) = (op.body.dtype(op.accumulators[SUM].update), op.dims.kept().collect_vec());
    let mut partial: Option<Access> = None;
    let part = |start: i64| {
        let (mut part, mut dims, mut shifted) = (op.clone(), op.dims.clone(), op.dims.identity());
        dims[depth] = dims[depth].resized((dims[depth].size() - start).clamp(0, length));
        shifted[depth] = Affine::dim(depth) + start;
        part.reindex(dims, &shifted);
        let reduced = part.body.leaf(Leaf::Reduced(SUM), dtype);
        let mut total = reduced;
        if let Some(before) = partial.take() {
            let before = part.body.leaf(Leaf::Load(before), dtype);
            // Floats are summed apart, so that their total does not drift.
            if dtype.is_float() {
                part.accumulators[SUM].initial = part.body.float(dtype, -0.0);
                total = part.body.binary(BinaryOp::Add, reduced, before);
            } else {
                part.accumulators[SUM].initial = before;
            }
        }
        if start + length < extent {
            let value = values.add_temporary(dtype, op.dims.points_of(op.dims.kept()));
            let access = partial.insert(Access::along(value, &op.dims, &kept));
            part.stores = vec![Store::new(access.clone(), reduced)];
        }
        substitute(&mut part, &[(reduced, total)]);
        normalize(&mut part);
        part
    };
    Some((0..extent).step_by(length as usize).map(part).collect())
}

/// The greatest magnitude of a product, if the sum is in 64 bits and both operands are narrow.
fn largest_term(sum: &SumOfProducts) -> Option<i64> {
    let magnitude = |operand: &Operand| {
        let offset = operand.narrow_offset().filter(|offset| offset.unsigned_abs() < 1 << 16)?;
        let (low, high) = operand.stored.integer_range();
        Some((low as i64 + offset).abs().max((high as i64 + offset).abs()))
    };
    if sum.dtype != DType::I64 {
        return None;
    }
    Some(magnitude(&sum.input)? * magnitude(&sum.weights)?)
}

fn narrow(op: &mut Op, values: &Values) {
    let Some(sum) = SumOfProducts::of(op, values).filter(|sum| largest_term(sum).is_some()) else { return };
    let (initial, wide) = (op.accumulators[SUM].initial, op.body.leaf(Leaf::Reduced(SUM), DType::I64));
    let total = build(&mut op.body, |builder| {
        builder.leaf(Leaf::Reduced(SUM), DType::I32).convert(DType::I64) + builder.get(initial)
    });
    let update = build(&mut op.body, |builder| {
        let [x, w] = sum.operands().map(|operand| {
            let widened = builder.get(operand.load).convert(DType::I32);
            operand.narrow_offset().filter(|&offset| offset != 0).map_or(widened, |offset| widened + offset)
        });
        builder.leaf(Leaf::Running(SUM), DType::I32) + x * w
    });
    op.accumulators[SUM] = Accumulator { initial: op.body.int(DType::I32, 0), update };
    substitute(op, &[(wide, total)]);
}
