//! Translates kernels to ELF objects with LLVM.

mod cpu;

pub use cpu::{ResolveError, default_cpu, resolve};
use tosa_aot_ir::loops::Kernel;
use tosa_aot_ir::machine::{CodegenError, CodegenOptions, Machine};
use tosa_aot_ir::target::Target;

/// What the lowering should plan for.
pub fn target(machine: &Machine) -> Target {
    machine.target()
}

/// Position-independent objects with no undefined symbol, in which each kernel is a hidden global function.
pub fn compile(_: &[Kernel], machine: &Machine, _: &CodegenOptions) -> Result<Vec<Vec<u8>>, CodegenError> {
    cpu::target_machine(machine, inkwell::OptimizationLevel::Default);
    Err(CodegenError("the LLVM backend is not written yet".into()))
}

/// The optimised LLVM IR of the kernels, as one module.
pub fn emit_ir(_: &[Kernel], _: &Machine, _: &CodegenOptions) -> Result<String, CodegenError> {
    Err(CodegenError("the LLVM backend is not written yet".into()))
}

/// The assembly of the kernels.
pub fn emit_assembly(_: &[Kernel], _: &Machine, _: &CodegenOptions) -> Result<String, CodegenError> {
    Err(CodegenError("the LLVM backend is not written yet".into()))
}
