//! The structs of `tosa_aot.h`, each as far as this program needs it.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::slice;

pub const OK: i32 = 0;
pub const I64: i32 = 7;
pub const F32: i32 = 16;

type Context = *mut c_void;

#[repr(C)]
pub struct Tensor {
    struct_bytes: u32,
    name: *const c_char,
    pub dtype: i32,
    rank: u32,
    shape: *const i64,
    pub bytes: usize,
}

#[repr(C)]
pub struct Function {
    struct_bytes: u32,
    name: *const c_char,
    input_count: u32,
    output_count: u32,
    inputs: *const &'static Tensor,
    outputs: *const &'static Tensor,
}

#[repr(C)]
pub struct Options {
    pub struct_bytes: u32,
    pub threads: u32,
}

#[repr(C)]
pub struct Model {
    abi_version: u32,
    pub struct_bytes: u32,
    name: *const c_char,
    function_count: u32,
    /// An array, of which only the first is read.
    functions: &'static &'static Function,
    workspace_bytes: extern "C" fn(threads: u32) -> usize,
    context_bytes: extern "C" fn(threads: u32) -> usize,
    pub create: extern "C" fn(&Options, &mut Context) -> i32,
    pub invoke: unsafe extern "C" fn(Context, function: u32, inputs: *const *const i64, *const *mut f32) -> i32,
    pub destroy: unsafe extern "C" fn(Context),
    pub last_error: unsafe extern "C" fn(Context) -> *const c_char,
    pub set_shapes: unsafe extern "C" fn(Context, function: u32, shapes: *const *const i64) -> i32,
    pub output_shape: unsafe extern "C" fn(Context, function: u32, output: u32) -> *const i64,
    pub reset: unsafe extern "C" fn(Context),
}

/// # Safety
///
/// Unless `count` is zero, `first` points to that many elements, which outlive `'a`.
unsafe fn array<'a, T>(first: *const T, count: u32) -> &'a [T] {
    // SAFETY: the caller's promise. C may leave an empty array null, which Rust does not allow.
    if count == 0 { &[] } else { unsafe { slice::from_raw_parts(first, count as usize) } }
}

impl Model {
    pub fn main(&self) -> &Function {
        self.functions
    }
}

impl Function {
    pub fn inputs(&self) -> &[&Tensor] {
        // SAFETY: the library has an entry for each input.
        unsafe { array(self.inputs, self.input_count) }
    }

    pub fn outputs(&self) -> &[&Tensor] {
        // SAFETY: the library has an entry for each output.
        unsafe { array(self.outputs, self.output_count) }
    }
}

impl Tensor {
    pub fn name(&self) -> Cow<'_, str> {
        // SAFETY: the library's names end in a zero.
        unsafe { CStr::from_ptr(self.name) }.to_string_lossy()
    }

    /// The largest that it may have.
    pub fn shape(&self) -> &[i64] {
        // SAFETY: the library has an extent for each dimension.
        unsafe { array(self.shape, self.rank) }
    }
}
