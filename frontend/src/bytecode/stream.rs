//! The primitives of MLIR's bytecode. Every read is checked.

use bytes::Bytes;
use tosa_aot_ir::Diagnostic;

use crate::error::{Result, refusal};

/// What is left of a part of a file.
#[derive(Clone, Copy)]
pub struct Stream<'a> {
    file: &'a Bytes,
    rest: &'a [u8],
}

pub fn damaged(why: impl std::fmt::Display) -> Diagnostic {
    refusal(format!("the bytecode is damaged: {why}"))
}

/// The entry of a table that the file refers to.
pub fn entry<'a, T>(table: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    table.get(index).ok_or_else(|| damaged(format!("there is no {what} {index}")))
}

impl<'a> Stream<'a> {
    pub fn new(file: &'a Bytes) -> Self {
        Self { file, rest: file }
    }

    pub fn len(&self) -> usize {
        self.rest.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// What is left, shared with the file.
    pub fn bytes(&self) -> Bytes {
        self.file.slice_ref(self.rest)
    }

    /// What is left up to a NUL, as text.
    pub fn text(&self) -> std::borrow::Cow<'a, str> {
        String::from_utf8_lossy(self.rest.strip_suffix(&[0]).unwrap_or(self.rest))
    }

    pub fn take(&mut self, length: usize) -> Result<Self> {
        let truncated =
            || refusal("the bytecode is truncated or damaged: a part runs past the end of its section or file");
        let (taken, rest) = self.rest.split_at_checked(length).ok_or_else(truncated)?;
        self.rest = rest;
        Ok(Self { rest: taken, ..*self })
    }

    pub fn take_terminated(&mut self) -> Result<Self> {
        self.take(memchr::memchr(0, self.rest).unwrap_or(self.len()) + 1)
    }

    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?.rest[0])
    }

    /// A little-endian integer of up to 8 bytes.
    pub fn fixed(&mut self, length: usize) -> Result<u64> {
        Ok(self.take(length)?.rest.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    /// An integer whose first byte has a low zero for each byte that follows.
    pub fn unsigned(&mut self) -> Result<u64> {
        let first = self.byte()?;
        let more = first.trailing_zeros() as usize;
        let high = self.fixed(more)?;
        Ok(if more == 8 { high } else { (high << 8 | u64::from(first)) >> (more + 1) })
    }

    pub fn signed(&mut self) -> Result<i64> {
        self.unsigned().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    pub fn index(&mut self) -> Result<usize> {
        self.unsigned().map(|value| value as usize)
    }

    /// An index and the flag in its low bit. Files that are older than the flag have only the index.
    pub fn flagged(&mut self, has_flag: bool) -> Result<(usize, Option<bool>)> {
        self.index().map(|value| if has_flag { (value >> 1, Some(value & 1 == 1)) } else { (value, None) })
    }

    /// A count, and then that many items. Each must take a byte at least.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.index()?).map(|_| item(self)).collect()
    }

    /// A length, and then that many bytes.
    pub fn blob(&mut self) -> Result<Self> {
        let length = self.index()?;
        self.take(length)
    }

    /// A section's number and its contents.
    pub fn section(&mut self) -> Result<(u8, Self)> {
        const IS_ALIGNED: u8 = 0x80;
        let (kind, length) = (self.byte()?, self.index()?);
        if kind & IS_ALIGNED != 0 {
            let alignment = self.index()?;
            self.align(alignment)?;
        }
        Ok((kind & !IS_ALIGNED, self.take(length)?))
    }

    pub fn align(&mut self, alignment: usize) -> Result<()> {
        let position = self.rest.as_ptr().addr() - self.file.as_ptr().addr();
        let aligned =
            position.checked_next_multiple_of(alignment).ok_or_else(|| damaged("an alignment is out of range"))?;
        self.take(aligned - position).map(drop)
    }
}
