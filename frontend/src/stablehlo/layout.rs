//! Constants, and operations that move elements by static amounts.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType, ensure};

use super::site::{LARGEST, Site, check_numbers};
use crate::error::{Result, refuse};
use crate::tree::Attribute;

pub fn constant(site: &mut Site) -> Result<ValueId> {
    let value: &Tensor = site.attributes().get("value")?;
    site.constant(value.clone())
}

pub fn constant_like(site: &mut Site) -> Result<ValueId> {
    let value = match site.attributes().find("value") {
        Some(&Attribute::Float(value)) => Scalar::float(DType::F64, value),
        _ => Scalar::int(DType::I64, site.attributes().get("value")?),
    };
    let [operand] = site.operands()?;
    let (shape, dtype) = (site.shape(operand), site.declared_dtype()?);
    site.splat(shape, value.convert(dtype))
}

pub fn iota(site: &mut Site) -> Result<ValueId> {
    site.iota(&site.declared()?, site.attributes().get("iota_dimension")?)
}

pub fn reshape(site: &mut Site) -> Result<ValueId> {
    let ([operand], ty) = (site.operands()?, site.declared()?);
    site.reshape(operand, ty.shape)
}

pub fn transpose(site: &mut Site) -> Result<ValueId> {
    let [operand] = site.operands()?;
    let permutation = site.axes("permutation", site.rank(operand))?;
    ensure!(permutation.len() == site.rank(operand), "{permutation:?} is no permutation of a {}", site.ty(operand));
    site.transpose(operand, &permutation)
}

pub fn reverse(site: &mut Site) -> Result<ValueId> {
    let [operand] = site.operands()?;
    site.reverse(operand, site.axes("dimensions", site.rank(operand))?)
}

pub fn concatenate(site: &mut Site) -> Result<ValueId> {
    let Some(&first) = site.operands.first() else { refuse!("expected at least one operand") };
    site.concat(site.operands, site.axis("dimension", first)?)
}

pub fn broadcast(site: &mut Site) -> Result<ValueId> {
    let [operand] = site.operands()?;
    let sizes: Vec<i64> = site.attributes().get("broadcast_sizes")?;
    let axes = (sizes.len()..sizes.len() + site.rank(operand)).collect_vec();
    site.broadcast(operand, &axes, &[sizes, site.shape(operand)].concat())
}

pub fn broadcast_in_dim(site: &mut Site) -> Result<ValueId> {
    let ([operand], ty) = (site.operands()?, site.declared()?);
    site.broadcast(operand, &site.axes("broadcast_dimensions", ty.rank())?, &ty.shape)
}

pub fn slice(site: &mut Site) -> Result<ValueId> {
    let ([operand], attributes) = (site.operands()?, site.attributes());
    let [starts, limits, strides] = ["start_indices", "limit_indices", "strides"].map(|name| attributes.get(name));
    slice_by(site, operand, [starts?, limits?, strides?])
}

pub fn slice_by(site: &mut Site, operand: ValueId, [starts, limits, strides]: [Vec<i64>; 3]) -> Result<ValueId> {
    let mut shape = site.shape(operand);
    check_numbers("start_indices", &starts, shape.len(), 0)?;
    check_numbers("limit_indices", &limits, shape.len(), 0)?;
    check_numbers("strides", &strides, shape.len(), 1)?;
    let is_inside = izip!(&starts, &limits, &shape).all(|(start, limit, extent)| start <= limit && limit <= extent);
    ensure!(is_inside, "the slice from {starts:?} to {limits:?} is out of the bounds of a {}", site.ty(operand));

    let (mut value, mut offsets) = (operand, starts.clone());
    for (axis, (start, limit, stride)) in izip!(starts, limits, strides).enumerate() {
        shape[axis] = (limit - start + stride - 1) / stride;
        if stride > 1 && shape[axis] > 1 {
            value = site.stride(value, axis, start, stride, shape[axis])?;
            offsets[axis] = 0;
        }
    }
    site.slice(value, offsets, shape)
}

pub fn pad(site: &mut Site) -> Result<ValueId> {
    let ([operand, fill], attributes) = (site.operands()?, site.attributes());
    let [low, high, interior] =
        ["edge_padding_low", "edge_padding_high", "interior_padding"].map(|name| attributes.get(name));
    pad_by(site, operand, fill, [low?, high?, interior?])
}

pub fn pad_by(
    site: &mut Site,
    operand: ValueId,
    fill: ValueId,
    [low, high, interior]: [Vec<i64>; 3],
) -> Result<ValueId> {
    let (rank, scalar) = (site.rank(operand), TensorType::new(site.dtype(operand), []));
    ensure!(*site.ty(fill) == scalar, "expected a {scalar} to pad with, found a {}", site.ty(fill));
    check_numbers("edge_padding_low", &low, rank, -LARGEST)?;
    check_numbers("edge_padding_high", &high, rank, -LARGEST)?;
    check_numbers("interior_padding", &interior, rank, 0)?;
    let spread = site.spread(operand, fill, &interior.iter().map(|gap| gap + 1).collect_vec())?;
    site.pad(spread, fill, &low.into_iter().zip(high).map(Into::into).collect_vec())
}
