//! Gathers and scatters of slices whose starts are data.

use tosa_aot_ir::graph::{Formula, Slices};
use tosa_aot_ir::linalg::{Affine, DimKind, Expr, Store};
use tosa_aot_ir::{DType, Size, row_major_strides, shape};

use crate::legalize::arithmetic::{clamp_within_type, index_type};
use crate::legalize::builder::{FunctionBuilder, View};
use crate::legalize::draft::Draft;

/// An element of a tensor, as an affine index and a computed number of elements after it.
struct Address<'a> {
    index: Vec<Affine>,
    displacement: Option<Expr<'a>>,
    /// Whether the slice's element lies in the tensor, if it may not. The address always does.
    inside: Option<Expr<'a>>,
}

impl<'a> Address<'a> {
    /// The element of `tensor` that stands at `point` of slices that have the given shape.
    fn new(
        draft: &'a Draft,
        slices: &Slices,
        clamps: bool,
        tensor: &View,
        starts: &[View],
        point: &[Affine],
        shape: &[Size],
    ) -> Self {
        let walk = |walker: &Option<usize>| walker.map_or_else(Affine::default, |walker| point[walker].clone());
        let mut address = Self { index: slices.walks.iter().map(walk).collect(), displacement: None, inside: None };
        // An unclamped coordinate stays below twice the extent.
        let dtype = index_type(2 * tensor.ty.most_elements());
        let strides = row_major_strides(&tensor.ty.largest().shape);
        for (&axis, start) in slices.started.iter().zip(starts) {
            let (extent, size) = (tensor.shape()[axis], slices.size(axis, shape));
            if clamps && size == extent {
                continue;
            }
            let index = start.shape().iter().zip(point).map(|(&extent, at)| at.clone() * i64::from(extent != 1));
            let start = draft.load(start, index);
            let clamped = |low: Size, high: Size| clamp_within_type(start, low.least().into(), high.most().into());
            let coordinate = if clamps {
                let coordinate = clamped(Size::ZERO, extent - size).convert(dtype);
                if (extent - size).varies() { coordinate.min(extent - size) } else { coordinate }
            } else {
                let walked = std::mem::take(&mut address.index[axis]);
                // With nothing to add, a start cannot overflow.
                let wanted = match size == 1 && [dtype, DType::I64].contains(&start.dtype()) {
                    true => start,
                    false => clamped(-size, extent).convert(dtype) + draft.index(walked, dtype),
                };
                let coordinate = wanted.clamp(0, extent - 1);
                let inside = coordinate.eq(wanted);
                address.inside = Some(address.inside.map_or(inside, |so_far| so_far & inside));
                coordinate.convert(dtype)
            };
            let step = coordinate * strides[axis];
            address.displacement = Some(address.displacement.map_or(step, |so_far| so_far + step));
        }
        address
    }

    fn load(&self, draft: &'a Draft, tensor: &View) -> Expr<'a> {
        match self.displacement {
            Some(displacement) => draft.gather(tensor, self.index.clone(), displacement),
            None => draft.load(tensor, self.index.clone()),
        }
    }
}

pub(super) fn gather<'a>(draft: &'a Draft, slices: &Slices, tensor: &View, starts: &[View]) -> Expr<'a> {
    let (point, shape) = (draft.point(), draft.shape());
    Address::new(draft, slices, true, tensor, starts, &point, &shape).load(draft, tensor)
}

pub(super) fn scatter(
    builder: &mut FunctionBuilder,
    slices: &Slices,
    clamps: bool,
    combine: &Formula,
    inputs: &[View],
) -> Vec<View> {
    let (tensors, rest) = inputs.split_at(combine.results.len());
    let (updates, starts) = rest.split_at(tensors.len());
    let results: Vec<_> = tensors.iter().map(|tensor| builder.snapshot(tensor)).collect();
    let shape = updates[0].shape();

    // Updates can meet only if their starts differ, and never if they lie apart along an axis that has no start.
    let starts_differ = starts.iter().any(|start| start.ty.elements() != 1);
    let kind = |dim: usize| match slices.walks.iter().position(|&walker| walker == Some(dim)) {
        Some(axis) if !starts_differ || !slices.started.contains(&axis) => DimKind::Parallel,
        _ if shape[dim] == 1 => DimKind::Parallel,
        _ => DimKind::Sequential,
    };
    let mut dims: Vec<_> = (0..shape.len()).collect();
    dims.sort_by_key(|&dim| kind(dim) == DimKind::Sequential);
    let draft = builder.draft(shape![]);
    let mut point = vec![Affine::default(); dims.len()];
    dims.into_iter().for_each(|dim| point[dim] = draft.add_dim(shape[dim], kind(dim)));

    let address = Address::new(&draft, slices, clamps, &results[0], starts, &point, shape);
    let old = results.iter().map(|result| address.load(&draft, result));
    let arguments: Vec<_> = old.chain(updates.iter().map(|update| draft.load(update, point.clone()))).collect();
    let [displacement, condition] = [address.displacement, address.inside].map(|part| part.map(|expr| expr.id));
    for (result, value) in results.iter().zip(draft.apply(combine, &arguments)) {
        draft.store(Store {
            access: draft.access(result, address.index.clone()),
            value: value.id,
            displacement,
            condition,
        });
    }
    builder.push(&draft);
    results
}
