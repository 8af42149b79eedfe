//! Scalar formulas, written as arithmetic.

use std::cell::RefCell;
use std::ops;

use tosa_aot_ir::graph::Formula;
use tosa_aot_ir::scalar::{BinaryOp, Body, Comparison, NodeId, UnaryOp};
use tosa_aot_ir::{DType, Scalar};

/// A node of a formula that is being written.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    body: &'a RefCell<Body<usize>>,
    id: NodeId,
}

/// The formula of one result that `write` makes of parameters of the given types.
pub fn formula(parameters: &[DType], write: impl for<'a> FnOnce(&[Term<'a>]) -> Term<'a>) -> Formula {
    let body = RefCell::new(Body::default());
    let parameter = |(number, &dtype)| Term { body: &body, id: body.borrow_mut().leaf(number, dtype) };
    let result = write(&parameters.iter().enumerate().map(parameter).collect::<Vec<_>>()).id;
    Formula { body: body.into_inner(), results: vec![result] }
}

/// A term, or a number that takes the type of the term beside it.
pub trait Operand<'a> {
    fn beside(self, other: Term<'a>) -> Term<'a>;
}

impl<'a> Operand<'a> for Term<'a> {
    fn beside(self, _: Term<'a>) -> Term<'a> {
        self
    }
}

impl<'a> Operand<'a> for f64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        let dtype = other.dtype();
        other.then(|body| body.float(dtype, self))
    }
}

impl<'a> Operand<'a> for i64 {
    fn beside(self, other: Term<'a>) -> Term<'a> {
        let dtype = other.dtype();
        let value = if dtype.is_float() { Scalar::float(dtype, self as f64) } else { Scalar::int(dtype, self) };
        other.then(|body| body.constant(value))
    }
}

impl<'a> Term<'a> {
    fn then(self, add: impl FnOnce(&mut Body<usize>) -> NodeId) -> Self {
        Self { id: add(&mut self.body.borrow_mut()), ..self }
    }

    pub fn dtype(self) -> DType {
        self.body.borrow().dtype(self.id)
    }

    /// A constant of this term's type.
    pub fn like(self, value: impl Operand<'a>) -> Self {
        value.beside(self)
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        self.then(|body| body.unary(op, self.id))
    }

    pub fn binary(self, op: BinaryOp, other: impl Operand<'a>) -> Self {
        let other = self.like(other);
        self.then(|body| body.binary(op, self.id, other.id))
    }

    /// `on_numbers`, or `on_bools` of two `Bool`s.
    pub fn arithmetic(self, on_numbers: BinaryOp, on_bools: BinaryOp, other: impl Operand<'a>) -> Self {
        self.binary(if self.dtype() == DType::Bool { on_bools } else { on_numbers }, other)
    }

    pub fn compare(self, comparison: Comparison, other: impl Operand<'a>) -> Self {
        let other = self.like(other);
        self.then(|body| body.compare(comparison, self.id, other.id))
    }

    pub fn select(self, if_true: Self, if_false: impl Operand<'a>) -> Self {
        let if_false = if_true.like(if_false);
        self.then(|body| body.select(self.id, if_true.id, if_false.id))
    }

    pub fn convert(self, to: DType) -> Self {
        self.then(|body| body.convert(self.id, to))
    }

    pub fn bitcast(self, to: DType) -> Self {
        self.then(|body| body.bitcast(self.id, to))
    }

    /// A float, in at least 32 bits.
    pub fn wide(self) -> Self {
        self.convert(self.dtype().max(DType::F32))
    }

    /// A function of a float, with the steps on the way kept in at least 32 bits.
    pub fn widened(self, function: fn(Self) -> Self) -> Self {
        function(self.wide()).convert(self.dtype())
    }

    pub fn less(self, other: impl Operand<'a>) -> Self {
        self.compare(Comparison::Less, other)
    }

    pub fn greater(self, other: impl Operand<'a>) -> Self {
        self.compare(Comparison::Greater, other)
    }

    pub fn equals(self, other: impl Operand<'a>) -> Self {
        self.compare(Comparison::Equal, other)
    }

    pub fn max(self, other: impl Operand<'a>) -> Self {
        self.arithmetic(BinaryOp::Max, BinaryOp::Or, other)
    }

    pub fn min(self, other: impl Operand<'a>) -> Self {
        self.arithmetic(BinaryOp::Min, BinaryOp::And, other)
    }

    pub fn abs(self) -> Self {
        if self.dtype().is_unsigned() { self } else { self.unary(UnaryOp::Abs) }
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
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl<'a, Other: Operand<'a>> ops::$trait<Other> for Term<'a> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
operators!(Shl shl ShiftLeft, Shr shr ShiftRight);

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        if self.dtype().is_float() { self.unary(UnaryOp::Negate) } else { self.like(0) - self }
    }
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(UnaryOp::Not)
    }
}
