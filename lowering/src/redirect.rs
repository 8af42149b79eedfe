//! Drops a copy by keeping its source in its destination from the start.
//!
//! ```text
//! a = conv(x); p = pool(a); c[.., 0:32] = a      becomes      c[.., 0:32] = conv(x); p = pool(c[.., 0:32])
//! ```
//!
//! An epilogue does this for a source with one writer and one reader. This serves skip connections, nested
//! concatenations, and results that are read again.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashSet;
use tosa_aot_ir::linalg::{
    Access, Block, DimId, Domain, Function, Item, Module, Op, OpId, Uses, ValueId, Values, ops, replace_ops,
};

use crate::Device;
use crate::dataflow::only_loads;
use crate::normalize::normalize;
use crate::vectors::with_whole_vectors;
use crate::view::{Bijection, Refinement, reshaped};

pub fn redirect_copies(module: &mut Module, device: &Device) -> bool {
    let mut has_changed = false;
    for function in &mut module.functions {
        has_changed |= redirect_in_function(function, device);
    }
    has_changed
}

fn redirect_in_function(Function { values, body, .. }: &mut Function, device: &Device) -> bool {
    if ops(body).all(|op| op.as_copy().is_none()) {
        return false;
    }
    let (uses, blocks): (Uses, _) = (Uses::of(body), enclosing_blocks(body));
    let mut all: PrimaryMap<OpId, Op> = ops(body).cloned().collect();
    let filled_once = filled_once(&all, values);

    // Outer concatenations first, so that each access moves once.
    let (mut dropped, mut destinations) = (EntitySet::new(), EntitySet::new());
    for id in all.keys().rev() {
        let Some(copy) = Copy::of(&all[id], values) else { continue };
        let (source, destination) = (copy.source, copy.destination.value);
        let is_here = |user: OpId| blocks[user] == blocks[id];
        let is_free = values[source].is_temporary()
            && !destinations.contains(source)
            && filled_once.contains(&source)
            && !uses[source].is_tested
            && uses[source].users().all(is_here);
        let may_hold = !values[destination].is_mutable() && filled_once.contains(&destination);
        if !is_free || !may_hold {
            continue;
        }
        let users = uses[source].users().filter(|&user| user != id && !dropped.contains(user));
        let moved = users.map(|user| Some((user, copy.redirected(&all[user], values, device)?)));
        let Some(moved) = moved.collect::<Option<Vec<_>>>() else { continue };
        moved.into_iter().for_each(|(user, op)| all[user] = op);
        dropped.insert(id);
        destinations.insert(destination);
    }
    let mut all = all.into_iter();
    replace_ops(body, &mut |_| all.next().filter(|&(id, _)| !dropped.contains(id)).map(|(_, op)| op));
    !dropped.is_empty()
}

/// For each operation, a number that only those of its own block share.
fn enclosing_blocks(body: &Block) -> PrimaryMap<OpId, usize> {
    fn visit(block: &Block, count: &mut usize, numbers: &mut PrimaryMap<OpId, usize>) {
        *count += 1;
        let own = *count;
        for item in block {
            match item {
                Item::Op(_) => _ = numbers.push(own),
                control => control.blocks().for_each(|inner| visit(inner, count, numbers)),
            }
        }
    }
    let mut numbers = PrimaryMap::new();
    visit(body, &mut 0, &mut numbers);
    numbers
}

/// The values whose every element is stored exactly once.
fn filled_once(all: &PrimaryMap<OpId, Op>, values: &Values) -> FxHashSet<ValueId> {
    // `None` where only the run can tell.
    let mut stored = SecondaryMap::with_default(Some(0i64));
    for op in all.values() {
        for store in &op.stores {
            let count = &mut stored[store.access.value];
            let is_counted = !store.is_data_dependent() && !store.access.overruns(&op.dims);
            *count = count.filter(|_| is_counted).map(|count| count.saturating_add(op.dims.points_of(op.dims.kept())));
        }
    }
    values.iter().filter(|(id, value)| stored[*id] == Some(value.elements)).map(|(id, _)| id).collect()
}

/// An operation that puts each element of `source` somewhere.
struct Copy {
    source: ValueId,
    bijection: Bijection,
    dims: Domain,
    destination: Access,
}

impl Copy {
    fn of(op: &Op, values: &Values) -> Option<Self> {
        let (load, store) =
            op.as_copy().filter(|(load, store)| values[load.value].dtype == values[store.value].dtype)?;
        let bijection = Bijection::of(load, &op.dims)?;
        Some(Self { source: load.value, bijection, dims: op.dims.clone(), destination: store.clone() })
    }

    /// `op` with the destination in place of the source.
    fn redirected(&self, op: &Op, values: &Values, device: &Device) -> Option<Op> {
        let mut refinement = Refinement::new(&op.dims);
        let mut accesses = op.accesses().filter(|access| access.value == self.source);
        if !only_loads(op, self.source, values) || !accesses.all(|own| refinement.admit(own, &self.bijection.shape)) {
            return None;
        }
        let mut moved = op.clone();
        refinement.apply(&mut moved);
        let (dims, mut is_exact) = (moved.dims.clone(), true);
        // All that is stored now lands in the destination, so the copy must have taken all of it.
        for stored in moved.stores.iter().map(|store| &store.access).filter(|own| own.value == self.source) {
            let point = self.bijection.point(reshaped(stored, &dims, &self.bijection.shape).index);
            is_exact &= Bijection::stays_within(&point, &dims, &self.dims);
        }
        moved.map_accesses(|access| {
            if access.value != self.source {
                return access.clone();
            }
            let point = self.bijection.point(reshaped(access, &dims, &self.bijection.shape).index);
            is_exact &=
                point.iter().all(|(dim, at)| at.stays_within(&dims, self.dims[dim].extent) || self.is_whole_axis(dim));
            Access { fill: access.fill, ends: access.ends.clone(), ..self.destination.substitute(&point) }
        });
        normalize(&mut moved);
        (is_exact && !moved.reads_own_result()).then(|| with_whole_vectors(op, moved, values, device))?
    }

    /// Whether padding along `dim` of the source is padding of the destination too.
    fn is_whole_axis(&self, dim: DimId) -> bool {
        let mut axes = self.destination.index.iter().zip(&self.destination.shape);
        axes.any(|(index, &extent)| index.terms() == [(dim, 1)] && extent == self.dims[dim].extent)
    }
}
