//! Keeps a NaN, an infinity or a huge input from the outputs that do not read it.
//!
//! The transforms mix all the inputs of a tile, and leave each output with an error in proportion to the largest. So
//! each tile's *energy*, the sum of its squares, is held against that of its *cores*: a few blocks of pixels, one of
//! which lies in the window of any output. A tile with far more energy than some core is *uneven*, and is computed
//! directly.
//!
//! ```text
//! uneven[tile] = not (energy of the tile < 2^16 * least energy of a core)
//! y[tile's pixels, k] = epilogue(if uneven[tile] { sum of x * taps got back from the weights } else { transform of m })
//! ```

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Affine, Dim, DimId, Domain, Expr, ExprBuilder, Leaf, Op, Store, Values};
use tosa_aot_ir::scalar::{NodeId, UnaryOp, build};
use tosa_aot_ir::{DType, Scalar};

use super::axis::Axis;
use super::convolution::{Convolution, product_of};
use super::transform::{LARGEST_GAIN, MIRROR, Transform};
use crate::rewrite::building::{add_sum, load};

/// So no input of an even tile is over 256 times the norm of any output's window.
const MOST_ENERGY_RATIO: f64 = 65536.0;

/// What the direct form of a tile reads, beside the input.
pub(super) struct Fallback {
    pub is_uneven: Access,
    /// The transformed ones, so that no others need be stored.
    pub weights: Access,
}

impl Convolution {
    /// An operation that stores a `Bool` for each tile.
    pub(super) fn find_uneven_tiles(&self, dims: &Domain, largest_weight: f64, values: &mut Values) -> Op {
        let mut op = self.elementwise(dims, &self.sum.columns);
        self.depth.iter().for_each(|&dim| op.dims[dim] = self.op.dims[dim]);
        let depth = self.op.dims.points_of(self.depth.iter().copied()) as f64;

        // A corner reaches only the output that reads it, so it does not count.
        let is_corner =
            |pixel: &[i64]| self.axes.iter().zip(pixel).all(|(axis, &at)| at == 0 || at == axis.transform.points() - 1);
        let mut rest = self.offsets(Transform::points).filter(|pixel| !is_corner(pixel)).collect_vec();
        let mut cores = Vec::new();
        for core in self.axes.iter().map(|axis| axis.transform.cores().enumerate()).multi_cartesian_product() {
            let pixels = core.iter().map(|(_, inputs)| inputs.clone()).multi_cartesian_product().collect_vec();
            rest.retain(|pixel| !pixels.contains(pixel));
            let pairs = self.axes.iter().zip(&core);
            let exemptions = pairs.filter_map(|(axis, &(pair, _))| self.exemption(axis, pair, &mut op));
            let exemptions = exemptions.collect_vec();
            cores.push((self.energy(&pixels, &mut op), pixels.len() as f64 * depth, exemptions));
        }
        let rest = self.energy(&rest, &mut op);

        // With less energy than this, no partial result of a tile can overflow.
        let gain = product_of(&self.axes, |_| LARGEST_GAIN) as f64 * depth * largest_weight;
        let ceiling = (f64::from(f32::MAX) / gain).powi(2).min(f32::MAX.into());
        let is_uneven = build(&mut op.body, |builder| {
            let total = cores.iter().fold(builder.get(rest), |total, &(energy, ..)| total + builder.get(energy));
            let is_even = cores.into_iter().fold(total.lt(ceiling), |is_even, (energy, elements, exemptions)| {
                // Zeros have no scale, and sparse inputs are full of them. So a core of zeros counts as one of ones.
                let energy = builder.get(energy).eq(0.0).select(elements, builder.get(energy));
                let energy = exemptions.into_iter().fold(energy, |sum, own| sum + builder.get(own));
                is_even & total.lt(energy * MOST_ENERGY_RATIO)
            });
            !is_even
        });
        let axes = [&self.sum.rows[..], &self.sum.batch].concat();
        let tiles = values.add_temporary(DType::Bool, dims.points_of(axes.iter().copied()));
        op.stores.push(Store::new(Access::along(tiles, dims, &axes), is_uneven));
        op
    }

