//! Estimates the time of a group from its arithmetic and from the bytes that must come through the caches.

use std::ops::Range;

use itertools::Itertools;
use tosa_aot_ir::linalg::{DimId, ValueId};
use tosa_aot_machine::{CostModel, Target};

use super::cut::Cut;
use super::flow::Flow;
use super::task::{Piece, Samples, Task};
use super::threads::{COUNTS, PerCount};
use crate::layout::Layout;
use crate::nest::{Extents, Reference, Tile, hull};
use crate::schedule::{Scheduled, Stage, StageId};

/// More threads must take at most this share of the time.
const WORTH_MORE_THREADS: f64 = 0.99;

pub fn slide_cycles(bytes: &Range<i64>, costs: &CostModel) -> f64 {
    costs.tasks.call_cycles + (bytes.end - bytes.start) as f64 * costs.memory.slide_cycles_per_byte
}

/// Of a task's kernels and slides, if all that they touch is in cache.
pub fn task_cycles(function: &Scheduled, task: &Task, costs: &CostModel) -> f64 {
    Tally::new(costs, 0).update(function, task, costs)
}

#[derive(Clone, Copy)]
pub struct Score {
    /// From the start of the step to its end, in a context of each number of threads.
    pub cycles: PerCount,
    /// How many of those it takes at most. More would not be faster.
    pub most_threads: u32,
    /// What [`task_cycles`] should come to for all the tasks, even those that a likely call leaves out.
    pub task_cycles: f64,
    /// What each of those cycles adds to the score.
    pub task_weight: f64,
}

/// Follows the samples of a cut as they take in stages, in each likely case with its weight.
pub struct Estimates<'a>(Vec<(Estimate<'a>, f64)>);

struct Estimate<'a> {
    flow: &'a Flow<'a>,
    target: &'a Target,
    case: usize,
    /// Where their number varies, these are fractions: the work, in whole tiles.
    tasks: f64,
    remainders: f64,
    are_tasks_fixed: bool,
    /// The same two numbers, for the largest call.
    all_tasks: [f64; 2],
    typical: Tally,
    remainder: Tally,
    /// A typical task that starts with empty scratch.
    cold: Tally,
    /// What the stages would take if nothing were computed twice.
    ideal_cycles: f64,
    /// By the typical task.
    touched: Vec<Touched>,
    /// The most bytes, constants aside, that one piece of it touches.
    peak_bytes: f64,
    /// What the typical task waits for its scratch.
    scratch_cycles: f64,
    /// The share of what one task leaves in cache that is gone when the next wants it again.
    evicted: f64,
}

/// The cycles of a task that grows, without pricing any piece twice.
#[derive(Clone, Copy)]
struct Tally {
    case: usize,
    pieces: usize,
    without_slides: f64,
    cycles: f64,
}

struct Touched {
    value: ValueId,
    /// The bytes of all of it that the call uses.
    size: f64,
    /// The most that one piece touches.
    bytes: f64,
    pieces: f64,
    /// The stage that touched it last, or the one that ends that stage's chain.
    turn: StageId,
    /// If it exists only in slices, the bytes of all the windows of one.
    slice_bytes: Option<f64>,
    /// What a piece stores of each row, if it waits at the start of each. Otherwise infinity.
    run_bytes: f64,
    is_scratch: bool,
}

impl Tally {
    fn new(costs: &CostModel, case: usize) -> Self {
        Self { case, pieces: 0, without_slides: costs.tasks.task_cycles, cycles: costs.tasks.task_cycles }
    }

    fn update(&mut self, function: &Scheduled, task: &Task, costs: &CostModel) -> f64 {
        for piece in &task.pieces[self.pieces..] {
            self.without_slides +=
                costs.tasks.call_cycles + piece.stage(function).likely_cycles(&piece.tile, self.case);
        }
        self.pieces = task.pieces.len();
        self.cycles =
            self.without_slides + task.carried.iter().map(|(_, bytes)| slide_cycles(bytes, costs)).sum::<f64>();
        self.cycles
    }
}

impl<'a> Estimates<'a> {
    pub fn new(flow: &'a Flow, last: StageId, cut: &Cut, target: &'a Target) -> Self {
        let estimate = |(case, &weight)| (Estimate::new(flow, &flow.function.stages[last], cut, case, target), weight);
        Self(flow.case_weights(last).iter().enumerate().map(estimate).collect())
    }

