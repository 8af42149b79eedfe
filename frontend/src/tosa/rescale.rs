//! Rescale. In the graph its tensors are signless, and only its attributes say what is unsigned.

use tosa_aot_ir::graph::{Op, Rescale, Rounding, ValueId};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType, ensure};

use super::{Call, Values};
use crate::error::Result;

pub fn convert(call: &mut Call) -> Values {
    let is_older = call.is_older(1);
    let input = if is_older { call.operands[0] } else { call.exactly::<5>()?[0] };
    let (from, to) = (call.ty(input).dtype, call.result_dtype()?);
    let modes =
        [("SINGLE_ROUND", Rounding::Single), ("INEXACT_ROUND", Rounding::Inexact), ("DOUBLE_ROUND", Rounding::Double)];
    let scale32: bool = call.get("scale32")?;
    let rescale = Rescale {
        // The flag had no effect on a 16-bit multiplier.
        rounding: if call.flag("double_round")? && scale32 {
            Rounding::Double
        } else {
            call.choice("rounding_mode", &modes)?
        },
        input_unsigned: call.flag("input_unsigned")? || from.is_unsigned(),
        output_unsigned: call.flag("output_unsigned")? || to.is_unsigned(),
    };
    let multiplier_type = if scale32 { DType::I32 } else { DType::I16 };

    let mut inputs = vec![signless(call, input)?];
    if is_older {
        inputs.extend([list(call, "multiplier", multiplier_type)?, list(call, "shift", DType::I8)?]);
        inputs.extend([
            call.older_zero_point("input_zp", signed(from))?,
            call.older_zero_point("output_zp", signed(to))?,
        ]);
    } else {
        check_signs(rescale, from, to)?;
        inputs.extend(&call.operands[1..3]);
        for &zero_point in &call.operands[3..] {
            inputs.push(call.single(zero_point).and_then(|value| signless(call, value))?);
        }
    }
    check_zero_point(call, "input_zp", inputs[3], rescale.input_unsigned)?;
    check_zero_point(call, "output_zp", inputs[4], rescale.output_unsigned)?;

    let (multiplier, ty) = (call.ty(inputs[1]), call.ty(input));
    let per_channel: bool = call.get("per_channel")?;
    ensure!(!per_channel || ty.rank() > 0, "per_channel needs a rank of at least 1, found {ty}");
    let expected = TensorType::new(multiplier_type, [if per_channel { ty.shape[ty.rank() - 1] } else { 1 }]);
    ensure!(
        *multiplier == expected,
        "by scale32 and per_channel, expected a multiplier of {expected}, found {multiplier}"
    );

    let result = call.context.infer(Op::Rescale(rescale), &inputs, signed(to))?;
    Ok(vec![call.context.cast(result, to)?])
}

fn signed(dtype: DType) -> DType {
    match dtype {
        DType::U8 => DType::I8,
        DType::U16 => DType::I16,
        _ => dtype,
    }
}

fn signless(call: &mut Call, value: ValueId) -> Result<ValueId> {
    let ty = call.ty(value);
    let signless = TensorType::new(signed(ty.dtype), &ty.shape[..]);
    match call.context.known(value) {
        Some(tensor) if signless != *ty => call.context.constant(Tensor::new(signless, tensor.data.clone())),
        _ => call.context.cast(value, signless.dtype),
    }
}

/// An attribute of the older form, as an operand.
fn list(call: &mut Call, name: &str, dtype: DType) -> Result<ValueId> {
    let values: Vec<i64> = call.get(name)?;
    let scalars = values.iter().map(|&value| Scalar::int(dtype, value));
    ensure!(scalars.clone().map(Scalar::to_i64).eq(values.iter().copied()), "a {name} is not a value of {dtype}");
    call.context.constant(Tensor::from_scalars(TensorType::new(dtype, [values.len() as i64]), scalars))
}

/// TOSA 1.0 converts an unsigned type only to or from a narrow signed one.
fn check_signs(rescale: Rescale, from: DType, to: DType) -> Result<()> {
    ensure!(!rescale.input_unsigned || !rescale.output_unsigned, "the input and the output cannot both be unsigned");
    ensure!(!rescale.input_unsigned || to.bits() <= 16, "input_unsigned needs an i8 or i16 result, found {to}");
    ensure!(!rescale.output_unsigned || from.bits() <= 16, "output_unsigned needs an i8 or i16 input, found {from}");
    Ok(())
}

fn check_zero_point(call: &Call, name: &str, zero_point: ValueId, is_unsigned: bool) -> Result<()> {
    let Some(value) = call.known_scalar(zero_point) else { return Ok(()) };
    match value.dtype {
        DType::I8 => {}
        DType::I16 if is_unsigned => {
            ensure!(
                matches!(value.bits, 0 | 32768),
                "expected 0 or 32768 for the unsigned {name}, found {}",
                value.bits
            )
        }
        dtype => ensure!(
            value.bits == 0,
            "only i8 and unsigned i16 may have a zero point, but {name} is {value} for {dtype}"
        ),
    }
    Ok(())
}
