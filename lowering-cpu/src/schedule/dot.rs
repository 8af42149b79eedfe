//! Turns sums of narrow integer products into dot product instructions.

use std::sync::Arc;

use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Affine, Storage, Values};
use tosa_aot_ir::scalar::{DotKind, Node, NodeId};
use tosa_aot_machine::Target;

use super::ceil_div;
use super::pack::Source;
use crate::nest::{Leaf, Nest};
use tosa_aot_lowering::pattern::{Factor, Product};

/// Takes two or four steps of the innermost reduction at once, if the input is contiguous along it.
pub fn across_depth(nest: &mut Nest, product: &Product, source: &mut Source, values: &Values, target: &Target) -> bool {
    let kind = match (narrow_type(nest, &product.input), narrow_type(nest, &product.weights)) {
        (Some(DType::U8), Some(DType::I8)) if target.dot == DotKind::U8I8 => DotKind::U8I8,
        (Some(DType::I8), Some(DType::I8)) if target.dot == DotKind::I8I8 => DotKind::I8I8,
        (Some(DType::I16), Some(DType::I8 | DType::I16)) => DotKind::I16I16,
        _ => return false,
    };
    let (input, weights) = (nest.reference_of(product.input.load), nest.reference_of(product.weights.load));
    let Some(depth) = nest.reduction_dims().next_back() else { return false };
    let read = &nest.references[input];
    let group = 4 / read.element_bytes;
    // A last group that is short reads on, against zero weights. Only a temporary has room for that.
    let has_room = nest.dims[depth].extent % group == 0 || values[read.value].storage == Storage::Temporary;
    let is_guarded = read.guards.iter().any(|guard| guard.index.coefficient(depth) != 0);
    if read.stride(depth) != 1 || is_guarded || !has_room || !nest.references[weights].uses(depth) {
        return false;
    }

    let mut dims = nest.dims.clone();
    dims[depth].extent = ceil_div(dims[depth].extent, group);
    let steps: Vec<Affine> =
        (0..dims.len()).map(|dim| Affine::term(dim, if dim == depth { group } else { 1 })).collect();
    nest.reindex(dims, &steps);
    let read = &mut nest.references[input];
    read.fill *= if group == 4 { 0x0101_0101 } else { 0x0001_0001 };
    read.element_bytes = 4;
    nest.references[weights].element_bytes *= group;
    source.group = (group, Some(depth));
    let packed = Arc::make_mut(&mut nest.body).leaf(Leaf::Load(input), DType::I32);
    replace_update(nest, kind, packed, weights);
    true
}

/// Takes one product in each lane. A zero beside each weight cancels the upper half of the widened input.
pub fn within_lanes(nest: &mut Nest, product: &Product, source: &mut Source, target: &Target) -> bool {
    if !target.dot_is_multiply
        || narrow_type(nest, &product.input).is_none()
        || narrow_type(nest, &product.weights) != Some(DType::I16)
    {
        return false;
    }
    let weights = nest.reference_of(product.weights.load);
    nest.references[weights].element_bytes = 4;
    source.group = (2, None);
    replace_update(nest, DotKind::I16I16, product.input.node, weights);
    true
}

fn replace_update(nest: &mut Nest, kind: DotKind, input: NodeId, weights: usize) {
    let lane = if nest.references[weights].element_bytes == 2 { DType::I16 } else { DType::I32 };
    let body = Arc::make_mut(&mut nest.body);
    let (sum, weights) = (body.leaf(Leaf::Running(0), DType::I32), body.leaf(Leaf::Load(weights), lane));
    nest.accumulators[0].update = body.add(Node::Dot(kind, sum, input, weights), DType::I32);
}

/// The type in memory of a factor that is a load widened to `I32`.
fn narrow_type(nest: &Nest, factor: &Factor) -> Option<DType> {
    let is_widened = nest.body[factor.node] == Node::Convert(factor.load) && nest.body.dtype(factor.node) == DType::I32;
    Some(nest.body.dtype(factor.load)).filter(|dtype| is_widened && matches!(dtype, DType::I8 | DType::U8 | DType::I16))
}
