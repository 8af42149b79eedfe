//! What a dialect provides, and the lookup of an operation among several.

use tosa_aot_ir::graph::{ValueId, Variable};

use super::{Binding, FunctionContext, Node, OpContext};
use crate::error::Result;
use crate::options::InputType;
use crate::text::{CustomSyntax, Grammar};
use crate::tree::{Attribute, Operation};

pub struct Dialect {
    /// The `--input-type` that allows it. A dialect with none is allowed in every model.
    pub input_type: Option<InputType>,
    /// What the names of its operations have before the dot.
    pub prefixes: &'static [&'static str],
    /// Other spellings of operations in text, each with the operation's full name.
    pub aliases: &'static [(&'static str, &'static str)],
    /// The operations that end a block and give its results. They are never passed to `convert`.
    pub terminators: &'static [&'static str],
    /// An operation that stands for code outside the model, and the attributes that may name that code.
    /// It is refused by that name.
    pub external: Option<(&'static str, &'static [&'static str])>,
    /// Whether `convert` knows an operation, by its full name. All that it does not know are refused at once.
    pub supports: fn(&str) -> bool,
    /// `None` if the dialect is never written as text.
    pub syntax: Option<CustomSyntax>,
    /// What an operation outside any function declares. `None` if it may not stand there.
    pub declare: fn(&Operation) -> Result<Option<Declaration>>,
    pub convert: Convert,
    /// Whether an operation's attribute, or a field of one, may go unread. Any other that goes unread is refused.
    pub is_inert: fn(&Operation, &str, &Attribute) -> bool,
}

/// Emits graph operators for an operation. The caller adds the operation's name and place to a refusal.
pub enum Convert {
    /// Returns the parts of the results, which the caller checks against the declared types.
    Declared(fn(&mut OpContext) -> Result<Vec<ValueId>>),
    /// Returns each result with its type, for a format whose declared types are hints. Results past those that the
    /// operation has are dropped.
    Inferred(fn(&mut FunctionContext, Node) -> Result<Vec<Binding>>),
}

pub enum Declaration {
    /// Its regions hold more declarations.
    Module,
    Function,
    Variable(Variable),
    /// Nothing that changes what the model computes.
    Ignored,
}

/// The dialects that a model may mix.
#[derive(Clone, Copy)]
pub struct Dialects(pub &'static [&'static Dialect]);

impl Dialects {
    /// The dialect that can read an operation.
    pub fn supporting(self, operation: &str) -> Option<&'static Dialect> {
        let (prefix, _) = operation.split_once('.')?;
        let mut dialects = self.0.iter().copied().filter(|dialect| dialect.prefixes.contains(&prefix));
        dialects.find(|dialect| dialect.terminators.contains(&operation) || (dialect.supports)(operation))
    }

    pub fn is_terminator(self, operation: &str) -> bool {
        self.0.iter().any(|dialect| dialect.terminators.contains(&operation))
    }
}

impl Grammar for Dialects {
    fn full_name<'a>(&self, name: &'a str) -> &'a str {
        let mut aliases = self.0.iter().flat_map(|dialect| dialect.aliases);
        aliases.find(|(alias, _)| *alias == name).map_or(name, |(_, full_name)| full_name)
    }

    fn syntax(&self, operation: &str) -> Option<CustomSyntax> {
        self.supporting(operation)?.syntax
    }

    fn external_name<'a>(&self, operation: &str, attribute: &dyn Fn(&str) -> Option<&'a str>) -> Option<String> {
        let (_, keys) = self.0.iter().filter_map(|dialect| dialect.external).find(|&(name, _)| name == operation)?;
        let name = keys.iter().find_map(|key| attribute(key));
        Some(format!("{operation} {}", name.unwrap_or("with no name")))
    }
}
