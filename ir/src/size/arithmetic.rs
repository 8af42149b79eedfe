//! Sums, products and extrema of sizes.

use std::iter::{Product, Sum};
use std::ops;

use itertools::{Itertools, iproduct};

use super::polynomial::Factor;
use super::{Atom, Size, Term};

impl Size {
    pub fn min(self, other: impl Into<Size>) -> Size {
        self.extremum(other.into(), Size::is_at_most, Atom::Min)
    }

    pub fn max(self, other: impl Into<Size>) -> Size {
        self.extremum(other.into(), |a, b| b.is_at_most(a), Atom::Max)
    }

    /// `high` wins if it is below `low`.
    pub fn clamp(self, low: impl Into<Size>, high: impl Into<Size>) -> Size {
        self.max(low).min(high)
    }

    fn extremum(self, other: Size, wins: fn(Size, Size) -> bool, atom: fn(Size, Size) -> Atom) -> Size {
        if wins(self, other) {
            return self;
        }
        if wins(other, self) {
            return other;
        }
        let mut operands = [self, other];
        operands.sort_by_key(|operand| (operand.is_fixed(), operand.fingerprint()));
        Size::of_atom(atom(operands[0], operands[1]))
    }

    /// With one for the constant, which has no factor.
    pub(super) fn all_terms(self) -> impl Iterator<Item = Term> + Clone {
        let constant = Term { coefficient: self.constant(), factors: Vec::new() };
        self.terms().iter().cloned().chain((constant.coefficient != 0).then_some(constant))
    }

    fn plus(self, other: Size) -> Size {
        match (self.as_fixed(), other.as_fixed()) {
            (Some(a), Some(b)) => Size::fixed(a.saturating_add(b)),
            (Some(0), _) => other,
            (_, Some(0)) => self,
            _ => Size::of_terms(0, self.all_terms().chain(other.all_terms())),
        }
    }

    fn minus(self, other: Size) -> Size {
        match (self.as_fixed(), other.as_fixed()) {
            (Some(a), Some(b)) => Size::fixed(a.saturating_sub(b)),
            _ => self.plus(-other),
        }
    }

    fn times(self, other: Size) -> Size {
        let multiply = |(a, b): (Term, Term)| Term {
            coefficient: a.coefficient.saturating_mul(b.coefficient),
            factors: a.factors.into_iter().chain(b.factors).sorted_by_key(Factor::key).collect(),
        };
        match (self.as_fixed(), other.as_fixed()) {
            (Some(a), Some(b)) => Size::fixed(a.saturating_mul(b)),
            (Some(1), _) => other,
            (_, Some(1)) => self,
            _ => Size::of_terms(0, iproduct!(self.all_terms(), other.all_terms()).map(multiply)),
        }
    }

    fn remainder(self, divisor: Size) -> Size {
        self - self / divisor * divisor
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident = $inherent:ident),*) => {$(
        impl<Other: Into<Size>> ops::$operator<Other> for Size {
            type Output = Size;

            fn $method(self, other: Other) -> Size {
                self.$inherent(other.into())
            }
        }

        impl<Other: Into<Size>> ops::$operator<Other> for &Size {
            type Output = Size;

            fn $method(self, other: Other) -> Size {
                self.$inherent(other.into())
            }
        }
    )*};
}

operators!(Add::add = plus, Sub::sub = minus, Mul::mul = times, Div::div = quotient, Rem::rem = remainder);

impl<Other: Into<Size>> ops::AddAssign<Other> for Size {
    fn add_assign(&mut self, other: Other) {
        *self = self.plus(other.into());
    }
}

impl<Other: Into<Size>> ops::SubAssign<Other> for Size {
    fn sub_assign(&mut self, other: Other) {
        *self = self.minus(other.into());
    }
}

impl<Other: Into<Size>> ops::MulAssign<Other> for Size {
    fn mul_assign(&mut self, other: Other) {
        *self = self.times(other.into());
    }
}

impl ops::Neg for Size {
    type Output = Size;

    fn neg(self) -> Size {
        self * -1
    }
}

impl<Part: Into<Size>> Sum<Part> for Size {
    fn sum<Parts: Iterator<Item = Part>>(parts: Parts) -> Size {
        parts.fold(Size::ZERO, |sum, part| sum + part)
    }
}

impl<Part: Into<Size>> Product<Part> for Size {
    fn product<Parts: Iterator<Item = Part>>(parts: Parts) -> Size {
        parts.fold(Size::ONE, |product, part| product * part)
    }
}
