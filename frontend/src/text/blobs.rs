//! Constants, which are nearly all of a file. They are decoded where they lie, and MLIR sees a placeholder.

use bytes::Bytes;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use tosa_aot_ir::Diagnostic;

use super::{Parser, numbers};
use crate::error::{Result, refuse};
use crate::tree::{Attribute, Type, elements};

/// A placeholder is `#blob<N>`, an attribute of this made-up dialect.
pub const DIALECT: &str = "blob";

#[derive(Default)]
pub struct Blobs {
    placeholders: Vec<Blob>,
    resources: FxHashMap<String, Bytes>,
}

enum Blob {
    Dense(Bytes),
    /// As text, since the type comes after it.
    Numbers(Bytes),
    Resource(String),
}

impl Blobs {
    /// The constant that a placeholder stands for.
    pub fn tensor(&self, placeholder: &str, ty: &Type) -> Result<Attribute> {
        match placeholder.parse().ok().and_then(|index: usize| self.placeholders.get(index)) {
            Some(Blob::Dense(data)) => elements::dense(ty, data.clone()),
            Some(Blob::Numbers(text)) => numbers::tensor(text, ty),
            Some(Blob::Resource(name)) => elements::resource(ty, name, self.resources.get(name).cloned()),
            None => refuse!("unknown attribute #{DIALECT}<{placeholder}>"),
        }
    }
}

impl Parser<'_> {
    /// A placeholder for `dense<...>` or `dense_resource<name>`, if either is next.
    pub(super) fn blob(&mut self) -> Result<Option<String>> {
        let blob = if self.eat("dense") {
            self.expect("<")?;
            let blob = if self.at("\"") { Blob::Dense(self.hexadecimal(0)?) } else { Blob::Numbers(self.numbers()) };
            self.expect(">")?;
            blob
        } else if self.eat("dense_resource") {
            self.expect("<")?;
            let name = self.resource_name()?;
            self.expect(">")?;
            Blob::Resource(name)
        } else if self.eat("opaque") {
            // How MLIR 13 to 15 print a constant that they elide.
            self.group()?;
            Blob::Resource("__elided__".to_owned())
        } else {
            return Ok(None);
        };
        if !self.at(":") {
            return Err(self.expected("`:` and the constant's type"));
        }
        self.blobs.placeholders.push(blob);
        Ok(Some(format!("#{DIALECT}<{}>", self.blobs.placeholders.len() - 1)))
    }

    /// Passes over the text up to a `>`.
    fn numbers(&mut self) -> Bytes {
        let start = self.rest();
        while !matches!(self.peek(), None | Some(b'>' | b'/')) {
            let rest = self.rest();
            self.advance(memchr::memchr3(b'>', b'/', b'\n', rest).unwrap_or(rest.len()));
        }
        self.source.bytes().slice_ref(&start[..start.len() - self.rest().len()])
    }

    /// `{-# dialect_resources: { builtin: { name: "0x..." } } #-}`
    pub(super) fn metadata(&mut self) -> Result<()> {
        self.list("{-#", "#-}", |parser| {
            parser.word()?;
            parser.expect(":")?;
            parser.list("{", "}", |parser| {
                let owner = parser.resource_name()?;
                parser.expect(":")?;
                parser.list("{", "}", |parser| parser.resource(owner == "builtin"))
            })
        })?;
        Ok(())
    }

    fn resource(&mut self, is_tensor: bool) -> Result<()> {
        /// A blob starts with the alignment that it wants.
        const HEADER_BYTES: usize = 4;
        let name = self.resource_name()?;
        self.expect(":")?;
        if is_tensor {
            let data = self.hexadecimal(HEADER_BYTES)?;
            self.blobs.resources.insert(name, data);
        } else {
            self.token()?;
        }
        Ok(())
    }

    fn resource_name(&mut self) -> Result<String> {
        Ok(self.text()?.trim_matches('"').to_owned())
    }

    /// Decodes `"0x..."`, less its first `skipped` bytes.
    fn hexadecimal(&mut self, skipped: usize) -> Result<Bytes> {
        const CHUNK_BYTES: usize = 1 << 17;
        let location = self.location();
        let malformed = || Diagnostic::new(location, "expected a string of pairs of hexadecimal digits, after `0x`");
        let digits = self.token()?.strip_prefix(b"\"0x").and_then(|rest| rest.get(2 * skipped..rest.len() - 1));
        let digits = digits.filter(|digits| digits.len() % 2 == 0).ok_or_else(malformed)?;
        let mut data = vec![0; digits.len() / 2];
        let chunks = data.par_chunks_mut(CHUNK_BYTES).zip(digits.par_chunks(2 * CHUNK_BYTES));
        chunks.try_for_each(|(data, digits)| faster_hex::hex_decode(digits, data)).map_err(|_| malformed())?;
        if digits.len() >= CHUNK_BYTES / 8 {
            tosa_aot_ir::mapped::release(digits);
        }
        Ok(data.into())
    }
}
