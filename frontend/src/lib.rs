//! Reads a model file into a verified graph.
//!
//! ```text
//! text ─────────┐
//! bytecode ─────┼──▶ tree ──▶ convert, by each operation's dialect ──▶ build ──▶ graph
//! flatbuffer ───┘
//! ```
//!
//! No modules import each other in a cycle. The readers and `convert` are handed the dialects, which only this file
//! lists.

mod build;
mod builtin;
mod bytecode;
mod convert;
mod error;
mod flatbuffer;
mod foreign;
mod format;
mod jax;
mod limits;
mod options;
mod outline;
mod source;
mod stablehlo;
mod text;
mod tosa;
mod tree;
mod unsupported;
mod verify;
mod vhlo;

use convert::Dialects;
pub use options::{InputShape, InputType, Options};
pub use outline::Outline;
pub use source::Source;
use tosa_aot_ir::{Diagnostic, graph};
pub use verify::verify_mlir;

/// Every dialect that is read. A function may mix them.
const DIALECTS: Dialects = Dialects(&[&builtin::DIALECT, &tosa::DIALECT, &stablehlo::DIALECT]);

/// Reads a model in any format, or gives one or more reasons to refuse it.
pub fn read(source: &Source, options: &Options) -> Result<graph::Module, Vec<Diagnostic>> {
    read_with_outline(source, options).map(|(module, _)| module)
}

/// Also gives what identifies the model.
pub fn read_with_outline(source: &Source, options: &Options) -> Result<(graph::Module, Outline), Vec<Diagnostic>> {
    read_all(source, options).map_err(error::abridge)
}

fn read_all(source: &Source, options: &Options) -> Result<(graph::Module, Outline), Vec<Diagnostic>> {
    let file = format::read(source, &DIALECTS)?;
    let module = convert::convert(&file, DIALECTS, options)?;
    debug_assert_eq!(graph::verify(&module), Ok(()));
    if options.strict {
        graph::profile::check(&module)?;
    }
    Ok((module, outline::outline(&file)))
}
