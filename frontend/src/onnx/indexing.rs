//! Gathers and scatters.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{ReduceOp, ValueId};
use tosa_aot_ir::scalar::BinaryOp;
use tosa_aot_ir::{DType, IntoShape, Size, ensure, shape};

use super::convolution::explicit_sliding;
use super::extents::{required_sizes, size_operand};
use super::operands::{axis, count, declared_extent, given, opset, required_list, scalar};
use crate::build::axes::{check_numbers, signed_axis};
use crate::build::{Combine, Domain, GraphBuilder, activation, check_table, math};
use crate::convert::Node;
use crate::error::{Result, refuse};

pub fn gather(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    b.take_indices(node.input(0)?, axis(b, node, 0)?, node.input(1)?, 0)
}

pub fn gather_elements(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    b.take_elements(node.input(0)?, axis(b, node, 0)?, node.input(1)?)
}

pub fn gather_points(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    b.take_points(node.input(0)?, node.input(1)?, node.get_or("batch_dims", 0)?)
}

/// `put` joins the updates to the tensor, by the function that the attribute `reduction` names.
fn scatter(
    b: &mut GraphBuilder,
    node: &Node,
    put: impl Fn(&mut GraphBuilder, [ValueId; 3], Combine) -> Result<ValueId>,
) -> Result<ValueId> {
    let cases: [(&str, Option<Combine>); 6] = [
        ("none", Some(|_, new| new)),
        ("add", Some(math::add)),
        ("mul", Some(math::multiply)),
        ("max", Some(math::maximum)),
        ("min", Some(math::minimum)),
        ("mean", None),
    ];
    let operands @ [tensor, indices, updates] = node.inputs()?;
    if let Some(combine) = node.choice("reduction", &cases)? {
        return put(b, operands, combine);
    }
    Domain::Number.check(b, &[tensor, updates])?;
    let dtype = b.dtype(tensor);
    let wide = match dtype {
        DType::U64 => dtype,
        _ if dtype.is_float() => DType::F64,
        _ => DType::I64,
    };
    let (terms, one) = ([b.convert(tensor, wide)?, indices, b.convert(updates, wide)?], b.number(wide, 1.0)?);
    let ones = [b.broadcast_to(one, b.shape(tensor))?, indices, b.broadcast_to(one, b.shape(updates))?];
    let inputs = [put(b, terms, math::add)?, put(b, ones, math::add)?];
    // The mean of integers is rounded down.
    b.apply(inputs, |[sum, count]| {
        (if wide.is_float() { sum } else { sum - activation::floor_mod(sum, count) } / count).convert(dtype)
    })
}

pub fn scatter_elements(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let axis = axis(b, node, 0)?;
    scatter(b, node, |b, operands, combine| b.put_elements(operands, axis, combine))
}

pub fn scatter_points(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    scatter(b, node, |b, operands, combine| b.put_points(operands, combine))
}

/// From opset 11 on, a negative index counts from the end.
pub fn one_hot(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [indices, depth, values] = node.inputs()?;
    let axis = signed_axis(node.get_or("axis", -1)?, b.rank(indices) + 1)?;
    let depth = size_operand(b, "the depth", depth, declared_extent(node, 0, axis), None)?;
    let (indices, wraps) = (b.convert(indices, DType::I64)?, opset(node) >= 11);
    let indices = if wraps { b.apply([indices], |[index]| index.lt(0).select(index + depth, index))? } else { indices };
    b.check_shape("the values", values, [2])?;
    let values = b.split(values, 0, [1, 1])?;
    b.one_hot(indices, axis, depth, [values[0], values[1]])
}

pub fn reverse_sequence(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [x, lengths] = node.inputs()?;
    let [time, batch] = [("time_axis", 0), ("batch_axis", 1)]
        .map(|(name, default)| signed_axis(node.get_or(name, default)?, b.rank(x)));
    b.reverse_prefixes(x, lengths, time?, batch?)
}

