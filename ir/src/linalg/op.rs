//! The one kind of operation.

use cranelift_entity::EntityRef;

use super::{Affine, ValueId};
use crate::scalar::{Body, Node, NodeId};
use crate::{DType, Origin, Scalar, row_major_strides};

/// For each point of the dimensions that are not reductions: start the accumulators, update them at each point of the
/// reductions, then store. Nothing stored depends on a reduction dimension except through an accumulator.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Op {
    /// Every extent is at least 1.
    pub dims: Vec<Dim>,
    pub body: Body<Leaf>,
    pub accumulators: Vec<Accumulator>,
    pub stores: Vec<Store>,
    /// Whether a float sum may err in proportion to the largest input anywhere, as Winograd's does.
    pub global_bound: bool,
    pub origins: Vec<Origin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dim {
    pub extent: i64,
    pub kind: DimKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DimKind {
    Parallel,
    Reduction,
    /// Its points run one after another, since one may read or overwrite what an earlier one stored (scatter).
    Sequential,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    /// The node has the value's type, or another of the same size that reads the same bits.
    Load(Access),
    /// An `I32` or `I64`.
    Index(Affine),
    /// An accumulator before this update.
    Running(usize),
    /// An accumulator after its last update.
    Reduced(usize),
}

/// An element of a value that is seen as a dense tensor of `shape`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub value: ValueId,
    pub shape: Vec<i64>,
    pub index: Vec<Affine>,
    /// What a load gives where an index leaves its extent. Without one, no load does; a store there is dropped.
    pub fill: Option<Scalar>,
}

/// An update of the form `Running(k) ∘ term`, with `∘` associative, may be applied in any order. Any other is applied
/// in row-major order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Accumulator {
    pub initial: NodeId,
    pub update: NodeId,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Store {
    pub access: Access,
    pub value: NodeId,
    /// A computed number of elements further on, as in [`Node::Gather`].
    pub displacement: Option<NodeId>,
    /// A `Bool`: the store happens only where it holds.
    pub condition: Option<NodeId>,
}

impl Dim {
    pub fn parallel(extent: i64) -> Self {
        Self { extent, kind: DimKind::Parallel }
    }

    pub fn reduction(extent: i64) -> Self {
        Self { extent, kind: DimKind::Reduction }
    }

    pub fn is_reduction(self) -> bool {
        self.kind == DimKind::Reduction
    }
}

impl Access {
    pub fn new(value: ValueId, shape: impl Into<Vec<i64>>, index: impl IntoIterator<Item = Affine>) -> Self {
        Self { value, shape: shape.into(), index: index.into_iter().collect(), fill: None }
    }

    /// Indexed by the first dimensions of the domain, in order.
    pub fn identity(value: ValueId, shape: &[i64]) -> Self {
        Self::new(value, shape, (0..shape.len()).map(Affine::dim))
    }

    /// The row-major position.
    pub fn position(&self) -> Affine {
        self.index.iter().zip(row_major_strides(&self.shape)).map(|(index, stride)| index.clone() * stride).sum()
    }

    /// The axes whose index leaves its extent somewhere in a domain.
    pub fn overrun_axes<'a>(&'a self, dims: &'a [Dim]) -> impl Iterator<Item = usize> + 'a {
        (0..self.shape.len()).filter(|&axis| {
            let (low, high) = self.index[axis].range(dims);
            low < 0 || high >= self.shape[axis]
        })
    }

    pub fn uses(&self, dim: usize) -> bool {
        self.index.iter().any(|index| index.coefficient(dim) != 0)
    }

    pub fn substitute(&self, replacements: &[Affine]) -> Access {
        let index = self.index.iter().map(|index| index.substitute(replacements)).collect();
        Access { value: self.value, shape: self.shape.clone(), index, fill: self.fill }
    }
}

impl Store {
    pub fn new(access: Access, value: NodeId) -> Self {
        Self { access, value, displacement: None, condition: None }
    }
}

