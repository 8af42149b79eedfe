//! The interface of `native.rs` in loom, which tries a test in each order that threads and the memory model allow.

use loom::sync::atomic::Ordering::Relaxed;
pub use loom::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use loom::sync::{Condvar, Mutex};

use crate::counter::SpinPolicy;

/// Loom runs few threads.
pub const TEAM: usize = 2;

/// As macOS has them.
#[derive(Default)]
pub struct Sleepers {
    lock: Mutex<()>,
    condition: Condvar,
}

impl Sleepers {
    pub fn sleep_while(&self, word: &AtomicU32, value: u32) {
        let guard = self.lock.lock().unwrap();
        if word.load(Relaxed) == value {
            drop(self.condition.wait(guard));
        }
    }

    pub fn wake_all(&self, _: &AtomicU32) {
        let _guard = self.lock.lock().unwrap();
        self.condition.notify_all();
    }

    pub unsafe fn close(&self) {}
}

pub fn spin_until(_: SpinPolicy, mut is_ready: impl FnMut() -> bool) -> bool {
    is_ready()
}

mod tests {
    use std::sync::Arc;

    use loom::cell::Cell;

    use crate::pool::{Pool, Queue, TaskRunner};

    /// Loom reports any access to a cell that is not ordered with a write to it.
    struct Shared {
        pool: Pool,
        queues: Vec<Queue>,
        job: Cell<u32>,
        sums: Vec<Cell<u32>>,
    }

    impl AsRef<Queue> for Queue {
        fn as_ref(&self) -> &Queue {
            self
        }
    }

    impl TaskRunner for &Shared {
        fn run(&mut self, task: u32) {
            let sum = &self.sums[task as usize];
            sum.set(sum.get() + self.job.get());
        }
    }

    /// Each task of each job runs once, sees its job, and is seen by the leader. No thread sleeps forever.
    /// There is a job for each of `widths`, which that many threads are called to.
    fn check(threads: usize, widths: &'static [usize], tasks: u32, preemptions: usize) {
        let mut model = loom::model::Builder::new();
        model.preemption_bound = Some(preemptions);
        model.check(move || {
            #[allow(clippy::arc_with_non_send_sync, reason = "loom's threads take turns on one real thread")]
            let shared = Arc::new(Shared {
                pool: Pool::default(),
                queues: (0..threads).map(|_| Queue::default()).collect(),
                job: Cell::new(0),
                sums: (0..tasks).map(|_| Cell::new(0)).collect(),
            });
            let spawn = |thread| {
                let shared = shared.clone();
                loom::thread::spawn(move || shared.pool.serve(&shared.queues, thread, &|| &*shared))
            };
            let workers: Vec<_> = (1..threads).map(spawn).collect();
            let mut delegated = 0;
            for (job, &width) in (1..).zip(widths) {
                shared.job.set(job);
                shared.pool.lead(&shared.queues[..width], tasks, &mut delegated, &|| &*shared);
                assert!(shared.sums.iter().all(|sum| sum.replace(0) == job));
            }
            shared.pool.stop(&shared.queues);
            workers.into_iter().for_each(|worker| worker.join().unwrap());
        });
    }

    #[test]
    fn a_worker_may_lag_a_job_behind() {
        check(2, &[2, 2], 3, 2);
    }

    #[test]
    fn stolen_tasks_are_stolen_again() {
        check(2, &[2], 6, 3);
    }

    #[test]
    fn a_team_reports_once() {
        check(3, &[3], 6, 1);
    }

    /// With a preemption, four threads have too many orders to try.
    #[test]
    fn a_tier_sleeps_on_one_word() {
        check(4, &[4], 4, 0);
    }

    #[test]
    fn a_job_may_leave_a_tier_out() {
        check(3, &[2, 3], 2, 1);
    }
}
