//! Batch normalization, which PyTorch/XLA also writes for layer and group normalization.

use tosa_aot_ir::ensure;
use tosa_aot_ir::graph::{ReduceOp, ValueId};
use tosa_aot_ir::scalar::UnaryOp;

use super::elementwise::Domain;
use super::reduce::reduce_axes;
use super::site::{Site, other_axes};
use crate::error::Result;

pub fn inference(site: &mut Site) -> Result<ValueId> {
    let [operand, scale, offset, mean, variance] = site.operands()?;
    Domain::Float.check(site, site.operands)?;
    normalize(site, operand, [scale, offset, mean, variance])
}

pub fn training(site: &mut Site) -> Result<Vec<ValueId>> {
    let [operand, scale, offset] = site.operands()?;
    Domain::Float.check(site, site.operands)?;
    let wide = site.compute([operand], |[x]| x.wide())?;
    let mean = mean_by_feature(site, wide)?;
    let center = along_features(site, mean, operand)?;
    let squares = site.compute([wide, center], |[x, center]| (x - center) * (x - center))?;
    let variance = mean_by_feature(site, squares)?;
    let (result, dtype) = (normalize(site, operand, [scale, offset, mean, variance])?, site.dtype(operand));
    Ok(vec![result, site.convert(mean, dtype)?, site.convert(variance, dtype)?])
}

fn mean_by_feature(site: &mut Site, value: ValueId) -> Result<ValueId> {
    let (axis, shape) = (site.axis("feature_index", value)?, site.shape(value));
    let others = other_axes(&[axis], shape.len());
    let sums = reduce_axes(site, ReduceOp::Sum, value, &others)?;
    let sums = site.reshape(sums, [shape[axis]])?;
    site.compute([sums], |[sum]| sum / others.iter().map(|&other| shape[other]).product::<i64>())
}

/// A vector, in at least 32 bits, laid along the feature dimension of `operand`.
fn along_features(site: &mut Site, vector: ValueId, operand: ValueId) -> Result<ValueId> {
    let (axis, shape) = (site.axis("feature_index", operand)?, site.shape(operand));
    ensure!(site.shape(vector) == [shape[axis]], "expected {} features, found a {}", shape[axis], site.ty(vector));
    let wide = site.compute([vector], |[x]| x.wide())?;
    site.place(wide, &[axis], shape.len())
}

fn normalize(site: &mut Site, operand: ValueId, vectors: [ValueId; 4]) -> Result<ValueId> {
    let epsilon: f64 = site.attributes().get("epsilon")?;
    let [scale, offset, mean, variance] = vectors.map(|vector| along_features(site, vector, operand));
    let factor =
        site.compute([scale?, variance?], |[scale, variance]| scale * (variance + epsilon).unary(UnaryOp::Rsqrt))?;
    site.compute([operand, mean?, factor, offset?], |[x, mean, factor, offset]| {
        ((x.wide() - mean) * factor + offset).convert(x.dtype())
    })
}
