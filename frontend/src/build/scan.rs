//! Cumulative reductions, such as running sums.
//!
//! Each short block is scanned in order, then the totals of the blocks likewise, and so on. An element's result is what
//! it has within its block, joined with what came before that block in its group, and so on outward. So a block ends on
//! the very value that the next one starts from: a sum of floats that are not negative never falls, and a zero never
//! moves it. No total takes more than a few terms, so it does not drift either.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{ValueId, Window};
use tosa_aot_ir::{DType, Scalar, Size, Tensor, TensorType, ceil_div, shape};

use super::axes::{extents, inverse};
use super::{GraphBuilder, Reduction};
use crate::error::Result;

/// A block of this length fills a vector, and its steps still fuse into one kernel.
const LONGEST_BLOCK: i64 = 8;
const SHORTEST_EVEN_BLOCK: i64 = 5;

/// Windows along one axis that all reach one of its ends.
struct Cumulative {
    axis: usize,
    /// Whether that end is the last.
    is_reversed: bool,
    /// The rest is as seen from that end. This is the padding that some window ends in.
    padding: [Size; 2],
    /// Where the first and the last window end, once that is added.
    ends: [Size; 2],
    stride: i64,
}

impl Cumulative {
    fn of(axis: usize, length: Size, window: Window, [low, high]: [Size; 2]) -> Option<Self> {
        let count = window.count(low + length + high);
        if window.dilation != 1
            || window.size.is_below(2)
            || count.is_below(2)
            || (count.least() < 1 && window.stride > 1)
        {
            return None;
        }
        let travel = (count - 1) * window.stride;
        // What the last window leaves of the padding counts for nothing.
        let high = travel + window.size - low - length;
        let is_reversed = !travel.is_at_most(low);
        let [near, far] = if is_reversed { [high, low] } else { [low, high] };
        let unused = near.min(window.size - 1);
        let first = window.size - 1 - unused;
        let (padding, ends) = ([near - unused, far], [first, first + travel]);
        travel.is_at_most(near).then_some(Self { axis, is_reversed, padding, ends, stride: window.stride })
    }
}

impl GraphBuilder<'_> {
    /// A cumulative reduction arrives as windows as long as their axis. A scan gives the same in linear time, if the
    /// initial values, which pad the axis, may be joined any number of times.
    pub(super) fn try_scan(
        &mut self,
        reduction: &Reduction,
        windows: &[Window],
        padding: &[[Size; 2]],
        sliding: &[usize],
    ) -> Result<Option<Vec<ValueId>>> {
        let (ty, dtypes) = (self.ty(reduction.tensors[0]).clone(), self.dtypes(&reduction.tensors));
        let names_no_size = reduction.combine.body.sizes().next().is_none();
        let is_idempotent =
            |initials: Vec<Scalar>| names_no_size && reduction.combine.evaluate(&initials.repeat(2)) == initials;
        let takes_axes_in_turn = sliding.len() == 1 || (sliding.len() > 1 && reduction.as_tosa(self).is_some());
        if !takes_axes_in_turn || ty.elements() == 0 || !reduction.constant_initials(self).is_some_and(is_idempotent) {
            return Ok(None);
        }
        let axes = sliding.iter().map(|&axis| Cumulative::of(axis, ty.shape[axis], windows[axis], padding[axis]));
        let Some(axes) = axes.collect::<Option<Vec<_>>>() else { return Ok(None) };

        let reduction = reduction.widened(self)?;
        let mut values = reduction.tensors.clone();
        for cumulative in axes {
            values = Scanner { builder: self, reduction: &reduction, cumulative }.windows(&values)?;
        }
        let values = reduction.join_initials(self, &values)?;
        izip!(values, dtypes).map(|(value, dtype)| self.convert(value, dtype)).try_collect().map(Some)
    }
}

struct Scanner<'a, 'b> {
    builder: &'a mut GraphBuilder<'b>,
    reduction: &'a Reduction,
    cumulative: Cumulative,
}

