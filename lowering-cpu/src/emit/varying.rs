//! Loops whose length is an argument of the kernel, or is loaded. Each size of block gets a loop, which may run no
//! round.
//!
//! ```text
//! for a<{n} by 32, in vectors of 8      becomes      n / 32 blocks of 32;  n % 32 / 8 of 8;  n % 8 lanes, under a mask
//! ```

use itertools::Itertools;
use tosa_aot_ir::linalg::{Affine, DimId};
use tosa_aot_ir::{DType, Size};
use tosa_aot_ir_cpu::loops::{Binary, Cast, Comparison, Instruction, Lane, Type, Value};

use super::{Cursor, Emitter, LoopBody};
use crate::nest::Argument;
use crate::schedule::{Remainders, STREAMS};

/// Blocks of one size, one after another.
struct Blocks {
    size: i64,
    count: Value,
    /// See [`Cursor::lanes`].
    lanes: Option<Value>,
}

impl<'a> Emitter<'a> {
    /// Leaves at once if the call ends before the tile along any dimension.
    pub(super) fn unless_empty(&mut self, body: impl FnOnce(&mut Self)) {
        let dims = &self.nest.dims;
        let lengths = dims.kept().filter(|&dim| dims[dim].varies()).map(|dim| self.size_of(dim)).collect_vec();
        let least = lengths.into_iter().reduce(|a, b| self.builder.binary(Binary::Min, a, b));
        let Some(least) = least else { return body(self) };
        let zero = self.builder.constant(0, Type::INDEX);
        let has_points = self.compare(Comparison::Less, DType::I64, zero, least);
        self.builder.open_conditional_scope();
        body(self);
        self.builder.close_conditional_scope(has_points);
    }

    /// As [`Self::loops`], where the outermost dimension varies.
    pub(super) fn varying_loops(
        &mut self,
        dim: DimId,
        inner: &[DimId],
        mut carried: Vec<Value>,
        body: &LoopBody<'a, '_>,
    ) -> Vec<Value> {
        let range = self.ranges[dim].clone();
        let (mut done, mut length) = (self.first_point(dim), self.length(dim));
        if let Some(first) = done {
            length = self.builder.binary(Binary::Sub, length, first);
        }
        length = self.at_least_zero(length);

        let mut blocks = self.blocks(dim, length).into_iter().map(|blocks| (blocks, 1)).collect_vec();
        if self.plan.interleaved == Some(dim) && range.end - range.start >= STREAMS * blocks[0].0.size {
            let Blocks { size, count: all, lanes } = blocks[0].0;
            let count = self.quotient(all, STREAMS);
            blocks[0].0.count = self.builder.binary_with_constant(Binary::And, all, STREAMS as u64 - 1);
            blocks.insert(0, (Blocks { size, count, lanes }, STREAMS));
        }
        for (Blocks { size, count, lanes }, streams) in blocks {
            // The blocks may lie anywhere in the range, which is all that is known of their indices.
            let anywhere =
                Cursor { index: done, size: 1, count: range.end - range.start - size + 1, ..Cursor::default() };
            self.open_blocks.push((dim, anywhere));
            let open = self.builder.open_varying_loop(count, (range.end - range.start) / size, carried);
            let plan = self.plan;
            let is_minor = lanes.is_some() || 2 * size <= plan.unroll[dim].min(range.end - range.start);
            self.plan = plan.minor.as_deref().filter(|_| is_minor).unwrap_or(plan);
            let (mut next, mut index) = (open.current.clone(), Some(open.index).filter(|_| lanes.is_none()));
            for stream in 0..streams {
                index = index.map(|own| if stream == 0 { own } else { self.builder.binary(Binary::Add, own, count) });
                self.cursors[dim] = Cursor { index, start: range.start, size, count: 1, blocks_before: 0, lanes };
                next = self.loops(inner, next, body);
            }
            self.plan = plan;
            carried = self.builder.close_loop(open, next);
            self.open_blocks.pop();

            let covered = self.builder.binary_with_constant(Binary::Mul, count, (streams * size) as u64);
            done = Some(done.map_or(covered, |done| self.builder.binary(Binary::Add, done, covered)));
        }
        self.cursors[dim] = Cursor::default();
        carried
    }

    /// `size`, less what `index` has at the corner of the tile beyond its constant.
    pub(super) fn argument(&mut self, size: Size, index: &Affine) -> Value {
        let wanted = Argument::new(size, index);
        let number = self.nest.arguments.iter().position(|own| *own == wanted).expect("an argument");
        self.builder.pure(Instruction::Argument(number as u32), Type::INDEX)
    }

    /// How many points of a dimension's current range the call has. It is negative if the call ends before the range.
    pub(super) fn length(&mut self, dim: DimId) -> Value {
        let size = self.nest.dims[dim].varies().then(|| self.size_of(dim));
        let ends = [size, self.end_of_needed(dim)].into_iter().flatten();
        let whole = (self.ranges[dim].end - self.ranges[dim].start) as u64;
        let Some(end) = ends.reduce(|a, b| self.builder.binary(Binary::Min, a, b)) else {
            return self.builder.constant(whole, Type::INDEX);
        };
        let length = self.within_range(dim, end);
        self.builder.binary_with_constant(Binary::Min, length, whole)
    }