    pub fn update(&mut self, samples: &Samples) -> Score {
        self.0.iter_mut().for_each(|(estimate, _)| estimate.update(samples));
        let (largest, _) = &self.0[0];
        let mean = |cycles: &dyn Fn(&Estimate) -> f64| self.0.iter().map(|(own, weight)| weight * cycles(own)).sum();
        let serial_cycles: f64 = mean(&|own| own.total_task_cycles() + own.traffic_cycles(1));
        let (mut cycles, mut most_threads) = ([serial_cycles; COUNTS.len()], 1);
        for (position, (fewer, threads)) in (1..).zip(COUNTS.into_iter().tuple_windows()) {
            // A context with two threads takes both for every step that is shared.
            if largest.all_tasks[0] <= fewer as f64 || (fewer > 1 && most_threads == 1) {
                break;
            }
            let own = mean(&|own| own.parallel_cycles(threads));
            if own < cycles[position] * if fewer > 1 { WORTH_MORE_THREADS } else { 1.0 } {
                cycles[position..].fill(own);
                // A context may have any number below the next count.
                most_threads = COUNTS.get(position + 1).map_or(u32::MAX, |&next| next as u32 - 1);
            }
        }
        let task_cycles = largest.cycles_of(largest.all_tasks);
        let task_weight = mean(&|own| own.total_task_cycles()) / task_cycles;
        Score { cycles, most_threads, task_cycles, task_weight }
    }

    /// Whether so much is computed twice that no longer group can win.
    pub fn is_wasteful(&self) -> bool {
        let (own, _) = &self.0[0];
        own.total_task_cycles() > 2.0 * own.ideal_cycles + 4.0 * own.target.costs.tasks.task_cycles * own.tasks
    }
}

impl<'a> Estimate<'a> {
    fn new(flow: &'a Flow, last: &Stage, cut: &Cut, case: usize, target: &'a Target) -> Self {
        let (empty, likely) = (Tally::new(target.costs, case), cut.likely_tasks(last, case));
        let all_tasks = [cut.tasks() as f64, cut.remainders() as f64];
        let [tasks, remainders] = likely.unwrap_or(all_tasks);
        Self {
            flow,
            target,
            case,
            tasks,
            remainders,
            are_tasks_fixed: likely.is_none(),
            all_tasks,
            typical: empty,
            remainder: empty,
            cold: empty,
            ideal_cycles: 0.0,
            touched: Vec::new(),
            peak_bytes: 0.0,
            scratch_cycles: 0.0,
            evicted: 0.0,
        }
    }

    fn update(&mut self, samples: &Samples) {
        let (function, costs, typical) = (self.flow.function, self.target.costs, &samples.typical.task);
        typical.pieces[self.typical.pieces..].iter().for_each(|piece| self.touch(piece, typical.pieces[0].stage));
        self.typical.update(function, typical, costs);
        self.remainder.update(function, &samples.remainder.task, costs);
        self.cold.update(function, samples.typical.before.as_ref().unwrap_or(typical), costs);
        self.price_scratch(typical);
    }

    /// On one thread, which starts cold after each remainder.
    fn total_task_cycles(&self) -> f64 {
        if !self.are_tasks_fixed {
            return self.tasks * self.typical.cycles + self.remainders * self.cold_start_cycles();
        }
        self.cycles_of(self.all_tasks)
    }

    fn cycles_of(&self, [tasks, remainders]: [f64; 2]) -> f64 {
        (tasks - remainders) * self.typical.cycles + remainders * (self.remainder.cycles + self.cold_start_cycles())
    }

    /// The tasks that the busiest thread runs. Where their number varies, a last one is short but fetches as much.
    fn rounds(&self, threads: i64) -> f64 {
        match self.are_tasks_fixed {
            true => (self.tasks / threads as f64).ceil(),
            false => {
                ((self.tasks + (self.tasks - self.remainders).min(self.remainders) / 2.0) / threads as f64).max(1.0)
            }
        }
    }

    /// What a task takes more when it starts with empty scratch.
    fn cold_start_cycles(&self) -> f64 {
        (self.cold.cycles - self.typical.cycles).max(0.0)
    }

