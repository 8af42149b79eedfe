//! The nests that come from no operation: those that write a value's border, and copies.

use std::cmp::Ordering;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use tosa_aot_ir::linalg::{Affine, Dim, Domain, End, ValueId};
use tosa_aot_ir::scalar::{Body, NodeId};
use tosa_aot_ir::{DType, Scalar};

use super::{BufferId, Leaf, LocalNest, Nest, Reference, ReferenceId, Store};
use crate::layout::{Border, Layout};

/// One nest for what lies before the first element, and one for each axis after whose runs a padded load may read.
pub fn border_fills(value: ValueId, layout: &Layout) -> Vec<Nest> {
    let Some(border) = &layout.border else { return Vec::new() };
    if layout.varies() {
        return varying_border_fills(value, layout, border);
    }
    let mut nests = Vec::new();
    if layout.origin > 0 {
        nests.push(fill(value, border.fill, 0, vec![(Dim::parallel(layout.origin), 1)]));
    }
    for (depth, &axis) in layout.order.iter().enumerate() {
        let outer =
            layout.order[..depth].iter().map(|&outer| (Dim::parallel(layout.shape[outer]), layout.strides[outer]));
        let filled = layout.shape[axis] * layout.strides[axis];
        // The gap reaches to the next run, so that a skew between them is filled too.
        let period = match layout.order[..depth].last() {
            Some(&outer) => layout.strides[outer],
            None => filled + layout.gap(axis) * layout.strides[axis],
        };
        // A run's first element has its inner borders before it, so they lie in that skew even if this axis has no gap.
        let is_read = layout.gap(axis) > 0 || layout.order[depth..].iter().any(|&inner| border.before[inner] > 0);
        if is_read && period > filled {
            nests.push(fill(
                value,
                border.fill,
                layout.origin + filled,
                outer.chain([(Dim::parallel(period - filled), 1)]).collect(),
            ));
        }
    }
    nests
}

/// One nest for each side of each axis, which covers just what a call may read there. The border after an axis starts
/// where the elements of that call end.
fn varying_border_fills(value: ValueId, layout: &Layout, border: &Border) -> Vec<Nest> {
    let side = |depth: usize, first: i64, dim: Dim| {
        let (mut start, mut loops) = (layout.origin, Vec::new());
        for (own, &axis) in layout.order.iter().enumerate() {
            let (length, extent, margin) =
                (layout.lengths[axis], layout.shape[axis], border.before[axis] + border.after[axis]);
            let (first, dim) = match own.cmp(&depth) {
                Ordering::Less => (0, Dim::first_of(length, extent)),
                Ordering::Equal => (first, dim),
                Ordering::Greater => (-border.before[axis], Dim::first_of(length + margin, extent + margin)),
            };
            start += first * layout.strides[axis];
            loops.push((dim, layout.strides[axis]));
        }
        fill(value, border.fill, start, loops)
    };
    let mut nests = Vec::new();
    for (depth, &axis) in layout.order.iter().enumerate() {
        let (before, after, extent) = (border.before[axis], border.after[axis], layout.shape[axis]);
        nests.extend((before > 0).then(|| side(depth, -before, Dim::parallel(before))));
        nests.extend((after > 0).then(|| match border.starts[axis] {
            None => side(depth, extent, Dim::parallel(after)),
            Some(start) => {
                let mut nest = side(depth, 0, Dim { length: Some(start + after), ..Dim::parallel(extent + after) });
                let from_start = End { index: Affine::nth(depth) * -1, size: -start + 1 };
                nest.references.values_mut().for_each(|stored| stored.ends.push(from_start.clone()));
                nest
            }
        }));
    }
    nests
}

