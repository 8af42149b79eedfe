//! Stores the operands of a product as `bf16` where both are such numbers, for a CPU that can multiply those.
//!
//! ```text
//! u = f32(x);  sum of u * w      becomes      u = x: bf16;  sum of f32(u) * f32(w as bf16)
//! ```
//!
//! Most models arrive with such a cast before each product. If no dot product takes the result after all,
//! `recode-operands` widens it again.

use rustc_hash::{FxHashMap, FxHashSet};
use tosa_aot_ir::linalg::{Affine, Block, Function, Module, Op, ValueId, Values, Weight, WeightId, ops, ops_mut};
use tosa_aot_ir::scalar::Node;
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};
use tosa_aot_lowering::product::{Decode, Operand};
use tosa_aot_machine::Target;

use super::operands::{StorageType, StorageTypes, recode_accesses, values_of_fixed_type};
use super::winograd::float_speed_up;
use crate::Settings;
use crate::pattern::Pattern;

const BF16: StorageType = StorageType { dtype: DType::BF16, offset: 0 };

pub fn narrow_to_bf16(module: &mut Module, target: &Target) -> bool {
    if !target.multiplies_bf16 {
        return false;
    }
    let mut weights = FxHashMap::default();
    let mut chosen = Vec::new();
    for Function { values, body, .. } in &module.functions {
        chosen.push(choose(body, values, &mut weights));
    }
    let mut has_changed = false;
    for (Function { values, body, .. }, mut types) in module.functions.iter_mut().zip(chosen) {
        // All readers of a weight take the new one, so that it is stored once.
        let narrow = |values: &Values, value: ValueId| weights.get(&values[value].weight()?)?.clone();
        let refusing = refusing_values(body, values);
        let constants = values.keys().filter(|&value| narrow(values, value).is_some() && !refusing.contains(&value));
        types.extend(constants.map(|value| (value, BF16)));
        ops_mut(body).for_each(|op| recode_accesses(op, values, &types));
        for &value in types.keys() {
            match narrow(values, value) {
                Some(weight) => values[value] = weight.into(),
                None => values[value].dtype = DType::BF16,
            }
        }
        has_changed |= !types.is_empty();
    }
    has_changed
}

/// The input of a product of `bf16` by such constants, if the schedule is to take two of its terms at once.
pub(super) fn dotted_input(op: &Op, values: &Values, settings: &Settings) -> Option<ValueId> {
    let target = &settings.target;
    let Pattern::Contraction(sum) = target.multiplies_bf16.then(|| Pattern::of(op, values))? else { return None };
    let depth = *sum.depth.last()?;
    // A last word that is short would read on, and might find a NaN.
    let is_in_pairs = op.dims[depth].extent % 2 == 0
        && !op.dims.depth_varies()
        && sum.input.access.index.contains(&Affine::dim(depth));
    let is_packed = sum.weights.constant(values).is_some() && sum.weights.access.fill.is_none();
    let speed_up = if target.dot_takes_row_pairs { 4.0 } else { 2.0 };
    (sum.is_of_bf16() && is_in_pairs && is_packed && float_speed_up(op, &sum, values, settings) < speed_up)
        .then_some(sum.input.access.value)
}

/// The temporaries to narrow. Adds the weights that were tried, each with its narrow form if it has one.
fn choose(body: &Block, values: &Values, weights: &mut FxHashMap<WeightId, Option<Weight>>) -> StorageTypes {
    let refusing = refusing_values(body, values);
    let may_narrow = |operand: &Operand| {
        operand.decode == Decode::Plain && operand.stored == DType::F32 && !refusing.contains(&operand.access.value)
    };
    let is_temporary = |operand: &Operand| may_narrow(operand) && values[operand.access.value].is_temporary();
    let mut types = StorageTypes::default();
    for op in ops(body) {
        let Pattern::Contraction(sum) = Pattern::of(op, values) else { continue };
        let mut is_narrowed = |operand: &Operand| match values[operand.access.value].weight() {
            Some(id) if may_narrow(operand) => {
                let tensor = operand.constant(values).expect("a constant");
                weights.entry(id).or_insert_with(|| Some(values.pool().intern(narrowed(tensor)?))).is_some()
            }
            _ => operand.is_bf16() || is_temporary(operand),
        };
        if sum.dtype == DType::F32 && sum.operands().into_iter().all(&mut is_narrowed) {
            let temporaries = sum.operands().into_iter().filter(|operand| is_temporary(operand));
            types.extend(temporaries.map(|operand| (operand.access.value, BF16)));
        }
    }
    types
}

/// Those whose type cannot change, or that are given or padded with a number which may not be a `bf16`.
fn refusing_values(body: &Block, values: &Values) -> FxHashSet<ValueId> {
    let mut refusing = values_of_fixed_type(body, values);
    let is_exact = |fill: Scalar| fill.dtype == DType::F32 && fill.bits as u16 == 0;
    for op in ops(body) {
        let is_widened = |id| matches!(op.body[id], Node::Convert(from) if op.body.dtype(from) == DType::BF16);
        refusing.extend(op.stores.iter().filter(|store| !is_widened(store.value)).map(|store| store.access.value));
        refusing.extend(op.accesses().filter(|access| !access.fill.is_none_or(is_exact)).map(|access| access.value));
    }
    refusing
}

/// The upper halves of an `F32` tensor, if its lower ones are all zero.
fn narrowed(tensor: &Tensor) -> Option<Tensor> {
    let data = tensor.dense_data();
    let (floats, _) = data.as_chunks::<4>();
    floats.iter().all(|float| float[..2] == [0, 0]).then(|| {
        let halves: Vec<u8> = floats.iter().flat_map(|&[_, _, low, high]| [low, high]).collect();
        Tensor::new(TensorType::new(DType::BF16, [tensor.ty.elements()]), halves)
    })
}
