//! Computes the nodes of a body at a few points, each lane by lane, or once where its lanes are equal.

use cranelift_entity::EntityRef;
use itertools::{Itertools, izip};
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Accumulator, Affine};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId, UnaryOp};
use tosa_aot_ir_cpu::loops::{Binary, Cast, Comparison, Instruction, Lane, Statement, Type, Unary, Value};

use super::arithmetic::lane_of;
use super::{Emitter, Point};
use crate::nest::{Leaf, LocalNest};

/// What is known at some points.
#[derive(Clone)]
pub struct Evaluated<'a> {
    points: &'a [Point],
    /// Each point's accumulators in turn.
    accumulators: &'a [Value],
    /// Each node's values in turn.
    values: Vec<Option<Value>>,
}

impl<'a> Evaluated<'a> {
    pub(super) fn new(nest: &LocalNest, points: &'a [Point], accumulators: &'a [Value]) -> Self {
        Self { points, accumulators, values: vec![None; nest.body.len() * points.len()] }
    }

    pub fn get(&self, node: NodeId, point: usize) -> Value {
        self.values[node.index() * self.points.len() + point].expect("an evaluated node")
    }

    pub fn set(&mut self, node: NodeId, point: usize, value: Value) {
        self.values[node.index() * self.points.len() + point] = Some(value);
    }

    fn has(&self, node: NodeId) -> bool {
        self.values[node.index() * self.points.len()].is_some()
    }
}

