//! Removes the stores of temporaries that nothing reads, and lets go of constants that nothing reads.

use cranelift_entity::EntitySet;
use tosa_aot_ir::linalg::{Block, Function, Item, Storage, ValueId, Values};

pub(super) fn remove(function: &mut Function) {
    let mut read = EntitySet::new();
    sweep(&mut function.body, &function.values, &mut read);
    for (id, value) in &mut function.values {
        if value.as_constant().is_some() && !read.contains(id) {
            value.storage = Storage::Temporary;
        }
    }
}

/// Walks backwards, so that `read` holds every reader of a temporary by the time its writers are met.
fn sweep(block: &mut Block, values: &Values, read: &mut EntitySet<ValueId>) {
    block.reverse();
    block.retain_mut(|item| match item {
        Item::Op(op) => {
            let stores = op.stores.len();
            let is_live = |id| values[id].storage != Storage::Temporary || read.contains(id);
            op.stores.retain(|store| is_live(store.access.value));
            if op.stores.is_empty() {
                return false;
            }
            if op.stores.len() < stores {
                op.prune();
            }
            read.extend(op.loads().map(|access| access.value));
            true
        }
        Item::If { condition, then_block: first, else_block: second }
        | Item::While { head: first, condition, body: second } => {
            read.insert(*condition);
            sweep(second, values, read);
            sweep(first, values, read);
            true
        }
    });
    block.reverse();
}
