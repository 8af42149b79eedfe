//! The elementwise operators and reductions that need more than a change of name.

use tosa_aot_ir::graph::{Op, ReduceOp, ValueId};
use tosa_aot_ir::{DType, Scalar, ensure};

use super::operands::{as_vector_of_one, is_legacy, nan_mode, with_zero_points};
use crate::convert::OpContext;
use crate::error::{Result, refuse};

pub fn broadcasting(cx: &mut OpContext, op: Op) -> Result<Vec<ValueId>> {
    let inputs = equal_ranks(cx, cx.operands)?;
    cx.emit_declared(op, &inputs)
}

/// Up to MLIR 19, operands of unequal rank were aligned at the last dimension.
fn equal_ranks(cx: &mut OpContext, operands: &[ValueId]) -> Result<Vec<ValueId>> {
    if cx.is_tosa_1() {
        return Ok(operands.to_vec());
    }
    let rank = operands.iter().map(|&operand| cx.rank(operand)).max().unwrap_or(0);
    operands.iter().map(|&operand| cx.raise_rank(operand, rank)).collect()
}

pub fn mul(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let shift = if is_legacy(cx, 2) {
        let shift = cx.optional("shift")?.unwrap_or(0i64);
        cx.splat([1], Scalar::int(DType::I8, shift.clamp(-1, 64)))?
    } else {
        let [_, _, shift] = cx.operands()?;
        as_vector_of_one(cx, shift)?
    };
    if let Some(shift) = cx.as_splat(shift).map(Scalar::to_i64) {
        let dtype = cx.dtype(cx.operands[0]);
        ensure!(shift == 0 || dtype == DType::I32, "only i32 may be shifted, but the shift is {shift} for {dtype}");
        ensure!((0..64).contains(&shift), "expected a shift from 0 to 63");
    }
    let mut inputs = equal_ranks(cx, &cx.operands[..2])?;
    inputs.push(shift);
    cx.emit_declared(Op::Mul, &inputs)
}

pub fn negate(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let input = if cx.attributes().has("input1_zp") { "input1_zp" } else { "input_zp" };
    let inputs = with_zero_points(cx, 1, [0, 0], [input, "output_zp"])?;
    cx.emit_declared(Op::Negate, &inputs)
}

pub fn clamp(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let [input] = cx.operands()?;
    let dtype = cx.dtype(input);
    let is_relu = cx.operation.mnemonic() == "reluN";
    let min = if is_relu { Scalar::zero(dtype) } else { bound(cx, "min", dtype)? };
    cx.emit_direct(Op::Clamp { min, max: bound(cx, "max", dtype)?, nan_mode: nan_mode(cx)? })
}

/// `min_val`, or before MLIR 21 whichever of `min_int` and `min_fp` suits the type.
fn bound(cx: &OpContext, end: &str, dtype: DType) -> Result<Scalar> {
    let legacy = format!("{end}_{}", if dtype.is_float() { "fp" } else { "int" });
    let is_legacy = cx.attributes().has(&legacy);
    let name = if is_legacy { legacy } else { format!("{end}_val") };
    if dtype.is_float() {
        return Ok(Scalar::float(dtype, cx.get(&name)?));
    }
    let (least, greatest) = dtype.integer_range();
    let value: i64 = cx.get(&name)?;
    // The bound of an unsigned tensor may be written as signless bits.
    let is_bits = !is_legacy && dtype.is_unsigned() && value < 0;
    Ok(Scalar::int(dtype, if is_bits { value } else { i128::from(value).clamp(least, greatest) as i64 }))
}

pub fn cast(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let [mut input] = cx.operands()?;
    // The draft of TOSA 1.1 can read signless integers as unsigned.
    if cx.flag("input_unsigned")? {
        let bits = cx.dtype(input).bits();
        let unsigned = DType::ALL.into_iter().find(|dtype| dtype.is_unsigned() && dtype.bits() == bits);
        let unsigned = unsigned.filter(|_| cx.dtype(input).is_integer());
        let Some(unsigned) = unsigned else { refuse!("a {} cannot be read as unsigned", cx.ty(input)) };
        input = cx.cast(input, unsigned)?;
    }
    cx.emit_declared(Op::Cast, &[input])
}

pub fn reduce(cx: &mut OpContext, op: ReduceOp) -> Result<Vec<ValueId>> {
    cx.emit_direct(Op::Reduce { op, axis: cx.get("axis")? })
}
