//! Loads a compiled model into this process, and calls it through the C ABI.

use std::ffi::{CStr, c_char, c_void};
use std::fs::File;
use std::marker::PhantomData;
use std::path::Path;
use std::ptr::null_mut;

use object::Object;
use tosa_aot_ir::{DType, Port, Quantization, Signature, TensorType};
use tosa_aot_link::ENTRY_POINT;
use tosa_aot_machine::Architecture;
use tosa_aot_runtime_cpu::abi;
use tosa_aot_runtime_cpu::tables::Tables;

use crate::Error;
use crate::report::{self, Report, Step};

/// A loaded shared library that tosa-aot made.
pub struct Library {
    model: *const abi::Model,
    functions: Vec<Signature>,
    report: Option<Report>,
    _loaded: libloading::Library,
}

// SAFETY: a model's descriptor is constant, and any number of threads may create contexts from it.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

/// Looks into a shared library. One that is cut short is refused here, where the loader would die of SIGBUS.
pub(crate) fn examine<T>(path: &Path, look: impl FnOnce(&object::File) -> T) -> Result<T, Error> {
    // SAFETY: the compiler replaces a library and never rewrites one, and the mapping ends with this function.
    let mapped = File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
    let mapped = mapped.map_err(|error| Error::io("read", path, error))?;
    let foreign = || Error::library(path, "it is not a shared library (.so) that tosa-aot made");
    if !mapped.starts_with(&object::elf::ELFMAG) {
        return Err(foreign());
    }
    let file =
        object::File::parse(&*mapped).map_err(|error| Error::library(path, format!("it is damaged: {error}")))?;
    if !file.exports().is_ok_and(|exports| exports.iter().any(|export| export.name() == ENTRY_POINT.as_bytes())) {
        return Err(foreign());
    }
    Ok(look(&file))
}

impl Library {
    /// Loads a `.so` file.
    ///
    /// # Safety
    /// This runs the file's code, so it must be what tosa-aot wrote. If the file has been replaced, no `Library` of the
    /// earlier one is alive: the system would load that one again.
    pub unsafe fn open(path: &Path) -> Result<Self, Error> {
        let (architecture, report) = examine(path, |file| (file.architecture(), Report::find(file)))?;
        if Architecture::HOST.map(Architecture::in_object_files) != Some(architecture) {
            return Err(Error::library(path, format!("it is for {architecture:?}, and cannot run on this machine")));
        }
        let cannot_load = |error: libloading::Error| Error::library(path, error.to_string());
        // SAFETY: the caller's promise. The descriptor lives as long as the library is loaded.
        unsafe {
            // A bare file name would be looked for in the system's directories.
            let loaded = libloading::Library::new(Path::new(".").join(path)).map_err(cannot_load)?;
            let model =
                loaded.get::<extern "C" fn() -> *const abi::Model>(ENTRY_POINT.as_bytes()).map_err(cannot_load)?();
            let functions = read_all((*model).functions, (*model).function_count, |function| {
                Some(Signature {
                    name: read_string(function.name),
                    inputs: read_all(function.inputs, function.input_count, |tensor| read_port(tensor))?,
                    outputs: read_all(function.outputs, function.output_count, |tensor| read_port(tensor))?,
                })
            });
            let mut functions = functions.ok_or_else(|| Error::library(path, "it has a type of a later version"))?;
            for (function, reported) in functions.iter_mut().zip(report.iter().flat_map(|report| &report.functions)) {
                mark_complex(function, reported);
            }
            Ok(Self { model, functions, report, _loaded: loaded })
        }
    }

    fn model(&self) -> &abi::Model {
        // SAFETY: the library is still loaded.
        unsafe { &*self.model }
    }

    /// The model's functions, in the order of their indices.
    pub fn functions(&self) -> &[Signature] {
        &self.functions
    }

    /// What the compiler made of the model, unless that has been stripped from the file.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_ref()
    }

    /// Starts a context. With 0 `threads`, it has one for each CPU that this process may run on.
    pub fn context(&self, threads: u32) -> Result<Context<'_>, Error> {
        let options = abi::Options { struct_bytes: size_of::<abi::Options>() as u32, threads, ..Default::default() };
        let mut raw = null_mut();
        // SAFETY: the options lend no memory.
        let (status, message) = match unsafe { (self.model().create)(&options, &mut raw) } {
            abi::OK => return Ok(Context { library: self, raw }),
            status @ abi::UNSUPPORTED_CPU => (status, "this CPU lacks a feature that the model was compiled for"),
            status => (status, "there is not enough memory for the model, or a thread would not start"),
        };
        Err(Error::Run { status, message: message.into() })
    }
}

/// The C ABI shows a complex tensor as pairs of floats, so only the report tells them apart.
fn mark_complex(function: &mut Signature, reported: &report::Function) {
    let ports = function.inputs.iter_mut().chain(&mut function.outputs);
    for (port, reported) in ports.zip(reported.inputs.iter().chain(&reported.outputs)) {
        port.is_complex =
            reported.complex && port.ty.shape.ends_with(&[2]) && matches!(port.ty.dtype, DType::F32 | DType::F64);
    }
}

/// # Safety
/// `records` holds `count` valid pointers.
unsafe fn read_all<T, U>(records: *const *const T, count: u32, read: impl Fn(&T) -> Option<U>) -> Option<Vec<U>> {
    // SAFETY: the caller's promise.
    (0..count as usize).map(|index| read(unsafe { &**records.add(index) })).collect()
}

