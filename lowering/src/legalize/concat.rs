//! Concatenation: a copy for each operand, or for each distinct one where there are many.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::Affine;
use tosa_aot_ir::{Scalar, Size, ValueType, shape};

use super::arithmetic::index_type;
use super::builder::{FunctionBuilder, View};
use super::movement;

/// Up to this many parts keep a copy each, since fusion can absorb those.
const FEW_PARTS: usize = 64;
/// A table with so many entries for each part takes about the compiler's memory that their copies would.
const MOST_ENTRIES_PER_PART: i64 = 256;

pub(super) fn concat(builder: &mut FunctionBuilder, axis: usize, inputs: &[View], ty: &ValueType) -> View {
    if inputs.len() <= FEW_PARTS || inputs.iter().any(|input| input.ty.varies()) {
        return copy_each(builder, axis, inputs, ty.shape.clone());
    }
    let filled = inputs.iter().filter(|input| input.fixed_shape()[axis] > 0).collect_vec();
    let runs = filled.iter().copied().dedup_by_with_count(|a, b| a.value == b.value).collect_vec();
    let distinct = filled.iter().copied().unique_by(|input| input.value).cloned().collect_vec();
    let unit = distinct.iter().map(|input| input.fixed_shape()[axis]).fold(0, greatest_common_divisor);
    let repeats_often = runs.len() > FEW_PARTS.max(2 * distinct.len());
    if repeats_often && ty.shape[axis].most() / unit <= MOST_ENTRIES_PER_PART * runs.len() as i64 {
        return gather_parts(builder, axis, &filled, &distinct, unit).relabeled(ty.shape.clone());
    }
    let repeated = |(count, input): (usize, &View)| {
        if count == 1 {
            return input.clone();
        }
        let (mut multiples, mut shape) = (vec![Size::ONE; ty.rank()], input.shape().to_vec());
        multiples[axis] *= count as i64;
        shape[axis] *= count as i64;
        movement::tile(builder, &multiples, input).relabeled(shape)
    };
    let parts = runs.into_iter().map(repeated).collect_vec();
    copy_each(builder, axis, &parts, ty.shape.clone())
}

/// `shape` is that of the result, but along the axis.
fn copy_each(builder: &mut FunctionBuilder, axis: usize, parts: &[View], mut shape: Vec<Size>) -> View {
    shape[axis] = parts.iter().map(|part| part.shape()[axis]).sum();
    let mut start = vec![Size::ZERO; shape.len()];
    let result = builder.temporary(ValueType::new(parts[0].dtype(), shape));
    for part in parts {
        builder.place(&result, &start, part);
        start[axis] += part.shape()[axis];
    }
    result
}

/// Joins the `distinct` parts, and fetches each `unit` of the axis from there by a table.
fn gather_parts(builder: &mut FunctionBuilder, axis: usize, parts: &[&View], distinct: &[View], unit: i64) -> View {
    let joined = copy_each(builder, axis, distinct, distinct[0].shape().to_vec());
    let [outer, inner] =
        [&joined.fixed_shape()[..axis], &joined.fixed_shape()[axis + 1..]].map(|axes| axes.iter().product::<i64>());
    let (mut spans, mut end) = (FxHashMap::default(), 0);
    for part in distinct {
        let start = end;
        end += part.fixed_shape()[axis] / unit;
        spans.insert(part.value, start..end);
    }
    let (width, dtype) = (unit * inner, index_type(joined.ty.most_elements()));
    let units = parts.iter().flat_map(|part| spans[&part.value].clone());
    let table = builder.table(dtype, units.map(|position| Scalar::int(dtype, position * width)));

    let draft = builder.draft(shape![outer, table.ty.most_elements(), width]);
    let index = [Affine::nth(0), Affine::constant(0), Affine::nth(2)];
    let element = draft.gather(&joined.relabeled([outer, end, width]), index, draft.load(&table, [Affine::nth(1)]));
    builder.emit(&draft, element)
}

fn greatest_common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
