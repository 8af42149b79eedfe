//! Folds the constant sums and products that follow a contraction (a bias, a batch norm) into its weights and the
//! start of its sum.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{AccumulatorId, DimId, Leaf, Op, Values, WeightPart};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId, build, two_to};

use crate::dataflow::{readers, sole_readers, substitute};
use crate::product::{Decode, Multiply, Operand, SumOfProducts};
use crate::tabulate::{supports, tabulate};

/// After a longer sum, one multiply-add costs too little to be worth a copy of the weights.
const LONGEST_SCALED_SUM: i64 = 256;

/// A constant with more elements than this is no bias.
const MOST_CHANNELS: i64 = 1 << 18;

/// No scale goes into the `shared` weights, since that would store them once more.
pub fn fold(op: &mut Op, values: &mut Values, shared: &FxHashSet<WeightPart>) {
    if let Some(folded) = Chain::of(op, values, shared).and_then(|chain| chain.fold(op.clone(), values)) {
        *op = folded;
    }
}

/// Operations with constants, one after another, on the result of a sum of products.
struct Chain {
    reduced: NodeId,
    links: Vec<(BinaryOp, NodeId)>,
    last: NodeId,
    /// The dimensions that the constants vary along, the start of the sum among them.
    dims: Vec<DimId>,
    /// The factor of the products that may take a scale, and the dimensions that it varies along.
    weights: Option<(NodeId, Vec<DimId>)>,
}

impl Chain {
    fn of(op: &Op, values: &Values, shared: &FxHashSet<WeightPart>) -> Option<Self> {
        let sum = SumOfProducts::of(op, values)?;
        let Multiply::Separate(term) = sum.multiply else { return None };
        let accumulator = op.accumulators[AccumulatorId::FIRST];
        let find = |leaf| op.body.iter().find(|(_, node)| **node == Node::Leaf(Leaf::clone(leaf))).map(|(id, _)| id);
        let (reduced, running) =
            (find(&Leaf::Reduced(AccumulatorId::FIRST))?, find(&Leaf::Running(AccumulatorId::FIRST))?);
        let (readers, supports, dtype) = (readers(op), supports(op, values), op.body.dtype(reduced));
        if readers[running].len() > 1 || readers[accumulator.update].len() > 1 || dtype.bits() < 32 {
            return None;
        }

        let dims_of = |id: NodeId| supports[id].as_ref().map(|support| support.dims.clone());
        let mut chain =
            Self { reduced, links: Vec::new(), last: reduced, dims: dims_of(accumulator.initial)?, weights: None };
        for id in sole_readers(&readers, reduced) {
            let constant = match op.body[id] {
                Node::Binary(link @ (BinaryOp::Add | BinaryOp::Sub), x, constant) if x == chain.last => {
                    (link, constant)
                }
                Node::Binary(link @ BinaryOp::Add, constant, _) => (link, constant),
                _ if !dtype.is_float() => break,
                Node::Binary(link @ (BinaryOp::Mul | BinaryOp::Div), x, constant) if x == chain.last => {
                    (link, constant)
                }
                Node::Binary(link @ BinaryOp::Mul, constant, _) => (link, constant),
                _ => break,
            };
            let Some(dims) = dims_of(constant.1) else { break };
            let dims = dims.into_iter().merge(chain.dims.iter().copied()).dedup().collect_vec();
            // A constant that varies with both factors, such as a mask, would swamp the sum that it started.
            let has_dims = |operand: &Operand| dims.iter().all(|&dim| operand.access.uses(dim));
            if op.dims.points_of(dims.iter().copied()) > MOST_CHANNELS || !sum.operands().into_iter().any(has_dims) {
                break;
            }
            chain.links.push(constant);
            (chain.last, chain.dims) = (id, dims);
        }

        let takes_scale = |dims: &Vec<DimId>| {
            let weights = &values[sum.weights.access.value];
            let is_small =
                op.dims.depth() <= LONGEST_SCALED_SUM && op.dims.points_of(dims.iter().copied()) <= weights.elements;
            let is_private = readers[sum.weights.node].len() == 1
                && readers[term].len() == 1
                && values.weight_part(&sum.weights.access).is_some_and(|part| !shared.contains(&part));
            sum.weights.decode == Decode::Plain
                && is_small
                && is_private
                && chain.dims.iter().all(|dim| dims.contains(dim))
        };
        chain.weights = dims_of(sum.weights.node).filter(takes_scale).map(|dims| (sum.weights.node, dims));
        (!chain.links.is_empty()).then_some(chain)
    }

    fn fold(&self, mut op: Op, values: &mut Values) -> Option<Op> {
        let (dtype, initial) = (op.body.dtype(self.reduced), op.accumulators[AccumulatorId::FIRST].initial);
        let scales = self.links.iter().any(|(link, _)| matches!(link, BinaryOp::Mul | BinaryOp::Div));
        if scales && self.weights.is_none() && self.links.len() == 1 {
            return None;
        }
        let wide = if dtype.is_float() { DType::F64 } else { dtype };
        let one = scales.then(|| op.body.float(dtype, 1.0));
        let mut chained = |start: NodeId, is_wanted: fn(BinaryOp) -> bool| {
            build(&mut op.body, |builder| {
                let links = self.links.iter().filter(|(link, _)| is_wanted(*link));
                let start = builder.get(start);
                let end =
                    links.fold(start.convert(wide), |x, &(link, by)| x.binary(link, builder.get(by).convert(wide)));
                end.convert(dtype)
            })
        };
        let offset = chained(initial, |_| true);
        let scale = one.map(|one| chained(one, |link| matches!(link, BinaryOp::Mul | BinaryOp::Div)));

        // Near the ends of the floats, the order of operations decides what overflows and what vanishes.
        let is_safe = |number: f64| number.abs() < two_to(60);
        let offset = table(&mut op, offset, &self.dims, values, |offset| !dtype.is_float() || is_safe(offset))?;
        let scale = match scale {
            Some(scale) => {
                Some(table(&mut op, scale, &self.dims, values, |x| is_safe(x) && (x == 0.0 || is_safe(1.0 / x)))?)
            }
            None => None,
        };
        let (mut start, mut replacements) = (offset, vec![(self.last, self.reduced)]);
        match (scale, &self.weights) {
            (None, _) => {}
            (Some(scale), Some((weights, dims))) => {
                let scaled = op.body.binary(BinaryOp::Mul, *weights, scale);
                replacements.push((*weights, table(&mut op, scaled, dims, values, f64::is_finite)?));
            }
            (Some(scale), None) => {
                start = op.body.float(dtype, 0.0);
                replacements[0].1 = op.body.mul_add(self.reduced, scale, offset);
            }
        }
        op.accumulators[AccumulatorId::FIRST].initial = start;
        substitute(&mut op, &replacements);
        Some(op)
    }
}

/// A constant in place of a node that reads only constants, if `accepts` each of its elements.
fn table(
    op: &mut Op,
    id: NodeId,
    dims: &[DimId],
    values: &mut Values,
    accepts: impl Fn(f64) -> bool,
) -> Option<NodeId> {
    let node = tabulate(op, id, dims, values)?;
    let is_accepted = match &node {
        Node::Leaf(Leaf::Load(access)) => values[access.value].as_constant()?.scalars().all(|x| accepts(x.to_f64())),
        Node::Const(value) => accepts(value.to_f64()),
        _ => false,
    };
    is_accepted.then(|| op.body.add(node, op.body.dtype(id)))
}
