//! The pieces that a dialect's custom syntax is made of. Each is read from the source and returned as generic text.

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashMap;
use tosa_aot_ir::{Diagnostic, Location};

use super::blobs::Blobs;
use super::layers::Layers;
use super::{Argument, Cursor, Generic, Grammar, vhlo};
use crate::error::Result;
use crate::limits;
use crate::source::Source;

/// Dereferences to its [`Cursor`], for single tokens.
pub struct Parser<'a> {
    cursor: Cursor<'a>,
    pub(super) source: &'a Source,
    pub(super) grammar: &'a dyn Grammar,
    pub(super) blobs: Blobs,
    pub(super) layers: Layers<'a>,
    /// The text of each `#name` and `!name`, and how deep it nests.
    pub(super) aliases: FxHashMap<&'a [u8], (String, usize)>,
    /// The most results that each `%name` has stood for, if that is more than one.
    pub(super) result_counts: FxHashMap<String, u16>,
    /// What stands before the `=` of the operation at each place.
    pub(super) result_names: FxHashMap<Location, String>,
    pub(super) unsupported: Vec<(String, Location)>,
    /// Whether any of those is left out of the generic form.
    pub(super) has_gaps: bool,
    pub(super) operations: usize,
    /// Whether the syntax is one that only TOSA 1.0 and later are written in.
    pub is_tosa_1: bool,
    depth: usize,
    pub(super) deepest: usize,
    tokens: usize,
    copied: usize,
}

impl<'a> Deref for Parser<'a> {
    type Target = Cursor<'a>;

    fn deref(&self) -> &Self::Target {
        &self.cursor
    }
}

impl DerefMut for Parser<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.cursor
    }
}

impl<'a> Parser<'a> {
    pub(super) fn new(source: &'a Source, grammar: &'a dyn Grammar) -> Self {
        Self {
            cursor: Cursor::new(source.bytes()),
            source,
            grammar,
            blobs: Blobs::default(),
            layers: Layers::default(),
            aliases: FxHashMap::default(),
            result_counts: FxHashMap::default(),
            result_names: FxHashMap::default(),
            unsupported: Vec::new(),
            has_gaps: false,
            operations: 0,
            is_tosa_1: false,
            depth: 0,
            deepest: 0,
            tokens: 0,
            copied: 0,
        }
    }

    /// `open item, item close`, perhaps with no item.
    pub fn list<T>(&mut self, open: &str, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect(open)?;
        self.nested(|parser| {
            let mut items = Vec::new();
            while !parser.eat(close) {
                if !items.is_empty() && !parser.eat(",") {
                    return Err(parser.expected(&format!("`,` or `{close}`")));
                }
                parser.spend(0)?;
                items.push(item(parser)?);
            }
            Ok(items)
        })
    }

    /// `%name` or `%name#1`.
    pub fn value(&mut self) -> Result<String> {
        let location = self.location();
        if !self.at("%") {
            return Err(self.expected("a value"));
        }
        let value = self.text()?;
        // MLIR would make room for that many results before it looks for them.
        if let Some((name, number)) = value.split_once('#')
            && !number.parse().is_ok_and(|number: u16| number < self.result_counts.get(name).copied().unwrap_or(1))
        {
            return Err(Diagnostic::new(location, format!("`{name}` has no result {number}")));
        }
        Ok(value)
    }

    /// `%a, %b`, or nothing. A comma after the last is taken too.
    pub fn operands(&mut self, operation: &mut Generic) -> Result<()> {
        while self.at("%") && !self.at_results() {
            operation.operands.push(self.value()?);
            if !self.eat(",") {
                break;
            }
        }
        Ok(())
    }

    /// Whether the value that is next starts another operation.
    fn at_results(&self) -> bool {
        let mut ahead = self.cursor;
        ahead.token().is_ok() && ahead.at("=")
    }

    pub fn ty(&mut self) -> Result<String> {
        if self.at("(") {
            let (inputs, results) = self.nested(Self::function_type)?;
            Ok(format!("({}) -> ({})", inputs.join(", "), results.join(", ")))
        } else if self.at("!") || self.peek_word().is_some() {
            self.term()
        } else {
            Err(self.expected("a type"))
        }
    }

    /// `A, B`.
    pub fn types(&mut self) -> Result<Vec<String>> {
        let mut types = vec![self.ty()?];
        while self.eat(",") {
            types.push(self.ty()?);
        }
        Ok(types)
    }

