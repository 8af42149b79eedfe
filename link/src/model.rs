//! What the linker takes: a model's programs and their code, for each of its CPUs or for Vulkan.

use std::sync::OnceLock;

use cranelift_entity::PrimaryMap;
use tosa_aot_ir::Signature;
use tosa_aot_ir_cpu::program::{ALIGNMENT, Callee, Compute, Function, KernelId, Program};
use tosa_aot_machine::{Machine, ObjectFormat, Platform};
use tosa_aot_runtime_cpu::context;
use xxhash_rust::xxh3::Xxh3;

use crate::sharing::SharedWeights;
use crate::{tables, vulkan};

/// No context has more threads than this, whatever is asked for.
const MAX_THREADS: u32 = 1024;

/// A model is promised to run on 64 KB of stack. The other half is for the runtime, the C library and a signal.
const LARGEST_FRAME_ON_THREAD: u64 = 32 << 10;

/// What a stack in the workspace has beyond a kernel's frame, for a signal handler that interrupts the kernel.
const HANDLER_BYTES: u64 = 256 << 10;

pub struct CompiledModel {
    /// A C identifier, which starts the exported symbols.
    pub name: String,
    /// Whether to take the runtime that uses no C library and no threads.
    pub freestanding: bool,
    pub code: Code,
    digest: OnceLock<u128>,
}

pub enum Code {
    Cpu {
        /// Best first, and never empty. All have the same platform, functions and variables.
        variants: Vec<Variant>,
        weights: SharedWeights,
    },
    Vulkan {
        program: tosa_aot_ir_gpu::Program,
        platform: Platform,
    },
}

/// The model as compiled for one CPU.
pub struct Variant {
    pub machine: Machine,
    pub program: Program,
    /// What a kernel's symbol has before its name.
    pub symbol_prefix: String,
    /// What a call of each of the program's kernels goes to.
    pub callees: PrimaryMap<KernelId, Callee>,
    /// Objects that define those.
    pub objects: Vec<Vec<u8>>,
    /// The largest stack frame of a kernel.
    pub frame_bytes: u64,
}

/// What a context needs, whichever variant it runs.
#[derive(Default)]
pub struct ContextSizes {
    pub max_threads: u32,
    pub max_ports: usize,
    pub slots: usize,
    /// The fewest threads that take a further plan of some function.
    pub many_threads: u32,
    /// For fewer than those, and for any number.
    pub shared_bytes: [u64; 2],
    /// With `stack_bytes`.
    pub scratch_bytes: u64,
    /// The end of each thread's scratch, on which kernels run if one's frame is too large for the thread's own stack.
    pub stack_bytes: u64,
    pub variable_bytes: usize,
    /// A context's own bytes, less those that each of its threads adds.
    pub context_bytes: usize,
    pub context_bytes_per_thread: usize,
}

impl CompiledModel {
    pub fn new(name: String, freestanding: bool, variants: Vec<Variant>) -> Self {
        let weights = SharedWeights::join(&Vec::from_iter(variants.iter().map(|variant| &variant.program.weights)));
        Self { name, freestanding, code: Code::Cpu { variants, weights }, digest: OnceLock::new() }
    }

    pub fn for_vulkan(name: String, program: tosa_aot_ir_gpu::Program, platform: Platform) -> Self {
        Self { name, freestanding: false, code: Code::Vulkan { program, platform }, digest: OnceLock::new() }
    }

    /// A model for Vulkan has none.
    pub fn cpu_variants(&self) -> &[Variant] {
        if let Code::Cpu { variants, .. } = &self.code { variants } else { &[] }
    }

    pub(crate) fn variant_names(&self) -> Vec<&str> {
        match &self.code {
            Code::Cpu { variants, .. } => variants.iter().map(|variant| &*variant.machine.cpu).collect(),
            Code::Vulkan { program, .. } => program.variants.iter().map(|variant| variant.class.name()).collect(),
        }
    }

