//! The dimensions that an operation loops over.

use std::ops::{Deref, DerefMut};

use cranelift_entity::{EntityRef, entity_impl};

use super::Affine;
use super::PerDim;
use crate::{IntoShape, Size};

/// A dimension of a [`Domain`]. An *axis*, in contrast, is a position in the shape of a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DimId(u32);
entity_impl!(DimId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dim {
    /// The most points that it has. Layouts, tiles and estimates go by this.
    pub extent: i64,
    pub kind: DimKind,
    /// How many of those points a call runs, unless it is all. The others are neither read nor written.
    pub length: Option<Size>,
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
    pub fn new(size: impl Into<Size>, kind: DimKind) -> Self {
        let size = size.into();
        Self { extent: size.most().max(0), kind, length: size.varies().then_some(size) }
    }

    pub fn parallel(size: impl Into<Size>) -> Self {
        Self::new(size, DimKind::Parallel)
    }

    pub fn reduction(size: impl Into<Size>) -> Self {
        Self::new(size, DimKind::Reduction)
    }

    /// A parallel dimension that runs over the first `length` of `extent` points.
    pub fn first_of(length: Size, extent: i64) -> Self {
        Self { extent, kind: DimKind::Parallel, length: (!Size::fixed(extent).is_at_most(length)).then_some(length) }
    }

    /// The number of points in a call.
    pub fn size(self) -> Size {
        self.length.unwrap_or(self.extent.into())
    }

    pub fn varies(self) -> bool {
        self.length.is_some()
    }

    /// Whether it has one point in every call.
    pub fn is_unit(self) -> bool {
        self.extent == 1 && !self.varies()
    }

    /// One of the same kind.
    pub fn resized(self, size: impl Into<Size>) -> Self {
        Self::new(size, self.kind)
    }

    pub fn is_reduction(self) -> bool {
        self.kind == DimKind::Reduction
    }
}

impl Domain {
    /// A parallel dimension for each axis of a shape.
    pub fn of_shape(shape: impl IntoShape) -> Self {
        shape.into_shape().into_iter().map(Dim::parallel).collect()
    }

    pub fn varies(&self) -> bool {
        self.values().any(|dim| dim.varies())
    }

    /// Whether the number of terms of an accumulator does.
    pub fn depth_varies(&self) -> bool {
        self.reductions().any(|dim| self[dim].varies())
    }

    /// The same points, with every dimension parallel.
    pub fn as_parallel(&self) -> Self {
        self.values().map(|&dim| Dim { kind: DimKind::Parallel, ..dim }).collect()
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
