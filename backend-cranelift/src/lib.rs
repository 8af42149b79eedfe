//! Translates kernels to object files with Cranelift.

mod cast;
mod debug;
mod function;
mod instruction;
mod isa;
mod parts;
mod section;
mod unwind;
mod writer;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{CompiledCode, Context};
use tosa_aot_backend_common::{CodegenError, CodegenOptions, KernelObject};
use tosa_aot_backend_common::{PreparedKernel, in_batches, prepare};
use tosa_aot_ir_cpu::loops::Kernel;
use tosa_aot_machine::Target;
use tosa_aot_machine::{Architecture, Machine};

/// What the lowering should plan for.
pub fn target(machine: &Machine) -> Target {
    let vector_registers = match machine.architecture {
        // A vector takes four scalar registers.
        _ if !isa::has_vectors(machine) => 8,
        Architecture::X86_64 => 16,
        _ => 32,
    };
    let costs = machine.costs(parts::VECTOR_BITS);
    Target {
        vector_bits: parts::VECTOR_BITS,
        vector_registers,
        multiplies_bf16: false,
        dot_takes_row_pairs: false,
        multiplies_by_lane: false,
        has_own_adders: false,
        converts_halves: false,
        costs,
        ..machine.target()
    }
}

pub fn compile(
    kernels: &[Kernel],
    machine: &Machine,
    options: &CodegenOptions,
) -> Result<Vec<KernelObject>, CodegenError> {
    let isa = isa::isa(machine)?;
    in_batches(kernels, Context::new, |context, batch| {
        let mut object = writer::Writer::new(machine.platform(), &*isa);
        for (kernel, function) in translate(batch, machine, options)? {
            object.add(&kernel, generate(context, &kernel, function, &*isa)?)?;
        }
        object.finish(options.debug_source.as_deref())
    })
}

/// The Cranelift IR of the kernels.
pub fn emit_ir(kernels: &[Kernel], machine: &Machine, options: &CodegenOptions) -> Result<String, CodegenError> {
    let isa = isa::isa(machine)?;
    let print = |(_, function): (PreparedKernel, Function)| {
        cranelift_codegen::verify_function(&function, &*isa).map_err(failure)?;
        Ok(format!("{function}\n"))
    };
    translate(kernels, machine, options)?.map(print).collect()
}

/// The assembly of the kernels, in Cranelift's own notation.
pub fn emit_assembly(kernels: &[Kernel], machine: &Machine, options: &CodegenOptions) -> Result<String, CodegenError> {
    let isa = isa::isa(machine)?;
    let print = |(kernel, function)| {
        let mut context = Context::new();
        context.set_disasm(true);
        let code = generate(&mut context, &kernel, function, &*isa)?;
        Ok(format!("{}:\n{}\n", kernel.symbol, code.vcode.as_deref().unwrap_or_default()))
    };
    translate(kernels, machine, options)?.map(print).collect()
}

fn translate(
    kernels: &[Kernel],
    machine: &Machine,
    options: &CodegenOptions,
) -> Result<impl Iterator<Item = (PreparedKernel, Function)>, CodegenError> {
    Ok(prepare(kernels, &isa::capabilities(machine), options)?.into_iter().map(|kernel| {
        let function = function::translate(&kernel, machine);
        (kernel, function)
    }))
}

fn generate<'a>(
    context: &'a mut Context,
    kernel: &PreparedKernel,
    function: Function,
    isa: &dyn TargetIsa,
) -> Result<&'a CompiledCode, CodegenError> {
    context.func = function;
    let in_kernel = |problem| CodegenError(format!("in kernel {}: {problem}", kernel.symbol));
    let code =
        context.compile(isa, &mut ControlPlane::default()).map_err(|error| in_kernel(error.inner.to_string()))?;
    match code.buffer.relocs() {
        [] => Ok(code),
        [first, ..] => Err(in_kernel(format!("it needs {:?}", first.target))),
    }
}

fn failure(error: impl ToString) -> CodegenError {
    CodegenError(error.to_string())
}
