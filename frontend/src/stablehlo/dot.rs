//! Products of tensors.

use tosa_aot_ir::graph::ValueId;

use crate::build::DotAxes;
use crate::build::axes::check_axes;
use crate::convert::OpContext;
use crate::error::Result;
use crate::tree::Attributes;

pub fn dot(cx: &mut OpContext) -> Result<ValueId> {
    let [lhs, _] = cx.operands()?;
    let contracting = |axis| DotAxes { batch: Vec::new(), contracted: vec![axis] };
    multiply(cx, [contracting(cx.rank(lhs).saturating_sub(1)), contracting(0)])
}

pub fn dot_general(cx: &mut OpContext) -> Result<ValueId> {
    let numbers: &Attributes = cx.get("dot_dimension_numbers")?;
    let axes = |name| numbers.optional(name).map(Option::unwrap_or_default);
    let left = DotAxes { batch: axes("lhs_batching_dimensions")?, contracted: axes("lhs_contracting_dimensions")? };
    let right = DotAxes { batch: axes("rhs_batching_dimensions")?, contracted: axes("rhs_contracting_dimensions")? };
    multiply(cx, [left, right])
}

fn multiply(cx: &mut OpContext, axes: [DotAxes; 2]) -> Result<ValueId> {
    let (operands, dtype) = (cx.operands()?, cx.result_dtype()?);
    for (operand, axes) in operands.into_iter().zip(&axes) {
        check_axes("dot_dimension_numbers", &axes.paired(), cx.rank(operand))?;
    }
    cx.dot(operands, axes, dtype)
}
