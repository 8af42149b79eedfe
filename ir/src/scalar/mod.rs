//! Scalar values, and the bodies that compute with them.

mod body;
mod evaluate;
mod print;
mod value;

pub use body::{BinaryOp, Body, Comparison, DotKind, Node, NodeId, UnaryOp};
pub use evaluate::apply_scale;
pub(crate) use print::snake_case;
pub use value::Scalar;
