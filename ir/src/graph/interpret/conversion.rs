//! CAST, RESCALE and TABLE.

use super::array::{generate, read};
use super::number::{apply_scale_16, apply_scale_32, fit, integer, is_nan, saturate, truncate, zero_extend};
use super::{Checked, require};
use crate::graph::{Rescale, Rounding};
use crate::{DType, Scalar, Tensor, TensorType};

pub fn cast(value: Scalar, to: DType) -> Checked<Scalar> {
    Ok(match (value.dtype.is_float(), to.is_float()) {
        _ if to == DType::Bool => Scalar::bool(value.to_f64() != 0.0),
        (true, true) => Scalar::float(to, value.to_f64()),
        (false, true) => integer_to_float(integer(value), to),
        (true, false) => {
            require(!is_nan(value), "a NaN is cast to an integer")?;
            saturate(value.to_f64().round_ties_even() as i128, to)
        }
        (false, false) => truncate(integer(value), to),
    })
}

fn integer_to_float(value: i128, to: DType) -> Scalar {
    // Past 2^53 an `f64` would round first. One sticky bit for the low twelve leaves the only rounding to the last step.
    let rounds_twice = to != DType::F64 && value.abs() >> 53 != 0 && value & 0xfff != 0;
    Scalar::float(to, if rounds_twice { value & !0xfff | 0x800 } else { value } as f64)
}

pub fn rescale(inputs: &[Tensor], rescale: Rescale, ty: &TensorType) -> Checked<Tensor> {
    let [input, multipliers, shifts, input_zero, output_zero] = inputs else { panic!("RESCALE has five inputs") };
    let extend = |value, unsigned| if unsigned { zero_extend(value) } else { integer(value) };
    generate(ty, |index| {
        let value =
            extend(read(input, index), rescale.input_unsigned) - extend(input_zero.get(0), rescale.input_unsigned);
        let channel = if multipliers.ty.elements() == 1 { 0 } else { index[index.len() - 1] as usize };
        let (multiplier, shift) = (integer(multipliers.get(channel)), integer(shifts.get(channel)));
        let scaled = match multipliers.ty.dtype {
            DType::I32 => apply_scale_32(value, multiplier, shift, rescale.rounding == Rounding::Double)?,
            _ => apply_scale_16(value, multiplier, shift)?,
        };
        let result = fit(scaled + extend(output_zero.get(0), rescale.output_unsigned), DType::I32)?;
        if rescale.output_unsigned {
            return Ok(truncate(result.clamp(0, (1 << ty.dtype.bits()) - 1), ty.dtype));
        }
        Ok(saturate(result, ty.dtype))
    })
}

pub fn look_up(table: &Tensor, value: Scalar) -> Checked<Scalar> {
    if value.dtype == DType::I8 {
        return Ok(table.get((integer(value) + 128) as usize));
    }
    let (entry, fraction) = (((integer(value) + 32768) >> 7) as usize, integer(value) & 0x7f);
    let base = integer(table.get(entry));
    let slope = fit(integer(table.get(entry + 1)) - base, DType::I16)?;
    Ok(truncate((base << 7) + slope * fraction, DType::I32))
}