    /// The weights of all variants together, in which those that they share count once.
    pub fn weight_bytes(&self) -> u64 {
        match &self.code {
            Code::Cpu { weights, .. } => weights.image.bytes,
            Code::Vulkan { program, .. } => program.weights.bytes,
        }
    }

    /// Whether any size of a model for a CPU does.
    pub(crate) fn varies(&self) -> bool {
        self.cpu_variants().iter().any(|variant| variant.program.varies())
    }

    /// A hash of the model's tables, kernels and weights.
    pub(crate) fn digest(&self) -> u128 {
        *self.digest.get_or_init(|| {
            let (mut hash, (tables, weights)) = (Xxh3::new(), tables::object(self, None));
            hash.update(&tables);
            self.cpu_variants().iter().flat_map(|variant| &variant.objects).for_each(|object| hash.update(object));
            weights.hash(&mut hash);
            hash.digest128()
        })
    }

    /// Tells this model from others of its name.
    pub fn short_digest(&self) -> u64 {
        self.digest() as u64
    }

    /// The symbol that no other model of this name has. Only an object defines it.
    pub fn own_symbol(&self) -> String {
        format!("{}_{:016x}", self.entry_point(), self.short_digest())
    }

    /// The model's functions, in the order of their indices.
    pub fn signatures(&self) -> impl Iterator<Item = &Signature> {
        let signatures: Vec<_> = match &self.code {
            Code::Cpu { variants, .. } => variants[0].program.functions.iter().map(|own| &own.signature).collect(),
            Code::Vulkan { program, .. } => program.functions.iter().map(|own| &own.signature).collect(),
        };
        signatures.into_iter()
    }

    /// The most inputs and outputs that a function has.
    pub(crate) fn max_ports(&self) -> usize {
        self.signatures().map(|ports| ports.inputs.len() + ports.outputs.len()).max().unwrap_or(0)
    }

    pub fn platform(&self) -> Platform {
        match &self.code {
            Code::Cpu { variants, .. } => variants[0].machine.platform(),
            Code::Vulkan { platform, .. } => *platform,
        }
    }

    /// The symbol that programs call.
    pub fn entry_point(&self) -> String {
        format!("{}_model", self.name)
    }

    pub fn sizes(&self) -> ContextSizes {
        let variants = match &self.code {
            Code::Cpu { variants, .. } => variants,
            Code::Vulkan { program, .. } => return vulkan::sizes(self, program),
        };
        let programs = || variants.iter().map(|variant| &variant.program);
        let computes = programs().flat_map(Program::plans).flat_map(Function::computes);
        let most_threads = computes.map(Compute::threads).max().unwrap_or(1);
        let frame_bytes = variants.iter().map(|variant| variant.frame_bytes).max().unwrap_or(0);
        let stack_bytes = match frame_bytes {
            ..=LARGEST_FRAME_ON_THREAD => 0,
            // Windows cannot handle an exception on any stack but the thread's.
            _ if self.platform().format() == ObjectFormat::Coff => 0,
            _ => HANDLER_BYTES + frame_bytes.next_multiple_of(ALIGNMENT),
        };
        let (max_ports, slots) = (self.max_ports(), variants.iter().map(tables::slots).max().unwrap_or(0));
        let variable_bytes = variants[0].program.variables.bytes as usize;
        let further = programs().flat_map(|program| &program.functions).flat_map(|own| &own.for_more_threads);
        ContextSizes {
            max_threads: if self.freestanding { 1 } else { most_threads.min(MAX_THREADS) },
            max_ports,
            slots,
            many_threads: further.map(|plan| plan.least_threads).min().unwrap_or(0),
            shared_bytes: [Program::first_workspace_bytes, |program: &Program| program.workspace_bytes]
                .map(|bytes| programs().map(bytes).max().unwrap_or(0)),
            scratch_bytes: programs().map(|program| program.scratch_bytes).max().unwrap_or(0) + stack_bytes,
            stack_bytes,
            variable_bytes,
            context_bytes: context::fixed_bytes(max_ports, slots, variable_bytes),
            context_bytes_per_thread: context::BYTES_PER_THREAD,
        }
    }
}
