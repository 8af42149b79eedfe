//! Recognizes the mask of some scores, and finds the first and the last key that it leaves in each row.

use itertools::Itertools;
use tosa_aot_ir::linalg::{
    Access, Accumulator, Affine, Dim, DimId, DimKind, Domain, Expr, ExprBuilder, Leaf, Op, PerDim, Store, ValueId,
    Values,
};
use tosa_aot_ir::scalar::{BinaryOp, Body, Node, NodeId, build};
use tosa_aot_ir::{DType, Origin};
use tosa_aot_lowering::dataflow::{idle_with, loads_under, varies_along};

/// A score is negligible if it is at most this, or has had such a number added. Exporters mask with -inf or with the
/// least `f32`, and the exponential of either, less any real score, is 0.
const NEGLIGIBLE: f64 = -1e30;
/// Shorter rows have too little to skip.
const FEWEST_KEYS: i64 = 64;
/// Bounds are rounded outward to multiples of this, so that loops keep their whole vectors.
const BOUND_MULTIPLE: i64 = 16;

pub struct Mask {
    /// The dimension of the scores that runs along the keys.
    pub key: DimId,
    /// The others that the mask varies along.
    pub rows: Vec<DimId>,
    /// Over those rows, with the keys as its reduction. Its accumulators are the bounds, and it stores nothing yet.
    pub search: Op,
}

/// Of `I32`: the first key that is needed, and the one after the last.
pub struct Bounds {
    pub of_rows: [ValueId; 2],
    pub shape: Vec<i64>,
    /// For all rows together.
    pub hull: [ValueId; 2],
}

/// One reason for a score to be negligible.
enum Test {
    Holds(NodeId),
    Fails(NodeId),
    IsNegligible(NodeId),
}

impl Mask {
    pub fn of(scores: &Op, values: &Values) -> Option<Self> {
        let [store] = &scores.stores[..] else { return None };
        let mut tests = Vec::new();
        if scores.body.dtype(store.value) == DType::F32 {
            collect_tests(scores, store.value, values, &mut tests);
        }
        let nodes = tests.iter().map(Test::node).collect_vec();
        let varies = |dim: DimId| nodes.iter().any(|&node| varies_along(&scores.body, node, dim));
        let mut used = scores.dims.ids().filter(|&dim| varies(dim)).collect_vec();
        let key = used.remove(used.iter().position(|&dim| store.access.position().coefficient(dim) == 1)?);
        if !(FEWEST_KEYS..i32::MAX as i64 / 2).contains(&scores.dims[key].extent) {
            return None;
        }

        let (mut dims, point) = scores.dims.select(&[&used[..], &[key]].concat());
        for access in nodes.iter().flat_map(|&node| loads_under(&scores.body, node)) {
            dims = idle_with(&scores.dims, dims, &values[access.value]);
        }
        let last = dims.ids().next_back().expect("the keys");
        dims[last].kind = DimKind::Reduction;
        Some(Self { key, rows: used, search: search(dims, &scores.body, &tests, &point) })
    }

    /// Also returns the operations that find them.
    pub fn bounds(&self, origins: &[Origin], values: &mut Values) -> (Bounds, [Op; 2]) {
        let mut search = Op { origins: origins.into(), ..self.search.clone() };
        let (rows, keys) = (search.dims.kept().collect_vec(), search.dims.depth());
        let of_rows = [(); 2].map(|()| values.add_temporary(DType::I32, search.dims.points_of(rows.iter().copied())));
        let hull = [(); 2].map(|()| values.add_temporary(DType::I32, 1));
        let [first, end] = search.accumulators.keys().collect_array().expect("two bounds");
        for (value, is_end) in of_rows.into_iter().zip([false, true]) {
            let bound = build(&mut search.body, |builder| {
                let [first, end] = [first, end].map(|bound| builder.leaf(Leaf::Reduced(bound), DType::I32));
                let (rounded, whole) = if is_end { (end + (BOUND_MULTIPLE - 1), keys) } else { (first, 0) };
                // Where every key is masked, the softmax has its maximum among those, and needs them all.
                end.eq(0).select(whole, rounded & -BOUND_MULTIPLE)
            });
            search.stores.push(Store::new(Access::along(value, &search.dims, &rows), bound));
        }

        let dims = rows.iter().map(|&dim| Dim { kind: DimKind::Reduction, ..search.dims[dim] });
        let mut join = Op { dims: dims.collect(), origins: origins.into(), ..Op::default() };
        for (store, (value, (op, initial))) in search.stores.iter().zip(hull.into_iter().zip(joins(keys))) {
            let bound = join.body.leaf(Leaf::Load(store.access.clone()), DType::I32);
            let joined = if rows.is_empty() { bound } else { accumulate(&mut join, op, initial, bound) };
            join.stores.push(Store::new(Access::identity(value, &[]), joined));
        }
        (Bounds { of_rows, shape: search.dims.shape_of(&rows), hull }, [search, join])
    }
}

