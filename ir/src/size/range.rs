//! The least and the greatest value of a polynomial.
//!
//! Intervals give them at once for a size that grows with its symbols. They fail where terms cancel, as in
//! `n - n / 2`. Such a size is tried at every value of its symbols, which are few in a real model.

use itertools::Itertools;

use super::polynomial::{Factor, evaluate};
use super::{Atom, Size, Symbol, Term};

/// The most operations that trying every value may take.
const BUDGET: u64 = 1 << 20;
/// Each symbol that is set to the ends of its range doubles the work.
const MOST_SYMBOLS_TO_SPLIT: usize = 6;

type Interval = (i64, i64);

pub(super) fn of(constant: i64, terms: &[Term], symbols: &[&'static Symbol], complexity: u64) -> Interval {
    let add = |a: Interval, b: Interval| (a.0.saturating_add(b.0), a.1.saturating_add(b.1));
    let interval = terms.iter().map(of_term).fold((constant, constant), add);
    if complexity > BUDGET {
        return interval;
    }
    let ends = [evaluate(constant, terms, &|symbol| symbol.least), evaluate(constant, terms, &|symbol| symbol.most)];
    if interval == hull(ends) {
        return interval;
    }

    // A size is at its extremes where a symbol that it is linear in is.
    let linear = symbols.iter().find(|symbol| terms.iter().all(|term| is_linear(term, symbol)));
    if let Some(symbol) = linear.filter(|_| symbols.len() <= MOST_SYMBOLS_TO_SPLIT) {
        let at = |value: i64| Size::of_terms(constant, terms.iter().map(|term| with_value(term, symbol, value)));
        return hull([symbol.least, symbol.most].map(at).into_iter().flat_map(|size| [size.least(), size.most()]));
    }

    let counts = symbols.iter().map(|symbol| symbol.most.abs_diff(symbol.least).saturating_add(1));
    if counts.fold(complexity, u64::saturating_mul) > BUDGET {
        return interval;
    }
    let points = symbols.iter().map(|symbol| symbol.least..=symbol.most).multi_cartesian_product();
    hull(points.map(|point| {
        let place = |wanted: &Symbol| symbols.iter().position(|&own| std::ptr::eq(own, wanted)).expect("a symbol");
        evaluate(constant, terms, &|symbol| point[place(symbol)])
    }))
}

fn hull(values: impl IntoIterator<Item = i64>) -> Interval {
    values.into_iter().minmax().into_option().expect("a value")
}

fn of_term(term: &Term) -> Interval {
    let multiply =
        |a: Interval, b: Interval| hull([a.0, a.1].into_iter().flat_map(|a| [b.0, b.1].map(|b| a.saturating_mul(b))));
    term.factors.iter().map(|factor| of_atom(factor.atom())).fold((term.coefficient, term.coefficient), multiply)
}

fn of_atom(atom: &Atom) -> Interval {
    match *atom {
        Atom::Symbol(ref symbol) => (symbol.least, symbol.most),
        Atom::Quotient(a, b) => {
            hull([a.least(), a.most()].into_iter().flat_map(|a| [b.least(), b.most()].map(|b| a.div_euclid(b.max(1)))))
        }
        Atom::Min(a, b) => (a.least().min(b.least()), a.most().min(b.most())),
        Atom::Max(a, b) => (a.least().max(b.least()), a.most().max(b.most())),
    }
}

fn is_symbol(factor: &Factor, symbol: &Symbol) -> bool {
    matches!(factor.atom(), Atom::Symbol(own) if own == symbol)
}

fn is_linear(term: &Term, symbol: &Symbol) -> bool {
    let mut operands = term.factors.iter().flat_map(|factor| factor.atom().operands());
    term.factors.iter().filter(|factor| is_symbol(factor, symbol)).count() <= 1
        && operands.all(|operand| !operand.symbols().contains(&symbol))
}

fn with_value(term: &Term, symbol: &Symbol, value: i64) -> Term {
    let factors = term.factors.iter().copied().filter(|factor| !is_symbol(factor, symbol)).collect_vec();
    let scale = if factors.len() < term.factors.len() { value } else { 1 };
    Term { coefficient: term.coefficient.saturating_mul(scale), factors }
}
