//! Seeing an access in another shape. Where its indices would need a division, the domain is split instead:
//!
//! ```text
//! x[i] as 12x32, i < 384      becomes      x[a, b], a < 12, b < 32, i = 32a + b
//! ```

use std::cmp::Reverse;

use cranelift_entity::EntityRef;
use tosa_aot_ir::linalg::{Access, Affine, Dim, DimId, Domain, Op, PerDim};
use tosa_aot_ir::row_major_strides;

/// A domain with some of its dimensions split.
pub struct Refinement {
    dims: Domain,
    /// Each original dimension, in the split ones.
    replacements: PerDim<Affine>,
}

enum Obstacle {
    Split { dim: DimId, inner: i64 },
    NotAffine,
}

impl Refinement {
    pub fn new(dims: &Domain) -> Self {
        Self { dims: dims.clone(), replacements: dims.identity() }
    }

    /// Splits dimensions until `access` can be seen in `shape`, and tells whether that is possible.
    pub fn admit(&mut self, access: &Access, shape: &[i64]) -> bool {
        loop {
            match index_in(&access.substitute(&self.replacements), &self.dims, shape) {
                Ok(_) => return true,
                Err(Obstacle::NotAffine) => return false,
                Err(Obstacle::Split { dim, inner }) => self.split(dim, inner),
            }
        }
    }

    /// Whether one of the original dimensions is still whole.
    pub fn keeps(&self, dim: DimId) -> bool {
        self.replacements[dim].terms().len() == 1
    }

    pub fn apply(self, op: &mut Op) {
        if self.dims.len() != op.dims.len() {
            op.reindex(self.dims, &self.replacements);
        }
    }

    /// `dim` keeps its number as the outer part. The `inner` one follows it.
    pub fn split(&mut self, dim: DimId, inner: i64) {
        let mut shifted = self.dims.map(|old| Affine::nth(old.index() + usize::from(old > dim)));
        shifted[dim] = Affine::term(dim, inner) + Affine::nth(dim.index() + 1);
        self.replacements.values_mut().for_each(|replacement| *replacement = replacement.substitute(&shifted));
        let mut dims: Vec<Dim> = self.dims.values().copied().collect();
        let whole = self.dims[dim];
        let outer = Dim { extent: whole.extent / inner, length: whole.length.map(|length| length / inner), ..whole };
        dims.splice(dim.index()..=dim.index(), [outer, whole.resized(inner)]);
        self.dims = dims.into_iter().collect();
    }
}

/// An access that a [`Refinement`] admitted, in its new shape.
pub fn reshaped(access: &Access, dims: &Domain, shape: &[i64]) -> Access {
    let Ok(index) = index_in(access, dims, shape) else { panic!("{access:?} was not admitted as {shape:?}") };
    Access { value: access.value, shape: shape.to_vec(), index, fill: access.fill, ends: access.ends.clone() }
}

fn index_in(access: &Access, dims: &Domain, shape: &[i64]) -> Result<Vec<Affine>, Obstacle> {
    if access.shape == shape {
        return Ok(access.index.clone());
    }
    let mut index = vec![Affine::default(); shape.len()];
    let (old_strides, new_strides) = (row_major_strides(&access.shape), row_major_strides(shape));

    // An axis that overruns keeps its meaning only as a whole axis of the new shape.
    let mut inside = access.clone();
    for axis in access.overrun_axes(dims) {
        let is_twin = |&new: &usize| {
            (shape[new], new_strides[new]) == (access.shape[axis], old_strides[axis]) && index[new] == Affine::default()
        };
        let twin = (0..shape.len()).find(is_twin).ok_or(Obstacle::NotAffine)?;
        index[twin] = std::mem::take(&mut inside.index[axis]);
    }

    let mut rest = inside.position();
    for (axis, &extent) in shape.iter().enumerate().rev().filter(|(_, extent)| **extent > 1) {
        let (quotient, remainder) = divide(&rest, extent, dims)?;
        index[axis] = std::mem::take(&mut index[axis]) + remainder;
        rest = quotient;
    }
    Ok(index)
}

fn divide(dividend: &Affine, divisor: i64, dims: &Domain) -> Result<(Affine, Affine), Obstacle> {
    let (mut quotient, mut remainder) = (Affine::default(), Affine::constant(dividend.constant));
    for &(dim, coefficient) in dividend.terms() {
        if coefficient % divisor == 0 {
            quotient = quotient + Affine::term(dim, coefficient / divisor);
        } else {
            remainder = remainder + Affine::term(dim, coefficient);
        }
    }
    let (low, high) = remainder.range(dims);
    let carry = low.div_euclid(divisor);
    if high.div_euclid(divisor) == carry {
        return Ok((quotient + carry, remainder + -carry * divisor));
    }
    let split = remainder.terms().iter().find_map(|&(dim, coefficient)| {
        let (inner, extent) = (divisor / coefficient.abs(), dims[dim].extent);
        let divides = divisor % coefficient == 0 && extent % inner == 0 && dims[dim].size().exact_div(inner).is_some();
        (extent > inner && divides).then_some(Obstacle::Split { dim, inner })
    });
    Err(split.unwrap_or(Obstacle::NotAffine))
}

/// An access that meets each element of its value once, over a domain with no unit dimension.
pub struct Bijection {
    /// The value's shape with one axis for each dimension.
    pub shape: Vec<i64>,
    dim_of_axis: Vec<DimId>,
}

impl Bijection {
    pub fn of(access: &Access, dims: &Domain) -> Option<Self> {
        let position = access.position();
        let mut dim_of_axis: Vec<DimId> = dims.ids().collect();
        dim_of_axis.sort_by_key(|&dim| Reverse(position.coefficient(dim)));
        let shape: Vec<i64> = dims.shape_of(&dim_of_axis);
        let is_dense = dim_of_axis.iter().map(|&dim| position.coefficient(dim)).eq(row_major_strides(&shape));
        let is_whole = shape.iter().product::<i64>() == access.shape.iter().product::<i64>();
        (is_dense && is_whole && !access.overruns(dims)).then_some(Self { shape, dim_of_axis })
    }

    /// Whether each value that `point` takes over `from` is a point that `dims` runs in the same call. That is in doubt
    /// where a tensor is cut to a size with the same bound.
    pub fn stays_within(point: &PerDim<Affine>, from: &Domain, dims: &Domain) -> bool {
        point.iter().all(|(dim, at)| dims[dim].length.is_none_or(|length| at.last(from).is_below(length)))
    }

    /// The point of the domain that meets the element at `index` of [`Self::shape`].
    pub fn point(&self, index: Vec<Affine>) -> PerDim<Affine> {
        let mut point = PerDim::from(vec![Affine::default(); index.len()]);
        self.dim_of_axis.iter().zip(index).for_each(|(&dim, coordinate)| point[dim] = coordinate);
        point
    }
}
