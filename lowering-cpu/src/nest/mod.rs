//! An operation once layouts are fixed: the same body, with accesses as byte positions.

mod merge;
mod moves;
mod overwrite;
mod tile;

use std::sync::Arc;

use cranelift_entity::EntityRef;
use indexmap::IndexSet;
use tosa_aot_ir::linalg::{self, Access, Accumulator, Affine, Dim, Op, ValueId, Values};
use tosa_aot_ir::scalar::{BinaryOp, Body, Node, NodeId};

pub use self::moves::border_fills;
pub use self::tile::{Tile, extents};
use crate::layout::{self, Layouts};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Nest {
    pub dims: Vec<Dim>,
    pub references: Vec<Reference>,
    pub indices: Vec<Affine>,
    /// Its nodes have the ids that they had in the operation. Some may be unused.
    pub body: Arc<Body<Leaf>>,
    pub accumulators: Vec<Accumulator>,
    pub stores: Vec<Store>,
    /// Whether a load may see what a store of this nest wrote.
    pub reads_own_result: bool,
}

/// As [`linalg::Leaf`], with positions in [`Nest::references`] and [`Nest::indices`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    Load(usize),
    Index(usize),
    Running(usize),
    Reduced(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    pub value: ValueId,
    /// In bytes.
    pub position: Affine,
    pub element_bytes: i64,
    pub guards: Vec<Guard>,
    /// The bits that a load gives where a guard fails.
    pub fill: u64,
    pub panels: Option<Panels>,
    pub is_stored: bool,
    /// Whether the body adds a distance of its own to the position.
    pub is_displaced: bool,
    /// The entry at the position, if that is a fixed one of a table of 256 bytes.
    pub table_entry: Option<i64>,
}

/// Holds where `0 <= index < extent`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Guard {
    pub index: Affine,
    pub extent: i64,
}

/// Packed weights: the position counts `dim` modulo `width`, and each further `width` of it lies `bytes` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Panels {
    pub dim: usize,
    pub width: i64,
    pub bytes: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Store {
    pub reference: usize,
    pub value: NodeId,
    pub displacement: Option<NodeId>,
    pub condition: Option<NodeId>,
}

impl Nest {
    pub fn new(op: &Op, values: &Values, layouts: &Layouts) -> Self {
        let mut references = Vec::new();
        let mut refer = |access: &Access, is_stored: bool, is_displaced: bool| {
            let value = &values[access.value];
            let element_bytes = value.dtype.bytes() as i64;
            let guarded = match is_stored {
                true => access.overrun_axes(&op.dims).collect(),
                false => layout::unbordered_axes(access, &op.dims, layouts),
            };
            let guard = |axis: usize| Guard { index: access.index[axis].clone(), extent: access.shape[axis] };
            let position = layout::position(access, layouts) * element_bytes;
            let is_table = (value.elements, element_bytes) == (256, 1) && layouts[access.value].is_none();
            references.push(Reference {
                value: access.value,
                table_entry: (is_displaced && is_table && position.terms().is_empty()).then_some(position.constant),
                position,
                element_bytes,
                fill: access.fill.filter(|_| !guarded.is_empty()).map_or(0, |fill| fill.bits),
                guards: guarded.into_iter().map(guard).collect(),
                panels: None,
                is_stored,
                is_displaced,
            });
            references.len() - 1
        };

        let mut indices = IndexSet::new();
        let mut body = Body::default();
        for (id, node) in op.body.iter() {
            let leaf = |leaf: &linalg::Leaf| match *leaf {
                linalg::Leaf::Load(ref access) => Leaf::Load(refer(access, false, matches!(node, Node::Gather(..)))),
                linalg::Leaf::Index(ref index) => Leaf::Index(indices.insert_full(index.clone()).0),
                linalg::Leaf::Running(accumulator) => Leaf::Running(accumulator),
                linalg::Leaf::Reduced(accumulator) => Leaf::Reduced(accumulator),
            };
            body.add(node.map(leaf, |operand| operand), op.body.dtype(id));
        }
        let store = |store: &linalg::Store| Store {
            reference: refer(&store.access, true, store.displacement.is_some()),
            value: store.value,
            displacement: store.displacement,
            condition: store.condition,
        };
        Self {
            dims: op.dims.clone(),
            stores: op.stores.iter().map(store).collect(),
            references,
            indices: indices.into_iter().collect(),
            body: Arc::new(body),
            accumulators: op.accumulators.clone(),
            reads_own_result: op.reads_own_result(),
        }
    }

