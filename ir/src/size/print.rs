//! Sizes as text, such as `2 * ((height + 31) / 32) - 1`.

use std::fmt::{self, Debug, Display, Formatter};

use itertools::Itertools;

use super::polynomial::Factor;
use super::{Atom, Size};

impl Display for Size {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(value) = self.as_fixed() {
            return Display::fmt(&value, f);
        }
        for (position, term) in self.all_terms().sorted_by_key(|term| term.coefficient < 0).enumerate() {
            let sign = match (position, term.coefficient < 0) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            };
            let magnitude = term.coefficient.unsigned_abs();
            let number = (magnitude != 1 || term.factors.is_empty()).then(|| magnitude.to_string());
            let is_alone = number.is_none() && term.factors.len() == 1 && sign != "-";
            let factor = |factor: &Factor| match factor.atom() {
                atom @ Atom::Quotient(..) if !is_alone => format!("({atom})"),
                atom => atom.to_string(),
            };
            write!(f, "{sign}{}", number.into_iter().chain(term.factors.iter().map(factor)).format(" * "))?;
        }
        Ok(())
    }
}

impl Size {
    /// As text that can stand beside any operator.
    pub fn enclosed(self) -> String {
        let is_word = self.is_fixed() || self.as_atom().is_some_and(|atom| !matches!(atom, Atom::Quotient(..)));
        if is_word { self.to_string() } else { format!("({self})") }
    }
}

impl Display for Atom {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Atom::Symbol(symbol) => f.write_str(&symbol.name),
            Atom::Quotient(a, b) => write!(f, "{} / {}", a.enclosed(), b.enclosed()),
            Atom::Min(a, b) => write!(f, "min({a}, {b})"),
            Atom::Max(a, b) => write!(f, "max({a}, {b})"),
        }
    }
}

/// So that a shape prints as `[1, n, 64]`.
impl Debug for Size {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl Debug for Factor {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self.atom(), f)
    }
}
