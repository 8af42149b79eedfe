//! The sizes of the blocks, and blocks of blocks, in which the emitters form a long float sum.

use tosa_aot_ir::ceil_div;

/// About this many blocks make a larger one.
const FAN_IN: i64 = 16;

/// In terms that one accumulator takes.
pub struct Limits {
    /// The longest sum that is left whole.
    pub whole: i64,
    pub block: i64,
}

pub const PLAIN: Limits = Limits { whole: 64, block: 16 };
/// A tile of products fills the registers and the multipliers, so each of its totals costs a trip to memory. This
/// leaves 3x3 convolutions of 512 channels whole.
pub const TILE_OF_PRODUCTS: Limits = Limits { whole: 4608, block: 512 };

/// The length of the largest blocks in a sum of `terms`, where the smallest have the length `block`.
pub fn largest_block(terms: i64, mut block: i64) -> i64 {
    while block < ceil_div(terms, FAN_IN) {
        block *= FAN_IN;
    }
    block
}
