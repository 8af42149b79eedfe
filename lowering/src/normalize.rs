//! Drops dimensions of one point, and fills that no index reaches.
//!
//! ```text
//! for a<1 b<8: y[a, b] = x[a, b else 0]      becomes      for a<8: y[0, a] = x[0, a]
//! ```

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Module, Op};

pub(crate) fn normalize_all(module: &mut Module) {
    module.update_ops(|op, _| normalize(op));
}

/// Also for passes that make operations, to keep them normalized.
pub fn normalize(op: &mut Op) {
    let (dims, replacements) = op.dims.select(&op.dims.ids().filter(|&dim| op.dims[dim].extent != 1).collect_vec());
    op.reindex(dims.clone(), &replacements);
    op.map_accesses(|access| Access { fill: access.fill.filter(|_| access.overruns(&dims)), ..access.clone() });
}
