//! Shares the tasks of a job among threads.
//!
//! The leader, which is the caller's thread, gives each thread a contiguous share. A thread works through its own from
//! the front, then steals the back half of another's. A job ends when its tasks are done, not when every thread has
//! turned up, so a worker that is asleep or has lost its core delays nobody unless it is in the middle of a task.
//!
//! No word is written by all threads, and no worker reads a word of each:
//!
//! - Workers wait in *tiers*: 1, 2 to 3, 4 to 7 and so on. A job calls only the tiers that it needs.
//! - A worker steals from those whose numbers differ from its own in one bit. Only the leader looks everywhere.
//! - Each *team* of neighbors counts down the tasks of its own shares, and the leader hears of it once.

use core::num::NonZeroU64;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crate::counter::{Counter, SpinPolicy};
use crate::sync::{AtomicBool, AtomicU32, AtomicU64, TEAM};

/// A job has fewer tasks than this.
pub const TASK_LIMIT: u32 = 1 << TASK_BITS;
const TASK_BITS: u32 = 24;

const SPIN_NANOSECONDS: u64 = 500_000;

/// Keeps a value on a cache line of its own.
#[derive(Default)]
#[repr(align(64))]
struct CachePadded<T>(T);

/// Unclaimed tasks, from the share of a thread in the team that starts at `team`.
#[derive(Clone, Copy)]
struct Tasks {
    first: u32,
    end: u32,
    team: usize,
}

impl Tasks {
    fn pack(self) -> u64 {
        ((self.team as u64) << TASK_BITS | u64::from(self.end)) << TASK_BITS | u64::from(self.first)
    }

    fn unpack(word: u64) -> Self {
        let task = |bits: u64| bits as u32 % TASK_LIMIT;
        Self { first: task(word), end: task(word >> TASK_BITS), team: (word >> (2 * TASK_BITS)) as usize }
    }
}

#[derive(Default)]
struct TaskRange(AtomicU64);

impl TaskRange {
    fn set(&self, tasks: Tasks) {
        self.0.store(tasks.pack(), Release);
    }

    /// Fetches the range's line to write it. To read it first would take two exchanges with the core that has it.
    fn fetch(&self) {
        _ = self.0.compare_exchange(0, 0, Relaxed, Relaxed);
    }

    /// Claims the first task for the thread that owns the range, or the back half for another.
    #[inline(never)]
    fn claim(&self, is_owner: bool) -> Option<Tasks> {
        let mut word = self.0.load(Acquire);
        loop {
            let all @ Tasks { first, end, .. } = Tasks::unpack(word);
            if first >= end {
                return None;
            }
            let middle = if is_owner { first + 1 } else { (first + end) / 2 };
            let (front, back) = (Tasks { end: middle, ..all }, Tasks { first: middle, ..all });
            let (claimed, rest) = if is_owner { (front, back) } else { (back, front) };
            match self.0.compare_exchange(word, rest.pack(), AcqRel, Acquire) {
                Ok(_) => return Some(claimed),
                Err(changed) => word = changed,
            }
        }
    }
}

/// One thread's tasks. A worker may steal from a new job before the leader has set its share, so the two are apart.
#[derive(Default)]
pub struct Queue {
    share: TaskRange,
    stolen: TaskRange,
    /// Used in the first queue of a team.
    tally: CachePadded<Tally>,
    /// Used in the first queue of a tier: counts the jobs that call it, and the order to stop.
    posted: CachePadded<Counter>,
}

#[derive(Default)]
struct Tally {
    tasks: AtomicU32,
    unfinished: AtomicU32,
}

/// What a thread does with the tasks that it claims.
pub trait TaskRunner {
    /// The job stays the same from one call to the next, and its description is visible by the first.
    fn run(&mut self, task: u32);

    /// A hint to bring that description into this core's cache.
    fn fetch_job(&self) {}
}

#[derive(Default)]
pub struct Pool {
    stopping: CachePadded<AtomicBool>,
    /// Counts the tasks that workers have done.
    done: CachePadded<Counter>,
}

