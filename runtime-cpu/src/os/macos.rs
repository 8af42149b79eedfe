//! The interface of `linux.rs` on macOS, through calls that Apple's headers declare.

#![allow(non_upper_case_globals, reason = "constants have the names that Apple gives them")]

use core::cell::UnsafeCell;
use core::ffi::{CStr, c_char, c_void};
use core::ptr::{null, null_mut};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use crate::tables::AT_HWCAP;

unsafe extern "C" {
    safe fn clock_gettime_nsec_np(clock: u32) -> u64;
    safe fn getpid() -> i32;
    fn mmap(start: *mut u8, bytes: usize, protection: i32, flags: i32, file: i32, offset: i64) -> *mut u8;
    fn munmap(start: *mut u8, bytes: usize) -> i32;
    fn pthread_cond_broadcast(condition: *mut Condition) -> i32;
    fn pthread_cond_destroy(condition: *mut Condition) -> i32;
    fn pthread_cond_wait(condition: *mut Condition, mutex: *mut Mutex) -> i32;
    fn pthread_create(thread: *mut usize, attributes: *const c_void, main: ThreadMain, argument: *mut c_void) -> i32;
    fn pthread_join(thread: usize, result: *mut *mut c_void) -> i32;
    fn pthread_mutex_destroy(mutex: *mut Mutex) -> i32;
    fn pthread_mutex_lock(mutex: *mut Mutex) -> i32;
    fn pthread_mutex_unlock(mutex: *mut Mutex) -> i32;
    fn pthread_sigmask(how: i32, set: *const u32, old: *mut u32) -> i32;
    safe fn sched_yield() -> i32;
    fn sysctlbyname(name: *const c_char, value: *mut u32, bytes: *mut usize, new: *const u8, new_bytes: usize) -> i32;
}

type Condition = [u64; 6];
type Mutex = [u64; 8];
type ThreadMain = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

const CLOCK_UPTIME_RAW: u32 = 8;
const MAP_ANON: i32 = 0x1000;
const MAP_PRIVATE: i32 = 2;
const PROT_READ: i32 = 1;
const PROT_WRITE: i32 = 2;
const SIG_SETMASK: i32 = 3;
const SIGBUS: u32 = 10;
const SIGFPE: u32 = 8;
const SIGILL: u32 = 4;
const SIGSEGV: u32 = 11;
const SIGSYS: u32 = 12;
const SIGTRAP: u32 = 5;
/// All that `PTHREAD_COND_INITIALIZER` and `PTHREAD_MUTEX_INITIALIZER` set, in the first word.
const _PTHREAD_COND_SIG_init: u64 = 0x3cb0_b1bb;
const _PTHREAD_MUTEX_SIG_init: u64 = 0x32aa_aba7;

pub const HAS_HUGE_PAGES: bool = false;

/// A number that the kernel keeps under this name, or 0 if it has none.
fn system_value(name: &CStr) -> u32 {
    let (mut value, mut bytes) = (0, size_of::<u32>());
    // SAFETY: the name is a C string, and at most `bytes` are written.
    unsafe { sysctlbyname(name.as_ptr(), &mut value, &mut bytes, null(), 0) };
    value
}

/// The features of AArch64 that kernels use, in the bits that Linux has for them.
pub fn auxiliary_value(kind: u32) -> u64 {
    const HWCAP_ASIMDDP: u64 = 1 << 20;
    const HWCAP2_I8MM: u64 = 1 << 13;
    match kind {
        // Every such Mac has dot products, though macOS 11 has no name for them.
        AT_HWCAP => HWCAP_ASIMDDP,
        _ if system_value(c"hw.optional.arm.FEAT_I8MM") != 0 => HWCAP2_I8MM,
        _ => 0,
    }
}

/// macOS turns on the registers of AVX-512 for a thread only when that first uses one.
pub fn latent_xcr0() -> u32 {
    const AVX512_STATE: u32 = 0xe0;
    if system_value(c"hw.optional.avx512f") != 0 { AVX512_STATE } else { 0 }
}

pub fn cpu_count() -> u32 {
    system_value(c"hw.logicalcpu").max(1)
}

pub fn within_quota(cpus: u32) -> u32 {
    cpus
}

pub fn process() -> i32 {
    getpid()
}

pub fn nanoseconds() -> u64 {
    clock_gettime_nsec_np(CLOCK_UPTIME_RAW)
}

pub fn map(bytes: usize) -> Option<*mut u8> {
    // SAFETY: a new anonymous mapping disturbs no other memory.
    let start = unsafe { mmap(null_mut(), bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0) };
    (start.addr() != usize::MAX).then_some(start)
}

pub unsafe fn unmap(start: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { munmap(start, bytes) };
}

pub fn prefer_huge_pages(_: *const u8, _: usize) {}

pub unsafe fn spawn(main: ThreadMain, argument: *mut c_void) -> Option<usize> {
    // The signal `n` has the bit `n - 1`.
    const FAULTS: u32 = (1 << SIGILL | 1 << SIGTRAP | 1 << SIGFPE | 1 << SIGBUS | 1 << SIGSEGV | 1 << SIGSYS) >> 1;
    let (mut thread, mut old) = (0, 0);
    // SAFETY: the caller's promise. A thread inherits the mask of the one that starts it.
    unsafe {
        pthread_sigmask(SIG_SETMASK, &!FAULTS, &mut old);
        let error = pthread_create(&mut thread, null(), main, argument);
        pthread_sigmask(SIG_SETMASK, &old, null_mut());
        (error == 0).then_some(thread)
    }
}

pub unsafe fn join(thread: usize) {
    // SAFETY: the caller's promise.
    unsafe { pthread_join(thread, null_mut()) };
}

pub fn yield_now() {
    sched_yield();
}

/// Waiting on an address alone is private before macOS 14.4.
pub struct Sleepers {
    mutex: UnsafeCell<Mutex>,
    condition: UnsafeCell<Condition>,
}

impl Default for Sleepers {
    fn default() -> Self {
        Self {
            mutex: [_PTHREAD_MUTEX_SIG_init, 0, 0, 0, 0, 0, 0, 0].into(),
            condition: [_PTHREAD_COND_SIG_init, 0, 0, 0, 0, 0].into(),
        }
    }
}

impl Sleepers {
    pub fn sleep_while(&self, word: &AtomicU32, value: u32) {
        // SAFETY: neither moves once a thread has used it, and the mutex is held for the wait.
        unsafe {
            pthread_mutex_lock(self.mutex.get());
            if word.load(Relaxed) == value {
                pthread_cond_wait(self.condition.get(), self.mutex.get());
            }
            pthread_mutex_unlock(self.mutex.get());
        }
    }

    pub fn wake_all(&self, _: &AtomicU32) {
        // SAFETY: neither moves once a thread has used it.
        unsafe {
            // With the mutex held, each thread that saw the old word is asleep.
            pthread_mutex_lock(self.mutex.get());
            pthread_cond_broadcast(self.condition.get());
            pthread_mutex_unlock(self.mutex.get());
        }
    }

    pub unsafe fn close(&self) {
        // SAFETY: the caller's promise.
        unsafe {
            pthread_cond_destroy(self.condition.get());
            pthread_mutex_destroy(self.mutex.get());
        }
    }
}
