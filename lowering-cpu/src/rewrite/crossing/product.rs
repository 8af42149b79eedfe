//! The products that gain from crossing, and the sum that stands for each.

use std::cmp::Reverse;

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Accumulator, AccumulatorId, Affine, Dim, DimId, Leaf, Op, Values};
use tosa_aot_ir::scalar::{UnaryOp, build};
use tosa_aot_ir::{DType, Tensor};
use tosa_aot_lowering::dataflow::substitute;
use tosa_aot_lowering::likely;
use tosa_aot_lowering::normalize::normalize;
use tosa_aot_lowering::product::{Decode, SumOfProducts};
use tosa_aot_lowering::remarks::{Declined, require};

use super::bound::{DEPTHS, Guard};
use super::columns::Columns;
use super::matrix::Matrix;
use super::rows::Rows;
use crate::MOST_LOADS;
use crate::pattern::{Pattern, input_rows};

/// With fewer, a product waits for its weights.
const FEWEST_ROWS: i64 = 32;
/// With fewer, preparing a row takes the time that crossing saves.
const FEWEST_COLUMNS: i64 = 128;
/// A row is copied in runs of at least this many terms.
const SHORTEST_RUN: i64 = 16;
/// Each window of a convolution becomes a row of its own. Together they may be this many times as large as the input.
const MOST_GROWTH: i64 = 3;
/// The sizes and the corrections of the rows and the columns, the margin and its least value.
const ADDED_LOADS: usize = 6;

const SUM: AccumulatorId = AccumulatorId::FIRST;

/// A product of floats by constant weights.
pub struct Product<'a> {
    op: &'a Op,
    sum: SumOfProducts,
    /// In the order in which the terms are paired, from the outermost.
    depth: Vec<DimId>,
    pub matrix: Matrix,
    /// Whether it has rows enough. If not, it may still be scaled, to read the same weights as a product that has.
    pub gains: bool,
}

impl<'a> Product<'a> {
    /// `None` if the operation is no such product.
    pub fn of(op: &'a Op, values: &Values) -> Option<Result<Self, Declined>> {
        let Pattern::Contraction(sum) = Pattern::of(op, values) else { return None };
        let weights = &sum.weights.access;
        let is_plain = sum.operands().into_iter().all(|operand| {
            let is_whole = sum.depth.iter().all(|&dim| operand.access.uses(dim));
            operand.decode == Decode::Plain && operand.stored == DType::F32 && is_whole
        });
        let is_one_matrix = sum.batch.is_empty()
            && sum.weights.constant(values)?.as_splat().is_none()
            && op.dims.iter().all(|(id, dim)| !dim.varies() || !weights.uses(id))
            && weights.fill.is_none()
            && weights.distinct_points(&op.dims) <= values[weights.value].elements;
        (is_plain && is_one_matrix && op.span.is_none()).then(|| Self::new(op, sum, values))
    }

    fn new(op: &'a Op, sum: SumOfProducts, values: &Values) -> Result<Self, Declined> {
        let (dims, input, weights) = (&op.dims, &sum.input.access, &sum.weights.access);
        require(dims.points_of(sum.columns.iter().copied()) >= FEWEST_COLUMNS, "it has few columns")?;
        require(DEPTHS.contains(&dims.depth()), "its sums are too short or too long")?;
        require(input.distinct_points(dims) <= MOST_GROWTH * values[input.value].elements, "its windows overlap much")?;
        require(op.loads().count() + ADDED_LOADS <= MOST_LOADS, "its epilogue reads too many tensors")?;
        let depth = order_of_terms(op, &sum).ok_or(Declined("its terms lie in short runs"))?;

        let position = weights.position();
        let loops = |own: &[DimId]| own.iter().map(|&dim| (dims[dim].extent, position.coefficient(dim))).collect();
        let matrix = Matrix {
            part: values.weight_part(weights).expect("constant weights"),
            columns: loops(&sum.columns),
            depth: loops(&depth),
            guard: if op.global_bound { Guard::Global } else { Guard::Local },
        };
        let [likely, ..] = likely::extents(dims);
        let gains = input_rows(&sum).map(|dim| likely[dim]).product::<i64>() >= FEWEST_ROWS;
        Ok(Self { op, sum, depth, matrix, gains })
    }