impl Op {
    /// Every access that is read, by a load or a gather.
    pub fn loads(&self) -> impl Iterator<Item = &Access> {
        self.body.iter().filter_map(|(_, node)| match node.leaf() {
            Some(Leaf::Load(access)) => Some(access),
            _ => None,
        })
    }

    /// Whether a load may see what a store writes. Parts of one concatenation lie apart along some axis.
    pub fn reads_own_result(&self) -> bool {
        let are_apart = |a: &Access, b: &Access| {
            let mut ranges = a.index.iter().zip(&b.index).map(|(a, b)| (a.range(&self.dims), b.range(&self.dims)));
            a.shape == b.shape && ranges.any(|(a, b)| a.1 < b.0 || b.1 < a.0)
        };
        self.body.iter().any(|(_, node)| {
            let Some(Leaf::Load(load)) = node.leaf() else { return false };
            self.stores.iter().filter(|store| store.access.value == load.value).any(|store| {
                matches!(node, Node::Gather(..)) || store.displacement.is_some() || !are_apart(load, &store.access)
            })
        })
    }

    /// The nodes that the stores and the accumulators name.
    pub fn roots(&self) -> impl Iterator<Item = NodeId> + '_ {
        let stored = self.stores.iter().flat_map(|store| [Some(store.value), store.displacement, store.condition]);
        stored
            .flatten()
            .chain(self.accumulators.iter().flat_map(|accumulator| [accumulator.initial, accumulator.update]))
    }

    /// Rebuilds the body, dropping what was unused. `rewrite` gets the new body, the id of an old node, that node with
    /// its operands already rebuilt, and its type; it returns what stands for it.
    pub fn rewrite(&mut self, mut rewrite: impl FnMut(&mut Body<Leaf>, NodeId, Node<Leaf>, DType) -> NodeId) {
        let needed = self.body.reachable(self.roots());
        let old = std::mem::take(&mut self.body);
        let mut rebuilt = vec![NodeId::new(0); old.len()];
        for (id, node) in old.iter().filter(|(id, _)| needed[id.index()]) {
            let node = node.map(Leaf::clone, |operand| rebuilt[operand.index()]);
            rebuilt[id.index()] = rewrite(&mut self.body, id, node, old.dtype(id));
        }
        let rebuilt = |id: NodeId| rebuilt[id.index()];
        for store in &mut self.stores {
            store.value = rebuilt(store.value);
            store.displacement = store.displacement.map(rebuilt);
            store.condition = store.condition.map(rebuilt);
        }
        for accumulator in &mut self.accumulators {
            *accumulator = Accumulator { initial: rebuilt(accumulator.initial), update: rebuilt(accumulator.update) };
        }
    }

    /// Drops the nodes that nothing uses.
    pub fn prune(&mut self) {
        self.rewrite(|body, _, node, dtype| body.add(node, dtype));
    }

    /// Replaces every access, read or written.
    pub fn map_accesses(&mut self, mut map: impl FnMut(&Access) -> Access) {
        self.rewrite(|body, _, node, dtype| {
            let map_leaf =
                |leaf: &Leaf| if let Leaf::Load(access) = leaf { Leaf::Load(map(access)) } else { leaf.clone() };
            body.add(node.map(map_leaf, |operand| operand), dtype)
        });
        self.stores.iter_mut().for_each(|store| store.access = map(&store.access));
    }

    /// Moves to the domain `dims`, where old dimension `d` is `replacements[d]`.
    pub fn reindex(&mut self, dims: Vec<Dim>, replacements: &[Affine]) {
        self.dims = dims;
        self.rewrite(|body, _, node, dtype| body.add(node.map(|leaf| leaf.substitute(replacements), |id| id), dtype));
        self.stores.iter_mut().for_each(|store| store.access = store.access.substitute(replacements));
    }
}

impl Leaf {
    pub fn substitute(&self, replacements: &[Affine]) -> Leaf {
        match self {
            Leaf::Load(access) => Leaf::Load(access.substitute(replacements)),
            Leaf::Index(index) => Leaf::Index(index.substitute(replacements)),
            Leaf::Running(_) | Leaf::Reduced(_) => self.clone(),
        }
    }
}
