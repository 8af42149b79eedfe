//! The intermediate representations that know no device: the [`graph`] of operators, and [`linalg`].

/// Returns a formatted message as the error, unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+).into());
        }
    };
}

mod dtype;
pub mod graph;
pub mod linalg;
mod location;
pub mod mapped;
pub mod memory;
pub mod scalar;
mod signature;
pub mod size;
mod tensor;

pub use dtype::DType;
pub use location::{Diagnostic, Location, Origin, SourceNode, SourceNodes};
pub use scalar::Scalar;
pub use signature::{Port, Quantization, Signature};
pub use size::{IntoShape, Size};
pub use tensor::{Tensor, TensorType, ValueType, ceil_div, row_major_strides};
