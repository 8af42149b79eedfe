//! Experimental operators that opset 10 withdrew. Published files of that time still have them.

use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{Size, ensure};

use super::operands::floats;
use crate::build::GraphBuilder;
use crate::convert::Node;
use crate::error::{Result, refuse};

/// One factor for the image, and then a bias for each channel.
pub fn scale_image(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([x], scale) = (floats(b, node)?, node.get_or("scale", 1.0)?);
    let ([_, channels, _, _], biases) = (b.extents("the image", x)?, node.get::<Vec<f64>>("bias")?);
    ensure!(
        channels.may_equal(biases.len() as i64),
        "expected a bias for each of {channels} channels, found {}",
        biases.len()
    );
    b.agree(channels, Size::fixed(biases.len() as i64))?;
    let biases = b.table(b.dtype(x), &[biases.len() as i64, 1, 1], biases)?;
    b.apply([x, biases], |[x, bias]| x * scale + bias)
}

/// `scale`, if it is given, is the height and the width that are kept.
pub fn crop(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let mut x = node.input(0)?;
    let [_, _, height, width] = b.extents("the image", x)?;
    let [left, top, right, bottom] = node.get::<Vec<i64>>("border")?[..] else { refuse!("expected 4 borders") };
    let within = [(height, top, bottom), (width, left, right)];
    let sizes = node.optional::<Vec<i64>>("scale")?;
    ensure!(sizes.as_ref().is_none_or(|sizes| sizes.len() == 2), "expected a height and a width in `scale`");
    for (axis, (extent, before, after)) in within.into_iter().enumerate() {
        ensure!(
            [before, after].iter().all(|it| (0..=extent.most()).contains(it)),
            "a border lies outside a {}",
            b.ty(x)
        );
        let size = sizes.as_ref().map_or(extent - before - after, |sizes| sizes[axis].into());
        ensure!(size.most() >= 0 && !(extent - before).is_below(size), "the crop does not fit a {}", b.ty(x));
        x = b.slice_axis(x, 2 + axis, before, size)?;
    }
    Ok(x)
}
