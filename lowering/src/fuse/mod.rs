//! Merges the bodies of operations, so that values between them never reach memory.
//!
//! ```text
//! t = transpose(x); c = conv(t, w); y = max(c + b, 0)      becomes      y = max(conv(x[transposed], w) + b, 0)
//! ```

mod epilogue;
mod inline;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tosa_aot_ir::linalg::{Block, Effects, Function, Item, Module, Op, Uses, ValueId, Values};

use self::inline::Policy;
use crate::Device;
use crate::normalize::normalize;
use crate::remarks::{Declined, Remarks, require};
use crate::updates::Updates;

/// Bodies stop growing here, which keeps fusion linear.
const MOST_NODES: usize = 320;

pub fn fuse(module: &mut Module, device: &Device, remarks: &mut Remarks) {
    for Function { values, body, .. } in &mut module.functions {
        let surroundings = Surroundings { values, uses: Uses::of(body), updates: Updates::of(body), device };
        fuse_block(body, &surroundings, remarks);
    }
}

/// What is known of the whole function, from before fusion.
struct Surroundings<'a> {
    values: &'a Values,
    uses: Uses,
    updates: Updates,
    device: &'a Device,
}

fn fuse_block(block: &mut Block, surroundings: &Surroundings, remarks: &mut Remarks) {
    for inner in block.iter_mut().flat_map(Item::blocks_mut) {
        fuse_block(inner, surroundings, remarks);
    }
    let ops = block.iter_mut().map(|item| if let Item::Op(op) = item { Some(std::mem::take(op)) } else { None });
    let mut fuser = Fuser::new(ops.collect(), surroundings);
    let slots = 0..fuser.ops.len();

    slots.clone().for_each(|slot| fuser.inline(slot, Policy::Copies));
    // Consumers first, so that the two sides of a diamond have met by the time its top is reached.
    slots.clone().rev().for_each(|slot| fuser.inline(slot, Policy::Chains));
    slots.clone().for_each(|slot| fuser.distribute(slot));
    slots.clone().for_each(|slot| fuser.inline(slot, Policy::Bytes));
    slots.clone().for_each(|slot| fuser.inline(slot, Policy::Masks));
    // An epilogue works on values still in registers, so it has the first pick of what is left.
    slots.clone().for_each(|slot| fuser.make_epilogue(slot));
    slots.clone().rev().for_each(|slot| fuser.inline(slot, Policy::Reductions));
    fuser.explain(&surroundings.updates, remarks);

    let items = std::mem::take(block).into_iter().zip(fuser.ops);
    block.extend(items.filter_map(|(item, op)| if let Item::Op(_) = item { op.map(Item::Op) } else { Some(item) }));
}

/// The operations of one block, each in the slot of its place there.
struct Fuser<'a> {
    values: &'a Values,
    uses: &'a Uses,
    device: &'a Device,
    ops: Vec<Option<Op>>,
    readers: FxHashMap<ValueId, BTreeSet<usize>>,
    /// For each temporary that one store writes and only this block reads.
    writers: FxHashMap<ValueId, usize>,
    /// The temporaries that only this block reads.
    private: FxHashSet<ValueId>,
    /// For each value that operations of this block fill a part each of, their slots before epilogues are made.
    parts: FxHashMap<ValueId, Vec<usize>>,
    /// For each tensor that an update starts from, the slot of the last such update.
    updates: FxHashMap<ValueId, usize>,
    /// For each value, why the latest try to keep it out of memory failed.
    declined: BTreeMap<ValueId, Declined>,
}

