//! Decides where values lie: which of them share memory, and at what offsets. docs/assembly.md has a picture.

mod in_place;
mod plan;
mod steps;

pub use in_place::update_in_place;
pub use plan::{Planned, plan};
