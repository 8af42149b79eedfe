//! Quotients of sizes.

use super::{Atom, Size, Term};

/// Long division gives up after so many terms of the quotient.
const MOST_STEPS: usize = 64;

impl Size {
    /// Rounded up. The divisor is positive.
    pub fn ceil_div(self, divisor: impl Into<Size>) -> Size {
        let divisor = divisor.into();
        (self + divisor - 1) / divisor
    }

    /// What gives this size when it is multiplied by `divisor`, whatever the symbols are.
    pub fn exact_div(self, divisor: impl Into<Size>) -> Option<Size> {
        let divisor = divisor.into();
        let leading = divisor.all_terms().next()?;
        let (mut quotient, mut rest) = (Size::ZERO, self);
        for _ in 0..MOST_STEPS {
            let Some(next) = rest.all_terms().next() else { return Some(quotient) };
            let part = Size::of_terms(0, [divide_term(next, &leading)?]);
            (quotient, rest) = (quotient + part, rest - part * divisor);
        }
        None
    }

    /// Rounded down. A divisor below 1 counts as 1, unless it divides the size exactly.
    pub(super) fn quotient(self, divisor: Size) -> Size {
        match (self.as_fixed(), divisor.as_fixed()) {
            (Some(dividend), Some(divisor)) => Size::fixed(dividend.div_euclid(divisor.max(1))),
            (None, Some(divisor)) => self.quotient_by_number(divisor.max(1)),
            _ => self.exact_div(divisor).unwrap_or_else(|| Size::of_atom(Atom::Quotient(self, divisor))),
        }
    }

    fn quotient_by_number(self, divisor: i64) -> Size {
        let scaled = |term: &Term, by: i64| Term { coefficient: term.coefficient / by, ..term.clone() };
        let (whole, rest): (Vec<&Term>, Vec<&Term>) =
            self.terms().iter().partition(|term| term.coefficient % divisor == 0);
        let whole = Size::of_terms(self.constant().div_euclid(divisor), whole.iter().map(|term| scaled(term, divisor)));
        if rest.is_empty() {
            return whole;
        }
        let common = rest.iter().map(|term| term.coefficient).fold(divisor, greatest_common_divisor);
        let constant = self.constant().rem_euclid(divisor) / common;
        let (rest, divisor) =
            (Size::of_terms(constant, rest.iter().map(|term| scaled(term, common))), divisor / common);
        if rest.is_fixed() {
            return whole + rest / divisor;
        }

        // (x / a + y) / b is (x + a * y) / (a * b), which keeps a chain of strides flat.
        let flattened = rest.terms().iter().find_map(|term| {
            let (&[factor], 1) = (&term.factors[..], term.coefficient) else { return None };
            let Atom::Quotient(dividend, inner) = *factor.atom() else { return None };
            let joined = inner.as_fixed()?.checked_mul(divisor).filter(|&joined| joined <= i32::MAX.into())?;
            Some((dividend + (rest - factor.size()) * inner) / joined)
        });
        whole + flattened.unwrap_or_else(|| Size::of_atom(Atom::Quotient(rest, divisor.into())))
    }
}

fn divide_term(mut dividend: Term, divisor: &Term) -> Option<Term> {
    for factor in &divisor.factors {
        dividend.factors.remove(dividend.factors.iter().position(|own| own == factor)?);
    }
    let is_whole = dividend.coefficient.checked_rem(divisor.coefficient)? == 0;
    is_whole.then(|| Term { coefficient: dividend.coefficient / divisor.coefficient, ..dividend })
}

/// `positive` is.
fn greatest_common_divisor(positive: i64, other: i64) -> i64 {
    match other.rem_euclid(positive) {
        0 => positive,
        rest => greatest_common_divisor(rest, positive),
    }
}
