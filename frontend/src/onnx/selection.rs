//! Operators whose results have as many elements as the data decides. The file must declare how many that is.

use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Size, ensure, shape};

use super::extents::{is_data, size_operand};
use super::operands::{axis, declared_extent, floats, given, given_floats, scalar};
use crate::build::axes::moving;
use crate::build::{Distinct, Domain, GraphBuilder, Suppression};
use crate::convert::Node;
use crate::error::Result;

pub fn nonzero(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let x = node.input(0)?;
    let x = b.raise_rank(x, b.rank(x).max(1))?;
    let points = b.nonzero(x, declared_extent(node, 0, 1))?;
    b.transpose(points, &[1, 0])
}

/// The input and its attribute `axis`, or with none the input as a vector.
fn along_axis(b: &mut GraphBuilder, node: &Node) -> Result<(ValueId, usize)> {
    let x = node.input(0)?;
    if node.optional::<i64>("axis")?.is_some() {
        Ok((x, axis(b, node, 0)?))
    } else {
        Ok((b.reshape_inferring(x, shape![-1])?, 0))
    }
}

pub fn compress(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ((x, axis), mask) = (along_axis(b, node)?, node.input(1)?);
    Domain::Boolean.check(b, &[mask])?;
    let [length] = b.extents("the condition", mask)?;
    let mask = b.slice_axis(mask, 0, 0, length.min(b.shape(x)[axis]))?;
    let places = b.true_places(mask, declared_extent(node, 0, axis))?;
    b.take_indices(x, axis, places, 0)
}

pub fn unique(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let (x, axis) = along_axis(b, node)?;
    if b.shape(x)[axis] == 0 {
        return Ok([vec![x], vec![b.integer_vector(DType::I64, &[])?; 3]].concat());
    }
    let slices = b.transpose(x, &moving(axis, 0, b.rank(x)))?;
    let rows = b.reshape(slices, [b.shape(x)[axis], b.shape(slices)[1..].iter().product()])?;
    let declared = declared_extent(node, 0, axis).or(declared_extent(node, 1, 0)).or(declared_extent(node, 3, 0));
    let Distinct { firsts, numbers, counts } = b.distinct_rows(rows, node.get_or("sorted", true)?, declared)?;
    Ok([
        vec![b.take_indices(x, axis, firsts, 0)?],
        super::operands::convert_all(b, &[firsts, numbers, counts], DType::I64)?,
    ]
    .concat())
}

/// Rows of the image, the class and the box.
pub fn non_max_suppression(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [mut boxes, mut scores] = floats(b, node)?;
    let ([_, count, width], dtype) = (b.extents("the boxes", boxes)?, b.dtype(boxes));
    ensure!(width.may_equal(4), "expected boxes of 4 numbers, found a {}", b.ty(boxes));
    if node.flag("center_point_box")? {
        let parts = b.split(boxes, 2, [2, 2])?;
        let corners = b.elementwise_many(&parts, |it| vec![it[0] - it[1] * 0.5, it[0] + it[1] * 0.5])?;
        boxes = b.concat(&corners, 2)?;
    }
    if let Some(threshold) = given_floats(b, node, 4, dtype)? {
        let threshold = scalar(b, threshold)?;
        scores =
            b.apply([scores, threshold], |[score, threshold]| score.gt(threshold).select(score, f64::NEG_INFINITY))?;
    }
    let most = match given(b, node, 2)? {
        Some(most) => {
            let most = if is_data(b, most) {
                b.apply([most], |[most]| most.convert(DType::I64).clamp(0, count))?
            } else {
                most
            };
            size_operand(b, "`max_output_boxes_per_class`", most, None, Some(count))?.clamp(0, count)
        }
        None => Size::ZERO,
    };
    let overlap = given_floats(b, node, 3, dtype)?.map_or_else(|| b.number(dtype, 0.0), Ok)?;
    let settings = [scalar(b, overlap)?];
    let [chosen, _] = b.suppress(
        &Suppression { boxes, scores, most, sorts_corners: true },
        &settings,
        |score, overlap, settings| overlap.gt(settings[0]).select(f64::NEG_INFINITY, score),
    )?;
    let is_chosen = b.apply([chosen], |[index]| index.ge(0))?;
    let points = b.nonzero(is_chosen, if most == 0 { Some(0) } else { declared_extent(node, 0, 0) })?;
    let indices = b.take_points(chosen, points, 0)?;
    let indices = b.convert(indices, DType::I64)?;
    let columns = [b.slice_axis(points, 1, 0, 2)?, b.insert_axis(indices, 1)?];
    b.concat(&columns, 1)
}
