//! When each value is live, and so where it lies: in the workspace, or in a group's scratch.

use std::ops::Range;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tosa_aot_ir::linalg::{Storage, ValueId};
use tosa_aot_ir_cpu::program::Allocation;

use super::arena;
use crate::nest::Nest;
use crate::schedule::{Control, Scheduled};
use crate::tiling::{Group, Task};

#[derive(Default)]
pub struct Arena {
    pub allocations: IndexMap<ValueId, Allocation>,
    /// Values that are stored over another, with the one whose allocation they took over.
    hosts: FxHashMap<ValueId, ValueId>,
    /// For each of those, the latest value to take its place.
    guests: FxHashMap<ValueId, ValueId>,
    pub bytes: u64,
}

impl Arena {
    /// Steps are the groups.
    pub fn workspace(function: &Scheduled, groups: &[Group]) -> Self {
        let mut arena = Self::default();
        for (step, group) in groups.iter().enumerate() {
            let windows = group.tasks.iter().flat_map(|task| &task.windows);
            let in_scratch: FxHashSet<ValueId> = windows.map(|(value, _)| *value).collect();
            for reference in function.stages[group.stages.clone()].iter().flat_map(|stage| &stage.nest.references) {
                if is_allocated(function, reference.value) && !in_scratch.contains(&reference.value) {
                    arena.touch(reference.value, function.bytes(reference.value), step);
                }
            }
        }
        arena.follow(function, &function.body, groups, &mut 0);
        arena.overwrite_in(function, &function.body, groups);
        arena.place()
    }

    /// Steps are the group's stages, from 1.
    pub fn scratch(function: &Scheduled, group: &Group) -> Self {
        let mut arena = Self::default();
        for (value, window) in group.tasks.iter().flat_map(|task| &task.windows) {
            let unused = Allocation { offset: 0, bytes: 0, first_step: usize::MAX, last_step: 0 };
            let allocation = arena.allocations.entry(*value).or_insert(unused);
            allocation.bytes = allocation.bytes.max((window.end - window.start) as u64);
        }
        for (step, stage) in (1..).zip(&function.stages[group.stages.clone()]) {
            for reference in &stage.nest.references {
                if arena.allocations.contains_key(&reference.value) {
                    arena.touch(reference.value, 0, step);
                }
            }
        }
        // What the next task takes over must outlast every stage.
        for (value, _) in group.warm_tasks.iter().flatten().flat_map(|task| &task.carried) {
            arena.touch(*value, 0, 0);
            arena.touch(*value, 0, group.stages.len() + 1);
        }
        let start = |task: &Task, value| task.window(value).map(|window| window.start);
        for (step, stage) in (1..).zip(&function.stages[group.stages.clone()]) {
            for (result, operand) in stage.nest.overwritable() {
                if group.tasks.iter().all(|task| start(task, result) == start(task, operand)) {
                    arena.overwrite(result, operand, step);
                }
            }
        }
        arena.place()
    }

    pub fn offset(&self, value: ValueId) -> i64 {
        self.allocations[self.allocation(value)].offset as i64
    }

    /// The position in `allocations` of the one that holds a value.
    pub fn allocation(&self, value: ValueId) -> usize {
        self.allocations.get_index_of(self.hosts.get(&value).unwrap_or(&value)).expect("an allocated value")
    }

    /// Puts a result that is born at `step` in the place of an operand that dies there, whose lines are then in cache.
    fn overwrite(&mut self, result: ValueId, operand: ValueId, step: usize) {
        let host = *self.hosts.get(&operand).unwrap_or(&operand);
        let (Some(&new), Some(old)) = (self.allocations.get(&result), self.allocations.get(&host)) else { return };
        let is_last_guest = self.guests.get(&host).unwrap_or(&host) == &operand;
        if new.first_step == step && old.last_step == step && is_last_guest {
            self.allocations[&host] = Allocation { bytes: old.bytes.max(new.bytes), last_step: new.last_step, ..*old };
            self.allocations.swap_remove(&result);
            self.hosts.insert(result, host);
            self.guests.insert(host, result);
        }
    }

