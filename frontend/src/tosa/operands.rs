//! Operands and attributes that TOSA's releases have written in several ways.

use tosa_aot_ir::graph::{NanMode, ValueId};
use tosa_aot_ir::{DType, IntoShape, Scalar, Size, ensure};

use crate::convert::OpContext;
use crate::error::Result;
use crate::tree::Attributes;

pub fn nan_mode(cx: &OpContext) -> Result<NanMode> {
    cx.choice("nan_mode", &[("PROPAGATE", NanMode::Propagate), ("IGNORE", NanMode::Ignore)])
}

/// Whether this is the form from before TOSA 1.0 that has `count` operands.
pub fn is_legacy(cx: &OpContext, count: usize) -> bool {
    cx.operands.len() == count && !cx.is_tosa_1()
}

/// The first operand, and lists that are the other operands or, in the legacy form, attributes.
pub fn with_lists<const N: usize>(cx: &OpContext, names: [&str; N]) -> Result<(ValueId, [Vec<i64>; N])> {
    read_lists(cx, names, |list| list, |name, operand| cx.constant_integers(name, operand))
}

/// The same, for lists that may follow from sizes that vary.
pub fn with_sizes<const N: usize>(cx: &OpContext, names: [&str; N]) -> Result<(ValueId, [Vec<Size>; N])> {
    read_lists(cx, names, IntoShape::into_shape, |name, operand| cx.constant_sizes(name, operand))
}

fn read_lists<T, const N: usize>(
    cx: &OpContext,
    names: [&str; N],
    attribute: fn(Vec<i64>) -> Vec<T>,
    operand: impl Fn(&str, ValueId) -> Result<Vec<T>>,
) -> Result<(ValueId, [Vec<T>; N])> {
    let found = cx.operands.len();
    let are_attributes = found == 1 && cx.attributes().has(names[0]);
    ensure!(are_attributes || found == N + 1, "expected {} operands, found {found}", N + 1);
    let mut lists = [const { Vec::new() }; N];
    for (index, name) in names.into_iter().enumerate() {
        lists[index] = if are_attributes { attribute(cx.get(name)?) } else { operand(name, cx.operands[index + 1])? };
    }
    Ok((cx.operands[0], lists))
}

/// Gives an operand of one element the shape `[1]`, which releases before TOSA 1.0 did not ask for.
pub fn as_vector_of_one(cx: &mut OpContext, value: ValueId) -> Result<ValueId> {
    if !cx.is_tosa_1() && cx.ty(value).elements() == 1 { cx.reshape(value, [1]) } else { Ok(value) }
}

/// A zero point that is an attribute, alone or in `quantization_info`, as an operand.
pub fn legacy_zero_point(cx: &mut OpContext, name: &str, dtype: DType) -> Result<ValueId> {
    let attributes = cx.optional::<&Attributes>("quantization_info")?.unwrap_or(cx.attributes());
    let value: i64 = attributes.optional(name)?.unwrap_or(0);
    if value == 0 {
        return cx.zero(dtype);
    }
    // Signless bits may be written either way.
    let fits = dtype.is_integer() && (-1i128 << (dtype.bits() - 1)..1 << dtype.bits()).contains(&value.into());
    ensure!(fits, "{name} is {value}, which is not a value of {dtype}");
    cx.splat([1], Scalar::int(dtype, value))
}

/// The `count` main operands and then two zero points, which have the types of the operands at `like`.
pub fn with_zero_points(cx: &mut OpContext, count: usize, like: [usize; 2], names: [&str; 2]) -> Result<Vec<ValueId>> {
    let (are_attributes, found) = (is_legacy(cx, count), cx.operands.len());
    ensure!(are_attributes || found == count + 2, "expected {} operands, found {found}", count + 2);
    let mut inputs = cx.operands[..count].to_vec();
    for (index, name) in names.into_iter().enumerate() {
        let dtype = cx.dtype(inputs[like[index]]);
        let zero_point = if are_attributes {
            legacy_zero_point(cx, name, dtype)?
        } else {
            as_vector_of_one(cx, cx.operands[count + index])?
        };
        if !dtype.is_byte()
            && let Some(value) = cx.as_splat(zero_point)
        {
            ensure!(value.to_f64() == 0.0, "only i8 may have a zero point, but {name} is {value} for {dtype}");
        }
        inputs.push(zero_point);
    }
    Ok(inputs)
}
