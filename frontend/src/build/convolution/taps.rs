//! A convolution that is dilated so far that much of each window lies in the padding, as in a pyramid of dilations.
//! Each tap becomes a convolution of its own, over just the results for which it meets the input.

use std::ops::Range;

use itertools::Itertools;
use tosa_aot_ir::Size;
use tosa_aot_ir::graph::ValueId;

use super::Geometry;
use crate::build::GraphBuilder;
use crate::build::reduce::ONE_ELEMENT;
use crate::error::Result;

/// The taps together must meet the input for at most this share of the results.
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
    count: i64,
    /// For each tap, how far it lies from its result, and the results for which that is within the input.
    taps: Vec<(i64, Range<i64>)>,
}

impl Geometry {
    /// The first such axis of an input of `shape`.
    pub(super) fn sparse_axis(&self, shape: &[Size]) -> Option<Sparse> {
        let is_deep = self.groups() == 1 && shape[shape.len() - 1].least() >= FEWEST_INPUT_FEATURES;
        (0..self.windows.len()).filter(|_| is_deep).find_map(|axis| {
            let (window, [low, high]) = (self.windows[axis], self.padding[axis].map(Size::as_fixed));
            let (extent, low, size) = (shape[axis + 1].as_fixed()?, low?, window.size.as_fixed()?);
            let is_plain = window.stride == 1 && self.input_dilations[axis] == 1;
            if !is_plain || window.dilation == 1 || !(2..=MOST_TAPS).contains(&size) {
                return None;
            }
            let count = window.count((low + extent + high?).into()).most();
            let distances = (0..size).map(|tap| tap * window.dilation - low);
            let taps = distances.map(|ahead| (ahead, (-ahead).max(0)..count.min(extent - ahead))).collect_vec();
            let lengths = taps.iter().map(|(_, results)| (results.end - results.start).max(0)).collect_vec();
            // A tap that every result has can bring the bias.
            let is_sparse = count > 0
                && lengths.contains(&count)
                && lengths.iter().sum::<i64>() as f64 <= LARGEST_SHARE_INSIDE * (size * count) as f64;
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
        for (tap, (ahead, results)) in (0..).zip(taps).filter(|(_, (_, results))| !results.is_empty()) {
            let length = results.end - results.start;
            let inside = self.slice_axis(input, axis + 1, results.start + ahead, length)?;
            let weights = self.slice_axis(kernel, axis + 1, tap, 1)?;
            let term = self.convolve_groups([inside, weights], bias.take_if(|_| length == count), &single)?;
            terms.push(self.pad_axis(term, zero, axis + 1, [results.start, count - results.end])?);
        }
        self.add_terms(&terms)
    }
}
