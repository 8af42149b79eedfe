//! Products whose columns would leave much of a register empty. They can take their columns in shorter vectors, and
//! fill each register with several steps of the depth.
//!
//! ```text
//! 24 columns, 16 lanes:      2 registers for one step      or      3 registers of 8 columns for two steps
//! ```

use tosa_aot_ir::linalg::{AccumulatorId, DimId};
use tosa_aot_ir::scalar::{BinaryOp, Node};
use tosa_aot_ir::{DType, ceil_div};
use tosa_aot_lowering::long_sums::TILE_OF_PRODUCTS;
use tosa_aot_machine::Target;

use super::plan::Narrow;
use crate::nest::{Leaf, Nest, ReferenceId};

/// The steps that may share a register.
const STEPS: [i64; 2] = [2, 4];
const FEWEST_LANES: i64 = 4;
/// With more registers of columns, an empty half of the last one is a small loss.
const MOST_REGISTERS: i64 = 4;

/// The lanes of each vector that would waste less than a whole register does, and how the steps then share one. No
/// tile changes the answer, so all give the same bits.
pub fn choices(
    nest: &Nest,
    column: DimId,
    [input, weights]: [ReferenceId; 2],
    are_packed: bool,
    target: &Target,
) -> impl Iterator<Item = (i64, Narrow)> + use<> {
    let (columns, full) = (nest.dims[column].extent, target.lanes());
    let run = run_of_words(nest, [input, weights]).filter(|_| columns <= MOST_REGISTERS * full);
    let padded = move |lanes: i64| ceil_div(columns, lanes) * lanes;
    // Weights that come at run time may lie just as their only panel would.
    let strides =
        [Some(column), nest.dims.reductions().next_back()].map(|dim| Some(nest.references[weights].stride(dim?)));
    let is_one_panel = !nest.dims[column].varies() && strides == [Some(1), Some(columns)];
    STEPS.into_iter().filter_map(move |steps| {
        let lanes = full / steps;
        let is_useful = lanes >= FEWEST_LANES && run? % steps == 0 && padded(lanes) < padded(full);
        (is_useful && (are_packed || (is_one_panel && lanes == columns)))
            .then_some((lanes, Narrow { input, weights, steps }))
    })
}

/// The length of the innermost reduction, if the product multiplies words that follow each other along it, and if its
/// terms may be added in another order.
fn run_of_words(nest: &Nest, operands: [ReferenceId; 2]) -> Option<i64> {
    let innermost = nest.dims.reductions().next_back()?;
    let [input, weights] = operands.map(|id| &nest.references[id]);
    let is_load = |node| matches!(nest.body[node], Node::Leaf(Leaf::Load(_)));
    let multiplies_loads = match nest.body[nest.accumulators[AccumulatorId::FIRST].update] {
        Node::Dot(_, _, input, _) => is_load(input),
        Node::Binary(BinaryOp::Add, a, b) => [a, b].into_iter().any(|term| {
            let is_product = matches!(nest.body[term], Node::Binary(BinaryOp::Mul, x, w) if is_load(x) && is_load(w));
            is_product && nest.body.dtype(term) == DType::F32
        }),
        _ => false,
    };
    let is_run = [input, weights].iter().all(|own| own.element_bytes == 4 && !own.is_guarded())
        && input.stride(innermost) == 1
        && weights.uses(innermost);
    let may_reorder = nest.dims.depth() <= TILE_OF_PRODUCTS.whole
        && !nest.dims.reductions().any(|dim| nest.has_varying_loop(dim))
        && !nest.plain_sums;
    (multiplies_loads && is_run && may_reorder).then_some(nest.dims[innermost].extent)
}
