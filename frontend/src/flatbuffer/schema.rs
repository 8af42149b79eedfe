//! The numbers that TOSA's serialization schema gives to fields, types and operators, from version 1.0 on.

use tosa_aot_ir::DType;

use crate::tree::Type;

pub mod graph {
    pub const VERSION: usize = 0;
    pub const REGIONS: usize = 1;
}

pub mod version {
    pub const MAJOR: usize = 0;
    pub const MINOR: usize = 1;
}

pub mod region {
    pub const NAME: usize = 0;
    pub const BLOCKS: usize = 1;
}

pub mod block {
    pub const NAME: usize = 0;
    pub const OPERATORS: usize = 1;
    pub const TENSORS: usize = 2;
    pub const INPUTS: usize = 3;
    pub const OUTPUTS: usize = 4;
    pub const SHAPES: usize = 5;
}

pub mod operator {
    pub const CODE: usize = 0;
    pub const ATTRIBUTES: usize = 2;
    pub const INPUTS: usize = 3;
    pub const OUTPUTS: usize = 4;
}

pub mod tensor {
    pub const NAME: usize = 0;
    pub const SHAPE: usize = 1;
    pub const TYPE: usize = 2;
    pub const DATA: usize = 3;
    pub const IS_VARIABLE: usize = 4;
    pub const IS_UNRANKED: usize = 5;
    pub const VARIABLE_NAME: usize = 6;
    pub const DATA_OFFSET: usize = 7;
    pub const DATA_SIZE: usize = 8;
    pub const SCALE_TYPE: usize = 9;
}

pub mod shape {
    pub const NAME: usize = 0;
    pub const RANK: usize = 1;
    pub const DATA: usize = 2;
}

pub fn element_type(code: u64) -> Type {
    use DType::*;
    let dtype = match code {
        1..=9 => [Bool, I4, I8, I16, I32, I48, F32, F16, BF16][code as usize - 1],
        11 => F8E4M3,
        12 => F8E5M2,
        10 | 17 => I64,
        _ => return Type::Other(format!("element type {code} of the flatbuffer schema").into()),
    };
    Type::Element(dtype.into())
}

/// From code 1 on.
const OPERATORS: &str = "\
    argmax avg_pool2d conv2d conv3d depthwise_conv2d fft2d matmul max_pool2d rfft2d transpose_conv2d clamp erf sigmoid \
    tanh add arithmetic_right_shift bitwise_and bitwise_or bitwise_xor intdiv logical_and logical_left_shift \
    logical_right_shift logical_or logical_xor maximum minimum mul pow sub table abs bitwise_not ceil clz cos exp \
    floor log logical_not negate reciprocal rsqrt sin select equal greater greater_equal reduce_all reduce_any \
    reduce_max reduce_min reduce_product reduce_sum concat pad reshape reverse slice tile transpose gather scatter \
    resize cast rescale const identity custom cond_if while_loop variable variable_write variable_read const_shape \
    matmul_t_block_scaled cast_from_block_scaled cast_to_block_scaled dim concat_shape add_shape sub_shape mul_shape \
    slice_shape exp2_shape log2_ceil_shape log2_floor_shape max_shape min_shape mod_shape div_ceil_shape \
    div_floor_shape assert_equal_shape conv2d_block_scaled max_pool2d_adaptive avg_pool2d_adaptive \
    reshape_block_scaled row_gather_block_scaled row_gather matmul_t argmin";

pub fn mnemonic(code: u64) -> Option<&'static str> {
    OPERATORS.split(' ').nth((code as usize).checked_sub(1)?)
}

#[derive(Clone, Copy)]
pub enum Kind {
    Integer,
    Flag,
    Integers,
    Type,
    /// The cases from 1 on.
    Choice(&'static [&'static str]),
    /// The bytes of one element of the input's type.
    Element,
    Name,
    /// The name of a region.
    Graph,
}

/// The fields of an operator's table of attributes, in order.
pub fn attributes(mnemonic: &str) -> &'static [(&'static str, Kind)] {
    use Kind::*;
    const AXIS: (&str, Kind) = ("axis", Integer);
    const NAN_MODE: (&str, Kind) = ("nan_mode", Choice(&["PROPAGATE", "IGNORE"]));
    const ROUNDING: (&str, Kind) = ("rounding_mode", Choice(&["SINGLE_ROUND", "INEXACT_ROUND", "DOUBLE_ROUND"]));
    const KERNEL: (&str, Kind) = ("kernel", Integers);
    const STRIDE: (&str, Kind) = ("stride", Integers);
    const PAD: (&str, Kind) = ("pad", Integers);
    const LOCAL_BOUND: (&str, Kind) = ("local_bound", Flag);
    const ACC_TYPE: (&str, Kind) = ("acc_type", Type);
    match mnemonic {
        "argmax" | "reduce_max" | "reduce_min" => &[AXIS, NAN_MODE],
        "concat" | "dim" | "reduce_all" | "reduce_any" | "reduce_product" | "reduce_sum" | "reverse" => &[AXIS],
        "arithmetic_right_shift" => &[("round", Flag)],
        "assert_equal_shape" => &[("allow_broadcast", Flag)],
        "avg_pool2d" => &[KERNEL, STRIDE, PAD, ACC_TYPE],
        "cast" => &[("input_unsigned", Flag)],
        "clamp" => &[("min_val", Element), ("max_val", Element), NAN_MODE],
        "cond_if" | "while_loop" => &[("first", Graph), ("second", Graph)],
        "conv2d" | "conv3d" | "depthwise_conv2d" => &[PAD, STRIDE, ("dilation", Integers), LOCAL_BOUND, ACC_TYPE],
        "custom" => &[("operator_name", Name)],
        "fft2d" => &[("inverse", Flag), LOCAL_BOUND],
        "max_pool2d" => &[KERNEL, STRIDE, PAD, NAN_MODE],
        "maximum" | "minimum" => &[NAN_MODE],
        "rescale" => {
            &[("scale32", Flag), ROUNDING, ("per_channel", Flag), ("input_unsigned", Flag), ("output_unsigned", Flag)]
        }
        "resize" => &[("mode", Choice(&["NEAREST_NEIGHBOR", "BILINEAR"]))],
        "rfft2d" => &[LOCAL_BOUND],
        "transpose" => &[("perms", Integers)],
        "transpose_conv2d" => &[("out_pad", Integers), STRIDE, LOCAL_BOUND, ACC_TYPE],
        _ => &[],
    }
}
