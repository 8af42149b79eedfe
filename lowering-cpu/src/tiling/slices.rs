//! Takes a task's share of a few stages through them in slices, where even one row of it would overflow the cache.
//!
//! ```text
//! transform a band; multiply it; transform it back      becomes      for each slice of the band: all three
//! ```
//!
//! A window is one range of bytes, so a task that needs a halo takes whole rows of a picture, however wide they are.
//! The stages between two halos have no such need.

use std::ops::RangeInclusive;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::DimId;

use super::Group;
use super::flow::Flow;
use super::task::{Piece, Task};
use crate::nest::{Extents, Tile};
use crate::schedule::StageId;

/// A slice of an earlier stage may be this much more than its share, for whole vectors.
const MOST_EXCESS: f64 = 1.05;
/// Each slice reads the weights again, so its windows are let grow to this many times their size.
const LEAST_WINDOWS_PER_WEIGHTS: i64 = 2;
const MOST_STAGES: usize = 8;

/// Consecutive stages, of which all but the last make values that only the chain reads, and without a halo.
pub struct Chain {
    pub stages: RangeInclusive<StageId>,
    /// Of a slice of the last stage.
    sizes: Extents,
    /// Of the windows of a slice.
    pub bytes: i64,
}

impl Chain {
    /// Those that need slices, in order. `cache_bytes` is the room for a slice's windows.
    pub fn all(flow: &Flow, cache_bytes: i64) -> Vec<Self> {
        let (mut chains, mut next) = (Vec::new(), flow.function.stages.keys().next_back());
        while let Some(last) = next {
            let earlier = StageId::from_u32(0).up_to(last).rev().skip(1).take(MOST_STAGES - 1);
            let is_inner = |&id: &StageId| {
                flow.function.stages[id].borders.is_empty() && flow.result(id).is_ok_and(|own| flow.dies_by(own, last))
            };
            let longest =
                earlier.take_while(is_inner).filter_map(|first| Self::new(flow, first, last, cache_bytes)).last();
            next = longest.as_ref().map_or(last, |chain| *chain.stages.start()).previous();
            chains.extend(longest);
        }
        chains.reverse();
        chains
    }

    fn new(flow: &Flow, first: StageId, last: StageId, cache_bytes: i64) -> Option<Self> {
        let (function, stage) = (flow.function, &flow.function.stages[last]);
        let inner = first.up_to(last).filter(|&id| id != last).filter_map(|id| flow.result(id).ok());
        let inner_bytes: i64 = inner.map(|value| function.padded_bytes(value)).sum();
        let rows = stage.nest.dims[stage.nest.dims.parallel().next()?].extent;
        if inner_bytes / rows <= cache_bytes {
            return None;
        }
        let weights = first.up_to(last).flat_map(|id| {
            let nest = &function.stages[id].nest;
            nest.loaded().filter(|own| nest.is_usual(own) && function.values[own.base].is_constant())
        });
        let weight_bytes: i64 = weights.map(|own| own.base).unique().map(|value| function.bytes(value)).sum();
        let mut parts = ceil_div(inner_bytes, cache_bytes.max(LEAST_WINDOWS_PER_WEIGHTS * weight_bytes));
        if parts <= rows {
            return None;
        }

        let mut sizes = stage.nest.dims.extents();
        for dim in stage.nest.dims.parallel() {
            let (extent, multiple) = (sizes[dim], stage.required_tile_multiple(dim));
            sizes[dim] = extent.min(ceil_div(ceil_div(extent, parts), multiple) * multiple);
            parts = ceil_div(parts, ceil_div(extent, sizes[dim]));
            if sizes[dim] > 1 {
                break;
            }
        }
        let middle = |(dim, &size): (DimId, &i64)| {
            let start = stage.nest.dims[dim].extent / size / 2 * size;
            start..start + size
        };
        let sample = slice(flow, first, last, sizes.iter().map(middle).collect());
        let share = sample.pieces[0].share(function);
        let has_halo = sample.pieces.iter().any(|piece| piece.share(function) > MOST_EXCESS * share);
        let bytes = sample.windows.iter().map(|(_, window)| window.end - window.start).sum();
        (!has_halo).then_some(Self { stages: first..=last, sizes, bytes })
    }

    /// The tiles of the slices of a task's piece of the last stage.
    fn tiles(&self, task: &Task) -> Vec<Tile> {
        let own = task.pieces.iter().find(|piece| piece.border.is_none() && piece.stage == *self.stages.end());
        let Some(piece) = own else { return Vec::new() };
        let ranges = piece.tile.iter().map(|(dim, range)| {
            let size = self.sizes[dim];
            range.clone().step_by(size as usize).map(|start| start..range.end.min(start + size)).collect_vec()
        });
        ranges.multi_cartesian_product().map(Tile::from).collect()
    }
}

impl Group {
    /// Cuts each task's share of each chain into slices.
    pub(super) fn slice_chains(&mut self, flow: &Flow) {
        for last in self.stages().skip(1) {
            if let Some(chain) = flow.chain(last).filter(|chain| *chain.stages.end() == last) {
                self.slice_chain(flow, chain, self.first.max(*chain.stages.start()), last);
            }
        }
    }

    fn slice_chain(&mut self, flow: &Flow, chain: &Chain, first: StageId, last: StageId) {
        // Cold tasks overlap, so most slices are wanted several times.
        let forms = self.tasks.iter().chain(self.warm_tasks.iter().flatten());
        let tiles: FxHashSet<Tile> = forms.flat_map(|task| chain.tiles(task)).collect();
        let with_own_windows = |tile: Tile| {
            let Task { pieces, windows, .. } = slice(flow, first, last, tile.clone());
            let windows = Some(Arc::new(windows));
            (tile, pieces.into_iter().map(|piece| Piece { windows: windows.clone(), ..piece }).collect_vec())
        };
        let slices: FxHashMap<Tile, Vec<Piece>> = tiles.into_par_iter().map(with_own_windows).collect();

        let is_sliced = |piece: &Piece| piece.border.is_none() && (first..=last).contains(&piece.stage);
        for task in self.tasks.iter_mut().chain(self.warm_tasks.iter_mut().flatten()) {
            let Some(position) = task.pieces.iter().position(is_sliced) else { continue };
            let tiles = chain.tiles(task);
            task.pieces.retain(|piece| !is_sliced(piece));
            task.pieces.splice(position..position, tiles.iter().rev().flat_map(|tile| slices[tile].iter().cloned()));
        }
        // A task's own window on an inner value now only says how much room the slices need.
        let windows = slices.values().flat_map(|pieces| pieces[0].windows.as_deref()).flatten();
        let room = windows.map(|(value, window)| (*value, window.end - window.start)).into_grouping_map().max();
        for (value, window) in self.tasks.iter_mut().flat_map(|task| &mut task.windows) {
            if let Some(&bytes) = room.get(value) {
                *window = 0..bytes;
            }
        }
        self.sliced.push(first..=last);
    }
}

fn slice(flow: &Flow, first: StageId, last: StageId, tile: Tile) -> Task {
    let prepend = |task: Task, stage| task.prepend(flow, stage, None).expect("a value that dies within its chain");
    first.up_to(last).rev().skip(1).fold(Task::new(flow, last, tile), prepend)
}
