//! The element types that TOSA 1.0 lists for each operator, and the profile or extension that has each.

use std::fmt;

use crate::DType::{self, BF16, Bool, F8E4M3, F8E5M2, F16, F32, I4, I8, I16, I32, I48};

/// The types of some operators that share them.
#[derive(Clone, Copy, Debug)]
pub struct TypeSupport {
    /// Without the `tosa.`.
    pub operators: &'static [&'static str],
    /// What each type of a row is the type of.
    pub roles: &'static [Role],
    /// Types, and what offers them, such as `PRO-INT` or `EXT-BF16`.
    pub rows: &'static [(&'static [DType], &'static str)],
}

/// A place in an operator that has an element type.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    Input,
    Weight,
    Indices,
    Accumulator,
    Output,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Role::Input => "input",
            Role::Weight => "weight",
            Role::Indices => "indices",
            Role::Accumulator => "accumulator",
            Role::Output => "output",
        })
    }
}

const INT: &str = "PRO-INT";
const FP: &str = "PRO-FP";
const BOTH: &str = "PRO-INT or PRO-FP";
const INT4: &str = "EXT-INT4";
const INT16: &str = "EXT-INT16";
const BRAIN: &str = "EXT-BF16";
const E4M3: &str = "EXT-FP8E4M3";
const E5M2: &str = "EXT-FP8E5M2";
const BRAIN_E4M3: &str = "EXT-BF16 and EXT-FP8E4M3";
const BRAIN_E5M2: &str = "EXT-BF16 and EXT-FP8E5M2";

macro_rules! table {
    ($($($operator:literal)+ ($($role:ident),*) { $($($dtype:ident)* => $offer:expr,)+ })+) => {
        &[$(TypeSupport { operators: &[$($operator),+], roles: &[$(Role::$role),*], rows: &[$((&[$($dtype),*], $offer)),+] }),+]
    };
}

