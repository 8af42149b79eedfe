//! What is computed of the input, in each call.

use std::ops::RangeInclusive;

use itertools::Itertools;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Access, Affine, Dim, DimId, Domain, Leaf, Op, Store, ValueId, Values};
use tosa_aot_ir::scalar::{BinaryOp, NodeId, UnaryOp, build, two_to};
use tosa_aot_lowering::dataflow::idle_with;
use tosa_aot_lowering::normalize::normalize;

use super::bound::{INPUT_CAP, LEAST_MEAN, LEAST_MEAN_TERM, STEPS_IN_A_GROUP};
use super::columns::Columns;
use crate::pattern::sliding_axes;
use crate::rewrite::building::{add_reduction, add_sum, load};

/// A row is divided by 2 to one of these. One that is at either end is not crossed, and that takes in zeros, NaNs and
/// infinities. The top keeps what underflows in a scaled row below the least error that TOSA always allows, and leaves
/// any finite row small enough that its sum with a scaled column overflows only where the true one does.
pub const SIZE_EXPONENTS: RangeInclusive<i64> = -60..=21;
const EXPONENT_BITS: i64 = 0x7f80_0000;

/// The operations that prepare the rows of a product, and where that product finds their results.
pub struct Rows {
    pub operations: Vec<Op>,
    results: Results,
    /// In terms of the product's dimensions.
    row: Vec<Affine>,
}

/// Each has the axes `shape`, and all but the first have one more.
struct Results {
    shape: Vec<i64>,
    depth: i64,
    sizes: ValueId,
    scaled: ValueId,
    /// The correction and the margin. They share a value, since only a stage with one result can join its reader's
    /// tasks.
    sums: ValueId,
}

impl Rows {
    /// `depth` has the reductions of `op` in the order in which they are to be copied.
    pub fn new(op: &Op, input: &Access, depth: &[DimId], columns: &Columns, values: &mut Values) -> Self {
        let rows = op.dims.kept().filter(|&dim| input.uses(dim)).collect_vec();
        let (count, terms) = (op.dims.points_of(rows.iter().copied()), op.dims.depth());
        let [sizes, scaled, sums] = [1, terms, 2].map(|each| values.add_temporary(DType::F32, count * each));
        let results = Results { shape: op.dims.shape_of(&rows), depth: terms, sizes, scaled, sums };

        let (dims, point) = op.dims.select(&[&rows[..], depth].concat());
        let has_windows = sliding_axes(op, input).next().is_some();
        let (mut dims, mut input) = (idle_with(&op.dims, dims, &values[input.value]), input.substitute(&point));
        let mut operations = Vec::new();
        if has_windows {
            let windows = values.add_temporary(DType::F32, count * terms);
            let mut copy = Op { dims: dims.as_parallel(), ..Op::default() };
            let element = copy.body.leaf(Leaf::Load(input), DType::F32);
            copy.stores.push(Store::new(Access { value: windows, ..results.whole_rows(&dims) }, element));
            operations.push(copy);
            dims = with_depth(&dims, terms);
            input = Access { value: windows, ..results.whole_rows(&dims) };
        }
        let step_means = columns.step_means.clone().map(|means| values.push(means.into()));
        operations.push(results.find_sizes(&dims, &input, columns.bound.unit));
        operations.push(results.scale(&dims, &input));
        operations.push(results.sum_up(&dims, columns, step_means));
        for own in &mut operations {
            own.origins = op.origins.clone();
            normalize(own);
        }
        Self { operations, results, row: rows.into_iter().map(Affine::dim).collect() }
    }

    pub fn size(&self) -> Access {
        self.results.size(&self.row)
    }

    pub fn scaled(&self, step: Affine) -> Access {
        self.results.scaled(&self.row, step)
    }

    pub fn correction(&self) -> Access {
        self.results.sums(&self.row)[0].clone()
    }

    /// It is -1 for a row that must not be crossed with any weights.
    pub fn margin(&self) -> Access {
        self.results.sums(&self.row)[1].clone()
    }
}

impl Results {
    fn size(&self, row: &[Affine]) -> Access {
        Access::new(self.sizes, self.shape.clone(), row.iter().cloned())
    }

    fn scaled(&self, row: &[Affine], step: Affine) -> Access {
        Access::new(self.scaled, [&self.shape[..], &[self.depth]].concat(), row.iter().cloned().chain([step]))
    }

    fn sums(&self, row: &[Affine]) -> [Access; 2] {
        let shape = [&self.shape[..], &[2]].concat();
        [0, 1].map(|place| Access::new(self.sums, shape.clone(), row.iter().cloned().chain([Affine::constant(place)])))
    }

    /// In the operations that prepare it, whose first dimensions are the rows.
    fn row(&self) -> Vec<Affine> {
        (0..self.shape.len()).map(Affine::nth).collect()
    }

