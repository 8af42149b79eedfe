//! Estimates the time of a group from its arithmetic and from the bytes that must come through the caches.

use std::ops::Range;

use itertools::Itertools;
use tosa_aot_ir::linalg::ValueId;
use tosa_aot_machine::Target;

use super::cut::Cut;
use super::task::{Piece, Task};
use super::uses::Uses;
use crate::nest::extents;
use crate::schedule::{Scheduled, ceil_div};

/// The number of threads is chosen at run time. These are the counts that a cut must suit, and how much each matters.
const THREADS: [(i64, f64); 5] = [(1, 0.45), (2, 0.42), (4, 0.09), (8, 0.03), (16, 0.01)];

const CALL_CYCLES: f64 = 40.0;
const TASK_CYCLES: f64 = 60.0;
const BARRIER_CYCLES: f64 = 2500.0;
/// Cores differ in speed from moment to moment, so the last task to end keeps the others waiting for a part of it.
const STRAGGLING: f64 = 0.04;

/// The share of a fetch that is waited for, where a task reads again what the one before it did.
const REFETCHING: f64 = 0.6;

/// Cycles for each byte from the second-level cache, the third, memory and another core, beyond what is hidden.
const NEAR: f64 = 1.0 / 128.0;
const FAR: f64 = 1.0 / 24.0;
const MEMORY: f64 = 1.0 / 3.0;
const FOREIGN: f64 = 1.0 / 20.0;

/// Cycles for each byte that is moved within a thread's scratch.
const SLIDING: f64 = 1.0 / 32.0;
/// How often a thread starts from nothing: at its own share, and when it steals.
const COLD_STARTS: f64 = 1.5;

pub fn sliding_cycles(bytes: &Range<i64>) -> f64 {
    CALL_CYCLES + (bytes.end - bytes.start) as f64 * SLIDING
}

/// Of a task's kernels and slides.
pub fn task_cycles(function: &Scheduled, task: &Task) -> f64 {
    let slides = task.carried.iter().map(|(_, bytes)| sliding_cycles(bytes));
    TASK_CYCLES + task.pieces.iter().map(|piece| piece_cycles(function, piece)).chain(slides).sum::<f64>()
}

fn piece_cycles(function: &Scheduled, piece: &Piece) -> f64 {
    CALL_CYCLES + piece.stage(function).cycles(&extents(&piece.tile))
}

/// A task that takes over what it can from the one before it, which stands alone.
pub struct Sample {
    pub before: Option<Task>,
    pub task: Task,
}

impl Sample {
    pub fn prepend(&mut self, uses: &Uses, stage: usize) -> bool {
        self.before.as_mut().is_none_or(|before| before.prepend(uses, stage, None))
            && self.task.prepend(uses, stage, self.before.as_ref())
    }
}

#[derive(Clone, Copy)]
pub struct Score {
    pub cycles: f64,
    /// The part of them that is [`task_cycles`].
    pub arithmetic: f64,
    pub parallel: bool,
}

/// Follows two sample tasks as they take in stages.
pub struct Estimate<'a> {
    function: &'a Scheduled,
    target: &'a Target,
    tasks: i64,
    remainders: i64,
    /// How many pieces are counted of the middle task, the last one, and one that starts from nothing.
    counted: [usize; 3],
    computing: [f64; 3],
    /// Of the same three, with their slides.
    cycles: [f64; 3],
    /// What the stages would take if nothing were computed twice.
    ideal: f64,
    /// The bytes of each value that the first sample touches, and in how many pieces.
    touched: Vec<(ValueId, f64, f64)>,
    /// The most bytes, constants aside, that one piece touches.
    peak: f64,
}

impl<'a> Estimate<'a> {
    pub fn new(function: &'a Scheduled, cut: &Cut, target: &'a Target) -> Self {
        let (tasks, remainders) = (cut.tasks(), cut.remainders());
        let cycles = [TASK_CYCLES; 3];
        Self {
            function,
            target,
            tasks,
            remainders,
            counted: [0; 3],
            computing: cycles,
            cycles,
            ideal: 0.0,
            touched: Vec::new(),
            peak: 0.0,
        }
    }

    pub fn update(&mut self, [middle, last]: &[Sample; 2]) -> Score {
        let samples = [&middle.task, &last.task, middle.before.as_ref().unwrap_or(&middle.task)];
        for (number, task) in samples.iter().enumerate() {
            for piece in &task.pieces[self.counted[number]..] {
                self.computing[number] += piece_cycles(self.function, piece);
                if number == 0 {
                    self.touch(piece);
                }
            }
            self.counted[number] = task.pieces.len();
            let slides = task.carried.iter().map(|(_, bytes)| sliding_cycles(bytes));
            self.cycles[number] = self.computing[number] + slides.sum::<f64>();
        }
        let score = |parallel: bool| {
            let time = |threads| self.time(if parallel { threads } else { 1 }, samples[0]);
            Score {
                cycles: THREADS.iter().map(|&(threads, weight)| weight * threads as f64 * time(threads)).sum(),
                arithmetic: self.arithmetic(),
                parallel,
            }
        };
        let parallel = self.tasks > 1 && self.time(2, samples[0]) < self.time(1, samples[0]);
        score(parallel)
    }

