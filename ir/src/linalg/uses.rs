//! Which operations read and write each value.

use std::ops::Index;

use cranelift_entity::{EntityRef, SecondaryMap};
use itertools::Itertools;

use super::{Item, Op, OpId, ValueId};

/// What some work does to values.
pub trait Effects {
    /// The value of each load.
    fn reads(&self) -> impl Iterator<Item = ValueId>;
    /// The value of each store.
    fn writes(&self) -> impl Iterator<Item = ValueId>;
}

impl Effects for Op {
    fn reads(&self) -> impl Iterator<Item = ValueId> {
        self.loads().map(|access| access.value)
    }

    fn writes(&self) -> impl Iterator<Item = ValueId> {
        self.stores.iter().map(|store| store.access.value)
    }
}

/// With all that lies within it, and the conditions that it tests.
impl<Work: Effects> Effects for Item<Work> {
    fn reads(&self) -> impl Iterator<Item = ValueId> {
        self.walk().flat_map(|item| item.as_op().into_iter().flat_map(Work::reads).chain(item.condition()))
    }

    fn writes(&self) -> impl Iterator<Item = ValueId> {
        self.walk().filter_map(Item::as_op).flat_map(Work::writes)
    }
}

/// The def-use chains of a block. `Id` numbers its operations in written order.
pub struct Uses<Id: Clone = OpId>(SecondaryMap<ValueId, ValueUses<Id>>);

#[derive(Clone)]
pub struct ValueUses<Id = OpId> {
    /// Each once, in rising order.
    pub readers: Vec<Id>,
    /// The operation of each store, in rising order.
    pub stores: Vec<Id>,
    /// Whether a branch or a loop has it as its condition, or a size is measured from it.
    pub is_tested: bool,
}

impl<Id: EntityRef + Ord> Uses<Id> {
    pub fn of<Work: Effects>(block: &[Item<Work>]) -> Self {
        Self::through(block, |work| work)
    }

    /// For a block that only names its work.
    pub fn through<'a, Name, Work: Effects + 'a>(block: &'a [Item<Name>], work: impl Fn(&'a Name) -> &'a Work) -> Self {
        let unused = ValueUses { readers: Vec::new(), stores: Vec::new(), is_tested: false };
        let mut uses = SecondaryMap::with_default(unused);
        for condition in block.iter().flat_map(Item::walk).filter_map(Item::condition) {
            uses[condition].is_tested = true;
        }
        for (number, work) in super::ops(block).map(work).enumerate() {
            let id = Id::new(number);
            for value in work.reads() {
                if uses[value].readers.last() != Some(&id) {
                    uses[value].readers.push(id);
                }
            }
            work.writes().for_each(|value| uses[value].stores.push(id));
        }
        Self(uses)
    }
}

impl<Id: Copy + Ord> ValueUses<Id> {
    /// Whether more than one operation writes it.
    pub fn has_several_writers(&self) -> bool {
        self.stores.first() != self.stores.last()
    }

    /// The operations that read or write it, each once, in rising order.
    pub fn users(&self) -> impl Iterator<Item = Id> + '_ {
        self.readers.iter().merge(&self.stores).copied().dedup()
    }
}

impl<Id: Clone> Index<ValueId> for Uses<Id> {
    type Output = ValueUses<Id>;

    fn index(&self, value: ValueId) -> &ValueUses<Id> {
        &self.0[value]
    }
}