    /// The scaled rows, with the reductions of `dims` along them.
    fn whole_rows(&self, dims: &Domain) -> Access {
        let step = dims.reductions().fold(Affine::default(), |outer, dim| outer * dims[dim].extent + Affine::dim(dim));
        self.scaled(&self.row(), step)
    }

    fn find_sizes(&self, dims: &Domain, input: &Access, unit: f64) -> Op {
        let mut op = Op { dims: dims.clone(), ..Op::default() };
        let magnitude = add_sum(&mut op, |builder| load(builder, input.clone(), DType::F32).abs());
        let size = build(&mut op.body, |builder| {
            let size = builder.get(magnitude) * (LEAST_MEAN * unit * self.depth as f64).recip();
            let [least, most] = [SIZE_EXPONENTS.start(), SIZE_EXPONENTS.end()].map(|&exponent| bits_of_power(exponent));
            (size.bitcast(DType::I32) & EXPONENT_BITS).clamp(least, most).bitcast(DType::F32)
        });
        op.stores.push(Store::new(self.size(&self.row()), size));
        op
    }

    fn scale(&self, dims: &Domain, input: &Access) -> Op {
        let mut op = Op { dims: dims.as_parallel(), ..Op::default() };
        let scaled = build(&mut op.body, |builder| {
            let size = load(builder, self.size(&self.row()), DType::F32).bitcast(DType::I32);
            let reciprocal = size.lift(2 * bits_of_power(0)) - size;
            load(builder, input.clone(), DType::F32) * reciprocal.bitcast(DType::F32)
        });
        op.stores.push(Store::new(self.whole_rows(dims), scaled));
        op
    }

    /// The correction and the margin. `step_means` are those of [`Columns`].
    fn sum_up(&self, dims: &Domain, columns: &Columns, step_means: Option<ValueId>) -> Op {
        let (row, bound) = (self.row(), columns.bound);
        let (groups, group) = (self.depth / STEPS_IN_A_GROUP, Affine::nth(row.len()));
        let mut op = Op { dims: with_depth(dims, groups), ..Op::default() };
        let steps = [0, 1, 2].map(|place| group.clone() * STEPS_IN_A_GROUP + place);
        let inputs = steps.map(|step| op.body.leaf(Leaf::Load(self.scaled(&row, step)), DType::F32));
        let magnitudes = inputs.map(|input| build(&mut op.body, |builder| builder.get(input).abs()));
        let sum_of_products =
            |op: &mut Op, [a, b, _]: [NodeId; 3]| add_sum(op, |builder| builder.get(a) * builder.get(b));

        let margin = match step_means {
            None => {
                let capped = add_sum(&mut op, |builder| {
                    let [a, b, c] =
                        magnitudes.map(|own| builder.get(own).binary(BinaryOp::MinLoose, INPUT_CAP * bound.unit));
                    a + b + c
                });
                let excess = sum_of_products(&mut op, magnitudes);
                build(&mut op.body, |builder| {
                    builder.get(capped) * bound.weight_cap() - builder.get(excess) * bound.cost_of_row_excess()
                })
            }
            Some(means) => {
                let terms = add_sum(&mut op, |builder| {
                    let index = |place: usize| [Affine::constant(place as i64), group.clone()];
                    let mean =
                        |place| load(builder, Access::new(means, [STEPS_IN_A_GROUP, groups], index(place)), DType::F32);
                    let [a, b, c] = [0, 1, 2].map(|place| builder.get(magnitudes[place]) * mean(place));
                    a + b + c
                });
                // The bits of magnitudes rise with them, and integers have a cheaper maximum.
                let largest = add_reduction(&mut op, BinaryOp::Max, DType::I32, |builder| {
                    let [a, b, c] = magnitudes.map(|own| builder.get(own).bitcast(DType::I32));
                    a.max(b).max(c)
                });
                let least = LEAST_MEAN_TERM * bound.unit * bound.unit * self.depth as f64;
                build(&mut op.body, |builder| {
                    builder.get(terms).ge(least).select(builder.get(largest).bitcast(DType::F32), -1.0)
                })
            }
        };
        let margin = build(&mut op.body, |builder| {
            let size = load(builder, self.size(&row), DType::F32);
            let is_in_range = size.gt(two_to(*SIZE_EXPONENTS.start())) & size.lt(two_to(*SIZE_EXPONENTS.end()));
            is_in_range.select(builder.get(margin), -1.0)
        });
        let excess = sum_of_products(&mut op, inputs);
        let correction = op.body.unary(UnaryOp::Negate, excess);
        op.stores =
            self.sums(&row).into_iter().zip([correction, margin]).map(|(to, sum)| Store::new(to, sum)).collect();
        op
    }
}

/// The same rows, with one reduction.
fn with_depth(dims: &Domain, terms: i64) -> Domain {
    dims.kept().map(|dim| dims[dim]).chain([Dim::reduction(terms)]).collect()
}

fn bits_of_power(exponent: i64) -> i64 {
    (two_to(exponent) as f32).to_bits().into()
}
