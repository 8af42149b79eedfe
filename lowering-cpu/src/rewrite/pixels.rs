//! Puts two neighboring pixels in one vector, where their channels would fill at most half of it.
//!
//! ```text
//! y[p, c] = sum over t of x[p + t, c] * w[t, c]      becomes      y[2q + i, c] = sum of x[2q + i + t, c] * w[i, t, c]
//! y[p, o] = sum over t, c of x[p + t, c] * w[o, t, c]             y[2q + i, o] = sum of x[2q + u, c] * w[i, o, u, c]
//! ```
//!
//! Each constant of a channel is stored twice, so that `i` and the channel merge into one dimension. A depthwise
//! convolution or a pool needs no more. In any other convolution both pixels take all the taps `u` that either has,
//! with zero weights for those of the other alone. A float times 0 need not be 0, so that is for integers.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Affine, DimId, Leaf, Module, Op, Values};
use tosa_aot_ir::scalar::Node;
use tosa_aot_ir::{DType, Scalar};
use tosa_aot_lowering::dataflow::substitute;
use tosa_aot_lowering::normalize::normalize;
use tosa_aot_lowering::product::SumOfProducts;
use tosa_aot_lowering::tabulate::table_of;
use tosa_aot_lowering::view::Refinement;
use tosa_aot_machine::Target;

use crate::pattern::{Pattern, sliding_axes};

pub fn pair_pixels(module: &mut Module, target: &Target) -> bool {
    module.replace_ops(|op, values| Some(vec![paired(op, values, target.lanes())?]))
}

fn paired(op: &Op, values: &mut Values, lanes: i64) -> Option<Op> {
    let (input, channel, dense) = match Pattern::of(op, values) {
        Pattern::Window { input, channel, .. } => (input, channel, None),
        Pattern::Contraction(sum) if sum.dtype == DType::I32 && sum.batch.is_empty() => {
            (sum.input.access.clone(), sum.columns.iter().copied().exactly_one().ok()?, Some(sum))
        }
        _ => return None,
    };
    let [(pixel, stride), (tap, dilation)] = *input.index[sliding_axes(op, &input).last()?].terms() else {
        return None;
    };
    let is_alone = |dim: DimId| input.index.iter().filter(|index| index.uses(dim)).count() == 1;
    let has_room = 2 * op.dims[channel].extent <= lanes && op.dims[pixel].extent % 2 == 0;
    let is_fixed = [pixel, channel].iter().all(|&dim| !op.dims[dim].varies())
        && op.accesses().all(|own| own.ends.iter().all(|end| !end.index.uses(pixel)));
    let slides = match &dense {
        None => stride == 1,
        Some(sum) => {
            dilation == 1 && (1..op.dims[tap].extent).contains(&stride) && has_plain_taps(op, sum, tap, values)
        }
    };
    let is_plain = op.span.is_none() && is_alone(pixel) && is_alone(tap) && !op.dims[pixel].is_reduction();
    if !(has_room && is_fixed && slides && is_plain && can_merge(op, pixel, channel, values)) {
        return None;
    }

    let (mut new, mut refinement) = (op.clone(), Refinement::new(&op.dims));
    refinement.split(pixel, 2);
    refinement.apply(&mut new);
    let moved = |dim: DimId| DimId::new(dim.index() + usize::from(dim > pixel));
    let (member, channel) = (DimId::new(pixel.index() + 1), moved(channel));
    if dense.is_some() {
        share_taps(&mut new, values, member, moved(tap), stride);
    }

    let mut replacements = Vec::new();
    for (id, node) in new.body.clone().iter() {
        let Node::Leaf(Leaf::Load(access)) = node else { continue };
        if access.uses(channel) && !access.uses(pixel) {
            let dims = new.dims.ids().filter(|&dim| dim == member || access.uses(dim)).collect_vec();
            let (table, tensor) = table_of(&new, id, &dims, values).expect("a load cannot fail");
            values.set_constant(table.value, tensor);
            replacements.push((id, new.body.leaf(Leaf::Load(table), new.body.dtype(id))));
        }
    }
    substitute(&mut new, &replacements);
    normalize(&mut new);
    Some(new)
}

/// Whether every access can run straight through a pixel's channels into the next one's: a constant once it is stored
/// twice, and a temporary once it is laid out.
fn can_merge(op: &Op, pixel: DimId, channel: DimId, values: &Values) -> bool {
    let runs_through = |access: &Access| match (access.uses(pixel), access.uses(channel)) {
        (false, true) => values[access.value].is_constant() && access.ends.is_empty(),
        (true, true) if !values[access.value].is_temporary() => {
            let position = access.position();
            position.coefficient(channel) == 1 && position.coefficient(pixel) == op.dims[channel].extent
        }
        _ => true,
    };
    let is_own = |leaf: &Leaf| match leaf {
        Leaf::Load(access) => access.uses(channel),
        _ => false,
    };
    op.accesses().all(runs_through)
        && !op.body.iter().any(|(_, node)| matches!(node, Node::Gather(own, _) if is_own(own)))
}

/// Whether the weights are constants that are only widened, and have an axis for just these taps.
fn has_plain_taps(op: &Op, sum: &SumOfProducts, tap: DimId, values: &Values) -> bool {
    let Access { index, shape, fill, .. } = &sum.weights.access;
    let axis = index.iter().zip(shape).filter(|(index, _)| index.uses(tap)).exactly_one().ok();
    axis == Some((&Affine::dim(tap), &op.dims[tap].extent))
        && fill.is_none()
        && sum.weights.narrow_offset() == Some(0)
        && sum.weights.constant(values).is_some()
}

/// Makes both members of a pair read the same input, through weights that are `stride` taps apart.
fn share_taps(op: &mut Op, values: &Values, member: DimId, tap: DimId, stride: i64) {
    let SumOfProducts { input, weights, .. } = SumOfProducts::of(op, values).expect("a product");
    let [mut first, mut shifted] = [(); 2].map(|()| op.dims.identity());
    first[member] = Affine::default();
    shifted[tap] = Affine::dim(tap) + Affine::term(member, -stride);
    op.dims[tap].extent += stride;
    op.map_accesses(|access| match access {
        _ if *access == input.access => access.substitute(&first),
        _ if *access == weights.access => {
            Access { fill: Some(Scalar::zero(weights.stored)), ..access.substitute(&shifted) }
        }
        _ => access.clone(),
    });
}
