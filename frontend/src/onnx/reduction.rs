//! Reductions, running sums, and the places of the greatest elements.

use itertools::Itertools;
use tosa_aot_ir::graph::{NanMode, ReduceOp, ValueId};
use tosa_aot_ir::scalar::BinaryOp;
use tosa_aot_ir::{DType, Size};

use super::extents::size_operand;
use super::operands::{axis, constant_integer, declared_extent, floats, list};
use crate::build::axes::{inverse, moving, signed_axis};
use crate::build::{Domain, Expr, GraphBuilder, activation, math};
use crate::convert::Node;
use crate::error::Result;

/// Gives `reduce` the input and its axes, which that keeps, and then drops them unless `keepdims` is set.
fn reducing(
    b: &mut GraphBuilder,
    node: &Node,
    reduce: impl FnOnce(&mut GraphBuilder, ValueId, &[usize]) -> Result<ValueId>,
) -> Result<ValueId> {
    let (x, is_idle_if_empty) = (node.input(0)?, node.flag("noop_with_empty_axes")?);
    // Runtimes let an axis be named twice.
    let stated = list(b, node, "axes", 1)?.unwrap_or_default().into_iter().map(|axis| signed_axis(axis, b.rank(x)));
    let mut axes = stated.process_results(|axes| axes.unique().collect_vec())?;
    if axes.is_empty() && !is_idle_if_empty {
        axes.extend(0..b.rank(x));
    }
    let reduced = reduce(b, x, &axes)?;
    let reduced = b.convert(reduced, b.dtype(x))?;
    if node.get_or("keepdims", true)? { Ok(reduced) } else { b.remove_axes(reduced, &axes) }
}

pub fn plain(b: &mut GraphBuilder, node: &Node, op: ReduceOp) -> Result<ValueId> {
    reducing(b, node, |b, x, axes| b.reduce_keeping(op, x, axes))
}

pub fn mean(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    reducing(b, node, |b, x, axes| b.mean_by(kind_of_sum(b, x, axes), x, axes))
}

pub fn sum(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    reducing(b, node, |b, x, axes| b.reduce_keeping(kind_of_sum(b, x, axes), x, axes))
}

/// Along an axis other than the last, ONNX's reference and its runtimes add one row after another. A model that takes
/// a variance as `mean(x²) - mean(x)²` magnifies how that drifts, so a short sum of that kind is formed as theirs is.
fn kind_of_sum(b: &GraphBuilder, x: ValueId, axes: &[usize]) -> ReduceOp {
    const MOST_PLAIN_TERMS: i64 = 1024;
    let shape = b.shape(x);
    let is_down_rows =
        |axis: usize| shape[axis].is_at_most(MOST_PLAIN_TERMS) && shape[axis + 1..].iter().any(|it| it.most() > 1);
    if matches!(*axes, [axis] if is_down_rows(axis)) && b.dtype(x).is_float() {
        ReduceOp::PlainSum
    } else {
        ReduceOp::Sum
    }
}

/// A float in at least 32 bits, or an integer as `f64`.
fn as_float(b: &mut GraphBuilder, value: ValueId) -> Result<ValueId> {
    if b.dtype(value).is_float() { b.widen(value) } else { b.convert(value, DType::F64) }
}

/// A function of the sum of a term for each element.
pub fn of_sum(
    b: &mut GraphBuilder,
    node: &Node,
    term: fn(Expr) -> Expr,
    finish: Option<fn(Expr) -> Expr>,
) -> Result<ValueId> {
    reducing(b, node, |b, x, axes| {
        Domain::Number.check(b, &[x])?;
        let wide = if finish.is_some() { as_float(b, x)? } else { b.widen(x)? };
        let terms = b.apply([wide], |[x]| term(x))?;
        let sum = b.reduce_keeping(kind_of_sum(b, terms, axes), terms, axes)?;
        finish.map_or(Ok(sum), |finish| b.apply([sum], |[sum]| finish(sum)))
    })
}

pub fn log_sum_exp(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    reducing(b, node, |b, x, axes| {
        let x = as_float(b, x)?;
        let greatest = b.reduce_keeping(ReduceOp::Max(NanMode::Propagate), x, axes)?;
        let shift = b.apply([greatest], |[greatest]| greatest.abs().lt(f64::INFINITY).select(greatest, 0))?;
        let powers = b.apply([x, shift], |[x, shift]| (x - shift).exp())?;
        let sum = b.reduce_keeping(ReduceOp::Sum, powers, axes)?;
        b.apply([sum, shift], |[sum, shift]| sum.log() + shift)
    })
}

/// The place of the element whose key is greatest.
pub fn place_of(b: &mut GraphBuilder, node: &Node, key: fn(Expr) -> Expr) -> Result<ValueId> {
    let (x, axis, takes_last) = (node.input(0)?, axis(b, node, 0)?, node.flag("select_last_index")?);
    let (keys, last) = (b.apply([x], |[x]| key(x))?, b.shape(x)[axis] - 1);
    let keys = b.reverse(keys, takes_last.then_some(axis))?;
    let places = b.first_greatest(keys, axis)?;
    let places =
        b.apply([places], |[place]| if takes_last { place.lift(last) - place } else { place }.convert(DType::I64))?;
    if node.get_or("keepdims", true)? { Ok(places) } else { b.remove_axes(places, &[axis]) }
}

pub fn cumulative(b: &mut GraphBuilder, node: &Node, op: BinaryOp) -> Result<ValueId> {
    let [x, axis] = node.inputs()?;
    Domain::Number.check(b, &[x])?;
    let axis = signed_axis(constant_integer(b, "the axis", axis)?, b.rank(x))?;
    let identity = b.number(b.dtype(x), if op == BinaryOp::Mul { 1.0 } else { 0.0 })?;
    let combine = if op == BinaryOp::Mul { math::multiply } else { math::add };
    b.cumulative(combine, identity, x, axis, [node.flag("exclusive")?, node.flag("reverse")?])
}

pub fn cumulative_log_sum_exp(b: &mut GraphBuilder, node: &Node) -> Result<ValueId> {
    fn log_add<'a>(a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
        // Two equal infinities have no difference.
        a.max(b) + a.eq(b).select(0, -(a - b).abs()).exp().log1p()
    }
    let [x] = floats(b, node)?;
    let wide = b.widen(x)?;
    let identity = b.number(b.dtype(wide), f64::NEG_INFINITY)?;
    let result = b.cumulative(log_add, identity, wide, axis(b, node, 0)?, [false; 2])?;
    b.convert(result, b.dtype(x))
}

pub fn top_k(b: &mut GraphBuilder, node: &Node) -> Result<Vec<ValueId>> {
    let (x, axis, wants_largest) = (node.input(0)?, axis(b, node, -1)?, node.get_or("largest", true)?);
    Domain::Number.check(b, &[x])?;
    let count = match node.optional_input(1)? {
        Some(count) => size_operand(b, "`K`", count, declared_extent(node, 0, axis), Some(b.shape(x)[axis]))?,
        None => Size::fixed(node.get("k")?),
    };
    let order = moving(axis, b.rank(x) - 1, b.rank(x));
    let rows = b.transpose(x, &order)?;
    let keys = if wants_largest { rows } else { b.apply([rows], |[x]| activation::reversed_order(x))? };
    let [_, places] = b.greatest_elements(keys, count)?;
    let places = b.transpose(places, &inverse(&order))?;
    Ok(vec![b.pick(x, axis, places)?, b.convert(places, DType::I64)?])
}
