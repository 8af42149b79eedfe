//! The kernel of a [`Staged`] schedule.
//!
//! In each round, shared memory holds a few steps of the depth, for the workgroup's rows and for its columns. Each
//! invocation adds those steps to its own tile of sums. It first starts to load its part of the next round, so that the
//! arithmetic hides that wait: a small batch gives a core too few workgroups to hide it with another.

use itertools::{Itertools, iproduct};
use rspirv::spirv::{BuiltIn, GlslStd450Op, LoopControl};
use tosa_aot_ir::{Scalar, ceil_div};
use tosa_aot_lowering::product::Operand;

use super::Emitter;
use super::arithmetic::type_of;
use super::points::Point;
use crate::nest::stride;
use crate::schedule::{DOT, Space, Staged, VECTOR};
use crate::spirv::{SharedArray, Value};

/// One operand's tile in shared memory: a line for each step, with an element for each row or column.
struct Stage<'a> {
    operand: &'a Operand,
    side: &'a Space,
    array: SharedArray,
    /// The elements from one line to the next. The padding puts the steps of one row in different banks.
    pitch: i64,
    /// The depth, in the cells that are loaded at once, and how many of those a round has.
    depth: &'a Space,
    cells_in_round: i64,
    /// What stands for steps past the end. The product of the two is -0, which changes no sum.
    padding: f64,
    loads: Vec<Load>,
}

/// A cell of a side by a cell of the depth, which one invocation stages in each round.
struct Load {
    /// Not every invocation has a last one. Those that do not fetch the last of all, and drop it.
    exists: Value,
    corner: Point,
    /// Counted from the start of the tile.
    side_cell: Value,
    depth_cell: Value,
}

/// What an invocation has in its registers for one [`Load`].
struct Fetched {
    exists: Value,
    array: SharedArray,
    /// Each with its place in that array.
    elements: Vec<(Value, Value)>,
}

