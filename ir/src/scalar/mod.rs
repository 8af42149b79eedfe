//! Scalar values, and the bodies that compute with them.

mod body;
mod evaluate;
mod expr;
mod print;
mod value;

pub use body::{BinaryOp, Body, Comparison, DotKind, Node, NodeId, UnaryOp};
pub use evaluate::apply_scale;
pub use expr::{Expr, ExprBuilder, Operand, build};
pub use print::snake_case;
pub use value::{Scalar, two_to};
