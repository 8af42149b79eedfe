//! Shapes, and operators that move elements by a fixed rule.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{MAX_RANK, Op, ReduceOp, ValueId};
use tosa_aot_ir::{DType, IntoShape, Size, ensure, shape};

use super::operands::{Fused, axis, check_sizes, element, integer, integers, is_quantized, result_shape, sizes};
use super::quantization::Affine;
use crate::build::axes::{LARGEST, check_numbers, signed_axes, signed_axis};
use crate::build::{Domain, Edge, GraphBuilder};
use crate::convert::Node;
use crate::error::{Result, refuse};

/// Of any tensor, even a complex one.
fn shape_of(b: &GraphBuilder, node: &Node) -> Result<Vec<Size>> {
    let Some(&part) = node.operand(0)?.parts.first() else { refuse!("expected a tensor") };
    Ok(b.shape(part))
}

pub fn shape(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    b.size_vector(node.declared(0).dtype()?, shape_of(b, node)?)
}

pub fn rank(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    b.number(DType::I32, shape_of(b, node)?.len() as f64)
}

pub fn broadcast_shapes(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let shape = b.common_shape(&sizes(b, node, "a shape", 0)?, &sizes(b, node, "a shape", 1)?)?;
    b.size_vector(b.dtype(node.input(0)?), &shape)
}

/// Old files have the shape only in the options, where `[0]` stands for a scalar.
pub fn reshape(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, stated) = (node.input(0)?, node.get_or::<Vec<i64>>("new_shape", Vec::new())?);
    let shape = match node.optional_input(1)?.filter(|&shape| b.rank(shape) == 1 && b.dtype(shape).is_integer()) {
        Some(shape) if b.known_sizes(shape).is_none() => return reshape_by_data(b, node, [x, shape]),
        Some(_) => sizes(b, node, "the shape", 1)?,
        None if stated == [0] => Vec::new(),
        None => stated.into_shape(),
    };
    b.reshape_inferring(x, shape)
}

/// If one extent is unknown, the count of elements gives it, and the call checks it. If more are, they are measured.
fn reshape_by_data(b: &mut GraphBuilder, node: &Node, [x, stated]: [ValueId; 2]) -> Result<ValueId> {
    let declared = node.declared(0).extents().unwrap_or_default();
    if !declared.contains(&None) || b.shape(stated) != [declared.len() as i64] {
        let shape = sizes(b, node, "the shape", 1)?;
        return b.reshape_inferring(x, shape);
    }
    let entries: Vec<_> = (0..declared.len()).map(|axis| element(b, stated, axis)).try_collect()?;
    let known =
        izip!(&entries, declared).map(|(&it, extent)| extent.map(Size::from).or(b.known_size(it))).collect_vec();
    let is_inferred = known.iter().filter(|extent| extent.is_none_or(|extent| extent == -1)).count() == 1;
    let extent = |(entry, known): (ValueId, Option<Size>)| match known {
        Some(extent) => Ok(extent),
        None if is_inferred => Ok(Size::from(-1)),
        None => b.measure("the shape", entry, Some(b.ty(x).elements())),
    };
    let shape: Vec<_> = izip!(entries, known).map(extent).try_collect()?;
    let result = b.reshape_inferring(x, shape)?;
    let found = b.size_vector(DType::I64, b.shape(result))?;
    let agrees = b.apply([stated, found], |[stated, found]| stated.eq(-1) | stated.convert(DType::I64).eq(found))?;
    let agrees = b.reduce_axes(ReduceOp::All, agrees, &[0])?;
    b.require(agrees, result, "the data gives a shape that does not suit the input or the declared result")
}

pub fn squeeze(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    b.squeeze(node.input(0)?, &node.get_or::<Vec<i64>>("axes", Vec::new())?)
}

pub fn expand_dims(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let x = node.input(0)?;
    b.insert_axis(x, signed_axis(integer(b, node, "the axis", 1)?, b.rank(x) + 1)?)
}

pub fn transpose(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let x = node.input(0)?;
    let order = signed_axes(&integers(b, node, "the permutation", 1)?, b.rank(x))?;
    ensure!(order.len() == b.rank(x), "{order:?} is no permutation of the axes of a {}", b.ty(x));
    b.transpose(x, &order)
}

