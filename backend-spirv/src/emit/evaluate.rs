//! Computes the nodes of a body at a point. Points share what they have in common, as the shader makes equal
//! instructions once.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rspirv::spirv::{GlslStd450Op, Op};
use tosa_aot_ir::linalg::{Affine, Leaf, Store};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId};
use tosa_aot_ir::{DType, Scalar};

use super::memory::Pending;
use super::points::Point;
use super::{Emitter, STATUS};
use crate::spirv::{Value, View};

/// What is known at one point.
#[derive(Clone)]
pub struct Known<'a> {
    point: &'a Point,
    accumulators: &'a [Value],
    values: Vec<Option<Value>>,
}

impl Known<'_> {
    fn get(&self, id: NodeId) -> Value {
        self.values[id.index()].expect("an evaluated node")
    }
}

impl Emitter<'_> {
    pub(super) fn known<'a>(&self, point: &'a Point, accumulators: &'a [Value]) -> Known<'a> {
        Known { point, accumulators, values: vec![None; self.nest.op.body.len()] }
    }

    pub(super) fn evaluate(&mut self, root: NodeId, known: &mut Known) -> Value {
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            let (body, is_missing) = (&self.nest.op.body, |id: &NodeId| known.values[id.index()].is_none());
            let (choice, factors) = (body.as_rare_choice(id), self.added_product(id));
            let missing = match (choice, factors) {
                (Some([condition, _, usual]), _) => [condition, usual].into_iter().find(is_missing),
                (_, Some(factors)) => factors.into_iter().find(is_missing),
                _ => body[id].operands().find(is_missing),
            };
            if !is_missing(&id) {
                pending.pop();
            } else if let Some(operand) = missing {
                pending.push(operand);
            } else {
                known.values[id.index()] = Some(match (choice, factors) {
                    (Some(choice), _) => self.choose_rarely(choice, known),
                    (_, Some(factors)) => self.shader.library(GlslStd450Op::Fma, &factors.map(|id| known.get(id))),
                    _ => self.compute(id, known),
                });
            }
        }
        known.get(root)
    }

    /// The factors and the sum, if a node adds a float product to an accumulator. Only there may the device choose
    /// between one rounding and two.
    fn added_product(&self, id: NodeId) -> Option<[NodeId; 3]> {
        let body = &self.nest.op.body;
        let Node::Binary(BinaryOp::Add, a, b) = body[id] else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(sum, term)| match (&body[sum], &body[term]) {
            (Node::Leaf(Leaf::Running(_)), &Node::Binary(BinaryOp::Mul, a, b)) if body.dtype(id).is_float() => {
                Some([a, b, sum])
            }
            _ => None,
        })
    }

    fn choose_rarely(&mut self, [condition, rare, usual]: [NodeId; 3], known: &Known) -> Value {
        let branch = self.shader.open_branch(known.get(condition));
        let taken = self.evaluate(rare, &mut known.clone());
        self.shader.close_branch_with(branch, taken, known.get(usual))
    }

    fn compute(&mut self, id: NodeId, known: &Known) -> Value {
        let (body, point) = (&self.nest.op.body, known.point);
        let (dtype, get) = (body.dtype(id), |operand| known.get(operand));
        match body[id] {
            Node::Leaf(Leaf::Load(ref access)) => self.load(access, point, None, dtype),
            Node::Leaf(Leaf::Index(ref index)) => self.typed_index(index, point, dtype),
            Node::Leaf(Leaf::Running(number) | Leaf::Reduced(number)) => known.accumulators[number.index()],
            Node::Gather(Leaf::Load(ref access), distance) => {
                let distance = self.convert(get(distance), body.dtype(distance), DType::I32);
                self.load(access, point, Some(distance), dtype)
            }
            Node::Const(value) => self.constant(value),
            Node::Size(size) if dtype == DType::I32 => self.size(size),
            Node::Size(size) => {
                let halves = [0, 1].map(|half| self.size_word(size, half));
                self.shader.vector(&halves)
            }
            Node::Unary(op, a) => self.unary(op, dtype, get(a)),
            Node::Binary(op, a, b) if dtype.is_float() => {
                self.float_binary(op, [a, b].map(|operand| (get(operand), body.as_const(operand))))
            }
            Node::Binary(op, a, b) => self.binary(op, dtype, get(a), get(b)),
            Node::Compare(comparison, a, b) => self.compare(comparison, body.dtype(a), get(a), get(b)),
            Node::Select(condition, a, b) => self.shader.select(get(condition), get(a), get(b)),
            Node::MulAdd(a, b, c) => {
                let product = self.binary(BinaryOp::Mul, dtype, get(a), get(b));
                self.binary(BinaryOp::Add, dtype, product, get(c))
            }
            Node::Convert(a) | Node::Truncate(a) => self.convert(get(a), body.dtype(a), dtype),
            Node::Bitcast(a) => {
                let bits = self.encode(get(a), body.dtype(a));
                self.decode(bits, dtype)
            }
            Node::Require { condition, value, ref message } => {
                self.fail_unless(get(condition), point, message);
                let zero = self.constant(Scalar::zero(dtype));
                self.shader.select(get(condition), get(value), zero)
            }
            ref node @ (Node::Gather(..) | Node::Scale { .. } | Node::Dot(..)) => {
                panic!("{node:?} reached the emitter")
            }
        }
    }

    fn typed_index(&mut self, index: &Affine, point: &Point, dtype: DType) -> Value {
        let ((low, high), linear) = (index.range(&self.nest.op.dims), point.linear(index));
        if dtype == DType::I32 || [low, high].into_iter().all(|end| i32::try_from(end).is_ok()) {
            let word = self.index(&linear, 1);
            return self.convert(word, DType::I32, dtype);
        }
        let long = |emitter: &mut Self, number| emitter.constant(Scalar::int(dtype, number));
        linear.terms.iter().fold(long(self, linear.constant), |sum, &(cell, factor)| {
            let (cell, factor) = (self.convert(cell, DType::U32, dtype), long(self, factor));
            let term = self.binary(BinaryOp::Mul, dtype, cell, factor);
            self.binary(BinaryOp::Add, dtype, sum, term)
        })
    }

    /// Codes rise through the program, so the least is of the first failure, and not of one that it led to.
    fn fail_unless(&mut self, holds: Value, point: &Point, message: &str) {
        let (is_broken, is_live) = (self.shader.not(holds), self.is_live(point));
        let fails = self.shader.both(is_broken, is_live);
        let branch = self.shader.open_branch(fails);
        let status = View { address: self.shader.argument(STATUS), words: 1, is_read_only: false };
        let code = 1 + self.messages.get_index_of(message).expect("a known message") as i64;
        let (first, code) = (self.shader.word(0), self.shader.word(code));
        self.shader.atomic(Op::AtomicUMin, status, first, Some(code));
        self.shader.close_branch(branch);
    }

    /// Computes and stores the results of one cell. `sums` are the accumulators of each point in turn.
    pub(super) fn finish_cell(&mut self, points: &[Point], sums: &[Value]) {
        let op = &self.nest.op;
        let evaluate = |(number, point)| {
            let mut known = self.known(point, &sums[number * op.accumulators.len()..]);
            op.stores.iter().flat_map(Store::nodes).for_each(|node| _ = self.evaluate(node, &mut known));
            known
        };
        let results = points.iter().enumerate().map(evaluate).collect_vec();

        let is_whole = self.is_cell_live(&points[0]);
        let branch = self.shader.open_branch(is_whole);
        self.store_results(&results, |emitter, _| emitter.shader.bool(true));
        self.shader.close_branch(branch);
        if is_whole != points[0].is_active {
            let is_partial = self.shader.not(is_whole);
            let branch = self.shader.open_branch(is_partial);
            self.store_results(&results, Self::is_live);
            self.shader.close_branch(branch);
        }
    }

    fn store_results(&mut self, results: &[Known], is_live: impl Fn(&mut Self, &Point) -> Value) {
        let op = &self.nest.op;
        for store in &op.stores {
            let pending = |known: &'_ Known<'_>| {
                let is_live = is_live(self, known.point);
                let condition = store.condition.map_or(is_live, |id| self.shader.both(is_live, known.get(id)));
                let displacement =
                    store.displacement.map(|id| self.convert(known.get(id), op.body.dtype(id), DType::I32));
                (condition, displacement)
            };
            let guards = results.iter().map(pending).collect_vec();
            self.store(results.iter().zip(guards).map(|(known, (condition, displacement))| {
                let (value, dtype) = (known.get(store.value), op.body.dtype(store.value));
                Pending { access: &store.access, point: known.point, displacement, condition, value, dtype }
            }));
        }
    }
}
