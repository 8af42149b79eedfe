//! TOSA, as every release of MLIR from 13 on has written it. Each operator is upgraded to 1.0 by its own spelling,
//! since files from between two releases mix the forms.

mod control;
mod elementwise;
mod layout;
mod operands;
mod rescale;
mod resize;
mod shape;
mod syntax;
mod window;

use operands::{nan_mode, with_zero_points};
use tosa_aot_ir::graph::{Op, ReduceOp, ValueId};

use crate::convert::{Convert, Declaration, Dialect, OpContext};
use crate::error::{Result, refuse};
use crate::options::InputType;
use crate::tree::Operation;

pub const VARIABLE: &str = "tosa.variable";
pub const YIELD: &str = "tosa.yield";

pub const DIALECT: Dialect = Dialect {
    input_type: Some(InputType::Tosa),
    prefixes: &["tosa"],
    aliases: &[],
    terminators: &[YIELD],
    external: Some(("tosa.custom", &["operator_name", "identifier"])),
    supports: |name| name.strip_prefix("tosa.").and_then(converter).is_some(),
    syntax: Some(syntax::read),
    declare,
    convert: Convert::Declared(|cx| {
        cx.operand_types().try_for_each(|ty| ty.dtype().map(drop))?;
        converter(cx.operation.mnemonic()).expect("only what is supported is converted")(cx)
    }),
    is_inert: |operation, name, _| is_inert(operation, name),
};

/// Older releases say some things twice, and only the form that applies is read.
fn is_inert(operation: &Operation, name: &str) -> bool {
    match (operation.mnemonic(), name) {
        ("clamp" | "reluN", "min_int" | "max_int" | "min_fp" | "max_fp") => true,
        ("resize", "stride_fp" | "offset_fp") => operation.attributes.has("output_size"),
        ("pad", "quantization_info") => operation.operands.len() == 3,
        ("transpose_conv2d", "out_shape") | ("variable", "sym_visibility") => true,
        _ => false,
    }
}

fn declare(operation: &Operation) -> Result<Option<Declaration>> {
    if operation.name != VARIABLE {
        return Ok(None);
    }
    Ok(Some(Declaration::Variable(control::variable(operation)?)))
}

fn fourier(cx: &mut OpContext, op: Op) -> Result<Vec<ValueId>> {
    let results = cx.emit_direct(op)?;
    Op::check_fourier_sides(cx.ty(cx.operands[0]))?;
    Ok(results)
}

type Converter = fn(&mut OpContext) -> Result<Vec<ValueId>>;