pub fn reverse(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let x = node.input(0)?;
    b.reverse(x, signed_axes(&integers(b, node, "the axes", 1)?, b.rank(x))?)
}

pub fn tile(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    b.infer_like_input(Op::Tile { multiples: sizes(b, node, "the multiples", 1)? }, &[node.input(0)?])
}

/// Repeats operand `value` to the shape that operand `shape` gives.
pub fn broadcast(b: &mut GraphBuilder, node: &Node, [value, shape]: [usize; 2]) -> Result<ValueId> {
    let shape = result_shape(b, node, shape)?;
    check_sizes(b, "the shape", &shape, shape.len(), 0)?;
    b.broadcast_to(node.input(value)?, &shape)
}

/// Unsigned bytes may have scales of their own, and are then brought to that of the result.
pub fn concatenate(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    ensure!(Fused::of(node)? == Fused::NONE, "it takes no activation");
    let mut parts = node.all_inputs()?;
    for (index, part) in parts.iter_mut().enumerate().filter(|&(index, _)| is_quantized(node, index)) {
        let (from, to) = (Affine::operand(node, index)?, Affine::result(node)?);
        if from != to {
            let offset = if node.declared(0).dtype()? == DType::U8 { 128 } else { 0 };
            let ratio = from.scale * (1.0 / to.scale);
            let start = -(from.zero_point + offset) as f32 * ratio;
            *part = b.apply([*part], |[x]| {
                to.round((x.convert(DType::F32) + offset) * f64::from(ratio) + f64::from(start))
            })?;
        }
    }
    // Scalars are joined into a vector.
    let parts: Vec<_> = parts.into_iter().map(|part| b.raise_rank(part, b.rank(part).max(1))).try_collect()?;
    b.join(&parts, axis(node, b.rank(parts[0]))?)
}

pub fn pack(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let parts = node.all_inputs()?;
    b.stack(&parts, axis(node, b.rank(parts[0]) + 1)?)
}

pub fn unpack(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let x = node.input(0)?;
    let axis = axis(node, b.rank(x))?;
    b.split(x, axis, vec![Size::ONE; node.operation.results.len()])?
        .into_iter()
        .map(|part| b.remove_axes(part, &[axis]))
        .collect()
}

pub fn split(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let (x, count) = (node.input(1)?, node.operation.results.len());
    let axis = signed_axis(integer(b, node, "the axis", 0)?, b.rank(x))?;
    b.split(x, axis, vec![b.shape(x)[axis] / count.max(1) as i64; count])
}

/// One of the sizes may be -1, for what is left.
pub fn split_by_sizes(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let (x, mut sizes) = (node.input(0)?, sizes(b, node, "the sizes", 1)?);
    check_sizes(b, "the sizes", &sizes, node.operation.results.len(), -1)?;
    let (axis, stated) = (signed_axis(integer(b, node, "the axis", 2)?, b.rank(x))?, sizes.iter().sum::<Size>());
    if let Some(open) = sizes.iter_mut().find(|size| **size == -1) {
        *open = b.shape(x)[axis] - stated - 1;
    }
    b.split(x, axis, &sizes)
}

/// A size of -1 takes the rest. The data may say where the slice starts, and how long it is.
pub fn slice(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [mut x, starts, lengths] = node.inputs()?;
    b.known_sizes(lengths).map_or(Ok(()), |sizes| check_numbers("the sizes", &sizes, b.rank(x), -1))?;
    b.check_shape("the sizes", lengths, [b.rank(x) as i64])?;
    b.check_shape("the starts", starts, [b.rank(x) as i64])?;
    Domain::Integer.check(b, &[starts, lengths])?;
    for (axis, extent) in b.shape(x).into_iter().enumerate() {
        let start = element(b, starts, axis)?;
        let length = element(b, lengths, axis)?;
        let size = match b.known_size(length) {
            Some(size) if size.least() >= 0 || (size == -1 && b.known_size(start).is_some()) => size,
            _ => {
                let length = b.apply([start, length], |[start, it]| {
                    it.eq(-1).select(it.lift(extent) - start.convert(it.dtype()), it)
                })?;
                b.measure("the size of a slice", length, Some(extent))?
            }
        };
        x = if let Some(start) = b.known_size(start) {
            ensure!(start.most() >= 0 && !extent.is_below(start), "{start} lies outside an axis of {extent}");
            b.slice_axis(x, axis, start, if size == -1 { extent - start } else { size })?
        } else {
            let start = b.checked_indices(start, (extent - size + 1).max(0))?;
            b.take(x, axis, start, size)?
        };
    }
    Ok(x)
}

