//! Elementwise operations.

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::scalar::Comparison;
use tosa_aot_ir::{DType, ensure};

use super::region::computation;
use super::{BROADCASTING, accuracy};
use crate::build::{Domain, Expr, math};
use crate::convert::OpContext;
use crate::error::{Result, refuse};

/// Applies a formula to the operands, which have one element type.
pub fn apply<const N: usize>(
    cx: &mut OpContext,
    domain: Domain,
    write: impl for<'t> FnOnce([Expr<'t>; N]) -> Expr<'t>,
) -> Result<ValueId> {
    let operands = aligned_operands(cx)?;
    domain.check(cx, &operands)?;
    let dtype = cx.dtype(operands[0]);
    match accuracy::working_type(cx, dtype)? {
        wider if wider != dtype => cx.elementwise(operands, |all| write(all.map(|x| x.convert(wider))).convert(dtype)),
        _ => cx.elementwise(operands, write),
    }
}

/// The operands, with CHLO's brought to one rank. StableHLO's must have one shape, or be scalars.
pub fn aligned_operands<const N: usize>(cx: &mut OpContext) -> Result<[ValueId; N]> {
    let mut operands = cx.operands()?;
    if !cx.operation.name.starts_with(BROADCASTING) {
        let types = operands.map(|operand| cx.ty(operand));
        let shapes = types.iter().filter(|ty| ty.rank() > 0).map(|ty| ty.shape.clone()).collect_vec();
        let may_agree = shapes.iter().all(|shape| cx.may_agree(shape, &shapes[0]));
        ensure!(may_agree, "expected operands of one shape, found {}", types.iter().join(", "));
        // The formula would repeat an extent of 1, where StableHLO wants the other to be 1 too.
        shapes.iter().try_for_each(|shape| cx.agree_shapes(shape, &shapes[0]).map(drop))?;
        return Ok(operands);
    }
    let rank = operands.iter().map(|&operand| cx.rank(operand)).max().unwrap_or(0);
    for operand in &mut operands {
        *operand = if cx.rank(*operand) < rank && cx.attributes().has("broadcast_dimensions") {
            let axes = cx.axes("broadcast_dimensions", rank)?;
            cx.unsqueeze(*operand, &axes, rank)?
        } else {
            cx.raise_rank(*operand, rank)?
        };
    }
    Ok(operands)
}

pub fn clamp(cx: &mut OpContext) -> Result<ValueId> {
    apply(cx, Domain::Any, |[low, x, high]| math::minimum(math::maximum(x, low), high))
}

pub fn select(cx: &mut OpContext) -> Result<ValueId> {
    let operands @ [condition, ..] = aligned_operands::<3>(cx)?;
    ensure!(cx.dtype(condition) == DType::Bool, "expected a condition of i1, found {}", cx.dtype(condition));
    Domain::Any.check(cx, &operands[1..])?;
    cx.elementwise(operands, |[condition, a, b]| condition.select(a, b))
}

pub fn comparison(cx: &OpContext) -> Result<Comparison> {
    Ok(match cx.get("comparison_direction")? {
        "EQ" => Comparison::Equal,
        "NE" => Comparison::NotEqual,
        "LT" => Comparison::Less,
        "LE" => Comparison::LessEqual,
        "GT" => Comparison::Greater,
        "GE" => Comparison::GreaterEqual,
        other => refuse!("`{other}` is not a direction of comparison"),
    })
}

pub fn compare(cx: &mut OpContext) -> Result<ValueId> {
    let comparison = comparison(cx)?;
    let [operand, _] = cx.operands()?;
    let (kind, dtype) = (cx.optional("compare_type")?.unwrap_or("NOTYPE"), cx.dtype(operand));
    let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
    let suits = match kind {
        "NOTYPE" | "FLOAT" | "TOTALORDER" => true,
        "SIGNED" => is_equality || !dtype.is_unsigned(),
        "UNSIGNED" => is_equality || dtype.is_unsigned() || dtype == DType::Bool,
        _ => false,
    };
    ensure!(suits, "the `compare_type` {kind} does not suit {dtype}");
    let is_total = kind == "TOTALORDER";
    apply(cx, Domain::Any, |pair| {
        let [a, b] = pair.map(|x| if is_total || x.dtype() == DType::Bool { math::total_order(x) } else { x });
        a.compare(comparison, b)
    })
}

pub fn convert(cx: &mut OpContext) -> Result<ValueId> {
    let ([operand], dtype) = (cx.operands()?, cx.result_dtype()?);
    cx.convert(operand, dtype)
}

pub fn map(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let ([block], operands) = (cx.regions()?, cx.operands);
    let parameters = cx.dtypes(operands);
    let function = computation(cx, block, &parameters)?;
    cx.map_by(function, operands)
}
