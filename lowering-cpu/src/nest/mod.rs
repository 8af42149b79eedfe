//! An operation once layouts are fixed: the same body, with accesses as byte positions.

mod arguments;
mod dependence;
mod merge;
mod moves;
mod overwrite;
mod print;
mod rare;
mod tile;

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use tosa_aot_ir::linalg::{
    self, Access, Accumulator, AccumulatorId, Affine, DimId, Domain, End, Op, PerDim, ValueId, Values,
};
use tosa_aot_ir::scalar::{BinaryOp, Body, Node, NodeId};

pub use self::arguments::Argument;
pub use self::moves::border_fills;
pub use self::tile::{Extents, Tile, extents, hull};
use crate::layout::{self, Layouts};

/// As Winograd's last transform has, for the pixels of a tile.
const FEWEST_STORES_OF_A_LONG_BODY: usize = 4;

/// `Base` is what a reference points into: a value, or in a kernel one of its buffers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Nest<Base = ValueId> {
    pub dims: Domain,
    pub references: PrimaryMap<ReferenceId, Reference<Base>>,
    pub indices: PrimaryMap<IndexId, Affine>,
    /// At first its nodes have the ids that they had in the operation. Some may be unused.
    pub body: Arc<Body<Leaf>>,
    pub accumulators: PrimaryMap<AccumulatorId, Accumulator>,
    pub stores: Vec<Store>,
    /// Whether a load may see what a store of this nest wrote.
    pub reads_own_result: bool,
    /// See [`Op::reduces_rarely`].
    pub reduces_rarely: bool,
    /// See [`Op::plain_sums`].
    pub plain_sums: bool,
    /// Each along a dimension of its own.
    pub spans: Vec<Span>,
    /// What a kernel is told of sizes. Empty until the nest is localized.
    pub arguments: Vec<Argument>,
}

/// One tile of a nest, wherever that lies. It becomes a kernel.
pub type LocalNest = Nest<BufferId>;

pub type Store = linalg::Store<ReferenceId>;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ReferenceId(u32);
entity_impl!(ReferenceId, "reference ");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct IndexId(u32);
entity_impl!(IndexId, "index ");

/// One of the pointers that a kernel is called with.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BufferId(u32);
entity_impl!(BufferId, "buffer ");

/// As [`linalg::Leaf`]. What depends on the dimensions lies outside the body, so that all tiles can share that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    Load(ReferenceId),
    /// An `I32` of four bytes that lie apart, from its lowest.
    Word([ReferenceId; 4]),
    Index(IndexId),
    Running(AccumulatorId),
    Reduced(AccumulatorId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference<Base = ValueId> {
    pub base: Base,
    /// In bytes.
    pub position: Affine,
    pub element_bytes: i64,
    pub guards: Vec<Guard>,
    /// Further guards, against sizes that vary. Their indices count from the corner of the whole nest, even in a tile.
    pub ends: Vec<End>,
    /// The bits that a load gives where a guard fails.
    pub fill: u64,
    pub panels: Option<Panels>,
    pub is_stored: bool,
    /// Whether the body adds a distance of its own to the position.
    pub is_displaced: bool,
    /// The entry at the position, if that is a fixed one of a table of 256 bytes.
    pub table_entry: Option<i64>,
}

/// As [`linalg::Span`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub position: IndexId,
    pub bounds: [ReferenceId; 2],
    /// For estimates: how much of the dimension is left where one row, two, and so on share a register tile.
    pub live_percents: [u8; Self::MOST_ROWS],
}

impl Span {
    pub const MOST_ROWS: usize = 16;
}

/// Holds where `0 <= index < extent`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Guard {
    pub index: Affine,
    pub extent: i64,
    /// Whether one of the reference's ends says the same, and is tested in its place.
    pub is_also_an_end: bool,
}

/// Packed weights: the position counts `dim` modulo `width`, and each further `width` of it lies `bytes` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Panels {
    pub dim: DimId,
    pub width: i64,
    pub bytes: i64,
    /// A dimension whose steps lie in pairs, as `smmla` takes them. The two vectors that a pair has for four columns
    /// then hold `a0 a1 b0 b1` and `c0 c1 d0 d1`, in place of `a0 b0 c0 d0` and `a1 b1 c1 d1`.
    pub zipped: Option<DimId>,
}

impl Panels {
    /// The columns of a vector whose steps are zipped.
    pub const ZIPPED_LANES: i64 = 4;

    /// Where among the two vectors of its pair a word lies, counting through both.
    pub fn zipped_lane(column: i64, step: i64) -> i64 {
        column % Self::ZIPPED_LANES * 2 + step % 2
    }
}

