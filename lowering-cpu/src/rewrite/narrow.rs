//! Stores a matrix of `F32` in half the bytes, if `BF16` holds each of its weights exactly. Most language models are
//! trained in that type and widened on export, and a product with few rows takes as long as its weights take to load.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tosa_aot_ir::linalg::{Access, Effects, Leaf, Module, Storage, Weight, WeightId};
use tosa_aot_ir::{DType, Tensor, TensorType};
use tosa_aot_lowering::compressed::is_only_gathered;

use super::operands::is_streamed;
use crate::pattern::Pattern;

/// Fewer weights than this stay in the first-level cache.
const FEWEST_WEIGHTS: i64 = 4096;

pub fn narrow_weights(module: &mut Module) -> bool {
    let (mut streamed, mut others) = (FxHashMap::<WeightId, Weight>::default(), FxHashSet::default());
    for (op, values) in module.ops() {
        for value in op.reads() {
            let Storage::Constant(weight) = &values[value].storage else { continue };
            if values[value].dtype != DType::F32
                || values[value].elements < FEWEST_WEIGHTS
                || is_only_gathered(op, value, values)
            {
                continue;
            }
            let is_only_factor = matches!(Pattern::of(op, values), Pattern::Contraction(sum)
                if sum.weights.access.value == value && sum.weights.stored == DType::F32 && sum.weights.access.fill.is_none())
                && op.reads().filter(|&own| own == value).count() == 1;
            if !is_only_factor {
                others.insert(weight.id());
            } else if is_streamed(op, &values[value]) {
                streamed.insert(weight.id(), weight.clone());
            }
        }
    }
    let candidates = streamed.into_iter().filter(|(id, _)| !others.contains(id));
    let mut narrowed: Vec<_> =
        candidates.filter_map(|(id, weight)| Some((id, upper_halves(weight.tensor())?))).collect();
    narrowed.sort_by_key(|&(id, _)| id);
    let narrowed: FxHashMap<_, _> =
        narrowed.into_iter().map(|(id, tensor)| (id, module.weights.intern(tensor))).collect();

    module.update_ops(|op, values| {
        if op.reads().all(|value| values[value].weight().is_none_or(|id| !narrowed.contains_key(&id))) {
            return;
        }
        op.rewrite(|body, _, node, dtype| {
            let Some(Leaf::Load(access)) = node.leaf() else { return body.add(node, dtype) };
            let Some(weight) = values[access.value].weight().and_then(|id| narrowed.get(&id)) else {
                return body.add(node, dtype);
            };
            let access = Access { value: values.push(weight.clone().into()), ..access.clone() };
            let load = body.add(node.map(|_| Leaf::Load(access), |operand| operand), DType::BF16);
            body.convert(load, dtype)
        });
    });
    !narrowed.is_empty()
}

fn upper_halves(tensor: &Tensor) -> Option<Tensor> {
    let floats = tensor.data.as_chunks::<4>().0;
    floats.iter().all(|bytes| bytes[..2] == [0; 2]).then(|| {
        let halves: Vec<[u8; 2]> = floats.par_iter().map(|&[_, _, low, high]| [low, high]).collect();
        Tensor::new(TensorType::new(DType::BF16, [tensor.ty.elements()]), halves.into_flattened())
    })
}
