//! A model as a GPU runs it: SPIR-V kernels, and for each function the commands that dispatch them.
//!
//! Every kind of device runs the same dispatches over the same memory. Only the kernels and their grids differ.

mod hazards;
mod print;
mod verify;

use std::collections::BTreeSet;
use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use tosa_aot_ir::linalg::Condition;
use tosa_aot_ir::memory::{Allocation, Image};
use tosa_aot_ir::{Origin, Signature, Size};

pub use crate::hazards::Hazards;

/// Every device takes this many workgroups along an axis. A larger grid goes on along the second.
pub const GROUPS_PER_AXIS: i64 = 65_535;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KernelId(u32);
entity_impl!(KernelId, "k");

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub functions: Vec<Function>,
    /// A device takes the one for its class if it can, and else the first that it can.
    pub variants: Vec<Variant>,
    pub weights: Image,
    /// What a new context's variables hold.
    pub variables: Image,
    pub workspace_bytes: u64,
    /// Room for the inputs and outputs of any one function.
    pub port_bytes: u64,
    /// Why a kernel failed: the message for code `n` is at `n - 1`.
    pub messages: Vec<String>,
}

/// The kernels for one class of device.
#[derive(Clone, Debug)]
pub struct Variant {
    pub class: DeviceClass,
    pub kernels: PrimaryMap<KernelId, Kernel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceClass {
    Desktop,
    Mobile,
    /// A driver that runs kernels on the CPU.
    Software,
}

/// A SPIR-V module whose entry point is `main`.
///
/// Its push constant is the address of a *row* of addresses: of the status word, of each buffer, and of each size.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    /// The kind of its schedule, which starts the name.
    pub kind: &'static str,
    /// The schedule in words.
    pub plan: String,
    pub words: Vec<u32>,
    pub needs: Needs,
    /// What its instructions do to each buffer.
    pub uses: Vec<Use>,
}

/// What a device must offer beyond Vulkan 1.2 with buffer addresses.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    pub features: BTreeSet<Feature>,
    /// In a workgroup, like the next.
    pub invocations: u32,
    pub shared_bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    Float64,
    Int64,
    IntegerDot,
    SubgroupArithmetic,
    SpecialValues32,
    SpecialValues64,
    RoundToEven32,
    RoundToEven64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    #[default]
    None,
    Read,
    /// It may be read too.
    Write,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub signature: Signature,
    /// Where each input and then each output lies in [`Region::Ports`].
    pub port_offsets: Vec<i64>,
    pub steps: Vec<Step>,
    /// The parts of the workspace, for reports. Their steps count dispatches.
    pub allocations: Vec<Allocation>,
}

/// What the host does next.
#[derive(Clone, Debug)]
pub enum Step {
    Run(Run),
    /// Goes on at a step. If it is `conditional`, only where the byte that was last fetched is 0.
    Jump {
        target: usize,
        conditional: bool,
    },
    /// Gives a symbol the value that was last fetched, if any, and then ends the call unless the conditions hold.
    Sizes {
        measured: Option<Size>,
        conditions: Vec<Condition>,
    },
}

/// One command buffer. It starts once all earlier ones have ended.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub dispatches: Vec<Dispatch>,
    /// A condition or a size, which the host waits for.
    pub fetch: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Dispatch {
    /// Whether it waits for all dispatches before it. If not, it may overlap those since the last barrier.
    pub barrier: bool,
    pub buffers: Vec<Span>,
    pub sizes: Vec<Size>,
    /// One for each variant.
    pub launches: Vec<Launch>,
    /// For reports, like the next.
    pub origins: Vec<Origin>,
    /// Twice the multiply-adds of a convolution or matrix product.
    pub flops: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Launch {
    pub kernel: KernelId,
    pub groups: Size,
}

/// The bytes of one value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub region: Region,
    pub bytes: Range<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Region {
    Ports,
    Weights,
    Variables,
    Workspace,
}

impl Function {
    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.steps.iter().filter_map(|step| if let Step::Run(run) = step { Some(run) } else { None })
    }

    /// In written order: the order of a profile.
    pub fn dispatches(&self) -> impl Iterator<Item = &Dispatch> {
        self.runs().flat_map(|run| &run.dispatches)
    }
}

impl Variant {
    /// Those of all its kernels together.
    pub fn needs(&self) -> Needs {
        self.kernels.values().fold(Needs::default(), |all, Kernel { needs, .. }| Needs {
            features: &all.features | &needs.features,
            invocations: all.invocations.max(needs.invocations),
            shared_bytes: all.shared_bytes.max(needs.shared_bytes),
        })
    }
}

impl DeviceClass {
    pub fn name(self) -> &'static str {
        match self {
            Self::Desktop => "desktop",
            Self::Mobile => "mobile",
            Self::Software => "software",
        }
    }
}

impl Feature {
    /// The member of Vulkan's structures that tells of it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Float64 => "shaderFloat64",
            Self::Int64 => "shaderInt64",
            Self::IntegerDot => "shaderIntegerDotProduct",
            Self::SubgroupArithmetic => "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT",
            Self::SpecialValues32 => "shaderSignedZeroInfNanPreserveFloat32",
            Self::SpecialValues64 => "shaderSignedZeroInfNanPreserveFloat64",
            Self::RoundToEven32 => "shaderRoundingModeRTEFloat32",
            Self::RoundToEven64 => "shaderRoundingModeRTEFloat64",
        }
    }
}