    /// Only within straight runs, since a loop would come back to an operand from outside it.
    fn overwrite_in(&mut self, function: &Scheduled, block: &[Control], groups: &[Group]) {
        for control in block {
            match control {
                Control::Straight(stages) => {
                    let (steps, mut made) = (steps_of(groups, stages), FxHashSet::default());
                    for step in steps {
                        let stages = &function.stages[groups[step].stages.clone()];
                        // Tasks run in any order, so no other stage of the group may see the operand or write the result.
                        let count =
                            |test: &dyn Fn(&Nest) -> bool| stages.iter().filter(|stage| test(&stage.nest)).count();
                        for (result, operand) in stages.iter().flat_map(|stage| stage.nest.overwritable()) {
                            // A single element may be a condition that is yet to be tested.
                            if made.contains(&operand)
                                && function.values[operand].elements > 1
                                && function.values[result].storage == Storage::Temporary
                                && count(&|nest| nest.references.iter().any(|own| own.value == operand)) == 1
                                && count(&|nest| nest.stored().any(|own| own.value == result)) == 1
                            {
                                self.overwrite(result, operand, step);
                            }
                        }
                        let stored = stages.iter().flat_map(|stage| stage.nest.stored()).map(|own| own.value).dedup();
                        made.extend(stored.filter(|&value| function.values[value].storage == Storage::Temporary));
                    }
                }
                Control::If { then_block: first, else_block: second, .. }
                | Control::While { head: first, body: second, .. } => {
                    self.overwrite_in(function, first, groups);
                    self.overwrite_in(function, second, groups);
                }
            }
        }
    }

    fn touch(&mut self, value: ValueId, bytes: i64, step: usize) {
        let new = Allocation { offset: 0, bytes: bytes as u64, first_step: step, last_step: step };
        let allocation = self.allocations.entry(value).or_insert(new);
        allocation.first_step = allocation.first_step.min(step);
        allocation.last_step = allocation.last_step.max(step);
    }

    /// Keeps conditions until they are tested, and what a loop reads from outside until it ends.
    fn follow(&mut self, function: &Scheduled, block: &[Control], groups: &[Group], step: &mut usize) {
        let test = |arena: &mut Self, condition: ValueId, step: usize| {
            if is_allocated(function, condition) {
                arena.touch(condition, function.bytes(condition), step.saturating_sub(1));
            }
        };
        for control in block {
            match control {
                Control::Straight(stages) => *step = steps_of(groups, stages).end,
                Control::If { condition, then_block, else_block } => {
                    test(self, *condition, *step);
                    self.follow(function, then_block, groups, step);
                    self.follow(function, else_block, groups, step);
                }
                Control::While { head, condition, body } => {
                    let start = *step;
                    self.follow(function, head, groups, step);
                    test(self, *condition, *step + 1);
                    self.follow(function, body, groups, step);
                    for allocation in
                        self.allocations.values_mut().filter(|own| own.first_step < start && start <= own.last_step)
                    {
                        allocation.last_step = allocation.last_step.max(step.saturating_sub(1));
                    }
                }
            }
        }
    }

    fn place(mut self) -> Self {
        let mut allocations: Vec<Allocation> = self.allocations.values().copied().collect();
        self.bytes = arena::place(&mut allocations);
        self.allocations.values_mut().zip(allocations).for_each(|(own, placed)| *own = placed);
        self
    }
}

/// The groups that hold a run of stages.
pub fn steps_of(groups: &[Group], stages: &Range<usize>) -> Range<usize> {
    let before = |stage: usize| groups.partition_point(|group| group.stages.start < stage);
    before(stages.start)..before(stages.end)
}

fn is_allocated(function: &Scheduled, value: ValueId) -> bool {
    matches!(function.values[value].storage, Storage::Temporary | Storage::Cell)
}
