//! Merges the tables and arithmetic that depend on one narrow integer into one table. A converter's softmax reads four
//! interpolated tables, which is eight gathers, for an argument that has 511 values. A quantized SiLU is an exponential
//! and three divisions between one byte and another.

use std::ops::RangeInclusive;

use cranelift_entity::EntityRef;
use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Affine, Leaf, Module, Op, Values, ops};
use tosa_aot_ir::scalar::{BinaryOp, Body, Node, NodeId, UnaryOp, build};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

use super::bounded::{Bounded, rewrite_bounded};
use crate::Device;
use crate::dataflow::{evaluate_from, readers};
use crate::interval::{Channels, Interval};

const MOST_ENTRIES: f64 = 1024.0;
/// Shuffles serve a table of just so many bytes.
const BYTE_ENTRIES: usize = 256;
/// About the instructions of a function such as `exp`.
const FUNCTION_WORK: usize = 12;
/// Arithmetic from one byte to another stays, up to this much work.
const MOST_WORK: usize = 20;
/// The same where a few shuffles serve the whole table.
const MOST_WORK_BESIDE_FAST_TABLES: usize = 6;

pub fn merge_tables(module: &mut Module, device: &Device) -> bool {
    let most_work = if device.has_fast_tables { MOST_WORK_BESIDE_FAST_TABLES } else { MOST_WORK };
    let mut has_changed = false;
    for function in module.functions.iter_mut().filter(|own| ops(&own.body).any(|op| may_gain(op, &own.values))) {
        let rewrite = |op: &mut Op, bounded: Bounded| may_gain(op, bounded.values) && merge(op, bounded, most_work);
        has_changed |= rewrite_bounded(function, |_| None, rewrite);
    }
    has_changed
}

fn may_gain(op: &Op, values: &Values) -> bool {
    let ends_in_bytes =
        op.body.iter().any(|(id, node)| node.operands().next().is_some() && op.body.dtype(id).is_byte());
    let nodes = op.body.iter().map(|(id, _)| id).collect_vec();
    has_several_tables(&op.body, &nodes, values)
        || (ends_in_bytes && work(&op.body, &nodes) > MOST_WORK_BESIDE_FAST_TABLES)
}

fn has_several_tables(body: &Body<Leaf>, nodes: &[NodeId], values: &Values) -> bool {
    nodes.iter().filter(|&&id| is_table(&body[id], values)).count() > 1
}

fn work(body: &Body<Leaf>, nodes: &[NodeId]) -> usize {
    use UnaryOp::*;
    let work = |&id: &NodeId| match body[id] {
        Node::Const(_) | Node::Leaf(_) => 0,
        Node::Convert(x) if body.dtype(x).is_integer() && body.dtype(id).is_integer() => 0,
        Node::Scale { .. } | Node::Binary(BinaryOp::Div, ..) | Node::Unary(Sqrt | Rsqrt, _) => 4,
        Node::Unary(Exp | Expm1 | Log | Log1p | Sin | Cos | Tan | Tanh | Erf | Erfc | Sigmoid | Cbrt, _)
        | Node::Binary(BinaryOp::Pow, ..) => FUNCTION_WORK,
        // Whatever joins a table that is read anyway costs nothing.
        Node::Gather(..) => MOST_WORK,
        _ => 1,
    };
    nodes.iter().map(work).sum()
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

/// That of each node.
fn arguments(body: &Body<Leaf>, values: &Values, ranges: &[Channels]) -> Vec<Argument> {
    let span = |id: NodeId| ranges[id.index()].hull();
    let is_narrow = |id: NodeId| {
        let is_rounded = matches!(body[id], Node::Unary(UnaryOp::RoundToEven, _)) && body.dtype(id) == DType::F32;
        (body.dtype(id).is_integer() || is_rounded)
            && span(id).high - span(id).low < MOST_ENTRIES
            && span(id).fits(DType::I16)
    };
    let mut arguments: Vec<Argument> = Vec::new();
    for (id, node) in body.iter() {
        let own = if node.leaf().is_none() || is_table(node, values) { Argument::None } else { Argument::Many };
        let argument = node.operands().map(|operand| arguments[operand.index()]).fold(own, |all, next| match all {
            Argument::None => next,
            _ if next == all || next == Argument::None => all,
            _ => Argument::Many,
        });
        arguments.push(match argument {
            Argument::Many if is_narrow(id) => Argument::One(id),
            // A sum may be narrow even before its clamp, but only the byte suits shuffles.
            Argument::One(wider) if body.dtype(id).is_byte() && !fits_a_byte(span(wider)) => Argument::One(id),
            _ => argument,
        });
    }
    arguments
}

fn fits_a_byte(span: Interval) -> bool {
    span.high - span.low < BYTE_ENTRIES as f64
}

fn merge(op: &mut Op, mut bounded: Bounded, most_work: usize) -> bool {
    let (values, ranges, mut has_changed) = (bounded.values, bounded.ranges, false);
    let (arguments, readers, old) = (arguments(&op.body, values, ranges), readers(op), op.body.clone());
    let mut rebuilt = vec![None; old.len()];
    op.rewrite(|body, id, node, dtype| {
        let own = arguments[id.index()];
        let is_last = readers[id].iter().any(|&reader| reader == id || arguments[reader.index()] != own);
        let merged = match own {
            Argument::One(argument) if is_last => {
                let under = old.reachable([id]);
                let is_merged =
                    |&other: &NodeId| under[other.index()] && other > argument && arguments[other.index()] == own;
                let nodes = old.iter().map(|(other, _)| other).filter(is_merged).collect();
                let formula = Formula { body: &old, argument, span: ranges[argument.index()].hull(), nodes };
                rebuilt[argument.index()]
                    .and_then(|argument| formula.replacement(body, argument, &mut bounded, most_work))
            }
            _ => None,
        };
        has_changed |= merged.is_some();
        *rebuilt[id.index()].insert(body.add(merged.unwrap_or(node), dtype))
    });
    op.prune();
    has_changed
}

/// The `nodes` that lead from a narrow `argument` to the last of them.
struct Formula<'a> {
    body: &'a Body<Leaf>,
    argument: NodeId,
    span: Interval,
    nodes: Vec<NodeId>,
}

