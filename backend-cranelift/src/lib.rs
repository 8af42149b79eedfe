//! Translates kernels to ELF objects with Cranelift.

use tosa_aot_ir::loops::{DotKind, Kernel};
use tosa_aot_ir::machine::{CodegenError, CodegenOptions, Machine};
use tosa_aot_ir::target::Target;

/// What the lowering should plan for.
pub fn target(machine: &Machine) -> Target {
    Target { vector_bits: 128, vector_registers: 16, dot: DotKind::I16I16, dot_accumulates: false, ..machine.target() }
}

/// Position-independent objects with no undefined symbol, in which each kernel is a hidden global function.
pub fn compile(_: &[Kernel], _: &Machine, _: &CodegenOptions) -> Result<Vec<Vec<u8>>, CodegenError> {
    Err(CodegenError("the Cranelift backend is not written yet".into()))
}

/// The Cranelift IR of the kernels.
pub fn emit_ir(_: &[Kernel], _: &Machine, _: &CodegenOptions) -> Result<String, CodegenError> {
    Err(CodegenError("the Cranelift backend is not written yet".into()))
}

/// The assembly of the kernels.
pub fn emit_assembly(_: &[Kernel], _: &Machine, _: &CodegenOptions) -> Result<String, CodegenError> {
    Err(CodegenError("the Cranelift backend is not written yet".into()))
}
