//! Reduces the rows of a large tensor apart, or a few at a time, and then joins their results.
//!
//! No reduction is cut among tasks, so with few results, as in a global pool, one thread would read the whole tensor.
//! Rows are parallel, and can join the tasks that compute them. With many results, each vector of them would walk down
//! the whole tensor and use a line or two of each row. A few rows at a time are read as that many streams.

use std::ops::RangeInclusive;

use tosa_aot_ir::linalg::{DimId, Module, Op, Values};
use tosa_aot_lowering::partials::{combiners, split};
use tosa_aot_machine::Target;

use crate::Settings;
use crate::pattern::{FEW_ROWS, Pattern};
use crate::schedule::SHORTEST_STREAMED_ROW_BYTES;

/// A smaller tensor is reduced in about the time that one more step takes.
const FEWEST_POINTS: i64 = 1 << 14;
/// More results than this give the threads enough to share.
const MOST_RESULTS: i64 = 256;
/// The terms of a row: enough that the second operation is small beside the first.
const FEWEST_TERMS: i64 = 16;
const FEWEST_ROWS: i64 = 8;
const MOST_ROWS: i64 = 512;
/// The results of all rows together, which should stay in the first-level cache.
const MOST_PARTIALS: i64 = 4096;
/// The rows that are read side by side, from the most wanted.
const STREAMED_ROWS: [RangeInclusive<i64>; 2] = [16..=32, 8..=15];
/// `split-sums` cuts shorter ones. The partial results of a longer one take at most half the room of its operands.
const SHORTEST_LONG_DEPTH: i64 = 16 << 10;
const PART_OF_LONG_DEPTH: RangeInclusive<i64> = 256..=1024;

pub fn reduce_by_rows(module: &mut Module, settings: &Settings) -> bool {
    module.replace_ops(|op, values| {
        let combiners = combiners(op)?;
        let (outer, length) = for_long_product(op, values).or_else(|| {
            let outer = outermost_dim(op).filter(|&dim| op.dims[dim].is_reduction())?;
            Some((
                outer,
                for_few_results(op, outer, values).or_else(|| for_streams(op, outer, values, &settings.target))?,
            ))
        })?;
        Some(split(op, &combiners, outer, length, &settings.device, values).into())
    })
}

/// The depth and the terms of each part, if a product of small results has operands that are far too long for any
/// cache. Each tile of it would otherwise fetch them anew.
fn for_long_product(op: &Op, values: &Values) -> Option<(DimId, i64)> {
    let Pattern::Contraction(sum) = Pattern::of(op, values) else { return None };
    let (&[depth], results) = (&sum.depth[..], op.dims.points_of(op.dims.kept())) else { return None };
    let [rows, columns] = [&sum.rows, &sum.columns].map(|dims| op.dims.points_of(dims.iter().copied()));
    let extent = op.dims[depth].extent;
    let is_worthwhile = !values[sum.weights.access.value].is_constant()
        && !op.dims[depth].varies()
        && extent >= SHORTEST_LONG_DEPTH
        && rows > 1
        && results <= (rows + columns) * PART_OF_LONG_DEPTH.start() / 2;
    let length = PART_OF_LONG_DEPTH.filter(|_| is_worthwhile).find(|length| extent % length == 0)?;
    Some((depth, length))
}

/// The points of `outer` in each part, if threads have too few results to share.
fn for_few_results(op: &Op, outer: DimId, values: &Values) -> Option<i64> {
    let results = op.dims.points_of(op.dims.kept());
    let is_worthwhile = op.dims.points() >= FEWEST_POINTS
        && results <= MOST_RESULTS
        && matches!(Pattern::of(op, values), Pattern::General);
    let most_rows = MOST_ROWS.min(MOST_PARTIALS / results).min(op.dims.depth() / FEWEST_TERMS);
    let extent = op.dims[outer].extent;
    let rows = match op.dims[outer].varies() {
        // Nothing but 1 is known to divide it.
        true => Some(extent).filter(|rows| (FEWEST_ROWS..=op.dims.depth() / FEWEST_TERMS).contains(rows)),
        false => (FEWEST_ROWS..=most_rows).rev().find(|rows| extent % rows == 0),
    };
    is_worthwhile.then_some(extent / rows?)
}

/// The same, if the operation would walk down a tensor that no core's cache holds, and uses each element only a few times.
fn for_streams(op: &Op, outer: DimId, values: &Values, target: &Target) -> Option<i64> {
    let largest = op.loads().max_by_key(|access| access.distinct_points(&op.dims))?;
    let (value, extent) = (&values[largest.value], op.dims[outer].extent);
    let element_bytes = value.dtype.bytes() as i64;
    // Each use has partial results of its own, so the parts grow with them.
    let uses = op.dims.points() / largest.distinct_points(&op.dims);
    let is_worthwhile = !value.is_constant()
        && !op.dims[outer].varies()
        && op.dims.reductions().eq([outer])
        && op.block_terms.is_none()
        && uses <= FEW_ROWS
        && op.dims.points() / uses * element_bytes > 2 * target.l2_bytes
        && largest.position().coefficient(outer) * element_bytes >= SHORTEST_STREAMED_ROW_BYTES;
    let mut lengths = STREAMED_ROWS
        .into_iter()
        .flat_map(|rows| rows.start() * uses..=rows.end() * uses)
        .take_while(|_| is_worthwhile);
    lengths.find(|length| extent % length == 0 && extent >= 4 * length)
}

/// The dimension that takes the longest steps through the largest operand.
fn outermost_dim(op: &Op) -> Option<DimId> {
    let position = op.loads().max_by_key(|access| access.distinct_points(&op.dims))?.position();
    op.dims.ids().max_by_key(|&dim| position.coefficient(dim).abs())
}
