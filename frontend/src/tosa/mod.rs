//! TOSA, as every release of MLIR from 13 on has written it. Each operator is upgraded to 1.0 by its own spelling,
//! since files from between two releases mix the forms.

mod call;
mod control;
mod elementwise;
mod layout;
mod rescale;
mod resize;
mod shape;
mod syntax;
mod window;

use call::{Call, Values};
pub use control::variable;
use tosa_aot_ir::graph::{Op, ReduceOp};

use crate::dialect::Dialect;
use crate::error::refuse;

pub const VARIABLE: &str = "tosa.variable";
pub const YIELD: &str = "tosa.yield";
const CUSTOM: &str = "tosa.custom";

pub const DIALECT: Dialect = Dialect {
    name: Some("tosa"),
    prefixes: &["tosa"],
    terminators: &[YIELD],
    supports: |name| name.strip_prefix("tosa.").and_then(converter).is_some(),
    syntax: syntax::read,
    convert: |context, operation, operands| match converter(operation.mnemonic()) {
        Some(convert) => convert(&mut Call { context, operation, operands }),
        None => refuse!("TOSA has no such operator"),
    },
};

/// What to call a `tosa.custom` in its refusal. None has a meaning that the compiler could know.
pub fn custom_name<'a>(operation: &str, attribute: impl Fn(&str) -> Option<&'a str>) -> Option<String> {
    (operation == CUSTOM).then(|| {
        let name = ["operator_name", "identifier"].into_iter().find_map(attribute);
        format!("{CUSTOM} {}", name.unwrap_or("with no name"))
    })
}

fn converter(mnemonic: &str) -> Option<fn(&mut Call) -> Values> {
    use elementwise::{broadcasting, reduce};
    Some(match mnemonic {
        "argmax" => |call| call.plain(Op::ArgMax { axis: call.get("axis")?, nan_mode: call.nan_mode()? }),
        "avg_pool2d" => window::average_pool,
        "conv2d" => |call| window::convolution(call, Op::Conv2d),
        "conv3d" => |call| window::convolution(call, Op::Conv3d),
        "depthwise_conv2d" => |call| window::convolution(call, Op::DepthwiseConv2d),
        "fft2d" => {
            |call| call.plain(Op::Fft2d { inverse: call.get("inverse")?, local_bound: call.flag("local_bound")? })
        }
        "fully_connected" => window::fully_connected,
        "matmul" => {
            |call| call.with_zero_points(2, [0, 1], ["a_zp", "b_zp"]).and_then(|inputs| call.emit(Op::MatMul, &inputs))
        }
        "max_pool2d" => window::max_pool,
        "rfft2d" => |call| call.plain(Op::Rfft2d { local_bound: call.flag("local_bound")? }),
        "transpose_conv2d" => window::transposed_convolution,

        "clamp" | "reluN" => elementwise::clamp,
        "erf" => |call| call.plain(Op::Erf),
        "sigmoid" => |call| call.plain(Op::Sigmoid),
        "tanh" => |call| call.plain(Op::Tanh),

        "add" => |call| broadcasting(call, Op::Add),
        "arithmetic_right_shift" => |call| broadcasting(call, Op::ArithmeticRightShift { round: call.get("round")? }),
        "bitwise_and" => |call| broadcasting(call, Op::BitwiseAnd),
        "bitwise_or" => |call| broadcasting(call, Op::BitwiseOr),
        "bitwise_xor" => |call| broadcasting(call, Op::BitwiseXor),
        "intdiv" | "int_div" | "div" => |call| broadcasting(call, Op::IntDiv),
        "logical_and" => |call| broadcasting(call, Op::LogicalAnd),
        "logical_left_shift" => |call| broadcasting(call, Op::LogicalLeftShift),
        "logical_right_shift" => |call| broadcasting(call, Op::LogicalRightShift),
        "logical_or" => |call| broadcasting(call, Op::LogicalOr),
        "logical_xor" => |call| broadcasting(call, Op::LogicalXor),
        "maximum" => |call| broadcasting(call, Op::Maximum(call.nan_mode()?)),
        "minimum" => |call| broadcasting(call, Op::Minimum(call.nan_mode()?)),
        "mul" => elementwise::mul,
        "pow" => |call| broadcasting(call, Op::Pow),
        "sub" => |call| broadcasting(call, Op::Sub),
        "table" => |call| call.plain(Op::Table),

        "abs" => |call| call.plain(Op::Abs),
        "bitwise_not" => |call| call.plain(Op::BitwiseNot),
        "ceil" => |call| call.plain(Op::Ceil),
        "clz" => |call| call.plain(Op::Clz),
        "cos" => |call| call.plain(Op::Cos),
        "exp" => |call| call.plain(Op::Exp),
        "floor" => |call| call.plain(Op::Floor),
        "log" => |call| call.plain(Op::Log),
        "logical_not" => |call| call.plain(Op::LogicalNot),
        "negate" => elementwise::negate,
        "reciprocal" => |call| call.plain(Op::Reciprocal),
        "rsqrt" => |call| call.plain(Op::Rsqrt),
        "sin" => |call| call.plain(Op::Sin),

        "select" => |call| broadcasting(call, Op::Select),
        "equal" => |call| broadcasting(call, Op::Equal),
        "greater" => |call| broadcasting(call, Op::Greater),
        "greater_equal" => |call| broadcasting(call, Op::GreaterEqual),

        "reduce_all" => |call| reduce(call, ReduceOp::All),
        "reduce_any" => |call| reduce(call, ReduceOp::Any),
        "reduce_max" => |call| reduce(call, ReduceOp::Max(call.nan_mode()?)),
        "reduce_min" => |call| reduce(call, ReduceOp::Min(call.nan_mode()?)),
        "reduce_product" | "reduce_prod" => |call| reduce(call, ReduceOp::Product),
        "reduce_sum" => |call| reduce(call, ReduceOp::Sum),

        "concat" => layout::concat,
        "pad" => layout::pad,
        "reshape" => layout::reshape,
        "reverse" => |call| call.plain(Op::Reverse { axis: call.get("axis")? }),
        "slice" => layout::slice,
        "tile" => layout::tile,
        "transpose" => layout::transpose,

        "gather" => |call| call.plain(Op::Gather),
        "scatter" => |call| call.plain(Op::Scatter),
        "resize" => resize::convert,
        "cast" => elementwise::cast,
        "rescale" => rescale::convert,
        "const" | "const_shape" => layout::constant,
        "identity" => |call| call.plain(Op::Identity),

        "cond_if" => control::cond_if,
        "while_loop" => control::while_loop,
        "variable_read" | "variable.read" => control::read,
        "variable_write" | "variable.write" => control::write,
        "variable" | "custom" => |_| refuse!("this cannot stand inside a function"),
        _ if shape::supports(mnemonic) => shape::convert,
        _ => return None,
    })
}
