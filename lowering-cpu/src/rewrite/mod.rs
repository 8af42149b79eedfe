//! Passes that reshape sums for a CPU. One that changes what is multiplied decides for all the readers of a weight at
//! once, so that the weight is still stored once.

mod bf16;
mod blocks;
mod building;
mod crossing;
mod masks;
mod operands;
mod pairs;
mod partials;
mod pixels;
mod sparse;
mod split;
mod taps;
mod windows;
mod winograd;

pub use bf16::narrow_to_bf16;
pub use blocks::{WeightType, multiply_by_blocks, pack_floats};
pub use crossing::{CROSSED_SHARE, STEPS_IN_A_GROUP, cross_pairs, groups_in_a_block};
pub use masks::skip_masked;
pub use operands::recode_operands;
pub use pairs::{pair_bf16, pair_operands};
pub use partials::reduce_by_rows;
pub use pixels::pair_pixels;
pub use sparse::find_sparse_inputs;
pub use split::split_sums;
pub use taps::spread_taps;
pub use windows::sum_windows_in_floats;
pub use winograd::winograd;
