//! Threads, memory and time, from the C library of Linux: glibc, musl or Android's bionic.
//!
//! References carry no symbol version, so each function named here must mean the same in all of its versions.

use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::ptr::{null, null_mut};
use core::sync::atomic::AtomicU32;

use super::SLEEPERS_WORDS;

#[path = "cgroup.rs"]
mod cgroup;

unsafe extern "C" {
    safe static TOSA_AOT_SYS_CLOSE: isize;
    safe static TOSA_AOT_SYS_FUTEX: isize;
    safe static TOSA_AOT_SYS_OPENAT: isize;
    safe static TOSA_AOT_SYS_READ: isize;
    safe static TOSA_AOT_SYS_SCHED_GETAFFINITY: isize;

    fn clock_gettime(clock: i32, time: *mut Timespec) -> i32;
    safe fn getauxval(kind: u64) -> u64;
    safe fn getpid() -> i32;
    fn madvise(start: *const u8, bytes: usize, advice: i32) -> i32;
    fn mmap(start: *mut u8, bytes: usize, protection: i32, flags: i32, file: isize, offset: i64) -> *mut u8;
    fn munmap(start: *mut u8, bytes: usize) -> i32;
    fn pthread_create(thread: *mut usize, attributes: *const c_void, main: ThreadMain, argument: *mut c_void) -> i32;
    fn pthread_join(thread: usize, result: *mut *mut c_void) -> i32;
    fn pthread_sigmask(how: i32, set: *const SignalSet, old: *mut SignalSet) -> i32;
    safe fn sched_yield() -> i32;
    fn syscall(number: isize, ...) -> isize;
}

/// Bionic's is only the first word.
type SignalSet = [u64; 16];
/// Seconds and nanoseconds.
type Timespec = [u64; 2];
type ThreadMain = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

const AT_FDCWD: isize = -100;
const CLOCK_MONOTONIC: i32 = 1;
const FUTEX_WAIT_PRIVATE: usize = 128;
const FUTEX_WAKE_PRIVATE: usize = 129;
const MADV_HUGEPAGE: i32 = 14;
const MAP_PRIVATE_ANONYMOUS: i32 = 0x22;
const O_RDONLY_CLOEXEC: usize = 0x8_0000;
const PROT_READ_WRITE: i32 = 3;
const SIG_SETMASK: i32 = 2;
/// SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV and SIGSYS. If the thread that causes one blocks it, Linux kills the
/// process and runs no handler.
const FAULTS: u64 = signal(4) | signal(5) | signal(7) | signal(8) | signal(11) | signal(31);

const fn signal(number: i32) -> u64 {
    1 << (number - 1)
}

pub const HAS_HUGE_PAGES: bool = true;

pub fn auxiliary_value(kind: u32) -> u64 {
    getauxval(kind.into())
}

/// The bits of x86-64's XCR0 that the system sets only once a thread uses those registers.
pub fn latent_xcr0() -> u32 {
    0
}

/// How many CPUs the calling thread may run on.
#[inline(never)]
pub fn cpu_count() -> u32 {
    let mut mask = MaybeUninit::<[u8; 1024]>::uninit();
    // SAFETY: the kernel fills at most the size given, and returns how many bytes it filled.
    let mask = unsafe {
        let filled = syscall(TOSA_AOT_SYS_SCHED_GETAFFINITY, 0usize, size_of_val(&mask), mask.as_mut_ptr());
        core::slice::from_raw_parts(mask.as_ptr().cast::<u8>(), filled.max(0) as usize)
    };
    mask.iter().map(|byte| byte.count_ones()).sum::<u32>().max(1)
}

/// How many of `cpus` the process may keep busy, before the system holds it back.
pub fn within_quota(cpus: u32) -> u32 {
    // SAFETY: the path is a C string, and the kernel fills at most the size given. With no file, each call fails.
    cgroup::within_quota(cpus, |path: *const u8, buffer: &mut [MaybeUninit<u8>]| unsafe {
        let file = syscall(TOSA_AOT_SYS_OPENAT, AT_FDCWD, path, O_RDONLY_CLOEXEC);
        let length = syscall(TOSA_AOT_SYS_READ, file, buffer.as_mut_ptr(), buffer.len());
        syscall(TOSA_AOT_SYS_CLOSE, file);
        length.max(0) as usize
    })
}

pub fn process() -> i32 {
    getpid()
}

pub fn nanoseconds() -> u64 {
    let mut time = [0; 2];
    // SAFETY: a timespec is two 64-bit words.
    unsafe { clock_gettime(CLOCK_MONOTONIC, &mut time) };
    time[0] * 1_000_000_000 + time[1]
}

/// Fresh pages of zeros.
pub fn map(bytes: usize) -> Option<*mut u8> {
    // SAFETY: a new anonymous mapping disturbs no other memory.
    let start = unsafe { mmap(null_mut(), bytes, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0) };
    (start.addr() != usize::MAX).then_some(start)
}

/// # Safety
/// The pages came from [`map`], and are not used again.
pub unsafe fn unmap(start: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { munmap(start, bytes) };
}

