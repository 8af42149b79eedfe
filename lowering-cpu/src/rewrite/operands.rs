//! Stores the operands of products as the multiplier takes them, so that the innermost loop only loads and multiplies.
//!
//! ```text
//! x: i8;  sum of (i32(x) - zero) * i32(w)      becomes      u = x + 128: u8;  (-128 - zero) * Σw + sum of i32(u) * i32(w)
//! x: f16; sum of f32(x) * f32(w)               becomes      u = f32(x);       sum of u * widened weights
//! ```
//!
//! Two operands of `bf16` stay as they are where a dot product can take them.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tosa_aot_ir::linalg::{
    Access, Block, Effects, Expr, Function, Leaf, Module, Op, Value, ValueId, Values, Weight, WeightId, ops, ops_mut,
    replace_ops,
};
use tosa_aot_ir::scalar::{DotKind, NodeId, build};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};
use tosa_aot_lowering::dataflow::{seen_by, substitute};
use tosa_aot_lowering::normalize::normalize;
use tosa_aot_lowering::product::{Decode, Operand, SumOfProducts};
use tosa_aot_lowering::updates::Updates;
use tosa_aot_lowering::weights::add_weight_sums;

use super::bf16::dotted_input;
use crate::Settings;
use crate::pattern::Pattern;

/// An element is stored as itself plus `offset`, in `dtype`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct StorageType {
    pub dtype: DType,
    pub offset: i64,
}

const WIDE_FLOAT: StorageType = StorageType { dtype: DType::F32, offset: 0 };

/// The temporaries that get another type.
pub(super) type StorageTypes = FxHashMap<ValueId, StorageType>;

pub fn recode_operands(module: &mut Module, settings: &Settings) -> bool {
    let is_decoded = |sum: SumOfProducts| sum.operands().iter().any(|operand| operand.decode != Decode::Plain);
    if !module.ops().any(|(op, values)| SumOfProducts::of(op, values).is_some_and(is_decoded)) {
        return false;
    }
    let mut weights = Weights { reused: reused_weights(module), converted: FxHashMap::default() };

    for function in &mut module.functions {
        let types = choose_storage_types(function, settings);
        let Function { values, body, .. } = function;
        for op in ops_mut(body) {
            recode_product(op, values, &types, &mut weights, settings);
            recode_accesses(op, values, &types);
        }
        types.iter().for_each(|(&value, storage)| values[value].dtype = storage.dtype);
    }
    true
}

/// Where one class of sizes reuses a weight and another does not, the second has more to lose.
fn reused_weights(module: &Module) -> FxHashSet<WeightId> {
    let reads = module.ops().flat_map(|(op, values)| {
        let read = move |value: &Value| (op.dims.points() > 2 * value.elements, op.dims.varies());
        op.reads().filter_map(move |value| Some((values[value].weight()?, read(&values[value]))))
    });
    let is_reused = |reads: &[(bool, bool)]| match reads.iter().any(|&(_, needs_all)| needs_all) {
        true => reads.iter().all(|&(reuses, _)| reuses),
        false => reads.iter().any(|&(reuses, _)| reuses),
    };
    reads.into_group_map().into_iter().filter(|(_, reads)| is_reused(reads)).map(|(weight, _)| weight).collect()
}

/// The values that are copied as they are, or accessed in another type than their own.
pub(super) fn values_of_fixed_type(body: &Block, values: &Values) -> FxHashSet<ValueId> {
    let mut fixed = Updates::of(body).snapshots(body, values);
    for op in ops(body) {
        let loads = op.body.iter().filter_map(|(id, node)| match node.leaf()? {
            Leaf::Load(access) => Some((access.value, id)),
            _ => None,
        });
        let accesses = loads.chain(op.stores.iter().map(|store| (store.access.value, store.value)));
        fixed.extend(
            accesses.filter(|&(value, node)| op.body.dtype(node) != values[value].dtype).map(|(value, _)| value),
        );
    }
    fixed
}

/// Also adds a copy of each operand whose own type cannot change.
fn choose_storage_types(Function { values, body, .. }: &mut Function, settings: &Settings) -> StorageTypes {
    let mut fixed = values_of_fixed_type(body, values);
    fixed.extend(ops(body).filter_map(|op| dotted_input(op, values, settings)));
    let mut types = StorageTypes::default();
    replace_ops(body, &mut |mut op| {
        let mut copies = Vec::new();
        for (operand, preferred) in preferred_types(&op, values, settings) {
            let mut value = operand.access.value;
            if !values[value].is_temporary() || fixed.contains(&value) {
                let Some(copy) = copy_operand(&mut op, &operand, values) else { continue };
                value = copy.stores[0].access.value;
                copies.push(copy);
            }
            let widest = types.entry(value).or_insert(preferred);
            if preferred.dtype.bytes() > widest.dtype.bytes() {
                *widest = preferred;
            }
        }
        copies.into_iter().chain([op])
    });
    types
}

