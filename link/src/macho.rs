//! The dynamic libraries of macOS.

use std::ffi::OsStr;
use std::path::Path;

use tosa_aot_machine::{Architecture, OLDEST_MACOS};

use crate::lld::{self, Flavor};
use crate::{CompiledModel, ENTRY_POINT, LinkError};

/// A library that needs only libSystem. It is signed with no identity, without which Apple silicon would not load it.
pub fn library(model: &CompiledModel, objects: &[&[u8]], name: &OsStr, system: &[u8]) -> Result<Vec<u8>, LinkError> {
    let architecture = if model.platform().architecture == Architecture::AArch64 { "arm64" } else { "x86_64" };
    let (version, defined, alias) =
        (format!("{OLDEST_MACOS}.0"), format!("_{ENTRY_POINT}"), format!("_{}", model.entry_point()));
    let flags = [
        // `-S` leaves out the paths of the objects, which are those of descriptors.
        &["-dylib", "-adhoc_codesign", "-S", "-arch", architecture][..],
        &["-platform_version", "macos", &version, &version],
        &["-alias", &defined, &alias, "-exported_symbol", &defined, "-exported_symbol", &alias],
        // Room for `install_name_tool`, which bundlers run.
        &["-headerpad_max_install_names"],
    ];
    // lld takes a word that starts with `@` for a file of arguments, if there is such a file.
    let shadow = Path::new("rpath").join(name);
    if shadow.exists() {
        let cause = format!("the linker would take `{}` for the library's install name", shadow.display());
        return Err(LinkError::Unsupported(format!("{cause}: compile in another directory")));
    }
    let (path, install_name) = (Path::new(".").join(name), Path::new("@rpath").join(name));
    let names = ["-final_output".as_ref(), path.as_ref(), "-install_name".as_ref(), install_name.as_ref()];
    let flags = flags.concat().into_iter().map(OsStr::new).chain(names);
    lld::link(Flavor::MachO, &Vec::from_iter(flags), objects, &[system])
}
