//! Integer scaling: `Convert(Min(Max(Add(Scale(..), zero point), low), high))`.

use tosa_aot_ir::graph::{Rescale, Rounding};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId};
use tosa_aot_ir::{DType, TensorType};

use super::builder::{Builder, View};
use super::nest::{Nest, unsigned, wide};

pub(super) fn rescale(builder: &mut Builder, rescale: &Rescale, inputs: &[View], ty: &TensorType) -> View {
    let mut nest = builder.nest(&ty.shape);
    let mut stored = [nest.broadcast(&inputs[0]), nest.scalar(&inputs[3])];
    if rescale.input_unsigned {
        stored = stored.map(|value| nest.unsigned(value));
    }
    let [multiplier, shift] = [&inputs[1], &inputs[2]].map(|factor| {
        let factor = if factor.ty.elements() == 1 { nest.scalar(factor) } else { nest.broadcast(factor) };
        nest.convert_int(factor, DType::I32)
    });
    let scaled = if inputs[1].dtype() == DType::I32 && wide(inputs[0].dtype()) == DType::I32 {
        let value = nest.centered(stored[0], stored[1], DType::I32);
        let double_round = rescale.rounding == Rounding::Double;
        nest.add(Node::Scale { value, multiplier, shift, double_round }, DType::I32)
    } else {
        let value = nest.centered(stored[0], stored[1], DType::I64);
        rounded_product(&mut nest, value, multiplier, shift)
    };
    let limits = if rescale.output_unsigned { unsigned(ty.dtype) } else { ty.dtype };
    let result = quantize(&mut nest, scaled, &inputs[4], limits, ty.dtype);
    builder.emit(nest, result)
}

/// Adds a zero point to an `I32` and clamps it to the range of `limits`, whose signedness the zero point takes.
pub(super) fn quantize(nest: &mut Nest, value: NodeId, zero_point: &View, limits: DType, dtype: DType) -> NodeId {
    let zero_point = nest.scalar(zero_point);
    let zero_point = if limits.is_unsigned() { nest.unsigned(zero_point) } else { zero_point };
    let zero_point = nest.convert_int(zero_point, DType::I32);
    let value = nest.binary(BinaryOp::Add, value, zero_point);
    nest.saturate(value, limits, dtype)
}

/// `a * b / 2^shift` as an `I32`, formed in 64 bits and rounded half up.
pub(super) fn rounded_product(nest: &mut Nest, a: NodeId, b: NodeId, shift: NodeId) -> NodeId {
    let [a, b, shift] = [a, b, shift].map(|value| nest.convert_int(value, DType::I64));
    let half = match nest.as_const(shift) {
        Some(shift) => nest.int(DType::I64, (1u64.wrapping_shl(shift.bits as u32) >> 1) as i64),
        None => {
            let (one, shift) = (nest.int(DType::U64, 1), nest.unsigned(shift));
            let unit = nest.binary(BinaryOp::ShiftLeft, one, shift);
            let half = nest.with_int(BinaryOp::ShiftRight, unit, 1);
            nest.bitcast(half, DType::I64)
        }
    };
    let product = nest.binary(BinaryOp::Mul, a, b);
    let rounded = nest.binary(BinaryOp::Add, product, half);
    let result = nest.binary(BinaryOp::ShiftRight, rounded, shift);
    nest.convert(result, DType::I32)
}
