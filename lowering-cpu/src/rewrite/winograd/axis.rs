//! How the tiles of a transform lie along one axis of a convolution.
//!
//! A transform takes two or three neighboring taps. Two more dimensions bring other filters to that form:
//!
//! ```text
//! dilation 2:   tiles of the pixels  0 2 4 6  and  1 3 5 7      one tile for each *phase*
//! five taps:    the taps  0 1 2  and  (2) 3 4                   one term of the depth for each *group*
//! ```

use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Affine, Dim, DimId, Op};
use tosa_aot_lowering::product::SumOfProducts;

use super::transform::Transform;

/// An axis of the input that is indexed by `stride · pixel + dilation · tap`. One of the two factors is 1.
#[derive(Clone, Copy)]
pub struct Axis {
    pub pixel: DimId,
    pub tap: DimId,
    pub transform: Transform,
    dilation: i64,
    /// The dimensions that [`Self::extend`] adds, where they are needed.
    pub phase: Option<DimId>,
    pub group: Option<DimId>,
    /// The taps from one group to the next. Groups that overlap stay within the filter, and so read nothing that their
    /// outputs would not. The tap that two share has a weight of 0 in the second.
    pub group_step: i64,
}

impl Axis {
    /// The transforms that could serve the axis of the input that has this index.
    pub fn choices(op: &Op, sum: &SumOfProducts, dtype: DType, index: &Affine) -> Vec<Self> {
        let ([(pixel, stride), (tap, dilation @ 1)] | [(pixel, stride @ 1), (tap, dilation @ 2..)]) = *index.terms()
        else {
            return Vec::new();
        };
        let has_one_axis = |dim: DimId| sum.input.access.index.iter().filter(|index| index.uses(dim)).count() == 1;
        let taps = op.dims[tap].extent;
        let is_window = op.dims[tap] == Dim::reduction(taps) && taps > 1 && sum.rows.contains(&pixel);
        let is_plain_float = stride == 1 && dtype == DType::F32;
        if !(is_window && has_one_axis(pixel) && has_one_axis(tap) && (taps == 3 || is_plain_float)) {
            return Vec::new();
        }
        let (group_taps, group_step) = match (taps % 3, taps % 2) {
            (0, _) => (3, 3),
            (_, 0) => (2, 2),
            _ => (3, 2),
        };
        let serves = |transform: &Transform| {
            (transform.taps(), transform.stride()) == (group_taps, stride)
                && (dtype == DType::F32 || *transform == Transform::Two)
        };
        let axis = |transform| Self { pixel, tap, transform, dilation, phase: None, group: None, group_step };
        Transform::ALL.into_iter().filter(serves).map(axis).filter(|axis| axis.can_end(op)).collect()
    }

    /// Adds the dimensions that it needs to the operation and to its sum. Nothing in the body uses them.
    pub fn extend(mut self, op: &mut Op, sum: &mut SumOfProducts) -> Self {
        let insert_after = |dims: &mut Vec<DimId>, before: DimId, new: DimId| {
            dims.insert(dims.iter().position(|&dim| dim == before).expect("a dimension") + 1, new);
        };
        let groups = (op.dims[self.tap].extent - self.transform.taps()) / self.group_step + 1;
        self.phase = (self.dilation > 1).then(|| op.dims.push(Dim::parallel(self.dilation)));
        self.group = (groups > 1).then(|| op.dims.push(Dim::reduction(groups)));
        self.phase.into_iter().for_each(|phase| insert_after(&mut sum.rows, self.pixel, phase));
        self.group.into_iter().for_each(|group| insert_after(&mut sum.depth, self.tap, group));
        self
    }

    pub fn with(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// The pixel at an offset from the corner of a tile, where the dimension of the pixels counts tiles.
    pub fn pixel_at(&self, offset: i64) -> Affine {
        let phase = self.phase.map_or_else(Affine::default, Affine::dim);
        Affine::term(self.pixel, self.reach()) + phase + offset * self.dilation
    }

    /// The filter's tap at an offset from the start of a group.
    pub fn tap_at(&self, offset: Affine) -> Affine {
        self.group.map_or_else(Affine::default, |group| Affine::term(group, self.group_step)) + offset
    }

    /// The dimension of the groups, if the first tap of each but the first belongs to the group before.
    pub fn overlapping_groups(&self) -> Option<DimId> {
        self.group.filter(|_| self.group_step < self.transform.taps())
    }

    /// The pixels that the tiles of all phases cover together.
    pub fn reach(&self) -> i64 {
        self.transform.outputs() * self.dilation
    }

    /// Whether the pixels that a last tile has too many fall outside the result, so that their stores are dropped.
    fn can_end(&self, op: &Op) -> bool {
        let extent = op.dims[self.pixel].extent;
        let ends = |(index, &size): (&Affine, &i64)| match *index.terms() {
            [(dim, step @ 1..)] => dim == self.pixel && index.constant + step * extent >= size,
            _ => false,
        };
        extent % self.reach() == 0
            || op.stores.iter().all(|store| store.access.index.iter().zip(&store.access.shape).any(ends))
    }
}