    /// What follows an arrow: `A` or `(A, B)`.
    pub fn result_types(&mut self) -> Result<Vec<String>> {
        if self.at("(") { self.list("(", ")", Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    /// `(A, B) -> C`.
    pub fn function_type(&mut self) -> Result<(Vec<String>, Vec<String>)> {
        let inputs = self.list("(", ")", Self::ty)?;
        self.expect("->")?;
        Ok((inputs, self.result_types()?))
    }

    /// `: (A, B) -> C`, `: A, B -> C` or `: A, B`. In the last, the final type is also that of any further
    /// operands, and the results take their types from the end.
    pub fn signature(&mut self, operation: &mut Generic) -> Result<()> {
        self.expect(":")?;
        if self.at("(") {
            (operation.operand_types, operation.result_types) = self.function_type()?;
            return Ok(());
        }
        let mut types = self.types()?;
        operation.result_types = if self.eat("->") {
            self.result_types()?
        } else {
            types[types.len().saturating_sub(operation.result_count)..].to_vec()
        };
        let last = types[types.len() - 1].clone();
        self.spend(last.len() * operation.operands.len())?;
        types.resize(operation.operands.len(), last);
        operation.operand_types = types;
        Ok(())
    }

    /// `%a, %b {attributes} : signature`, where the attributes are optional, as is the signature of nothing.
    pub fn plain(&mut self, operation: &mut Generic) -> Result<()> {
        self.operands(operation)?;
        self.attributes(operation)?;
        let is_bare = operation.operands.is_empty() && !self.at(":");
        if is_bare { Ok(()) } else { self.signature(operation) }
    }

    /// `{attributes} dense<1> : A`, where the value's type is also that of the result.
    pub fn constant(&mut self, operation: &mut Generic, name: &str) -> Result<()> {
        self.attributes(operation)?;
        let value = self.untyped_attribute()?;
        if self.eat(":") {
            let ty = self.ty()?;
            operation.set(name, format!("{value} : {ty}"));
            operation.result_types = vec![ty];
        } else {
            // Only `true` and `false` are written without a type.
            operation.set(name, value);
            operation.result_types = vec!["i1".to_owned()];
        }
        Ok(())
    }

    /// `{name = value, ...}` or `<{...}>`, if either is next.
    pub fn attributes(&mut self, operation: &mut Generic) -> Result<()> {
        if self.eat("<") {
            operation.attributes.extend(self.dictionary()?);
            self.expect(">")?;
        }
        if self.at("{") {
            operation.attributes.extend(self.dictionary()?);
        }
        Ok(())
    }

    /// `{name = value, flag}`.
    pub fn dictionary(&mut self) -> Result<Vec<(String, String)>> {
        self.list("{", "}", |parser| {
            let name = if parser.at("\"") { parser.text()? } else { parser.word()?.to_owned() };
            Ok((name, if parser.eat("=") { parser.attribute()? } else { "unit".to_owned() }))
        })
    }

    /// An attribute, with its `: type` if one follows. A bare case of an enumeration becomes a string.
    pub fn attribute(&mut self) -> Result<String> {
        let value = self.untyped_attribute()?;
        Ok(if self.eat(":") { format!("{value} : {}", self.ty()?) } else { value })
    }

    /// An attribute where a colon after it belongs to the operation, as in `dim = 1 : tensor<4xi32>`.
    pub fn untyped_attribute(&mut self) -> Result<String> {
        if let Some(placeholder) = self.blob()? {
            return Ok(placeholder);
        }
        if let Some(held) = self.vhlo_attribute()? {
            return Ok(held);
        }
        match self.peek() {
            Some(b'[') => Ok(format!("[{}]", self.list("[", "]", Self::attribute)?.join(", "))),
            Some(b'{') => Ok(dictionary_text(&self.dictionary()?)),
            Some(b'(') => self.ty(),
            Some(b'A'..=b'Z') => Ok(format!("\"{}\"", self.word()?)),
            Some(b'@') => {
                let mut symbol = self.text()?;
                while self.eat("::") {
                    symbol = self.text()?;
                }
                Ok(symbol)
            }
            _ if self.at("array") => self.array(),
            _ if self.at("loc") => self.skip_location().map(|name| name.unwrap_or_else(|| "unit".to_owned())),
            Some(b'"' | b'#' | b'!' | b'-' | b'0'..=b'9' | b'a'..=b'z') => self.term(),
            _ => Err(self.expected("an attribute")),
        }
    }

    /// `array<i64: 1, 2>`, as the list that older releases write.
    fn array(&mut self) -> Result<String> {
        self.expect("array")?;
        self.expect("<")?;
        self.word()?;
        let items = if self.eat(">") { Vec::new() } else { self.list(":", ">", Self::text)? };
        Ok(format!("[{}]", items.join(", ")))
    }

    /// `%name: type`. A location after it is dropped.
    pub fn argument(&mut self) -> Result<Argument> {
        let name = self.value()?;
        self.expect(":")?;
        let ty = self.ty()?;
        self.skip_location()?;
        Ok((name, ty))
    }

    /// Drops `loc(...)` if it is next, and returns the name in it if that is all it holds.
    pub fn skip_location(&mut self) -> Result<Option<String>> {
        if !self.eat("loc") {
            return Ok(None);
        }
        self.expect("(")?;
        let mut ahead = self.cursor;
        let alone = if ahead.token().is_ok() && ahead.at(")") { Some(self.text()?) } else { None };
        // A stack trace nests once for each frame. Nothing of it is kept, so no limit applies.
        let mut depth = 1usize;
        while depth > 0 {
            match self.token()? {
                b"(" => depth += 1,
                b")" => depth -= 1,
                _ => {}
            }
        }
        Ok(alone.filter(|name| name.starts_with('"') && name.ends_with('"')))
    }

    /// A token, and the `<...>` that follows it if one does.
    pub fn term(&mut self) -> Result<String> {
        let head = self.text()?;
        Ok(if self.at("<") { head + &self.group()? } else { head })
    }

    /// From an opening bracket of any kind to the one that closes it.
    pub fn group(&mut self) -> Result<String> {
        let mut text = String::new();
        let outer = self.depth;
        loop {
            match self.peek() {
                Some(b'(' | b'[' | b'{' | b'<') => self.depth += 1,
                _ if self.depth == outer => return Err(self.expected("an opening bracket")),
                // The comparisons of an integer set are no brackets.
                Some(b'>') if self.at(">=") => {}
                Some(b')' | b']' | b'}' | b'>') => self.depth -= 1,
                None => return Err(self.expected("a closing bracket")),
                _ => {}
            }
            self.reach(self.depth)?;
            let before = self.rest().len();
            let length = self.copy_token(&mut text)?;
            if self.depth == outer {
                return Ok(text);
            }
            if before - self.rest().len() > length {
                text.push(' ');
            }
        }
    }

    /// Any one token, or the text that it is an alias of.
    pub fn text(&mut self) -> Result<String> {
        let mut text = String::new();
        self.copy_token(&mut text)?;
        Ok(text)
    }

    /// Returns the token's length in the source.
    fn copy_token(&mut self, text: &mut String) -> Result<usize> {
        let token = self.token()?;
        let (length, depth) = self.alias_of(token).map_or((token.len(), 0), |(text, depth)| (text.len(), *depth));
        self.spend(length)?;
        self.reach(self.depth + depth)?;
        match self.alias_of(token) {
            Some((expansion, _)) => text.push_str(expansion),
            None if let Some(plain) = vhlo::plain_type(token) => text.push_str(plain),
            None => text.push_str(&String::from_utf8_lossy(token)),
        }
        Ok(token.len())
    }

    fn alias_of(&self, token: &'a [u8]) -> Option<&(String, usize)> {
        if matches!(token[0], b'#' | b'!') { self.aliases.get(token) } else { None }
    }

    /// Counts a token, and its text, against the limits.
    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.tokens += 1;
        self.copied += bytes;
        let limit = if self.tokens > limits::TOKENS {
            format!("{} tokens", limits::TOKENS)
        } else if self.copied > limits::TEXT_BYTES {
            format!("{} MB", limits::TEXT_BYTES >> 20)
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(self.location(), format!("the text, less its constants, is over the limit of {limit}")))
    }

    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        self.reach(self.depth)?;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn reach(&mut self, depth: usize) -> Result<()> {
        self.deepest = self.deepest.max(depth);
        if depth > limits::NESTING {
            return Err(Diagnostic::new(self.location(), limits::too_deep("brackets")));
        }
        Ok(())
    }
}

pub fn dictionary_text(entries: &[(String, String)]) -> String {
    let entries: Vec<_> = entries.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    format!("{{{}}}", entries.join(", "))
}
