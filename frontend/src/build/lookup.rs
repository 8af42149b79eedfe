//! Reads and writes by tensors of indices, as NumPy's indexing has them. An index out of range ends the call.

use itertools::Itertools;
use tosa_aot_ir::graph::{Extended, Formula, Op, Slices, ValueId};
use tosa_aot_ir::scalar::BinaryOp;
use tosa_aot_ir::{DType, IntoShape, Size, ensure, shape};

use super::{Domain, Expr, GraphBuilder, check_table, fixed};
use crate::error::Result;

/// Places that form more runs than this are gathered, and not joined from slices.
const MOST_RUNS: usize = 4;

/// How a scatter joins an old element and its update.
pub type Combine = for<'a> fn(Expr<'a>, Expr<'a>) -> Expr<'a>;

/// What lies beyond the ends of an axis that is padded with its own elements.
#[derive(Clone, Copy, PartialEq)]
pub enum Edge {
    /// `a a | a b c`
    Repeat,
    /// `c b | a b c`
    Reflect,
    /// `b a | a b c`
    Mirror,
    /// `b c | a b c`
    Wrap,
}

impl GraphBuilder<'_> {
    /// Indices from `-extent` on, as `i32` from 0 on. One that is out of range is -1 or `extent`.
    pub fn wrap_indices(&mut self, indices: ValueId, extent: impl Into<Size>) -> Result<ValueId> {
        let extent = extent.into();
        Domain::Integer.check(self, &[indices])?;
        check_indexable(extent)?;
        self.elementwise([indices], |[index]| {
            let index = index.convert(if index.dtype() <= DType::I32 { DType::I32 } else { DType::I64 });
            let index = index.clamp(-extent - 1, extent).convert(DType::I32);
            index.lt(0).select(index + extent, index)
        })
    }

    /// As [`Self::wrap_indices`], but one that is out of range ends the call.
    pub fn checked_indices(&mut self, indices: ValueId, extent: impl Into<Size>) -> Result<ValueId> {
        let extent = extent.into();
        let indices = self.wrap_indices(indices, extent)?;
        let is_inside = self.elementwise([indices], |[index]| index.ge(0) & index.lt(extent))?;
        self.require(is_inside, indices, &format!("an index is out of range for an axis of {extent}"))
    }

    /// The axes of the indices take the place of `axis`. Their first `shared` axes are those of the tensor.
    pub fn take_indices(&mut self, tensor: ValueId, axis: usize, indices: ValueId, shared: usize) -> Result<ValueId> {
        let (shape, index_shape) = (self.shape(tensor), self.shape(indices));
        ensure!(
            shared <= axis && index_shape.get(..shared).is_some_and(|own| self.may_agree(own, &shape[..shared])),
            "a {} and a {} do not share {shared} axes before axis {axis}",
            self.ty(tensor),
            self.ty(indices)
        );
        self.agree_shapes(&index_shape[..shared], &shape[..shared])?;
        let result = [&shape[..axis], &index_shape[shared..], &shape[axis + 1..]].concat();
        if shared == 0
            && let Some(taken) = self.try_slice_at(tensor, axis, indices)?
        {
            return self.reshape(taken, result);
        }
        let indices = self.wrap_indices(indices, shape[axis])?;
        if let (Some(known), Some(extent), 0) = (self.as_constant(indices), shape[axis].as_fixed(), shared) {
            let places = known.scalars().map(|place| place.to_i64()).collect_vec();
            let are_inside = places.iter().all(|place| (0..extent).contains(place));
            ensure!(are_inside, "an index is out of range for axis {axis} of a {}", self.ty(tensor));
            let taken = self.take_places(tensor, axis, &places)?;
            return self.reshape(taken, result);
        }
        let taken = self.take_rows(tensor, axis, indices, shared)?;
        self.reshape(taken, result)
    }

    /// Where the axis or the indices vary, those that lie at known distances from one place pick from a slice.
    fn try_slice_at(&mut self, tensor: ValueId, axis: usize, indices: ValueId) -> Result<Option<ValueId>> {
        let extent = self.shape(tensor)[axis];
        let Some(known) = self.known_sizes(indices).filter(|_| self.dtype(indices).is_integer()) else {
            return Ok(None);
        };
        if extent.is_fixed() && known.iter().all(|index| index.is_fixed()) {
            return Ok(None);
        }
        let wrap =
            |index: Size| if index.is_below(0) { Some(index + extent) } else { (index.least() >= 0).then_some(index) };
        let Some(places) = known.into_iter().map(wrap).collect::<Option<Vec<_>>>() else { return Ok(None) };
        let offsets: Option<Vec<_>> = places.iter().map(|place| (place - places[0]).as_fixed()).collect();
        let Some((&low, &high)) = offsets.iter().flatten().minmax().into_option() else { return Ok(None) };
        let (start, end) = (places[0] + low, places[0] + high + 1);
        let may_fit = !start.is_below(0) && !extent.is_below(end);
        ensure!(may_fit, "an index is out of range for axis {axis} of a {}", self.ty(tensor));
        let part = self.slice_axis(tensor, axis, start, end - start)?;
        self.take_places(part, axis, &offsets.iter().flatten().map(|offset| offset - low).collect_vec()).map(Some)
    }

    /// The entries of a vector at some indices of `i32`, none of which is negative.
    pub fn look_up(&mut self, table: ValueId, indices: ValueId) -> Result<ValueId> {
        let entries = self.take_rows(table, 0, indices, 0)?;
        self.reshape(entries, self.shape(indices))
    }

    /// `tosa.gather`, with the axes before `axis` as its batch.
    fn take_rows(&mut self, tensor: ValueId, axis: usize, indices: ValueId, shared: usize) -> Result<ValueId> {
        let shape = self.shape(tensor);
        let [batch, outer, inner, count] =
            [&shape[..shared], &shape[shared..axis], &shape[axis + 1..], &self.ty(indices).shape[shared..]]
                .map(|part| part.iter().product::<Size>());
        let table = self.reshape(tensor, [batch * outer, shape[axis], inner])?;
        let indices = self.reshape(indices, shape![batch, 1, count])?;
        let indices = self.expand(indices, [batch, outer, count])?;
        let indices = self.reshape(indices, [batch * outer, count])?;
        self.infer_like_input(Op::Gather, &[table, indices])
    }

    /// The elements at some places along an axis, all of which lie within it.
    pub fn take_places(&mut self, tensor: ValueId, axis: usize, places: &[i64]) -> Result<ValueId> {
        let mut shape = self.shape(tensor);
        let (mut runs, mut rest) = (Vec::new(), places);
        while let Some(&first) = rest.first().filter(|_| runs.len() <= MOST_RUNS) {
            let step = rest.get(1).map(|second| second - first).filter(|step| step.abs() <= 1).unwrap_or(1);
            let length = (0..).zip(rest).take_while(|&(at, &place)| place == first + at * step).count();
            runs.push((first, step, length as i64));
            rest = &rest[length..];
        }
        if places.is_empty() || runs.len() > MOST_RUNS {
            let indices = self
                .integer_vector(if shape[axis].most() > i32::MAX.into() { DType::I64 } else { DType::I32 }, places)?;
            let taken = self.take_rows(tensor, axis, indices, 0)?;
            shape[axis] = Size::fixed(places.len() as i64);
            return self.reshape(taken, shape);
        }
        let mut parts = Vec::new();
        for (first, step, length) in runs {
            let last = first + (length - 1) * step;
            let part = self.slice_axis(tensor, axis, first.min(last), (last - first).abs() + 1)?;
            let part = self.reverse(part, (step < 0).then_some(axis))?;
            shape[axis] = length.into();
            parts.push(self.expand(part, &shape)?);
        }
        self.concat(&parts, axis)
    }

    /// `count` elements along an axis from `start`, `step` apart. The step may be negative.
    pub fn take_strided(
        &mut self,
        tensor: ValueId,
        axis: usize,
        start: impl Into<Size>,
        step: i64,
        count: impl Into<Size>,
    ) -> Result<ValueId> {
        let (start, count, mut limits) = (start.into(), count.into(), self.shape(tensor));
        if count == 0 || count == 1 {
            return self.slice_axis(tensor, axis, start * count, count);
        }
        let (last, rank) = (start + (count - 1) * step, limits.len());
        let [low, high] = if step < 0 { [last, start] } else { [start, last] };
        let taken = if start.is_fixed() && count.is_fixed() {
            let (mut starts, mut strides) = (vec![Size::ZERO; rank], vec![1; rank]);
            (starts[axis], limits[axis], strides[axis]) = (low, high + 1, step.abs());
            self.strided_slice(tensor, &starts, &limits, &strides)?
        } else if step.abs() == 1 {
            // If there is nothing to take, the start may lie anywhere.
            let low = if count.least() > 0 { low } else { low.clamp(0, limits[axis]) };
            self.slice_axis(tensor, axis, low, count)?
        } else {
            return self.take_computed(tensor, axis, count, |number| number * step + start);
        };
        self.reverse(taken, (step < 0).then_some(axis))
    }

    /// `count` elements along an axis. `place` gives the place of each from its number, as `i32`.
    fn take_computed(
        &mut self,
        tensor: ValueId,
        axis: usize,
        count: Size,
        place: impl for<'t> FnOnce(Expr<'t>) -> Expr<'t>,
    ) -> Result<ValueId> {
        let mut shape = self.shape(tensor);
        check_indexable(shape[axis])?;
        shape[axis] = count;
        let numbers = self.coordinates(DType::I32, &shape, axis)?;
        let places = self.elementwise([numbers], |[number]| place(number))?;
        self.pick(tensor, axis, places)
    }

    /// Pads with the tensor's own elements. Negative padding crops first.
    pub fn pad_by_edge(&mut self, tensor: ValueId, padding: &[[Size; 2]], edge: Edge) -> Result<ValueId> {
        let cropping = padding.iter().map(|pair| pair.map(|amount| amount.min(0))).collect_vec();
        let zero = self.zero(self.dtype(tensor))?;
        let mut tensor = self.pad(tensor, zero, &cropping)?;
        let margins = padding.iter().map(|pair| pair.map(|amount| amount.max(0)));
        for (axis, [low, high]) in margins.enumerate().filter(|(_, pair)| *pair != [0, 0]) {
            let (extent, needed) = (self.shape(tensor)[axis], (low + high).min(1));
            ensure!(!extent.is_below(needed), "axis {axis} is empty, so it cannot be padded with its own elements");
            self.require_at_most(needed, extent)?;
            check_table(&[(low + high).as_fixed().unwrap_or(0)])?;
            let mut parts = vec![tensor];
            for (at, start, count) in [(1, extent, high), (0, -low, low)].into_iter().filter(|&(.., count)| count != 0)
            {
                parts.insert(at, self.margin(tensor, axis, [start, count], edge)?);
            }
            tensor = self.concat(&parts, axis)?;
        }
        Ok(tensor)
    }

    /// What lies at `count` places from `start`, which are beyond an end of the axis.
    fn margin(&mut self, tensor: ValueId, axis: usize, [start, count]: [Size; 2], edge: Edge) -> Result<ValueId> {
        let extent = self.shape(tensor)[axis];
        // The elements come again after a period, within which they turn round where a place passes `back` less itself.
        let (period, back) = match edge {
            Edge::Reflect => ((extent * 2 - 2).max(1), extent * 2 - 2),
            Edge::Mirror => ((extent * 2).max(1), extent * 2 - 1),
            Edge::Repeat | Edge::Wrap => (extent.max(1), extent * 2),
        };
        if let (true, Some(start), Some(count)) = (extent.is_fixed(), start.as_fixed(), count.as_fixed()) {
            let source = |place: Size| match edge {
                Edge::Repeat => place.clamp(0, extent - 1),
                _ => (place % period).min(back - place % period),
            };
            let places = (start..start + count).filter_map(|place| source(place.into()).as_fixed());
            return self.take_places(tensor, axis, &places.collect_vec());
        }
        check_indexable(back + count)?;
        self.take_computed(tensor, axis, count, |number| {
            if edge == Edge::Repeat {
                return (number + start).clamp(0, extent - 1);
            }
            let within = (number + start).binary(BinaryOp::Rem, period);
            let within = within.lt(0).select(within + period, within);
            within.min(within.lift(back) - within)
        })
    }

    /// For each index, the tensor's element at that place along an axis, and at the index's own place along the others.
    pub fn take_elements(&mut self, tensor: ValueId, axis: usize, indices: ValueId) -> Result<ValueId> {
        let (shape, index_shape) = (self.shape(tensor), self.shape(indices));
        if axis + 1 == shape.len() && index_shape.len() == shape.len() && index_shape[..axis] == shape[..axis] {
            return self.take_indices(tensor, axis, indices, axis);
        }
        let (slices, indices) = self.element_addresses(tensor, axis, indices)?;
        self.gather(tensor, &[indices], slices, self.shape(indices))
    }

    /// Joins updates to the elements that [`Self::take_elements`] would give, in order.
    pub fn put_elements(
        &mut self,
        [tensor, indices, updates]: [ValueId; 3],
        axis: usize,
        combine: Combine,
    ) -> Result<ValueId> {
        let (slices, indices) = self.element_addresses(tensor, axis, indices)?;
        self.check_shape("the updates", updates, self.shape(indices))?;
        self.scatter_by([tensor, indices, updates], slices, combine)
    }

    fn element_addresses(&mut self, tensor: ValueId, axis: usize, indices: ValueId) -> Result<(Slices, ValueId)> {
        let shape = self.shape(tensor);
        ensure!(
            self.rank(indices) == shape.len(),
            "expected indices of rank {}, found a {}",
            shape.len(),
            self.ty(indices)
        );
        let walks = (0..shape.len()).map(|other| (other != axis).then_some(other)).collect();
        Ok((Slices { walks, started: vec![axis] }, self.checked_indices(indices, shape[axis])?))
    }

    /// The last axis of the indices holds the places along the tensor's first axes, after `shared` that both have.
    pub fn take_points(&mut self, tensor: ValueId, indices: ValueId, shared: usize) -> Result<ValueId> {
        let (table, rows) = self.as_rows(tensor, indices, shared)?;
        self.take_indices(table, shared, rows, shared)
    }

    /// Joins updates to the slices that [`Self::take_points`] would give, in order.
    pub fn put_points(&mut self, [tensor, indices, updates]: [ValueId; 3], combine: Combine) -> Result<ValueId> {
        let (table, rows) = self.as_rows(tensor, indices, 0)?;
        let rows = self.checked_indices(rows, self.shape(table)[0])?;
        let updated = self.put_rows([table, rows, updates], combine)?;
        self.reshape(updated, self.shape(tensor))
    }

    /// Joins updates to the slices at some places along the first axis. An update outside the tensor is dropped.
    pub fn put_rows(&mut self, [tensor, rows, updates]: [ValueId; 3], combine: Combine) -> Result<ValueId> {
        let (shape, count) = (self.shape(tensor), self.ty(rows).elements());
        self.check_shape("the updates", updates, [&self.shape(rows), &shape[1..]].concat())?;
        let inner: Size = shape[1..].iter().product();
        let flat = [
            self.reshape(tensor, [shape[0], inner])?,
            self.reshape(rows, shape![count, 1])?,
            self.reshape(updates, [count, inner])?,
        ];
        let updated = self.scatter_by(flat, Slices { walks: vec![None, Some(1)], started: vec![0] }, combine)?;
        self.reshape(updated, shape)
    }

    fn scatter_by(
        &mut self,
        [tensor, starts, updates]: [ValueId; 3],
        slices: Slices,
        combine: Combine,
    ) -> Result<ValueId> {
        Domain::Any.check(self, &[tensor, updates])?;
        if self.ty(updates).elements() == 0 || self.ty(tensor).elements() == 0 {
            return Ok(tensor);
        }
        let combine = Formula::new(&[self.dtype(tensor); 2], |pair| combine(pair[0], pair[1]));
        Ok(self.emit_extended(Extended::Scatter { slices, clamps: false, combine }, &[tensor, updates, starts])?[0])
    }

    /// The tensor with the indexed axes merged into one, and the places along that. A point that is out of range
    /// lies just past the end.
    fn as_rows(&mut self, tensor: ValueId, indices: ValueId, shared: usize) -> Result<(ValueId, ValueId)> {
        let (shape, mut index_shape) = (self.shape(tensor), self.shape(indices));
        let count = index_shape.pop().map(|count| fixed("the number of coordinates of an index", count)).transpose()?;
        let end = count.map(|count| shared.saturating_add(count as usize));
        let suits = end.is_some_and(|end| end <= shape.len()) && shared <= index_shape.len();
        ensure!(suits, "the indices, a {}, do not suit a {}", self.ty(indices), self.ty(tensor));
        let (indexed, rest) = shape[shared..].split_at(end.unwrap_or(shared) - shared);
        let rows: Size = indexed.iter().product();
        ensure!(
            rows.most() < i32::MAX.into(),
            "{} slices are over the limit of {} for indexing",
            rows.most(),
            i32::MAX
        );
        let mut place = self.zeros(DType::I32, &index_shape[..])?;
        for (component, (&extent, stride)) in (0i64..).zip(indexed.iter().zip(strides(indexed))) {
            let own = self.slice_axis(indices, index_shape.len(), component, 1)?;
            let own = self.reshape(own, &index_shape[..])?;
            let own = self.wrap_indices(own, extent)?;
            place = self.elementwise([place, own], |[place, own]| {
                (own.ge(0) & own.lt(extent) & place.lt(rows)).select(place + own * stride, rows)
            })?;
        }
        Ok((self.reshape(tensor, [&shape[..shared], &[rows], rest].concat())?, place))
    }

    /// A new axis of `depth` that holds `on` at each index, and `off` elsewhere. The indices are `i64`.
    pub fn one_hot(
        &mut self,
        indices: ValueId,
        axis: usize,
        depth: impl Into<Size>,
        [off, on]: [ValueId; 2],
    ) -> Result<ValueId> {
        Domain::Any.check(self, &[off, on])?;
        let mut shape = self.shape(indices);
        shape.insert(axis, Size::ONE);
        let indices = self.reshape(indices, &shape[..])?;
        shape[axis] = depth.into();
        let inputs = [
            indices,
            self.coordinates(DType::I64, &shape, axis)?,
            self.reshape(off, shape![])?,
            self.reshape(on, shape![])?,
        ];
        self.elementwise(inputs, |[index, place, off, on]| index.eq(place).select(on, off))
    }

    /// Reverses the first `lengths[b]` elements along `axis`, for each `b` along `batch_axis`.
    pub fn reverse_prefixes(
        &mut self,
        tensor: ValueId,
        lengths: ValueId,
        axis: usize,
        batch_axis: usize,
    ) -> Result<ValueId> {
        let shape = self.shape(tensor);
        ensure!(axis != batch_axis, "the axes of the batch and of the sequence must differ");
        self.check_shape("the lengths", lengths, [shape[batch_axis]])?;
        let lengths = self.checked_indices(lengths, shape[axis] + 1)?;
        let inputs = [self.coordinates(DType::I32, &shape, axis)?, self.along(lengths, batch_axis, shape.len())?];
        let places = self.elementwise(inputs, |[place, length]| place.lt(length).select(length - place - 1, place))?;
        self.pick(tensor, axis, places)
    }

    /// Cuts an axis into parts of some sizes.
    pub fn split(&mut self, tensor: ValueId, axis: usize, sizes: impl IntoShape) -> Result<Vec<ValueId>> {
        let (extent, sizes) = (self.shape(tensor)[axis], sizes.into_shape());
        let total: Size = sizes.iter().sum();
        let fits = sizes.iter().all(|&size| !size.is_below(0) && !extent.is_below(size)) && total.may_equal(extent);
        ensure!(fits, "axis {axis} of a {} cannot be split into {sizes:?}", self.ty(tensor));
        self.agree(total, extent)?;
        let starts = sizes.iter().scan(Size::ZERO, |start, size| Some(std::mem::replace(start, *start + size)));
        starts.zip(&sizes).map(|(start, &size)| self.slice_axis(tensor, axis, start, size)).collect()
    }

    /// Inserts an axis of extent 1.
    pub fn insert_axis(&mut self, tensor: ValueId, axis: usize) -> Result<ValueId> {
        let mut shape = self.shape(tensor);
        shape.insert(axis, Size::ONE);
        self.reshape(tensor, shape)
    }

    /// Removes some axes, each of which must have an extent of 1.
    pub fn remove_axes(&mut self, tensor: ValueId, axes: &[usize]) -> Result<ValueId> {
        let shape = self.shape(tensor);
        ensure!(
            axes.iter().all(|&axis| shape[axis].may_equal(1)),
            "not all of the axes {axes:?} of a {} are 1",
            self.ty(tensor)
        );
        axes.iter().try_for_each(|&axis| self.agree(shape[axis], Size::ONE).map(drop))?;
        self.reshape(tensor, super::axes::extents(&shape, &super::axes::other_axes(axes, shape.len())))
    }

    /// Removes some axes of extent 1, or all of them if none is named.
    pub fn squeeze(&mut self, tensor: ValueId, axes: &[i64]) -> Result<ValueId> {
        let shape = self.shape(tensor);
        let axes = if axes.is_empty() {
            // The rank cannot vary, so an extent that does is never 1.
            for &extent in shape.iter().filter(|extent| extent.varies() && extent.may_equal(1)) {
                self.require_at_most(2, extent)?;
            }
            shape.iter().positions(|&extent| extent == 1).collect()
        } else {
            super::axes::signed_axes(axes, shape.len())?
        };
        self.remove_axes(tensor, &axes)
    }

    /// As [`Self::concat`], of at least one tensor. One that is empty is passed over, whatever its shape.
    pub fn join(&mut self, tensors: &[ValueId], axis: usize) -> Result<ValueId> {
        Domain::Any.check(self, tensors)?;
        let filled = tensors.iter().copied().filter(|&tensor| self.ty(tensor).elements() != 0).collect_vec();
        self.concat(if filled.is_empty() { tensors } else { &filled }, axis)
    }

    /// Joins tensors of one shape along a new axis.
    pub fn stack(&mut self, tensors: &[ValueId], axis: usize) -> Result<ValueId> {
        Domain::Any.check(self, tensors)?;
        tensors.iter().try_for_each(|&tensor| self.check_shape("an operand", tensor, self.shape(tensors[0])))?;
        let parts: Vec<_> = tensors.iter().map(|&tensor| self.insert_axis(tensor, axis)).try_collect()?;
        self.concat(&parts, axis)
    }

    /// Reshapes to a shape of which one extent may be -1, for whatever is left.
    pub fn reshape_inferring(&mut self, tensor: ValueId, shape: impl IntoShape) -> Result<ValueId> {
        let mut shape = shape.into_shape();
        if let Some(axis) = shape.iter().position(|&extent| extent == -1) {
            let (others, elements) = (-shape.iter().product::<Size>(), self.ty(tensor).elements());
            let may_divide = others.most() > 0 && (elements % others).may_equal(0);
            ensure!(may_divide, "a {} cannot be reshaped to {shape:?}", self.ty(tensor));
            shape[axis] = elements / others;
        }
        self.reshape(tensor, shape)
    }

    /// Splits the axes of a tensor into `parts`, puts those in another order, and merges them into `shape`.
    pub fn rearrange(
        &mut self,
        tensor: ValueId,
        parts: impl IntoShape,
        order: &[usize],
        shape: impl IntoShape,
    ) -> Result<ValueId> {
        let split = self.reshape(tensor, parts)?;
        let ordered = self.transpose(split, order)?;
        self.reshape(ordered, shape)
    }
}

fn check_indexable(extent: Size) -> Result<()> {
    let most = extent.most();
    ensure!(most < i32::MAX.into(), "an axis of {most} is over the limit of {} for indexing", i32::MAX);
    Ok(())
}

/// The distance between neighbors along each axis of a dense tensor.
pub(super) fn strides(shape: &[Size]) -> Vec<Size> {
    (1..=shape.len()).map(|after| shape[after..].iter().product()).collect()
}
