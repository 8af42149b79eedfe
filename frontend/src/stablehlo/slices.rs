//! Operations that read or write slices whose starts are data.

use itertools::Itertools;
use tosa_aot_ir::graph::{Slices, ValueId};
use tosa_aot_ir::{IntoShape, Size, ensure};

use super::region::{computation, promote};
use super::window::check_sizes;
use crate::build::Domain;
use crate::build::axes::{check_axes, check_numbers, extents, other_axes};
use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::tree::Attributes;

/// What an operation calls each of its dimension numbers.
struct Names {
    /// The axes of the result, or of the updates, that lie within a slice.
    within: &'static str,
    /// The axes of the tensor that a slice drops.
    dropped: &'static str,
    batching: &'static str,
    index_batching: &'static str,
    /// The axes of the tensor that the indices move along.
    started: &'static str,
}

const GATHER: Names = Names {
    within: "offset_dims",
    dropped: "collapsed_slice_dims",
    batching: "operand_batching_dims",
    index_batching: "start_indices_batching_dims",
    started: "start_index_map",
};

const SCATTER: Names = Names {
    within: "update_window_dims",
    dropped: "inserted_window_dims",
    batching: "input_batching_dims",
    index_batching: "scatter_indices_batching_dims",
    started: "scatter_dims_to_operand_dims",
};

/// What the dimension numbers of a gather or a scatter say.
struct Addressing {
    slices: Slices,
    starts: Vec<ValueId>,
    /// That of a gather's result or of a scatter's updates, with 1 for each axis within a slice.
    shape: Vec<Size>,
    /// The axes of that shape that lie within a slice.
    within: Vec<usize>,
}

impl Addressing {
    fn read(cx: &mut OpContext, numbers: &Attributes, names: Names, tensor: ValueId, indices: ValueId) -> Result<Self> {
        let axes = |name| numbers.optional::<Vec<usize>>(name).map(Option::unwrap_or_default);
        let (within, dropped) = (axes(names.within)?, axes(names.dropped)?);
        let (batching, index_batching) = (axes(names.batching)?, axes(names.index_batching)?);
        let started = axes(names.started)?;

        // An axis past the last stands for index vectors of one component.
        let vector_axis = numbers.optional("index_vector_dim")?.unwrap_or(0);
        let mut index_shape = cx.shape(indices);
        if vector_axis == index_shape.len() {
            index_shape.push(Size::ONE);
        }
        let indices = cx.reshape(indices, index_shape.clone())?;
        check_axes(names.index_batching, &[&index_batching[..], &[vector_axis]].concat(), index_shape.len())?;
        let length = index_shape[vector_axis];
        ensure!(
            length == started.len() as i64,
            "expected {length} dimensions in `{}`, found {}",
            names.started,
            started.len()
        );

        let (tensor_shape, rank) = (cx.shape(tensor), index_shape.len() - 1 + within.len());
        let unwalked = [&dropped[..], &batching].concat();
        check_axes(names.within, &within, rank)?;
        check_axes(names.dropped, &unwalked, tensor_shape.len())?;
        check_axes(names.started, &[&started[..], &batching].concat(), tensor_shape.len())?;
        let walked = other_axes(&unwalked, tensor_shape.len());
        ensure!(
            walked.len() == within.len(),
            "expected {} dimensions in `{}`, found {within:?}",
            walked.len(),
            names.within
        );
        let batches = (extents(&tensor_shape, &batching), extents(&index_shape, &index_batching));
        ensure!(
            cx.may_agree(&batches.0, &batches.1),
            "the batching dimensions differ: {:?} and {:?}",
            batches.0,
            batches.1
        );
        cx.agree_shapes(&batches.0, &batches.1)?;

        let across = other_axes(&within, rank);
        let mut walks = vec![None; tensor_shape.len()];
        for (&axis, &walker) in walked.iter().zip(&within) {
            walks[axis] = Some(walker);
        }
        for (&axis, &index_axis) in batching.iter().zip(&index_batching) {
            walks[axis] = Some(across[index_axis - usize::from(index_axis > vector_axis)]);
        }
        index_shape.remove(vector_axis);
        let mut shape = vec![Size::ONE; rank];
        for (&axis, extent) in across.iter().zip(index_shape) {
            shape[axis] = extent;
        }
        let count = started.len() as i64;
        let start = |component: i64| {
            let start = cx.slice_axis(indices, vector_axis, component, 1)?;
            cx.reshape(start, shape.clone())
        };
        Ok(Self { slices: Slices { walks, started }, starts: (0..count).map(start).try_collect()?, shape, within })
    }
}

pub fn gather(cx: &mut OpContext) -> Result<ValueId> {
    let [tensor, indices] = cx.operands()?;
    gather_by(cx, tensor, indices, &cx.get::<Vec<i64>>("slice_sizes")?.into_shape())
}