impl Formula<'_> {
    /// A cheaper node for another `body`, which has the `argument` too.
    fn replacement(
        &self,
        body: &mut Body<Leaf>,
        argument: NodeId,
        bounded: &mut Bounded,
        most_work: usize,
    ) -> Option<Node<Leaf>> {
        let (&result, low) = (self.nodes.last()?, self.span.low as i64);
        let (dtype, values) = (self.body.dtype(result), bounded.values);
        let is_of_bytes = dtype.is_byte() && fits_a_byte(self.span);
        let has_tables = has_several_tables(self.body, &self.nodes, values);
        let exceeds = |most: usize| has_tables || (is_of_bytes && work(self.body, &self.nodes) > most);
        exceeds(MOST_WORK_BESIDE_FAST_TABLES).then_some(())?;

        let mut entries = entries(self.body, result, self.argument, low..=self.span.high as i64, values)?;
        // As where a concatenation requantizes a part to the scale that it has.
        if is_of_bytes && entries.iter().tuple_windows().all(|(a, b)| a.to_i64() + 1 == b.to_i64()) {
            return Some(Node::Convert(shifted(body, argument, entries[0].to_i64() - low)));
        }
        exceeds(most_work).then(|| {
            if is_of_bytes {
                entries.resize(BYTE_ENTRIES, entries[0]);
            }
            let shape = [entries.len() as i64];
            let table = bounded.add_constant(Tensor::from_scalars(TensorType::new(dtype, shape), entries));
            Node::Gather(Leaf::Load(Access::new(table, shape, [Affine::constant(0)])), shifted(body, argument, -low))
        })
    }
}

/// A whole number of any type plus `offset`, as an `I32`.
fn shifted(body: &mut Body<Leaf>, whole: NodeId, offset: i64) -> NodeId {
    build(body, |builder| {
        let whole = builder.get(whole);
        (if whole.dtype().is_float() { whole.truncate() } else { whole.convert(DType::I32) }) + offset
    })
}

/// The values of `id`, for each of those of `argument`.
fn entries(
    body: &Body<Leaf>,
    id: NodeId,
    argument: NodeId,
    cases: RangeInclusive<i64>,
    values: &Values,
) -> Option<Vec<Scalar>> {
    let dtype = body.dtype(argument);
    let at = |cases| evaluate_from(body, id, vec![(argument, cases)], |access, at| entry(values, access, at));
    // Both zeros of a float share an entry.
    if dtype.is_float() && cases.contains(&0) {
        let zeros = at(vec![Scalar::float(dtype, 0.0), Scalar::float(dtype, -0.0)])?;
        (zeros[0] == zeros[1]).then_some(())?;
    }
    at(cases.map(|value| Scalar::int(DType::I32, value).convert(dtype)).collect())
}

fn entry(values: &Values, access: &Access, displacement: i64) -> Option<Scalar> {
    let (table, position) = (values[access.value].as_constant()?, access.position().constant + displacement);
    (0..table.ty.elements()).contains(&position).then(|| table.get(position as usize))
}
