//! Decides where values lie: which of them share memory, and at what offsets. docs/assembly.md has a picture.

mod aliases;
mod arena;
mod coalesce;
mod in_place;
mod liveness;
mod occupancy;
mod plan;
mod steps;

pub use aliases::Aliases;
pub use in_place::update_in_place;
pub use plan::{Arena, Planned, plan};