impl Emitter<'_> {
    pub(super) fn staged(&mut self, schedule: &Staged) {
        // The columns run fastest through both the grid and the workgroup.
        let (mut rest, mut firsts) = (self.group, [self.group; 2]);
        for side in [1, 0] {
            let (cells, in_tile) = (self.cells(&schedule.sides[side]), schedule.cells_in_tile(side));
            let tiles = self.shader.divide_up(cells, in_tile);
            let tile = self.shader.remainder(rest, tiles);
            (firsts[side], rest) = (self.shader.multiply(tile, in_tile), self.shader.divide(rest, tiles));
        }
        let origin = self.origin();
        let batch = self.enter(&origin, &schedule.batch, rest, !self.has_spare_groups);
        let (local, [_, across]) = (self.shader.built_in(BuiltIn::LocalInvocationIndex), schedule.tile.lanes());
        let lanes = [self.shader.divide(local, across), self.shader.remainder(local, across)];
        let own = [0, 1].map(|side| self.own_cells(schedule, side, lanes[side]));

        let mut cells = Vec::new();
        for (&row, &column) in iproduct!(&own[0], &own[1]) {
            let point = self.enter_side(&batch, schedule, 0, firsts[0], row);
            cells.push(self.enter_side(&point, schedule, 1, firsts[1], column).cell(&schedule.sides[1]));
        }
        let sums = self.initial_values(&cells.concat());
        let stages = [0, 1].map(|side| self.plan_stage(schedule, side, &batch, firsts[side]));

        let (steps, in_round) = (self.cells(&schedule.depth), schedule.tile.depth);
        let rounds = (self.shader.divide_up(steps, in_round), ceil_div(schedule.depth.most_cells(), in_round));
        let (first, last) = (self.shader.word(0), self.shader.subtract(rounds.0, 1));
        let fetched = self.fetch(schedule, &stages, first);
        self.share(&fetched);
        let sums = self.accumulate(rounds, in_round, sums, &mut |emitter, round, sums| {
            // The last round fetches its own steps again, which spares a branch.
            let next = emitter.shader.add(round, 1);
            let next = emitter.shader.least(next, last);
            let fetched = emitter.fetch(schedule, &stages, next);
            let sums = emitter.multiply_stages(schedule, &stages, &own, &sums);
            emitter.shader.barrier();
            emitter.share(&fetched);
            sums
        });
        cells.iter().zip(sums.chunks(cells[0].len())).for_each(|(points, sums)| self.finish_cell(points, sums));
    }

    /// The cells of a tile's side that an invocation has. They come in vectors, between those of its neighbors.
    fn own_cells(&mut self, schedule: &Staged, side: usize, lane: Value) -> Vec<Value> {
        let count = schedule.tile.of_invocation[side] / schedule.sides[side].points();
        let together = if side == 0 { count.min(VECTOR) } else { 1 };
        let (first, lanes) = (self.shader.multiply(lane, together), schedule.tile.lanes()[side]);
        (0..count).map(|cell| self.shader.add(first, cell / together * together * lanes + cell % together)).collect()
    }

    fn enter_side(&mut self, from: &Point, schedule: &Staged, side: usize, first: Value, cell: Value) -> Point {
        let (space, number) = (&schedule.sides[side], self.shader.add(first, cell));
        self.enter(from, space, number, space.is_multiple_of(schedule.cells_in_tile(side)))
    }

    fn plan_stage<'a>(&mut self, schedule: &'a Staged, side: usize, batch: &Point, first: Value) -> Stage<'a> {
        let (operand, tile) = (schedule.sum.operands()[side], schedule.tile);
        // Neighboring invocations should load neighboring elements.
        let step = |space: &Space| {
            let moving = space.0.iter().filter(|own| own.most_cells() > 1 && operand.access.uses(own.id));
            moving.map(|own| stride(&operand.access, own.id) * own.run).next_back().unwrap_or(i64::MAX)
        };
        let is_along_depth = step(&schedule.depth) < step(&schedule.sides[side]);
        let depth = schedule.depth_in_vectors.as_ref().filter(|_| is_along_depth).unwrap_or(&schedule.depth);
        let (cells_in_round, side_cells) =
            (tile.depth * schedule.depth.points() / depth.points(), schedule.cells_in_tile(side));

        let (count, invocations) = (cells_in_round * side_cells, tile.lanes().iter().product::<i64>());
        let load = |turn: i64| {
            let local = self.shader.built_in(BuiltIn::LocalInvocationIndex);
            let number = self.shader.add(local, turn * invocations);
            let (exists, number) = match (turn + 1) * invocations <= count {
                true => (self.shader.bool(true), number),
                false => (self.shader.below(number, count), self.shader.least(number, count - 1)),
            };
            let inner = if is_along_depth { cells_in_round } else { side_cells };
            let (fast, slow) = (self.shader.remainder(number, inner), self.shader.divide(number, inner));
            let (depth_cell, side_cell) = if is_along_depth { (fast, slow) } else { (slow, fast) };
            Load { exists, corner: self.enter_side(batch, schedule, side, first, side_cell), side_cell, depth_cell }
        };
        let loads = (0..ceil_div(count, invocations)).map(load).collect();
        let pitch = tile.of_group[side] + VECTOR;
        let array = self.shader.shared_array(type_of(schedule.sum.dtype), tile.depth * pitch);
        Stage {
            operand,
            side: &schedule.sides[side],
            array,
            pitch,
            depth,
            cells_in_round,
            padding: [-0.0, 0.0][side],
            loads,
        }
    }

    fn fetch(&mut self, schedule: &Staged, stages: &[Stage; 2], round: Value) -> Vec<Fetched> {
        let loads = stages.iter().flat_map(|stage| stage.loads.iter().map(move |load| (stage, load)));
        loads.map(|(stage, load)| self.fetch_cell(schedule, stage, load, round)).collect()
    }

    /// Stores it in shared memory, and waits until all invocations have.
    fn share(&mut self, fetched: &[Fetched]) {
        for Fetched { exists, array, elements } in fetched {
            let branch = self.shader.open_branch(*exists);
            elements.iter().for_each(|&(place, value)| self.shader.store_shared(*array, place, value));
            self.shader.close_branch(branch);
        }
        self.shader.barrier();
    }

    fn fetch_cell(&mut self, schedule: &Staged, stage: &Stage, load: &Load, round: Value) -> Fetched {
        let (dtype, origin) = (schedule.sum.dtype, self.origin());
        let padding =
            self.constant(if dtype.is_float() { Scalar::float(dtype, stage.padding) } else { Scalar::zero(dtype) });
        let first = self.shader.multiply(round, stage.cells_in_round);
        let number = self.shader.add(first, load.depth_cell);
        let corner = self.enter(&origin, stage.depth, number, stage.depth.is_multiple_of(stage.cells_in_round));
        let is_active = self.shader.both(load.corner.is_active, corner.is_active);
        let steps =
            corner.cell(stage.depth).into_iter().step_by(if schedule.is_dot { DOT as usize } else { 1 }).collect_vec();

        let line = self.shader.multiply(load.depth_cell, steps.len() as i64 * stage.pitch);
        let within = self.shader.multiply(load.side_cell, stage.side.points());
        let start = self.shader.add(line, within);
        let mut elements = Vec::new();
        for ((line, step), (element, point)) in iproduct!((0..).zip(&steps), (0..).zip(&load.corner.cell(stage.side))) {
            let point = Point { is_active, ..point.with(stage.depth, step) };
            let value = match schedule.is_dot {
                true => self.load_word(&stage.operand.access, &point),
                false => self.evaluate(stage.operand.node, &mut self.known(&point, &[])),
            };
            let value = self.shader.select(corner.is_active, value, padding);
            elements.push((self.shader.add(start, line * stage.pitch + element), value));
        }
        Fetched { exists: load.exists, array: stage.array, elements }
    }

    fn multiply_stages(
        &mut self,
        schedule: &Staged,
        stages: &[Stage; 2],
        own: &[Vec<Value>; 2],
        sums: &[Value],
    ) -> Vec<Value> {
        let (start, end) = (self.shader.word(0), self.shader.word(schedule.tile.depth));
        let step = self.shader.open_loop(start, end, sums, LoopControl::UNROLL);
        let [rows, columns] = [0, 1].map(|side| {
            let (stage, points) = (&stages[side], stages[side].side.points());
            let load = |(&cell, element): (&Value, i64)| {
                let (line, within) =
                    (self.shader.multiply(step.index, stage.pitch), self.shader.multiply(cell, points));
                let first = self.shader.add(line, within);
                let place = self.shader.add(first, element);
                self.shader.load_shared(stage.array, place)
            };
            iproduct!(&own[side], 0..points).map(load).collect_vec()
        });
        let add = |((&a, &b), &sum): ((&Value, &Value), &Value)| match schedule.sum.dtype.is_float() {
            true => self.shader.library(GlslStd450Op::Fma, &[a, b, sum]),
            false if schedule.is_dot => self.add_dot_product(&schedule.sum, sum, [a, b]),
            false => {
                let term = self.shader.multiply(a, b);
                self.shader.add(sum, term)
            }
        };
        let next = iproduct!(&rows, &columns).zip(&step.carried).map(add).collect_vec();
        self.shader.close_loop(step, &next)
    }
}
