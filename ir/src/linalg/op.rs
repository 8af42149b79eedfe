//! The one kind of operation.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use super::{Affine, DimId, DimKind, Domain, PerDim, ValueId, Values};
use crate::scalar::{BinaryOp, Body, Node, NodeId};
use crate::{DType, Origin, Scalar, Size, row_major_strides};

/// For each point of the dimensions that are not reductions: start the accumulators, update them at each point of the
/// reductions, then store. Nothing stored depends on a reduction dimension except through an accumulator.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Op {
    /// Every extent is at least 1.
    pub dims: Domain,
    pub body: Body<Leaf>,
    pub accumulators: PrimaryMap<AccumulatorId, Accumulator>,
    pub stores: Vec<Store>,
    /// Whether a float sum may err in proportion to the largest input anywhere, as Winograd's does.
    pub global_bound: bool,
    /// Whether a float sum should take its terms one by one, and not in blocks.
    pub plain_sums: bool,
    /// Whether a product with compressed weights may round its other factor to 8 bits, with a scale for each block.
    pub may_round_input: bool,
    /// Whether a product should test its input, and skip the weights that meet a zero. No value changes by that.
    pub skips_zeros: bool,
    /// If each update unpacks a block of such weights and adds their products, how many. Nothing of it is precomputed.
    pub block_terms: Option<i64>,
    pub span: Option<Span>,
    pub origins: Vec<Origin>,
}

/// Says that only a part of one dimension needs to run, which is found in the call and may differ from row to row.
/// Beyond it, results are never read, and terms change nothing. A product may run more of it. Any other operation must
/// run each row's part exactly, unless all operations ignore their spans, as the interpreters do.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    /// That dimension.
    pub position: Affine,
    /// Of `I32`: the first point, and the one after the last.
    pub bounds: [Access; 2],
    /// Two scalars, with the least first point and the greatest end of all rows.
    pub hull: [ValueId; 2],
}

impl Span {
    /// The same part for every row.
    pub fn of_all_rows(position: Affine, hull: [ValueId; 2]) -> Self {
        Self { position, bounds: hull.map(|value| Access::identity(value, &[])), hull }
    }

    pub fn dim(&self) -> DimId {
        let [(dim, 1)] = *self.position.terms() else { panic!("the dimension of a span was split") };
        dim
    }

    pub fn depends_on(&self, dim: DimId) -> bool {
        self.bounds[0].uses(dim)
    }
}

/// An operation's number, in the written order of its function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OpId(u32);
entity_impl!(OpId, "op");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AccumulatorId(u32);
entity_impl!(AccumulatorId, "r");

impl AccumulatorId {
    pub const FIRST: Self = Self(0);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    /// The node has the value's type, or another of the same size that reads the same bits.
    Load(Access),
    /// An `I32` or `I64`.
    Index(Affine),
    /// An accumulator before this update.
    Running(AccumulatorId),
    /// An accumulator after its last update.
    Reduced(AccumulatorId),
}

/// An element of a value that is seen as a dense tensor of `shape`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub value: ValueId,
    pub shape: Vec<i64>,
    pub index: Vec<Affine>,
    /// What a load gives where an index leaves its extent. Without one, no load does; a store there is dropped.
    pub fill: Option<Scalar>,
    /// Where the tensor ends in a call, if that is before `shape` does and the access may pass it. Past any of these,
    /// too, a load gives its fill and a store is dropped.
    pub ends: Vec<End>,
}

/// The points at which `index < size`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct End {
    pub index: Affine,
    pub size: Size,
}

impl End {
    /// Whether some point of a domain may lie past it.
    pub fn may_be_passed(&self, dims: &Domain) -> bool {
        !self.index.last(dims).is_below(self.size)
    }

    /// The same limit as one on `index`, if that differs from its own by a constant.
    pub fn on(&self, index: &Affine) -> Option<Size> {
        let is_parallel = !index.terms().is_empty() && index.terms() == self.index.terms();
        is_parallel.then(|| self.size + (index.constant - self.index.constant))
    }

