//! The sections that operations refer to by number.

use std::rc::Rc;

use bytes::Bytes;

use super::stream::{Stream, damaged, entry};
use super::{AS_TEXT, version};
use crate::error::{Result, refusal};

pub struct Tables<'a> {
    pub version: u64,
    pub strings: Vec<Rc<str>>,
    pub dialects: Vec<Rc<str>>,
    pub operation_names: Vec<OperationName>,
    pub attributes: Vec<Encoded<'a>>,
    pub types: Vec<Encoded<'a>>,
    pub properties: Vec<Stream<'a>>,
    /// Those of dialects, by name. One that was elided has no data.
    pub resources: Vec<(Rc<str>, Option<Bytes>)>,
    pub operations: Stream<'a>,
}

pub struct OperationName {
    pub name: String,
    /// If not, its properties are one dictionary.
    pub was_registered: bool,
}

/// An attribute or a type.
pub struct Encoded<'a> {
    pub dialect: Rc<str>,
    /// If not, it is in MLIR's text.
    pub is_binary: bool,
    pub data: Stream<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Section {
    Strings = 0,
    Dialects = 1,
    Entries = 2,
    EntryOffsets = 3,
    Operations = 4,
    Resources = 5,
    ResourceOffsets = 6,
    Properties = 8,
}

impl<'a> Tables<'a> {
    pub fn read(mut stream: Stream<'a>) -> Result<Self> {
        let version = stream.unsigned()?;
        if version > version::LATEST {
            let message = format!("the bytecode is of version {version}, and only 0 to {} are read", version::LATEST);
            return Err(refusal(message).with_remedy(AS_TEXT));
        }
        let _producer = stream.take_terminated()?;
        let mut sections = [None; 9];
        while !stream.is_empty() {
            let (kind, contents) = stream.section()?;
            *sections.get_mut(usize::from(kind)).ok_or_else(|| damaged("a section is of no known kind"))? =
                Some(contents);
        }
        let optional = |section: Section| sections[section as usize];
        let missing = |section| refusal(format!("the bytecode is truncated: it has no section of {section:?}"));
        let required = |section: Section| optional(section).ok_or_else(|| missing(section));

        let strings = strings(required(Section::Strings)?)?;
        let mut names = required(Section::Dialects)?;
        let dialects = dialects(&mut names, version, &strings)?;
        let (attributes, types) = entries(required(Section::EntryOffsets)?, required(Section::Entries)?, &dialects)?;
        let resources = optional(Section::ResourceOffsets).zip(optional(Section::Resources));
        Ok(Self {
            version,
            operation_names: operation_names(names, version, &dialects, &strings)?,
            attributes,
            types,
            properties: optional(Section::Properties).map_or(Ok(Vec::new()), |mut table| table.list(Stream::blob))?,
            resources: resources.map_or(Ok(Vec::new()), |(offsets, data)| self::resources(offsets, data, &strings))?,
            operations: required(Section::Operations)?,
            strings,
            dialects,
        })
    }
}

fn strings(mut stream: Stream) -> Result<Vec<Rc<str>>> {
    let lengths = stream.list(Stream::index)?;
    lengths.into_iter().rev().map(|length| Ok(stream.take(length)?.text().into())).collect()
}

fn dialects(stream: &mut Stream, version: u64, strings: &[Rc<str>]) -> Result<Vec<Rc<str>>> {
    stream.list(|stream| {
        let (name, has_version) = stream.flagged(version >= version::DIALECT_VERSIONS)?;
        if has_version == Some(true) {
            stream.section()?;
        }
        entry(strings, name, "string").cloned()
    })
}

fn operation_names(
    mut stream: Stream,
    version: u64,
    dialects: &[Rc<str>],
    strings: &[Rc<str>],
) -> Result<Vec<OperationName>> {
    if version >= version::OPTIONAL_LOCATIONS {
        let _total = stream.index()?;
    }
    let mut names = Vec::new();
    while !stream.is_empty() {
        let dialect = entry(dialects, stream.index()?, "dialect")?;
        names.extend(stream.list(|stream| {
            let (name, was_registered) = stream.flagged(version >= version::PROPERTIES)?;
            let name = format!("{dialect:.100}.{:.100}", entry(strings, name, "string")?);
            Ok(OperationName { name, was_registered: was_registered == Some(true) })
        })?);
    }
    Ok(names)
}

/// The attributes, and then the types.
fn entries<'a>(
    mut offsets: Stream,
    mut data: Stream<'a>,
    dialects: &[Rc<str>],
) -> Result<(Vec<Encoded<'a>>, Vec<Encoded<'a>>)> {
    let (attribute_count, _type_count) = (offsets.index()?, offsets.index()?);
    let mut entries = Vec::new();
    while !offsets.is_empty() {
        let dialect = entry(dialects, offsets.index()?, "dialect")?;
        entries.extend(offsets.list(|offsets| {
            let (length, is_binary) = offsets.flagged(true)?;
            Ok(Encoded { dialect: dialect.clone(), is_binary: is_binary == Some(true), data: data.take(length)? })
        })?);
    }
    let types = entries.split_off(attribute_count.min(entries.len()));
    Ok((entries, types))
}

fn resources(mut offsets: Stream, mut data: Stream, strings: &[Rc<str>]) -> Result<Vec<(Rc<str>, Option<Bytes>)>> {
    const BLOB: u8 = 0;
    let mut group = |offsets: &mut Stream| {
        let _owner = offsets.index()?;
        offsets.list(|offsets| {
            let name = entry(strings, offsets.index()?, "string")?.clone();
            let mut resource = data.take(offsets.index()?)?;
            if offsets.byte()? != BLOB || resource.is_empty() {
                return Ok((name, None));
            }
            let (alignment, length) = (resource.index()?, resource.index()?);
            resource.align(alignment)?;
            Ok((name, Some(resource.take(length)?.bytes())))
        })
    };
    let _external = offsets.list(&mut group)?;
    let mut resources = Vec::new();
    while !offsets.is_empty() {
        resources.extend(group(&mut offsets)?);
    }
    Ok(resources)
}
