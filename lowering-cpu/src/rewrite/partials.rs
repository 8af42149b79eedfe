//! Reduces the rows of a large tensor apart, where it has few results, as in a global pool.
//!
//! No reduction is cut among tasks, so one thread would read the whole tensor. Rows are parallel, and can join the
//! tasks that compute them.

use tosa_aot_ir::linalg::{DimId, Module, Op};
use tosa_aot_lowering::Device;
use tosa_aot_lowering::partials::{combiners, split};

use crate::pattern::Pattern;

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

pub fn reduce_by_rows(module: &mut Module, device: &Device) -> bool {
    module.replace_ops(|op, values| {
        let combiners = combiners(op)?;
        let outer = outermost_dim(op).filter(|&dim| op.dims[dim].is_reduction())?;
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
        let length = extent / rows?;
        is_worthwhile.then(|| split(op, &combiners, outer, length, device, values).into())
    })
}

/// The dimension that takes the longest steps through the largest operand.
fn outermost_dim(op: &Op) -> Option<DimId> {
    let position = op.loads().max_by_key(|access| access.distinct_points(&op.dims))?.position();
    op.dims.ids().max_by_key(|&dim| position.coefficient(dim).abs())
}
