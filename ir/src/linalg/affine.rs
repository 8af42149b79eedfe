//! Affine functions of an operation's dimensions.

use std::ops::{Add, Mul};

use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};

use super::{DimId, Domain, PerDim};
use crate::Size;

/// `constant + Σ coefficient · dimension`
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Affine {
    pub constant: i64,
    /// Sorted by dimension, with no zero coefficient. Passes clone these all the time, and nearly all are short.
    terms: SmallVec<[(DimId, i64); 3]>,
}

impl Affine {
    pub fn constant(constant: i64) -> Self {
        Self { constant, terms: SmallVec::new() }
    }

    pub fn dim(dim: DimId) -> Self {
        Self::term(dim, 1)
    }

    /// The dimension at a position, for a domain that is being made to follow the axes of a shape.
    pub fn nth(position: usize) -> Self {
        Self::dim(DimId::new(position))
    }

    pub fn term(dim: DimId, coefficient: i64) -> Self {
        Self { constant: 0, terms: if coefficient == 0 { SmallVec::new() } else { smallvec![(dim, coefficient)] } }
    }

    /// Pairs of a dimension and its coefficient.
    #[inline]
    pub fn terms(&self) -> &[(DimId, i64)] {
        &self.terms
    }

    #[inline]
    pub fn coefficient(&self, dim: DimId) -> i64 {
        self.terms.iter().find(|term| term.0 == dim).map_or(0, |term| term.1)
    }

    #[inline]
    pub fn uses(&self, dim: DimId) -> bool {
        self.coefficient(dim) != 0
    }

    #[inline]
    pub fn evaluate(&self, point: &PerDim<i64>) -> i64 {
        self.constant + self.terms.iter().map(|&(dim, coefficient)| coefficient * point[dim]).sum::<i64>()
    }

    /// The least and greatest values over a domain.
    pub fn range(&self, dims: &Domain) -> (i64, i64) {
        self.terms.iter().fold((self.constant, self.constant), |(low, high), &(dim, coefficient)| {
            let reach = coefficient * (dims[dim].extent - 1);
            (low + reach.min(0), high + reach.max(0))
        })
    }

    /// The greatest value over the points of a domain that a call runs, if it runs any.
    pub fn last(&self, dims: &Domain) -> Size {
        let rising = self.terms.iter().filter(|term| term.1 > 0);
        rising.map(|&(dim, coefficient)| (dims[dim].size() - 1) * coefficient).sum::<Size>() + self.constant
    }

    /// Whether every value over a domain is an index into an axis of `extent`.
    pub fn stays_within(&self, dims: &Domain, extent: i64) -> bool {
        let (low, high) = self.range(dims);
        0 <= low && high < extent
    }

    /// Replaces each dimension `d` by `replacements[d]`.
    pub fn substitute(&self, replacements: &PerDim<Affine>) -> Affine {
        let terms = self.terms.iter().map(|&(dim, coefficient)| replacements[dim].clone() * coefficient);
        terms.sum::<Affine>() + self.constant
    }
}

impl Add for Affine {
    type Output = Affine;

    fn add(mut self, other: Affine) -> Affine {
        self.constant += other.constant;
        for (dim, coefficient) in other.terms {
            match self.terms.binary_search_by_key(&dim, |term| term.0) {
                Ok(position) => self.terms[position].1 += coefficient,
                Err(position) => self.terms.insert(position, (dim, coefficient)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self
    }
}

impl Add<i64> for Affine {
    type Output = Affine;

    fn add(self, constant: i64) -> Affine {
        Affine { constant: self.constant + constant, ..self }
    }
}

impl Mul<i64> for Affine {
    type Output = Affine;

    fn mul(mut self, factor: i64) -> Affine {
        self.constant *= factor;
        self.terms.iter_mut().for_each(|term| term.1 *= factor);
        self.terms.retain(|term| term.1 != 0);
        self
    }
}

impl std::iter::Sum for Affine {
    fn sum<I: Iterator<Item = Affine>>(parts: I) -> Affine {
        parts.fold(Affine::default(), Add::add)
    }
}
