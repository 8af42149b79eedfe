//! Seeing an access in another shape. Where its indices would need a division, the domain is split instead:
//!
//! ```text
//! x[i] as 12x32, i < 384      becomes      x[a, b], a < 12, b < 32, i = 32a + b
//! ```

use std::cmp::Reverse;

use tosa_aot_ir::linalg::{Access, Affine, Dim, Function, Op, replace_ops};
use tosa_aot_ir::row_major_strides;

/// A domain with some of its dimensions split.
pub struct Refinement {
    dims: Vec<Dim>,
    /// Each original dimension, in the split ones.
    replacements: Vec<Affine>,
}

enum Obstacle {
    Split { dim: usize, inner: i64 },
    NotAffine,
}

impl Refinement {
    pub fn new(dims: &[Dim]) -> Self {
        Self { dims: dims.to_vec(), replacements: (0..dims.len()).map(Affine::dim).collect() }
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

    pub fn apply(self, op: &mut Op) {
        if self.dims.len() != op.dims.len() {
            op.reindex(self.dims, &self.replacements);
        }
    }

    fn split(&mut self, dim: usize, inner: i64) {
        let mut shifted: Vec<_> = (0..self.dims.len()).map(|old| Affine::dim(old + usize::from(old > dim))).collect();
        shifted[dim] = Affine::term(dim, inner) + Affine::dim(dim + 1);
        self.replacements.iter_mut().for_each(|replacement| *replacement = replacement.substitute(&shifted));
        self.dims[dim].extent /= inner;
        self.dims.insert(dim + 1, Dim { extent: inner, ..self.dims[dim] });
    }
}

/// An access that a [`Refinement`] admitted, in its new shape.
pub fn reshaped(access: &Access, dims: &[Dim], shape: &[i64]) -> Access {
    let Ok(index) = index_in(access, dims, shape) else { panic!("{access:?} was not admitted as {shape:?}") };
    Access { value: access.value, shape: shape.to_vec(), index, fill: access.fill }
}

fn index_in(access: &Access, dims: &[Dim], shape: &[i64]) -> Result<Vec<Affine>, Obstacle> {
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

fn divide(dividend: &Affine, divisor: i64, dims: &[Dim]) -> Result<(Affine, Affine), Obstacle> {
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
        (divisor % coefficient == 0 && extent > inner && extent % inner == 0).then_some(Obstacle::Split { dim, inner })
    });
    Err(split.unwrap_or(Obstacle::NotAffine))
}

/// An access that meets each element of its value once, over a domain with no unit dimension.
pub struct Bijection {
    /// The value's shape with one axis for each dimension.
    pub shape: Vec<i64>,
    dim_of_axis: Vec<usize>,
}

impl Bijection {
    pub fn of(access: &Access, dims: &[Dim]) -> Option<Self> {
        let position = access.position();
        let mut dim_of_axis: Vec<usize> = (0..dims.len()).collect();
        dim_of_axis.sort_by_key(|&dim| Reverse(position.coefficient(dim)));
        let shape: Vec<i64> = dim_of_axis.iter().map(|&dim| dims[dim].extent).collect();
        let is_dense = dim_of_axis.iter().map(|&dim| position.coefficient(dim)).eq(row_major_strides(&shape));
        let is_whole = shape.iter().product::<i64>() == access.shape.iter().product::<i64>();
        (is_dense && is_whole && access.overrun_axes(dims).next().is_none()).then_some(Self { shape, dim_of_axis })
    }

    /// The point of the domain that meets the element at `index` of [`Self::shape`].
    pub fn point(&self, index: Vec<Affine>) -> Vec<Affine> {
        let mut point = vec![Affine::default(); index.len()];
        self.dim_of_axis.iter().zip(index).for_each(|(&dim, coordinate)| point[dim] = coordinate);
        point
    }
}

pub fn normalize_all(function: &mut Function) {
    replace_ops(&mut function.body, &mut |mut op| {
        normalize(&mut op);
        vec![op]
    });
}

/// Drops dimensions of one point, and fills that no index reaches.
pub fn normalize(op: &mut Op) {
    let mut kept = Vec::new();
    let keep = |dim: &Dim| {
        if dim.extent == 1 {
            return Affine::default();
        }
        kept.push(*dim);
        Affine::dim(kept.len() - 1)
    };
    let replacements: Vec<Affine> = op.dims.iter().map(keep).collect();
    op.reindex(kept.clone(), &replacements);
    op.map_accesses(|access| Access {
        fill: access.fill.filter(|_| access.overrun_axes(&kept).next().is_some()),
        ..access.clone()
    });
}

/// How many points of `dims` an access tells apart, at most.
pub fn distinct_points(access: &Access, dims: &[Dim]) -> i64 {
    (0..dims.len()).filter(|&dim| access.uses(dim)).fold(1, |points, dim| points.saturating_mul(dims[dim].extent))
}

pub fn points(dims: &[Dim]) -> i64 {
    dims.iter().fold(1, |points, dim| points.saturating_mul(dim.extent))
}
