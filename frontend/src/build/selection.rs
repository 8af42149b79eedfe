//! Operations whose results have as many elements as the data decides.

use itertools::Itertools;
use tosa_aot_ir::graph::{Extended, Formula, NanMode, ReduceOp, ValueId};
use tosa_aot_ir::scalar::{BinaryOp, UnaryOp};
use tosa_aot_ir::{DType, Scalar, Size, ValueType, ensure, shape};

use super::lookup::strides;
use super::math::total_order;
use super::{Domain, Expr, GraphBuilder, activation};
use crate::error::Result;

/// Greedy choice of boxes, for each image and each class.
pub struct Suppression {
    /// `[images, boxes, 4]`, with the two coordinates of a corner and then those of the opposite one.
    pub boxes: ValueId,
    /// `[images, classes, boxes]`. A box that may not be chosen has negative infinity.
    pub scores: ValueId,
    /// The most boxes that are chosen of one class.
    pub most: Size,
    /// Whether the corners may come in any order. If not, a box that is turned over overlaps none.
    pub sorts_corners: bool,
}

/// The distinct slices of a tensor along its first axis.
pub struct Distinct {
    /// Where each first occurs.
    pub firsts: ValueId,
    /// For each slice of the tensor, which of them it is.
    pub numbers: ValueId,
    pub counts: ValueId,
}

