//! Adds borders for padded reads, and skews strides that would crowd a cache set.

use cranelift_entity::PrimaryMap;
use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::{Access, DimId, Domain, Function, Op, OpId, ValueId, ops};

use super::{Border, Layout, Layouts};
use crate::pattern::{Pattern, input_rows};

/// Rows this far apart fall in at most four of the first-level cache's sets.
pub const ALIASING_BYTES: i64 = 1024;
const SKEW_BYTES: i64 = 64;
/// Rows this long start on a cache line, so that all bands of a large picture lie alike and can share their calls.
const SHORTEST_ALIGNED_BYTES: i64 = 4096;

/// A border may make a value this many times larger. Past that, loads test their indices instead.
const MOST_GROWTH: i64 = 4;

pub fn add(function: &Function, patterns: &PrimaryMap<OpId, Pattern>, layouts: &mut Layouts) {
    let mut skewed = rustc_hash::FxHashSet::default();
    for (op, pattern) in ops(&function.body).zip(patterns.values()) {
        for access in op.loads() {
            if let Some(layout) = &mut layouts[access.value] {
                layout.widen_border(access, &op.dims);
            }
        }
        skewed.extend(tile_row_axes(op, pattern));
    }
    for (value, layout) in layouts.iter_mut() {
        if let Some(layout) = layout {
            layout.set_strides(function.values[value].dtype.bytes() as i64, |axis| skewed.contains(&(value, axis)));
        }
    }
}

/// The axes along which a contraction's tile steps through its operands.
fn tile_row_axes(op: &Op, pattern: &Pattern) -> Vec<(ValueId, usize)> {
    let Pattern::Contraction(sum) = pattern else { return Vec::new() };
    let (row, depth) = (input_rows(sum).next_back(), sum.depth.last().copied());
    let axis = |(access, dim): (&Access, Option<DimId>)| {
        let dim = dim?;
        Some((access.value, access.index.iter().rposition(|index| index.uses(dim))?))
    };
    let steps = [(&sum.input.access, row), (&op.stores[0].access, row), (&sum.weights.access, depth)];
    steps.into_iter().filter_map(axis).collect()
}

impl Layout {
    fn widen_border(&mut self, access: &Access, dims: &Domain) {
        let Some(fill) = access.fill else { return };
        let none = vec![0; self.shape.len()];
        let mut border = self.border.clone().unwrap_or(Border { fill, before: none.clone(), after: none });
        for (axis, index) in access.index.iter().enumerate() {
            let (low, high) = index.range(dims);
            border.before[axis] = border.before[axis].max(-low);
            border.after[axis] = border.after[axis].max(high + 1 - self.shape[axis]);
        }
        let growth = (0..self.shape.len()).map(|axis| 1.0 + border.gap(axis) as f64 / self.shape[axis] as f64);
        if border.fill == fill && growth.product::<f64>() <= MOST_GROWTH as f64 {
            self.border = Some(border);
        }
    }

    fn set_strides(&mut self, element_bytes: i64, is_skewed: impl Fn(usize) -> bool) {
        let mut stride = 1;
        for &axis in self.order.iter().rev() {
            if self.border.is_some() && self.shape[axis] > 1 && stride * element_bytes >= SHORTEST_ALIGNED_BYTES {
                stride = ceil_div(stride * element_bytes, SKEW_BYTES) * SKEW_BYTES / element_bytes;
            }
            if is_skewed(axis) && stride * element_bytes % ALIASING_BYTES == 0 {
                stride += SKEW_BYTES / element_bytes;
            }
            self.strides[axis] = stride;
            let (before, gap) = self.border.as_ref().map_or((0, 0), |border| (border.before[axis], border.gap(axis)));
            self.origin += before * stride;
            stride *= self.shape[axis] + gap;
        }
    }
}

impl Border {
    /// One gap serves as the border after a row and as the one before the next.
    pub fn gap(&self, axis: usize) -> i64 {
        self.before[axis].max(self.after[axis])
    }
}
