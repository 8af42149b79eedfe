//! The tokens of MLIR's text, taken on demand.

use std::str::FromStr;

use tosa_aot_ir::{Diagnostic, Location};

use crate::error::Result;

/// A position in text. Copy it to look ahead.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a [u8],
    /// Always at the start of a token, or at the end.
    position: usize,
    line: u32,
    line_start: usize,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let mut cursor = Self { text, position: 0, line: 1, line_start: 0 };
        cursor.advance(0);
        cursor
    }

    pub fn location(&self) -> Location {
        let column = (self.position - self.line_start + 1).try_into().unwrap_or(u32::MAX);
        Location { line: self.line, column, ..Location::default() }
    }

    /// The text from the next token on.
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.position..]
    }

    /// The first byte of the next token.
    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    /// Takes `length` bytes that hold no line ending, and skips the spaces and comments after them.
    pub fn advance(&mut self, length: usize) -> &'a [u8] {
        let taken = &self.rest()[..length];
        self.position += length;
        loop {
            match self.rest() {
                [b'\n', ..] => {
                    self.position += 1;
                    (self.line, self.line_start) = (self.line.saturating_add(1), self.position);
                }
                [b' ' | b'\t' | b'\r', ..] => self.position += 1,
                rest @ [b'/', b'/', ..] => self.position += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                _ => return taken,
            }
        }
    }

    /// Whether the next token is this punctuation or this whole word.
    pub fn at(&self, token: &str) -> bool {
        let Some(after) = self.rest().strip_prefix(token.as_bytes()) else { return false };
        !(token.bytes().all(is_word_byte) && after.first().copied().is_some_and(is_word_byte))
    }

    /// Takes the token if it is next.
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.at(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// A refusal at the next token.
    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.token_length().unwrap_or(1) {
            0 => "the end of the file".to_owned(),
            length => format!("`{}`", self.rest()[..length.min(40)].escape_ascii()),
        };
        Diagnostic::new(self.location(), format!("expected {what}, found {found}"))
    }

    /// The next token if it is a bare identifier, such as `dims` or `tosa.add`.
    pub fn peek_word(&self) -> Option<&'a str> {
        self.peek().filter(|&first| first.is_ascii_alphabetic() || first == b'_')?;
        std::str::from_utf8(&self.rest()[..self.run(0, is_word_byte)]).ok()
    }

    pub fn word(&mut self) -> Result<&'a str> {
        let word = self.peek_word().ok_or_else(|| self.expected("a name"))?;
        self.advance(word.len());
        Ok(word)
    }

    /// A decimal integer, with its sign.
    pub fn integer<T: FromStr>(&mut self) -> Result<T> {
        let length = self.run(usize::from(self.at("-")), |byte| byte.is_ascii_digit());
        let value = std::str::from_utf8(&self.rest()[..length]).ok().and_then(|digits| digits.parse().ok());
        let value = value.ok_or_else(|| self.expected("an integer"))?;
        self.advance(length);
        Ok(value)
    }

    /// Takes any one token.
    pub fn token(&mut self) -> Result<&'a [u8]> {
        match self.token_length()? {
            0 => Err(self.expected("more")),
            length => Ok(self.advance(length)),
        }
    }

    fn token_length(&self) -> Result<usize> {
        Ok(match self.rest() {
            [] => 0,
            [b'"', ..] => self.string_end(1)?,
            [b'@', b'"', ..] => self.string_end(2)?,
            [b'-', b'>', ..] => 2,
            [b'%' | b'^', ..] => self.run(1, |byte| is_word_byte(byte) || matches!(byte, b'-' | b'#')),
            [b'#' | b'!' | b'@', ..] => self.run(1, is_word_byte),
            [b'-', b'0'..=b'9', ..] | [b'0'..=b'9', ..] => match self.rest().split_at(self.run(1, is_word_byte)) {
                ([.., b'e' | b'E'], [b'+' | b'-', b'0'..=b'9', ..]) => {
                    self.run(self.run(1, is_word_byte) + 1, is_word_byte)
                }
                (number, _) => number.len(),
            },
            _ => self.run(0, is_word_byte).max(1),
        })
    }

    /// Where the bytes that `belongs` accepts end, looking from `start`.
    fn run(&self, start: usize, belongs: impl Fn(u8) -> bool) -> usize {
        start + self.rest()[start..].iter().take_while(|&&byte| belongs(byte)).count()
    }

    fn string_end(&self, mut from: usize) -> Result<usize> {
        let rest = self.rest();
        loop {
            let found = rest.get(from..).and_then(|tail| memchr::memchr3(b'"', b'\\', b'\n', tail));
            let ending = match found.map(|offset| (from + offset, rest[from + offset])) {
                Some((at, b'"')) => return Ok(at + 1),
                Some((at, b'\\')) if rest.get(at + 1) != Some(&b'\n') => {
                    from = at + 2;
                    continue;
                }
                Some(_) => "line",
                None => "file",
            };
            return Err(Diagnostic::new(self.location(), format!("the end of the {ending} comes inside this string")));
        }
    }
}