/// `loops` are pairs of a dimension and its stride, in elements.
fn fill(value: ValueId, fill: Scalar, start: i64, loops: Vec<(Dim, i64)>) -> Nest {
    let element_bytes = fill.dtype.bytes() as i64;
    let dtype = fill.dtype.signed_storage();
    let mut body = Body::default();
    let constant = body.constant(Scalar { dtype, ..fill });
    let position =
        loops.iter().enumerate().map(|(place, &(_, stride))| Affine::nth(place) * stride).sum::<Affine>() + start;
    let dims = loops.iter().map(|&(dim, _)| dim).collect();
    storing(dims, vec![Reference::plain(value, position, element_bytes, true)], body, constant)
}

impl LocalNest {
    /// Copies whole words from buffer 0 to buffer 1, upwards, so that the second may overlap the first from below.
    pub fn copy(bytes: i64) -> Self {
        let mut body = Body::default();
        let word = body.leaf(Leaf::Load(ReferenceId::from_u32(0)), DType::I32);
        let references =
            [0, 1].map(|buffer| Reference::plain(BufferId::from_u32(buffer), Affine::nth(0), 4, buffer == 1));
        storing(Domain::of_shape([bytes / 4]), references.into(), body, word)
    }
}

/// A nest that stores `value` to the last of `references`.
fn storing<Base>(dims: Domain, references: Vec<Reference<Base>>, body: Body<Leaf>, value: NodeId) -> Nest<Base> {
    let references = PrimaryMap::from(references);
    Nest {
        dims,
        stores: vec![Store::new(references.last().expect("a reference").0, value)],
        references,
        indices: PrimaryMap::new(),
        body: Arc::new(body),
        accumulators: PrimaryMap::new(),
        reads_own_result: false,
        reduces_rarely: false,
        plain_sums: false,
        spans: Vec::new(),
        arguments: Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use itertools::{Itertools, iproduct};
    use rustc_hash::FxHashSet;

    use super::*;
    use crate::nest::Tile;

    const SHAPE: [i64; 3] = [2, 2, 3];

    #[test]
    fn each_padded_load_finds_the_fill_however_strides_are_skewed() {
        let each_axis = |choices: &[i64]| SHAPE.map(|_| choices.to_vec()).into_iter().multi_cartesian_product();
        for (before, after, skews) in iproduct!(each_axis(&[0, 2]), each_axis(&[0, 1]), each_axis(&[0, 1])) {
            let border = Border { fill: Scalar::zero(DType::I8), before, after, starts: vec![None; SHAPE.len()] };
            let mut strides = vec![1; SHAPE.len()];
            for axis in (1..SHAPE.len()).rev() {
                strides[axis - 1] =
                    strides[axis] * (SHAPE[axis] + border.before[axis].max(border.after[axis])) + skews[axis];
            }
            let distance = |index: &[i64]| index.iter().zip(&strides).map(|(at, stride)| at * stride).sum::<i64>();
            let (origin, order) = (distance(&border.before), vec![0, 1, 2]);
            let layout = Layout {
                shape: SHAPE.into(),
                lengths: SHAPE.map(Into::into).into(),
                order,
                strides: strides.clone(),
                origin,
                border: Some(border.clone()),
            };
            let filled = filled_bytes(&layout);
            assert!(filled.iter().all(|byte| (0..layout.elements()).contains(byte)), "{layout}");

            let padded = (0..SHAPE.len()).map(|axis| -border.before[axis]..SHAPE[axis] + border.after[axis]);
            for index in padded.multi_cartesian_product() {
                let is_inside = index.iter().zip(SHAPE).all(|(at, extent)| (0..extent).contains(at));
                assert_eq!(filled.contains(&(origin + distance(&index))), !is_inside, "{index:?} in {layout}");
            }
        }
    }

    fn filled_bytes(layout: &Layout) -> FxHashSet<i64> {
        let bytes_of = |nest: &Nest| {
            let points = nest.whole().values().cloned().multi_cartesian_product();
            points.flat_map(|point| nest.written(&point.iter().map(|&at| at..at + 1).collect::<Tile>())).collect_vec()
        };
        border_fills(ValueId::from_u32(0), layout).iter().flat_map(bytes_of).collect()
    }
}
