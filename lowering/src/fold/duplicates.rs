//! Merges equal small constants, and operations that compute the same from the same values.

use cranelift_entity::{EntityRef, SecondaryMap};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tosa_aot_ir::linalg::{Access, Block, Function, Item, Op, Storage, ValueId, Values};

use super::{count_stores, stored};

/// Larger constants are seldom equal, and would cost a pass over all the weights to compare.
const LARGEST_COMPARED: usize = 16 << 10;

pub fn merge(function: &mut Function) {
    let (values, stores) = (&function.values, count_stores(&function.body));
    let mut merger = Merger { values, stores, renamed: FxHashMap::default(), available: IndexMap::default() };
    let mut firsts = FxHashMap::default();
    for (id, value) in values {
        if let Some(tensor) = value.as_constant().filter(|tensor| tensor.data.len() <= LARGEST_COMPARED) {
            let first = *firsts.entry((value.dtype, value.elements, &tensor.data[..])).or_insert(id);
            merger.renamed.extend((first != id).then_some((id, first)));
        }
    }
    merger.block(&mut function.body);
}

struct Merger<'a> {
    values: &'a Values,
    stores: SecondaryMap<ValueId, u32>,
    renamed: FxHashMap<ValueId, ValueId>,
    /// The operations that have surely run, without their origins and results, and those results.
    available: IndexMap<Op, Vec<ValueId>, FxBuildHasher>,
}

impl Merger<'_> {
    fn block(&mut self, block: &mut Block) {
        let outer = self.available.len();
        block.retain_mut(|item| match item {
            Item::Op(op) => self.is_new(op),
            Item::If { condition, then_block: first, else_block: second }
            | Item::While { head: first, condition, body: second } => {
                self.block(first);
                self.block(second);
                *condition = self.current(*condition);
                true
            }
        });
        self.available.truncate(outer);
    }

    fn current(&self, id: ValueId) -> ValueId {
        *self.renamed.get(&id).unwrap_or(&id)
    }

    fn is_new(&mut self, op: &mut Op) -> bool {
        if op.loads().any(|access| self.renamed.contains_key(&access.value)) {
            op.map_accesses(|access| Access { value: self.current(access.value), ..access.clone() });
        }
        let is_own = |id| self.values[id].storage == Storage::Temporary && self.stores[id] == 1;
        if !stored(op).all(is_own) || op.loads().any(|access| self.values[access.value].is_mutable()) {
            return true;
        }
        let mut key = Op { origins: Vec::new(), ..op.clone() };
        key.stores.iter_mut().for_each(|store| store.access.value = ValueId::new(0));
        let results = self.available.entry(key).or_insert_with(|| stored(op).collect());
        let is_new = stored(op).eq(results.iter().copied());
        if !is_new {
            self.renamed.extend(stored(op).zip(results.iter().copied()));
        }
        is_new
    }
}
