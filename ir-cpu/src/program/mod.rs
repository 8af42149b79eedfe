//! A lowered model: kernels, weights, and for each function a table of calls that the runtime walks.

mod code;
mod footprint;
mod print;
mod strided;
mod verify;

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};

pub use self::code::{Callee, Code};
pub use self::footprint::{Footprint, MOST_OVERREAD, Reach};
pub use self::strided::{Loop, Strided};
use crate::loops::Kernel;
use tosa_aot_ir::linalg::Condition;
pub use tosa_aot_ir::memory::{ALIGNMENT, Allocation, Image};
use tosa_aot_ir::{Origin, Port, Signature, Size};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct KernelId(u32);
entity_impl!(KernelId, "k");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TensorId(u32);
entity_impl!(TensorId);

/// No kernel takes more buffers and arguments than this, together.
pub const MAX_BUFFERS: usize = 128;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub functions: Vec<Function>,
    pub kernels: PrimaryMap<KernelId, Kernel>,
    /// The memory that each kernel touches.
    pub footprints: PrimaryMap<KernelId, Vec<Footprint>>,
    pub weights: Image,
    /// What a new context's variables hold. Equal for every target.
    pub variables: Image,
    /// The bytes that all threads share.
    pub workspace_bytes: u64,
    /// The bytes that each thread has to itself. A multiple of [`ALIGNMENT`], as `workspace_bytes` is.
    pub scratch_bytes: u64,
    /// Why a kernel failed: the message for code `n` is at `n - 1`.
    pub messages: Vec<String>,
}

impl Program {
    /// Those of every function, for every number of threads.
    pub fn plans(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().flat_map(Function::plans)
    }

    /// The part of the workspace that the first plan of every function stays within.
    pub fn first_workspace_bytes(&self) -> u64 {
        let allocations = self.functions.iter().flat_map(|function| &function.allocations);
        allocations.map(|own| own.offset + own.bytes).max().unwrap_or(0).next_multiple_of(ALIGNMENT)
    }

    /// Whether any size does.
    pub fn varies(&self) -> bool {
        let ports = self.functions.iter().flat_map(|own| own.signature.inputs.iter().chain(&own.signature.outputs));
        let mut steps = self.functions.iter().flat_map(|function| &function.steps);
        ports.into_iter().any(Port::varies) || steps.any(Step::has_sizes)
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub signature: Signature,
    pub steps: Vec<Step>,
    /// What the buffers point into, for the verifier.
    pub tensors: PrimaryMap<TensorId, Tensor>,
    /// The parts of the workspace, for reports and the verifier.
    pub allocations: Vec<Allocation>,
    /// The fewest threads that these steps are planned for.
    pub least_threads: u32,
    /// The same function as planned for more, in rising order. Each gives the same bits.
    pub for_more_threads: Vec<Function>,
}

impl Function {
    pub fn plans(&self) -> impl Iterator<Item = &Function> {
        std::iter::once(self).chain(&self.for_more_threads)
    }

    /// The steps that compute, in written order: the order of a profile.
    pub fn computes(&self) -> Vec<&Compute> {
        self.steps.iter().flat_map(Step::computes).collect()
    }
}

/// A step starts once the one before it has ended on every thread.
#[derive(Clone, Debug)]
pub enum Step {
    Compute(Compute),
    /// `condition` is one byte, which holds unless it is 0.
    If {
        condition: Place,
        then_steps: Vec<Step>,
        else_steps: Vec<Step>,
    },
    /// Runs `head`, leaves unless `condition` holds, runs `body`, and repeats.
    While {
        head: Vec<Step>,
        condition: Place,
        body: Vec<Step>,
        /// One call that does all of that, and is made in its place. Its kernel declares no footprints.
        fused: Option<Call>,
    },
    /// Gives a symbol the value of the `I64` at a place, if any, and then ends the call unless the conditions hold.
    Sizes {
        measured: Option<(Size, Place)>,
        conditions: Vec<Condition>,
    },
}

impl Step {
    fn has_sizes(&self) -> bool {
        match self {
            Self::Compute(_) => false,
            Self::Sizes { .. } => true,
            Self::If { then_steps: first, else_steps: second, .. } | Self::While { head: first, body: second, .. } => {
                first.iter().chain(second).any(Self::has_sizes)
            }
        }
    }

