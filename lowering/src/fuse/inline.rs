//! Computes an elementwise producer inside its consumers, where they load it.

use std::iter::successors;

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, DimId, Effects, Leaf, Op, ValueId};
use tosa_aot_ir::scalar::{BinaryOp, Node, UnaryOp};
use tosa_aot_ir::{DType, Scalar};

use super::{Fuser, MOST_NODES, merge_origins};
use crate::compressed::Decoder;
use crate::dataflow::only_loads;
use crate::product::SumOfProducts;
use crate::remarks::{Declined, require};
use crate::view::{Bijection, Refinement, reshaped};

/// A producer with no more arithmetic than this costs less to repeat than to store.
const MOST_REPEATED_NODES: usize = 2;
/// Two conversions, a zero point and a scale.
const DEQUANTIZING_NODES: usize = 4;
const MOST_USES_OF_SCALED: i64 = 8;
/// A mask over a thousand tokens has this many elements, and no longer stays in a core's own cache.
const FEWEST_RECOMPUTED_ELEMENTS: i64 = 1 << 20;
/// An order of two places, a padding, and the choice between two scores.
const MOST_NODES_OF_A_MASK: usize = 8;
/// The operands of such a mask are at least this many times smaller.
const LEAST_SPREAD: i64 = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    /// Copies, into anything.
    Copies,
    /// Into a sole consumer that is elementwise too.
    Chains,
    /// Bytes that are only dequantized, into any number of maps and plain reductions.
    Bytes,
    /// Large masks, into any number of elementwise consumers. Their memory would grow with the square of a length.
    Masks,
    /// Into reductions as well, and into several consumers if the producer is cheap.
    Reductions,
}

