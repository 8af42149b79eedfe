//! Shapes as vectors of `index`, and constraints on them. A constraint is required where it stands.

use itertools::Itertools;
use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Size, ensure};

use super::{Converter, tensor};
use crate::convert::OpContext;
use crate::error::{Result, refuse};

pub const OPERATIONS: &[(&str, Converter)] = &[
    ("shape.any", |cx| Ok(cx.operands.iter().copied().take(1).collect())),
    ("shape.assuming", assuming),
    ("shape.assuming_all", |_| Ok(Vec::new())),
    ("shape.broadcast", |cx| broadcast(cx).and_then(|shape| vector(cx, shape))),
    ("shape.const_shape", |cx| vector(cx, cx.get::<Vec<i64>>("shape")?.into_iter().map_into().collect())),
    ("shape.const_witness", constant_witness),
    ("shape.cstr_broadcastable", |cx| broadcast(cx).map(|_| Vec::new())),
    ("shape.cstr_eq", require_equal),
    ("shape.cstr_require", require),
    ("shape.dim", tensor::dim),
    ("shape.get_extent", tensor::extract),
    ("shape.num_elements", |cx| measure_shape(cx, |shape| shape.iter().product())),
    ("shape.rank", |cx| measure_shape(cx, |shape| Size::fixed(shape.len() as i64))),
    ("shape.shape_of", shape_of),
    ("shape.to_extent_tensor", |cx| Ok(cx.operands.to_vec())),
];

fn vector(cx: &mut OpContext, shape: Vec<Size>) -> Result<Vec<ValueId>> {
    Ok(vec![cx.size_vector(DType::I64, &shape)?])
}

fn shapes(cx: &OpContext) -> Result<Vec<Vec<Size>>> {
    cx.operands.iter().map(|&operand| cx.constant_sizes("a shape", operand)).collect()
}

fn shape_of(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let [operand] = cx.operands()?;
    vector(cx, cx.shape(operand))
}

fn measure_shape(cx: &mut OpContext, measure: fn(&[Size]) -> Size) -> Result<Vec<ValueId>> {
    let [operand] = cx.operands()?;
    let size = measure(&cx.constant_sizes("a shape", operand)?);
    Ok(vec![cx.size_scalar(DType::I64, size)?])
}

fn broadcast(cx: &mut OpContext) -> Result<Vec<Size>> {
    shapes(cx)?.iter().try_fold(Vec::new(), |common, shape| cx.common_shape(&common, shape))
}

fn require_equal(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    for (first, second) in shapes(cx)?.iter().tuple_windows() {
        ensure!(cx.may_agree(first, second), "the shapes {first:?} and {second:?} differ");
        cx.agree_shapes(first, second)?;
    }
    Ok(Vec::new())
}

fn require(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let ([condition], message): (_, &str) = (cx.operands()?, cx.get("msg")?);
    let Some(holds) = cx.known_size(condition) else { refuse!("a constraint on shapes depends on data") };
    ensure!(holds != 0, "{message}");
    cx.require_positive(holds).map(|()| Vec::new())
}

fn constant_witness(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    ensure!(cx.get("passing")?, "a constraint on shapes never holds");
    Ok(Vec::new())
}

fn assuming(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let [block] = cx.regions()?;
    cx.inline(block, &[])
}
