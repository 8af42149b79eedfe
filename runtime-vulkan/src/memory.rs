//! Memory for a context, which is either lent by the caller or allocated.

pub const ALIGNMENT: usize = 64;

unsafe extern "C" {
    safe fn aligned_alloc(alignment: usize, bytes: usize) -> *mut u8;
    fn free(start: *mut u8);
}

pub struct Memory {
    pub start: *mut u8,
    is_lent: bool,
}

impl Memory {
    /// What the caller lent or, if that is null, `needed` bytes, which are a multiple of the alignment.
    pub fn obtain(lent: *mut u8, needed: usize) -> Option<Self> {
        let start = if lent.is_null() { aligned_alloc(ALIGNMENT, needed) } else { lent };
        (!start.is_null()).then(|| Self { start, is_lent: !lent.is_null() })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if !self.is_lent {
            // SAFETY: this value owns the allocation.
            unsafe { free(self.start) };
        }
    }
}
