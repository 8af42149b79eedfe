//! The choice of boxes by non-maximum suppression.

use itertools::Itertools;
use tosa_aot_ir::graph::{NanMode, ReduceOp, ValueId};
use tosa_aot_ir::{DType, Size, ensure, shape};

use super::custom::{option, positive};
use super::operands::{count, plain};
use super::quantization::dequantized;
use crate::build::{Domain, GraphBuilder, Suppression};
use crate::convert::Node;
use crate::error::Result;

const NEVER: f64 = f64::NEG_INFINITY;

/// The soft form lowers the scores of boxes that overlap, and gives the scores too. Places left over hold 0.
pub fn suppress(b: &mut GraphBuilder, node: &Node, is_soft: bool) -> Result<Vec<ValueId>> {
    let ([boxes, scores], most) = (plain(b, node, Domain::Float)?, count(b, node, "the number of boxes", 2, None)?);
    ensure!(most.most() >= 0, "cannot choose {most} boxes");
    let mut settings = vec![node.input(3)?, node.input(4)?];
    settings.push(if is_soft { node.input(5)? } else { b.number(b.dtype(scores), 0.0)? });
    Domain::Float.check(b, &[&[scores], &settings[..]].concat())?;
    let (settings, [count]) = (b.reshape_all(&settings, shape![])?, b.extents("the scores", scores)?);
    let scores = b.apply([scores, settings[1]], |[score, least]| score.gt(least).select(score, NEVER))?;
    let (boxes, scores) = (b.raise_rank(boxes, 3)?, b.raise_rank(scores, 3)?);
    let suppression = Suppression { boxes, scores, most: most.min(count), sorts_corners: true };
    let [chosen, scores] = b.suppress(&suppression, &settings, |score, overlap, settings| {
        let gain = (overlap.lift(-0.5) / settings[2] * overlap * overlap).exp();
        let score = if is_soft { settings[2].gt(0).select(score * gain, score) } else { score };
        (overlap.ge(settings[0]) | settings[1].ge(score)).select(NEVER, score)
    })?;
    let (found, chosen) = (how_many(b, chosen)?, b.apply([chosen], |[place]| place.max(0))?);
    let lists = if is_soft { vec![chosen, scores] } else { vec![chosen] };
    let fill = |list| {
        let list = b.reshape(list, [suppression.most])?;
        extend(b, list, 0, most)
    };
    lists.into_iter().map(fill).chain([Ok(found)]).collect()
}

/// The number of places that are not -1.
fn how_many(b: &mut GraphBuilder, places: ValueId) -> Result<ValueId> {
    let ones = b.apply([places], |[place]| place.ge(0).convert(DType::I32))?;
    b.reduce_axes(ReduceOp::Sum, ones, &(0..b.rank(ones)).collect_vec())
}

/// Adds zeros along an axis, up to a length.
fn extend(b: &mut GraphBuilder, value: ValueId, axis: usize, length: impl Into<Size>) -> Result<ValueId> {
    let zero = b.number(b.dtype(value), 0.0)?;
    b.pad_axis(value, zero, axis, [Size::ZERO, length.into() - b.shape(value)[axis]])
}

/// The end of a single-shot detector. It gives the boxes, classes and scores of what it finds, and their number.
/// Places left over hold 0.
pub fn post_process(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let (boxes, scores) = (decode(b, node)?, dequantized(b, node, 1)?);
    let (count, classes) = (b.shape(boxes)[0], positive(node, "num_classes", None)?);
    let (most, labels) = (positive(node, "max_detections", None)?, positive(node, "max_classes_per_detection", None)?);
    let background = b.fixed_extents::<3>("the scores", scores)?[2] - classes;
    ensure!(matches!(background, 0 | 1), "a {} does not hold the scores of {classes} classes", b.ty(scores));
    b.check_shape("the scores", scores, shape![1, count, background + classes])?;
    let scores = b.slice_axis(scores, 2, background, classes)?;
    let scores = b.reshape(scores, shape![count, classes])?;

    let is_regular = option(node, "use_regular_nms", Some(0.0))? != 0.0;
    let [places, kinds, scores] = if is_regular {
        by_class(b, node, [boxes, scores], most)?
    } else {
        by_box(b, node, [boxes, scores], most, labels)?
    };
    let found = how_many(b, places)?;
    let found = b.convert(found, DType::F32)?;
    let rows = b.apply([places], |[place]| place.max(0))?;
    let corners = b.take_indices(boxes, 0, rows, 0)?;
    let (corners, places) = (b.insert_axis(corners, 1)?, b.unsqueeze(places, &[0], 3)?);
    let corners = b.expand(corners, [b.shape(kinds), shape![4]].concat())?;
    let mut results = Vec::new();
    for (list, width) in [(corners, &[4][..]), (kinds, &[]), (scores, &[])] {
        let list = b.reshape_inferring(list, [b.shape(kinds), shape![-1]].concat())?;
        let list = b.apply([list, places], |[x, place]| place.ge(0).select(x.convert(DType::F32), 0))?;
        let list = if is_regular { list } else { extend(b, list, 1, labels)? };
        let list = b.reshape_inferring(list, [&[1, -1], width].concat())?;
        results.push(extend(b, list, 1, most * labels)?);
    }
    results.push(b.reshape(found, [1])?);
    Ok(results)
}

