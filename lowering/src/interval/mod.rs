//! Bounds every value of a function, channel by channel, from its types and its actual constants.

mod arithmetic;
mod sum;

use std::sync::Arc;

pub use arithmetic::Interval;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub use sum::WeightedSum;
use tosa_aot_ir::linalg::{Access, AccumulatorId, DimId, Leaf, Op, Storage, ValueId, Values};
use tosa_aot_ir::scalar::{BinaryOp, Body, Node, NodeId};
use tosa_aot_ir::{DType, Tensor};

/// A longer dimension is bounded as a whole.
const MOST_CHANNELS: i64 = 1 << 16;

/// In elements: a constant up to the first size is always scanned, and one past the second never.
const SMALL_TENSOR: usize = 1 << 12;
const LARGE_TENSOR: usize = 1 << 16;

/// A range for each channel, or one for them all.
#[derive(Clone, Debug)]
pub struct Channels(Arc<[Interval]>);

impl Channels {
    pub fn get(&self, channel: usize) -> Interval {
        self.0[if self.0.len() == 1 { 0 } else { channel }]
    }

    pub fn hull(&self) -> Interval {
        self.0.iter().copied().reduce(Interval::hull).expect("a channel")
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn combine(&self, other: &Self, combine: impl Fn(Interval, Interval) -> Interval) -> Self {
        (0..self.len().max(other.len())).map(|channel| combine(self.get(channel), other.get(channel))).collect()
    }

    fn map(&self, map: impl Fn(Interval) -> Interval) -> Self {
        self.0.iter().copied().map(map).collect()
    }
}

impl From<Interval> for Channels {
    fn from(range: Interval) -> Self {
        Self(Arc::new([range]))
    }
}

impl FromIterator<Interval> for Channels {
    fn from_iter<Ranges: IntoIterator<Item = Interval>>(ranges: Ranges) -> Self {
        Self(ranges.into_iter().collect())
    }
}

/// What the operations so far have stored. An element's channel is its position modulo the number of channels.
#[derive(Default)]
pub struct StoredRanges {
    stored: SecondaryMap<ValueId, Option<Channels>>,
}

impl StoredRanges {
    /// Takes in the next operation, given the ranges of its nodes along `dim`.
    pub fn record(&mut self, op: &Op, values: &Values, dim: Option<DimId>, ranges: &[Channels]) {
        for store in &op.stores {
            let (value, new) = (store.access.value, &ranges[store.value.index()]);
            let is_ordered = store.displacement.is_none() && dim.is_some_and(|dim| runs_along(op, &store.access, dim));
            let new = match &self.stored[value] {
                _ if op.body.dtype(store.value) != values[value].dtype => Interval::of_type(values[value].dtype).into(),
                Some(old) => old.hull().hull(new.hull()).into(),
                None if is_ordered => new.clone(),
                None => new.hull().into(),
            };
            self.stored[value] = Some(new);
        }
    }

    /// The range of each node of `op`, at each point of `dim` if there is one.
    pub fn ranges(&self, op: &Op, values: &Values, dim: Option<DimId>) -> Vec<Channels> {
        let dim = dim.filter(|&dim| op.dims[dim].extent <= MOST_CHANNELS);
        let terms = self.ranges_with(op, values, dim, &PrimaryMap::new());
        if op.accumulators.is_empty() {
            return terms;
        }
        let reduced = op.accumulators.keys().map(|index| self.reduced(op, values, dim, index, &terms)).collect();
        self.ranges_with(op, values, dim, &reduced)
    }

    fn ranges_with(
        &self,
        op: &Op,
        values: &Values,
        dim: Option<DimId>,
        reduced: &PrimaryMap<AccumulatorId, Channels>,
    ) -> Vec<Channels> {
        let mut ranges: Vec<Channels> = Vec::with_capacity(op.body.len());
        for (id, node) in op.body.iter() {
            let dtype = op.body.dtype(id);
            ranges.push(match node {
                Node::Leaf(Leaf::Load(access)) => self.loaded(op, values, access, dtype, dim),
                Node::Gather(Leaf::Load(access), _) => self.loaded(op, values, access, dtype, None),
                Node::Leaf(Leaf::Index(index)) => {
                    let (low, high) = index.range(&op.dims);
                    Interval::integers(low as f64, high as f64).bounded_by(dtype).into()
                }
                Node::Leaf(Leaf::Reduced(index)) if !reduced.is_empty() => reduced[*index].clone(),
                _ => {
                    let channels = node.operands().map(|operand| ranges[operand.index()].len()).max().unwrap_or(1);
                    let at = |channel| Interval::of_node(node, dtype, |operand| ranges[operand.index()].get(channel));
                    (0..channels).map(at).collect()
                }
            });
        }
        ranges
    }

