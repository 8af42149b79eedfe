//! Scalar computations, as graphs of pure nodes without duplicates.

use std::hash::Hash;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::{DType, Scalar, Size};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);
cranelift_entity::entity_impl!(NodeId, "%");

/// Integer arithmetic wraps, and takes its signedness from the type. A float node rounds its result to its own type.
/// Operands have the node's type unless it says otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node<Leaf> {
    Leaf(Leaf),
    /// The element that lies the operand's value (an `I32` or `I64`) after the leaf's, in row-major order.
    /// It must lie within the tensor.
    Gather(Leaf, NodeId),
    Const(Scalar),
    /// An `I32` or `I64` that is the same throughout a call, but cannot be evaluated before it.
    Size(Size),
    Unary(UnaryOp, NodeId),
    Binary(BinaryOp, NodeId, NodeId),
    /// A `Bool`, from two operands of one type. Only `NotEqual` holds for a NaN.
    Compare(Comparison, NodeId, NodeId),
    /// A `Bool` condition, the value if it holds, the value if not.
    Select(NodeId, NodeId, NodeId),
    /// `a * b + c` in floats, rounded once on a target that has FMA and twice elsewhere.
    MulAdd(NodeId, NodeId, NodeId),
    /// To an integer: integers wrap; floats truncate and saturate, and NaN gives 0. To a float: the nearest, ties to
    /// even. To `Bool`: whether it differs from zero.
    Convert(NodeId),
    /// An `F32` truncated to an `I32`, or an `F64` to an `I64`. Unspecified, but harmless, where it does not fit.
    Truncate(NodeId),
    /// The same bits, from a type of the same width.
    Bitcast(NodeId),
    /// TOSA's `apply_scale_32`, with every operand an `I32`. Unspecified where the specification's REQUIREs fail.
    Scale {
        value: NodeId,
        multiplier: NodeId,
        shift: NodeId,
        double_round: bool,
    },
    /// An `I32` sum, plus the dot product of the narrow integers packed in two more `I32`s.
    /// Once scheduled, the last may be an `I16` whose two bytes stand for signed halves.
    Dot(DotKind, NodeId, NodeId, NodeId),
    /// `value`. Where the `Bool` is false, the call fails with the message before any user of this node runs.
    Require {
        condition: NodeId,
        value: NodeId,
        message: Arc<str>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Negate,
    Abs,
    /// Bitwise; logical for `Bool`.
    Not,
    /// The same `Bool`, with a hint that it seldom holds. A `Select` on it may skip its first choice until it does.
    Rarely,
    /// Gives -0. It only marks its operand: see [`Body::as_crossing`].
    Correction,
    CountLeadingZeros,
    CountOnes,
    Floor,
    Ceil,
    RoundToZero,
    RoundToEven,
    RoundAway,
    Sqrt,
    Rsqrt,
    Cbrt,
    Exp,
    Expm1,
    Log,
    Log1p,
    Sin,
    Cos,
    Tan,
    Tanh,
    Erf,
    Erfc,
    Sigmoid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// Integers truncate, and never trap: `x / 0` has every bit set, and `MIN / -1` is `MIN`.
    Div,
    /// With the sign of the dividend. For integers, `x % 0` is `x`.
    Rem,
    /// NaN if either is, and -0 is below 0.
    Min,
    Max,
    /// Of floats: likewise, but either of two zeros.
    MinLoose,
    MaxLoose,
    /// NaN only if both are. Either of two zeros, but that the maximum with a constant 0 is never -0.
    MinNumber,
    MaxNumber,
    And,
    Or,
    Xor,
    /// The count is taken modulo the type's width in memory.
    ShiftLeft,
    /// Arithmetic for signed types, logical for unsigned ones.
    ShiftRight,
    /// C's `pow`, for floats.
    Pow,
    Atan2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

/// How the two operands of a dot product fill 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DotKind {
    /// Four unsigned bytes by four signed bytes.
    U8I8,
    /// The same, where the signed bytes of each half add up to at most 128 in magnitude. The sum of their two products
    /// then fits 16 bits.
    U8I7,
    I8I8,
    I16I16,
    /// As `U8I8`, but the sum is two signed halves of 16 bits. Each adds the two products of its own bytes, and wraps.
    /// Those two must fit 16 bits together.
    IntoHalves,
    /// Two `BF16` by two, into a sum of `F32`. Instructions flush subnormals, and Arm's round each sum to odd.
    Bf16,
}

