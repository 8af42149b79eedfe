//! Control flow and calls.

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Scalar, Size, ValueType, ensure};

use super::region::argument_types;
use crate::build::axes::other_axes;
use crate::convert::{FunctionContext, OpContext};
use crate::error::{Result, refuse};
use crate::tree::{Block, Type};

/// StableHLO's loops carry all that they read. What comes back unchanged is read from outside instead, so that weights
/// stay constants and extents stay known.
pub fn while_loop(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let ([condition, body], operands) = (cx.regions()?, cx.operands);
    let yielded = body.operations.last().map_or(&[][..], |terminator| &terminator.operands);
    let count = cx.operation.operands.len();
    ensure!(yielded.len() == count, "expected a body of {count} results, found {}", yielded.len());
    let varies = |port: usize| body.arguments.get(port).is_none_or(|(argument, _)| *argument != yielded[port]);
    let owners = cx.bindings().enumerate().flat_map(|(port, operand)| operand.parts.iter().map(move |_| port));
    let ports = owners.positions(varies).collect_vec();
    let carried = |values: &[ValueId]| ports.iter().map(|&port| values[port]).collect_vec();
    let complete = |carried: &[ValueId]| {
        let mut values = operands.to_vec();
        for (&port, &value) in ports.iter().zip(carried) {
            values[port] = value;
        }
        values
    };

    let initials = carried(operands);
    let types = cx.types(&initials);
    let condition = cx.build_region(&types, |function, values| function.inline(condition, &complete(values)))?;
    let body = cx.build_region(&types, |function, values| {
        let results = function.inline(body, &complete(values))?;
        ensure!(results.len() == operands.len(), "the body does not return the types that it takes");
        Ok(carried(&results))
    })?;
    Ok(complete(&cx.while_loop(&initials, [condition, body])?))
}

/// CHLO's scan. The body takes a slice of each input and the carries, and returns a slice of each output and the carries.
pub fn scan(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let ([block], operands, axis) = (cx.regions()?, cx.operands, cx.get::<usize>("dimension")?);
    let is_sliced = |(&operand, ty): (&ValueId, &Type)| ty.extents().is_some_and(|it| it.len() < cx.rank(operand));
    let (inputs, initials) =
        operands.split_at(operands.iter().zip(&argument_types(block)).take_while(|&it| is_sliced(it)).count());
    let mut types = cx.types(operands);
    let mut lengths = Vec::from_iter(cx.optional::<i64>("scan_dim_size")?.map(Size::from));
    for ty in &mut types[..inputs.len()] {
        ensure!(axis < ty.rank(), "a {ty} has no dimension {axis}");
        lengths.push(ty.shape.remove(axis));
    }
    let may_agree = lengths.iter().all(|length| length.may_equal(lengths[0]));
    ensure!(!lengths.is_empty() && may_agree, "expected one length, found {lengths:?}");
    let length = lengths.iter().try_fold(lengths[0], |length, &own| cx.agree(length, own))?;
    let (body, is_reverse) = (cx.region(block, &types)?, cx.flag("is_reverse")?);
    let Some(count) = body.results.len().checked_sub(initials.len()) else {
        refuse!("the body must return each carry")
    };

    let mut carried = Vec::new();
    for mut ty in cx.types(&body.results[..count]) {
        ensure!(axis <= ty.rank(), "a {ty} cannot be stacked along dimension {axis}");
        ty.shape.insert(axis, length);
        carried.push(cx.splat(ty.shape, Scalar::zero(ty.dtype))?);
    }
    cx.repeat(length, &[&carried, initials].concat(), |builder, step, carried| {
        let place = if is_reverse { builder.elementwise([step], |[step]| step.lift(length - 1) - step)? } else { step };
        let mut slices = Vec::new();
        for (&input, ty) in inputs.iter().zip(types) {
            let slice = builder.take(input, axis, place, 1)?;
            slices.push(builder.reshape(slice, ty.shape)?);
        }
        let mut results = builder.splice(body, &[&slices, &carried[count..]].concat());
        for (result, &stack) in results.iter_mut().zip(&carried[..count]) {
            let rank = builder.rank(stack);
            let slice = builder.unsqueeze(*result, &other_axes(&[axis], rank), rank)?;
            *result = builder.put(stack, axis, place, slice)?;
        }
        Ok(results)
    })
}

pub fn if_else(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let ([condition], [then_block, else_block]) = (cx.operands()?, cx.regions()?);
    let regions = [cx.region(then_block, &[])?, cx.region(else_block, &[])?];
    cx.cond_if(&[condition], regions)
}

pub fn case(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let ([index], blocks) = (cx.operands()?, &cx.operation.regions);
    ensure!(*cx.ty(index) == ValueType::scalar(DType::I32), "expected a tensor<i32>, found a {}", cx.ty(index));
    ensure!(!blocks.is_empty(), "expected at least one branch");
    // An index out of range selects the last branch. For one that is too large, the search does so by itself.
    let index = cx.elementwise([index], |[index]| index.lt(0).select(index.lift(blocks.len() as i64), index))?;
    // An export for several platforms has branches that call another's code.
    if let Some(known) = cx.as_splat(index) {
        return cx.inline(&blocks[(known.to_i64() as usize).min(blocks.len() - 1)], &[]);
    }
    search(cx, index, 0, blocks)
}

/// Finds the branch by bisection, so that regions nest no deeper than the logarithm of their number.
fn search(function: &mut FunctionContext, index: ValueId, first: usize, blocks: &[Block]) -> Result<Vec<ValueId>> {
    if let [block] = blocks {
        return function.inline(block, &[]);
    }
    let (low, high) = blocks.split_at(blocks.len() / 2);
    let middle = first + low.len();
    let is_low = function.elementwise([index], |[index]| index.lt(middle as i64))?;
    let low = function.build_region(&[], |function, _| search(function, index, first, low))?;
    let high = function.build_region(&[], |function, _| search(function, index, middle, high))?;
    function.cond_if(&[is_low], [low, high])
}

pub fn composite(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let (decomposition, operands) = (cx.get("decomposition")?, cx.operands);
    cx.call(decomposition, operands)
}
