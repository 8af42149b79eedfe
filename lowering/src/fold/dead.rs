//! Removes the stores of temporaries that nothing reads, and lets go of constants that nothing reads.

use cranelift_entity::EntitySet;
use tosa_aot_ir::linalg::{Block, Effects, Function, Item, Module, Store, ValueId, Values};

pub fn remove_dead(module: &mut Module) {
    for Function { values, body, .. } in &mut module.functions {
        let mut read = EntitySet::new();
        remove_in_block(body, values, &mut read);
        for id in values.keys() {
            if values[id].is_constant() && !read.contains(id) {
                values.release(id);
            }
        }
    }
}

/// Walks backwards, so that `read` holds every reader of a temporary by the time its writers are met.
fn remove_in_block(block: &mut Block, values: &Values, read: &mut EntitySet<ValueId>) {
    block.reverse();
    block.retain_mut(|item| {
        let Item::Op(op) = item else {
            read.extend(item.condition());
            item.blocks_mut().rev().for_each(|inner| remove_in_block(inner, values, read));
            return true;
        };
        let stores = op.stores.len();
        let is_needed = |store: &Store| !values[store.access.value].is_temporary() || read.contains(store.access.value);
        // A scatter into several tensors may compute one from what it has stored in another.
        if !(op.stores.iter().any(is_needed) && op.reads_own_result()) {
            op.stores.retain(is_needed);
        }
        if op.stores.is_empty() {
            return false;
        }
        if op.stores.len() < stores {
            op.prune();
        }
        read.extend(op.reads());
        true
    });
    block.reverse();
}
