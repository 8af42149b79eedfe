//! The bytes that a kernel reads and writes, worked out from its nest.
//!
//! ```text
//! load x[i + k - 1] of 4 bytes, if 0 <= i + k - 1 < 8, for i < 8, k < 3      becomes      read 32 bytes at 0
//! ```

use std::iter::once;

use cranelift_entity::EntityRef;
use itertools::Itertools;
use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::{Affine, DimId};
use tosa_aot_ir::scalar::Node;
use tosa_aot_ir_cpu::program::{Footprint, Loop, MOST_OVERREAD, Reach, Strided};

use crate::nest::{BufferId, Leaf, LocalNest, Reference, ReferenceId};

pub fn footprints(nest: &LocalNest) -> Vec<Footprint> {
    let (mut footprints, is_border) = (Vec::new(), nest.dims.ids().any(|dim| nest.start_of(dim).is_some()));
    for (id, reference) in &nest.references {
        let (buffer, is_write) = (reference.base.as_u32(), reference.is_stored);
        if reference.is_displaced {
            footprints.push(Footprint { buffer, is_write, reach: Reach::Indexed });
            continue;
        }
        let mut space = Space::of(nest, reference);
        let mut overread = 0;
        if let Some(depth) = dot_depth(nest, id) {
            // The nest no longer says how short a row's last group is, so only its first byte counts as used.
            overread = MOST_OVERREAD;
            space.bytes = space.axes[depth.index()].extent * reference.element_bytes - overread;
            space.axes[depth.index()].extent = 1;
        }
        space.merge_axes();
        space.clip(&mut |bytes| {
            let reach = if is_border { Reach::Border(bytes) } else { Reach::Fixed { bytes, overread } };
            footprints.push(Footprint { buffer, is_write, reach })
        });
    }
    Footprint::join(footprints)
}

/// The reduction along which a dot product takes groups of neighboring elements from a reference.
fn dot_depth(nest: &LocalNest, id: ReferenceId) -> Option<DimId> {
    let is_fed = |update| matches!(nest.body[update], Node::Dot(_, _, input, _) if nest.body[input].leaf() == Some(&Leaf::Load(id)));
    let (reference, depth) = (&nest.references[id], nest.dims.reductions().next_back()?);
    let is_grouped = nest.accumulators.values().any(|accumulator| is_fed(accumulator.update))
        && reference.element_bytes == 4
        && reference.stride(depth) == 1
        && reference.guards.iter().all(|guard| guard.index.coefficient(depth) == 0);
    is_grouped.then_some(depth)
}

/// A box of points, with a vector at each: the position, and then the index of each guard.
#[derive(Clone)]
struct Space {
    /// The vector at the first point.
    corner: Vec<i64>,
    axes: Vec<Axis>,
    guard_extents: Vec<i64>,
    /// How many are touched at each position.
    bytes: i64,
}

#[derive(Clone)]
struct Axis {
    extent: i64,
    /// What one step adds to the vector.
    step: Vec<i64>,
}

impl Space {
    /// Its first axes are the nest's dimensions.
    fn of(nest: &LocalNest, reference: &Reference<BufferId>) -> Self {
        let forms: Vec<&Affine> =
            once(&reference.position).chain(reference.guards.iter().map(|guard| &guard.index)).collect();
        let mut axes = Vec::new();
        for (dim, &extent) in &nest.dims.extents() {
            axes.push(Axis { extent, step: forms.iter().map(|form| form.coefficient(dim)).collect() });
        }
        // Packed weights have no guards, and are loaded in whole vectors up to the end of the last panel.
        if let Some(panels) = reference.panels {
            let count = ceil_div(axes[panels.dim.index()].extent, panels.width);
            axes[panels.dim.index()].extent = panels.width;
            axes.push(Axis { extent: count, step: vec![panels.bytes] });
        }
        Self {
            corner: forms.iter().map(|form| form.constant).collect(),
            axes,
            guard_extents: reference.guards.iter().map(|guard| guard.extent).collect(),
            bytes: reference.element_bytes,
        }
    }

    /// Joins axes that slide along one line without a hole, as a window's taps and its pixels do. Most guards are
    /// then left with one axis.
    fn merge_axes(&mut self) {
        let mut axes = std::mem::take(&mut self.axes);
        axes.retain(|axis| axis.extent > 1 && axis.step.iter().any(|&step| step != 0));
        axes.sort_by_key(Axis::length);
        for axis in axes {
            let absorbing = self.axes.iter_mut().find_map(|inner| Some((inner.steps_to(&axis)?, inner)));
            let Some((steps, inner)) = absorbing else {
                self.axes.push(axis);
                continue;
            };
            let reach = steps * (axis.extent - 1);
            inner.extent += reach.abs();
            advance(&mut self.corner, &inner.step, reach.min(0));
        }
    }