    pub fn substitute(&self, replacements: &PerDim<Affine>) -> End {
        End { index: self.index.substitute(replacements), size: self.size }
    }
}

/// An update of the form `Running(k) ∘ term`, with `∘` associative, may be applied in any order, unless it is a
/// product of floats. Any other is applied in row-major order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Accumulator {
    pub initial: NodeId,
    pub update: NodeId,
}

/// Later levels have other ways to say where.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Store<Place = Access> {
    pub access: Place,
    pub value: NodeId,
    /// A computed number of elements further on, as in [`Node::Gather`].
    pub displacement: Option<NodeId>,
    /// A `Bool`: the store happens only where it holds.
    pub condition: Option<NodeId>,
}

impl Access {
    pub fn new(value: ValueId, shape: impl Into<Vec<i64>>, index: impl IntoIterator<Item = Affine>) -> Self {
        Self { value, shape: shape.into(), index: index.into_iter().collect(), fill: None, ends: Vec::new() }
    }

    /// Indexed by the first dimensions of the domain, in order.
    pub fn identity(value: ValueId, shape: &[i64]) -> Self {
        Self::new(value, shape, (0..shape.len()).map(Affine::nth))
    }

    /// To a dense tensor that has an axis for each of `dims`.
    pub fn along(value: ValueId, domain: &Domain, dims: &[DimId]) -> Self {
        Self::new(value, domain.shape_of(dims), dims.iter().copied().map(Affine::dim))
    }

    /// The row-major position.
    pub fn position(&self) -> Affine {
        self.index.iter().zip(row_major_strides(&self.shape)).map(|(index, stride)| index.clone() * stride).sum()
    }

    /// The axes whose index leaves its extent somewhere in a domain.
    pub fn overrun_axes<'a>(&'a self, dims: &'a Domain) -> impl Iterator<Item = usize> + 'a {
        (0..self.shape.len()).filter(|&axis| !self.index[axis].stays_within(dims, self.shape[axis]))
    }

    pub fn overruns(&self, dims: &Domain) -> bool {
        self.overrun_axes(dims).next().is_some() || !self.ends.is_empty()
    }

    /// Adds an end, unless no point of the domain passes it.
    pub fn end_at(&mut self, end: End, dims: &Domain) {
        if end.may_be_passed(dims) && !self.ends.contains(&end) {
            self.ends.push(end);
        }
    }

    /// A size that each element which it touches in a call lies below, along one axis.
    pub fn reach(&self, axis: usize, dims: &Domain) -> Size {
        let index = &self.index[axis];
        self.ends.iter().find_map(|end| end.on(index)).unwrap_or_else(|| index.last(dims) + 1)
    }

    pub fn uses(&self, dim: DimId) -> bool {
        self.index.iter().chain(self.ends.iter().map(|end| &end.index)).any(|index| index.uses(dim))
    }

    /// How many points of a domain it tells apart, at most.
    pub fn distinct_points(&self, dims: &Domain) -> i64 {
        dims.points_of(dims.ids().filter(|&dim| self.uses(dim)))
    }

    pub fn substitute(&self, replacements: &PerDim<Affine>) -> Access {
        let index = self.index.iter().map(|index| index.substitute(replacements)).collect();
        let ends = self.ends.iter().map(|end| end.substitute(replacements)).collect();
        Access { value: self.value, shape: self.shape.clone(), index, fill: self.fill, ends }
    }
}

impl<Place> Store<Place> {
    pub fn new(access: Place, value: NodeId) -> Self {
        Self { access, value, displacement: None, condition: None }
    }

    /// Whether the data decides where it writes, or whether it does.
    pub fn is_data_dependent(&self) -> bool {
        self.displacement.is_some() || self.condition.is_some()
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> + use<Place> {
        [Some(self.value), self.displacement, self.condition].into_iter().flatten()
    }
}

/// The nodes that accumulators and stores name.
pub fn roots<'a, Place>(
    accumulators: &'a PrimaryMap<AccumulatorId, Accumulator>,
    stores: &'a [Store<Place>],
) -> impl Iterator<Item = NodeId> + 'a {
    let accumulated = accumulators.values().flat_map(|accumulator| [accumulator.initial, accumulator.update]);
    stores.iter().flat_map(Store::nodes).chain(accumulated)
}

