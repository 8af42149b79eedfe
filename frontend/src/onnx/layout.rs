//! Shapes, and operators that move elements by a fixed rule.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Op, ValueId};
use tosa_aot_ir::{DType, Size, ensure, shape};

use super::extents::{data_operand, entries, measured, measured_extent, required_sizes, size_list};
use super::operands::{axis, count, declared_extent, given, list, required_list, scalar};
use super::quantization::{self, per_tensor, same_parameters};
use crate::build::axes::{LARGEST, check_axes, check_numbers, other_axes, signed_axes};
use crate::build::{Domain, Edge, GraphBuilder};
use crate::convert::Node;
use crate::error::{Result, refuse};

pub fn shape(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let shape = b.shape(node.input(0)?);
    let rank = shape.len() as i64;
    let clamped = |axis: i64| if axis < 0 { axis.saturating_add(rank) } else { axis }.clamp(0, rank) as usize;
    let (start, end) = (clamped(node.get_or("start", 0)?), clamped(node.get_or("end", rank)?));
    b.size_vector(DType::I64, &shape[start..end.max(start)])
}

pub fn size(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    b.size_scalar(DType::I64, b.ty(node.input(0)?).elements())
}

pub fn reshape(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, zero_keeps) = (node.input(0)?, !node.flag("allowzero")?);
    if let Some(list) = data_operand(b, node, 1)? {
        return reshape_by_data(b, node, list, zero_keeps);
    }
    let mut shape = required_sizes(b, node, "shape", 1)?;
    for (axis, extent) in shape.iter_mut().enumerate().filter(|_| zero_keeps) {
        *extent = unless_zero(b, x, axis, *extent)?;
    }
    b.reshape_inferring(x, shape)
}

/// An entry of 0 stands for the input's own extent. One that varies stands for itself, so it may be 0 only if that is.
fn unless_zero(b: &mut GraphBuilder, x: ValueId, axis: usize, entry: Size) -> Result<Size> {
    let own = b.ty(x).shape.get(axis).copied();
    if entry == 0 {
        let Some(own) = own else { refuse!("a {} has no axis {axis} to keep", b.ty(x)) };
        return Ok(own);
    }
    if entry.varies() && own != Some(entry) {
        b.require_at_most(own.map_or(Size::ONE, |own| own.min(1)), entry)?;
    }
    Ok(entry)
}

/// The entries that the data decides may be 0 or -1 too.
fn reshape_by_data(b: &mut GraphBuilder, node: &Node, list: ValueId, zero_keeps: bool) -> Result<ValueId> {
    let (x, mut entries) = (node.input(0)?, entries(b, "shape", list)?);
    let (elements, mut product) = (b.ty(x).elements(), b.number(DType::I64, 1.0)?);
    let mut known = Vec::new();
    for (axis, entry) in entries.iter_mut().enumerate() {
        let size = b.known_size(*entry);
        known.push(if zero_keeps { size.map(|size| unless_zero(b, x, axis, size)).transpose()? } else { size });
        if let Some(own) = b.ty(x).shape.get(axis).copied().filter(|_| zero_keeps) {
            *entry = b.apply([*entry], |[entry]| entry.eq(0).select(own, entry))?;
        }
        product = b.apply([product, *entry], |[product, entry]| entry.eq(-1).select(product, product * entry))?;
    }
    let others: i64 = known.iter().flatten().map(|size| size.least().max(1)).fold(1, i64::saturating_mul);
    // The bounds of several entries would multiply, and an empty tensor bounds none.
    let is_bounded = known.iter().filter(|size| size.is_none()).count() == 1 && elements != 0;
    let (most, mut shape) = (is_bounded.then(|| elements / others), Vec::new());
    for (axis, (entry, known)) in izip!(entries, known).enumerate() {
        let found = b.apply([entry, product], |[entry, product]| {
            entry.eq(-1).select(entry.lift(elements) / product.max(1), entry)
        })?;
        shape.push(known.map_or_else(|| measured_extent(b, node, axis, found, most), Ok)?);
    }
    b.reshape_inferring(x, shape)
}

pub fn flatten(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let x = node.input(0)?;
    let shape = b.shape(x);
    let at = if node.get_or("axis", 1)? == shape.len() as i64 { shape.len() } else { axis(b, node, 1)? };
    b.reshape(x, [shape[..at].iter().product::<Size>(), shape[at..].iter().product()])
}

pub fn squeeze(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let x = node.input(0)?;
    b.squeeze(x, &list(b, node, "axes", 1)?.unwrap_or_default())
}

pub fn unsqueeze(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, axes) = (node.input(0)?, required_list(b, node, "axes", 1)?);
    let rank = b.rank(x) + axes.len();
    ensure!(
        rank <= tosa_aot_ir::graph::MAX_RANK,
        "a rank of {rank} is over the limit of {}",
        tosa_aot_ir::graph::MAX_RANK
    );
    b.unsqueeze(x, &other_axes(&signed_axes(&axes, rank)?, rank), rank)
}

