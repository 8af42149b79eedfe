//! The attributes and the shape operands of each operator, as MLIR writes them.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{NanMode, Op, Pool, ReduceOp, ResizeMode, Rounding};
use tosa_aot_ir::size::fixed_shape;
use tosa_aot_ir::{DType, Size, ValueType};

use crate::literal::Literal;

pub fn changes_only_sign(from: &ValueType, to: &ValueType) -> bool {
    from.dtype != to.dtype && from.dtype.differs_only_in_sign(to.dtype)
}

/// The operands of type `!tosa.shape`, which come right after the first. `None` if no constants will do.
///
/// MLIR reads -1 as what a reshape leaves over, and as a slice to the end.
pub fn shapes(op: &Op, input: &ValueType, result: &ValueType) -> Option<Vec<Vec<i64>>> {
    Some(match op {
        Op::Pad { padding } => vec![fixed_shape(padding.as_flattened())?],
        Op::Reshape => {
            let shape = result.shape.iter().map(|extent| extent.as_fixed().unwrap_or(-1)).collect_vec();
            (shape.iter().filter(|&&extent| extent == -1).count() <= 1).then_some(vec![shape])?
        }
        Op::Slice { start } => {
            let size = |(start, size, extent): (&Size, &Size, &Size)| {
                size.as_fixed().or((start + size == *extent).then_some(-1))
            };
            vec![fixed_shape(start)?, izip!(start, &result.shape, &input.shape).map(size).collect::<Option<_>>()?]
        }
        Op::Tile { multiples } => vec![fixed_shape(multiples)?],
        Op::Resize(resize) => {
            let scale = resize.numerator.into_iter().interleave(resize.denominator).collect();
            vec![scale, resize.offset.into(), resize.border.into()]
        }
        _ => Vec::new(),
    })
}

/// Whether a stride may leave a remainder of an extent that varies, which TOSA does not allow.
pub fn strides_over_varying(op: &Op, input: &ValueType) -> bool {
    let strides = match op {
        Op::Conv2d(it) | Op::Conv3d(it) | Op::DepthwiseConv2d(it) => &it.stride[..],
        Op::AvgPool2d { pool, .. } | Op::MaxPool2d { pool, .. } => &pool.stride,
        Op::Resize(resize) => &resize.denominator,
        _ => return false,
    };
    strides.iter().zip(&input.shape[1..]).any(|(&stride, extent)| stride > 1 && extent.varies())
}

/// What stands between the braces. `second` is the type of the second input.
pub fn attributes(op: &Op, second: Option<&ValueType>) -> String {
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
