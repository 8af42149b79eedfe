//! Works back from a tile of a group's last stage to the tiles of the stages before it.

use std::ops::Range;
use std::sync::Arc;

use tosa_aot_ir::Size;
use tosa_aot_ir::linalg::{Dim, DimId, DimKind, ValueId};
use tosa_aot_ir_cpu::program::ALIGNMENT;
use tosa_aot_lowering::remarks::{Declined, require};

use super::cost::slide_cycles;
use super::cut::Cut;
use super::flow::Flow;
use crate::nest::{Nest, Tile, extents, hull};
use crate::schedule::{Scheduled, Stage, StageId};

/// A sample that does less than this much of its share of a stage is not typical.
const LEAST_SHARE: f64 = 0.75;
/// The same where each point stores several rows. Unless a band is a multiple of those, some tasks do one point more.
const LEAST_SHARE_OF_BLOCKS: f64 = 0.98;

/// A range of bytes of each of some values.
type Spans = Vec<(ValueId, Range<i64>)>;

#[derive(Default)]
pub struct Task {
    /// The last to run comes first.
    pub pieces: Vec<Piece>,
    /// The bytes of each value that the task holds in scratch.
    pub windows: Spans,
    /// The bytes of those that it takes over from the task before, instead of computing them.
    pub carried: Spans,
    /// The bytes that the pieces read. For a window, also those that are computed with them anyway.
    demand: Spans,
    /// The bytes that stages other than the last write for later groups.
    exports: Vec<Range<i64>>,
}

/// A tile of a stage, or of one that writes its border.
#[derive(Clone)]
pub struct Piece {
    pub stage: StageId,
    /// A position in [`Stage::borders`].
    pub border: Option<usize>,
    pub tile: Tile,
    /// Those of its [slice](super::slices), which stand in for the task's.
    pub windows: Option<Arc<Spans>>,
}

impl Piece {
    pub(super) fn new(stage: StageId, border: Option<usize>, tile: Tile) -> Self {
        Self { stage, border, tile, windows: None }
    }

    /// The bytes of a value that scratch holds while the piece runs in `task`.
    pub fn window<'a>(&'a self, value: ValueId, task: &'a Task) -> Option<&'a Range<i64>> {
        self.windows.as_ref().and_then(|own| span_of(own, value)).or(task.window(value))
    }

    pub fn stage<'a>(&self, function: &'a Scheduled) -> &'a Stage {
        let stage = &function.stages[self.stage];
        self.border.map_or(stage, |border| &stage.borders[border])
    }

    /// The fraction of its stage that it is.
    pub(super) fn share(&self, function: &Scheduled) -> f64 {
        let (dims, extents) = (&self.stage(function).nest.dims, extents(&self.tile));
        dims.parallel().map(|dim| extents[dim] as f64 / dims[dim].extent as f64).product()
    }
}

impl Task {
    pub(super) fn new(flow: &Flow, last: StageId, tile: Tile) -> Self {
        // Most tasks stay at one piece, for which a vector would otherwise reserve four.
        let mut task = Self { pieces: Vec::with_capacity(1), ..Self::default() };
        task.push(flow.function, Piece::new(last, None, tile));
        task
    }

    /// A task that will take in no other stage.
    pub(super) fn alone(stage: StageId, tile: Tile) -> Self {
        Self { pieces: vec![Piece::new(stage, None, tile)], ..Self::default() }
    }

    pub fn window(&self, value: ValueId) -> Option<&Range<i64>> {
        span_of(&self.windows, value)
    }

    /// The task with the stage before those that it has. `before` has taken that stage in already, and will have run
    /// just before this task on the same thread.
    pub(super) fn prepend(mut self, flow: &Flow, stage: StageId, before: Option<&Self>) -> Result<Self, Declined> {
        let value = flow.result(stage)?;
        if flow.dies_by(value, self.pieces[0].stage) {
            self.add_window(flow, stage, value, before);
        } else {
            self.add_export(flow, stage, value)?;
        }
        Ok(self)
    }