    /// The reference that a load node reads.
    pub fn reference_of(&self, load: NodeId) -> usize {
        let Some(&Leaf::Load(reference)) = self.body[load].leaf() else { panic!("{load} is not a load") };
        reference
    }

    pub fn loaded(&self) -> impl Iterator<Item = &Reference> {
        self.references.iter().filter(|reference| !reference.is_stored)
    }

    pub fn stored(&self) -> impl Iterator<Item = &Reference> {
        self.references.iter().filter(|reference| reference.is_stored)
    }

    pub fn parallel_dims(&self) -> impl DoubleEndedIterator<Item = usize> + Clone + '_ {
        (0..self.dims.len()).filter(|&dim| self.dims[dim].kind == linalg::DimKind::Parallel)
    }

    pub fn reduction_dims(&self) -> impl DoubleEndedIterator<Item = usize> + Clone + '_ {
        (0..self.dims.len()).filter(|&dim| self.dims[dim].is_reduction())
    }

    /// How an accumulator takes in each term, if terms may come in any order.
    pub fn combiner(&self, accumulator: usize) -> Option<BinaryOp> {
        use BinaryOp::*;
        let running = Node::Leaf(Leaf::Running(accumulator));
        let (op, terms) = match self.body[self.accumulators[accumulator].update] {
            Node::MulAdd(a, b, sum) | Node::Dot(_, sum, a, b) if self.body[sum] == running => (Add, [a, b]),
            Node::Binary(op, a, b) if self.body[a] == running => (op, [b, b]),
            Node::Binary(op, a, b) if self.body[b] == running => (op, [a, a]),
            _ => return None,
        };
        let needed = self.body.reachable(terms);
        let mut nodes = self.body.iter().filter(|(id, _)| needed[id.index()]);
        let is_pure = nodes.all(|(_, node)| !matches!(node, Node::Leaf(Leaf::Running(_))));
        (is_pure && matches!(op, Add | Mul | Min | Max | MinNumber | MaxNumber | And | Or | Xor)).then_some(op)
    }

    pub fn reduces_in_any_order(&self) -> bool {
        (0..self.accumulators.len()).all(|accumulator| self.combiner(accumulator).is_some())
    }

    /// Every affine function of the dimensions.
    fn forms_mut(&mut self) -> impl Iterator<Item = &mut Affine> {
        let references = self.references.iter_mut().flat_map(|Reference { position, guards, .. }| {
            guards.iter_mut().map(|guard| &mut guard.index).chain([position])
        });
        references.chain(&mut self.indices)
    }

    /// Moves to the domain `dims`, where old dimension `d` is `replacements[d]`. Nothing may be packed yet.
    pub fn reindex(&mut self, dims: Vec<Dim>, replacements: &[Affine]) {
        self.dims = dims;
        self.forms_mut().for_each(|form| *form = form.substitute(replacements));
    }
}

impl Reference {
    pub fn uses(&self, dim: usize) -> bool {
        self.position.coefficient(dim) != 0 || self.guards.iter().any(|guard| guard.index.coefficient(dim) != 0)
    }

    /// In elements.
    pub fn stride(&self, dim: usize) -> i64 {
        self.position.coefficient(dim) / self.element_bytes
    }

    /// The bytes that `steps` along `dim` move the position. For panels, they must start from a panel's edge.
    pub fn advance(&self, dim: usize, steps: i64) -> i64 {
        let coefficient = self.position.coefficient(dim);
        match self.panels.filter(|panels| panels.dim == dim) {
            Some(panels) => steps / panels.width * panels.bytes + steps % panels.width * coefficient,
            None => steps * coefficient,
        }
    }
}