pub fn triangle(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, is_upper) = (node.input(0)?, node.get_or("upper", true)?);
    let (shape, rank) = (b.shape(x), b.rank(x));
    ensure!(rank >= 2, "expected matrices, found a {}", b.ty(x));
    let diagonal = given(b, node, 1)?.map_or_else(|| b.zeros(DType::I64, shape![]), Ok)?;
    let diagonal = scalar(b, diagonal)?;
    let inputs = [
        b.coordinates(DType::I64, &shape, rank - 2)?,
        b.coordinates(DType::I64, &shape, rank - 1)?,
        b.convert(diagonal, DType::I64)?,
    ];
    let is_kept = b.apply(
        inputs,
        |[row, column, diagonal]| if is_upper { (column - row).ge(diagonal) } else { diagonal.ge(column - row) },
    )?;
    let zero = b.zeros(b.dtype(x), shape![])?;
    b.apply([is_kept, x, zero], |[is_kept, x, zero]| is_kept.select(x, zero))
}

/// `TensorScatter`: writes an update into a cache, from a place of its own for each of the batch.
pub fn update_cache(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([cache, update], axis) = (node.inputs()?, axis(b, node, -2)?);
    let (shape, room) = (b.shape(update), b.shape(cache)[axis]);
    let suits = axis > 0 && shape.len() == b.rank(cache) && !room.is_below(shape[axis]);
    ensure!(suits, "the update, a {}, does not suit a {}", b.ty(update), b.ty(cache));
    b.require_at_most(shape[axis], room)?;
    let is_circular = node.choice("mode", &[("linear", false), ("circular", true)])?;
    let starts = given(b, node, 2)?.map_or_else(|| b.zeros(DType::I64, [1]), Ok)?;
    let starts = b.convert(starts, DType::I64)?;
    let inputs = [b.along(starts, 0, shape.len())?, b.coordinates(DType::I64, &shape, axis)?];
    let places =
        b.apply(
            inputs,
            |[start, step]| if is_circular { (start + step).binary(BinaryOp::Rem, room) } else { start + step },
        )?;
    let places = b.expand(places, &shape)?;
    b.put_elements([cache, places, update], axis, |_, new| new)
}

/// Each element of each block is added to its place in the image.
pub fn columns_to_image(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, image, block) =
        (node.input(0)?, required_sizes(b, node, "image_shape", 1)?, required_list(b, node, "block_shape", 2)?);
    Domain::Number.check(b, &[x])?;
    check_numbers("image_shape", &image, block.len(), 1)?;
    let ([batch, depth, blocks], sliding) = (b.extents("the input", x)?, explicit_sliding(node, &block)?);
    let counts = sliding.counts(&image);
    let (taps, pixels) = (block.iter().copied().fold(1, i64::saturating_mul), image.iter().product::<Size>());
    check_table(&[taps, counts.iter().product::<Size>().most()])?;
    check_table(&[pixels.most()])?;
    ensure!(
        blocks.may_equal(counts.iter().product::<Size>()) && (depth % taps).may_equal(0),
        "a {} does not hold the blocks of the image",
        b.ty(x)
    );

    // The position in the image of each tap of each block, or -1 if it lies in the padding.
    let grid = [(&block).into_shape(), counts].concat();
    let mut positions = b.zeros(DType::I64, shape![])?;
    for (axis, (window, &[low, _], &extent)) in izip!(&sliding.windows, &sliding.padding, &image).enumerate() {
        let inputs =
            [positions, b.coordinates(DType::I64, &grid, axis)?, b.coordinates(DType::I64, &grid, block.len() + axis)?];
        positions = b.apply(inputs, |[position, tap, block]| {
            let place = block * window.stride + tap * window.dilation - low;
            (position.ge(0) & place.ge(0) & place.lt(extent)).select(position * extent + place, -1)
        })?;
    }
    let positions = b.convert(positions, DType::I32)?;
    let positions = b.reshape(positions, [blocks * taps])?;
    let planes = batch * depth / taps;
    let operands = [
        b.zeros(b.dtype(x), [pixels, planes])?,
        b.folded(positions)?,
        b.rearrange(x, [planes, blocks * taps], &[1, 0], [blocks * taps, planes])?,
    ];
    let sums = b.put_rows(operands, math::add)?;
    b.rearrange(sums, [pixels, planes], &[1, 0], [&[batch, depth / taps], &image[..]].concat())
}

