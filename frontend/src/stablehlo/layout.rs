//! Constants, and operations that move elements by static amounts.

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType, ensure};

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
    cx.iota(&ty, axis)
}

pub fn reshape(cx: &mut OpContext) -> Result<ValueId> {
    let ([operand], ty) = (cx.operands()?, cx.result_type()?);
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
    let shape = [sizes, cx.shape(operand)].concat();
    cx.broadcast(operand, &axes, &shape)
}

pub fn broadcast_in_dim(cx: &mut OpContext) -> Result<ValueId> {
    let ([operand], ty) = (cx.operands()?, cx.result_type()?);
    let axes = cx.axes("broadcast_dimensions", ty.rank())?;
    cx.broadcast(operand, &axes, &ty.shape)
}

pub fn slice(cx: &mut OpContext) -> Result<ValueId> {
    let ([operand], attributes) = (cx.operands()?, cx.attributes());
    let [starts, limits, strides] = ["start_indices", "limit_indices", "strides"].map(|name| attributes.get(name));
    slice_by(cx, operand, [starts?, limits?, strides?])
}

pub fn slice_by(cx: &mut OpContext, operand: ValueId, [starts, limits, strides]: [Vec<i64>; 3]) -> Result<ValueId> {
    let rank = cx.rank(operand);
    check_numbers("start_indices", &starts, rank, 0)?;
    check_numbers("limit_indices", &limits, rank, 0)?;
    check_numbers("strides", &strides, rank, 1)?;
    cx.strided_slice(operand, &starts, &limits, &strides)
}

pub fn pad(cx: &mut OpContext) -> Result<ValueId> {
    let ([operand, fill], attributes) = (cx.operands()?, cx.attributes());
    let [low, high, interior] =
        ["edge_padding_low", "edge_padding_high", "interior_padding"].map(|name| attributes.get(name));
    pad_by(cx, operand, fill, [low?, high?, interior?])
}

pub fn pad_by(
    cx: &mut OpContext,
    operand: ValueId,
    fill: ValueId,
    [low, high, interior]: [Vec<i64>; 3],
) -> Result<ValueId> {
    let (rank, scalar) = (cx.rank(operand), TensorType::new(cx.dtype(operand), []));
    ensure!(*cx.ty(fill) == scalar, "expected a {scalar} to pad with, found a {}", cx.ty(fill));
    check_numbers("edge_padding_low", &low, rank, -LARGEST)?;
    check_numbers("edge_padding_high", &high, rank, -LARGEST)?;
    check_numbers("interior_padding", &interior, rank, 0)?;
    let dilated = cx.dilate(operand, fill, &interior.iter().map(|gap| gap + 1).collect_vec())?;
    cx.pad(dilated, fill, &low.into_iter().zip(high).map(Into::into).collect_vec())
}
