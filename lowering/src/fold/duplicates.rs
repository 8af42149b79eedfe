//! Merges operations that compute the same from the same values. Equal constants count as the same value.

use cranelift_entity::{EntityRef, SecondaryMap};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tosa_aot_ir::linalg::{Access, Block, Effects, Function, Item, Module, Op, Store, Uses, ValueId, Values};

pub fn merge_duplicates(module: &mut Module) {
    for Function { values, body, .. } in &mut module.functions {
        let (mut firsts, mut renamed) = (FxHashMap::default(), FxHashMap::default());
        for (id, weight) in values.iter().filter_map(|(id, value)| Some((id, value.weight()?))) {
            let first = *firsts.entry(weight).or_insert(id);
            if first != id {
                renamed.insert(id, first);
            }
        }
        Merger {
            values,
            uses: Uses::of(body),
            stores_so_far: SecondaryMap::new(),
            renamed,
            available: IndexMap::default(),
        }
        .block(body);
    }
}

struct Merger<'a> {
    values: &'a Values,
    uses: Uses,
    stores_so_far: SecondaryMap<ValueId, usize>,
    renamed: FxHashMap<ValueId, ValueId>,
    /// The operations that have surely run, without their origins and results, and those results.
    available: IndexMap<Op, Vec<ValueId>, FxBuildHasher>,
}

impl Merger<'_> {
    fn block(&mut self, block: &mut Block) {
        let outer = self.available.len();
        block.retain_mut(|item| {
            if let Item::Op(op) = item {
                return self.is_new(op);
            }
            item.blocks_mut().for_each(|inner| self.block(inner));
            if let Some(condition) = item.condition_mut() {
                *condition = self.current(*condition);
            }
            true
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
        let is_own = |id| self.values[id].is_temporary() && !self.uses[id].has_several_writers();
        // A concatenation may be read before its last part is written, and holds more by the time it is read again.
        let is_final = |id| !self.values[id].is_mutable() && self.stores_so_far[id] == self.uses[id].stores.len();
        let may_merge = op.writes().all(is_own) && op.reads().all(is_final);
        op.writes().for_each(|id| self.stores_so_far[id] += 1);
        if !may_merge {
            return true;
        }
        let mut key = Op { origins: Vec::new(), ..op.clone() };
        // Each result goes by the number of its first store.
        for Store { access, .. } in &mut key.stores {
            access.value = ValueId::new(op.writes().position(|own| own == access.value).expect("a result"));
        }
        let results = self.available.entry(key).or_insert_with(|| op.writes().collect());
        let is_new = op.writes().eq(results.iter().copied());
        if !is_new {
            self.renamed.extend(op.writes().zip(results.iter().copied()));
        }
        is_new
    }
}
