//! Loads a compiled model into this process, and calls it through the C ABI.

mod profile;

use std::ffi::c_void;
use std::fs::Permissions;
use std::marker::PhantomData;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::ptr::null_mut;

use itertools::Itertools;
use tosa_aot_ir::{Port, Signature, TensorType};
use tosa_aot_loader::{Entries, Loaded, abi, examine};

pub use self::profile::TaskTimes;
use crate::Error;
use crate::descriptor::{self, Tools};
use crate::report::Report;
use crate::static_model::StaticModel;

/// A loaded shared library that tosa-aot made.
pub struct Library {
    loaded: Loaded,
    tools: Tools,
    functions: Vec<Signature>,
    report: Option<Report>,
}

impl Library {
    /// Loads a `.so` file, or links and loads the model in a `.a` or `.o` file.
    ///
    /// # Safety
    /// This runs the file's code, so it must be what tosa-aot wrote.
    pub unsafe fn open(path: &Path) -> Result<Self, Error> {
        if let Some(model) = StaticModel::open(path)? {
            // SAFETY: the caller's promise.
            return unsafe { model.load(path) };
        }
        let report = examine(path, Report::find).map_err(|error| Error::loading(path, error))?;
        // SAFETY: the caller's promise.
        let loaded = unsafe { Loaded::open(path) }.map_err(|error| Error::loading(path, error))?;
        let functions = descriptor::signatures(&loaded.functions, report.as_ref());
        let functions = functions.ok_or_else(|| Error::library(path, "it has a type of a later version"))?;
        // SAFETY: the report is of the same file.
        let tools = unsafe { Tools::read(&loaded, report.as_ref()) };
        Ok(Self { loaded, tools, functions, report })
    }

    /// Loads the library that `save` writes to a path, and removes that.
    ///
    /// # Safety
    /// As for [`Library::open`].
    pub(crate) unsafe fn open_temporary(
        name: &str,
        save: impl FnOnce(&Path) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        // The weights may be private.
        let directory = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir();
        let directory = directory.map_err(|error| Error::io("write to", std::env::temp_dir(), error))?;
        let path = directory.path().join(format!("{name}.so"));
        save(&path)?;
        // SAFETY: the caller's promise.
        unsafe { Self::open(&path) }
    }

    /// The model's functions, in the order of their indices.
    ///
    /// Each extent that varies is a symbol with its range. That of an output has its formula for a name.
    pub fn functions(&self) -> &[Signature] {
        &self.functions
    }

    /// What the compiler made of the model, unless that has been stripped from the file.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_ref()
    }

    /// Starts a context. With 0 `threads`, it has one for each CPU that this process may keep busy.
    pub fn context(&self, threads: u32) -> Result<Context<'_>, Error> {
        self.context_on(threads, None, None)
    }

    /// The names of the CPUs that the model has code for, best first. A library of an earlier release lists none.
    pub fn variants(&self) -> &[String] {
        &self.loaded.entries.variant_names
    }

    /// As [`Library::context`], with the code of one of the [variants](Library::variants), or for Vulkan on the device
    /// at a place in the loader's list. `None` is the best.
    pub fn context_on(&self, threads: u32, variant: Option<usize>, gpu: Option<u32>) -> Result<Context<'_>, Error> {
        let options = abi::Options { threads, device: gpu.map_or(0, |gpu| u64::from(gpu) + 1), ..Default::default() };
        let variant = self.variant_number(variant)?;
        // SAFETY: nothing is lent.
        let raw = unsafe { self.loaded.entries.create_variant(options, variant) }.map_err(Error::run)?;
        Ok(self.adopt(raw, threads))
    }

    fn variant_number(&self, variant: Option<usize>) -> Result<u32, Error> {
        match variant {
            Some(index) if index >= self.variants().len() => {
                Err(Error::Usage(format!("the model has no variant {index}")))
            }
            _ => Ok(variant.map_or(abi::BEST_VARIANT, |index| index as u32)),
        }
    }

    /// For projections and tests: starts the context that a machine with a CPU for each thread would, however few this
    /// one has. It lies in a workspace of the caller's, unless that is null.
    ///
    /// # Safety
    /// The workspace outlives the context, and nothing else uses it during a call.
    #[doc(hidden)]
    pub unsafe fn context_in(
        &self,
        threads: u32,
        variant: Option<usize>,
        workspace: *mut u8,
        workspace_bytes: usize,
    ) -> Result<Context<'_>, Error> {
        let create = self.tools.create_on;
        let create =
            create.ok_or_else(|| Error::Usage("the library is stripped, or too old to time its tasks".into()))?;
        let struct_bytes = size_of::<abi::Options>() as u32;
        let (options, mut raw) =
            (abi::Options { struct_bytes, threads, workspace, workspace_bytes, ..Default::default() }, null_mut());
        // SAFETY: the caller's promise.
        let status = unsafe { create(&options, self.variant_number(variant)?, &mut raw, threads) };
        if status != abi::OK {
            return Err(Error::Run { status, message: format!("the model cannot start with {threads} threads") });
        }
        Ok(self.adopt(raw, threads))
    }

    fn adopt(&self, raw: *mut c_void, threads: u32) -> Context<'_> {
        let mut context = Context { library: self, raw, threads, buffers: Vec::new() };
        for (function, signature) in self.functions.iter().enumerate() {
            let largest = signature.inputs.iter().map(|port| &*port.ty.shape).collect_vec();
            context.buffers.push(context.buffers_for(function, &largest));
        }
        context
    }

    /// The bytes of workspace that a context of so many threads takes.
    pub fn workspace_bytes(&self, threads: u32) -> usize {
        (self.loaded.entries.workspace_bytes)(threads)
    }

    fn signature(&self, function: usize) -> Result<&Signature, Error> {
        self.functions.get(function).ok_or_else(|| Error::Usage(format!("the model has no function {function}")))
    }
}

