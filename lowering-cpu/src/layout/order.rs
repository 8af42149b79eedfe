//! Gives each temporary one shape, and the order of axes that suits its producer.

use std::cmp::Reverse;

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, DimId, Effects, Function, Leaf, Op, OpId, Uses, ValueId, Values, ops, replace_ops};
use tosa_aot_ir::scalar::Node;
use tosa_aot_lowering::updates::Updates;
use tosa_aot_lowering::view::{Refinement, reshaped};

use super::{Layout, Layouts, position, staging};
use crate::pattern::Pattern;

pub fn choose(Function { values, body, .. }: &mut Function) -> Layouts {
    let (mut all, uses): (PrimaryMap<OpId, Op>, Uses) = (ops(body).cloned().collect(), Uses::of(body));
    let snapshots = Updates::of(body).snapshots(body, values);
    let (mut layouts, mut copies) = (Layouts::new(), Vec::new());
    for id in all.keys() {
        copies.push(staging::stage_operands(&mut all[id], values, &mut layouts));
        for value in all[id].writes().unique().collect_vec() {
            let is_free = values[value].is_temporary() && !snapshots.contains(&value);
            if is_free
                && uses[value].stores[0] == id
                && let Some(shape) = unify_shapes(value, &uses[value].users().collect_vec(), &mut all)
            {
                layouts[value] = Some(Layout::dense(shape, axis_order(&all[id], value, values, &layouts)));
            }
        }
    }

    let mut results = copies.into_iter().zip(all);
    replace_ops(body, &mut |_| {
        let (copies, (_, op)) = results.next().expect("an operation for each one taken");
        copies.into_iter().chain([op])
    });
    layouts
}

/// Rewrites every access to `value` in one shape, if there is one that all can take.
fn unify_shapes(value: ValueId, users: &[OpId], ops: &mut PrimaryMap<OpId, Op>) -> Option<Vec<i64>> {
    let is_computed = |op: &Op| {
        op.stores.iter().any(|store| store.access.value == value && store.displacement.is_some())
            || op.body.iter().any(|(_, node)| matches!(node, Node::Gather(Leaf::Load(from), _) if from.value == value))
    };
    if users.iter().any(|&user| is_computed(&ops[user])) {
        return None;
    }
    let all = users.iter().flat_map(|&user| ops[user].accesses()).filter(|access| access.value == value);
    // Padding is only meaningful in the shape that it is read in.
    let shape = all.min_by_key(|access| access.fill.is_none())?.shape.clone();
    let refine = |&user: &OpId| {
        let mut refinement = Refinement::new(&ops[user].dims);
        let mut own = ops[user].accesses().filter(|access| access.value == value);
        let is_admitted = own.all(|access| refinement.admit(access, &shape));
        (is_admitted && ops[user].span.as_ref().is_none_or(|span| refinement.keeps(span.dim()))).then_some(refinement)
    };
    let refinements: Vec<Refinement> = users.iter().map(refine).collect::<Option<_>>()?;
    for (&user, refinement) in users.iter().zip(refinements) {
        let op = &mut ops[user];
        if op.accesses().any(|access| access.value == value && access.shape != shape) {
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
    let depth = |dim: DimId| (inner.iter().position(|&other| other == dim), dim);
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
fn inner_dims_of_source(op: &Op, values: &Values, layouts: &Layouts) -> Vec<DimId> {
    let variable = op.usual_loads().filter(|access| !values[access.value].is_constant());
    let size = |access: &&Access| (access.distinct_points(&op.dims), layouts[access.value].is_some());
    let Some(source) = variable.max_by_key(size).map(|access| position(access, layouts)) else { return Vec::new() };
    let stride = |dim: DimId| source.coefficient(dim).abs();
    let used = op.dims.kept().filter(|&dim| stride(dim) != 0).collect_vec();
    let Some(&last) = used.last() else { return Vec::new() };
    used.into_iter().filter(|&dim| stride(dim) < stride(last)).sorted_by_key(|&dim| Reverse(stride(dim))).collect()
}
