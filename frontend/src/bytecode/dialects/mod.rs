//! How each dialect stores its attributes and types: a number for the kind, and then its parts.

mod builtin;
mod quant;
mod stablehlo;
mod vhlo;

pub use builtin::{layer, location_name};

use super::entries::Parts;
use crate::error::{Result, refusal};
use crate::tree::{Attribute, Type};

pub fn attribute(dialect: &str, kind: u64, parts: &mut Parts) -> Result<Attribute> {
    let known = match dialect {
        "builtin" => builtin::attribute(kind, parts)?,
        "chlo" => stablehlo::chlo_attribute(kind, parts)?,
        "stablehlo" => stablehlo::attribute(kind, parts)?,
        "vhlo" => vhlo::attribute(kind, parts)?,
        _ => None,
    };
    Ok(known.unwrap_or_else(|| unsupported(&format!("kind {kind} of `{dialect:.100}`"))))
}

/// An `Attribute::Type`, or the `Attribute::Signature` of a function type.
pub fn ty(dialect: &str, kind: u64, parts: &mut Parts) -> Result<Attribute> {
    let known = match (dialect, kind) {
        ("builtin", 2) | ("vhlo", 8) => {
            return Ok(Attribute::Signature(parts.list(Parts::ty)?.into(), parts.list(Parts::ty)?.into()));
        }
        ("builtin", _) => builtin::ty(kind, parts)?,
        ("quant", _) => quant::ty(kind, parts)?,
        ("stablehlo", 0) => Some(Type::Token),
        ("stablehlo", 1) => Some(Type::Other("!stablehlo.future".into())),
        ("vhlo", _) => vhlo::ty(kind, parts)?,
        _ => None,
    };
    Ok(Attribute::Type(known.unwrap_or_else(|| Type::Other(format!("kind {kind} of `{dialect:.100}`").into()))))
}

fn unsupported(what: &str) -> Attribute {
    Attribute::Unreadable(refusal(format!("unsupported attribute: {what}")).into())
}

/// The word for `number` in a list whose first is for `first`.
fn word(words: &'static str, first: u64, number: u64) -> Option<&'static str> {
    words.split(' ').nth(number.checked_sub(first)?.try_into().ok()?)
}
