//! Control flow and variables.

use tosa_aot_ir::graph::{Op, Region, ValueId, Variable};
use tosa_aot_ir::{Tensor, TensorType, ensure, graph};

use crate::convert::OpContext;
use crate::error::Result;
use crate::tree::{Operation, Type};

pub fn cond_if(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    ensure!(!cx.operands.is_empty(), "expected a condition, found no operand");
    // Up to MLIR 21 the regions could ignore the operands, and use the values around them.
    let captures = !cx.is_tosa_1() && cx.operation.regions.iter().all(|block| block.arguments.is_empty());
    let inputs = if captures { &cx.operands[..1] } else { cx.operands };
    let regions = regions(cx, &inputs[1..])?;
    cx.cond_if(inputs, regions)
}

pub fn while_loop(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let initials = cx.operands;
    let regions = regions(cx, initials)?;
    cx.while_loop(initials, regions)
}

fn regions(cx: &mut OpContext, arguments: &[ValueId]) -> Result<[Region; 2]> {
    let ([first, second], arguments) = (cx.regions()?, cx.types(arguments));
    Ok([cx.region(first, &arguments)?, cx.region(second, &arguments)?])
}

fn name(operation: &Operation) -> Result<&str> {
    operation.attributes.get(if operation.attributes.has("sym_name") { "sym_name" } else { "name" })
}

/// Reads a declaration. Its `type` is a tensor, or an element type beside a `var_shape`.
pub fn variable(operation: &Operation) -> Result<Variable> {
    let attributes = &operation.attributes;
    let declared: &Type = attributes.get("type")?;
    let ty = match attributes.optional::<Vec<i64>>("var_shape")? {
        Some(shape) => TensorType::new(declared.dtype()?, shape),
        None => declared.to_static()?,
    };
    graph::verify_type(&(&ty).into())?;
    let initial = attributes.optional::<&Tensor>("initial_value")?.cloned();
    if let Some(initial) = &initial {
        ensure!(initial.ty == ty, "wrong type for the initial value: expected {ty}, found {}", initial.ty);
    }
    Ok(Variable { name: name(operation)?.to_owned(), ty, initial })
}

pub fn read(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let (variable, ty) = cx.variable(name(cx.operation)?)?;
    cx.function.emit_many(Op::VariableRead(variable), cx.operands, vec![ty.into()])
}

pub fn write(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let (variable, _) = cx.variable(name(cx.operation)?)?;
    cx.function.emit_many(Op::VariableWrite(variable), cx.operands, Vec::new())
}
