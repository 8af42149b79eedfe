//! Integer scaling: `Convert(Min(Max(Add(Scale(..), zero point), low), high))`.

use tosa_aot_ir::graph::{Rescale, Rounding};
use tosa_aot_ir::{DType, ValueType};

use super::arithmetic::{as_unsigned, centered, quantize, rounded_product, scale, unsigned, wide};
use super::builder::{FunctionBuilder, View};

pub(super) fn rescale(builder: &mut FunctionBuilder, rescale: &Rescale, inputs: &[View], ty: &ValueType) -> View {
    let draft = builder.draft(&ty.shape);
    let stored = [draft.broadcast(&inputs[0]), draft.scalar(&inputs[3])];
    let [value, zero_point] = if rescale.input_unsigned { stored.map(as_unsigned) } else { stored };
    let [multiplier, shift] = [&inputs[1], &inputs[2]].map(|factor| {
        let factor = if factor.ty.elements() == 1 { draft.scalar(factor) } else { draft.broadcast(factor) };
        factor.convert(DType::I32)
    });
    let scaled = if inputs[1].dtype() == DType::I32 && wide(inputs[0].dtype()) == DType::I32 {
        scale(centered(value, zero_point, DType::I32), multiplier, shift, rescale.rounding == Rounding::Double)
    } else {
        rounded_product(centered(value, zero_point, DType::I64), multiplier, shift)
    };
    let limits = if rescale.output_unsigned { unsigned(ty.dtype) } else { ty.dtype };
    builder.emit(&draft, quantize(scaled, draft.scalar(&inputs[4]), limits, ty.dtype))
}
