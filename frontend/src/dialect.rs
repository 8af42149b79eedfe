//! The registry of dialects.

use tosa_aot_ir::graph::ValueId;

use crate::convert::Context;
use crate::error::Result;
use crate::text::{Generic, Parser};
use crate::tree::Operation;

/// Every dialect that is read. A function may mix them.
const DIALECTS: &[&Dialect] = &[&crate::builtin::DIALECT, &crate::tosa::DIALECT, &crate::stablehlo::DIALECT];

pub struct Dialect {
    /// What `--input-type` calls it. A dialect with no name is allowed in every model.
    pub name: Option<&'static str>,
    /// What the names of its operations have before the dot.
    pub prefixes: &'static [&'static str],
    /// The operations that end a block and give its results. They are never passed to `convert`.
    pub terminators: &'static [&'static str],
    /// Whether `convert` knows an operation, by its full name. All that it does not know are refused at once.
    pub supports: fn(&str) -> bool,
    /// Reads the custom syntax of a supported operation or a terminator, from just after its name.
    pub syntax: fn(&mut Parser, &mut Generic) -> Result<()>,
    /// Emits graph operators for an operation, given its operands, and returns its results.
    /// The caller checks them against the declared types, and adds the operation's name and place to a refusal.
    pub convert: fn(&mut Context, &Operation, &[ValueId]) -> Result<Vec<ValueId>>,
}

/// The names that [`Options::input_type`](crate::Options::input_type) may have.
pub fn input_types() -> impl Iterator<Item = &'static str> {
    DIALECTS.iter().filter_map(|dialect| dialect.name)
}

/// The dialect that can read an operation.
pub fn supporting(operation: &str) -> Option<&'static Dialect> {
    let (prefix, _) = operation.split_once('.')?;
    let dialect = DIALECTS.iter().find(|dialect| dialect.prefixes.contains(&prefix))?;
    (dialect.terminators.contains(&operation) || (dialect.supports)(operation)).then_some(dialect)
}

pub fn is_terminator(operation: &str) -> bool {
    DIALECTS.iter().any(|dialect| dialect.terminators.contains(&operation))
}
