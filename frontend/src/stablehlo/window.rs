//! The lists of numbers that convolutions, windowed reductions and slices share.

use itertools::Itertools;
use tosa_aot_ir::{IntoShape, Size};

use crate::build::axes::{LARGEST, check_numbers};
use crate::convert::OpContext;
use crate::error::Result;

/// An attribute of `count` positive numbers, which are 1 if it is absent.
pub fn steps(cx: &OpContext, name: &str, count: usize) -> Result<Vec<i64>> {
    positive(name, cx.optional(name)?.unwrap_or_else(|| vec![1; count]), count)
}

pub fn positive(name: &str, steps: Vec<i64>, count: usize) -> Result<Vec<i64>> {
    check_numbers(name, &steps, count, 1)?;
    Ok(steps)
}

/// The attribute `padding`, which is 0 if it is absent.
pub fn padding(cx: &mut OpContext, count: usize) -> Result<Vec<[Size; 2]>> {
    pairs(cx, cx.optional::<Vec<i64>>("padding")?.unwrap_or_else(|| vec![0; 2 * count]).into_shape(), count)
}

/// The padding before and after each of `count` axes.
pub fn pairs(cx: &mut OpContext, padding: Vec<Size>, count: usize) -> Result<Vec<[Size; 2]>> {
    check_sizes(cx, "padding", &padding, 2 * count, -LARGEST)?;
    Ok(padding.as_chunks().0.to_vec())
}

/// [`check_numbers`], for each call.
pub fn check_sizes(cx: &mut OpContext, name: &str, sizes: &[Size], count: usize, least: i64) -> Result<()> {
    check_numbers(name, &sizes.iter().map(|size| size.most()).collect_vec(), count, least)?;
    sizes.iter().try_for_each(|&size| cx.require_at_most(Size::fixed(least), size))
}
