//! Shortens bodies by the laws of arithmetic and the ranges of their values.
//!
//! ```text
//! r = sum of x * w; y = min(max(max((r - mean) * gain + shift, 0) * 1, 0), 6)
//!     becomes      r = bias + sum of x * scaled; y = min(max(r, 0), 6)
//! ```

mod epilogue;
mod rules;
#[cfg(test)]
mod tests;

use tosa_aot_ir::linalg::{Function, replace_ops};

use crate::range::{Known, Rebuilt};
use tosa_aot_ir::scalar::build;

/// Integers keep every bit. Floats change only where constants are folded into a sum of products.
pub fn simplify(function: &mut Function) {
    let mut known = Known::default();
    replace_ops(&mut function.body, &mut |mut op| {
        let ranges = known.ranges(&op, &function.values, None);
        known.record(&op, &function.values, None, &ranges);
        let mut rules = rules::Rules { ranges: Rebuilt::new(&ranges) };
        op.rewrite(|body, old, node, dtype| {
            let new = build(body, |builder| rules.apply(builder.add(node, dtype)));
            rules.ranges.inherit(body, new, old);
            new
        });
        op.prune();
        epilogue::fold(&mut op, &mut function.values);
        vec![op]
    });
}