    fn loaded(&self, op: &Op, values: &Values, access: &Access, dtype: DType, dim: Option<DimId>) -> Channels {
        let (value, position) = (&values[access.value], access.position());
        let is_being_written = op.stores.iter().any(|store| store.access.value == access.value);
        let inside: Channels = match (&value.storage, &self.stored[access.value], dim) {
            _ if value.dtype != dtype || is_being_written => Interval::of_type(dtype).into(),
            (Storage::Constant(weight), _, Some(dim))
                if matches!(position.terms(), [(only, _)] if *only == dim) && access.fill.is_none() =>
            {
                let at = |point| weight.tensor().get((position.constant + position.coefficient(dim) * point) as usize);
                (0..op.dims[dim].extent).map(|point| Interval::of_scalar(at(point))).collect()
            }
            (Storage::Constant(weight), ..) => of_tensor(weight.tensor()).into(),
            (Storage::Temporary | Storage::Output(_), Some(stored), _) => match dim {
                Some(dim) if stored.len() as i64 == op.dims[dim].extent && runs_along(op, access, dim) => {
                    stored.clone()
                }
                _ => stored.hull().into(),
            },
            _ => Interval::of_type(dtype).into(),
        };
        let fill = access.fill.map(|fill| Interval::of_scalar(fill.bitcast(dtype)));
        fill.map_or(inside.clone(), |fill| inside.map(|range| range.hull(fill)))
    }

    /// The range of an accumulator after its last update.
    fn reduced(
        &self,
        op: &Op,
        values: &Values,
        dim: Option<DimId>,
        index: AccumulatorId,
        terms: &[Channels],
    ) -> Channels {
        let accumulator = op.accumulators[index];
        let (dtype, initial) = (op.body.dtype(accumulator.update), &terms[accumulator.initial.index()]);
        let may_be_empty = op.dims.depth_varies();
        let extremum = |term: NodeId, pick: fn(f64, f64) -> f64| {
            let range = |initial: Interval, term| {
                let picked = initial.corners(term, pick);
                if may_be_empty { picked.hull(initial) } else { picked }
            };
            initial.combine(&terms[term.index()], range)
        };
        match op.update_form(index) {
            Some((BinaryOp::Add, term)) => {
                let weighted = dim.and_then(|dim| WeightedSum::of(op, values).filter(|sum| sum.channel == dim));
                let most = op.dims.depth() as f64;
                let total = match weighted {
                    Some(sum) => sum.total(
                        op,
                        &self.ranges_with(op, values, sum.input_channel, &PrimaryMap::new())[sum.input.index()],
                    ),
                    None => terms[term.index()]
                        .map(|term| term.times(Interval::integers(if may_be_empty { 0.0 } else { most }, most))),
                };
                initial.combine(&total, |initial, total| {
                    // Floats stay exact only if every partial sum does.
                    let reach = initial.magnitude() + total.magnitude();
                    let is_exact = !dtype.is_float() || Interval::integers(0.0, reach).fits(dtype);
                    let sum = initial.plus(total);
                    if is_exact && sum.fits(dtype) { sum } else { Interval::of_type(dtype) }
                })
            }
            Some((BinaryOp::Min, term)) => extremum(term, f64::min),
            Some((BinaryOp::Max, term)) => extremum(term, f64::max),
            _ => Interval::of_type(dtype).into(),
        }
    }
}

/// Weights are not worth a scan: bytes fill their type, and nothing is gained from the range of fractions.
fn of_tensor(tensor: &Tensor) -> Interval {
    let (dtype, elements) = (tensor.ty.dtype, tensor.data.len() / tensor.ty.dtype.bytes());
    let mut ranges = (0..elements).map(|position| Interval::of_scalar(tensor.get(position)));
    let is_small = elements <= SMALL_TENSOR;
    let is_scanned = is_small || (elements <= LARGE_TENSOR && dtype.bytes() > 1);
    let Some(first) = ranges.next().filter(|_| is_scanned) else { return Interval::of_type(dtype) };
    ranges.try_fold(first, |all, next| (is_small || next.whole).then(|| all.hull(next))).unwrap_or(Interval::ANY)
}

/// The dimension that is the channel of an access.
pub fn channel_dim(op: &Op, access: &Access) -> Option<DimId> {
    op.dims.ids().find(|&dim| op.dims[dim].extent > 1 && runs_along(op, access, dim))
}

/// Whether the position of an access, modulo the extent of `dim`, is `dim`.
fn runs_along(op: &Op, access: &Access, dim: DimId) -> bool {
    let (position, extent) = (access.position(), op.dims[dim].extent);
    let is_whole_rows = |&(other, coefficient): &(DimId, i64)| other == dim || coefficient % extent == 0;
    position.coefficient(dim) == 1 && position.constant % extent == 0 && position.terms().iter().all(is_whole_rows)
}

/// The ranges of a body that is being rebuilt from an analyzed one.
pub struct Rebuilt {
    old: Vec<Interval>,
    new: Vec<Interval>,
}

impl Rebuilt {
    pub fn new(old: &[Channels]) -> Self {
        Self { old: old.iter().map(Channels::hull).collect(), new: Vec::new() }
    }

    pub fn old(&self, id: NodeId) -> Interval {
        self.old[id.index()]
    }

    /// Notes that `new` stands for the node `old`.
    pub fn inherit(&mut self, body: &Body<Leaf>, new: NodeId, old: NodeId) {
        let (own, old) = (self.get(body, new), self.old[old.index()]);
        self.new[new.index()] =
            Interval { low: own.low.max(old.low), high: own.high.min(old.high), whole: own.whole || old.whole };
    }

    pub fn get(&mut self, body: &Body<Leaf>, id: NodeId) -> Interval {
        for next in (self.new.len()..=id.index()).map(NodeId::new) {
            self.new.push(Interval::of_node(&body[next], body.dtype(next), |operand| self.new[operand.index()]));
        }
        self.new[id.index()]
    }
}