/// As Python's indexing. The data may give the starts and the ends, as in a loop over time.
pub fn strided_slice(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([mut x, starts, ends], steps) = (node.inputs()?, integers(b, node, "the strides", 3)?);
    ensure!(steps.len() <= MAX_RANK && !steps.contains(&0), "expected a few strides that are not 0, found {steps:?}");
    check_numbers("the strides", &steps, steps.len(), i32::MIN.into())?;
    let masks = ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"]
        .map(|name| node.get_or(name, 0i64));
    let masks: Vec<i64> = masks.into_iter().try_collect()?;
    let (ends_are_offsets, mut axis) = (node.flag("ends_are_offsets")?, 0);
    for (entry, &step) in steps.iter().enumerate() {
        let [from_first, to_last, is_ellipsis, is_new, is_dropped] =
            std::array::from_fn(|kind| masks[kind] >> entry & 1 == 1);
        if is_ellipsis {
            let later = (entry + 1..steps.len()).filter(|later| masks[3] >> later & 1 == 0).count();
            axis = b.rank(x).saturating_sub(later).max(axis);
            continue;
        }
        if is_new {
            (x, axis) = (b.insert_axis(x, axis)?, axis + 1);
            continue;
        }
        let Some(&extent) = b.shape(x).get(axis) else { refuse!("there are more strides than axes") };
        let own = |b: &mut GraphBuilder, places: ValueId| {
            b.check_shape("the starts and the ends", places, [steps.len() as i64])?;
            element(b, places, entry)
        };
        if is_dropped {
            let place = if from_first { b.zeros(DType::I32, shape![])? } else { own(b, starts)? };
            x = b.take_indices(x, axis, place, 0)?;
            continue;
        }
        let limits = if step > 0 { [Size::ZERO, extent] } else { [Size::from(-1), extent - 1] };
        let [first, last] = if step > 0 { limits } else { [limits[1], limits[0]] };
        let mut stated = |places: ValueId, origin: Size| {
            let place = own(b, places)?;
            wrapped_place(b, place, origin, extent, limits[0])
        };
        let start = if from_first { first } else { stated(starts, Size::ZERO)? };
        let end = if to_last { last } else { stated(ends, if ends_are_offsets { start } else { Size::ZERO })? };
        let count = ((end - start) * step.signum()).max(0).ceil_div(step.abs());
        (x, axis) = (b.take_strided(x, axis, start, step, count)?, axis + 1);
    }
    Ok(x)
}

/// A scalar plus `origin`, counted from the end if that is negative, and kept from `least` to `least + extent`.
fn wrapped_place(b: &mut GraphBuilder, place: ValueId, origin: Size, extent: Size, least: Size) -> Result<Size> {
    Domain::Integer.check(b, &[place])?;
    if let Some(place) = b.known_size(place) {
        let place = place.clamp(-LARGEST, LARGEST) + origin;
        return Ok((place + extent * (-place).clamp(0, 1)).clamp(least, least + extent));
    }
    let distance = b.apply([place], |[place]| {
        let place = place.convert(DType::I64).clamp(-LARGEST, LARGEST) + origin;
        (place.lt(0).select(place + extent, place) - least).clamp(0, extent)
    })?;
    Ok(b.measure("a start or an end", distance, Some(extent))?.min(extent) + least)
}

/// The pairs of an operand of the shape `[count, 2]`.
fn pairs(b: &mut GraphBuilder, node: &Node, index: usize, count: usize) -> Result<Vec<[Size; 2]>> {
    let amounts = sizes(b, node, "the padding", index)?;
    check_sizes(b, "the padding", &amounts, 2 * count, 0)?;
    Ok(amounts.as_chunks().0.to_vec())
}

/// What stands for 0 in the result.
fn zero(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let stored = if is_quantized(node, 0) { Affine::result(node)?.zero_point } else { 0 };
    b.number(b.dtype(node.input(0)?), stored as f64)
}