impl Nest {
    pub fn new(op: &Op, values: &Values, layouts: &Layouts) -> Self {
        // Tiles at each edge and corner would otherwise get their own copies of a long body. A call tells ends instead.
        let has_long_edges = op.stores.len() >= FEWEST_STORES_OF_A_LONG_BODY
            && op.stores.iter().any(|own| own.access.overruns(&op.dims));
        let mut references = PrimaryMap::with_capacity(op.accesses().count());
        let mut refer = |access: &Access, is_stored: bool, is_displaced: bool| {
            let value = &values[access.value];
            let element_bytes = value.dtype.bytes() as i64;
            let (guarded, mut ends) = match is_stored {
                true => (access.overrun_axes(&op.dims).collect(), access.ends.clone()),
                false => layout::unbordered(access, &op.dims, layouts),
            };
            let guard = |axis: usize| {
                let (index, extent) = (access.index[axis].clone(), access.shape[axis]);
                Guard { is_also_an_end: has_long_edges && index.range(&op.dims).0 >= 0, index, extent }
            };
            let guards: Vec<Guard> = guarded.into_iter().map(guard).collect();
            let ended = guards.iter().filter(|guard| guard.is_also_an_end);
            ends.extend(ended.map(|guard| End { index: guard.index.clone(), size: guard.extent.into() }));
            let position = layout::position(access, layouts) * element_bytes;
            let is_table =
                (value.elements, element_bytes) == (256, 1) && layouts[access.value].is_none() && !value.varies;
            references.push(Reference {
                base: access.value,
                table_entry: (is_displaced && is_table && position.terms().is_empty()).then_some(position.constant),
                position,
                element_bytes,
                fill: access.fill.filter(|_| !guards.is_empty() || !ends.is_empty()).map_or(0, |fill| fill.bits),
                guards,
                ends,
                panels: None,
                is_stored,
                is_displaced,
            })
        };

        let (mut indices, mut body) = (PrimaryMap::new(), Body::default());
        for (id, node) in op.body.iter() {
            let leaf = |leaf: &linalg::Leaf| match *leaf {
                linalg::Leaf::Load(ref access) => Leaf::Load(refer(access, false, matches!(node, Node::Gather(..)))),
                linalg::Leaf::Index(ref index) => Leaf::Index(indices.push(index.clone())),
                linalg::Leaf::Running(accumulator) => Leaf::Running(accumulator),
                linalg::Leaf::Reduced(accumulator) => Leaf::Reduced(accumulator),
            };
            body.add(node.map(leaf, |operand| operand), op.body.dtype(id));
        }
        let span = op.span.as_ref().map(|span| Span {
            position: indices.push(span.position.clone()),
            bounds: span.bounds.each_ref().map(|bound| refer(bound, false, false)),
            live_percents: [100; _],
        });
        let store = |&linalg::Store { ref access, value, displacement, condition }| Store {
            access: refer(access, true, displacement.is_some()),
            value,
            displacement,
            condition,
        };
        Self {
            dims: op.dims.clone(),
            stores: op.stores.iter().map(store).collect(),
            references,
            indices,
            body: Arc::new(body),
            accumulators: op.accumulators.clone(),
            reads_own_result: op.reads_own_result(),
            reduces_rarely: op.reduces_rarely(),
            plain_sums: op.plain_sums,
            spans: span.into_iter().collect(),
            arguments: Vec::new(),
        }
    }

    /// The reference that a load node reads.
    pub fn reference_of(&self, load: NodeId) -> ReferenceId {
        let Some(&Leaf::Load(reference)) = self.body[load].leaf() else { panic!("{load} is not a load") };
        reference
    }

    /// Moves to the domain `dims`, where old dimension `d` is `replacements[d]`. Nothing may be packed yet.
    pub fn reindex(&mut self, dims: Domain, replacements: &PerDim<Affine>) {
        self.dims = dims;
        self.references.values_mut().for_each(|reference| reference.reindex(replacements));
        self.indices.values_mut().for_each(|form| *form = form.substitute(replacements));
    }
}

impl<Base> Nest<Base> {
    pub fn loaded(&self) -> impl Iterator<Item = &Reference<Base>> {
        self.references.values().filter(|reference| !reference.is_stored)
    }

    pub fn stored(&self) -> impl Iterator<Item = &Reference<Base>> {
        self.references.values().filter(|reference| reference.is_stored)
    }

    pub fn span_along(&self, dim: DimId) -> Option<Span> {
        self.spans.iter().copied().find(|span| self.indices[span.position].uses(dim))
    }

    /// Whether the bounds of a span differ along a dimension.
    pub fn span_depends_on(&self, dim: DimId) -> bool {
        self.spans.iter().any(|span| self.references[span.bounds[0]].uses(dim))
    }

    /// The share of the points that spans leave, if a register tile has so many `rows` along each dimension.
    pub fn live_share(&self, rows: impl Fn(DimId) -> i64) -> f64 {
        let share = |span: &Span| {
            let rows: i64 =
                self.references[span.bounds[0]].position.terms().iter().map(|&(dim, _)| rows(dim)).product();
            f64::from(span.live_percents[(rows as usize).clamp(1, Span::MOST_ROWS) - 1]) / 100.0
        };
        self.spans.iter().map(share).product()
    }

