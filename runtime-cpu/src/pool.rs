//! Shares the tasks of a job among threads.
//!
//! The leader, which is the caller's thread, gives each thread a contiguous share. A thread works through its own from
//! the front, then steals the back half of another's. A job ends when its tasks are done, not when every thread has
//! turned up, so a worker that is asleep or has lost its core delays nobody unless it is in the middle of a task.

use core::num::NonZeroU64;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crate::counter::{Counter, SpinPolicy};
use crate::sync::{AtomicBool, AtomicU64};

/// Keeps a value on a cache line of its own.
#[derive(Default)]
#[repr(align(64))]
struct CachePadded<T>(T);

/// Unclaimed tasks: the first in the low half of the word, and the end in the high half.
#[derive(Default)]
struct TaskRange(AtomicU64);

fn pack((first, end): (u32, u32)) -> u64 {
    u64::from(end) << 32 | u64::from(first)
}

fn unpack(word: u64) -> (u32, u32) {
    (word as u32, (word >> 32) as u32)
}

impl TaskRange {
    fn set(&self, first: u32, end: u32) {
        self.0.store(pack((first, end)), Release);
    }

    /// Replaces the bounds of a range that is not empty, and returns the old ones.
    fn claim(&self, rest: impl Fn(u32, u32) -> (u32, u32)) -> Option<(u32, u32)> {
        let shrink = |word| {
            let (first, end) = unpack(word);
            (first < end).then(|| pack(rest(first, end)))
        };
        self.0.fetch_update(AcqRel, Acquire, shrink).ok().map(unpack)
    }

    fn take_first(&self) -> Option<u32> {
        self.claim(|first, end| (first + 1, end)).map(|(first, _)| first)
    }

    fn take_back_half(&self) -> Option<(u32, u32)> {
        self.claim(|first, end| (first, first.midpoint(end))).map(|(first, end)| (first.midpoint(end), end))
    }
}

/// One thread's tasks. A worker may steal from a new job before the leader has set its share, so the two are apart.
#[derive(Default)]
pub struct Queue {
    share: TaskRange,
    stolen: TaskRange,
}

/// What a thread does with the tasks that it claims.
pub trait TaskRunner {
    /// The job stays the same from one call to the next, and its description is visible by the first.
    fn run(&mut self, task: u32);
}

/// What idle workers watch.
#[derive(Default)]
#[repr(C)]
struct Orders {
    stopping: AtomicBool,
    /// Counts jobs, and the order to stop.
    posted: Counter,
}

pub struct Pool {
    orders: CachePadded<Orders>,
    /// Counts the tasks that workers have done.
    done: CachePadded<Counter>,
    spin_nanoseconds: u64,
}

impl Pool {
    /// Spinning is brief where threads outnumber CPUs, since it then keeps a core from one that has work.
    pub fn new(oversubscribed: bool) -> Self {
        Self {
            orders: CachePadded::default(),
            done: CachePadded::default(),
            spin_nanoseconds: if oversubscribed { 0 } else { 500_000 },
        }
    }

    /// Runs a job of fewer than 2^31 tasks, as thread 0. `delegated` is the leader's own tally for the pool, from 0.
    pub fn lead(&self, queues: &[impl AsRef<Queue>], tasks: u32, delegated: &mut u32, runner: impl TaskRunner) {
        let Some(threads) = NonZeroU64::new(queues.len() as u64) else { return };
        let mut first = 0;
        for (queue, shares) in queues.iter().zip(1..) {
            let end = ((u64::from(tasks) * shares + threads.get() - 1) / threads) as u32;
            queue.as_ref().share.set(first, end);
            first = end;
        }
        self.orders.0.posted.add(1);
        *delegated = delegated.wrapping_add(tasks - drain(queues, 0, runner));
        // To yield here would be to wait out a neighbor's whole time slice, at every step.
        self.done.0.wait_for(*delegated, SpinPolicy { nanoseconds: self.spin_nanoseconds, yields: false });
    }

    /// A worker's main loop, until [`Pool::stop`].
    pub fn serve<W: TaskRunner>(&self, queues: &[impl AsRef<Queue>], thread: usize, runner: impl Fn() -> W) {
        let Orders { posted, stopping } = &self.orders.0;
        let mut seen = 0;
        loop {
            seen = posted.wait_past(seen, SpinPolicy { nanoseconds: self.spin_nanoseconds, yields: true });
            if stopping.load(Relaxed) {
                return;
            }
            // The job cannot end, nor another begin, between the first task claimed and this report.
            let done = drain(queues, thread, runner());
            if done > 0 {
                self.done.0.add(done);
            }
        }
    }

    pub fn stop(&self) {
        let Orders { posted, stopping } = &self.orders.0;
        stopping.store(true, Relaxed);
        posted.add(1);
    }

    /// # Safety
    /// Every worker has ended, and the pool is not used again.
    pub unsafe fn close(&self) {
        // SAFETY: the caller's promise.
        unsafe {
            self.orders.0.posted.close();
            self.done.0.close();
        }
    }
}

/// Runs tasks until none is left to claim, and counts them.
fn drain(queues: &[impl AsRef<Queue>], thread: usize, mut runner: impl TaskRunner) -> u32 {
    let Some((before, [own, after @ ..])) = queues.split_at_checked(thread) else { return 0 };
    let own = own.as_ref();
    let steal = || {
        let mut others = after.iter().chain(before).map(AsRef::as_ref);
        let (first, end) =
            others.find_map(|other| other.share.take_back_half().or_else(|| other.stolen.take_back_half()))?;
        own.stolen.set(first + 1, end);
        Some(first)
    };
    let mut done = 0;
    while let Some(task) = own.stolen.take_first().or_else(|| own.share.take_first()).or_else(steal) {
        runner.run(task);
        done += 1;
    }
    done
}
