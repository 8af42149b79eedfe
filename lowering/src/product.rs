//! Recognizes a sum of products, whichever operator it came from.
//!
//! ```text
//! for a<8 b<32 reduce c<16: r0 = 0, then add(r0, mul(sub(i32(x[a, c]), 3), i32(w[b, c])))
//!
//! input: x, widened, with an offset of -3      weights: w, widened      rows: a      columns: b      depth: c
//! ```
//!
//! This is the only code that looks for one. It says what an operation is, not how to run it: that is a device's
//! choice.

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, AccumulatorId, DimId, Domain, Leaf, Op, Values};
use tosa_aot_ir::scalar::{BinaryOp, DotKind, Node, NodeId};
use tosa_aot_ir::{DType, Tensor};

use crate::dataflow::split_offset;

/// An operation's only accumulator, which adds `input · weights` at each point of the depth.
#[derive(Clone, Debug)]
pub struct SumOfProducts {
    pub input: Operand,
    /// If only one operand is a constant, it is this one.
    pub weights: Operand,
    pub multiply: Multiply,
    /// Of the sum.
    pub dtype: DType,
    /// The dimensions of the result that both operands vary along.
    pub batch: Vec<DimId>,
    /// Those that the weights do not vary along.
    pub rows: Vec<DimId>,
    /// Those that only the weights vary along.
    pub columns: Vec<DimId>,
    /// The reductions.
    pub depth: Vec<DimId>,
}

/// How the update is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Multiply {
    /// The product is this node, and an `Add` follows.
    Separate(NodeId),
    /// A `MulAdd`.
    Fused,
    /// A `Dot`, whose operands pack several steps of the depth into a word.
    Dot,
}

/// A factor that varies only through one load.
#[derive(Clone, Debug)]
pub struct Operand {
    /// The factor.
    pub node: NodeId,
    pub load: NodeId,
    pub access: Access,
    /// The type that the load reads.
    pub stored: DType,
    pub decode: Decode,
}

/// How a factor follows from what is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decode {
    /// It is the load.
    Plain,
    /// The load is converted to the type of the sum, and `offset` is added, which is 0 for floats.
    Converted {
        offset: i64,
    },
    /// The load has 16 bits, which become the upper half of an `F32`. So `expand` widens a `bf16`.
    UpperHalf,
    Other,
}

impl SumOfProducts {
    pub fn of(op: &Op, values: &Values) -> Option<Self> {
        let accumulator = op.accumulators.values().exactly_one().ok()?;
        let is_running = |node| op.body[node] == Node::Leaf(Leaf::Running(AccumulatorId::FIRST));
        let (multiply, left, right) = match op.body[accumulator.update] {
            Node::MulAdd(left, right, sum) if is_running(sum) => (Multiply::Fused, left, right),
            Node::Dot(_, sum, left, right) if is_running(sum) => (Multiply::Dot, left, right),
            _ => {
                let (BinaryOp::Add, term) = op.update_form(AccumulatorId::FIRST)? else { return None };
                let Node::Binary(BinaryOp::Mul, left, right) = op.body[term] else { return None };
                (Multiply::Separate(term), left, right)
            }
        };
        let mut operands = [Operand::of(op, left)?, Operand::of(op, right)?];
        operands.sort_by_key(|operand| values[operand.access.value].is_constant());
        Some(Self::new(op, operands, multiply))
    }

    /// The same sum, with the roles of the operands exchanged.
    pub fn swapped(&self, op: &Op) -> Self {
        Self::new(op, [self.weights.clone(), self.input.clone()], self.multiply)
    }

    pub fn operands(&self) -> [&Operand; 2] {
        [&self.input, &self.weights]
    }

    /// Whether both operands are `bf16`, and only widened for a sum in `F32`, as [`DotKind::Bf16`] takes them.
    pub fn is_of_bf16(&self) -> bool {
        self.dtype == DType::F32 && self.operands().into_iter().all(Operand::is_bf16)
    }