    /// Whether the length of a loop is found in the call.
    pub fn has_varying_loop(&self, dim: DimId) -> bool {
        self.dims[dim].varies() || self.span_along(dim).is_some()
    }

    /// How an accumulator takes in each term, if terms may come in any order.
    pub fn combiner(&self, accumulator: AccumulatorId) -> Option<BinaryOp> {
        use BinaryOp::*;
        let running = Node::Leaf(Leaf::Running(accumulator));
        let (op, terms) = match self.body[self.accumulators[accumulator].update] {
            Node::MulAdd(..) | Node::Dot(..) => (Add, self.multiply_adds(accumulator)?.concat()),
            Node::Binary(op, a, b) if self.body[a] == running => (op, vec![b]),
            Node::Binary(op, a, b) if self.body[b] == running => (op, vec![a]),
            _ => return None,
        };
        let is_pure =
            self.body.needed_by(terms.iter().copied()).all(|(_, node)| !matches!(node, Node::Leaf(Leaf::Running(_))));
        let is_free = match op {
            // Of some of a product's factors, one lane could overflow while another vanishes.
            Mul => !self.body.dtype(terms[0]).is_float(),
            _ => matches!(op, Add | Min | Max | MinLoose | MaxLoose | MinNumber | MaxNumber | And | Or | Xor),
        };
        (is_pure && is_free).then_some(op)
    }

    /// The factors of each product, if an update is a chain of multiply-adds that starts from its accumulator.
    pub fn multiply_adds(&self, accumulator: AccumulatorId) -> Option<Vec<[NodeId; 2]>> {
        let (mut node, mut factors) = (self.accumulators[accumulator].update, Vec::new());
        while let Node::MulAdd(a, b, sum) | Node::Dot(_, sum, a, b) = self.body[node] {
            factors.push([a, b]);
            node = sum;
        }
        (self.body[node] == Node::Leaf(Leaf::Running(accumulator))).then_some(factors)
    }

    /// Where a load lies in a run of `count` neighboring elements, if the nest loads them all at each point.
    pub fn place_among_neighbors(&self, load: ReferenceId, count: i64) -> Option<i64>
    where
        Base: Clone + PartialEq,
    {
        let own = &self.references[load];
        let is_loaded = |elements: i64| {
            let neighbor = Reference { position: own.position.clone() + elements * own.element_bytes, ..own.clone() };
            self.loaded().any(|other| *other == neighbor)
        };
        let before = (1..).take_while(|&elements| is_loaded(-elements)).count() as i64;
        let is_plain = count > 1 && !own.is_guarded() && !own.is_displaced;
        is_plain.then(|| before % count).filter(|place| (1..count - place).all(is_loaded))
    }

    /// See [`Body::as_crossing`].
    pub fn crossing(&self) -> Option<[NodeId; 2]> {
        self.body.as_crossing(self.accumulators.get(AccumulatorId::FIRST)?.initial)
    }

    pub fn reduces_in_any_order(&self) -> bool {
        self.accumulators.keys().all(|accumulator| self.combiner(accumulator).is_some())
    }
}

impl<Base> Reference<Base> {
    /// With no guard and no displacement. `position` is in elements.
    pub fn plain(base: Base, position: Affine, element_bytes: i64, is_stored: bool) -> Self {
        Self {
            base,
            position: position * element_bytes,
            element_bytes,
            guards: Vec::new(),
            ends: Vec::new(),
            fill: 0,
            panels: None,
            is_stored,
            is_displaced: false,
            table_entry: None,
        }
    }

    /// As [`Nest::reindex`].
    pub fn reindex(&mut self, replacements: &PerDim<Affine>) {
        let ends = self.ends.iter_mut().map(|end| &mut end.index);
        let forms = self.guards.iter_mut().map(|guard| &mut guard.index).chain(ends).chain([&mut self.position]);
        forms.for_each(|form| *form = form.substitute(replacements));
    }

    pub fn uses(&self, dim: DimId) -> bool {
        self.position.uses(dim) || self.tested().any(|index| index.uses(dim))
    }

    /// The indices of its guards and its ends.
    pub fn tested(&self) -> impl Iterator<Item = &Affine> {
        self.guards.iter().map(|guard| &guard.index).chain(self.ends.iter().map(|end| &end.index))
    }

    pub fn is_guarded(&self) -> bool {
        self.tested().next().is_some()
    }

    /// In elements.
    pub fn stride(&self, dim: DimId) -> i64 {
        self.position.coefficient(dim) / self.element_bytes
    }

    /// The bytes that `steps` along `dim` move the position. For panels, they must start from a panel's edge.
    pub fn advance(&self, dim: DimId, steps: i64) -> i64 {
        let coefficient = self.position.coefficient(dim);
        match self.panels.filter(|panels| panels.dim == dim) {
            Some(panels) => steps / panels.width * panels.bytes + steps % panels.width * coefficient,
            None => steps * coefficient,
        }
    }
}
