//! Boxes within a nest's domain, and the bytes that they touch.

use std::ops::Range;

use cranelift_entity::EntityRef;
use indexmap::IndexMap;
use tosa_aot_ir::linalg::{Affine, DimKind, ValueId};

use super::{Nest, Reference};

/// A range of each dimension.
pub type Tile = Vec<Range<i64>>;

pub fn extents(tile: &Tile) -> Vec<i64> {
    tile.iter().map(|range| range.end - range.start).collect()
}

impl Reference {
    /// From the first byte touched to the last.
    pub fn span(&self, tile: &Tile) -> Range<i64> {
        let (mut low, mut high) = (self.position.constant, self.position.constant);
        for &(dim, _) in self.position.terms() {
            let (first, last) = (self.advance(dim, tile[dim].start), self.advance(dim, tile[dim].end - 1));
            low += first.min(last);
            high += first.max(last);
        }
        low..high + self.element_bytes
    }

    /// About how many bytes are touched.
    pub fn footprint(&self, tile: &Tile) -> i64 {
        let extent = |&(dim, _): &(usize, i64)| tile[dim].end - tile[dim].start;
        let span = self.span(tile);
        self.position
            .terms()
            .iter()
            .map(extent)
            .fold(self.element_bytes, i64::saturating_mul)
            .min(span.end - span.start)
    }
}

impl Nest {
    pub fn whole(&self) -> Tile {
        self.dims.iter().map(|dim| 0..dim.extent).collect()
    }

    /// A small box with every point that stores within `span`, cut only at multiples of `granule(dim)`.
    /// All stores must have the same strides.
    pub fn cover(&self, span: &Range<i64>, granule: impl Fn(usize) -> i64) -> Option<Tile> {
        let mut tile = self.whole();
        let first = self.stored().next()?;
        for dim in (0..self.dims.len()).take_while(|&dim| self.dims[dim].kind == DimKind::Parallel) {
            let stride = first.position.coefficient(dim);
            if stride <= 0 {
                break;
            }
            tile[dim] = 0..1;
            let spans = self.stored().map(|reference| reference.span(&tile));
            let slice = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))?;
            let start = ((span.start - slice.end).div_euclid(stride) + 1).max(0);
            let end = ((span.end - 1 - slice.start).div_euclid(stride) + 1).min(self.dims[dim].extent);
            if start >= end {
                return None;
            }
            let granule = granule(dim);
            tile[dim] = start / granule * granule..((end + granule - 1) / granule * granule).min(self.dims[dim].extent);
            if tile[dim].end - tile[dim].start > 1 {
                break;
            }
        }
        Some(tile)
    }

    /// The nest over `tile` alone, with each value replaced by the number of a buffer, and for each buffer the value
    /// and the byte that it points to. Tiles that differ only in where they lie give equal nests.
    pub fn localize(&self, tile: &Tile) -> (Nest, Vec<(ValueId, i64)>) {
        let mut local = self.clone();
        local.dims.iter_mut().zip(tile).for_each(|(dim, range)| dim.extent = range.end - range.start);
        let corner: Vec<i64> = tile.iter().map(|range| range.start).collect();
        let shift = |form: &mut Affine| form.constant = form.evaluate(&corner);
        local.indices.iter_mut().for_each(shift);

        let mut buffers: IndexMap<(ValueId, Vec<(usize, i64)>), i64> = IndexMap::new();
        for reference in &mut local.references {
            let advance: i64 = corner.iter().enumerate().map(|(dim, &start)| reference.advance(dim, start)).sum();
            let position = reference.position.constant + advance;
            let entry = buffers.entry((reference.value, reference.position.terms().to_vec()));
            reference.value = ValueId::new(entry.index());
            reference.position.constant = position - *entry.or_insert(position);
            reference.guards.iter_mut().for_each(|guard| shift(&mut guard.index));
            reference.guards.retain(|guard| {
                let (low, high) = guard.index.range(&local.dims);
                low < 0 || high >= guard.extent
            });
        }
        (local, buffers.into_iter().map(|((value, _), offset)| (value, offset)).collect())
    }
}
