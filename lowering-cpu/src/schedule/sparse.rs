//! Tells whether a product that [should skip zeros](crate::rewrite::find_sparse_inputs) can, as its operands lie.

use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::DimId;
use tosa_aot_ir::scalar::DotKind;
use tosa_aot_lowering::product::{Decode, SumOfProducts};
use tosa_aot_machine::Target;

use super::dot::byte_kind;
use super::plan::{Sparse, VECTORS_OF_WORDS};
use crate::nest::Nest;

/// The loop over each run ends at a branch that is hard to predict, which a shorter run would not pay for.
const SHORTEST_RUN: i64 = 32;
/// Of the time of a plain step, on average, where half of the inputs are zero. Each step of bytes is a quarter of a word.
const SHARE_OF_FLOATS: f64 = 0.6;
const SHARE_OF_BYTES: f64 = 0.2;

pub fn choose(nest: &Nest, sum: &SumOfProducts, column: DimId, target: &Target) -> Option<Sparse> {
    let [input, weights] = sum.operands().map(|operand| nest.reference_of(operand.load));
    let depth = nest.dims.reductions().next_back()?;
    let (read, steps) = (&nest.references[input], nest.dims[depth].extent);
    let is_run = read.stride(depth) == 1 && steps >= SHORTEST_RUN && !read.is_guarded();
    let makes_words = byte_kind(sum, target) == Some(DotKind::U8I8) && steps % 4 == 0;
    let has_floats = (sum.input.stored, sum.input.decode) == (DType::F32, Decode::Plain);
    let is_wide_row = sum.rows.is_empty() && nest.dims[column].extent >= VECTORS_OF_WORDS * target.lanes();
    let has_fixed_loops = !nest.dims.reductions().any(|dim| nest.has_varying_loop(dim));
    let fetches_ahead = nest.dims.points() * nest.references[weights].element_bytes > target.l2_bytes;
    let can_skip = is_run && is_wide_row && has_fixed_loops && (makes_words || has_floats);
    can_skip.then_some(Sparse { input, weights, makes_words, fetches_ahead })
}

/// For estimates.
pub fn likely_share(sparse: Sparse) -> f64 {
    if sparse.makes_words { SHARE_OF_BYTES } else { SHARE_OF_FLOATS }
}
