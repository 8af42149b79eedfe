//! One operation under construction.

use std::cell::RefCell;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use tosa_aot_ir::graph::Formula;
use tosa_aot_ir::linalg::{
    Access, Accumulator, AccumulatorId, Affine, Dim, DimKind, Domain, End, Expr, ExprBuilder, Leaf, Op, Store,
};
use tosa_aot_ir::scalar::{BinaryOp, Body, Node, NodeId};
use tosa_aot_ir::size::largest_shape;
use tosa_aot_ir::{DType, IntoShape, Origin, Scalar, Size, SourceNodes, shape};

use super::builder::View;
use super::holes::Holes;
use crate::splat;

/// Unlike a finished operation, it may have extents of 0. Expressions borrow it, so it changes through cells.
pub(super) struct Draft {
    body: RefCell<Body<Leaf>>,
    /// All but the body.
    op: RefCell<Op>,
    holes: RefCell<Holes>,
    source_nodes: Rc<SourceNodes>,
}

impl Draft {
    pub fn new(shape: impl IntoShape, origin: Option<Origin>, source_nodes: Rc<SourceNodes>) -> Self {
        let op = Op { dims: Domain::of_shape(shape), origins: origin.into_iter().collect(), ..Op::default() };
        Self { body: RefCell::default(), op: op.into(), holes: RefCell::default(), source_nodes }
    }

    /// The extents of the parallel dimensions.
    pub fn shape(&self) -> Vec<Size> {
        let dims = &self.op.borrow().dims;
        dims.parallel().map(|dim| dims[dim].size()).collect()
    }

    /// The parallel dimensions, as an index.
    pub fn point(&self) -> Vec<Affine> {
        self.op.borrow().dims.parallel().map(Affine::dim).collect()
    }

    pub fn add_dim(&self, extent: impl Into<Size>, kind: DimKind) -> Affine {
        Affine::dim(self.op.borrow_mut().dims.push(Dim::new(extent, kind)))
    }

    pub fn reduction(&self, extent: impl Into<Size>) -> Affine {
        self.add_dim(extent, DimKind::Reduction)
    }

    /// See [`Op::global_bound`].
    pub fn allow_global_bound(&self) {
        self.op.borrow_mut().global_bound = true;
    }

    /// See [`Op::may_round_input`].
    pub fn allow_rounded_input(&self) {
        self.op.borrow_mut().may_round_input = true;
    }

    /// See [`Op::plain_sums`].
    pub fn keep_sums_plain(&self) {
        self.op.borrow_mut().plain_sums = true;
    }

