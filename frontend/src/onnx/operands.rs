//! The ways in which ONNX's operators take their operands and attributes.

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, ensure, shape};

use super::{OPSET, read};
use crate::build::axes::{moving, signed_axis};
use crate::build::{Domain, GraphBuilder};
use crate::convert::Node;
use crate::error::{Result, refuse};
use crate::tree::Attribute;

pub fn opset(node: &Node) -> i64 {
    node.get(OPSET).unwrap_or(i64::MAX)
}

/// Runtimes disagree on what any number but 0 and 1 means in these attributes.
pub fn check_flags(node: &Node) -> Result<()> {
    const FLAGS: [&str; 10] = [
        "allowzero",
        "ceil_mode",
        "do_rotary",
        "interleaved",
        "is_causal",
        "keepdims",
        "largest",
        "noop_with_empty_axes",
        "sorted",
        "unidirectional",
    ];
    for (name, value, _) in node.operation.attributes.survey().filter(|(name, ..)| FLAGS.contains(name)) {
        ensure!(matches!(value, Attribute::Int(0 | 1)), "expected `{name}` to be 0 or 1");
    }
    Ok(())
}

/// The first `N` operands, which are floats of one type.
pub fn floats<const N: usize>(b: &GraphBuilder, node: &Node) -> Result<[ValueId; N]> {
    let inputs = node.inputs()?;
    Domain::Float.check(b, &inputs)?;
    Ok(inputs)
}

/// An optional operand. Exporters also leave one out by giving an empty tensor.
pub fn given(b: &GraphBuilder, node: &Node, index: usize) -> Result<Option<ValueId>> {
    Ok(node.optional_input(index)?.filter(|&value| b.ty(value).elements() != 0))
}

/// An optional operand of floats, in some type.
pub fn given_floats(b: &mut GraphBuilder, node: &Node, index: usize, dtype: DType) -> Result<Option<ValueId>> {
    let Some(value) = given(b, node, index)? else { return Ok(None) };
    Domain::Float.check(b, &[value])?;
    b.convert(value, dtype).map(Some)
}

/// An operand of one element, with no axes.
pub fn scalar(b: &mut GraphBuilder, value: ValueId) -> Result<ValueId> {
    ensure!(b.ty(value).elements().may_equal(1), "expected one number, found a {}", b.ty(value));
    b.reshape(value, shape![])
}

/// An integer operand that decides a shape.
pub fn constant_integer(b: &GraphBuilder, what: &str, value: ValueId) -> Result<i64> {
    Ok(b.constant_scalar(what, value)?.convert(DType::I64).to_i64())
}

/// A list that is an attribute in older opsets, and an operand in newer ones.
pub fn list(b: &GraphBuilder, node: &Node, name: &str, index: usize) -> Result<Option<Vec<i64>>> {
    match node.optional_input(index)? {
        Some(value) => b.constant_integers(&format!("`{name}`"), value).map(Some),
        None => node.optional(name),
    }
}

pub fn required_list(b: &GraphBuilder, node: &Node, name: &str, index: usize) -> Result<Vec<i64>> {
    let Some(list) = list(b, node, name, index)? else { refuse!("`{name}` is missing") };
    Ok(list)
}

/// The attribute `axis`, for the first operand.
pub fn axis(b: &GraphBuilder, node: &Node, default: i64) -> Result<usize> {
    signed_axis(node.get_or("axis", default)?, b.rank(node.input(0)?))
}

pub fn dtype_attribute(node: &Node, name: &str) -> Result<Option<DType>> {
    node.optional(name)?.filter(|&number| number != 0).map(read::dtype_numbered).transpose()
}

/// An attribute that counts something, of which there is at least one.
pub fn count(node: &Node, name: &str, default: Option<i64>) -> Result<i64> {
    let count = default.map_or_else(|| node.get(name), |default| node.get_or(name, default))?;
    ensure!((1..=i32::MAX.into()).contains(&count), "expected `{name}` to be from 1 to {}, found {count}", i32::MAX);
    Ok(count)
}

/// An extent that the file declares for a result. Some exporters write 0 for one that they do not know.
pub fn declared_extent(node: &Node, result: usize, axis: usize) -> Option<i64> {
    node.declared(result).extents()?.get(axis)?.filter(|&extent| extent > 0)
}

/// Moves axis 1 to the end.
pub fn channels_last(b: &mut GraphBuilder, value: ValueId) -> Result<ValueId> {
    let rank = b.rank(value);
    ensure!(rank >= 2, "expected axes for the batch and the channels, found a {}", b.ty(value));
    b.transpose(value, &moving(1, rank - 1, rank))
}

pub fn channels_first(b: &mut GraphBuilder, value: ValueId) -> Result<ValueId> {
    let rank = b.rank(value);
    b.transpose(value, &moving(rank - 1, 1, rank))
}

pub fn convert_all(b: &mut GraphBuilder, values: &[ValueId], dtype: DType) -> Result<Vec<ValueId>> {
    values.iter().map(|&value| b.convert(value, dtype)).try_collect()
}

/// Adds a tensor that repeats over another, if there is one.
pub fn add_optional(b: &mut GraphBuilder, value: ValueId, addend: Option<ValueId>) -> Result<ValueId> {
    let Some(addend) = addend else { return Ok(value) };
    Domain::Number.check(b, &[value, addend])?;
    let sum = b.apply([value, addend], |[x, addend]| x + addend)?;
    check_repeats(b, addend, value)?;
    Ok(sum)
}

/// Refuses an operand that broadcasts with a value, but makes it larger.
pub fn check_repeats(b: &mut GraphBuilder, operand: ValueId, value: ValueId) -> Result<()> {
    let shape = b.shape(value);
    let common = b.common_shape(&shape, b.shape(operand))?;
    ensure!(b.may_agree(&common, &shape), "a {} does not broadcast to a {}", b.ty(operand), b.ty(value));
    b.agree_shapes(&common, &shape).map(drop)
}
