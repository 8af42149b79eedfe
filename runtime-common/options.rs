//! Reads and checks the options of `create`.

use core::ffi::{CStr, c_char};
use core::mem::offset_of;

use crate::abi::{self, INVALID_ARGUMENT, Status};
use crate::entry::TOSA_AOT_TABLES;
use crate::memory::ALIGNMENT;

pub struct Refusal {
    pub status: Status,
    pub message: *const c_char,
}

fn require(holds: bool, message: &'static CStr) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal { status: INVALID_ARGUMENT, message: message.as_ptr() }) }
}

/// Takes the fields that both the caller and this runtime know.
///
/// # Safety
/// `given` is null, or has as many bytes as its first field says.
pub unsafe fn read(given: *const abi::Options) -> Result<abi::Options, Refusal> {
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

/// Requires that the memory which they lend is aligned, long enough and apart.
pub fn check_memory(options: &abi::Options, threads: usize) -> Result<(), Refusal> {
    let abi::Options { context_memory, workspace, .. } = *options;
    let lent = |start: *mut u8, needed: usize| if start.is_null() { 0 } else { needed };
    let own = lent(context_memory, TOSA_AOT_TABLES.context_bytes(threads));
    let shared = lent(workspace, TOSA_AOT_TABLES.workspace_bytes(threads));
    let suits = |start: *mut u8, bytes: usize, needed| start.addr().is_multiple_of(ALIGNMENT) && bytes >= needed;
    let fault = c"context_memory needs context_bytes(threads), aligned to 64";
    require(suits(context_memory, options.context_bytes, own), fault)?;
    let fault = c"workspace needs workspace_bytes(threads), aligned to 64";
    require(suits(workspace, options.workspace_bytes, shared), fault)?;
    let end = context_memory.wrapping_add(own).min(workspace.wrapping_add(shared));
    require(context_memory.max(workspace) >= end, c"the memories overlap")
}
