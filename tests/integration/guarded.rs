//! Calls a compiled model in a child process, with each buffer against a page that faults.
//! So a stray access, a write to an input or a hang is an error that a test can report and shrink.
//!
//! A buffer has just the bytes that the shapes of its call need, and each call finds the workspace full of poison.

use std::io;
use std::ptr::null_mut;

use itertools::Itertools;
use tosa_aot::{Context, Error, Library};
use tosa_aot_ir::{Port, Tensor, TensorType};

/// A multiple of every page size.
const PAGE: usize = 64 << 10;
const UNWRITTEN: u8 = 0xa5;
/// As floats, these bytes are NaNs and the largest numbers of either sign.
const POISONS: [u8; 3] = [0xff, 0x7f, 0xfe];
/// A larger workspace would take too long to fill, so the context gets its own.
const MOST_POISONED: usize = 64 << 20;
const SECONDS_ALLOWED: u32 = 120;

/// The results of a call, or its status.
pub type Outcome = Result<Vec<Tensor>, i32>;

/// The end of each buffer that touches a guard page.
#[derive(Clone, Copy)]
pub enum Edge {
    Start,
    End,
}

/// Memory that a child process shares.
struct Buffer {
    mapping: *mut u8,
    /// The bytes between the guard pages.
    open: usize,
    length: usize,
    edge: Edge,
}

impl Buffer {
    fn new(length: usize, edge: Edge) -> Self {
        let open = length.next_multiple_of(PAGE);
        let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS;
        // SAFETY: a new anonymous mapping aliases nothing.
        let mapping = unsafe { libc::mmap(null_mut(), open + 2 * PAGE, libc::PROT_NONE, flags, -1, 0) };
        assert_ne!(mapping, libc::MAP_FAILED, "{}", io::Error::last_os_error());
        let mut buffer = Self { mapping: mapping.cast(), open, length, edge };
        buffer.protect(libc::PROT_READ | libc::PROT_WRITE);
        buffer.pages().fill(UNWRITTEN);
        buffer
    }

    fn read_only(tensor: &Tensor, edge: Edge) -> Self {
        let mut buffer = Self::new(tensor.ty.bytes(), edge);
        buffer.bytes().iter_mut().zip(tensor.data.iter().cycle()).for_each(|(byte, &value)| *byte = value);
        buffer.protect(libc::PROT_READ);
        buffer
    }

    fn protect(&mut self, protection: i32) {
        // SAFETY: the pages are this buffer's own, and nothing borrows them.
        assert_eq!(unsafe { libc::mprotect(self.mapping.add(PAGE).cast(), self.open, protection) }, 0);
    }

    fn pages(&mut self) -> &mut [u8] {
        // SAFETY: the pages are mapped and this buffer's own. Writing those of an input is a signal, not corruption.
        unsafe { std::slice::from_raw_parts_mut(self.mapping.add(PAGE), self.open) }
    }

    fn range(&self) -> std::ops::Range<usize> {
        if matches!(self.edge, Edge::Start) { 0..self.length } else { self.open - self.length..self.open }
    }

    fn bytes(&mut self) -> &mut [u8] {
        let range = self.range();
        &mut self.pages()[range]
    }

    fn has_clean_margins(&mut self) -> bool {
        let std::ops::Range { start, end } = self.range();
        let pages = self.pages();
        [&pages[..start], &pages[end..]]
            .iter()
            .all(|margin| margin.iter().fold(0, |any, byte| any | byte ^ UNWRITTEN) == 0)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and nothing borrows it.
        unsafe { libc::munmap(self.mapping.cast(), self.open + 2 * PAGE) };
    }
}

struct Output {
    buffer: Buffer,
    /// What `output_shape` gives before the call, and after it.
    shapes: [Buffer; 2],
}

impl Output {
    fn new(port: &Port, edge: Edge) -> Self {
        let shapes = [(); 2].map(|()| Buffer::new(port.ty.rank() * size_of::<i64>(), edge));
        Self { buffer: Buffer::new(port.ty.bytes(), edge), shapes }
    }

    fn ty(&mut self, port: &Port, when: usize) -> TensorType {
        TensorType::new(port.ty.dtype, bytemuck::pod_collect_to_vec::<u8, i64>(self.shapes[when].bytes()))
    }

    /// Leaves only the room that the shape before the call asks for.
    fn fit(&mut self, port: &Port) -> &mut [u8] {
        self.buffer.length = self.ty(port, 0).bytes();
        self.buffer.bytes()
    }

    fn tensor(&mut self, port: &Port) -> Result<Tensor, String> {
        let [before, after] = [0, 1].map(|when| self.ty(port, when));
        let is_foretold = |(before, after, largest)| before == after || before == largest;
        if !itertools::izip!(&before.shape, &after.shape, &port.ty.shape).all(is_foretold) {
            return Err(format!("an output was to be a {before}, and is a {after}"));
        }
        Ok(Tensor::new(after.clone(), self.fit(port)[..after.bytes()].to_vec()))
    }
}

