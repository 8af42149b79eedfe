//! Finds the nodes that are never -0, from the first operation to the last.

use cranelift_entity::{EntityRef, SecondaryMap};
use tosa_aot_ir::linalg::{Access, Accumulator, AccumulatorId, Leaf, Op, Storage, ValueId, Values};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId, UnaryOp, two_to};
use tosa_aot_ir::{DType, Scalar};

/// A larger constant is not worth a scan.
const MOST_SCANNED: i64 = 1 << 13;

#[derive(Default)]
pub struct Absence {
    /// Whether all that has been stored so far lacks -0.
    stored: SecondaryMap<ValueId, Option<bool>>,
}

impl Absence {
    /// For each node of the next operation, whether it is never -0.
    pub fn next(&mut self, op: &Op, values: &Values) -> Vec<bool> {
        // Each accumulator is first taken to lack -0. It does if its start and its update then bear that out.
        let mut assumed = vec![true; op.accumulators.len()];
        let absent = loop {
            let absent = self.nodes(op, values, &assumed);
            let holds = |(id, accumulator): (AccumulatorId, &Accumulator)| {
                assumed[id.index()] && absent[accumulator.initial.index()] && absent[accumulator.update.index()]
            };
            let proven: Vec<bool> = op.accumulators.iter().map(holds).collect();
            if proven == assumed {
                break absent;
            }
            assumed = proven;
        };
        for store in &op.stores {
            let value = store.access.value;
            let is_absent = absent[store.value.index()] && op.body.dtype(store.value) == values[value].dtype;
            self.stored[value] = Some(is_absent && self.stored[value] != Some(false));
        }
        absent
    }

    fn nodes(&self, op: &Op, values: &Values, accumulators: &[bool]) -> Vec<bool> {
        let mut absent: Vec<bool> = Vec::with_capacity(op.body.len());
        for (id, node) in op.body.iter() {
            let (dtype, of) = (op.body.dtype(id), |operand: NodeId| absent[operand.index()]);
            // A product that is added unrounded can leave a negative sum that is too small for the type.
            let cannot_vanish = |a, b, addend| {
                let is_large = |value: Scalar| value.to_f64().abs() > two_to(-60) && dtype.bits() >= 32;
                (a == b && of(addend)) || all_elements(op, values, addend, is_large)
            };
            let is_absent = match *node {
                _ if !dtype.is_float() => true,
                Node::Const(value) => !value.is_negative_zero(),
                Node::Leaf(Leaf::Running(own) | Leaf::Reduced(own)) => accumulators[own.index()],
                _ if let Some(Leaf::Load(access)) = node.leaf() => {
                    self.is_stored_without(op, values, access, dtype)
                        || all_elements(op, values, id, |value| !value.is_negative_zero())
                }
                Node::Convert(x) => !op.body.dtype(x).is_float() || (of(x) && widens(op.body.dtype(x), dtype)),
                Node::Unary(UnaryOp::Abs | UnaryOp::Exp | UnaryOp::Sigmoid, _) => true,
                Node::MulAdd(a, b, addend) => cannot_vanish(a, b, addend),
                Node::Binary(BinaryOp::Add, a, b) => {
                    let is_sound = |term, addend| match op.body[term] {
                        Node::Binary(BinaryOp::Mul, a, b) => cannot_vanish(a, b, addend),
                        _ => true,
                    };
                    (of(a) || of(b)) && is_sound(a, b) && is_sound(b, a)
                }
                Node::Binary(BinaryOp::Sub, a, _) => of(a),
                Node::Binary(BinaryOp::Mul, a, b) => a == b,
                Node::Binary(BinaryOp::Max, _, limit) if op.body.as_const(limit) == Some(Scalar::zero(dtype)) => true,
                Node::Binary(BinaryOp::Min | BinaryOp::Max, a, b) | Node::Select(_, a, b) => of(a) && of(b),
                _ => false,
            };
            absent.push(is_absent);
        }
        absent
    }

    fn is_stored_without(&self, op: &Op, values: &Values, access: &Access, dtype: DType) -> bool {
        let value = &values[access.value];
        matches!(value.storage, Storage::Temporary | Storage::Output(_))
            && value.dtype == dtype
            && self.stored[access.value] == Some(true)
            && op.stores.iter().all(|store| store.access.value != access.value)
            && !access.fill.is_some_and(|fill| fill.bitcast(dtype).is_negative_zero())
    }
}

/// Whether a node is a constant, or loads a small one, and `holds` for each value that it can have.
fn all_elements(op: &Op, values: &Values, id: NodeId, holds: impl Fn(Scalar) -> bool) -> bool {
    let dtype = op.body.dtype(id);
    let Some(Leaf::Load(access)) = op.body[id].leaf() else { return op.body.as_const(id).is_some_and(holds) };
    let value = &values[access.value];
    let tensor = value.as_constant().filter(|_| value.dtype == dtype && value.elements <= MOST_SCANNED);
    tensor.is_some_and(|tensor| tensor.scalars().chain(access.fill.map(|fill| fill.bitcast(dtype))).all(holds))
}

/// Whether no float but zero becomes zero.
fn widens(from: DType, to: DType) -> bool {
    to.bits() >= 32 && to.bits() > from.bits()
}
