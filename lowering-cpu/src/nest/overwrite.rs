//! When a nest may store its result over one of its operands.

use itertools::Itertools;
use tosa_aot_ir::linalg::ValueId;
use tosa_aot_ir::scalar::Node;

use super::{Leaf, Nest, ReferenceId};

impl Nest {
    /// Pairs of the only result and an operand whose elements are each loaded just for the store to the same position.
    pub fn overwritable(&self) -> Vec<(ValueId, ValueId)> {
        let Ok(result) = self.stored().map(|reference| reference.base).all_equal_value() else { return Vec::new() };
        if self.reads_own_result
            || self.dims.has_sequential()
            || self.stores.iter().any(|store| store.is_data_dependent())
        {
            return Vec::new();
        }
        let is_consumed = |&operand: &ValueId| {
            let mut loads = self.references.iter().filter(|(_, reference)| reference.base == operand);
            loads.all(|(load, _)| self.feeds_own_position(load))
        };
        let operands = self.loaded().map(|reference| reference.base).unique();
        operands.filter(is_consumed).map(|operand| (result, operand)).collect()
    }

    /// Whether a load comes before the store to its position.
    fn feeds_own_position(&self, load: ReferenceId) -> bool {
        let read = &self.references[load];
        let store = self.stores.iter().find(|store| {
            let written = &self.references[store.access];
            (&written.position, written.element_bytes) == (&read.position, read.element_bytes)
        });
        let Some(store) = store.filter(|_| !read.is_displaced) else { return false };
        let is_load = |(_, node): &(_, &Node<Leaf>)| node.leaf() == Some(&Leaf::Load(load));
        self.body.needed_by([store.value]).filter(is_load).count() == self.body.iter().filter(is_load).count()
    }
}
