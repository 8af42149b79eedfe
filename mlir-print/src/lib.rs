//! Prints a graph as TOSA, and linalg in MLIR's upstream dialects. It links no MLIR.

mod linalg;
mod literal;
mod nearest;
mod operators;
mod tosa;

pub use linalg::print_linalg;
pub use tosa::print_tosa;
