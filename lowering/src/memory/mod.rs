//! Plans memory for any device, once that has fixed the order of its [`Steps`].

mod aliases;
mod arena;
mod coalesce;
mod images;
mod liveness;
mod occupancy;
mod placement;
mod sharing;
mod steps;

pub use aliases::Aliases;
pub use arena::Arena;
pub use images::Images;
pub use sharing::Sharing;
pub use steps::{StepEffects, Steps};
