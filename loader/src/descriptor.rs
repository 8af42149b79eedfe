//! Reads a loaded model's descriptor, whichever release wrote it.
//!
//! Its records grow at their ends, so an earlier one is shorter than its type in [`abi`]. No reference to a whole
//! record is ever formed: each field is read through the pointer.

use std::ffi::{CStr, c_char, c_void};
use std::mem::offset_of;
use std::ptr::null_mut;

use crate::abi::{self, Status};

/// A field that a record has only if its `struct_bytes` reach that far.
macro_rules! later_field {
    ($record:expr, $ty:ty, $field:ident) => {
        ((*$record).struct_bytes as usize > offset_of!($ty, $field)).then(|| (*$record).$field)
    };
}

/// The functions of a descriptor. Earlier releases lack the optional ones, and have only fixed shapes.
pub struct Entries {
    pub workspace_bytes: extern "C" fn(u32) -> usize,
    create: unsafe extern "C" fn(*const abi::Options, *mut *mut c_void) -> Status,
    pub invoke: unsafe extern "C" fn(*mut c_void, u32, *const *const u8, *const *mut u8) -> Status,
    pub destroy: unsafe extern "C" fn(*mut c_void),
    last_error: unsafe extern "C" fn(*const c_void) -> *const c_char,
    pub set_shapes: Option<unsafe extern "C" fn(*mut c_void, u32, *const *const i64) -> Status>,
    pub output_shape: Option<unsafe extern "C" fn(*const c_void, u32, u32) -> *const i64>,
    pub reset: Option<unsafe extern "C" fn(*mut c_void)>,
    pub variant_names: Vec<String>,
    pub variant: Option<unsafe extern "C" fn(*const c_void) -> u32>,
    create_variant: Option<unsafe extern "C" fn(*const abi::Options, u32, *mut *mut c_void) -> Status>,
    create_error: Option<unsafe extern "C" fn(*const abi::Options, u32) -> *const c_char>,
}

/// A status other than `OK`, with its reason.
pub struct Failure {
    pub status: Status,
    pub message: String,
}

pub struct Function {
    pub name: String,
    pub inputs: Vec<Tensor>,
    pub outputs: Vec<Tensor>,
}

/// A `tosa_aot_tensor`.
pub struct Tensor {
    pub name: String,
    pub dtype: i32,
    pub min_shape: Vec<i64>,
    pub shape: Vec<i64>,
    pub bytes: usize,
    pub scale: f64,
    pub zero_point: i64,
}

impl Entries {
    /// # Safety
    /// `model` is a descriptor.
    pub(crate) unsafe fn read(model: *const abi::Model) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            Self {
                workspace_bytes: (*model).workspace_bytes,
                create: (*model).create,
                invoke: (*model).invoke,
                destroy: (*model).destroy,
                last_error: (*model).last_error,
                set_shapes: later_field!(model, abi::Model, set_shapes),
                output_shape: later_field!(model, abi::Model, output_shape),
                reset: later_field!(model, abi::Model, reset),
                variant_names: later_field!(model, abi::Model, variant_names)
                    .map_or_else(Vec::new, |names| read_all(names, (*model).variant_count, |name| read_string(name))),
                variant: later_field!(model, abi::Model, variant),
                create_variant: later_field!(model, abi::Model, create_variant),
                create_error: later_field!(model, abi::Model, create_error),
            }
        }
    }

    /// Starts a context. This fills in `struct_bytes`.
    ///
    /// # Safety
    /// Memory that `options` lends outlives the context, and nothing else uses it during a call.
    pub unsafe fn create(&self, options: abi::Options) -> Result<*mut c_void, Failure> {
        // SAFETY: the caller's promise.
        unsafe { self.create_variant(options, abi::BEST_VARIANT) }
    }

    /// A model that lists no variants runs its best, whichever is asked for.
    ///
    /// # Safety
    /// As for [`Entries::create`].
    pub unsafe fn create_variant(&self, options: abi::Options, variant: u32) -> Result<*mut c_void, Failure> {
        let options = abi::Options { struct_bytes: size_of::<abi::Options>() as u32, ..options };
        let mut context = null_mut();
        // SAFETY: the caller's promise.
        let status = unsafe {
            match self.create_variant {
                Some(create) => create(&options, variant, &mut context),
                None => (self.create)(&options, &mut context),
            }
        };
        if status == abi::OK {
            return Ok(context);
        }
        // SAFETY: it reads only the options, and gives a C string.
        let reason = self.create_error.map(|explain| unsafe { read_string(explain(&options, variant)) });
        let message = match (reason.filter(|reason| !reason.is_empty()), status) {
            (Some(reason), _) => format!("the model cannot start: {reason}"),
            (None, abi::UNSUPPORTED_CPU) => "this CPU lacks a feature that the model was compiled for".into(),
            (None, abi::NO_DEVICE) => "the Vulkan driver refuses the model".into(),
            (None, abi::DEVICE_LOST) => "the Vulkan device was lost".into(),
            (None, _) => "there is not enough memory for the model, or a thread would not start".into(),
        };
        Err(Failure { status, message })
    }

    /// Gives the reason for the status that a context has just returned.
    ///
    /// # Safety
    /// `context` is alive.
    pub unsafe fn check(&self, context: *const c_void, status: Status) -> Result<(), Failure> {
        if status == abi::OK {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        Err(Failure { status, message: unsafe { read_string((self.last_error)(context)) } })
    }
}

/// # Safety
/// `model` is a descriptor.
pub(crate) unsafe fn read_functions(model: *const abi::Model) -> Vec<Function> {
    // SAFETY: the caller's promise.
    unsafe {
        read_all((*model).functions, (*model).function_count, |function| Function {
            name: read_string((*function).name),
            inputs: read_all((*function).inputs, (*function).input_count, |tensor| read_tensor(tensor)),
            outputs: read_all((*function).outputs, (*function).output_count, |tensor| read_tensor(tensor)),
        })
    }
}

/// # Safety
/// `tensor` is part of a descriptor.
unsafe fn read_tensor(tensor: *const abi::Tensor) -> Tensor {
    // SAFETY: the caller's promise.
    unsafe {
        let extents = |start: *const i64| (0..(*tensor).rank as usize).map(|axis| *start.add(axis)).collect();
        Tensor {
            name: read_string((*tensor).name),
            dtype: (*tensor).dtype,
            min_shape: extents(later_field!(tensor, abi::Tensor, min_shape).unwrap_or((*tensor).shape)),
            shape: extents((*tensor).shape),
            bytes: (*tensor).bytes,
            scale: (*tensor).scale,
            zero_point: (*tensor).zero_point,
        }
    }
}

/// # Safety
/// `records` holds `count` pointers.
unsafe fn read_all<T, U>(records: *const *const T, count: u32, read: impl Fn(*const T) -> U) -> Vec<U> {
    // SAFETY: the caller's promise.
    (0..count as usize).map(|index| read(unsafe { *records.add(index) })).collect()
}

/// # Safety
/// `text` is a C string.
unsafe fn read_string(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
