//! Makes two operations of a reduction, so that parts of it can run at once.
//!
//! ```text
//! y[c] = f(sum of x[a, b, c] over a, b)      becomes      p[a, c] = sum over b;  y[c] = f(sum of p[a, c] over a)
//! ```

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Accumulator, AccumulatorId, Affine, Dim, DimId, DimKind, Leaf, Op, Store, Values};
use tosa_aot_ir::scalar::{BinaryOp, build};
use tosa_aot_ir::{DType, Scalar, Size};

use crate::Device;
use crate::dataflow::substitute;
use crate::normalize::normalize;

/// How each accumulator takes its terms, if all can take them in any order.
pub fn combiners(op: &Op) -> Option<Vec<BinaryOp>> {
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
    let is_bound =
        op.plain_sums || op.span.is_some() || op.dims.has_sequential() || op.reduces_rarely() || op.reads_own_result();
    op.accumulators.keys().map(combiner).collect::<Option<_>>().filter(|_| !is_bound && !op.accumulators.is_empty())
}

/// Each row has `length` points of `outer`, which is a reduction that they divide.
pub fn split(
    op: &Op,
    combiners: &[BinaryOp],
    outer: DimId,
    length: i64,
    device: &Device,
    values: &mut Values,
) -> [Op; 2] {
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

        combine_rows(&mut second, id, combiner, Access::along(partials, &rows_alone, &loaded), device);
    }
    [first, second].map(|mut op| {
        op.prune();
        normalize(&mut op);
        op
    })
}

/// Makes an accumulator take its terms from `partials`. Those of `f32` are few and large, so `f64` adds them best.
fn combine_rows(op: &mut Op, id: AccumulatorId, combiner: BinaryOp, partials: Access, device: &Device) {
    let Accumulator { initial, update } = op.accumulators[id];
    let dtype = op.body.dtype(update);
    let wide = if (combiner, dtype) == (BinaryOp::Add, DType::F32) && device.has_doubles { DType::F64 } else { dtype };
    let initial = build(&mut op.body, |builder| builder.get(initial).convert(wide));
    let running = op.body.leaf(Leaf::Running(id), wide);
    let partial = build(&mut op.body, |builder| builder.leaf(Leaf::Load(partials), dtype).convert(wide));
    op.accumulators[id] = Accumulator { initial, update: op.body.binary(combiner, running, partial) };

    let reduced = op.body.leaf(Leaf::Reduced(id), dtype);
    let total = build(&mut op.body, |builder| builder.leaf(Leaf::Reduced(id), wide).convert(dtype));
    substitute(op, &[(reduced, total)]);
}