    /// Whether so much is computed twice that no longer group can win.
    pub fn is_wasteful(&self) -> bool {
        self.arithmetic() > 2.0 * self.ideal + 4.0 * TASK_CYCLES * self.tasks as f64
    }

    fn arithmetic(&self) -> f64 {
        (self.tasks - self.remainders) as f64 * self.cycles[0]
            + self.remainders as f64 * (self.cycles[1] + self.warming())
    }

    /// What a task takes more when it starts from nothing.
    fn warming(&self) -> f64 {
        (self.cycles[2] - self.cycles[0]).max(0.0)
    }

    fn touch(&mut self, piece: &Piece) {
        let stage = piece.stage(self.function);
        self.ideal += stage.cycles(&extents(&stage.nest.whole()));
        let mut variable = 0.0;
        for (value, references) in stage
            .nest
            .references
            .iter()
            .into_group_map_by(|reference| reference.value)
            .into_iter()
            .sorted_by_key(|(value, _)| *value)
        {
            let (starts, ends): (Vec<i64>, Vec<i64>) =
                references.iter().map(|own| own.span(&piece.tile)).map(|span| (span.start, span.end)).unzip();
            let hull = ends.into_iter().max().unwrap_or(0) - starts.into_iter().min().unwrap_or(0);
            let bytes = references.iter().map(|own| own.footprint(&piece.tile)).sum::<i64>().min(hull) as f64;
            variable += if self.is_constant(value) { 0.0 } else { bytes };
            match self.touched.iter_mut().find(|(own, ..)| *own == value) {
                Some((_, most, times)) => (*most, *times) = (most.max(bytes), *times + 1.0),
                None => self.touched.push((value, bytes, 1.0)),
            }
        }
        self.peak = self.peak.max(variable);
    }

    fn is_constant(&self, value: ValueId) -> bool {
        self.function.values[value].as_constant().is_some()
    }

    fn time(&self, threads: i64, sample: &Task) -> f64 {
        let (l1, l2) = (self.target.l1_bytes as f64, self.target.l2_bytes as f64);
        let rounds = ceil_div(self.tasks, threads) as f64;
        let is_scratch = |value: ValueId| sample.window(value).is_some();
        let shared: f64 =
            self.touched.iter().filter(|(value, ..)| !is_scratch(*value)).map(|(_, bytes, _)| bytes).sum();
        let kept = sample.carried.iter().filter_map(|(value, _)| sample.window(*value));
        let kept: i64 = kept.map(|window| window.end - window.start).sum();
        let scratch = if sample.windows.is_empty() { 0.0 } else { self.peak.max(kept as f64) };
        // The share of what a task leaves in the cache that the next one no longer finds there.
        let evicted = ramp(shared + scratch, 0.6 * l2, 1.2 * l2);

        let traffic = |&(value, bytes, times): &(ValueId, f64, f64)| {
            if is_scratch(value) {
                let rate = NEAR * ramp(scratch, 0.7 * l1, 1.5 * l1) + FAR * ramp(scratch, 0.4 * l2, 1.1 * l2);
                return rounds * bytes * times * rate;
            }
            let size = self.function.bytes(value) as f64;
            let fresh = size.min(rounds * bytes);
            let rate = match self.is_constant(value) {
                true => FAR,
                false => {
                    NEAR + FAR * ramp(size / threads as f64, 0.2 * l2, 0.8 * l2)
                        + MEMORY * ramp(size, 2.0 * l2, 16.0 * l2)
                }
            };
            let foreign = if self.is_constant(value) { 0.0 } else { (fresh - size / threads as f64).max(0.0) };
            fresh * rate + foreign * FOREIGN + (rounds * bytes - fresh) * FAR * evicted * REFETCHING
        };
        let traffic: f64 = self.touched.iter().map(traffic).sum();
        if threads == 1 {
            return self.arithmetic() + traffic;
        }
        let mean = self.arithmetic() / self.tasks as f64;
        let longest = if self.remainders == 1 && self.tasks % threads == 1 {
            (rounds - 1.0) * self.cycles[0] + self.cycles[1]
        } else {
            rounds * if self.remainders == 1 { self.cycles[0] } else { mean }
        };
        longest.max(self.cycles[0])
            + COLD_STARTS * self.warming()
            + STRAGGLING * self.cycles[0]
            + traffic
            + BARRIER_CYCLES
    }
}

/// From 0 at `low` to 1 at `high`.
fn ramp(x: f64, low: f64, high: f64) -> f64 {
    ((x - low) / (high - low)).clamp(0.0, 1.0)
}
