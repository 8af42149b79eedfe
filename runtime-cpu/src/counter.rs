//! A number that threads can wait on: first by spinning, then asleep.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use system::{AtomicU32, sleep_while, spin_until, wake_all};

/// Counts modulo 2^31. The lowest bit of the word says that a thread may be asleep on it.
#[derive(Default)]
pub struct Counter(AtomicU32);

const ASLEEP: u32 = 1;

/// How a thread waits before it sleeps.
#[derive(Clone, Copy)]
pub struct Patience {
    pub nanoseconds: u64,
    /// Whether it offers its core to others meanwhile.
    pub yields: bool,
}

impl Counter {
    /// What this thread did before is visible to one that sees the new count. Makes no system call unless one sleeps.
    pub fn add(&self, amount: u32) {
        if self.0.fetch_add(amount << 1, Release) & ASLEEP != 0 {
            self.0.fetch_and(!ASLEEP, Relaxed);
            wake_all(&self.0);
        }
    }

    pub fn wait_for(&self, count: u32, patience: Patience) {
        self.wait(|word| word & !ASLEEP == count << 1, patience);
    }

    /// Waits for any other count, and returns it.
    pub fn wait_past(&self, count: u32, patience: Patience) -> u32 {
        self.wait(|word| word & !ASLEEP != count << 1, patience)
    }

    fn wait(&self, is_ready: impl Fn(u32) -> bool, patience: Patience) -> u32 {
        let mut word = 0;
        let mut ready = spin_until(patience, || {
            word = self.0.load(Acquire);
            is_ready(word)
        });
        while !ready {
            if self.0.compare_exchange(word, word | ASLEEP, Relaxed, Relaxed).is_ok() {
                sleep_while(&self.0, word | ASLEEP);
            }
            word = self.0.load(Acquire);
            ready = is_ready(word);
        }
        word >> 1
    }
}

mod system {
    pub use core::sync::atomic::AtomicU32;

    use super::Patience;
    pub use crate::os::{sleep_while, wake_all};
    use crate::{arch, os};

    /// A few microseconds' worth, so that a short wait never reads the clock.
    const SPINS_PER_ROUND: u32 = 128;

    /// Whether `is_ready` came to hold in time.
    pub fn spin_until(patience: Patience, mut is_ready: impl FnMut() -> bool) -> bool {
        let mut deadline = None;
        loop {
            for _ in 0..SPINS_PER_ROUND {
                if is_ready() {
                    return true;
                }
                arch::tosa_aot_relax();
            }
            let now = os::nanoseconds();
            if now >= *deadline.get_or_insert(now + patience.nanoseconds) {
                return false;
            }
            if patience.yields {
                os::yield_now();
            }
        }
    }
}
