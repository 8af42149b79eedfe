//! A transposed convolution as plain ones, which never multiply the zeros that dilating its input would add.
//!
//! Each result meets only every `spread`th tap, and its *phase* says which. So the phases become output features of a
//! convolution with fewer taps, and are then moved between each other:
//!
//! ```text
//! y[spread * q + phase, o] = sum over t, c of x[q - t, c] * w[o, size - 1 - phase - spread * t, c]
//! ```

use tosa_aot_ir::graph::ValueId;
use tosa_aot_ir::{Size, ceil_div};

use super::Geometry;
use crate::build::GraphBuilder;
use crate::error::Result;

/// A spatial axis along which every phase meets a tap.
#[derive(Clone, Copy)]
pub(super) struct Spread {
    /// Among the spatial axes.
    axis: usize,
    /// The distance between the input's elements.
    spread: i64,
    padding: [i64; 2],
    /// The length of the result.
    count: Size,
}

impl Geometry {
    /// The first such axis of an input of `shape`.
    pub(super) fn spread_axis(&self, shape: &[Size]) -> Option<Spread> {
        (0..self.windows.len()).find_map(|axis| {
            let (window, extent) = (self.windows[axis], shape[axis + 1]);
            let [low, high] = self.padding[axis].map(|amount| amount.as_fixed().filter(|&amount| amount >= 0));
            let (size, padding) = (window.size.as_fixed()?, [low?, high?]);
            // Each tap that meets a lone element makes a result of its own, as in the first layer of a generator.
            let spread = if extent == 1 && padding == [size - 1; 2] { size } else { self.input_dilations[axis] };
            let count = (extent - 1) * spread + (padding[0] + padding[1] + 2 - size);
            let is_plain = window.stride == 1 && window.dilation == 1 && extent.least() >= 1 && count.least() >= 1;
            (is_plain && (2..=size).contains(&spread)).then_some(Spread { axis, spread, padding, count })
        })
    }
}

impl GraphBuilder<'_> {
    pub(super) fn convolve_phases(
        &mut self,
        [input, kernel]: [ValueId; 2],
        bias: Option<ValueId>,
        geometry: &Geometry,
        Spread { axis, spread, padding: [low, high], count }: Spread,
    ) -> Result<ValueId> {
        let (filters, groups) = (self.fixed_shape("the weights", kernel)?, geometry.groups());
        let (size, outputs) = (filters[axis + 1], filters[0] / groups);
        let most_taps = ceil_div(size, spread);
        let [outer, inner] = [&filters[1..=axis], &filters[axis + 2..]].map(|part| part.iter().product::<i64>());
        let zero = self.splat([1], geometry.zero_points[1])?;
        let kernel = self.pad_axis(kernel, zero, axis + 1, [most_taps * spread - size, 0])?;
        let kernel = self.reshape(kernel, [groups, outputs, outer, most_taps, spread, inner])?;
        let kernel = self.reverse(kernel, [4])?;
        let kernel = self.transpose(kernel, &[0, 4, 1, 2, 3, 5])?;

        // The padding decides where the result starts in the one that has every tap meet every element.
        let start = size - 1 - low;
        // Where the taps do not divide evenly, the later phases have one fewer. That is the one that was just padded.
        let longer = size - (most_taps - 1) * spread;
        let (mut parts, mut shape) = (Vec::new(), Vec::new());
        for (first, phases, taps) in [(0, longer, most_taps), (longer, spread - longer, most_taps - 1)] {
            if phases == 0 {
                continue;
            }
            let (mut plain, mut own_filters) = (geometry.clone(), filters.clone());
            (plain.windows[axis].size, plain.input_dilations[axis]) = (taps.into(), 1);
            plain.padding[axis] = [taps - 1 - start.div_euclid(spread), high / spread].map(Size::from);
            (own_filters[0], own_filters[axis + 1]) = (filters[0] * phases, taps);
            let own = self.slice_axis(kernel, 1, first, phases)?;
            let own = self.slice_axis(own, 4, most_taps - taps, taps)?;
            let own = self.reshape(own, own_filters)?;
            let bias = bias.map(|bias| self.repeat_within_groups(bias, [groups, phases, outputs])).transpose()?;

            let part = self.convolve_groups([input, own], bias, &plain)?;
            shape = self.shape(part);
            let [outer, inner] = [&shape[..=axis], &shape[axis + 2..shape.len() - 1]].map(|own| own.iter().product());
            let features = [groups, phases, outputs].map(Size::from);
            let part = self.reshape(part, [[outer, shape[axis + 1], inner], features].concat())?;
            parts.push(self.transpose(part, &[0, 1, 4, 2, 3, 5])?);
        }
        let (result, last) = (self.concat(&parts, 2)?, shape.len() - 1);
        (shape[axis + 1], shape[last]) = (shape[axis + 1] * spread, filters[0].into());
        let result = self.reshape(result, shape)?;
        self.slice_axis(result, axis + 1, start.rem_euclid(spread), count)
    }

    fn repeat_within_groups(&mut self, bias: ValueId, [groups, times, outputs]: [i64; 3]) -> Result<ValueId> {
        let bias = self.reshape(bias, [groups, 1, outputs])?;
        let repeated = self.expand(bias, [groups, times, outputs])?;
        self.reshape(repeated, [groups * times * outputs])
    }
}
