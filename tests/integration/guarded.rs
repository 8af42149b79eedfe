//! Calls a compiled model in a child process, with each buffer against a page that faults.
//! So a stray access, a write to an input or a hang is an error that a test can report and shrink.

use std::io;
use std::ptr::null_mut;

use tosa_aot::{Error, Library};
use tosa_aot_ir::Tensor;

/// A multiple of every page size.
const PAGE: usize = 64 << 10;
const UNWRITTEN: u8 = 0xa5;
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
    start: usize,
    length: usize,
}

impl Buffer {
    fn new(length: usize, edge: Edge) -> Self {
        let open = length.next_multiple_of(PAGE);
        let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS;
        // SAFETY: a new anonymous mapping aliases nothing.
        let mapping = unsafe { libc::mmap(null_mut(), open + 2 * PAGE, libc::PROT_NONE, flags, -1, 0) };
        assert_ne!(mapping, libc::MAP_FAILED, "{}", io::Error::last_os_error());
        let start = if matches!(edge, Edge::Start) { 0 } else { open - length };
        let mut buffer = Self { mapping: mapping.cast(), open, start, length };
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

    fn bytes(&mut self) -> &mut [u8] {
        let range = self.start..self.start + self.length;
        &mut self.pages()[range]
    }

    fn has_clean_margins(&mut self) -> bool {
        let (start, end) = (self.start, self.start + self.length);
        let pages = self.pages();
        pages[..start].iter().chain(&pages[end..]).all(|&byte| byte == UNWRITTEN)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and nothing borrows it.
        unsafe { libc::munmap(self.mapping.cast(), self.open + 2 * PAGE) };
    }
}

struct Call {
    function: usize,
    inputs: Vec<Buffer>,
    outputs: Vec<Buffer>,
    status: Buffer,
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
    let prepare = |&(function, arguments): &(usize, &[Tensor])| {
        let signature = &library.functions()[function];
        if !arguments.iter().map(|tensor| &tensor.ty).eq(signature.inputs.iter().map(|port| &port.ty)) {
            return Err(format!("the arguments do not have the types of {:?}", signature.inputs));
        }
        Ok(Call {
            function,
            inputs: arguments.iter().map(|tensor| Buffer::read_only(tensor, edge)).collect(),
            outputs: signature.outputs.iter().map(|port| Buffer::new(port.ty.bytes(), edge)).collect(),
            status: Buffer::new(1, edge),
        })
    };
    let mut calls = calls.iter().map(prepare).collect::<Result<Vec<_>, _>>()?;

    in_child(|| {
        let mut context = library.context(threads).ok()?;
        for call in &mut calls {
            let inputs: Vec<_> = call.inputs.iter_mut().map(|buffer| &*buffer.bytes()).collect();
            let mut outputs: Vec<_> = call.outputs.iter_mut().map(Buffer::bytes).collect();
            call.status.bytes()[0] = match context.invoke(call.function, &inputs, &mut outputs) {
                Ok(()) => 0,
                Err(Error::Run { status, message }) if !message.is_empty() => status as u8,
                Err(_) => return None,
            };
        }
        Some(())
    })?;

    let outcome = |mut call: Call| {
        if !call.outputs.iter_mut().all(Buffer::has_clean_margins) {
            return Err("a byte beside an output was written".to_owned());
        }
        let outputs = call.outputs.iter_mut().zip(&library.functions()[call.function].outputs);
        let results = outputs.map(|(buffer, port)| Tensor::new(port.ty.clone(), buffer.bytes().to_vec())).collect();
        Ok(match call.status.bytes()[0] {
            0 => Ok(results),
            status => Err(status.into()),
        })
    };
    calls.into_iter().map(outcome).collect()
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
