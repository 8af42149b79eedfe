//! `--dim` and `--input-shape`: the bounds of a model's inputs and outputs.

mod inputs;
mod names;
mod outputs;

pub use inputs::inputs;
pub use names::check_names;
pub use outputs::{OutputBounds, check_measured};
