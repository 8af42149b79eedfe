//! A model as the compiler writes it down for this runtime. Both come from one build, so the layout is free to change,
//! but for the first three fields of [`Tables`], which tools read.

use core::ffi::{c_char, c_void};

use crate::abi;
pub use crate::formulas::{Instruction, Operation, Shapes};
pub use crate::lists::{List, Span, Texts};

#[repr(C)]
pub struct Tables {
    pub model: abi::Model,
    pub profile: unsafe extern "C" fn(*mut c_void, *mut u64) -> usize,
    pub measure: unsafe extern "C" fn(*mut c_void, crate::entry::Measure) -> u32,
    pub create_on: unsafe extern "C" fn(*const abi::Options, u32, *mut *mut c_void, u32) -> abi::Status,
    pub variants: List<Variant>,
    pub functions: List<Function>,
    /// For each function. Empty if no size of the model varies.
    pub shapes: List<Shapes>,
    pub formulas: List<List<Instruction>>,
    /// The message for the failure code `n` is at `n - 1`.
    pub messages: List<*const c_char>,
    /// For each port of each function, what it takes.
    pub port_messages: List<Texts>,
    /// Those of all functions, like the next.
    pub runs: List<Run>,
    pub dispatches: List<Dispatch>,
    /// What the buffer [`buffer::ROWS`] holds the addresses of.
    pub rows: List<Place>,
    /// The first few have [numbers](buffer). The others hold the weights.
    pub buffers: List<Buffer>,
    /// The most inputs and outputs that a function has.
    pub max_ports: usize,
    /// How many sizes a context keeps, for all functions together.
    pub slots: usize,
}

/// The kernels for one class of device, and what they need of it.
#[repr(C)]
pub struct Variant {
    pub class: DeviceClass,
    /// Bits of [`feature`].
    pub features: u32,
    pub invocations: u32,
    pub shared_bytes: u32,
    /// Every variant has as many.
    pub kernels: List<Span<u32>>,
    /// One for each dispatch.
    pub launches: List<Launch>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum DeviceClass {
    Desktop,
    Mobile,
    Software,
}

pub mod feature {
    pub const FLOAT64: u32 = 1 << 0;
    pub const INT64: u32 = 1 << 1;
    pub const INTEGER_DOT: u32 = 1 << 2;
    pub const SUBGROUP_ARITHMETIC: u32 = 1 << 3;
    pub const SPECIAL_VALUES_32: u32 = 1 << 4;
    pub const SPECIAL_VALUES_64: u32 = 1 << 5;
    pub const ROUND_TO_EVEN_32: u32 = 1 << 6;
    pub const ROUND_TO_EVEN_64: u32 = 1 << 7;
}

#[repr(C)]
pub struct Function {
    pub steps: List<Step>,
    /// Where each input and then each output lies in [`buffer::EXCHANGE`].
    pub port_offsets: List<usize>,
    /// A profile counts from this dispatch.
    pub first_dispatch: usize,
}

#[repr(C)]
pub struct Step {
    pub kind: StepKind,
    /// A run, a step to go on at, a slot, or a formula.
    pub operand: u32,
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum StepKind {
    Run,
    Jump,
    /// Jumps if the byte that was last fetched is 0.
    JumpIfZero,
    /// Copies the `i64` that was last fetched to a slot.
    Measure,
    Evaluate,
}

/// One command buffer.
#[repr(C)]
pub struct Run {
    pub first_dispatch: usize,
    pub end_dispatch: usize,
    /// So many bytes at `fetched` end up at [`exchange::FETCHED`], and the host waits for them. Mostly 0.
    pub fetched_bytes: u64,
    pub fetched: Place,
}

#[repr(C)]
pub struct Dispatch {
    /// The position of its first address among the rows.
    pub row: u32,
    /// Whether a barrier comes before it.
    pub waits: u32,
}

#[repr(C)]
pub struct Launch {
    pub kernel: u32,
    /// The number of workgroups or, if that `varies`, the slot that has it.
    pub groups: u32,
    pub varies: u32,
}

#[repr(C)]
pub struct Place {
    pub buffer: usize,
    pub offset: u64,
}

#[repr(C)]
pub struct Buffer {
    pub bytes: u64,
    /// What it starts with. The variables are zeros elsewhere.
    pub pieces: List<Piece>,
}

#[repr(C)]
pub struct Piece {
    pub offset: u64,
    pub bytes: Span<u8>,
}

/// The values of [`Place::buffer`].
pub mod buffer {
    /// All that the host reads or writes in a call.
    pub const EXCHANGE: usize = 0;
    pub const ROWS: usize = 1;
    pub const WORKSPACE: usize = 2;
    pub const VARIABLES: usize = 3;
    pub const WEIGHTS: usize = 4;
}

/// The offsets in [`buffer::EXCHANGE`]: two words, a record for each slot, and then the ports.
pub mod exchange {
    /// The least failure code, or all ones.
    pub const STATUS: usize = 0;
    pub const FETCHED: usize = 8;
    const SLOTS: usize = 16;
    const SLOT_BYTES: usize = 24;

    /// An `i64`.
    pub const fn size(slot: usize) -> usize {
        SLOTS + slot * SLOT_BYTES
    }

    /// That many workgroups, as the three words of an indirect dispatch.
    pub const fn grid(slot: usize) -> usize {
        size(slot) + size_of::<i64>()
    }

    pub const fn ports(slots: usize) -> usize {
        size(slots).next_multiple_of(64)
    }
}

/// A grid that has more workgroups than this goes on along its second axis.
pub const GROUPS_PER_AXIS: u32 = 65_535;
