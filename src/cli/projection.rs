//! `bench --project-threads`: what more cores would give, from the time of each task alone.
//!
//! The plan for that many threads runs on this one, and each step is then replayed on simulated workers that share
//! out and steal its tasks as the runtime's do. They never wait for memory, or for what another core wrote.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::{Itertools, izip};
use serde::Serialize;
use tosa_aot::Error;
use tosa_aot::report::Step;

use crate::bench::Arguments;
use crate::profile;
use crate::results::{Percentiles, duration};
use crate::terminal::table;
use crate::workload::Workload;

/// From the leader's call to a worker's start, and again from the last task's end to the leader. The second figure is
/// added each time that the threads double.
const SIGNAL_NS: u64 = 300;
const SIGNAL_NS_PER_DOUBLING: u64 = 100;
const THEFT_NS: u64 = 200;
const LISTED_STEPS: usize = 8;

#[derive(Serialize)]
pub struct Projection {
    pub threads: u32,
    /// As measured, with the plan for one thread.
    pub one_thread_ns: u64,
    pub projected_ns: u64,
    /// Those that ran, with the greatest loss first.
    pub steps: Vec<ProjectedStep>,
}

#[derive(Serialize)]
pub struct ProjectedStep {
    /// Its place in the plan for that many threads.
    pub index: usize,
    #[serde(flatten)]
    pub step: Step,
    pub alone_ns: u64,
    pub projected_ns: u64,
    /// What it takes beyond an even share of its work.
    pub lost_ns: u64,
}

impl Projection {
    pub fn measure(workload: &Workload, threads: u32, arguments: &Arguments) -> Result<Self, Error> {
        let (mut latencies, mut samples, mut passes) = (Vec::new(), [Vec::new(), Vec::new()], Vec::new());
        let mut plan: Vec<Step> = Vec::new();
        workload.with_runner_on(1, |alone| {
            workload.with_runner_on(threads, |many| {
                passes = many.count_passes()?;
                arguments.repeat(|| {
                    // Each call leaves the caches cold for the other context, so only a second one counts.
                    latencies.push(alone.time().and_then(|_| alone.time())?);
                    plan = many.time_tasks(false)?.iter().map(|own| own.step.clone()).collect();
                    for (samples, are_cold) in izip!(&mut samples, [false, true]) {
                        samples.push(many.time_tasks(are_cold)?.into_iter().map(|own| own.nanoseconds).collect_vec());
                    }
                    Ok(samples[0][0].iter().map(Vec::len).sum())
                })
            })
        })?;
        let project = |(index, passes): (usize, u64)| {
            let step = plan[index].clone();
            let [warm, cold] = samples.each_ref().map(|calls| median_pass(calls, index, passes));
            let alone_ns = passes * warm.iter().sum::<u64>();
            let projected_ns = passes * replay(&warm, &cold, threads.min(step.max_threads) as usize);
            let lost_ns = projected_ns.saturating_sub(alone_ns / u64::from(threads));
            ProjectedStep { index, step, alone_ns, projected_ns, lost_ns }
        };
        let steps = passes.into_iter().enumerate().filter(|&(_, passes)| passes > 0).map(project);
        let steps = steps.sorted_by_key(|step| Reverse(step.lost_ns)).collect_vec();
        let projected_ns = steps.iter().map(|step| step.projected_ns).sum();
        Ok(Self { threads, one_thread_ns: Percentiles::of(latencies).median_ns, projected_ns, steps })
    }

    /// A function with no steps gains nothing.
    pub fn speedup(&self) -> f64 {
        if self.projected_ns == 0 { 1.0 } else { self.one_thread_ns as f64 / self.projected_ns as f64 }
    }

    pub fn describe(&self) -> String {
        let rows = self.steps.iter().take(LISTED_STEPS).map(|own| {
            let [alone, projected, lost] =
                [own.alone_ns, own.projected_ns, own.lost_ns].map(|time| format!("{:.2}", time as f64 / 1e3));
            let (tasks, threads) = (own.step.tasks.to_string(), own.step.max_threads.min(self.threads).to_string());
            let (shapes, source) = (profile::shapes(&own.step), profile::source(&own.step));
            [own.index.to_string(), alone, projected, lost, tasks, threads, shapes, source]
        });
        let heading = ["step", "alone µs", "projected µs", "lost µs", "tasks", "threads", "shapes", "layer"];
        format!(
            "\n{}\nprojection, not a measurement: {} on {} threads, {:.2} times as fast as the {} of one\n",
            table(heading, 6, rows),
            duration(self.projected_ns),
            self.threads,
            self.speedup(),
            duration(self.one_thread_ns)
        )
    }
}

/// The time of each task of a step, in one pass through it. `calls` have the times of each step's tasks.
fn median_pass(calls: &[Vec<Vec<u64>>], step: usize, passes: u64) -> Vec<u64> {
    let median = |task| Percentiles::of(calls.iter().map(|call| call[step][task]).collect()).median_ns;
    // Where sizes vary, a call leaves the last tasks out.
    let tasks = calls[0][step].iter().rposition(|&time| time > 0).map_or(0, |last| last + 1);
    (0..tasks).map(|task| median(task) / passes).collect()
}

struct Worker {
    clock: u64,
    tasks: Range<usize>,
    warm_for: Option<usize>,
    has_ended: bool,
}

/// The time of a step. A task takes its `cold` time unless its thread has just run the one before it.
fn replay(warm: &[u64], cold: &[u64], threads: usize) -> u64 {
    let (tasks, threads) = (warm.len().min(cold.len()), threads.min(warm.len()));
    if threads <= 1 {
        return warm.iter().sum();
    }
    let signal = SIGNAL_NS + SIGNAL_NS_PER_DOUBLING * u64::from(threads.ilog2() - 1);
    let worker = |thread: usize| Worker {
        clock: if thread == 0 { 0 } else { signal },
        tasks: (tasks * thread).div_ceil(threads)..(tasks * (thread + 1)).div_ceil(threads),
        warm_for: None,
        has_ended: false,
    };
    let mut workers = (0..threads).map(worker).collect_vec();
    while let Some(thread) = (0..threads).filter(|&own| !workers[own].has_ended).min_by_key(|&own| workers[own].clock) {
        let is_victim = |&other: &usize| thread == 0 || (other ^ thread).is_power_of_two();
        if workers[thread].tasks.is_empty()
            && let Some(victim) = (0..threads).filter(is_victim).find(|&other| !workers[other].tasks.is_empty())
        {
            let Range { start, end } = workers[victim].tasks;
            workers[victim].tasks.end = start.midpoint(end);
            workers[thread].tasks = start.midpoint(end)..end;
            workers[thread].clock += THEFT_NS;
        }
        let own = &mut workers[thread];
        match own.tasks.next() {
            Some(task) if own.warm_for.replace(task + 1) == Some(task) => own.clock += warm[task],
            Some(task) => own.clock += cold[task],
            None => own.has_ended = true,
        }
    }
    workers.iter().map(|worker| worker.clock).max().unwrap_or(0) + signal
}
