//! Memory that is either lent by the caller or mapped for a context.

use core::ptr::null_mut;

use crate::os;

pub const ALIGNMENT: usize = 64;
pub const HUGE_PAGE: usize = 2 << 20;

/// From this size, a huge page is worth its unused part: it spares the TLB, and lies evenly in the second-level cache.
const HUGE_PAGE_WORTHWHILE: usize = 256 << 10;

pub struct Memory {
    pub start: *mut u8,
    mapping: *mut u8,
    mapped_bytes: usize,
}

impl Memory {
    /// `needed` bytes of what the caller lent, or fresh zeros if that is null.
    pub fn obtain(lent: *mut u8, needed: usize) -> Option<Self> {
        if lent.is_null() && needed > 0 {
            return Self::map(needed);
        }
        Some(Self { start: lent, mapping: null_mut(), mapped_bytes: 0 })
    }

    fn map(bytes: usize) -> Option<Self> {
        if bytes < HUGE_PAGE_WORTHWHILE || !os::HAS_HUGE_PAGES {
            return os::map(bytes).map(|start| Self { start, mapping: start, mapped_bytes: bytes });
        }
        let mapped_bytes = bytes.checked_next_multiple_of(HUGE_PAGE)?.checked_add(HUGE_PAGE)?;
        let mapping = os::map(mapped_bytes)?;
        let start = mapping.map_addr(|address| address.next_multiple_of(HUGE_PAGE));
        os::prefer_huge_pages(start, mapped_bytes - HUGE_PAGE);
        Some(Self { start, mapping, mapped_bytes })
    }

    pub fn is_lent(&self) -> bool {
        self.mapping.is_null()
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if !self.is_lent() {
            // SAFETY: this value owns the mapping.
            unsafe { os::unmap(self.mapping, self.mapped_bytes) };
        }
    }
}
