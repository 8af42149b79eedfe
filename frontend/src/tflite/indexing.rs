//! Gathers, scatters, ranges and random numbers.

use tosa_aot_ir::graph::{NanMode, ReduceOp, ValueId};
use tosa_aot_ir::{DType, Scalar, Size, ensure, shape};

use super::operands::{axis, count, plain, result_shape, stored_zero};
use crate::build::axes::signed_axis;
use crate::build::{Combine, Domain, GraphBuilder, math};
use crate::convert::Node;
use crate::error::{Result, refuse};

pub fn gather(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([x, indices], shared) = (node.inputs()?, node.get_or("batch_dims", 0i64)?);
    let shared = if shared < 0 { signed_axis(shared, b.rank(indices))? } else { shared as usize };
    let taken = b.take_indices(x, axis(node, b.rank(x))?, indices, shared)?;
    // Packed integers come out as bytes.
    if b.dtype(x) == DType::I4 && node.declared(0).dtype()? == DType::I8 {
        b.convert(taken, DType::I8)
    } else {
        Ok(taken)
    }
}

pub fn gather_points(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    b.take_points(node.input(0)?, node.input(1)?, 0)
}

/// Rows of integers give floats if the result is of such, by one scale or by one for each row or block.
pub fn embedding(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([indices, table], dtype) = (node.inputs()?, node.declared(0).dtype()?);
    ensure!(b.rank(table) > 0, "the table is a scalar");
    if let Some(scales) = node.optional_input(3)? {
        let scales = b.reshape_inferring(scales, shape![b.shape(table)[0], -1])?;
        let (rows, scales) = (b.take_indices(table, 0, indices, 0)?, b.take_indices(scales, 0, indices, 0)?);
        let floats = super::products::dequantize_blocks(b, rows, scales)?;
        return b.convert(floats, dtype);
    }
    if b.dtype(table).is_float() || !dtype.is_float() {
        return b.take_indices(table, 0, indices, 0);
    }
    let weights = super::products::Weights::of(b, node, 1, 0, true)?;
    let (rows, mut scales) = (b.take_indices(weights.factor.stored, 0, indices, 0)?, weights.scales(b)?);
    if weights.scales.len() > 1 {
        scales = b.along(scales, 0, b.rank(table))?;
        scales = b.take_indices(scales, 0, indices, 0)?;
    }
    b.apply([rows, scales], |[stored, scale]| (stored.convert(DType::F32) * scale).convert(dtype))
}

/// The rows of some keys, or zeros, and for each whether its key was found.
pub fn look_up_keys(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let [wanted, keys, table] = node.inputs()?;
    Domain::Integer.check(b, &[wanted, keys])?;
    let ([count], [_]) = (b.extents("the lookups", wanted)?, b.extents("the keys", keys)?);
    ensure!(b.rank(table) > 0, "the table is a scalar");
    let column = b.insert_axis(wanted, 1)?;
    let matches = b.apply([column, keys], |[wanted, key]| wanted.eq(key))?;
    let places = b.first_greatest(matches, 1)?;
    let (is_found, places) = (b.pick(matches, 1, places)?, b.reshape(places, [count])?);
    let inputs = [
        b.along(is_found, 0, b.rank(table))?,
        b.take_indices(table, 0, places, 0)?,
        stored_zero(b, node, b.dtype(table))?,
    ];
    let hits = b.convert(is_found, DType::U8)?;
    Ok(vec![b.apply(inputs, |[is_found, row, zero]| is_found.select(row, zero))?, b.reshape(hits, [count])?])
}

/// Adds updates to zeros.
pub fn scatter_points(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [indices, mut updates] = node.inputs()?;
    if b.dtype(updates) == DType::I8 && node.operand(1)?.ty.dtype()? == DType::U8 {
        updates = b.unsigned_bytes(updates)?;
    }
    let shape = result_shape(b, node, 2)?;
    let blank = b.zeros(b.dtype(updates), shape)?;
    b.put_points([blank, indices, updates], math::add)
}

pub fn sparse_to_dense(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([indices, _, values, default], shape) = (node.inputs()?, result_shape(b, node, 1)?);
    let points = b.reshape_inferring(indices, vec![-1, shape.len() as i64])?;
    let default = b.reshape(default, shape![])?;
    let operands = [b.broadcast_to(default, &shape)?, points, b.broadcast_to(values, &b.shape(points)[..1])?];
    b.put_points(operands, |_, new| new)
}

pub fn update_slice(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [x, update, starts] = node.inputs()?;
    Domain::Any.check(b, &[x, update])?;
    b.check_shape("the starts", starts, [b.rank(x) as i64])?;
    ensure!(b.rank(update) == b.rank(x), "the update, a {}, does not suit a {}", b.ty(update), b.ty(x));
    let starts = b.split(starts, 0, vec![Size::ONE; b.rank(x)])?;
    let starts = b.reshape_all(&starts, shape![])?;
    b.dynamic_update_slice(x, update, &starts)
}