/// Rebuilds a body, dropping what was unused. `rewrite` gets the new body, the id of an old node, that node with its
/// operands already rebuilt, and its type; it returns what stands for it.
pub fn rewrite_body<Leaf: Clone, Place>(
    body: &mut Body<Leaf>,
    accumulators: &mut PrimaryMap<AccumulatorId, Accumulator>,
    stores: &mut [Store<Place>],
    mut rewrite: impl FnMut(&mut Body<Leaf>, NodeId, Node<Leaf>, DType) -> NodeId,
) {
    let old = std::mem::take(body);
    let mut rebuilt = vec![NodeId::new(0); old.len()];
    for (id, node) in old.needed_by(roots(accumulators, stores)) {
        let node = node.map(Leaf::clone, |operand| rebuilt[operand.index()]);
        rebuilt[id.index()] = rewrite(body, id, node, old.dtype(id));
    }
    let rebuilt = |id: NodeId| rebuilt[id.index()];
    for store in stores {
        store.value = rebuilt(store.value);
        store.displacement = store.displacement.map(rebuilt);
        store.condition = store.condition.map(rebuilt);
    }
    for accumulator in accumulators.values_mut() {
        *accumulator = Accumulator { initial: rebuilt(accumulator.initial), update: rebuilt(accumulator.update) };
    }
}

impl Op {
    /// Stores what `source` loads to `destination`, which has an axis for each of `dims`.
    pub fn copy(source: Access, dtype: DType, destination: ValueId, dims: Domain, origins: &[Origin]) -> Self {
        let shape = dims.shape_of(&Vec::from_iter(dims.ids()));
        let mut copy = Op { dims, origins: origins.into(), ..Op::default() };
        let element = copy.body.leaf(Leaf::Load(source), dtype);
        copy.stores.push(Store::new(Access::identity(destination, &shape), element));
        copy
    }

    /// The load and the store of an operation that only moves elements.
    pub fn as_copy(&self) -> Option<(&Access, &Access)> {
        let [store] = &self.stores[..] else { return None };
        let Node::Leaf(Leaf::Load(load)) = &self.body[store.value] else { return None };
        (self.is_elementwise() && !store.is_data_dependent()).then_some((load, &store.access))
    }

    /// The source and the destination of a copy that leaves one value the same as another.
    pub fn as_whole_copy(&self, values: &Values) -> Option<(ValueId, ValueId)> {
        let (load, store) = self.as_copy()?;
        let is_whole =
            |access: &Access| values[access.value].elements == self.dims.points() && !access.overruns(&self.dims);
        // The source may hold more than is copied, for which a caller's buffer has no room.
        let is_same = load.position() == store.position() && !values[store.value].varies;
        (is_whole(load) && is_whole(store) && is_same).then_some((load.value, store.value))
    }

    /// Whether anything in it does.
    pub fn varies(&self) -> bool {
        self.dims.varies() || self.depends_on_sizes()
    }

    /// Whether sizes that vary decide what it stores, and not only how much of that.
    pub fn depends_on_sizes(&self) -> bool {
        let is_scatter = self.stores.iter().any(Store::is_data_dependent);
        self.dims.values().any(|dim| dim.varies() && (dim.kind != DimKind::Parallel || is_scatter))
            || self.body.sizes().next().is_some()
            || self.accesses().any(|access| !access.ends.is_empty())
    }

    pub fn is_elementwise(&self) -> bool {
        self.accumulators.is_empty() && self.dims.values().all(|dim| dim.kind == DimKind::Parallel)
    }

    /// The operator and the term of an update of the form `Running ∘ term`.
    pub fn update_form(&self, accumulator: AccumulatorId) -> Option<(BinaryOp, NodeId)> {
        let is_running = |id| self.body[id] == Node::Leaf(Leaf::Running(accumulator));
        match self.body[self.accumulators[accumulator].update] {
            Node::Binary(op, a, b) if is_running(a) != is_running(b) => Some((op, if is_running(a) { b } else { a })),
            _ => None,
        }
    }

