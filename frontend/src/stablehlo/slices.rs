//! Operations that read or write slices whose starts are data.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Extended, Op, Slices, ValueId};
use tosa_aot_ir::{DType, ensure};

use super::elementwise::Domain;
use super::site::{Site, check_axes, check_numbers, extents, other_axes};
use super::term::formula;
use crate::error::{Result, refuse};
use crate::tree::Attributes;

/// The names of the dimension numbers: for the axes within a slice, the axes that a slice drops, the batching axes of
/// the tensor and of the indices, and the axes that the indices move along.
type Names = [&'static str; 5];

const GATHER: Names =
    ["offset_dims", "collapsed_slice_dims", "operand_batching_dims", "start_indices_batching_dims", "start_index_map"];
const SCATTER: Names = [
    "update_window_dims",
    "inserted_window_dims",
    "input_batching_dims",
    "scatter_indices_batching_dims",
    "scatter_dims_to_operand_dims",
];

/// What the dimension numbers of a gather or a scatter say.
struct Addressing {
    slices: Slices,
    starts: Vec<ValueId>,
    /// That of a gather's result or of a scatter's updates, with 1 for each axis within a slice.
    shape: Vec<i64>,
    /// The axes of that shape that lie within a slice.
    within: Vec<usize>,
}

impl Addressing {
    fn read(site: &mut Site, numbers: &Attributes, names: Names, tensor: ValueId, indices: ValueId) -> Result<Self> {
        let [within, dropped, batching, index_batching, started] =
            names.map(|name| numbers.optional::<Vec<usize>>(name).map(Option::unwrap_or_default));
        let (within, dropped, batching, index_batching, started) =
            (within?, dropped?, batching?, index_batching?, started?);

        let (vector_axis, mut index_shape) = (numbers.optional("index_vector_dim")?.unwrap_or(0), site.shape(indices));
        index_shape.extend((vector_axis == index_shape.len()).then_some(1));
        let indices = site.reshape(indices, index_shape.clone())?;
        check_axes(names[3], &[&index_batching[..], &[vector_axis]].concat(), index_shape.len())?;
        let length = index_shape[vector_axis];
        ensure!(
            length == started.len() as i64,
            "expected {length} dimensions in `{}`, found {}",
            names[4],
            started.len()
        );

        let (tensor_shape, rank) = (site.shape(tensor), index_shape.len() - 1 + within.len());
        let unwalked = [&dropped[..], &batching].concat();
        check_axes(names[0], &within, rank)?;
        check_axes(names[1], &unwalked, tensor_shape.len())?;
        check_axes(names[4], &[&started[..], &batching].concat(), tensor_shape.len())?;
        let walked = other_axes(&unwalked, tensor_shape.len());
        ensure!(
            walked.len() == within.len(),
            "expected {} dimensions in `{}`, found {within:?}",
            walked.len(),
            names[0]
        );
        let batches = (extents(&tensor_shape, &batching), extents(&index_shape, &index_batching));
        ensure!(batches.0 == batches.1, "the batching dimensions differ: {:?} and {:?}", batches.0, batches.1);

        let (across, mut walks, mut shape) = (other_axes(&within, rank), vec![None; tensor_shape.len()], vec![1; rank]);
        for (&axis, &walker) in walked.iter().zip(&within) {
            walks[axis] = Some(walker);
        }
        for (&axis, &index_axis) in batching.iter().zip(&index_batching) {
            walks[axis] = Some(across[index_axis - usize::from(index_axis > vector_axis)]);
        }
        index_shape.remove(vector_axis);
        across.iter().zip(index_shape).for_each(|(&axis, extent)| shape[axis] = extent);
        let start = |component| {
            let start = site.narrow(indices, vector_axis, component, 1)?;
            site.reshape(start, shape.clone())
        };
        Ok(Self { slices: Slices { walks, started }, starts: (0..length).map(start).try_collect()?, shape, within })
    }
}

pub fn gather(site: &mut Site) -> Result<ValueId> {
    let [tensor, indices] = site.operands()?;
    gather_by(site, tensor, indices, &site.attributes().get::<Vec<_>>("slice_sizes")?)
}

pub fn gather_by(site: &mut Site, tensor: ValueId, indices: ValueId, sizes: &[i64]) -> Result<ValueId> {
    let numbers = site.attributes().get("dimension_numbers")?;
    let Addressing { slices, starts, mut shape, within } = Addressing::read(site, numbers, GATHER, tensor, indices)?;
    check_numbers("slice_sizes", sizes, site.rank(tensor), 0)?;
    for (walker, &size) in slices.walks.iter().zip(sizes) {
        match walker.filter(|walker| within.contains(walker)) {
            Some(walker) => shape[walker] = size,
            None => ensure!(size <= 1, "a collapsed or batching dimension has a slice size of {size}"),
        }
    }
    let leading = shape.len() - within.len();
    let whole_rows =
        Slices { walks: [None].into_iter().chain((leading..shape.len()).map(Some)).collect(), started: vec![0] };
    let (rows, count) = (site.shape(tensor), site.ty(tensor).elements());
    if slices == whole_rows
        && sizes[1..] == rows[1..]
        && site.dtype(indices) == DType::I32
        && (1..=i32::MAX.into()).contains(&count)
    {
        let table = site.reshape(tensor, [1, rows[0], count / rows[0]])?;
        let indices = site.reshape(starts[0], [1, shape[..leading].iter().product()])?;
        let indices = site.compute([indices], |[index]| index.max(0).min(rows[0] - 1))?;
        let gathered = site.keeping_dtype(Op::Gather, &[table, indices])?;
        return site.reshape(gathered, shape);
    }
    Ok(site.extended(Extended::Gather { slices, shape }, &[&[tensor], &starts[..]].concat())?[0])
}

pub fn scatter(site: &mut Site) -> Result<ValueId> {
    ensure!(site.operands.len() <= 3, "a scatter into several tensors at once is not supported");
    let ([tensor, indices, updates], [block]) = (site.operands()?, site.regions()?);
    let numbers = site.attributes().get("scatter_dimension_numbers")?;
    let Addressing { slices, starts, shape, within } = Addressing::read(site, numbers, SCATTER, tensor, indices)?;
    let (across, found) = (other_axes(&within, shape.len()), site.shape(updates));
    let agrees = found.len() == shape.len() && extents(&found, &across) == extents(&shape, &across);
    ensure!(agrees, "the updates, a {}, do not suit the indices, a {}", site.ty(updates), site.ty(indices));
    let combine = site.formula_of(block, &site.dtypes(&[tensor, updates]))?;
    Ok(site
        .extended(Extended::Scatter { slices, clamps: false, combine }, &[&[tensor, updates], &starts[..]].concat())?
        [0])
}

/// One slice of a tensor, with a scalar start for each axis.
fn single_slice(site: &Site, tensor: ValueId, starts: &[ValueId]) -> Result<Slices> {
    let rank = site.rank(tensor);
    ensure!(starts.len() == rank, "expected {rank} start indices, found {}", starts.len());
    for &start in starts {
        Domain::Integer.check(site, &[start])?;
        ensure!(site.rank(start) == 0, "expected a scalar start index, found a {}", site.ty(start));
    }
    Ok(Slices { walks: (0..rank).map(Some).collect(), started: (0..rank).collect() })
}

pub fn dynamic_slice(site: &mut Site) -> Result<ValueId> {
    let [tensor, ref starts @ ..] = *site.operands else { refuse!("expected at least one operand") };
    let (slices, shape): (_, Vec<i64>) = (single_slice(site, tensor, starts)?, site.attributes().get("slice_sizes")?);
    check_numbers("slice_sizes", &shape, starts.len(), 0)?;
    let known = |(&start, extent, size): (&ValueId, i64, &i64)| {
        Some(site.known(start)?.get(0).to_i128().min((extent - size).into()).max(0) as i64)
    };
    match izip!(starts, site.shape(tensor), &shape).map(known).collect() {
        Some(starts) => site.slice(tensor, starts, shape),
        None => Ok(site.extended(Extended::Gather { slices, shape }, site.operands)?[0]),
    }
}

pub fn dynamic_update_slice(site: &mut Site) -> Result<ValueId> {
    let [tensor, update, ref starts @ ..] = *site.operands else { refuse!("expected at least two operands") };
    let (slices, found) = (single_slice(site, tensor, starts)?, site.ty(update));
    ensure!(found.rank() == starts.len(), "expected an update of rank {}, found a {found}", starts.len());
    Domain::Any.check(site, &[tensor, update])?;
    let combine = formula(&site.dtypes(&[tensor, update]), |old_and_new| old_and_new[1]);
    Ok(site.extended(Extended::Scatter { slices, clamps: true, combine }, site.operands)?[0])
}
