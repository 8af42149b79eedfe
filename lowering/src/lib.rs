//! Turns a graph into optimized linalg and a pool of weights, for any device.
//!
//! [`passes::PASSES`] lists the passes in order. A device's own crate carries on from the last of them, and may use the
//! analyses that are public here.

mod algebra;
pub mod compressed;
pub mod dataflow;
mod expand;
mod fold;
mod fuse;
pub mod interval;
pub mod legalize;
pub mod likely;
pub mod long_sums;
mod masked_rows;
pub mod matrix;
pub mod memory;
pub mod normalize;
mod one_hot;
pub mod padding;
pub mod partials;
pub mod passes;
pub mod pipeline;
pub mod product;
pub mod properties;
mod quantized;
mod redirect;
pub mod remarks;
#[cfg(test)]
mod sketch;
mod splat;
pub mod sums;
pub mod tabulate;
mod transposes;
pub mod updates;
mod vectors;
pub mod view;
pub mod weights;
mod zeros;

use tosa_aot_ir::linalg::{DimId, Op, Values};

pub use crate::fold::{merge_duplicates, remove_dead};
pub use crate::quantized::skip_conversions;

/// What the passes know of the device that will run their result.
#[derive(Clone, Copy, Debug)]
pub struct Device {
    /// Whether a multiply-add rounds once.
    pub fma: bool,
    /// Whether floats are known to round as IEEE 754 says, in quotients and square roots too.
    pub rounds_exactly: bool,
    /// Whether `f64` is always there, and so may serve work on narrower types.
    pub has_doubles: bool,
    /// Whether one instruction converts `f16` to `f32`, and another back.
    pub converts_halves: bool,
    /// Whether one instruction takes the low 16 bits of each lane of two vectors.
    pub packs_low_halves: bool,
    /// Whether a few shuffles look up a whole register of bytes in a table of 256.
    pub has_fast_tables: bool,
    /// Whether small calls gain from plans of their own, where sizes vary.
    pub has_size_classes: bool,
    /// Whether its products can read [compressed] weights.
    pub has_block_products: bool,
    /// Whether all of those may round their input, as in [`Op::may_round_input`].
    pub rounds_inputs: bool,
    /// How many 32-bit elements are computed at once.
    pub lanes: i64,
    /// The most accesses that one operation may load through.
    pub most_loads: usize,
    /// For an operation that the device has a tiled schedule for, the dimension that its vectors lie along. Fusion
    /// keeps arithmetic out of the inner loop of such an operation, and keeps its stores contiguous.
    pub vector_dim: fn(&Op, &Values) -> Option<DimId>,
}

impl AsRef<Device> for Device {
    fn as_ref(&self) -> &Device {
        self
    }
}

#[cfg(test)]
impl Device {
    const WITH_FMA: Self = Self {
        fma: true,
        rounds_exactly: true,
        has_doubles: true,
        converts_halves: false,
        packs_low_halves: false,
        has_fast_tables: false,
        has_size_classes: true,
        has_block_products: false,
        rounds_inputs: false,
        lanes: 8,
        most_loads: 24,
        vector_dim: |_, _| None,
    };
    const WITHOUT_FMA: Self = Self { fma: false, lanes: 4, ..Self::WITH_FMA };
    const GPU: Self = Self { rounds_exactly: false, has_doubles: false, ..Self::WITHOUT_FMA };
}
