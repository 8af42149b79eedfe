//! Arithmetic. An integer has no sign of its own: each operation says how it is read.

use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::scalar::{BinaryOp, Comparison};
use tosa_aot_ir::{DType, ensure};

use super::Converter;
use crate::build::Domain::{self, Any, Bits, Float, Integer};
use crate::build::activation::floor_div;
use crate::build::math::{self, unsigned};
use crate::build::{Combine, Expr};
use crate::convert::OpContext;
use crate::error::{Result, refuse};

/// The predicates of `cmpi`, by their numbers.
pub const PREDICATES: [(&str, Comparison); 10] = [
    ("eq", Comparison::Equal),
    ("ne", Comparison::NotEqual),
    ("slt", Comparison::Less),
    ("sle", Comparison::LessEqual),
    ("sgt", Comparison::Greater),
    ("sge", Comparison::GreaterEqual),
    ("ult", Comparison::Less),
    ("ule", Comparison::LessEqual),
    ("ugt", Comparison::Greater),
    ("uge", Comparison::GreaterEqual),
];

pub const OPERATIONS: &[(&str, Converter)] = &[
    ("arith.addf", |cx| binary(cx, Float, |a, b| a + b)),
    ("arith.addi", |cx| binary(cx, Integer, |a, b| a + b)),
    ("arith.andi", |cx| binary(cx, Bits, |a, b| a & b)),
    ("arith.ceildivsi", |cx| binary(cx, Integer, |a, b| -floor_div(-a, b))),
    ("arith.cmpi", compare),
    ("arith.divf", |cx| binary(cx, Float, |a, b| a / b)),
    ("arith.divsi", |cx| binary(cx, Integer, |a, b| a / b)),
    ("arith.divui", |cx| binary(cx, Integer, |a, b| unsigned(a) / unsigned(b))),
    ("arith.extf", |cx| cast(cx, Float, |x, _| x)),
    ("arith.extsi", |cx| cast(cx, Bits, as_signed)),
    ("arith.extui", |cx| cast(cx, Bits, as_unsigned)),
    ("arith.floordivsi", |cx| binary(cx, Integer, floor_div)),
    ("arith.fptosi", |cx| cast(cx, Float, |x, _| x)),
    ("arith.index_cast", |cx| cast(cx, Bits, as_signed)),
    ("arith.index_castui", |cx| cast(cx, Bits, as_unsigned)),
    ("arith.maxsi", |cx| binary(cx, Integer, math::maximum)),
    ("arith.maxui", |cx| binary(cx, Integer, |a, b| unsigned(a).max(unsigned(b)))),
    ("arith.minsi", |cx| binary(cx, Integer, math::minimum)),
    ("arith.minui", |cx| binary(cx, Integer, |a, b| unsigned(a).min(unsigned(b)))),
    ("arith.mulf", |cx| binary(cx, Float, |a, b| a * b)),
    ("arith.muli", |cx| binary(cx, Integer, |a, b| a * b)),
    ("arith.ori", |cx| binary(cx, Bits, |a, b| a | b)),
    ("arith.remsi", |cx| binary(cx, Integer, |a, b| a.binary(BinaryOp::Rem, b))),
    ("arith.remui", |cx| binary(cx, Integer, |a, b| unsigned(a).binary(BinaryOp::Rem, unsigned(b)))),
    ("arith.select", select),
    ("arith.sitofp", |cx| cast(cx, Bits, as_signed)),
    ("arith.subf", |cx| binary(cx, Float, |a, b| a - b)),
    ("arith.subi", |cx| binary(cx, Integer, |a, b| a - b)),
    ("arith.truncf", |cx| cast(cx, Float, |x, _| x)),
    ("arith.trunci", |cx| cast(cx, Bits, as_signed)),
    ("arith.uitofp", |cx| cast(cx, Bits, as_unsigned)),
    ("arith.xori", |cx| binary(cx, Bits, |a, b| a ^ b)),
];

fn check_pair(cx: &mut OpContext, domain: Domain, pair: [ValueId; 2]) -> Result<()> {
    domain.check(cx, &pair)?;
    let shape = cx.shape(pair[0]);
    cx.check_shape("the second operand", pair[1], &shape)
}

fn binary(cx: &mut OpContext, domain: Domain, formula: Combine) -> Result<Vec<ValueId>> {
    let operands = cx.operands()?;
    check_pair(cx, domain, operands)?;
    Ok(vec![cx.elementwise(operands, |[a, b]| formula(a, b).convert(a.dtype()))?])
}

fn compare(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let (operands, number): (_, usize) = (cx.operands()?, cx.get("predicate")?);
    let Some(&(name, comparison)) = PREDICATES.get(number) else { refuse!("{number} is no predicate") };
    check_pair(cx, Bits, operands)?;
    let read = if name.starts_with('u') { as_unsigned } else { as_signed };
    Ok(vec![cx.elementwise(operands, |[a, b]| read(a, DType::I64).compare(comparison, read(b, DType::I64)))?])
}

fn select(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let operands @ [condition, a, b] = cx.operands()?;
    ensure!(cx.dtype(condition) == DType::Bool, "expected a condition of i1, found {}", cx.dtype(condition));
    check_pair(cx, Any, [a, b])?;
    Ok(vec![cx.elementwise(operands, |[condition, a, b]| condition.select(a, b))?])
}

/// `read` gives the number that an element stands for, as far as the result's type keeps it.
fn cast(cx: &mut OpContext, domain: Domain, read: for<'a> fn(Expr<'a>, DType) -> Expr<'a>) -> Result<Vec<ValueId>> {
    let ([operand], dtype) = (cx.operands()?, cx.result_dtype()?);
    domain.check(cx, &[operand])?;
    if dtype == cx.dtype(operand) {
        return Ok(vec![operand]);
    }
    Ok(vec![cx.elementwise([operand], |[x]| read(x, dtype).convert(dtype))?])
}

fn as_signed(x: Expr, to: DType) -> Expr {
    match (x.dtype(), to) {
        (DType::Bool, _) => -x.convert(DType::I32),
        (_, DType::Bool) => x & 1,
        _ => x,
    }
}

fn as_unsigned(x: Expr, to: DType) -> Expr {
    if x.dtype() == DType::Bool { x.convert(DType::I32) } else { unsigned(as_signed(x, to)) }
}
