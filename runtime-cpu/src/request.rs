//! What a caller asks of `create`, and why that may be refused.

use core::ffi::{CStr, c_char};
use core::mem::offset_of;

use crate::abi::{self, BEST_VARIANT, INVALID_ARGUMENT, Status, UNSUPPORTED_CPU};
use crate::arch;
use crate::entry::TOSA_AOT_TABLES;
use crate::memory::ALIGNMENT;

/// Its variant runs on this CPU, and the memory that it lends is aligned, long enough and apart.
pub struct Request {
    pub variant: u32,
    pub threads: usize,
    /// This and the next are null unless they are lent.
    pub context_memory: *mut u8,
    pub workspace: *mut u8,
}

pub struct Refusal {
    pub status: Status,
    pub message: *const c_char,
}

fn require(holds: bool, message: &'static CStr) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal { status: INVALID_ARGUMENT, message: message.as_ptr() }) }
}

impl Request {
    /// # Safety
    /// `options` is null, or has as many bytes as its first field says.
    #[cfg_attr(artifact, unsafe(export_name = "tosa_aot_check_request"))]
    #[inline(never)]
    pub unsafe fn check(options: *const abi::Options, variant: u32) -> Result<Self, Refusal> {
        // SAFETY: the caller's promise.
        let options = unsafe { read_options(options) }?;
        let (variant, threads) = (choose_variant(variant)?, TOSA_AOT_TABLES.threads(options.threads));
        let abi::Options { context_memory, workspace, .. } = options;
        let lent = |start: *mut u8, needed: usize| if start.is_null() { 0 } else { needed };
        let own = lent(context_memory, TOSA_AOT_TABLES.context_bytes(threads));
        let shared = lent(workspace, TOSA_AOT_TABLES.workspace_bytes(threads));
        let suits = |start: *mut u8, bytes: usize, needed| start.addr().is_multiple_of(ALIGNMENT) && bytes >= needed;
        let fault = c"context_memory needs context_bytes(threads), aligned to 64";
        require(suits(context_memory, options.context_bytes, own), fault)?;
        let fault = c"workspace needs workspace_bytes(threads), aligned to 64";
        require(suits(workspace, options.workspace_bytes, shared), fault)?;
        let end = context_memory.wrapping_add(own).min(workspace.wrapping_add(shared));
        require(context_memory.max(workspace) >= end, c"the memories overlap")?;
        Ok(Self { variant, threads, context_memory, workspace })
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

/// Takes the fields that both the caller and this runtime know.
///
/// # Safety
/// As for [`Request::check`].
unsafe fn read_options(given: *const abi::Options) -> Result<abi::Options, Refusal> {
    let mut options = abi::Options::default();
    if given.is_null() {
        return Ok(options);
    }
    // SAFETY: the caller's promise. Any bytes make valid options.
    let (given, known) = unsafe {
        (
            core::slice::from_raw_parts(given.cast::<u8>(), given.cast::<u32>().read() as usize),
            core::slice::from_raw_parts_mut((&raw mut options).cast::<u8>(), size_of::<abi::Options>()),
        )
    };
    let whole_fields = given.len() >= offset_of!(abi::Options, workspace)
        && (given.len() >= known.len() || given.len().is_multiple_of(size_of::<usize>()));
    require(whole_fields, c"struct_bytes is wrong")?;
    require(given.iter().skip(known.len()).all(|&byte| byte == 0), c"unknown option")?;
    known.iter_mut().zip(given).for_each(|(byte, value)| *byte = *value);
    Ok(options)
}
