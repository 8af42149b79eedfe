//! Sequences and optionals. They exist only at compile time: a sequence is a list of the graph's tensors.

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Scalar, Size, ceil_div, ensure, shape};

use super::control::regions;
use super::operands::{axis, constant_integer};
use crate::build::axes::signed_axis;
use crate::build::{GraphBuilder, fixed};
use crate::convert::{Binding, FunctionContext, Node};
use crate::error::{Result, refuse};
use crate::limits;
use crate::tree::Type;

/// The one result of an operator that gives a sequence.
pub fn of(members: Vec<ValueId>) -> Vec<Binding> {
    vec![Binding { ty: Type::Sequence, parts: members }]
}

fn members(node: &Node) -> Result<Vec<ValueId>> {
    let operand = node.operand(0)?;
    ensure!(operand.ty == Type::Sequence, "expected a sequence, found a tensor");
    Ok(operand.parts.clone())
}

/// A place that an operand gives, among `places`. One that is negative counts from the end of `length` members.
fn position(b: &GraphBuilder, node: &Node, index: usize, length: usize, places: usize) -> Result<usize> {
    let stated =
        node.optional_input(index)?.map(|value| constant_integer(b, "a position in a sequence", value)).transpose()?;
    let place = stated.map_or(places as i64 - 1, |place| if place < 0 { place + length as i64 } else { place });
    ensure!((0..places as i64).contains(&place), "the position is out of range for a sequence of {length}");
    Ok(place as usize)
}

pub fn has_element(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    b.splat(shape![], Scalar::bool(node.operand(0).is_ok()))
}

pub fn length(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    b.number(DType::I64, members(node)?.len() as f64)
}

/// A position that the data gives chooses among members of one shape.
pub fn at(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (members, place) = (members(node)?, node.input(1)?);
    if b.is_fixed(place) || members.is_empty() || !b.types(&members).iter().all_equal() {
        return Ok(members[position(b, node, 1, members.len(), members.len())?]);
    }
    let (stacked, place) = (b.stack(&members, 0)?, super::operands::scalar(b, place)?);
    b.take_indices(stacked, 0, place, 0)
}

pub fn insert(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let mut members = members(node)?;
    members.insert(position(cx, node, 2, members.len(), members.len() + 1)?, node.input(1)?);
    Ok(of(members))
}

pub fn erase(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let mut members = members(node)?;
    members.remove(position(cx, node, 1, members.len(), members.len())?);
    Ok(of(members))
}

pub fn concat(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    let (members, adds_axis) = (members(node)?, node.flag("new_axis")?);
    let Some(&first) = members.first() else { refuse!("the sequence is empty") };
    let axis = signed_axis(node.get("axis")?, b.rank(first) + usize::from(adds_axis))?;
    if adds_axis { b.stack(&members, axis) } else { b.join(&members, axis) }
}

pub fn split(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let (x, axis, keeps_axis) = (node.input(0)?, axis(cx, node, 0)?, node.get_or("keepdims", true)?);
    let (extent, stated) = (cx.shape(x)[axis], node.optional_input(1)?);
    let sizes = match stated.filter(|&sizes| cx.rank(sizes) > 0) {
        Some(sizes) => cx.constant_sizes("the sizes", sizes)?,
        None => {
            let extent = fixed("the length of an axis that becomes a sequence", extent)?;
            let each = stated.map_or(Ok(1), |size| constant_integer(cx, "the size", size))?.min(extent.max(1));
            ensure!(each > 0, "expected a positive size, found {each}");
            ensure!(extent / each <= limits::OPERATORS as i64, "{}", limits::too_many_operators());
            (0..ceil_div(extent, each)).map(|part| Size::from(each.min(extent - part * each))).collect()
        }
    };
    let dropped = Vec::from_iter((!keeps_axis && stated.is_none()).then_some(axis));
    Ok(of(cx.split(x, axis, &sizes)?.into_iter().map(|part| cx.remove_axes(part, &dropped)).try_collect()?))
}

pub fn map(cx: &mut FunctionContext, node: &Node) -> Result<Vec<Binding>> {
    let ([body], length) = (regions(node)?, members(node)?.len());
    let agree = node.operands.iter().all(|operand| operand.ty != Type::Sequence || operand.parts.len() == length);
    ensure!(agree, "the sequences differ in length");
    let mut results = vec![Vec::new(); node.operation.results.len()];
    for place in 0..length {
        let argument = |operand: &Binding| {
            if operand.ty == Type::Sequence { operand.parts[place].into() } else { operand.clone() }
        };
        let own = cx.inline_with(body, node.operands.iter().map(argument).collect())?;
        ensure!(own.len() == results.len(), "expected a body of {} results, found {}", results.len(), own.len());
        for (members, member) in results.iter_mut().zip(own) {
            members.push(member.tensor()?);
        }
    }
    Ok(results.into_iter().flat_map(of).collect())
}
