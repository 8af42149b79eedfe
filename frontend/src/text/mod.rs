//! MLIR's text, of any release. It is rewritten to the generic form, which MLIR parses with no dialect loaded.

mod blobs;
mod cursor;
mod generic;
mod import;
mod numbers;
mod parser;
mod rewrite;
mod structured;

pub use cursor::Cursor;
pub use generic::{Argument, Generic};
pub use parser::{Parser, dictionary_text};
pub use structured::dialect_attribute;
use tosa_aot_ir::Diagnostic;

use crate::tree::File;
use crate::{Source, unsupported};

pub fn read(source: &Source) -> Result<File, Vec<Diagnostic>> {
    let mut parser = Parser::new(source);
    let generic = parser.file();
    // An unknown operation may be why the rest could not be read.
    unsupported::refuse(parser.unsupported.iter().map(|(name, location)| (name.as_str(), *location)))?;
    let operations = generic.and_then(|text| import::parse(&text, &parser.blobs)).map_err(|error| vec![error])?;
    Ok(File { operations, is_tosa_1: parser.is_tosa_1 })
}