/// The operands that are not constants, with the types that suit them.
fn preferred_types(op: &Op, values: &Values, settings: &Settings) -> Vec<(Operand, StorageType)> {
    let pattern = Pattern::of(op, values);
    let Some(sum) = pattern.product().filter(|_| dotted_input(op, values, settings).is_none()) else {
        return Vec::new();
    };
    let is_variable = |operand: &&Operand| !values[operand.access.value].is_constant();
    if sum.dtype.is_float() {
        return widened_floats(sum).filter(is_variable).map(|operand| (operand.clone(), WIDE_FLOAT)).collect();
    }
    let Some(weights) = narrow_weights(op, sum, values).filter(|_| is_variable(&&sum.input)) else { return Vec::new() };
    let is_contraction = matches!(pattern, Pattern::Contraction(_));
    // A window that slides gains more from Winograd's form, which needs 16 bits.
    let slides = sum.input.access.distinct_points(&op.dims) > values[sum.input.access.value].elements;
    let multiplied = match settings.target.dot {
        _ if is_contraction && weights == DType::I16 => DType::I16,
        _ if is_contraction
            && settings.target.prefers_small_bytes()
            && !slides
            && sum.has_small_weights(&op.dims, values) =>
        {
            DType::U8
        }
        DotKind::I16I16 if is_contraction => DType::I16,
        DotKind::I8I8 => DType::I8,
        _ => DType::U8,
    };
    // Requantization gives values from 0 to 255 before it subtracts 128.
    let offset = match (sum.input.stored, multiplied) {
        (DType::I8, DType::U8 | DType::I16) => 128,
        (DType::U8, DType::I8) => -128,
        _ => 0,
    };
    let dtype = if sum.input.stored == DType::I16 { DType::I16 } else { multiplied };
    vec![(sum.input.clone(), StorageType { dtype, offset })]
}

/// The operands that are narrow floats, widened to `F32`.
fn widened_floats(sum: &SumOfProducts) -> impl Iterator<Item = &Operand> {
    let is_narrow = |operand: &Operand| operand.stored.is_float() && operand.stored.bits() < 32;
    let is_widened = |operand: &Operand| sum.dtype == DType::F32 && matches!(operand.decode, Decode::Converted { .. });
    sum.operands().into_iter().filter(move |operand| is_narrow(operand) && is_widened(operand))
}

/// For a sum in `I32` of narrow integers by constant ones: the narrowest type that holds the weights with their offset.
fn narrow_weights(op: &Op, sum: &SumOfProducts, values: &Values) -> Option<DType> {
    let is_narrow = |operand: &Operand| {
        matches!(operand.stored, DType::I4 | DType::I8 | DType::U8 | DType::I16) && operand.narrow_offset().is_some()
    };
    let (tensor, access) = (sum.weights.constant(values)?, &sum.weights.access);
    let is_plain = access.fill.is_none()
        && !op.dims.depth_varies()
        && access.distinct_points(&op.dims) <= 2 * tensor.ty.elements();
    if sum.dtype != DType::I32 || !is_plain || !sum.operands().into_iter().all(is_narrow) {
        return None;
    }
    let ((low, high), offset) = (tensor.ty.dtype.integer_range(), i128::from(sum.weights.narrow_offset()?));
    [DType::I8, DType::I16].into_iter().find(|dtype| {
        let (least, greatest) = dtype.integer_range();
        least <= low + offset && high + offset <= greatest
    })
}

/// Points an operand at a copy of its value, and returns the operation that makes the copy.
fn copy_operand(op: &mut Op, operand: &Operand, values: &mut Values) -> Option<Op> {
    let Access { value, shape, .. } = &operand.access;
    let seen = seen_by(&operand.access, op, values)?;
    let staged = values.add_temporary(operand.stored, shape.iter().product());
    let mut copy = Op::copy(Access::identity(*value, shape), operand.stored, staged, seen, &op.origins);
    normalize(&mut copy);
    op.map_accesses(|access| Access {
        value: if *access == operand.access { staged } else { access.value },
        ..access.clone()
    });
    Some(copy)
}

/// What is decided for the weights of the whole module.
struct Weights {
    /// Those that some operation reads more than twice. Any other costs less to widen in registers than to fetch wide.
    reused: FxHashSet<WeightId>,
    converted: FxHashMap<(WeightId, StorageType), Weight>,
}