    /// From the start of the step to the end of its last task.
    fn parallel_cycles(&self, threads: i64) -> f64 {
        let (costs, typical) = (&self.target.costs.tasks, self.typical.cycles);
        let (rounds, doublings) = (self.rounds(threads), (threads as f64).log2());
        let busiest = match self.remainders as i64 {
            // Nothing is known of the last round, in which the other threads idle for half a task on average.
            _ if !self.are_tasks_fixed => {
                self.total_task_cycles() / threads as f64 + typical / 2.0 * (1.0 - 1.0 / threads as f64)
            }
            // The short task has the last round to itself.
            1 if self.tasks as i64 % threads == 1 => (rounds - 1.0) * typical + self.remainder.cycles,
            1 => rounds * typical,
            _ => rounds * (self.total_task_cycles() / self.tasks),
        };
        busiest.max(typical)
            + costs.cold_starts_per_thread * self.cold_start_cycles()
            + costs.straggler_share * typical * doublings
            + self.traffic_cycles(threads)
            + costs.barrier_cycles
            + costs.barrier_cycles_per_doubling * (doublings - 1.0)
    }

    /// What one thread waits for memory.
    fn traffic_cycles(&self, threads: i64) -> f64 {
        let (rounds, whole) = (self.rounds(threads), self.touched.iter().filter(|touched| !touched.is_scratch));
        let whole = whole.map(|touched| self.tensor_cycles(touched, rounds * touched.bytes, threads));
        rounds * self.scratch_cycles + whole.sum::<f64>()
    }

    /// Finds the part of the traffic that is the same for any number of threads.
    fn price_scratch(&mut self, sample: &Task) {
        let (memory, l1, l2) = (&self.target.costs.memory, self.target.l1_bytes, self.target.l2_bytes);
        self.touched.iter_mut().for_each(|touched| touched.is_scratch = sample.window(touched.value).is_some());
        let shared: f64 = self.touched.iter().filter(|touched| !touched.is_scratch).map(|touched| touched.bytes).sum();
        let sliding = sample.carried.iter().filter_map(|&(value, _)| Some((value, sample.window(value)?)));
        let sliding: f64 = sliding.map(|(value, window)| self.used_bytes(value, window)).sum();
        let scratch = if sample.windows.is_empty() { 0.0 } else { self.peak_bytes.max(sliding) };

        let scratch_cycles_per_byte = |touched: &Touched| {
            let scratch = touched.slice_bytes.unwrap_or(scratch);
            memory.l2_cycles_per_byte * memory.scratch_leaves_l1.missed_share(scratch, l1)
                + memory.l3_cycles_per_byte * memory.scratch_leaves_l2.missed_share(scratch, l2)
                + memory.dram_cycles_per_byte * memory.scratch_leaves_l3.missed_share(scratch, l2)
        };
        let windows = self.touched.iter().filter(|touched| touched.is_scratch);
        self.scratch_cycles = windows.map(|own| own.bytes * own.pieces * scratch_cycles_per_byte(own)).sum();
        self.evicted = memory.task_evicts_l2.missed_share(shared + scratch, l2);
    }

    /// Of a window. Rows that vary fill only a part of it.
    fn used_bytes(&self, value: ValueId, window: &Range<i64>) -> f64 {
        let varies = self.flow.function.layouts[value].as_ref().is_some_and(Layout::varies);
        let touched = self.touched.iter().find(|touched| varies && touched.value == value);
        touched.map_or(f64::INFINITY, |touched| touched.bytes).min((window.end - window.start) as f64)
    }

    /// For a value that exists whole, of which one thread's tasks touch `bytes` together.
    fn tensor_cycles(&self, &Touched { value, size, run_bytes, .. }: &Touched, bytes: f64, threads: i64) -> f64 {
        let (memory, l2) = (&self.target.costs.memory, self.target.l2_bytes);
        let (first_touches, own_part) = (size.min(bytes), size / threads as f64);
        let refetches = (bytes - first_touches) * memory.l3_cycles_per_byte * self.evicted * memory.refetch_share;
        if self.flow.function.values[value].is_constant() {
            return first_touches * memory.l3_cycles_per_byte * self.flow.evicted_weights + refetches;
        }
        let l3_cycles_per_byte = memory.l3_cycles_per_byte * (1.0 + memory.run_start_bytes / run_bytes);
        let cycles_per_byte = memory.l2_cycles_per_byte
            + l3_cycles_per_byte * memory.tensor_leaves_l2.missed_share(own_part, l2)
            + memory.dram_cycles_per_byte * memory.tensor_leaves_l3.missed_share(size, l2);
        let from_other_cores = (first_touches - own_part).max(0.0);
        first_touches * cycles_per_byte + from_other_cores * memory.other_core_cycles_per_byte + refetches
    }

