//! A convolution of many groups that each have only a few features. One convolution for each would fill no vector, so
//! they become one depthwise convolution, whose vectors run across the groups.
//!
//! The input features of a group become places along a spatial axis, and so more taps:
//!
//! ```text
//! x[n, h, w, g·J + j] * k[g·O + o, t, u, j]      becomes      x[n, h, w·J + j, g] * k[t, u·J + j, g, o]
//! ```

use tosa_aot_ir::graph::{Op, ValueId, Window};
use tosa_aot_ir::{Size, shape};

use super::Geometry;
use crate::build::GraphBuilder;
use crate::error::Result;

/// With more, the outputs of a group fill enough of a vector by themselves.
const MOST_OUTPUTS: i64 = 4;
/// With no more, they are never worth a vector, and a few groups already do better.
const MOST_OUTPUTS_OF_FEW_GROUPS: i64 = 2;
const FEWEST_GROUPS: i64 = 4;
const LANES_OF_A_WIDE_VECTOR: i64 = 16;

impl Geometry {
    /// The spatial axis to take the features, if the groups are so small. `filters` is the shape of the kernel.
    pub(super) fn axis_for_small_groups(&self, filters: &[i64]) -> Option<usize> {
        let (&[outputs, _, _, inputs], groups) = (filters, self.feature_groups) else { return None };
        let outputs = outputs / groups;
        let fewest_groups =
            if outputs <= MOST_OUTPUTS_OF_FEW_GROUPS { FEWEST_GROUPS } else { FEWEST_GROUPS * outputs + 1 };
        // Vectors could also run along the inputs of a group.
        let is_small = outputs <= MOST_OUTPUTS
            && groups >= fewest_groups.max(inputs.min(LANES_OF_A_WIDE_VECTOR))
            && self.input_dilations == [1, 1];
        (0..2).rfind(|&axis| is_small && self.windows[axis].dilation == 1)
    }
}

impl GraphBuilder<'_> {
    pub(super) fn convolve_small_groups(
        &mut self,
        [input, kernel]: [ValueId; 2],
        bias: Option<ValueId>,
        geometry: &Geometry,
        axis: usize,
    ) -> Result<ValueId> {
        let (filters, groups) = (self.fixed_shape("the weights", kernel)?, geometry.feature_groups);
        let (outputs, inputs) = (filters[0] / groups, filters[3]);
        let [batch, height, width, _] = self.extents("the input", input)?;
        let input = self.reshape(input, shape![batch, height, width, groups, inputs])?;
        let input = self.transpose(input, [&[0, 1, 4, 2, 3], &[0, 1, 2, 4, 3]][axis])?;
        let mut sides: [Size; 2] = [height, width];
        sides[axis] *= Size::from(inputs);
        let input = self.reshape(input, shape![batch, sides[0], sides[1], groups])?;

        let kernel = self.reshape(kernel, [groups, outputs, filters[1], filters[2], inputs])?;
        let kernel = self.transpose(kernel, [&[2, 4, 3, 0, 1], &[2, 3, 4, 0, 1]][axis])?;
        let mut taps = [filters[1], filters[2]];
        taps[axis] *= inputs;
        let kernel = self.reshape(kernel, [taps[0], taps[1], groups, outputs])?;

        let mut depthwise = geometry.clone();
        let Window { size, stride, .. } = geometry.windows[axis];
        depthwise.windows[axis] = Window { size: size * inputs, stride: stride * inputs, dilation: 1 };
        depthwise.padding[axis] = geometry.padding[axis].map(|amount| amount * inputs);
        self.convolve(Op::DepthwiseConv2d, input, kernel, bias, &depthwise)
    }
}