    /// Computes into scratch what the task reads of `value`, but for what it can take over from `before`.
    fn add_window(&mut self, flow: &Flow, id: StageId, value: ValueId, before: Option<&Self>) {
        let (function, stage) = (flow.function, &flow.function.stages[id]);
        let Some((_, demand)) = self.demand.iter_mut().find(|(own, _)| *own == value) else { return };
        demand.end = with_surplus(stage, demand);
        let (bytes, mut window, mut missing) = (function.padded_bytes(value), demand.clone(), demand.clone());
        let is_sliced = flow.slices(value, id, self.pieces[0].stage).is_some();
        if !is_sliced
            && let Some(held) = before.and_then(|before| span_of(&before.demand, value))
            && let Some(kept) = worth_keeping(flow, stage, held, &window)
        {
            missing.start = kept.end;
            self.carried.push((value, kept.start.max(0)..kept.end.min(bytes)));
        }
        for border in (0..stage.borders.len()).map(Some).chain([None]) {
            let piece = Piece::new(id, border, Tile::default());
            let Some(tile) = cover(piece.stage(function), &missing) else { continue };
            window = hull(&window, &piece.stage(function).nest.written(&tile));
            self.push(function, Piece { tile, ..piece });
        }
        // Windows slide by whole lines. Those of slices never slide, and look alike only if each starts with its data.
        let line = if is_sliced { 1 } else { ALIGNMENT as i64 };
        let start = window.start.max(0) / line * line;
        self.windows.push((value, start..window.end.clamp(start, bytes.max(start))));
    }

    /// Later groups need all of `value`. So each task must make its own share of it, and read no more than that.
    fn add_export(&mut self, flow: &Flow, id: StageId, value: ValueId) -> Result<(), Declined> {
        let (function, stage) = (flow.function, &flow.function.stages[id]);
        let tile = if flow.is_read_by(value, self.pieces[0].stage) {
            require(stage.borders.is_empty(), "its result has a border, and is also needed later")?;
            span_of(&self.demand, value).and_then(|demand| cover(stage, demand))
        } else {
            self.matching_rows(function, stage)
        };
        let tile = tile.filter(|tile| self.is_proportional(function, &stage.nest, tile));
        let tile =
            tile.ok_or(Declined("its result is also needed later, and tasks would read each other's parts of it"))?;
        require(self.is_idle_with(function, &stage.nest, &tile), "its result may be longer than that of its reader")?;
        self.exports.push(stage.nest.written(&tile));
        self.push(function, Piece::new(id, None, tile));
        Ok(())
    }

    /// Whether the task carries so much of the result of the stage that it took in last that it leaves its share of
    /// that stage to other tasks, which then take longer.
    fn is_unbalanced(&self, flow: &Flow, stage: StageId) -> bool {
        let share = |piece: &Piece| piece.share(flow.function);
        let carries_result = self.carried.last().is_some_and(|&(value, _)| flow.result(stage) == Ok(value));
        let own = self.pieces.last().filter(|piece| piece.stage == stage && piece.border.is_none());
        let least = if flow.function.stages[stage].nest.stores.len() > 1 { LEAST_SHARE_OF_BLOCKS } else { LEAST_SHARE };
        carries_result && own.map_or(0.0, share) < least * share(&self.pieces[0])
    }

    /// Whether all that this task writes for later groups lies before what `next` does.
    pub(super) fn exports_precede(&self, next: &Self) -> bool {
        self.exports.iter().zip(&next.exports).all(|(own, next)| own.end <= next.start)
    }

    /// Whether this warm task does the job of `cold` in the same windows, with what `before` leaves.
    pub(super) fn can_replace(&self, cold: &Self, before: &Self) -> bool {
        let fits = |(value, own): &(ValueId, Range<i64>)| {
            cold.window(*value).is_some_and(|window| window.start <= own.start.max(0) && own.end <= window.end)
        };
        // A slide copies upwards through memory, so it can only move bytes down.
        let slides_down = |(value, _): &(ValueId, _)| {
            before.window(*value).map(|own| own.start) <= cold.window(*value).map(|own| own.start)
        };
        self.exports == cold.exports && self.windows.iter().all(fits) && self.carried.iter().all(slides_down)
    }

    /// Whether all that `next` takes over is in scratch after this task.
    pub(super) fn leaves_enough_for(&self, next: &Self) -> bool {
        next.carried.iter().all(|(value, carried)| {
            span_of(&self.demand, *value).is_some_and(|held| held.start <= carried.start && carried.end <= held.end)
        })
    }

    fn push(&mut self, function: &Scheduled, piece: Piece) {
        for reference in piece.stage(function).nest.loaded() {
            let value = reference.base;
            let span =
                if reference.is_displaced { 0..function.padded_bytes(value) } else { reference.span(&piece.tile) };
            match self.demand.iter_mut().find(|(known, _)| *known == value) {
                Some((_, known)) => *known = hull(known, &span),
                None => self.demand.push((value, span)),
            }
        }
        self.pieces.push(piece);
    }

    /// The same fraction of a stage's outermost dimension as the task has of the last stage's.
    fn matching_rows(&self, function: &Scheduled, stage: &Stage) -> Option<Tile> {
        let ((dim, own), rows) = (stage.nest.dims.iter().next()?, self.pieces[0].tile.values().next()?);
        let extent = self.pieces[0].stage(function).nest.dims.values().next()?.extent;
        let scale = |row: i64| {
            let product = row.checked_mul(own.extent)?;
            (product % extent == 0).then_some(product / extent)
        };
        let mut tile = stage.nest.whole();
        tile[dim] = scale(rows.start)?..scale(rows.end)?;
        (own.kind == DimKind::Parallel && tile[dim].start % stage.required_tile_multiple(dim) == 0).then_some(tile)
    }

