//! A number that threads can wait on: first by spinning, then asleep.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sync::{AtomicU32, Sleepers, spin_until};

/// Counts modulo 2^31. The lowest bit of the word says that a thread may be asleep on it.
#[derive(Default)]
#[repr(C)]
pub struct Counter {
    word: AtomicU32,
    sleepers: Sleepers,
}

const ASLEEP: u32 = 1;

/// How a thread waits before it sleeps.
#[derive(Clone, Copy)]
pub struct SpinPolicy {
    pub nanoseconds: u64,
    /// Whether it offers its core to others meanwhile.
    pub yields: bool,
}

impl Counter {
    /// What this thread did before is visible to one that sees the new count. Makes no system call unless one sleeps.
    pub fn add(&self, amount: u32) {
        if self.word.fetch_add(amount << 1, Release) & ASLEEP != 0 {
            self.word.fetch_and(!ASLEEP, Relaxed);
            self.sleepers.wake_all(&self.word);
        }
    }

    pub fn has_reached(&self, count: u32) -> bool {
        self.word.load(Acquire) & !ASLEEP == count << 1
    }

    pub fn wait_for(&self, count: u32, policy: SpinPolicy) {
        self.wait(|word| word & !ASLEEP == count << 1, policy);
    }

    /// Waits for any other count, and returns it.
    pub fn wait_past(&self, count: u32, policy: SpinPolicy) -> u32 {
        self.wait(|word| word & !ASLEEP != count << 1, policy)
    }

    /// # Safety
    /// No thread waits, or will.
    pub unsafe fn close(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.sleepers.close() }
    }

    fn wait(&self, is_ready: impl Fn(u32) -> bool, policy: SpinPolicy) -> u32 {
        let mut word = 0;
        let mut ready = spin_until(policy, || {
            word = self.word.load(Acquire);
            is_ready(word)
        });
        while !ready {
            if self.word.compare_exchange(word, word | ASLEEP, Relaxed, Relaxed).is_ok() {
                self.sleepers.sleep_while(&self.word, word | ASLEEP);
            }
            word = self.word.load(Acquire);
            ready = is_ready(word);
        }
        word >> 1
    }
}
