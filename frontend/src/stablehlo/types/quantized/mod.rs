//! Operations on quantized tensors, each of which is the integers that it stores.
//!
//! The specification has an operation dequantize its operands, compute in floats and quantize its results. Where the
//! stored integers give that result or a more exact one, they are used as they are.

mod product;

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::scalar::UnaryOp;
use tosa_aot_ir::{DType, Quantization, Scalar, Tensor, TensorType, ensure};

use self::product::integer_product;
use super::{MOVEMENTS, Plain, convert_as, restated};
use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::tree::{Quantized, Type};

/// The operations that choose among their operands by their order, which quantizing keeps.
const CHOICES: &[&str] = &["stablehlo.clamp", "stablehlo.maximum", "stablehlo.minimum"];

pub fn convert(cx: &mut OpContext, name: &str, plain: Plain) -> Result<Vec<ValueId>> {
    let types = cx.operand_types().cloned().collect_vec();
    let results = cx.operation.results.iter().map(|(_, ty)| ty.clone()).collect_vec();
    for ty in types.iter().chain(&results) {
        check(ty)?;
    }
    let are_alike = || {
        let elements = types.iter().chain(&results).filter_map(|ty| Some((ty.dtype().ok()?, ty.quantized()?)));
        elements.map(|(dtype, own)| (dtype, own.range, &own.parameters)).all_equal()
    };
    match name {
        "stablehlo.bitcast_convert" | "stablehlo.constant" | "stablehlo.custom_call" if is_on_storage(cx, name) => {
            return plain(cx);
        }
        "stablehlo.get_dimension_size" => return plain(cx),
        "stablehlo.convert" => {
            refuse!("a quantized tensor is converted by `uniform_quantize` and `uniform_dequantize`")
        }
        _ if (MOVEMENTS.contains(&name) || CHOICES.contains(&name))
            && are_alike()
            && results.iter().all(|ty| ty.quantized().is_some()) =>
        {
            return plain(cx);
        }
        _ if !cx.operation.regions.is_empty() => return with_region(cx, name, &types, plain),
        "stablehlo.convolution" | "stablehlo.dot" | "stablehlo.dot_general" | "stablehlo.dynamic_conv"
            if !cx.attributes().has("algorithm")
                && let Some(result) = integer_product(cx, name, &types, plain)? =>
        {
            return Ok(vec![result]);
        }
        _ => {}
    }
    let operands: Vec<_> = izip!(cx.operands, &types).map(|(&value, ty)| dequantize(cx, value, ty)).try_collect()?;
    let expressed =
        results.iter().map(|ty| ty.quantized().map_or_else(|| ty.clone(), |own| ty.with_dtype(own.expressed)));
    let values = convert_as(cx, plain, &restated(cx.operation, expressed, Vec::new()), &operands)?;
    ensure!(values.len() == results.len(), "expected {} results, found {}", values.len(), results.len());
    izip!(values, &results).map(|(value, ty)| quantize(cx, value, ty)).collect()
}

/// Of the targets of a custom call, only hints are.
fn is_on_storage(cx: &OpContext, name: &str) -> bool {
    name != "stablehlo.custom_call"
        || matches!(cx.get("call_target_name"), Ok("Sharding" | "annotate_device_placement"))
}

/// Checks that a type is one tensor, and what the specification asks of a quantized one.
fn check(ty: &Type) -> Result<()> {
    let dtype = ty.dtype()?;
    let Some(Quantized { range, expressed, parameters, .. }) = ty.quantized() else { return Ok(()) };
    ensure!(!parameters.is_empty(), "unsupported type: a tensor that is quantized block by block");
    let is_valid = dtype.is_integer() && dtype.bits() <= 32 && expressed.is_float();
    ensure!(is_valid, "unsupported type: {expressed} that is quantized to {dtype}");
    let ((least, greatest), (lowest, highest)) = (*range, dtype.integer_range());
    ensure!(lowest <= least && least < greatest && greatest <= highest, "{least}:{greatest} is no range of {dtype}");
    for &Quantization { scale, zero_point } in parameters {
        let rounded = Scalar::float(*expressed, scale).to_f64();
        ensure!(rounded > 0.0 && rounded.is_finite(), "{scale:e} is no scale in {expressed}");
        ensure!((lowest..=highest).contains(&zero_point.into()), "{zero_point} is no zero point of {dtype}");
    }
    Ok(())
}

