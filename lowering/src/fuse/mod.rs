//! Merges the bodies of operations, so that values between them never reach memory.
//!
//! ```text
//! t = transpose(x); c = conv(t, w); y = max(c + b, 0)      becomes      y = max(conv(x[transposed], w) + b, 0)
//! ```

mod epilogue;
mod inline;
mod redirect;

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Block, DimKind, Function, Item, Leaf, Op, Storage, ValueId, Values, for_each_op};
use tosa_aot_ir::scalar::Node;

use self::inline::Policy;
pub use self::redirect::redirect_copies;
use crate::view::normalize;

/// Bodies stop growing here, which keeps fusion linear and kernels within their count of buffers.
const MOST_NODES: usize = 160;
const MOST_LOADS: usize = 24;

pub fn fuse(function: &mut Function) {
    let mut uses = SecondaryMap::new();
    count_uses(&function.body, &mut uses);
    fuse_block(&mut function.body, &function.values, &uses);
}

/// How many operations and branches of the whole function read a value, and how many stores write it.
#[derive(Clone, Copy, Default, PartialEq)]
struct Uses {
    readers: usize,
    stores: usize,
}

fn count_uses(block: &Block, uses: &mut SecondaryMap<ValueId, Uses>) {
    for_each_op(block, &mut |op| {
        values_read(op).for_each(|value| uses[value].readers += 1);
        op.stores.iter().for_each(|store| uses[store.access.value].stores += 1);
    });
    count_conditions(block, uses);
}

fn count_conditions(block: &Block, uses: &mut SecondaryMap<ValueId, Uses>) {
    for item in block {
        if let Item::If { condition, then_block: first, else_block: second }
        | Item::While { head: first, condition, body: second } = item
        {
            uses[*condition].readers += 1;
            count_conditions(first, uses);
            count_conditions(second, uses);
        }
    }
}

fn fuse_block(block: &mut Block, values: &Values, uses: &SecondaryMap<ValueId, Uses>) {
    let ops = block.iter_mut().map(|item| match item {
        Item::Op(op) => Some(std::mem::take(op)),
        Item::If { then_block: first, else_block: second, .. } | Item::While { head: first, body: second, .. } => {
            fuse_block(first, values, uses);
            fuse_block(second, values, uses);
            None
        }
    });
    let mut flow = Dataflow::new(ops.collect(), values, uses);
    let slots = 0..flow.ops.len();

    slots.clone().for_each(|slot| flow.inline(slot, Policy::Copies));
    // Consumers first, so that the two sides of a diamond have met by the time its top is reached.
    slots.clone().rev().for_each(|slot| flow.inline(slot, Policy::Chains));
    // An epilogue works on values still in registers, so it has the first pick of what is left.
    slots.clone().for_each(|slot| flow.make_epilogue(slot));
    slots.clone().rev().for_each(|slot| flow.inline(slot, Policy::Reductions));

    let items = std::mem::take(block).into_iter().zip(flow.ops);
    block.extend(items.filter_map(|(item, op)| if let Item::Op(_) = item { op.map(Item::Op) } else { Some(item) }));
}

/// The operations of one block, by their place in it.
struct Dataflow<'a> {
    values: &'a Values,
    ops: Vec<Option<Op>>,
    readers: FxHashMap<ValueId, BTreeSet<usize>>,
    /// For each temporary that one store writes and only this block reads.
    writers: FxHashMap<ValueId, usize>,
}

impl<'a> Dataflow<'a> {
    fn new(ops: Vec<Option<Op>>, values: &'a Values, uses: &SecondaryMap<ValueId, Uses>) -> Self {
        let mut flow =
            Self { values, ops: vec![None; ops.len()], readers: Default::default(), writers: Default::default() };
        for (slot, op) in ops.into_iter().enumerate() {
            let Some(op) = op else { continue };
            flow.writers.extend(op.stores.iter().map(|store| (store.access.value, slot)));
            flow.put(slot, op);
        }
        flow.writers.retain(|value, _| {
            let local_readers = flow.readers.get(value).map_or(0, BTreeSet::len);
            values[*value].storage == Storage::Temporary
                && uses[*value].stores == 1
                && uses[*value].readers == local_readers
        });
        flow
    }

    fn take(&mut self, slot: usize) -> Op {
        let op = self.ops[slot].take().expect("an operation in the slot");
        values_read(&op).for_each(|value| _ = self.readers.entry(value).or_default().remove(&slot));
        op
    }

    fn put(&mut self, slot: usize, mut op: Op) {
        normalize(&mut op);
        values_read(&op).for_each(|value| _ = self.readers.entry(value).or_default().insert(slot));
        for store in &op.stores {
            self.writers.entry(store.access.value).and_modify(|writer| *writer = slot);
        }
        self.ops[slot] = Some(op);
    }

    fn readers_of(&self, value: ValueId) -> Vec<usize> {
        self.readers.get(&value).into_iter().flatten().copied().collect()
    }

    /// Whether an operation makes one private temporary, and would make the same at any later time.
    fn can_move(&self, op: &Op) -> bool {
        let [store] = &op.stores[..] else { return false };
        self.writers.contains_key(&store.access.value)
            && store.displacement.is_none()
            && store.condition.is_none()
            && op.dims.iter().all(|dim| dim.kind != DimKind::Sequential)
            && op.loads().all(|access| !self.values[access.value].is_mutable() && access.value != store.access.value)
    }
}

fn values_read(op: &Op) -> impl Iterator<Item = ValueId> {
    op.loads().map(|access| access.value).unique()
}

fn is_elementwise(op: &Op) -> bool {
    op.accumulators.is_empty() && op.dims.iter().all(|dim| dim.kind == DimKind::Parallel)
}

/// Whether every read of `value` is a plain load of its own type.
fn only_loads(op: &Op, value: ValueId, values: &Values) -> bool {
    op.body.iter().all(|(id, node)| match node.leaf() {
        Some(Leaf::Load(access)) if access.value == value => {
            matches!(node, Node::Leaf(_)) && op.body.dtype(id) == values[value].dtype
        }
        _ => true,
    })
}

fn is_small(op: &Op) -> bool {
    op.body.len() <= MOST_NODES && op.loads().count() <= MOST_LOADS
}

fn merge_origins(into: &mut Op, from: &Op) {
    into.origins = into.origins.iter().chain(&from.origins).copied().sorted().dedup().take(MOST_NODES).collect();
}