impl Weights {
    fn is_reused(&self, operand: &Operand, values: &Values) -> bool {
        values[operand.access.value].weight().is_some_and(|weight| self.reused.contains(&weight))
    }

    /// The access to a constant operand, once that is stored as `storage`.
    fn convert(&mut self, operand: &Operand, storage: StorageType, values: &mut Values) -> Access {
        let source = &values[operand.access.value];
        if (source.dtype, 0) == (storage.dtype, storage.offset) {
            return operand.access.clone();
        }
        let (id, tensor) = source.weight().zip(source.as_constant()).expect("a constant");
        let weight = self.converted.entry((id, storage)).or_insert_with(|| {
            let ty = TensorType::new(storage.dtype, [tensor.ty.elements()]);
            values.pool().intern(Tensor::from_scalars(ty, tensor.scalars().map(|element| storage.encode(element))))
        });
        Access { value: values.push(weight.clone().into()), ..storage.access(&operand.access) }
    }
}

/// Makes a product load its operands in their new types, with nothing to decode.
fn recode_product(op: &mut Op, values: &mut Values, types: &StorageTypes, weights: &mut Weights, settings: &Settings) {
    let pattern = Pattern::of(op, values);
    let Some(sum) = pattern.product().filter(|_| dotted_input(op, values, settings).is_none()) else { return };
    let mut replacements: Vec<(NodeId, NodeId)> = Vec::new();
    for operand in widened_floats(sum) {
        let access = match types.get(&operand.access.value) {
            Some(storage) => storage.access(&operand.access),
            None if operand.constant(values).is_some() && weights.is_reused(operand, values) => {
                weights.convert(operand, WIDE_FLOAT, values)
            }
            None => continue,
        };
        replacements.push((operand.node, op.body.leaf(Leaf::Load(access), DType::F32)));
    }
    if let Some(&input) = types.get(&sum.input.access.value)
        && let Some(narrowest) = narrow_weights(op, sum, values)
    {
        let [input_offset, offset] = sum.operands().map(|operand| operand.narrow_offset().expect("a narrow operand"));
        let takes_bytes = match pattern {
            Pattern::Contraction(_) => input.dtype != DType::I16 || !weights.is_reused(&sum.weights, values),
            _ => input.dtype != DType::I16 && settings.target.dot != DotKind::I16I16,
        };
        let storage = StorageType { dtype: if takes_bytes { narrowest } else { DType::I16 }, offset };
        let access = weights.convert(&sum.weights, storage, values);
        add_weight_sums(op, &access, input_offset - input.offset, values);
        let loads = [(input.access(&sum.input.access), input.dtype), (access, storage.dtype)];
        for (operand, (access, dtype)) in sum.operands().into_iter().zip(loads) {
            let load = op.body.leaf(Leaf::Load(access), dtype);
            replacements.push((operand.node, op.body.convert(load, DType::I32)));
        }
    }
    if !replacements.is_empty() {
        substitute(op, &replacements);
    }
}

/// Decodes the loads that still have their value's old type, and encodes the stores.
pub(super) fn recode_accesses(op: &mut Op, values: &Values, types: &StorageTypes) {
    if op.accesses().all(|access| !types.contains_key(&access.value)) {
        return;
    }
    let new_type = |access: &Access, dtype: DType| {
        types.get(&access.value).filter(|storage| dtype == values[access.value].dtype && dtype != storage.dtype)
    };
    op.rewrite(|body, _, node, dtype| match node.leaf() {
        Some(Leaf::Load(access)) if let Some(storage) = new_type(access, dtype) => build(body, |builder| {
            let stored =
                builder.add(node.map(|_| Leaf::Load(storage.access(access)), |operand| operand), storage.dtype);
            shifted(stored, -storage.offset, dtype)
        }),
        _ => body.add(node, dtype),
    });
    for store in &mut op.stores {
        if let Some(storage) = new_type(&store.access, op.body.dtype(store.value)) {
            store.value =
                build(&mut op.body, |builder| shifted(builder.get(store.value), storage.offset, storage.dtype));
        }
    }
}

fn shifted(x: Expr<'_>, offset: i64, to: DType) -> Expr<'_> {
    if offset == 0 { x.convert(to) } else { (x.convert(DType::I32) + offset).convert(to) }
}

impl StorageType {
    fn access(self, access: &Access) -> Access {
        Access { fill: access.fill.map(|fill| self.encode(fill)), ..access.clone() }
    }

    fn encode(self, element: Scalar) -> Scalar {
        if self.dtype.is_float() {
            element.convert(self.dtype)
        } else {
            Scalar::int(self.dtype, element.to_i64() + self.offset)
        }
    }
}
