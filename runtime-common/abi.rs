//! The types of `include/tosa_aot.h`, which documents them.

use core::ffi::{c_char, c_void};

pub const VERSION: u32 = 1;

pub type Status = i32;
pub const OK: Status = 0;
pub const INVALID_ARGUMENT: Status = 1;
pub const OUT_OF_RESOURCES: Status = 2;
pub const UNSUPPORTED_CPU: Status = 3;
pub const BAD_DATA: Status = 4;
pub const NO_DEVICE: Status = 5;
pub const DEVICE_LOST: Status = 6;

pub const BEST_VARIANT: u32 = u32::MAX;

#[repr(C)]
pub struct Tensor {
    pub struct_bytes: u32,
    pub name: *const c_char,
    pub dtype: i32,
    pub rank: u32,
    pub shape: *const i64,
    pub bytes: usize,
    pub scale: f64,
    pub zero_point: i64,
    pub min_shape: *const i64,
}

#[repr(C)]
pub struct Function {
    pub struct_bytes: u32,
    pub name: *const c_char,
    pub input_count: u32,
    pub output_count: u32,
    pub inputs: *const *const Tensor,
    pub outputs: *const *const Tensor,
}

#[derive(Default)]
#[repr(C)]
pub struct Options {
    pub struct_bytes: u32,
    pub threads: u32,
    pub workspace: *mut u8,
    pub workspace_bytes: usize,
    pub context_memory: *mut u8,
    pub context_bytes: usize,
    pub device: u64,
}

#[repr(C)]
pub struct Model {
    pub abi_version: u32,
    pub struct_bytes: u32,
    pub name: *const c_char,
    pub function_count: u32,
    pub functions: *const *const Function,
    pub workspace_bytes: extern "C" fn(u32) -> usize,
    pub context_bytes: extern "C" fn(u32) -> usize,
    pub create: unsafe extern "C" fn(*const Options, *mut *mut c_void) -> Status,
    pub invoke: unsafe extern "C" fn(*mut c_void, u32, *const *const u8, *const *mut u8) -> Status,
    pub destroy: unsafe extern "C" fn(*mut c_void),
    pub last_error: unsafe extern "C" fn(*const c_void) -> *const c_char,
    pub set_shapes: unsafe extern "C" fn(*mut c_void, u32, *const *const i64) -> Status,
    pub output_shape: unsafe extern "C" fn(*const c_void, u32, u32) -> *const i64,
    pub reset: unsafe extern "C" fn(*mut c_void),
    pub variant_count: u32,
    pub variant_names: *const *const c_char,
    pub create_variant: unsafe extern "C" fn(*const Options, u32, *mut *mut c_void) -> Status,
    pub variant: unsafe extern "C" fn(*const c_void) -> u32,
    pub create_error: unsafe extern "C" fn(*const Options, u32) -> *const c_char,
}
