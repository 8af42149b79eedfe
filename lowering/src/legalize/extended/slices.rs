//! Gathers and scatters of slices whose starts are data.

use tosa_aot_ir::graph::{Formula, Slices};
use tosa_aot_ir::linalg::{Affine, DimKind, Store};
use tosa_aot_ir::row_major_strides;
use tosa_aot_ir::scalar::{BinaryOp, Comparison, NodeId};

use crate::legalize::builder::{Builder, View};
use crate::legalize::nest::{Nest, index_type};

/// An element of a tensor, as an affine index and a computed number of elements after it.
struct Address {
    index: Vec<Affine>,
    displacement: Option<NodeId>,
    /// Whether the slice's element lies in the tensor, if it may not. The address always does.
    inside: Option<NodeId>,
}

impl Address {
    /// The element of `tensor` that stands at `point` of slices that have the given shape.
    fn new(
        nest: &mut Nest,
        slices: &Slices,
        clamps: bool,
        tensor: &View,
        starts: &[View],
        point: &[Affine],
        shape: &[i64],
    ) -> Self {
        let walk = |walker: &Option<usize>| walker.map_or_else(Affine::default, |walker| point[walker].clone());
        let mut address = Self { index: slices.walks.iter().map(walk).collect(), displacement: None, inside: None };
        // An unclamped coordinate stays below twice the extent.
        let dtype = index_type(2 * tensor.ty.elements());
        let strides = row_major_strides(tensor.shape());
        for (&axis, start) in slices.started.iter().zip(starts) {
            let (extent, size) = (tensor.shape()[axis], slices.size(axis, shape));
            if clamps && size == extent {
                continue;
            }
            let index = start.shape().iter().zip(point).map(|(&extent, at)| at.clone() * i64::from(extent > 1));
            let start = nest.load(start, index);
            let start = if clamps { clamp(nest, start, 0, extent - size) } else { clamp(nest, start, -size, extent) };
            let mut coordinate = nest.convert(start, dtype);
            if !clamps {
                let walked = nest.index(std::mem::take(&mut address.index[axis]), dtype);
                let wanted = nest.binary(BinaryOp::Add, coordinate, walked);
                coordinate = clamp(nest, wanted, 0, extent - 1);
                let inside = nest.compare(Comparison::Equal, coordinate, wanted);
                join(nest, &mut address.inside, BinaryOp::And, inside);
            }
            let step = nest.with_int(BinaryOp::Mul, coordinate, strides[axis]);
            join(nest, &mut address.displacement, BinaryOp::Add, step);
        }
        address
    }

    fn load(&self, nest: &mut Nest, tensor: &View) -> NodeId {
        match self.displacement {
            Some(displacement) if tensor.splat.is_none() => nest.gather(tensor, self.index.clone(), displacement),
            _ => nest.load(tensor, self.index.clone()),
        }
    }
}

fn join(nest: &mut Nest, total: &mut Option<NodeId>, op: BinaryOp, term: NodeId) {
    *total = Some(total.map_or(term, |total| nest.binary(op, total, term)));
}

/// Clamps an integer in its own type, which need not hold the bounds.
fn clamp(nest: &mut Nest, value: NodeId, low: i64, high: i64) -> NodeId {
    let (least, most) = nest.dtype(value).integer_range();
    let value = nest.with_int(BinaryOp::Max, value, least.max(low.into()) as i64);
    nest.with_int(BinaryOp::Min, value, most.min(high.into()) as i64)
}

pub(super) fn gather(nest: &mut Nest, slices: &Slices, tensor: &View, starts: &[View]) -> NodeId {
    let (point, shape) = (nest.point(), nest.shape());
    Address::new(nest, slices, true, tensor, starts, &point, &shape).load(nest, tensor)
}

/// Updates `result`, which holds the first input already.
pub(in crate::legalize) fn scatter(
    builder: &mut Builder,
    slices: &Slices,
    clamps: bool,
    combine: &Formula,
    result: &View,
    inputs: &[View],
) {
    let (updates, starts) = (&inputs[1], &inputs[2..]);

    // Updates can meet only if their starts differ, and never if they lie apart along an axis that has no start.
    let starts_differ = starts.iter().any(|start| start.ty.elements() > 1);
    let kind = |dim: usize| match slices.walks.iter().position(|&walker| walker == Some(dim)) {
        Some(axis) if !starts_differ || !slices.started.contains(&axis) => DimKind::Parallel,
        _ if updates.shape()[dim] == 1 => DimKind::Parallel,
        _ => DimKind::Sequential,
    };
    let mut dims: Vec<_> = (0..updates.ty.rank()).collect();
    dims.sort_by_key(|&dim| kind(dim) == DimKind::Sequential);
    let mut nest = builder.nest(&[]);
    let mut point = vec![Affine::default(); dims.len()];
    dims.into_iter().for_each(|dim| point[dim] = nest.add_dim(updates.shape()[dim], kind(dim)));

    let address = Address::new(&mut nest, slices, clamps, result, starts, &point, updates.shape());
    let arguments = [address.load(&mut nest, result), nest.load(updates, point)];
    let value = combine.inline(&mut nest, &arguments)[0];
    let Address { index, displacement, inside } = address;
    nest.op.stores.push(Store { access: result.at(index), value, displacement, condition: inside });
    builder.push(nest);
}
