//! The largest inputs that are read. `docs/limits.md` explains each.

pub const FILE_BYTES: u64 = 64 << 30;
/// Of brackets and regions in a file, and of regions and calls together.
pub const NESTING: usize = 64;
/// In a file, and again once calls are inlined.
pub const OPERATORS: usize = 500_000;
/// Text that is not hexadecimal weights, with aliases expanded.
pub const TEXT_BYTES: usize = 256 << 20;

pub fn too_many_operators() -> String {
    format!("the model has more operators than the limit of {OPERATORS}")
}
