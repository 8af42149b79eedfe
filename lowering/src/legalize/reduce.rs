//! Reductions along an axis.

use tosa_aot_ir::graph::{NanMode, ReduceOp};
use tosa_aot_ir::linalg::{Affine, Expr};
use tosa_aot_ir::scalar::BinaryOp;
use tosa_aot_ir::{DType, Scalar, Size, ValueType};

use super::arithmetic::wide;
use super::builder::{FunctionBuilder, View};
use super::draft::Draft;

/// The largest finite `F8E4M3`, a type that has no infinity.
const F8E4M3_MAX: f64 = 448.0;

pub(super) fn reduce(builder: &mut FunctionBuilder, op: ReduceOp, axis: usize, input: &View) -> View {
    let (draft, index) = along(builder, axis, input);
    if op == ReduceOp::PlainSum {
        draft.keep_sums_plain();
    }
    builder.emit(&draft, combine(&draft, op, draft.load(input, index)))
}

/// Finds the maximum, then the least position that holds it.
pub(super) fn argmax(
    builder: &mut FunctionBuilder,
    axis: usize,
    nan_mode: NanMode,
    input: &View,
    ty: &ValueType,
) -> View {
    let maximum = reduce(builder, ReduceOp::Max(nan_mode), axis, input);
    let (draft, index) = along(builder, axis, input);
    let (element, maximum) = (draft.load(input, index.clone()), draft.broadcast(&maximum));
    let mut found = element.eq(maximum);
    if input.dtype().is_float() {
        // Where NaNs are ignored, the maximum is one only if every element is.
        let suspect = if nan_mode == NanMode::Propagate { element } else { maximum };
        found = found | suspect.is_nan();
    }
    let last = Scalar::int(wide(ty.dtype), (input.shape()[axis].most() - 1).max(0));
    let candidate = found.select(draft.index(index[axis].clone(), last.dtype), draft.constant(last));
    let first = draft.reduce(BinaryOp::Min, last, candidate);
    let places = builder.emit(&draft, first.convert(ty.dtype));
    builder.reshape(&places, &ty.shape)
}

/// An operation that reduces `axis` to an extent of 1, and the index of the element that it visits.
fn along(builder: &FunctionBuilder, axis: usize, input: &View) -> (Draft, Vec<Affine>) {
    let mut shape = input.shape().to_vec();
    let extent = std::mem::replace(&mut shape[axis], Size::ONE);
    let draft = builder.draft(&shape);
    let mut index = draft.point();
    index[axis] = draft.reduction(extent);
    (draft, index)
}

/// Reduces `element` over the draft's reductions, to a result of the same type.
pub(super) fn combine<'a>(draft: &'a Draft, op: ReduceOp, element: Expr<'a>) -> Expr<'a> {
    let dtype = element.dtype();
    let working = match op {
        // The specification holds a product to that in `F64`, where a partial one seldom overflows.
        ReduceOp::Product if dtype.is_float() => DType::F64,
        ReduceOp::Sum | ReduceOp::PlainSum | ReduceOp::Product => wide(dtype),
        _ if dtype.is_float() => wide(dtype),
        _ => dtype,
    };
    draft.reduce(binary_op(op, working), neutral(op, working), element.convert(working)).convert(dtype)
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
        ReduceOp::Sum | ReduceOp::PlainSum => BinaryOp::Add,
    }
}

/// The element that changes no result.
pub(super) fn neutral(op: ReduceOp, dtype: DType) -> Scalar {
    if !dtype.is_float() {
        let (low, high) = dtype.integer_range();
        let value = match op {
            ReduceOp::Any | ReduceOp::Sum | ReduceOp::PlainSum => 0,
            ReduceOp::All | ReduceOp::Product => 1,
            ReduceOp::Max(_) => low,
            ReduceOp::Min(_) => high,
        };
        return Scalar::int(dtype, value as i64);
    }
    let highest = if dtype == DType::F8E4M3 { F8E4M3_MAX } else { f64::INFINITY };
    let value = match op {
        ReduceOp::Any | ReduceOp::Sum | ReduceOp::PlainSum => 0.0,
        ReduceOp::All | ReduceOp::Product => 1.0,
        ReduceOp::Max(NanMode::Ignore) | ReduceOp::Min(NanMode::Ignore) => f64::NAN,
        ReduceOp::Max(_) => -highest,
        ReduceOp::Min(_) => highest,
    };
    Scalar::float(dtype, value)
}
