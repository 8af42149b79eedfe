//! Starts libFuzzer. Its own `main` would lose at link time to the one of `mlir-opt`, which is among MLIR's libraries.

use std::ffi::{c_char, c_int};

type Target = unsafe extern "C" fn(*const u8, usize) -> c_int;

unsafe extern "C" {
    fn LLVMFuzzerRunDriver(count: &mut c_int, arguments: &mut *mut *mut c_char, target: Target) -> c_int;
    fn LLVMFuzzerTestOneInput(data: *const u8, size: usize) -> c_int;
}

#[unsafe(no_mangle)]
extern "C" fn main(mut count: c_int, mut arguments: *mut *mut c_char) -> c_int {
    // SAFETY: these are the arguments of the process, and `fuzz_target!` defines the callback.
    unsafe { LLVMFuzzerRunDriver(&mut count, &mut arguments, LLVMFuzzerTestOneInput) }
}
