//! A run of stages with all its tasks.

use std::ops::{Deref, RangeInclusive};

use cranelift_entity::entity_impl;
use itertools::{Either, Itertools};
use rustc_hash::FxHashSet;
use tosa_aot_ir::linalg::ValueId;
use tosa_aot_ir_cpu::program::Side;
use tosa_aot_lowering::memory::Aliases;

use super::borders;
use super::cost::{Score, task_cycles};
use super::cut::Cut;
use super::flow::Flow;
use super::task::{Piece, Task};
use crate::schedule::{Scheduled, StageId};

/// A group's number, in the written order of its function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GroupId(u32);
entity_impl!(GroupId, "g");

pub struct Group {
    pub first: StageId,
    pub last: StageId,
    pub(super) cut: Cut,
    /// The *cold* form of each task, which needs nothing in scratch. A stage alone keeps only its first task,
    /// unless others write borders: they have no windows, and [`Self::all_tasks`] makes them from the cut.
    pub tasks: Vec<Task>,
    /// For each task, a cheaper *warm* form that works in the same windows, for a thread that has just run the one
    /// before.
    pub warm_tasks: Vec<Option<Task>>,
    /// The runs of stages that take turns, a slice at a time.
    pub(super) sliced: Vec<RangeInclusive<StageId>>,
    pub score: Score,
    /// What [tuning](super::tuning) knows it by.
    pub key: u64,
    /// Among its windows.
    pub aliases: Aliases,
    /// Whether it is a copy between two values that have come to share their memory. It then makes no step.
    pub is_elided: bool,
}

impl Group {
    /// `None` if some task cannot do what the samples could.
    pub(super) fn build(flow: &Flow, first: StageId, last: StageId, cut: &Cut, score: Score, key: u64) -> Option<Self> {
        let task = |tile, before: Option<&Task>| {
            let mut earlier = first.up_to(last).rev().skip(1);
            earlier.try_fold(Task::new(flow, last, tile), |task, stage| task.prepend(flow, stage, before)).ok()
        };
        let borders = borders::shared_out(flow, first, last, cut);
        let kept = if first == last && borders.iter().all(|&(task, _)| task == 0) { 1 } else { cut.tasks() as usize };
        let mut tasks = Vec::with_capacity(kept);
        for tile in cut.tiles().take(kept) {
            tasks.push(task(tile, None)?);
        }
        if !tasks.iter().tuple_windows().all(|(before, after)| before.exports_precede(after)) {
            return None;
        }

        let mut warm_tasks: Vec<Option<Task>> = vec![None];
        for (tile, (before, cold)) in cut.tiles().skip(1).zip(tasks.iter().tuple_windows()) {
            let is_usable = |warm: &Task| {
                // The task before may have run in either form.
                let mut forms_before = warm_tasks[warm_tasks.len() - 1].iter().chain([before]);
                !warm.carried.is_empty()
                    && warm.can_replace(cold, before)
                    && forms_before.all(|form| form.leaves_enough_for(warm))
            };
            warm_tasks.push(task(tile, Some(before)).filter(is_usable));
        }
        for (task, piece) in borders {
            warm_tasks[task].iter_mut().chain([&mut tasks[task]]).for_each(|form| form.pieces.push(piece.clone()));
        }
        Some(Self {
            first,
            last,
            cut: cut.clone(),
            tasks,
            warm_tasks,
            sliced: Vec::new(),
            score,
            key,
            aliases: Aliases::default(),
            is_elided: false,
        })
    }

    /// Whether sharing the tasks out pays.
    pub fn is_parallel(&self) -> bool {
        self.score.most_threads > 1
    }

    pub fn stages(&self) -> impl DoubleEndedIterator<Item = StageId> + Clone + use<> {
        self.first.up_to(self.last)
    }

    /// See [`Compute::grid`](tosa_aot_ir_cpu::program::Compute::grid).
    pub fn grid(&self, function: &Scheduled) -> Vec<Side> {
        self.cut.grid(&function.stages[self.last].nest.dims)
    }

    pub fn task_count(&self) -> usize {
        self.cut.tasks() as usize
    }

    /// The cold form of each task, and the warm one if it has that.
    pub fn all_tasks(&self) -> impl Iterator<Item = (impl Deref<Target = Task>, Option<&Task>)> {
        let kept = self.tasks.iter().zip(&self.warm_tasks).map(|(cold, warm)| (Either::Left(cold), warm.as_ref()));
        let others = (self.tasks.len() == 1).then(|| self.cut.tiles().skip(1)).into_iter().flatten();
        kept.chain(others.map(|tile| (Either::Right(Box::new(Task::alone(self.last, tile))), None)))
    }

    /// The first and the last of the stages that take turns with one. That is itself, unless it is sliced.
    pub fn turns_with(&self, stage: StageId) -> (StageId, StageId) {
        let run = self.sliced.iter().find(|run| run.contains(&stage));
        run.map_or((stage, stage), |run| (*run.start(), *run.end()))
    }

    /// The values that exist only as windows in scratch.
    pub fn windowed(&self) -> FxHashSet<ValueId> {
        self.tasks.iter().flat_map(|task| &task.windows).map(|(value, _)| *value).collect()
    }

    /// Twice the multiply-adds of one thread that runs every task.
    pub fn executed_flops(&self, function: &Scheduled) -> u64 {
        let flops = |piece: &Piece| piece.stage(function).flops as f64 * piece.share(function);
        self.sum_in_a_row(|task| task.pieces.iter().map(flops).sum()).round() as u64
    }

    /// Of the calls of that thread.
    pub(super) fn task_cycles(&self, flow: &Flow) -> f64 {
        self.sum_in_a_row(|task| task_cycles(flow.function, task, flow.costs))
    }

    fn sum_in_a_row(&self, measure: impl Fn(&Task) -> f64) -> f64 {
        self.all_tasks().map(|(cold, warm)| measure(warm.unwrap_or(&cold))).sum()
    }
}
