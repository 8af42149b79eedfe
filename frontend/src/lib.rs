//! Reads a model file into a verified graph.
//!
//! ```text
//! ONNX ─────────┐
//! TFLite ───────┤
//! text ─────────┤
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
mod onnx;
mod options;
mod outline;
mod shapes;
mod source;
mod stablehlo;
mod text;
mod tflite;
mod tosa;
mod tree;
mod unsupported;
mod verify;
mod vhlo;

use convert::Dialects;
pub use convert::SupportedOperator;
pub use onnx::operators as onnx_operators;
pub use options::{Bounds, Dimension, InputShape, InputType, NamedArray, Options, State};
pub use outline::Outline;
pub use source::{Source, sha256_of_file};
pub use tflite::operators as tflite_operators;
use tosa_aot_ir::{Diagnostic, graph};
use tree::Language;
pub use verify::verify_mlir;

/// The dialects that a file may have. A function may mix them.
fn dialects(language: Language) -> Dialects {
    Dialects(match language {
        Language::Mlir => &[&builtin::DIALECT, &tosa::DIALECT, &stablehlo::DIALECT, &shapes::DIALECT],
        Language::Onnx => &[&builtin::DIALECT, &onnx::DIALECT],
        Language::Tflite => &[&builtin::DIALECT, &tflite::DIALECT, &stablehlo::DIALECT],
    })
}

/// Reads a model in any format, or gives one or more reasons to refuse it.
pub fn read(source: &Source, options: &Options) -> Result<graph::Module, Vec<Diagnostic>> {
    read_with_outline(source, options).map(|(module, _)| module)
}

/// Also gives what identifies the model.
pub fn read_with_outline(source: &Source, options: &Options) -> Result<(graph::Module, Outline), Vec<Diagnostic>> {
    read_all(source, options).map_err(error::abridge)
}

fn read_all(source: &Source, options: &Options) -> Result<(graph::Module, Outline), Vec<Diagnostic>> {
    let mut file = format::read(source, &dialects(Language::Mlir))?;
    let options = &mut options.clone();
    if !options.outputs.is_empty() {
        // The names are for the model's own outputs if they choose among those, and else for the chosen tensors.
        let chooses = options.outputs.iter().any(|name| options.output_names.contains(name));
        let aliases = if chooses { std::mem::take(&mut options.output_names) } else { Vec::new() };
        convert::cut(&mut file, &options.outputs, &aliases).map_err(|error| vec![error])?;
    }
    let name_nodes = |reasons: Vec<_>| reasons.into_iter().map(|it| file.source_nodes.name_in(it)).collect::<Vec<_>>();
    let module = convert::convert(&file, dialects(file.language), options).map_err(name_nodes)?;
    debug_assert_eq!(graph::verify(&module), Ok(()));
    if options.strict {
        graph::profile::check(&module).map_err(name_nodes)?;
    }
    Ok((module, outline::outline(&file)))
}
