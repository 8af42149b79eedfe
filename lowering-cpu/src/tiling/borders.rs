//! Shares out the borders of the values that leave a group.
//!
//! Each part goes to the task that is as far through the step as the part is through its value. That task most often
//! writes the rows beside it, and no thread is left with all of them while the others wait.

use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::DimId;

use super::cut::Cut;
use super::flow::Flow;
use super::task::Piece;
use crate::nest::Tile;
use crate::schedule::{Stage, StageId};

/// Each part then has at least so many bytes, which is worth a call.
const LEAST_PART_BYTES: i64 = 1024;

/// The pieces that write them, each with the number of its task.
pub fn shared_out(flow: &Flow, first: StageId, last: StageId, cut: &Cut) -> Vec<(usize, Piece)> {
    let stages = &flow.function.stages;
    let is_exported = |&id: &StageId| id == last || flow.result(id).is_ok_and(|value| !flow.dies_by(value, last));
    let mut pieces = Vec::new();
    for id in first.up_to(last).filter(is_exported) {
        // Where sizes vary, only the first task is sure to run, and a border lies wherever the call ends.
        let varies = stages[last].nest.dims.varies() || stages[id].nest.dims.varies();
        for (number, border) in stages[id].borders.iter().enumerate() {
            let stored = border.nest.stored().next().expect("a store");
            let is_fixed = flow.function.layouts[stored.base].as_ref().is_some_and(|layout| !layout.varies());
            let tasks = if is_fixed && !varies { cut.tasks() } else { 1 };
            let bytes = flow.function.padded_bytes(stored.base);
            pieces.extend(parts(border, tasks).map(|tile| {
                let span = stored.span(&tile);
                let task = i128::from(span.start.midpoint(span.end)) * i128::from(tasks) / i128::from(bytes);
                (task as usize, Piece::new(id, Some(number), tile))
            }));
        }
    }
    pieces
}

/// At most so many. They are of one size but for the last, so that they share a kernel.
fn parts(border: &Stage, most: i64) -> impl Iterator<Item = Tile> {
    let (nest, rows) = (&border.nest, DimId::from_u32(0));
    let bytes: i64 = nest.stored().map(|stored| stored.touched_bytes(&nest.whole())).sum();
    let count = if nest.dims.len() > 1 { most.min(bytes / LEAST_PART_BYTES).max(1) } else { 1 };
    let extent = nest.dims.get(rows).map_or(1, |dim| dim.extent);
    let unit = border.required_tile_multiple(rows);
    let size = ceil_div(ceil_div(extent, unit), count) * unit;
    (0..extent).step_by(size as usize).map(move |start| {
        let mut tile = nest.whole();
        tile.get_mut(rows).into_iter().for_each(|range| *range = start..extent.min(start + size));
        tile
    })
}
