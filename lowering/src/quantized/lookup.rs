//! Merges the tables and arithmetic that depend on one narrow integer into one table. A converter's softmax reads four
//! interpolated tables, which is eight gathers, for an argument that has 511 values.

use cranelift_entity::EntityRef;
use tosa_aot_ir::linalg::{Access, Affine, Function, Leaf, Module, Op, Values, ops, ops_mut};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

use crate::dataflow::{evaluate_from, readers};
use crate::interval::{Channels, StoredRanges};

const MOST_ENTRIES: f64 = 1024.0;

pub fn merge_tables(module: &mut Module) -> bool {
    let mut has_changed = false;
    for Function { values, body, .. } in &mut module.functions {
        if !ops(body).any(|op| has_tables(op, values)) {
            continue;
        }
        has_changed = true;
        let mut stored = StoredRanges::default();
        for op in ops_mut(body) {
            let ranges = stored.ranges(op, values, None);
            stored.record(op, values, None, &ranges);
            if has_tables(op, values) {
                merge(op, values, &ranges);
            }
        }
    }
    has_changed
}

fn has_tables(op: &Op, values: &Values) -> bool {
    op.body.iter().filter(|(_, node)| is_table(node, values)).count() > 1
}

fn is_table(node: &Node<Leaf>, values: &Values) -> bool {
    matches!(node, Node::Gather(Leaf::Load(access), _)
        if values[access.value].is_constant() && access.position().terms().is_empty())
}

/// What a node depends on, other than constants and tables.
#[derive(Clone, Copy, PartialEq)]
enum Argument {
    None,
    One(NodeId),
    Many,
}

fn merge(op: &mut Op, values: &mut Values, ranges: &[Channels]) {
    let span = |id: NodeId| ranges[id.index()].hull();
    let is_narrow = |id: NodeId| {
        op.body.dtype(id).is_integer() && span(id).high - span(id).low < MOST_ENTRIES && span(id).fits(DType::I16)
    };
    let mut arguments: Vec<Argument> = Vec::new();
    for (id, node) in op.body.iter() {
        let own = if node.leaf().is_none() || is_table(node, values) { Argument::None } else { Argument::Many };
        let argument = node.operands().map(|operand| arguments[operand.index()]).fold(own, |all, next| match all {
            Argument::None => next,
            _ if next == all || next == Argument::None => all,
            _ => Argument::Many,
        });
        arguments.push(if argument == Argument::Many && is_narrow(id) { Argument::One(id) } else { argument });
    }

    let (readers, old) = (readers(op), op.body.clone());
    let mut rebuilt = vec![None; old.len()];
    op.rewrite(|body, id, node, dtype| {
        let is_last =
            readers[id].iter().any(|&reader| reader == id || arguments[reader.index()] != arguments[id.index()]);
        let merged = match arguments[id.index()] {
            Argument::One(argument) if is_last => {
                let under = old.reachable([id]);
                let is_merged = |(other, node): &(NodeId, &Node<Leaf>)| {
                    under[other.index()]
                        && *other > argument
                        && arguments[other.index()] == arguments[id.index()]
                        && is_table(node, values)
                };
                let (low, high) = (span(argument).low as i64, span(argument).high as i64);
                let cases = (low..=high).map(|value| Scalar::int(old.dtype(argument), value)).collect();
                let entries = (old.iter().filter(is_merged).count() > 1)
                    .then(|| evaluate_from(&old, id, vec![(argument, cases)], |access, at| entry(values, access, at)));
                entries.flatten().zip(rebuilt[argument.index()]).map(|(entries, argument)| {
                    let shape = [entries.len() as i64];
                    let table = values.add_constant(Tensor::from_scalars(TensorType::new(dtype, shape), entries));
                    let (index, first) = (body.convert(argument, DType::I32), body.int(DType::I32, low));
                    let index = body.binary(BinaryOp::Sub, index, first);
                    Node::Gather(Leaf::Load(Access::new(table, shape, [Affine::constant(0)])), index)
                })
            }
            _ => None,
        };
        *rebuilt[id.index()].insert(body.add(merged.unwrap_or(node), dtype))
    });
    op.prune();
}

fn entry(values: &Values, access: &Access, displacement: i64) -> Option<Scalar> {
    let (table, position) = (values[access.value].as_constant()?, access.position().constant + displacement);
    (0..table.ty.elements()).contains(&position).then(|| table.get(position as usize))
}
