//! Constants, ranges and random numbers.

use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, IntoShape, Scalar, Size, Tensor, ensure, shape};

use super::extents::result_shape;
use super::operands::{count, declared_extent, dtype_attribute, floats};
use crate::build::GraphBuilder;
use crate::convert::Node;
use crate::error::{Result, refuse, unsupported};

pub fn constant(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    if let Some(tensor) = node.optional::<&Tensor>("value")?.or(node.optional("sparse_value")?) {
        b.constant(tensor.clone())
    } else if let Some(number) = node.optional("value_float")? {
        b.number(DType::F32, number)
    } else if let Some(numbers) = node.optional::<Vec<f64>>("value_floats")? {
        b.table(DType::F32, &[numbers.len() as i64], numbers)
    } else if let Some(number) = node.optional("value_int")? {
        b.splat(shape![], Scalar::int(DType::I64, number))
    } else if let Some(numbers) = node.optional::<Vec<i64>>("value_ints")? {
        b.integer_vector(DType::I64, &numbers)
    } else {
        Err(unsupported("a constant that holds no numbers"))
    }
}

pub fn constant_of_shape(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let value = match node.optional::<&Tensor>("value")? {
        Some(tensor) if tensor.ty.elements() == 1 => tensor.get(0),
        Some(tensor) => refuse!("expected one number in `value`, found a {}", tensor.ty),
        None => Scalar::zero(DType::F32),
    };
    let shape = result_shape(b, node, "shape", 0)?;
    b.splat(shape, value)
}

pub fn eye(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (x, diagonal) = (node.input(0)?, node.get_or("k", 0i64)?);
    let (shape, dtype) = (b.extents::<2>("the input", x)?, dtype_attribute(node, "dtype")?.unwrap_or(b.dtype(x)));
    let places = [b.coordinates(DType::I64, shape, 0)?, b.coordinates(DType::I64, shape, 1)?];
    b.apply(places, |[row, column]| (column - row).eq(diagonal).convert(dtype))
}

pub fn range(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    b.range(node.inputs()?, declared_extent(node, 0, 0))
}

/// The shape and the type of what is drawn: those of the input, unless attributes give them.
fn drawn(b: &GraphBuilder, node: &Node) -> Result<(Vec<Size>, DType)> {
    let like = node.optional_input(0)?;
    let dtype = dtype_attribute(node, "dtype")?.or(like.map(|like| b.dtype(like))).unwrap_or(DType::F32);
    Ok((
        like.map_or_else(|| node.get::<Vec<i64>>("shape").map(IntoShape::into_shape), |like| Ok(b.shape(like)))?,
        dtype,
    ))
}

fn seed(node: &Node) -> Result<u64> {
    Ok(node.get_or("seed", 0.0)?.to_bits())
}

pub fn uniform(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ((shape, dtype), low, high) = (drawn(b, node)?, node.get_or("low", 0.0)?, node.get_or("high", 1.0)?);
    let shares = b.random_uniform(&shape, seed(node)?)?;
    b.apply([shares], |[share]| (share * (high - low) + low).convert(dtype))
}

pub fn normal(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ((shape, dtype), mean, scale) = (drawn(b, node)?, node.get_or("mean", 0.0)?, node.get_or("scale", 1.0)?);
    let standard = b.random_normal(&shape, seed(node)?)?;
    b.apply([standard], |[x]| (x * scale + mean).convert(dtype))
}

pub fn bernoulli(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([chances], (shape, dtype)) = (floats(b, node)?, drawn(b, node)?);
    let shares = b.random_uniform(&shape, seed(node)?)?;
    b.apply([shares, chances], |[share, chance]| share.lt(chance.convert(DType::F32)).convert(dtype))
}

pub fn multinomial(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let ([logits], dtype) = (floats(b, node)?, dtype_attribute(node, "dtype")?.unwrap_or(DType::I32));
    ensure!(dtype.is_integer(), "expected an integer type, found {dtype}");
    let classes = b.random_classes(logits, count(node, "sample_size", Some(1))?, seed(node)?)?;
    b.convert(classes, dtype)
}
