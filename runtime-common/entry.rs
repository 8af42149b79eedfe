//! The functions that a model's descriptor points to. They check their arguments; `tosa_aot.h` says what they do.

use core::ffi::{c_char, c_void};
use core::ptr::{null, null_mut};

use crate::abi::{self, INVALID_ARGUMENT, Status};
use crate::context::Context;
use crate::request::Request;
use crate::shapes::Function;
use crate::tables::Tables;

/// The symbol under which the compiler defines a model's [`Tables`].
pub const TABLES_SYMBOL: &str = "TOSA_AOT_TABLES";

unsafe extern "C" {
    pub(crate) safe static TOSA_AOT_TABLES: Tables;
}

#[cfg_attr(artifact, unsafe(no_mangle))]
pub extern "C" fn tosa_aot_get_model() -> *const abi::Model {
    (&raw const TOSA_AOT_TABLES).cast()
}

#[cfg_attr(artifact, unsafe(no_mangle))]
pub extern "C" fn tosa_aot_workspace_bytes(threads: u32) -> usize {
    TOSA_AOT_TABLES.workspace_bytes(TOSA_AOT_TABLES.threads(threads))
}

#[cfg_attr(artifact, unsafe(no_mangle))]
pub extern "C" fn tosa_aot_context_bytes(threads: u32) -> usize {
    TOSA_AOT_TABLES.context_bytes(TOSA_AOT_TABLES.threads(threads))
}

/// # Safety
/// As `tosa_aot.h` says of `create`.
#[cfg_attr(artifact, unsafe(no_mangle))]
pub unsafe extern "C" fn tosa_aot_create(options: *const abi::Options, context: *mut *mut c_void) -> Status {
    // SAFETY: the caller's promise.
    unsafe { tosa_aot_create_variant(options, abi::BEST_VARIANT, context) }
}

/// # Safety
/// As `tosa_aot.h` says of `create`.
#[cfg_attr(artifact, unsafe(no_mangle))]
pub unsafe extern "C" fn tosa_aot_create_variant(
    options: *const abi::Options,
    variant: u32,
    context: *mut *mut c_void,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe { tosa_aot_create_on(options, variant, context, 0) }
}

/// For the compiler's own tools: creates the context that a machine with so many `cpus` would. 0 is this machine.
///
/// # Safety
/// As `tosa_aot.h` says of `create`.
#[cfg_attr(artifact, unsafe(no_mangle))]
#[inline(never)]
pub unsafe extern "C" fn tosa_aot_create_on(
    options: *const abi::Options,
    variant: u32,
    context: *mut *mut c_void,
    cpus: u32,
) -> Status {
    if context.is_null() {
        return INVALID_ARGUMENT;
    }
    // SAFETY: the caller's promise.
    unsafe {
        let created = match Request::check(options, variant) {
            Ok(request) => Context::create(&TOSA_AOT_TABLES, request, cpus),
            Err(refusal) => Err(refusal.status),
        };
        context.write(created.unwrap_or(null_mut()).cast());
        created.err().unwrap_or(abi::OK)
    }
}

/// # Safety
/// `options` is null, or has as many bytes as its first field says.
#[cfg_attr(artifact, unsafe(no_mangle))]
pub unsafe extern "C" fn tosa_aot_create_error(options: *const abi::Options, variant: u32) -> *const c_char {
    // SAFETY: the caller's promise.
    unsafe { Request::check(options, variant) }.map_or_else(|refusal| refusal.message, |_| c"".as_ptr())
}

/// # Safety
/// `context` is null or alive.
#[cfg_attr(artifact, unsafe(no_mangle))]
pub unsafe extern "C" fn tosa_aot_variant(context: *const c_void) -> u32 {
    // SAFETY: the caller's promise.
    let context = unsafe { context.cast::<Context>().as_ref() };
    context.map_or(TOSA_AOT_TABLES.model.variant_count, |context| context.variant_index)
}

