//! Reductions of whole axes and of windows.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Extended, Formula, NanMode, Op, Pool, ReduceOp, ValueId, Window};
use tosa_aot_ir::scalar::{BinaryOp, Node};
use tosa_aot_ir::{DType, Scalar, ensure};

use super::formula::has_arithmetic;
use super::site::{Site, extents, inverse, other_axes};
use crate::error::Result;

const ONE_ELEMENT: Window = Window { size: 1, stride: 1, dilation: 1 };

/// The operands and the region that both kinds of reduction have.
struct Reduction {
    tensors: Vec<ValueId>,
    initials: Vec<ValueId>,
    combine: Formula,
}

impl Reduction {
    fn read(site: &mut Site) -> Result<Self> {
        let ([block], count) = (site.regions()?, site.operands.len());
        ensure!(count > 0 && count % 2 == 0, "expected an initial value for each input, found {count} operands");
        ensure!(
            block.arguments.len() == count,
            "expected a region of {count} arguments, found {}",
            block.arguments.len()
        );
        // The region may work in wider types than the operands have.
        let dtypes =
            block.arguments[..count / 2].iter().map(|(_, ty)| ty.dtype()).collect::<Result<Vec<_>>>()?.repeat(2);
        let operands = site.operands.iter().zip(&dtypes).map(|(&operand, &dtype)| site.convert(operand, dtype));
        let mut tensors = operands.collect::<Result<Vec<_>>>()?;
        let initials = tensors.split_off(count / 2);
        let reduction = Self { tensors, initials, combine: site.formula_of(block, &dtypes)? };

        let (op, inputs) = reduction.as_extended(vec![ONE_ELEMENT; site.rank(reduction.tensors[0])]);
        op.result_types(&inputs.iter().map(|&input| site.ty(input)).collect_vec())?;
        Ok(reduction)
    }

    fn as_extended(&self, window: Vec<Window>) -> (Extended, Vec<ValueId>) {
        (Extended::Reduce { window, combine: self.combine.clone() }, [&self.tensors[..], &self.initials].concat())
    }

    fn emit(&self, site: &mut Site, window: Vec<Window>) -> Result<Vec<ValueId>> {
        let (op, inputs) = self.as_extended(window);
        site.extended(op, &inputs)
    }

    fn known_initials(&self, site: &Site) -> Option<Vec<Scalar>> {
        self.initials.iter().map(|&initial| site.known(initial)?.as_splat()).collect()
    }

    /// TOSA's reduction that the region is, and whether the initial value adds nothing to it.
    fn as_tosa(&self, site: &Site) -> Option<(ReduceOp, bool)> {
        let (body, &[result]) = (&self.combine.body, &self.combine.results[..]) else { return None };
        let Node::Binary(op, a, b) = body[result] else { return None };
        if !matches!([&body[a], &body[b]], [Node::Leaf(a), Node::Leaf(b)] if a != b) {
            return None;
        }
        let dtype = body.dtype(result);
        let is_ordered = has_arithmetic(dtype) || matches!(dtype, DType::I8 | DType::I16);
        let (op, identity) = match op {
            BinaryOp::And if dtype == DType::Bool => (ReduceOp::All, 1.0),
            BinaryOp::Or if dtype == DType::Bool => (ReduceOp::Any, 0.0),
            BinaryOp::Add if has_arithmetic(dtype) => (ReduceOp::Sum, 0.0),
            BinaryOp::Mul if has_arithmetic(dtype) && dtype.is_float() => (ReduceOp::Product, 1.0),
            BinaryOp::Max if is_ordered => (ReduceOp::Max(NanMode::Propagate), f64::NEG_INFINITY),
            BinaryOp::Min if is_ordered => (ReduceOp::Min(NanMode::Propagate), f64::INFINITY),
            _ => return None,
        };
        let is_neutral = self.known_initials(site) == Some(vec![Scalar::float(DType::F64, identity).convert(dtype)]);
        (site.ty(self.tensors[0]).elements() > 0).then_some((op, is_neutral))
    }

    fn join_initials(&self, site: &mut Site, values: &[ValueId]) -> Result<Vec<ValueId>> {
        site.map(&self.combine, &[&self.initials, values].concat())
    }
}

pub fn reduce(site: &mut Site) -> Result<Vec<ValueId>> {
    let reduction = Reduction::read(site)?;
    let shape = site.shape(reduction.tensors[0]);
    let axes = site.axes("dimensions", shape.len())?;
    let kept = extents(&shape, &other_axes(&axes, shape.len()));
    if let Some((op, is_neutral)) = reduction.as_tosa(site) {
        let result = reduce_axes(site, op, reduction.tensors[0], &axes)?;
        let result = [site.reshape(result, kept)?];
        return if is_neutral { Ok(result.into()) } else { reduction.join_initials(site, &result) };
    }
    let mut window = vec![ONE_ELEMENT; shape.len()];
    axes.iter().for_each(|&axis| window[axis].size = shape[axis]);
    reduction.emit(site, window)?.into_iter().map(|result| site.reshape(result, kept.clone())).collect()
}

