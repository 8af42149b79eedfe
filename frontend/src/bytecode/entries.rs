//! Attributes and types, each decoded when it is first used. The numbers are those of the builtin and quant dialects.

use std::rc::Rc;

use tosa_aot_ir::{DType, Quantization, Scalar};

use super::stream::{Stream, damaged, entry};
use super::tables::{Encoded, Tables};
use crate::error::{Result, refusal};
use crate::limits;
use crate::text::dialect_attribute;
use crate::tree::{Attribute, Quantized, Type, elements};

pub struct Entries<'a> {
    tables: &'a Tables<'a>,
    attributes: Vec<Option<Attribute>>,
    /// Each is an `Attribute::Type` or an `Attribute::Signature`.
    types: Vec<Option<Attribute>>,
    depth: usize,
}

impl<'a> Entries<'a> {
    pub fn new(tables: &'a Tables<'a>) -> Self {
        Self {
            tables,
            attributes: vec![None; tables.attributes.len()],
            types: vec![None; tables.types.len()],
            depth: 0,
        }
    }

    pub fn attribute(&mut self, index: usize) -> Result<Attribute> {
        let encoded = entry(&self.tables.attributes, index, "attribute")?;
        if let Some(known) = &self.attributes[index] {
            return Ok(known.clone());
        }
        let attribute = self.nested(|this| this.decode_attribute(encoded))?;
        Ok(self.attributes[index].insert(attribute).clone())
    }

    pub fn ty(&mut self, index: usize) -> Result<Type> {
        Ok(match self.type_attribute(index)? {
            Attribute::Type(ty) => ty,
            _ => Type::Other("a function".into()),
        })
    }

    fn type_attribute(&mut self, index: usize) -> Result<Attribute> {
        let encoded = entry(&self.tables.types, index, "type")?;
        if let Some(known) = &self.types[index] {
            return Ok(known.clone());
        }
        let ty = self.nested(|this| this.decode_type(encoded))?;
        Ok(self.types[index].insert(ty).clone())
    }

    /// Also ends an entry that contains itself.
    fn nested(&mut self, decode: impl FnOnce(&mut Self) -> Result<Attribute>) -> Result<Attribute> {
        if self.depth == limits::NESTING {
            return Err(refusal(limits::too_deep("attributes")));
        }
        self.depth += 1;
        let decoded = decode(self);
        self.depth -= 1;
        decoded
    }

    fn next_attribute(&mut self, stream: &mut Stream) -> Result<Attribute> {
        self.attribute(stream.index()?)
    }

    fn next_type(&mut self, stream: &mut Stream) -> Result<Type> {
        self.ty(stream.index()?)
    }

    fn decode_attribute(&mut self, encoded: &Encoded) -> Result<Attribute> {
        let stream = &mut encoded.data.clone();
        if !encoded.is_binary {
            return Ok(dialect_attribute(&stream.text()));
        }
        Ok(match (&*encoded.dialect, stream.unsigned()?) {
            ("builtin", 0) => Attribute::List(stream.list(|stream| self.next_attribute(stream))?.into()),
            ("builtin", 1) => Attribute::Dictionary(stream.list(|stream| self.named(stream))?.into_iter().collect()),
            ("builtin", 2 | 3) => Attribute::String(entry(&self.tables.strings, stream.index()?, "string")?.clone()),
            ("builtin", 4) => self.next_attribute(stream)?,
            ("builtin", 6) => self.type_attribute(stream.index()?)?,
            ("builtin", 7) => Attribute::Int(1),
            ("builtin", 8 | 9) => match self.next_type(stream)?.dtype() {
                Ok(dtype) => Attribute::from(scalar(stream, dtype)?),
                Err(why) => Attribute::Unreadable(why.into()),
            },
            ("builtin", 16) => {
                let ty = self.next_type(stream)?;
                let (name, data) = entry(&self.tables.resources, stream.index()?, "resource")?;
                elements::resource(&ty, name, data.clone()).into()
            }
            ("builtin", 17) => {
                let (element, length) = (self.next_type(stream)?, stream.unsigned()?);
                let (ty, data) = (Type::tensor(&element, Some([Some(length as i64)].into())), stream.blob()?.bytes());
                ty.to_static().and_then(|ty| elements::whole(ty, data, "an array")).into()
            }
            ("builtin", 18) => {
                let (ty, data) = (self.next_type(stream)?, stream.blob()?.bytes());
                elements::dense(&ty, data).into()
            }
            (dialect, code) => {
                Attribute::Unreadable(refusal(format!("unsupported attribute: kind {code} of `{dialect:.100}`")).into())
            }
        })
    }