    /// Yields exactly the bytes at the points where every guard holds.
    fn clip(self, found: &mut impl FnMut(Strided)) {
        let can_fail = |&guard: &usize| {
            let (low, high) = self.index_range(guard);
            low < 0 || high >= self.guard_extents[guard]
        };
        let Some(guard) = (0..self.guard_extents.len()).find(can_fail) else {
            let loops = self.axes.iter().map(|axis| Loop { count: axis.extent, stride: axis.step[0] });
            return found(Strided::new(self.corner[0], self.bytes, loops));
        };
        let stride = |axis: usize| self.axes[axis].step[1 + guard];
        let moving = (0..self.axes.len()).filter(|&axis| self.axes[axis].extent > 1 && stride(axis) != 0);
        let Some(axis) = moving.max_by_key(|&axis| stride(axis).abs()) else { return };

        // Along the axis that moves the index fastest, the guard holds throughout some slices and in part of a few
        // more.
        let (low, high) = self.slice(axis, 0, 1).index_range(guard);
        let last = self.guard_extents[guard] - 1;
        let whole = steps_between(-low, last - high, stride(axis), self.axes[axis].extent);
        let partial = steps_between(-high, last - low, stride(axis), self.axes[axis].extent);
        let mut singles = [partial.clone(), 0..0];
        if !whole.is_empty() {
            self.slice(axis, whole.start, whole.end - whole.start).clip(found);
            singles = [partial.start..whole.start, whole.end..partial.end];
        }
        for start in singles.into_iter().flatten() {
            self.slice(axis, start, 1).clip(found);
        }
    }

    /// The least and the greatest index of a guard.
    fn index_range(&self, guard: usize) -> (i64, i64) {
        let first = self.corner[1 + guard];
        let reaches = self.axes.iter().map(|axis| axis.step[1 + guard] * (axis.extent - 1));
        reaches.fold((first, first), |(low, high), reach| (low + reach.min(0), high + reach.max(0)))
    }

    fn slice(&self, axis: usize, start: i64, extent: i64) -> Self {
        let mut slice = self.clone();
        advance(&mut slice.corner, &self.axes[axis].step, start);
        slice.axes[axis].extent = extent;
        slice
    }
}

impl Axis {
    fn length(&self) -> i64 {
        self.step.iter().map(|step| step.abs()).sum()
    }

    /// How many steps make one of `outer`, if the two axes together leave no hole.
    fn steps_to(&self, outer: &Axis) -> Option<i64> {
        let steps = outer.length() / self.length();
        let is_multiple = |&steps: &i64| self.step.iter().zip_eq(&outer.step).all(|(own, outer)| own * steps == *outer);
        [steps, -steps].into_iter().find(is_multiple).filter(|steps| steps.abs() <= self.extent)
    }
}

fn advance(vector: &mut [i64], step: &[i64], steps: i64) {
    vector.iter_mut().zip(step).for_each(|(own, step)| *own += step * steps);
}

/// The `i` in `0..extent` with `low <= i * stride <= high`.
fn steps_between(low: i64, high: i64, stride: i64, extent: i64) -> std::ops::Range<i64> {
    if stride < 0 {
        return steps_between(-high, -low, -stride, extent);
    }
    (low + stride - 1).div_euclid(stride).max(0)..(high.div_euclid(stride) + 1).min(extent)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn clipped(space: &Space) -> BTreeSet<i64> {
        let (mut space, mut bytes) = (space.clone(), BTreeSet::new());
        space.merge_axes();
        space.clip(&mut |strided| bytes.extend(strided.runs().into_iter().flatten()));
        bytes
    }

    fn enumerated(space: &Space) -> BTreeSet<i64> {
        let mut bytes = BTreeSet::new();
        for point in space.axes.iter().map(|axis| 0..axis.extent).multi_cartesian_product() {
            let mut vector = space.corner.clone();
            space.axes.iter().zip(point).for_each(|(axis, steps)| advance(&mut vector, &axis.step, steps));
            if vector[1..].iter().zip(&space.guard_extents).all(|(index, &extent)| (0..extent).contains(index)) {
                bytes.extend(vector[0]..vector[0] + space.bytes);
            }
        }
        bytes
    }

    #[test]
    fn guards_clip_exactly() {
        // Windows on an image of 7 by 5 words. A skew makes the taps move along both of its axes.
        for (stride, dilation, taps, pad, skew) in itertools::iproduct!([1, 2, 5], [-1, 1, 3], 1..4, -8..4, 0..2) {
            let vector = |row: i64, column: i64| vec![20 * row + 4 * column, row, column];
            let axes = vec![
                Axis { extent: 4, step: vector(stride, 0) },
                Axis { extent: 3, step: vector(0, stride) },
                Axis { extent: taps, step: vector(dilation, skew) },
                Axis { extent: taps, step: vector(0, dilation) },
            ];
            let space = Space { corner: vector(-pad, -pad), axes, guard_extents: vec![7, 5], bytes: 4 };
            assert_eq!(clipped(&space), enumerated(&space), "{stride} {dilation} {taps} {pad} {skew}");
        }
    }
}
