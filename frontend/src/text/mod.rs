//! MLIR's text, of any release. It is rewritten to the generic form, which MLIR parses with no dialect loaded.

mod blobs;
mod cursor;
mod generic;
mod import;
mod layers;
mod numbers;
mod parser;
mod rewrite;
mod structured;
mod vhlo;

use std::rc::Rc;

pub use cursor::Cursor;
pub use generic::{Argument, Generic};
pub use parser::{Parser, dictionary_text};
use rustc_hash::FxHashMap;
pub use structured::dialect_attribute;
use tosa_aot_ir::Diagnostic;

use crate::error::Result;
use crate::source::Source;
use crate::tree::File;
use crate::unsupported;

/// Reads the custom syntax of an operation, from just after its name.
pub type CustomSyntax = fn(&mut Parser, &mut Generic) -> Result<()>;

/// What a reader of MLIR needs to know of the dialects.
pub trait Grammar {
    /// The name that an operation has today, with its dialect.
    fn full_name<'a>(&self, name: &'a str) -> &'a str;

    /// `None` if the operation is not supported.
    fn syntax(&self, operation: &str) -> Option<CustomSyntax>;

    /// If the operation stands for code outside the model, what to call it in its refusal.
    fn external_name<'a>(&self, operation: &str, attribute: &dyn Fn(&str) -> Option<&'a str>) -> Option<String>;

    fn supports(&self, operation: &str) -> bool {
        self.syntax(operation).is_some()
    }
}

pub fn read(source: &Source, grammar: &dyn Grammar) -> Result<File, Vec<Diagnostic>> {
    let mut parser = Parser::new(source, grammar);
    let generic = parser.file();
    // Other unsupported operations are left for conversion to refuse, since `--outputs` may drop them.
    if parser.has_gaps {
        unsupported::refuse(&parser.unsupported)?;
    }
    // An unknown operation may be why the rest could not be read.
    let reasons = |error| unsupported::refuse(&parser.unsupported).err().unwrap_or(vec![error]);
    let operations = generic.and_then(|text| import::parse(&text, &parser.blobs, &parser.layers)).map_err(reasons)?;
    let mut names = FxHashMap::default();
    operations[0].walk(&mut |operation| {
        let written = parser.result_names.get(&operation.location).map_or("", String::as_str);
        names.extend(operation.results.iter().map(|&(value, _)| value).zip(each_name(written)));
    });
    Ok(File { operations, is_tosa_1: parser.is_tosa_1, names, ..File::default() })
}

/// `%a`, `%b#0` and `%b#1`, from `%a:1, %b:2`.
fn each_name(written: &str) -> impl Iterator<Item = Rc<str>> {
    written.split(", ").filter_map(|group| group.rsplit_once(':')).flat_map(|(name, count)| {
        let count = count.parse().unwrap_or(0);
        (0..count).map(move |index| if count == 1 { name.into() } else { format!("{name}#{index}").into() })
    })
}