/// A model's worker threads, workspace and variables.
pub struct Context<'a> {
    library: &'a Library,
    raw: *mut c_void,
    threads: u32,
    /// For each function.
    buffers: Vec<Buffers>,
}

/// The most that a call reads or writes of each port, until other shapes are set.
struct Buffers {
    inputs: Vec<TensorType>,
    outputs: Vec<TensorType>,
}

// SAFETY: a context allows one caller at a time, on any thread.
unsafe impl Send for Context<'_> {}

impl Context<'_> {
    /// The index of the [variant](Library::variants) that it runs. A library of an earlier release does not tell.
    pub fn variant(&self) -> Option<usize> {
        // SAFETY: the context is alive.
        self.library.loaded.entries.variant.map(|variant| unsafe { variant(self.raw) } as usize)
    }

    /// Gives the shape of each input, for later calls of a function. Until then all are the largest.
    ///
    /// Shapes that are out of bounds or disagree with each other are refused, and change nothing.
    pub fn set_shapes(&mut self, function: usize, shapes: &[&[i64]]) -> Result<(), Error> {
        let ports = &self.library.signature(function)?.inputs;
        if shapes.len() != ports.len() {
            return Err(Error::Usage(format!("the function has {} inputs, not {}", ports.len(), shapes.len())));
        }
        if let Some(input) = ports.iter().zip(shapes).position(|(port, shape)| port.ty.rank() != shape.len()) {
            return Err(Error::Usage(format!(
                "input {input}, {:?}, has {} axes, not {}",
                ports[input].name,
                ports[input].ty.rank(),
                shapes[input].len()
            )));
        }
        if let Some(set_shapes) = self.library.loaded.entries.set_shapes {
            let starts = shapes.iter().map(|shape| shape.as_ptr()).collect_vec();
            // SAFETY: the context is alive, and there is a shape of the right rank for each input.
            self.check(unsafe { set_shapes(self.raw, function as u32, starts.as_ptr()) })?;
        } else if ports.iter().zip(shapes).any(|(port, shape)| port.ty.shape != *shape) {
            let message = "the model takes only the shapes that its descriptor gives".into();
            return Err(Error::Run { status: abi::INVALID_ARGUMENT, message });
        }
        self.buffers[function] = self.buffers_for(function, shapes);
        Ok(())
    }

    /// The shape that the next call gives an output, or `None` for a bad index.
    ///
    /// An extent that depends on values or on a state's length is its largest until a call returns, and then what that
    /// call gave.
    pub fn output_shape(&self, function: usize, output: usize) -> Option<&[i64]> {
        let ty = &self.library.functions.get(function)?.outputs.get(output)?.ty;
        let Some(output_shape) = self.library.loaded.entries.output_shape.filter(|_| ty.rank() > 0) else {
            return Some(&ty.shape);
        };
        // SAFETY: the indices are good, and nothing changes the shape while the context is borrowed.
        Some(unsafe { std::slice::from_raw_parts(output_shape(self.raw, function as u32, output as u32), ty.rank()) })
    }

    /// Puts the variables back as they were in the new context. The shapes stay.
    ///
    /// It can fail only for a library of an earlier release, where it takes a new context.
    pub fn reset(&mut self) -> Result<(), Error> {
        let Entries { reset, destroy, .. } = self.library.loaded.entries;
        // SAFETY: the context is alive, and no call is running in it.
        unsafe {
            match reset {
                Some(reset) => reset(self.raw),
                None => {
                    let options = abi::Options { threads: self.threads, ..Default::default() };
                    let fresh = self.library.loaded.entries.create(options).map_err(Error::run)?;
                    destroy(std::mem::replace(&mut self.raw, fresh));
                }
            }
        }
        Ok(())
    }

    /// Calls a function once. Each buffer starts with a dense row-major tensor, and is aligned for its elements.
    ///
    /// A buffer has at least the bytes of the shape that was set or follows from it, and at most those of the largest.
    /// An output needs room for the largest of each extent that the call itself decides.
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
        let signature = self.library.signature(function)?;
        check_buffers("input", &signature.inputs, &self.buffers[function].inputs, inputs)?;
        check_buffers("output", &signature.outputs, &self.buffers[function].outputs, outputs)?;
        Ok(Call {
            context: self,
            function,
            inputs: inputs.iter().map(|input| input.as_ptr()).collect(),
            outputs: outputs.iter_mut().map(|output| output.as_mut_ptr()).collect(),
            buffers: PhantomData,
        })
    }

    /// No call has run since the inputs got these shapes, so each extent that a call measures is at its largest.
    fn buffers_for(&self, function: usize, shapes: &[&[i64]]) -> Buffers {
        let Signature { inputs, outputs, .. } = &self.library.functions[function];
        let ty = |(port, shape): (&Port, &[i64])| TensorType::new(port.ty.dtype, shape);
        let output_shapes = (0..).map_while(|output| self.output_shape(function, output));
        Buffers {
            inputs: inputs.iter().zip(shapes.iter().copied()).map(ty).collect(),
            outputs: outputs.iter().zip(output_shapes).map(ty).collect(),
        }
    }

    fn check(&self, status: abi::Status) -> Result<(), Error> {
        // SAFETY: the context is alive.
        unsafe { self.library.loaded.entries.check(self.raw, status) }.map_err(Error::run)
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        // SAFETY: the context came from this model's `create`.
        unsafe { (self.library.loaded.entries.destroy)(self.raw) }
    }
}