struct Call<'a> {
    function: usize,
    shapes: Vec<&'a [i64]>,
    inputs: Vec<Buffer>,
    ports: &'a [Port],
    outputs: Vec<Output>,
    status: Buffer,
}

impl Call<'_> {
    fn make(&mut self, context: &mut Context) -> Result<(), Error> {
        let has_shapes = context.set_shapes(self.function, &self.shapes);
        self.note_shapes(context, 0);
        has_shapes?;
        let inputs = self.inputs.iter_mut().map(|buffer| &*buffer.bytes()).collect_vec();
        let mut outputs = self.outputs.iter_mut().zip(self.ports).map(|(output, port)| output.fit(port)).collect_vec();
        context.invoke(self.function, &inputs, &mut outputs)?;
        self.note_shapes(context, 1);
        Ok(())
    }

    fn note_shapes(&mut self, context: &Context, when: usize) {
        for (number, output) in self.outputs.iter_mut().enumerate() {
            let shape = context.output_shape(self.function, number).unwrap_or_default();
            output.shapes[when].bytes().copy_from_slice(bytemuck::cast_slice(shape));
        }
    }

    fn outcome(mut self) -> Result<Outcome, String> {
        for (output, port) in self.outputs.iter_mut().zip(self.ports) {
            output.fit(port);
            if !output.buffer.has_clean_margins() {
                return Err("a byte beside an output was written".into());
            }
        }
        match self.status.bytes()[0] {
            0 => {
                self.outputs.iter_mut().zip(self.ports).map(|(output, port)| output.tensor(port)).try_collect().map(Ok)
            }
            status => Ok(Err(status.into())),
        }
    }
}

/// Calls `main`, or else the first function, once for each list of arguments, on one context.
pub fn run(library: &Library, threads: u32, edge: Edge, calls: &[&[Tensor]]) -> Result<Vec<Outcome>, String> {
    let function = library.functions().iter().position(|function| function.name == "main").unwrap_or(0);
    run_functions(library, threads, edge, &calls.iter().map(|&arguments| (function, arguments)).collect::<Vec<_>>())
}

/// Makes each call, which is a function's number and its arguments, on one context.
pub fn run_functions(
    library: &Library,
    threads: u32,
    edge: Edge,
    calls: &[(usize, &[Tensor])],
) -> Result<Vec<Outcome>, String> {
    let prepare = |number: usize| {
        let ((function, arguments), signature) = (calls[number], &library.functions()[calls[number].0]);
        if !arguments.iter().map(|tensor| tensor.ty.dtype).eq(signature.inputs.iter().map(|port| port.ty.dtype)) {
            return Err(format!("the arguments do not have the types of {:?}", signature.inputs));
        }
        Ok(Call {
            function,
            shapes: arguments.iter().map(|tensor| &tensor.ty.shape[..]).collect(),
            inputs: arguments.iter().map(|tensor| Buffer::read_only(tensor, edge)).collect(),
            ports: &signature.outputs,
            outputs: signature.outputs.iter().map(|port| Output::new(port, edge)).collect(),
            status: Buffer::new(1, edge),
        })
    };
    let mut calls: Vec<_> = (0..calls.len()).map(prepare).try_collect()?;
    let lent = Some(library.workspace_bytes(threads)).filter(|&bytes| bytes <= MOST_POISONED).unwrap_or(0);

    in_child(|| {
        let mut workspace = Buffer::new(lent.next_multiple_of(64), edge);
        let start = if lent == 0 { null_mut() } else { workspace.bytes().as_mut_ptr() };
        // SAFETY: the workspace is dropped after the context, and is filled only between calls.
        let mut context = unsafe { library.context_in(threads, None, start, lent) }.ok()?;
        for (call, poison) in calls.iter_mut().zip(POISONS.into_iter().cycle().skip(threads as usize / 2)) {
            workspace.bytes().fill(poison);
            call.status.bytes()[0] = match call.make(&mut context) {
                Ok(()) => 0,
                Err(Error::Run { status, message }) if !message.is_empty() => status as u8,
                Err(_) => return None,
            };
        }
        Some(())
    })?;
    calls.into_iter().map(Call::outcome).collect()
}

fn in_child(work: impl FnOnce() -> Option<()>) -> Result<(), String> {
    let mut status = 0;
    // SAFETY: the child only allocates and starts threads, which glibc allows after a fork, and it never returns.
    unsafe {
        match libc::fork() {
            0 => {
                libc::alarm(SECONDS_ALLOWED);
                libc::_exit(work().is_none().into())
            }
            child => {
                assert!(child > 0 && libc::waitpid(child, &mut status, 0) == child, "{}", io::Error::last_os_error())
            }
        }
    }
    match status {
        0 => Ok(()),
        _ if libc::WIFSIGNALED(status) => Err(format!("the model died of signal {}", libc::WTERMSIG(status))),
        _ => Err("the model had no context, or failed without a message".into()),
    }
}
