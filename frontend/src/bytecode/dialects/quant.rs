//! Quantized types.

use tosa_aot_ir::Quantization;

use super::super::entries::Parts;
use super::super::stream::damaged;
use crate::error::Result;
use crate::tree::{Quantized, Type};

pub fn ty(kind: u64, parts: &mut Parts) -> Result<Option<Type>> {
    Ok(Some(match kind {
        1 | 2 => Type::Other("!quant.any".into()),
        3 => Type::Other("!quant.calibrated".into()),
        4 => uniform(parts, per_tensor)?,
        5 => uniform(parts, per_axis)?,
        6 => uniform(parts, |parts| Ok((range(parts)?, None, Vec::new())))?,
        _ => return Ok(None),
    }))
}

/// The range, the axis and the parameters of a [`Quantized`].
type Scaling = ((i128, i128), Option<usize>, Vec<Quantization>);

pub fn uniform(parts: &mut Parts, scaling: fn(&mut Parts) -> Result<Scaling>) -> Result<Type> {
    // A flag tells the sign of a stored integer, whatever its own type says.
    let prefix = if parts.unsigned()? & 1 == 1 { "i" } else { "ui" };
    let (stored, expressed) = (format!("{:.100}", parts.ty()?.to_string()), parts.ty()?);
    let width = stored.trim_start_matches(['s', 'u']).strip_prefix('i');
    let stored = Type::from_spelling(&width.map_or_else(|| stored.clone(), |width| format!("{prefix}{width}")));
    let (range, axis, parameters) = scaling(parts)?;
    Ok(match (stored.dtype(), expressed.dtype()) {
        (Ok(stored), Ok(expressed)) => {
            Type::quantized_element(stored, Quantized { range, expressed, axis, parameters })
        }
        _ => Type::Other(format!("!quant.uniform<{stored:.100}:{expressed:.100}>").into()),
    })
}

pub fn per_tensor(parts: &mut Parts) -> Result<Scaling> {
    let parameters = Quantization { scale: parts.double()?, zero_point: parts.signed()? };
    Ok((range(parts)?, None, vec![parameters]))
}

pub fn per_axis(parts: &mut Parts) -> Result<Scaling> {
    let (axis, range) = (parts.index()?, range(parts)?);
    let (scales, zero_points) = (parts.list(Parts::double)?, parts.list(|parts| parts.signed())?);
    if scales.len() != zero_points.len() {
        return Err(damaged("a quantized type has not one zero point for each scale"));
    }
    let parameters = std::iter::zip(scales, zero_points).map(|(scale, zero_point)| Quantization { scale, zero_point });
    Ok((range, Some(axis), parameters.collect()))
}

fn range(parts: &mut Parts) -> Result<(i128, i128)> {
    Ok((parts.signed()?.into(), parts.signed()?.into()))
}
