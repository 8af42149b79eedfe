//! The three operations that stand for a convolution.

use itertools::Itertools;
use tosa_aot_ir::linalg::{
    Access, Accumulator, AccumulatorId, Affine, Dim, DimId, Domain, Expr, ExprBuilder, Leaf, Op, PerDim, Store, Values,
};
use tosa_aot_ir::scalar::{BinaryOp, Body, Node, NodeId, build};
use tosa_aot_ir::{DType, Scalar};
use tosa_aot_lowering::normalize::normalize;
use tosa_aot_lowering::product::SumOfProducts;

use super::convolution::{Convolution, product_of};
use super::transform::{LARGEST_GAIN, Transform};

const SUM: AccumulatorId = AccumulatorId::FIRST;

impl Convolution<'_> {
    /// `None` if a transformed weight is not finite.
    pub(super) fn operations(&self, values: &mut Values) -> Option<Vec<Op>> {
        let SumOfProducts { batch, rows, columns, .. } = &self.sum;
        let weights = self.transformed_weights(values)?;
        // One numbering serves all three: the old dimensions with pixels as tiles, and the first tap as the point.
        let (mut dims, point) = (self.op.dims.clone(), self.axes[0].tap);
        rows.iter().for_each(|&dim| dims[dim].extent = self.tiles(&self.axes, dim));
        self.axes.iter().for_each(|axis| dims[axis.tap] = Dim::parallel(1));
        dims[point].extent = product_of(&self.axes, Transform::points);

        let weights =
            Access::along(values.add_constant(weights), &dims, &[batch, columns, &[point][..], &self.depth].concat());
        let with_channels = |channels: &[DimId]| [rows, batch, &[point][..], channels].concat();
        let [inputs, sums] = [(self.dtype, &self.depth), (self.sum.dtype, columns)].map(|(dtype, channels)| {
            let axes = with_channels(channels);
            Access::along(values.add_temporary(dtype, dims.points_of(axes.iter().copied())), &dims, &axes)
        });

        let (first, last) = (self.transform_input(&dims, &inputs), self.transform_output(&dims, &sums));
        let mut ops = [first, self.multiply(&dims, [inputs, weights], sums), last];
        for (op, channels) in ops.iter_mut().zip([&self.depth, columns, columns]) {
            let order = with_channels(channels).into_iter().chain(dims.ids()).unique().collect_vec();
            let (reordered, replacements) = op.dims.select(&order);
            op.reindex(reordered, &replacements);
            normalize(op);
        }
        Some(ops.into())
    }

    fn transform_input(&self, dims: &Domain, inputs: &Access) -> Op {
        let mut op = self.elementwise(dims, &self.sum.columns);
        let input = &self.sum.input.access;
        let fill = input.fill.or(Some(Scalar::zero(self.dtype)));
        let points = self.transformed(&mut op.body, Transform::input, |builder, at| {
            let mut point = self.pixel(&[0, 0]);
            self.axes.iter().zip(at).for_each(|(axis, &tap)| point[axis.tap] = Affine::constant(tap));
            load(builder, Access { fill, ..input.substitute(&point) }, self.dtype)
        });
        op.stores = (0..).zip(points).map(|(point, value)| Store::new(self.at_point(inputs, point), value)).collect();
        op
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

    fn transform_output(&self, dims: &Domain, sums: &Access) -> Op {
        let mut op = self.elementwise(dims, &self.depth);
        let results = self.transformed(&mut op.body, Transform::output, |builder, at| {
            let point = self.axes.iter().zip(at).fold(0, |point, (axis, at)| point * axis.transform.points() + at);
            load(builder, self.at_point(sums, point), self.sum.dtype)
        });
        for (at, scaled) in self.offsets(Transform::outputs).zip(results) {
            let sum = build(&mut op.body, |builder| match self.dtype.is_integer() {
                true => builder.get(scaled) >> self.axes.len() as i64,
                false => builder.get(scaled) * product_of(&self.axes, |_| LARGEST_GAIN) as f64,
            });
            let pixel = self.pixel(&at);
            let start = self.copy_epilogue(self.op.accumulators[SUM].initial, &pixel, sum, &mut op.body);
            let is_zero = op.body.as_const(start).is_some_and(|start| start.to_f64() == 0.0);
            let reduced = if is_zero { sum } else { op.body.binary(BinaryOp::Add, sum, start) };
            for store in &self.op.stores {
                let value = self.copy_epilogue(store.value, &pixel, reduced, &mut op.body);
                op.stores.push(Store::new(store.access.substitute(&pixel), value));
            }
        }
        op
    }

    /// The old node `root` at `pixel`, which may lie past the last one.
    fn copy_epilogue(&self, root: NodeId, pixel: &PerDim<Affine>, reduced: NodeId, body: &mut Body<Leaf>) -> NodeId {
        let leaf = |leaf: &Leaf, dtype| match leaf.substitute(pixel) {
            Leaf::Load(access) => Leaf::Load(Access { fill: access.fill.or(Some(Scalar::zero(dtype))), ..access }),
            other => other,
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

    fn offsets(&self, extent: fn(Transform) -> i64) -> impl Iterator<Item = Vec<i64>> {
        self.axes.iter().map(|axis| 0..extent(axis.transform)).multi_cartesian_product()
    }

    /// An operation over `dims` but for the point and `unused`.
    fn elementwise(&self, dims: &Domain, unused: &[DimId]) -> Op {
        let extent = |dim: DimId| if dim == self.axes[0].tap || unused.contains(&dim) { 1 } else { dims[dim].extent };
        let dims = dims.ids().map(|dim| Dim::parallel(extent(dim))).collect();
        Op { dims, origins: self.op.origins.clone(), ..Op::default() }
    }

    /// The old dimensions at an offset from the corner of a tile.
    fn pixel(&self, offsets: &[i64]) -> PerDim<Affine> {
        let mut point = self.op.dims.identity();
        for (axis, &offset) in self.axes.iter().zip(offsets) {
            point[axis.pixel] = Affine::term(axis.pixel, axis.transform.outputs()) + offset;
            point[axis.tap] = Affine::default();
        }
        point
    }

    fn at_point(&self, access: &Access, point: i64) -> Access {
        let mut replacements = self.op.dims.identity();
        replacements[self.axes[0].tap] = Affine::constant(point);
        access.substitute(&replacements)
    }
}

fn load(builder: ExprBuilder<'_>, access: Access, dtype: DType) -> Expr<'_> {
    builder.leaf(Leaf::Load(access), dtype)
}
