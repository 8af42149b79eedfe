//! A model as the compiler writes it down for the runtime. Both come from one build, so this layout is free to change,
//! but for the first four fields of [`Tables`], which tools read. The descriptor grows at its end, so the others
//! lie as far on as its `struct_bytes` says.

use core::ffi::{c_char, c_void};
use core::ops::Range;

use crate::abi;
pub use crate::entry::Measure;
pub use crate::formulas::{Instruction, Operation, Shapes};
pub use crate::lists::{List, Span, Texts};
pub use crate::pool::TASK_LIMIT;
pub use crate::shapes::NULL_BUFFER;

/// No kernel takes more buffers than this, with its arguments.
pub const MAX_BUFFERS: usize = 128;

#[repr(C)]
pub struct Tables {
    pub model: abi::Model,
    /// See [`crate::entry::tosa_aot_profile`].
    pub profile: unsafe extern "C" fn(*mut c_void, *mut u64) -> usize,
    /// See [`crate::entry::tosa_aot_measure`].
    pub measure: unsafe extern "C" fn(*mut c_void, Measure) -> u32,
    /// See [`crate::entry::tosa_aot_create_on`].
    pub create_on: unsafe extern "C" fn(*const abi::Options, u32, *mut *mut c_void, u32) -> abi::Status,
    /// The code for each CPU, best first.
    pub variants: List<Variant>,
    /// For each port of each function: [`NULL_BUFFER`], and then what the port takes.
    pub port_messages: List<Texts>,
    /// More threads than this would find no work. At least 1.
    pub max_threads: u32,
    /// The most inputs and outputs that a function has.
    pub max_ports: usize,
    /// How many sizes a context keeps, for all functions together.
    pub slots: usize,
    /// With fewer, a context runs only each function's first plan.
    pub many_threads: usize,
    /// For fewer than those, and for any number. Enough for any variant, as `scratch_bytes` is.
    pub shared_bytes: [usize; 2],
    pub scratch_bytes: usize,
    /// Unless it is 0, kernels run on a stack that ends so far into the thread's scratch.
    pub stack_top: usize,
    pub variable_bytes: usize,
    /// What a new context's variables hold, besides zeros.
    pub initial_values: List<Piece>,
    /// What steps refer to by number. The first grid is empty, and stands for none.
    pub grids: List<List<Side>>,
    pub formulas: List<List<Instruction>>,
}

#[repr(C)]
pub struct Piece {
    pub offset: usize,
    pub bytes: Span<u8>,
}

#[repr(C)]
pub struct Variant {
    /// To be checked in order: one may make the next safe to ask.
    pub requirements: List<Requirement>,
    pub weights: Span<u8>,
    pub functions: List<List<Step>>,
    /// For each function. Empty if no size of the model varies.
    pub shapes: List<Shapes>,
    /// The C string for the failure code `n` is at `n - 1`.
    pub messages: List<List<c_char>>,
}

/// One side of a grid of tasks, from the innermost.
#[repr(C)]
pub struct Side {
    pub pieces: u32,
    /// The slot that says how many of those a call runs.
    pub used: u32,
}

