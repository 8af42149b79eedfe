//! Constants, calls, control flow and variables.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Scalar, Tensor, ensure};

use crate::convert::{Binding, FunctionContext, Node};
use crate::error::{Result, refuse};
use crate::tree::Type;

pub fn constant(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let ty = node.declared(0).unranked();
    let tensors = if ty.is_complex() {
        node.get::<&[Tensor; 2]>("value")?.to_vec()
    } else {
        vec![node.get::<&Tensor>("value")?.clone()]
    };
    Ok(vec![Binding { ty, parts: tensors.into_iter().map(|tensor| cx.constant(tensor)).try_collect()? }])
}

/// Gives values the types that a subgraph or an operator declares for them, which hold their scales. What is no tensor
/// keeps its own.
fn retyped<'a>(
    cx: &FunctionContext,
    values: Vec<Binding>,
    declared: impl ExactSizeIterator<Item = &'a Type>,
) -> Result<Vec<Binding>> {
    ensure!(values.len() == declared.len(), "expected {} tensors, found {}", declared.len(), values.len());
    let retype = |(value, ty): (Binding, &Type)| {
        let Ok(element) = ty.element() else { return Ok(value) };
        let suits = value.parts.len() == ty.parts().len()
            && cx.dtypes(&value.parts).iter().all(|&dtype| dtype == element.dtype);
        ensure!(suits, "expected a {ty}, found ({})", cx.types(&value.parts).iter().join(", "));
        Ok(Binding { ty: ty.unranked(), ..value })
    };
    izip!(values, declared).map(retype).collect()
}

fn call(cx: &mut FunctionContext, name: &str, arguments: Vec<Binding>) -> Result<Vec<Binding>> {
    let arguments = retyped(cx, arguments, cx.callee(name)?.1.arguments.iter().map(|(_, ty)| ty))?;
    cx.call_with(name, arguments)
}

fn results(cx: &FunctionContext, node: &Node, values: Vec<Binding>) -> Result<Vec<Binding>> {
    retyped(cx, values, node.operation.results.iter().map(|(_, ty)| ty))
}

/// It is computed as the subgraph that defines it.
pub fn composite(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let values = call(cx, node.get("callee")?, node.operands.clone())?;
    results(cx, node, values)
}

pub fn branch(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let names: [&str; 2] = [node.get("else")?, node.get("then")?];
    let values =
        cx.branch(node.input(0)?, |cx, holds| call(cx, names[usize::from(holds)], node.operands[1..].to_vec()))?;
    results(cx, node, values)
}

/// It stays a loop if the shapes that it carries stay the same. Else it is unrolled, if its condition is always known.
pub fn repeat(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let (condition, body) = (node.get("condition")?, node.get("body")?);
    let test = |cx: &mut FunctionContext, values: Vec<Binding>| match &call(cx, condition, values)?[..] {
        [holds] => holds.tensor(),
        _ => refuse!("the condition must give one tensor"),
    };
    let refusal = match cx.attempt(|cx| rolled(cx, node, body, &test)) {
        Ok(values) => return results(cx, node, values),
        Err(refusal) => refusal,
    };
    let mut values = node.operands.clone();
    loop {
        let holds = test(cx, values.clone())?;
        match cx.uniform(holds) {
            Some(holds) if holds.bits == 0 => return results(cx, node, values),
            Some(_) => values = call(cx, body, values)?,
            None => return Err(refusal),
        }
    }
}

/// What the body hands on unchanged is read from outside the loop, so that weights and shapes stay constants.
fn rolled(
    cx: &mut FunctionContext,
    node: &Node,
    body: &str,
    test: &dyn Fn(&mut FunctionContext, Vec<Binding>) -> Result<ValueId>,
) -> Result<Vec<Binding>> {
    let block = cx.callee(body)?.1;
    let returned = block.operations.last().map_or(&[][..], |terminator| &terminator.operands);
    let varies = |port: usize| block.arguments.get(port).map(|(name, _)| name) != returned.get(port);
    let carried = |values: &[Binding]| {
        values.iter().enumerate().filter(|&(port, _)| varies(port)).flat_map(|(_, it)| it.parts.clone()).collect_vec()
    };
    let complete = |parts: &[ValueId]| {
        let mut values = node.operands.clone();
        let slots = values.iter_mut().enumerate().filter(|&(port, _)| varies(port)).flat_map(|(_, it)| &mut it.parts);
        izip!(slots, parts).for_each(|(slot, &part)| *slot = part);
        values
    };
    let initials = carried(&node.operands);
    let types = cx.types(&initials);
    let condition = cx.build_region(&types, |cx, parts| Ok(vec![test(cx, complete(parts))?]))?;
    let body = cx.build_region(&types, |cx, parts| Ok(carried(&call(cx, body, complete(parts))?)))?;
    Ok(complete(&cx.while_loop(&initials, [condition, body])?))
}

/// What it writes to variables is what they start with.
pub fn call_once(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let before = cx.variables.are_initializing.replace(true);
    let outcome = call(cx, node.get("callee")?, Vec::new());
    cx.variables.are_initializing.set(before);
    outcome.map(|_| Vec::new())
}

pub fn handle(_: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let name = format!("{}/{}", node.get_or("container", "")?, node.get_or("shared_name", "")?);
    Ok(vec![Binding { ty: Type::Resource(name.trim_start_matches('/').into()), parts: Vec::new() }])
}

fn resource<'a>(node: &'a Node) -> Result<&'a str> {
    let Type::Resource(name) = &node.operand(0)?.ty else { refuse!("expected the handle of a variable") };
    Ok(name)
}

pub fn read_variable(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    read(cx, node, resource(node)?, 0)
}

/// A variable that nothing has written is filled with `stored`.
fn read(cx: &mut FunctionContext, node: &Node, name: &str, stored: i64) -> Result<Vec<Binding>> {
    if !cx.variables.has(name) {
        let ty = node.declared(0).to_static()?;
        cx.ensure_variable(name, Tensor::splat(ty.shape, Scalar::int(DType::I64, stored).convert(ty.dtype)))?;
    }
    let value = cx.read_variable(name)?;
    results(cx, node, vec![value.into()])
}

pub fn assign_variable(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let (name, value) = (resource(node)?, node.input(1)?);
    if cx.variables.are_initializing.get() {
        let initial = cx.constant_tensor("what a variable starts with", value)?;
        cx.ensure_variable(name, initial)?;
    } else {
        let zeros = Tensor::splat(cx.fixed_shape("a variable", value)?, Scalar::zero(cx.dtype(value)));
        cx.ensure_variable(name, zeros)?;
        cx.write_variable(name, value)?;
    }
    Ok(Vec::new())
}

/// The state of a recurrent layer starts at its zero point if it is of `i8`, and else at 0.
pub fn read_state(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let ty = node.declared(0);
    let quantization = ty.quantized().and_then(|it| it.per_tensor()).filter(|_| ty.dtype() == Ok(DType::I8));
    read(cx, node, node.get("name")?, quantization.map_or(0, |it| it.zero_point))
}

pub fn write_state(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    cx.write_variable(node.get("name")?, node.input(0)?).map(|()| Vec::new())
}
