//! Adds borders for padded reads, and skews strides that would crowd a cache set.

use tosa_aot_ir::linalg::{Access, Dim, Function, Op, ValueId, Values, for_each_op};

use super::{Border, Layout, Layouts};
use tosa_aot_lowering::pattern::{Pattern, exclusive_dims};

/// Rows this far apart fall in at most four of the first-level cache's sets.
pub const ALIASING_BYTES: i64 = 1024;
const SKEW_BYTES: i64 = 64;

/// A border may make a value this many times larger. Past that, loads test their indices instead.
const MOST_GROWTH: i64 = 4;

pub fn add(function: &Function, layouts: &mut Layouts) {
    let mut skewed = rustc_hash::FxHashSet::default();
    for_each_op(&function.body, &mut |op| {
        for access in op.loads() {
            if let Some(layout) = &mut layouts[access.value] {
                layout.widen_border(access, &op.dims);
            }
        }
        skewed.extend(tile_row_axes(op, &function.values));
    });
    for (value, layout) in layouts.iter_mut() {
        if let Some(layout) = layout {
            layout.spread(function.values[value].dtype.bytes() as i64, |axis| skewed.contains(&(value, axis)));
        }
    }
}

/// The axes along which a contraction's tile steps through its operands.
fn tile_row_axes(op: &Op, values: &Values) -> Vec<(ValueId, usize)> {
    let Pattern::Contraction { product, .. } = Pattern::of(op, values) else { return Vec::new() };
    let (input, weights) = (&product.input.access, &product.weights.access);
    let row = exclusive_dims(op, input, weights).last().copied();
    let depth = op.dims.iter().rposition(|dim| dim.is_reduction());
    let axis = |(access, dim): (&Access, Option<usize>)| {
        let dim = dim?;
        Some((access.value, access.index.iter().rposition(|index| index.coefficient(dim) != 0)?))
    };
    [(input, row), (&op.stores[0].access, row), (weights, depth)].into_iter().filter_map(axis).collect()
}

impl Layout {
    fn widen_border(&mut self, access: &Access, dims: &[Dim]) {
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

    fn spread(&mut self, element_bytes: i64, is_skewed: impl Fn(usize) -> bool) {
        let mut stride = 1;
        for &axis in self.order.iter().rev() {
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
