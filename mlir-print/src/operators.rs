//! The attributes and the shape operands of each operator, as MLIR writes them.

use itertools::Itertools;
use tosa_aot_ir::graph::{NanMode, Op, Pool, ReduceOp, ResizeMode, Rounding};
use tosa_aot_ir::{DType, TensorType};

use crate::literal::Literal;

pub fn changes_only_sign(from: &TensorType, to: &TensorType) -> bool {
    from.dtype != to.dtype && from.dtype.differs_only_in_sign(to.dtype)
}

/// The operands of type `!tosa.shape`, which come right after the first.
pub fn shapes(op: &Op, result: &TensorType) -> Vec<Vec<i64>> {
    match op {
        Op::Pad { padding } => vec![padding.concat()],
        Op::Reshape => vec![result.shape.clone()],
        Op::Slice { start } => vec![start.clone(), result.shape.clone()],
        Op::Tile { multiples } => vec![multiples.clone()],
        Op::Resize(resize) => {
            let scale = resize.numerator.into_iter().interleave(resize.denominator).collect();
            vec![scale, resize.offset.into(), resize.border.into()]
        }
        _ => Vec::new(),
    }
}

/// What stands between the braces. `second` is the type of the second input.
pub fn attributes(op: &Op, second: Option<&TensorType>) -> String {
    let axis = |axis: &usize| format!("axis = {axis} : i32");
    let array = |name: &str, values: &[i64]| format!("{name} = array<i64: {}>", values.iter().format(", "));
    let nan = |mode: &NanMode| format!("nan_mode = {}", if *mode == NanMode::Ignore { "IGNORE" } else { "PROPAGATE" });
    let window = |pool: &Pool| {
        [array("kernel", &pool.kernel), array("pad", pool.pad.as_flattened()), array("stride", &pool.stride)].join(", ")
    };
    match op {
        Op::ArgMax { axis: along, nan_mode }
        | Op::Reduce { op: ReduceOp::Max(nan_mode) | ReduceOp::Min(nan_mode), axis: along } => {
            format!("{}, {}", axis(along), nan(nan_mode))
        }
        Op::Reduce { axis: along, .. } | Op::Concat { axis: along } | Op::Reverse { axis: along } => axis(along),
        Op::AvgPool2d { pool, accumulator } => format!("acc_type = {accumulator}, {}", window(pool)),
        Op::MaxPool2d { pool, nan_mode } => format!("{}, {}", window(pool), nan(nan_mode)),
        _ if let Some(convolution) = op.convolution() => {
            let (pad, stride) = (convolution.pad.as_flattened(), array("stride", &convolution.stride));
            let reach = match op {
                Op::TransposeConv2d(_) => array("out_pad", pad),
                _ => format!("{}, {}", array("dilation", &convolution.dilation), array("pad", pad)),
            };
            format!(
                "acc_type = {}, {reach}, {stride}, local_bound = {}",
                convolution.accumulator, convolution.local_bound
            )
        }
        Op::Fft2d { inverse, local_bound } => format!("inverse = {inverse}, local_bound = {local_bound}"),
        Op::Rfft2d { local_bound } => format!("local_bound = {local_bound}"),
        &Op::Clamp { min, max, ref nan_mode } => {
            format!(
                "min_val = {} : {}, max_val = {} : {}, {}",
                Literal(min),
                min.dtype,
                Literal(max),
                max.dtype,
                nan(nan_mode)
            )
        }
        Op::ArithmeticRightShift { round } => format!("round = {round}"),
        Op::Maximum(nan_mode) | Op::Minimum(nan_mode) => nan(nan_mode),
        Op::Transpose { permutation } => format!("perms = array<i32: {}>", permutation.iter().format(", ")),
        Op::Resize(resize) => {
            format!("mode = {}", if resize.mode == ResizeMode::Bilinear { "BILINEAR" } else { "NEAREST_NEIGHBOR" })
        }
        Op::Rescale(rescale) => format!(
            "scale32 = {}, rounding_mode = {}_ROUND, per_channel = {}, input_unsigned = {}, output_unsigned = {}",
            second.is_some_and(|multiplier| multiplier.dtype == DType::I32),
            match rescale.rounding {
                Rounding::Single => "SINGLE",
                Rounding::Inexact => "INEXACT",
                Rounding::Double => "DOUBLE",
            },
            second.is_some_and(|multiplier| multiplier.elements() != 1),
            rescale.input_unsigned,
            rescale.output_unsigned,
        ),
        _ => String::new(),
    }
}
