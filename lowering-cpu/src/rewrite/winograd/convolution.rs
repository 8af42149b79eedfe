//! The convolutions that Winograd's form can serve, and what each form would cost them.

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Affine, DimId, End, Leaf, Op, PerDim, Values, WeightPart};
use tosa_aot_ir::scalar::Node;
use tosa_aot_ir::{DType, Size, ceil_div};
use tosa_aot_lowering::interval::Rebuilt;
use tosa_aot_lowering::likely;
use tosa_aot_lowering::product::{Decode, Operand, SumOfProducts};
use tosa_aot_lowering::remarks::{Declined, require};
use tosa_aot_machine::WinogradCosts;

use super::Offer;
use super::axis::Axis;
use super::transform::Transform;
use crate::pattern::{Pattern, sliding_axes};

/// With fewer, vectors along the channels would be mostly empty.
const FEWEST_CHANNELS: i64 = 8;
/// The epilogue is copied for each pixel of a tile.
const MOST_EPILOGUE_NODES: i64 = 768;

pub(super) struct Convolution {
    /// Both have the dimensions that [`Axis::extend`] adds.
    pub op: Op,
    pub sum: SumOfProducts,
    pub weight: WeightPart,
    /// Of both operands: `F32` or `I16`.
    pub dtype: DType,
    /// For one or two axes, each transform that could serve it.
    choices: Vec<Vec<Axis>>,
    /// The choice that has been made for each. Empty until [`Self::with_form`].
    pub axes: Vec<Axis>,
    /// The reductions other than the taps of those axes.
    pub depth: Vec<DimId>,
}

/// Whether a node may be computed for the pixels of a tile that lie past the result, whatever their sums are.
fn is_harmless(op: &Op, node: &Node<Leaf>) -> bool {
    match node {
        Node::Gather(Leaf::Load(table), displacement) => {
            let (start, reach) = (table.position(), Rebuilt::new(&[]).get(&op.body, *displacement));
            let [first, last] = [reach.low, reach.high].map(|end| end + start.constant as f64);
            start.terms().is_empty() && first >= 0.0 && last < table.shape.iter().product::<i64>() as f64
        }
        _ => !matches!(node, Node::Gather(..) | Node::Require { .. }),
    }
}

impl Convolution {
    /// `None` for an operation that is no convolution.
    pub fn of(op: &Op, values: &Values) -> Option<Result<Self, Declined>> {
        let Pattern::Contraction(sum) = Pattern::of(op, values) else { return None };
        sliding_axes(op, &sum.input.access).next()?;
        let dtype = sum.operands().into_iter().map(|operand| operand_type(&sum, operand)).all_equal_value();
        Some(Self::new(op, sum, dtype.ok().flatten(), values))
    }

    /// `dtype` is that of both operands, if the transforms can take it.
    pub fn new(op: &Op, mut sum: SumOfProducts, dtype: Option<DType>, values: &Values) -> Result<Self, Declined> {
        let is_constant = sum.weights.constant(values).is_some() && sum.weights.access.fill.is_none();
        let weight = values.weight_part(&sum.weights.access).filter(|_| is_constant);
        let weight = weight.ok_or(Declined("its weights are not constants"))?;
        let dtype = dtype.ok_or(Declined("its operands are not stored as f32 or i16"))?;
        let is_plain = op.body.iter().all(|(_, node)| is_harmless(op, node))
            && op.stores.iter().all(|store| store.condition.is_none());
        require(is_plain, "its epilogue gathers, or may fail")?;

        let innermost = sum.input.access.index.iter().rev().map(|index| Axis::choices(op, &sum, dtype, index));
        let mut choices = innermost.filter(|choices| !choices.is_empty()).take(2).collect_vec();
        choices.reverse();
        require(!choices.is_empty(), "no axis has taps and a stride that suit a transform")?;
        let mut op = op.clone();
        for axes in &mut choices {
            let extended = axes[0].extend(&mut op, &mut sum);
            axes.iter_mut().for_each(|axis| *axis = extended.with(axis.transform));
        }
        let depth = sum.depth.iter().copied().filter(|&dim| choices.iter().all(|axis| axis[0].tap != dim)).collect();
        let found = Self { op, sum, weight, dtype, choices, axes: Vec::new(), depth };
        let channels = found.extent(&found.depth).min(found.extent(&found.sum.columns));
        require(channels >= FEWEST_CHANNELS, "it has too few channels")?;
        Ok(found)
    }