    fn named(&mut self, stream: &mut Stream) -> Result<(Rc<str>, Attribute)> {
        let Attribute::String(name) = self.next_attribute(stream)? else { return Err(damaged("a name is no string")) };
        Ok((name, self.next_attribute(stream)?))
    }

    fn decode_type(&mut self, encoded: &Encoded) -> Result<Attribute> {
        let stream = &mut encoded.data.clone();
        if !encoded.is_binary {
            return Ok(Attribute::Type(Type::from_spelling(&stream.text())));
        }
        let element = |dtype: DType| Type::Element(dtype.into());
        Ok(Attribute::Type(match (&*encoded.dialect, stream.unsigned()?) {
            ("builtin", 0) => {
                let code = stream.unsigned()?;
                Type::from_spelling(&format!("{}i{}", if code & 3 == 2 { "u" } else { "" }, code >> 2))
            }
            ("builtin", 1) => element(DType::I64),
            ("builtin", 2) => {
                let inputs = stream.list(|stream| self.next_type(stream))?;
                return Ok(Attribute::Signature(inputs.into(), stream.list(|stream| self.next_type(stream))?.into()));
            }
            ("builtin", code @ 3..=6) => element([DType::BF16, DType::F16, DType::F32, DType::F64][code as usize - 3]),
            ("builtin", code @ (13 | 14)) => {
                let _encoding = if code == 14 { stream.index()? } else { 0 };
                let shape = stream.list(|stream| stream.signed().map(|extent| (extent >= 0).then_some(extent)))?;
                Type::tensor(&self.next_type(stream)?, Some(shape.into()))
            }
            ("builtin", 9) => Type::complex(&self.next_type(stream)?),
            ("builtin", 15) => Type::tuple(stream.list(|stream| self.next_type(stream))?),
            ("builtin", 18) => Type::tensor(&self.next_type(stream)?, None),
            ("quant", code @ (4 | 5)) => self.quantized(stream, code == 4)?,
            (dialect, code) => Type::Other(format!("kind {code} of `{dialect:.100}`").into()),
        }))
    }

    fn quantized(&mut self, stream: &mut Stream, is_per_tensor: bool) -> Result<Type> {
        let is_signed = stream.unsigned()? & 1 == 1;
        let (storage, expressed) = (self.next_type(stream)?.to_string(), self.next_type(stream)?);
        let storage =
            Type::from_spelling(&format!("{}{}", if is_signed { "" } else { "u" }, storage.trim_start_matches('u')));
        let Ok(stored) = storage.dtype() else { return Ok(storage) };
        let Ok(expressed) = expressed.dtype() else { return Ok(expressed) };
        let scale = |stream: &mut Stream| scalar(stream, DType::F64).map(Scalar::to_f64);
        let range = |stream: &mut Stream| -> Result<_> { Ok((stream.signed()?.into(), stream.signed()?.into())) };
        let (axis, scales, zero_points, range) = if is_per_tensor {
            (None, vec![scale(stream)?], vec![stream.signed()?], range(stream)?)
        } else {
            let (axis, range) = (stream.index()?, range(stream)?);
            (Some(axis), stream.list(scale)?, stream.list(Stream::signed)?, range)
        };
        let parameters =
            std::iter::zip(scales, zero_points).map(|(scale, zero_point)| Quantization { scale, zero_point });
        Ok(Type::quantized_element(stored, Quantized { range, expressed, axis, parameters: parameters.collect() }))
    }
}

fn scalar(stream: &mut Stream, dtype: DType) -> Result<Scalar> {
    let bits = if dtype.bits() <= 8 { stream.byte()?.into() } else { stream.signed()? };
    Ok(Scalar { dtype, bits: bits as u64 & u64::MAX >> (64 - dtype.bits()) })
}
