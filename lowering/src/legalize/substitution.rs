//! Spells sizes with all that is known of them: that some must be equal, and which class a plan is for.
//!
//! ```text
//! given (h + 15) / 16 = 2 * ((h + 31) / 32):      (h + 15) / 16 + 2      becomes      2 * ((h + 31) / 32) + 2
//! ```
//!
//! Sizes that are equal then look equal, and one that must be even looks even. Fusion and layout go by looks.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use tosa_aot_ir::Size;
use tosa_aot_ir::graph::MAX_SIZE_COMPLEXITY;
use tosa_aot_ir::size::{Atom, Relation, Requirement};

/// Each rule is tried on each size, so their number is bounded.
const MOST_RULES: usize = 64;

#[derive(Clone, Default)]
pub(super) struct Substitution {
    /// They apply one after another.
    rules: Vec<(&'static Atom, Size)>,
    applied: RefCell<FxHashMap<Size, Size>>,
}

impl Substitution {
    pub fn of_equalities(requirements: &[Requirement]) -> Self {
        let mut substitution = Self::default();
        for requirement in requirements.iter().filter(|own| own.relation == Relation::Equal) {
            let zero = substitution.apply(requirement.left - requirement.right);
            let solution = solved(zero, when(requirement.left).max(when(requirement.right)));
            if let Some((atom, replacement)) = solution.filter(|_| substitution.rules.len() < MOST_RULES) {
                substitution.add(atom, replacement);
            }
        }
        substitution
    }

    pub fn add(&mut self, atom: &'static Atom, replacement: Size) {
        self.rules.push((atom, replacement));
        self.applied.get_mut().clear();
    }

    pub fn apply(&self, size: Size) -> Size {
        if size.is_fixed() {
            return size;
        }
        let apply = |size: Size, &(atom, replacement): &(&Atom, Size)| {
            let replaced = size.substitute(&|own| (own == atom).then_some(replacement));
            // Either spelling is right. No tensor may come to need more room than the graph gave it.
            let is_better = replaced.most() <= size.most() && replaced.complexity() <= MAX_SIZE_COMPLEXITY;
            if is_better { replaced } else { size }
        };
        *self.applied.borrow_mut().entry(size).or_insert_with(|| self.rules.iter().fold(size, apply))
    }
}

/// The measure after which a size is known.
fn when(size: Size) -> Option<u32> {
    size.last_measured().map(|symbol| symbol.number)
}

/// An atom of a size that must be 0, and what it then equals, which has no higher bound. Nothing can name the atom
/// before the measure at which the size is `checked`.
fn solved(zero: Size, checked: Option<u32>) -> Option<(&'static Atom, Size)> {
    let solutions = zero.terms().iter().filter_map(|term| {
        let (&[factor], sign @ (1 | -1)) = (&term.factors[..], term.coefficient) else { return None };
        let (own, replacement) = (factor.size(), factor.size() - zero * sign);
        let is_free = replacement.substitute(&|atom| (atom == factor.atom()).then_some(Size::ZERO)) == replacement;
        let is_sound = is_free && when(own) == checked && replacement.most() <= own.most();
        is_sound.then_some((factor.atom(), replacement))
    });
    // Of two symbols, the first stays.
    solutions.min_by_key(|(_, replacement)| replacement.symbols().last().map(|symbol| symbol.number))
}
