//! Finds the nodes whose zeros could show their sign in a result, from the last operation to the first.

use cranelift_entity::{EntityRef, EntitySet};
use tosa_aot_ir::linalg::{Effects, Leaf, Op, ValueId, Values};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId, UnaryOp};

#[derive(Default)]
pub struct Observers {
    /// The values in which a later operation tells the zeros apart.
    observed: EntitySet<ValueId>,
}

impl Observers {
    /// For each node of the operation before, whether the sign of its zero can matter. Those in `absent` are not -0.
    pub fn previous(&mut self, op: &Op, values: &Values, absent: &[bool]) -> Vec<bool> {
        let mut observed = vec![false; op.body.len()];
        for store in &op.stores {
            let value = store.access.value;
            observed[store.value.index()] |= !values[value].is_temporary()
                || self.observed.contains(value)
                || op.body.dtype(store.value) != values[value].dtype
                || op.reads().any(|read| read == value);
        }
        while spread(op, absent, &mut observed) {}
        for (id, node) in op.body.iter() {
            if let Some(Leaf::Load(access)) = node.leaf()
                && (observed[id.index()] || op.body.dtype(id) != values[access.value].dtype)
            {
                self.observed.insert(access.value);
            }
        }
        observed
    }
}

/// Marks what the observed nodes depend on. Tells whether that reached one more accumulator, which needs another round.
fn spread(op: &Op, absent: &[bool], observed: &mut [bool]) -> bool {
    use BinaryOp::*;
    let mut has_grown = false;
    for (id, node) in op.body.iter().rev() {
        let is_observed = observed[id.index()];
        let mut observe = |operand: NodeId, holds: bool| {
            let is_new = holds && !observed[operand.index()];
            observed[operand.index()] |= holds;
            is_new
        };
        match *node {
            Node::Leaf(Leaf::Running(own) | Leaf::Reduced(own)) => {
                let accumulator = op.accumulators[own];
                has_grown |= observe(accumulator.initial, is_observed) | observe(accumulator.update, is_observed);
            }
            // A sum that starts from anything but -0 takes in both zeros alike.
            Node::Binary(Add, a, b) if let Some(running) = running_sum(op, id, [a, b], absent) => {
                observe(running, is_observed);
            }
            Node::Compare(..) | Node::Unary(UnaryOp::Abs | UnaryOp::Exp | UnaryOp::Sigmoid | UnaryOp::Cos, _) => {}
            Node::Convert(_) | Node::Truncate(_) if !op.body.dtype(id).is_float() => {}
            Node::Binary(Div, dividend, divisor) => _ = (observe(dividend, is_observed), observe(divisor, true)),
            _ => node.operands().for_each(|operand| _ = observe(operand, is_observed || !keeps_zeros_zero(node))),
        }
    }
    has_grown
}

/// The accumulator among the operands of `update`, if that is its update and it does not start from -0.
fn running_sum(op: &Op, update: NodeId, operands: [NodeId; 2], absent: &[bool]) -> Option<NodeId> {
    operands.into_iter().find(|&operand| {
        let Node::Leaf(Leaf::Running(own)) = op.body[operand] else { return false };
        op.accumulators[own].update == update && absent[op.accumulators[own].initial.index()]
    })
}

/// Whether the sign of a zero operand can change nothing but the sign of a zero result.
fn keeps_zeros_zero(node: &Node<Leaf>) -> bool {
    use BinaryOp::*;
    use UnaryOp::*;
    matches!(
        node,
        Node::Binary(Add | Sub | Mul | Min | Max | MinNumber | MaxNumber, ..)
            | Node::Unary(Negate | Floor | Ceil | RoundToZero | RoundToEven | RoundAway | Sqrt | Tanh | Erf, _)
            | Node::MulAdd(..)
            | Node::Select(..)
            | Node::Convert(_)
    )
}