fn check_buffers(kind: &str, ports: &[Port], types: &[TensorType], buffers: &[impl AsRef<[u8]>]) -> Result<(), Error> {
    if buffers.len() != ports.len() {
        return Err(Error::Usage(format!("the function has {} {kind}s, not {}", ports.len(), buffers.len())));
    }
    for (index, port, ty, buffer) in itertools::izip!(0.., ports, types, buffers.iter().map(AsRef::as_ref)) {
        let (least, most, alignment) = (ty.bytes(), port.ty.bytes(), ty.dtype.bytes());
        if !(least..=most).contains(&buffer.len()) || (least > 0 && !buffer.as_ptr().addr().is_multiple_of(alignment)) {
            let bytes = [least, most].iter().dedup().join(" to ");
            return Err(Error::Usage(format!(
                "{kind} {index}, {:?}, is a {ty}: give {bytes} bytes, aligned to {alignment}",
                port.name
            )));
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

impl Call<'_> {
    /// Calls the function.
    pub fn run(&mut self) -> Result<(), Error> {
        let Context { library, raw, .. } = *self.context;
        // SAFETY: `bind` checked the buffers, which stay borrowed, as the context does.
        self.context.check(unsafe {
            (library.loaded.entries.invoke)(raw, self.function as u32, self.inputs.as_ptr(), self.outputs.as_ptr())
        })
    }

    /// As [`Context::output_shape`].
    pub fn output_shape(&self, output: usize) -> Option<&[i64]> {
        self.context.output_shape(self.function, output)
    }

    /// As [`Context::reset`], but it refuses a library of an earlier release.
    pub fn reset(&mut self) -> Result<(), Error> {
        let Context { library, raw, .. } = *self.context;
        let reset =
            library.loaded.entries.reset.ok_or_else(|| Error::Usage("the library is too old to be reset".into()))?;
        // SAFETY: the context is alive, and no call is running in it.
        unsafe { reset(raw) };
        Ok(())
    }
}