pub fn gather_by(cx: &mut OpContext, tensor: ValueId, indices: ValueId, sizes: &[Size]) -> Result<ValueId> {
    let numbers = cx.get("dimension_numbers")?;
    let Addressing { slices, starts, mut shape, within } = Addressing::read(cx, numbers, GATHER, tensor, indices)?;
    check_sizes(cx, "slice_sizes", sizes, cx.rank(tensor), 0)?;
    for (walker, &size) in slices.walks.iter().zip(sizes) {
        match walker.filter(|walker| within.contains(walker)) {
            Some(walker) => shape[walker] = size,
            None => {
                ensure!(size.least() <= 1, "a collapsed or batching dimension has a slice size of {size}");
                cx.require_at_most(size, Size::ONE)?;
            }
        }
    }
    cx.gather(tensor, &starts, slices, shape)
}

pub fn scatter(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let ([block], operands, count) = (cx.regions()?, cx.operands, cx.operands.len() / 2);
    ensure!(count > 0 && operands.len() % 2 == 1, "expected inputs, indices, and updates for each input");
    let (tensor, indices, updates) = (operands[0], operands[count], operands[count + 1]);
    let numbers = cx.get("scatter_dimension_numbers")?;
    let Addressing { slices, starts, shape, within } = Addressing::read(cx, numbers, SCATTER, tensor, indices)?;
    let (across, found) = (other_axes(&within, shape.len()), cx.shape(updates));
    let agrees = found.len() == shape.len() && cx.may_agree(extents(&found, &across), extents(&shape, &across));
    ensure!(agrees, "the updates, a {}, do not suit the indices, a {}", cx.ty(updates), cx.ty(indices));
    cx.agree_shapes(extents(&found, &across), extents(&shape, &across))?;
    let inputs = promote(cx, block, &[&operands[..count], &operands[count + 1..]].concat())?;
    let parameters = cx.dtypes(&inputs);
    let combine = computation(cx, block, &parameters)?;
    cx.scatter(slices, combine, [&inputs[..count], &inputs[count..], &starts])
}

/// The indices take the place of one dimension. Their first `batch_dims` dimensions are those of the tensor.
pub fn torch_index_select(cx: &mut OpContext) -> Result<ValueId> {
    let [tensor, indices] = cx.operands()?;
    let (shape, index_shape) = (cx.shape(tensor), cx.shape(indices));
    let counted =
        |number: i64, rank: usize| usize::try_from(if number < 0 { number + rank as i64 } else { number }).ok();
    let (axis, batch) = (counted(cx.get("dim")?, shape.len()), counted(cx.get("batch_dims")?, index_shape.len()));
    let shares = |batch| index_shape.get(..batch).is_some_and(|own| cx.may_agree(own, &shape[..batch]));
    let suits = |&(axis, batch): &_| batch <= axis && axis < shape.len() && shares(batch);
    let Some((axis, batch)) = axis.zip(batch).filter(suits) else {
        refuse!("`dim` and `batch_dims` do not suit a {} and a {}", cx.ty(tensor), cx.ty(indices))
    };
    cx.agree_shapes(&index_shape[..batch], &shape[..batch])?;
    let result = [&shape[..axis], &index_shape[batch..], &shape[axis + 1..]].concat();
    let after = axis + index_shape.len() - batch;
    let starts = cx.unsqueeze(indices, &(0..batch).chain(axis..after).collect_vec(), result.len())?;
    let walks = (0..axis).map(Some).chain([None]).chain((after..result.len()).map(Some)).collect();
    cx.gather(tensor, &[starts], Slices { walks, started: vec![axis] }, result)
}

/// One slice of a tensor has a scalar start for each axis.
fn check_starts(cx: &OpContext, tensor: ValueId, starts: &[ValueId]) -> Result<()> {
    let rank = cx.rank(tensor);
    ensure!(starts.len() == rank, "expected {rank} start indices, found {}", starts.len());
    for &start in starts {
        Domain::Integer.check(cx, &[start])?;
        ensure!(cx.rank(start) == 0, "expected a scalar start index, found a {}", cx.ty(start));
    }
    Ok(())
}

pub fn dynamic_slice(cx: &mut OpContext) -> Result<ValueId> {
    let [tensor, ref starts @ ..] = *cx.operands else { refuse!("expected at least one operand") };
    check_starts(cx, tensor, starts)?;
    let shape: Vec<i64> = cx.get("slice_sizes")?;
    check_numbers("slice_sizes", &shape, starts.len(), 0)?;
    cx.dynamic_slice(tensor, starts, shape)
}

pub fn dynamic_update_slice(cx: &mut OpContext) -> Result<ValueId> {
    let [tensor, update, ref starts @ ..] = *cx.operands else { refuse!("expected at least two operands") };
    check_starts(cx, tensor, starts)?;
    let found = cx.ty(update);
    ensure!(found.rank() == starts.len(), "expected an update of rank {}, found a {found}", starts.len());
    Domain::Any.check(cx, &[tensor, update])?;
    cx.dynamic_update_slice(tensor, update, starts)
}