    pub fn computes(&self) -> Vec<&Compute> {
        match self {
            Self::Compute(compute) => vec![compute],
            Self::Sizes { .. } => Vec::new(),
            Self::If { then_steps: first, else_steps: second, .. } | Self::While { head: first, body: second, .. } => {
                first.iter().chain(second).flat_map(Self::computes).collect()
            }
        }
    }
}

/// Independent tasks, numbered through `runs`, of about equal cost. Any thread may take any of them, but neighbors
/// share data, and a task is likely to read what the tasks at the same fraction of the previous step wrote.
#[derive(Clone, Debug)]
pub struct Compute {
    pub runs: Vec<Run>,
    /// Empty if every call runs every task. Otherwise the tasks are a grid in row-major order, of which a call runs
    /// only a corner.
    pub grid: Vec<Side>,
    /// The most threads that are worth waking for its tasks, from 1.
    pub most_threads: u32,
    /// For reports, like the fields below.
    pub stages: Vec<StageKind>,
    pub origins: Vec<Origin>,
    /// Twice the multiply-adds of its convolutions and matrix products, after Winograd has saved what it can.
    pub flops: u64,
    /// The same for all that one thread does if it runs every task, with the halos that it computes twice.
    pub executed_flops: u64,
    pub traffic: Traffic,
    /// Of one pass, for some numbers of threads, in rising order.
    pub estimated_cycles: Vec<(u32, f64)>,
    /// Names its stages and their cut, for tuning.
    pub choice: u64,
}

/// What a step loads and stores outside scratch.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    pub bytes: u64,
    /// Those of them that are constants, or that `weight_inputs` give.
    pub weight_bytes: u64,
    /// The inputs that a product reads as its weights, which therefore are not packed.
    pub weight_inputs: Vec<usize>,
}

/// One side of a grid of tasks.
#[derive(Clone, Copy, Debug)]
pub struct Side {
    pub pieces: u32,
    /// How many of those a call runs: at least 1.
    pub used: Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StageKind {
    Contraction,
    Window,
    Reduction,
    Map,
}

impl StageKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Contraction => "contraction",
            Self::Window => "window",
            Self::Reduction => "reduction",
            Self::Map => "map",
        }
    }
}

impl Compute {
    /// What the step does, as `contraction+window`.
    pub fn name(&self) -> String {
        self.stages.iter().map(|stage| stage.name()).collect::<Vec<_>>().join("+")
    }

    pub fn tasks(&self) -> u64 {
        self.runs.iter().map(|run| u64::from(run.count)).sum()
    }

    /// Whether each task but the first runs right after the one before it, on the same thread.
    pub fn is_in_order(&self) -> bool {
        !self.is_parallel() && self.grid.is_empty()
    }

    /// Whether sharing the tasks out is worth waking a thread.
    pub fn is_parallel(&self) -> bool {
        self.most_threads > 1
    }

    /// The most threads that the runtime gives it.
    pub fn threads(&self) -> u32 {
        u64::from(self.most_threads).min(self.tasks()).max(1) as u32
    }

    /// Whether the runtime shares the tasks out among its threads.
    pub fn is_shared(&self) -> bool {
        self.threads() > 1
    }
}

/// `count` tasks that make the same calls, on buffers that advance from each to the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub count: u32,
    /// Empty, unless `calls` use what the task just before left in the thread's scratch. A thread that did not run
    /// that task last, in the same pass through this step, makes these instead.
    pub cold_calls: Vec<Call>,
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub kernel: KernelId,
    pub buffers: Vec<Buffer>,
    pub arguments: Vec<Argument>,
    /// One of those, without a positive value of which the kernel does nothing. The call may then be left out.
    pub length: Option<usize>,
}

impl Call {
    /// Whether `other` has no work in any task in which this call's length is not positive.
    pub fn outlasts(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|call| call.length.map(|position| call.arguments[position]));
        own.zip(other).is_some_and(|(own, other)| {
            other.size == own.size && other.offset <= own.offset && other.advance <= own.advance
        })
    }
}

/// For task `t` of a run, `size + offset + t * advance`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    pub size: Size,
    pub offset: i64,
    pub advance: i64,
}

/// For task `t` of a run, `place` plus `t * advance` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buffer {
    pub place: Place,
    pub advance: i64,
    /// What the kernel may touch through it.
    pub tensor: TensorId,
}

/// The offset may lie outside the region, where a kernel adds its own to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub region: Region,
    pub offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Region {
    Input(u32),
    Output(u32),
    Weights,
    Variables,
    Workspace,
    Scratch,
}

/// The bytes of one value, or in scratch those of a window on it.
#[derive(Clone, Debug)]
pub struct Tensor {
    pub place: Place,
    pub bytes: i64,
    /// In the workspace, its position in [`Function::allocations`]. A result computed in place has its operand's.
    pub allocation: Option<usize>,
    /// In scratch, for each task of the step, the byte of the value at which the window starts.
    pub window_starts: Vec<i64>,
}

impl Tensor {
    /// Within its region.
    pub fn span(&self) -> Range<i64> {
        self.place.offset..self.place.offset + self.bytes
    }
}
