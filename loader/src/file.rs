//! Checks a shared library's file, without loading it.

use std::fs::File;
use std::io;
use std::path::Path;

use object::{Architecture, Object};

pub(crate) const ENTRY_POINT: &str = "tosa_aot_get_model";

/// Holds the compiler's report, as JSON. It is never loaded.
pub const REPORT_SECTION: &str = ".tosa_aot.report";

/// Looks into a shared library. One that is cut short is refused here, where the system's loader would die of SIGBUS.
pub fn examine<T>(path: &Path, look: impl FnOnce(&object::File) -> T) -> io::Result<T> {
    // SAFETY: the compiler replaces a library and never rewrites one, and the mapping ends with this function.
    let mapped = unsafe { memmap2::Mmap::map(&File::open(path)?) }?;
    let foreign = || unusable("it is not a shared library (.so) that tosa-aot made");
    if !mapped.starts_with(&object::elf::ELFMAG) {
        return Err(foreign());
    }
    let file = object::File::parse(&*mapped).map_err(|error| unusable(format!("it is damaged: {error}")))?;
    if !file.exports().is_ok_and(|exports| exports.iter().any(|export| export.name() == ENTRY_POINT.as_bytes())) {
        return Err(foreign());
    }
    Ok(look(&file))
}

pub(crate) fn check_runs_here(file: &object::File) -> io::Result<()> {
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
