//! A convolution that is dilated so far that much of each window lies in the padding, as in a pyramid of dilations.
//! Each tap becomes a convolution of its own, over just the results for which it meets the input.

use itertools::Itertools;
use tosa_aot_ir::Size;
use tosa_aot_ir::graph::ValueId;

use super::Geometry;
use crate::build::GraphBuilder;
use crate::build::reduce::ONE_ELEMENT;
use crate::error::Result;

/// The taps together must meet the input for at most this share of the results, at its largest.
const LARGEST_SHARE_INSIDE: f64 = 0.8;
/// With fewer, adding the terms up costs more than the padding did.
const FEWEST_INPUT_FEATURES: i64 = 64;
/// Each becomes an operation, and more along each further axis.
const MOST_TAPS: i64 = 5;

/// A spatial axis whose taps are better taken apart.
pub(super) struct Sparse {
    /// Among the spatial axes.
    axis: usize,
    /// The length of the result.
    count: Size,
    taps: Vec<Overlap>,
}

/// The results for which one tap lies within the input.
struct Overlap {
    first_result: Size,
    first_input: Size,
    length: Size,
}

impl Geometry {
    /// The first such axis of an input of `shape`.
    pub(super) fn sparse_axis(&self, shape: &[Size]) -> Option<Sparse> {
        let is_deep = self.groups() == 1 && shape[shape.len() - 1].least() >= FEWEST_INPUT_FEATURES;
        (0..self.windows.len()).filter(|_| is_deep).find_map(|axis| {
            let (window, [low, high]) = (self.windows[axis], self.padding[axis].map(Size::as_fixed));
            let (extent, low, size) = (shape[axis + 1], low?, window.size.as_fixed()?);
            let is_plain = window.stride == 1 && self.input_dilations[axis] == 1;
            if !is_plain || window.dilation == 1 || !(2..=MOST_TAPS).contains(&size) {
                return None;
            }
            let count = window.count(extent + (low + high?));
            let overlap = |tap: i64| {
                let ahead = tap * window.dilation - low;
                let [first_result, first_input] = [count.min((-ahead).max(0)), (extent - 1).min(ahead.max(0))];
                let length = (count - (-ahead).max(0)).min(extent - ahead.max(0)).max(0);
                Overlap { first_result, first_input, length }
            };
            let taps = (0..size).map(overlap).collect_vec();
            let inside: i64 = taps.iter().map(|tap| tap.length.most()).sum();
            // A tap that every result has can bring the bias.
            let is_sparse = count.least().min(extent.least()) > 0
                && taps.iter().any(|tap| tap.length == count)
                && inside as f64 <= LARGEST_SHARE_INSIDE * size as f64 * count.most() as f64;
            is_sparse.then_some(Sparse { axis, count, taps })
        })
    }
}

impl GraphBuilder<'_> {
    pub(super) fn convolve_taps(
        &mut self,
        [input, kernel]: [ValueId; 2],
        mut bias: Option<ValueId>,
        geometry: &Geometry,
        Sparse { axis, count, taps }: Sparse,
    ) -> Result<ValueId> {
        let (mut single, zero) = (geometry.clone(), self.zero(geometry.accumulator)?);
        (single.windows[axis], single.padding[axis]) = (ONE_ELEMENT, [Size::ZERO; 2]);
        let mut terms = Vec::new();
        for (tap, Overlap { first_result, first_input, length }) in (0..).zip(taps).filter(|(_, own)| own.length != 0) {
            // A convolution must have a window, even in a call that is too small for this tap.
            let inside = self.slice_axis(input, axis + 1, first_input, length.max(1))?;
            let weights = self.slice_axis(kernel, axis + 1, tap, 1)?;
            let term = self.convolve_groups([inside, weights], bias.take_if(|_| length == count), &single)?;
            let term = self.slice_axis(term, axis + 1, 0, length)?;
            terms.push(self.pad_axis(term, zero, axis + 1, [first_result, count - first_result - length])?);
        }
        self.add_terms(&terms)
    }
}