    pub fn tensor<'v>(&self, values: &'v Values) -> &'v Tensor {
        self.sum.weights.constant(values).expect("constant weights")
    }

    /// Those that prepare the rows, and then the sum.
    pub fn operations(&self, columns: &Columns, values: &mut Values) -> Vec<Op> {
        let Self { op, sum, depth, .. } = self;
        let rows = Rows::new(op, &sum.input.access, depth, columns, values);

        // The innermost dimension of the depth takes the place of them all.
        let (mut main, step) = ((*op).clone(), depth[depth.len() - 1]);
        depth.iter().for_each(|&dim| main.dims[dim] = Dim::reduction(if dim == step { op.dims.depth() } else { 1 }));
        let (dims, source) = (&main.dims, &sum.weights.access);
        let weights = match &columns.scaled {
            Some(own) => Access::along(values.push(own.clone().into()), dims, &[&[step], &sum.columns[..]].concat()),
            None => Access::new(source.value, [values[source.value].elements], [source.position()]),
        };
        let column = Access::along(source.value, dims, &sum.columns).position();
        let [column_size, column_correction, least_margin] = columns.accesses(&column, values);
        let loads = [rows.scaled(Affine::dim(step)), rows.size(), rows.correction(), rows.margin()];
        let [x, row_size, row_correction, margin] = loads.map(|access| main.body.leaf(Leaf::Load(access), DType::F32));
        let loads = [weights, column_size, column_correction, least_margin];
        let [w, column_size, column_correction, least_margin] =
            loads.map(|own| main.body.leaf(Leaf::Load(own), DType::F32));

        let initial = build(&mut main.body, |builder| {
            let correction = (builder.get(row_correction) + builder.get(column_correction)).unary(UnaryOp::Correction);
            let offer = builder.get(margin).ge(builder.get(least_margin)).select(correction, -0.0);
            if self.gains { offer } else { offer.lift(-0.0) }
        });
        let update = build(&mut main.body, |builder| {
            builder.leaf(Leaf::Running(SUM), DType::F32) + builder.get(x) * builder.get(w)
        });
        let start = std::mem::replace(&mut main.accumulators[SUM], Accumulator { initial, update }).initial;
        let reduced = main.body.leaf(Leaf::Reduced(SUM), DType::F32);
        // A small column's scale could make a large row overflow, so it is undone first.
        let total = build(&mut main.body, |builder| {
            (builder.get(reduced) * builder.get(column_size)).mul_add(builder.get(row_size), builder.get(start))
        });
        substitute(&mut main, &[(reduced, total)]);
        normalize(&mut main);
        rows.operations.into_iter().chain([main]).collect()
    }
}

/// The input's own order, if that has long runs. Otherwise the longest dimension goes innermost, where the layout will
/// most likely put it too: it has the channels.
fn order_of_terms(op: &Op, sum: &SumOfProducts) -> Option<Vec<DimId>> {
    let position = sum.input.access.position();
    let mut depth =
        sum.depth.iter().copied().sorted_by_key(|&dim| Reverse(position.coefficient(dim).abs())).collect_vec();
    let run = depth
        .iter()
        .rev()
        .fold(1, |run, &dim| if position.coefficient(dim) == run { run * op.dims[dim].extent } else { run });
    if run < SHORTEST_RUN {
        depth.sort_by_key(|&dim| op.dims[dim].extent);
    }
    (run.max(op.dims[depth[depth.len() - 1]].extent) >= SHORTEST_RUN).then_some(depth)
}