impl DotKind {
    /// The type of the sum. The two words are `I32` for every kind.
    pub fn sum_type(self) -> DType {
        if self == Self::Bf16 { DType::F32 } else { DType::I32 }
    }
}

impl<Leaf> Node<Leaf> {
    pub fn leaf(&self) -> Option<&Leaf> {
        match self {
            Node::Leaf(leaf) | Node::Gather(leaf, _) => Some(leaf),
            _ => None,
        }
    }

    pub fn operands(&self) -> impl Iterator<Item = NodeId> + use<Leaf> {
        let slots = match *self {
            Node::Leaf(_) | Node::Const(_) | Node::Size(_) => [None; 3],
            Node::Gather(_, a) | Node::Unary(_, a) | Node::Convert(a) | Node::Truncate(a) | Node::Bitcast(a) => {
                [Some(a), None, None]
            }
            Node::Binary(_, a, b) | Node::Compare(_, a, b) | Node::Require { condition: a, value: b, .. } => {
                [Some(a), Some(b), None]
            }
            Node::Select(a, b, c)
            | Node::MulAdd(a, b, c)
            | Node::Dot(_, a, b, c)
            | Node::Scale { value: a, multiplier: b, shift: c, .. } => [Some(a), Some(b), Some(c)],
        };
        slots.into_iter().flatten()
    }

    /// The same operation on other leaves and operands.
    pub fn map<New>(&self, leaf: impl FnOnce(&Leaf) -> New, mut operand: impl FnMut(NodeId) -> NodeId) -> Node<New> {
        match *self {
            Node::Leaf(ref old) => Node::Leaf(leaf(old)),
            Node::Gather(ref old, a) => Node::Gather(leaf(old), operand(a)),
            Node::Const(value) => Node::Const(value),
            Node::Size(size) => Node::Size(size),
            Node::Unary(op, a) => Node::Unary(op, operand(a)),
            Node::Binary(op, a, b) => Node::Binary(op, operand(a), operand(b)),
            Node::Compare(op, a, b) => Node::Compare(op, operand(a), operand(b)),
            Node::Select(a, b, c) => Node::Select(operand(a), operand(b), operand(c)),
            Node::MulAdd(a, b, c) => Node::MulAdd(operand(a), operand(b), operand(c)),
            Node::Convert(a) => Node::Convert(operand(a)),
            Node::Truncate(a) => Node::Truncate(operand(a)),
            Node::Bitcast(a) => Node::Bitcast(operand(a)),
            Node::Scale { value, multiplier, shift, double_round } => Node::Scale {
                value: operand(value),
                multiplier: operand(multiplier),
                shift: operand(shift),
                double_round,
            },
            Node::Dot(kind, a, b, c) => Node::Dot(kind, operand(a), operand(b), operand(c)),
            Node::Require { condition, value, ref message } => {
                Node::Require { condition: operand(condition), value: operand(value), message: message.clone() }
            }
        }
    }
}

/// Typed nodes, each after its operands. Adding a node that is already there returns the old one.
#[derive(Clone, Debug)]
pub struct Body<Leaf> {
    nodes: IndexSet<(Node<Leaf>, DType), FxBuildHasher>,
}

impl<Leaf> Default for Body<Leaf> {
    fn default() -> Self {
        Self { nodes: IndexSet::default() }
    }
}

impl<Leaf: PartialEq> PartialEq for Body<Leaf> {
    fn eq(&self, other: &Self) -> bool {
        self.nodes.iter().eq(&other.nodes)
    }
}

