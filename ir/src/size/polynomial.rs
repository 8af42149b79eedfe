//! The normal form of a size. Each distinct one is stored once and for good, so that a size is a plain `Copy` value.
//! A model has a few hundred, and compiling it again adds none.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Form, Size, Symbol, range};

/// What no polynomial of other atoms can say.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    Symbol(Symbol),
    /// Rounded down. A divisor below 1 counts as 1.
    Quotient(Size, Size),
    Min(Size, Size),
    Max(Size, Size),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub coefficient: i64,
    /// Sorted, and never empty within a polynomial.
    pub factors: Vec<Factor>,
}

/// An atom that has been stored.
#[derive(Clone, Copy)]
pub struct Factor(&'static StoredAtom);

struct StoredAtom {
    atom: Atom,
    /// Orders atoms by their contents, so that a normal form does not depend on what was stored before.
    key: (u32, u64),
}

pub(super) struct Polynomial {
    pub constant: i64,
    /// In falling [order](compare), with no coefficient of 0.
    pub terms: Vec<Term>,
    pub symbols: Vec<&'static Symbol>,
    pub range: (i64, i64),
    pub complexity: u64,
    hash: u64,
}

#[derive(Default)]
struct Store {
    atoms: FxHashMap<Atom, Factor>,
    sizes: FxHashMap<(i64, Vec<Term>), Size>,
}

fn store() -> MutexGuard<'static, Store> {
    static STORE: LazyLock<Mutex<Store>> = LazyLock::new(Mutex::default);
    STORE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Size {
    pub(super) fn of_atom(atom: Atom) -> Self {
        let last = match &atom {
            Atom::Symbol(symbol) => symbol.number,
            _ => atom.operands().flat_map(Size::symbols).map(|symbol| symbol.number).max().unwrap_or(0),
        };
        let key = (last, FxBuildHasher.hash_one(&atom));
        let stored = |atom: &Atom| Factor(Box::leak(Box::new(StoredAtom { atom: atom.clone(), key })));
        let factor = *store().atoms.entry(atom).or_insert_with_key(stored);
        factor.size()
    }

    /// The terms may come in any order, repeat, and lack factors.
    pub(super) fn of_terms(mut constant: i64, terms: impl IntoIterator<Item = Term>) -> Self {
        let mut merged: Vec<Term> = Vec::new();
        for term in terms.into_iter().sorted_by(|a, b| compare(&b.factors, &a.factors)) {
            match merged.last_mut() {
                _ if term.factors.is_empty() => constant = constant.saturating_add(term.coefficient),
                Some(last) if last.factors == term.factors => {
                    last.coefficient = last.coefficient.saturating_add(term.coefficient);
                }
                _ => merged.push(term),
            }
        }
        merged.retain(|term| term.coefficient != 0);
        if merged.is_empty() {
            return Self::fixed(constant);
        }
        let key = (constant, merged);
        if let Some(&known) = store().sizes.get(&key) {
            return known;
        }
        // The store is not held meanwhile, since finding a range makes other sizes.
        let polynomial = Polynomial::new(constant, key.1.clone());
        *store().sizes.entry(key).or_insert_with(|| match polynomial.range {
            (least, most) if least == most => Self::fixed(least),
            _ => Self(Form::Varying(Box::leak(Box::new(polynomial)))),
        })
    }

    /// Of its contents.
    pub(super) fn fingerprint(self) -> u64 {
        FxBuildHasher.hash_one(self)
    }
}

impl Polynomial {
    fn new(constant: i64, terms: Vec<Term>) -> Self {
        let atoms = || terms.iter().flat_map(|term| &term.factors).map(|factor| factor.atom());
        let within = |atom: &'static Atom| {
            let own = if let Atom::Symbol(symbol) = atom { Some(symbol) } else { None };
            atom.operands().flat_map(Size::symbols).copied().chain(own)
        };
        let symbols = atoms().flat_map(within).unique().sorted_by_key(|symbol| symbol.number).collect_vec();
        let cost = |atom: &Atom| atom.operands().map(Size::complexity).fold(1, u64::saturating_add);
        let complexity = atoms().map(cost).fold(0, u64::saturating_add);
        let range = range::of(constant, &terms, &symbols, complexity);
        Self { hash: FxBuildHasher.hash_one((constant, &terms)), constant, terms, symbols, range, complexity }
    }
}

impl Atom {
    pub fn operands(&self) -> impl Iterator<Item = Size> + use<> {
        let operands = match *self {
            Atom::Symbol(_) => None,
            Atom::Quotient(a, b) | Atom::Min(a, b) | Atom::Max(a, b) => Some([a, b]),
        };
        operands.into_iter().flatten()
    }

    fn evaluate(&self, value: &impl Fn(&Symbol) -> i64) -> i64 {
        match self {
            Atom::Symbol(symbol) => value(symbol),
            Atom::Quotient(a, b) => a.evaluate(value).div_euclid(b.evaluate(value).max(1)),
            Atom::Min(a, b) => a.evaluate(value).min(b.evaluate(value)),
            Atom::Max(a, b) => a.evaluate(value).max(b.evaluate(value)),
        }
    }
}

impl Factor {
    pub fn atom(self) -> &'static Atom {
        &self.0.atom
    }

    pub fn size(self) -> Size {
        Size::of_terms(0, [Term { coefficient: 1, factors: vec![self] }])
    }

    pub(super) fn key(&self) -> (u32, u64) {
        self.0.key
    }
}

pub(super) fn evaluate(constant: i64, terms: &[Term], value: &impl Fn(&Symbol) -> i64) -> i64 {
    let product = |term: &Term| {
        term.factors.iter().map(|factor| factor.atom().evaluate(value)).fold(term.coefficient, i64::saturating_mul)
    };
    terms.iter().map(product).fold(constant, i64::saturating_add)
}

/// Orders products by their degree and then by their factors. Multiplying both by one factor keeps their order, as
/// long division needs.
fn compare(a: &[Factor], b: &[Factor]) -> Ordering {
    a.len().cmp(&b.len()).then_with(|| b.iter().map(Factor::key).cmp(a.iter().map(Factor::key)))
}

impl PartialEq for Factor {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Factor {}

impl Hash for Factor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.key.hash(state);
    }
}

impl PartialEq for Polynomial {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Polynomial {}

impl Hash for Polynomial {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}
