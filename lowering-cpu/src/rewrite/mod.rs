//! Rewrites of sums of products that change what is multiplied.

mod depth;
mod operands;
mod pairs;
mod winograd;

pub use depth::{block_sums, narrow_sums};
pub use operands::recode_operands;
pub use pairs::pair_operands;
use tosa_aot_ir::linalg::{Affine, Dim};
pub use winograd::winograd;

/// What `position` gains at each point of `over`, in row-major order.
fn offsets(position: &Affine, dims: &[Dim], over: &[usize]) -> Vec<i64> {
    over.iter().fold(vec![0], |offsets, &dim| {
        let stride = position.coefficient(dim);
        offsets.iter().flat_map(|offset| (0..dims[dim].extent).map(move |step| offset + step * stride)).collect()
    })
}
