//! Allocations of the workspace are live where they are used, and apart while they are live.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;

use super::{Check, Outline, Position, Verifier, both_forms, contains, numbered_runs};
use crate::program::{Allocation, Compute, Place, Region};

impl Verifier<'_> {
    pub(super) fn check_allocations(&self) -> Check {
        let allocations = &self.function.allocations;
        for own in allocations {
            if !self.is_in_region(Place { region: Region::Workspace, offset: own.offset as i64 }, own.bytes as i64) {
                return Err(format!("{} leaves the workspace", describe(own)));
            }
        }
        for tensor in self.function.tensors.values().filter(|tensor| tensor.place.region == Region::Workspace) {
            let allocation = tensor.allocation.and_then(|allocation| allocations.get(allocation));
            if !allocation.is_some_and(|allocation| contains(&span(allocation), &tensor.span())) {
                return Err(format!("the tensor of {} bytes at {} leaves its allocation", tensor.bytes, tensor.place));
            }
        }

        // By offset, the allocations born so far that none has been placed over. They are disjoint.
        let mut placed: BTreeMap<u64, &Allocation> = BTreeMap::new();
        for own in allocations.iter().sorted_by_key(|own| own.first_step) {
            while let Some((_, &other)) = placed.range(..own.offset + own.bytes).next_back()
                && other.offset + other.bytes > own.offset
            {
                if other.last_step >= own.first_step {
                    return Err(format!("{} overlaps {}", describe(own), describe(other)));
                }
                placed.remove(&other.offset);
            }
            placed.insert(own.offset, own);
        }
        Ok(())
    }

    /// A condition is taken to be the allocation that was last born at its place.
    pub(super) fn check_condition_lifetimes(&self, outline: &Outline) -> Check {
        let births: BTreeMap<(i64, usize), &Allocation> =
            self.function.allocations.iter().map(|own| ((own.offset as i64, own.first_step), own)).collect();
        for (condition, position) in outline.conditions.iter().filter(|(place, _)| place.region == Region::Workspace) {
            let latest = births.range((condition.offset, 0)..(condition.offset, position.step)).next_back();
            if !latest
                .is_some_and(|(_, own)| own.last_step + 1 >= position.step && outlasts_loops(own, position, outline))
            {
                return Err(format!("the condition at {condition} is not live before step {}", position.step));
            }
        }
        Ok(())
    }

    pub(super) fn check_step_lifetimes(&self, compute: &Compute, position: &Position, outline: &Outline) -> Check {
        for call in numbered_runs(compute).flat_map(|(_, run)| both_forms(run)) {
            for buffer in call.buffers.iter().filter(|buffer| buffer.place.region == Region::Workspace) {
                let allocation = self.function.tensors[buffer.tensor].allocation.expect("a checked tensor");
                let own = &self.function.allocations[allocation];
                let fault =
                    |problem| Err(format!("`{}` uses {}, {problem}", self.program.call_text(call), describe(own)));
                if !(own.first_step..=own.last_step).contains(&position.step) {
                    return fault("which is not live");
                }
                if !outlasts_loops(own, position, outline) {
                    return fault("which dies before the loop comes back to it");
                }
            }
        }
        Ok(())
    }
}

/// Whether an allocation lives to the end of each loop around `position` that it was born outside.
fn outlasts_loops(own: &Allocation, position: &Position, outline: &Outline) -> bool {
    let mut loops = position.loops.iter().map(|&id| &outline.loops[id]);
    loops.all(|steps| own.first_step >= steps.start || own.last_step + 1 >= steps.end)
}

fn span(own: &Allocation) -> Range<i64> {
    own.offset as i64..(own.offset + own.bytes) as i64
}

fn describe(own: &Allocation) -> String {
    format!("the allocation workspace[{:?}] of steps {} to {}", span(own), own.first_step, own.last_step)
}
