//! What a caller asks of `create`, and why that may be refused.

use crate::abi::{self, BEST_VARIANT, INVALID_ARGUMENT, UNSUPPORTED_CPU};
use crate::arch;
use crate::entry::TOSA_AOT_TABLES;
use crate::options::{self, Refusal};

/// Its variant runs on this CPU, and the memory that it lends is aligned, long enough and apart.
pub struct Request {
    pub variant: u32,
    pub threads: usize,
    /// This and the next are null unless they are lent.
    pub context_memory: *mut u8,
    pub workspace: *mut u8,
}

impl Request {
    /// # Safety
    /// `options` is null, or has as many bytes as its first field says.
    #[cfg_attr(artifact, unsafe(export_name = "tosa_aot_check_request"))]
    #[inline(never)]
    pub unsafe fn check(options: *const abi::Options, variant: u32) -> Result<Self, Refusal> {
        // SAFETY: the caller's promise.
        let options = unsafe { options::read(options) }?;
        let (variant, threads) = (choose_variant(variant)?, TOSA_AOT_TABLES.threads(options.threads));
        options::check_memory(&options, threads)?;
        Ok(Self { variant, threads, context_memory: options.context_memory, workspace: options.workspace })
    }
}

/// Where none runs, the message is that of the last, which asks least of the CPU.
fn choose_variant(wanted: u32) -> Result<u32, Refusal> {
    let mut refusal = Refusal { status: INVALID_ARGUMENT, message: c"no such variant".as_ptr() };
    for (index, variant) in (0..).zip(TOSA_AOT_TABLES.variants.iter()) {
        if wanted == BEST_VARIANT || wanted == index {
            let Some(message) = arch::shortfall(&variant.requirements) else { return Ok(index) };
            refusal = Refusal { status: UNSUPPORTED_CPU, message };
        }
    }
    Err(refusal)
}