/// Every operator of TOSA 1.0 but `custom`.
pub const SUPPORT: &[TypeSupport] = table! {
    "argmax" (Input, Output) {
        I8 I32 => INT, I16 I32 => INT16, F8E4M3 I32 => E4M3, F8E5M2 I32 => E5M2,
        F16 I32 => FP, BF16 I32 => BRAIN, F32 I32 => FP,
    }
    "avg_pool2d" (Input, Accumulator) {
        I8 I32 => INT, I16 I32 => INT16, F8E4M3 F16 => E4M3, F8E5M2 F16 => E5M2,
        F16 F16 => FP, F16 F32 => FP, BF16 F32 => BRAIN, F32 F32 => FP,
    }
    "conv2d" "conv3d" "depthwise_conv2d" "transpose_conv2d" (Input, Weight, Output, Accumulator) {
        I8 I8 I32 I32 => INT, I8 I4 I32 I32 => INT4, I16 I8 I48 I48 => INT16,
        F8E4M3 F8E4M3 F16 F16 => E4M3, F8E5M2 F8E5M2 F16 F16 => E5M2,
        F16 F16 F16 F16 => FP, F16 F16 F16 F32 => FP, BF16 BF16 BF16 F32 => BRAIN, F32 F32 F32 F32 => FP,
    }
    "fft2d" "rfft2d" (Input) { F32 => "EXT-FFT", }
    "matmul" (Input, Output) {
        I8 I32 => INT, I16 I48 => INT16, F8E4M3 F16 => E4M3, F8E5M2 F16 => E5M2,
        F16 F16 => FP, F16 F32 => FP, BF16 F32 => BRAIN, F32 F32 => FP,
    }
    "max_pool2d" (Input) {
        I8 => INT, I16 => INT16, F8E4M3 => E4M3, F8E5M2 => E5M2, F16 => FP, BF16 => BRAIN, F32 => FP,
    }
    "clamp" (Input) { I8 => INT, I16 => INT16, F16 => FP, BF16 => BRAIN, F32 => FP, }
    "erf" "sigmoid" "tanh" "pow" "ceil" "cos" "exp" "floor" "log" "reciprocal" "rsqrt" "sin" "reduce_product" (Input) {
        F16 => FP, BF16 => BRAIN, F32 => FP,
    }
    "add" "sub" (Input) { I32 => BOTH, F16 => FP, BF16 => BRAIN, F32 => FP, }
    "arithmetic_right_shift" "bitwise_and" "bitwise_or" "bitwise_xor" "bitwise_not" (Input) {
        I8 => INT, I16 => INT, I32 => INT,
    }
    "intdiv" (Input) { I32 => BOTH, }
    "logical_and" "logical_or" "logical_xor" "logical_not" "reduce_all" "reduce_any" (Input) { Bool => BOTH, }
    "logical_left_shift" "logical_right_shift" (Input) { I8 => BOTH, I16 => BOTH, I32 => BOTH, }
    "maximum" "minimum" "abs" "equal" "greater" "greater_equal" "reduce_sum" (Input) {
        I32 => INT, F16 => FP, BF16 => BRAIN, F32 => FP,
    }
    "mul" (Input, Output) {
        I8 I32 => INT, I16 I32 => INT, I32 I32 => BOTH, F16 F16 => FP, BF16 BF16 => BRAIN, F32 F32 => FP,
    }
    "table" (Input, Output) { I8 I8 => INT, I16 I32 => INT16, }
    "clz" (Input) { I32 => INT, }
    "negate" "reduce_max" "reduce_min" (Input) {
        I8 => INT, I16 => INT, I32 => INT, F16 => FP, BF16 => BRAIN, F32 => FP,
    }
    "select" (Output) { Bool => BOTH, I8 => INT, I16 => INT, I32 => INT, F16 => FP, BF16 => BRAIN, F32 => FP, }
    "concat" (Input) {
        Bool => BOTH, I8 => INT, I16 => INT16, I32 => INT,
        F8E4M3 => E4M3, F8E5M2 => E5M2, F16 => FP, BF16 => BRAIN, F32 => FP,
    }
    "pad" "reshape" "reverse" "slice" "tile" "transpose" (Input) {
        Bool => BOTH, I8 => INT, I16 => INT, I32 => INT,
        F8E4M3 => E4M3, F8E5M2 => E5M2, F16 => FP, BF16 => BRAIN, F32 => FP,
    }
    "gather" "scatter" (Input, Indices) {
        I8 I32 => INT, I16 I32 => INT, I32 I32 => INT, F8E4M3 I32 => E4M3, F8E5M2 I32 => E5M2,
        F16 I32 => FP, BF16 I32 => BRAIN, F32 I32 => FP,
    }
    "resize" (Input, Output) {
        I8 I32 => INT, I8 I8 => INT, I16 I48 => INT16, I16 I16 => INT16,
        F16 F16 => FP, BF16 BF16 => BRAIN, F32 F32 => FP,
    }
    "cast" (Input, Output) {
        Bool I8 => INT, Bool I16 => INT, Bool I32 => INT,
        I8 Bool => INT, I8 I16 => INT, I8 I32 => INT, I8 F16 => FP, I8 BF16 => BRAIN, I8 F32 => FP,
        I16 Bool => INT, I16 I8 => INT, I16 I32 => INT, I16 F16 => FP, I16 BF16 => BRAIN, I16 F32 => FP,
        I32 Bool => INT, I32 I8 => INT, I32 I16 => INT, I32 F16 => FP, I32 BF16 => BRAIN, I32 F32 => FP,
        F8E4M3 F16 => E4M3, F8E4M3 BF16 => BRAIN_E4M3, F8E4M3 F32 => E4M3,
        F8E5M2 F16 => E5M2, F8E5M2 BF16 => BRAIN_E5M2, F8E5M2 F32 => E5M2,
        F16 I8 => FP, F16 I16 => FP, F16 I32 => FP, F16 F8E4M3 => E4M3, F16 F8E5M2 => E5M2, F16 F32 => FP,
        BF16 I8 => BRAIN, BF16 I16 => BRAIN, BF16 I32 => BRAIN,
        BF16 F8E4M3 => BRAIN_E4M3, BF16 F8E5M2 => BRAIN_E5M2, BF16 F32 => BRAIN,
        F32 I8 => FP, F32 I16 => FP, F32 I32 => FP,
        F32 F8E4M3 => E4M3, F32 F8E5M2 => E5M2, F32 F16 => FP, F32 BF16 => BRAIN,
    }
    "rescale" (Input, Output) {
        I8 I8 => INT, I8 I16 => INT, I8 I32 => INT, I16 I8 => INT, I16 I16 => INT, I16 I32 => INT,
        I32 I8 => INT, I32 I16 => INT, I32 I32 => INT, I48 I8 => INT16, I48 I16 => INT16, I48 I32 => INT16,
    }
    "const" "identity" (Output) {
        Bool => BOTH, I4 => INT4, I8 => BOTH, I16 => BOTH, I32 => BOTH, I48 => INT16,
        F8E4M3 => E4M3, F8E5M2 => E5M2, F16 => FP, BF16 => BRAIN, F32 => FP,
    }
    "cond_if" "while_loop" () { => "EXT-CONTROLFLOW", }
    "variable" "variable_read" (Output) { I8 => "EXT-VARIABLE", F16 => "EXT-VARIABLE", F32 => "EXT-VARIABLE", }
    "variable_write" (Input) { I8 => "EXT-VARIABLE", F16 => "EXT-VARIABLE", F32 => "EXT-VARIABLE", }
    "const_shape" () { => BOTH, }
};