pub fn zeros_like(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let zero = zero(b, node)?;
    b.broadcast_to(zero, b.shape(node.input(0)?))
}

pub fn pad(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, fill) = (node.input(0)?, node.optional_input(2)?.map_or_else(|| zero(b, node), Ok)?);
    Domain::Any.check(b, &[x, fill])?;
    let fill = b.folded(fill)?;
    let padding = pairs(b, node, 1, b.rank(x))?;
    b.pad(x, fill, &padding)
}

pub fn mirror_pad(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let x = node.input(0)?;
    let padding = pairs(b, node, 1, b.rank(x))?;
    b.pad_by_edge(x, &padding, if node.flag("is_symmetric")? { Edge::Mirror } else { Edge::Reflect })
}

pub fn dilate(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([x, _, fill], steps) = (node.inputs()?, integers(b, node, "the dilations", 1)?);
    check_numbers("the dilations", &steps, b.rank(x), 1)?;
    b.dilate(x, fill, &steps)
}

fn block_size(node: &Node) -> Result<i64> {
    let size = node.get_or("block_size", 0)?;
    ensure!(size > 0, "expected a positive block size, found {size}");
    Ok(size)
}

pub fn depth_to_space(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, size) = (node.input(0)?, block_size(node)?);
    let [batch, height, width, depth] = b.extents("the input", x)?;
    let channels = depth / (size * size);
    let shape = [batch, height * size, width * size, channels];
    b.rearrange(x, shape![batch, height, width, size, size, channels], &[0, 1, 3, 2, 4, 5], shape)
}

pub fn space_to_depth(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, size) = (node.input(0)?, block_size(node)?);
    let [batch, height, width, channels] = b.extents("the input", x)?;
    let (rows, columns) = (height / size, width / size);
    b.rearrange(
        x,
        shape![batch, rows, size, columns, size, channels],
        &[0, 1, 3, 2, 4, 5],
        [batch, rows, columns, channels * size * size],
    )
}

/// The sizes of a block, the padding or cropping of every axis, and the order in which the parts of a batch of blocks
/// lie in the image: the batch, then each place and its offset, then the rest.
type BatchedBlocks = (Vec<Size>, Vec<[Size; 2]>, Vec<usize>);

fn batched_blocks(b: &mut GraphBuilder, node: &Node) -> Result<BatchedBlocks> {
    let (x, block) = (node.input(0)?, integers(b, node, "the block", 1)?);
    let (rank, count) = (b.rank(x), block.len());
    ensure!(
        count < rank && count <= 3 && block.iter().all(|size| (1..1 << 16).contains(size)),
        "blocks of {block:?} do not suit a {}",
        b.ty(x)
    );
    let mut padding = [vec![[Size::ZERO; 2]], pairs(b, node, 2, count)?].concat();
    padding.resize(rank, [Size::ZERO; 2]);
    let spatial = (0..count).flat_map(|axis| [count + 1 + axis, axis]);
    Ok((block.into_shape(), padding, [count].into_iter().chain(spatial).chain(2 * count + 1..rank + count).collect()))
}

pub fn space_to_batch(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ((block, padding, order), zero) = (batched_blocks(b, node)?, zero(b, node)?);
    let padded = b.pad(node.input(0)?, zero, &padding)?;
    let mut shape = b.shape(padded);
    izip!(&mut shape[1..], &block).for_each(|(extent, size)| *extent = *extent / size);
    let parts = crate::build::axes::extents(&[&block[..], &shape].concat(), &order);
    shape[0] *= block.iter().product::<Size>();
    b.rearrange(padded, &parts, &crate::build::axes::inverse(&order), &shape)
}

pub fn batch_to_space(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, (block, cropping, order)) = (node.input(0)?, batched_blocks(b, node)?);
    let mut shape = b.shape(x);
    shape[0] = shape[0] / block.iter().product::<Size>();
    let parts = [&block[..], &shape].concat();
    izip!(&mut shape[1..], &block).for_each(|(extent, size)| *extent *= size);
    let (image, zero) = (b.rearrange(x, &parts, &order, &shape)?, b.zero(b.dtype(x))?);
    b.pad(image, zero, &cropping.iter().map(|pair| pair.map(|amount| -amount)).collect_vec())
}