impl Pool {
    /// Runs a job as thread 0, among the threads that have these queues: the first few, or all. `delegated` is the
    /// leader's own tally for the pool, from 0.
    pub fn lead<R: TaskRunner>(
        &self,
        queues: &[impl AsRef<Queue>],
        tasks: u32,
        delegated: &mut u32,
        runner: &impl Fn() -> R,
    ) {
        let Some(threads) = NonZeroU64::new(queues.len() as u64) else { return };
        let end_of = |shares: usize| {
            ((u64::from(tasks) * threads.get().min(shares as u64) + threads.get() - 1) / threads) as u32
        };
        let mut first = 0;
        for (thread, Queue { share, tally, .. }) in queues.iter().map(AsRef::as_ref).enumerate() {
            if thread > 0 && thread % TEAM == 0 {
                let own = end_of(thread + TEAM) - first;
                tally.0.tasks.store(own, Relaxed);
                tally.0.unfinished.store(own, Relaxed);
            }
            let end = end_of(thread + 1);
            share.set(Tasks { first, end, team: thread / TEAM * TEAM });
            first = end;
        }
        post(queues);
        *delegated = delegated.wrapping_add(tasks);
        while let Some(finished) = run_stretch(queues, 0, runner()) {
            *delegated = delegated.wrapping_sub(finished);
            // Each queue that it would search next has to come from another core.
            if self.done.0.has_reached(*delegated) {
                return;
            }
        }
        // To yield here would be to wait out a neighbor's whole time slice, at every step.
        self.done.0.wait_for(*delegated, SpinPolicy { nanoseconds: SPIN_NANOSECONDS, yields: false });
    }

    /// A worker's main loop, until [`Pool::stop`].
    pub fn serve<R: TaskRunner>(&self, queues: &[impl AsRef<Queue>], thread: usize, runner: &impl Fn() -> R) {
        let Some(tier) = thread.checked_ilog2().and_then(|tier| queues.get(1 << tier)) else { return };
        let mut seen = 0;
        loop {
            seen = tier.as_ref().posted.0.wait_past(seen, SpinPolicy { nanoseconds: SPIN_NANOSECONDS, yields: true });
            if self.stopping.0.load(Relaxed) {
                return;
            }
            // The job's line then travels together with the queue's, and not after it.
            runner().fetch_job();
            queues.get(thread).into_iter().for_each(|own| own.as_ref().share.fetch());
            while let Some(finished) = run_stretch(queues, thread, runner()) {
                if finished > 0 {
                    self.done.0.add(finished);
                }
            }
        }
    }

    pub fn stop(&self, queues: &[impl AsRef<Queue>]) {
        self.stopping.0.store(true, Relaxed);
        post(queues);
    }

    /// # Safety
    /// Every worker has ended, and the pool is not used again.
    pub unsafe fn close(&self, queues: &[impl AsRef<Queue>]) {
        // SAFETY: the caller's promise.
        unsafe {
            queues.iter().for_each(|queue| queue.as_ref().posted.0.close());
            self.done.0.close();
        }
    }
}

/// Calls each tier that starts among the queues.
#[inline(never)]
fn post(queues: &[impl AsRef<Queue>]) {
    let mut tier = 1;
    while let Some(queue) = queues.get(tier) {
        queue.as_ref().posted.0.add(1);
        tier *= 2;
    }
}

/// Runs the thread's share, or else what one theft brings. `None` if it finds neither.
///
/// Returns how many tasks the leader is now to hear of. The job cannot end, nor another begin, between the first task
/// claimed and that report.
#[inline(never)]
fn run_stretch(queues: &[impl AsRef<Queue>], thread: usize, mut runner: impl TaskRunner) -> Option<u32> {
    let own = queues.get(thread)?.as_ref();
    let steal = || {
        let is_victim =
            |&(other, _): &(usize, _)| thread == 0 || (other ^ thread) & (other ^ thread).wrapping_sub(1) == 0;
        let mut victims = queues.iter().map(AsRef::as_ref).enumerate().filter(is_victim);
        let loot = victims.find_map(|(_, other)| other.share.claim(false).or_else(|| other.stolen.claim(false)))?;
        own.stolen.set(Tasks { first: loot.first + 1, ..loot });
        Some((loot, &own.stolen))
    };
    let (Tasks { first, team, .. }, source) = own.share.claim(true).map(|tasks| (tasks, &own.share)).or_else(steal)?;
    let (mut next, mut done) = (Some(first), 0);
    while let Some(task) = next {
        runner.run(task);
        (next, done) = (source.claim(true).map(|tasks| tasks.first), done + 1);
    }
    // The leader's own team reports to it directly.
    let Some(Tally { tasks, unfinished }) = queues.get(team).filter(|_| team > 0).map(|own| &own.as_ref().tally.0)
    else {
        return Some(done);
    };
    Some(if unfinished.fetch_sub(done, AcqRel) == done { tasks.load(Relaxed) } else { 0 })
}
