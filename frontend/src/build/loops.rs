//! Counted loops, and the slices that their steps read and write.

use itertools::izip;
use tosa_aot_ir::graph::{Extended, Formula, Node, Op, Region, Slices, ValueId};
use tosa_aot_ir::{DType, Scalar, ensure};

use super::GraphBuilder;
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
        count: i64,
        initials: &[ValueId],
        step: impl FnOnce(&mut Self, ValueId, &[ValueId]) -> Result<Vec<ValueId>>,
    ) -> Result<Vec<ValueId>> {
        ensure!(count <= i32::MAX.into(), "a loop of {count} steps is over the limit of {}", i32::MAX);
        if count == 0 {
            return Ok(initials.to_vec());
        }
        let first = self.splat([], Scalar::zero(DType::I32))?;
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
    pub fn take(&mut self, tensor: ValueId, axis: usize, start: ValueId, size: i64) -> Result<ValueId> {
        let mut shape = self.shape(tensor);
        shape[axis] = size;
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
