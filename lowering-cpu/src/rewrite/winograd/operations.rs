//! The operations that stand for a convolution.

use itertools::Itertools;
use tosa_aot_ir::linalg::{
    Access, Accumulator, AccumulatorId, Affine, Dim, DimId, Domain, Expr, ExprBuilder, Leaf, Op, PerDim, Store, Values,
};
use tosa_aot_ir::scalar::{BinaryOp, Body, Node, NodeId, build};
use tosa_aot_ir::{Scalar, Size};
use tosa_aot_lowering::normalize::normalize;
use tosa_aot_lowering::product::SumOfProducts;

use super::axis::Axis;
use super::convolution::{Convolution, product_of};
use super::outliers::Fallback;
use super::transform::Transform;
use crate::rewrite::building::load;

const SUM: AccumulatorId = AccumulatorId::FIRST;

impl Convolution {
    /// `None` if the weights do not allow it.
    pub(super) fn operations(&self, values: &mut Values) -> Option<Vec<Op>> {
        let SumOfProducts { batch, rows, columns, .. } = &self.sum;
        let (weights, largest_weight) = self.transformed_weights(values)?;
        // One numbering serves them all: the old dimensions with pixels as tiles, and the first tap as the point.
        let (mut dims, point) = (self.op.dims.clone(), self.axes[0].tap);
        rows.iter().for_each(|&dim| dims[dim] = Dim::parallel(self.tiles(dim)));
        self.axes.iter().for_each(|axis| dims[axis.tap] = Dim::parallel(1));
        dims[point].extent = product_of(&self.axes, Transform::points);

        let weights =
            Access::along(values.add_constant(weights), &dims, &[batch, columns, &[point][..], &self.depth].concat());
        let with_channels = |channels: &[DimId]| [rows, batch, &[point][..], channels].concat();
        let [inputs, sums] = [(self.dtype, &self.depth), (self.sum.dtype, columns)].map(|(dtype, channels)| {
            let axes = with_channels(channels);
            Access::along(values.add_temporary(dtype, dims.points_of(axes.iter().copied())), &dims, &axes)
        });

        let (mut ops, mut fallback) = (Vec::new(), None);
        if self.dtype.is_float() {
            let check = self.find_uneven_tiles(&dims, largest_weight, values);
            fallback = Some(Fallback { is_uneven: check.stores[0].access.clone(), weights: weights.clone() });
            ops.push((check, [&rows[..], batch].concat()));
        }
        let last = self.transform_output(&dims, &sums, fallback.as_ref());
        let taps = self.axes.iter().map(|axis| axis.tap).collect_vec();
        ops.push((self.transform_input(&dims, &inputs), with_channels(&self.depth)));
        ops.push((self.multiply(&dims, [inputs, weights], sums), with_channels(columns)));
        ops.push((last, [&rows[..], batch, columns, &taps].concat()));
        let ordered = |(mut op, outer): (Op, Vec<DimId>)| {
            let (reordered, replacements) = op.dims.select(&outer.into_iter().chain(dims.ids()).unique().collect_vec());
            op.reindex(reordered, &replacements);
            normalize(&mut op);
            op
        };
        Some(ops.into_iter().map(ordered).collect())
    }

    fn transform_input(&self, dims: &Domain, inputs: &Access) -> Op {
        let mut op = self.elementwise(dims, &self.sum.columns);
        let points = self.transformed(&mut op.body, Transform::input, |builder, at| self.tile_input(builder, at));
        let store = |(at, value): (Vec<i64>, NodeId)| Store::new(self.at_point(inputs, &at), value);
        op.stores = self.offsets(Transform::points).zip(points).map(store).collect();
        op
    }

