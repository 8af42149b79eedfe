//! Translates kernels to object files with LLVM.
//!
//! Kernels arrive vectorized, unrolled and with their pointers chosen, so no pass runs on the LLVM IR: it goes straight
//! to instruction selection.

mod bytes;
mod capabilities;
mod cpu;
mod debug;
mod dot;
mod extrema;
mod frames;
mod function;
mod instruction;
mod memory;
mod order;
mod platform;
mod rounding;
mod values;

pub use cpu::{ResolveError, default_cpu, resolve};
use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::targets::{FileType, TargetMachine};
use tosa_aot_backend_common::{CodegenError, CodegenOptions, KernelObject};
use tosa_aot_backend_common::{in_batches, prepare};
use tosa_aot_ir_cpu::loops::Kernel;
use tosa_aot_machine::{Machine, Target};

/// What the lowering should plan for.
pub fn target(machine: &Machine) -> Target {
    machine.target()
}

pub fn compile(
    kernels: &[Kernel],
    machine: &Machine,
    options: &CodegenOptions,
) -> Result<Vec<KernelObject>, CodegenError> {
    let set_up = || generator_for(machine);
    in_batches(kernels, set_up, |generator, batch| {
        with_module(batch, machine, generator, options, |module| {
            let (bytes, frame_bytes) = frames::measure(module, || generate(module, generator, FileType::Object));
            Ok(KernelObject { bytes: bytes?, frame_bytes })
        })
    })
}

/// The LLVM IR of the kernels, as one module.
pub fn emit_ir(kernels: &[Kernel], machine: &Machine, options: &CodegenOptions) -> Result<String, CodegenError> {
    with_module(kernels, machine, &generator_for(machine), options, |module| {
        module.verify().map_err(failure)?;
        Ok(module.to_string())
    })
}

/// The assembly of the kernels.
pub fn emit_assembly(kernels: &[Kernel], machine: &Machine, options: &CodegenOptions) -> Result<String, CodegenError> {
    let generator = &generator_for(machine);
    let text =
        with_module(kernels, machine, generator, options, |module| generate(module, generator, FileType::Assembly));
    String::from_utf8(text?).map_err(failure)
}

fn generator_for(machine: &Machine) -> TargetMachine {
    cpu::target_machine(machine, OptimizationLevel::Default)
}

fn generate(module: &Module, generator: &TargetMachine, format: FileType) -> Result<Vec<u8>, CodegenError> {
    Ok(generator.write_to_memory_buffer(module, format).map_err(failure)?.as_slice().to_vec())
}

fn with_module<T>(
    kernels: &[Kernel],
    machine: &Machine,
    generator: &TargetMachine,
    options: &CodegenOptions,
    finish: impl FnOnce(&Module) -> Result<T, CodegenError>,
) -> Result<T, CodegenError> {
    let context = Context::create();
    let module = context.create_module("kernels");
    module.set_triple(&generator.get_triple());
    module.set_data_layout(&generator.get_target_data().get_data_layout());
    platform::prepare_module(&module, machine.platform());
    let lines = options.debug_source.as_deref().map(|source| debug::LineTable::new(&module, source));
    for kernel in prepare(kernels, &capabilities::capabilities(machine), options)? {
        function::translate(&kernel, &module, machine, lines.as_ref()).map_err(failure)?;
    }
    // Dropping it completes it.
    drop(lines);
    finish(&module)
}

fn failure(error: impl ToString) -> CodegenError {
    CodegenError(error.to_string())
}
