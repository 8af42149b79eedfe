//! Scalar values, and the bodies that compute with them.

mod body;
mod value;

pub use body::{BinaryOp, Body, Comparison, DotKind, Node, NodeId, UnaryOp};
pub use value::Scalar;
