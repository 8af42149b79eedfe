//! Operations that take shapes as operands. Once the inputs' shapes are fixed, so are these.

use tosa_aot_ir::graph::{self, ValueId};
use tosa_aot_ir::{DType, Scalar, TensorType, ensure};

use super::site::Site;
use super::{layout, reduce, slices, sort};
use crate::error::{Result, refuse};
use crate::tree::{Attribute, Block, Operation};

fn numbers(site: &Site, value: ValueId) -> Result<Vec<i64>> {
    /// Far above any rank; it keeps a splat from being expanded.
    const LONGEST: i64 = 1024;
    let ty = site.ty(value);
    ensure!(ty.dtype.is_integer() && ty.elements() <= LONGEST, "expected a shape, found a {ty}");
    let Some(tensor) = site.known(value) else { refuse!("a shape depends on data, so it is not known in advance") };
    Ok(tensor.scalars().map(Scalar::to_i64).collect())
}

/// Converts an operation as its static form, in which the last operands are attributes of the given names.
fn as_static<T>(
    site: &mut Site,
    names: &[&str],
    regions: Vec<Block>,
    convert: fn(&mut Site) -> Result<T>,
) -> Result<T> {
    let count = site.operands.len();
    ensure!(count > names.len(), "expected more than {} operands, found {count}", names.len());
    let (operands, shapes) = site.operands.split_at(count - names.len());
    let mut attributes = Vec::new();
    for (&name, &shape) in names.iter().zip(shapes) {
        attributes.push((name, Attribute::List(numbers(site, shape)?.into_iter().map(Attribute::Int).collect())));
    }
    let others = site.attributes().iter().filter(|(name, _)| !names.contains(name));
    attributes.extend(others.map(|(name, attribute)| (name, attribute.clone())));
    let operation = &Operation { attributes: attributes.into_iter().collect(), regions, ..site.operation.clone() };
    convert(&mut Site { context: site.context, operation, operands, name: site.name })
}

fn result_type(site: &Site, shape: ValueId) -> Result<TensorType> {
    let ty = TensorType::new(site.declared_dtype()?, numbers(site, shape)?);
    graph::verify_type(&ty)?;
    Ok(ty)
}

pub fn get_dimension_size(site: &mut Site) -> Result<ValueId> {
    let [operand] = site.operands()?;
    let extent = site.shape(operand)[site.axis("dimension", operand)?];
    ensure!(extent <= i32::MAX.into(), "{extent} does not fit in an i32");
    site.splat([], Scalar::int(DType::I32, extent))
}

pub fn iota(site: &mut Site) -> Result<ValueId> {
    let [shape] = site.operands()?;
    site.iota(&result_type(site, shape)?, site.attributes().get("iota_dimension")?)
}

pub fn reshape(site: &mut Site) -> Result<ValueId> {
    let [operand, shape] = site.operands()?;
    let ty = result_type(site, shape)?;
    site.reshape(operand, ty.shape)
}

pub fn broadcast_in_dim(site: &mut Site) -> Result<ValueId> {
    let [operand, shape] = site.operands()?;
    let ty = result_type(site, shape)?;
    site.broadcast(operand, &site.axes("broadcast_dimensions", ty.rank())?, &ty.shape)
}

pub fn slice(site: &mut Site) -> Result<ValueId> {
    let [operand, starts, limits, strides] = site.operands()?;
    layout::slice_by(site, operand, [numbers(site, starts)?, numbers(site, limits)?, numbers(site, strides)?])
}

pub fn pad(site: &mut Site) -> Result<ValueId> {
    let [operand, fill, low, high, interior] = site.operands()?;
    layout::pad_by(site, operand, fill, [numbers(site, low)?, numbers(site, high)?, numbers(site, interior)?])
}

pub fn gather(site: &mut Site) -> Result<ValueId> {
    let [operand, indices, sizes] = site.operands()?;
    slices::gather_by(site, operand, indices, &numbers(site, sizes)?)
}

pub fn convolution(site: &mut Site) -> Result<ValueId> {
    as_static(site, &["padding"], Vec::new(), super::convolution::convolution)
}

pub fn reduce_window(site: &mut Site, reducer: &Block) -> Result<Vec<ValueId>> {
    let names = ["window_dimensions", "window_strides", "base_dilations", "window_dilations", "padding"];
    as_static(site, &names, vec![reducer.clone()], reduce::reduce_window)
}

pub fn top_k(site: &mut Site) -> Result<Vec<ValueId>> {
    let [operand, count] = site.operands()?;
    let [count] = numbers(site, count)?[..] else { refuse!("expected a count, found a {}", site.ty(count)) };
    sort::largest(site, operand, count)
}
