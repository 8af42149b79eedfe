//! Drops the work that only decides the sign of a zero, where no -0 can arise or no result can show it.
//!
//! ```text
//! m = max of x + 0; y = exp(x - m)      becomes      m = max_loose of x; y = exp(x - m)
//! ```
//!
//! On x86, a maximum that puts -0 below 0 takes more instructions than one that may give either.

mod absent;
mod observed;
#[cfg(test)]
mod tests;

use cranelift_entity::EntityRef;
use itertools::{Itertools, izip};
use tosa_aot_ir::linalg::{Function, Module, Op, ops, ops_mut};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId};

use self::absent::Absence;
use self::observed::Observers;

pub fn loosen_zeros(module: &mut Module) {
    for Function { values, body, .. } in &mut module.functions {
        let (mut absence, mut observers) = (Absence::default(), Observers::default());
        let ops = ops(body).collect_vec();
        let absent = ops.iter().map(|op| absence.next(op, values)).collect_vec();
        let observed = izip!(ops, &absent).rev().map(|(op, absent)| observers.previous(op, values, absent));
        let observed = observed.collect_vec();
        for (op, absent, observed) in izip!(ops_mut(body), absent, observed.into_iter().rev()) {
            loosen(op, &absent, &observed);
        }
    }
}

/// For each node, `absent` tells that it is never -0, and `observed` that the sign of its zero may reach a result.
fn loosen(op: &mut Op, absent: &[bool], observed: &[bool]) {
    let is_signless =
        |id: NodeId| !observed[id.index()] || op.body[id].operands().all(|operand| absent[operand.index()]);
    let candidates = op.body.iter().filter(|&(id, _)| op.body.dtype(id).is_float() && is_signless(id));
    let candidates = candidates.map(|(id, _)| id).collect_vec();
    if candidates.is_empty() {
        return;
    }
    op.rewrite(|body, id, node, dtype| {
        let constant = |operand| body.as_const(operand).map(|value| value.to_f64());
        let may_be_zeros = |a, b| [a, b].into_iter().all(|operand| constant(operand).is_none_or(|value| value == 0.0));
        let loose = match node {
            _ if candidates.binary_search(&id).is_err() => node,
            // A product keeps its zero, which costs nothing beside it, and keeps it out of any other sum.
            Node::Binary(BinaryOp::Add, x, zero)
                if constant(zero) == Some(0.0) && !matches!(body[x], Node::Binary(BinaryOp::Mul, ..)) =>
            {
                return x;
            }
            Node::Binary(BinaryOp::Min, a, b) if may_be_zeros(a, b) => Node::Binary(BinaryOp::MinLoose, a, b),
            Node::Binary(BinaryOp::Max, a, b) if may_be_zeros(a, b) => Node::Binary(BinaryOp::MaxLoose, a, b),
            _ => node,
        };
        body.add(loose, dtype)
    });
    op.prune();
}