    /// Whether the weights are constant integers that [`DotKind::U8I7`] can take, with their offset. With one dimension
    /// of depth it is known which two make a pair. Otherwise any two may.
    pub fn has_small_weights(&self, dims: &Domain, values: &Values) -> bool {
        let Some((tensor, offset)) = self.weights.constant(values).zip(self.weights.narrow_offset()) else {
            return false;
        };
        let (position, weight) = (self.weights.access.position(), |at: i64| tensor.get(at as usize).to_i64() + offset);
        let are_all_small = (0..tensor.ty.elements()).all(|at| DotKind::cannot_saturate([weight(at); 2]));
        let ([depth], false) = (&self.depth[..], are_all_small || self.weights.access.overruns(dims)) else {
            return are_all_small;
        };
        let (step, steps) = (position.coefficient(*depth), dims[*depth].extent);
        let columns = self.batch.iter().chain(&self.columns).map(|&dim| (dims[dim].extent, position.coefficient(dim)));
        crate::weights::strided_offsets(columns).into_iter().all(|column| {
            let term =
                |number: i64| if number < steps { weight(position.constant + column + number * step) } else { 0 };
            (0..steps).step_by(2).all(|first| DotKind::cannot_saturate([term(first), term(first + 1)]))
        })
    }

    fn new(op: &Op, [input, weights]: [Operand; 2], multiply: Multiply) -> Self {
        let (weighted, rows): (Vec<DimId>, _) = op.dims.kept().partition(|&dim| weights.access.uses(dim));
        let (batch, columns) = weighted.into_iter().partition(|&dim| input.access.uses(dim));
        let dtype = op.body.dtype(op.accumulators[AccumulatorId::FIRST].update);
        Self { input, weights, multiply, dtype, batch, rows, columns, depth: op.dims.reductions().collect() }
    }
}

impl Operand {
    fn of(op: &Op, node: NodeId) -> Option<Self> {
        let varies = |leaf: &Leaf| match leaf {
            Leaf::Load(access) => op.dims.ids().any(|dim| access.uses(dim)),
            _ => true,
        };
        let varying = op.body.needed_by([node]).filter(|(_, node)| node.leaf().is_some_and(varies));
        let (load, Node::Leaf(Leaf::Load(access))) = varying.exactly_one().ok()? else { return None };
        let decode = match split_offset(&op.body, node) {
            _ if node == load => Decode::Plain,
            (converted, offset) if op.body[converted] == Node::Convert(load) => Decode::Converted { offset },
            _ if upper_half(op, node) == Some(load) => Decode::UpperHalf,
            _ => Decode::Other,
        };
        Some(Self { node, load, access: access.clone(), stored: op.body.dtype(load), decode })
    }

    pub fn is_bf16(&self) -> bool {
        matches!((self.decode, self.stored), (Decode::Converted { .. }, DType::BF16) | (Decode::UpperHalf, _))
    }

    /// The constant that is added to an integer of at most 16 bits, once that is widened to the type of the sum.
    pub fn narrow_offset(&self) -> Option<i64> {
        let Decode::Converted { offset } = self.decode else { return None };
        (self.stored.is_integer() && self.stored.bits() <= 16).then_some(offset)
    }

    /// The constant that the operand loads, if it loads it in its own type.
    pub fn constant<'a>(&self, values: &'a Values) -> Option<&'a Tensor> {
        values[self.access.value].as_constant().filter(|tensor| tensor.ty.dtype == self.stored)
    }
}

/// The 16-bit `x` of an `F32` that has the bits `i32(x) << 16`.
fn upper_half(op: &Op, node: NodeId) -> Option<NodeId> {
    let Node::Bitcast(bits) = op.body[node] else { return None };
    let Node::Binary(BinaryOp::ShiftLeft, wide, count) = op.body[bits] else { return None };
    let (&Node::Convert(half), Node::Const(count)) = (&op.body[wide], &op.body[count]) else { return None };
    (op.body.dtype(node) == DType::F32 && op.body.dtype(half).bits() == 16 && count.to_i64() == 16).then_some(half)
}
