//! What the linker takes: a model's programs and machine code, for each of its CPUs.

use tosa_aot_ir::Signature;
use tosa_aot_ir_cpu::program::{Compute, Function, Program};
use tosa_aot_machine::{Architecture, Machine};
use tosa_aot_runtime_cpu::context;

/// No context has more threads than this, whatever is asked for.
const MAX_THREADS: u64 = 1024;

pub struct CompiledModel {
    /// A C identifier, which starts the exported symbols.
    pub name: String,
    /// Whether to take the runtime that uses no C library and no threads.
    pub freestanding: bool,
    /// Best first, and never empty. All have the same architecture, functions and variables.
    pub variants: Vec<Variant>,
}

/// The model as compiled for one CPU.
pub struct Variant {
    pub machine: Machine,
    pub program: Program,
    /// What a kernel's symbol has before its name.
    pub symbol_prefix: String,
    /// ELF objects that define the program's kernels.
    pub objects: Vec<Vec<u8>>,
}

/// What a context needs, whichever variant it runs.
pub struct ContextSizes {
    pub max_threads: u32,
    pub max_ports: usize,
    pub shared_bytes: u64,
    pub scratch_bytes: u64,
    pub variable_bytes: usize,
}

impl ContextSizes {
    /// A context's bytes, less those of its threads.
    pub fn context_bytes(&self) -> usize {
        context::fixed_bytes(self.max_ports, self.variable_bytes)
    }
}

impl CompiledModel {
    /// The model's functions, in the order of their indices.
    pub fn signatures(&self) -> impl Iterator<Item = &Signature> {
        self.variants[0].program.functions.iter().map(|function| &function.signature)
    }

    pub fn architecture(&self) -> Architecture {
        self.variants[0].machine.architecture
    }

    /// The symbol that this model alone exports.
    pub fn entry_point(&self) -> String {
        format!("{}_model", self.name)
    }

    pub fn sizes(&self) -> ContextSizes {
        let programs = || self.variants.iter().map(|variant| &variant.program);
        let computes = programs().flat_map(|program| &program.functions).flat_map(Function::computes);
        let most_tasks = computes.filter(|compute| compute.is_shared()).map(Compute::tasks).max().unwrap_or(1);
        ContextSizes {
            max_threads: if self.freestanding { 1 } else { most_tasks.min(MAX_THREADS) as u32 },
            max_ports: self.signatures().map(|ports| ports.inputs.len() + ports.outputs.len()).max().unwrap_or(0),
            shared_bytes: programs().map(|program| program.workspace_bytes).max().unwrap_or(0),
            scratch_bytes: programs().map(|program| program.scratch_bytes).max().unwrap_or(0),
            variable_bytes: self.variants[0].program.variables.bytes as usize,
        }
    }
}
