//! Makes two dispatches of a long reduction with few results, so that many workgroups can share it.
//!
//! The parts are joined in a fixed order. Atomic sums would spare a dispatch, but give other bits in each call.

use tosa_aot_ir::linalg::Module;
use tosa_aot_lowering::Device;
use tosa_aot_lowering::partials::{combiners, split};
use tosa_aot_lowering::product::SumOfProducts;

/// About the cores of a large GPU.
const WANTED_GROUPS: i64 = 128;

/// What keeps one workgroup busy for longer than a dispatch takes to start.
struct Share {
    results: i64,
    depth: i64,
}

const OF_PRODUCT: Share = Share { results: 1024, depth: 1024 };
const OF_REDUCTION: Share = Share { results: 1, depth: 16_384 };

pub fn split_depth(module: &mut Module, device: &Device) -> bool {
    module.replace_ops(|op, values| {
        let is_tiled = SumOfProducts::of(op, values).is_some_and(|sum| !sum.columns.is_empty());
        let share = if is_tiled { OF_PRODUCT } else { OF_REDUCTION };
        let groups = (op.dims.points_of(op.dims.kept()) / share.results).max(1);
        let most_parts = (WANTED_GROUPS / groups).min(op.dims.depth() / share.depth);
        let cuts = op.dims.reductions().rev().filter(|&dim| !op.dims[dim].varies()).filter_map(|dim| {
            let parts = (2..=most_parts).rev().find(|parts| op.dims[dim].extent % parts == 0)?;
            Some((dim, parts))
        });
        let (dim, parts) = cuts.max_by_key(|&(_, parts)| parts)?;
        Some(split(op, &combiners(op)?, dim, op.dims[dim].extent / parts, device, values).into())
    })
}
