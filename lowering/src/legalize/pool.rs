//! Average and maximum pooling.

use tosa_aot_ir::graph::{NanMode, Pool, ReduceOp, Window};
use tosa_aot_ir::linalg::{Affine, Expr};
use tosa_aot_ir::scalar::UnaryOp;
use tosa_aot_ir::{DType, Scalar, Size, ValueType, shape};

use super::arithmetic::{quantize, scale, wide};
use super::builder::{FunctionBuilder, View};
use super::contraction::Centered;
use super::draft::Draft;
use super::reduce;

/// A pool along the rows with the shape of its result, and one down the columns, if those two are faster.
fn separated(pool: &Pool, input: &View, ty: &ValueType) -> Option<(Pool, Vec<Size>, Pool)> {
    let rows = input.shape()[1];
    let [first, second] = [0, 1].map(|skipped| {
        let mut own = *pool;
        (own.kernel[skipped], own.stride[skipped], own.pad[skipped]) = (1, 1, [0, 0]);
        own
    });
    Window::gains_by_rows(pool.kernel, rows, ty.shape[1])
        .then(|| (first, vec![ty.shape[0], rows, ty.shape[2], ty.shape[3]], second))
}

/// Adds the window's reductions, and returns the index of the input.
fn slide(draft: &Draft, pool: &Pool) -> [Affine; 4] {
    let [y, x] = [0, 1].map(|axis| {
        Affine::nth(1 + axis) * pool.stride[axis] + draft.reduction(pool.kernel[axis]) + -pool.pad[axis][0]
    });
    [Affine::nth(0), y, x, Affine::nth(3)]
}

pub(super) fn maximum(
    builder: &mut FunctionBuilder,
    pool: &Pool,
    nan_mode: NanMode,
    input: &View,
    ty: &ValueType,
) -> View {
    if let Some((across, shape, down)) = separated(pool, input, ty) {
        let rows = maximum(builder, &across, nan_mode, input, &ValueType::new(ty.dtype, shape));
        return maximum(builder, &down, nan_mode, &rows, ty);
    }
    let op = ReduceOp::Max(nan_mode);
    let draft = builder.draft(&ty.shape);
    let index = slide(&draft, pool);
    let element = draft.load_or(input, index, reduce::neutral(op, ty.dtype));
    let result = reduce::combine(&draft, op, element);
    builder.emit(&draft, result)
}

pub(super) fn average(builder: &mut FunctionBuilder, pool: &Pool, inputs: &[View], ty: &ValueType) -> View {
    let input = Centered::new(builder, &inputs[0], &inputs[1]);
    let draft = builder.draft(&ty.shape);
    let element = match separated(pool, &input.view, ty) {
        Some((across, shape, down)) => {
            let rows = builder.draft(&shape);
            let element = input.load(&rows, slide(&rows, &across), wide(ty.dtype));
            let sums = builder.emit(&rows, rows.sum(element));
            draft.load_or(&sums, slide(&draft, &down), Scalar::zero(sums.dtype()))
        }
        None => input.load(&draft, slide(&draft, pool), wide(ty.dtype)),
    };
    let sum = draft.sum(element);

    // The divisors are an operation of their own, which folds to a constant.
    let extent = |axis: usize| if pool.pad[axis] == [0, 0] { Size::ONE } else { ty.shape[1 + axis] };
    let divisors = builder.draft(shape![extent(0), extent(1), 1]);
    let count = count_inside(&divisors, pool, inputs[0].shape());
    let result = if ty.dtype.is_float() {
        let count = builder.emit(&divisors, count.convert(wide(ty.dtype)));
        (sum / draft.broadcast(&count)).convert(ty.dtype)
    } else {
        let [multiplier, shift] =
            builder.emit_all(&divisors, reciprocal_scale(count)).map(|view| draft.broadcast(&view));
        let mean = scale(sum.convert(DType::I32), multiplier, shift, false);
        quantize(mean, draft.scalar(&inputs[2]), ty.dtype, ty.dtype)
    };
    builder.emit(&draft, result)
}

/// How many elements of a window lie inside the input. The first two dimensions of `draft` place the window.
fn count_inside<'a>(draft: &'a Draft, pool: &Pool, input: &[Size]) -> Expr<'a> {
    let [rows, columns] = [0, 1].map(|axis| {
        let start = Affine::nth(axis) * pool.stride[axis] + -pool.pad[axis][0];
        let end = draft.index(start.clone() + pool.kernel[axis], DType::I32);
        // With no padding each window is whole, and one that stands for them all needs no size.
        let end = if pool.pad[axis] == [0, 0] { end } else { end.min(input[1 + axis]) };
        end - draft.index(start, DType::I32).max(0)
    });
    rows * columns
}

/// The specification's multiplier and shift that divide by `count`.
fn reciprocal_scale(count: Expr) -> [Expr; 2] {
    let bits = count.lift(32) - (count - 1).unary(UnaryOp::CountLeadingZeros);
    let [long_bits, long_count] = [bits, count].map(|value| value.convert(DType::I64));
    let multiplier = (long_bits.lift((1 << 30) + 1) << long_bits) / long_count;
    [multiplier.convert(DType::I32), bits + 30]
}
