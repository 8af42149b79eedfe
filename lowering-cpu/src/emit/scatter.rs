//! Tests a scatter's indices with one branch, within which they need no clamps.
//!
//! ```text
//! c = min(max(i, 0), 99);  y[c] = f(y[c]) if c == i      becomes      if unsigned(i) <= 99 { y[i] = f(y[i]) }
//! ```

use itertools::Itertools;
use tosa_aot_ir::Scalar;
use tosa_aot_ir::scalar::{BinaryOp, Comparison, Node, NodeId};
use tosa_aot_ir_cpu::loops::{Binary, Value};

use super::Emitter;
use super::evaluate::Evaluated;
use crate::nest::Leaf;

/// Holds if `clamped`, which is `index` kept from 0 to `last`, is that index.
struct BoundsTest {
    clamped: NodeId,
    index: NodeId,
    last: Scalar,
}

impl Emitter<'_> {
    /// If all stores depend on bounds tests that are the same for all lanes of these `points`: their outcome. `known`
    /// then has each clamped index as it is where they hold, so nothing may be gathered but under that condition.
    pub(super) fn test_bounds(&mut self, known: &mut Evaluated, points: usize) -> Option<Value> {
        let nest = self.nest;
        let condition = nest.stores.iter().map(|store| store.condition).all_equal_value().ok()??;
        if nest.body.iter().any(|(_, node)| matches!(node, Node::Require { .. })) {
            return None;
        }
        let (tests, mut indices) = (self.bounds_tests(condition)?, Vec::new());
        for test in &tests {
            self.evaluate(test.index, known);
            let index = (0..points).map(|point| known.get(test.index, point)).all_equal_value().ok();
            indices.push(index.filter(|&index| self.builder.type_of(index).lanes == 1)?);
        }
        // Plain loads stay before the branch, where a fused loop can replace them by the registers that hold them.
        let needed = nest.body.needed_by(nest.stores.iter().map(|store| store.value));
        for (load, _) in needed.filter(|(_, node)| matches!(node, Node::Leaf(Leaf::Load(_)))) {
            self.evaluate(load, known);
        }
        let mut outcome = None;
        for (BoundsTest { clamped, last, .. }, index) in tests.into_iter().zip(indices) {
            (0..points).for_each(|point| known.set(clamped, point, index));
            let limit = self.constant(last);
            let holds = self.compare(Comparison::LessEqual, last.dtype.unsigned_storage(), index, limit);
            outcome = Some(outcome.map_or(holds, |others| self.builder.binary(Binary::And, others, holds)));
        }
        outcome
    }

    /// `None` unless the condition is just that some of them hold.
    fn bounds_tests(&self, condition: NodeId) -> Option<Vec<BoundsTest>> {
        let body = &self.nest.body;
        match body[condition] {
            Node::Binary(BinaryOp::And, a, b) => {
                Some([self.bounds_tests(a)?, self.bounds_tests(b)?].into_iter().concat())
            }
            Node::Compare(Comparison::Equal, clamped, index) => {
                let Node::Binary(BinaryOp::Min, raised, last) = body[clamped] else { return None };
                let Node::Binary(BinaryOp::Max, inner, first) = body[raised] else { return None };
                let (first, last) = (body.as_const(first)?, body.as_const(last)?);
                let is_test = inner == index && last.dtype.is_integer() && first.bits == 0 && last.to_i64() >= 0;
                is_test.then(|| vec![BoundsTest { clamped, index, last }])
            }
            _ => None,
        }
    }
}
