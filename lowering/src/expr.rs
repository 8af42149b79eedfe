//! Formulas that add their nodes to a body: `(x * 0.5).max(0.0)`. Nodes of constants are folded on the way.

use std::cell::{Ref, RefCell};
use std::ops;

use tosa_aot_ir::linalg::Leaf;
use tosa_aot_ir::scalar::{BinaryOp, Body, Comparison, Node, NodeId, UnaryOp};
use tosa_aot_ir::{DType, Scalar};

/// Lets `formula` add to `body`.
pub fn build(body: &mut Body<Leaf>, formula: impl for<'a> FnOnce(Builder<'a>) -> Expr<'a>) -> NodeId {
    let shared = RefCell::new(std::mem::take(body));
    let id = formula(Builder(&shared)).id;
    *body = shared.into_inner();
    id
}

#[derive(Clone, Copy)]
pub struct Builder<'a>(&'a RefCell<Body<Leaf>>);

#[derive(Clone, Copy)]
pub struct Expr<'a> {
    pub builder: Builder<'a>,
    pub id: NodeId,
}

/// An expression, or a number that takes the type of the expression it meets.
pub trait Operand<'a>: Copy {
    fn like(self, other: Expr<'a>) -> Expr<'a>;
}

impl<'a> Operand<'a> for Expr<'a> {
    fn like(self, _: Expr<'a>) -> Expr<'a> {
        self
    }
}

impl<'a> Operand<'a> for f64 {
    fn like(self, other: Expr<'a>) -> Expr<'a> {
        other.builder.constant(Scalar::float(other.dtype(), self))
    }
}

impl<'a> Operand<'a> for i64 {
    fn like(self, other: Expr<'a>) -> Expr<'a> {
        other.builder.constant(Scalar::int(other.dtype(), self))
    }
}

impl<'a> Builder<'a> {
    pub fn get(self, id: NodeId) -> Expr<'a> {
        Expr { builder: self, id }
    }

    pub fn add(self, node: Node<Leaf>, dtype: DType) -> Expr<'a> {
        let mut body = self.0.borrow_mut();
        let id = match node {
            Node::Select(condition, a, b) if let Some(holds) = body.as_const(condition) => [b, a][holds.bits as usize],
            _ => {
                let folded = fold(&body, &node, dtype);
                body.add(folded.map_or(node, Node::Const), dtype)
            }
        };
        self.get(id)
    }

    pub fn body(self) -> Ref<'a, Body<Leaf>> {
        self.0.borrow()
    }

    pub fn constant(self, value: Scalar) -> Expr<'a> {
        self.get(self.0.borrow_mut().constant(value))
    }
}

fn fold(body: &Body<Leaf>, node: &Node<Leaf>, dtype: DType) -> Option<Scalar> {
    if node.leaf().is_some() || node.operands().any(|operand| body.as_const(operand).is_none()) {
        return None;
    }
    node.evaluate(dtype, |operand| body.as_const(operand).expect("a constant"), |_, _, _| unreachable!("a leaf")).ok()
}

macro_rules! methods {
    ($general:ident, $kind:ident: $($name:ident = $variant:ident),*) => {$(
        pub fn $name(self, other: impl Operand<'a>) -> Self {
            self.$general($kind::$variant, other)
        }
    )*};
}

impl<'a> Expr<'a> {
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
    pub fn lift(self, number: impl Operand<'a>) -> Self {
        number.like(self)
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        self.builder.add(Node::Unary(op, self.id), self.dtype())
    }

    pub fn binary(self, op: BinaryOp, other: impl Operand<'a>) -> Self {
        let other = other.like(self);
        assert_eq!(self.dtype(), other.dtype(), "operands of {op:?}");
        self.builder.add(Node::Binary(op, self.id, other.id), self.dtype())
    }

    pub fn compare(self, comparison: Comparison, other: impl Operand<'a>) -> Self {
        self.builder.add(Node::Compare(comparison, self.id, other.like(self).id), DType::Bool)
    }

    /// `self * factor + addend`
    pub fn mul_add(self, factor: impl Operand<'a>, addend: impl Operand<'a>) -> Self {
        self.builder.add(Node::MulAdd(self.id, factor.like(self).id, addend.like(self).id), self.dtype())
    }

    /// `self`, but `exception` where `condition` holds.
    pub fn unless(self, condition: Self, exception: impl Operand<'a>) -> Self {
        self.builder.add(Node::Select(condition.id, exception.like(self).id, self.id), self.dtype())
    }

    /// A NaN passes through.
    pub fn clamp(self, low: impl Operand<'a>, high: impl Operand<'a>) -> Self {
        self.max(low).min(high)
    }

    pub fn abs(self) -> Self {
        self.unary(UnaryOp::Abs)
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
        self.builder.add(Node::Truncate(self.id), signed(self.dtype()))
    }

    /// The same bits, as a signed integer.
    pub fn bits(self) -> Self {
        self.bitcast(signed(self.dtype()))
    }

    /// A float that is not negative, given the sign of `other`.
    pub fn with_sign_of(self, other: Self) -> Self {
        (self.bits() | (other.bits() & (-1 << (other.dtype().bits() - 1)))).bitcast(self.dtype())
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident = $op:ident),*) => {$(
        impl<'a, Other: Operand<'a>> ops::$operator<Other> for Expr<'a> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }
    )*};
}

operators!(Add::add = Add, Sub::sub = Sub, Mul::mul = Mul, Div::div = Div);
operators!(BitAnd::bitand = And, BitOr::bitor = Or, BitXor::bitxor = Xor, Shl::shl = ShiftLeft, Shr::shr = ShiftRight);

impl ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(UnaryOp::Negate)
    }
}

impl ops::Not for Expr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(UnaryOp::Not)
    }
}

/// The signed integer that takes as much memory.
pub fn signed(dtype: DType) -> DType {
    [DType::I8, DType::I16, DType::I32, DType::I64][dtype.bytes().ilog2() as usize]
}

/// The unsigned integer that takes as much memory.
pub fn unsigned(dtype: DType) -> DType {
    [DType::U8, DType::U16, DType::U32, DType::U64][dtype.bytes().ilog2() as usize]
}

/// The stored bits of a float's significand.
pub fn fraction_bits(dtype: DType) -> i64 {
    match dtype {
        DType::F8E5M2 => 2,
        DType::F8E4M3 => 3,
        DType::BF16 => 7,
        DType::F16 => 10,
        DType::F32 => 23,
        DType::F64 => 52,
        _ => panic!("{dtype} is not a float"),
    }
}

pub fn exponent_bias(dtype: DType) -> i64 {
    (1 << (i64::from(dtype.bits()) - fraction_bits(dtype) - 2)) - 1
}

/// Added to a float of under a third its size, this rounds it to an integer, which the sum's low bits then hold.
pub fn rounder(dtype: DType) -> f64 {
    1.5 * two_to(fraction_bits(dtype))
}

pub fn two_to(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
