//! Gives each temporary one shape, and the order of axes that suits its producer.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Function, Leaf, Op, Storage, ValueId, Values, for_each_op, replace_ops};
use tosa_aot_ir::scalar::Node;

use super::{Layout, Layouts, position, staging};
use tosa_aot_lowering::pattern::Pattern;
use tosa_aot_lowering::view::{Refinement, distinct_points, reshaped};

pub fn choose(function: &mut Function) -> Layouts {
    let mut ops = Vec::new();
    for_each_op(&function.body, &mut |op| ops.push(op.clone()));
    let mut users: SecondaryMap<ValueId, Vec<usize>> = SecondaryMap::new();
    for (slot, op) in ops.iter().enumerate() {
        accesses(op).map(|access| access.value).unique().for_each(|value| users[value].push(slot));
    }

    let values = &mut function.values;
    let mut layouts = Layouts::new();
    let mut copies = Vec::new();
    for slot in 0..ops.len() {
        copies.push(staging::stage_operands(&mut ops[slot], values, &mut layouts));
        for value in ops[slot].stores.iter().map(|store| store.access.value).unique().collect_vec() {
            if values[value].storage == Storage::Temporary
                && users[value][0] == slot
                && let Some(shape) = unify_shapes(value, &users[value], &mut ops)
            {
                layouts[value] = Some(Layout::dense(shape, axis_order(&ops[slot], value, values, &layouts)));
            }
        }
    }

    let mut results = copies.into_iter().zip(ops);
    replace_ops(&mut function.body, &mut |_| {
        let (copies, op) = results.next().expect("an operation for each one taken");
        copies.into_iter().chain([op]).collect()
    });
    layouts
}

fn accesses(op: &Op) -> impl Iterator<Item = &Access> {
    op.loads().chain(op.stores.iter().map(|store| &store.access))
}

/// Rewrites every access to `value` in one shape, if there is one that all can take.
fn unify_shapes(value: ValueId, users: &[usize], ops: &mut [Op]) -> Option<Vec<i64>> {
    let is_computed = |op: &Op| {
        op.stores.iter().any(|store| store.access.value == value && store.displacement.is_some())
            || op.body.iter().any(|(_, node)| matches!(node, Node::Gather(Leaf::Load(from), _) if from.value == value))
    };
    if users.iter().any(|&user| is_computed(&ops[user])) {
        return None;
    }
    let all = users.iter().flat_map(|&user| accesses(&ops[user])).filter(|access| access.value == value);
    // Padding is only meaningful in the shape that it is read in.
    let shape = all.min_by_key(|access| access.fill.is_none())?.shape.clone();
    let refine = |&user: &usize| {
        let mut refinement = Refinement::new(&ops[user].dims);
        let mut own = accesses(&ops[user]).filter(|access| access.value == value);
        own.all(|access| refinement.admit(access, &shape)).then_some(refinement)
    };
    let refinements: Vec<Refinement> = users.iter().map(refine).collect::<Option<_>>()?;
    for (&user, refinement) in users.iter().zip(refinements) {
        let op = &mut ops[user];
        if accesses(op).any(|access| access.value == value && access.shape != shape) {
            refinement.apply(op);
            let dims = op.dims.clone();
            op.map_accesses(
                |access| if access.value == value { reshaped(access, &dims, &shape) } else { access.clone() },
            );
        }
    }
    Some(shape)
}

fn axis_order(producer: &Op, value: ValueId, values: &Values, layouts: &Layouts) -> Vec<usize> {
    let inner = match Pattern::of(producer, values) {
        Pattern::General => inner_dims_of_source(producer, values, layouts),
        pattern => pattern.vector_dims().to_vec(),
    };
    let depth = |dim: usize| (inner.iter().position(|&other| other == dim), dim);
    let stored = &producer.stores.iter().find(|store| store.access.value == value).expect("a store").access;
    // An axis that no dimension indexes stays just inside the one before it.
    let mut previous = None;
    let depths = stored.index.iter().map(|index| {
        let own = index.terms().iter().map(|&(dim, _)| depth(dim)).max();
        previous = own.map(|(_, dim)| (None, dim)).or(previous);
        own.or(previous)
    });
    let depths = depths.collect_vec();
    (0..depths.len()).sorted_by_key(|&axis| depths[axis]).collect()
}

/// The dimensions that the largest operand holds further in than the domain's own innermost one.
fn inner_dims_of_source(op: &Op, values: &Values, layouts: &Layouts) -> Vec<usize> {
    let variable = op.loads().filter(|access| values[access.value].as_constant().is_none());
    let size = |access: &&Access| (distinct_points(access, &op.dims), layouts[access.value].is_some());
    let Some(source) = variable.max_by_key(size).map(|access| position(access, layouts)) else { return Vec::new() };
    let stride = |dim: usize| source.coefficient(dim).abs();
    let used = (0..op.dims.len()).filter(|&dim| !op.dims[dim].is_reduction() && stride(dim) != 0).collect_vec();
    let Some(&last) = used.last() else { return Vec::new() };
    used.into_iter().filter(|&dim| stride(dim) < stride(last)).sorted_by_key(|&dim| Reverse(stride(dim))).collect()
}
