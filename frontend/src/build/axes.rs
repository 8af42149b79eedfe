//! Lists of axes and of sizes.

use itertools::Itertools;
use tosa_aot_ir::{IntoShape, Size, ensure};

use crate::error::Result;

/// No size, offset or step may be larger, so that sums of a few cannot overflow.
pub const LARGEST: i64 = 1 << 48;

/// A number that varies passes if it is sometimes at least `least`. The operator that takes it asks for the rest.
pub fn check_numbers(name: &str, numbers: &[impl Into<Size> + Copy], count: usize, least: i64) -> Result<()> {
    let numbers = numbers.iter().copied().into_shape();
    ensure!(numbers.len() == count, "expected {count} numbers in `{name}`, found {}", numbers.len());
    let in_range = numbers
        .iter()
        .all(|number| (least..=LARGEST).contains(&number.most()) && number.least() >= least.min(-LARGEST));
    ensure!(in_range, "expected numbers from {least} to 2^48 in `{name}`, found {numbers:?}");
    Ok(())
}

pub fn check_axes(name: &str, axes: &[usize], rank: usize) -> Result<()> {
    ensure!(axes.len() <= rank, "expected at most {rank} dimensions in `{name}`, found {}", axes.len());
    let are_valid = axes.iter().all_unique() && axes.iter().all(|&axis| axis < rank);
    ensure!(are_valid, "expected distinct dimensions below {rank} in `{name}`, found {axes:?}");
    Ok(())
}

/// An axis that counts from the last if it is negative.
pub fn signed_axis(axis: i64, rank: usize) -> Result<usize> {
    let count = rank as i64;
    ensure!((-count..count).contains(&axis), "a tensor of rank {rank} has no axis {axis}");
    Ok(axis.rem_euclid(count) as usize)
}

/// Distinct axes, each of which counts from the last if it is negative.
pub fn signed_axes(axes: &[i64], rank: usize) -> Result<Vec<usize>> {
    let counted: Vec<_> = axes.iter().map(|&axis| signed_axis(axis, rank)).try_collect()?;
    ensure!(counted.iter().all_unique(), "an axis is named twice in {axes:?}");
    Ok(counted)
}

/// The permutation that moves one axis to another place.
pub fn moving(from: usize, to: usize, rank: usize) -> Vec<usize> {
    let mut order = other_axes(&[from], rank);
    order.insert(to, from);
    order
}

/// The axes below `rank` that are not among `axes`, in order.
pub fn other_axes(axes: &[usize], rank: usize) -> Vec<usize> {
    (0..rank).filter(|axis| !axes.contains(axis)).collect()
}

pub fn extents<Extent: Copy>(shape: &[Extent], axes: &[usize]) -> Vec<Extent> {
    axes.iter().map(|&axis| shape[axis]).collect()
}

/// The distance, in elements, between neighbors along each axis of a dense tensor.
pub fn strides(shape: &[Size]) -> Vec<Size> {
    (1..=shape.len()).map(|next| shape[next..].iter().product()).collect()
}

/// The permutation that undoes another.
pub fn inverse(permutation: &[usize]) -> Vec<usize> {
    (0..permutation.len()).sorted_by_key(|&axis| permutation[axis]).collect()
}
