//! Prepares a matrix product for Winograd's inner product of 1968, which trades a multiplication for two additions.
//! That pays on a core whose adders would otherwise stand idle.
//!
//! ```text
//! x0 * w0 + x1 * w1      is      (x0 + w1) * (x1 + w0) - x0 * x1 - w0 * w1
//! ```
//!
//! The last two products are the *excess* of the *crossed* pair. That of a row of the input is summed once for all
//! columns, and that of a column of the weights while compiling. Their negatives are the *corrections*. Inputs and
//! weights are added to each other, so both are first scaled to a like size, by powers of two:
//!
//! ```text
//! size[m]    = a power of two near the mean of |x[m, ..]|
//! x'[m, k]   = x[m, k] / size[m]
//! row[m, ..] = the correction for x'[m, ..], and its margin
//! y[m, n]    = epilogue((sum of x'[m, k] * w'[k, n]) * size of column n * size[m])
//! ```
//!
//! The last operation is still a plain sum, which [offers](tosa_aot_ir::scalar::Body::as_crossing) its corrections
//! wherever a row's margin shows that the [error stays within bounds](bound). The emitter does the crossing.

mod bound;
mod columns;
mod matrix;
mod product;
mod rows;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tosa_aot_ir::linalg::{Module, WeightPart};
use tosa_aot_lowering::remarks::{Declined, Remarks, require};
use tosa_aot_lowering::{merge_duplicates, remove_dead};

use self::columns::Columns;
use self::matrix::Matrix;
use self::product::Product;
use crate::Settings;

pub use self::bound::{CROSSED_SHARE, STEPS_IN_A_GROUP, groups_in_a_block};

pub fn cross_pairs(module: &mut Module, settings: &Settings, remarks: &mut Remarks) -> bool {
    if !settings.target.has_own_adders || !settings.float_winograd {
        return false;
    }
    let scaled = weights_to_scale(module);
    let mut prepared = FxHashMap::<Matrix, Result<Columns, Declined>>::default();
    let has_changed = module.replace_ops(|op, values| {
        let rewritten = Product::of(op, values)?.and_then(|product| {
            let is_scaled = scaled.contains(&product.matrix.part);
            require(product.gains || is_scaled, "it has few rows")?;
            let columns = prepared
                .entry(product.matrix.clone())
                .or_insert_with_key(|matrix| Columns::new(matrix, is_scaled, product.tensor(values), values.pool()));
            Ok(product.operations(columns.as_ref().map_err(|&reason| reason)?, values))
        });
        rewritten.map_err(|reason| remarks.decline(op.origins.first(), "not computed with crossed pairs", reason)).ok()
    });
    if has_changed {
        // Attention's queries, keys and values come from the same rows.
        merge_duplicates(module);
        remove_dead(module);
    }
    has_changed
}

/// Those that some product gains from, and that all their readers can take scaled. They are then still stored once.
fn weights_to_scale(module: &Module) -> FxHashSet<WeightPart> {
    let readers = module.weight_readers().into_iter().filter_map(|(part, readers)| {
        let products = readers.into_iter().map(|(op, values)| Product::of(op, values)?.ok());
        let products: Vec<Product> = products.collect::<Option<_>>()?;
        let are_alike = products.iter().map(|own| &own.matrix).all_equal() && products[0].matrix.part == part;
        (are_alike && products.iter().any(|own| own.gains)).then_some(part)
    });
    readers.collect()
}