    /// `last` ends the group.
    fn touch(&mut self, piece: &Piece, last: StageId) {
        let stage = piece.stage(self.flow.function);
        let whole = stage.likely_extents(&stage.nest.whole(), self.case);
        let extents = stage.likely_extents(&piece.tile, self.case);
        let tile: Tile = piece.tile.iter().map(|(dim, range)| range.start..range.start + extents[dim]).collect();
        self.ideal_cycles += stage.cycles(&whole);
        let chain = self.flow.chain(piece.stage).filter(|chain| *chain.stages.end() <= last);
        let mut variable_bytes = 0.0;
        let usual = stage.nest.references.values().filter(|reference| stage.nest.is_usual(reference));
        let sorted = usual.sorted_by_key(|reference| reference.base).collect_vec();
        for references in sorted.chunk_by(|a, b| a.base == b.base) {
            let value = references[0].base;
            let span = references.iter().map(|own| own.span(&tile)).reduce(|a, b| hull(&a, &b)).expect("one");
            let apart: i64 = references.iter().map(|own| own.touched_bytes(&tile)).sum();
            // A displacement may take each point to an element of its own.
            let displaced = references.iter().find(|own| own.is_displaced).map(|own| {
                let points: f64 = extents.values().map(|&extent| extent as f64).product();
                (points * own.element_bytes as f64).min(self.flow.function.padded_bytes(value) as f64)
            });
            let bytes = displaced.unwrap_or(apart.min(span.end - span.start) as f64);
            let slice_bytes = self.flow.slices(value, piece.stage, last).map(|chain| chain.bytes as f64);
            if !self.flow.function.values[value].is_constant() {
                variable_bytes += if slice_bytes.is_some() { 0.0 } else { bytes };
            }
            let turn = chain.filter(|_| slice_bytes.is_none()).map_or(piece.stage, |chain| *chain.stages.end());
            match self.touched.iter_mut().find(|touched| touched.value == value) {
                Some(touched) => {
                    // A slice of an operand is still in cache for the next stage of its chain.
                    let is_cached = chain.is_some() && touched.turn == turn;
                    touched.pieces += f64::from(!is_cached);
                    (touched.bytes, touched.turn) = (touched.bytes.max(bytes), turn);
                }
                None => {
                    let is_used = |dim: DimId| displaced.is_some() || references[0].uses(dim);
                    let used = stage.nest.dims.iter().filter(|&(id, dim)| dim.varies() && is_used(id));
                    let share: f64 = used.map(|(id, dim)| whole[id] as f64 / dim.extent as f64).product();
                    let size = self.flow.function.padded_bytes(value) as f64 * share;
                    let is_far = references[0].is_stored && size > 2.0 * self.target.l2_bytes as f64;
                    let has_gaps = bytes < (span.end - span.start) as f64;
                    let hiding_cycles = bytes * self.target.costs.memory.run_hiding_cycles_per_byte;
                    let run_bytes = match is_far && has_gaps && stage.cycles(&extents) < hiding_cycles {
                        true => run_bytes(references[0], &extents, &whole),
                        false => f64::INFINITY,
                    };
                    self.touched.push(Touched {
                        value,
                        size,
                        bytes,
                        pieces: 1.0,
                        turn,
                        slice_bytes,
                        run_bytes,
                        is_scratch: false,
                    });
                }
            }
        }
        self.peak_bytes = self.peak_bytes.max(variable_bytes);
    }
}

/// What a tile of `extents` takes of each row of a reference, or infinity if it takes them `whole`.
fn run_bytes(reference: &Reference, extents: &Extents, whole: &Extents) -> f64 {
    let cut = extents.keys().find(|&dim| reference.stride(dim) == 1 && extents[dim] < whole[dim]);
    cut.map_or(f64::INFINITY, |dim| (extents[dim] * reference.element_bytes) as f64)
}
