//! Between tensors, their extents and their single elements.

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Size, ensure, shape};

use super::Converter;
use crate::build::Domain;
use crate::convert::OpContext;
use crate::error::{Result, refuse};

pub const OPERATIONS: &[(&str, Converter)] = &[
    ("tensor.dim", dim),
    ("tensor.empty", empty),
    ("tensor.extract", extract),
    ("tensor.from_elements", from_elements),
    ("tensor.rank", rank),
    ("tensor.reshape", reshape),
];

pub fn dim(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let [tensor, axis] = cx.operands()?;
    let axis = cx.constant_scalar("the dimension", axis)?.to_i64();
    let Some(&extent) = usize::try_from(axis).ok().and_then(|axis| cx.ty(tensor).shape.get(axis)) else {
        refuse!("a {} has no dimension {axis}", cx.ty(tensor))
    };
    Ok(vec![cx.size_scalar(DType::I64, extent)?])
}

fn rank(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let [tensor] = cx.operands()?;
    let rank = Size::fixed(cx.rank(tensor) as i64);
    Ok(vec![cx.size_scalar(DType::I64, rank)?])
}

/// It holds zeros. The operands are its dynamic extents.
fn empty(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let (declared, dtype) = (cx.operation.result_type(0)?, cx.result_dtype()?);
    let given: Vec<Size> =
        cx.operands.iter().map(|&it| cx.constant_sizes("an extent", it)).flatten_ok().try_collect()?;
    let suits = |extents: &&[Option<i64>]| extents.iter().filter(|extent| extent.is_none()).count() == given.len();
    let Some(extents) = declared.extents().filter(suits) else {
        refuse!("{} extents do not suit a {declared}", given.len())
    };
    let mut given = given.into_iter();
    let shape = extents.iter().filter_map(|extent| extent.map(Size::from).or_else(|| given.next())).collect_vec();
    Ok(vec![cx.zeros(dtype, shape)?])
}

/// An index out of range ends the call.
pub fn extract(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let [mut tensor, ref indices @ ..] = *cx.operands else { refuse!("expected at least one operand") };
    let suits = indices.len() == cx.rank(tensor) && indices.iter().all(|&index| cx.rank(index) == 0);
    ensure!(suits, "expected a scalar index for each dimension of a {}", cx.ty(tensor));
    for &index in indices {
        tensor = cx.take_indices(tensor, 0, index, 0)?;
    }
    Ok(vec![tensor])
}

fn from_elements(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let (elements, ty) = (cx.operands, cx.result_type()?);
    if elements.is_empty() && ty.elements() == 0 {
        return Ok(vec![cx.zeros(ty.dtype, ty.shape)?]);
    }
    ensure!(elements.len() as i64 == ty.elements(), "{} elements do not fill a {ty}", elements.len());
    Domain::Any.check(cx, elements)?;
    let parts = cx.reshape_all(elements, shape![1])?;
    let joined = cx.concat(&parts, 0)?;
    Ok(vec![cx.reshape(joined, ty.shape)?])
}

fn reshape(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let [tensor, shape] = cx.operands()?;
    let shape = cx.constant_sizes("a shape", shape)?;
    Ok(vec![cx.reshape(tensor, shape)?])
}
