//! Reads a loaded model's descriptor, whichever release wrote it.
//!
//! Its records grow at their ends, so an earlier one is shorter than its type in [`abi`]. No reference to a whole
//! record is ever formed: each field is read through the pointer.

use std::ffi::{CStr, c_char, c_void};
use std::mem::offset_of;

use tosa_aot_ir::size::Symbol;
use tosa_aot_ir::{DType, Port, Quantization, Signature, Size, ValueType};
use tosa_aot_runtime_cpu::abi::{self, Status};
use tosa_aot_runtime_cpu::tables::Tables;

use crate::report::{self, Report};

/// A field that a record has only if its `struct_bytes` reach that far.
macro_rules! later_field {
    ($record:expr, $ty:ty, $field:ident) => {
        ((*$record).struct_bytes as usize > offset_of!($ty, $field)).then(|| (*$record).$field)
    };
}

/// The functions of a descriptor. Earlier releases lack the optional ones, and have only fixed shapes.
pub struct Entries {
    pub workspace_bytes: extern "C" fn(u32) -> usize,
    pub create: unsafe extern "C" fn(*const abi::Options, *mut *mut c_void) -> Status,
    pub invoke: unsafe extern "C" fn(*mut c_void, u32, *const *const u8, *const *mut u8) -> Status,
    pub destroy: unsafe extern "C" fn(*mut c_void),
    pub last_error: unsafe extern "C" fn(*const c_void) -> *const c_char,
    pub set_shapes: Option<unsafe extern "C" fn(*mut c_void, u32, *const *const i64) -> Status>,
    pub output_shape: Option<unsafe extern "C" fn(*const c_void, u32, u32) -> *const i64>,
    pub reset: Option<unsafe extern "C" fn(*mut c_void)>,
    /// This and the next follow the descriptor, in a library whose report says so.
    pub profile: Option<unsafe extern "C" fn(*mut c_void, *mut u64) -> usize>,
    pub count_passes: Option<unsafe extern "C" fn(*mut c_void, bool)>,
}

impl Entries {
    /// # Safety
    /// `model` is the descriptor of the library that `report` came from.
    pub unsafe fn read(model: *const abi::Model, report: Option<&Report>) -> Self {
        // SAFETY: the caller's promise. In a library with a report of this format, the descriptor starts the tables.
        unsafe {
            let past =
                |offset: usize| model.byte_add((*model).struct_bytes as usize + offset - size_of::<abi::Model>());
            let counts_passes = report.is_some_and(|report| report.counts_passes);
            Self {
                workspace_bytes: (*model).workspace_bytes,
                create: (*model).create,
                invoke: (*model).invoke,
                destroy: (*model).destroy,
                last_error: (*model).last_error,
                set_shapes: later_field!(model, abi::Model, set_shapes),
                output_shape: later_field!(model, abi::Model, output_shape),
                reset: later_field!(model, abi::Model, reset),
                profile: report.map(|_| *past(offset_of!(Tables, profile)).cast()),
                count_passes: counts_passes.then(|| *past(offset_of!(Tables, count_passes)).cast()),
            }
        }
    }
}

/// `None` if a tensor has a type that this version does not know.
///
/// # Safety
/// `model` is a descriptor.
pub unsafe fn read_signatures(model: *const abi::Model, report: Option<&Report>) -> Option<Vec<Signature>> {
    // SAFETY: the caller's promise.
    unsafe {
        read_all((*model).functions, (*model).function_count, |index, function| {
            let (reported, mut symbols) = (report.and_then(|report| report.functions.get(index)), Vec::new());
            let inputs = read_all((*function).inputs, (*function).input_count, |index, tensor| {
                read_port(tensor, reported.and_then(|own| own.inputs.get(index)), false, &mut symbols)
            })?;
            let outputs = read_all((*function).outputs, (*function).output_count, |index, tensor| {
                read_port(tensor, reported.and_then(|own| own.outputs.get(index)), true, &mut symbols)
            })?;
            Some(Signature { name: read_string((*function).name), inputs, outputs })
        })
    }
}

/// # Safety
/// `records` holds `count` pointers.
unsafe fn read_all<T, U>(
    records: *const *const T,
    count: u32,
    mut read: impl FnMut(usize, *const T) -> Option<U>,
) -> Option<Vec<U>> {
    // SAFETY: the caller's promise.
    (0..count as usize).map(|index| read(index, unsafe { *records.add(index) })).collect()
}

/// # Safety
/// `text` is a C string.
pub unsafe fn read_string(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// The C ABI gives only the range of each extent, and shows a complex tensor as pairs of floats. The report tells the
/// rest. An extent that varies becomes one of the function's `symbols`, with its formula for a name.
///
/// # Safety
/// `tensor` is part of a descriptor.
unsafe fn read_port(
    tensor: *const abi::Tensor,
    reported: Option<&report::Port>,
    is_output: bool,
    symbols: &mut Vec<Symbol>,
) -> Option<Port> {
    // SAFETY: the caller's promise.
    let (name, code, smallest, largest, quantization) = unsafe {
        let extents = |start| std::slice::from_raw_parts(start, (*tensor).rank as usize);
        let smallest = later_field!(tensor, abi::Tensor, min_shape).unwrap_or((*tensor).shape);
        let quantization = Quantization { scale: (*tensor).scale, zero_point: (*tensor).zero_point };
        (read_string((*tensor).name), (*tensor).dtype, extents(smallest), extents((*tensor).shape), quantization)
    };
    let dtype = DType::ALL.into_iter().find(|&dtype| dtype as i32 == code)?;
    let size = |(axis, (&least, &most)): (usize, (&i64, &i64))| {
        if least == most {
            return Size::fixed(most);
        }
        let formula = reported.and_then(|port| port.formulas.get(axis));
        let is_measured = reported.map_or(is_output, |port| port.measured_axes.contains(&axis));
        let known = symbols.iter().find(|own| Some(&*own.name) == formula.map(String::as_str) && !is_measured);
        if let Some(known) = known.filter(|own| (own.least, own.most) == (least, most)) {
            return known.clone().into();
        }
        let name = formula.cloned().unwrap_or_else(|| format!("{name}[{axis}]")).into();
        let symbol = Symbol { number: symbols.len() as u32, name, least, most, is_measured };
        symbols.push(symbol.clone());
        symbol.into()
    };
    let ty = ValueType::new(dtype, smallest.iter().zip(largest).enumerate().map(size));
    let has_parts = largest.ends_with(&[2]) && matches!(dtype, DType::F32 | DType::F64);
    Some(Port {
        quantization: Some(quantization).filter(|quantization| quantization.scale != 0.0),
        is_complex: has_parts && reported.is_some_and(|port| port.complex),
        ..Port::new(name, ty)
    })
}