impl GraphBuilder<'_> {
    /// The places of the true elements of a vector, as `i32`. If their number is declared, a call in which there are
    /// more or fewer fails.
    pub fn true_places(&mut self, mask: ValueId, declared: Option<i64>) -> Result<ValueId> {
        if let Some(known) = self.known(mask) {
            super::check_table(&known.ty.shape)?;
            let places = known.scalars().positions(|element| element.bits != 0).map(|place| place as i64);
            return self.integer_vector(DType::I32, &places.collect_vec());
        }
        let [length] = self.extents("the mask", mask)?;
        if length == 0 {
            return self.integer_vector(DType::I32, &[]);
        }
        let ones = self.convert(mask, DType::I32)?;
        let before = self.running_sum(ones, 0, [true, false])?;
        let targets = self.elementwise([mask, before], |[holds, before]| holds.select(before, -1))?;
        // There is room for all, since a scatter cannot take a tensor that turns out to be empty.
        let blank = self.zeros(DType::I32, [declared.map_or(length, Size::from)])?;
        let places = self.iota(&ValueType::new(DType::I32, [length]), 0)?;
        let places = self.put_rows([blank, targets, places], |_, new| new)?;
        let total = self.reduce_axes(ReduceOp::Sum, ones, &[0])?;
        if let Some(count) = declared {
            return self.require_size(total, count, places);
        }
        let count = self.measure("the number of selected elements", total, Some(length))?;
        self.slice_axis(places, 0, 0, count)
    }

    /// `value`, unless a size that is found in the call differs from the one that the file declares.
    pub fn require_size(&mut self, found: ValueId, declared: i64, value: ValueId) -> Result<ValueId> {
        let agrees = self.elementwise([found], |[found]| found.eq(declared))?;
        self.require(agrees, value, &format!("the data gives another size than the {declared} that the file declares"))
    }

    /// The numbers from a start up to a limit, a step apart.
    pub fn range(&mut self, operands: [ValueId; 3], declared: Option<i64>) -> Result<ValueId> {
        Domain::Number.check(self, &operands)?;
        let dtype = self.dtype(operands[0]);
        let working = if dtype.is_float() { dtype.max(DType::F32) } else { DType::I64 };
        let mut scalars = operands;
        for value in &mut scalars {
            ensure!(self.ty(*value).elements() == 1, "expected one number, found a {}", self.ty(*value));
            let scalar = self.reshape(*value, shape![])?;
            *value = self.convert(scalar, working)?;
        }
        let [start, _, step] = scalars;
        ensure!(self.uniform(step).is_none_or(|step| step.to_f64() != 0.0), "the step is 0");
        let found = self.elementwise(scalars, |[start, limit, step]| {
            if working.is_float() {
                return ((limit - start).convert(DType::F64) / step.convert(DType::F64))
                    .unary(UnaryOp::Ceil)
                    .convert(DType::I64)
                    .max(0);
            }
            (-activation::floor_div(start - limit, step)).max(0)
        })?;
        let known = self.uniform(found).map(|count| count.to_i64().into()).or_else(|| self.known_count(operands));
        let count = match known.or(declared.map(Size::from)) {
            Some(count) => count,
            None => self.measure("the length of a range", found, None)?,
        };
        let places = self.iota(&ValueType::new(working, [count]), 0)?;
        let numbers =
            self.elementwise([places, start, step], |[place, start, step]| (start + place * step).convert(dtype))?;
        declared.filter(|_| known.is_none()).map_or(Ok(numbers), |count| self.require_size(found, count, numbers))
    }

    /// The length of a range whose ends follow from sizes.
    fn known_count(&self, operands: [ValueId; 3]) -> Option<Size> {
        let [start, limit, step] = operands.map(|operand| self.known_sizes(operand)?.pop());
        let (distance, step) = (limit? - start?, step?);
        let (distance, step) = if step.is_below(0) { (-distance, -step) } else { (distance, step) };
        (step.least() > 0).then(|| distance.ceil_div(step).max(0))
    }

    /// The coordinates of the elements that are not zero, as `i64` of the shape `[count, rank]`.
    pub fn nonzero(&mut self, tensor: ValueId, declared: Option<i64>) -> Result<ValueId> {
        // PyTorch asks again for each use of a mask. One answer has one size, which then need not be compared.
        if let (Some(&points), None) = (self.nonzeros.get(&tensor), declared)
            && self.nodes.iter().rev().any(|node| node.outputs == [points])
        {
            return Ok(points);
        }
        let shape = self.shape(tensor);
        let flat = self.reshape(tensor, [self.ty(tensor).elements()])?;
        let mask = self.convert(flat, DType::Bool)?;
        let places = self.true_places(mask, declared)?;
        let places = self.insert_axis(places, 1)?;
        let positive = |numbers: Vec<Size>| numbers.into_iter().map(|number| number.max(1)).collect_vec();
        let strides = self.size_vector(DType::I64, positive(strides(&shape)))?;
        let extents = self.size_vector(DType::I64, positive(shape))?;
        let points = self.apply([places, strides, extents], |[place, stride, extent]| {
            (place.convert(DType::I64) / stride).binary(BinaryOp::Rem, extent)
        })?;
        if self.ty(points).varies() {
            self.nonzeros.insert(tensor, points);
        }
        Ok(points)
    }

    /// The distinct rows of a matrix, in rising order or else in the order in which they first occur. All are `i32`.
    pub fn distinct_rows(&mut self, rows: ValueId, is_sorted: bool, declared: Option<i64>) -> Result<Distinct> {
        let [length, width] = self.extents("the rows", rows)?;
        ensure!(length != 0, "the tensor is empty");
        // Adding 0 makes the two zeros one.
        let keys = self.elementwise([rows], |[x]| total_order(if x.dtype().is_float() { x + 0 } else { x }))?;
        let places = self.iota(&ValueType::new(DType::I32, [length]), 0)?;
        let sort_by_column = |this: &mut Self, step: ValueId, order: &[ValueId]| {
            let last_first = this.elementwise([step], |[step]| step.lift(width - 1) - step)?;
            let column = this.take(keys, 1, last_first, 1)?;
            let column = this.reshape(column, [length])?;
            let column = this.pick(column, 0, order[0])?;
            Ok(vec![this.sorted_by(column, order[0])?])
        };
        let order = if width == 1 {
            let first = self.zeros(DType::I32, shape![])?;
            sort_by_column(self, first, &[places])?[0]
        } else {
            self.repeat(width, &[places], sort_by_column)?[0]
        };

        let sorted = self.take_indices(keys, 0, order, 0)?;
        let previous =
            self.pad_by_edge(sorted, &[[length.min(1), Size::ZERO], [Size::ZERO; 2]], super::Edge::Repeat)?;
        let previous = self.slice_axis(previous, 0, 0, length)?;
        let differs = self.elementwise([sorted, previous], |[a, b]| a.ne(b))?;
        let differs = self.reduce_axes(ReduceOp::Any, differs, &[1])?;
        let starts_run = self.elementwise([differs, places], |[differs, place]| differs | place.eq(0))?;
        let starts = self.true_places(starts_run, declared)?;
        let mut firsts = self.pick(order, 0, starts)?;
        let ones = self.convert(differs, DType::I32)?;
        let mut runs = self.running_sum(ones, 0, [false; 2])?;
        let count = self.shape(starts)[0];
        let blank = self.zeros(DType::I32, [count])?;
        if !is_sorted {
            let numbers = self.iota(&ValueType::new(DType::I32, [count]), 0)?;
            let by_first = self.sorted_by(firsts, numbers)?;
            let renumbered = self.put_rows([blank, by_first, numbers], |_, new| new)?;
            (firsts, runs) = (self.pick(firsts, 0, by_first)?, self.pick(renumbered, 0, runs)?);
        }
        let ones = self.splat([length], Scalar::int(DType::I32, 1))?;
        let counts = self.put_rows([blank, runs, ones], |old, new| old + new)?;
        let Some(count) = count.as_fixed() else {
            return Ok(Distinct { firsts, numbers: self.put_rows([places, order, runs], |_, new| new)?, counts });
        };
        let found = self.reduce_axes(ReduceOp::Max(NanMode::Propagate), runs, &[0])?;
        let found = self.elementwise([found], |[last]| last + 1)?;
        Ok(Distinct {
            firsts,
            numbers: self.put_rows([places, order, runs], |_, new| new)?,
            counts: self.require_size(found, count, counts)?,
        })
    }

    /// A vector in the rising order of some keys. Equal keys keep their order.
    fn sorted_by(&mut self, keys: ValueId, values: ValueId) -> Result<ValueId> {
        let parameters = [keys, keys, values, values].map(|value| self.dtype(value));
        let before = Formula::new(&parameters, |pairs| pairs[0].lt(pairs[1]));
        Ok(self.emit_extended(Extended::Sort { axis: 0, before }, &[keys, values])?[1])
    }

    /// The boxes that are chosen, best first, and their scores. Both are `[images, classes, most]`, and end in -1 and
    /// in 0 if there are fewer. `lower` gives a box's new score from its score, its overlap with the box just chosen,
    /// and the scalar `settings`.
    pub fn suppress(
        &mut self,
        &Suppression { mut boxes, mut scores, most, sorts_corners }: &Suppression,
        settings: &[ValueId],
        lower: impl for<'t> FnOnce(Expr<'t>, Expr<'t>, &[Expr<'t>]) -> Expr<'t>,
    ) -> Result<[ValueId; 2]> {
        let ([images, classes, mut count], dtype) = (self.extents("the scores", scores)?, self.dtype(scores));
        self.check_shape("the boxes", boxes, shape![images, count, 4])?;
        // A step reads a box and writes a place. Where there may be none, there is a spare one that is never chosen.
        let room = if count == 0 || most == 0 { most } else { most.max(1) };
        let chosen = self.splat([images, classes, room], Scalar::int(DType::I32, -1))?;
        let chosen_scores = self.zeros(dtype, [images, classes, room])?;
        if count == 0 || most == 0 {
            return Ok([chosen, chosen_scores]);
        }
        if count.least() < 1 {
            let (zero, never) = (self.zero(self.dtype(boxes))?, self.number(dtype, f64::NEG_INFINITY)?);
            (boxes, scores) = (self.pad_axis(boxes, zero, 1, [0, 1])?, self.pad_axis(scores, never, 2, [0, 1])?);
            count += 1;
        }
        let columns = self.transpose(boxes, &[0, 2, 1])?;
        let mut corners = self.split(columns, 1, [1; 4])?;
        if sorts_corners {
            corners = self
                .elementwise_many(&corners, |c| vec![c[0].min(c[2]), c[1].min(c[3]), c[0].max(c[2]), c[1].max(c[3])])?;
        }
        let corners: Vec<_> = corners.into_iter().map(|it| self.expand(it, [images, classes, count])).try_collect()?;
        let places = self.coordinates(DType::I32, [images, classes, count], 2)?;
        let initials = [self.zeros(DType::I32, shape![])?, scores, chosen, chosen_scores];

        let results = self.repeat_while(
            &initials,
            |this, carried| {
                let best = this.reduce_axes(ReduceOp::Max(NanMode::Propagate), carried[1], &[0, 1, 2])?;
                this.elementwise([carried[0], best], |[step, best]| step.lt(most) & best.gt(f64::NEG_INFINITY))
            },
            |this, carried| {
                let (step, scores) = (carried[0], carried[1]);
                let best = this.first_greatest(scores, 2)?;
                let score = this.pick(scores, 2, best)?;
                let own: Vec<_> = corners.iter().map(|&corner| this.pick(corner, 2, best)).try_collect()?;
                let inputs = [&corners, &own, &[scores, places, best][..], settings].concat();
                let lowered = this.elementwise_many(&inputs, |all| {
                    let lowered = lower(all[8], overlap(&all[..4], &all[4..8]), &all[11..]);
                    vec![(all[9].eq(all[10]) | all[8].eq(f64::NEG_INFINITY)).select(f64::NEG_INFINITY, lowered)]
                })?;
                let found = this.elementwise_many(&[best, score], |pair| {
                    let is_found = pair[1].gt(f64::NEG_INFINITY);
                    vec![is_found.select(pair[0], -1), is_found.select(pair[1], 0)]
                })?;
                let next = this.elementwise([step], |[step]| step + 1)?;
                Ok(vec![
                    next,
                    lowered[0],
                    this.put(carried[2], 2, step, found[0])?,
                    this.put(carried[3], 2, step, found[1])?,
                ])
            },
        )?;
        Ok([self.slice_axis(results[2], 2, 0, most)?, self.slice_axis(results[3], 2, 0, most)?])
    }
}

/// The area of the intersection of two boxes over that of their union.
fn overlap<'a>(a: &[Expr<'a>], b: &[Expr<'a>]) -> Expr<'a> {
    let [first, second] = [a, b].map(|c| (c[2] - c[0]) * (c[3] - c[1]));
    let [height, width] = [0, 1].map(|side| (a[side + 2].min(b[side + 2]) - a[side].max(b[side])).max(0));
    (first.gt(0) & second.gt(0)).select(height * width / (first + second - height * width), 0)
}
