//! Constants, and operations that move elements by amounts that follow from shapes.

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, IntoShape, Scalar, Size, Tensor, ValueType, ensure};

use super::window::check_sizes;
use crate::build::axes::{LARGEST, check_numbers};
use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::tree::{Attribute, elements};

pub fn constant(cx: &mut OpContext) -> Result<ValueId> {
    let value: &Tensor = cx.get("value")?;
    // The values of an unsigned quantized constant are written as signless.
    let declared = cx.operation.result_type(0)?;
    let dtype = declared.element()?.dtype;
    if declared.quantized().is_some() && dtype != value.ty.dtype && dtype.differs_only_in_sign(value.ty.dtype) {
        return cx.constant(elements::with_sign_of(dtype, value));
    }
    cx.constant(value.clone())
}

pub fn constant_like(cx: &mut OpContext) -> Result<ValueId> {
    let value = match cx.attributes().find("value") {
        Some(&Attribute::Float(value)) => Scalar::float(DType::F64, value),
        _ => Scalar::int(DType::I64, cx.get("value")?),
    };
    let [operand] = cx.operands()?;
    let (shape, dtype) = (cx.shape(operand), cx.result_dtype()?);
    cx.splat(shape, value.convert(dtype))
}

pub fn iota(cx: &mut OpContext) -> Result<ValueId> {
    let (ty, axis) = (cx.result_type()?, cx.get("iota_dimension")?);
    cx.iota(&ty.into(), axis)
}

pub fn reshape(cx: &mut OpContext) -> Result<ValueId> {
    let [operand] = cx.operands()?;
    if let Some(extents) = cx.operation.result_type(0)?.extents()
        && extents.iter().filter(|extent| extent.is_none()).count() == 1
    {
        return cx.reshape_inferring(operand, extents.iter().map(|extent| extent.unwrap_or(-1)));
    }
    let ty = cx.result_type()?;
    cx.reshape(operand, ty.shape)
}

pub fn transpose(cx: &mut OpContext) -> Result<ValueId> {
    let [operand] = cx.operands()?;
    let permutation = cx.axes("permutation", cx.rank(operand))?;
    ensure!(permutation.len() == cx.rank(operand), "{permutation:?} is no permutation of a {}", cx.ty(operand));
    cx.transpose(operand, &permutation)
}

pub fn reverse(cx: &mut OpContext) -> Result<ValueId> {
    let [operand] = cx.operands()?;
    let axes = cx.axes("dimensions", cx.rank(operand))?;
    cx.reverse(operand, axes)
}

pub fn concatenate(cx: &mut OpContext) -> Result<ValueId> {
    let Some(&first) = cx.operands.first() else { refuse!("expected at least one operand") };
    let (operands, axis) = (cx.operands, cx.axis("dimension", first)?);
    cx.concat(operands, axis)
}

pub fn broadcast(cx: &mut OpContext) -> Result<ValueId> {
    let [operand] = cx.operands()?;
    let sizes: Vec<i64> = cx.get("broadcast_sizes")?;
    let axes = (sizes.len()..sizes.len() + cx.rank(operand)).collect_vec();
    let shape = [sizes.into_shape(), cx.shape(operand)].concat();
    cx.broadcast(operand, &axes, &shape)
}

/// A dynamic extent of the result is that of the operand.
pub fn broadcast_in_dim(cx: &mut OpContext) -> Result<ValueId> {
    let ([operand], declared) = (cx.operands()?, cx.operation.result_type(0)?.extents().unwrap_or_default());
    let (axes, own) = (cx.axes("broadcast_dimensions", declared.len())?, cx.shape(operand));
    let inherited = |axis| own.get(axes.iter().position(|&target| target == axis)?).copied();
    let extent = |(axis, declared): (usize, &Option<i64>)| declared.map(Size::from).or_else(|| inherited(axis));
    let shape = match declared.iter().enumerate().map(extent).collect() {
        Some(shape) if declared.contains(&None) => shape,
        _ => cx.result_type()?.shape.into_shape(),
    };
    cx.broadcast(operand, &axes, &shape)
}

pub fn slice(cx: &mut OpContext) -> Result<ValueId> {
    let ([operand], attributes) = (cx.operands()?, cx.attributes());
    let [starts, limits, strides] =
        ["start_indices", "limit_indices", "strides"].map(|name| attributes.get::<Vec<i64>>(name));
    slice_by(cx, operand, [starts?.into_shape(), limits?.into_shape()], &strides?)
}

pub fn slice_by(
    cx: &mut OpContext,
    operand: ValueId,
    [starts, limits]: [Vec<Size>; 2],
    strides: &[i64],
) -> Result<ValueId> {
    let rank = cx.rank(operand);
    check_sizes(cx, "start_indices", &starts, rank, 0)?;
    check_sizes(cx, "limit_indices", &limits, rank, 0)?;
    check_numbers("strides", strides, rank, 1)?;
    cx.strided_slice(operand, &starts, &limits, strides)
}

pub fn pad(cx: &mut OpContext) -> Result<ValueId> {
    let ([operand, fill], attributes) = (cx.operands()?, cx.attributes());
    let [low, high, interior] =
        ["edge_padding_low", "edge_padding_high", "interior_padding"].map(|name| attributes.get::<Vec<i64>>(name));
    pad_by(cx, operand, fill, [low?.into_shape(), high?.into_shape()], &interior?)
}

pub fn pad_by(
    cx: &mut OpContext,
    operand: ValueId,
    fill: ValueId,
    [low, high]: [Vec<Size>; 2],
    interior: &[i64],
) -> Result<ValueId> {
    let (rank, scalar) = (cx.rank(operand), ValueType::scalar(cx.dtype(operand)));
    ensure!(*cx.ty(fill) == scalar, "expected a {scalar} to pad with, found a {}", cx.ty(fill));
    check_sizes(cx, "edge_padding_low", &low, rank, -LARGEST)?;
    check_sizes(cx, "edge_padding_high", &high, rank, -LARGEST)?;
    check_numbers("interior_padding", interior, rank, 0)?;
    let dilated = cx.dilate(operand, fill, &interior.iter().map(|gap| gap + 1).collect_vec())?;
    cx.pad(dilated, fill, &low.into_iter().zip(high).map(Into::into).collect_vec())
}
