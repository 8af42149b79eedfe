//! Cuts a sum of products whose rows are so long that a useful number of them would not fit in cache beside the
//! weights.
//!
//! ```text
//! y = f(sum of x * w over k < 4096)      becomes      p = sum over k < 2048;  y = f(p + sum over the rest)
//! ```

use rustc_hash::FxHashMap;
use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::{Module, Op, Values, WeightPart};
use tosa_aot_lowering::likely;
use tosa_aot_lowering::product::SumOfProducts;
use tosa_aot_lowering::sums::split_sum;
use tosa_aot_machine::Target;

use crate::pattern::Pattern;

pub(super) const MOST_COLUMNS_OF_A_HEAD: i64 = 256;
const MOST_PARTS_IN_A_GROUP: i64 = 4;

pub fn split_sums(module: &mut Module, target: &Target) -> bool {
    // Each part of a sum packs its own weights. So all of its readers are cut alike, or none is.
    let mut by_weight: FxHashMap<WeightPart, i64> = FxHashMap::default();
    for (weight, readers) in module.weight_readers() {
        let wishes = readers.into_iter().map(|(op, values)| {
            let sum = contraction(op, values).filter(|sum| values.weight_part(&sum.weights.access) == Some(weight))?;
            Some(most_terms(&sum, op, values, target))
        });
        if let Some(most) = wishes.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().flatten().min()) {
            by_weight.insert(weight, most);
        }
    }
    module.replace_ops(|op, values| {
        let sum = contraction(op, values)?;
        let most = match values.weight_part(&sum.weights.access) {
            Some(weight) => *by_weight.get(&weight)?,
            None => most_terms(&sum, op, values, target)?,
        };
        split_sum(op, most, values)
    })
}

fn contraction(op: &Op, values: &Values) -> Option<SumOfProducts> {
    if let Pattern::Contraction(sum) = Pattern::of(op, values)
        && op.span.is_none()
    {
        Some(sum)
    } else {
        None
    }
}

/// How long the parts of a sum should be, if it gains from being cut.
fn most_terms(sum: &SumOfProducts, op: &Op, values: &Values, target: &Target) -> Option<i64> {
    let (input, costs) = (&values[sum.input.access.value], &target.costs.register_tile);
    let (element_bytes, cache) = (input.dtype.bytes() as i64, target.l2_bytes as f64);
    // Each cut costs a short call much, and a long one gains little. So the shorter likely size decides.
    let [.., likely] = likely::extents(&op.dims);
    let used = op.dims.iter().filter(|&(id, _)| sum.input.access.uses(id));
    let share: f64 = used.map(|(id, dim)| likely[id] as f64 / dim.extent as f64).product();
    let input_bytes = sum.input.access.distinct_points(&op.dims).min(input.elements) * element_bytes;
    let row_bytes = op.dims.depth() * element_bytes;
    let is_too_long = share * input_bytes as f64 > cache * costs.uncut_input_l2_share
        && row_bytes as f64 > cache * costs.uncut_row_l2_share;
    // Attention's shares are made a few rows at a time. If the parts of their sum did not fit one group with the stages
    // that make them, all would have to be stored.
    let is_narrow = op.dims.points_of(sum.columns.iter().copied()) <= MOST_COLUMNS_OF_A_HEAD;
    let is_streamed = input.is_temporary() && is_narrow && sum.weights.constant(values).is_none();
    let fewest = if is_streamed { ceil_div(op.dims.depth(), MOST_PARTS_IN_A_GROUP) } else { 0 };
    is_too_long.then_some(fewest.max((cache * costs.cut_row_l2_share) as i64 / element_bytes))
}