impl Fuser<'_> {
    pub(super) fn inline(&mut self, slot: usize, policy: Policy) {
        let Some(producer) = self.ops[slot].as_ref().filter(|op| op.is_elementwise()) else { return };
        let value = producer.stores[0].access.value;
        // Only the last policy's reason is of interest, since it is the widest.
        if let Err(reason) = self.inline_everywhere(slot, policy)
            && policy == Policy::Reductions
            && !self.readers_of(value).is_empty()
        {
            self.declined.insert(value, reason);
        }
    }

    /// Inlines into each reader that can take it. Fails if any is left.
    fn inline_everywhere(&mut self, slot: usize, policy: Policy) -> Result<(), Declined> {
        let producer = self.op(slot);
        self.check_movable(producer)?;
        let stored = &producer.stores[0].access;
        let bijection = Bijection::of(stored, &producer.dims).ok_or(Declined("it does not store densely"))?;
        let readers = self.readers_of(stored.value);
        self.check_profit(producer, &readers, policy)?;

        let mut outcome = Ok(());
        for reader in readers {
            match self.with_producer(slot, reader, &bijection) {
                Ok(fused) => {
                    self.take(reader);
                    self.put(reader, fused);
                }
                Err(reason) => outcome = Err(reason),
            }
        }
        if outcome.is_ok() {
            self.take(slot);
        }
        outcome
    }

    fn check_profit(&self, producer: &Op, readers: &[usize], policy: Policy) -> Result<(), Declined> {
        let stored = &producer.stores[0];
        if policy == Policy::Copies {
            let is_copy = matches!(producer.body[stored.value], Node::Leaf(Leaf::Load(_)) | Node::Const(_));
            return require(is_copy, "it is no copy");
        }
        if policy == Policy::Masks {
            let are_elementwise = readers.iter().all(|&reader| self.op(reader).is_elementwise());
            return require(are_elementwise && is_large_mask(producer), "it is no large mask");
        }
        let decodes_weights = self.device.has_block_products && Decoder::of(producer, self.values).is_some();
        require(policy != Policy::Bytes || dequantizes(producer), "it does more than dequantize")?;
        let may_repeat =
            policy == Policy::Bytes || (policy == Policy::Reductions && is_cheap(producer, MOST_REPEATED_NODES));
        require(readers.len() == 1 || may_repeat, "its result has several readers")?;
        for consumer in readers.iter().map(|&reader| self.op(reader)) {
            require(policy != Policy::Chains || consumer.is_elementwise(), "its reader is a reduction")?;
            require(policy != Policy::Chains || !self.is_best_stored(producer, consumer), "its bytes are best stored")?;
            require(!decodes_weights || consumer.is_elementwise(), "it decodes weights")?;
            let loads = consumer.loads().filter(|access| access.value == stored.access.value).count();
            // As PyTorch scales a cache of keys. The few queries of a group share one multiply, and spare a copy of it.
            let scales_factor = is_scaling(producer) && SumOfProducts::of(consumer, self.values).is_some();
            let uses = if scales_factor { MOST_USES_OF_SCALED } else { 1 };
            let computes_once = loads == 1 && consumer.dims.points() <= producer.dims.points().saturating_mul(uses);
            require(computes_once, "its reader would compute each element several times")?;
            let is_tiled = !consumer.is_elementwise() && (self.device.vector_dim)(consumer, self.values).is_some();
            require(
                !is_tiled || scales_factor,
                "its reader is a product or a window, whose inner loop only loads and multiplies",
            )?;
        }
        Ok(())
    }

    /// Whether a chain is best cut at the bytes that `producer` makes, since a wider value would be stored otherwise.
    fn is_best_stored(&self, producer: &Op, consumer: &Op) -> bool {
        // A consumer that still only dequantizes could not join its own readers. And one that has other operands can
        // be the epilogue of only one reduction, so the others would store their wide sums.
        self.values[producer.stores[0].access.value].dtype.is_byte()
            && (dequantizes(consumer) || (self.variable_operands(consumer).count() > 1 && self.ends_epilogue(producer)))
    }

    /// Whether a chain leads from the result of a reduction to an operation, and nowhere else.
    fn ends_epilogue(&self, op: &Op) -> bool {
        let before = |op: &&Op| {
            let operand = self.variable_operands(op).exactly_one().ok().filter(|own| self.readers[own].len() == 1)?;
            self.ops[*self.writers.get(&operand)?].as_ref()
        };
        successors(Some(op), before).take(MOST_NODES).any(|op| !op.is_elementwise())
    }

    fn variable_operands(&self, op: &Op) -> impl Iterator<Item = ValueId> {
        op.reads().filter(|&value| !self.values[value].is_constant()).unique()
    }

    /// The operation in the slot `reader`, with the one in the slot `writer` in place of its loads of that one's
    /// result.
    fn with_producer(&self, writer: usize, reader: usize, bijection: &Bijection) -> Result<Op, Declined> {
        let (producer, consumer) = (self.op(writer), self.op(reader));
        let (value, root) = (producer.stores[0].access.value, producer.stores[0].value);
        self.check_updates_between(writer, reader)?;
        require(only_loads(consumer, value, self.values), "its result is gathered, or read as another type")?;
        let mut refinement = Refinement::new(&consumer.dims);
        let mut loads = consumer.loads().filter(|access| access.value == value);
        require(loads.all(|load| refinement.admit(load, &bijection.shape)), "the reshape between them is not affine")?;
        let mut fused = consumer.clone();
        refinement.apply(&mut fused);

        let dims = fused.dims.clone();
        let mut keeps_padding = true;
        fused.rewrite(|body, _, node, dtype| match &node {
            Node::Leaf(Leaf::Load(access)) if access.value == value => {
                let point = bijection.point(reshaped(access, &dims, &bijection.shape).index);
                let overruns = |&dim: &DimId| !point[dim].stays_within(&dims, producer.dims[dim].extent);
                let overrun = producer.dims.ids().filter(overruns).collect_vec();
                match access.fill.filter(|_| !overrun.is_empty() || !access.ends.is_empty()) {
                    None => body.import(&producer.body, &[root], |_| None, |leaf, _| leaf.substitute(&point))[0],
                    Some(fill) => {
                        let load = filled_copy(producer, &overrun, fill);
                        keeps_padding &= load.is_some();
                        let mut load = load.map_or(access.clone(), |load| load.substitute(&point));
                        load.ends.extend(access.ends.iter().cloned());
                        body.leaf(Leaf::Load(load), dtype)
                    }
                }
            }
            _ => body.add(node, dtype),
        });
        require(keeps_padding, "its reader pads it")?;
        if fused.body.len() > consumer.body.len() {
            self.check_size(&fused)?;
        }
        merge_origins(&mut fused, producer);
        require(!self.parts_lanes(consumer, &fused), "its reader's taps would come to lie between its channels")?;
        Ok(fused)
    }

    /// Whether a reshape splits the taps of a window, and leaves some between the lanes of its vectors. No layout
    /// could undo that, but the producer can store its result as the window wants it.
    fn parts_lanes(&self, consumer: &Op, fused: &Op) -> bool {
        let has_whole_vectors = |op: &Op| {
            let Some(dim) = (self.device.vector_dim)(op, self.values) else { return false };
            let mut variable = op.loads().filter(|load| !self.values[load.value].is_constant());
            variable.any(|load| load.position().coefficient(dim) == 1 && op.dims.reductions().any(|tap| load.uses(tap)))
        };
        let [before, after] = [consumer, fused].map(|op| op.dims.reductions().count());
        (2..after).contains(&before) && has_whole_vectors(consumer) && !has_whole_vectors(fused)
    }
}

