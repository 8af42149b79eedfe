//! Numbers, strings and constants in MLIR's text.

use std::fmt::{self, Display, Formatter};

use tosa_aot_ir::{DType, Scalar, Tensor};

/// A float that reads back exactly. MLIR needs its point.
pub fn decimal(value: f64) -> String {
    let text = format!("{value:?}");
    if text.contains('.') { text } else { text.replace('e', ".0e") }
}

pub struct Literal(pub Scalar);

impl Display for Literal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(value) = *self;
        match value.dtype {
            DType::Bool => (value.bits != 0).fmt(f),
            dtype if !dtype.is_float() => value.fmt(f),
            _ if value.to_f64().is_finite() => decimal(value.to_f64()).fmt(f),
            _ => write!(f, "0x{:X}", value.bits),
        }
    }
}

pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("\"")?;
        self.0.bytes().try_for_each(|byte| match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).fmt(f),
            _ => write!(f, "\\{byte:02X}"),
        })?;
        f.write_str("\"")
    }
}

/// A `dense` attribute with its type.
pub struct Dense<'a>(pub &'a Tensor);

impl Display for Dense<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        const MOST_LISTED: i64 = 16;
        let Self(tensor) = *self;
        f.write_str("dense<")?;
        match tensor.as_splat() {
            Some(value) => Literal(value).fmt(f)?,
            None if tensor.ty.elements() == 0 => {}
            // Releases disagree on how hexadecimal stores booleans.
            None if tensor.ty.elements() <= MOST_LISTED || tensor.ty.dtype == DType::Bool => {
                list(f, &tensor.ty.shape, &mut tensor.scalars())?
            }
            None => hexadecimal(f, tensor)?,
        }
        write!(f, "> : {}", tensor.ty)
    }
}

fn list(f: &mut Formatter<'_>, shape: &[i64], values: &mut impl Iterator<Item = Scalar>) -> fmt::Result {
    let [count, inner @ ..] = shape else { return values.next().map_or(Ok(()), |value| Literal(value).fmt(f)) };
    for index in 0..*count {
        f.write_str(if index == 0 { "[" } else { ", " })?;
        list(f, inner, values)?;
    }
    f.write_str("]")
}

fn hexadecimal(f: &mut Formatter<'_>, tensor: &Tensor) -> fmt::Result {
    f.write_str("\"0x")?;
    for chunk in tensor.data.chunks(1 << 16) {
        // MLIR does not extend the sign of a type that does not fill its bytes.
        let stored: Vec<u8> = match tensor.ty.dtype {
            dtype @ (DType::I2 | DType::I4) => chunk.iter().map(|byte| byte & ((1 << dtype.bits()) - 1)).collect(),
            DType::I48 => chunk.chunks(8).flat_map(|element| &element[..6]).copied().collect(),
            _ => chunk.to_vec(),
        };
        f.write_str(&faster_hex::hex_string_upper(&stored))?;
    }
    f.write_str("\"")
}
