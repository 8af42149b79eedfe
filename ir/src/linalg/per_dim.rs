//! A map from the dimensions of a domain.

use std::ops::{Index, IndexMut};

use cranelift_entity::{EntityRef, Iter, IterMut, Keys};
use smallvec::SmallVec;

use super::DimId;

/// Nearly every domain has no more dimensions.
const USUAL_RANK: usize = 6;

/// Something for each dimension, in order. The search for tiles makes millions, so they stay off the heap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PerDim<T>(SmallVec<[T; USUAL_RANK]>);

impl<T> PerDim<T> {
    pub fn push(&mut self, value: T) -> DimId {
        self.0.push(value);
        DimId::new(self.len() - 1)
    }

    /// The dimension that [`Self::push`] would add.
    pub fn next_key(&self) -> DimId {
        DimId::new(self.len())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, dim: DimId) -> Option<&T> {
        self.0.get(dim.index())
    }

    pub fn get_mut(&mut self, dim: DimId) -> Option<&mut T> {
        self.0.get_mut(dim.index())
    }

    pub fn keys(&self) -> Keys<DimId> {
        Keys::with_len(self.len())
    }

    pub fn values(&self) -> std::slice::Iter<'_, T> {
        self.0.iter()
    }

    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.0.iter_mut()
    }

    pub fn iter(&self) -> Iter<'_, DimId, T> {
        Iter::new(self.values())
    }

    pub fn iter_mut(&mut self) -> IterMut<'_, DimId, T> {
        IterMut::new(self.values_mut())
    }
}

impl<T> Default for PerDim<T> {
    fn default() -> Self {
        Self(SmallVec::new())
    }
}

impl<T> Index<DimId> for PerDim<T> {
    type Output = T;

    fn index(&self, dim: DimId) -> &T {
        &self.0[dim.index()]
    }
}

impl<T> IndexMut<DimId> for PerDim<T> {
    fn index_mut(&mut self, dim: DimId) -> &mut T {
        &mut self.0[dim.index()]
    }
}

impl<T> FromIterator<T> for PerDim<T> {
    fn from_iter<Values: IntoIterator<Item = T>>(values: Values) -> Self {
        Self(values.into_iter().collect())
    }
}

impl<T> From<Vec<T>> for PerDim<T> {
    fn from(values: Vec<T>) -> Self {
        Self(values.into())
    }
}

impl<'a, T> IntoIterator for &'a PerDim<T> {
    type Item = (DimId, &'a T);
    type IntoIter = Iter<'a, DimId, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
