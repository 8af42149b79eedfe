//! Quantizes without dividing. A division of vectors takes as long as 6 to 20 multiplies.
//!
//! ```text
//! round(clamp(x / s, low, high))      becomes      round(clamp(x * a + x * b, low, high))
//! ```
//!
//! `a` is the float just below `1 / s`, and `b` is the rest. Both sides then rise with `x`, so they are proven equal as
//! a [staircase](super::staircase) is.

use std::cell::LazyCell;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Function, Module, Op, ops};
use tosa_aot_ir::scalar::{BinaryOp, Comparison, Node, NodeId, UnaryOp, build};

use super::bounded::rewrite_bounded;
use super::neighbors;
use super::staircase::MOST_STEPS;
use crate::Device;
use crate::dataflow::{readers, sole_readers};
use crate::interval::{Channels, Interval};

/// Each step lies within so many floats of where it would be if nothing were rounded.
const STEP_REACH: i32 = 4;

pub fn skip_divisions(module: &mut Module, device: &Device) -> bool {
    let mut has_changed = false;
    let quantizes = |function: &&mut Function| ops(&function.body).any(|op| !Quotient::all(op).is_empty());
    let functions = module.functions.iter_mut().filter(|own| device.fma && device.rounds_exactly && quantizes(own));
    for function in functions {
        has_changed |= rewrite_bounded(function, |_| None, |op, bounded| multiply_instead(op, bounded.ranges));
    }
    has_changed
}

fn multiply_instead(op: &mut Op, ranges: &[Channels]) -> bool {
    let proven = |own: Quotient| Some((own.node, own.factors(ranges[own.node.index()].hull())?));
    let factors: FxHashMap<_, _> = Quotient::all(op).into_iter().filter_map(proven).collect();
    if factors.is_empty() {
        return false;
    }
    op.rewrite(|body, id, node, dtype| match (&node, factors.get(&id)) {
        (&Node::Binary(_, x, _), Some(&[most, rest])) => {
            build(body, |builder| builder.get(x).mul_add(f64::from(most), builder.get(x) * f64::from(rest)))
        }
        _ => body.add(node, dtype),
    });
    op.prune();
    true
}

/// `select(x != x, number, x)`, if nothing else reads `x`.
fn with_nan_replaced(op: &Op, readers: &SecondaryMap<NodeId, Vec<NodeId>>, x: NodeId) -> Option<NodeId> {
    let [test, _, choice] = readers[x][..] else { return None };
    let Node::Select(condition, number, usual) = op.body[choice] else { return None };
    let is_test = op.body[test] == Node::Compare(Comparison::NotEqual, x, x);
    (is_test && (condition, usual) == (test, x) && op.body.as_const(number).is_some()).then_some(choice)
}

/// An `F32` that is divided by a number, and then only clamped and rounded.
struct Quotient {
    node: NodeId,
    divisor: f32,
    /// The clamps, or infinities.
    low: f64,
    high: f64,
}

impl Quotient {
    fn all(op: &Op) -> Vec<Self> {
        use BinaryOp::{Div, Max, MaxLoose, MaxNumber, Min, MinLoose, MinNumber};
        let number = |id| op.body.as_const(id).filter(|own| own.dtype == DType::F32).map(|own| own.to_f64());
        let readers = LazyCell::new(|| readers(op));
        let quotient = |(node, definition): (NodeId, &Node<_>)| {
            let Node::Binary(Div, _, divisor) = *definition else { return None };
            let mut own = Self { node, divisor: number(divisor)? as f32, low: f64::NEG_INFINITY, high: f64::INFINITY };
            for id in sole_readers(&readers, with_nan_replaced(op, &readers, node).unwrap_or(node)) {
                match op.body[id] {
                    Node::Binary(Max | MaxLoose | MaxNumber, _, by) => own.low = own.low.max(number(by)?),
                    Node::Binary(Min | MinLoose | MinNumber, _, by) => own.high = own.high.min(number(by)?),
                    Node::Unary(UnaryOp::RoundToEven, _) => return Some(own),
                    _ => break,
                }
            }
            None
        };
        op.body.iter().filter_map(quotient).collect()
    }

    /// Two that are proven to give every result, for a quotient within `range`.
    fn factors(&self, range: Interval) -> Option<[f32; 2]> {
        let (low, high) = (self.low.max(range.low).floor(), self.high.min(range.high).ceil());
        let reciprocal = f64::from(self.divisor).recip();
        let most =
            if f64::from(reciprocal as f32) < reciprocal { reciprocal as f32 } else { (reciprocal as f32).next_down() };
        let rest = (reciprocal - f64::from(most)) as f32;

        let exact = |x: f32| (x / self.divisor).round_ties_even();
        let is_in_place = |level: i32| {
            let mut around = neighbors(((f64::from(level) - 0.5) * f64::from(self.divisor)) as f32, STEP_REACH);
            let has_step = [level - 1, level].iter().all(|&own| around.clone().any(|x| exact(x) == own as f32));
            has_step && around.all(|x| x.mul_add(most, x * rest).round_ties_even() == exact(x))
        };
        let is_tame = [most, rest].iter().all(|own| own.is_normal() && *own > 0.0)
            && low <= high
            && low.abs().max(high.abs()) <= MOST_STEPS;
        // A step on either side of the range shows that no quotient within it rounds to more or less.
        (is_tame && (low as i32..=high as i32 + 1).all(is_in_place)).then_some([most, rest])
    }
}
