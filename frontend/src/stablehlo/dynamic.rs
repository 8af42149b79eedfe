//! Operations that take shapes as operands.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{self, ValueId};
use tosa_aot_ir::{DType, Size, ValueType, ensure, shape};

use super::window::{check_sizes, pairs, positive};
use super::{layout, random, reduce, slices};
use crate::build::{Domain, fixed};
use crate::convert::OpContext;
use crate::error::{Result, refuse};
use crate::tree::Block;

fn sizes(cx: &OpContext, value: ValueId) -> Result<Vec<Size>> {
    let is_known = cx.as_constant(value).is_some() || cx.known_sizes(value).is_some();
    ensure!(is_known, "a shape depends on data, so it is not known in advance");
    cx.constant_sizes("a shape", value)
}

/// Sizes that cannot vary.
fn numbers(cx: &OpContext, what: &str, value: ValueId) -> Result<Vec<i64>> {
    sizes(cx, value)?.into_iter().map(|size| fixed(what, size)).collect()
}

/// The type of a result of the shape that an operand holds. An extent that is data is measured, unless it is declared.
fn shaped(cx: &mut OpContext, result: usize, shape: ValueId) -> Result<ValueType> {
    let declared = cx.operation.result_type(result)?;
    let mut ty = ValueType::scalar(declared.dtype()?);
    match declared.extents().filter(|_| !cx.is_fixed(shape) && cx.known_sizes(shape).is_none()) {
        None => ty.shape = sizes(cx, shape)?,
        Some(extents) => {
            cx.check_shape("the shape", shape, [extents.len() as i64])?;
            for (axis, extent) in (0i64..).zip(extents) {
                let own = cx.slice_axis(shape, 0, axis, 1)?;
                ty.shape.push(
                    extent
                        .map_or_else(|| cx.measure("an extent that the data gives", own, None), |it| Ok(it.into()))?,
                );
            }
        }
    }
    graph::verify_type(&ty)?;
    ty.shape.iter().try_for_each(|&extent| cx.require_at_most(Size::ZERO, extent))?;
    Ok(ty)
}

pub fn get_dimension_size(cx: &mut OpContext) -> Result<ValueId> {
    let [operand] = cx.operands()?;
    let extent = cx.shape(operand)[cx.axis("dimension", operand)?];
    ensure!(extent.most() <= i32::MAX.into(), "{} does not fit in an i32", extent.most());
    cx.size_scalar(DType::I32, extent)
}

pub fn set_dimension_size(cx: &mut OpContext) -> Result<ValueId> {
    let [operand, size] = cx.operands()?;
    ensure!(cx.dtype(size).is_integer() && cx.ty(size).elements() == 1, "expected a size, found a {}", cx.ty(size));
    let axis = cx.axis("dimension", operand)?;
    let most = cx.shape(operand)[axis];
    let size = cx.measure("the size of a dimension", size, Some(most))?;
    cx.slice_axis(operand, axis, 0, size)
}

pub fn iota(cx: &mut OpContext) -> Result<ValueId> {
    let [shape] = cx.operands()?;
    let (ty, axis) = (shaped(cx, 0, shape)?, cx.get("iota_dimension")?);
    cx.iota(&ty, axis)
}

pub fn reshape(cx: &mut OpContext) -> Result<ValueId> {
    let [operand, shape] = cx.operands()?;
    let ty = shaped(cx, 0, shape)?;
    cx.reshape(operand, ty.shape)
}

pub fn broadcast_in_dim(cx: &mut OpContext) -> Result<ValueId> {
    let [operand, shape] = cx.operands()?;
    let ty = shaped(cx, 0, shape)?;
    let axes = cx.axes("broadcast_dimensions", ty.rank())?;
    cx.broadcast(operand, &axes, &ty.shape)
}

