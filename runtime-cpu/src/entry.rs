//! The functions that a model's descriptor points to. They check their arguments; `tosa_aot.h` says what they do.

use core::ffi::{c_char, c_void};
use core::mem::offset_of;
use core::ptr::{null, null_mut};

use crate::abi::{self, INVALID_ARGUMENT, Status};
use crate::context::Context;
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
    if context.is_null() {
        return INVALID_ARGUMENT;
    }
    // SAFETY: the caller's promise.
    unsafe {
        let created = read_options(options).and_then(|options| Context::create(&TOSA_AOT_TABLES, &options));
        context.write(created.unwrap_or(null_mut()).cast());
        created.err().unwrap_or(abi::OK)
    }
}

/// Takes the fields that both the caller and this runtime know.
///
/// # Safety
/// `given` is null, or has as many bytes as its first field says.
unsafe fn read_options(given: *const abi::Options) -> Result<abi::Options, Status> {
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
    if !whole_fields || given.iter().skip(known.len()).any(|&byte| byte != 0) {
        return Err(INVALID_ARGUMENT);
    }
    known.iter_mut().zip(given).for_each(|(byte, value)| *byte = *value);
    Ok(options)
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
            Ok(()) => context.run(function.steps),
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
    context.finish(INVALID_ARGUMENT, c"the model has no function with that index".as_ptr())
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
            context.reset_variables(true);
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
    unsafe { context.cast::<Context>().as_ref() }.map_or(c"the context is a null pointer".as_ptr(), Context::last_error)
}

/// For the compiler's own tools: makes later calls add the time of each step to `nanoseconds`, until that is null
/// again. Returns the index of the variant that the context runs.
///
/// # Safety
/// `context` is alive, and `nanoseconds` has a place for each step of the functions that are called.
#[cfg_attr(artifact, unsafe(no_mangle))]
pub unsafe extern "C" fn tosa_aot_profile(context: *mut c_void, nanoseconds: *mut u64) -> usize {
    // SAFETY: the caller's promise, and a context's variant is one of the list.
    unsafe {
        let context = &*context.cast::<Context>();
        context.set_profile(nanoseconds);
        core::ptr::from_ref(context.variant).offset_from_unsigned(TOSA_AOT_TABLES.variants.as_ptr())
    }
}

/// For the compiler's own tools: makes a profile count how often each step runs, in place of its time.
///
/// # Safety
/// `context` is alive.
#[cfg_attr(artifact, unsafe(no_mangle))]
pub unsafe extern "C" fn tosa_aot_count_passes(context: *mut c_void, on: bool) {
    // SAFETY: the caller's promise.
    unsafe { &*context.cast::<Context>() }.count_passes(on);
}
