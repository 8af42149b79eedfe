//! Precomputes the parts of a body that read only constants.
//!
//! ```text
//! y[a, b] = mul(x[a, b], rsqrt(add(variance[b], 1e-5)))    becomes    y[a, b] = mul(x[a, b], factor[b])
//! ```
//!
//! No large constant grows, and no constant of a reduction: narrow weights stay narrow.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use tosa_aot_ir::linalg::{Module, Op, Values};
use tosa_aot_ir::scalar::{Node, NodeId};

use crate::tabulate::{Support, bytes_along, supports, tabulate};

/// A table of at most this many bytes may be larger than the constants that it replaces.
const SMALL_TABLE: i64 = 32 << 10;

pub fn hoist_constants(module: &mut Module) {
    module.update_ops(hoist);
}

fn hoist(op: &mut Op, values: &mut Values) {
    if op.block_terms.is_some() {
        return;
    }
    let supports = supports(op, values);
    let is_hoistable = |id: NodeId| {
        let Some(Support { dims, bytes }) = &supports[id] else { return false };
        let size = bytes_along(op, dims, op.body.dtype(id));
        let may_grow = size <= SMALL_TABLE && !dims.iter().any(|&dim| op.dims[dim].is_reduction());
        !matches!(op.body[id], Node::Leaf(_) | Node::Const(_)) && (size <= *bytes || may_grow)
    };

    // From the roots down, so that each table replaces as much as it can.
    let (mut needed, mut tables) = (FxHashSet::from_iter(op.roots()), SecondaryMap::new());
    for (id, node) in op.body.iter().rev() {
        if !needed.contains(&id) {
            continue;
        }
        let support = supports[id].as_ref().filter(|_| is_hoistable(id));
        tables[id] = support.and_then(|support| tabulate(op, id, &support.dims, values));
        if tables[id].is_none() {
            needed.extend(node.operands());
        }
    }
    if tables.values().any(Option::is_some) {
        op.rewrite(|body, id, node, dtype| body.add(tables[id].take().unwrap_or(node), dtype));
        op.prune();
    }
}
