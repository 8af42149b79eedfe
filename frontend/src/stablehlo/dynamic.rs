//! Operations that take shapes as operands. Once the inputs' shapes are fixed, so are these.

use tosa_aot_ir::graph::{self, ValueId};
use tosa_aot_ir::{DType, Scalar, TensorType, ensure};

use super::{layout, random, reduce, slices};
use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::tree::{Attribute, Block, Operation};

fn numbers(cx: &OpContext, value: ValueId) -> Result<Vec<i64>> {
    ensure!(cx.as_constant(value).is_some(), "a shape depends on data, so it is not known in advance");
    cx.constant_integers("a shape", value)
}

/// Converts an operation as its static form, in which the last operands are attributes of the given names.
fn as_static<T>(
    cx: &mut OpContext,
    names: &[&str],
    regions: Vec<Block>,
    convert: fn(&mut OpContext) -> Result<T>,
) -> Result<T> {
    let count = cx.operands.len();
    ensure!(count > names.len(), "expected more than {} operands, found {count}", names.len());
    let (operands, shapes) = cx.operands.split_at(count - names.len());
    let mut attributes = Vec::new();
    for (&name, &shape) in names.iter().zip(shapes) {
        attributes.push((name, Attribute::List(numbers(cx, shape)?.into_iter().map(Attribute::Int).collect())));
    }
    let operation = &Operation { attributes: cx.attributes().with(attributes), regions, ..cx.operation.clone() };
    convert(&mut OpContext { function: cx.function, operation, operands })
}

fn result_type(cx: &OpContext, shape: ValueId) -> Result<TensorType> {
    let ty = TensorType::new(cx.result_dtype()?, numbers(cx, shape)?);
    graph::verify_type(&ty)?;
    Ok(ty)
}

pub fn get_dimension_size(cx: &mut OpContext) -> Result<ValueId> {
    let [operand] = cx.operands()?;
    let extent = cx.shape(operand)[cx.axis("dimension", operand)?];
    ensure!(extent <= i32::MAX.into(), "{extent} does not fit in an i32");
    cx.splat([], Scalar::int(DType::I32, extent))
}

pub fn set_dimension_size(cx: &mut OpContext) -> Result<ValueId> {
    let [operand, size] = cx.operands()?;
    let [size] = numbers(cx, size)?[..] else { refuse!("expected a size, found a {}", cx.ty(size)) };
    let axis = cx.axis("dimension", operand)?;
    cx.slice_axis(operand, axis, 0, size)
}

pub fn iota(cx: &mut OpContext) -> Result<ValueId> {
    let [shape] = cx.operands()?;
    let (ty, axis) = (result_type(cx, shape)?, cx.get("iota_dimension")?);
    cx.iota(&ty, axis)
}

pub fn reshape(cx: &mut OpContext) -> Result<ValueId> {
    let [operand, shape] = cx.operands()?;
    let ty = result_type(cx, shape)?;
    cx.reshape(operand, ty.shape)
}

pub fn broadcast_in_dim(cx: &mut OpContext) -> Result<ValueId> {
    let [operand, shape] = cx.operands()?;
    let ty = result_type(cx, shape)?;
    let axes = cx.axes("broadcast_dimensions", ty.rank())?;
    cx.broadcast(operand, &axes, &ty.shape)
}

pub fn slice(cx: &mut OpContext) -> Result<ValueId> {
    let [operand, starts, limits, strides] = cx.operands()?;
    layout::slice_by(cx, operand, [numbers(cx, starts)?, numbers(cx, limits)?, numbers(cx, strides)?])
}

pub fn pad(cx: &mut OpContext) -> Result<ValueId> {
    let [operand, fill, low, high, interior] = cx.operands()?;
    layout::pad_by(cx, operand, fill, [numbers(cx, low)?, numbers(cx, high)?, numbers(cx, interior)?])
}

pub fn gather(cx: &mut OpContext) -> Result<ValueId> {
    let [operand, indices, sizes] = cx.operands()?;
    slices::gather_by(cx, operand, indices, &numbers(cx, sizes)?)
}

pub fn convolution(cx: &mut OpContext) -> Result<ValueId> {
    as_static(cx, &["padding"], Vec::new(), super::convolution::convolution)
}

pub fn reduce_window(cx: &mut OpContext, reducer: &Block) -> Result<Vec<ValueId>> {
    let names = ["window_dimensions", "window_strides", "base_dilations", "window_dilations", "padding"];
    as_static(cx, &names, vec![reducer.clone()], reduce::reduce_window)
}

pub fn bit_generator(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let [state, shape] = cx.operands()?;
    let ty = TensorType::new(cx.operation.result_type(1)?.dtype()?, numbers(cx, shape)?);
    graph::verify_type(&ty)?;
    random::generate(cx, state, ty)
}

pub fn top_k(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let [operand, count] = cx.operands()?;
    let [count] = numbers(cx, count)?[..] else { refuse!("expected a count, found a {}", cx.ty(count)) };
    cx.top_k(operand, count)
}
