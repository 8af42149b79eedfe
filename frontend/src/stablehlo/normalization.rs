//! Batch normalization, which PyTorch/XLA also writes for layer and group normalization.

use tosa_aot_ir::graph::{ReduceOp, ValueId};
use tosa_aot_ir::scalar::UnaryOp;
use tosa_aot_ir::{Size, ensure};

use crate::build::Domain;
use crate::build::axes::other_axes;
use crate::build::math::widen;
use crate::convert::OpContext;
use crate::error::Result;

pub fn inference(cx: &mut OpContext) -> Result<ValueId> {
    let [operand, scale, offset, mean, variance] = cx.operands()?;
    Domain::Float.check(cx, cx.operands)?;
    normalize(cx, operand, [scale, offset, mean, variance])
}

pub fn training(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let [operand, scale, offset] = cx.operands()?;
    Domain::Float.check(cx, cx.operands)?;
    let wide = cx.elementwise([operand], |[x]| widen(x))?;
    let mean = mean_by_feature(cx, wide)?;
    let center = along_features(cx, mean, operand)?;
    let squares = cx.elementwise([wide, center], |[x, center]| (x - center) * (x - center))?;
    let variance = mean_by_feature(cx, squares)?;
    let result = normalize(cx, operand, [scale, offset, mean, variance])?;
    let dtype = cx.dtype(operand);
    Ok(vec![result, cx.convert(mean, dtype)?, cx.convert(variance, dtype)?])
}

/// The gradients of the operand, of the scale and of the offset.
pub fn gradient(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let [operand, scale, mean, variance, upstream] = cx.operands()?;
    Domain::Float.check(cx, cx.operands)?;
    ensure!(
        cx.may_agree(cx.shape(upstream), cx.shape(operand)),
        "expected a gradient of {}, found {}",
        cx.ty(operand),
        cx.ty(upstream)
    );
    let (epsilon, dtype): (f64, _) = (cx.get("epsilon")?, cx.dtype(operand));
    let [scale, mean, variance] = [scale, mean, variance].map(|vector| along_features(cx, vector, operand));
    let factor = cx.elementwise([variance?], |[variance]| (variance + epsilon).unary(UnaryOp::Rsqrt))?;
    let normal = cx.elementwise([operand, mean?, factor], |[x, mean, factor]| (widen(x) - mean) * factor)?;
    let upstream = cx.elementwise([upstream], |[x]| widen(x))?;
    let weighted = cx.elementwise([upstream, normal], |[upstream, normal]| upstream * normal)?;
    let ((of_scale, count), (of_offset, _)) = (sum_by_feature(cx, weighted)?, sum_by_feature(cx, upstream)?);
    let [slope, level] = [of_scale, of_offset].map(|sums| along_features(cx, sums, operand));
    let inputs = [upstream, normal, slope?, level?, scale?, factor];
    let of_operand = cx.elementwise(inputs, |[upstream, normal, slope, level, scale, factor]| {
        (upstream - level / count - normal * (slope / count)) * (scale * factor)
    })?;
    [of_operand, of_scale, of_offset].into_iter().map(|result| cx.convert(result, dtype)).collect()
}

/// Also returns the number of terms in each sum.
fn sum_by_feature(cx: &mut OpContext, value: ValueId) -> Result<(ValueId, Size)> {
    let (axis, shape) = (cx.axis("feature_index", value)?, cx.shape(value));
    let others = other_axes(&[axis], shape.len());
    Ok((cx.reduce_axes(ReduceOp::Sum, value, &others)?, others.iter().map(|&other| shape[other]).product()))
}

fn mean_by_feature(cx: &mut OpContext, value: ValueId) -> Result<ValueId> {
    let (sums, count) = sum_by_feature(cx, value)?;
    cx.elementwise([sums], |[sum]| sum / count)
}

/// A vector, in at least 32 bits, laid along the feature dimension of `operand`.
fn along_features(cx: &mut OpContext, vector: ValueId, operand: ValueId) -> Result<ValueId> {
    let (axis, shape) = (cx.axis("feature_index", operand)?, cx.shape(operand));
    ensure!(
        cx.may_agree(cx.shape(vector), [shape[axis]]),
        "expected {} features, found a {}",
        shape[axis],
        cx.ty(vector)
    );
    let wide = cx.elementwise([vector], |[x]| widen(x))?;
    cx.unsqueeze(wide, &[axis], shape.len())
}

fn normalize(cx: &mut OpContext, operand: ValueId, vectors: [ValueId; 4]) -> Result<ValueId> {
    let epsilon: f64 = cx.get("epsilon")?;
    let [scale, offset, mean, variance] = vectors.map(|vector| along_features(cx, vector, operand));
    let reciprocal = cx.elementwise([variance?], |[variance]| (variance + epsilon).unary(UnaryOp::Rsqrt))?;
    // The two factors stay apart, since their product could overflow or vanish where the result does not.
    cx.elementwise([operand, mean?, reciprocal, scale?, offset?], |[x, mean, reciprocal, scale, offset]| {
        ((widen(x) - mean) * reciprocal * scale + offset).convert(x.dtype())
    })
}
