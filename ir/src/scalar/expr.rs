//! Formulas that add their nodes to a body: `(x * 0.5).max(0.0)`. Nodes of constants are folded on the way.

use std::cell::{Ref, RefCell};
use std::hash::Hash;
use std::ops;

use super::{BinaryOp, Body, Comparison, Node, NodeId, UnaryOp};
use crate::{DType, Scalar, Size};

/// Lets `formula` add to `body`, and returns the node of its result.
pub fn build<Leaf>(
    body: &mut Body<Leaf>,
    formula: impl for<'a> FnOnce(ExprBuilder<'a, Leaf>) -> Expr<'a, Leaf>,
) -> NodeId {
    let shared = RefCell::new(std::mem::take(body));
    let id = formula(ExprBuilder::new(&shared)).id;
    *body = shared.into_inner();
    id
}

/// A body that expressions are being added to.
pub struct ExprBuilder<'a, Leaf>(&'a RefCell<Body<Leaf>>);

/// A node of such a body.
pub struct Expr<'a, Leaf> {
    pub builder: ExprBuilder<'a, Leaf>,
    pub id: NodeId,
}

// Deriving these would ask that leaves be `Copy` too.
impl<Leaf> Clone for ExprBuilder<'_, Leaf> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Leaf> Copy for ExprBuilder<'_, Leaf> {}

impl<Leaf> Clone for Expr<'_, Leaf> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Leaf> Copy for Expr<'_, Leaf> {}

/// An expression, or a number that takes the type of the expression it meets.
pub trait Operand<'a, Leaf>: Copy {
    fn like(self, other: Expr<'a, Leaf>) -> Expr<'a, Leaf>;

    /// `None` for a number.
    fn as_expr(self) -> Option<Expr<'a, Leaf>> {
        None
    }
}

impl<'a, Leaf> Operand<'a, Leaf> for Expr<'a, Leaf> {
    fn like(self, _: Self) -> Self {
        self
    }

    fn as_expr(self) -> Option<Self> {
        Some(self)
    }
}

impl<'a, Leaf: Clone + Hash + Eq> Operand<'a, Leaf> for f64 {
    fn like(self, other: Expr<'a, Leaf>) -> Expr<'a, Leaf> {
        other.builder.constant(Scalar::float(other.dtype(), self))
    }
}

impl<'a, Leaf: Clone + Hash + Eq> Operand<'a, Leaf> for i64 {
    fn like(self, other: Expr<'a, Leaf>) -> Expr<'a, Leaf> {
        let dtype = other.dtype();
        other.builder.constant(if dtype.is_float() {
            Scalar::float(dtype, self as f64)
        } else {
            Scalar::int(dtype, self)
        })
    }
}

impl<'a, Leaf: Clone + Hash + Eq> Operand<'a, Leaf> for Size {
    fn like(self, other: Expr<'a, Leaf>) -> Expr<'a, Leaf> {
        other.builder.size(other.dtype(), self)
    }
}

impl<'a, Leaf> ExprBuilder<'a, Leaf> {
    pub fn new(body: &'a RefCell<Body<Leaf>>) -> Self {
        Self(body)
    }

    pub fn get(self, id: NodeId) -> Expr<'a, Leaf> {
        Expr { builder: self, id }
    }

    pub fn body(self) -> Ref<'a, Body<Leaf>> {
        self.0.borrow()
    }
}

impl<'a, Leaf: Clone + Hash + Eq> ExprBuilder<'a, Leaf> {
    pub fn add(self, node: Node<Leaf>, dtype: DType) -> Expr<'a, Leaf> {
        let mut body = self.0.borrow_mut();
        let id = match node {
            Node::Select(condition, if_true, if_false) if let Some(holds) = body.as_const(condition) => {
                if holds.bits != 0 { if_true } else { if_false }
            }
            _ => {
                let folded = fold(&body, &node, dtype);
                body.add(folded.map_or(node, Node::Const), dtype)
            }
        };
        self.get(id)
    }

    pub fn leaf(self, leaf: Leaf, dtype: DType) -> Expr<'a, Leaf> {
        self.add(Node::Leaf(leaf), dtype)
    }

    pub fn constant(self, value: Scalar) -> Expr<'a, Leaf> {
        self.get(self.0.borrow_mut().constant(value))
    }

    pub fn size(self, dtype: DType, size: Size) -> Expr<'a, Leaf> {
        self.get(self.0.borrow_mut().size(dtype, size))
    }
}

fn fold<Leaf>(body: &Body<Leaf>, node: &Node<Leaf>, dtype: DType) -> Option<Scalar> {
    if node.leaf().is_some() || node.operands().any(|operand| body.as_const(operand).is_none()) {
        return None;
    }
    node.evaluate(dtype, |operand| body.as_const(operand).expect("a constant"), |_, _, _| unreachable!("a leaf")).ok()
}