/// Whether an operation only makes floats or wide integers of bytes, which costs less than it does to load those.
fn dequantizes(op: &Op) -> bool {
    let loads_bytes = |(id, node): (_, &Node<Leaf>)| node.leaf().is_some() && op.body.dtype(id).is_byte();
    matches!(op.body.dtype(op.stores[0].value), DType::F32 | DType::I32)
        && op.loads().count() == 1
        && op.body.iter().any(loads_bytes)
        && is_cheap(op, DEQUANTIZING_NODES)
}

/// Whether an operation spreads a few small operands, or only its place, over a large result, with little arithmetic.
fn is_large_mask(op: &Op) -> bool {
    use BinaryOp::{Add, And, Mul, Or, Sub};
    let (points, nodes) = (op.dims.points(), op.body.iter().map(|(_, node)| node));
    let arithmetic = nodes.filter(|node| node.operands().next().is_some()).collect_vec();
    let is_simple = |node: &&Node<Leaf>| match node {
        Node::Binary(op, ..) => matches!(op, Add | Sub | Mul | And | Or),
        _ => matches!(node, Node::Convert(_) | Node::Compare(..) | Node::Select(..) | Node::Unary(UnaryOp::Not, _)),
    };
    points >= FEWEST_RECOMPUTED_ELEMENTS
        && op.loads().all(|access| access.distinct_points(&op.dims) <= points / LEAST_SPREAD)
        && arithmetic.len() <= MOST_NODES_OF_A_MASK
        && arithmetic.iter().all(is_simple)
}

/// Whether an operation only multiplies what it loads by a number.
fn is_scaling(op: &Op) -> bool {
    let Node::Binary(BinaryOp::Mul, x, factor) = op.body[op.stores[0].value] else { return false };
    op.body.dtype(x) == DType::F32
        && op.body.as_const(factor).is_some()
        && matches!(op.body[x], Node::Leaf(Leaf::Load(_)))
}

fn is_cheap(op: &Op, most_nodes: usize) -> bool {
    let arithmetic = op.body.iter().filter(|(_, node)| node.operands().next().is_some()).collect_vec();
    let is_simple = |node: &Node<Leaf>| {
        use BinaryOp::{Add, Mul, Sub};
        matches!(node, Node::Convert(_) | Node::Compare(..) | Node::Binary(Add | Sub | Mul, ..))
    };
    let full_loads = op.loads().filter(|access| access.distinct_points(&op.dims) == op.dims.points()).count();
    arithmetic.len() <= most_nodes && arithmetic.iter().all(|(_, node)| is_simple(node)) && full_loads <= 1
}

/// The load of a copy, if it can itself give `fill` wherever one of the `overrun` dimensions leaves the domain.
fn filled_copy(producer: &Op, overrun: &[DimId], fill: Scalar) -> Option<Access> {
    let (load, _) = producer.as_copy()?;
    let leaves_with = |dim: DimId| {
        load.index.iter().zip(&load.shape).any(|(index, &extent)| {
            index.terms() == [(dim, 1)] && index.constant <= 0 && index.constant + producer.dims[dim].extent >= extent
        })
    };
    (load.fill.is_none_or(|own| own == fill) && overrun.iter().all(|&dim| leaves_with(dim)))
        .then(|| Access { fill: Some(fill), ..load.clone() })
}
