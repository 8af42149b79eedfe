//! Finds the taps of a convolution that meet only its padding, and drops those that do so for every result.
//!
//! ```text
//! for a<80 reduce b<3 c<3: x[b-1 /1, a+c-1 /80] * w[b, c]      becomes      for a<80 reduce b<3: x[0, a+b-1] * w[1, b]
//! ```
//!
//! Pictures of a pixel or two, and of one row, are common at the end of a network.

use std::ops::Range;

use itertools::Itertools;
use tosa_aot_ir::linalg::{Affine, Dim, DimId, Module, Op, Values};
use tosa_aot_ir::{DType, Tensor};

use crate::normalize::normalize;
use crate::product::{Decode, Multiply, SumOfProducts};

/// An axis of a convolution's input, whose index is `corner + dilation * tap`. Outside `0..extent`, the input is 0.
pub struct PaddedAxis {
    pub tap: DimId,
    /// It uses no reduction.
    pub corner: Affine,
    /// Positive.
    dilation: i64,
    extent: i64,
    taps: i64,
}

pub(crate) fn trim_taps(module: &mut Module) -> bool {
    module.replace_ops(|op, values| {
        let sum = SumOfProducts::of(op, values)?;
        let (mut dims, mut shifted) = (op.dims.clone(), op.dims.identity());
        for axis in PaddedAxis::all(op, &sum) {
            let live = axis.live_taps(axis.corner.range(&op.dims));
            // A reduction keeps at least one point.
            let first = live.start.min(axis.taps - 1);
            dims[axis.tap] = Dim::reduction((live.end - first).max(1));
            shifted[axis.tap] = Affine::dim(axis.tap) + first;
        }
        (dims != op.dims && zeros_vanish(&sum, values)).then(|| {
            let mut trimmed = op.clone();
            trimmed.reindex(dims, &shifted);
            normalize(&mut trimmed);
            vec![trimmed]
        })
    })
}

/// Whether an input of 0 leaves the sum as it is. With an infinite weight it makes a NaN.
pub fn zeros_vanish(sum: &SumOfProducts, values: &Values) -> bool {
    let weights = &sum.weights;
    let is_plain = weights.decode != Decode::Other && weights.access.fill.is_none();
    sum.dtype.is_integer() || (is_plain && values[weights.access.value].as_constant().is_some_and(is_finite))
}

fn is_finite(tensor: &Tensor) -> bool {
    match tensor.ty.dtype {
        // With no early exit, this loop has vectors.
        DType::F32 => {
            tensor.data.as_chunks().0.iter().fold(true, |all, &own| all & f32::from_le_bytes(own).is_finite())
        }
        dtype => dtype.is_float() && tensor.scalars().all(|own| own.to_f64().is_finite()),
    }
}

impl PaddedAxis {
    /// From the outermost. Each has a tap of its own.
    pub fn all(op: &Op, sum: &SumOfProducts) -> Vec<Self> {
        let (input, dims) = (&sum.input.access, &op.dims);
        let is_zero = input.fill.is_some_and(|fill| match sum.input.decode {
            Decode::Converted { offset } if sum.input.stored.is_integer() => {
                fill.bitcast(sum.input.stored).to_i64().checked_add(offset) == Some(0)
            }
            decode => decode != Decode::Other && fill.bits == 0,
        });
        if !is_zero || sum.multiply == Multiply::Dot || op.span.is_some() {
            return Vec::new();
        }
        let padded = |axis: usize| {
            let (index, extent) = (&input.index[axis], input.shape[axis]);
            let tap = dims.reductions().filter(|&dim| index.uses(dim)).exactly_one().ok()?;
            // Mirrored, an index that falls with the taps rises.
            let index = if index.coefficient(tap) < 0 { index.clone() * -1 + (extent - 1) } else { index.clone() };
            let dilation = index.coefficient(tap);
            let corner = index + Affine::term(tap, -dilation);
            (!dims[tap].varies()).then(|| Self { tap, corner, dilation, extent, taps: dims[tap].extent })
        };
        input.overrun_axes(dims).filter_map(padded).unique_by(|axis| axis.tap).collect()
    }

    /// Those that meet the input for some corner from `low` to `high`. Both ends fall as the corner rises.
    pub fn live_taps(&self, (low, high): (i64, i64)) -> Range<i64> {
        let first = (-high.div_euclid(self.dilation)).clamp(0, self.taps);
        first..((self.extent - 1 - low).div_euclid(self.dilation) + 1).clamp(first, self.taps)
    }
}
