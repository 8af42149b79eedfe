//! Counted loops, and the slices that their steps read and write.

use itertools::{Itertools, izip};
use tosa_aot_ir::graph::{Extended, Formula, Node, Op, Region, Slices, ValueId};
use tosa_aot_ir::{DType, Scalar, Size, ValueType, ensure, shape};

use super::GraphBuilder;
use super::regions::is_measured_in;
use crate::error::Result;

impl GraphBuilder<'_> {
    /// Runs `step` as long as `test` gives true. Both take the carried values, and `step` returns their next ones.
    pub fn repeat_while(
        &mut self,
        initials: &[ValueId],
        test: impl FnOnce(&mut Self, &[ValueId]) -> Result<ValueId>,
        step: impl FnOnce(&mut Self, &[ValueId]) -> Result<Vec<ValueId>>,
    ) -> Result<Vec<ValueId>> {
        let types = self.types(initials);
        let open = self.open_region(&types);
        let continues = test(self, &open.arguments)?;
        let condition = self.close_region(open, vec![continues]);
        let open = self.open_region(&types);
        let results = step(self, &open.arguments)?;
        let body = self.close_region(open, results);
        self.while_loop(initials, [condition, body])
    }

    /// Runs `step` `count` times. It takes its number, as an `i32` from 0, and the carried values.
    pub fn repeat(
        &mut self,
        count: impl Into<Size>,
        initials: &[ValueId],
        step: impl FnOnce(&mut Self, ValueId, &[ValueId]) -> Result<Vec<ValueId>>,
    ) -> Result<Vec<ValueId>> {
        let count = count.into();
        ensure!(count.most() <= i32::MAX.into(), "a loop of {} steps is over the limit of {}", count.most(), i32::MAX);
        if count == 0 {
            return Ok(initials.to_vec());
        }
        let first = self.splat(shape![], Scalar::zero(DType::I32))?;
        let mut results = self.repeat_while(
            &[&[first], initials].concat(),
            |this, carried| this.elementwise([carried[0]], |[number]| number.lt(count)),
            |this, carried| {
                let results = step(this, carried[0], &carried[1..])?;
                Ok([vec![this.elementwise([carried[0]], |[number]| number + 1)?], results].concat())
            },
        )?;
        Ok(results.split_off(1))
    }

    /// The types of the slices of some tensors along their first axes, which have one length.
    pub fn slice_types(&self, sequences: &[ValueId]) -> Result<Vec<ValueType>> {
        let types = self.types(sequences);
        let lengths: Vec<_> = types.iter().map(|ty| ty.shape.first()).collect::<Option<_>>().unwrap_or_default();
        let agree = !lengths.is_empty() && lengths.iter().all(|length| length.may_equal(lengths[0]));
        ensure!(agree, "expected sequences of one length, found ({})", types.iter().join(", "));
        Ok(types.iter().map(|ty| ValueType::new(ty.dtype, &ty.shape[1..])).collect())
    }

    /// Walks the first axes of some sequences, perhaps from their ends. `step` takes the place as `i32`, the states and
    /// the slices, and returns the next states and some outputs. This returns the last states, and the outputs stacked.
    pub fn recur(
        &mut self,
        states: &[ValueId],
        sequences: &[ValueId],
        is_reversed: bool,
        step: impl FnOnce(&mut Self, ValueId, &[ValueId], &[ValueId]) -> Result<(Vec<ValueId>, Vec<ValueId>)>,
    ) -> Result<(Vec<ValueId>, Vec<ValueId>)> {
        let (slices, count) = (self.slice_types(sequences)?, states.len());
        let mut length = self.shape(sequences[0])[0];
        for &sequence in sequences {
            length = self.agree(length, self.shape(sequence)[0])?;
        }
        // The body comes first, since its outputs give the types of the stacks.
        let open =
            self.open_region(&[vec![ValueType::scalar(DType::I32)], self.types(states), slices.clone()].concat());
        let (next, outputs) = step(self, open.arguments[0], &open.arguments[1..=count], &open.arguments[count + 1..])?;
        let suits = |(&next, &state): (&ValueId, &ValueId)| self.may_conform(next, self.ty(state));
        ensure!(next.len() == count && izip!(&next, states).all(suits), "a state changes its type from step to step");
        let next: Vec<_> =
            izip!(next, states).map(|(next, &state)| self.conform(next, self.shape(state))).try_collect()?;
        let body = self.close_region(open, [&next[..], &outputs].concat());
        let is_ragged = outputs.iter().flat_map(|&output| self.shape(output)).any(|size| is_measured_in(&body, size));
        ensure!(!is_ragged, "the data of each step decides the shape of its output, so they cannot be stacked");
        let mut carried = states.to_vec();
        for ty in self.types(&outputs) {
            carried.push(self.zeros(ty.dtype, [vec![length], ty.shape].concat())?);
        }
        let run = |this: &mut Self, number: ValueId, carried: &[ValueId]| {
            let place = if is_reversed { this.elementwise([number], |[it]| it.lift(length - 1) - it)? } else { number };
            let mut arguments = [&[place], &carried[..count]].concat();
            for (&sequence, ty) in izip!(sequences, slices) {
                let slice = if length == 1 { sequence } else { this.take_step(sequence, place)? };
                arguments.push(this.reshape(slice, ty.shape)?);
            }
            let mut results = this.splice(body, &arguments);
            for (result, &stack) in izip!(&mut results[count..], &carried[count..]) {
                let slice = this.insert_axis(*result, 0)?;
                *result = if length == 1 { slice } else { this.put_step(stack, place, slice)? };
            }
            Ok(results)
        };
        let first = self.zeros(DType::I32, shape![])?;
        let mut results = if length == 1 { run(self, first, &carried)? } else { self.repeat(length, &carried, run)? };
        let stacks = results.split_off(count);
        Ok((results, stacks))
    }

    /// The slice at a place along the first axis, by `tosa.gather`. The place must lie within it.
    fn take_step(&mut self, sequence: ValueId, place: ValueId) -> Result<ValueId> {
        let operands = self.as_steps(sequence, place)?;
        self.infer_like_input(Op::Gather, &operands)
    }

    /// The sequence with that slice replaced.
    fn put_step(&mut self, sequence: ValueId, place: ValueId, slice: ValueId) -> Result<ValueId> {
        let ([rows, place], slice) =
            (self.as_steps(sequence, place)?, self.reshape(slice, shape![1, 1, self.ty(slice).elements()])?);
        let updated = self.infer_like_input(Op::Scatter, &[rows, place, slice])?;
        self.reshape(updated, self.shape(sequence))
    }

    /// The clamp changes nothing, but spares each step a check.
    fn as_steps(&mut self, sequence: ValueId, place: ValueId) -> Result<[ValueId; 2]> {
        let shape = self.shape(sequence);
        let place = self.elementwise([place], |[place]| place.clamp(0, shape[0] - 1))?;
        let row: Size = shape[1..].iter().product();
        Ok([self.reshape(sequence, shape![1, shape[0], row])?, self.reshape(place, [1, 1])?])
    }

    /// Runs a region here, on arguments of its types. No other operator may hold that region.
    pub fn splice(&mut self, region: Region, arguments: &[ValueId]) -> Vec<ValueId> {
        let location = self.origin.location;
        for (&argument, &parameter) in izip!(arguments, &region.arguments) {
            self.nodes.push(Node { op: Op::Identity, inputs: vec![argument], outputs: vec![parameter], location });
        }
        self.nodes.extend(region.nodes);
        region.results
    }

    /// The `size` places along an axis from `start`, which is clamped so that they fit. It repeats as in a map.
    pub fn take(&mut self, tensor: ValueId, axis: usize, start: ValueId, size: impl Into<Size>) -> Result<ValueId> {
        let mut shape = self.shape(tensor);
        shape[axis] = size.into();
        Ok(self.emit_extended(Extended::Gather { slices: along(axis, shape.len()), shape }, &[tensor, start])?[0])
    }

    /// The tensor with what [`Self::take`] would give replaced.
    pub fn put(&mut self, tensor: ValueId, axis: usize, start: ValueId, update: ValueId) -> Result<ValueId> {
        let combine = Formula::new(&self.dtypes(&[tensor, update]), |old_and_new| old_and_new[1]);
        let op = Extended::Scatter { slices: along(axis, self.rank(tensor)), clamps: true, combine };
        Ok(self.emit_extended(op, &[tensor, update, start])?[0])
    }

    /// For each element of `places`, the tensor's element at that place along an axis. Along the other axes, `places`
    /// repeats as in a map.
    pub fn pick(&mut self, tensor: ValueId, axis: usize, places: ValueId) -> Result<ValueId> {
        let mut shape = self.shape(tensor);
        shape[axis] = self.shape(places)[axis];
        let mut slices = along(axis, shape.len());
        slices.walks[axis] = None;
        Ok(self.emit_extended(Extended::Gather { slices, shape }, &[tensor, places])?[0])
    }
}

fn along(axis: usize, rank: usize) -> Slices {
    Slices { walks: (0..rank).map(Some).collect(), started: vec![axis] }
}