/// # Safety
/// `text` is a C string.
unsafe fn read_string(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// # Safety
/// `tensor` is part of a descriptor.
unsafe fn read_port(tensor: &abi::Tensor) -> Option<Port> {
    let dtype = DType::ALL.into_iter().find(|&dtype| dtype as i32 == tensor.dtype)?;
    // SAFETY: the caller's promise.
    let (name, shape) =
        unsafe { (read_string(tensor.name), std::slice::from_raw_parts(tensor.shape, tensor.rank as usize)) };
    let quantization =
        (tensor.scale != 0.0).then_some(Quantization { scale: tensor.scale, zero_point: tensor.zero_point });
    Some(Port { quantization, ..Port::new(name, TensorType::new(dtype, shape)) })
}

/// A model's worker threads, workspace and variables.
pub struct Context<'a> {
    library: &'a Library,
    raw: *mut c_void,
}

// SAFETY: a context allows one caller at a time, on any thread.
unsafe impl Send for Context<'_> {}

impl Context<'_> {
    /// Calls a function once. Each buffer is a dense row-major tensor, aligned for its elements.
    pub fn invoke(&mut self, function: usize, inputs: &[&[u8]], outputs: &mut [&mut [u8]]) -> Result<(), Error> {
        self.bind(function, inputs, outputs)?.run()
    }

    /// Checks the arguments of [`Context::invoke`] once, for any number of calls.
    pub fn bind<'b>(
        &'b mut self,
        function: usize,
        inputs: &[&'b [u8]],
        outputs: &'b mut [&mut [u8]],
    ) -> Result<Call<'b>, Error> {
        let signature = self.library.functions.get(function);
        let signature = signature.ok_or_else(|| Error::Usage(format!("the model has no function {function}")))?;
        check_buffers("input", &signature.inputs, inputs)?;
        check_buffers("output", &signature.outputs, outputs)?;
        Ok(Call {
            context: self,
            function,
            inputs: inputs.iter().map(|input| input.as_ptr()).collect(),
            outputs: outputs.iter_mut().map(|output| output.as_mut_ptr()).collect(),
            buffers: PhantomData,
        })
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        // SAFETY: the context came from this model's `create`.
        unsafe { (self.library.model().destroy)(self.raw) }
    }
}

fn check_buffers(kind: &str, ports: &[Port], buffers: &[impl AsRef<[u8]>]) -> Result<(), Error> {
    if buffers.len() != ports.len() {
        return Err(Error::Usage(format!("the function has {} {kind}s, not {}", ports.len(), buffers.len())));
    }
    for (index, (Port { ty, .. }, buffer)) in ports.iter().zip(buffers.iter().map(AsRef::as_ref)).enumerate() {
        let (bytes, alignment) = (ty.bytes(), ty.dtype.bytes());
        if buffer.len() != bytes || (bytes > 0 && !buffer.as_ptr().addr().is_multiple_of(alignment)) {
            return Err(Error::Usage(format!("{kind} {index} is a {ty}: give {bytes} bytes, aligned to {alignment}")));
        }
    }
    Ok(())
}

/// A function with its buffers.
pub struct Call<'a> {
    context: &'a Context<'a>,
    function: usize,
    inputs: Vec<*const u8>,
    outputs: Vec<*mut u8>,
    buffers: PhantomData<&'a mut [u8]>,
}

impl<'a> Call<'a> {
    /// Calls the function.
    pub fn run(&mut self) -> Result<(), Error> {
        let (model, raw) = (self.context.library.model(), self.context.raw);
        // SAFETY: `bind` checked the buffers, which stay borrowed, as the context does.
        unsafe {
            match (model.invoke)(raw, self.function as u32, self.inputs.as_ptr(), self.outputs.as_ptr()) {
                abi::OK => Ok(()),
                status => Err(Error::Run { status, message: read_string((model.last_error)(raw)) }),
            }
        }
    }

    /// Calls the function, and gives each of its steps with the nanoseconds that it took.
    pub fn profile(&mut self) -> Result<Vec<(&'a Step, u64)>, Error> {
        let Context { library, raw } = *self.context;
        let report = library.report.as_ref();
        let report = report.ok_or_else(|| Error::Usage("a stripped library cannot be profiled".into()))?;
        // SAFETY: in a library with a report of this format, the descriptor starts the tables and this field follows.
        let profile = unsafe { (*library.model.cast::<Tables>()).profile };
        // SAFETY: the context is alive.
        let steps = &report.cpus[unsafe { profile(raw, null_mut()) }].plans[self.function].steps;
        let mut nanoseconds = vec![0; steps.len()];
        // SAFETY: there is a place for each step, and it is taken back before it is freed.
        let result = unsafe {
            profile(raw, nanoseconds.as_mut_ptr());
            let result = self.run();
            profile(raw, null_mut());
            result
        };
        result.map(|()| steps.iter().zip(nanoseconds).collect())
    }

    /// Calls the function, and counts how often each of the steps of [`Call::profile`] runs. A library of release 0.1
    /// tells only whether it does.
    pub fn count_passes(&mut self) -> Result<Vec<u64>, Error> {
        let Context { library, raw } = *self.context;
        if !library.report.as_ref().is_some_and(|report| report.counts_passes) {
            return Ok(self.profile()?.iter().map(|&(_, nanoseconds)| nanoseconds.min(1)).collect());
        }
        // SAFETY: the report says that the tables have this field, and the context is alive.
        let count = |on| unsafe { ((*library.model.cast::<Tables>()).count_passes)(raw, on) };
        count(true);
        let passes = self.profile();
        count(false);
        Ok(passes?.iter().map(|&(_, passes)| passes).collect())
    }
}