pub fn transpose(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, rank) = (node.input(0)?, b.rank(node.input(0)?));
    let order = node.get_or("perm", (0..rank).rev().collect_vec())?;
    check_axes("perm", &order, rank)?;
    ensure!(order.len() == rank, "expected {rank} axes in `perm`, found {order:?}");
    quantization::transpose(b, x, &order)
}

pub fn expand(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let Some(list) = data_operand(b, node, 1)? else {
        let (x, wanted) = (node.input(0)?, required_sizes(b, node, "shape", 1)?);
        let shape = b.common_shape(b.shape(x), &wanted)?;
        return b.broadcast_to(x, &shape);
    };
    let entries = entries(b, "shape", list)?;
    let rank = b.rank(node.input(0)?).max(entries.len());
    let mut x = b.raise_rank(node.input(0)?, rank)?;
    let mut shape = b.shape(x);
    for (axis, entry) in (rank - entries.len()..).zip(entries) {
        let own = shape[axis];
        if own == 1 {
            shape[axis] = measured_extent(b, node, axis, entry, None)?;
        } else {
            let suits = b.apply([entry], |[entry]| entry.eq(1) | entry.eq(own))?;
            x = b.require(suits, x, &format!("axis {axis} does not broadcast to the shape"))?;
        }
    }
    b.expand(x, &shape)
}

pub fn tile(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let x = node.input(0)?;
    let Some(list) = data_operand(b, node, 1)? else {
        return b.infer_like_input(Op::Tile { multiples: required_sizes(b, node, "repeats", 1)? }, &[x]);
    };
    let mut multiples = Vec::new();
    for (axis, (entry, own)) in izip!(entries(b, "repeats", list)?, b.shape(x)).enumerate() {
        let declared =
            declared_extent(node, 0, axis).zip(own.as_fixed()).and_then(|(whole, own)| whole.checked_div(own));
        multiples.push(measured(b, &format!("entry {axis} of `repeats`"), entry, declared, None)?);
    }
    b.check_shape("`repeats`", list, [b.rank(x) as i64])?;
    b.infer_like_input(Op::Tile { multiples }, &[x])
}

pub fn concat(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    node.get::<i64>("axis")?;
    let (inputs, axis) = (node.all_inputs()?, axis(b, node, 0)?);
    let all: Option<Vec<_>> = inputs.iter().map(|&input| per_tensor(b, input).filter(|it| !it.is_sum)).collect();
    let are_alike = |all: &Vec<crate::build::Scaled>| {
        all.iter().map(|it| b.dtype(it.stored)).all_equal()
            && same_parameters(b, all.iter().map(|it| (it.scale, it.zero_point)))
    };
    let Some(all) = all.filter(are_alike) else { return b.join(&inputs, axis) };
    let parts: Vec<_> = all.iter().map(|it| b.signed_bytes(it.stored)).try_collect()?;
    let joined = b.join(&parts, axis)?;
    super::dequantize_like(b, joined, all[0])
}

pub fn split(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let (x, axis, parts) = (node.input(0)?, axis(b, node, 0)?, node.operation.results.len() as i64);
    ensure!(parts > 0 && node.get_or("num_outputs", parts)? == parts, "`num_outputs` is not the number of results");
    let extent = b.shape(x)[axis];
    if let Some(list) = data_operand(b, node, 1)? {
        let entries = entries(b, "split", list)?;
        let size = |(part, entry)| {
            measured(b, &format!("entry {part} of `split`"), entry, declared_extent(node, part, axis), Some(extent))
        };
        let sizes = entries.into_iter().enumerate().map(size).collect::<Result<Vec<_>>>()?;
        return b.split(x, axis, &sizes);
    }
    let (each, sizes) = (extent.ceil_div(parts), size_list(b, node, "split", 1)?.filter(|sizes| !sizes.is_empty()));
    let end = |part: i64| (each * part).min(extent);
    b.split(x, axis, sizes.unwrap_or_else(|| (0..parts).map(|part| end(part + 1) - end(part)).collect()))
}

