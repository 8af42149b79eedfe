//! A number in a formula that may be real or complex, so that one algorithm serves both.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::build::Expr;
use crate::build::complex::Complex;

#[derive(Clone, Copy)]
pub struct Number<'a> {
    pub re: Expr<'a>,
    /// Absent in a real number.
    pub im: Option<Expr<'a>>,
}

impl<'a> From<Expr<'a>> for Number<'a> {
    fn from(re: Expr<'a>) -> Self {
        Self { re, im: None }
    }
}

impl<'a> From<Complex<'a>> for Number<'a> {
    fn from(Complex { re, im }: Complex<'a>) -> Self {
        Self { re, im: Some(im) }
    }
}

impl<'a> Number<'a> {
    /// A real constant of this number's precision.
    pub fn lift(self, value: f64) -> Self {
        self.re.lift(value).into()
    }

    pub fn map(self, function: impl Fn(Expr<'a>) -> Expr<'a>) -> Self {
        Self { re: function(self.re), im: self.im.map(function) }
    }

    /// This number where the condition holds, and zero elsewhere.
    pub fn only_if(self, condition: Expr<'a>) -> Self {
        self.map(|part| condition.select(part, 0))
    }

    pub fn conj(self) -> Self {
        Self { im: self.im.map(|im| -im), ..self }
    }

    pub fn is_zero(self) -> Expr<'a> {
        self.size().eq(0.0)
    }

    /// The sum of the magnitudes of the parts, which LAPACK compares pivots by.
    pub fn size(self) -> Expr<'a> {
        self.im.map_or(self.re.abs(), |im| self.re.abs() + im.abs())
    }

    pub fn largest_part(self) -> Expr<'a> {
        self.im.map_or(self.re.abs(), |im| self.re.abs().max(im.abs()))
    }

    /// The square of the magnitude.
    pub fn norm(self) -> Expr<'a> {
        self.im.map_or(self.re * self.re, |_| self.complex().norm())
    }

    pub fn abs(self) -> Expr<'a> {
        self.im.map_or(self.re.abs(), |_| self.complex().abs())
    }

    pub fn complex(self) -> Complex<'a> {
        Complex::new(self.re, self.im.unwrap_or(self.re.lift(0)))
    }

    /// Joins the parts of two numbers pair by pair.
    fn zip(self, other: Self, join: impl Fn(Expr<'a>, Expr<'a>) -> Expr<'a>) -> Self {
        let im = self.im.or(other.im).map(|_| join(self.complex().im, other.complex().im));
        Self { re: join(self.re, other.re), im }
    }
}

pub fn select<'a>(condition: Expr<'a>, if_true: impl Into<Number<'a>>, if_false: impl Into<Number<'a>>) -> Number<'a> {
    if_true.into().zip(if_false.into(), |a, b| condition.select(a, b))
}

impl Neg for Number<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(|part| -part)
    }
}

impl<'a, Other: Into<Self>> Add<Other> for Number<'a> {
    type Output = Self;

    fn add(self, other: Other) -> Self {
        self.zip(other.into(), |a, b| a + b)
    }
}

impl<'a, Other: Into<Self>> Sub<Other> for Number<'a> {
    type Output = Self;

    fn sub(self, other: Other) -> Self {
        self.zip(other.into(), |a, b| a - b)
    }
}

impl<'a, Other: Into<Self>> Mul<Other> for Number<'a> {
    type Output = Self;

    fn mul(self, other: Other) -> Self {
        match (self, other.into()) {
            (number, Self { re, im: None }) | (Self { re, im: None }, number) => number.map(|part| part * re),
            (a, b) => (a.complex() * b.complex()).into(),
        }
    }
}

impl<'a, Other: Into<Self>> Div<Other> for Number<'a> {
    type Output = Self;

    fn div(self, other: Other) -> Self {
        match other.into() {
            Self { re, im: None } => self.map(|part| part / re),
            divisor => (self.complex() / divisor.complex()).into(),
        }
    }
}
