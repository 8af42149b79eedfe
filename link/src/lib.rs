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
mod sharing;
mod sizes;
mod steps;
mod tables;
mod weights;

use std::ffi::{OsStr, OsString};
use std::io::{self, Seek, Write};

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use bytes::Bytes;
use object::build::elf::Builder;
use object::elf;
use tosa_aot_machine::Architecture;
use xxhash_rust::xxh3::Xxh3;

pub use crate::model::{CompiledModel, ContextSizes, Variant};
use crate::runtime::RuntimeFiles;
use crate::weights::WeightSection;

/// What the runtime calls its entry point. Every shared library exports it.
pub const ENTRY_POINT: &str = "tosa_aot_get_model";

/// Why a model was not linked. All but `Io` are bugs of the compiler, if it has just made the model.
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
    #[error("the object is not as tosa-aot wrote it")]
    ForeignObject,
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
    let (tables, weights) = tables::object(model, Some(metadata));
    let mut identity = Xxh3::new();
    [&model.digest().to_le_bytes(), runtime(model), metadata.contents].iter().for_each(|input| identity.update(input));
    let symbols = [ENTRY_POINT, &model.entry_point()];
    Ok(Linked { elf: link_shared(&objects(model, &tables), symbols, model.architecture(), soname, identity)?, weights })
}

/// A library of the model in `file`, which [`object`] made. `name` is the model's.
pub fn library_of_object(file: &Bytes, name: &str, architecture: Architecture) -> Result<Linked, LinkError> {
    // The name goes into a linker script.
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Err(LinkError::ForeignObject);
    }
    let mut builder = Builder::read(&file[..])?;
    let weights = WeightSection::take(&mut builder, file).ok_or(LinkError::ForeignObject)?;
    builder.sections.iter_mut().for_each(|section| section.sh_flags &= !u64::from(elf::SHF_EXCLUDE));
    let (mut object, mut identity) = (Vec::new(), Xxh3::new());
    builder.write(&mut object)?;
    identity.update(&object);
    let symbols = [&format!("{name}_model"), ENTRY_POINT];
    Ok(Linked { elf: link_shared(&[&object], symbols, architecture, name.as_ref(), identity)?, weights })
}

/// The objects define the first of the two symbols, and the second becomes another name for it.
fn link_shared(
    objects: &[&[u8]],
    [defined, alias]: [&str; 2],
    architecture: Architecture,
    soname: &OsStr,
    mut identity: Xxh3,
) -> Result<Vec<u8>, LinkError> {
    let exports = format!("{alias} = {defined}; VERSION {{ {{ global: {alias}; {defined}; local: *; }}; }}");
    let has_properties = architecture.control_flow_property().is_some();
    let layout: String = include_str!("shared.ld")
        .split_inclusive('\n')
        .filter(|line| has_properties || !line.contains("propert"))
        .collect();
    let others = [layout.as_bytes(), exports.as_bytes(), RuntimeFiles::of(architecture).libc];

    // lld's own hash would miss the weights, which it never sees.
    [soname.as_encoded_bytes()].into_iter().chain(others).for_each(|input| identity.update(input));
    let build_id = format!("--build-id=0x{:032x}", identity.digest128());

    // In one word, since lld takes a word that starts with `@` for a file of arguments.
    let soname = OsString::from_iter(["--soname=".as_ref(), soname]);
    let flags = ["-shared", "-zdefs", "-znow", "--hash-style=gnu", "--eh-frame-hdr", &build_id];
    let erratum = (architecture == Architecture::AArch64).then_some("--fix-cortex-a53-843419");
    let flags = flags.into_iter().chain(erratum).map(OsStr::new).chain([&*soname]);
    lld::link(&Vec::from_iter(flags), objects, &others)
}

/// An object whose global symbols start with the model's name, so that any number link into a program. A linker leaves
/// the metadata out of that program.
pub fn object(model: &CompiledModel, metadata: MetadataSection) -> Result<Linked, LinkError> {
    let (tables, weights) = tables::object(model, Some(metadata));
    let joined = lld::link(&["-r".as_ref()], &objects(model, &tables), &[])?;
    let mut builder = Builder::read(&*joined)?;
    export_only(&mut builder, model)?;
    for section in builder.sections.iter_mut().filter(|section| section.name.as_slice() == metadata.name.as_bytes()) {
        section.sh_flags |= u64::from(elf::SHF_EXCLUDE);
    }
    let mut elf = Vec::new();
    builder.write(&mut elf)?;
    Ok(Linked { elf, weights })
}

fn runtime(model: &CompiledModel) -> &'static [u8] {
    let files = RuntimeFiles::of(model.architecture());
    let builds = if model.freestanding { files.freestanding } else { files.linux };
    if model.varies() { builds.varying } else { builds.fixed }
}

fn objects<'a>(model: &'a CompiledModel, tables: &'a [u8]) -> Vec<&'a [u8]> {
    let kernels = model.variants.iter().flat_map(|variant| &variant.objects).map(Vec::as_slice);
    [runtime(model), tables].into_iter().chain(kernels).collect()
}

/// Renames the runtime's entry point, adds the model's own symbol, and makes every other definition local.
fn export_only(builder: &mut Builder, model: &CompiledModel) -> Result<(), LinkError> {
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
    Ok(())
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
