//! Turns a graph into vectorised loop nests, packed weights and a memory plan.

pub mod algebra;
mod dataflow;
pub mod expand;
mod expr;
pub mod fold;
pub mod legalize;
pub mod quantized;
mod range;
#[cfg(test)]
mod sketch;
mod splat;

use tosa_aot_ir::program::Program;
use tosa_aot_ir::target::Target;
use tosa_aot_ir::{Diagnostic, Location, graph};

pub struct Options {
    pub winograd: bool,
}

pub fn lower(_: &graph::Module, _: &Target, _: &Options) -> Result<Program, Diagnostic> {
    Err(Diagnostic::new(Location::default(), "the lowering is not written yet"))
}