    pub fn offer(&self, costs: &WinogradCosts) -> Offer {
        let forms = self.choices.iter().cloned().multi_cartesian_product();
        let is_short =
            |axes: &Vec<Axis>| product_of(axes, Transform::outputs) * self.op.body.len() as i64 <= MOST_EPILOGUE_NODES;
        let priced = |axes: Vec<Axis>| {
            let cost = likely::cost(&self.op.dims, |extents| self.tiled_cost(&axes, extents, costs));
            (axes.iter().map(|axis| axis.transform).collect(), cost)
        };
        let is_added = |dim: DimId| self.choices.iter().any(|axes| [axes[0].phase, axes[0].group].contains(&Some(dim)));
        let direct = |extents: &PerDim<i64>| {
            let count =
                |dims: &[DimId]| dims.iter().filter(|&&dim| !is_added(dim)).map(|&dim| extents[dim] as f64).product();
            self.product_cost(count(&self.sum.rows), count(&self.sum.depth), costs)
        };
        Offer {
            dims: self.op.dims.clone(),
            direct: likely::cost(&self.op.dims, direct),
            forms: forms.filter(is_short).map(priced).collect(),
        }
    }

    /// `form` is one of those offered.
    pub fn with_form(self, form: &[Transform]) -> Self {
        let axes = self.choices.iter().zip(form).map(|(choices, &transform)| choices[0].with(transform)).collect();
        Self { axes, ..self }
    }

    /// Whether transformed integers fit 16 bits, and the sums, scaled as the filter is, fit 32.
    pub fn is_exact(&self, largest_input: f64, values: &Values) -> bool {
        let weights = self.sum.weights.constant(values).expect("constant weights");
        let largest_weight = weights.scalars().map(|weight| weight.to_i64().abs()).max().unwrap_or(0) as f64;
        let [doublings, taps] = [2, Transform::Two.taps()].map(|each| each.pow(self.choices.len() as u32) as f64);
        let largest_sum = largest_input * largest_weight * taps * self.extent(&self.depth) as f64;
        (largest_input * doublings).max(largest_weight * taps) <= i16::MAX.into()
            && largest_sum * doublings <= i32::MAX.into()
    }

    /// How many tiles cover a dimension of the result.
    pub fn tiles(&self, dim: DimId) -> Size {
        self.op.dims[dim].size().ceil_div(tile_side(&self.axes, dim))
    }

    /// The access, with an end wherever the pixels that a last tile has too many could take it past a size that varies.
    pub fn within_pixels(&self, access: &Access) -> Access {
        let mut ended = access.clone();
        for pixel in self.axes.iter().map(|axis| axis.pixel).filter(|&pixel| self.op.dims[pixel].varies()) {
            let own = access.index.iter().filter(|index| index.uses(pixel)).exactly_one().ok();
            ended.ends.extend(match own {
                Some(index) if *access == self.sum.input.access => {
                    let has_end = access.ends.iter().any(|end| end.on(index).is_some());
                    (!has_end).then(|| End { index: index.clone(), size: index.last(&self.op.dims) + 1 })
                }
                _ => access.uses(pixel).then(|| End { index: Affine::dim(pixel), size: self.op.dims[pixel].size() }),
            });
        }
        ended
    }

    fn extent(&self, dims: &[DimId]) -> i64 {
        self.op.dims.points_of(dims.iter().copied())
    }

    fn tiled_cost(&self, axes: &[Axis], extents: &PerDim<i64>, costs: &WinogradCosts) -> f64 {
        let tiles: f64 = self.sum.rows.iter().map(|&dim| ceil_div(extents[dim], tile_side(axes, dim)) as f64).product();
        let points = product_of(axes, Transform::points) as f64;
        // Groups of taps make a long depth of few channels, whose transforms still take a vector for each group.
        let groups = self.extent(&axes.iter().filter_map(|axis| axis.group).collect_vec());
        let depth = self.extent(&self.depth);
        let lanes = if depth < FEWEST_CHANNELS * groups { 2 * FEWEST_CHANNELS * groups } else { depth };
        let channels = (lanes + self.extent(&self.sum.columns)) as f64;
        let transform = match self.dtype.is_float() {
            true => costs.float_transform_multiply_adds,
            false => costs.integer_transform_multiply_adds,
        };
        self.product_cost(tiles, points * depth as f64, costs) + tiles * points * channels * transform
    }

    fn product_cost(&self, rows: f64, depth: f64, costs: &WinogradCosts) -> f64 {
        // Each weight costs its multiply-adds or its fetch, whichever is more, and a little more where they are alike.
        let per_weight = rows.hypot(costs.weight_fetch_multiply_adds);
        per_weight * depth * self.extent(&self.sum.columns) as f64
    }
}

/// The points of a dimension of the result for each step from one tile to the next.
fn tile_side(axes: &[Axis], dim: DimId) -> i64 {
    axes.iter().find(|axis| axis.pixel == dim).map_or(1, Axis::reach)
}

pub(super) fn product_of(axes: &[Axis], each: impl Fn(Transform) -> i64) -> i64 {
    axes.iter().map(|axis| each(axis.transform)).product()
}

/// The type of an operand that is a loaded `F32`, or a loaded `I16` widened to `I32`.
fn operand_type(sum: &SumOfProducts, operand: &Operand) -> Option<DType> {
    match (operand.stored, operand.decode, sum.dtype) {
        (DType::F32, Decode::Plain, _) | (DType::I16, Decode::Converted { offset: 0 }, DType::I32) => {
            Some(operand.stored)
        }
        _ => None,
    }
}