pub fn prefer_huge_pages(start: *const u8, bytes: usize) {
    // SAFETY: the advice changes no contents. Where it is refused, small pages serve.
    unsafe { madvise(start, bytes, MADV_HUGEPAGE) };
}

/// Starts a thread that takes none of the program's signals, but for the faults that it causes.
///
/// # Safety
/// `main` may be called with `argument` until the thread is joined.
pub unsafe fn spawn(main: ThreadMain, argument: *mut c_void) -> Option<usize> {
    // A loop takes less room than a constant.
    let blocked: SignalSet = core::array::from_fn(|word| if word == 0 { !FAULTS } else { u64::MAX });
    let (mut thread, mut old) = (0, MaybeUninit::uninit());
    // SAFETY: the first call fills `old`, and a thread inherits the mask of the one that starts it.
    unsafe {
        pthread_sigmask(SIG_SETMASK, &blocked, old.as_mut_ptr());
        let error = pthread_create(&mut thread, null(), main, argument);
        pthread_sigmask(SIG_SETMASK, old.as_ptr(), null_mut());
        (error == 0).then_some(thread)
    }
}

/// # Safety
/// `thread` came from [`spawn`], and has not been joined.
pub unsafe fn join(thread: usize) {
    // SAFETY: the caller's promise.
    unsafe { pthread_join(thread, null_mut()) };
}

pub fn yield_now() {
    sched_yield();
}

/// What a system needs to keep track of the threads that sleep on one word. Linux does that itself.
pub struct Sleepers {
    _unused: MaybeUninit<[u64; SLEEPERS_WORDS]>,
}

impl Default for Sleepers {
    fn default() -> Self {
        Self { _unused: MaybeUninit::uninit() }
    }
}

impl Sleepers {
    /// Sleeps if `word` still holds `value`. May return for no reason.
    pub fn sleep_while(&self, word: &AtomicU32, value: u32) {
        // SAFETY: the word outlives the call, and a null timeout means none.
        unsafe { syscall(TOSA_AOT_SYS_FUTEX, word.as_ptr(), FUTEX_WAIT_PRIVATE, value as usize, null::<c_void>()) };
    }

    pub fn wake_all(&self, word: &AtomicU32) {
        // SAFETY: waking touches no memory.
        unsafe { syscall(TOSA_AOT_SYS_FUTEX, word.as_ptr(), FUTEX_WAKE_PRIVATE, i32::MAX as usize) };
    }

    /// # Safety
    /// No thread sleeps here, or will.
    pub unsafe fn close(&self) {}
}

/// The runtime is compiled without dependencies, so it declares what `libc` would. That crate describes this machine.
#[cfg(test)]
mod tests {
    use super::*;
    use crate::tables::{AT_HWCAP, AT_HWCAP2};

    #[test]
    fn constants_are_those_of_libc() {
        assert_eq!(AT_FDCWD, libc::AT_FDCWD as isize);
        assert_eq!(O_RDONLY_CLOEXEC, (libc::O_RDONLY | libc::O_CLOEXEC) as usize);
        assert_eq!(CLOCK_MONOTONIC, libc::CLOCK_MONOTONIC);
        assert_eq!(FUTEX_WAIT_PRIVATE, (libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG) as usize);
        assert_eq!(FUTEX_WAKE_PRIVATE, (libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG) as usize);
        assert_eq!(MADV_HUGEPAGE, libc::MADV_HUGEPAGE);
        assert_eq!(MAP_PRIVATE_ANONYMOUS, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        assert_eq!(PROT_READ_WRITE, libc::PROT_READ | libc::PROT_WRITE);
        assert_eq!(SIG_SETMASK, libc::SIG_SETMASK);
        let faults = [libc::SIGILL, libc::SIGTRAP, libc::SIGBUS, libc::SIGFPE, libc::SIGSEGV, libc::SIGSYS];
        assert_eq!(FAULTS, faults.map(signal).iter().sum());
        assert_eq!([AT_HWCAP, AT_HWCAP2].map(u64::from), [libc::AT_HWCAP, libc::AT_HWCAP2]);
    }

    #[test]
    fn types_are_as_large_as_those_of_libc() {
        assert_eq!(size_of::<SignalSet>(), size_of::<libc::sigset_t>());
        assert_eq!(size_of::<Timespec>(), size_of::<libc::timespec>());
        assert_eq!(size_of::<usize>(), size_of::<libc::pthread_t>());
    }

    #[test]
    fn system_calls_have_the_numbers_of_libc() {
        let path = format!("{}/arch/{}.ll", env!("CARGO_MANIFEST_DIR"), std::env::consts::ARCH);
        let text = std::fs::read_to_string(path).unwrap();
        let declared: Vec<_> = text.lines().filter(|line| line.starts_with("@TOSA_AOT_SYS_")).collect();
        let expected = [
            ("CLOSE", libc::SYS_close),
            ("FUTEX", libc::SYS_futex),
            ("OPENAT", libc::SYS_openat),
            ("READ", libc::SYS_read),
            ("SCHED_GETAFFINITY", libc::SYS_sched_getaffinity),
        ];
        assert_eq!(declared, expected.map(|(name, number)| format!("@TOSA_AOT_SYS_{name} = constant i64 {number}")));
    }
}
