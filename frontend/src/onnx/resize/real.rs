//! Arithmetic that is written once, and then either worked out at compile time or left to the call.

use std::ops::{Add, Div, Mul, Sub};

use tosa_aot_ir::DType;
use tosa_aot_ir::scalar::UnaryOp;

use crate::build::Expr;

/// An `f64`, or a formula that gives one.
pub trait Real: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    /// A number of the same kind.
    fn number(self, value: f64) -> Self;
    /// Rounded to `f32`.
    fn narrowed(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    /// `then` if it is at most `limit`.
    fn if_at_most(self, limit: Self, then: Self, otherwise: Self) -> Self;
}

impl Real for f64 {
    fn number(self, value: f64) -> Self {
        value
    }

    fn narrowed(self) -> Self {
        (self as f32).into()
    }

    fn floor(self) -> Self {
        f64::floor(self)
    }

    fn ceil(self) -> Self {
        f64::ceil(self)
    }

    fn if_at_most(self, limit: Self, then: Self, otherwise: Self) -> Self {
        if self <= limit { then } else { otherwise }
    }
}

impl Real for Expr<'_> {
    fn number(self, value: f64) -> Self {
        self.lift(value)
    }

    fn narrowed(self) -> Self {
        self.convert(DType::F32).convert(DType::F64)
    }

    fn floor(self) -> Self {
        self.unary(UnaryOp::Floor)
    }

    fn ceil(self) -> Self {
        self.unary(UnaryOp::Ceil)
    }

    fn if_at_most(self, limit: Self, then: Self, otherwise: Self) -> Self {
        limit.ge(self).select(then, otherwise)
    }
}
