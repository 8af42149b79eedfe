//! Adds borders for padded reads, and skews strides that would crowd a cache set.

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tosa_aot_ir::linalg::{Access, Dim, DimId, Domain, Function, Op, OpId, ValueId, ops};
use tosa_aot_ir::{Size, ceil_div};

use super::{Border, Layout, Layouts};
use crate::pattern::{Pattern, input_rows};

/// Rows this far apart fall in at most four of the first-level cache's sets.
pub const ALIASING_BYTES: i64 = 1024;
/// The same for the rows of weights that come at run time. A tile comes back to all of those, and not only to a few.
const WEIGHT_ALIASING_BYTES: i64 = 256;
const SKEW_BYTES: i64 = 64;
/// A product's rows of this length or more start on a cache line, so that no vector lies across two.
const SHORTEST_ALIGNED_ROW_BYTES: i64 = 512;
/// Rows this long start on a cache line, so that all bands of a large picture lie alike and can share their calls.
const SHORTEST_ALIGNED_BYTES: i64 = 4096;

/// A border may make a value this many times larger. Past that, loads test their indices instead.
const MOST_GROWTH: i64 = 4;

pub fn add(function: &Function, patterns: &PrimaryMap<OpId, Pattern>, layouts: &mut Layouts) {
    let mut aliasing = FxHashMap::<(ValueId, usize), i64>::default();
    let stores = ops(&function.body).flat_map(|op| op.stores.iter().map(move |store| (&store.access, &op.dims)));
    let stores = stores.into_group_map_by(|(access, _)| access.value);
    for (op, pattern) in ops(&function.body).zip(patterns.values()) {
        for access in op.loads() {
            if let Some(layout) = &mut layouts[access.value] {
                layout.widen_border(access, &op.dims, &stores[&access.value]);
            }
        }
        for (axis, bytes) in tile_row_axes(op, pattern) {
            aliasing.entry(axis).and_modify(|known| *known = bytes.min(*known)).or_insert(bytes);
        }
    }
    // What lies between two products, as a softmax does, has the same rows.
    let shape_of = |&(value, axis): &(ValueId, usize)| Some((layouts[value].as_ref()?.shape.clone(), axis));
    let of_products: FxHashSet<_> = aliasing.keys().filter_map(shape_of).collect();
    for (value, layout) in layouts.iter_mut() {
        if let Some(layout) = layout {
            let (element_bytes, shape) = (function.values[value].dtype.bytes() as i64, layout.shape.clone());
            let is_aligned = |axis| of_products.contains(&(shape.clone(), axis));
            layout.set_strides(element_bytes, is_aligned, |axis| aliasing.get(&(value, axis)).copied());
        }
    }
}

/// The first store fills the border, and a later part may have a size that is measured after that.
fn is_known_to_first(size: Size, stores: &[(&Access, &Domain)]) -> bool {
    let (when, (first, dims)) = (|size: Size| size.last_measured().map(|symbol| symbol.number), stores[0]);
    let lengths = dims.values().map(|dim| dim.size()).chain(first.ends.iter().map(|end| end.size));
    when(size) <= lengths.filter_map(when).max()
}

/// The axes along which a contraction's tile steps through its operands, each with the strides that it should avoid the
/// multiples of.
fn tile_row_axes(op: &Op, pattern: &Pattern) -> Vec<((ValueId, usize), i64)> {
    let Pattern::Contraction(sum) = pattern else { return Vec::new() };
    let (row, depth) = (input_rows(sum).next_back(), sum.depth.last().copied());
    let axis = |(access, dim, bytes): (&Access, Option<DimId>, i64)| {
        let dim = dim?;
        Some(((access.value, access.index.iter().rposition(|index| index.uses(dim))?), bytes))
    };
    let steps = [
        (&sum.input.access, row, ALIASING_BYTES),
        (&op.stores[0].access, row, ALIASING_BYTES),
        (&sum.weights.access, depth, WEIGHT_ALIASING_BYTES),
    ];
    steps.into_iter().filter_map(axis).collect()
}

impl Layout {
    /// `stores` are all those of the value, each with its domain.
    fn widen_border(&mut self, access: &Access, dims: &Domain, stores: &[(&Access, &Domain)]) {
        let (Some(fill), rank) = (access.fill, self.shape.len()) else { return };
        let new = || Border { fill, before: vec![0; rank], after: vec![0; rank], starts: vec![None; rank] };
        let mut border = self.border.clone().unwrap_or_else(new);
        for (axis, index) in access.index.iter().enumerate() {
            let (low, high) = index.range(dims);
            border.before[axis] = border.before[axis].max(-low);
            border.after[axis] = border.after[axis].max(high + 1 - self.shape[axis]);

            // A border may lie within the bound only where nothing is stored.
            let is_free = |&end: &Size| {
                let is_past_stores = stores.iter().all(|(store, dims)| store.reach(axis, dims).is_at_most(end));
                end.is_at_most(self.shape[axis])
                    && is_known_to_first(end, stores)
                    && border.starts[axis].map_or(is_past_stores, |start| start == end)
            };
            if let Some(end) = access.ends.iter().filter_map(|end| end.on(index)).find(is_free) {
                border.starts[axis] = Some(end);
                border.after[axis] = border.after[axis].max((index.last(dims) + 1 - end).most());
            }
        }
        let growth =
            (0..rank).map(|axis| 1.0 + border.before[axis].max(border.after[axis]) as f64 / self.shape[axis] as f64);
        if border.fill == fill && growth.product::<f64>() <= MOST_GROWTH as f64 {
            self.lengths =
                (0..rank).map(|axis| border.starts[axis].unwrap_or_else(|| self.stored_length(axis, stores))).collect();
            self.border = Some(border);
        }
    }

    fn stored_length(&self, axis: usize, stores: &[(&Access, &Domain)]) -> Size {
        // A tensor that is empty along one axis still has a border that runs along the others.
        let with_a_point = |&dim: &Dim| Dim { length: dim.length.map(|length| length.max(1)), ..dim };
        let reaches = stores.iter().map(|(store, dims)| store.reach(axis, &dims.values().map(with_a_point).collect()));
        let reach = reaches.reduce(Size::max);
        let reach = reach.filter(|&reach| reach.varies() && is_known_to_first(reach, stores));
        reach.map_or(self.shape[axis].into(), |reach| reach.min(self.shape[axis]))
    }

    fn set_strides(
        &mut self,
        element_bytes: i64,
        is_aligned: impl Fn(usize) -> bool,
        aliasing: impl Fn(usize) -> Option<i64>,
    ) {
        let mut stride = 1;
        for &axis in self.order.iter().rev() {
            let is_long = |least: i64| self.shape[axis] > 1 && stride * element_bytes >= least;
            if (self.border.is_some() && is_long(SHORTEST_ALIGNED_BYTES))
                || (is_aligned(axis) && is_long(SHORTEST_ALIGNED_ROW_BYTES))
            {
                stride = ceil_div(stride * element_bytes, SKEW_BYTES) * SKEW_BYTES / element_bytes;
            }
            if aliasing(axis).is_some_and(|bytes| stride * element_bytes % bytes == 0) {
                stride += SKEW_BYTES / element_bytes;
            }
            self.strides[axis] = stride;
            self.origin += self.border.as_ref().map_or(0, |border| border.before[axis]) * stride;
            stride *= self.shape[axis] + self.gap(axis);
        }
    }
}
