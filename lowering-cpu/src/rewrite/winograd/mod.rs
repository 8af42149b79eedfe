//! Computes a convolution with three taps along one or two axes by tiles, with up to four times fewer products.
//!
//! ```text
//! v[tile, point, c] = transform of x around the tile
//! m[tile, point, k] = sum over c of v[tile, point, c] * transformed weights[k, point, c]
//! y[tile's pixels, k] = epilogue(transform of m[tile, .., k])
//! ```
//!
//! Floats change their rounding errors, so they need the operator's consent. Integers keep every bit.

mod stages;
mod transform;
mod weights;

use itertools::Itertools;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Affine, Dim, Function, Op, Values, replace_ops};
use tosa_aot_ir::scalar::{DotKind, Node};
use tosa_aot_machine::Target;

use self::transform::Transform;
use crate::schedule::ceil_div;
use tosa_aot_lowering::pattern::{Factor, Pattern, Product};
use tosa_aot_lowering::range::Known;

/// The cost model counts multiply-adds. One transformed element, with its trip through the cache, costs this many.
const TRANSFORM_COST: f64 = 11.0;
/// The same for integers, whose transforms are short and narrow.
const INTEGER_TRANSFORM_COST: f64 = 6.0;
/// One weight from memory, where nothing hides the wait.
const FETCH_COST: f64 = 12.0;
/// The estimates are rough and the weights grow, so tiles must promise to cost at most this share.
const WORTHWHILE: f64 = 0.85;
/// With fewer, vectors along the channels would be mostly empty.
const FEWEST_CHANNELS: i64 = 8;
/// The epilogue is copied for each pixel of a tile.
const MOST_EPILOGUE_NODES: i64 = 768;

/// Expects recoded operands. Floats are left alone unless `floats` holds.
pub fn winograd(function: &mut Function, target: &Target, floats: bool) {
    // Transformed bytes need 16 bits, which would halve the rate of an instruction for bytes.
    let mut known = (target.dot == DotKind::I16I16).then(Known::default);
    replace_ops(&mut function.body, &mut |op| {
        let values = &mut function.values;
        let is_integer = op.body.iter().any(|(id, _)| op.body.dtype(id).is_integer());
        let ranges = known.as_mut().filter(|_| is_integer).map(|known| {
            let ranges = known.ranges(&op, values, None);
            known.record(&op, values, None, &ranges);
            ranges
        });
        let found = Convolution::of(&op, values).filter(|found| match (found.dtype, &ranges) {
            (DType::F32, _) => floats && op.global_bound,
            (_, Some(ranges)) => {
                found.is_exact(ranges[found.product.input.load.as_u32() as usize].hull().magnitude(), values)
            }
            (_, None) => false,
        });
        found.and_then(|found| found.stages(values)).unwrap_or_else(|| vec![op])
    });
}

struct Convolution<'a> {
    op: &'a Op,
    product: Product,
    /// Of both operands: `F32` or `I16`.
    dtype: DType,
    axes: Vec<Axis>,
    /// The dimensions of the input alone, the pixels of the axes among them.
    rows: Vec<usize>,
    columns: Vec<usize>,
    depth: Vec<usize>,
    /// Those of both the input and the weights.
    groups: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Axis {
    pixel: usize,
    tap: usize,
    transform: Transform,
}

