//! The three operations that stand for a convolution.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Accumulator, Affine, Dim, Leaf, Op, Store, Value, Values};
use tosa_aot_ir::scalar::{BinaryOp, Body, Node, NodeId};
use tosa_aot_ir::{DType, Scalar};

use super::transform::{LARGEST_GAIN, Transform};
use super::{Convolution, product_of};
use tosa_aot_ir::linalg::{Expr, ExprBuilder};
use tosa_aot_ir::scalar::build;
use tosa_aot_lowering::view::normalize;

impl Convolution<'_> {
    pub(super) fn stages(&self, values: &mut Values) -> Option<Vec<Op>> {
        let weights = Value::constant(self.transformed_weights(values)?);
        // One numbering serves all three: the old dimensions with pixels as tiles, and the first tap as the point.
        let (mut dims, point) = (self.op.dims.clone(), self.axes[0].tap);
        self.rows.iter().for_each(|&dim| dims[dim].extent = self.tiles(&self.axes, dim));
        self.axes.iter().for_each(|axis| dims[axis.tap] = Dim::parallel(1));
        dims[point].extent = product_of(&self.axes, Transform::points);
        let mut declare = |value: &dyn Fn(i64) -> Value, parts: &[&[usize]]| {
            let shape = parts.concat().iter().map(|&dim| dims[dim].extent).collect_vec();
            Access::new(values.push(value(shape.iter().product())), shape, parts.concat().into_iter().map(Affine::dim))
        };
        let temporary = |dtype| move |elements| Value::temporary(dtype, elements);
        let weights = declare(&|_| weights.clone(), &[&self.groups, &self.columns, &[point], &self.depth]);
        let inputs = declare(&temporary(self.dtype), &[&self.rows, &self.groups, &[point], &self.depth]);
        let sums = declare(&temporary(self.sum_type()), &[&self.rows, &self.groups, &[point], &self.columns]);

        let (first, last) = (self.transform_input(&dims, &inputs), self.transform_output(&dims, &sums));
        let mut ops = [first, self.multiply(&dims, [inputs, weights], sums), last];
        for (op, channels) in ops.iter_mut().zip([&self.depth, &self.columns, &self.columns]) {
            let order = [&self.rows[..], &self.groups, &[point], channels].concat();
            reorder(op, order.into_iter().chain(0..dims.len()).unique().collect());
        }
        Some(ops.into())
    }

    fn sum_type(&self) -> DType {
        self.op.body.dtype(self.product.input.node)
    }

    fn transform_input(&self, dims: &[Dim], inputs: &Access) -> Op {
        let mut op = self.elementwise(dims, &self.columns);
        let input = &self.product.input.access;
        let fill = input.fill.or(Some(Scalar::zero(self.dtype)));
        let points = self.transformed(&mut op.body, Transform::input, |builder, at| {
            let mut point = self.pixel(&[0, 0]);
            self.axes.iter().zip(at).for_each(|(axis, &tap)| point[axis.tap] = Affine::constant(tap));
            load(builder, Access { fill, ..input.substitute(&point) }, self.dtype)
        });
        op.stores = (0..).zip(points).map(|(point, value)| Store::new(self.at_point(inputs, point), value)).collect();
        op
    }

    fn multiply(&self, dims: &[Dim], factors: [Access; 2], sums: Access) -> Op {
        let (mut op, dtype) =
            (Op { dims: dims.into(), origins: self.op.origins.clone(), ..Op::default() }, self.sum_type());
        let update = build(&mut op.body, |builder| {
            let [x, w] = factors.map(|access| load(builder, access, self.dtype).convert(dtype));
            builder.leaf(Leaf::Running(0), dtype) + x * w
        });
        op.accumulators.push(Accumulator { initial: op.body.constant(Scalar::zero(dtype)), update });
        op.stores.push(Store::new(sums, op.body.leaf(Leaf::Reduced(0), dtype)));
        op
    }

    fn transform_output(&self, dims: &[Dim], sums: &Access) -> Op {
        let mut op = self.elementwise(dims, &self.depth);
        let results = self.transformed(&mut op.body, Transform::output, |builder, at| {
            let point = self.axes.iter().zip(at).fold(0, |point, (axis, at)| point * axis.transform.points() + at);
            load(builder, self.at_point(sums, point), self.sum_type())
        });
        for (at, scaled) in self.offsets(Transform::outputs).zip(results) {
            let sum = build(&mut op.body, |builder| match self.dtype.is_integer() {
                true => builder.get(scaled) >> self.axes.len() as i64,
                false => builder.get(scaled) * product_of(&self.axes, |_| LARGEST_GAIN) as f64,
            });
            let pixel = self.pixel(&at);
            let start = self.copy_epilogue(self.op.accumulators[0].initial, &pixel, sum, &mut op.body);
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
    fn copy_epilogue(&self, root: NodeId, pixel: &[Affine], reduced: NodeId, body: &mut Body<Leaf>) -> NodeId {
        let old = &self.op.body;
        let leaf = |leaf: &Leaf, dtype| match leaf.substitute(pixel) {
            Leaf::Load(access) => Leaf::Load(Access { fill: access.fill.or(Some(Scalar::zero(dtype))), ..access }),
            other => other,
        };
        let (needed, mut copied) = (old.reachable([root]), vec![reduced; old.len()]);
        for (id, node) in old.iter().filter(|&(id, node)| needed[id.index()] && *node != Node::Leaf(Leaf::Reduced(0))) {
            let node = node.map(|own| leaf(own, old.dtype(id)), |operand| copied[operand.index()]);
            copied[id.index()] = body.add(node, old.dtype(id));
        }
        copied[root.index()]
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
    fn elementwise(&self, dims: &[Dim], unused: &[usize]) -> Op {
        let extent = |dim: usize| if dim == self.axes[0].tap || unused.contains(&dim) { 1 } else { dims[dim].extent };
        let dims = (0..dims.len()).map(|dim| Dim::parallel(extent(dim))).collect();
        Op { dims, origins: self.op.origins.clone(), ..Op::default() }
    }

    /// The old dimensions at an offset from the corner of a tile.
    fn pixel(&self, offsets: &[i64]) -> Vec<Affine> {
        let mut point = (0..self.op.dims.len()).map(Affine::dim).collect_vec();
        for (axis, &offset) in self.axes.iter().zip(offsets) {
            point[axis.pixel] = Affine::term(axis.pixel, axis.transform.outputs()) + offset;
            point[axis.tap] = Affine::default();
        }
        point
    }

    fn at_point(&self, access: &Access, point: i64) -> Access {
        let mut replacements = (0..self.op.dims.len()).map(Affine::dim).collect_vec();
        replacements[self.axes[0].tap] = Affine::constant(point);
        access.substitute(&replacements)
    }
}

fn load(builder: ExprBuilder<'_>, access: Access, dtype: DType) -> Expr<'_> {
    builder.leaf(Leaf::Load(access), dtype)
}

fn reorder(op: &mut Op, order: Vec<usize>) {
    let places =
        (0..order.len()).map(|dim| Affine::dim(order.iter().position(|&old| old == dim).expect("a permutation")));
    op.reindex(order.iter().map(|&dim| op.dims[dim]).collect(), &places.collect_vec());
    normalize(op);
}
