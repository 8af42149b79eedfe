//! Reads a model file into a verified graph.
//!
//! ```text
//! text ─────────┐
//! bytecode ─────┼──▶ tree ──▶ convert, by each operation's dialect ──▶ graph
//! flatbuffer ───┘
//! ```

mod builtin;
mod bytecode;
mod convert;
mod dialect;
mod error;
mod flatbuffer;
mod foreign;
mod format;
mod limits;
mod source;
mod stablehlo;
mod text;
mod tosa;
mod tree;
mod unsupported;

pub use convert::InputShape;
pub use dialect::input_types;
pub use source::Source;
use tosa_aot_ir::{Diagnostic, graph};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Refuse what no profile or extension of TOSA 1.0 allows at level 8K.
    pub strict: bool,
    /// The one dialect to accept, from [`input_types`]. `None` accepts any mixture.
    pub input_type: Option<String>,
    pub input_shapes: Vec<InputShape>,
}

/// Reads a model in any format, or gives one or more reasons to refuse it.
pub fn read(source: &Source, options: &Options) -> Result<graph::Module, Vec<Diagnostic>> {
    read_all(source, options).map_err(error::abridge)
}

fn read_all(source: &Source, options: &Options) -> Result<graph::Module, Vec<Diagnostic>> {
    let module = convert::convert(&format::read(source)?, options)?;
    debug_assert_eq!(graph::verify(&module), Ok(()));
    if options.strict {
        graph::profile::check(&module)?;
    }
    Ok(module)
}
