//! Attributes and types, each decoded when it is first used.

use std::cell::{Cell, OnceCell};
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use bytes::Bytes;
use tosa_aot_ir::{DType, Scalar, ensure};

use super::dialects;
use super::stream::{Stream, entry};
use super::tables::{Encoded, Tables};
use crate::error::Result;
use crate::limits;
use crate::text::dialect_attribute;
use crate::tree::{Attribute, Layer, Type};

pub struct Entries<'a> {
    tables: &'a Tables<'a>,
    attributes: Vec<OnceCell<Attribute>>,
    /// Each is an `Attribute::Type` or an `Attribute::Signature`.
    types: Vec<OnceCell<Attribute>>,
    /// For each attribute that is a location.
    layers: Vec<OnceCell<Layer>>,
    depth: Cell<usize>,
}

impl<'a> Entries<'a> {
    pub fn new(tables: &'a Tables<'a>) -> Self {
        Self {
            tables,
            attributes: vec![OnceCell::new(); tables.attributes.len()],
            types: vec![OnceCell::new(); tables.types.len()],
            layers: vec![OnceCell::new(); tables.attributes.len()],
            depth: Cell::new(0),
        }
    }

    pub fn attribute(&self, index: usize) -> Result<Attribute> {
        let encoded = entry(&self.tables.attributes, index, "attribute")?;
        self.decode(encoded, &self.attributes[index], dialect_attribute, dialects::attribute)
    }

    pub fn ty(&self, index: usize) -> Result<Type> {
        Ok(match self.type_attribute(index)? {
            Attribute::Type(ty) => ty,
            _ => Type::Other("a function".into()),
        })
    }

    fn type_attribute(&self, index: usize) -> Result<Attribute> {
        let encoded = entry(&self.tables.types, index, "type")?;
        self.decode(encoded, &self.types[index], |text| Attribute::Type(Type::from_spelling(text)), dialects::ty)
    }

    /// The name that a location consists of, if it is such a one.
    pub fn location_name(&self, index: usize) -> Result<Option<Rc<str>>> {
        self.builtin(index)?.map_or(Ok(None), |mut parts| dialects::location_name(&mut parts))
    }

    /// No result depends on a location, so one that is damaged, or a stack of frames that is too deep, only says less.
    pub fn layer(&self, index: usize) -> Layer {
        let Some(known) = self.layers.get(index).filter(|_| self.depth.get() < limits::NESTING) else {
            return Layer::default();
        };
        if let Some(known) = known.get() {
            return known.clone();
        }
        self.depth.update(|depth| depth + 1);
        let layer = self.builtin(index).ok().flatten().and_then(|mut parts| dialects::layer(&mut parts).ok()?);
        self.depth.update(|depth| depth - 1);
        known.get_or_init(|| layer.unwrap_or_default()).clone()
    }

    /// The kind and the parts of an attribute, if it is of the builtin dialect.
    fn builtin(&self, index: usize) -> Result<Option<Parts<'_>>> {
        let Encoded { dialect, is_binary, data } = entry(&self.tables.attributes, index, "attribute")?;
        Ok((*is_binary && &**dialect == "builtin").then_some(Parts { entries: self, stream: *data }))
    }

    fn decode(
        &self,
        encoded: &Encoded,
        known: &OnceCell<Attribute>,
        from_text: fn(&str) -> Attribute,
        from_parts: fn(&str, u64, &mut Parts) -> Result<Attribute>,
    ) -> Result<Attribute> {
        if let Some(known) = known.get() {
            return Ok(known.clone());
        }
        // This also ends an entry that contains itself.
        ensure!(self.depth.get() < limits::NESTING, "{}", limits::too_deep("attributes"));
        self.depth.update(|depth| depth + 1);
        let mut parts = Parts { entries: self, stream: encoded.data };
        let decoded = match encoded.is_binary {
            true => parts.unsigned().and_then(|kind| from_parts(&encoded.dialect, kind, &mut parts)),
            false => Ok(from_text(&parts.text())),
        };
        self.depth.update(|depth| depth - 1);
        decoded.map(|decoded| known.get_or_init(|| decoded).clone())
    }
}

/// What is left of one entry, which may refer to others. It dereferences to its [`Stream`].
pub struct Parts<'a> {
    entries: &'a Entries<'a>,
    stream: Stream<'a>,
}

impl<'a> Deref for Parts<'a> {
    type Target = Stream<'a>;

    fn deref(&self) -> &Self::Target {
        &self.stream
    }
}

impl DerefMut for Parts<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.stream
    }
}

impl Parts<'_> {
    pub fn attribute(&mut self) -> Result<Attribute> {
        self.entries.attribute(self.stream.index()?)
    }

    pub fn layer(&mut self) -> Result<Layer> {
        Ok(self.entries.layer(self.stream.index()?))
    }

    /// An attribute as text, or its dialect alone where it is stored in another form.
    pub fn attribute_spelling(&mut self) -> Result<String> {
        let index = self.index()?;
        let encoded = entry(&self.entries.tables.attributes, index, "attribute")?;
        Ok(match self.entries.attribute(index)? {
            _ if !encoded.is_binary => format!("{:.200}", encoded.data.text()),
            Attribute::Opaque(text) => format!("{text:.200}"),
            Attribute::String(text) => format!("\"{text:.200}\""),
            _ => format!("#{:.100}<...>", encoded.dialect),
        })
    }

    /// The kind of an attribute, if it is of the builtin dialect.
    pub fn builtin_kind(&mut self) -> Result<Option<u64>> {
        self.entries.builtin(self.stream.index()?)?.map(|mut parts| parts.unsigned()).transpose()
    }

    pub fn ty(&mut self) -> Result<Type> {
        self.entries.ty(self.stream.index()?)
    }

    pub fn type_attribute(&mut self) -> Result<Attribute> {
        self.entries.type_attribute(self.stream.index()?)
    }

    pub fn string(&mut self) -> Result<Rc<str>> {
        entry(&self.entries.tables.strings, self.index()?, "string").cloned()
    }

    /// Its name, and its data unless that was elided.
    pub fn resource(&mut self) -> Result<(Rc<str>, Option<Bytes>)> {
        entry(&self.entries.tables.resources, self.index()?, "resource").cloned()
    }

    pub fn scalar(&mut self, dtype: DType) -> Result<Scalar> {
        let bits = if dtype.bits() <= 8 { self.byte()?.into() } else { self.signed()? };
        Ok(Scalar { dtype, bits: bits as u64 & u64::MAX >> (64 - dtype.bits()) })
    }

    pub fn double(&mut self) -> Result<f64> {
        self.scalar(DType::F64).map(Scalar::to_f64)
    }

    /// A count, and then that many items.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.index()?).map(|_| item(self)).collect()
    }
}
