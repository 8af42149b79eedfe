//! The dimensions that an operation loops over.

use std::ops::{Deref, DerefMut};

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use super::Affine;

/// A dimension of a [`Domain`]. An *axis*, in contrast, is a position in the shape of a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DimId(u32);
entity_impl!(DimId);

/// Something for each dimension of a domain.
pub type PerDim<T> = PrimaryMap<DimId, T>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dim {
    pub extent: i64,
    pub kind: DimKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DimKind {
    /// No two of its points store to one element, or read what the other stores.
    Parallel,
    Reduction,
    /// Its points run one after another, since one may read or overwrite what an earlier one stored (scatter).
    Sequential,
}

/// A box of points.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Domain(PerDim<Dim>);

impl Dim {
    pub fn parallel(extent: i64) -> Self {
        Self { extent, kind: DimKind::Parallel }
    }

    pub fn reduction(extent: i64) -> Self {
        Self { extent, kind: DimKind::Reduction }
    }

    pub fn is_reduction(self) -> bool {
        self.kind == DimKind::Reduction
    }
}

impl Domain {
    /// A parallel dimension for each axis of a shape.
    pub fn of_shape(shape: &[i64]) -> Self {
        shape.iter().copied().map(Dim::parallel).collect()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = DimId> + Clone + use<> {
        (0..self.len()).map(DimId::new)
    }

    pub fn parallel(&self) -> impl DoubleEndedIterator<Item = DimId> + Clone + '_ {
        self.ids().filter(|&dim| self[dim].kind == DimKind::Parallel)
    }

    pub fn reductions(&self) -> impl DoubleEndedIterator<Item = DimId> + Clone + '_ {
        self.ids().filter(|&dim| self[dim].is_reduction())
    }

    /// The dimensions that are not reductions. Each of their points stores.
    pub fn kept(&self) -> impl DoubleEndedIterator<Item = DimId> + Clone + '_ {
        self.ids().filter(|&dim| !self[dim].is_reduction())
    }

    pub fn has_sequential(&self) -> bool {
        self.values().any(|dim| dim.kind == DimKind::Sequential)
    }

    pub fn map<T>(&self, each: impl FnMut(DimId) -> T) -> PerDim<T> {
        self.ids().map(each).collect()
    }

    pub fn extents(&self) -> PerDim<i64> {
        self.map(|dim| self[dim].extent)
    }

    /// The extents of some dimensions.
    pub fn shape_of(&self, dims: &[DimId]) -> Vec<i64> {
        dims.iter().map(|&dim| self[dim].extent).collect()
    }

    /// How many points some dimensions have together. Counts saturate.
    pub fn points_of(&self, dims: impl IntoIterator<Item = DimId>) -> i64 {
        dims.into_iter().map(|dim| self[dim].extent).fold(1, i64::saturating_mul)
    }

    pub fn points(&self) -> i64 {
        self.points_of(self.ids())
    }

    /// How many terms each accumulator takes in.
    pub fn depth(&self) -> i64 {
        self.points_of(self.reductions())
    }

    /// The replacements that leave each dimension as it is.
    pub fn identity(&self) -> PerDim<Affine> {
        self.map(Affine::dim)
    }

    /// The domain that has only `dims`, in that order, and each of this one's dimensions in it. The others become 0.
    pub fn select(&self, dims: &[DimId]) -> (Domain, PerDim<Affine>) {
        let place = |dim| dims.iter().position(|&other| other == dim).map(Affine::nth).unwrap_or_default();
        (dims.iter().map(|&dim| self[dim]).collect(), self.map(place))
    }
}

impl Deref for Domain {
    type Target = PerDim<Dim>;

    fn deref(&self) -> &PerDim<Dim> {
        &self.0
    }
}

impl DerefMut for Domain {
    fn deref_mut(&mut self) -> &mut PerDim<Dim> {
        &mut self.0
    }
}

impl FromIterator<Dim> for Domain {
    fn from_iter<Dims: IntoIterator<Item = Dim>>(dims: Dims) -> Self {
        Self(dims.into_iter().collect())
    }
}
