//! Windows' DLLs and their import libraries.

use std::ffi::OsStr;
use std::io::{self, Cursor};

use ar_archive_writer::{COFFShortExport, MachineTypes, write_import_library};
use tosa_aot_machine::System;

use crate::lld::{self, Flavor};
use crate::{CompiledModel, ENTRY_POINT, LinkError};

/// A DLL that needs only `kernel32`. It has no code to run when it is loaded.
pub fn library(model: &CompiledModel, objects: &[&[u8]], name: &OsStr, kernel32: &[u8]) -> Result<Vec<u8>, LinkError> {
    let exports = [format!("-export:{ENTRY_POINT}"), format!("-export:{}={ENTRY_POINT}", model.entry_point())];
    let flags = [
        "-dll",
        "-machine:x64",
        "-noentry",
        "-nodefaultlib",
        "-noimplib",
        "-manifest:no",
        "-cetcompat",
        // A hash in place of the time.
        "-brepro",
        // Keeps line tables, if there are any, and the symbols that name kernels in a profile.
        "-debug:dwarf",
    ];
    let flags = flags.into_iter().chain(exports.iter().map(String::as_str)).map(OsStr::new);
    lld::link(Flavor::Coff { name }, &Vec::from_iter(flags), objects, &[kernel32])
}

/// What a program is linked with, to call the DLL of that name.
pub fn import_library(model: &CompiledModel, dll: &str) -> io::Result<Vec<u8>> {
    let exports = [model.entry_point(), ENTRY_POINT.into()].map(|name| COFFShortExport {
        name,
        ext_name: None,
        symbol_name: None,
        import_name: None,
        export_as: None,
        ordinal: 0,
        noname: false,
        data: false,
        private: false,
        constant: false,
    });
    let (mut library, is_mingw) = (Cursor::new(Vec::new()), model.platform().system == System::WindowsGnu);
    write_import_library(&mut library, dll, &exports, MachineTypes::AMD64, is_mingw, false, &[])?;
    Ok(library.into_inner())
}