/// Reduces some axes, with neighbours merged into one. They are left as extents of 1, but fewer.
pub fn reduce_axes(site: &mut Site, op: ReduceOp, value: ValueId, axes: &[usize]) -> Result<ValueId> {
    let dims = site.shape(value).into_iter().enumerate().map(|(axis, extent)| (axes.contains(&axis), extent));
    let merged = dims.coalesce(|a, b| if a.0 && b.0 { Ok((true, a.1 * b.1)) } else { Err((a, b)) }).collect_vec();
    let value = site.reshape(value, merged.iter().map(|&(_, extent)| extent).collect_vec())?;
    let mut reduced = merged.iter().positions(|&(is_reduced, _)| is_reduced).rev();
    reduced.try_fold(value, |value, axis| site.keeping_dtype(Op::Reduce { op, axis }, &[value]))
}

pub fn reduce_window(site: &mut Site) -> Result<Vec<ValueId>> {
    let mut reduction = Reduction::read(site)?;
    let rank = site.rank(reduction.tensors[0]);
    ensure!(site.attributes().has("window_dimensions"), "the attribute `window_dimensions` is missing");
    let steps = |name| site.steps(name, rank);
    let windows = izip!(steps("window_dimensions")?, steps("window_strides")?, steps("window_dilations")?);
    let windows = windows.map(|(size, stride, dilation)| Window { size, stride, dilation }).collect_vec();
    let (spread, padding) = (steps("base_dilations")?, site.padding(rank)?);
    for (tensor, &initial) in reduction.tensors.iter_mut().zip(&reduction.initials) {
        *tensor = site.spread(*tensor, initial, &spread)?;
    }

    let moving = (0..rank).filter(|&axis| windows[axis] != ONE_ELEMENT || padding[axis] != [0, 0]).collect_vec();
    if let Some(pooled) = max_pool(site, &reduction, &windows, &padding, &moving)? {
        return Ok(vec![pooled]);
    }
    if let [axis] = moving[..]
        && let Some(scanned) = scan(site, &reduction, axis, windows[axis], padding[axis])?
    {
        return Ok(scanned);
    }
    for (tensor, &initial) in reduction.tensors.iter_mut().zip(&reduction.initials) {
        *tensor = site.pad(*tensor, initial, &padding)?;
    }
    reduction.emit(site, windows)
}

/// `tosa.max_pool2d`, where it applies.
fn max_pool(
    site: &mut Site,
    reduction: &Reduction,
    windows: &[Window],
    padding: &[[i64; 2]],
    moving: &[usize],
) -> Result<Option<ValueId>> {
    let (Some((ReduceOp::Max(nan_mode), true)), 4, &[batch, .., channel]) =
        (reduction.as_tosa(site), windows.len(), &other_axes(moving, windows.len())[..])
    else {
        return Ok(None);
    };
    let (spatial, shape) = (other_axes(&[batch, channel], 4), site.shape(reduction.tensors[0]));
    let suits = |&axis: &usize| {
        let (window, [low, high]) = (windows[axis], padding[axis]);
        window.dilation == 1 && low.max(high) < window.size && window.count(low + shape[axis] + high) > 0
    };
    if !spatial.iter().all(suits) {
        return Ok(None);
    }
    let (order, [y, x]) = ([batch, spatial[0], spatial[1], channel], [windows[spatial[0]], windows[spatial[1]]]);
    let input = site.transpose(reduction.tensors[0], &order)?;
    let (input, pad) =
        site.fit_windows(input, reduction.initials[0], &[y, x], &[padding[order[1]], padding[order[2]]])?;
    let pool = Pool { kernel: [y.size, x.size], stride: [y.stride, x.stride], pad: [pad[0], pad[1]] };
    let pooled = site.keeping_dtype(Op::MaxPool2d { pool, nan_mode }, &[input])?;
    site.transpose(pooled, &inverse(&order)).map(Some)
}

/// A cumulative reduction arrives as a window of the whole axis. Doubling the reach at each step takes `n log n`
/// operations in place of `n * n`. It is the same if the initial values, which pad the axis, may be joined any number
/// of times.
fn scan(
    site: &mut Site,
    reduction: &Reduction,
    axis: usize,
    window: Window,
    padding: [i64; 2],
) -> Result<Option<Vec<ValueId>>> {
    let length = site.shape(reduction.tensors[0])[axis];
    let is_idempotent = |initials: Vec<Scalar>| reduction.combine.evaluate(&initials.repeat(2)) == initials;
    let is_cumulative =
        window == Window { size: length, ..ONE_ELEMENT } && [[length - 1, 0], [0, length - 1]].contains(&padding);
    if !is_cumulative || !reduction.known_initials(site).is_some_and(is_idempotent) {
        return Ok(None);
    }
    let (mut values, is_forward) = (reduction.tensors.clone(), padding[1] == 0);
    for reach in (0..).map(|level| 1 << level).take_while(|&reach| reach < length) {
        let amounts = if is_forward { [reach, -reach] } else { [-reach, reach] };
        let moved = values
            .iter()
            .zip(&reduction.initials)
            .map(|(&value, &initial)| site.pad_axis(value, initial, axis, amounts));
        let moved = moved.collect::<Result<Vec<_>>>()?;
        values = site.map(&reduction.combine, &if is_forward { [moved, values] } else { [values, moved] }.concat())?;
    }
    reduction.join_initials(site, &values).map(Some)
}
