//! Boxes within a nest's domain, and the bytes that they touch.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};
use indexmap::IndexMap;
use itertools::Itertools;
use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::{Affine, Dim, DimId, DimKind, Domain, PerDim, ValueId};

use super::{BufferId, Guard, LocalNest, Nest, Reference};

/// A range of each dimension.
pub type Tile = PerDim<Range<i64>>;

/// The size of a tile.
pub type Extents = PerDim<i64>;

pub fn extents(tile: &Tile) -> Extents {
    tile.values().map(|range| range.end - range.start).collect()
}

/// The least range that holds two others.
pub fn hull(a: &Range<i64>, b: &Range<i64>) -> Range<i64> {
    a.start.min(b.start)..a.end.max(b.end)
}

impl<Base> Reference<Base> {
    /// From the first byte touched to the last, as if there were no guard and no displacement.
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
    pub fn touched_bytes(&self, tile: &Tile) -> i64 {
        let extents = self.position.terms().iter().map(|&(dim, _)| tile[dim].end - tile[dim].start);
        let span = self.span(tile);
        extents.fold(self.element_bytes, i64::saturating_mul).min(span.end - span.start)
    }
}

impl<Base> Nest<Base> {
    pub fn whole(&self) -> Tile {
        self.dims.values().map(|dim| 0..dim.extent).collect()
    }
}

impl Nest {
    /// From the first byte that a tile stores to the last.
    pub fn written(&self, tile: &Tile) -> Range<i64> {
        self.stored().map(|reference| reference.span(tile)).reduce(|a, b| hull(&a, &b)).expect("a store")
    }

    /// A small tile with every point that stores within `span`, cut only at multiples of `multiple(dim)`. All stores
    /// must have the same strides.
    pub fn cover(&self, span: &Range<i64>, multiple: impl Fn(DimId) -> i64) -> Option<Tile> {
        let mut tile = self.whole();
        let first = self.stored().next()?;
        let (least, most) =
            self.stored().map(|own| own.position.constant - first.position.constant).minmax().into_option()?;
        // An inner dimension can be narrowed only while those outside it have come down to one point.
        for dim in self.dims.ids().take_while(|&dim| self.dims[dim].kind == DimKind::Parallel) {
            let (stride, extent) = (first.position.coefficient(dim), self.dims[dim].extent);
            if stride <= 0 {
                break;
            }
            tile[dim] = 0..1;
            let slice = first.span(&tile);
            let slice = slice.start + least..slice.end + most;
            let start = ((span.start - slice.end).div_euclid(stride) + 1).max(0);
            let end = ((span.end - 1 - slice.start).div_euclid(stride) + 1).min(extent);
            if start >= end {
                return None;
            }
            let multiple = multiple(dim);
            tile[dim] = start / multiple * multiple..(ceil_div(end, multiple) * multiple).min(extent);
            if tile[dim].end - tile[dim].start > 1 {
                break;
            }
        }
        Some(tile)
    }

    /// The nest over `tile` alone, and for each of its buffers the value and the byte that it points to. Tiles that
    /// differ only in where they lie give equal nests.
    pub fn localize(&self, tile: &Tile) -> (LocalNest, PrimaryMap<BufferId, (ValueId, i64)>) {
        let dims: Domain =
            self.dims.iter().map(|(id, &dim)| Dim { extent: tile[id].end - tile[id].start, ..dim }).collect();
        let corner = self.dims.map(|dim| tile[dim].start);
        let shifted = |form: &Affine| form.clone() + (form.evaluate(&corner) - form.constant);

        // References that move together share a buffer, which points to where the first of them starts.
        let mut buffers = IndexMap::new();
        let mut references = PrimaryMap::with_capacity(self.references.len());
        for reference in self.references.values() {
            let advance: i64 = corner.iter().map(|(dim, &start)| reference.advance(dim, start)).sum();
            let entry = buffers.entry((reference.base, reference.position.terms()));
            let base = BufferId::new(entry.index());
            let start = *entry.or_insert(reference.position.constant + advance);
            let guards = reference.guards.iter().map(|guard| Guard { index: shifted(&guard.index), ..*guard });
            references.push(Reference {
                base,
                position: reference.position.clone() + (advance - start),
                guards: guards.filter(|guard| !guard.index.stays_within(&dims, guard.extent)).collect(),
                ends: reference.ends.clone(),
                element_bytes: reference.element_bytes,
                fill: reference.fill,
                panels: reference.panels,
                is_stored: reference.is_stored,
                is_displaced: reference.is_displaced,
                table_entry: reference.table_entry,
            });
        }
        let local = Nest {
            dims,
            references,
            indices: self.indices.clone(),
            body: self.body.clone(),
            accumulators: self.accumulators.clone(),
            stores: self.stores.clone(),
            reads_own_result: self.reads_own_result,
            reduces_rarely: self.reduces_rarely,
            plain_sums: self.plain_sums,
            spans: self.spans.clone(),
            arguments: self.needed_arguments(tile),
        };
        (local, buffers.into_iter().map(|((value, _), offset)| (value, offset)).collect())
    }
}
