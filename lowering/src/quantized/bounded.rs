//! Rewrites the operations of a function side by side, each by the ranges of its nodes.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rayon::prelude::*;
use tosa_aot_ir::Tensor;
use tosa_aot_ir::linalg::{Access, DimId, Function, Op, ValueId, Values, ops_mut};

use crate::interval::{Channels, StoredRanges};

/// So many operations have their ranges in memory together.
const OPERATIONS_AT_ONCE: usize = 256;

/// What the rewrite of one operation knows, and what it adds to its function.
pub(super) struct Bounded<'a> {
    /// Those of the nodes that the operation had at first, along `dim`.
    pub ranges: &'a [Channels],
    pub dim: Option<DimId>,
    pub values: &'a Values,
    added: &'a mut Vec<Tensor>,
}

impl Bounded<'_> {
    /// The constant is not among [`Self::values`] until the rewrite has ended.
    pub fn add_constant(&mut self, tensor: Tensor) -> ValueId {
        self.added.push(tensor);
        ValueId::new(self.values.len() + self.added.len() - 1)
    }
}

/// `rewrite` must not change what an operation stores. It tells whether it did anything, and so does this.
pub(super) fn rewrite_bounded(
    Function { values, body, .. }: &mut Function,
    channel: fn(&Op) -> Option<DimId>,
    rewrite: impl Fn(&mut Op, Bounded) -> bool + Sync,
) -> bool {
    let (mut stored, mut has_changed) = (StoredRanges::default(), false);
    for ops in ops_mut(body).collect_vec().chunks_mut(OPERATIONS_AT_ONCE) {
        let bounded = ops.iter_mut().map(|op| {
            let dim = channel(op);
            let ranges = stored.ranges(op, values, dim);
            stored.record(op, values, dim, &ranges);
            (op, dim, ranges)
        });
        let rewritten = bounded.collect_vec().into_par_iter().with_max_len(1).map(|(op, dim, ranges)| {
            let mut added = Vec::new();
            rewrite(op, Bounded { ranges: &ranges, dim, values, added: &mut added }).then_some((op, added))
        });
        let (rewritten, known): (Vec<_>, _) = (rewritten.flatten().collect(), values.len());
        has_changed |= !rewritten.is_empty();
        for (op, added) in rewritten.into_iter().filter(|(_, added)| !added.is_empty()) {
            let added = added.into_iter().map(|tensor| values.add_constant(tensor)).collect_vec();
            let renamed = |value: ValueId| value.index().checked_sub(known).map_or(value, |number| added[number]);
            op.map_accesses(|access| Access { value: renamed(access.value), ..access.clone() });
        }
    }
    has_changed
}
