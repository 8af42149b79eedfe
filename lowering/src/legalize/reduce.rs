//! Reductions along an axis.

use tosa_aot_ir::graph::{NanMode, ReduceOp};
use tosa_aot_ir::linalg::Affine;
use tosa_aot_ir::scalar::{BinaryOp, Comparison, NodeId};
use tosa_aot_ir::{DType, Scalar, TensorType};

use super::builder::{Builder, View};
use super::nest::{Nest, wide};

/// The largest finite `F8E4M3`, a type that has no infinity.
const F8E4M3_MAX: f64 = 448.0;

pub(super) fn reduce(builder: &mut Builder, op: ReduceOp, axis: usize, input: &View) -> View {
    let (mut nest, element, _) = along(builder, axis, input);
    let result = combine(&mut nest, op, element);
    builder.emit(nest, result)
}

/// Finds the maximum, then the least position that holds it.
pub(super) fn argmax(builder: &mut Builder, axis: usize, nan_mode: NanMode, input: &View, ty: &TensorType) -> View {
    let maximum = reduce(builder, ReduceOp::Max(nan_mode), axis, input);
    let (mut nest, element, position) = along(builder, axis, input);
    let maximum = nest.broadcast(&maximum);
    let mut found = nest.compare(Comparison::Equal, element, maximum);
    if input.dtype().is_float() {
        // Where NaNs are ignored, the maximum is one only if every element is.
        let suspect = if nan_mode == NanMode::Propagate { element } else { maximum };
        let is_nan = nest.compare(Comparison::NotEqual, suspect, suspect);
        found = nest.binary(BinaryOp::Or, found, is_nan);
    }
    let last = Scalar::int(wide(ty.dtype), (input.shape()[axis] - 1).max(0));
    let (position, otherwise) = (nest.index(position, last.dtype), nest.constant(last));
    let candidate = nest.select(found, position, otherwise);
    let first = nest.reduce(BinaryOp::Min, last, candidate);
    let result = nest.convert(first, ty.dtype);
    builder.emit(nest, result).reshaped(ty.shape.clone())
}

/// A nest that reduces `axis` to an extent of 1, the element that it visits, and that element's place along `axis`.
fn along(builder: &Builder, axis: usize, input: &View) -> (Nest, NodeId, Affine) {
    let mut shape = input.shape().to_vec();
    let extent = std::mem::replace(&mut shape[axis], 1);
    let mut nest = builder.nest(&shape);
    let (mut index, position) = (nest.point(), nest.reduction(extent));
    index[axis] = position.clone();
    let element = nest.load(input, index);
    (nest, element, position)
}

/// Reduces `element` over the nest's reductions, to a result of the same type.
pub(super) fn combine(nest: &mut Nest, op: ReduceOp, element: NodeId) -> NodeId {
    let dtype = nest.dtype(element);
    let widened = dtype.is_float() || matches!(op, ReduceOp::Sum | ReduceOp::Product);
    let working = if widened { wide(dtype) } else { dtype };
    let term = nest.convert(element, working);
    let result = nest.reduce(binary_op(op, working), neutral(op, working), term);
    nest.convert(result, dtype)
}

pub(super) fn binary_op(op: ReduceOp, dtype: DType) -> BinaryOp {
    match op {
        ReduceOp::All => BinaryOp::And,
        ReduceOp::Any => BinaryOp::Or,
        ReduceOp::Max(NanMode::Ignore) if dtype.is_float() => BinaryOp::MaxNumber,
        ReduceOp::Min(NanMode::Ignore) if dtype.is_float() => BinaryOp::MinNumber,
        ReduceOp::Max(_) => BinaryOp::Max,
        ReduceOp::Min(_) => BinaryOp::Min,
        ReduceOp::Product => BinaryOp::Mul,
        ReduceOp::Sum => BinaryOp::Add,
    }
}

/// The element that changes no result.
pub(super) fn neutral(op: ReduceOp, dtype: DType) -> Scalar {
    if !dtype.is_float() {
        let (low, high) = dtype.integer_range();
        let value = match op {
            ReduceOp::Any | ReduceOp::Sum => 0,
            ReduceOp::All | ReduceOp::Product => 1,
            ReduceOp::Max(_) => low,
            ReduceOp::Min(_) => high,
        };
        return Scalar::int(dtype, value as i64);
    }
    let highest = if dtype == DType::F8E4M3 { F8E4M3_MAX } else { f64::INFINITY };
    let value = match op {
        ReduceOp::Any | ReduceOp::Sum => 0.0,
        ReduceOp::All | ReduceOp::Product => 1.0,
        ReduceOp::Max(NanMode::Ignore) | ReduceOp::Min(NanMode::Ignore) => f64::NAN,
        ReduceOp::Max(_) => -highest,
        ReduceOp::Min(_) => highest,
    };
    Scalar::float(dtype, value)
}