/// `TfIdfVectorizer`, of integers: how often each n-gram of a pool occurs in each row.
pub fn count_ngrams(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let x = node.input(0)?;
    Domain::Integer.check(b, &[x])?;
    let (mut shape, tokens) = (b.shape(x), b.convert(x, DType::I64)?);
    let (rows, length) = match shape[..] {
        [length] => (Size::ONE, length),
        [rows, length] => (rows, length),
        _ => refuse!("expected a vector or a matrix, found a {}", b.ty(x)),
    };
    let tokens = b.reshape(tokens, shape![rows, length, 1])?;
    let [pool, starts, columns] =
        ["pool_int64s", "ngram_counts", "ngram_indexes"].map(|name| node.get::<Vec<i64>>(name));
    let (pool, mut starts, columns) = (pool?, starts?, columns?);
    starts.push(pool.len() as i64);
    ensure!(starts.is_sorted() && starts[0] >= 0, "`ngram_counts` does not divide the pool");
    check_numbers("ngram_indexes", &columns, columns.len().max(1), 0)?;
    let (sizes, skips) = (
        count(node, "min_gram_length", None)?..=count(node, "max_gram_length", None)?,
        node.get::<i64>("max_skip_count")?,
    );

    let mut counts = Vec::new();
    for (size, (&first, &end)) in (1..).zip(starts.iter().tuple_windows()) {
        let grams = &pool[first as usize..(end - (end - first) % size) as usize];
        let mut total = b.zeros(DType::I32, shape![rows, (end - first) / size])?;
        let gaps = if size == 1 { 1 } else { skips.saturating_add(1) };
        for gap in
            (1..=gaps).take_while(|gap| sizes.contains(&size) && !grams.is_empty() && gap * (size - 1) < length.most())
        {
            let mut found = b.number(DType::Bool, 1.0)?;
            for item in 0..size {
                let wanted = grams.iter().skip(item as usize).step_by(size as usize).copied().collect_vec();
                let inputs = [
                    found,
                    b.slice_axis(tokens, 1, length.min(item * gap), (length - gap * (size - 1)).max(0))?,
                    b.integer_vector(DType::I64, &wanted)?,
                ];
                found = b.apply(inputs, |[so_far, token, wanted]| so_far & token.eq(wanted))?;
            }
            let found = b.convert(found, DType::I32)?;
            let found = b.reduce_axes(ReduceOp::Sum, found, &[1])?;
            total = b.sum_of(&[total, found])?;
        }
        counts.push(total);
    }
    ensure!(!counts.is_empty(), "the pool is empty");
    let counts = b.concat(&counts, 1)?;
    let width = columns.iter().max().map_or(0, |last| last + 1);
    let operands = [
        b.zeros(DType::I32, shape![width, rows])?,
        b.integer_vector(DType::I64, &columns)?,
        b.transpose(counts, &[1, 0])?,
    ];
    let counts = b.put_rows(operands, math::add)?;
    let counts = b.transpose(counts, &[1, 0])?;

    let (is_weighted, is_capped) =
        node.choice("mode", &[("TF", (false, false)), ("IDF", (true, true)), ("TFIDF", (true, false))])?;
    let weights =
        node.optional::<Vec<f64>>("weights")?.filter(|weights| is_weighted && !weights.is_empty()).unwrap_or(vec![1.0]);
    let weights = b.table(DType::F32, &[weights.len() as i64], weights)?;
    let result = b.apply([counts, weights], |[count, weight]| {
        if is_capped { count.min(1) } else { count }.convert(DType::F32) * weight
    })?;
    *shape.last_mut().expect("there is an axis") = width.into();
    b.reshape(result, shape)
}
