//! The interface of `linux.rs` where there is no operating system: one CPU, and no memory, threads or clock.

use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::sync::atomic::AtomicU32;

use super::SLEEPERS_WORDS;

pub const HAS_HUGE_PAGES: bool = false;

/// There is nobody to ask, so the CPU is taken to be the one compiled for.
pub fn auxiliary_value(_: u32) -> u64 {
    u64::MAX
}

pub fn latent_xcr0() -> u32 {
    0
}

pub fn cpu_count() -> u32 {
    1
}

pub fn within_quota(cpus: u32) -> u32 {
    cpus
}

pub fn process() -> i32 {
    0
}

pub fn nanoseconds() -> u64 {
    0
}

pub fn map(_: usize) -> Option<*mut u8> {
    None
}

pub unsafe fn unmap(_: *mut u8, _: usize) {}

pub fn prefer_huge_pages(_: *const u8, _: usize) {}

pub unsafe fn spawn(_: unsafe extern "C" fn(*mut c_void) -> *mut c_void, _: *mut c_void) -> Option<usize> {
    None
}

pub unsafe fn join(_: usize) {}

pub fn yield_now() {}

pub struct Sleepers {
    _unused: MaybeUninit<[u64; SLEEPERS_WORDS]>,
}

impl Default for Sleepers {
    fn default() -> Self {
        Self { _unused: MaybeUninit::uninit() }
    }
}

impl Sleepers {
    pub fn sleep_while(&self, _: &AtomicU32, _: u32) {}

    pub fn wake_all(&self, _: &AtomicU32) {}

    pub unsafe fn close(&self) {}
}
