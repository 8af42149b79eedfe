//! Joins kernels, tables, the runtime and the weights into a shared library, an object or an archive.
//!
//! ```text
//! CompiledModel ─┬─ kernels' objects ───────────────┐
//!                ├─ programs ─▶ tables ─▶ an object ├─▶ lld ─▶ Linked ─▶ file
//!                │              the runtime's object┘                     ▲
//!                └─ weights ──────────────────────────────────────────────┘
//! ```
//!
//! That is so for ELF. In COFF and Mach-O, the weights are one more object, and an archive holds the objects unjoined.

mod archive;
mod coff;
mod data;
mod descriptor;
mod elf;
mod lld;
mod macho;
mod model;
mod objcopy;
mod runtime;
mod sharing;
mod sizes;
mod steps;
mod tables;
mod vulkan;
mod weights;

use std::ffi::OsStr;
use std::io::{self, Seek, Write};

use tosa_aot_machine::ObjectFormat;

pub use crate::coff::import_library;
use crate::data::Kept;
pub use crate::elf::library_of_object;
pub use crate::model::{Code, CompiledModel, ContextSizes, Variant};
use crate::runtime::RuntimeFiles;
use crate::weights::WeightSection;

/// What the runtime calls its entry point. Every shared library exports it.
pub const ENTRY_POINT: &str = "tosa_aot_get_model";

/// Why a model was not linked. All but the first two are bugs of the compiler, if it has just made the model.
#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    /// The system refused the memory, descriptors or thread that lld is run with.
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{0}")]
    Unsupported(String),
    /// What lld or objcopy printed.
    #[error("{0}")]
    Tool(String),
    #[error(transparent)]
    UnreadableObject(#[from] object::Error),
    #[error(transparent)]
    MalformedObject(#[from] object::build::Error),
    #[error("the freestanding code needs `{0}`")]
    UndefinedSymbol(String),
    #[error("the object is not as tosa-aot wrote it")]
    ForeignObject,
}

/// Bytes that tools can find in a file, and that its code never reads.
#[derive(Clone, Copy)]
pub struct MetadataSection<'a> {
    pub name: &'a str,
    pub contents: &'a [u8],
}

/// A file that is ready to be written.
pub struct Linked(Contents);

enum Contents {
    /// It lacks only its weights.
    Elf(Vec<u8>, WeightSection),
    /// An archive of such an object, which has this name.
    ElfArchive(Vec<u8>, WeightSection, String),
    Whole(Vec<u8>),
}

/// A library that needs only the system's, and exports only its two entry points. `name` is that of its file.
pub fn shared_library(model: &CompiledModel, name: &OsStr, metadata: MetadataSection) -> Result<Linked, LinkError> {
    let (platform, (tables, weights)) = (model.platform(), tables::object(model, Some((metadata, Kept::Yes))));
    let objects = objects(model, &tables);
    let library = match platform.format() {
        ObjectFormat::Elf => return Ok(Linked(Contents::Elf(elf::library(model, &objects, name)?, weights))),
        ObjectFormat::MachO => macho::library,
        ObjectFormat::Coff => coff::library,
    };
    let weights = weights.object(platform, weights::SYMBOL)?;
    let objects = [&objects[..], &[&weights]].concat();
    Ok(Linked(Contents::Whole(library(model, &objects, name, runtime::system_library(platform))?)))
}

/// An ELF object whose global symbols start with the model's name, so that any number link into a program. A linker
/// leaves the metadata out of that program.
pub fn object(model: &CompiledModel, metadata: MetadataSection) -> Result<Linked, LinkError> {
    let (tables, weights) = tables::object(model, Some((metadata, Kept::No)));
    Ok(Linked(Contents::Elf(elf::object(model, &objects(model, &tables), metadata.name)?, weights)))
}

/// An archive in any format, which links as an [`object`] does.
pub fn static_library(model: &CompiledModel, metadata: MetadataSection) -> Result<Linked, LinkError> {
    let (tables, weights) = tables::object(model, Some((metadata, Kept::No)));
    let objects = objects(model, &tables);
    Ok(Linked(match model.platform().format() {
        ObjectFormat::Elf => {
            Contents::ElfArchive(elf::object(model, &objects, metadata.name)?, weights, model.name.clone())
        }
        ObjectFormat::MachO | ObjectFormat::Coff => Contents::Whole(archive::of_several(model, &objects, &weights)?),
    }))
}

fn runtime(model: &CompiledModel) -> &'static [u8] {
    let files = RuntimeFiles::of(model.platform());
    if let Code::Vulkan { .. } = model.code {
        return files.vulkan.expect("a platform that has Vulkan");
    }
    let builds = if model.freestanding { &files.freestanding } else { &files.hosted };
    match model.sizes().max_threads {
        _ if model.varies() => builds.varying,
        1 => builds.serial,
        _ => builds.fixed,
    }
}

fn objects<'a>(model: &'a CompiledModel, tables: &'a [u8]) -> Vec<&'a [u8]> {
    let kernels = model.cpu_variants().iter().flat_map(|variant| &variant.objects).map(Vec::as_slice);
    [runtime(model), tables].into_iter().chain(kernels).collect()
}

impl Linked {
    pub fn write(self, out: &mut (impl Write + Seek)) -> io::Result<()> {
        match self.0 {
            Contents::Elf(elf, weights) => weights.splice(elf, out),
            Contents::ElfArchive(elf, weights, name) => {
                let mut object = tempfile::tempfile()?;
                weights.splice(elf, &mut object)?;
                // SAFETY: the file has no name, so nothing else can change it.
                let object = unsafe { memmap2::Mmap::map(&object) }?;
                archive::write(ObjectFormat::Elf, &name, &[object], out)
            }
            Contents::Whole(file) => out.write_all(&file),
        }
    }
}