/// The corners of the boxes, from their offsets to the centers and sizes of the anchors.
fn decode(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (offsets, anchors) = (dequantized(b, node, 0)?, dequantized(b, node, 2)?);
    let [images, count, width] = b.fixed_extents("the boxes", offsets)?;
    ensure!(images == 1 && count > 0 && width >= 4, "expected the boxes of one image, found a {}", b.ty(offsets));
    b.check_shape("the anchors", anchors, [count, 4])?;
    let offsets = b.reshape(offsets, [count, width])?;
    let (offsets, anchors) = (b.split(offsets, 1, [2, 2, width - 4])?, b.split(anchors, 1, [2, 2])?);
    let scales: Vec<_> =
        ["y_scale", "x_scale", "h_scale", "w_scale"].iter().map(|key| option(node, key, None)).try_collect()?;
    let scales =
        [b.table(DType::F32, &[1, 2], scales[..2].to_vec())?, b.table(DType::F32, &[1, 2], scales[2..].to_vec())?];
    let corners = b.elementwise_many(&[&offsets[..2], &anchors, &scales].concat(), |all| {
        let [shift, growth, center, size, shift_scale, growth_scale] =
            std::array::from_fn(|it| all[it].convert(DType::F64));
        let center = (shift / shift_scale * size + center).convert(DType::F32);
        let half = ((growth / growth_scale).exp() * 0.5 * size).convert(DType::F32);
        vec![center - half, center + half]
    })?;
    b.concat(&corners, 1)
}

/// The places and the scores of at most `most` boxes for each row of scores.
fn choose(b: &mut GraphBuilder, node: &Node, [boxes, scores]: [ValueId; 2], most: Size) -> Result<[ValueId; 2]> {
    let (least, limit) = (option(node, "nms_score_threshold", None)?, option(node, "nms_iou_threshold", None)?);
    ensure!(limit > 0.0 && limit <= 1.0, "expected `nms_iou_threshold` to be over 0 and at most 1, found {limit}");
    let (most, scores) =
        (b.shape(boxes)[0].min(most), b.apply([scores], |[score]| score.ge(least).select(score, NEVER))?);
    let (boxes, scores) = (b.raise_rank(boxes, 3)?, b.raise_rank(scores, 3)?);
    let suppression = Suppression { boxes, scores, most, sorts_corners: false };
    let [places, scores] = b.suppress(&suppression, &[], |score, overlap, _| overlap.gt(limit).select(NEVER, score))?;
    Ok([b.reshape_inferring(places, vec![-1])?, b.reshape_inferring(scores, vec![-1])?])
}

/// Each box competes once, with its best score. Gives the places, and for each a row of classes and one of scores.
fn by_box(
    b: &mut GraphBuilder,
    node: &Node,
    [boxes, scores]: [ValueId; 2],
    most: i64,
    labels: i64,
) -> Result<[ValueId; 3]> {
    let best = b.reduce_axes(ReduceOp::Max(NanMode::Propagate), scores, &[1])?;
    let [places, _] = choose(b, node, [boxes, best], most.into())?;
    let rows = b.apply([places], |[place]| place.max(0))?;
    let scores = b.take_indices(scores, 0, rows, 0)?;
    let [scores, kinds] = b.greatest_elements(scores, b.shape(scores)[1].min(labels))?;
    Ok([places, kinds, scores])
}

/// As [`by_box`], but boxes compete within each class, and the best of all classes are kept.
fn by_class(b: &mut GraphBuilder, node: &Node, [boxes, scores]: [ValueId; 2], most: i64) -> Result<[ValueId; 3]> {
    let each = b.shape(boxes)[0].min(positive(node, "detections_per_class", Some(100.0))?.min(most));
    let scores = b.transpose(scores, &[1, 0])?;
    let [places, scores] = choose(b, node, [boxes, scores], each)?;
    let scores = b.apply([places, scores], |[place, score]| place.ge(0).select(score, NEVER))?;
    let [scores, order] = b.greatest_elements(scores, b.shape(scores)[0].min(most))?;
    let kinds = b.apply([order], |[number]| number / each)?;
    Ok([b.pick(places, 0, order)?, b.insert_axis(kinds, 1)?, b.insert_axis(scores, 1)?])
}