    pub fn constant(&self, value: Scalar) -> Expr<'_> {
        self.builder().constant(value)
    }

    pub fn size(&self, size: Size, dtype: DType) -> Expr<'_> {
        self.builder().size(dtype, size)
    }

    pub fn index(&self, index: Affine, dtype: DType) -> Expr<'_> {
        self.holes.borrow_mut().count_with(&index);
        self.builder().leaf(Leaf::Index(index), dtype)
    }

    /// Every dimension that `index` uses must have been added, here and below.
    pub fn access(&self, view: &View, index: impl IntoIterator<Item = Affine>) -> Access {
        let access = Access::new(view.value, largest_shape(view.shape()), index);
        self.holes.borrow_mut().note(view, &access.index, &self.op.borrow().dims);
        access
    }

    /// An access that may lie outside the tensor.
    pub fn checked_access(&self, view: &View, index: impl IntoIterator<Item = Affine>) -> Access {
        let mut access = self.access(view, index);
        for (axis, &size) in view.shape().iter().enumerate().filter(|(_, size)| size.varies()) {
            access.end_at(End { index: access.index[axis].clone(), size }, &self.op.borrow().dims);
        }
        access
    }

    pub fn load(&self, view: &View, index: impl IntoIterator<Item = Affine>) -> Expr<'_> {
        self.uniform(view).unwrap_or_else(|| self.builder().leaf(self.within(view, index), view.dtype()))
    }

    /// A load that gives `fill` outside the tensor.
    pub fn load_or(&self, view: &View, index: impl IntoIterator<Item = Affine>, fill: Scalar) -> Expr<'_> {
        let (mut access, dims) = (self.checked_access(view, index), &self.op.borrow().dims);
        if access.overruns(dims) {
            access.fill = Some(fill);
        }
        match view.splat {
            _ if view.is_empty() => self.constant(fill),
            Some(value) => splat::load(self.builder(), dims, &access, value),
            None => self.builder().leaf(Leaf::Load(access), view.dtype()),
        }
    }

    /// What any load gives, if none is needed. No call can load from a tensor that is always empty.
    fn uniform(&self, view: &View) -> Option<Expr<'_>> {
        view.splat.or(view.is_empty().then(|| Scalar::zero(view.dtype()))).map(|value| self.constant(value))
    }

    /// A load that lies within the tensor in every call. It may not where each size is at its bound, since no call need
    /// have them all there. A fill that is never seen keeps the operation valid even so.
    fn within(&self, view: &View, index: impl IntoIterator<Item = Affine>) -> Leaf {
        let access = self.access(view, index);
        let fill = access.overruns(&self.op.borrow().dims).then(|| Scalar::zero(view.dtype()));
        Leaf::Load(Access { fill, ..access })
    }

    /// Loads along the last parallel dimensions, repeating each extent of 1.
    pub fn broadcast(&self, view: &View) -> Expr<'_> {
        let shape = self.shape();
        let axes = shape.len() - view.ty.rank()..;
        let index =
            axes.zip(view.shape()).map(|(axis, &extent)| Affine::nth(axis) * (extent != 1 || shape[axis] == 1).into());
        self.load(view, index)
    }

    /// Loads a tensor of one element.
    pub fn scalar(&self, view: &View) -> Expr<'_> {
        self.broadcast(&view.relabeled(shape![]))
    }

    /// Loads `displacement` elements after `index`.
    pub fn gather(&self, view: &View, index: impl IntoIterator<Item = Affine>, displacement: Expr) -> Expr<'_> {
        let gather = || self.builder().add(Node::Gather(self.within(view, index), displacement.id), view.dtype());
        self.uniform(view).unwrap_or_else(gather)
    }

    /// Whether `index` lies within `view`.
    pub fn inside(&self, view: &View, index: impl IntoIterator<Item = Affine>) -> Expr<'_> {
        let access = self.checked_access(view, index);
        splat::inside(self.builder(), &self.op.borrow().dims, &access)
    }

    pub fn apply(&self, formula: &Formula, arguments: &[Expr]) -> Vec<Expr<'_>> {
        let arguments: Vec<NodeId> = arguments.iter().map(|argument| argument.id).collect();
        let results = formula.inline(&mut self.body.borrow_mut(), &arguments);
        results.into_iter().map(|result| self.builder().get(result)).collect()
    }

    /// Adds an accumulator for each of `initials`, and returns their final values. `update` takes their values so far.
    pub fn accumulate<'a>(
        &'a self,
        initials: &[Expr],
        update: impl FnOnce(Vec<Expr<'a>>) -> Vec<Expr<'a>>,
    ) -> Vec<Expr<'a>> {
        let first = self.op.borrow().accumulators.next_key().as_u32();
        let leaves = |leaf: fn(AccumulatorId) -> Leaf| {
            let ids = (first..).map(AccumulatorId::from_u32);
            ids.zip(initials).map(|(id, initial)| self.builder().leaf(leaf(id), initial.dtype())).collect()
        };
        for (initial, update) in initials.iter().zip(update(leaves(Leaf::Running))) {
            self.op.borrow_mut().accumulators.push(Accumulator { initial: initial.id, update: update.id });
        }
        leaves(Leaf::Reduced)
    }

    /// Combines `initial` with `term` at every point of the reductions.
    pub fn reduce<'a>(&'a self, op: BinaryOp, initial: Scalar, term: Expr<'a>) -> Expr<'a> {
        self.accumulate(&[self.constant(initial)], |running| vec![running[0].binary(op, term)])[0]
    }

    pub fn sum<'a>(&'a self, term: Expr<'a>) -> Expr<'a> {
        self.reduce(BinaryOp::Add, Scalar::zero(term.dtype()), term)
    }

    /// `value`, unless `condition` fails, and with it the call. The message names the operator and its place.
    pub fn require(&self, condition: Expr, value: Expr, fault: &str) -> Expr<'_> {
        let message = match self.op.borrow().origins.first() {
            Some(&origin) => format!("{}: {fault}", self.source_nodes.describe(origin)),
            None => fault.to_owned(),
        };
        let node = Node::Require { condition: condition.id, value: value.id, message: message.into() };
        self.builder().add(node, value.dtype())
    }

    pub fn store(&self, store: Store) {
        self.op.borrow_mut().stores.push(store);
    }

    /// The axes of a result that get holes from the operands.
    pub fn merged_axes(&self) -> Vec<(usize, Vec<Size>)> {
        self.holes.borrow().merged_axes(&self.op.borrow().dims)
    }

    pub fn misreads_holes(&self) -> bool {
        self.holes.borrow().are_misread
    }

    /// Takes the operation out, unless it has no point.
    pub fn finish(&self) -> Option<Op> {
        let mut op = Op { body: self.body.take(), ..self.op.take() };
        if op.dims.points_of(op.dims.kept()) == 0 {
            return None;
        }
        if op.dims.depth() == 0 {
            skip_reductions(&mut op);
        }
        op.prune();
        self.holes.borrow().split_dims(&mut op);
        Some(op)
    }

    fn builder(&self) -> ExprBuilder<'_> {
        ExprBuilder::new(&self.body)
    }
}

/// Leaves each accumulator at its initial value, which comes before its `Reduced` in the body.
fn skip_reductions(op: &mut Op) {
    let accumulators = op.accumulators.clone();
    let mut rebuilt = SecondaryMap::<NodeId, Option<NodeId>>::new();
    op.rewrite(|body, id, node, dtype| {
        let new = match node {
            Node::Leaf(Leaf::Reduced(own)) => rebuilt[accumulators[own].initial].expect("an earlier node"),
            _ => body.add(node, dtype),
        };
        *rebuilt[id].insert(new)
    });
    op.accumulators.clear();
    op.dims.values_mut().filter(|dim| dim.is_reduction()).for_each(|dim| *dim = Dim::parallel(1));
    op.prune();
}
