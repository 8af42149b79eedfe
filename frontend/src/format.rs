//! The registry of file formats, which are told apart by their content.

use tosa_aot_ir::Diagnostic;

use crate::error::refusal;
use crate::tree::File;
use crate::{Source, bytecode, flatbuffer, foreign, text};

struct Format {
    recognises: fn(&[u8]) -> bool,
    read: fn(&Source) -> Result<File, Vec<Diagnostic>>,
}

const FORMATS: &[Format] = &[
    Format { recognises: bytecode::recognises, read: |source| bytecode::read(source).map_err(|error| vec![error]) },
    Format { recognises: flatbuffer::recognises, read: |source| flatbuffer::read(source).map_err(|error| vec![error]) },
    Format { recognises: is_text, read: text::read },
];

pub fn read(source: &Source) -> Result<File, Vec<Diagnostic>> {
    let bytes = source.bytes();
    let refusal = if bytes.is_empty() {
        refusal("the file is empty")
    } else if let Some(refusal) = foreign::recognise(bytes).filter(|_| !flatbuffer::recognises(bytes)) {
        refusal
    } else if let Some(format) = FORMATS.iter().find(|format| (format.recognises)(bytes)) {
        return (format.read)(source);
    } else {
        refusal("this is not MLIR text, MLIR bytecode or a TOSA flatbuffer")
            .with_remedy("text must be in UTF-8, or in UTF-16 with a byte order mark")
    };
    Err(vec![refusal])
}

fn is_text(bytes: &[u8]) -> bool {
    bytes.iter().take(64).all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
}
