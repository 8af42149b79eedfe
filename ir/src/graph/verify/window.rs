//! The shapes of convolution, pooling and resizing.

use super::shape::extents;
use super::{Checked, tabulated};
use crate::graph::{Convolution, Op, Pool, Resize};
use crate::size::{Requirements, fixed_shape};
use crate::{Size, ValueType};

/// Checks an attribute that has `count` entries. TOSA keeps each in 32 bits.
fn check_entries(what: &str, values: &[i64], count: usize, least: i64) -> Checked {
    ensure!(values.len() == count, "expected {count} entries in {what}, found {values:?}");
    let in_range = values.iter().all(|value| (least..=i32::MAX.into()).contains(value));
    ensure!(in_range, "expected each {what} to be from {least} to {}, found {values:?}", i32::MAX);
    Ok(())
}

/// The number of positions that a window has, if it moves `distance` in all.
fn window_positions(axis: usize, distance: Size, stride: i64, needs: &mut Requirements) -> Checked<Size> {
    ensure!(
        needs.at_most(0, distance),
        "in dimension {axis}, the window is {} longer than the padded input",
        -distance
    );
    let is_exact = distance.varies() || distance % stride == 0;
    ensure!(
        is_exact,
        "in dimension {axis}, the window moves by {distance} in all, which the stride {stride} does not divide"
    );
    Ok(distance / stride + 1)
}

pub fn pooled(pool: &Pool, input: &ValueType, needs: &mut Requirements) -> Checked<Vec<Size>> {
    let mut shape: [Size; 4] = extents("the input", input)?;
    check_entries("kernel", &pool.kernel, 2, 1)?;
    check_entries("stride", &pool.stride, 2, 1)?;
    check_entries("pad", pool.pad.as_flattened(), 4, 0)?;
    for (axis, ([before, after], kernel)) in pool.pad.into_iter().zip(pool.kernel).enumerate() {
        ensure!(
            before.max(after) < kernel,
            "expected a pad less than the kernel {:?}, found {:?}",
            pool.kernel,
            pool.pad
        );
        ensure!(needs.at_most(1, shape[axis + 1]), "dimension {} of {input} is empty", axis + 1);
        shape[axis + 1] =
            window_positions(axis + 1, shape[axis + 1] + before + after - kernel, pool.stride[axis], needs)?;
    }
    Ok(shape.into())
}

pub fn convolved(
    op: &Op,
    convolution: &Convolution,
    input: &ValueType,
    weights: &ValueType,
    bias: &ValueType,
    needs: &mut Requirements,
) -> Checked<Vec<Size>> {
    let Convolution { pad, stride, dilation, .. } = convolution;
    let spatial = if matches!(op, Op::Conv3d(_)) { 3 } else { 2 };
    let is_transposed = matches!(op, Op::TransposeConv2d(_));
    for (what, ty) in [("the input", input), ("the weights", weights)] {
        ensure!(ty.rank() == spatial + 2, "expected rank {} for {what}, found {ty}", spatial + 2);
    }
    check_entries("stride", stride, spatial, 1)?;
    check_entries("dilation", dilation, spatial, 1)?;
    check_entries("pad", pad.as_flattened(), 2 * spatial, if is_transposed { i32::MIN.into() } else { 0 })?;

    let filter = fixed_shape(&weights.shape).ok_or_else(|| format!("the shape of the weights {weights} varies"))?;
    let (kernel, inner, outer) = match (op, &filter[..]) {
        (Op::DepthwiseConv2d(_), [kernel @ .., channels, multiplier]) => (kernel, *channels, channels * multiplier),
        (_, shape) => (&shape[1..=spatial], shape[spatial + 1], shape[0]),
    };
    let channels = input.shape[spatial + 1];
    ensure!(
        needs.agree(channels, inner.into()).is_some(),
        "the input {input} has {channels} channels, but the weights {weights} expect {inner}"
    );
    ensure!(kernel.iter().all(|&extent| extent > 0), "the weights {weights} have an empty kernel");
    ensure!(bias.shape == [outer] || bias.shape == [1], "expected a bias for 1 or {outer} channels, found {bias}");

    let mut shape = input.shape.clone();
    shape[spatial + 1] = outer.into();
    for (axis, (&[before, after], &kernel)) in pad.iter().zip(kernel).enumerate() {
        let last = input.shape[axis + 1] - 1;
        shape[axis + 1] = if is_transposed {
            ensure!(before.min(after) > -kernel, "expected an out_pad above -{kernel}, found {before} and {after}");
            last * stride[axis] + (before + after + kernel)
        } else {
            let reach = (kernel - 1).saturating_mul(dilation[axis]);
            window_positions(axis + 1, last + before + after - reach, stride[axis], needs)?
        };
    }
    Ok(shape)
}

pub fn resized(resize: &Resize, input: &ValueType, needs: &mut Requirements) -> Checked<Vec<Size>> {
    let mut shape: [Size; 4] = extents("the input", input)?;
    for axis in 0..2 {
        let within = |what: &str, value: i64, range: std::ops::Range<i64>| -> Checked<i64> {
            ensure!(range.contains(&value), "expected {what} from {} to {}, found {value}", range.start, range.end - 1);
            Ok(value)
        };
        let numerator = within("a scale's numerator", resize.numerator[axis], 1..2049)?;
        let denominator = within("a scale's denominator", resize.denominator[axis], 1..16 * numerator)?;
        let offset = within("an offset", resize.offset[axis], -numerator..16 * numerator)?;
        let border = within("a border", resize.border[axis], -16 * numerator..numerator)?;
        ensure!(needs.at_most(1, shape[axis + 1]), "dimension {} of {input} is empty", axis + 1);
        shape[axis + 1] =
            window_positions(axis + 1, (shape[axis + 1] - 1) * numerator - offset + border, denominator, needs)?;
    }
    tabulated("the result", shape[1].most(), shape[2].most())?;
    Ok(shape.into())
}