/// A constant that lays a number for each index of `axis` along `like`, or one for all of it.
fn along(cx: &mut OpContext, like: ValueId, axis: Option<usize>, numbers: Vec<Scalar>) -> Result<ValueId> {
    let (mut shape, count) = (vec![1; cx.rank(like)], numbers.len() as i64);
    if let Some(axis) = axis {
        ensure!(
            cx.shape(like).get(axis) == Some(&count.into()),
            "{count} scales do not suit dimension {axis} of a {}",
            cx.ty(like)
        );
        if !numbers.iter().all_equal() {
            shape[axis] = count;
        }
    }
    let ty = TensorType::new(numbers[0].dtype, shape);
    cx.constant(Tensor::from_scalars(ty.clone(), numbers.into_iter().take(ty.elements() as usize)))
}

fn scales(own: &Quantized) -> Vec<Scalar> {
    own.parameters.iter().map(|it| Scalar::float(own.expressed, it.scale)).collect()
}

fn zero_points(own: &Quantized, dtype: DType) -> Vec<Scalar> {
    own.parameters.iter().map(|it| Scalar::int(DType::I64, it.zero_point).convert(dtype)).collect()
}

/// The stored integers less their zero points, in a type that holds every difference.
fn centered(cx: &mut OpContext, value: ValueId, own: &Quantized) -> Result<ValueId> {
    let is_centered = own.parameters.iter().all(|it| it.zero_point == 0);
    let dtype = if cx.dtype(value).bits() < 32 || (is_centered && cx.dtype(value).is_signed()) {
        DType::I32
    } else {
        DType::I64
    };
    if is_centered {
        return cx.convert(value, dtype);
    }
    let zero_points = along(cx, value, own.axis, zero_points(own, dtype))?;
    cx.elementwise([value, zero_points], |[stored, zero_point]| stored.convert(dtype) - zero_point)
}

/// The numbers that a value stands for. One that is not quantized stands for itself.
fn dequantize(cx: &mut OpContext, value: ValueId, ty: &Type) -> Result<ValueId> {
    let Some(own) = ty.quantized() else { return Ok(value) };
    let (steps, scales) = (centered(cx, value, own)?, along(cx, value, own.axis, scales(own))?);
    cx.elementwise([steps, scales], |[steps, scale]| steps.convert(own.expressed) * scale)
}

fn quantize(cx: &mut OpContext, value: ValueId, ty: &Type) -> Result<ValueId> {
    let Some(own) = ty.quantized() else { return Ok(value) };
    ensure!(cx.dtype(value) == own.expressed, "expected {} to quantize, found {}", own.expressed, cx.dtype(value));
    let scales = along(cx, value, own.axis, scales(own))?;
    let steps = cx.elementwise([value, scales], |[x, scale]| x / scale)?;
    store(cx, steps, own, ty.dtype()?)
}

/// Stores a float that counts steps of the scale.
fn store(cx: &mut OpContext, steps: ValueId, own: &Quantized, dtype: DType) -> Result<ValueId> {
    let zero_points = along(cx, steps, own.axis, zero_points(own, cx.dtype(steps)))?;
    let (least, greatest) = (own.range.0 as i64, own.range.1 as i64);
    cx.elementwise([steps, zero_points], |[steps, zero_point]| {
        // The conversion saturates, and a narrower range is applied to integers, which hold its ends exactly.
        let stored = (steps + zero_point).unary(UnaryOp::RoundToEven).convert(dtype);
        if own.range == dtype.integer_range() { stored } else { stored.clamp(least, greatest) }
    })
}

/// A region computes on the stored integers, once the operands have the types of its arguments.
fn with_region(cx: &mut OpContext, name: &str, types: &[Type], plain: Plain) -> Result<Vec<ValueId>> {
    let mut operands = cx.operands.to_vec();
    let count = (types.len() / 2).max(1);
    for (index, (operand, from)) in operands.iter_mut().zip(types).enumerate() {
        let (region, argument) = match name {
            "stablehlo.sort" => (0, 2 * index),
            "stablehlo.select_and_scatter" => (index.min(1), 0),
            "stablehlo.scatter" if index == count => continue,
            "stablehlo.scatter" if index > count => (0, index - 1),
            _ => (0, index),
        };
        let argument = cx.operation.regions.get(region).and_then(|block| block.arguments.get(argument));
        if let Some((_, to)) = argument.filter(|(_, to)| to.element() != from.element()) {
            check(to)?;
            let number = dequantize(cx, *operand, from)?;
            *operand = quantize(cx, number, to)?;
        }
    }
    convert_as(cx, plain, cx.operation, &operands)
}
