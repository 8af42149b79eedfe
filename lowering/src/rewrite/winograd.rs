//! Computes a 3x3 convolution by tiles, with up to four times fewer products.
//!
//! ```text
//! v[tile, point, c] = transform of x around the tile
//! m[tile, point, k] = sum over c of v[tile, point, c] * transformed weights[k, point, c]
//! y[tile's pixels, k] = epilogue(transform of m[tile, .., k])
//! ```

use bytes::Bytes;
use cranelift_entity::EntityRef;
use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use tosa_aot_ir::linalg::{Access, Accumulator, Affine, Dim, Function, Leaf, Op, Store, Value, Values, replace_ops};
use tosa_aot_ir::scalar::{BinaryOp, Body, Node, NodeId};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

use super::offsets;
use super::transform::Transform;
use crate::expr::{Builder, Expr, build};
use crate::pattern::{Pattern, Product};
use crate::schedule::ceil_div;
use crate::view::normalize;

/// The cost model counts multiply-adds. One transformed element, with its trip through the cache, costs this many.
const TRANSFORM_COST: f64 = 11.0;
/// One weight from memory, where nothing hides the wait.
const FETCH_COST: f64 = 12.0;
/// With fewer, vectors along the channels would be mostly empty.
const FEWEST_CHANNELS: i64 = 8;
/// The epilogue is copied for each pixel of a tile.
const LONGEST_EPILOGUE: usize = 48;

pub fn winograd(function: &mut Function) {
    replace_ops(&mut function.body, &mut |op| {
        let ops = Convolution::of(&op, &function.values).and_then(|found| found.rewrite(&mut function.values));
        ops.unwrap_or_else(|| vec![op])
    });
}

