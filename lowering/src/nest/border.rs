//! The nests that write a value's border.

use std::sync::Arc;

use tosa_aot_ir::Scalar;
use tosa_aot_ir::linalg::{Affine, Dim, ValueId};
use tosa_aot_ir::scalar::Body;

use super::{Nest, Reference, Store};
use crate::layout::Layout;

/// One nest for what lies before the first element, and one for the gaps of each axis that has them.
pub fn border_fills(value: ValueId, layout: &Layout) -> Vec<Nest> {
    let Some(border) = &layout.border else { return Vec::new() };
    let mut nests = Vec::new();
    if layout.origin > 0 {
        nests.push(fill(value, border.fill, 0, vec![(layout.origin, 1)]));
    }
    for (depth, &axis) in layout.order.iter().enumerate().filter(|&(_, &axis)| border.gap(axis) > 0) {
        let outer = layout.order[..depth].iter().map(|&outer| (layout.shape[outer], layout.strides[outer]));
        let filled = layout.shape[axis] * layout.strides[axis];
        // The gap reaches to the next run, so that a skew between them is filled too.
        let period = match layout.order[..depth].last() {
            Some(&outer) => layout.strides[outer],
            None => filled + border.gap(axis) * layout.strides[axis],
        };
        nests.push(fill(value, border.fill, layout.origin + filled, outer.chain([(period - filled, 1)]).collect()));
    }
    nests
}

/// `loops` are pairs of an extent and a stride, in elements.
fn fill(value: ValueId, fill: Scalar, start: i64, loops: Vec<(i64, i64)>) -> Nest {
    let element_bytes = fill.dtype.bytes() as i64;
    let dtype = crate::expr::signed(fill.dtype);
    let mut body = Body::default();
    let constant = body.constant(Scalar { dtype, ..fill });
    let position =
        loops.iter().enumerate().map(|(dim, &(_, stride))| Affine::term(dim, stride)).sum::<Affine>() + start;
    let reference = Reference {
        value,
        position: position * element_bytes,
        element_bytes,
        guards: Vec::new(),
        fill: 0,
        panels: None,
        is_stored: true,
        is_displaced: false,
    };
    Nest {
        dims: loops.iter().map(|&(extent, _)| Dim::parallel(extent)).collect(),
        references: vec![reference],
        indices: Vec::new(),
        body: Arc::new(body),
        accumulators: Vec::new(),
        stores: vec![Store { reference: 0, value: constant, displacement: None, condition: None }],
        reads_own_result: false,
    }
}