pub fn slice(cx: &mut OpContext) -> Result<ValueId> {
    let [operand, starts, limits, strides] = cx.operands()?;
    let strides = numbers(cx, "the stride of a slice", strides)?;
    if [starts, limits].iter().all(|&ends| cx.known_sizes(ends).is_some()) {
        return layout::slice_by(cx, operand, [sizes(cx, starts)?, sizes(cx, limits)?], &strides);
    }
    let (extents, rank) = (cx.shape(operand), cx.rank(operand));
    ensure!(strides == vec![1; rank], "a slice whose ends depend on data must have {rank} strides of 1");
    Domain::Integer.check(cx, &[starts, limits])?;
    [starts, limits]
        .into_iter()
        .try_for_each(|ends| cx.check_shape("the ends of a slice", ends, shape![rank as i64]))?;
    let known = cx.known_difference(limits, starts);
    let lengths = cx.elementwise([limits, starts], |[limit, start]| limit - start)?;
    let (mut firsts, mut shape) = (Vec::new(), Vec::new());
    for (axis, &extent) in extents.iter().enumerate() {
        let [first, length] = [starts, lengths].map(|vector| cx.slice_axis(vector, 0, axis as i64, 1));
        let size = match known.as_ref().map(|known| known[axis]).or(cx.result_extent(axis).map(Size::from)) {
            Some(size) => size,
            None => cx.measure("the length of a slice", length?, Some(extent))?,
        };
        firsts.push(if size == extent { cx.zeros(DType::I32, shape![])? } else { cx.reshape(first?, shape![])? });
        shape.push(size);
    }
    check_sizes(cx, "slice_sizes", &shape, rank, 0)?;
    cx.dynamic_slice(operand, &firsts, shape)
}

pub fn pad(cx: &mut OpContext) -> Result<ValueId> {
    let [operand, fill, low, high, interior] = cx.operands()?;
    let edges = [sizes(cx, low)?, sizes(cx, high)?];
    layout::pad_by(cx, operand, fill, edges, &numbers(cx, "the padding between elements", interior)?)
}

pub fn gather(cx: &mut OpContext) -> Result<ValueId> {
    let [operand, indices, lengths] = cx.operands()?;
    slices::gather_by(cx, operand, indices, &sizes(cx, lengths)?)
}

pub fn convolution(cx: &mut OpContext) -> Result<ValueId> {
    let [input, kernel, padding] = cx.operands()?;
    super::convolution::convolution_by(cx, [input, kernel], Some(sizes(cx, padding)?))
}

pub fn reduce_window(cx: &mut OpContext, reducer: &Block) -> Result<Vec<ValueId>> {
    let &[ref operands @ .., window, strides, input_dilations, dilations, padding] = cx.operands else {
        refuse!("expected more than 5 operands, found {}", cx.operands.len())
    };
    let reducer = reduce::Reducer::new(cx, reducer, operands)?;
    let (rank, window) = (cx.rank(operands[0]), sizes(cx, window)?);
    check_sizes(cx, "window_dimensions", &window, rank, 1)?;
    let steps = |name, operand| positive(name, numbers(cx, &format!("`{name}`"), operand)?, rank);
    let windows = izip!(window, steps("window_strides", strides)?, steps("window_dilations", dilations)?);
    let sliding = reduce::Sliding {
        windows: windows.map(|(size, stride, dilation)| graph::Window { size, stride, dilation }).collect_vec(),
        input_dilations: steps("base_dilations", input_dilations)?,
        padding: pairs(cx, sizes(cx, padding)?, rank)?,
    };
    reducer.slide(cx, &sliding)
}

pub fn bit_generator(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let [state, shape] = cx.operands()?;
    let ty = shaped(cx, 1, shape)?;
    random::generate(cx, state, ty)
}

pub fn top_k(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let [operand, count] = cx.operands()?;
    let [count] = sizes(cx, count)?[..] else { refuse!("expected a count, found a {}", cx.ty(count)) };
    cx.top_k(operand, count)
}