/// What is added before and after each axis.
fn padding(b: &mut GraphBuilder, node: &Node, x: ValueId) -> Result<Vec<[Size; 2]>> {
    let axes = signed_axes(&list(b, node, "axes", 3)?.unwrap_or_else(|| (0..b.rank(x) as i64).collect()), b.rank(x))?;
    let mut padding = vec![[Size::ZERO; 2]; b.rank(x)];
    let Some(list) = data_operand(b, node, 1)? else {
        let pads = required_sizes(b, node, "pads", 1)?;
        check_numbers("pads", &pads, 2 * axes.len(), -LARGEST)?;
        for (entry, &axis) in axes.iter().enumerate() {
            padding[axis] = [pads[entry], pads[axes.len() + entry]];
        }
        return Ok(padding);
    };
    b.check_shape("`pads`", list, [2 * axes.len() as i64])?;
    let pads = entries(b, "pads", list)?;
    for (&axis, &low, &high) in izip!(&axes, &pads, &pads[axes.len()..]) {
        let extent = b.shape(x)[axis];
        let found = b.apply([low, high], |[low, high]| low + high + extent)?;
        let total = measured_extent(b, node, axis, found, None)?;
        // A size is never negative, and at most the whole axis is cropped.
        let found = b.apply([low], |[low]| low + extent)?;
        let low = b.measure("a padding", found, Some(total + extent))? - extent;
        padding[axis] = [low, total - extent - low];
    }
    Ok(padding)
}

pub fn pad(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let mut x = node.input(0)?;
    let padding = padding(b, node, x)?;
    if data_operand(b, node, 1)?.is_none() {
        return pad_by(b, node, x, &padding);
    }
    // Either end may crop or pad, so the formulas of the sizes stay short only for one axis at a time.
    for (axis, &[low, high]) in padding.iter().enumerate() {
        let (mut own, mut shape) = (vec![[Size::ZERO; 2]; padding.len()], b.shape(x));
        (own[axis], shape[axis]) = ([low, high], low + shape[axis] + high);
        x = pad_by(b, node, x, &own)?;
        x = b.conform(x, shape)?;
    }
    Ok(x)
}

fn pad_by(b: &mut GraphBuilder, node: &Node, x: ValueId, padding: &[[Size; 2]]) -> Result<ValueId> {
    let stated = b.number(b.dtype(x), node.get_or("value", 0.0)?)?;
    let fill = given(b, node, 2)?.map_or(Ok(stated), |fill| scalar(b, fill))?;
    let modes = [
        ("constant", None),
        ("edge", Some(Edge::Repeat)),
        ("reflect", Some(Edge::Reflect)),
        ("wrap", Some(Edge::Wrap)),
    ];
    if let Some(edge) = node.choice("mode", &modes)? {
        return b.pad_by_edge(x, padding, edge);
    }
    Domain::Any.check(b, &[x, fill])?;
    let is_zero = b.uniform(fill).is_some_and(|fill| fill.bits == 0);
    let Some(scaled) = per_tensor(b, x).filter(|scaled| is_zero && !scaled.is_sum) else {
        return b.pad(x, fill, padding);
    };
    let zero_point = scaled.zero_point.map_or_else(|| b.zero(b.dtype(scaled.stored)), Ok)?;
    let [stored, zero_point] = [b.signed_bytes(scaled.stored)?, b.signed_bytes(zero_point)?];
    let zero_point = b.folded(zero_point)?;
    let padded = b.pad(stored, zero_point, padding)?;
    super::dequantize_like(b, padded, scaled)
}

pub fn center_crop_pad(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, sizes) = (node.input(0)?, required_sizes(b, node, "shape", 1)?);
    let axes = signed_axes(&node.get_or("axes", (0..b.rank(x) as i64).collect_vec())?, b.rank(x))?;
    check_numbers("shape", &sizes, axes.len(), 0)?;
    let mut padding = vec![[Size::ZERO; 2]; b.rank(x)];
    for (axis, size) in izip!(axes, sizes) {
        let total = size - b.shape(x)[axis];
        let low = total.max(0) / 2 - (-total).max(0) / 2;
        padding[axis] = [low, total - low];
    }
    let zero = b.zero(b.dtype(x))?;
    b.pad(x, zero, &padding)
}

/// The size of a block, and whether a block's channels lie together.
fn blocks(node: &Node) -> Result<(i64, bool)> {
    Ok((count(node, "blocksize", None)?, node.choice("mode", &[("DCR", true), ("CRD", false)])?))
}

pub fn depth_to_space(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, (size, channels_are_inner)) = (node.input(0)?, blocks(node)?);
    let [batch, depth, height, width] = b.extents("the input", x)?;
    let channels = depth / (size * size);
    let (parts, order) = match channels_are_inner {
        true => (shape![batch, size, size, channels, height, width], [0, 3, 4, 1, 5, 2]),
        false => (shape![batch, channels, size, size, height, width], [0, 1, 4, 2, 5, 3]),
    };
    b.rearrange(x, &parts, &order, [batch, channels, height * size, width * size])
}

pub fn space_to_depth(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, (size, channels_are_inner)) = (node.input(0)?, blocks(node)?);
    let [batch, channels, height, width] = b.extents("the input", x)?;
    let (rows, columns) = (height / size, width / size);
    let order = if channels_are_inner { [0, 3, 5, 1, 2, 4] } else { [0, 1, 3, 5, 2, 4] };
    b.rearrange(
        x,
        shape![batch, channels, rows, size, columns, size],
        &order,
        [batch, channels * (size * size), rows, columns],
    )
}
