//! The intermediate representations of tosa-aot, from the model down to the machine:
//! [`graph`], [`linalg`], then [`loops`] and the [`program`] that calls them.

mod dtype;
pub mod graph;
pub mod linalg;
mod location;
pub mod loops;
pub mod machine;
pub mod program;
pub mod scalar;
mod signature;
pub mod target;
mod tensor;

pub use dtype::DType;
pub use location::{Diagnostic, Location, Origin};
pub use scalar::Scalar;
pub use signature::{Port, Quantization, Signature};
pub use tensor::{Tensor, TensorType, row_major_strides};
