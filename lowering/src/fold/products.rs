//! Multiplies large constant matrices, which the evaluator would take too long over. DeBERTa projects a table of
//! positions so in each layer, and an adapter that was never merged is such a product too.
//!
//! The products are exact in `f64`, and their sum is rounded once.

use rayon::prelude::*;
use tosa_aot_ir::linalg::{Access, AccumulatorId, Dim, DimId, Leaf, Op, ValueId, Values};
use tosa_aot_ir::scalar::build;
use tosa_aot_ir::{DType, Tensor, TensorType};

use crate::matrix::MatrixView;
use crate::product::{Decode, Operand, SumOfProducts};
use crate::weights::offsets;

/// The columns that are summed side by side.
const PANEL: usize = 16;
/// So many multiply-adds take about as long as the evaluator takes for one point.
const TERMS_IN_A_STEP: i64 = 256;

/// A sum of products of two `f32` constants.
pub struct ConstantProduct<'a> {
    op: &'a Op,
    sum: SumOfProducts,
}

impl<'a> ConstantProduct<'a> {
    pub fn of(op: &'a Op, values: &Values) -> Option<Self> {
        let sum = SumOfProducts::of(op, values)?;
        let is_dense = |operand: &Operand| {
            let is_stored = operand.constant(values).is_some_and(|tensor| tensor.as_splat().is_none());
            is_stored && operand.decode == Decode::Plain && !operand.access.overruns(&op.dims)
        };
        let weights = &sum.weights.access;
        let points = |dims: &[DimId]| op.dims.points_of(dims.iter().copied());
        // A panel is then no larger than twice the weights.
        let has_panels = points(&sum.columns) >= PANEL as i64
            && (1..=values[weights.value].elements / PANEL as i64).contains(&op.dims.depth());
        let is_plain = sum.dtype == DType::F32 && !op.depends_on_sizes() && !op.dims.has_sequential();
        (is_plain && has_panels && op.dims.points() > 0 && sum.operands().into_iter().all(is_dense))
            .then_some(Self { op, sum })
    }

    /// Its work, in points of the evaluator.
    pub fn steps(&self) -> i64 {
        (self.op.dims.points() / TERMS_IN_A_STEP).saturating_add(self.op.dims.points_of(self.op.dims.kept()))
    }

    /// The same operation with one term in each sum, which is the total of those that it had. Also the constant that
    /// holds those totals.
    pub fn summed(&self, values: &mut Values) -> (Op, ValueId) {
        let Self { sum, .. } = self;
        let order = [&sum.batch[..], &sum.columns, &sum.rows].concat();
        let totals = self.totals(values).into_flattened();
        let totals =
            values.add_constant(Tensor::new(TensorType::new(DType::F32, self.op.dims.shape_of(&order)), totals));

        let mut op = self.op.clone();
        sum.depth.iter().for_each(|&dim| op.dims[dim] = Dim::reduction(1));
        let total = Leaf::Load(Access::along(totals, &op.dims, &order));
        op.accumulators[AccumulatorId::FIRST].update = build(&mut op.body, |builder| {
            builder.leaf(Leaf::Running(AccumulatorId::FIRST), DType::F32) + builder.leaf(total, DType::F32)
        });
        op.prune();
        (op, totals)
    }

    /// For each batch and each column, those of all rows.
    fn totals(&self, values: &Values) -> Vec<[u8; 4]> {
        let Self { op, sum } = self;
        let (input, weights) = (
            Matrices::new(op, sum, &sum.input, &sum.rows, values),
            Matrices::new(op, sum, &sum.weights, &sum.columns, values),
        );
        let (rows, columns) = (input.lines.len(), weights.lines.len());
        let mut totals = vec![[0; 4]; input.batches.len() * columns * rows];
        totals.par_chunks_mut(columns * rows).enumerate().for_each(|(batch, totals)| {
            totals.par_chunks_mut(PANEL * rows).zip(weights.lines.par_chunks(PANEL)).for_each(|(totals, columns)| {
                let panel = weights.panel(batch, columns);
                for (number, &row) in input.lines.iter().enumerate() {
                    let mut sums = [-0.0; PANEL];
                    for (x, step) in input.line(batch, row).zip(&panel) {
                        sums.iter_mut().zip(step).for_each(|(sum, weight)| *sum += x * weight);
                    }
                    let places = totals[number..].iter_mut().step_by(rows);
                    places.zip(sums).for_each(|(total, sum)| *total = (sum as f32).to_le_bytes());
                }
            });
        });
        totals
    }
}

/// One operand. A *line* is a row of the input or a column of the weights.
struct Matrices<'a> {
    elements: &'a [[u8; 4]],
    /// The position of an element is the sum of one of each of these.
    batches: Vec<i64>,
    lines: Vec<i64>,
    depth: Vec<i64>,
}

impl<'a> Matrices<'a> {
    fn new(op: &Op, sum: &SumOfProducts, operand: &Operand, lines: &[DimId], values: &'a Values) -> Self {
        let position = operand.access.position();
        let [mut batches, lines, depth] =
            [&sum.batch, lines, &sum.depth].map(|dims| offsets(&position, &op.dims, dims));
        batches.iter_mut().for_each(|batch| *batch += position.constant);
        Self { elements: operand.constant(values).expect("a constant").data.as_chunks().0, batches, lines, depth }
    }

    fn line(&self, batch: usize, line: i64) -> impl Iterator<Item = f64> {
        let start = self.batches[batch] + line;
        self.depth.iter().map(move |step| f32::from_le_bytes(self.elements[(start + step) as usize]).into())
    }

    fn panel(&self, batch: usize, lines: &[i64]) -> Vec<[f64; PANEL]> {
        let mut panel = vec![[[0; 4]; PANEL]; self.depth.len()];
        let view =
            MatrixView { elements: self.elements, start: self.batches[batch], rows: &self.depth, columns: lines };
        view.copy_to(panel.as_flattened_mut(), PANEL);
        panel.into_iter().map(|step| step.map(|bytes| f32::from_le_bytes(bytes).into())).collect()
    }
}