macro_rules! methods {
    ($general:ident, $kind:ident: $($name:ident = $variant:ident),*) => {$(
        pub fn $name(self, other: impl Operand<'a, Leaf>) -> Self {
            self.$general($kind::$variant, other)
        }
    )*};
}

impl<'a, Leaf: Clone + Hash + Eq> Expr<'a, Leaf> {
    methods!(binary, BinaryOp: min = Min, max = Max);
    methods!(compare, Comparison: eq = Equal, ne = NotEqual, lt = Less, gt = Greater, ge = GreaterEqual);

    pub fn dtype(self) -> DType {
        self.builder.body().dtype(self.id)
    }

    pub fn node(self) -> Node<Leaf> {
        self.builder.body()[self.id].clone()
    }

    pub fn as_const(self) -> Option<Scalar> {
        self.builder.body().as_const(self.id)
    }

    /// The other operand and the constant, if this is `op` with a constant on its right.
    pub fn as_binary(self, op: BinaryOp) -> Option<(Self, Scalar)> {
        let Node::Binary(own, a, b) = self.node() else { return None };
        Some((self.builder.get(a), self.builder.get(b).as_const().filter(|_| own == op)?))
    }

    /// A constant of this expression's type.
    pub fn lift(self, number: impl Operand<'a, Leaf>) -> Self {
        number.like(self)
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        self.builder.add(Node::Unary(op, self.id), self.dtype())
    }

    pub fn binary(self, op: BinaryOp, other: impl Operand<'a, Leaf>) -> Self {
        let other = other.like(self);
        assert_eq!(self.dtype(), other.dtype(), "operands of {op:?}");
        self.builder.add(Node::Binary(op, self.id, other.id), self.dtype())
    }

    pub fn compare(self, comparison: Comparison, other: impl Operand<'a, Leaf>) -> Self {
        self.builder.add(Node::Compare(comparison, self.id, other.like(self).id), DType::Bool)
    }

    /// `self * factor + addend`
    pub fn mul_add(self, factor: impl Operand<'a, Leaf>, addend: impl Operand<'a, Leaf>) -> Self {
        self.builder.add(Node::MulAdd(self.id, factor.like(self).id, addend.like(self).id), self.dtype())
    }

    /// Of a `Bool`. One of the two choices must be an expression, which gives the other its type.
    pub fn select(self, if_true: impl Operand<'a, Leaf>, if_false: impl Operand<'a, Leaf>) -> Self {
        let typed = if_true.as_expr().or(if_false.as_expr()).expect("a choice with a type");
        self.builder.add(Node::Select(self.id, if_true.like(typed).id, if_false.like(typed).id), typed.dtype())
    }

    /// A NaN passes through.
    pub fn clamp(self, low: impl Operand<'a, Leaf>, high: impl Operand<'a, Leaf>) -> Self {
        self.max(low).min(high)
    }

    pub fn abs(self) -> Self {
        self.unary(UnaryOp::Abs)
    }

    pub fn sqrt(self) -> Self {
        self.unary(UnaryOp::Sqrt)
    }

    pub fn exp(self) -> Self {
        self.unary(UnaryOp::Exp)
    }

    pub fn log(self) -> Self {
        self.unary(UnaryOp::Log)
    }

    pub fn log1p(self) -> Self {
        self.unary(UnaryOp::Log1p)
    }

    pub fn is_nan(self) -> Self {
        self.ne(self)
    }

    pub fn convert(self, to: DType) -> Self {
        if self.dtype() == to { self } else { self.builder.add(Node::Convert(self.id), to) }
    }

    pub fn bitcast(self, to: DType) -> Self {
        if self.dtype() == to { self } else { self.builder.add(Node::Bitcast(self.id), to) }
    }

    /// A float's whole part, as the signed integer of its width.
    pub fn truncate(self) -> Self {
        self.builder.add(Node::Truncate(self.id), self.dtype().signed_storage())
    }

    /// The same bits, as a signed integer.
    pub fn bits(self) -> Self {
        self.bitcast(self.dtype().signed_storage())
    }

    /// A float that is not negative, given the sign of `other`.
    pub fn with_sign_of(self, other: Self) -> Self {
        (self.bits() | (other.bits() & (-1 << (other.dtype().bits() - 1)))).bitcast(self.dtype())
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident = $op:ident),*) => {$(
        impl<'a, Leaf: Clone + Hash + Eq, Other: Operand<'a, Leaf>> ops::$operator<Other> for Expr<'a, Leaf> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }
    )*};
}

operators!(Add::add = Add, Sub::sub = Sub, Mul::mul = Mul, Div::div = Div);
operators!(BitAnd::bitand = And, BitOr::bitor = Or, BitXor::bitxor = Xor, Shl::shl = ShiftLeft, Shr::shr = ShiftRight);

impl<Leaf: Clone + Hash + Eq> ops::Neg for Expr<'_, Leaf> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(UnaryOp::Negate)
    }
}

impl<Leaf: Clone + Hash + Eq> ops::Not for Expr<'_, Leaf> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(UnaryOp::Not)
    }
}
