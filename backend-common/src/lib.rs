//! What both backends do before they translate: verify each kernel, expand the instructions that the machine lacks,
//! turn indices into pointers, and share the work among threads.

mod arithmetic;
mod builder;
mod expand;
mod memory;
mod pointers;

use cranelift_entity::PrimaryMap;
use rayon::prelude::*;
use tosa_aot_ir::Location;
use tosa_aot_ir::loops::{DotKind, Kernel, Lane, Statement, Type, Value};
use tosa_aot_ir::machine::{CodegenError, CodegenOptions};

/// What a backend translates directly, on some machine. The rest is expanded into plainer instructions.
#[derive(Clone, Debug, Default)]
pub struct Native {
    /// Of vectors: a scalar dot product is always expanded.
    pub dots: Vec<DotKind>,
    /// `Floor`, `Ceil`, `RoundToZero` and `RoundToEven`.
    pub rounding: bool,
    pub fused_mul_add: bool,
    /// The lanes of masked loads and stores.
    pub masked: Vec<Lane>,
    /// Whether one masked store is faster than a few narrower ones.
    pub fast_masked_stores: bool,
    pub gathered: Vec<Lane>,
}

/// A kernel that is ready to translate. It has only [`Native`] instructions, nothing reads a loop's index, and each
/// address is its `index`, which is a pointer, plus its `offset`.
pub struct Routine {
    pub symbol: String,
    pub location: Location,
    /// The only argument: the address of the buffers' addresses.
    pub table: Value,
    pub types: PrimaryMap<Value, Type>,
    pub body: Vec<Statement>,
}

pub fn prepare(kernels: &[Kernel], native: &Native, options: &CodegenOptions) -> Result<Vec<Routine>, CodegenError> {
    let prepare_one = |kernel: &Kernel| {
        kernel.verify().map_err(|error| CodegenError(error.to_string()))?;
        Ok(pointers::introduce(expand::expand(kernel, native), &options.symbol_prefix))
    };
    kernels.iter().map(prepare_one).collect()
}

/// Calls `compile` in parallel on batches of kernels, which do not depend on the number of threads.
pub fn in_batches<T: Send>(
    kernels: &[Kernel],
    compile: impl Fn(&[Kernel]) -> Result<T, CodegenError> + Sync + Send,
) -> Result<Vec<T>, CodegenError> {
    /// Enough work to hide the cost of setting up a code generator.
    const BATCH_VALUES: usize = 1500;
    let mut values = 0;
    let batches = kernels.split_inclusive(|kernel| {
        values += kernel.types.len();
        values >= BATCH_VALUES && std::mem::take(&mut values) > 0
    });
    batches.collect::<Vec<_>>().into_par_iter().with_max_len(1).map(compile).collect()
}
