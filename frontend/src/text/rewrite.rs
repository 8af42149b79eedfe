//! Rewrites a file into MLIR's generic form, which no release has changed.
//!
//! ```text
//! %1 = tosa.reverse %0 axis(1) : (A) -> A      becomes      %1 = "tosa.reverse"(%0) {axis = 1} : (A) -> (A)
//! ```

use std::fmt::Write;

use tosa_aot_ir::Diagnostic;

use super::{Argument, Generic, Parser, vhlo};
use crate::error::Result;
use crate::limits;
use crate::vhlo::Versioned;

impl Parser<'_> {
    pub(super) fn file(&mut self) -> Result<String> {
        let mut text = String::new();
        while let Some(first) = self.peek() {
            match first {
                b'#' | b'!' => self.alias()?,
                b'{' => self.metadata()?,
                _ => self.operation(&mut text)?,
            }
        }
        Ok(text)
    }

    fn alias(&mut self) -> Result<()> {
        let name = self.token()?;
        self.expect("=")?;
        // MLIR 13 and 14 put this word before a type.
        self.eat("type");
        self.deepest = 0;
        let definition = **self;
        self.layers.note_alias(name, definition);
        let text = self.attribute()?;
        self.aliases.insert(name, (text, self.deepest));
        Ok(())
    }

    /// `{ operations }`. Unless the block has a label that declares its arguments, they are those given.
    pub fn region(&mut self, arguments: &[Argument]) -> Result<String> {
        self.expect("{")?;
        self.nested(|parser| {
            let mut declared = None;
            if parser.at("^") {
                parser.token()?;
                if parser.at("(") {
                    declared = Some(parser.list("(", ")", Self::argument)?);
                }
                parser.expect(":")?;
            }
            let mut body = String::new();
            while !parser.eat("}") {
                if parser.at("^") {
                    return Err(Diagnostic::new(parser.location(), "a region of several blocks is not supported"));
                }
                parser.operation(&mut body)?;
            }
            Ok(Generic::region(declared.as_deref().unwrap_or(arguments), body))
        })
    }

    fn operation(&mut self, text: &mut String) -> Result<()> {
        self.operations += 1;
        if self.operations > limits::OPERATORS {
            return Err(Diagnostic::new(self.location(), limits::too_many_operators()));
        }
        let mut operation = Generic::default();
        self.results(&mut operation)?;
        operation.location = self.location();
        let is_generic = self.at("\"");
        let name = if is_generic {
            self.text()?
        } else {
            self.word().map_err(|_| self.expected("an MLIR operation"))?.to_owned()
        };
        operation.name = self.grammar.full_name(name.trim_matches('"')).to_owned();
        let versioned = Versioned::find(&operation.name);
        let syntax = self.grammar.syntax(versioned.as_ref().map_or(&operation.name, |versioned| &versioned.name));
        if is_generic {
            self.generic(&mut operation)?;
        } else if operation.name == "vhlo.func_v1" {
            vhlo::function(self, &mut operation)?;
        } else if let (Some(read), None) = (syntax, &versioned) {
            read(self, &mut operation)?;
        } else if operation.name.contains('.') && syntax.is_none() {
            self.skip_unknown(operation.location.line)?;
        } else {
            return Err(Diagnostic::new(operation.location, format!("expected an MLIR operation, found `{name}`")));
        }
        let rest = **self;
        self.layers.note_operation(operation.location, rest);
        self.skip_location()?;
        if operation.attributes.len() > limits::ATTRIBUTES {
            return Err(Diagnostic::new(operation.location, limits::too_many_attributes()));
        }
        let string = |key: &str| operation.attributes.iter().find(|it| it.0 == key).map(|it| it.1.trim_matches('"'));
        let external = self.grammar.external_name(&operation.name, &string);
        let is_unsupported = syntax.is_none() || external.is_some();
        let is_readable = (is_generic || syntax.is_some()) && !operation.name.starts_with("vhlo.");
        if is_unsupported {
            let name = external.or(versioned.map(|it| it.name)).unwrap_or_else(|| operation.name.clone());
            self.unsupported.push((name, operation.location));
        }
        if is_unsupported && !is_readable {
            self.has_gaps = true;
        } else {
            write!(text, "{operation}").expect("a string can be written to");
            self.result_names.insert(operation.location, operation.results);
        }
        Ok(())
    }

    /// `%a, %b:2 =`, if that is next.
    fn results(&mut self, operation: &mut Generic) -> Result<()> {
        while self.at("%") {
            let name = self.value()?;
            let count: u16 = if self.eat(":") { self.integer()? } else { 1 };
            operation.result_count += usize::from(count);
            operation.results += &format!("{name}:{count}");
            if count > 1 {
                let most = self.result_counts.entry(name).or_default();
                *most = count.max(*most);
            }
            if !self.eat(",") {
                return self.expect("=");
            }
            operation.results += ", ";
        }
        Ok(())
    }

    /// `(operands) <{properties}> (regions) {attributes} : signature`, of which all but the ends are optional.
    pub fn generic(&mut self, operation: &mut Generic) -> Result<()> {
        operation.operands = self.list("(", ")", Self::value)?;
        self.attributes(operation)?;
        if self.at("(") {
            operation.regions = self.list("(", ")", |parser| parser.region(&[]))?;
        }
        self.attributes(operation)?;
        self.signature(operation)
    }

    /// Passes over syntax that is not known, to the end of the line on which its brackets close.
    fn skip_unknown(&mut self, mut line: u32) -> Result<()> {
        let mut depth = 0usize;
        while let Some(first) = self.peek().filter(|_| depth > 0 || self.location().line == line) {
            match first {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' if depth == 0 => break,
                b')' | b']' | b'}' => depth -= 1,
                _ => {}
            }
            line = self.location().line;
            self.token()?;
        }
        Ok(())
    }
}
