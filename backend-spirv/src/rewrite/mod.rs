//! Passes that reshape sums for a GPU.

mod pack;
mod split;
mod zero_points;

pub use pack::pack_weights;
pub use split::split_depth;
pub use zero_points::fold_zero_points;
