//! The choice of what a model runs on.

use std::fmt;

/// What runs a model's kernels. The C ABI is the same for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// The CPU, on the context's threads.
    #[default]
    Cpu,
    /// A GPU, through the system's Vulkan loader.
    Vulkan,
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "cpu",
            Self::Vulkan => "vulkan",
        })
    }
}
