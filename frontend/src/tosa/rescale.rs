//! Rescale. In the graph its tensors are signless, and only its attributes say what is unsigned.

use tosa_aot_ir::graph::{Op, Rescale, Rounding, ValueId};
use tosa_aot_ir::{DType, Scalar, Size, Tensor, TensorType, ValueType, ensure};

use super::operands::{as_vector_of_one, is_legacy, legacy_zero_point};
use crate::convert::OpContext;
use crate::error::Result;

pub fn convert(cx: &mut OpContext) -> Result<Vec<ValueId>> {
    let is_legacy = is_legacy(cx, 1);
    let input = if is_legacy { cx.operands[0] } else { cx.operands::<5>()?[0] };
    let (from, to) = (cx.dtype(input), cx.result_dtype()?);
    let modes =
        [("SINGLE_ROUND", Rounding::Single), ("INEXACT_ROUND", Rounding::Inexact), ("DOUBLE_ROUND", Rounding::Double)];
    let scale32: bool = cx.get("scale32")?;
    let rescale = Rescale {
        // The flag had no effect on a 16-bit multiplier.
        rounding: if cx.flag("double_round")? && scale32 {
            Rounding::Double
        } else {
            cx.choice("rounding_mode", &modes)?
        },
        input_unsigned: cx.flag("input_unsigned")? || from.is_unsigned(),
        output_unsigned: cx.flag("output_unsigned")? || to.is_unsigned(),
    };
    let multiplier_type = if scale32 { DType::I32 } else { DType::I16 };

    let mut inputs = vec![signless(cx, input)?];
    if is_legacy {
        inputs.extend([list(cx, "multiplier", multiplier_type)?, list(cx, "shift", DType::I8)?]);
        inputs.extend([
            legacy_zero_point(cx, "input_zp", signed(from))?,
            legacy_zero_point(cx, "output_zp", signed(to))?,
        ]);
    } else {
        check_signs(rescale, from, to)?;
        inputs.extend(&cx.operands[1..3]);
        for &zero_point in &cx.operands[3..] {
            let zero_point = as_vector_of_one(cx, zero_point)?;
            inputs.push(signless(cx, zero_point)?);
        }
    }
    check_zero_point(cx, "input_zp", inputs[3], rescale.input_unsigned)?;
    check_zero_point(cx, "output_zp", inputs[4], rescale.output_unsigned)?;

    let (multiplier, ty) = (cx.ty(inputs[1]), cx.ty(input));
    let per_channel: bool = cx.get("per_channel")?;
    ensure!(!per_channel || ty.rank() > 0, "per_channel needs a rank of at least 1, found {ty}");
    let expected = ValueType::new(multiplier_type, [if per_channel { ty.shape[ty.rank() - 1] } else { Size::ONE }]);
    ensure!(
        multiplier.dtype == expected.dtype && cx.may_agree(&multiplier.shape, &expected.shape),
        "by scale32 and per_channel, expected a multiplier of {expected}, found {multiplier}"
    );
    // One multiplier for each channel would otherwise pass for one that they share.
    let found = multiplier.shape.clone();
    cx.agree_shapes(found, expected.shape)?;

    let result = cx.infer(Op::Rescale(rescale), &inputs, signed(to))?;
    Ok(vec![cx.cast(result, to)?])
}

fn signed(dtype: DType) -> DType {
    match dtype {
        DType::U8 => DType::I8,
        DType::U16 => DType::I16,
        _ => dtype,
    }
}

fn signless(cx: &mut OpContext, value: ValueId) -> Result<ValueId> {
    let dtype = signed(cx.dtype(value));
    match cx.as_constant(value) {
        Some(tensor) if tensor.ty.dtype != dtype => {
            let signless = Tensor::new(TensorType::new(dtype, &tensor.ty.shape[..]), tensor.data.clone());
            cx.constant(signless)
        }
        _ => cx.cast(value, dtype),
    }
}

/// An attribute of the legacy form, as an operand.
fn list(cx: &mut OpContext, name: &str, dtype: DType) -> Result<ValueId> {
    let values: Vec<i64> = cx.get(name)?;
    let fits = values.iter().all(|&value| Scalar::int(dtype, value).to_i64() == value);
    ensure!(fits, "a {name} is not a value of {dtype}");
    cx.integer_vector(dtype, &values)
}

/// TOSA 1.0 converts an unsigned type only to or from a narrow signed one.
fn check_signs(rescale: Rescale, from: DType, to: DType) -> Result<()> {
    ensure!(!rescale.input_unsigned || !rescale.output_unsigned, "the input and the output cannot both be unsigned");
    ensure!(!rescale.input_unsigned || to.bits() <= 16, "input_unsigned needs an i8 or i16 result, found {to}");
    ensure!(!rescale.output_unsigned || from.bits() <= 16, "output_unsigned needs an i8 or i16 input, found {from}");
    Ok(())
}

fn check_zero_point(cx: &OpContext, name: &str, zero_point: ValueId, is_unsigned: bool) -> Result<()> {
    let Some(value) = cx.as_splat(zero_point) else { return Ok(()) };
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
