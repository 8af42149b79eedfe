//! Does at compile time what needs no input, and drops work that is repeated or unused.

mod constants;
mod dead;
mod duplicates;
mod hoist;

pub use duplicates::merge as merge_duplicates;
pub use hoist::hoist_constants;
pub(crate) use hoist::{supports, tabulate};
use tosa_aot_ir::linalg::{Block, Function, Item, Op, ValueId, for_each_op};

use cranelift_entity::SecondaryMap;

/// Folds constants, merges equal operations and removes dead ones. Afterwards nothing loads a splat.
///
/// A plain copy of a constant stays if it is large or broadcasts, since fusion can make it part of an access for free.
pub fn fold(function: &mut Function) {
    constants::fold(function, constants::Copies::Keep);
    duplicates::merge(function);
    dead::remove(function);
}

/// Folds constants again, now with the copies that fusion has not absorbed.
pub fn fold_copies(function: &mut Function) {
    constants::fold(function, constants::Copies::Fold);
    dead::remove(function);
}

/// For each value, how many stores write it.
fn count_stores(block: &Block) -> SecondaryMap<ValueId, u32> {
    let mut counts = SecondaryMap::new();
    for_each_op(block, &mut |op| op.stores.iter().for_each(|store| counts[store.access.value] += 1));
    counts
}

/// Calls `visit` for each load, and for each branch or loop on a value.
fn for_each_read(block: &Block, visit: &mut impl FnMut(ValueId)) {
    for item in block {
        match item {
            Item::Op(op) => op.loads().for_each(|access| visit(access.value)),
            Item::If { condition, then_block: first, else_block: second }
            | Item::While { head: first, condition, body: second } => {
                visit(*condition);
                for_each_read(first, visit);
                for_each_read(second, visit);
            }
        }
    }
}

fn stored(op: &Op) -> impl Iterator<Item = ValueId> + '_ {
    op.stores.iter().map(|store| store.access.value)
}
