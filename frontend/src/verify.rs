//! Has MLIR check text that the compiler printed, with the verifiers of its real dialects.

use std::cell::RefCell;

use melior::dialect::DialectHandle;
use melior::ir::Module;
use tosa_aot_ir::{Diagnostic, Location};

use crate::error::{Result, refusal, refuse};

/// MLIR would copy a constant several times over, so it is shown none whose text is longer.
const LONGEST_CONSTANT: usize = 4096;

/// Parses and verifies MLIR 22 text in the dialects that `--emit tosa` and `--emit linalg` print.
/// The elements of large constants are not checked.
pub fn verify_mlir(text: &str) -> Result<()> {
    let text = elide_large_constants(text);
    if text.contains('\0') {
        refuse!("MLIR text cannot hold a NUL byte");
    }
    let failure = RefCell::new(None);
    let context = melior::Context::new_with_threading(false);
    for dialect in dialects() {
        dialect.load_dialect(&context);
    }
    context.attach_diagnostic_handler(|diagnostic| {
        failure.borrow_mut().get_or_insert_with(|| explain(&diagnostic));
        true
    });
    // Parsing also runs the verifiers.
    if Module::parse(&context, &text).is_none() {
        return Err(failure.take().unwrap_or_else(|| refusal("this is not valid MLIR")));
    }
    Ok(())
}

/// Each is named, since registering them all would link all of MLIR into the compiler.
fn dialects() -> [DialectHandle; 10] {
    // SAFETY: each function takes nothing, and returns the handle of a dialect that is linked in.
    let [math, ml_program, tosa] = unsafe {
        [
            DialectHandle::from_raw(mlir_sys::mlirGetDialectHandle__math__()),
            DialectHandle::from_raw(mlir_sys::mlirGetDialectHandle__ml_program__()),
            DialectHandle::from_raw(mlir_sys::mlirGetDialectHandle__tosa__()),
        ]
    };
    [
        DialectHandle::arith(),
        DialectHandle::cf(),
        DialectHandle::func(),
        DialectHandle::linalg(),
        DialectHandle::quant(),
        DialectHandle::scf(),
        DialectHandle::tensor(),
        math,
        ml_program,
        tosa,
    ]
}

fn explain(diagnostic: &melior::diagnostic::Diagnostic) -> Diagnostic {
    let place = diagnostic.location();
    let mut location = Location::default();
    if place.is_file_line_col_range() {
        location.line = place.file_line_col_range_start_line() as u32;
        location.column = place.file_line_col_range_start_column() as u32;
    }
    Diagnostic::new(location, diagnostic.to_string())
}

/// Replaces each long `dense<...>` as MLIR's own printer does. Every line keeps its number.
fn elide_large_constants(text: &str) -> String {
    const OPENING: &str = "dense<";
    let (mut elided, mut copied) = (String::new(), 0);
    let finder = memchr::memmem::Finder::new(OPENING);
    let mut searched = 0;
    while let Some(offset) = finder.find(&text.as_bytes()[searched..]) {
        let start = searched + offset;
        let rest = &text[start + OPENING.len()..];
        let length = memchr::memchr3(b'>', b'<', b'\n', rest.as_bytes()).unwrap_or(rest.len());
        searched = start + OPENING.len();
        if length > LONGEST_CONSTANT && rest[length..].starts_with("> : tensor<") {
            elided.extend([&text[copied..start], "dense_resource<__elided__"]);
            searched += length;
            copied = searched;
        }
    }
    elided + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_large_constants_are_elided() {
        let large = format!("dense<\"0x{}\"> : tensor<4096xi8>", "AB".repeat(4096));
        let text = format!("{large}\n\"dense<\" dense<[1, 2]> : tensor<2xi8>\n{large}");
        let elided = "dense_resource<__elided__> : tensor<4096xi8>";
        assert_eq!(
            elide_large_constants(&text),
            format!("{elided}\n\"dense<\" dense<[1, 2]> : tensor<2xi8>\n{elided}")
        );
    }
}
