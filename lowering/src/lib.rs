//! Turns a graph into optimized linalg, for any device.

pub mod algebra;
pub mod dataflow;
pub mod expand;
pub mod fold;
pub mod fuse;
pub mod legalize;
pub mod pattern;
pub mod quantized;
pub mod range;
#[cfg(test)]
mod sketch;
mod splat;
pub mod view;

/// What the passes know of the device that will run their result.
#[derive(Clone, Copy, Debug)]
pub struct Device {
    /// Whether a multiply-add rounds once.
    pub fma: bool,
    /// How many 32-bit elements are computed at once.
    pub lanes: i64,
}

#[cfg(test)]
impl Device {
    const WITH_FMA: Self = Self { fma: true, lanes: 8 };
    const WITHOUT_FMA: Self = Self { fma: false, lanes: 4 };
}