/// How firsts and ends are joined, and what each starts from.
fn joins(keys: i64) -> [(BinaryOp, i64); 2] {
    [(BinaryOp::Min, keys), (BinaryOp::Max, 0)]
}

/// Adds an accumulator, and returns its result.
fn accumulate(op: &mut Op, join: BinaryOp, initial: i64, term: NodeId) -> NodeId {
    let id = op.accumulators.next_key();
    let running = op.body.leaf(Leaf::Running(id), DType::I32);
    let (initial, update) = (op.body.int(DType::I32, initial), op.body.binary(join, running, term));
    op.accumulators.push(Accumulator { initial, update });
    op.body.leaf(Leaf::Reduced(id), DType::I32)
}

fn search(dims: Domain, scores: &Body<Leaf>, tests: &[Test], point: &PerDim<Affine>) -> Op {
    let (key, keys) = (Affine::nth(dims.len() - 1), dims.depth());
    let mut op = Op { dims, ..Op::default() };
    let nodes =
        op.body.import(scores, &tests.iter().map(Test::node).collect_vec(), |_| None, |leaf, _| leaf.substitute(point));
    let is_hidden = build(&mut op.body, |builder| {
        let each = tests.iter().zip(nodes).map(|(test, node)| test.hides(builder, node));
        each.reduce(|a, b| a | b).expect("a test")
    });
    for ((join, initial), past) in joins(keys).into_iter().zip([0, 1]) {
        let term = build(&mut op.body, |builder| {
            builder.get(is_hidden).select(initial, builder.leaf(Leaf::Index(key.clone() + past), DType::I32))
        });
        accumulate(&mut op, join, initial, term);
    }
    op
}

/// The reasons for which `node` may be negligible, and that do not need the scores themselves.
fn collect_tests(op: &Op, node: NodeId, values: &Values, tests: &mut Vec<Test>) {
    let body = &op.body;
    let is_negligible = |node| body.as_const(node).is_some_and(|number| number.to_f64() <= NEGLIGIBLE);
    let is_known_before = |node| {
        body.needed_by([node]).all(|(_, node)| match node {
            Node::Leaf(Leaf::Load(access)) => !values[access.value].is_mutable(),
            Node::Leaf(Leaf::Running(_) | Leaf::Reduced(_)) | Node::Gather(..) | Node::Require { .. } => false,
            _ => true,
        })
    };
    // A bias is no mask if it is as large as the scores, or if it is a constant that hides nothing.
    let may_be_mask = |node| match &body[node] {
        Node::Leaf(Leaf::Load(access)) if let Some(tensor) = values[access.value].as_constant() => {
            tensor.scalars().any(|number| number.to_f64() <= NEGLIGIBLE)
        }
        _ => loads_under(body, node).all(|access| access.distinct_points(&op.dims) < op.dims.points()),
    };
    match body[node] {
        Node::Select(condition, kept, hidden) if is_negligible(hidden) && is_known_before(condition) => {
            tests.push(Test::Fails(condition));
            collect_tests(op, kept, values, tests);
        }
        Node::Select(condition, hidden, kept) if is_negligible(hidden) && is_known_before(condition) => {
            tests.push(Test::Holds(condition));
            collect_tests(op, kept, values, tests);
        }
        Node::Binary(BinaryOp::Add, a, b) | Node::MulAdd(a, _, b) => {
            let is_sum = matches!(body[node], Node::Binary(..));
            for addend in [b].into_iter().chain(is_sum.then_some(a)) {
                match is_known_before(addend) && may_be_mask(addend) {
                    true => tests.push(Test::IsNegligible(addend)),
                    false => collect_tests(op, addend, values, tests),
                }
            }
        }
        _ => {}
    }
}

impl Test {
    fn node(&self) -> NodeId {
        let (Self::Holds(node) | Self::Fails(node) | Self::IsNegligible(node)) = *self;
        node
    }

    /// `node` stands for its own in another body.
    fn hides<'a>(&self, builder: ExprBuilder<'a>, node: NodeId) -> Expr<'a> {
        let node = builder.get(node);
        match self {
            Self::Holds(_) => node,
            Self::Fails(_) => !node,
            Self::IsNegligible(_) => node.lift(NEGLIGIBLE).ge(node),
        }
    }
}