    /// Whether a tile has no points in any call that leaves this task out, for having none of the last stage.
    fn is_idle_with(&self, function: &Scheduled, nest: &Nest, tile: &Tile) -> bool {
        let last = &self.pieces[0];
        let mut cut = last.stage(function).nest.dims.iter().filter(|(dim, _)| last.tile[*dim].start > 0);
        cut.all(|(id, dim)| {
            // Both lengths are measured in the same units: those of the bound.
            let ends_as_soon = |length: Size, (own_id, own): (DimId, &Dim)| {
                let starts_as_late = tile[own_id].start * dim.extent >= last.tile[id].start * own.extent;
                starts_as_late && (own.size() * dim.extent).is_at_most(length * own.extent)
            };
            dim.length.is_none_or(|length| nest.dims.iter().any(|own| ends_as_soon(length, own)))
        })
    }

    /// Whether a tile is the same fraction of its nest as the task is of the last stage.
    fn is_proportional(&self, function: &Scheduled, nest: &Nest, tile: &Tile) -> bool {
        let size = |nest: &Nest, tile: &Tile| -> i128 {
            nest.dims.parallel().map(|dim| i128::from(tile[dim].end - tile[dim].start)).product()
        };
        let last = &self.pieces[0].stage(function).nest;
        size(nest, tile) * size(last, &last.whole()) == size(last, &self.pieces[0].tile) * size(nest, &nest.whole())
    }
}

/// Two tasks of a cut, from which all of them are estimated.
pub(super) struct Samples {
    /// From the middle of the cut. It stands for all tasks but the next.
    pub typical: Sample,
    /// From the end of the dimension that is cut, where tiles may be shorter.
    pub remainder: Sample,
}

pub(super) struct Sample {
    /// In its warm form, if there is a task before it.
    pub task: Task,
    /// That task, in its cold form.
    pub before: Option<Task>,
}

impl Samples {
    pub fn new(flow: &Flow, last: StageId, cut: &Cut) -> Self {
        let task = |tile| Task::new(flow, last, tile);
        let [typical, remainder] =
            cut.samples().map(|(before, tile)| Sample { task: task(tile), before: before.map(task) });
        Self { typical, remainder }
    }

    pub fn prepend(self, flow: &Flow, stage: StageId) -> Result<Self, Declined> {
        let prepend = |sample: Sample| {
            let before = sample.before.map(|before| before.prepend(flow, stage, None)).transpose()?;
            Ok(Sample { task: sample.task.prepend(flow, stage, before.as_ref())?, before })
        };
        let samples = Self { typical: prepend(self.typical)?, remainder: prepend(self.remainder)? };
        require(!samples.typical.task.is_unbalanced(flow, stage), "a few tasks would do most of its work")?;
        Ok(samples)
    }
}

fn span_of(spans: &Spans, value: ValueId) -> Option<&Range<i64>> {
    spans.iter().find(|(own, _)| *own == value).map(|(_, span)| span)
}

fn cover(stage: &Stage, span: &Range<i64>) -> Option<Tile> {
    if span.is_empty() { None } else { stage.nest.cover(span, |dim| stage.required_tile_multiple(dim)) }
}

/// Where the bytes end that a stage computes along with `wanted`. One whose points each store several rows makes up to
/// that many more, which the next task can take over.
fn with_surplus(stage: &Stage, wanted: &Range<i64>) -> i64 {
    let surplus = (stage.nest.stores.len() > 1).then(|| cover(stage, wanted)).flatten().and_then(|tile| {
        let end = stage.nest.written(&tile).end;
        (cover(stage, &(wanted.start..end)) == Some(tile)).then_some(end)
    });
    surplus.unwrap_or(wanted.end).max(wanted.end)
}

/// The start of `wanted`, if it is `held` already and costs less to move than to compute.
fn worth_keeping(flow: &Flow, stage: &Stage, held: &Range<i64>, wanted: &Range<i64>) -> Option<Range<i64>> {
    if !held.contains(&wanted.start) || held.end > wanted.end {
        return None;
    }
    let kept = wanted.start..held.end;
    let cycles_from = |start: i64| cover(stage, &(start..wanted.end)).map_or(0.0, |tile| stage.cycles(&extents(&tile)));
    (cycles_from(kept.end) + slide_cycles(&kept, flow.costs) < cycles_from(kept.start)).then_some(kept)
}
