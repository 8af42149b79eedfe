//! Reduces the rows of a large tensor apart, where it has few results, as in a global pool.
//!
//! ```text
//! y[c] = f(sum of x[a, b, c] over a, b)      becomes      p[a, c] = sum over b;  y[c] = f(sum of p[a, c] over a)
//! ```
//!
//! No reduction is cut among tasks, so one thread would read the whole tensor. Rows are parallel, and can join the
//! tasks that compute them.

use itertools::Itertools;
use tosa_aot_ir::linalg::{
    Access, Accumulator, AccumulatorId, Affine, Dim, DimId, DimKind, Leaf, Module, Op, Store, Values,
};
use tosa_aot_ir::scalar::{BinaryOp, build};
use tosa_aot_ir::{DType, Scalar, Size};
use tosa_aot_lowering::dataflow::substitute;
use tosa_aot_lowering::normalize::normalize;

use crate::pattern::Pattern;

/// A smaller tensor is reduced in about the time that one more step takes.
const FEWEST_POINTS: i64 = 1 << 14;
/// More results than this give the threads enough to share.
const MOST_RESULTS: i64 = 256;
/// The terms of a row: enough that the second operation is small beside the first.
const FEWEST_TERMS: i64 = 16;
const FEWEST_ROWS: i64 = 8;
const MOST_ROWS: i64 = 512;
/// The results of all rows together, which should stay in the first-level cache.
const MOST_PARTIALS: i64 = 4096;

pub fn reduce_by_rows(module: &mut Module) -> bool {
    module.replace_ops(|op, values| {
        let combiners = combiners(op)?;
        let outer = outermost_dim(op).filter(|&dim| op.dims[dim].is_reduction())?;
        let results = op.dims.points_of(op.dims.kept());
        let is_worthwhile = op.dims.points() >= FEWEST_POINTS
            && results <= MOST_RESULTS
            && matches!(Pattern::of(op, values), Pattern::General);
        let most_rows = MOST_ROWS.min(MOST_PARTIALS / results).min(op.dims.depth() / FEWEST_TERMS);
        let extent = op.dims[outer].extent;
        let rows = match op.dims[outer].varies() {
            // Nothing but 1 is known to divide it.
            true => Some(extent).filter(|rows| (FEWEST_ROWS..=op.dims.depth() / FEWEST_TERMS).contains(rows)),
            false => (FEWEST_ROWS..=most_rows).rev().find(|rows| extent % rows == 0),
        };
        let length = extent / rows?;
        is_worthwhile.then(|| split(op, &combiners, outer, length, values).into())
    })
}

/// How each accumulator takes its terms, if all can take them in any order.
fn combiners(op: &Op) -> Option<Vec<BinaryOp>> {
    use BinaryOp::*;
    let combiner = |accumulator| {
        let (combiner, term) = op.update_form(accumulator)?;
        let dtype = op.body.dtype(term);
        let is_pure = op.body.needed_by([term]).all(|(_, node)| !matches!(node.leaf(), Some(Leaf::Running(_))));
        let is_free = match combiner {
            // A partial sum must be stored as wide as it is formed.
            Add => dtype.bits() >= 32,
            _ => matches!(combiner, Min | Max | MinLoose | MaxLoose | MinNumber | MaxNumber | And | Or),
        };
        (is_pure && is_free).then_some(combiner)
    };
    let is_bound = op.plain_sums || op.dims.has_sequential() || op.reduces_rarely() || op.reads_own_result();
    op.accumulators.keys().map(combiner).collect::<Option<_>>().filter(|_| !is_bound && !op.accumulators.is_empty())
}

/// The dimension that takes the longest steps through the largest operand.
fn outermost_dim(op: &Op) -> Option<DimId> {
    let position = op.loads().max_by_key(|access| access.distinct_points(&op.dims))?.position();
    op.dims.ids().max_by_key(|&dim| position.coefficient(dim).abs())
}

/// Each row has `length` points of `outer`.
fn split(op: &Op, combiners: &[BinaryOp], outer: DimId, length: i64, values: &mut Values) -> [Op; 2] {
    // The first operation has the rows before the dimensions of `op`.
    let (mut first, rows) = (op.clone(), op.dims[outer].size() / length);
    let within = |(id, &dim): (DimId, &Dim)| if id == outer { Dim::reduction(length) } else { dim };
    let mut moved = op.dims.map(|dim| Affine::nth(dim.as_u32() as usize + 1));
    moved[outer] = Affine::nth(0) * length + moved[outer].clone();
    first.reindex([Dim::parallel(rows)].into_iter().chain(op.dims.iter().map(within)).collect(), &moved);
    first.stores.clear();

    // In the second, they take the place of `outer`, and the other reductions go.
    let mut second = op.clone();
    for (id, dim) in second.dims.iter_mut().filter(|(_, dim)| dim.kind == DimKind::Reduction) {
        *dim = dim.resized(if id == outer { rows } else { Size::ONE });
    }

    let rows_alone = second.dims.clone();
    let stored = first.dims.kept().collect_vec();
    let loaded = [outer].into_iter().chain(op.dims.kept()).collect_vec();
    for (id, &combiner) in op.accumulators.keys().zip(combiners) {
        let dtype = op.body.dtype(op.accumulators[id].update);
        let partials = values.add_temporary(dtype, first.dims.points_of(stored.iter().copied()));
        // The other combiners may take the initial value any number of times.
        if combiner == BinaryOp::Add {
            let zero = if dtype.is_float() { Scalar::float(dtype, -0.0) } else { Scalar::zero(dtype) };
            first.accumulators[id].initial = first.body.constant(zero);
        }
        let reduced = first.body.leaf(Leaf::Reduced(id), dtype);
        first.stores.push(Store::new(Access::along(partials, &first.dims, &stored), reduced));

        combine_rows(&mut second, id, combiner, Access::along(partials, &rows_alone, &loaded));
    }
    [first, second].map(|mut op| {
        op.prune();
        normalize(&mut op);
        op
    })
}

/// Makes an accumulator take its terms from `partials`. Those of `f32` are few and large, and are added in `f64`.
fn combine_rows(op: &mut Op, id: AccumulatorId, combiner: BinaryOp, partials: Access) {
    let Accumulator { initial, update } = op.accumulators[id];
    let dtype = op.body.dtype(update);
    let wide = if (combiner, dtype) == (BinaryOp::Add, DType::F32) { DType::F64 } else { dtype };
    let initial = build(&mut op.body, |builder| builder.get(initial).convert(wide));
    let running = op.body.leaf(Leaf::Running(id), wide);
    let partial = build(&mut op.body, |builder| builder.leaf(Leaf::Load(partials), dtype).convert(wide));
    op.accumulators[id] = Accumulator { initial, update: op.body.binary(combiner, running, partial) };

    let reduced = op.body.leaf(Leaf::Reduced(id), dtype);
    let total = build(&mut op.body, |builder| builder.leaf(Leaf::Reduced(id), wide).convert(dtype));
    substitute(op, &[(reduced, total)]);
}
