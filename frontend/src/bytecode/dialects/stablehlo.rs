//! The attributes of StableHLO and CHLO. VHLO stores its enumerations in the same way.

use super::super::entries::Parts;
use super::super::stream::damaged;
use super::word;
use crate::error::Result;
use crate::tree::{Attribute, Attributes};
use crate::vhlo::{self, ALGORITHM, CONVOLUTION, DOT, GATHER, GATHER_V1, SCATTER, SCATTER_V1};

/// The number of the first case, and the cases.
pub struct Enumeration(u64, &'static str);

pub const ACCURACY_MODE: Enumeration = Enumeration(0, "DEFAULT HIGHEST TOLERANCE");
pub const COMPARISON_DIRECTION: Enumeration = Enumeration(0, "EQ NE GE GT LE LT");
pub const COMPARISON_TYPE: Enumeration = Enumeration(0, "NOTYPE FLOAT TOTALORDER SIGNED UNSIGNED");
pub const FFT_TYPE: Enumeration = Enumeration(0, "FFT IFFT RFFT IRFFT");
pub const PRECISION: Enumeration = Enumeration(0, "DEFAULT HIGH HIGHEST");
pub const RNG_ALGORITHM: Enumeration = Enumeration(0, "DEFAULT THREE_FRY PHILOX");
pub const RNG_DISTRIBUTION: Enumeration = Enumeration(1, "UNIFORM NORMAL");
pub const TRANSPOSE: Enumeration = Enumeration(0, "TRANSPOSE_INVALID NO_TRANSPOSE TRANSPOSE ADJOINT");

pub fn case(Enumeration(first, cases): Enumeration, parts: &mut Parts) -> Result<Attribute> {
    let number = parts.unsigned()?;
    let case = word(cases, first, number).ok_or_else(|| damaged(format!("{number} is none of the cases {cases}")))?;
    Ok(Attribute::String(case.into()))
}

pub fn chlo_attribute(kind: u64, parts: &mut Parts) -> Result<Option<Attribute>> {
    Ok(Some(match kind {
        0 => case(COMPARISON_DIRECTION, parts)?,
        1 => case(COMPARISON_TYPE, parts)?,
        _ => return Ok(None),
    }))
}

pub fn attribute(kind: u64, parts: &mut Parts) -> Result<Option<Attribute>> {
    let dictionary = |parts: &mut Parts, names, fields| structure(parts, names, fields).map(Attribute::Dictionary);
    Ok(Some(match kind {
        1 => dictionary(parts, "handle type", &[integer as Field; 2])?,
        2 => case(COMPARISON_DIRECTION, parts)?,
        3 => case(COMPARISON_TYPE, parts)?,
        4 => {
            let fields = [integer, integer, integers].repeat(3);
            vhlo::convolution_dimensions(&structure(parts, CONVOLUTION, &fields)?)?
        }
        5 => dictionary(parts, DOT, &[integers as Field; 4])?,
        6 => case(FFT_TYPE, parts)?,
        7 => slice_dimensions(parts, GATHER, GATHER_V1)?,
        8 => case(PRECISION, parts)?,
        9 => case(RNG_ALGORITHM, parts)?,
        10 => case(RNG_DISTRIBUTION, parts)?,
        11 => slice_dimensions(parts, SCATTER, SCATTER_V1)?,
        12 => case(TRANSPOSE, parts)?,
        13 => bounds(),
        14 => alias(parts)?,
        15 => dictionary(parts, ALGORITHM, &[ty, ty, ty, integer, integer, integer, flag])?,
        16 => case(ACCURACY_MODE, parts)?,
        17 => accuracy(parts)?,
        _ => return Ok(None),
    }))
}

pub fn bounds() -> Attribute {
    Attribute::Opaque("#stablehlo.bounds<...>".into())
}

pub fn alias(parts: &mut Parts) -> Result<Attribute> {
    let names = "output_tuple_indices operand_index operand_tuple_indices";
    structure(parts, names, &[integers, integer, integers]).map(Attribute::Dictionary)
}

pub fn accuracy(parts: &mut Parts) -> Result<Attribute> {
    structure(parts, "atol rtol ulps mode", &[double, double, integer, |parts| parts.attribute()])
        .map(Attribute::Dictionary)
}

/// Those of a gather or a scatter. Before StableHLO 1.1 they had two lists fewer, and so run out if read as newer.
fn slice_dimensions(parts: &mut Parts, names: &str, older_names: &str) -> Result<Attribute> {
    let start = **parts;
    let read = structure(parts, names, &[integers, integers, integers, integers, integers, integer]).or_else(|_| {
        **parts = start;
        structure(parts, older_names, &[integers, integers, integers, integer])
    });
    read.map(Attribute::Dictionary)
}

type Field = fn(&mut Parts) -> Result<Attribute>;

/// StableHLO's own bytecode may change with any release, so a field that is left over is not passed by.
fn structure(parts: &mut Parts, names: &str, fields: &[Field]) -> Result<Attributes> {
    let read = names.split(' ').zip(fields).map(|(name, field)| Ok((name, field(parts)?))).collect::<Result<_>>()?;
    if parts.is_empty() { Ok(read) } else { Err(damaged(format!("a structure has more fields than {names}"))) }
}

fn integer(parts: &mut Parts) -> Result<Attribute> {
    parts.signed().map(Attribute::Int)
}

fn integers(parts: &mut Parts) -> Result<Attribute> {
    Ok(Attribute::List(parts.list(integer)?.into()))
}

fn double(parts: &mut Parts) -> Result<Attribute> {
    parts.double().map(Attribute::Float)
}

fn flag(parts: &mut Parts) -> Result<Attribute> {
    Ok(Attribute::Int(parts.byte()?.into()))
}

fn ty(parts: &mut Parts) -> Result<Attribute> {
    parts.type_attribute()
}
