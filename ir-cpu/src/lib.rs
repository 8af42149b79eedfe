//! A model as a CPU runs it: kernels, which are [`loops`] over vectors, and the [`program`] that calls them.

pub mod loops;
pub mod program;
