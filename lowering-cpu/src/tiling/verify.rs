//! Checks that the tasks of each group do the work of its stages:
//! - the groups hold each stage once, in order, and none crosses a branch or a loop;
//! - each tile lies in its stage, starts where its stage allows, and cuts only parallel dimensions;
//! - the tiles of a stage whose result outlives the group add up to all of it;
//! - each piece keeps to its task's windows, and what a task carries lies in its own window and in the one before;
//! - values that share memory may be written, and fit there.
//!
//! That tasks cannot race is proved later, on the program's bytes.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;
use tosa_aot_ir::ensure;
use tosa_aot_ir::linalg::{DimKind, Effects, Item, ValueId, map_ops};
use tosa_aot_lowering::pipeline::Level;

use super::{Group, Piece, Task, Tiled};
use crate::nest::extents;
use crate::schedule::StageId;

type Checked = Result<(), String>;

impl Level for Tiled {
    fn verify(&self) -> Checked {
        let stages = map_ops(self.body.clone(), &mut |id| self.groups[id].stages());
        let outline =
            |item: &Item<StageId>| (item.as_op().copied(), item.condition(), item.blocks().map(Vec::len).collect_vec());
        let [own, scheduled] =
            [&stages, &self.function.body].map(|block| block.iter().flat_map(Item::walk).map(outline));
        ensure!(own.eq(scheduled), "the groups do not hold the stages in their order");

        for (value, host) in self.aliases.iter() {
            let (own, holder) = (&self.function.values[value], &self.function.values[host]);
            ensure!(!own.is_read_only() && !holder.is_read_only(), "{value} lies in {host}, but one is read-only");
            ensure!(own.is_in_workspace(), "{value} has a place of its own, but lies in {host}");
            ensure!(
                holder.is_in_workspace() || self.function.bytes(value) <= holder.bytes(),
                "{value} does not fit in {host}"
            );
        }
        let groups = self.groups.iter().collect_vec();
        let faults = groups
            .into_par_iter()
            .map(|(id, group)| self.verify_group(group).map_err(|fault| format!("{fault}, in {id}")));
        faults.find_first(Result::is_err).unwrap_or(Ok(()))
    }
}

impl Tiled {
    fn verify_group(&self, group: &Group) -> Checked {
        if group.is_elided {
            let copy = self.function.stages[group.last].removable_copy.filter(|_| group.first == group.last);
            let is_idle = copy.is_some_and(|(from, to)| self.aliases.host(from) == self.aliases.host(to));
            ensure!(is_idle, "work is dropped that is no copy of a value onto itself");
        }
        let windowed = group.windowed();
        for id in group.stages().filter(|&id| self.function.stages[id].writes().all(|value| !windowed.contains(&value)))
        {
            let points_in = |task: &Task| -> i128 {
                let pieces = task.pieces.iter().filter(|own| own.stage == id && own.border.is_none());
                pieces.map(|piece| extents(&piece.tile).values().map(|&own| i128::from(own)).product::<i128>()).sum()
            };
            let points: i128 = group.all_tasks().map(|(cold, _)| points_in(&cold)).sum();
            let all: i128 = self.function.stages[id].nest.dims.values().map(|dim| i128::from(dim.extent)).product();
            ensure!(points == all, "the tasks compute {points} points of {id}, which has {all}");
        }
        for (number, (cold, warm)) in group.all_tasks().enumerate() {
            let cold = &*cold;
            let check = || {
                let mut pieces = cold.pieces.iter().chain(warm.iter().flat_map(|warm| &warm.pieces));
                pieces.try_for_each(|piece| self.verify_piece(piece, cold, |value| windowed.contains(&value)))?;
                for (value, bytes) in warm.iter().flat_map(|warm| &warm.carried) {
                    let is_held = |task: &Task| task.window(*value).is_some_and(|window| holds(window, bytes));
                    let is_left = number > 0 && is_held(&group.tasks[number - 1]);
                    ensure!(
                        is_left && is_held(cold),
                        "the bytes {bytes:?} of {value} are carried from outside a window"
                    );
                }
                Ok(())
            };
            check().map_err(|fault: String| format!("{fault}, in task {number}"))?;
        }
        Ok(())
    }

    fn verify_piece(&self, piece: &Piece, task: &Task, is_windowed: impl Fn(ValueId) -> bool) -> Checked {
        let (id, stage) = (piece.stage, piece.stage(&self.function));
        for (dim, range) in &piece.tile {
            let whole = 0..stage.nest.dims[dim].extent;
            ensure!(!range.is_empty() && holds(&whole, range), "{id} has no points {range:?} along {dim}");
            ensure!(*range == whole || stage.nest.dims[dim].kind == DimKind::Parallel, "{dim} of {id} may not be cut");
            ensure!(range.start % stage.required_tile_multiple(dim) == 0, "a tile of {id} starts within a vector");
        }
        for reference in stage.nest.references.values().filter(|reference| is_windowed(reference.base)) {
            let (value, all) = (reference.base, 0..self.function.padded_bytes(reference.base));
            let span = if reference.is_displaced { all.clone() } else { reference.span(&piece.tile) };
            // Guards keep it within the value.
            let span = span.start.max(0)..span.end.min(all.end);
            ensure!(
                piece.window(value, task).is_some_and(|window| holds(window, &span)),
                "{id} leaves its window on {value}"
            );
        }
        Ok(())
    }
}

fn holds(outer: &Range<i64>, inner: &Range<i64>) -> bool {
    inner.is_empty() || (outer.start <= inner.start && inner.end <= outer.end)
}