/// # Safety
/// As `tosa_aot.h` says of `invoke`.
#[cfg_attr(artifact, unsafe(no_mangle))]
pub unsafe extern "C" fn tosa_aot_invoke(
    context: *mut c_void,
    function: u32,
    inputs: *const *const u8,
    outputs: *const *mut u8,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        let Some(context) = context.cast::<Context>().as_ref() else { return INVALID_ARGUMENT };
        let Some(function) = Function::new(context, function) else { return no_such_function(context) };
        match function.bind(inputs.cast(), outputs) {
            Ok(()) => context.run(&function),
            Err(message) => context.finish(INVALID_ARGUMENT, message),
        }
    }
}

/// # Safety
/// As `tosa_aot.h` says of `set_shapes`.
#[cfg_attr(artifact, unsafe(no_mangle))]
pub unsafe extern "C" fn tosa_aot_set_shapes(context: *mut c_void, function: u32, shapes: *const *const i64) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        let Some(context) = context.cast::<Context>().as_ref() else { return INVALID_ARGUMENT };
        Function::new(context, function).map_or_else(|| no_such_function(context), |own| own.set_shapes(shapes))
    }
}

fn no_such_function(context: &Context) -> Status {
    context.finish(INVALID_ARGUMENT, c"no function has that index".as_ptr())
}

/// # Safety
/// `context` is null or alive.
#[cfg_attr(artifact, unsafe(no_mangle))]
pub unsafe extern "C" fn tosa_aot_output_shape(context: *const c_void, function: u32, output: u32) -> *const i64 {
    // SAFETY: the caller's promise.
    let function = unsafe { context.cast::<Context>().as_ref() }.and_then(|context| Function::new(context, function));
    function.map_or(null(), |function| function.output_shape(output))
}

/// # Safety
/// `context` is null or alive, and no call is running in it.
#[cfg_attr(artifact, unsafe(no_mangle))]
pub unsafe extern "C" fn tosa_aot_reset(context: *mut c_void) {
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(context) = context.cast::<Context>().as_ref() {
            context.reset();
        }
    }
}

/// # Safety
/// As `tosa_aot.h` says of `destroy`.
#[cfg_attr(artifact, unsafe(no_mangle))]
pub unsafe extern "C" fn tosa_aot_destroy(context: *mut c_void) {
    if !context.is_null() {
        // SAFETY: the caller's promise.
        unsafe { Context::destroy(context.cast()) };
    }
}

/// # Safety
/// `context` is null or alive.
#[cfg_attr(artifact, unsafe(no_mangle))]
pub unsafe extern "C" fn tosa_aot_last_error(context: *const c_void) -> *const c_char {
    // SAFETY: the caller's promise.
    unsafe { context.cast::<Context>().as_ref() }.map_or(c"the context is null".as_ptr(), Context::last_error)
}

/// For the compiler's own tools: makes later calls add the time of each step to `nanoseconds`, until that is null
/// again. Returns the index of the variant that the context runs.
///
/// # Safety
/// `context` is alive, and `nanoseconds` has a place for each step of the functions that are called.
#[cfg_attr(artifact, unsafe(no_mangle))]
pub unsafe extern "C" fn tosa_aot_profile(context: *mut c_void, nanoseconds: *mut u64) -> usize {
    // SAFETY: the caller's promise.
    unsafe {
        let context = &*context.cast::<Context>();
        context.set_profile(nanoseconds);
        context.variant_index as usize
    }
}

/// What a profile records. Earlier releases took a `bool`, for the first two.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Measure {
    Time,
    /// How often each step runs.
    Passes,
    /// The time of each task of the parallel steps, which the caller's thread then runs alone and in order. The place
    /// of such a step says how many places after it those of its tasks start.
    Tasks,
    /// The same, as if each task were the first that its thread takes.
    ColdTasks,
}

/// For the compiler's own tools: chooses what a profile records. Returns how many threads the context has.
///
/// # Safety
/// `context` is alive, and a profile has the places that `measure` needs.
#[cfg_attr(artifact, unsafe(no_mangle))]
pub unsafe extern "C" fn tosa_aot_measure(context: *mut c_void, measure: Measure) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { &*context.cast::<Context>() }.set_measure(measure)
}
