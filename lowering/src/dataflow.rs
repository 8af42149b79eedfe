//! Questions about the nodes of a body.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{Access, AccumulatorId, Dim, DimId, Domain, Leaf, Op, Value, ValueId, Values};
use tosa_aot_ir::scalar::{BinaryOp, Body, Node, NodeId};
use tosa_aot_ir::{Scalar, Size};

/// An integer node as another one plus a constant, which is 0 unless it adds or subtracts one.
pub fn split_offset(body: &Body<Leaf>, id: NodeId) -> (NodeId, i64) {
    match body[id] {
        _ if !body.dtype(id).is_integer() => (id, 0),
        Node::Binary(BinaryOp::Add, x, k) if let Some(k) = body.as_const(k) => (x, k.to_i64()),
        Node::Binary(BinaryOp::Sub, x, k) if let Some(k) = body.as_const(k) => (x, k.to_i64().wrapping_neg()),
        _ => (id, 0),
    }
}

/// For each node, the nodes that read it. A root of the operation also counts as a reader of its own.
pub fn readers(op: &Op) -> SecondaryMap<NodeId, Vec<NodeId>> {
    let mut readers = SecondaryMap::<_, Vec<_>>::new();
    for (id, node) in op.body.needed_by(op.roots()) {
        node.operands().for_each(|operand| readers[operand].push(id));
    }
    op.roots().for_each(|root| readers[root].push(root));
    readers
}

/// The chain of nodes after `start`, each of which is the only reader of the one before.
pub fn sole_readers(readers: &SecondaryMap<NodeId, Vec<NodeId>>, start: NodeId) -> impl Iterator<Item = NodeId> {
    let next = |&id: &NodeId| if let [reader] = readers[id][..] { (reader != id).then_some(reader) } else { None };
    std::iter::successors(Some(start), next).skip(1)
}

/// The node that has an accumulator's final value, if nothing else sees the values that it takes on the way. It may
/// then start from another.
pub fn private_total(op: &Op, readers: &SecondaryMap<NodeId, Vec<NodeId>>, id: AccumulatorId) -> Option<NodeId> {
    let find = |leaf: Leaf| op.body.iter().find(|(_, node)| matches!(node, Node::Leaf(own) if *own == leaf));
    let ((total, _), (running, _)) = (find(Leaf::Reduced(id))?, find(Leaf::Running(id))?);
    (readers[running].len() <= 1 && readers[op.accumulators[id].update].len() <= 1).then_some(total)
}

/// The accesses that a node reads, directly or through its operands.
pub fn loads_under(body: &Body<Leaf>, id: NodeId) -> impl Iterator<Item = &Access> {
    body.needed_by([id]).filter_map(|(_, node)| match node.leaf() {
        Some(Leaf::Load(access)) => Some(access),
        _ => None,
    })
}

/// Whether a node needs a load or an index that moves with `dim`.
pub fn varies_along(body: &Body<Leaf>, node: NodeId, dim: DimId) -> bool {
    body.needed_by([node]).any(|(_, node)| match node.leaf() {
        Some(Leaf::Load(access)) => access.uses(dim),
        Some(Leaf::Index(index)) => index.uses(dim),
        _ => false,
    })
}

/// A dimension for each axis of an access, for a copy of all that it sees. Where sizes vary, that stops where the
/// access does, since the tensor may end there. `None` if an end of the access lies along no axis.
pub fn seen_by(access: &Access, op: &Op, values: &Values) -> Option<Domain> {
    let dim = |(axis, &extent): (usize, &i64)| match access.reach(axis, &op.dims) {
        reach if reach.varies() || values[access.value].varies => Dim::first_of(reach, extent),
        _ => Dim::parallel(extent),
    };
    let are_along_axes = access.ends.iter().all(|end| access.index.iter().any(|index| end.on(index).is_some()));
    let seen = access.shape.iter().enumerate().map(dim).collect();
    are_along_axes.then(|| idle_with(&op.dims, seen, &values[access.value]))
}

/// The dimensions of a copy of what an operation reads of `source`, made empty in the calls where its `dims` are. An
/// input need not hold what the access names then.
pub fn idle_with(dims: &Domain, mut copy: Domain, source: &Value) -> Domain {
    let others = dims.values().map(|dim| dim.size()).filter(|&size| copy.values().all(|own| own.size() != size));
    let runs: Size = others.unique().map(|size| size.clamp(0, 1)).product();
    if source.varies && runs.varies() {
        copy.values_mut().take(1).for_each(|first| first.length = Some(first.size() * runs));
    }
    copy
}

/// Whether every read of `value` is a plain load of its own type.
pub fn only_loads(op: &Op, value: ValueId, values: &Values) -> bool {
    op.body.iter().all(|(id, node)| match node.leaf() {
        Some(Leaf::Load(access)) if access.value == value => {
            matches!(node, Node::Leaf(_)) && op.body.dtype(id) == values[value].dtype
        }
        _ => true,
    })
}

/// Puts the second node of each pair in place of the first. What the second reads is copied as it stands, so it may
/// come later in the body, but should be small.
pub fn substitute(op: &mut Op, replacements: &[(NodeId, NodeId)]) {
    fn copy(from: &Body<Leaf>, id: NodeId, to: &mut Body<Leaf>) -> NodeId {
        let node = from[id].map(Leaf::clone, |operand| copy(from, operand, to));
        to.add(node, from.dtype(id))
    }
    let old = op.body.clone();
    op.rewrite(|body, id, node, dtype| match replacements.iter().find(|(replaced, _)| *replaced == id) {
        Some(&(_, replacement)) => copy(&old, replacement, body),
        None => body.add(node, dtype),
    });
    op.prune();
}

/// The values of `id`, case by case, where each node of `given` takes its listed values. `gather` reads an access at a
/// displacement. `None` if it does not, or if `id` needs another leaf or fails a `Require`.
pub fn evaluate_from(
    body: &Body<Leaf>,
    id: NodeId,
    given: Vec<(NodeId, Vec<Scalar>)>,
    gather: impl Fn(&Access, i64) -> Option<Scalar>,
) -> Option<Vec<Scalar>> {
    let cases = given.first()?.1.len();
    let mut columns: FxHashMap<NodeId, Vec<Scalar>> = given.into_iter().collect();
    let (mut pending, mut needed) = (vec![id], BTreeSet::new());
    while let Some(next) = pending.pop() {
        if !columns.contains_key(&next) && needed.insert(next) {
            pending.extend(body[next].operands());
        }
    }
    for next in needed {
        let operands: Vec<_> = body[next].operands().map(|operand| (operand, &columns[&operand])).collect();
        let at = |case: usize| {
            let operand = |id| operands.iter().find(|operand| operand.0 == id).expect("an operand").1[case];
            match &body[next] {
                Node::Gather(Leaf::Load(access), displacement) => gather(access, operand(*displacement).to_i64()),
                node if node.leaf().is_some() => None,
                node => node.evaluate(body.dtype(next), operand, |_, _, _| unreachable!("a leaf")).ok(),
            }
        };
        let column = (0..cases).map(at).collect::<Option<_>>()?;
        columns.insert(next, column);
    }
    columns.remove(&id)
}
