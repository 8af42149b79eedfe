//! A depthwise convolution along three axes, as a sum of those along two, since TOSA has no other. One axis joins the
//! batch, and each of its taps adds a term.

use tosa_aot_ir::Size;
use tosa_aot_ir::graph::ValueId;

use super::Geometry;
use crate::build::GraphBuilder;
use crate::build::axes::{inverse, other_axes};
use crate::error::Result;

impl Geometry {
    /// The spatial axis with the fewest taps, of those along which an input of `shape` always has a window.
    pub(super) fn axis_of_planes(&self, shape: &[Size]) -> Option<usize> {
        let has_window = |&axis: &usize| {
            let (window, [low, high]) = (self.windows[axis], self.padding[axis]);
            window.size.least() >= 1 && window.count(low + shape[axis + 1] + high).least() >= 1
        };
        (0..self.windows.len()).filter(has_window).min_by_key(|&axis| self.windows[axis].size.most())
    }
}

impl GraphBuilder<'_> {
    pub(super) fn convolve_planes(
        &mut self,
        [input, kernel]: [ValueId; 2],
        mut bias: Option<ValueId>,
        geometry: &Geometry,
        axis: usize,
    ) -> Result<ValueId> {
        let (mut flat, zero) = (geometry.clone(), self.splat([1], geometry.zero_points[0])?);
        let order = [vec![0, axis + 1], other_axes(&[0, axis + 1], self.rank(input))].concat();
        let (input, kernel) = (self.transpose(input, &order)?, self.transpose(kernel, &order)?);
        let input = self.dilate(input, zero, &[1, flat.input_dilations.remove(axis)])?;
        let input = self.pad_axis(input, zero, 1, flat.padding.remove(axis))?;
        let (window, shape, filters) = (flat.windows.remove(axis), self.shape(input), self.shape(kernel));
        let count = window.count(shape[1]);

        let mut terms = Vec::new();
        for tap in 0..window.size.most() {
            let (mut starts, mut limits, mut steps) = (vec![0; shape.len()], shape.clone(), vec![1; shape.len()]);
            (starts[1], steps[1]) = (tap * window.dilation, window.stride);
            limits[1] = (count - 1) * window.stride + (starts[1] + 1);
            let planes = self.strided_slice(input, starts, limits, &steps)?;
            let planes = self.reshape(planes, [&[shape[0] * count], &shape[2..]].concat())?;
            let weights = self.slice_axis(kernel, 1, tap, 1)?;
            let weights = self.reshape(weights, [&filters[..1], &filters[2..]].concat())?;
            terms.push(self.convolve_groups([planes, weights], bias.take(), &flat)?);
        }
        let sum = self.add_terms(&terms)?;
        let result = self.reshape(sum, [&[shape[0], count], &self.shape(sum)[1..]].concat())?;
        self.transpose(result, &inverse(&order))
    }
}
