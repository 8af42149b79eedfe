//! Resize, whose positions have been written in three ways.

use tosa_aot_ir::ensure;
use tosa_aot_ir::graph::{Op, Resize, ResizeMode, ValueId};

use super::operands::with_lists;
use crate::build::fixed;
use crate::convert::OpContext;
use crate::error::{Result, refuse};

pub fn convert(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    cx.get::<&str>("mode")?;
    let modes = [
        ("BILINEAR", ResizeMode::Bilinear),
        ("NEAREST_NEIGHBOR", ResizeMode::Nearest),
        ("NEAREST", ResizeMode::Nearest),
    ];
    let mode = cx.choice("mode", &modes)?;
    if cx.attributes().has("output_size") {
        return cx.emit_direct(Op::Resize(from_strides(cx, mode)?));
    }
    let (input, [scale, offset, border]) = with_lists(cx, ["scale", "offset", "border"])?;
    let (&[y_n, y_d, x_n, x_d], &[y_offset, x_offset], &[y_border, x_border]) = (&scale[..], &offset[..], &border[..])
    else {
        refuse!("expected 4 entries in scale and 2 in offset and border, found {scale:?}, {offset:?} and {border:?}")
    };
    let (offset, border) = ([y_offset, x_offset], [y_border, x_border]);
    cx.emit_declared(
        Op::Resize(Resize { numerator: [y_n, x_n], denominator: [y_d, x_d], offset, border, mode }),
        &[input],
    )
}

/// Up to MLIR 15 a position is `index * stride + offset`, in units of `2^-shift` or as floats.
fn from_strides(cx: &OpContext, mode: ResizeMode) -> Result<Resize> {
    let [input] = cx.operands()?;
    let [_, height, width, _] = cx.ty(input).shape[..] else { refuse!("expected rank 4, found {}", cx.ty(input)) };
    let (size, shift): ([i64; 2], i64) = (cx.get("output_size")?, cx.get("shift")?);
    ensure!((0..=11).contains(&shift), "expected a shift from 0 to 11, found {shift}");
    let mut resize = Resize {
        numerator: [1 << shift; 2],
        denominator: cx.get("stride")?,
        offset: cx.get("offset")?,
        border: [0; 2],
        mode,
    };
    let is_float = resize.denominator == [0, 0];
    for (axis, extent) in [height, width].into_iter().enumerate() {
        let extent = fixed("the side of an image that is resized to an `output_size`", extent)?;
        if is_float {
            let (stride, offset): ([f64; 2], [f64; 2]) = (cx.get("stride_fp")?, cx.get("offset_fp")?);
            [resize.numerator[axis], resize.denominator[axis], resize.offset[axis]] =
                fractions(stride[axis], offset[axis])?;
        }
        let last =
            size[axis].saturating_sub(1).saturating_mul(resize.denominator[axis]).saturating_add(resize.offset[axis]);
        resize.border[axis] = last.saturating_sub((extent - 1) * resize.numerator[axis]);
    }
    Ok(resize)
}

/// The least unit that measures both floats, and how many of it each is. Exporters rounded them from such ratios.
fn fractions(stride: f64, offset: f64) -> Result<[i64; 3]> {
    let count = |value: f64, units: i64| {
        let count = (value * units as f64).round();
        ((count / units as f64 - value).abs() <= f64::from(f32::EPSILON) * value.abs().max(1.0)).then_some(count as i64)
    };
    match (1..=2048).find_map(|units| Some([units, count(stride, units)?, count(offset, units)?])) {
        Some(fractions) => Ok(fractions),
        None => refuse!("stride_fp {stride} and offset_fp {offset} are no ratios of integers up to 2048"),
    }
}
