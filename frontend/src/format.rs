//! The registry of file formats, which are told apart by their content.

use tosa_aot_ir::Diagnostic;

use crate::error::refusal;
use crate::tree::File;
use crate::{Source, foreign, limits, text};

struct Format {
    recognises: fn(&[u8]) -> bool,
    read: fn(&Source) -> Result<File, Vec<Diagnostic>>,
}

const FORMATS: &[Format] = &[Format { recognises: is_text, read: text::read }];

pub fn read(source: &Source) -> Result<File, Vec<Diagnostic>> {
    let bytes = source.bytes();
    let refusal = if bytes.is_empty() {
        refusal("the file is empty")
    } else if bytes.len() as u64 > limits::FILE_BYTES {
        refusal(format!("the file is over the limit of {} GB", limits::FILE_BYTES >> 30))
    } else if let Some(refusal) = foreign::recognise(bytes) {
        refusal
    } else if let Some(format) = FORMATS.iter().find(|format| (format.recognises)(bytes)) {
        return (format.read)(source);
    } else {
        refusal("this is not MLIR text in UTF-8 or UTF-16, MLIR bytecode or a TOSA flatbuffer")
    };
    Err(vec![refusal])
}

fn is_text(bytes: &[u8]) -> bool {
    bytes.iter().take(64).all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
}
