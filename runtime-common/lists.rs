//! The arrays that the compiler writes into a model's tables.

use core::ffi::c_char;
use core::marker::PhantomData;
use core::ops::Deref;

/// A constant array in the tables. It says where that is by a distance from itself, which needs no relocation. So a
/// list must stay where the compiler put it.
#[repr(C)]
pub struct List<T> {
    distance: i32,
    length: u32,
    items: PhantomData<T>,
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        let start = core::ptr::from_ref(self).expose_provenance().wrapping_add_signed(self.distance as isize);
        // SAFETY: only the compiler makes lists, and it points each at `length` aligned constants.
        unsafe { core::slice::from_raw_parts(core::ptr::with_exposed_provenance(start), self.length as usize) }
    }
}

/// A constant array with a pointer. It may be of any size and at any distance.
#[repr(C)]
pub struct Span<T> {
    start: *const T,
    length: usize,
}

impl<T> Deref for Span<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: only the compiler makes spans, and it points each at `length` aligned constants.
        unsafe { core::slice::from_raw_parts(self.start, self.length) }
    }
}

/// C strings, back to back.
#[repr(C)]
pub struct Texts(List<c_char>);

impl Texts {
    /// The last one stands for any that would follow it.
    #[inline(never)]
    pub(crate) fn get(&self, mut index: usize) -> *const c_char {
        let (mut text, mut has_ended) = (self.0.as_ptr(), false);
        for byte in self.0.iter() {
            if has_ended && index > 0 {
                (text, index) = (byte, index - 1);
            }
            has_ended = *byte == 0;
        }
        text
    }
}
