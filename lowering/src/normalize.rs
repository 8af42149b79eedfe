//! Drops dimensions of one point, and the ends and fills that no index reaches.
//!
//! ```text
//! for a<1 b<8: y[a, b] = x[a, b else 0]      becomes      for a<8: y[0, a] = x[0, a]
//! ```

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Op};

/// Fusion does this to every operation. A later pass does it to those that it makes.
pub fn normalize(op: &mut Op) {
    let (dims, replacements) = op.dims.select(&op.dims.ids().filter(|&dim| !op.dims[dim].is_unit()).collect_vec());
    op.reindex(dims.clone(), &replacements);
    op.map_accesses(|access| {
        let mut access = Access { ends: access.ends.iter().unique().cloned().collect(), ..access.clone() };
        access.ends.retain(|end| end.may_be_passed(&dims));
        Access { fill: access.fill.filter(|_| access.overruns(&dims)), ..access }
    });
}
