//! Computes an elementwise producer inside its consumers, where they load it.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use tosa_aot_ir::Scalar;
use tosa_aot_ir::linalg::{Access, Affine, Leaf, Op};
use tosa_aot_ir::scalar::{Body, Node, NodeId};

use super::{Dataflow, is_elementwise, is_small, merge_origins, only_loads};
use crate::pattern::Pattern;
use crate::view::{Bijection, Refinement, distinct_points, points, reshaped};

/// A producer with no more arithmetic than this costs less to repeat than to store.
const MOST_REPEATED_NODES: usize = 2;

#[derive(Clone, Copy)]
pub enum Policy {
    /// Copies, into anything.
    Copies,
    /// Into a sole consumer that is elementwise too.
    Chains,
    /// Into reductions as well, and into several consumers if the producer is cheap.
    Reductions,
}

impl Dataflow<'_> {
    pub(super) fn inline(&mut self, slot: usize, policy: Policy) {
        let Some(producer) = self.ops[slot].clone().filter(|op| is_elementwise(op) && self.can_move(op)) else {
            return;
        };
        let stored = &producer.stores[0].access;
        let Some(bijection) = Bijection::of(stored, &producer.dims) else { return };
        let readers = self.readers_of(stored.value);
        let consumer = |reader: usize| self.ops[reader].as_ref().expect("a reader");
        let computes_once = |op: &Op| {
            points(&op.dims) <= points(&producer.dims)
                && op.loads().filter(|access| access.value == stored.value).count() == 1
        };
        let is_wanted = match policy {
            Policy::Copies => {
                matches!(producer.body[producer.stores[0].value], Node::Leaf(Leaf::Load(_)) | Node::Const(_))
            }
            Policy::Chains => {
                matches!(readers[..], [only] if is_elementwise(consumer(only)) && computes_once(consumer(only)))
            }
            Policy::Reductions => {
                (readers.len() == 1 || is_cheap(&producer))
                    && readers
                        .iter()
                        .map(|&reader| consumer(reader))
                        .all(|op| computes_once(op) && matches!(Pattern::of(op, self.values), Pattern::General))
            }
        };
        if !is_wanted {
            return;
        }
        for reader in readers {
            let consumer = self.ops[reader].as_ref().filter(|op| only_loads(op, stored.value, self.values));
            if let Some(fused) = consumer.and_then(|consumer| inline_into(consumer, &producer, &bijection)) {
                self.take(reader);
                self.put(reader, fused);
            }
        }
        if self.readers_of(stored.value).is_empty() {
            self.take(slot);
        }
    }
}

fn is_cheap(op: &Op) -> bool {
    let arithmetic = op.body.iter().filter(|(_, node)| !matches!(node, Node::Leaf(_) | Node::Const(_))).collect_vec();
    let is_simple = |node: &Node<Leaf>| {
        use tosa_aot_ir::scalar::BinaryOp::{Add, Mul, Sub};
        matches!(node, Node::Convert(_) | Node::Compare(..) | Node::Binary(Add | Sub | Mul, ..))
    };
    let full_loads = op.loads().filter(|access| distinct_points(access, &op.dims) == points(&op.dims)).count();
    arithmetic.len() <= MOST_REPEATED_NODES && arithmetic.iter().all(|(_, node)| is_simple(node)) && full_loads <= 1
}

fn inline_into(consumer: &Op, producer: &Op, bijection: &Bijection) -> Option<Op> {
    let value = producer.stores[0].access.value;
    let mut refinement = Refinement::new(&consumer.dims);
    if !consumer.loads().filter(|access| access.value == value).all(|access| refinement.admit(access, &bijection.shape))
    {
        return None;
    }
    let mut fused = consumer.clone();
    refinement.apply(&mut fused);

    let dims = fused.dims.clone();
    let mut is_exact = true;
    fused.rewrite(|body, _, node, dtype| match &node {
        Node::Leaf(Leaf::Load(access)) if access.value == value => {
            let point = bijection.point(reshaped(access, &dims, &bijection.shape).index);
            let leaves = |&dim: &usize| {
                let (low, high) = point[dim].range(&dims);
                low < 0 || high >= producer.dims[dim].extent
            };
            let overrun = (0..point.len()).filter(leaves).collect_vec();
            match access.fill.filter(|_| !overrun.is_empty()) {
                None => evaluate_at(body, producer, &point),
                Some(fill) => {
                    let load = filled_copy(producer, &overrun, fill);
                    is_exact &= load.is_some();
                    body.leaf(Leaf::Load(load.map_or(access.clone(), |load| load.substitute(&point))), dtype)
                }
            }
        }
        _ => body.add(node, dtype),
    });
    merge_origins(&mut fused, producer);
    (is_exact && (is_small(&fused) || fused.body.len() <= consumer.body.len())).then_some(fused)
}

fn evaluate_at(body: &mut Body<Leaf>, producer: &Op, point: &[Affine]) -> NodeId {
    let mut copied: Vec<NodeId> = Vec::with_capacity(producer.body.len());
    for (id, node) in producer.body.iter() {
        let node = node.map(|leaf| leaf.substitute(point), |operand| copied[operand.index()]);
        copied.push(body.add(node, producer.body.dtype(id)));
    }
    copied[producer.stores[0].value.index()]
}

/// The load of a copy, if it can itself give `fill` wherever one of the `overrun` dimensions leaves the domain.
fn filled_copy(producer: &Op, overrun: &[usize], fill: Scalar) -> Option<Access> {
    let Node::Leaf(Leaf::Load(load)) = &producer.body[producer.stores[0].value] else { return None };
    let leaves_with = |dim: usize| {
        load.index.iter().zip(&load.shape).any(|(index, &extent)| {
            index.terms() == [(dim, 1)] && index.constant <= 0 && index.constant + producer.dims[dim].extent >= extent
        })
    };
    (load.fill.is_none_or(|own| own == fill) && overrun.iter().all(|&dim| leaves_with(dim)))
        .then(|| Access { fill: Some(fill), ..load.clone() })
}
