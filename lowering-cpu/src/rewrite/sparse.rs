//! Finds the products of one row whose input comes from a ReLU, and marks them to skip its zeros.
//!
//! ```text
//! h = max(x · v, 0);  y = h · w      becomes      the same, where y reads only the rows of w that meet no zero of h
//! ```
//!
//! Such a product takes as long as its weights take to arrive, and about half of those are never needed.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{AccumulatorId, Function, Leaf, Module, Op, ValueId, Values, WeightId, ops, ops_mut};
use tosa_aot_ir::scalar::{BinaryOp, DotKind, Node, NodeId};
use tosa_aot_lowering::padding::zeros_vanish;
use tosa_aot_lowering::product::{Decode, SumOfProducts};
use tosa_aot_machine::Target;

use crate::pattern::Pattern;

/// With narrower vectors, what a tile could skip at each step is only a line or two of the cache.
const NARROWEST_VECTOR_BITS: u32 = 256;
/// Bytes that are skipped one by one take shuffles. Those pay only in the widest vectors, and only for weights that are
/// too many to stay in the first-level cache.
const VECTOR_BITS_FOR_BYTES: u32 = 512;
const FEWEST_BYTES: i64 = 16 << 10;
/// The greatest of more elements is seldom zero.
const MOST_POOLED: i64 = 9;

pub fn find_sparse_inputs(module: &mut Module, target: &Target) -> bool {
    // Several CPUs share narrow panels, and words of bytes that are made beforehand.
    if target.vector_bits < NARROWEST_VECTOR_BITS || target.shared_panel_bits.is_some() {
        return false;
    }
    let wishes: Vec<Vec<bool>> = module.functions.iter().map(|function| wishes(function, target)).collect();
    if !wishes.iter().flatten().any(|&wish| wish) {
        return false;
    }
    // Bytes are packed in another way to be skipped. So all their readers skip, or none does.
    let others = module.ops().zip(wishes.iter().flatten()).filter(|&(_, &wish)| !wish);
    let dense: FxHashSet<WeightId> = others.flat_map(|((op, values), _)| byte_weights(op, values)).collect();
    for (Function { values, body, .. }, wishes) in module.functions.iter_mut().zip(wishes) {
        for (op, wish) in ops_mut(body).zip(wishes) {
            op.skips_zeros = wish && !byte_weights(op, values).any(|weight| dense.contains(&weight));
        }
    }
    true
}

/// For each operation, whether it would gain by skipping zeros.
fn wishes(Function { values, body, .. }: &Function, target: &Target) -> Vec<bool> {
    let mut clipped = EntitySet::new();
    let wish = |op: &Op| {
        let gains = op.loads().any(|access| clipped.contains(access.value)) && gains(op, &clipped, values, target);
        let nodes = clipped_nodes(op, &clipped, values);
        for store in op.stores.iter().filter(|store| nodes.contains(store.value)) {
            clipped.insert(store.access.value);
        }
        gains
    };
    ops(body).map(wish).collect()
}

fn gains(op: &Op, clipped: &EntitySet<ValueId>, values: &Values, target: &Target) -> bool {
    let may_have_one_row = op.loads().any(|access| values[access.value].elements >= op.dims.points());
    let Some(Pattern::Contraction(sum)) = may_have_one_row.then(|| Pattern::of(op, values)) else { return false };
    let suits_type = match (sum.input.stored, sum.input.decode) {
        (DType::F32, Decode::Plain) => !may_start_from_negative_zero(op, values),
        // Zero must be the least byte, as a converter makes it after a ReLU.
        (stored @ (DType::I8 | DType::U8), Decode::Converted { offset }) => {
            (target.dot, target.vector_bits) == (DotKind::U8I8, VECTOR_BITS_FOR_BYTES)
                && op.dims.points() >= FEWEST_BYTES
                && stored.integer_range().0 + i128::from(offset) == 0
        }
        _ => false,
    };
    sum.rows.is_empty() && clipped.contains(sum.input.access.value) && suits_type && zeros_vanish(&sum, values)
}

/// Any other start absorbs a zero of either sign.
fn may_start_from_negative_zero(op: &Op, values: &Values) -> bool {
    match &op.body[op.accumulators[AccumulatorId::FIRST].initial] {
        Node::Const(start) => start.is_negative_zero(),
        Node::Leaf(Leaf::Load(access))
            if let (Some(starts), None) = (values[access.value].as_constant(), access.fill) =>
        {
            starts.scalars().any(|start| start.is_negative_zero())
        }
        _ => true,
    }
}

/// The nodes that are likely to be often 0, or for a byte at its least. `clipped` has the values that are. Only speed
/// rests on the answer.
fn clipped_nodes(op: &Op, clipped: &EntitySet<ValueId>, values: &Values) -> EntitySet<NodeId> {
    use BinaryOp::*;
    let is_zero = |node: NodeId| op.body.as_const(node).is_some_and(|value| value.to_f64() == 0.0);
    let (mut found, is_product) = (EntitySet::new(), SumOfProducts::of(op, values).is_some());
    for (id, own) in op.body.needed_by(op.roots()) {
        let any = |nodes: [NodeId; 2]| nodes.into_iter().any(|node| found.contains(node));
        let holds = match *own {
            Node::Leaf(Leaf::Load(ref access)) => clipped.contains(access.value),
            Node::Leaf(Leaf::Reduced(pool)) => {
                let term = op.update_form(pool).filter(|&(combiner, _)| matches!(combiner, Max | MaxLoose | MaxNumber));
                op.dims.depth() <= MOST_POOLED && term.is_some_and(|(_, term)| found.contains(term))
            }
            Node::Gather(..) => false,
            // A product's bytes are rescaled in many ways, and each ends in a clamp.
            _ if op.body.dtype(id).is_integer() => is_product,
            Node::Binary(Max | MaxLoose | MaxNumber, a, b) | Node::Select(_, a, b) => is_zero(a) || is_zero(b),
            Node::Binary(Min | MinLoose | MinNumber | Mul, a, b) => any([a, b]),
            Node::Binary(Div, a, _) | Node::Convert(a) => found.contains(a),
            _ => false,
        };
        if holds {
            found.insert(id);
        }
    }
    found
}

fn byte_weights<'a>(op: &'a Op, values: &'a Values) -> impl Iterator<Item = WeightId> + 'a {
    op.loads()
        .map(|access| &values[access.value])
        .filter(|value| value.dtype.bits() == 8)
        .filter_map(|value| value.weight())
}