    /// Every access, read or written.
    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        self.loads().chain(self.stores.iter().map(|store| &store.access))
    }

    /// Every access that is read, by a load, a gather or the span.
    pub fn loads(&self) -> impl Iterator<Item = &Access> {
        let of_body = self.body.iter().filter_map(|(_, node)| match node.leaf() {
            Some(Leaf::Load(access)) => Some(access),
            _ => None,
        });
        of_body.chain(self.span.iter().flat_map(|span| &span.bounds))
    }

    /// The same, without those of reductions that rarely run.
    pub fn usual_loads(&self) -> impl Iterator<Item = &Access> {
        let reduces_rarely = self.reduces_rarely();
        self.loads().filter(move |access| !reduces_rarely || !self.dims.reductions().any(|dim| access.uses(dim)))
    }

    /// Whether the reductions are a slow path: each is the [rare choice](Body::as_rare_choice) of a `Select`, with one
    /// condition for all, and nothing else reads it. A device may skip them elsewhere, and should plan for that case.
    pub fn reduces_rarely(&self) -> bool {
        let mut choices = self.body.iter().filter_map(|(id, _)| self.body.as_rare_choice(id));
        choices.any(|[_, rare, _]| matches!(self.body[rare], Node::Leaf(Leaf::Reduced(_))))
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
        roots(&self.accumulators, &self.stores)
    }

    /// See [`rewrite_body`].
    pub fn rewrite(&mut self, rewrite: impl FnMut(&mut Body<Leaf>, NodeId, Node<Leaf>, DType) -> NodeId) {
        rewrite_body(&mut self.body, &mut self.accumulators, &mut self.stores, rewrite);
    }

    /// Drops the nodes that nothing uses.
    pub fn prune(&mut self) {
        self.rewrite(|body, _, node, dtype| body.add(node, dtype));
    }

    /// Makes each `MulAdd` a product and a sum, as a device without FMA computes it.
    pub fn split_multiply_adds(&mut self) {
        self.rewrite(|body, _, node, dtype| match node {
            Node::MulAdd(a, b, c) => {
                let product = body.binary(BinaryOp::Mul, a, b);
                body.binary(BinaryOp::Add, product, c)
            }
            _ => body.add(node, dtype),
        });
    }

    /// Replaces every access, read or written.
    pub fn map_accesses(&mut self, mut map: impl FnMut(&Access) -> Access) {
        self.rewrite(|body, _, node, dtype| {
            let map_leaf =
                |leaf: &Leaf| if let Leaf::Load(access) = leaf { Leaf::Load(map(access)) } else { leaf.clone() };
            body.add(node.map(map_leaf, |operand| operand), dtype)
        });
        self.stores.iter_mut().for_each(|store| store.access = map(&store.access));
        self.span.iter_mut().flat_map(|span| &mut span.bounds).for_each(|bound| *bound = map(bound));
    }

    /// Moves to the domain `dims`, where old dimension `d` is `replacements[d]`.
    pub fn reindex(&mut self, dims: Domain, replacements: &PerDim<Affine>) {
        self.dims = dims;
        self.rewrite(|body, _, node, dtype| body.add(node.map(|leaf| leaf.substitute(replacements), |id| id), dtype));
        self.stores.iter_mut().for_each(|store| store.access = store.access.substitute(replacements));
        if let Some(Span { position, bounds, .. }) = &mut self.span {
            *position = position.substitute(replacements);
            *bounds = bounds.each_ref().map(|bound| bound.substitute(replacements));
        }
    }
}

impl Leaf {
    pub fn substitute(&self, replacements: &PerDim<Affine>) -> Leaf {
        match self {
            Leaf::Load(access) => Leaf::Load(access.substitute(replacements)),
            Leaf::Index(index) => Leaf::Index(index.substitute(replacements)),
            Leaf::Running(_) | Leaf::Reduced(_) => self.clone(),
        }
    }
}