impl<Leaf: Eq> Eq for Body<Leaf> {}

impl<Leaf: Hash> Hash for Body<Leaf> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.nodes.as_slice().hash(state);
    }
}

impl<Leaf> std::ops::Index<NodeId> for Body<Leaf> {
    type Output = Node<Leaf>;

    fn index(&self, id: NodeId) -> &Node<Leaf> {
        &self.nodes[id.0 as usize].0
    }
}

impl<Leaf> Body<Leaf> {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn dtype(&self, id: NodeId) -> DType {
        self.nodes[id.0 as usize].1
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (NodeId, &Node<Leaf>)> {
        self.nodes.iter().enumerate().map(|(index, (node, _))| (NodeId(index as u32), node))
    }

    /// Those that its nodes name.
    pub fn sizes(&self) -> impl Iterator<Item = Size> + '_ {
        self.iter().filter_map(|(_, node)| if let Node::Size(size) = node { Some(*size) } else { None })
    }

    pub fn as_const(&self, id: NodeId) -> Option<Scalar> {
        if let Node::Const(value) = self[id] { Some(value) } else { None }
    }

    /// The condition, the rare choice and the usual one, of a `Select` whose condition [rarely](UnaryOp::Rarely) holds.
    /// Unless the rare one is a reduction, the usual one must vary wherever the others do, as when all three are
    /// functions of one node.
    pub fn as_rare_choice(&self, id: NodeId) -> Option<[NodeId; 3]> {
        let Node::Select(hint, rare, usual) = self[id] else { return None };
        let Node::Unary(UnaryOp::Rarely, condition) = self[hint] else { return None };
        Some([condition, rare, usual])
    }

    /// The condition and the correction, if a sum of products starts from a `Select` of a [`UnaryOp::Correction`]. The
    /// sum is a plain one, from -0. But where the condition holds, a CPU may start from the correction instead, and add
    /// *crossed* pairs of terms: `(x0 + w1) * (x1 + w0)`.
    pub fn as_crossing(&self, initial: NodeId) -> Option<[NodeId; 2]> {
        let Node::Select(condition, marked, _) = self[initial] else { return None };
        let Node::Unary(UnaryOp::Correction, correction) = self[marked] else { return None };
        Some([condition, correction])
    }

    /// The operands of a node, but for a rare choice.
    fn usual_operands(&self, id: NodeId) -> impl Iterator<Item = NodeId> + use<Leaf> {
        let skipped = self.as_rare_choice(id).map(|_| 1);
        self[id].operands().enumerate().filter(move |&(position, _)| Some(position) != skipped).map(|(_, own)| own)
    }

    /// The nodes that `roots` need where no rare choice is taken.
    pub fn usually_needed_by(&self, roots: impl IntoIterator<Item = NodeId>) -> impl Iterator<Item = &Node<Leaf>> {
        let needed = self.reachable_through(roots, |id| self.usual_operands(id));
        self.iter().filter(move |(id, _)| needed[id.0 as usize]).map(|(_, node)| node)
    }

    /// The nodes that `roots` need, each after its operands.
    pub fn needed_by(&self, roots: impl IntoIterator<Item = NodeId>) -> impl Iterator<Item = (NodeId, &Node<Leaf>)> {
        let needed = self.reachable(roots);
        self.iter().filter(move |(id, _)| needed[id.0 as usize])
    }

    /// For each node, whether any of `roots` needs it.
    pub fn reachable(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<bool> {
        self.reachable_through(roots, |id| self[id].operands())
    }

    fn reachable_through<Operands: Iterator<Item = NodeId>>(
        &self,
        roots: impl IntoIterator<Item = NodeId>,
        operands: impl Fn(NodeId) -> Operands,
    ) -> Vec<bool> {
        let mut needed = vec![false; self.len()];
        roots.into_iter().for_each(|root| needed[root.0 as usize] = true);
        for (id, _) in self.iter().rev() {
            if needed[id.0 as usize] {
                operands(id).for_each(|operand| needed[operand.0 as usize] = true);
            }
        }
        needed
    }
}

impl<Leaf: Hash + Eq> Body<Leaf> {
    pub fn add(&mut self, node: Node<Leaf>, dtype: DType) -> NodeId {
        NodeId(self.nodes.insert_full((node, dtype)).0 as u32)
    }

