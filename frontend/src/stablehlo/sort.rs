//! Sorts. Every one is stable.

use itertools::Itertools;
use tosa_aot_ir::graph::{Extended, Slices, ValueId, Window};
use tosa_aot_ir::{DType, Scalar, TensorType, ensure};

use super::bits::total_order;
use super::site::Site;
use super::term::formula;
use crate::error::{Result, refuse};
use crate::tree::{Attributes, Block};

pub fn sort(site: &mut Site) -> Result<Vec<ValueId>> {
    let ([block], dimension) = (site.regions()?, site.attributes().optional("dimension")?.unwrap_or(-1));
    Ok(sort_by(site, site.operands, dimension, block)?.0)
}

/// Also returns the axis that `dimension` names.
fn sort_by(site: &mut Site, tensors: &[ValueId], dimension: i64, block: &Block) -> Result<(Vec<ValueId>, usize)> {
    let Some(&first) = tensors.first() else { refuse!("expected an operand") };
    let rank = site.rank(first) as i64;
    ensure!((-rank..rank).contains(&dimension), "a {} has no dimension {dimension}", site.ty(first));
    let pairs = site.dtypes(tensors).into_iter().flat_map(|dtype| [dtype; 2]).collect_vec();
    let (axis, before) = (dimension.rem_euclid(rank) as usize, site.formula_of(block, &pairs)?);
    Ok((site.extended(Extended::Sort { axis, before }, tensors)?, axis))
}

/// The exact answer meets any target for the recall. The second half of the operands are initial values.
pub fn approximate_top_k(site: &mut Site, comparator: &Block) -> Result<Vec<ValueId>> {
    let settings: &Attributes = site.attributes().get("mhlo.backend_config")?;
    let tensors = &site.operands[..site.operands.len() / 2];
    let (sorted, axis) = sort_by(site, tensors, settings.get("reduction_dim")?, comparator)?;
    // Unless it is told to aggregate, it gives more than `top_k`.
    let declared = site.operation.result_type(0)?.extents().and_then(|extents| *extents.get(axis)?);
    let count = declared.map_or_else(|| settings.get("top_k"), Ok)?;
    sorted.into_iter().map(|value| site.narrow(value, axis, 0, count)).collect()
}

pub fn top_k(site: &mut Site, attributes: &Attributes) -> Result<Vec<ValueId>> {
    let [operand] = site.operands()?;
    ensure!(attributes.optional("largest")? != Some(false), "only the largest elements can be taken");
    largest(site, operand, attributes.get("k")?)
}

/// The `count` largest elements along the last axis, and their places.
pub fn largest(site: &mut Site, operand: ValueId, count: i64) -> Result<Vec<ValueId>> {
    let mut shape = site.shape(operand);
    let Some(length) = shape.pop().filter(|length| (0..=*length).contains(&count)) else {
        refuse!("cannot take the top {count} of a {}", site.ty(operand))
    };
    let rows = site.reshape(operand, [shape.iter().product(), length])?;
    shape.push(count);
    if shape.contains(&0) {
        return [site.dtype(operand), DType::I32]
            .map(|dtype| site.splat(&shape[..], Scalar::zero(dtype)))
            .into_iter()
            .collect();
    }
    let keys = site.compute([rows], |[x]| total_order(x))?;
    let (keys, places) = candidates(site, keys, count)?;
    let places = first_places(site, keys, places, count)?;
    let slices = Slices { walks: vec![Some(0), None], started: vec![1] };
    let values = site.extended(Extended::Gather { slices, shape: site.shape(places) }, &[rows, places])?[0];
    Ok(vec![site.reshape(values, &shape[..])?, site.reshape(places, shape)?])
}

/// Some of each row of `keys`, among them its `count` largest, with their places.
///
/// Cut a row into runs, and those keys lie in the `count` runs whose maxima are largest. Runs of `√(length / count)`
/// leave two sorts of `√(length * count)` keys, in place of one of the whole row.
fn candidates(site: &mut Site, keys: ValueId, count: i64) -> Result<(ValueId, ValueId)> {
    const SHORTEST_RUN: i64 = 4;
    let (shape, dtype) = (site.shape(keys), site.dtype(keys));
    let (rows, length) = (shape[0], shape[1]);
    let run = 1 << (length / count).isqrt().ilog2();
    if run < SHORTEST_RUN || length + run > i32::MAX.into() {
        return Ok((keys, site.iota(&TensorType::new(DType::I32, shape), 1)?));
    }
    // Padding loses every tie, since it comes last.
    let (runs, least) = ((length + run - 1) / run, site.splat([], Scalar::int(dtype, dtype.integer_range().0 as i64))?);
    let keys = site.pad_axis(keys, least, 1, [0, runs * run - length])?;
    let window = [1, run].map(|size| Window { size, stride: size, dilation: 1 }).into();
    let combine = formula(&[dtype; 2], |pair| pair[0].max(pair[1]));
    let maxima = site.extended(Extended::Reduce { window, combine }, &[keys, least])?[0];
    let numbers = site.iota(&TensorType::new(DType::I32, [rows, runs]), 1)?;
    let best = first_places(site, maxima, numbers, count)?;

    let best = site.reshape(best, [rows, count, 1])?;
    let starts = site.compute([best], |[number]| number * run)?;
    let offsets = site.iota(&TensorType::new(DType::I32, [1, 1, run]), 2)?;
    let places = site.compute([starts, offsets], |[start, offset]| start + offset)?;
    let slices = Slices { walks: vec![Some(0), Some(2)], started: vec![1] };
    let keys = site.extended(Extended::Gather { slices, shape: vec![rows, count, run] }, &[keys, starts])?[0];
    Ok((site.reshape(keys, [rows, count * run])?, site.reshape(places, [rows, count * run])?))
}

/// The places of the `count` largest keys of each row. Of equal keys, the lower place comes first.
fn first_places(site: &mut Site, keys: ValueId, places: ValueId, count: i64) -> Result<ValueId> {
    let dtype = site.dtype(keys);
    let before = formula(&[dtype, dtype, DType::I32, DType::I32], |terms| {
        terms[0].greater(terms[1]) | (terms[0].equals(terms[1]) & terms[2].less(terms[3]))
    });
    let sorted = site.extended(Extended::Sort { axis: 1, before }, &[keys, places])?;
    site.narrow(sorted[1], 1, 0, count)
}
