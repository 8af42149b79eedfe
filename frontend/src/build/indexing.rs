//! Reads and writes of slices whose starts are data. Each start is clamped so that its slice fits.

use itertools::izip;
use tosa_aot_ir::graph::{Extended, Formula, Op, Slices, ValueId};
use tosa_aot_ir::{DType, IntoShape, Size, shape};

use super::GraphBuilder;
use crate::error::Result;

impl GraphBuilder<'_> {
    /// [`Extended::Gather`], or `tosa.gather` where it takes whole rows.
    pub fn gather(
        &mut self,
        tensor: ValueId,
        starts: &[ValueId],
        slices: Slices,
        shape: impl IntoShape,
    ) -> Result<ValueId> {
        let shape = shape.into_shape();
        if !self.gathers_rows(tensor, starts, &slices, &shape) {
            return Ok(self.emit_extended(Extended::Gather { slices, shape }, &[&[tensor], starts].concat())?[0]);
        }
        let rows = self.shape(tensor)[0];
        let table = self.reshape(tensor, shape![1, rows, self.ty(tensor).shape[1..].iter().product::<Size>()])?;
        let indices = self.reshape(starts[0], shape![1, self.ty(starts[0]).elements()])?;
        let indices = self.elementwise([indices], |[index]| index.clamp(0, rows - 1))?;
        let gathered = self.infer_like_input(Op::Gather, &[table, indices])?;
        self.reshape(gathered, shape)
    }

    /// Whether the result has the axes of one `i32` start, which picks a row, and then those of a row.
    fn gathers_rows(&self, tensor: ValueId, starts: &[ValueId], slices: &Slices, shape: &[Size]) -> bool {
        let tensor = self.ty(tensor);
        let (&[start], [_, row @ ..]) = (starts, &tensor.shape[..]) else { return false };
        let Some(leading) = shape.strip_suffix(row) else { return false };
        let walks = [None].into_iter().chain((leading.len()..shape.len()).map(Some)).collect();
        *slices == Slices { walks, started: vec![0] }
            && self.shape(start) == [leading, &vec![Size::ONE; row.len()]].concat()
            && self.dtype(start) == DType::I32
            && tensor.elements().least() > 0
            && tensor.most_elements() <= i32::MAX.into()
    }

    /// One slice, from a scalar start for each axis.
    pub fn dynamic_slice(&mut self, tensor: ValueId, starts: &[ValueId], shape: impl IntoShape) -> Result<ValueId> {
        let shape = shape.into_shape();
        let clamped = |(&start, extent, size): (&ValueId, Size, &Size)| {
            let constant = self.as_splat(start).map(|start| Size::fixed(start.to_i128().min(i64::MAX.into()) as i64));
            Some(constant.or_else(|| self.known_sizes(start)?.pop())?.min(extent - size).max(0))
        };
        if let Some(starts) = izip!(starts, self.shape(tensor), &shape).map(clamped).collect::<Option<Vec<_>>>() {
            return self.slice(tensor, starts, shape);
        }
        let op = Extended::Gather { slices: single_slice(starts.len()), shape };
        Ok(self.emit_extended(op, &[&[tensor], starts].concat())?[0])
    }

    /// `limit - start`, if `limit` was just made by adding sizes to `start`. So a slice at a place that is data may
    /// still have a known shape.
    pub fn known_difference(&self, limit: ValueId, start: ValueId) -> Option<Vec<Size>> {
        const FURTHEST: usize = 256;
        let sum = self.nodes.iter().rev().take(FURTHEST).find(|node| node.outputs == [limit])?;
        let (Op::Add, &[a, b]) = (&sum.op, &sum.inputs[..]) else { return None };
        let added = [(a, b), (b, a)].into_iter().find(|&(own, _)| own == start)?.1;
        self.known_sizes(added).filter(|_| self.ty(added) == self.ty(start))
    }

    /// The tensor with one slice replaced, from a scalar start for each axis.
    pub fn dynamic_update_slice(&mut self, tensor: ValueId, update: ValueId, starts: &[ValueId]) -> Result<ValueId> {
        let combine = Formula::new(&self.dtypes(&[tensor, update]), |old_and_new| old_and_new[1]);
        let op = Extended::Scatter { slices: single_slice(starts.len()), clamps: true, combine };
        Ok(self.emit_extended(op, &[&[tensor, update], starts].concat())?[0])
    }
}

fn single_slice(rank: usize) -> Slices {
    Slices { walks: (0..rank).map(Some).collect(), started: (0..rank).collect() }
}
