//! Reads from a softmax's maximum whether its row is wholly masked. PyTorch's attention asks that of every score.
//!
//! ```text
//! m[a] = max of x[a, b]; y[a] = all of x[a, b] == -inf      becomes      y[a] = m[a] == -inf
//! ```
//!
//! That spares a pass over the scores, and one that needs every key, so masked work can then be skipped.

use rustc_hash::FxHashMap;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Access, AccumulatorId, Block, Domain, Function, Item, Leaf, Module, Op, Uses, Values};
use tosa_aot_ir::scalar::{BinaryOp, Comparison, Node, NodeId, UnaryOp, build};

use crate::dataflow::substitute;
use crate::normalize::normalize;

const ONLY: AccumulatorId = AccumulatorId::FIRST;

pub fn test_maxima(module: &mut Module) -> bool {
    let mut has_changed = false;
    for Function { values, body, .. } in &mut module.functions {
        let uses = Uses::of(body);
        has_changed |= in_block(body, values, &uses);
    }
    has_changed
}

fn in_block(block: &mut Block, values: &Values, uses: &Uses) -> bool {
    // For what each maximum so far reads, where it stores.
    let (mut maxima, mut has_changed) = (FxHashMap::<(Domain, Access), Access>::default(), false);
    for item in block {
        let Item::Op(op) = item else {
            item.blocks_mut().for_each(|inner| has_changed |= in_block(inner, values, uses));
            continue;
        };
        let is_steady = |access: &Access| !values[access.value].is_mutable() && uses[access.value].stores.len() <= 1;
        if let Some(scores) = maximum_of(op).filter(|&scores| is_steady(scores) && is_steady(&op.stores[0].access)) {
            maxima.insert((op.dims.clone(), scores.clone()), op.stores[0].access.clone());
        } else if let Some((scores, node, is_all)) = masking_test(op)
            && let Some(maximum) = maxima.get(&(op.dims.clone(), scores.clone())).cloned()
        {
            let (dtype, reduced) = (op.body.dtype(node), op.body.leaf(Leaf::Reduced(ONLY), DType::Bool));
            let answer = build(&mut op.body, |builder| {
                let is_masked = builder.leaf(Leaf::Load(maximum), dtype).eq(f64::NEG_INFINITY);
                if is_all { is_masked } else { !is_masked }
            });
            op.accumulators.clear();
            substitute(op, &[(reduced, answer)]);
            op.dims.clone().reductions().for_each(|dim| op.dims[dim] = op.dims[dim].resized(1));
            normalize(op);
            has_changed = true;
        }
    }
    has_changed
}

/// How the only accumulator joins its terms, the term, and the number that it starts from.
fn reduction(op: &Op) -> Option<(BinaryOp, NodeId, f64)> {
    let (join, term) = (op.accumulators.len() == 1).then(|| op.update_form(ONLY))??;
    Some((join, term, op.body.as_const(op.accumulators[ONLY].initial)?.to_f64()))
}

fn load(op: &Op, node: NodeId) -> Option<&Access> {
    if let Node::Leaf(Leaf::Load(access)) = &op.body[node] { Some(access) } else { None }
}

/// What an operation stores the maximum of, if a NaN there gives NaN.
fn maximum_of(op: &Op) -> Option<&Access> {
    let ((BinaryOp::Max | BinaryOp::MaxLoose, term, f64::NEG_INFINITY), [store]) = (reduction(op)?, &op.stores[..])
    else {
        return None;
    };
    let is_plain = op.body[store.value] == Node::Leaf(Leaf::Reduced(ONLY))
        && !store.is_data_dependent()
        && !store.access.overruns(&op.dims);
    load(op, term).filter(|_| is_plain)
}

/// The scores and their node, if the reduction tells whether all are `-inf`, or else whether any is not.
fn masking_test(op: &Op) -> Option<(&Access, NodeId, bool)> {
    let (test, is_all) = match reduction(op)? {
        (BinaryOp::And, term, 1.0) => (term, true),
        (BinaryOp::Or, term, 0.0) if let Node::Unary(UnaryOp::Not, test) = op.body[term] => (test, false),
        _ => return None,
    };
    let Node::Compare(Comparison::Equal, score, bound) = op.body[test] else { return None };
    (op.body.as_const(bound)?.to_f64() == f64::NEG_INFINITY).then_some((load(op, score)?, score, is_all))
}