/// The bits of `mask` must be set in a word that describes the CPU.
#[repr(C)]
pub struct Requirement {
    pub word: FeatureWord,
    pub mask: u64,
    /// What to say of each of those that is clear, from the lowest.
    pub messages: Texts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct FeatureWord {
    pub source: FeatureSource,
    pub leaf: u32,
    pub subleaf: u32,
    pub register: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum FeatureSource {
    Cpuid,
    Xcr0,
    /// The entry whose type is `leaf`.
    AuxiliaryVector,
    /// RISC-V's `vlenb`, less one.
    LastVectorByte,
}

/// The types of the auxiliary vector's entries that hold features, on Linux for every target.
pub const AT_HWCAP: u32 = 16;
pub const AT_HWCAP2: u32 = 26;

#[repr(C)]
pub struct Step {
    pub kind: StepKind,
    /// Of a step that computes, the most threads that it gains from. Of a jump, the fewest that take it.
    pub threads: u16,
    pub tasks: u32,
    /// Of a jump, the step to go on at. Of any other step, its place in a profile.
    pub index: u32,
    /// The grid of a serial or parallel step, the slot of a measure, or the formula of an evaluation.
    pub operand: u32,
    /// Of a serial or parallel step. None is empty.
    pub runs: List<Run>,
    /// Of a single step.
    pub calls: Calls,
    pub condition: Buffer,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u16)]
pub enum StepKind {
    /// Has one task, and no runs to go through. Most steps of a loop with small rounds do.
    Single,
    Serial,
    Parallel,
    /// Jumps if the context has the step's `threads`. That is how a function chooses its plan. Most jumps need none.
    Jump,
    /// Jumps if the byte at `condition` is 0.
    JumpIfZero,
    /// Copies the `i64` at `condition` to a slot.
    Measure,
    Evaluate,
}

/// The tasks from `first` up to `end`, which make the same calls.
#[repr(C)]
pub struct Run {
    pub first: u32,
    pub end: u32,
    /// If there are any, a thread that has not just done the task before makes these instead.
    pub cold_calls: Calls,
    pub calls: Calls,
}

pub type Kernel = unsafe extern "C" fn(*const *mut u8) -> u32;

/// Calls back to back, each followed by its buffers. With a list of those in each, a loop of small steps would take a
/// tenth longer.
#[repr(C)]
pub struct Calls(List<u8>);

#[repr(C)]
pub struct Call {
    /// Its distance from this field.
    pub kernel: i32,
    pub buffers: u8,
    /// The one of those that passes a length, or a number past the last. Unless that length is positive, this call has
    /// no work, nor do those in the `idle_words` of 8 bytes that follow its buffers.
    pub length: u8,
    pub idle_words: u16,
}

impl Calls {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Leaves out those whose length `is_empty`.
    pub(crate) fn iter(&self, is_empty: impl Fn(&Buffer) -> bool) -> impl Iterator<Item = (Kernel, &[Buffer])> {
        let Range { start: mut next, end } = self.0.as_ptr_range();
        // SAFETY: only the compiler makes these. It writes whole, aligned calls, counts idle words in whole calls of
        // this list, and the linker sets each distance.
        core::iter::from_fn(move || unsafe {
            let (start, buffers) = loop {
                let start = (next != end).then_some(next.cast::<Call>())?;
                let buffers = core::slice::from_raw_parts(start.add(1).cast::<Buffer>(), (*start).buffers.into());
                next = buffers.as_ptr_range().end.cast();
                if !buffers.get(usize::from((*start).length)).is_some_and(&is_empty) {
                    break (start, buffers);
                }
                next = next.cast::<u64>().add((*start).idle_words.into()).cast();
            };
            let kernel = core::ptr::with_exposed_provenance(start.addr().wrapping_add_signed((*start).kernel as isize));
            Some((core::mem::transmute::<*const (), Kernel>(kernel), buffers))
        })
    }
}

/// For a run's task `first + t`, the start of `region` plus `offset + t * advance` bytes.
#[repr(C)]
pub struct Buffer {
    pub region: usize,
    pub offset: isize,
    pub advance: isize,
}

/// The values of [`Buffer::region`].
pub mod region {
    pub const SCRATCH: usize = 0;
    pub const WORKSPACE: usize = 1;
    pub const WEIGHTS: usize = 2;
    pub const VARIABLES: usize = 3;
    /// It starts at 0, so that an offset in it is passed as it is: a kernel's argument that no size changes.
    pub const NUMBERS: usize = 4;
    /// The first input. The others follow, then the outputs. After room for [`max_ports`](super::Tables::max_ports)
    /// come the slots: a kernel's argument is passed as an address in a region that starts at that size.
    pub const PORTS: usize = 5;
}