/// Joins the slices that have one number, starting from `identity`. A slice whose number is negative is dropped.
pub fn segments(b: &mut GraphBuilder, node: &Node, combine: Combine, identity: f64) -> Result<ValueId> {
    let ([x], numbers) = (plain(b, node, Domain::Number)?, node.input(1)?);
    Domain::Integer.check(b, &[numbers])?;
    let count = match node.optional_input(2)? {
        Some(_) => count(b, node, "the number of segments", 2, None)?,
        None => sorted_segments(b, numbers)?,
    };
    let Some(rest) = b.ty(x).shape.get(b.rank(numbers)..) else { refuse!("the numbers do not suit a {}", b.ty(x)) };
    let identity = Scalar::float(
        DType::F64,
        if b.dtype(x) == DType::F32 { identity.clamp(f32::MIN.into(), f32::MAX.into()) } else { identity },
    );
    let blank = b.splat([&[count], rest].concat(), identity.convert(b.dtype(x)))?;
    b.put_rows([blank, numbers, x], combine)
}

/// The count of segments whose numbers rise from 0 and skip none.
fn sorted_segments(b: &mut GraphBuilder, numbers: ValueId) -> Result<Size> {
    if let Some(known) = b.known(numbers) {
        let last = known.scalars().take(1 << 24).map(Scalar::to_i64).max();
        return Ok(last.map_or(Size::ZERO, |last| Size::from(last) + 1));
    }
    let [length] = b.extents("the numbers of the segments", numbers)?;
    let counts = b.apply([numbers], |[number]| (number + 1).max(0))?;
    let none = b.zero(b.dtype(counts))?;
    let counts = b.concat(&[none, counts], 0)?;
    let count = b.reduce_axes(ReduceOp::Max(NanMode::Propagate), counts, &[0])?;
    b.measure("the number of segments", count, Some(length))
}

pub fn one_hot(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([indices, _, on, off], depth) = (node.inputs()?, count(b, node, "the depth", 1, None)?);
    let indices = b.convert(indices, DType::I64)?;
    b.one_hot(indices, axis(node, b.rank(indices) + 1)?, depth, [off, on])
}

pub fn reverse_sequence(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let [x, lengths] = node.inputs()?;
    b.reverse_prefixes(x, lengths, axis(node, b.rank(x))?, signed_axis(node.get_or("batch_axis", 0)?, b.rank(x))?)
}

/// Matrices with some diagonals: those of the first operand if there are two, and else zeros.
pub fn set_diagonal(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let inputs = node.all_inputs()?;
    Domain::Any.check(b, &inputs)?;
    let (diagonals, dtype) = (inputs[inputs.len() - 1], b.dtype(inputs[0]));
    let (own, rank) = (b.shape(diagonals), b.rank(diagonals));
    ensure!(rank > 0, "the diagonal is a scalar");
    let zero = stored_zero(b, node, dtype)?;
    let matrices =
        if inputs.len() > 1 { inputs[0] } else { b.broadcast_to(zero, [&own[..], &own[rank - 1..]].concat())? };
    let shape = b.shape(matrices);
    ensure!(shape.len() == rank + 1, "the diagonals, a {}, do not suit a {}", b.ty(diagonals), b.ty(matrices));
    let column = b.pad_axis(diagonals, zero, rank - 1, [Size::ZERO, shape[rank - 1] - own[rank - 1]])?;
    let all = [
        b.coordinates(DType::I32, &shape, rank - 1)?,
        b.coordinates(DType::I32, &shape, rank)?,
        b.insert_axis(column, rank)?,
        matrices,
    ];
    b.apply(all, |[row, column, new, old]| row.eq(column).select(new, old))
}

/// A size that the data decides is declared in a file only if it cannot vary.
fn declared_count(node: &Node) -> Option<i64> {
    *node.declared(0).extents()?.first()?
}

pub fn range(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    b.range(node.inputs()?, declared_count(node))
}

pub fn nonzero(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    b.nonzero(node.input(0)?, declared_count(node))
}

pub fn unique(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let x = node.input(0)?;
    let rows = b.reshape(x, [b.extents::<1>("the input", x)?[0], Size::ONE])?;
    let distinct = b.distinct_rows(rows, false, declared_count(node))?;
    Ok(vec![b.pick(x, 0, distinct.firsts)?, b.convert(distinct.numbers, node.declared(1).dtype()?)?])
}

fn seed(node: &Node) -> Result<u64> {
    Ok((node.get_or("seed", 0i64)? ^ node.get_or("second_seed", 0i64)?.rotate_left(32)) as u64)
}

pub fn uniform(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let shape = result_shape(b, node, 0)?;
    b.random_uniform(shape, seed(node)?)
}

pub fn normal(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let shape = result_shape(b, node, 0)?;
    b.random_normal(shape, seed(node)?)
}

pub fn multinomial(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let samples = count(b, node, "the number of samples", 1, None)?;
    let classes = b.random_classes(node.input(0)?, samples, seed(node)?)?;
    b.convert(classes, node.declared(0).dtype()?)
}
