//! What a loaded model's descriptor and its report tell together: signatures, and the entries for profiling.

use std::ffi::c_void;
use std::mem::offset_of;

use tosa_aot_ir::size::Symbol;
use tosa_aot_ir::{DType, Port, Quantization, Signature, Size, ValueType};
use tosa_aot_loader::{Function, Loaded, Tensor, abi};
use tosa_aot_runtime_cpu::tables::{Measure, Tables};

use crate::report::{self, Report};

/// These follow the descriptor, in a library whose report says so.
pub struct Tools {
    pub profile: Option<unsafe extern "C" fn(*mut c_void, *mut u64) -> usize>,
    /// Unless there is `create_on` too, it knows only the first two measures, and its result means nothing.
    pub measure: Option<unsafe extern "C" fn(*mut c_void, Measure) -> u32>,
    pub create_on: Option<unsafe extern "C" fn(*const abi::Options, u32, *mut *mut c_void, u32) -> abi::Status>,
}

impl Tools {
    /// # Safety
    /// `report` came from this library.
    pub unsafe fn read(loaded: &Loaded, report: Option<&Report>) -> Self {
        let model = loaded.descriptor();
        // SAFETY: the caller's promise. In a library with a report of this format, the descriptor starts the tables.
        unsafe {
            let past =
                |offset: usize| model.byte_add((*model).struct_bytes as usize + offset - size_of::<abi::Model>());
            Self {
                profile: report.map(|_| *past(offset_of!(Tables, profile)).cast()),
                measure: report.filter(|own| own.counts_passes).map(|_| *past(offset_of!(Tables, measure)).cast()),
                create_on: report.filter(|own| own.times_tasks).map(|_| *past(offset_of!(Tables, create_on)).cast()),
            }
        }
    }
}

/// `None` if a tensor has a type that this version does not know.
pub fn signatures(functions: &[Function], report: Option<&Report>) -> Option<Vec<Signature>> {
    let signature = |(index, function): (usize, &Function)| {
        let (reported, mut symbols) = (report.and_then(|report| report.functions.get(index)), Vec::new());
        let mut ports = |tensors: &[Tensor], reported: &[report::Port], is_output| {
            let ports = tensors.iter().enumerate();
            ports.map(|(at, tensor)| port(tensor, reported.get(at), is_output, &mut symbols)).collect::<Option<_>>()
        };
        let inputs = ports(&function.inputs, reported.map_or(&[], |own| &own.inputs), false)?;
        let outputs = ports(&function.outputs, reported.map_or(&[], |own| &own.outputs), true)?;
        Some(Signature { name: function.name.clone(), inputs, outputs })
    };
    functions.iter().enumerate().map(signature).collect()
}

/// The C ABI gives only the range of each extent, and shows a complex tensor as pairs of floats. The report tells the
/// rest. An extent that varies becomes one of the function's `symbols`, with its formula for a name.
fn port(tensor: &Tensor, reported: Option<&report::Port>, is_output: bool, symbols: &mut Vec<Symbol>) -> Option<Port> {
    let Tensor { name, min_shape: smallest, shape: largest, .. } = tensor;
    let quantization = Quantization { scale: tensor.scale, zero_point: tensor.zero_point };
    let dtype = DType::ALL.into_iter().find(|&dtype| dtype as i32 == tensor.dtype)?;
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