struct Convolution<'a> {
    op: &'a Op,
    product: Product,
    axes: [Axis; 2],
    /// The dimensions of the input alone, the two of the axes among them.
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
    fn of(op: &'a Op, values: &Values) -> Option<Self> {
        let Pattern::Contraction { product, columns } = Pattern::of(op, values) else { return None };
        let (input, weights) = (&product.input.access, &product.weights.access);
        let is_single = |node| op.body.dtype(node) == DType::F32 && matches!(op.body[node], Node::Leaf(_));
        let is_eligible = op.global_bound
            && op.body.len() <= LONGEST_EPILOGUE
            && op.body.iter().all(|(_, node)| !matches!(node, Node::Gather(..) | Node::Require { .. }))
            && op.stores.iter().all(|store| store.condition.is_none())
            && is_single(product.input.node)
            && is_single(product.weights.node)
            && values[weights.value].as_constant().is_some_and(|tensor| tensor.ty.dtype == DType::F32)
            && weights.fill.is_none();
        let users = |dim: usize| input.index.iter().filter(|index| index.coefficient(dim) != 0).count();
        let sliding = input.index.iter().filter_map(|index| match *index.terms() {
            [(pixel, 1), (tap, 1)] if op.dims[tap] == Dim::reduction(3) && !op.dims[pixel].is_reduction() => {
                (users(pixel) == 1 && users(tap) == 1 && !weights.uses(pixel)).then_some((pixel, tap))
            }
            _ => None,
        });
        let (first, second) = sliding.collect_tuple().filter(|_| is_eligible)?;

        let (depth, parallel): (Vec<usize>, Vec<usize>) =
            (0..op.dims.len()).partition(|&dim| op.dims[dim].is_reduction());
        let depth = depth.into_iter().filter(|&dim| dim != first.1 && dim != second.1).collect_vec();
        let (groups, rows) =
            parallel.into_iter().filter(|dim| !columns.contains(dim)).partition(|&dim| weights.uses(dim));
        let axis = |(pixel, tap), transform| Axis { pixel, tap, transform };
        let axes = [axis(first, Transform::Two), axis(second, Transform::Two)];
        let mut found = Self { op, product, axes, rows, columns, depth, groups };
        if found.extent(&found.depth).min(found.extent(&found.columns)) < FEWEST_CHANNELS {
            return None;
        }
        let transforms = [Transform::Two, Transform::Four];
        let choices = iproduct!(transforms, transforms).map(|(a, b)| [axis(first, a), axis(second, b)]);
        let choices = choices.filter(|axes| axes.iter().all(|axis| found.can_end(axis)));
        found.axes = choices.min_by(|a, b| found.tiled_cost(a).total_cmp(&found.tiled_cost(b)))?;
        (found.tiled_cost(&found.axes) < 0.9 * found.cost(found.extent(&found.rows) as f64, 9.0)).then_some(found)
    }

    fn extent(&self, dims: &[usize]) -> i64 {
        dims.iter().map(|&dim| self.op.dims[dim].extent).product()
    }

    /// Whether the pixels that a last tile has too many fall outside the result, so that their stores are dropped.
    fn can_end(&self, axis: &Axis) -> bool {
        let extent = self.op.dims[axis.pixel].extent;
        let ends =
            |(index, &size): (&Affine, &i64)| index.terms() == [(axis.pixel, 1)] && index.constant + extent >= size;
        extent % axis.transform.outputs() == 0
            || self.op.stores.iter().all(|store| store.access.index.iter().zip(&store.access.shape).any(ends))
    }

    fn tiles(&self, axes: &[Axis; 2], dim: usize) -> i64 {
        let axis = axes.iter().find(|axis| axis.pixel == dim);
        ceil_div(self.op.dims[dim].extent, axis.map_or(1, |axis| axis.transform.outputs()))
    }

    fn tiled_cost(&self, axes: &[Axis; 2]) -> f64 {
        let tiles: f64 = self.rows.iter().map(|&dim| self.tiles(axes, dim) as f64).product();
        let points = (axes[0].transform.points() * axes[1].transform.points()) as f64;
        let channels = (self.extent(&self.depth) + self.extent(&self.columns)) as f64;
        self.cost(tiles, points) + tiles * points * channels * TRANSFORM_COST
    }

    fn cost(&self, rows: f64, taps: f64) -> f64 {
        rows.hypot(FETCH_COST) * taps * (self.extent(&self.depth) * self.extent(&self.columns)) as f64
    }

    fn rewrite(&self, values: &mut Values) -> Option<Vec<Op>> {
        let weights = Value::constant(self.transformed_weights(values)?);
        // One numbering serves all three: the old dimensions with pixels as tiles, and the first tap as the point.
        let mut dims = self.op.dims.clone();
        self.rows.iter().for_each(|&dim| dims[dim].extent = self.tiles(&self.axes, dim));
        let [first, second] = self.axes;
        dims[first.tap] = Dim::parallel(first.transform.points() * second.transform.points());
        dims[second.tap] = Dim::parallel(1);
        let mut declare = |value: Option<Value>, parts: &[&[usize]]| {
            let shape = parts.concat().iter().map(|&dim| dims[dim].extent).collect_vec();
            let value = values.push(value.unwrap_or(Value::temporary(DType::F32, shape.iter().product())));
            Access::new(value, shape, parts.concat().into_iter().map(Affine::dim))
        };
        let weights = declare(Some(weights), &[&self.groups, &self.columns, &[first.tap], &self.depth]);
        let inputs = declare(None, &[&self.rows, &self.groups, &[first.tap], &self.depth]);
        let sums = declare(None, &[&self.rows, &self.groups, &[first.tap], &self.columns]);

        let mut products = Op { dims: dims.clone(), origins: self.op.origins.clone(), ..Op::default() };
        let [x, w, running, reduced] =
            [Leaf::Load(inputs.clone()), Leaf::Load(weights), Leaf::Running(0), Leaf::Reduced(0)]
                .map(|leaf| products.body.leaf(leaf, DType::F32));
        let update = build(&mut products.body, |builder| builder.get(running) + builder.get(x) * builder.get(w));
        products.accumulators.push(Accumulator { initial: products.body.float(DType::F32, 0.0), update });
        products.stores.push(Store::new(sums.clone(), reduced));

        let mut ops = [self.transform_input(&dims, &inputs), products, self.transform_output(&dims, &sums)];
        for (op, channels) in ops.iter_mut().zip([&self.depth, &self.columns, &self.columns]) {
            let order = [&self.rows[..], &self.groups, &[first.tap], channels].concat();
            reorder(op, order.into_iter().chain(0..dims.len()).unique().collect());
        }
        Some(ops.into())
    }

    fn transform_input(&self, dims: &[Dim], inputs: &Access) -> Op {
        let mut op = self.elementwise(dims, &self.columns);
        let [first, second] = self.axes.map(|axis| axis.transform);
        let input = &self.product.input.access;
        let fill = input.fill.or(Some(Scalar::zero(DType::F32)));
        let mut points = Vec::new();
        build(&mut op.body, |builder| {
            let load = |at| load(builder, Access { fill, ..input.substitute(&self.pixel(at)) });
            let patch = iproduct!(0..first.points(), 0..second.points()).map(load).collect_vec();
            let transformed = separably(&patch, second.points(), |d| first.input(d), |d| second.input(d));
            points = transformed.iter().map(|point| point.id).collect();
            transformed[0]
        });
        op.stores = (0..).zip(points).map(|(point, value)| Store::new(self.at_point(inputs, point), value)).collect();
        op
    }

    fn transform_output(&self, dims: &[Dim], sums: &Access) -> Op {
        let mut op = self.elementwise(dims, &self.depth);
        let [first, second] = self.axes.map(|axis| axis.transform);
        let mut results = Vec::new();
        build(&mut op.body, |builder| {
            let points = 0..first.points() * second.points();
            let tile = points.map(|point| load(builder, self.at_point(sums, point))).collect_vec();
            let transformed = separably(&tile, second.points(), |m| first.output(m), |m| second.output(m));
            results = transformed.iter().map(|result| result.id).collect();
            transformed[0]
        });
        let (old, initial) = (&self.op.body, self.op.accumulators[0].initial);
        for (at, sum) in iproduct!(0..first.outputs(), 0..second.outputs()).zip(results) {
            let pixel = self.pixel(at);
            let leaf = |leaf: &Leaf, dtype| match leaf.substitute(&pixel) {
                Leaf::Load(access) => Leaf::Load(Access { fill: access.fill.or(Some(Scalar::zero(dtype))), ..access }),
                other => other,
            };
            let copy = |root: NodeId, reduced: NodeId, body: &mut Body<Leaf>| {
                let (needed, mut copied) = (old.reachable([root]), vec![reduced; old.len()]);
                for (id, node) in
                    old.iter().filter(|&(id, node)| needed[id.index()] && *node != Node::Leaf(Leaf::Reduced(0)))
                {
                    let node = node.map(|own| leaf(own, old.dtype(id)), |operand| copied[operand.index()]);
                    copied[id.index()] = body.add(node, old.dtype(id));
                }
                copied[root.index()]
            };
            let start = copy(initial, sum, &mut op.body);
            let is_zero = op.body.as_const(start).is_some_and(|start| start.to_f64() == 0.0);
            let reduced = if is_zero { sum } else { op.body.binary(BinaryOp::Add, sum, start) };
            for store in &self.op.stores {
                op.stores.push(Store::new(store.access.substitute(&pixel), copy(store.value, reduced, &mut op.body)));
            }
        }
        op
    }

    /// An operation over `dims` but for the point and `unused`.
    fn elementwise(&self, dims: &[Dim], unused: &[usize]) -> Op {
        let extent = |dim: usize| if dim == self.axes[0].tap || unused.contains(&dim) { 1 } else { dims[dim].extent };
        let dims = (0..dims.len()).map(|dim| Dim::parallel(extent(dim))).collect();
        Op { dims, origins: self.op.origins.clone(), ..Op::default() }
    }

    /// The old dimensions at an offset from the corner of a tile.
    fn pixel(&self, (down, across): (i64, i64)) -> Vec<Affine> {
        let mut point = (0..self.op.dims.len()).map(Affine::dim).collect_vec();
        for (axis, offset) in self.axes.iter().zip([down, across]) {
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

    /// In the order group, column, point, depth. `None` if any is not finite.
    fn transformed_weights(&self, values: &Values) -> Option<Tensor> {
        let access = &self.product.weights.access;
        let (source, position) = (values[access.value].as_constant()?.data.as_chunks::<4>().0, access.position());
        let offsets = |dims: &[usize]| offsets(&position, &self.op.dims, dims);
        let (starts, depth) = (offsets(&[&self.groups[..], &self.columns].concat()), offsets(&self.depth));
        let taps = offsets(&self.axes.map(|axis| axis.tap));
        let [down, across] = self.axes.map(|axis| axis.transform.filter());

        let length = depth.len();
        let mut data = vec![0f32; starts.len() * down.len() * across.len() * length];
        let filters = data.par_chunks_mut(down.len() * across.len() * length).zip(&starts);
        let is_finite = filters.all(|(data, start)| {
            let weight = |(tap, step)| f32::from_le_bytes(source[(position.constant + start + tap + step) as usize]);
            let filter = iproduct!(&taps, &depth).map(weight).map(f64::from).collect_vec();
            let mut rows = data.chunks_mut(length);
            for factors in &down {
                let row = combine(&filter, factors).collect_vec();
                for (factors, data) in across.iter().zip(&mut rows) {
                    data.iter_mut().zip(combine(&row, factors)).for_each(|(to, weight)| *to = weight as f32);
                }
            }
            data.iter().fold(true, |all, weight| all & weight.is_finite())
        });
        let ty = TensorType::new(DType::F32, [data.len() as i64]);
        is_finite.then(|| Tensor::new(ty, Bytes::from_owner(Floats(data))))
    }
}

struct Floats(Vec<f32>);

impl AsRef<[u8]> for Floats {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

/// The sum of the three thirds of `taps`, each times its factor.
fn combine<'a>(taps: &'a [f64], &[a, b, c]: &[f64; 3]) -> impl Iterator<Item = f64> + 'a {
    let third = taps.len() / 3;
    taps[..third].iter().zip(&taps[third..]).zip(&taps[2 * third..]).map(move |((x, y), z)| a * x + b * y + c * z)
}

fn load(builder: Builder<'_>, access: Access) -> Expr<'_> {
    builder.add(Node::Leaf(Leaf::Load(access)), DType::F32)
}

/// Transforms the columns of a row-major matrix, then its rows.
fn separably<'a>(
    matrix: &[Expr<'a>],
    width: i64,
    down: impl Fn(&[Expr<'a>]) -> Vec<Expr<'a>>,
    across: impl Fn(&[Expr<'a>]) -> Vec<Expr<'a>>,
) -> Vec<Expr<'a>> {
    let column = |x: usize| down(&matrix[x..].iter().step_by(width as usize).copied().collect_vec());
    let columns = (0..width as usize).map(column).collect_vec();
    (0..columns[0].len()).flat_map(|y| across(&columns.iter().map(|column| column[y]).collect_vec())).collect()
}

fn reorder(op: &mut Op, order: Vec<usize>) {
    let places =
        (0..order.len()).map(|dim| Affine::dim(order.iter().position(|&old| old == dim).expect("a permutation")));
    op.reindex(order.iter().map(|&dim| op.dims[dim]).collect(), &places.collect_vec());
    normalize(op);
}