    /// The input at an offset from the corner of a tile.
    pub(super) fn tile_input<'a>(&self, builder: ExprBuilder<'a>, offsets: &[i64]) -> Expr<'a> {
        let mut point = self.pixel(&[0, 0]);
        self.axes.iter().zip(offsets).for_each(|(axis, &tap)| point[axis.tap] = axis.tap_at(Affine::constant(tap)));
        self.input_at(builder, &point)
    }

    /// `point` gives the old dimensions, and may lie past the last pixel.
    pub(super) fn input_at<'a>(&self, builder: ExprBuilder<'a>, point: &PerDim<Affine>) -> Expr<'a> {
        let input = self.within_pixels(&self.sum.input.access);
        let fill = input.fill.or(Some(Scalar::zero(self.dtype)));
        load(builder, Access { fill, ..input.substitute(point) }, self.dtype)
    }

    fn multiply(&self, dims: &Domain, factors: [Access; 2], sums: Access) -> Op {
        let (mut op, dtype) =
            (Op { dims: dims.clone(), origins: self.op.origins.clone(), ..Op::default() }, self.sum.dtype);
        let update = build(&mut op.body, |builder| {
            let [x, w] = factors.map(|access| load(builder, access, self.dtype).convert(dtype));
            builder.leaf(Leaf::Running(SUM), dtype) + x * w
        });
        op.accumulators.push(Accumulator { initial: op.body.constant(Scalar::zero(dtype)), update });
        op.stores.push(Store::new(sums, op.body.leaf(Leaf::Reduced(SUM), dtype)));
        op
    }

    fn transform_output(&self, dims: &Domain, sums: &Access, fallback: Option<&Fallback>) -> Op {
        let mut op = self.elementwise(dims, &self.depth);
        let results = self.transformed(&mut op.body, Transform::output, |builder, at| {
            load(builder, self.at_point(sums, at), self.sum.dtype)
        });
        for (at, result) in self.offsets(Transform::outputs).zip(results) {
            let sum = match fallback {
                Some(fallback) => self.or_direct_sum(result, &at, fallback, &mut op),
                // The filters of integers were doubled along each axis.
                None => build(&mut op.body, |builder| builder.get(result) >> self.axes.len() as i64),
            };
            let pixel = self.pixel(&at);
            let start = self.copy_epilogue(self.op.accumulators[SUM].initial, &pixel, sum, &mut op.body);
            let is_zero = op.body.as_const(start).is_some_and(|start| start.to_f64() == 0.0);
            let reduced = if is_zero { sum } else { op.body.binary(BinaryOp::Add, sum, start) };
            for store in &self.op.stores {
                let value = self.copy_epilogue(store.value, &pixel, reduced, &mut op.body);
                op.stores.push(Store::new(self.within_pixels(&store.access).substitute(&pixel), value));
            }
        }
        op
    }

    /// The old node `root` at `pixel`, which may lie past the last one.
    fn copy_epilogue(&self, root: NodeId, pixel: &PerDim<Affine>, reduced: NodeId, body: &mut Body<Leaf>) -> NodeId {
        let leaf = |leaf: &Leaf, dtype| match leaf {
            Leaf::Load(access) => {
                let fill = access.fill.or(Some(Scalar::zero(dtype)));
                Leaf::Load(Access { fill, ..self.within_pixels(access).substitute(pixel) })
            }
            other => other.substitute(pixel),
        };
        let replace = |node: &Node<Leaf>| (*node == Node::Leaf(Leaf::Reduced(SUM))).then_some(reduced);
        body.import(&self.op.body, &[root], replace, leaf)[0]
    }

    /// Applies `transform` along each axis in turn to a row-major block with an element for each point.
    fn transformed(
        &self,
        body: &mut Body<Leaf>,
        transform: impl for<'a> Fn(Transform, &[Expr<'a>]) -> Vec<Expr<'a>>,
        element: impl for<'a> Fn(ExprBuilder<'a>, &[i64]) -> Expr<'a>,
    ) -> Vec<NodeId> {
        let mut results = Vec::new();
        build(body, |builder| {
            let mut block = self.offsets(Transform::points).map(|at| element(builder, &at)).collect_vec();
            // Each round transforms the outermost axis, and makes it the innermost.
            for axis in &self.axes {
                let lines = block.len() / axis.transform.points() as usize;
                let line = |first: usize| block[first..].iter().step_by(lines).copied().collect_vec();
                block = (0..lines).flat_map(|first| transform(axis.transform, &line(first))).collect();
            }
            results = block.iter().map(|result| result.id).collect();
            block[0]
        });
        results
    }

    pub(super) fn offsets(&self, extent: fn(Transform) -> i64) -> impl Iterator<Item = Vec<i64>> {
        self.axes.iter().map(|axis| 0..extent(axis.transform)).multi_cartesian_product()
    }

    /// An operation over `dims` but for the point and `unused`.
    pub(super) fn elementwise(&self, dims: &Domain, unused: &[DimId]) -> Op {
        let extent =
            |dim: DimId| if dim == self.axes[0].tap || unused.contains(&dim) { Size::ONE } else { dims[dim].size() };
        let dims = dims.ids().map(|dim| Dim::parallel(extent(dim))).collect();
        Op { dims, origins: self.op.origins.clone(), ..Op::default() }
    }

    /// The old dimensions at an offset from the corner of a tile.
    pub(super) fn pixel(&self, offsets: &[i64]) -> PerDim<Affine> {
        let mut point = self.op.dims.identity();
        for (axis, &offset) in self.axes.iter().zip(offsets) {
            point[axis.pixel] = axis.pixel_at(offset);
            point[axis.tap] = Affine::default();
        }
        point
    }

    /// `point` has a number for each axis.
    fn at_point(&self, access: &Access, point: &[i64]) -> Access {
        let place = |(axis, &point): (&Axis, &i64)| Affine::constant(axis.transform.place(point));
        self.at_place(access, self.axes.iter().zip(point).map(place))
    }

    pub(super) fn at_place(&self, access: &Access, place: impl IntoIterator<Item = Affine>) -> Access {
        let mut replacements = self.op.dims.identity();
        replacements[self.axes[0].tap] = self
            .axes
            .iter()
            .zip(place)
            .fold(Affine::default(), |outer, (axis, own)| outer * axis.transform.points() + own);
        access.substitute(&replacements)
    }
}