impl<'a> Fuser<'a> {
    fn new(ops: Vec<Option<Op>>, surroundings: &'a Surroundings) -> Self {
        let Surroundings { values, uses, updates, device } = surroundings;
        let mut fuser = Self {
            values,
            uses,
            device,
            ops: vec![None; ops.len()],
            readers: FxHashMap::default(),
            writers: FxHashMap::default(),
            private: FxHashSet::default(),
            parts: FxHashMap::default(),
            updates: FxHashMap::default(),
            declined: BTreeMap::new(),
        };
        for (slot, op) in ops.into_iter().enumerate() {
            let Some(op) = op else { continue };
            fuser.writers.extend(op.writes().map(|value| (value, slot)));
            fuser.updates.extend(updates.started_by(&op, values).map(|old| (old, slot)));
            if let [store] = &op.stores[..]
                && uses[store.access.value].stores.len() > 1
                && !store.is_data_dependent()
                && !store.access.overruns(&op.dims)
            {
                fuser.parts.entry(store.access.value).or_default().push(slot);
            }
            fuser.put(slot, op);
        }
        fuser.parts.retain(|&value, slots| {
            let points = slots.iter().flat_map(|&slot| &fuser.ops[slot]).map(|op| op.dims.points_of(op.dims.kept()));
            slots.len() == uses[value].stores.len() && points.fold(0, i64::saturating_add) == values[value].elements
        });
        let is_private = |&value: &ValueId| {
            let is_read_only_here = uses[value].readers.len() == fuser.readers.get(&value).map_or(0, BTreeSet::len);
            values[value].is_temporary() && is_read_only_here && !uses[value].is_tested
        };
        fuser.private = fuser.writers.keys().copied().filter(is_private).collect();
        fuser.writers.retain(|value, _| fuser.private.contains(value) && uses[*value].stores.len() == 1);
        fuser
    }

    fn take(&mut self, slot: usize) -> Op {
        let op = self.ops[slot].take().expect("an operation in the slot");
        for value in op.reads() {
            self.readers.entry(value).or_default().remove(&slot);
        }
        op
    }

    fn put(&mut self, slot: usize, mut op: Op) {
        normalize(&mut op);
        for value in op.reads() {
            self.readers.entry(value).or_default().insert(slot);
        }
        for value in op.writes() {
            self.writers.entry(value).and_modify(|writer| *writer = slot);
        }
        self.ops[slot] = Some(op);
    }

    fn op(&self, slot: usize) -> &Op {
        self.ops[slot].as_ref().expect("an operation in the slot")
    }

    fn readers_of(&self, value: ValueId) -> Vec<usize> {
        self.readers.get(&value).into_iter().flatten().copied().collect()
    }

    /// Requires that an operation makes one private temporary, and would make the same at any later time.
    fn check_movable(&self, op: &Op) -> Result<(), Declined> {
        let [store] = &op.stores[..] else { return Err(Declined("it has several results")) };
        let result = store.access.value;
        require(!store.is_data_dependent() && !op.dims.has_sequential(), "it is a scatter")?;
        let is_whole = self.uses[result].stores.len() == 1 && !self.parts.contains_key(&result);
        require(is_whole, "its result is written in parts")?;
        require(self.writers.contains_key(&result), "its result is needed in another block")?;
        require(op.reads().all(|value| !self.values[value].is_mutable() && value != result), "it reads state")
    }

    /// Requires that moving an operation keeps no tensor alive past its update. That would cost a copy of the tensor,
    /// which is worse than storing a smaller result.
    fn check_updates_between(&self, from: usize, to: usize) -> Result<(), Declined> {
        let op = self.op(from);
        let is_updated = |value: ValueId| self.updates.get(&value).is_some_and(|&update| from < update && update < to);
        let is_larger = |value: ValueId| self.values[value].elements > op.dims.points_of(op.dims.kept());
        let holds_up_update = op.reads().any(|value| is_updated(value) && is_larger(value));
        require(!holds_up_update, "it must read a tensor before that is updated in place")
    }

    fn check_size(&self, fused: &Op) -> Result<(), Declined> {
        require(fused.body.len() <= MOST_NODES, "the fused body would be too long")?;
        require(fused.loads().count() <= self.device.most_loads, "the fused body would have too many loads")
    }

    /// Reports the temporaries that stay in memory although fusion was tried.
    fn explain(&self, updates: &Updates, remarks: &mut Remarks) {
        // Defensive copies and their scatters are the business of the pass that updates in place.
        let is_update = |op: &Op| {
            updates.defensive_copy(op, self.values).is_some() || op.stores.iter().any(|store| store.is_data_dependent())
        };
        for op in self.ops.iter().flatten().filter(|op| !is_update(op)) {
            let mut temporaries = op.writes().filter(|&value| self.values[value].is_temporary());
            if let Some(&reason) = temporaries.find_map(|value| self.declined.get(&value)) {
                remarks.decline(op.origins.last(), "not fused with its reader", reason);
            }
        }
    }
}

fn merge_origins(into: &mut Op, from: &Op) {
    into.origins = into.origins.iter().chain(&from.origins).copied().sorted().dedup().take(MOST_NODES).collect();
}
