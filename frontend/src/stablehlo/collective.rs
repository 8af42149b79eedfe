//! Operations among processes. A library is one process, so each has only itself to exchange with.

use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{DType, Scalar, ensure, shape};

use crate::convert::OpContext;
use crate::error::Result;

/// `replica_id` and `partition_id`.
pub fn process_id(cx: &mut OpContext) -> Result<ValueId> {
    check_alone(cx)?;
    cx.splat(shape![], Scalar::zero(DType::U32))
}

/// A gather, a reduction or any other exchange within a group of one gives its operands back.
pub fn exchange(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    check_alone(cx)?;
    check_members(cx, "replica_groups")?;
    let parts = cx.optional("split_count")?.unwrap_or(1i64);
    ensure!(parts == 1, "a `split_count` of {parts} needs as many processes, and a library is one");
    // The last operand may say which process is the root.
    let operands = &cx.operands[..cx.operands.len().saturating_sub(cx.flag("has_dynamic_root")?.into())];
    // A reduction's region may work in a wider type, which its results then have.
    let Some((_, promoted)) = cx.operation.regions.first().and_then(|block| block.arguments.first()) else {
        return Ok(operands.to_vec());
    };
    operands.iter().map(|&operand| cx.convert(operand, promoted.part().dtype()?)).collect()
}

/// A process that nothing is sent to gets zeros.
pub fn permute(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    check_alone(cx)?;
    let (operands, is_sent) = (cx.operands, check_members(cx, "source_target_pairs")?);
    let received = |&operand: &ValueId| {
        let ty = cx.ty(operand).clone();
        if is_sent { Ok(operand) } else { cx.splat(ty.shape, Scalar::zero(ty.dtype)) }
    };
    operands.iter().map(received).collect()
}

pub fn check_alone(cx: &OpContext) -> Result<()> {
    for name in ["mhlo.num_replicas", "mhlo.num_partitions"] {
        let count = cx.module_attributes().optional(name)?.unwrap_or(1i64);
        ensure!(count == 1, "the module has `{name} = {count}`, but a library is one process");
    }
    Ok(())
}

/// Checks that an attribute names no process but the first, and says whether it names that. -1 is padding.
fn check_members(cx: &OpContext, name: &str) -> Result<bool> {
    let members: Vec<i64> = cx.get(name)?;
    for &member in &members {
        ensure!(matches!(member, -1 | 0), "`{name}` names the process {member}, but a library is one process");
    }
    Ok(members.contains(&0))
}
