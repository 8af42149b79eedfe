//! Control flow and variables.

use tosa_aot_ir::graph::{Op, Region, ValueId, Variable};
use tosa_aot_ir::{Tensor, TensorType, ensure, graph};

use super::{Call, Values};
use crate::error::{Result, refuse};
use crate::tree::{Operation, Type};

pub fn cond_if(call: &mut Call) -> Values {
    ensure!(!call.operands.is_empty(), "expected a condition, found no operand");
    // Up to MLIR 21 the regions could ignore the operands, and use the values around them.
    let captures = !call.context.is_tosa_1() && call.operation.regions.iter().all(|block| block.arguments.is_empty());
    let inputs = if captures { &call.operands[..1] } else { call.operands };
    let [then_region, else_region] = regions(call, &inputs[1..])?;
    let results = types(call, &then_region.results);
    call.context.emit_many(Op::CondIf { then_region, else_region }, inputs, results)
}

pub fn while_loop(call: &mut Call) -> Values {
    let [condition, body] = regions(call, call.operands)?;
    call.context.emit_many(Op::WhileLoop { condition, body }, call.operands, types(call, call.operands))
}

fn types(call: &Call, values: &[ValueId]) -> Vec<TensorType> {
    values.iter().map(|&value| call.ty(value).clone()).collect()
}

fn regions(call: &mut Call, arguments: &[ValueId]) -> Result<[Region; 2]> {
    let [first, second] = &call.operation.regions[..] else {
        refuse!("expected 2 regions, found {}", call.operation.regions.len())
    };
    let arguments = types(call, arguments);
    Ok([call.context.region(first, &arguments)?, call.context.region(second, &arguments)?])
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
    graph::verify_type(&ty)?;
    let initial = attributes.optional::<&Tensor>("initial_value")?.cloned();
    if let Some(initial) = &initial {
        ensure!(initial.ty == ty, "wrong type for the initial value: expected {ty}, found {}", initial.ty);
    }
    Ok(Variable { name: name(operation)?.to_owned(), ty, initial })
}

pub fn read(call: &mut Call) -> Values {
    let (variable, ty) = call.context.variable(name(call.operation)?)?;
    call.context.emit_many(Op::VariableRead(variable), call.operands, vec![ty.clone()])
}

pub fn write(call: &mut Call) -> Values {
    let (variable, _) = call.context.variable(name(call.operation)?)?;
    call.context.emit_many(Op::VariableWrite(variable), call.operands, Vec::new())
}
