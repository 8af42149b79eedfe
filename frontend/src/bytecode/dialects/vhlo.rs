//! The attributes and types of VHLO, as those of StableHLO and the builtin dialect that they stand for.

use super::super::entries::Parts;
use super::stablehlo::{self, case};
use super::{builtin, quant, unsupported, word};
use crate::error::Result;
use crate::tree::{Attribute, Type};

pub fn attribute(kind: u64, parts: &mut Parts) -> Result<Option<Attribute>> {
    Ok(Some(match kind {
        1 => Attribute::List(parts.list(Parts::attribute)?.into()),
        // A boolean, and the `api_version` of a custom call.
        2 | 5 => Attribute::Int(parts.unsigned()? as i64),
        3 => case(stablehlo::COMPARISON_DIRECTION, parts)?,
        4 => case(stablehlo::COMPARISON_TYPE, parts)?,
        6 => builtin::dictionary(parts)?,
        7 => case(stablehlo::FFT_TYPE, parts)?,
        8 | 9 => builtin::number(parts)?,
        10 => stablehlo::alias(parts)?,
        11 => case(stablehlo::PRECISION, parts)?,
        12 => case(stablehlo::RNG_ALGORITHM, parts)?,
        13 => case(stablehlo::RNG_DISTRIBUTION, parts)?,
        14 => Attribute::String(parts.string()?),
        15 => builtin::dense(parts)?,
        16 => case(stablehlo::TRANSPOSE, parts)?,
        17 => parts.type_attribute()?,
        18 => stablehlo::bounds(),
        19 => case(stablehlo::ACCURACY_MODE, parts)?,
        20 => stablehlo::accuracy(parts)?,
        21..=25 => unsupported("a mesh of devices"),
        _ => return Ok(None),
    }))
}

pub fn ty(kind: u64, parts: &mut Parts) -> Result<Option<Type>> {
    let named = |names, first| Ok(word(names, first, kind).map(Type::from_spelling));
    Ok(Some(match kind {
        0 => Type::from_spelling("i1"),
        1 => Type::complex(&parts.ty()?),
        2..=7 => return named("bf16 f16 f32 f64 f8E4M3FN f8E5M2", 2),
        9..=19 => return named("index i4 i8 i16 i32 i64 ui4 ui8 ui16 ui32 ui64", 9),
        20 => builtin::tensor(parts)?,
        21 => builtin::encoded_tensor(parts)?,
        22 => Type::Token,
        23 => Type::tuple(parts.list(Parts::ty)?),
        24 => quant::uniform(parts, quant::per_tensor)?,
        25 => Type::tensor(&parts.ty()?, None),
        26..=29 => return named("!shape.witness f8E4M3FNUZ f8E5M2FNUZ f8E4M3B11FNUZ", 26),
        30 => quant::uniform(parts, quant::per_axis)?,
        _ => {
            return named(
                "i2 ui2 none tf32 f8E4M3 f8E3M4 f4E2M1FN f6E2M3FN f6E3M2FN f8E8M0FNU memref !stablehlo.future",
                31,
            );
        }
    }))
}
