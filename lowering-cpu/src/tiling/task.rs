//! Works back from a tile of a group's last stage to the tiles of the stages before it.

use std::ops::Range;

use tosa_aot_ir::linalg::{DimKind, ValueId};
use tosa_aot_ir_cpu::program::ALIGNMENT;

use super::cost::sliding_cycles;
use super::uses::Uses;
use crate::nest::{Nest, Tile, extents};
use crate::schedule::{Scheduled, Stage};

const LEAST_SHARE: f64 = 0.75;

/// Ranges of bytes.
type Spans = Vec<(ValueId, Range<i64>)>;

#[derive(Default)]
pub struct Task {
    /// The last to run comes first.
    pub pieces: Vec<Piece>,
    /// The bytes of each value that the task holds in scratch.
    pub windows: Spans,
    /// The bytes of those that it takes over from the task before, instead of computing them.
    pub carried: Spans,
    /// The bytes that the pieces read.
    demand: Spans,
    /// The bytes that stages other than the last write for later groups.
    exports: Vec<Range<i64>>,
}

/// A tile of a stage, or of one that writes its border.
pub struct Piece {
    pub stage: usize,
    pub border: Option<usize>,
    pub tile: Tile,
}

impl Piece {
    pub fn stage<'a>(&self, function: &'a Scheduled) -> &'a Stage {
        let stage = &function.stages[self.stage];
        self.border.map_or(stage, |border| &stage.borders[border])
    }
}

impl Task {
    pub(super) fn new(uses: &Uses, last: usize, tile: Tile) -> Self {
        let mut task = Self::default();
        task.push(uses.function, Piece { stage: last, border: None, tile });
        task
    }

    pub fn window(&self, value: ValueId) -> Option<&Range<i64>> {
        span_of(&self.windows, value)
    }

    /// Takes in the stage before those that it has, if that can run in pieces. `before` is a task that has taken it in
    /// already, and that will have run just before this one.
    pub(super) fn prepend(&mut self, uses: &Uses, number: usize, before: Option<&Self>) -> bool {
        let (function, last) = (uses.function, self.pieces[0].stage);
        let (stage, Some(value)) = (&function.stages[number], uses.result(number)) else { return false };
        let demand = span_of(&self.demand, value).cloned();

        if uses.dies_by(value, last) {
            let Some(mut window) = demand else { return true };
            let known = before.and_then(|before| overlap(stage, span_of(&before.demand, value)?, &window));
            let missing = known.as_ref().map_or(window.start, |known| known.end)..window.end;
            self.carried.extend(known.map(|known| (value, known.start.max(0)..known.end.min(function.bytes(value)))));
            for border in (0..stage.borders.len()).map(Some).chain([None]) {
                let piece = Piece { stage: number, border, tile: Tile::new() };
                let Some(tile) = cover(piece.stage(function), &missing) else { continue };
                window = hull(&window, &written(&piece.stage(function).nest, &tile));
                self.push(function, Piece { tile, ..piece });
            }
            let start = window.start.max(0) / ALIGNMENT as i64 * ALIGNMENT as i64;
            self.windows.push((value, start..window.end.clamp(start, function.bytes(value).max(start))));
            return true;
        }

        // Later groups need all of the value, so each task must make its own share, and read no more than that.
        let tile = match uses.is_read_by(value, last) {
            true => demand.and_then(|demand| cover(stage, &demand)).filter(|_| stage.borders.is_empty()),
            false => self.matching_rows(function, stage),
        };
        let Some(tile) = tile.filter(|tile| self.is_share(function, &stage.nest, tile)) else { return false };
        self.exports.push(written(&stage.nest, &tile));
        self.push(function, Piece { stage: number, border: None, tile });
        true
    }

    /// Whether the stage that was taken in last leaves much of this task's share to other tasks, which then take longer.
    pub(super) fn shirks(&self, uses: &Uses, number: usize) -> bool {
        let share = |piece: &Piece| {
            let nest = &piece.stage(uses.function).nest;
            let part = |dim: usize| extents(&piece.tile)[dim] as f64 / nest.dims[dim].extent as f64;
            nest.parallel_dims().map(part).product::<f64>()
        };
        let own = self.pieces.last().filter(|piece| piece.stage == number && piece.border.is_none());
        self.carried.last().map(|(value, _)| *value).is_some_and(|value| uses.result(number) == Some(value))
            && own.map_or(0.0, share) < LEAST_SHARE * share(&self.pieces[0])
    }

    /// Whether all that this task writes for later groups lies before what `next` does.
    pub(super) fn precedes(&self, next: &Self) -> bool {
        self.exports.iter().zip(&next.exports).all(|(own, next)| own.end <= next.start)
    }

