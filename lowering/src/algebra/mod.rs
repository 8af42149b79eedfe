//! Shortens bodies by the laws of arithmetic and the ranges of their values.
//!
//! ```text
//! r = sum of x * w; y = min(max(max((r - mean) * gain + shift, 0) * 1, 0), 6)
//!     becomes      r = sum of x * w; y = min(max(r * scale + offset, 0), 6)
//! ```

mod epilogue;
mod rules;
#[cfg(test)]
mod tests;

use tosa_aot_ir::linalg::{Function, Module, ops_mut};
use tosa_aot_ir::scalar::build;

use crate::compressed::Decoder;
use crate::interval::{Rebuilt, StoredRanges};

/// Integers keep every bit. Floats change only in powers, in a Mish, and where the constants after a sum of products
/// merge.
pub fn simplify(module: &mut Module) {
    for Function { values, body, .. } in &mut module.functions {
        let mut stored = StoredRanges::default();
        for op in ops_mut(body) {
            let ranges = stored.ranges(op, values, None);
            stored.record(op, values, None, &ranges);
            // It is never run, and must still be recognized when its weights are packed.
            if Decoder::of(op, values).is_some() {
                continue;
            }
            let mut rules = rules::Rules { ranges: Rebuilt::new(&ranges) };
            op.rewrite(|body, old, node, dtype| {
                let new = build(body, |builder| rules.apply(builder.add(node, dtype)));
                rules.ranges.inherit(body, new, old);
                new
            });
            op.prune();
            epilogue::fold(op, values);
        }
    }
}
