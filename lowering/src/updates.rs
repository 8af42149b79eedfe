//! Moves each update after the readers of the tensor that it starts from, so that it can later be done in place.
//!
//! ```text
//! new = copy of old; new[i] = x; y = old[j]      becomes      y = old[j]; new = copy of old; new[i] = x
//! ```
//!
//! An *update* is a whole copy of a tensor, and the scatters into that copy.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use tosa_aot_ir::linalg::{Block, Effects, Function, Item, Module, Op, ValueId, Values, ops};

/// How many items after an update are searched for readers, which keeps the pass linear.
const LOOKAHEAD: usize = 256;

/// The values of a function that a scatter writes.
pub struct Updates {
    scattered: FxHashSet<ValueId>,
}

impl Updates {
    pub fn of(block: &Block) -> Self {
        let scatters = ops(block).flat_map(|op| &op.stores).filter(|store| store.is_data_dependent());
        Self { scattered: scatters.map(|store| store.access.value).collect() }
    }

    /// The tensor that an update starts from, if `op` is the copy that starts one.
    pub fn started_by(&self, op: &Op, values: &Values) -> Option<ValueId> {
        let (source, destination) = op.as_whole_copy(values)?;
        self.scattered.contains(&destination).then_some(source)
    }

    /// The source and the destination of a copy that is there only so that no value changes under its readers: one that
    /// reads or writes a cell or a variable, or that leads into or out of an update.
    pub fn defensive_copy(&self, op: &Op, values: &Values) -> Option<(ValueId, ValueId)> {
        let changes = |value: ValueId| values[value].is_mutable() || self.scattered.contains(&value);
        op.as_whole_copy(values).filter(|&(source, destination)| changes(source) || changes(destination))
    }

    /// The values that must keep the form of a cell, a variable or an updated tensor, so that they can share its
    /// memory.
    pub fn snapshots(&self, block: &Block, values: &Values) -> FxHashSet<ValueId> {
        let copies = ops(block).filter_map(|op| self.defensive_copy(op, values));
        copies.map(|(_, destination)| destination).collect()
    }
}

pub(crate) fn sink_updates(module: &mut Module) -> bool {
    let mut has_changed = false;
    for Function { values, body, .. } in &mut module.functions {
        let updates = Updates::of(body);
        has_changed |= sink_in_block(body, &updates, values);
    }
    has_changed
}

fn sink_in_block(block: &mut Block, updates: &Updates, values: &Values) -> bool {
    let mut has_changed = false;
    for inner in block.iter_mut().flat_map(Item::blocks_mut) {
        has_changed |= sink_in_block(inner, updates, values);
    }
    // From the last, so that only items which have been dealt with move.
    for start in (0..block.len()).rev() {
        let Some(old) = block[start].as_op().and_then(|op| updates.started_by(op, values)) else { continue };
        let ahead = &block[start..block.len().min(start + LOOKAHEAD)];
        // What follows a measure may depend on it through no value, so that must not be made to wait.
        let ahead = &ahead[..ahead.iter().position(|item| matches!(item, Item::Sizes(_))).unwrap_or(ahead.len())];
        let Some(waits) = waiting_for_update(ahead, old) else { continue };
        let range = start..start + waits.len();
        let items = block[range.clone()].iter_mut().map(|item| std::mem::replace(item, Item::Op(Op::default())));
        let sorted = items.zip(waits).sorted_by_key(|&(_, waits)| waits).collect_vec();
        block[range].iter_mut().zip(sorted).for_each(|(place, (item, _))| *place = item);
        has_changed = true;
    }
    has_changed
}

/// For the items from the update, which is the first, to the last reader of `old`: whether each must stay after the
/// update. `None` if there is no such reader, or if one of them must.
fn waiting_for_update(items: &[Item], old: ValueId) -> Option<Vec<bool>> {
    let reads_old = |item: &Item| item.reads().contains(&old);
    let last = items.iter().rposition(reads_old).filter(|&last| last > 0)?;
    let (mut read, mut written) = (FxHashSet::default(), FxHashSet::default());
    let mut waiting = Vec::new();
    for item in &items[..=last] {
        let is_update = waiting.is_empty();
        let depends = item.reads().any(|value| written.contains(&value))
            || item.writes().any(|value| written.contains(&value) || read.contains(&value));
        if depends && reads_old(item) {
            return None;
        }
        if is_update || depends {
            read.extend(item.reads());
            written.extend(item.writes());
        }
        waiting.push(is_update || depends);
    }
    Some(waiting)
}
