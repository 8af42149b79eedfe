//! MediaPipe's operators that crop a region around some landmarks, and map what is found there back. These are their
//! second versions, whose options are FlexBuffers maps.
//!
//! A *transform* is a 4 by 4 matrix whose first two rows take `(x, y, 0, 1)` in the crop to a point of the whole image.

use itertools::Itertools;
use tosa_aot_ir::graph::{NanMode, ReduceOp, ValueId};
use tosa_aot_ir::scalar::{BinaryOp, UnaryOp};
use tosa_aot_ir::{DType, IntoShape, Size, ensure};

use super::custom::{option, option_bytes, positive, sample};
use super::flexbuffer;
use super::operands::plain;
use crate::build::{Domain, Expr, GraphBuilder, fixed};
use crate::convert::Node;
use crate::error::{Result, unsupported};

/// The width and the height.
fn crop_size(node: &Node) -> Result<[i64; 2]> {
    Ok([positive(node, "output_width", None)?, positive(node, "output_height", None)?])
}

/// The transform of a crop that holds some of the landmarks, turned so that two of them lie at a given angle.
pub fn transform_around(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [landmarks] = plain(b, node, Domain::Float)?;
    b.fixed_extents::<3>("the landmarks", landmarks)?;
    if option(node, "multiplier", Some(1.0))? != 1.0 {
        return Err(unsupported("a `multiplier` of landmarks"));
    }
    let points = b.reshape_inferring(landmarks, vec![-1, 3])?;
    let [left_x, left_y] = chosen(b, points, vec![option(node, "left_rotation_idx", None)?])?;
    let [right_x, right_y] = chosen(b, points, vec![option(node, "right_rotation_idx", None)?])?;
    let target = option(node, "target_rotation_radians", None)?;
    let angle = b.apply([left_x, left_y, right_x, right_y], |[left_x, left_y, right_x, right_y]| {
        -(right_y - left_y).binary(BinaryOp::Atan2, right_x - left_x) + target
    })?;

    let [x, y] = chosen(b, points, flexbuffer::numbers(option_bytes(node)?, "subset_idxs")?.unwrap_or_default())?;
    let mut inputs = vec![angle];
    for turned in b.elementwise_many(&[angle, x, y], |it| turn(it[0], [it[1], it[2]]).into())? {
        for end in [ReduceOp::Min(NanMode::Propagate), ReduceOp::Max(NanMode::Propagate)] {
            inputs.push(b.reduce_keeping(end, turned, &[0])?);
        }
    }
    let (size, margins) =
        (crop_size(node)?.map(|side| side as f64), [option(node, "scale_x", None)?, option(node, "scale_y", None)?]);
    let entries = b.elementwise_many(&inputs, |it| {
        let (back, ends, [zero, one]) = (-it[0], [[it[1], it[2]], [it[3], it[4]]], [0, 1].map(|n| it[0].lift(n)));
        let center = turn(back, ends.map(|[low, high]| (low + high) * 0.5));
        let steps = [0, 1].map(|axis| (ends[axis][1] - ends[axis][0]) * margins[axis] / size[axis]);
        let (across, down) = (turn(back, [steps[0], zero]), turn(back, [zero, steps[1]]));
        let row = |axis: usize| {
            let corner = center[axis] - across[axis] * (size[0] / 2.0) - down[axis] * (size[1] / 2.0);
            [across[axis], down[axis], zero, corner]
        };
        [row(0), row(1), [zero, zero, one, zero], [zero, zero, zero, one]].concat()
    })?;
    let matrix = b.concat(&entries, 0)?;
    b.reshape(matrix, [1, 4, 4])
}

/// The `x` and the `y` of some rows of `points`, each as a column.
fn chosen(b: &mut GraphBuilder, points: ValueId, rows: Vec<f64>) -> Result<[ValueId; 2]> {
    let [count, _] = b.fixed_extents("the landmarks", points)?;
    let are_valid = !rows.is_empty() && rows.iter().all(|row| (0.0..count as f64).contains(row));
    ensure!(are_valid, "the options must name some of the {count} landmarks");
    let rows = b.integer_vector(DType::I32, &rows.into_iter().map(|row| row as i64).collect_vec())?;
    let points = b.take_indices(points, 0, rows, 0)?;
    Ok([b.slice_axis(points, 1, 0, 1)?, b.slice_axis(points, 1, 1, 1)?])
}

fn turn<'a>(angle: Expr<'a>, [x, y]: [Expr<'a>; 2]) -> [Expr<'a>; 2] {
    let (cosine, sine) = (angle.unary(UnaryOp::Cos), angle.unary(UnaryOp::Sin));
    [cosine * x - sine * y, sine * x + cosine * y]
}

/// Takes points through a transform.
fn mapped(b: &mut GraphBuilder, transform: ValueId, [x, y]: [ValueId; 2]) -> Result<[ValueId; 2]> {
    let entries = b.reshape(transform, [16])?;
    let entries = b.split(entries, 0, [1; 16])?;
    let mut by_row = |row: &[ValueId]| {
        b.apply([x, y, row[0], row[1], row[3]], |[x, y, across, down, corner]| across * x + down * y + corner)
    };
    Ok([by_row(&entries[..4])?, by_row(&entries[4..8])?])
}

/// A depth, if the landmarks have one, stays as it is.
pub fn transform_landmarks(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [landmarks, transform] = plain(b, node, Domain::Float)?;
    let [batch, _, axes] = b.extents("the landmarks", landmarks)?;
    let axes = fixed("the number of coordinates of the landmarks", axes)?;
    ensure!(batch == 1 && matches!(axes, 2 | 3), "expected a list of points, found a {}", b.ty(landmarks));
    let mut coordinates = b.split(landmarks, 2, vec![Size::ONE; axes as usize])?;
    let moved = mapped(b, transform, [coordinates[0], coordinates[1]])?;
    coordinates[..2].copy_from_slice(&moved);
    b.concat(&coordinates, 2)
}

/// Samples an image bilinearly, at the center of each pixel of the crop. It is 0 past the centers of the outer pixels.
pub fn crop(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([image, transform], [columns, rows]) = (plain(b, node, Domain::Float)?, crop_size(node)?);
    let ([batch, height, width, _], dtype) = (b.extents("the image", image)?, b.dtype(image));
    ensure!(batch == 1, "expected one image, found a {}", b.ty(image));
    let shape = [1, rows, columns, 1].into_shape();
    let mut centers = [b.coordinates(DType::I32, &shape, 2)?, b.coordinates(DType::I32, &shape, 1)?];
    for center in &mut centers {
        *center = b.apply([*center], |[place]| place.convert(dtype) + 0.5)?;
    }
    let mut points = mapped(b, transform, centers)?;
    for point in &mut points {
        *point = b.apply([*point], |[center]| center - 0.5)?;
    }
    let samples = sample(b, image, points)?;
    b.apply([samples, points[0], points[1]], |[sample, x, y]| {
        (x.ge(0) & !x.gt(width - 1) & y.ge(0) & !y.gt(height - 1)).select(sample, 0)
    })
}
