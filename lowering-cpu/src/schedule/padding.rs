//! Lets each register tile of a convolution skip the taps that meet only padding for all its results.
//!
//! ```text
//! for y<7 reduce t<3: x[y + t - 1]      becomes      for y<7 reduce t from [1 0 0 0 0 0 0][y] to [3 3 3 3 3 3 2][y]
//! ```
//!
//! That is a tenth of the work on seven rows, and up to half in a pyramid of dilations.

use std::array;
use std::ops::Range;

use tosa_aot_ir::linalg::{Affine, DimId, Domain, Op, Values};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};
use tosa_aot_lowering::padding::{PaddedAxis, zeros_vanish};
use tosa_aot_lowering::product::SumOfProducts;
use tosa_aot_machine::Target;

use crate::nest::{Nest, Reference, Span, hull};
use crate::pattern::{Pattern, input_rows};

const BOUND: DType = DType::I32;

/// About as many neighbors along a row share a register tile.
const RESULTS_TOGETHER: usize = 6;
/// A loop over rows of taps exists anyway. One along a row of them no longer runs on through the channels.
const LARGEST_SHARE_OF_ROWS: f64 = 0.96;
const LARGEST_SHARE_ALONG_A_ROW: f64 = 0.9;
/// In a round of the shortened loop: the bytes of each row of a contraction, and the taps of a depthwise convolution.
const FEWEST_BYTES: i64 = 32;
const FEWEST_TAPS: i64 = 7;
/// With a longer axis, tables of its bounds would be large for what they save.
const MOST_PLACES: i64 = 4096;

/// Gives a span to each tap that gains from one. The nest must still have the dimensions of `op`.
pub fn skip_padding(nest: &mut Nest, op: &Op, pattern: &Pattern, values: &mut Values, target: &Target) {
    let Some(sum) = pattern.product() else { return };
    let input = &nest.references[nest.reference_of(sum.input.load)];
    let inner_terms = |tap: DimId| {
        op.dims.points_of(op.dims.reductions().filter(|&dim| input.stride(dim).abs() < input.stride(tap).abs()))
    };
    let has_long_rounds = |tap: DimId| match pattern {
        // Fewer columns take several steps in a register, from loops of fixed lengths.
        Pattern::Contraction(_) => {
            inner_terms(tap) * input.element_bytes >= FEWEST_BYTES
                && 2 * op.dims.points_of(sum.columns.iter().copied()) > target.lanes()
        }
        // Bytes make words of the outer taps.
        _ => sum.dtype.is_float() && inner_terms(tap) >= FEWEST_TAPS,
    };
    let mut axes = PaddedAxis::all(op, sum);
    axes.retain(|axis| has_long_rounds(axis.tap) && is_often_outside(axis, op, sum));
    if !axes.is_empty() && zeros_vanish(sum, values) {
        axes.iter().for_each(|axis| add_span(nest, axis, &op.dims, values));
    }
}

fn is_often_outside(axis: &PaddedAxis, op: &Op, sum: &SumOfProducts) -> bool {
    let &[(place, _)] = axis.corner.terms() else { return false };
    let (together, largest_share) = match input_rows(sum).next_back() == Some(place) {
        true => (RESULTS_TOGETHER, LARGEST_SHARE_ALONG_A_ROW),
        false => (1, LARGEST_SHARE_OF_ROWS),
    };
    sum.rows.contains(&place)
        && op.dims[place].extent <= MOST_PLACES
        && live_share(&live_taps(axis, &op.dims), together, op.dims[axis.tap].extent) <= largest_share
}

/// For each point of the one dimension that the axis moves along.
fn live_taps(axis: &PaddedAxis, dims: &Domain) -> Vec<Range<i64>> {
    let (place, stride) = axis.corner.terms()[0];
    let corners = (0..dims[place].extent).map(|point| axis.corner.constant + stride * point);
    corners.map(|corner| axis.live_taps((corner, corner))).collect()
}

/// If each run of `together` results skips the taps that none of them needs.
fn live_share(live: &[Range<i64>], together: usize, taps: i64) -> f64 {
    let taken = |run: &[Range<i64>]| hull(&run[0], &run[run.len() - 1]).count() * run.len();
    live.chunks(together).map(taken).sum::<usize>() as f64 / (live.len() as i64 * taps) as f64
}

fn add_span(nest: &mut Nest, axis: &PaddedAxis, dims: &Domain, values: &mut Values) {
    let (live, (place, _)) = (live_taps(axis, dims), axis.corner.terms()[0]);
    let bounds = live.iter().flat_map(|taps| [taps.start, taps.end]).map(|bound| Scalar::int(BOUND, bound));
    let table = values.add_constant(Tensor::from_scalars(TensorType::new(BOUND, [2 * dims[place].extent]), bounds));
    let bound = |end: i64| Reference::plain(table, Affine::term(place, 2) + end, BOUND.bytes() as i64, false);
    nest.spans.push(Span {
        position: nest.indices.push(Affine::dim(axis.tap)),
        bounds: [0, 1].map(|end| nest.references.push(bound(end))),
        live_percents: array::from_fn(|others| {
            (100.0 * live_share(&live, others + 1, dims[axis.tap].extent)).ceil() as u8
        }),
    });
}
