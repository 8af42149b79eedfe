//! Operations that take shapes as operands. Once the inputs' shapes are fixed, so are these.

use tosa_aot_ir::graph::{self, ValueId};
use tosa_aot_ir::{DType, Scalar, TensorType};

use super::site::Site;
use super::{layout, slices};
use crate::error::{Result, ensure, refusal, refuse};

fn numbers(site: &Site, value: ValueId) -> Result<Vec<i64>> {
    /// Far above any rank; it keeps a splat from being expanded.
    const LONGEST: i64 = 1024;
    let ty = site.ty(value);
    ensure!(ty.dtype.is_integer() && ty.rank() == 1 && ty.elements() <= LONGEST, "expected a shape, found a {ty}");
    let Some(tensor) = site.known(value) else { refuse!("a shape depends on data, so it is not known in advance") };
    Ok(tensor.scalars().map(Scalar::to_i64).collect())
}

fn result_type(site: &Site, shape: ValueId) -> Result<TensorType> {
    let ty = TensorType::new(site.declared_dtype()?, numbers(site, shape)?);
    graph::verify_type(&ty).map_err(refusal)?;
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
