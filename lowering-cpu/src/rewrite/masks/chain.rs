//! Follows masked scores through their softmax, to the sums that use it.

use std::collections::BTreeSet;

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Access, AccumulatorId, Affine, DimId, Leaf, Op, OpId, PerDim, Uses, ValueId, Values};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId, UnaryOp};
use tosa_aot_lowering::Device;
use tosa_aot_lowering::dataflow::{only_loads, varies_along};
use tosa_aot_lowering::product::SumOfProducts;
use tosa_aot_lowering::remarks::{Declined, require};
use tosa_aot_lowering::view::{Bijection, Refinement, reshaped};

use super::bounds::Mask;

/// The bounds of a row, and those of all rows.
const ADDED_LOADS: usize = 4;

/// An operation that need not run beyond the bounds.
pub struct Link {
    pub id: OpId,
    /// With its dimensions split, if that is needed to tell the rows of the mask apart.
    pub op: Op,
    pub key: DimId,
    /// The row of the mask at each point.
    pub rows: Vec<Affine>,
    pub role: Role,
    /// The row of the scores at each point.
    scores_row: Affine,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Its results are negligible beyond the bounds.
    Scores,
    /// Its results are 0 there.
    Shares,
    /// The same, and a product reads them.
    Factor,
    Maximum,
    Sum,
}

/// Whether an operation that reads these scores takes their maximum, as a softmax starts.
pub fn has_maximum(scores: OpId, ops: &PrimaryMap<OpId, &Op>, uses: &Uses) -> bool {
    let value = ops[scores].stores[0].access.value;
    uses[value].readers.iter().any(|&reader| reduction_of(ops[reader], value).is_some_and(is_maximum))
}

pub fn follow(
    scores: OpId,
    mask: &Mask,
    ops: &PrimaryMap<OpId, &Op>,
    uses: &Uses,
    values: &Values,
    device: &Device,
) -> Result<Vec<Link>, Declined> {
    let (op, key, rows) = (ops[scores].clone(), mask.key, mask.rows.iter().copied().map(Affine::dim).collect());
    let scores_row = op.stores[0].access.position() + Affine::term(key, -1);
    let mut links = vec![Link { id: scores, op, key, rows, role: Role::Scores, scores_row }];
    // For each value that is known beyond the bounds, and for each maximum, the link that makes it.
    let mut makers = FxHashMap::<ValueId, usize>::default();
    let mut pending = BTreeSet::new();
    loop {
        let link = links.last().expect("a link");
        check(link, uses, values, device)?;
        if link.role != Role::Sum {
            makers.insert(link.op.stores[0].access.value, links.len() - 1);
        }
        if matches!(link.role, Role::Scores | Role::Shares) {
            pending.extend(uses[link.op.stores[0].access.value].readers.iter().copied());
        }
        let Some(id) = pending.pop_first() else {
            require(links.iter().any(|link| matches!(link.role, Role::Shares | Role::Factor)), "it has no softmax")?;
            return Ok(links);
        };
        let next = next_link(id, ops[id], &mut links, &makers, values);
        links.push(next.ok_or(Declined("the scores or their softmax have a reader that needs every key"))?);
    }
}

fn check(Link { op, role, .. }: &Link, uses: &Uses, values: &Values, device: &Device) -> Result<(), Declined> {
    let is_plain = op.stores.len() == 1
        && !op.stores[0].is_data_dependent()
        && !op.dims.has_sequential()
        && !op.reduces_rarely()
        && op.block_terms.is_none()
        && op.accesses().all(|access| !access.overruns(&op.dims))
        && op.body.iter().all(|(_, node)| !matches!(node, Node::Require { .. }))
        && op.loads().count() + ADDED_LOADS <= device.most_loads;
    require(is_plain, "an operation on the scores pads, scatters or checks")?;
    let has_packed_weights = SumOfProducts::of(op, values)
        .is_some_and(|sum| sum.dtype != DType::F32 || values[sum.weights.access.value].is_constant());
    require(!has_packed_weights, "the keys or the values are constants or integers")?;
    let result = op.stores[0].access.value;
    let is_private = values[result].is_temporary() && uses[result].stores.len() == 1;
    require(*role == Role::Sum || is_private, "the scores or their softmax are needed whole")
}