impl<'a> Convolution<'a> {
    /// With the cheapest transforms, if they are worthwhile.
    fn of(op: &'a Op, values: &Values) -> Option<Self> {
        let Pattern::Contraction { product, columns } = Pattern::of(op, values) else { return None };
        let (input, weights) = (&product.input.access, &product.weights.access);
        let dtype = operand_type(op, &product.input)?;
        let is_eligible = operand_type(op, &product.weights) == Some(dtype)
            && op.body.iter().all(|(_, node)| !matches!(node, Node::Gather(..) | Node::Require { .. }))
            && op.stores.iter().all(|store| store.condition.is_none())
            && values[weights.value].as_constant().is_some_and(|tensor| tensor.ty.dtype == dtype)
            && weights.fill.is_none();
        let users = |dim: usize| input.index.iter().filter(|index| index.coefficient(dim) != 0).count();
        let sliding = input.index.iter().rev().filter_map(|index| {
            let [(pixel, stride), (tap, 1)] = *index.terms() else { return None };
            let slides = op.dims[tap] == Dim::reduction(3) && !op.dims[pixel].is_reduction() && !weights.uses(pixel);
            let transforms = Transform::ALL.into_iter().filter(|transform| {
                transform.stride() == stride && (dtype == DType::F32 || *transform == Transform::Two)
            });
            let axes = transforms.map(|transform| Axis { pixel, tap, transform }).filter(|axis| axis.can_end(op));
            Some(axes.collect_vec()).filter(|axes| slides && users(pixel) == 1 && users(tap) == 1 && !axes.is_empty())
        });
        let mut sliding = sliding.take(2).collect_vec();
        sliding.reverse();

        let (depth, parallel): (Vec<usize>, Vec<usize>) =
            (0..op.dims.len()).partition(|&dim| op.dims[dim].is_reduction());
        let depth = depth.into_iter().filter(|&dim| sliding.iter().all(|axes| axes[0].tap != dim)).collect_vec();
        let (groups, rows) =
            parallel.into_iter().filter(|dim| !columns.contains(dim)).partition(|&dim| weights.uses(dim));
        let mut found = Self { op, product, dtype, axes: Vec::new(), rows, columns, depth, groups };
        if !is_eligible
            || sliding.is_empty()
            || found.extent(&found.depth).min(found.extent(&found.columns)) < FEWEST_CHANNELS
        {
            return None;
        }
        let direct = found.cost(found.extent(&found.rows) as f64, 3f64.powi(sliding.len() as i32));
        let choices = sliding.into_iter().multi_cartesian_product();
        let choices =
            choices.filter(|axes| product_of(axes, Transform::outputs) * op.body.len() as i64 <= MOST_EPILOGUE_NODES);
        found.axes = choices.min_by(|a, b| found.tiled_cost(a).total_cmp(&found.tiled_cost(b)))?;
        (found.tiled_cost(&found.axes) < WORTHWHILE * direct).then_some(found)
    }

    /// Whether transformed integers fit 16 bits, and the sums, scaled as the filter is, fit 32.
    fn is_exact(&self, largest_input: f64, values: &Values) -> bool {
        let weights = values[self.product.weights.access.value].as_constant().expect("constant weights");
        let largest_weight = weights.scalars().map(|weight| weight.to_i64().abs()).max().unwrap_or(0) as f64;
        let [doublings, taps] = [2, 3].map(|each| product_of(&self.axes, |_| each) as f64);
        let largest_sum = largest_input * largest_weight * taps * self.extent(&self.depth) as f64;
        (largest_input * doublings).max(largest_weight * taps) <= i16::MAX.into()
            && largest_sum * doublings <= i32::MAX.into()
    }

    fn extent(&self, dims: &[usize]) -> i64 {
        dims.iter().map(|&dim| self.op.dims[dim].extent).product()
    }

    fn tiles(&self, axes: &[Axis], dim: usize) -> i64 {
        let axis = axes.iter().find(|axis| axis.pixel == dim);
        ceil_div(self.op.dims[dim].extent, axis.map_or(1, |axis| axis.transform.outputs()))
    }

    fn tiled_cost(&self, axes: &[Axis]) -> f64 {
        let tiles: f64 = self.rows.iter().map(|&dim| self.tiles(axes, dim) as f64).product();
        let points = product_of(axes, Transform::points) as f64;
        let channels = (self.extent(&self.depth) + self.extent(&self.columns)) as f64;
        let transform = if self.dtype.is_float() { TRANSFORM_COST } else { INTEGER_TRANSFORM_COST };
        self.cost(tiles, points) + tiles * points * channels * transform
    }

    fn cost(&self, rows: f64, taps: f64) -> f64 {
        rows.hypot(FETCH_COST) * taps * (self.extent(&self.depth) * self.extent(&self.columns)) as f64
    }
}

impl Axis {
    /// Whether the pixels that a last tile has too many fall outside the result, so that their stores are dropped.
    fn can_end(&self, op: &Op) -> bool {
        let extent = op.dims[self.pixel].extent;
        let ends =
            |(index, &size): (&Affine, &i64)| index.terms() == [(self.pixel, 1)] && index.constant + extent >= size;
        extent % self.transform.outputs() == 0
            || op.stores.iter().all(|store| store.access.index.iter().zip(&store.access.shape).any(ends))
    }
}

fn product_of(axes: &[Axis], each: impl Fn(Transform) -> i64) -> i64 {
    axes.iter().map(|axis| each(axis.transform)).product()
}

/// The type of a factor that is a loaded `F32`, or a loaded `I16` widened to `I32`.
fn operand_type(op: &Op, factor: &Factor) -> Option<DType> {
    match (op.body.dtype(factor.load), op.body.dtype(factor.node)) {
        (DType::F32, _) if factor.node == factor.load => Some(DType::F32),
        (DType::I16, DType::I32) if op.body[factor.node] == Node::Convert(factor.load) => Some(DType::I16),
        _ => None,
    }
}