    /// Copies what `roots` need from another body, and returns the copies of `roots`. `replace` may give a node of this
    /// body to stand for a node of that one. `leaf` translates the leaves of the others.
    pub fn import<Old>(
        &mut self,
        from: &Body<Old>,
        roots: &[NodeId],
        mut replace: impl FnMut(&Node<Old>) -> Option<NodeId>,
        leaf: impl Fn(&Old, DType) -> Leaf,
    ) -> Vec<NodeId> {
        let mut copies = vec![NodeId(0); from.len()];
        for (id, node) in from.needed_by(roots.iter().copied()) {
            let dtype = from.dtype(id);
            copies[id.0 as usize] = replace(node).unwrap_or_else(|| {
                self.add(node.map(|old| leaf(old, dtype), |operand| copies[operand.0 as usize]), dtype)
            });
        }
        roots.iter().map(|root| copies[root.0 as usize]).collect()
    }

    pub fn leaf(&mut self, leaf: Leaf, dtype: DType) -> NodeId {
        self.add(Node::Leaf(leaf), dtype)
    }

    pub fn constant(&mut self, value: Scalar) -> NodeId {
        self.add(Node::Const(value), value.dtype)
    }

    /// A constant, if the size is fixed.
    pub fn size(&mut self, dtype: DType, size: Size) -> NodeId {
        let Some(value) = size.as_fixed() else {
            let is_short = [size.least(), size.most()].into_iter().all(|end| i32::try_from(end).is_ok());
            let node =
                self.add(Node::Size(size), if is_short && dtype != DType::I64 { DType::I32 } else { DType::I64 });
            return self.convert(node, dtype);
        };
        if dtype.is_float() { self.float(dtype, value as f64) } else { self.int(dtype, value) }
    }

    pub fn int(&mut self, dtype: DType, value: i64) -> NodeId {
        self.constant(Scalar::int(dtype, value))
    }

    pub fn float(&mut self, dtype: DType, value: f64) -> NodeId {
        self.constant(Scalar::float(dtype, value))
    }

    pub fn unary(&mut self, op: UnaryOp, a: NodeId) -> NodeId {
        self.add(Node::Unary(op, a), self.dtype(a))
    }

    pub fn binary(&mut self, op: BinaryOp, a: NodeId, b: NodeId) -> NodeId {
        assert_eq!(self.dtype(a), self.dtype(b), "operands of {op:?}");
        self.add(Node::Binary(op, a, b), self.dtype(a))
    }

    pub fn compare(&mut self, comparison: Comparison, a: NodeId, b: NodeId) -> NodeId {
        assert_eq!(self.dtype(a), self.dtype(b), "operands of {comparison:?}");
        self.add(Node::Compare(comparison, a, b), DType::Bool)
    }

    pub fn select(&mut self, condition: NodeId, if_true: NodeId, if_false: NodeId) -> NodeId {
        assert_eq!(self.dtype(if_true), self.dtype(if_false), "operands of a select");
        self.add(Node::Select(condition, if_true, if_false), self.dtype(if_true))
    }

    pub fn mul_add(&mut self, a: NodeId, b: NodeId, c: NodeId) -> NodeId {
        self.add(Node::MulAdd(a, b, c), self.dtype(a))
    }

    pub fn convert(&mut self, a: NodeId, to: DType) -> NodeId {
        if self.dtype(a) == to { a } else { self.add(Node::Convert(a), to) }
    }

    pub fn bitcast(&mut self, a: NodeId, to: DType) -> NodeId {
        if self.dtype(a) == to { a } else { self.add(Node::Bitcast(a), to) }
    }
}
