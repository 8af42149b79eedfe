//! What both backends do before they translate: verify each kernel, expand the instructions that the machine lacks,
//! turn indices into pointers, and share the work among threads.

mod arithmetic;
mod expand;
mod extrema;
mod matrix_multiply;
mod memory;
mod narrow_stores;
mod strength_reduction;

use std::cmp::Reverse;

use std::path::PathBuf;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rayon::prelude::*;
use tosa_aot_ir::Location;
use tosa_aot_ir_cpu::loops::{DotKind, Instruction, Kernel, Lane, Statement, Type, Value};

#[derive(Clone, Debug, Default)]
pub struct CodegenOptions {
    /// A kernel's symbol is this, then its name.
    pub symbol_prefix: String,
    /// The file that line tables point into. Without it there are none.
    pub debug_source: Option<PathBuf>,
}

/// A position-independent object with no undefined symbol. Each kernel in it is a global function that a shared library
/// does not export, with an unwind table and, in ELF, a landing pad for indirect calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelObject {
    pub bytes: Vec<u8>,
    /// The largest stack frame of its kernels, which call nothing.
    pub frame_bytes: u64,
}

/// A code generator failed, which is a bug in the compiler.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot generate code: {0}")]
pub struct CodegenError(pub String);

/// What a backend translates directly, on some machine. The rest is expanded into plainer instructions.
#[derive(Clone, Debug, Default)]
pub struct Capabilities {
    /// Of vectors: a scalar dot product is always expanded.
    pub dots: Vec<DotKind>,
    /// `MatrixMulAdd`, for both kinds of bytes, and for `bf16` if that is among the `dots`.
    pub matrix_mul_add: bool,
    /// `Floor`, `Ceil`, `RoundToZero` and `RoundToEven`.
    pub rounding: bool,
    pub fused_mul_add: bool,
    /// `MinOrdered` and `MaxOrdered`.
    pub ordered_extrema: bool,
    /// The lanes of masked loads and stores.
    pub masked: Vec<Lane>,
    /// Whether one masked store is faster than a few narrower ones.
    pub fast_masked_stores: bool,
    pub gathered: Vec<Lane>,
    /// Without an instruction for the hint, it is dropped before it can claim a register for its address.
    pub prefetches: bool,
    pub lane_bits: bool,
    /// The widest vectors that `Pack` takes, or 0.
    pub packed_bits: u32,
    /// The fewest lanes of a `Lookup` that is faster than a gather. With any number, all are translated.
    pub lookup_lanes: Option<u16>,
}

/// A kernel that is ready to translate. Its instructions are within the [`Capabilities`], nothing reads a loop's
/// index, and each address is its `index`, which is a pointer, plus its `offset`.
pub struct PreparedKernel {
    pub symbol: String,
    pub location: Location,
    /// The only argument: the address of the buffers' addresses.
    pub table: Value,
    pub types: PrimaryMap<Value, Type>,
    pub body: Vec<Statement>,
}

impl PreparedKernel {
    /// The instruction that defines each value, where one does.
    pub fn definitions(&self) -> Definitions<'_> {
        let mut definitions = Definitions::with_capacity(self.types.len());
        let mut pending = vec![&self.body];
        while let Some(statements) = pending.pop() {
            for statement in statements {
                match statement {
                    Statement::Define(value, instruction) => definitions[*value] = Some(instruction),
                    Statement::For { body, .. } | Statement::If { body, .. } => pending.push(body),
                    _ => {}
                }
            }
        }
        definitions
    }
}

pub type Definitions<'a> = SecondaryMap<Value, Option<&'a Instruction>>;

pub fn prepare(
    kernels: &[Kernel],
    capabilities: &Capabilities,
    options: &CodegenOptions,
) -> Result<Vec<PreparedKernel>, CodegenError> {
    let prepare_one = |kernel: &Kernel| {
        kernel.verify().map_err(|error| CodegenError(error.to_string()))?;
        Ok(strength_reduction::reduce(expand::expand(kernel, capabilities), &options.symbol_prefix))
    };
    kernels.iter().map(prepare_one).collect()
}

/// Calls `compile` in parallel on batches of kernels, which do not depend on the number of threads. Each thread
/// keeps a generator from `set_up` for its batches.
pub fn in_batches<Generator, T: Send>(
    kernels: &[Kernel],
    set_up: impl Fn() -> Generator + Sync + Send,
    compile: impl Fn(&mut Generator, &[Kernel]) -> Result<T, CodegenError> + Sync + Send,
) -> Result<Vec<T>, CodegenError> {
    /// Enough work to hide the cost of starting a module.
    const BATCH_VALUES: usize = 1500;
    let mut batches = Vec::new();
    let (mut start, mut values) = (0, 0);
    for (end, kernel) in (1..).zip(kernels) {
        values += kernel.types.len();
        if values >= BATCH_VALUES || end == kernels.len() {
            batches.push((Reverse(values), start..end));
            (start, values) = (end, 0);
        }
    }
    // Threads take the largest first, so that none is left alone with a long one at the end.
    batches.sort_by_key(|(values, _)| *values);
    let queue = batches.into_iter().par_bridge();
    let mut results: Vec<_> =
        queue.map_init(set_up, |own, (_, batch)| (batch.start, compile(own, &kernels[batch]))).collect();
    results.sort_by_key(|&(start, _)| start);
    results.into_iter().map(|(_, result)| result).collect()
}
