//! The interface of `linux.rs` on Windows. It takes only `kernel32`, which every program links already.

use core::cell::UnsafeCell;
use core::ffi::c_void;
use core::ptr::{null, null_mut, without_provenance_mut};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::SLEEPERS_WORDS;

unsafe extern "C" {
    fn AcquireSRWLockExclusive(lock: *mut usize);
    fn CloseHandle(handle: Handle) -> i32;
    fn CreateThread(
        attributes: *const c_void,
        stack_bytes: usize,
        main: ThreadMain,
        argument: *mut c_void,
        flags: u32,
        id: *mut u32,
    ) -> Handle;
    safe fn GetActiveProcessorCount(group: u16) -> u32;
    safe fn GetCurrentProcess() -> Handle;
    fn GetProcessAffinityMask(process: Handle, own: &mut usize, system: &mut usize) -> i32;
    safe fn QueryPerformanceCounter(ticks: &mut u64) -> i32;
    safe fn QueryPerformanceFrequency(ticks_per_second: &mut u64) -> i32;
    fn ReleaseSRWLockExclusive(lock: *mut usize);
    fn SleepConditionVariableSRW(condition: *mut usize, lock: *mut usize, milliseconds: u32, flags: u32) -> i32;
    safe fn SwitchToThread() -> i32;
    fn VirtualAlloc(start: *mut u8, bytes: usize, kind: u32, protection: u32) -> *mut u8;
    fn VirtualFree(start: *mut u8, bytes: usize, kind: u32) -> i32;
    fn WaitForSingleObject(handle: Handle, milliseconds: u32) -> u32;
    fn WakeAllConditionVariable(condition: *mut usize);
}

type Handle = *mut c_void;
/// Windows takes the low half of the result for the exit code.
type ThreadMain = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

const ALL_PROCESSOR_GROUPS: u16 = 0xffff;
const INFINITE: u32 = 0xffff_ffff;
const MEM_COMMIT: u32 = 0x1000;
const MEM_RELEASE: u32 = 0x8000;
const MEM_RESERVE: u32 = 0x2000;
const PAGE_READWRITE: u32 = 4;
const STACK_SIZE_PARAM_IS_A_RESERVATION: u32 = 0x1_0000;

/// Addresses only, until they are used. Kernels of any frame run on this stack.
const WORKER_STACK_BYTES: usize = 8 << 20;

/// They need a privilege that programs lack by default.
pub const HAS_HUGE_PAGES: bool = false;

/// CPUID tells all.
pub fn auxiliary_value(_: u32) -> u64 {
    0
}

pub fn latent_xcr0() -> u32 {
    0
}

/// How many CPUs the process may run on.
pub fn cpu_count() -> u32 {
    let (mut own, mut system) = (0, 0);
    // SAFETY: the handle is this process's.
    unsafe { GetProcessAffinityMask(GetCurrentProcess(), &mut own, &mut system) };
    // The masks are empty once the process has threads in several groups of CPUs.
    if own == 0 { GetActiveProcessorCount(ALL_PROCESSOR_GROUPS).max(1) } else { own.count_ones() }
}

pub fn within_quota(cpus: u32) -> u32 {
    cpus
}

/// There is no `fork`, so a context never changes its process.
pub fn process() -> i32 {
    0
}

pub fn nanoseconds() -> u64 {
    let (mut ticks, mut per_second) = (0, 0);
    QueryPerformanceCounter(&mut ticks);
    QueryPerformanceFrequency(&mut per_second);
    let per_second = per_second.max(1);
    ticks / per_second * 1_000_000_000 + ticks % per_second * 1_000_000_000 / per_second
}

pub fn map(bytes: usize) -> Option<*mut u8> {
    // SAFETY: new pages disturb no other memory.
    let start = unsafe { VirtualAlloc(null_mut(), bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) };
    (!start.is_null()).then_some(start)
}

pub unsafe fn unmap(start: *mut u8, _: usize) {
    // SAFETY: the caller's promise.
    unsafe { VirtualFree(start, 0, MEM_RELEASE) };
}

pub fn prefer_huge_pages(_: *const u8, _: usize) {}

pub unsafe fn spawn(main: ThreadMain, argument: *mut c_void) -> Option<usize> {
    // SAFETY: the caller's promise.
    let thread = unsafe {
        CreateThread(null(), WORKER_STACK_BYTES, main, argument, STACK_SIZE_PARAM_IS_A_RESERVATION, null_mut())
    };
    (!thread.is_null()).then(|| thread.addr())
}

pub unsafe fn join(thread: usize) {
    // SAFETY: the caller's promise, so the handle is open.
    unsafe {
        WaitForSingleObject(without_provenance_mut(thread), INFINITE);
        CloseHandle(without_provenance_mut(thread));
    }
}

pub fn yield_now() {
    SwitchToThread();
}

/// Both start as zeros. `WaitOnAddress` would need neither, but it is in a library that programs must ask for.
#[derive(Default)]
pub struct Sleepers {
    lock: UnsafeCell<usize>,
    condition: UnsafeCell<usize>,
    _unused: [u64; SLEEPERS_WORDS - 2],
}

impl Sleepers {
    pub fn sleep_while(&self, word: &AtomicU32, value: u32) {
        // SAFETY: neither moves while a thread uses it, and the lock is held for the wait.
        unsafe {
            AcquireSRWLockExclusive(self.lock.get());
            if word.load(Relaxed) == value {
                SleepConditionVariableSRW(self.condition.get(), self.lock.get(), INFINITE, 0);
            }
            ReleaseSRWLockExclusive(self.lock.get());
        }
    }

    pub fn wake_all(&self, _: &AtomicU32) {
        // SAFETY: neither moves while a thread uses it.
        unsafe {
            // Once this thread has had the lock, each thread that saw the old word is asleep.
            AcquireSRWLockExclusive(self.lock.get());
            ReleaseSRWLockExclusive(self.lock.get());
            WakeAllConditionVariable(self.condition.get());
        }
    }

    pub unsafe fn close(&self) {}
}