/// `None` unless the operation needs nothing of the links so far that lies beyond the bounds.
fn next_link(
    id: OpId,
    op: &Op,
    links: &mut [Link],
    makers: &FxHashMap<ValueId, usize>,
    values: &Values,
) -> Option<Link> {
    let is_masked =
        |access: &&Access| makers.get(&access.value).is_some_and(|&maker| links[maker].role != Role::Maximum);
    let access = op.loads().filter(is_masked).exactly_one().ok().filter(|own| only_loads(op, own.value, values))?;
    let (value, maker) = (access.value, makers[&access.value]);
    let source = &links[maker];
    let (op, point) = seen_from(op, value, &source.op)?;
    let (&[(key, 1)], 0) = (point[source.key].terms(), point[source.key].constant) else { return None };
    let scores_row = source.scores_row.substitute(&point);
    if op.dims[key].size() != source.op.dims[source.key].size() || scores_row.uses(key) {
        return None;
    }
    let rows = source.rows.iter().map(|row| row.substitute(&point)).collect();

    let is_source = |node: NodeId| matches!(&op.body[node], Node::Leaf(Leaf::Load(own)) if own.value == value);
    let reduces_keys = op.dims.reductions().eq([key]);
    let role = match (source.role, reduction_of(&op, value)) {
        (Role::Scores, Some(join)) if reduces_keys && is_maximum(join) => Role::Maximum,
        (Role::Scores, _) => {
            let is_own_maximum = |node: NodeId| {
                let Node::Leaf(Leaf::Load(access)) = &op.body[node] else { return None };
                let maximum = &links[*makers.get(&access.value)?];
                let (same, point) = seen_from(&op, access.value, &maximum.op)?;
                let result = &maximum.op.body[maximum.op.stores[0].value];
                let is_plain = maximum.role == Role::Maximum && matches!(result, Node::Leaf(Leaf::Reduced(_)));
                (is_plain && same.dims == op.dims && maximum.scores_row.substitute(&point) == scores_row).then_some(())
            };
            let vanishes = |node: NodeId| match op.body[node] {
                Node::Unary(UnaryOp::Exp, exponent) => matches!(op.body[exponent],
                    Node::Binary(BinaryOp::Sub, score, top) if is_source(score) && is_own_maximum(top).is_some()),
                _ => false,
            };
            (op.is_elementwise() && is_zero(&op, key, &vanishes)).then_some(Role::Shares)?
        }
        (_, Some(BinaryOp::Add)) if reduces_keys => Role::Sum,
        _ if op.is_elementwise() && is_zero(&op, key, &is_source) => Role::Shares,
        _ => {
            let sum = SumOfProducts::of(&op, values)?;
            (reduces_keys && sum.operands().iter().any(|operand| is_source(operand.node))).then_some(())?;
            links[maker].role = Role::Factor;
            Role::Sum
        }
    };
    Some(Link { id, op, key, rows, role, scores_row })
}

/// `reader`, and for its one load of `value` the point of `maker` that stores what it loads.
fn seen_from(reader: &Op, value: ValueId, maker: &Op) -> Option<(Op, PerDim<Affine>)> {
    let (kept, to_kept) = maker.dims.select(&maker.dims.kept().collect_vec());
    let bijection = Bijection::of(&maker.stores[0].access.substitute(&to_kept), &kept)?;
    let load = |op: &Op| op.loads().filter(|access| access.value == value).exactly_one().ok().cloned();
    let (mut reader, mut refinement) = (reader.clone(), Refinement::new(&reader.dims));
    if !refinement.admit(&load(&reader)?, &bijection.shape) {
        return None;
    }
    refinement.apply(&mut reader);
    let point = bijection.point(reshaped(&load(&reader)?, &reader.dims, &bijection.shape).index);
    Some((reader, to_kept.values().map(|own| own.substitute(&point)).collect()))
}

/// How an operation joins the elements of `value`, if that is its only accumulator.
fn reduction_of(op: &Op, value: ValueId) -> Option<BinaryOp> {
    let (join, term) = (op.accumulators.len() == 1).then(|| op.update_form(AccumulatorId::FIRST))??;
    matches!(&op.body[term], Node::Leaf(Leaf::Load(access)) if access.value == value).then_some(join)
}

fn is_maximum(join: BinaryOp) -> bool {
    matches!(join, BinaryOp::Max | BinaryOp::MaxLoose | BinaryOp::MaxNumber)
}

/// Whether an operation stores 0 wherever the nodes that `vanish` are 0.
fn is_zero(op: &Op, key: DimId, vanishes: &dyn Fn(NodeId) -> bool) -> bool {
    let (root, mut zeros) = (op.stores[0].value, BTreeSet::new());
    // Any other factor might be infinite just where the mask hides.
    let is_same_for_all_keys = |factor: NodeId| !varies_along(&op.body, factor, key);
    for (id, node) in op.body.needed_by([root]) {
        let is_zero = match *node {
            _ if vanishes(id) => true,
            Node::Const(number) => number.bits == 0,
            Node::Binary(BinaryOp::Mul | BinaryOp::Div, a, b) if zeros.contains(&a) => is_same_for_all_keys(b),
            Node::Binary(BinaryOp::Mul, a, b) => zeros.contains(&b) && is_same_for_all_keys(a),
            Node::Convert(a) => zeros.contains(&a),
            Node::Select(_, a, b) => zeros.contains(&a) && zeros.contains(&b),
            _ => false,
        };
        zeros.extend(is_zero.then_some(id));
    }
    zeros.contains(&root)
}
