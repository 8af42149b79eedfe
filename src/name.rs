//! The name of a model, which starts its exported symbols and macros.

use std::path::Path;

use crate::Error;

/// The name that a file suggests: its stem, less `lib`, made a C identifier.
pub fn default_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = sanitize(stem.strip_prefix("lib").filter(|rest| !rest.is_empty()).unwrap_or(&stem));
    if check(&name).is_ok() { name } else { format!("_{name}") }
}

/// Puts `_` for each character that a C identifier cannot hold.
pub fn sanitize(text: &str) -> String {
    text.replace(|character: char| !character.is_ascii_alphanumeric(), "_")
}

pub fn check(name: &str) -> Result<(), Error> {
    if name.is_empty() || name.starts_with(|first: char| first.is_ascii_digit()) || sanitize(name) != name {
        return Err(Error::Usage(format!("the name {name:?} is not a C identifier")));
    }
    if name.to_ascii_lowercase().starts_with("tosa_aot") {
        return Err(Error::Usage(format!("the name {name:?} starts with `tosa_aot`, which the ABI keeps for itself")));
    }
    Ok(())
}
