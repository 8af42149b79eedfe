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
mod sizes;
mod steps;
mod tables;
mod weights;

use std::ffi::{OsStr, OsString};
use std::io::{self, Seek, Write};

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use object::build::elf::Builder;
use object::elf;
use tosa_aot_machine::Architecture;
use xxhash_rust::xxh3::Xxh3;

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
pub fn shared_library(model: &CompiledModel, soname: &OsStr, metadata: MetadataSection) -> Result<Linked, LinkError> {
    let (entry, architecture) = (model.entry_point(), model.architecture());
    let exports = format!("{entry} = {ENTRY_POINT}; VERSION {{ {{ global: {entry}; {ENTRY_POINT}; local: *; }}; }}");
    let has_properties = architecture.control_flow_property().is_some();
    let layout: String = include_str!("shared.ld")
        .split_inclusive('\n')
        .filter(|line| has_properties || !line.contains("propert"))
        .collect();
    let others = [layout.as_bytes(), exports.as_bytes(), RuntimeFiles::of(architecture).libc];

    // lld's own hash would miss the weights, which it never sees.
    let mut hash = Xxh3::new();
    let inputs = [&model.digest().to_le_bytes(), runtime(model), metadata.contents, soname.as_encoded_bytes()];
    inputs.into_iter().chain(others).for_each(|input| hash.update(input));
    let build_id = format!("--build-id=0x{:032x}", hash.digest128());

    // In one word, since lld takes a word that starts with `@` for a file of arguments.
    let soname = OsString::from_iter(["--soname=".as_ref(), soname]);
    let flags = ["-shared", "-zdefs", "-znow", "--hash-style=gnu", "--eh-frame-hdr", &build_id];
    let erratum = (architecture == Architecture::AArch64).then_some("--fix-cortex-a53-843419");
    let flags = flags.into_iter().chain(erratum).map(OsStr::new).chain([&*soname]);
    link(model, Some(metadata), &Vec::from_iter(flags), &others)
}

/// An object whose global symbols start with the model's name, so that any number link into a program.
pub fn object(model: &CompiledModel) -> Result<Linked, LinkError> {
    let Linked { elf, weights } = link(model, None, &["-r".as_ref()], &[])?;
    Ok(Linked { elf: export_only(&elf, model)?, weights })
}

fn runtime(model: &CompiledModel) -> &'static [u8] {
    let files = RuntimeFiles::of(model.architecture());
    let builds = if model.freestanding { files.freestanding } else { files.linux };
    if model.variants.iter().any(|variant| variant.program.varies()) { builds.varying } else { builds.fixed }
}

fn link(
    model: &CompiledModel,
    metadata: Option<MetadataSection>,
    flags: &[&OsStr],
    others: &[&[u8]],
) -> Result<Linked, LinkError> {
    let (tables, weights) = tables::object(model, metadata);
    let mut objects = vec![runtime(model), &tables];
    objects.extend(model.variants.iter().flat_map(|variant| &variant.objects).map(Vec::as_slice));
    Ok(Linked { elf: lld::link(flags, &objects, others)?, weights })
}

/// Renames the runtime's entry point, adds the model's own symbol, and makes every other definition local.
fn export_only(object: &[u8], model: &CompiledModel) -> Result<Vec<u8>, LinkError> {
    let mut builder = Builder::read(object)?;
    let mut entry = (None, 0, 0);
    for symbol in builder.symbols.iter_mut().filter(|symbol| symbol.st_bind() != elf::STB_LOCAL) {
        if symbol.section.is_none() {
            if model.freestanding {
                return Err(LinkError::UndefinedSymbol(symbol.name.to_string()));
            }
        } else if symbol.name.as_slice() == ENTRY_POINT.as_bytes() {
            symbol.name = model.entry_point().into_bytes().into();
            // A shared library that holds the model then calls its own, even if another has one of that name.
            symbol.st_other = elf::STV_PROTECTED;
            entry = (symbol.section, symbol.st_value, symbol.st_size);
        } else {
            symbol.set_st_info(elf::STB_LOCAL, symbol.st_type());
        }
    }
    let own = builder.symbols.add();
    own.name = model.own_symbol().into_bytes().into();
    (own.section, own.st_value, own.st_size) = entry;
    own.st_other = elf::STV_PROTECTED;
    own.set_st_info(elf::STB_GLOBAL, elf::STT_FUNC);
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