    /// Whether this task does the job of `cold` in its windows, with what `before` leaves.
    pub(super) fn can_replace(&self, cold: &Self, before: &Self) -> bool {
        let holds = |spans: &Spans, (value, own): &(ValueId, Range<i64>)| {
            span_of(spans, *value).is_some_and(|span| span.start <= own.start.max(0) && own.end <= span.end)
        };
        let slides_down = |(value, _): &(ValueId, _)| {
            before.window(*value).map(|own| own.start) <= cold.window(*value).map(|own| own.start)
        };
        self.exports == cold.exports
            && self.windows.iter().all(|window| holds(&cold.windows, window))
            && self.carried.iter().all(slides_down)
    }

    /// Whether what `next` takes over from the cold form of this task is in this form's scratch too.
    pub(super) fn leaves_enough_for(&self, next: &Self) -> bool {
        next.carried.iter().all(|(value, carried)| {
            span_of(&self.demand, *value).is_some_and(|held| held.start <= carried.start && carried.end <= held.end)
        })
    }

    /// Adds the borders of the values that leave the group.
    pub(super) fn fill_shared_borders(&mut self, uses: &Uses, stages: Range<usize>) {
        let last = stages.end - 1;
        for number in stages {
            if number == last || uses.result(number).is_some_and(|value| !uses.dies_by(value, last)) {
                for (border, stage) in uses.function.stages[number].borders.iter().enumerate() {
                    self.pieces.push(Piece { stage: number, border: Some(border), tile: stage.nest.whole() });
                }
            }
        }
    }

    fn push(&mut self, function: &Scheduled, piece: Piece) {
        for reference in piece.stage(function).nest.loaded() {
            let span =
                if reference.is_displaced { 0..function.bytes(reference.value) } else { reference.span(&piece.tile) };
            match self.demand.iter_mut().find(|(value, _)| *value == reference.value) {
                Some((_, known)) => *known = hull(known, &span),
                None => self.demand.push((reference.value, span)),
            }
        }
        self.pieces.push(piece);
    }

    /// The same fraction of a stage's outermost dimension as the task has of the last stage's.
    fn matching_rows(&self, function: &Scheduled, stage: &Stage) -> Option<Tile> {
        let (own, rows) = (stage.nest.dims.first()?, self.pieces[0].tile.first()?);
        let extent = self.pieces[0].stage(function).nest.dims[0].extent;
        let scale =
            |row: i64| Some(row.checked_mul(own.extent)?).filter(|row| row % extent == 0).map(|row| row / extent);
        let mut tile = stage.nest.whole();
        tile[0] = scale(rows.start)?..scale(rows.end)?;
        (own.kind == DimKind::Parallel && tile[0].start % stage.granule(0) == 0).then_some(tile)
    }

    /// Whether a tile is the same fraction of its nest as the task is of the last stage.
    fn is_share(&self, function: &Scheduled, nest: &Nest, tile: &Tile) -> bool {
        let size =
            |nest: &Nest, tile: &Tile| nest.parallel_dims().map(|dim| i128::from(extents(tile)[dim])).product::<i128>();
        let last = &self.pieces[0].stage(function).nest;
        size(nest, tile) * size(last, &last.whole()) == size(last, &self.pieces[0].tile) * size(nest, &nest.whole())
    }
}

fn span_of(spans: &Spans, value: ValueId) -> Option<&Range<i64>> {
    spans.iter().find(|(own, _)| *own == value).map(|(_, span)| span)
}

fn cover(stage: &Stage, span: &Range<i64>) -> Option<Tile> {
    stage.nest.cover(Some(span).filter(|span| !span.is_empty())?, |dim| stage.granule(dim))
}

/// The start of `wanted`, if it is `held` already and costs less to move than to compute.
fn overlap(stage: &Stage, held: &Range<i64>, wanted: &Range<i64>) -> Option<Range<i64>> {
    let known = Some(wanted.start..held.end).filter(|_| held.contains(&wanted.start) && held.end <= wanted.end)?;
    let cycles = |start: i64| cover(stage, &(start..wanted.end)).map_or(0.0, |tile| stage.cycles(&extents(&tile)));
    (cycles(known.end) + sliding_cycles(&known) < cycles(known.start)).then_some(known)
}

fn written(nest: &Nest, tile: &Tile) -> Range<i64> {
    nest.stored().map(|reference| reference.span(tile)).reduce(|a, b| hull(&a, &b)).expect("a store")
}

fn hull(a: &Range<i64>, b: &Range<i64>) -> Range<i64> {
    a.start.min(b.start)..a.end.max(b.end)
}
