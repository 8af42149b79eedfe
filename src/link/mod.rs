//! Joins kernels, tables, the runtime and the weights into a shared library, an object or an archive.

mod data;
mod lld;
pub mod steps;
mod tables;
mod weights;

use std::io::{self, Seek, Write};

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use object::build::elf::Builder;
use object::elf;
use tosa_aot_machine::Architecture;

use self::data::Data;
use self::weights::Weights;
use crate::{Artifact, Error};

/// What the runtime calls its entry point.
pub const ENTRY_POINT: &str = "tosa_aot_get_model";

/// An ELF file that lacks only its weights.
pub struct Linked {
    elf: Vec<u8>,
    weights: Weights,
}

/// What the build script made for an architecture.
struct Runtime {
    linux: &'static [u8],
    freestanding: &'static [u8],
    libc: &'static [u8],
}

impl Runtime {
    fn of(architecture: Architecture) -> Self {
        macro_rules! built {
            ($name:literal) => {
                Self {
                    linux: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, "-linux.o")),
                    freestanding: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, "-freestanding.o")),
                    libc: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, "-libc.so")),
                }
            };
        }
        match architecture {
            Architecture::X86_64 => built!("x86_64"),
            Architecture::AArch64 => built!("aarch64"),
            Architecture::RiscV64 => built!("riscv64"),
        }
    }
}

pub fn elf_architecture(architecture: Architecture) -> object::Architecture {
    match architecture {
        Architecture::X86_64 => object::Architecture::X86_64,
        Architecture::AArch64 => object::Architecture::Aarch64,
        Architecture::RiscV64 => object::Architecture::Riscv64,
    }
}

/// A library that needs only libc, and exports only its two entry points.
pub fn shared_library(artifact: &Artifact) -> Result<Linked, Error> {
    let entry = artifact.entry_point();
    let exports = format!("{entry} = {ENTRY_POINT}; VERSION {{ {{ global: {entry}; {ENTRY_POINT}; local: *; }}; }}");
    let report = serde_json::to_vec(&artifact.report()).expect("a report is plain data");
    let flags = ["-shared", "-zdefs", "-znow", "--hash-style=gnu", "--eh-frame-hdr"];
    let libc = Runtime::of(artifact.architecture()).libc;
    link(artifact, &report, &flags, &[include_bytes!("shared.ld"), exports.as_bytes(), libc])
}

/// An object whose one global symbol is the model's own entry point, so that any number link into a program.
pub fn object(artifact: &Artifact) -> Result<Linked, Error> {
    let Linked { elf, weights } = link(artifact, &[], &["-r"], &[])?;
    let elf = export_only(&elf, artifact).map_err(|error| Error::Internal(error.to_string()))?;
    Ok(Linked { elf, weights })
}

fn link(artifact: &Artifact, report: &[u8], flags: &[&str], others: &[&[u8]]) -> Result<Linked, Error> {
    let (mut data, mut weights) = (Data::default(), Weights::default());
    let tables = tables::encode(artifact, &mut data, &mut weights);
    let tables = data.into_object(tables, &weights, report, artifact.architecture());
    let runtime = Runtime::of(artifact.architecture());
    let mut objects = vec![if artifact.freestanding { runtime.freestanding } else { runtime.linux }, &tables];
    objects.extend(artifact.variants.iter().flat_map(|variant| &variant.objects).map(Vec::as_slice));
    Ok(Linked { elf: lld::link(flags, &objects, others)?, weights })
}

/// Renames the runtime's entry point, and makes every other definition local.
fn export_only(object: &[u8], artifact: &Artifact) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let mut builder = Builder::read(object)?;
    for symbol in builder.symbols.iter_mut().filter(|symbol| symbol.st_bind() != elf::STB_LOCAL) {
        if symbol.section.is_none() {
            if artifact.freestanding {
                return Err(format!("the freestanding code needs `{}`", symbol.name).into());
            }
        } else if symbol.name.as_slice() == ENTRY_POINT.as_bytes() {
            symbol.name = artifact.entry_point().into_bytes().into();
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
