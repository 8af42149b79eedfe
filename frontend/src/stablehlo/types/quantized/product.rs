//! Products of two quantized tensors, as sums of integers that are scaled once.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Quantization, Scalar};

use super::{along, centered, scales, store};
use crate::build::axes::other_axes;
use crate::convert::OpContext;
use crate::error::Result;
use crate::stablehlo::convolution;
use crate::stablehlo::types::{Plain, convert_as, dot_axes, restated};
use crate::tree::{Quantized, Type};

/// How the second factor of a product enters it.
struct Kernel {
    /// The axes that are summed over.
    summed: Vec<usize>,
    /// For each of the other axes, the axis of the result that it becomes.
    kept: Vec<(usize, usize)>,
}

impl Kernel {
    fn of(cx: &OpContext, name: &str, operands @ [lhs, rhs]: [ValueId; 2]) -> Result<Self> {
        if !name.starts_with("stablehlo.dot") {
            let [_, kernel, result] = convolution::orders(cx)?;
            return Ok(Self { summed: kernel[1..].to_vec(), kept: vec![(kernel[0], result[result.len() - 1])] });
        }
        let [left, right] = dot_axes(cx, operands)?;
        let free = other_axes(&right.paired(), cx.rank(rhs));
        let kept = izip!(right.batch, 0..).chain(izip!(free, cx.rank(lhs) - left.contracted.len()..)).collect();
        Ok(Self { summed: right.contracted, kept })
    }
}

/// The stored integers less their zero points, as bytes where they can be, since machines multiply those fastest.
fn factor(cx: &mut OpContext, value: ValueId, own: &Quantized) -> Result<ValueId> {
    let dtype = cx.dtype(value);
    let offset = if dtype == DType::U8 { 128 } else { 0 };
    match own.parameters.iter().map(|it| it.zero_point).all_equal_value() {
        Ok(zero_point) if dtype.bits() <= 8 => {
            let bytes = cx.convert(value, DType::I8)?;
            let bytes = if offset == 0 { bytes } else { cx.elementwise([bytes], |[byte]| byte ^ offset)? };
            cx.centered(bytes, zero_point - offset)
        }
        _ => centered(cx, value, own),
    }
}

/// `None` unless the scales are the same for all the terms of a sum, and no sum can overflow.
pub fn integer_product(cx: &mut OpContext, name: &str, types: &[Type], plain: Plain) -> Result<Option<ValueId>> {
    let (ty, [left_type, right_type, ..], &[lhs, rhs, ref others @ ..]) =
        (cx.operation.result_type(0)?, types, cx.operands)
    else {
        return Ok(None);
    };
    let (Some(left @ Quantized { axis: None, .. }), Some(right), Some(result)) =
        (left_type.quantized(), right_type.quantized(), ty.quantized())
    else {
        return Ok(None);
    };
    let kernel = Kernel::of(cx, name, [lhs, rhs])?;
    let axis = kernel.kept.iter().find(|&&(own, _)| Some(own) == right.axis).map(|&(_, axis)| axis);
    let largest = |own: &Quantized, dtype: DType| {
        let (least, greatest) = dtype.integer_range();
        let reach = |it: &Quantization| (greatest - i128::from(it.zero_point)).max(i128::from(it.zero_point) - least);
        own.parameters.iter().map(reach).max().unwrap_or(0) as f64
    };
    let depth: f64 =
        kernel.summed.iter().filter_map(|&axis| cx.ty(rhs).shape.get(axis)).map(|n| n.most() as f64).product();
    let fits = depth.max(1.0) * largest(left, cx.dtype(lhs)) * largest(right, cx.dtype(rhs)) <= i32::MAX.into();
    let axes_agree = axis.is_some() == right.axis.is_some()
        && (result.axis.is_none() || (result.axis == axis && result.parameters.len() == right.parameters.len()));
    if !fits || !axes_agree {
        return Ok(None);
    }

    let factors = [factor(cx, lhs, left)?, factor(cx, rhs, right)?];
    let operation = restated(cx.operation, [ty.with_dtype(DType::I32)], Vec::new());
    let sums = convert_as(cx, plain, &operation, &[&factors, others].concat())?[0];

    let ratio = |(right, result): (Scalar, Scalar)| scales(left)[0].to_f64() * right.to_f64() / result.to_f64();
    let ratios = scales(right).into_iter().zip(scales(result).into_iter().cycle()).map(ratio).collect_vec();
    // A result whose scale is the product of the factors', but for the rounding of all three, is the sum itself.
    let is_one = |ratio: &f64| (ratio - 1.0).abs() <= 2.0 * f64::from(f32::EPSILON);
    let is_whole = result.range == DType::I32.integer_range() && result.parameters.iter().all(|it| it.zero_point == 0);
    if is_whole && result.expressed != DType::F64 && ratios.iter().all(is_one) {
        return Ok(Some(sums));
    }
    let working = result.expressed.max(DType::F32);
    let ratios = along(cx, sums, axis, ratios.into_iter().map(|ratio| Scalar::float(working, ratio)).collect())?;
    let steps = cx.elementwise([sums, ratios], |[sum, ratio]| sum.convert(working) * ratio)?;
    store(cx, steps, result, ty.dtype()?).map(Some)
}
