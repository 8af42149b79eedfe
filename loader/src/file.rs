//! Checks a shared library's file, without loading it.

use std::fs::File;
use std::io;
use std::path::Path;

use object::{Architecture, BinaryFormat, Object, ObjectSection};

pub(crate) const ENTRY_POINT: &str = "tosa_aot_get_model";

/// Holds the compiler's report, as JSON. It is never loaded.
pub const REPORT_SECTION: &str = ".tosa_aot.report";
/// The same in the formats of Windows and macOS, whose names are short.
pub const SHORT_REPORT_SECTION: &str = ".tosaaot";

pub fn report<'a>(file: &object::File<'a>) -> Option<&'a [u8]> {
    [REPORT_SECTION, SHORT_REPORT_SECTION].iter().find_map(|name| file.section_by_name(name))?.data().ok()
}

/// Whether a file starts as ELF, Mach-O or a DLL does.
pub fn is_machine_code(start: &[u8]) -> bool {
    [&object::elf::ELFMAG, &object::macho::MH_MAGIC_64.to_le_bytes(), &b"MZ"[..]]
        .iter()
        .any(|magic| start.starts_with(magic))
}

/// Looks into a shared library. One that is cut short is refused here, where the system's loader would die of SIGBUS.
pub fn examine<T>(path: &Path, look: impl FnOnce(&object::File) -> T) -> io::Result<T> {
    // SAFETY: the compiler replaces a library and never rewrites one, and the mapping ends with this function.
    let mapped = unsafe { memmap2::Mmap::map(&File::open(path)?) }?;
    let foreign = || unusable("it is not a shared library (.so) that tosa-aot made");
    if !is_machine_code(&mapped) {
        return Err(foreign());
    }
    let file = object::File::parse(&*mapped).map_err(|error| unusable(format!("it is damaged: {error}")))?;
    let entry_point = format!("{}{ENTRY_POINT}", if file.format() == BinaryFormat::MachO { "_" } else { "" });
    if !file.exports().is_ok_and(|exports| exports.iter().any(|export| export.name() == entry_point.as_bytes())) {
        return Err(foreign());
    }
    Ok(look(&file))
}

pub(crate) fn check_runs_here(file: &object::File) -> io::Result<()> {
    // Those for musl and Android ask for `libc.so`, which with glibc is no library.
    let names = file.section_by_name(".dynstr").and_then(|section| section.data().ok()).unwrap_or_default();
    let needs_other_libc =
        cfg!(target_env = "gnu") && !names.is_empty() && !names.windows(9).any(|name| name == b"libc.so.6");
    if file.format() != BinaryFormat::Elf || needs_other_libc {
        return Err(unusable("it is for another system, and cannot run on this machine"));
    }
    match (file.architecture(), std::env::consts::ARCH) {
        (Architecture::X86_64, "x86_64") | (Architecture::Aarch64, "aarch64") | (Architecture::Riscv64, "riscv64") => {
            Ok(())
        }
        (other, _) => Err(unusable(format!("it is for {other:?}, and cannot run on this machine"))),
    }
}

pub(crate) fn unusable(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}