fn converter(mnemonic: &str) -> Option<Converter> {
    use elementwise::{broadcasting, reduce};
    Some(match mnemonic {
        "argmax" => |cx| cx.emit_direct(Op::ArgMax { axis: cx.get("axis")?, nan_mode: nan_mode(cx)? }),
        "avg_pool2d" => window::average_pool,
        "conv2d" => |cx| window::convolution(cx, Op::Conv2d),
        "conv3d" => |cx| window::convolution(cx, Op::Conv3d),
        "depthwise_conv2d" => |cx| window::convolution(cx, Op::DepthwiseConv2d),
        "fft2d" => |cx| fourier(cx, Op::Fft2d { inverse: cx.get("inverse")?, local_bound: cx.flag("local_bound")? }),
        "fully_connected" => window::fully_connected,
        "matmul" => |cx| {
            let inputs = with_zero_points(cx, 2, [0, 1], ["a_zp", "b_zp"])?;
            cx.emit_declared(Op::MatMul { may_round_input: false }, &inputs)
        },
        "max_pool2d" => window::max_pool,
        "rfft2d" => |cx| fourier(cx, Op::Rfft2d { local_bound: cx.flag("local_bound")? }),
        "transpose_conv2d" => window::transposed_convolution,

        "clamp" | "reluN" => elementwise::clamp,
        "erf" => |cx| cx.emit_direct(Op::Erf),
        "sigmoid" => |cx| cx.emit_direct(Op::Sigmoid),
        "tanh" => |cx| cx.emit_direct(Op::Tanh),

        "add" => |cx| broadcasting(cx, Op::Add),
        "arithmetic_right_shift" => |cx| broadcasting(cx, Op::ArithmeticRightShift { round: cx.get("round")? }),
        "bitwise_and" => |cx| broadcasting(cx, Op::BitwiseAnd),
        "bitwise_or" => |cx| broadcasting(cx, Op::BitwiseOr),
        "bitwise_xor" => |cx| broadcasting(cx, Op::BitwiseXor),
        "intdiv" | "int_div" | "div" => |cx| broadcasting(cx, Op::IntDiv),
        "logical_and" => |cx| broadcasting(cx, Op::LogicalAnd),
        "logical_left_shift" => |cx| broadcasting(cx, Op::LogicalLeftShift),
        "logical_right_shift" => |cx| broadcasting(cx, Op::LogicalRightShift),
        "logical_or" => |cx| broadcasting(cx, Op::LogicalOr),
        "logical_xor" => |cx| broadcasting(cx, Op::LogicalXor),
        "maximum" => |cx| broadcasting(cx, Op::Maximum(nan_mode(cx)?)),
        "minimum" => |cx| broadcasting(cx, Op::Minimum(nan_mode(cx)?)),
        "mul" => elementwise::mul,
        "pow" => |cx| broadcasting(cx, Op::Pow),
        "sub" => |cx| broadcasting(cx, Op::Sub),
        "table" => |cx| cx.emit_direct(Op::Table),

        "abs" => |cx| cx.emit_direct(Op::Abs),
        "bitwise_not" => |cx| cx.emit_direct(Op::BitwiseNot),
        "ceil" => |cx| cx.emit_direct(Op::Ceil),
        "clz" => |cx| cx.emit_direct(Op::Clz),
        "cos" => |cx| cx.emit_direct(Op::Cos),
        "exp" => |cx| cx.emit_direct(Op::Exp),
        "floor" => |cx| cx.emit_direct(Op::Floor),
        "log" => |cx| cx.emit_direct(Op::Log),
        "logical_not" => |cx| cx.emit_direct(Op::LogicalNot),
        "negate" => elementwise::negate,
        "reciprocal" => |cx| cx.emit_direct(Op::Reciprocal),
        "rsqrt" => |cx| cx.emit_direct(Op::Rsqrt),
        "sin" => |cx| cx.emit_direct(Op::Sin),

        "select" => |cx| broadcasting(cx, Op::Select),
        "equal" => |cx| broadcasting(cx, Op::Equal),
        "greater" => |cx| broadcasting(cx, Op::Greater),
        "greater_equal" => |cx| broadcasting(cx, Op::GreaterEqual),

        "reduce_all" => |cx| reduce(cx, ReduceOp::All),
        "reduce_any" => |cx| reduce(cx, ReduceOp::Any),
        "reduce_max" => |cx| reduce(cx, ReduceOp::Max(nan_mode(cx)?)),
        "reduce_min" => |cx| reduce(cx, ReduceOp::Min(nan_mode(cx)?)),
        "reduce_product" | "reduce_prod" => |cx| reduce(cx, ReduceOp::Product),
        "reduce_sum" => |cx| reduce(cx, ReduceOp::Sum),

        "concat" => layout::concat,
        "pad" => layout::pad,
        "reshape" => layout::reshape,
        "reverse" => |cx| cx.emit_direct(Op::Reverse { axis: cx.get("axis")? }),
        "slice" => layout::slice,
        "tile" => layout::tile,
        "transpose" => layout::transpose,

        "gather" => |cx| cx.emit_direct(Op::Gather),
        "scatter" => |cx| cx.emit_direct(Op::Scatter),
        "resize" => resize::convert,
        "cast" => elementwise::cast,
        "rescale" => rescale::convert,
        "const" | "const_shape" => layout::constant,
        "identity" => |cx| cx.emit_direct(Op::Identity),

        "cond_if" => control::cond_if,
        "while_loop" => control::while_loop,
        "variable_read" | "variable.read" => control::read,
        "variable_write" | "variable.write" => control::write,
        "variable" | "custom" => |_| refuse!("this cannot stand inside a function"),
        _ if shape::supports(mnemonic) => shape::convert,
        _ => return None,
    })
}
