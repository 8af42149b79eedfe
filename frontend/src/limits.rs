//! The largest inputs that are read. `docs/limits.md` explains each.

pub const FILE_BYTES: u64 = 64 << 30;
/// A pipe cannot be mapped, so all of it is held in memory.
pub const STREAM_BYTES: u64 = 4 << 30;
/// Of brackets and regions in a file, and of regions and calls together.
pub const NESTING: usize = 64;
/// In a file, and again once calls are inlined.
pub const OPERATORS: usize = 500_000;
/// Of one operation.
pub const ATTRIBUTES: usize = 256;
/// Text that is not hexadecimal weights, with aliases expanded.
pub const TEXT_BYTES: usize = 256 << 20;
/// Given for one refusal.
pub const REASONS: usize = 100;

pub fn too_many_operators() -> String {
    format!("the model has more operators than the limit of {OPERATORS}")
}

pub fn too_many_attributes() -> String {
    format!("an operation has more attributes than the limit of {ATTRIBUTES}")
}

pub fn too_deep(what: &str) -> String {
    format!("{what} nest deeper than the limit of {NESTING}")
}
