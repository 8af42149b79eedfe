//! When each value is live, and so where it lies: in the workspace, or in a group's scratch.

use std::ops::Range;

use indexmap::IndexMap;
use tosa_aot_ir::linalg::{Storage, ValueId};
use tosa_aot_ir::program::Allocation;

use super::arena;
use crate::schedule::{Control, Scheduled};
use crate::tiling::Group;

#[derive(Default)]
pub struct Arena {
    pub allocations: IndexMap<ValueId, Allocation>,
    pub bytes: u64,
}

impl Arena {
    /// Steps are the groups.
    pub fn workspace(function: &Scheduled, groups: &[Group]) -> Self {
        let mut arena = Self::default();
        for (step, group) in groups.iter().enumerate() {
            let windows = group.tasks.iter().flat_map(|task| &task.windows);
            let in_scratch: rustc_hash::FxHashSet<ValueId> = windows.map(|(value, _)| *value).collect();
            for reference in function.stages[group.stages.clone()].iter().flat_map(|stage| &stage.nest.references) {
                if is_allocated(function, reference.value) && !in_scratch.contains(&reference.value) {
                    arena.touch(reference.value, function.bytes(reference.value), step);
                }
            }
        }
        arena.follow(function, &function.body, groups, &mut 0);
        arena.place()
    }

    /// Steps are the group's stages.
    pub fn scratch(function: &Scheduled, group: &Group) -> Self {
        let mut arena = Self::default();
        for (value, window) in group.tasks.iter().flat_map(|task| &task.windows) {
            let unused = Allocation { offset: 0, bytes: 0, first_step: usize::MAX, last_step: 0 };
            let allocation = arena.allocations.entry(*value).or_insert(unused);
            allocation.bytes = allocation.bytes.max((window.end - window.start) as u64);
        }
        for (step, stage) in function.stages[group.stages.clone()].iter().enumerate() {
            for reference in &stage.nest.references {
                if arena.allocations.contains_key(&reference.value) {
                    arena.touch(reference.value, 0, step);
                }
            }
        }
        arena.place()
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