impl Emitter<'_> {
    /// Operands come just before their first use, which keeps few values live.
    pub(super) fn evaluate(&mut self, root: NodeId, known: &mut Evaluated) {
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            if known.has(id) {
                pending.pop();
                continue;
            }
            let node = self.fused(id);
            let choice = self.nest.body.as_rare_choice(id);
            let missing = match choice {
                Some([condition, _, usual]) => [condition, usual].into_iter().find(|&operand| !known.has(operand)),
                None => node.operands().find(|&operand| !known.has(operand)),
            };
            if let Some(operand) = missing {
                pending.push(operand);
                continue;
            }
            pending.pop();
            let values = match choice {
                Some(choice) => self.choose_rarely(choice, known),
                None => (0..known.points.len()).map(|point| self.compute(id, &node, known, point)).collect(),
            };
            for (point, value) in values.into_iter().enumerate() {
                known.set(id, point, value);
            }
        }
    }

    /// A `Select` at each point, with one branch around all that only its rare choice needs.
    fn choose_rarely(&mut self, [condition, rare, usual]: [NodeId; 3], known: &Evaluated) -> Vec<Value> {
        let at_each =
            |known: &Evaluated, node| (0..known.points.len()).map(|point| known.get(node, point)).collect_vec();
        let (masks, usuals) = (at_each(known, condition), at_each(known, usual));
        let is_taken = self.any_lane(&masks);
        self.builder.open_rare_scope();
        let mut within = known.clone();
        self.evaluate(rare, &mut within);
        let choices = izip!(masks, at_each(&within, rare), &usuals);
        let taken = choices.map(|(mask, rare, &usual)| self.builder.select(mask, rare, usual)).collect_vec();
        self.builder.close_merging_scope(is_taken, &taken, &usuals)
    }

    /// A scalar that holds if any lane of any of `masks` does.
    fn any_lane(&mut self, masks: &[Value]) -> Value {
        let mask = masks.iter().copied().reduce(|a, b| {
            let [a, b] = self.builder.widen([a, b]);
            self.builder.binary(Binary::Or, a, b)
        });
        let bytes = self.stored_form(mask.expect("a point"));
        let bits = self.builder.type_of(bytes).bits();
        let ty = Type::new(Lane::integer(bits.min(64)), bits.div_ceil(64) as u16);
        let words = self.builder.cast(Cast::Bits, bytes, ty);
        let words = (0..ty.lanes).map(|lane| self.builder.lane(words, lane)).collect_vec();
        let all = words.into_iter().reduce(|a, b| self.builder.binary(Binary::Or, a, b)).expect("a lane");
        let zero = self.builder.constant(0, ty.with_lanes(1));
        self.compare(Comparison::NotEqual, DType::U64, all, zero)
    }

    /// The node, or a multiply-add for a float product that is added to an accumulator.
    pub(super) fn fused(&self, id: NodeId) -> Node<Leaf> {
        let body = &self.nest.body;
        let fuse = |sum: NodeId, term: NodeId| match (&body[sum], &body[term]) {
            (Node::Leaf(Leaf::Running(_)), &Node::Binary(BinaryOp::Mul, a, b)) => Some(Node::MulAdd(a, b, sum)),
            _ => None,
        };
        if let Node::Binary(BinaryOp::Add, a, b) = body[id]
            && body.dtype(id).is_float()
            && let Some(fused) = fuse(a, b).or_else(|| fuse(b, a))
        {
            return fused;
        }
        body[id].clone()
    }

    fn compute(&mut self, id: NodeId, node: &Node<Leaf>, known: &Evaluated, number: usize) -> Value {
        let body = &self.nest.body;
        let (dtype, point) = (body.dtype(id), &known.points[number]);
        let get = |operand: NodeId| known.get(operand, number);
        match *node {
            Node::Leaf(Leaf::Load(reference)) => self.load(reference, point, dtype),
            Node::Leaf(Leaf::Word(bytes)) => self.word(bytes, point),
            Node::Leaf(Leaf::Index(index)) => self.place(&self.nest.indices[index], point, lane_of(dtype)),
            Node::Leaf(Leaf::Running(sum) | Leaf::Reduced(sum)) => {
                known.accumulators[number * self.nest.accumulators.len() + sum.index()]
            }
            Node::Gather(Leaf::Load(reference), distance) => self.gather(reference, point, dtype, get(distance)),
            Node::Const(value) => self.constant(value),
            Node::Size(size) => {
                let argument = self.argument(size, &Affine::default());
                self.cast(Cast::Wrap, argument, lane_of(dtype))
            }
            Node::Unary(op, a) => self.unary(op, dtype, get(a)),
            Node::Binary(_, a, b) if self.takes_largest_magnitude(node) => {
                let [a, b] = self.builder.widen([get(a), get(b)]).map(|own| self.cast(Cast::Bits, own, Lane::I32));
                let larger = self.builder.binary(Binary::Max, a, b);
                self.cast(Cast::Bits, larger, Lane::F32)
            }
            Node::Binary(op, a, b) => {
                let number = |operand| body.as_const(operand).filter(|value| !value.to_f64().is_nan());
                match (number(a), number(b)) {
                    (_, Some(number)) => self.binary_with_number(op, get(a), number),
                    (Some(number), _) if is_extremum(op) => self.binary_with_number(op, get(b), number),
                    _ => self.binary(op, dtype, get(a), get(b)),
                }
            }
            Node::Compare(comparison, a, b) => self.compare(comparison, body.dtype(a), get(a), get(b)),
            Node::Select(condition, a, b) => self.builder.select(get(condition), get(a), get(b)),
            Node::MulAdd(a, b, c) => {
                let [a, b, c] = self.builder.widen([get(a), get(b), get(c)]);
                self.builder.pure(Instruction::MulAdd(a, b, c), self.builder.type_of(c))
            }
            Node::Dot(kind, sum, a, b) => {
                let b = if body.dtype(b) == DType::I16 { self.widen_pairs(get(b)) } else { get(b) };
                let [sum, a, b] = self.builder.widen([get(sum), get(a), b]);
                self.builder.pure(Instruction::Dot(kind, sum, a, b), self.builder.type_of(sum))
            }
            Node::Convert(a) => self.convert(get(a), body.dtype(a), dtype),
            Node::Truncate(a) => self.cast(Cast::FloatToSigned, get(a), lane_of(dtype)),
            Node::Bitcast(a) => self.cast(Cast::Bits, get(a), lane_of(dtype)),
            Node::Require { condition, value, ref message } => {
                let holds = get(condition);
                let mut fails = self.builder.pure(Instruction::Unary(Unary::Not, holds), self.builder.type_of(holds));
                if let Some(mask) = self.active_mask(point).filter(|_| self.builder.type_of(fails).lanes > 1) {
                    fails = self.builder.binary(Binary::And, fails, mask);
                }
                let code = self.messages.get_index_of(message).expect("a known message") as u32 + 1;
                self.builder.push(Statement::Fail { condition: fails, code });
                get(value)
            }
            Node::Gather(..) | Node::Scale { .. } => panic!("{node:?} reached the emitter"),
        }
    }

    /// Whether a node is a running maximum of magnitudes, which keeps NaN. Their bits rise with them, and a NaN's lie
    /// above all, so one maximum of integers does it. Any start but a NaN is below them or among them.
    fn takes_largest_magnitude(&self, node: &Node<Leaf>) -> bool {
        let body = &self.nest.body;
        let &Node::Binary(BinaryOp::Max | BinaryOp::MaxLoose, a, b) = node else { return false };
        let (Node::Leaf(Leaf::Running(sum)), Node::Unary(UnaryOp::Abs, _)) = (&body[a], &body[b]) else { return false };
        let Accumulator { initial, update } = self.nest.accumulators[*sum];
        let starts_plainly = body.as_const(initial).is_some_and(|start| !start.to_f64().is_nan());
        body.dtype(b) == DType::F32 && body[update] == *node && starts_plainly
    }

    /// From two signed bytes in each lane to two signed halves of a word.
    fn widen_pairs(&mut self, pairs: Value) -> Value {
        let lanes = self.builder.type_of(pairs).lanes;
        let bytes = self.builder.pure(Instruction::Cast(Cast::Bits, pairs), Type::new(Lane::I8, 2 * lanes));
        let halves = self.cast(Cast::SignExtend, bytes, Lane::I16);
        self.builder.pure(Instruction::Cast(Cast::Bits, halves), Type::new(Lane::I32, lanes))
    }
}

pub fn is_extremum(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, Min | Max | MinLoose | MaxLoose | MinNumber | MaxNumber)
}
