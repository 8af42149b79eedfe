//! Sorts. Every one is stable.

use itertools::Itertools;
use tosa_aot_ir::graph::{Extended, ValueId};
use tosa_aot_ir::{DType, TensorType};

use super::bits::total_order;
use super::site::Site;
use super::term::formula;
use crate::error::{Result, ensure, refuse};
use crate::tree::Attributes;

pub fn sort(site: &mut Site) -> Result<Vec<ValueId>> {
    let ([block], Some(&first)) = (site.regions()?, site.operands.first()) else { refuse!("expected an operand") };
    let (dimension, rank) = (site.attributes().optional("dimension")?.unwrap_or(-1), site.rank(first) as i64);
    ensure!((-rank..rank).contains(&dimension), "a {} has no dimension {dimension}", site.ty(first));
    let pairs = site.dtypes(site.operands).into_iter().flat_map(|dtype| [dtype; 2]).collect_vec();
    let before = site.formula_of(block, &pairs)?;
    site.extended(Extended::Sort { axis: dimension.rem_euclid(rank) as usize, before }, site.operands)
}

pub fn top_k(site: &mut Site, attributes: &Attributes) -> Result<Vec<ValueId>> {
    let ([operand], count) = (site.operands()?, attributes.get("k")?);
    let (shape, dtype) = (site.shape(operand), site.dtype(operand));
    let has_enough = shape.last().is_some_and(|&length| (0..=length).contains(&count));
    ensure!(has_enough, "cannot take the top {count} of a {}", site.ty(operand));
    ensure!(attributes.optional("largest")? != Some(false), "only the largest elements can be taken");
    let axis = shape.len() - 1;
    let places = site.iota(&TensorType::new(DType::I32, shape), axis)?;
    let before = formula(&[dtype; 2], |pair| total_order(pair[0]).greater(total_order(pair[1])));
    let sorted = site.extended(Extended::Sort { axis, before }, &[operand, places])?;
    sorted.into_iter().map(|value| site.narrow(value, axis, 0, count)).collect()
}
