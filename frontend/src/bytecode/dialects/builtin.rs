//! The builtin dialect, up to MLIR 24. VHLO stores the same things in the same ways, under other numbers.

use std::rc::Rc;

use super::super::entries::Parts;
use super::super::stream::damaged;
use super::{unsupported, word};
use crate::error::Result;
use crate::tree::{Attribute, Layer, Type, elements};

/// The kind of `loc("name")`.
const NAMED: u64 = 14;

pub fn attribute(kind: u64, parts: &mut Parts) -> Result<Option<Attribute>> {
    Ok(Some(match kind {
        0 => Attribute::List(parts.list(Parts::attribute)?.into()),
        1 => dictionary(parts)?,
        2 | 3 => Attribute::String(parts.string()?),
        4 => parts.attribute()?,
        // A nested symbol is known by its last name, as in text.
        5 => {
            let root = parts.attribute()?;
            parts.list(Parts::attribute)?.pop().unwrap_or(root)
        }
        6 => parts.type_attribute()?,
        7 => Attribute::Int(1),
        8 | 9 => number(parts)?,
        10..=15 | 22 => unsupported("a location"),
        16 => {
            let ty = parts.ty()?;
            let (name, data) = parts.resource()?;
            elements::resource(&ty, &name, data).into()
        }
        17 => {
            let (element, length) = (parts.ty()?, parts.unsigned()?);
            let (ty, data) = (Type::tensor(&element, Some([Some(length as i64)].into())), parts.blob()?.bytes());
            ty.to_static().and_then(|ty| elements::whole(ty, data, "an array")).into()
        }
        18 => dense(parts)?,
        19 => unsupported("a tensor of strings"),
        20 => unsupported("a `sparse` constant"),
        21 => unsupported("`distinct`"),
        23..=25 => return Ok(word("`affine_map` `affine_set` `strided`", 23, kind).map(unsupported)),
        _ => return Ok(None),
    }))
}

/// The name in `loc("name")`, if the location is nothing but that.
pub fn location_name(parts: &mut Parts) -> Result<Option<Rc<str>>> {
    const UNKNOWN: u64 = 15;
    if parts.unsigned()? != NAMED {
        return Ok(None);
    }
    let Attribute::String(name) = parts.attribute()? else { return Err(damaged("a name is no string")) };
    Ok((parts.builtin_kind()? == Some(UNKNOWN)).then_some(name))
}

/// `None` for what is no location, or one that names nothing.
pub fn layer(parts: &mut Parts) -> Result<Option<Layer>> {
    const CALL_SITE: u64 = 10;
    const FILE: u64 = 11;
    const FUSED: u64 = 12;
    const FUSED_WITH_METADATA: u64 = 13;
    const FILE_RANGE: u64 = 22;
    let string = |parts: &mut Parts| match parts.attribute()? {
        Attribute::String(text) => Ok(text),
        _ => Err(damaged("a name is no string")),
    };
    Ok(match parts.unsigned()? {
        CALL_SITE => Some(parts.layer()?.or(parts.layer()?)),
        FILE => Some(Layer::at(&string(parts)?, parts.unsigned()?)),
        FILE_RANGE => {
            Some(Layer::at(&string(parts)?, parts.list(|parts| parts.unsigned())?.first().map_or(0, |&it| it)))
        }
        FUSED | FUSED_WITH_METADATA => parts.list(Parts::layer)?.into_iter().reduce(Layer::or),
        NAMED => Some(Layer::named(&string(parts)?).or(parts.layer()?)),
        _ => None,
    })
}

pub fn dictionary(parts: &mut Parts) -> Result<Attribute> {
    let entries = parts.list(|parts| {
        let Attribute::String(name) = parts.attribute()? else { return Err(damaged("a name is no string")) };
        Ok((name, parts.attribute()?))
    })?;
    Ok(Attribute::Dictionary(entries.into_iter().collect()))
}

/// An integer or a float, after its type.
pub fn number(parts: &mut Parts) -> Result<Attribute> {
    Ok(match parts.ty()?.dtype() {
        Ok(dtype) => parts.scalar(dtype)?.into(),
        Err(why) => Attribute::Unreadable(why.into()),
    })
}

pub fn dense(parts: &mut Parts) -> Result<Attribute> {
    let (ty, data) = (parts.ty()?, parts.blob()?.bytes());
    Ok(elements::dense(&ty, data).into())
}

pub fn ty(kind: u64, parts: &mut Parts) -> Result<Option<Type>> {
    /// Older releases store these as text.
    const FROM_MLIR_23: &str = "\
        tf32 f8E5M2 f8E4M3 f8E4M3FN f8E5M2FNUZ f8E4M3FNUZ f8E4M3B11FNUZ f8E3M4 f4E2M1FN f6E2M3FN f6E3M2FN f8E8M0FNU token";
    Ok(Some(match kind {
        0 => {
            let code = parts.unsigned()?;
            let prefix = word("i si ui", 0, code & 3).ok_or_else(|| damaged("an integer is of no known signedness"))?;
            Type::from_spelling(&format!("{prefix}{}", code >> 2))
        }
        1 => Type::from_spelling("index"),
        3..=8 => return Ok(word("bf16 f16 f32 f64 f80 f128", 3, kind).map(Type::from_spelling)),
        9 => Type::complex(&parts.ty()?),
        10 | 11 | 16 | 17 => Type::Other("memref".into()),
        12 => Type::from_spelling("none"),
        13 => tensor(parts)?,
        14 => encoded_tensor(parts)?,
        15 => Type::tuple(parts.list(Parts::ty)?),
        18 => Type::tensor(&parts.ty()?, None),
        19 | 20 => Type::Other("vector".into()),
        _ => return Ok(word(FROM_MLIR_23, 21, kind).map(Type::from_spelling)),
    }))
}

pub fn tensor(parts: &mut Parts) -> Result<Type> {
    let shape = parts.list(|parts| parts.signed().map(|extent| (extent >= 0).then_some(extent)))?;
    Ok(Type::tensor(&parts.ty()?, Some(shape.into())))
}

pub fn encoded_tensor(parts: &mut Parts) -> Result<Type> {
    let encoding = parts.attribute_spelling()?;
    Ok(tensor(parts)?.with_encoding(&encoding))
}
