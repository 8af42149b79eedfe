//! The kernel of a [`Direct`] schedule.

use itertools::{Itertools, iproduct};
use rspirv::spirv::{BuiltIn, LoopControl};
use tosa_aot_ir::ceil_div;

use super::Emitter;
use super::points::Point;
use crate::schedule::{DOT, Direct};
use crate::spirv::Value;

impl Emitter<'_> {
    pub(super) fn direct(&mut self, schedule: &Direct) {
        let Direct { uniform, spread, lanes, sequential, .. } = schedule;
        let local = self.shader.built_in(BuiltIn::LocalInvocationIndex);
        let (lane, slice) = match schedule.slices {
            1 => (local, self.shader.word(0)),
            _ => (self.shader.remainder(local, *lanes), self.shader.divide(local, *lanes)),
        };
        let tiles = self.cells(uniform);
        let (tile, share) = (self.shader.remainder(self.group, tiles), self.shader.divide(self.group, tiles));
        let first = self.shader.multiply(share, *lanes);
        let (origin, cell) = (self.origin(), self.shader.add(first, lane));
        let point = self.enter(&origin, uniform, tile, true);
        let point = self.enter(&point, spread, cell, spread.is_multiple_of(*lanes) && !self.has_spare_groups);
        if sequential.0.is_empty() {
            return self.compute_cell(schedule, &point, lane, slice);
        }
        let (start, end) = (self.shader.word(0), self.cells(sequential));
        let turn = self.shader.open_loop(start, end, &[], LoopControl::NONE);
        let point = self.enter(&point, sequential, turn.index, true);
        self.compute_cell(schedule, &point, lane, slice);
        self.shader.close_loop(turn, &[]);
    }

    fn compute_cell(&mut self, schedule: &Direct, corner: &Point, lane: Value, slice: Value) {
        let mut points =
            corner.cell(&schedule.spread).iter().flat_map(|point| point.cell(&schedule.uniform)).collect_vec();
        let mut sums = self.initial_values(&points);
        if schedule.slices > 1 {
            let neutral = self.neutral_values(&sums);
            let partials = self.reduce_slice(schedule, &points, slice, neutral);
            let totals = self.combine_slices(schedule, &partials, lane, slice);
            sums = self.join(&sums, &totals);
            let is_first = self.shader.equal(slice, 0);
            let is_active = self.shader.both(corner.is_active, is_first);
            points.iter_mut().for_each(|point| point.is_active = is_active);
        } else if !sums.is_empty() {
            sums = self.reduce_slice(schedule, &points, slice, sums);
        }
        self.finish_cell(&points, &sums);
    }

    /// Updates the accumulators of each point at every `slices`-th cell of the depth.
    fn reduce_slice(&mut self, schedule: &Direct, points: &[Point], slice: Value, sums: Vec<Value>) -> Vec<Value> {
        let (Direct { depth, slices, dot, .. }, count) = (schedule, self.nest.op.accumulators.len());
        self.hoist_invariants(points);
        let cells = self.cells(depth);
        let rounds = (self.shader.divide_up(cells, *slices), ceil_div(depth.most_cells(), *slices));
        self.accumulate(rounds, depth.points(), sums, &mut |emitter, round, before| {
            let first = emitter.shader.multiply(round, *slices);
            let (origin, cell) = (emitter.origin(), emitter.shader.add(first, slice));
            let corner = emitter.enter(&origin, depth, cell, depth.is_multiple_of(*slices));
            let steps =
                corner.cell(depth).into_iter().step_by(if dot.is_some() { DOT as usize } else { 1 }).collect_vec();
            // One sum takes all its terms at once, so one that is spilled is loaded once.
            let mut sums = before.clone();
            for ((number, point), step) in iproduct!(points.iter().enumerate(), &steps) {
                let is_active = emitter.shader.both(point.is_active, corner.is_active);
                let (point, own) =
                    (Point { is_active, ..point.with(depth, step) }, &mut sums[number * count..][..count]);
                let updated = match dot {
                    Some(sum) => {
                        let words = sum.operands().map(|operand| emitter.load_word(&operand.access, &point));
                        vec![emitter.add_dot_product(sum, own[0], words)]
                    }
                    None => emitter.updated_values(&point, own),
                };
                own.copy_from_slice(&updated);
            }
            sums.into_iter()
                .zip(before)
                .map(|(sum, before)| emitter.shader.select(corner.is_active, sum, before))
                .collect()
        })
    }
}
