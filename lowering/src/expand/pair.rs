//! Numbers of twice a float's precision, each the sum of a float and a far smaller one.

use std::ops::{Div, Mul};

use tosa_aot_ir::linalg::Expr;

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub high: Expr<'a>,
    pub low: Expr<'a>,
    /// Whether a multiply-add rounds once.
    fma: bool,
}

impl<'a> Pair<'a> {
    pub fn new(high: Expr<'a>, low: Expr<'a>, fma: bool) -> Self {
        Self { high, low, fma }
    }

    pub fn of(x: Expr<'a>, fma: bool) -> Self {
        Self::new(x, x.lift(0.0), fma)
    }

    /// Exact if `small` is no larger than `large`, or if `large` is a multiple of its last place.
    pub fn sum(large: Expr<'a>, small: Expr<'a>, fma: bool) -> Self {
        let high = large + small;
        Self::new(high, small - (high - large), fma)
    }

    /// Exact, unless it overflows or underflows.
    pub fn product(a: Expr<'a>, b: Expr<'a>, fma: bool) -> Self {
        let high = a * b;
        if fma {
            return Self::new(high, a.mul_add(b, -high), fma);
        }
        let ([a_high, a_low], [b_high, b_low]) = (halves(a), halves(b));
        Self::new(high, a_high * b_high - high + a_high * b_low + a_low * b_high + a_low * b_low, fma)
    }

    /// The nearest float.
    pub fn rounded(self) -> Expr<'a> {
        self.high + self.low
    }

    /// Adds a number that suits [`Pair::sum`].
    pub fn plus_smaller(self, other: Self) -> Self {
        let sum = Self::sum(self.high, other.high, self.fma);
        let lows = [self.low, other.low].into_iter().filter(|&low| !is_zero(low));
        Self { low: lows.fold(sum.low, |total, low| total + low), ..sum }
    }

    /// `1 / divisors[0] + x / divisors[1] + … + x^n · tail`, in `F64`. Each term is smaller than the one before.
    pub fn series(self, divisors: &[f64], tail: Expr<'a>) -> Self {
        divisors.iter().rev().fold(Self::of(tail, self.fma), |sum, &divisor| {
            let high = 1.0 / divisor;
            let low = high.mul_add(-divisor, 1.0) / divisor;
            Self::new(tail.lift(high), tail.lift(low), self.fma).plus_smaller(self * sum)
        })
    }
}

impl Mul for Pair<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let product = Self::product(self.high, other.high, self.fma);
        let crossed = [(self.low, other.high), (other.low, self.high)].into_iter().filter(|&(low, _)| !is_zero(low));
        Self { low: crossed.fold(product.low, |sum, (low, high)| low.mul_add(high, sum)), ..product }
    }
}

impl Div for Pair<'_> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        let high = self.high / other.high;
        let left = less_product(self.high, high, other.high, self.fma) + (-high).mul_add(other.low, self.low);
        Self::new(high, left / other.high, self.fma)
    }
}

/// `x - a · b`, rounded once where the product is near `x`.
pub fn less_product<'a>(x: Expr<'a>, a: Expr<'a>, b: Expr<'a>, fma: bool) -> Expr<'a> {
    if fma {
        return a.mul_add(-b, x);
    }
    let product = Pair::product(a, b, fma);
    x - product.high - product.low
}

/// Two parts whose sum is `x`, each so short that the product of two such is exact.
fn halves(x: Expr<'_>) -> [Expr<'_>; 2] {
    let dropped = x.dtype().fraction_bits() / 2 + 1;
    let high = ((x.bits() + (1i64 << (dropped - 1))) & (-1i64 << dropped)).bitcast(x.dtype());
    [high, x - high]
}

fn is_zero(x: Expr) -> bool {
    x.as_const().is_some_and(|value| value.to_f64() == 0.0)
}
