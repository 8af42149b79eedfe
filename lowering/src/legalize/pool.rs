//! Average and maximum pooling.

use tosa_aot_ir::graph::{NanMode, Pool, ReduceOp};
use tosa_aot_ir::linalg::Affine;
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId, UnaryOp};
use tosa_aot_ir::{DType, TensorType};

use super::builder::{Builder, View};
use super::contraction::Centered;
use super::nest::{Nest, wide};
use super::reduce;

/// Adds the window's reductions, and returns the index of the input.
fn slide(nest: &mut Nest, pool: &Pool) -> [Affine; 4] {
    let [y, x] = [0, 1]
        .map(|axis| Affine::term(1 + axis, pool.stride[axis]) + nest.reduction(pool.kernel[axis]) + -pool.pad[axis][0]);
    [Affine::dim(0), y, x, Affine::dim(3)]
}

pub(super) fn maximum(builder: &mut Builder, pool: &Pool, nan_mode: NanMode, input: &View, ty: &TensorType) -> View {
    let op = ReduceOp::Max(nan_mode);
    let mut nest = builder.nest(&ty.shape);
    let index = slide(&mut nest, pool);
    let element = nest.load_or(input, index, reduce::neutral(op, ty.dtype));
    let result = reduce::combine(&mut nest, op, element);
    builder.emit(nest, result)
}

pub(super) fn average(builder: &mut Builder, pool: &Pool, inputs: &[View], ty: &TensorType) -> View {
    let input = Centered::new(builder, &inputs[0], &inputs[1]);
    let mut nest = builder.nest(&ty.shape);
    let index = slide(&mut nest, pool);
    let element = input.load(&mut nest, index, wide(ty.dtype));
    let sum = nest.sum(element);

    // The divisors are an operation of their own, which folds to a constant.
    let (mut divisors, count) = counts(builder, pool, inputs[0].shape(), &ty.shape);
    let result = if ty.dtype.is_float() {
        let count = divisors.convert(count, wide(ty.dtype));
        let count = nest.broadcast(&builder.emit(divisors, count));
        let mean = nest.binary(BinaryOp::Div, sum, count);
        nest.convert(mean, ty.dtype)
    } else {
        let scale = reciprocal_scale(&mut divisors, count);
        let [multiplier, shift] = builder.emit_all(divisors, scale).map(|view| nest.broadcast(&view));
        let value = nest.convert(sum, DType::I32);
        let mean = nest.add(Node::Scale { value, multiplier, shift, double_round: false }, DType::I32);
        super::rescale::quantize(&mut nest, mean, &inputs[2], ty.dtype, ty.dtype)
    };
    builder.emit(nest, result)
}

/// How many elements of each window lie inside the input, in a nest that broadcasts to the result.
fn counts(builder: &Builder, pool: &Pool, input: &[i64], output: &[i64]) -> (Nest, NodeId) {
    let extent = |axis: usize| if pool.pad[axis] == [0, 0] { 1 } else { output[1 + axis] };
    let mut nest = builder.nest(&[extent(0), extent(1), 1]);
    let [rows, columns] = [0, 1].map(|axis| {
        let start = Affine::term(axis, pool.stride[axis]) + -pool.pad[axis][0];
        let end = nest.index(start.clone() + pool.kernel[axis], DType::I32);
        let start = nest.index(start, DType::I32);
        let (end, start) = (nest.with_int(BinaryOp::Min, end, input[1 + axis]), nest.with_int(BinaryOp::Max, start, 0));
        nest.binary(BinaryOp::Sub, end, start)
    });
    let count = nest.binary(BinaryOp::Mul, rows, columns);
    (nest, count)
}

/// The specification's multiplier and shift that divide by `count`.
fn reciprocal_scale(nest: &mut Nest, count: NodeId) -> [NodeId; 2] {
    let below = nest.with_int(BinaryOp::Sub, count, 1);
    let (width, zeros) = (nest.int(DType::I32, 32), nest.unary(UnaryOp::CountLeadingZeros, below));
    let bits = nest.binary(BinaryOp::Sub, width, zeros);
    let [long_bits, long_count] = [bits, count].map(|value| nest.convert(value, DType::I64));
    let one = nest.int(DType::I64, (1 << 30) + 1);
    let numerator = nest.binary(BinaryOp::ShiftLeft, one, long_bits);
    let multiplier = nest.binary(BinaryOp::Div, numerator, long_count);
    [nest.convert(multiplier, DType::I32), nest.with_int(BinaryOp::Add, bits, 30)]
}
