//! What a kernel is told of sizes that vary, and of where its tile lies. One kernel then serves each tile of a nest, at
//! every size.
//!
//! ```text
//! for a<{n}/96, in the tile 32..48      becomes      for a<clamp(n0, 0, 16), called with n0 = {n} - 32
//! ```

use itertools::Itertools;
use tosa_aot_ir::Size;
use tosa_aot_ir::linalg::{Affine, DimId, End};

use super::{Nest, Tile};

/// `size`, less the value of `index` at the corner of the tile. The index has no constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Argument {
    pub size: Size,
    pub index: Affine,
}

impl Argument {
    pub fn new(size: Size, index: &Affine) -> Self {
        Self { size, index: index.clone() + -index.constant }
    }

    /// What a tile's call adds to the size.
    pub fn offset(&self, tile: &Tile) -> i64 {
        -self.index.terms().iter().map(|&(dim, coefficient)| coefficient * tile[dim].start).sum::<i64>()
    }
}

impl<Base> Nest<Base> {
    fn varies(&self) -> bool {
        self.dims.varies()
            || self.body.sizes().next().is_some()
            || self.references.values().any(|reference| !reference.ends.is_empty())
    }

    /// Whether the body computes with its position along a dimension that the tile has only a part of.
    fn is_placed(&self, tile: &Tile) -> bool {
        self.cut_dims(tile).any(|dim| self.indices.values().any(|index| index.uses(dim)))
    }

    /// Those that a tile has only a part of.
    fn cut_dims(&self, tile: &Tile) -> impl DoubleEndedIterator<Item = DimId> {
        self.dims.ids().filter(|&dim| tile[dim] != (0..self.dims[dim].extent))
    }

    /// `None` unless the dimension varies.
    fn length_argument(&self, dim: DimId) -> Option<Argument> {
        Some(Argument::new(self.dims[dim].length?, &Affine::dim(dim)))
    }

    /// The end that only says where a dimension starts, if the nest writes a border that follows a size.
    pub fn start_of(&self, dim: DimId) -> Option<&End> {
        let stored = self.references.values().exactly_one().ok()?;
        stored.ends.iter().find(|end| end.index.terms() == [(dim, -1)])
    }

    /// The length of the innermost dimension that varies, and that a tile has only a part of. A short call ends before
    /// the tile if that is not positive.
    pub fn cut_length(&self, tile: &Tile) -> Option<Argument> {
        self.cut_dims(tile).rev().find_map(|dim| self.length_argument(dim))
    }

    pub(super) fn needed_arguments(&self, tile: &Tile) -> Vec<Argument> {
        if !self.varies() && !self.is_placed(tile) {
            return Vec::new();
        }
        let lengths = self.dims.ids().filter_map(|dim| self.length_argument(dim));
        let ends = self.references.values().flat_map(|reference| &reference.ends);
        let ends = ends.map(|end| Argument::new(end.size, &end.index));
        let corners = self.indices.values().map(|index| Argument::new(Size::ZERO, index));
        let sizes = self.body.sizes().map(|size| Argument::new(size, &Affine::default()));
        lengths.chain(ends).chain(corners).chain(sizes).unique().collect()
    }
}
