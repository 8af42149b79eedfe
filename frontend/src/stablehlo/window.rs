//! The attributes that convolutions and windowed reductions share.

use crate::build::axes::{LARGEST, check_numbers};
use crate::convert::OpContext;
use crate::error::Result;

/// An attribute of `count` positive numbers, which are 1 if it is absent.
pub fn steps(cx: &OpContext, name: &str, count: usize) -> Result<Vec<i64>> {
    let steps = cx.optional(name)?.unwrap_or_else(|| vec![1; count]);
    check_numbers(name, &steps, count, 1)?;
    Ok(steps)
}

/// The attribute `padding`, which is 0 if it is absent.
pub fn padding(cx: &OpContext, count: usize) -> Result<Vec<[i64; 2]>> {
    let padding = cx.optional("padding")?.unwrap_or_else(|| vec![0; 2 * count]);
    check_numbers("padding", &padding, 2 * count, -LARGEST)?;
    Ok(padding.as_chunks().0.to_vec())
}
