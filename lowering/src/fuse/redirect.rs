//! Drops a copy by keeping its source in its destination from the start.
//!
//! ```text
//! a = conv(x); p = pool(a); c[.., 0:32] = a      becomes      c[.., 0:32] = conv(x); p = pool(c[.., 0:32])
//! ```
//!
//! An epilogue does this for a source with one writer and one reader. This serves skip connections, nested
//! concatenations, and results that are read again.

use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Block, Dim, Function, Item, Leaf, Op, Storage, ValueId, Values};
use tosa_aot_ir::scalar::Node;

use super::epilogue::keeps_whole_vectors;
use super::{Uses, count_uses, is_elementwise, only_loads, values_read};
use crate::view::{Bijection, Refinement, normalize, points, reshaped};

/// Expects normalised operations.
pub fn redirect_copies(function: &mut Function) {
    let mut uses = SecondaryMap::new();
    count_uses(&function.body, &mut uses);
    redirect_block(&mut function.body, &function.values, &uses);
}

/// What one block does with a value.
#[derive(Clone, Default)]
struct LocalUses {
    slots: Vec<usize>,
    counts: Uses,
    /// How many elements its stores write, unless one decides at run time.
    written: i64,
    is_scattered: bool,
}

fn redirect_block(block: &mut Block, values: &Values, uses: &SecondaryMap<ValueId, Uses>) {
    let mut local = rustc_hash::FxHashMap::<ValueId, LocalUses>::default();
    for (slot, item) in block.iter_mut().enumerate() {
        match item {
            Item::Op(op) => record(op, slot, &mut local),
            Item::If { then_block: first, else_block: second, .. } | Item::While { head: first, body: second, .. } => {
                redirect_block(first, values, uses);
                redirect_block(second, values, uses);
            }
        }
    }
    let is_written_once = |value: ValueId| {
        let LocalUses { counts, written, is_scattered, .. } = &local[&value];
        counts.stores == uses[value].stores && *written == values[value].elements && !is_scattered
    };
    let is_private =
        |value: ValueId| values[value].storage == Storage::Temporary && local[&value].counts == uses[value];

    // Outer concatenations first, so that each access moves once.
    let mut is_dropped = vec![false; block.len()];
    let mut is_destination = SecondaryMap::new();
    for slot in (0..block.len()).rev() {
        let Item::Op(op) = &block[slot] else { continue };
        let Some(copy) = Copy::of(op, values) else { continue };
        if is_destination[copy.source] || !is_private(copy.source) || !is_written_once(copy.source) {
            continue;
        }
        let users = local[&copy.source].slots.iter().copied().filter(|&user| user != slot && !is_dropped[user]);
        let moved = |user: usize| match &block[user] {
            Item::Op(op) => Some((user, copy.redirected(op, values)?)),
            _ => None,
        };
        let may_hold = !values[copy.destination.value].is_mutable() && is_written_once(copy.destination.value);
        if let Some(moved) = may_hold.then(|| users.map(moved).collect::<Option<Vec<_>>>()).flatten() {
            (is_dropped[slot], is_destination[copy.destination.value]) = (true, true);
            moved.into_iter().for_each(|(user, op)| block[user] = Item::Op(op));
        }
    }
    let mut is_dropped = is_dropped.into_iter();
    block.retain(|_| is_dropped.next() == Some(false));
}

fn record(op: &Op, slot: usize, local: &mut rustc_hash::FxHashMap<ValueId, LocalUses>) {
    values_read(op).for_each(|value| local.entry(value).or_default().counts.readers += 1);
    let results = points(&op.dims.iter().copied().filter(|dim| !dim.is_reduction()).collect_vec());
    for store in &op.stores {
        let uses = local.entry(store.access.value).or_default();
        uses.counts.stores += 1;
        uses.written = uses.written.saturating_add(results);
        uses.is_scattered |= store.displacement.is_some()
            || store.condition.is_some()
            || store.access.overrun_axes(&op.dims).next().is_some();
    }
    for value in values_read(op).chain(op.stores.iter().map(|store| store.access.value)).unique() {
        local.entry(value).or_default().slots.push(slot);
    }
}

/// An operation that puts each element of `source` somewhere.
struct Copy {
    source: ValueId,
    bijection: Bijection,
    dims: Vec<Dim>,
    destination: Access,
}

impl Copy {
    fn of(op: &Op, values: &Values) -> Option<Self> {
        let [store] = &op.stores[..] else { return None };
        let Node::Leaf(Leaf::Load(load)) = &op.body[store.value] else { return None };
        let bijection = Bijection::of(load, &op.dims)?;
        (is_elementwise(op) && values[load.value].dtype == values[store.access.value].dtype).then(|| Self {
            source: load.value,
            bijection,
            dims: op.dims.clone(),
            destination: store.access.clone(),
        })
    }

    /// `op` with the destination in place of the source.
    fn redirected(&self, op: &Op, values: &Values) -> Option<Op> {
        let stored = || op.stores.iter().map(|store| &store.access);
        let mut refinement = Refinement::new(&op.dims);
        let mut accesses = op.loads().chain(stored()).filter(|access| access.value == self.source);
        if !only_loads(op, self.source, values) || !accesses.all(|own| refinement.admit(own, &self.bijection.shape)) {
            return None;
        }
        let mut moved = op.clone();
        refinement.apply(&mut moved);
        let (dims, mut is_exact) = (moved.dims.clone(), true);
        moved.map_accesses(|access| {
            if access.value != self.source {
                return access.clone();
            }
            let point = self.bijection.point(reshaped(access, &dims, &self.bijection.shape).index);
            is_exact &= (0..point.len()).all(|dim| {
                let (low, high) = point[dim].range(&dims);
                0 <= low && high < self.dims[dim].extent || self.is_whole_axis(dim)
            });
            Access { fill: access.fill, ..self.destination.substitute(&point) }
        });
        normalize(&mut moved);
        (is_exact && !moved.reads_own_result() && keeps_whole_vectors(&moved, values)).then_some(moved)
    }

    /// Whether padding along `dim` of the source is padding of the destination too.
    fn is_whole_axis(&self, dim: usize) -> bool {
        let mut axes = self.destination.index.iter().zip(&self.destination.shape);
        axes.any(|(index, &extent)| index.terms() == [(dim, 1)] && extent == self.dims[dim].extent)
    }
}