    /// Makes `op` sum the squares of the inputs at some offsets in a tile.
    fn energy(&self, pixels: &[Vec<i64>], op: &mut Op) -> NodeId {
        add_sum(op, |builder| {
            // A chain of multiply-adds for every few pixels, so that none is long.
            let chains = pixels.chunks(8).map(|pixels| {
                let mut inputs = pixels.iter().map(|at| self.tile_input(builder, at));
                let first = inputs.next().expect("a pixel");
                inputs.fold(first * first, |sum, input| input.mul_add(input, sum))
            });
            chains.tree_reduce(|a, b| a + b).unwrap_or(builder.constant(Scalar::zero(DType::F32)))
        })
    }

    /// Where a pair of outputs of the last tile lies past the result, its core must not count. This gives what to add
    /// to that core's energy: infinity in the last tile, and 0 in the others.
    fn exemption(&self, axis: &Axis, pair: usize, op: &mut Op) -> Option<NodeId> {
        let first = axis.pixel_at(2 * pair as i64);
        let pixels = self.op.dims[axis.pixel];
        if first.last(&op.dims).is_below(pixels.size()) {
            return None;
        }
        Some(build(&mut op.body, |builder| {
            let is_inside = builder.leaf(Leaf::Index(first), DType::I64).lt(pixels.size());
            is_inside.select(builder.constant(Scalar::zero(DType::F32)), f64::INFINITY)
        }))
    }

    /// `transformed`, or in an uneven tile the direct sum for the output at `offsets`, which `op` is made to compute.
    pub(super) fn or_direct_sum(
        &self,
        transformed: NodeId,
        offsets: &[i64],
        fallback: &Fallback,
        op: &mut Op,
    ) -> NodeId {
        self.depth.iter().for_each(|&dim| op.dims[dim] = Dim::reduction(self.op.dims[dim].extent));
        let mut point = self.pixel(offsets);
        for axis in &self.axes {
            (op.dims[axis.tap], point[axis.tap]) =
                (Dim::reduction(axis.transform.taps()), axis.tap_at(Affine::dim(axis.tap)));
        }
        let sum = add_sum(op, |builder| {
            let index = |dim: DimId| builder.leaf(Leaf::Index(Affine::dim(dim)), DType::I32);
            // The weight of 0 for a tap that another group has would make a NaN of an infinity.
            let overlaps = self
                .axes
                .iter()
                .filter_map(|axis| Some(index(axis.overlapping_groups()?).gt(0) & index(axis.tap).eq(0)));
            let input = overlaps.fold(self.input_at(builder, &point), |input, is_shared| is_shared.select(0.0, input));
            input * self.original_weight(builder, &fallback.weights)
        });
        build(&mut op.body, |builder| {
            let is_uneven = load(builder, fallback.is_uneven.clone(), DType::Bool).unary(UnaryOp::Rarely);
            is_uneven.select(builder.get(sum), builder.get(transformed))
        })
    }

    /// The weight of the current taps, to within a few roundings of the largest of its filter's.
    fn original_weight<'a>(&self, builder: ExprBuilder<'a>, transformed: &Access) -> Expr<'a> {
        let tap = |axis: &Axis| builder.leaf(Leaf::Index(Affine::dim(axis.tap)), DType::I32);
        let number = |value: f64| builder.constant(Scalar::float(DType::F32, value));
        // Along each axis: the point at the tap's own place, less the mirror if that tap is the middle one.
        let places = self.axes.iter().map(|axis| {
            let mirror = (Affine::constant(MIRROR), tap(axis).eq(1).select(-1.0, number(0.0)));
            let own = (Affine::dim(axis.tap), number(1.0));
            [own].into_iter().chain(axis.transform.mixes_middle_tap().then_some(mirror)).collect_vec()
        });
        let terms = places.multi_cartesian_product().map(|places| {
            let point = load(builder, self.at_place(transformed, places.iter().map(|own| own.0.clone())), DType::F32);
            places.iter().fold(point, |term, &(_, sign)| term * sign)
        });
        let (sum, magnitude) =
            terms.map(|term| (term, term.abs())).tree_reduce(|a, b| (a.0 + b.0, a.1 + b.1)).expect("a term");
        // What is left of a weight of 0 is rounding, which a huge input would magnify.
        let sum = sum.abs().gt(magnitude * f64::from(f32::EPSILON)).select(sum, 0.0);
        self.axes.iter().fold(sum, |weight, axis| {
            let scales = axis.transform.tap_scales().into_iter().map(number).enumerate().rev();
            let scale = scales.reduce(|(_, later), (at, own)| (at, tap(axis).eq(at as i64).select(own, later)));
            weight * scale.expect("a tap").1
        })
    }
}
