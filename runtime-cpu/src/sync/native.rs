//! The atomics and the ways to wait that the pool is built on.

pub use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use crate::counter::SpinPolicy;
pub use crate::os::Sleepers;
use crate::{arch, os};

/// The threads that count their tasks on one word.
pub const TEAM: usize = 8;

/// A few microseconds' worth, so that a short wait never reads the clock.
const SPINS_PER_ROUND: u32 = 128;

/// Whether `is_ready` came to hold in time.
pub fn spin_until(policy: SpinPolicy, mut is_ready: impl FnMut() -> bool) -> bool {
    let mut deadline = None;
    loop {
        for _ in 0..SPINS_PER_ROUND {
            if is_ready() {
                return true;
            }
            arch::tosa_aot_relax();
        }
        let now = os::nanoseconds();
        if now >= *deadline.get_or_insert(now + policy.nanoseconds) {
            return false;
        }
        if policy.yields {
            os::yield_now();
        }
    }
}
