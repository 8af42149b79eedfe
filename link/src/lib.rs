//! Joins kernels, tables, the runtime and the weights into a shared library, an object or an archive.
//!
//! ```text
//! CompiledModel ─┬─ kernels' objects ───────────────┐
//!                ├─ programs ─▶ tables ─▶ an object ├─▶ lld ─▶ Linked ─▶ file
//!                │              the runtime's object┘                     ▲
//!                └─ weights ──────────────────────────────────────────────┘
//! ```

mod data;
mod lld;
mod model;
mod runtime;
mod steps;
mod tables;
mod weights;

use std::io::{self, Seek, Write};

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use object::build::elf::Builder;
use object::elf;

use crate::data::DataSection;
pub use crate::model::{CompiledModel, ContextSizes, Variant};
use crate::runtime::RuntimeFiles;
use crate::weights::WeightSection;

/// What the runtime calls its entry point. Every shared library exports it.
pub const ENTRY_POINT: &str = "tosa_aot_get_model";

/// Why a model was not linked. All but `Io` are bugs of the compiler.
#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    /// The system refused the memory, descriptors or thread that lld is run with.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// What lld printed.
    #[error("{0}")]
    Lld(String),
    #[error(transparent)]
    MalformedObject(#[from] object::build::Error),
    #[error("the freestanding code needs `{0}`")]
    UndefinedSymbol(String),
}

/// Bytes that tools can find in a file, and that are never loaded with it.
#[derive(Clone, Copy)]
pub struct MetadataSection<'a> {
    pub name: &'a str,
    pub contents: &'a [u8],
}

/// An ELF file that lacks only its weights.
pub struct Linked {
    elf: Vec<u8>,
    weights: WeightSection,
}

/// A library that needs only libc, and exports only its two entry points.
pub fn shared_library(model: &CompiledModel, metadata: MetadataSection) -> Result<Linked, LinkError> {
    let entry = model.entry_point();
    let exports = format!("{entry} = {ENTRY_POINT}; VERSION {{ {{ global: {entry}; {ENTRY_POINT}; local: *; }}; }}");
    let flags = ["-shared", "-zdefs", "-znow", "--hash-style=gnu", "--eh-frame-hdr"];
    let libc = RuntimeFiles::of(model.architecture()).libc;
    link(model, Some(metadata), &flags, &[include_bytes!("shared.ld"), exports.as_bytes(), libc])
}

/// An object whose one global symbol is the model's own entry point, so that any number link into a program.
pub fn object(model: &CompiledModel) -> Result<Linked, LinkError> {
    let Linked { elf, weights } = link(model, None, &["-r"], &[])?;
    Ok(Linked { elf: export_only(&elf, model)?, weights })
}

fn link(
    model: &CompiledModel,
    metadata: Option<MetadataSection>,
    flags: &[&str],
    others: &[&[u8]],
) -> Result<Linked, LinkError> {
    let (mut data, mut weights) = (DataSection::default(), WeightSection::default());
    let tables = tables::encode(model, &mut data, &mut weights);
    let tables = data.into_object(tables, &weights, metadata, model.architecture());
    let runtime = RuntimeFiles::of(model.architecture());
    let mut objects = vec![if model.freestanding { runtime.freestanding } else { runtime.linux }, &tables];
    objects.extend(model.variants.iter().flat_map(|variant| &variant.objects).map(Vec::as_slice));
    Ok(Linked { elf: lld::link(flags, &objects, others)?, weights })
}

/// Renames the runtime's entry point, and makes every other definition local.
fn export_only(object: &[u8], model: &CompiledModel) -> Result<Vec<u8>, LinkError> {
    let mut builder = Builder::read(object)?;
    for symbol in builder.symbols.iter_mut().filter(|symbol| symbol.st_bind() != elf::STB_LOCAL) {
        if symbol.section.is_none() {
            if model.freestanding {
                return Err(LinkError::UndefinedSymbol(symbol.name.to_string()));
            }
        } else if symbol.name.as_slice() == ENTRY_POINT.as_bytes() {
            symbol.name = model.entry_point().into_bytes().into();
        } else {
            symbol.set_st_info(elf::STB_LOCAL, symbol.st_type());
        }
    }
    let mut written = Vec::new();
    builder.write(&mut written)?;
    Ok(written)
}

impl Linked {
    pub fn write(self, out: &mut dyn Write) -> io::Result<()> {
        self.weights.splice(self.elf, out)
    }

    /// Writes an archive whose one member is this object.
    pub fn write_archive(self, name: &str, out: &mut (impl Write + Seek)) -> io::Result<()> {
        let mut object = tempfile::tempfile()?;
        self.write(&mut object)?;
        // SAFETY: the file has no name, so nothing else can change it.
        let object = unsafe { memmap2::Mmap::map(&object) }?;
        let member = NewArchiveMember::new(object, &DEFAULT_OBJECT_READER, format!("{name}.o"));
        write_archive_to_stream(out, &[member], ArchiveKind::Gnu, false, None)
    }
}
