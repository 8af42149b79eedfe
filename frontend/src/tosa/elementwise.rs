//! The elementwise operators and reductions that need more than a change of name.

use tosa_aot_ir::graph::{Op, ReduceOp, ValueId};
use tosa_aot_ir::{DType, Scalar, ensure};

use super::{Call, Values};
use crate::error::Result;

pub fn broadcasting(call: &mut Call, op: Op) -> Values {
    let inputs = equal_ranks(call, call.operands)?;
    call.emit(op, &inputs)
}

/// Up to MLIR 19, operands of unequal rank were aligned at the last dimension.
fn equal_ranks(call: &mut Call, operands: &[ValueId]) -> Values {
    if call.context.is_tosa_1() {
        return Ok(operands.to_vec());
    }
    let rank = operands.iter().map(|&operand| call.ty(operand).rank()).max().unwrap_or(0);
    let raise = |&operand: &ValueId| {
        let shape = &call.ty(operand).shape;
        let shape = [&vec![1; rank - shape.len()], &shape[..]].concat();
        call.context.reshape(operand, shape)
    };
    operands.iter().map(raise).collect()
}

pub fn mul(call: &mut Call) -> Values {
    let shift = if call.is_older(2) {
        let shift = call.optional("shift")?.unwrap_or(0i64);
        call.context.splat([1], Scalar::int(DType::I8, shift.clamp(-1, 64)))?
    } else {
        call.exactly().and_then(|[_, _, shift]| call.single(shift))?
    };
    if let Some(shift) = call.known_scalar(shift).map(Scalar::to_i64) {
        let dtype = call.ty(call.operands[0]).dtype;
        ensure!(shift == 0 || dtype == DType::I32, "only i32 may be shifted, but the shift is {shift} for {dtype}");
        ensure!((0..64).contains(&shift), "expected a shift from 0 to 63");
    }
    let mut inputs = equal_ranks(call, &call.operands[..2])?;
    inputs.push(shift);
    call.emit(Op::Mul, &inputs)
}

pub fn negate(call: &mut Call) -> Values {
    let input = if call.operation.attributes.has("input1_zp") { "input1_zp" } else { "input_zp" };
    let inputs = call.with_zero_points(1, [0, 0], [input, "output_zp"])?;
    call.emit(Op::Negate, &inputs)
}

pub fn clamp(call: &mut Call) -> Values {
    let [input] = call.exactly()?;
    let dtype = call.ty(input).dtype;
    let is_relu = call.operation.mnemonic() == "reluN";
    let min = if is_relu { Scalar::zero(dtype) } else { bound(call, "min", dtype)? };
    call.plain(Op::Clamp { min, max: bound(call, "max", dtype)?, nan_mode: call.nan_mode()? })
}

/// `min_val`, or before MLIR 21 whichever of `min_int` and `min_fp` suits the type.
fn bound(call: &Call, end: &str, dtype: DType) -> Result<Scalar> {
    let older = format!("{end}_{}", if dtype.is_float() { "fp" } else { "int" });
    let is_older = call.operation.attributes.has(&older);
    let name = if is_older { older } else { format!("{end}_val") };
    if dtype.is_float() {
        return Ok(Scalar::float(dtype, call.get(&name)?));
    }
    let (least, greatest) = dtype.integer_range();
    let value: i64 = call.get(&name)?;
    // The bound of an unsigned tensor may be written as signless bits.
    let is_bits = !is_older && dtype.is_unsigned() && value < 0;
    Ok(Scalar::int(dtype, if is_bits { value } else { i128::from(value).clamp(least, greatest) as i64 }))
}

pub fn cast(call: &mut Call) -> Values {
    let [mut input] = call.exactly()?;
    // The draft of TOSA 1.1 can read signless integers as unsigned.
    if call.flag("input_unsigned")? {
        let bits = call.ty(input).dtype.bits();
        let unsigned = DType::ALL.into_iter().find(|dtype| dtype.is_unsigned() && dtype.bits() == bits);
        let unsigned = unsigned.filter(|_| call.ty(input).dtype.is_integer());
        let Some(unsigned) = unsigned else { crate::error::refuse!("a {} cannot be read as unsigned", call.ty(input)) };
        input = call.context.cast(input, unsigned)?;
    }
    call.emit(Op::Cast, &[input])
}

pub fn reduce(call: &mut Call, op: ReduceOp) -> Values {
    call.plain(Op::Reduce { op, axis: call.get("axis")? })
}