    /// Where the call ends along a dimension that varies, from the corner of the tile.
    fn size_of(&mut self, dim: DimId) -> Value {
        self.argument(self.nest.dims[dim].size(), &Affine::dim(dim))
    }

    /// Counts a point from the start of the dimension's current range.
    fn within_range(&mut self, dim: DimId, point: Value) -> Value {
        let point = self.builder.binary_with_constant(Binary::Sub, point, self.ranges[dim].start as u64);
        let moved = self.index(|own, cursor| if own == dim { cursor.size } else { 0 });
        moved.map_or(point, |moved| self.builder.binary(Binary::Sub, point, moved))
    }

    /// How many blocks of `size` it takes to cover a length.
    pub(super) fn blocks_to_cover(&mut self, length: Value, size: i64) -> Value {
        let length = self.at_least_zero(length);
        let rounded = self.builder.binary_with_constant(Binary::Add, length, size as u64 - 1);
        self.quotient(rounded, size)
    }

    /// Where the needed points or a border start within the current range.
    fn first_point(&mut self, dim: DimId) -> Option<Value> {
        if let Some(first) = self.first_needed(dim) {
            let first = self.within_range(dim, first);
            return Some(self.at_least_zero(first));
        }
        // The end says that `constant - point < argument`.
        let end = self.nest.start_of(dim)?;
        let (argument, above) = (self.argument(end.size, &end.index), end.index.constant + 1);
        let above = self.builder.constant(above as u64, Type::INDEX);
        let first = self.builder.binary(Binary::Sub, above, argument);
        Some(self.at_least_zero(first))
    }

    /// They cover `length` points.
    fn blocks(&mut self, dim: DimId, length: Value) -> Vec<Blocks> {
        let (extent, unroll) = (self.ranges[dim].end - self.ranges[dim].start, self.plan.unroll[dim]);
        if self.plan.vector == Some(dim) {
            let lanes = self.plan.lanes;
            let sizes = [unroll, lanes].into_iter().filter(|&size| size <= extent);
            let (mut blocks, rest) = self.largest_first(sizes, length);
            if lanes > 1 {
                let count = self.builder.binary_with_constant(Binary::Min, rest, 1);
                blocks.push(Blocks { size: lanes.min(extent), count, lanes: Some(rest) });
            }
            return blocks;
        }
        let largest = unroll.min(extent);
        let smaller = match self.plan.remainders {
            _ if self.nest.dims[dim].is_reduction() => 1,
            Remainders::Evened if largest > 2 => return self.evened(largest, length),
            Remainders::Halved => 1 << largest.ilog2(),
            _ => 1,
        };
        let halves = std::iter::successors(Some(smaller), |&size| (size > 1).then_some(size / 2));
        self.largest_first([largest].into_iter().chain(halves), length).0
    }

    /// As many blocks of each size as fit, and the points that are left.
    fn largest_first(&mut self, sizes: impl Iterator<Item = i64>, mut rest: Value) -> (Vec<Blocks>, Value) {
        let mut blocks = Vec::new();
        for size in sizes.dedup() {
            let count = self.quotient(rest, size);
            let covered = self.builder.binary_with_constant(Binary::Mul, count, size as u64);
            rest = self.builder.binary(Binary::Sub, rest, covered);
            blocks.push(Blocks { size, count, lanes: None });
        }
        (blocks, rest)
    }

    /// Of every size up to `largest`. At most two of them, which are neighbors, have any blocks.
    fn evened(&mut self, largest: i64, length: Value) -> Vec<Blocks> {
        let total = self.blocks_to_cover(length, largest);
        // This many blocks have at least `size` points, once each has been given fewer.
        let mut reaching = |size: i64| {
            let given = self.builder.binary_with_constant(Binary::Mul, total, size as u64 - 1);
            let left = self.builder.binary(Binary::Sub, length, given);
            let left = self.at_least_zero(left);
            self.builder.binary(Binary::Min, left, total)
        };
        let reaching: Vec<Value> = (1..=largest).map(&mut reaching).collect();
        let blocks = |(position, &own): (usize, &Value)| {
            let count = reaching.get(position + 1).map_or(own, |&larger| self.builder.binary(Binary::Sub, own, larger));
            Blocks { size: position as i64 + 1, count, lanes: None }
        };
        reaching.iter().enumerate().rev().map(blocks).collect()
    }

    /// The dividend is not negative.
    fn quotient(&mut self, dividend: Value, divisor: i64) -> Value {
        match divisor as u64 {
            1 => dividend,
            power if power.is_power_of_two() => {
                self.builder.binary_with_constant(Binary::ShiftRightUnsigned, dividend, power.ilog2().into())
            }
            other => self.builder.binary_with_constant(Binary::DivUnsigned, dividend, other),
        }
    }

    fn at_least_zero(&mut self, value: Value) -> Value {
        self.builder.binary_with_constant(Binary::Max, value, 0)
    }

    /// The `Bool`s that hold in the first `count` lanes.
    pub(super) fn first_lanes(&mut self, count: Value) -> Value {
        let (lanes, count) = (self.ramp(0, 1, Lane::I32), self.cast(Cast::Wrap, count, Lane::I32));
        self.compare(Comparison::Less, DType::I32, lanes, count)
    }
}
