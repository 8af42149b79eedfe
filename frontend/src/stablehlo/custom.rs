//! The targets of `custom_call` that exporters use for hints, and for operations that StableHLO lacks or once lacked.

use itertools::Itertools;
use tosa_aot_ir::ensure;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::scalar::UnaryOp;

use super::elementwise;
use super::{collective, dynamic, lapack, sort};
use crate::build::Domain;
use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::tree::{Attribute, Block};

pub fn custom_call(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let unary = |cx: &mut OpContext, op| Ok(vec![elementwise::apply(cx, Domain::Float, |[x]| x.unary(op))?]);
    match cx.get("call_target_name")? {
        "LayoutConstraint" | "Sharding" | "annotate_device_placement" | "xla.sdy.FuncResultSharding" => {
            Ok(cx.operands.to_vec())
        }
        "SPMDFullToShardShape" | "SPMDShardToFullShape" => collective::check_alone(cx).map(|()| cx.operands.to_vec()),
        "dce_sink" => Ok(Vec::new()),
        "mhlo.erf" => unary(cx, UnaryOp::Erf),
        "mhlo.tan" => unary(cx, UnaryOp::Tan),
        "mhlo.topk" => sort::top_k(cx, cx.get("mhlo.attributes")?),
        "ApproxTopK" | "stablehlo.dynamic_approx_top_k" => sort::approximate_top_k(cx, called(cx)?),
        "stablehlo.dynamic_reduce_window" => dynamic::reduce_window(cx, called(cx)?),
        "stablehlo.dynamic_rng_bit_generator" => dynamic::bit_generator(cx),
        "stablehlo.dynamic_top_k" => dynamic::top_k(cx),
        "shape_assertion" => shape_assertion(cx),
        target => match lapack::convert(cx, target) {
            Some(results) => results,
            None => refuse!("the call of `{target}` needs code that is not in the model"),
        },
    }
}

/// The body of the function that stands for the operation's region.
fn called<'module>(cx: &OpContext<'_, 'module>) -> Result<&'module Block> {
    let [Attribute::String(name)] = cx.get::<&[Attribute]>("called_computations")? else {
        refuse!("expected one function in `called_computations`")
    };
    Ok(cx.callee(name)?.1)
}

/// The operands after the condition fill the places `{0}`, `{1}` and so on in the message.
fn shape_assertion(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let values: Option<Vec<_>> = cx.operands.iter().map(|&operand| cx.known_size(operand)).collect();
    let Some(&[holds, ref arguments @ ..]) = values.as_deref() else {
        refuse!("an assertion about shapes depends on data")
    };
    let template = cx.optional::<&str>("error_message")?.unwrap_or("an assertion about shapes fails");
    let fill = |piece: &str| {
        let filled = piece
            .split_once('}')
            .and_then(|(number, rest)| Some((arguments.get(number.parse::<usize>().ok()?)?, rest)));
        filled.map_or_else(|| piece.to_owned(), |(argument, rest)| format!("{argument}{rest}"))
    };
    ensure!(holds != 0, "{}", template.split('{').map(fill).join(""));
    cx.require_positive(holds)?;
    Ok(Vec::new())
}
