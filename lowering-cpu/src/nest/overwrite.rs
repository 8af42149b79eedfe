//! When a nest may store its result over one of its operands.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use tosa_aot_ir::linalg::{DimKind, ValueId};

use super::{Leaf, Nest};

impl Nest {
    /// Pairs of the only result and an operand whose elements are each loaded just for the store to the same position.
    pub fn overwritable(&self) -> impl Iterator<Item = (ValueId, ValueId)> + '_ {
        let is_regular = !self.reads_own_result
            && self.dims.iter().all(|dim| dim.kind != DimKind::Sequential)
            && self.stores.iter().all(|store| store.displacement.is_none() && store.condition.is_none());
        let result = self.stored().map(|reference| reference.value).all_equal_value().ok().filter(|_| is_regular);
        let is_consumed = |operand: ValueId| {
            let mut loads = (0..self.references.len()).filter(|&load| self.references[load].value == operand);
            loads.all(|load| self.feeds_own_position(load))
        };
        let operands = self.loaded().map(|reference| reference.value).unique();
        operands.filter_map(move |operand| Some((result?, operand)).filter(|_| is_consumed(operand)))
    }

    fn feeds_own_position(&self, load: usize) -> bool {
        let read = &self.references[load];
        let Some(store) = self.stores.iter().find(|store| {
            let written = &self.references[store.reference];
            (&written.position, written.element_bytes) == (&read.position, read.element_bytes)
        }) else {
            return false;
        };
        let needed = self.body.reachable([store.value]);
        let mut nodes = self.body.iter().filter(|(_, node)| node.leaf() == Some(&Leaf::Load(load)));
        !read.is_displaced && nodes.all(|(id, _)| needed[id.index()])
    }
}