impl<'b> Scanner<'_, 'b> {
    fn windows(&mut self, values: &[ValueId]) -> Result<Vec<ValueId>> {
        let Cumulative { axis, is_reversed, padding: [near, far], ends: [first, last], stride } = self.cumulative;
        let (shape, lengths) = (self.builder.shape(values[0]), (last + 1).as_fixed().map(block_lengths));
        // Vectors lie along the blocks, unless the axes after this one can fill them.
        let mut order = (0..shape.len()).collect_vec();
        if shape[axis + 1..].iter().product::<Size>().is_below(LONGEST_BLOCK) {
            order[axis..].rotate_left(1);
        }
        let (mut shape, axis) = (extents(&shape, &order), inverse(&order)[axis]);
        let reversed = is_reversed.then_some(axis);
        shape[axis] = lengths.as_ref().map_or(last + 1, |lengths| lengths.iter().product());
        let padding = [near, far + shape[axis] - (last + 1)];
        let padded = self.each(values, |builder, value, initial| {
            let value = builder.transpose(value, &order)?;
            let value = builder.reverse(value, reversed)?;
            builder.pad_axis(value, initial, axis, padding)
        })?;

        let [outer, columns] = [&shape[..axis], &shape[axis + 1..]].map(|part| part.iter().product::<Size>());
        let scanned = match lengths {
            Some(lengths) => self.scan(padded, &lengths, [outer * shape[axis], columns])?,
            None => self.scan_varying(&padded, [outer, shape[axis], columns])?,
        };
        let (mut starts, mut limits, mut strides) =
            (vec![Size::ZERO; shape.len()], shape.clone(), vec![1; shape.len()]);
        (starts[axis], limits[axis], strides[axis]) = (first, last + 1, stride);
        self.each(&scanned, |builder, value, _| {
            let value = builder.reshape(value, shape.clone())?;
            let value = builder.strided_slice(value, &starts, &limits, &strides)?;
            let value = builder.reverse(value, reversed)?;
            builder.transpose(value, &inverse(&order))
        })
    }

    /// Scans down the rows of matrices, afresh after as many as the product of `lengths`.
    fn scan(&mut self, values: Vec<ValueId>, lengths: &[i64], [mut rows, columns]: [Size; 2]) -> Result<Vec<ValueId>> {
        let (mut totals, mut results, mut span) = (values, Vec::new(), 1);
        for &length in lengths {
            rows = rows / length;
            let blocks = self.reshape(&totals, &shape![rows, length, 1, columns])?;
            let scanned = self.scan_blocks(&blocks, 1, length)?;
            totals = self.element(&scanned, 1, length - 1)?;
            results = if span == 1 {
                scanned
            } else {
                let before =
                    self.each(&scanned, |builder, value, initial| builder.pad_axis(value, initial, 1, [1, -1]))?;
                let within = self.reshape(&results, &shape![rows, length, span, columns])?;
                self.join(&before, &within)?
            };
            span *= length;
        }
        Ok(results)
    }

    /// Scans the middle one of three axes, whose length varies. There are as many levels as its bound needs, but each
    /// has only as many blocks as the length does.
    fn scan_varying(&mut self, values: &[ValueId], [outer, length, columns]: [Size; 3]) -> Result<Vec<ValueId>> {
        let block = length.most().clamp(1, LONGEST_BLOCK);
        let count = length.ceil_div(block);
        let scan_level = |this: &mut Self, values: &[ValueId], length: Size| {
            let count = length.ceil_div(block);
            let blocks = this.each(values, |builder, value, initial| {
                let rows = builder.reshape(value, [outer, length, columns])?;
                let padded = builder.pad_axis(rows, initial, 1, [Size::ZERO, count * block - length])?;
                builder.reshape(padded, shape![outer, count, block, columns])
            })?;
            this.scan_blocks(&blocks, 2, block)
        };
        let mut results = scan_level(self, values, length)?;
        let (mut scanned, mut totals, mut span) = (results.clone(), count, 1);
        while totals.most() > 1 {
            let ends = self.element(&scanned, 2, block - 1)?;
            scanned = scan_level(self, &ends, totals)?;
            totals = totals.ceil_div(block);
            let numbers = self.builder.coordinates(DType::I32, shape![1, count, 1, 1], 1)?;
            let places = self.builder.elementwise([numbers], |[number]| number >> i64::from(i64::ilog2(span)))?;
            let before = self.each(&scanned, |builder, value, initial| {
                let before = builder.pad_axis(value, initial, 2, [1, -1])?;
                let before = builder.reshape(before, shape![outer, totals * block, 1, columns])?;
                builder.pick(before, 1, places)
            })?;
            results = self.join(&before, &results)?;
            span *= block;
        }
        self.each(&results, |builder, value, _| {
            let rows = builder.reshape(value, [outer, count * block, columns])?;
            builder.slice_axis(rows, 1, 0, length)
        })
    }

    /// Scans along one of four axes, in order. Each step joins one element to the places from its own on, and the
    /// initial value to the others.
    fn scan_blocks(&mut self, blocks: &[ValueId], axis: usize, length: i64) -> Result<Vec<ValueId>> {
        let (shape, first) = (self.builder.shape(blocks[0]), self.element(blocks, axis, 0)?);
        let line: [i64; 4] = std::array::from_fn(|own| if own == axis { length } else { 1 });
        let mut running = self.each(&first, |builder, value, _| builder.expand(value, &shape))?;
        for step in 1..length {
            let places = (0..length).map(|place| Scalar::bool(place >= step));
            let takes = self.builder.constant(Tensor::from_scalars(TensorType::new(DType::Bool, line), places))?;
            let element = self.element(blocks, axis, step)?;
            let offered = self.each(&element, |builder, value, initial| {
                builder.elementwise([takes, value, initial], |[takes, value, initial]| takes.select(value, initial))
            })?;
            running = self.join(&running, &offered)?;
        }
        Ok(running)
    }

    fn join(&mut self, earlier: &[ValueId], later: &[ValueId]) -> Result<Vec<ValueId>> {
        let inputs = if self.cumulative.is_reversed { [later, earlier] } else { [earlier, later] };
        self.builder.map(&self.reduction.combine, &inputs.concat())
    }

    fn element(&mut self, blocks: &[ValueId], axis: usize, place: i64) -> Result<Vec<ValueId>> {
        self.each(blocks, |builder, value, _| builder.slice_axis(value, axis, place, 1))
    }

    fn reshape(&mut self, values: &[ValueId], shape: &[Size]) -> Result<Vec<ValueId>> {
        self.each(values, |builder, value, _| builder.reshape(value, shape))
    }

    /// `change` takes each tensor with its initial value.
    fn each(
        &mut self,
        values: &[ValueId],
        change: impl Fn(&mut GraphBuilder<'b>, ValueId, ValueId) -> Result<ValueId>,
    ) -> Result<Vec<ValueId>> {
        izip!(values, &self.reduction.initials).map(|(&value, &initial)| change(self.builder, value, initial)).collect()
    }
}

/// The length of a block at each level, from the innermost. Their product is `length`, or a little more.
fn block_lengths(mut length: i64) -> Vec<i64> {
    let mut lengths = Vec::new();
    while length > 1 {
        let divisor = (SHORTEST_EVEN_BLOCK..=LONGEST_BLOCK).rev().find(|block| length % block == 0);
        let block = divisor.unwrap_or(ceil_div(length, ceil_div(length, LONGEST_BLOCK)));
        lengths.push(block);
        length = ceil_div(length, block);
    }
    lengths
}
