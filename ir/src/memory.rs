//! How the program of any device describes its memory.

use bytes::Bytes;

/// Every region but an input or an output starts on a multiple of this.
pub const ALIGNMENT: u64 = 64;

/// The contents of a region: pieces at rising offsets, with zeros between and after them.
#[derive(Clone, Debug, Default)]
pub struct Image {
    pub pieces: Vec<(u64, Bytes)>,
    pub bytes: u64,
}

impl Image {
    /// Adds `bytes` at the end, and returns their offset. Without `data`, they are zeros.
    pub fn append(&mut self, data: Option<Bytes>, bytes: usize) -> i64 {
        let offset = self.bytes;
        self.pieces.extend(data.map(|data| (offset, data)));
        self.bytes = (offset + bytes as u64).next_multiple_of(ALIGNMENT);
        offset as i64
    }
}

/// Bytes of the workspace, and the first and last step that use them, counted in written order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub offset: u64,
    pub bytes: u64,
    pub first_step: usize,
    pub last_step: usize,
}
