//! Whole numbers that may be known only at run time: the extents of tensors, and what is computed from them.
//!
//! A [`Size`] is a polynomial in [`Symbol`]s, quotients, minima and maxima, and knows its least and greatest value.
//! Arithmetic brings it to a normal form, so `(n + 1) / 2 / 2` equals `(n + 1) / 4`.
//!
//! `==` asks whether two sizes are *always* equal, so `a != b` does not say that they differ. There is no `<`, which
//! would hide the same doubt: ask [`Size::is_at_most`], or make it a [`Requirement`].

mod arithmetic;
mod division;
mod polynomial;
mod print;
mod range;
mod requirement;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use self::polynomial::Polynomial;
pub use self::polynomial::{Atom, Factor, Term};
pub use self::requirement::{Relation, Requirement, Requirements};

/// Arithmetic saturates, and `/` rounds down.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Size(Form);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    Fixed(i64),
    Varying(&'static Polynomial),
}

/// A size that follows from no other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    /// Tells it from the others of its function. They are numbered in the order in which they come to be known.
    pub number: u32,
    /// What messages call it.
    pub name: Arc<str>,
    pub least: i64,
    pub most: i64,
    /// Whether it is found during a call. If not, it is the extent of an input.
    pub is_measured: bool,
}

/// A `Vec<Size>`, from any mixture of sizes and integers.
#[macro_export]
macro_rules! shape {
    ($($extent:expr),* $(,)?) => {
        Vec::<$crate::Size>::from([$($crate::Size::from($extent)),*])
    };
}

/// A list of sizes or of integers, or a reference to one.
pub trait IntoShape {
    fn into_shape(self) -> Vec<Size>;
}

impl<List: IntoIterator<Item: Into<Size>>> IntoShape for List {
    fn into_shape(self) -> Vec<Size> {
        self.into_iter().map(Into::into).collect()
    }
}

/// `None` if any of them varies.
pub fn fixed_shape(sizes: &[Size]) -> Option<Vec<i64>> {
    sizes.iter().map(|size| size.as_fixed()).collect()
}

/// The greatest value of each.
pub fn largest_shape(sizes: &[Size]) -> Vec<i64> {
    sizes.iter().map(|size| size.most().max(0)).collect()
}

impl Size {
    pub const ZERO: Self = Self::fixed(0);
    pub const ONE: Self = Self::fixed(1);

    pub const fn fixed(value: i64) -> Self {
        Self(Form::Fixed(value))
    }

    pub fn as_fixed(self) -> Option<i64> {
        if let Form::Fixed(value) = self.0 { Some(value) } else { None }
    }

    pub fn is_fixed(self) -> bool {
        self.as_fixed().is_some()
    }

    pub fn varies(self) -> bool {
        !self.is_fixed()
    }

    /// No value is less. Unless the size is very involved, some value is equal.
    pub fn least(self) -> i64 {
        self.range().0
    }

    /// The *bound*: no value is greater.
    pub fn most(self) -> i64 {
        self.range().1
    }

    /// Whether that is so whatever the symbols are.
    pub fn is_at_most(self, other: impl Into<Size>) -> bool {
        let other = other.into();
        let is_in_doubt = self.least() <= other.most() && (self.varies() || other.varies());
        self.most() <= other.least() || (is_in_doubt && (other - self).least() >= 0)
    }

    /// Whether that is so whatever the symbols are.
    pub fn is_below(self, other: impl Into<Size>) -> bool {
        let other = other.into();
        self.least() < other.most() && (self + 1).is_at_most(other)
    }

    /// Whether the two may be equal. If not, they never are.
    pub fn may_equal(self, other: impl Into<Size>) -> bool {
        let other = other.into();
        !self.is_below(other) && !other.is_below(self)
    }

    /// The atom, if the size is nothing more.
    pub fn as_atom(self) -> Option<&'static Atom> {
        match (self.constant(), self.terms()) {
            (0, [Term { coefficient: 1, factors }]) if let [factor] = factors[..] => Some(factor.atom()),
            _ => None,
        }
    }

    pub fn as_symbol(self) -> Option<&'static Symbol> {
        if let Atom::Symbol(symbol) = self.as_atom()? { Some(symbol) } else { None }
    }

    /// The part of the polynomial that has no factor.
    pub fn constant(self) -> i64 {
        match self.0 {
            Form::Fixed(value) => value,
            Form::Varying(polynomial) => polynomial.constant,
        }
    }

    /// Its other parts.
    pub fn terms(self) -> &'static [Term] {
        if let Form::Varying(polynomial) = self.0 { &polynomial.terms } else { &[] }
    }

    /// Those that it depends on, by rising number.
    pub fn symbols(self) -> &'static [&'static Symbol] {
        if let Form::Varying(polynomial) = self.0 { &polynomial.symbols } else { &[] }
    }

    /// The last symbol that must be measured before the size is known. `None` if the inputs' shapes decide it.
    pub fn last_measured(self) -> Option<&'static Symbol> {
        self.symbols().iter().copied().rfind(|symbol| symbol.is_measured)
    }

    /// How many operations it takes to evaluate. It can double with each one that is applied, so callers limit it.
    pub fn complexity(self) -> u64 {
        if let Form::Varying(polynomial) = self.0 { polynomial.complexity } else { 0 }
    }

    pub fn evaluate(self, value: &impl Fn(&Symbol) -> i64) -> i64 {
        match self.0 {
            Form::Fixed(fixed) => fixed,
            Form::Varying(polynomial) => polynomial::evaluate(polynomial.constant, &polynomial.terms, value),
        }
    }

    /// Puts what `replace` gives in the place of each atom, from the innermost.
    pub fn substitute(self, replace: &impl Fn(&'static Atom) -> Option<Size>) -> Size {
        let factor = |factor: &Factor| {
            let rebuilt = match *factor.atom() {
                Atom::Symbol(_) => factor.size(),
                Atom::Quotient(a, b) => a.substitute(replace) / b.substitute(replace),
                Atom::Min(a, b) => a.substitute(replace).min(b.substitute(replace)),
                Atom::Max(a, b) => a.substitute(replace).max(b.substitute(replace)),
            };
            replace(factor.atom()).unwrap_or(rebuilt)
        };
        let term = |term: &Term| term.factors.iter().map(factor).product::<Size>() * term.coefficient;
        self.terms().iter().map(term).sum::<Size>() + self.constant()
    }

    fn range(self) -> (i64, i64) {
        match self.0 {
            Form::Fixed(value) => (value, value),
            Form::Varying(polynomial) => polynomial.range,
        }
    }
}

impl Default for Size {
    fn default() -> Self {
        Self::ZERO
    }
}

/// Fixed, if the symbol's range has one value.
impl From<Symbol> for Size {
    fn from(symbol: Symbol) -> Self {
        Self::of_atom(Atom::Symbol(symbol))
    }
}

impl From<i64> for Size {
    fn from(value: i64) -> Self {
        Self::fixed(value)
    }
}

impl From<&i64> for Size {
    fn from(value: &i64) -> Self {
        Self::fixed(*value)
    }
}

impl From<&Size> for Size {
    fn from(size: &Size) -> Self {
        *size
    }
}

impl PartialEq<i64> for Size {
    fn eq(&self, other: &i64) -> bool {
        self.as_fixed() == Some(*other)
    }
}
