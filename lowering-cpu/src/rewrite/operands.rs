//! Stores the operands of products as the multiplier takes them, so that the innermost loop only loads and multiplies.
//!
//! ```text
//! x: i8;  sum of (i32(x) - zero) * i32(w)      becomes      u = x + 128: u8;  (-128 - zero) * Σw + sum of i32(u) * i32(w)
//! x: f16; sum of f32(x) * f32(w)               becomes      u = f32(x);       sum of u * widened weights
//! ```

use cranelift_entity::SecondaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::linalg::{
    Access, Affine, Dim, Function, Leaf, Op, Storage, Store, Value, ValueId, Values, for_each_op, replace_ops,
};
use tosa_aot_ir::scalar::{DotKind, Node, NodeId};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};
use tosa_aot_machine::Target;

use super::offsets;
use tosa_aot_ir::linalg::Expr;
use tosa_aot_ir::scalar::build;
use tosa_aot_lowering::dataflow::{split_offset, substitute};
use tosa_aot_lowering::pattern::{Factor, Pattern};
use tosa_aot_lowering::view::{distinct_points, normalize, points};

/// An element is stored as itself plus `offset`, in `dtype`.
#[derive(Clone, Copy, PartialEq)]
struct Coding {
    dtype: DType,
    offset: i64,
}

pub fn recode_operands(function: &mut Function, target: &Target) {
    let Function { values, body, .. } = function;
    let mut is_plain = SecondaryMap::with_default(true);
    for_each_op(body, &mut |op| {
        let loads = op.body.iter().filter_map(|(id, node)| match node.leaf()? {
            Leaf::Load(access) => Some((access.value, id)),
            _ => None,
        });
        for (value, node) in loads.chain(op.stores.iter().map(|store| (store.access.value, store.value))) {
            is_plain[value] &= op.body.dtype(node) == values[value].dtype;
        }
    });

    let mut codings: FxHashMap<ValueId, Coding> = FxHashMap::default();
    replace_ops(body, &mut |mut op| {
        let mut copies = Vec::new();
        for (factor, coding) in wishes(&op, values, target) {
            let mut value = factor.access.value;
            if values[value].storage != Storage::Temporary || !is_plain[value] {
                copies.push(copy_factor(&mut op, &factor, values));
                value = copies[copies.len() - 1].stores[0].access.value;
            }
            let widest = codings.entry(value).or_insert(coding);
            if coding.dtype.bytes() > widest.dtype.bytes() {
                *widest = coding;
            }
        }
        copies.into_iter().chain([op]).collect()
    });

    let mut weights = FxHashMap::default();
    replace_ops(body, &mut |mut op| {
        recode(&mut op, values, &codings, &mut weights);
        vec![op]
    });
    codings.iter().for_each(|(&value, coding)| values[value].dtype = coding.dtype);
    if !codings.is_empty() {
        tosa_aot_lowering::algebra::simplify(function);
        tosa_aot_lowering::fold::merge_duplicates(function);
    }
}

/// The factors that are not constants, with the codings that suit them.
fn wishes(op: &Op, values: &Values, target: &Target) -> Vec<(Factor, Coding)> {
    let pattern = Pattern::of(op, values);
    let Some(product) = pattern.product() else { return Vec::new() };
    let is_variable = |factor: &&Factor| values[factor.access.value].as_constant().is_none();
    if op.body.dtype(product.input.node).is_float() {
        let widened = [&product.input, &product.weights].into_iter().filter(|factor| is_widened_float(op, factor));
        let coding = Coding { dtype: DType::F32, offset: 0 };
        return widened.filter(is_variable).map(|factor| (factor.clone(), coding)).collect();
    }
    let (Some(_), Some(weights)) = (offset_of(op, &product.input), narrow_weights(op, &product.weights, values)) else {
        return Vec::new();
    };
    let dtype = op.body.dtype(product.input.load);
    let wide = match (&pattern, weights, target.dot) {
        (Pattern::Contraction { .. }, DType::I16, _) | (Pattern::Contraction { .. }, _, DotKind::I16I16) => DType::I16,
        (_, _, DotKind::I8I8) => DType::I8,
        _ => DType::U8,
    };
    // Requantisation gives values from 0 to 255 before it subtracts 128.
    let offset = match (dtype, wide) {
        (DType::I8, DType::U8 | DType::I16) => 128,
        (DType::U8, DType::I8) => -128,
        _ => 0,
    };
    let coding = Coding { dtype: if dtype == DType::I16 { dtype } else { wide }, offset };
    Some(&product.input).filter(is_variable).map(|input| (input.clone(), coding)).into_iter().collect()
}

fn is_widened_float(op: &Op, factor: &Factor) -> bool {
    op.body[factor.node] == Node::Convert(factor.load)
        && op.body.dtype(factor.node) == DType::F32
        && op.body.dtype(factor.load).is_float()
        && op.body.dtype(factor.load).bits() < 32
}

/// The constant that a factor adds to a narrow integer, once that is widened to `I32`.
pub(super) fn offset_of(op: &Op, factor: &Factor) -> Option<i64> {
    let (base, offset) = split_offset(&op.body, factor.node);
    let is_narrow = matches!(op.body.dtype(factor.load), DType::I4 | DType::I8 | DType::U8 | DType::I16);
    (is_narrow && op.body[base] == Node::Convert(factor.load) && op.body.dtype(base) == DType::I32).then_some(offset)
}

/// The narrowest type that holds a factor of constant integers.
fn narrow_weights(op: &Op, weights: &Factor, values: &Values) -> Option<DType> {
    let tensor = values[weights.access.value].as_constant()?;
    let is_plain = tensor.ty.dtype == op.body.dtype(weights.load)
        && weights.access.fill.is_none()
        && distinct_points(&weights.access, &op.dims) <= 2 * tensor.ty.elements();
    let offset = i128::from(offset_of(op, weights).filter(|_| is_plain)?);
    let (low, high) = tensor.ty.dtype.integer_range();
    [DType::I8, DType::I16].into_iter().find(|dtype| {
        let (least, greatest) = dtype.integer_range();
        least <= low + offset && high + offset <= greatest
    })
}

/// Points a factor at a copy of its value, and returns the operation that makes the copy.
fn copy_factor(op: &mut Op, factor: &Factor, values: &mut Values) -> Op {
    let (Access { value, shape, .. }, dtype) = (&factor.access, op.body.dtype(factor.load));
    let staged = values.push(Value::temporary(dtype, shape.iter().product()));
    let mut copy =
        Op { dims: shape.iter().copied().map(Dim::parallel).collect(), origins: op.origins.clone(), ..Op::default() };
    let element = copy.body.leaf(Leaf::Load(Access::identity(*value, shape)), dtype);
    copy.stores.push(Store::new(Access::identity(staged, shape), element));
    normalize(&mut copy);
    op.map_accesses(|access| Access {
        value: if *access == factor.access { staged } else { access.value },
        ..access.clone()
    });
    copy
}

/// Constants that were converted already, by their source, type and offset.
type Converted = FxHashMap<(ValueId, DType, i64), ValueId>;

fn recode(op: &mut Op, values: &mut Values, codings: &FxHashMap<ValueId, Coding>, converted: &mut Converted) {
    let pattern = Pattern::of(op, values);
    let mut replacements = Vec::new();
    if let Some(product) = pattern.product() {
        let (input, weights) = (&product.input, &product.weights);
        let mut convert = |factor: &Factor, values: &mut Values, dtype, offset| {
            let source = factor.access.value;
            let value =
                *converted.entry((source, dtype, offset)).or_insert_with(|| convert(values, source, dtype, offset));
            Access { value, fill: factor.access.fill.map(|fill| fill.convert(dtype)), ..factor.access.clone() }
        };
        for factor in [input, weights].into_iter().filter(|factor| is_widened_float(op, factor)).collect_vec() {
            let value = &values[factor.access.value];
            if let Some(coding) = codings.get(&factor.access.value) {
                replacements.push((factor.node, op.body.leaf(Leaf::Load(coding.access(&factor.access)), DType::F32)));
            } else if value.as_constant().is_some_and(|tensor| tensor.ty.dtype == op.body.dtype(factor.load))
                && is_reused(op, value)
            {
                let access = convert(factor, values, DType::F32, 0);
                replacements.push((factor.node, op.body.leaf(Leaf::Load(access), DType::F32)));
            }
        }
        if let Some(coding) = codings.get(&input.access.value)
            && let (Some(offset), Some(narrowest)) = (offset_of(op, input), narrow_weights(op, weights, values))
        {
            let takes_bytes = matches!(pattern, Pattern::Contraction { .. })
                && (coding.dtype != DType::I16 || !is_reused(op, &values[weights.access.value]));
            let dtype = if takes_bytes { narrowest } else { DType::I16 };
            let access = convert(weights, values, dtype, offset_of(op, weights).expect("narrow weights"));
            add_weight_sums(op, &access, offset - coding.offset, values);
            for (factor, access, dtype) in
                [(input, coding.access(&input.access), coding.dtype), (weights, access, dtype)]
            {
                let load = op.body.leaf(Leaf::Load(access), dtype);
                replacements.push((factor.node, op.body.convert(load, DType::I32)));
            }
        }
    }
    if !replacements.is_empty() {
        substitute(op, &replacements);
    }
    recode_accesses(op, values, codings);
}

/// A narrow constant that is read only once or twice costs less to widen in registers than to fetch wide.
fn is_reused(op: &Op, constant: &Value) -> bool {
    points(&op.dims) > 2 * constant.elements
}

/// Decodes the loads that still have their value's old type, and encodes the stores.
fn recode_accesses(op: &mut Op, values: &Values, codings: &FxHashMap<ValueId, Coding>) {
    let coding_of = |access: &Access, dtype: DType| {
        codings.get(&access.value).filter(|coding| dtype == values[access.value].dtype && dtype != coding.dtype)
    };
    op.rewrite(|body, _, node, dtype| match node.leaf() {
        Some(Leaf::Load(access)) if let Some(coding) = coding_of(access, dtype) => build(body, |builder| {
            let stored = builder.add(node.map(|_| Leaf::Load(coding.access(access)), |operand| operand), coding.dtype);
            shifted(stored, -coding.offset, dtype)
        }),
        _ => body.add(node, dtype),
    });
    for store in &mut op.stores {
        if let Some(coding) = coding_of(&store.access, op.body.dtype(store.value)) {
            store.value = build(&mut op.body, |builder| shifted(builder.get(store.value), coding.offset, coding.dtype));
        }
    }
}

fn shifted(x: Expr<'_>, offset: i64, to: DType) -> Expr<'_> {
    if offset == 0 { x.convert(to) } else { (x.convert(DType::I32) + offset).convert(to) }
}

impl Coding {
    fn access(self, access: &Access) -> Access {
        Access { fill: access.fill.map(|fill| shifted_scalar(fill, self.offset, self.dtype)), ..access.clone() }
    }
}

fn shifted_scalar(x: Scalar, offset: i64, to: DType) -> Scalar {
    if to.is_float() { x.convert(to) } else { Scalar::int(to, x.to_i64() + offset) }
}

fn convert(values: &mut Values, source: ValueId, dtype: DType, offset: i64) -> ValueId {
    let tensor = values[source].as_constant().expect("a constant");
    if tensor.ty.dtype == dtype && offset == 0 {
        return source;
    }
    let elements = tensor.scalars().map(|element| shifted_scalar(element, offset, dtype));
    let tensor = Tensor::from_scalars(TensorType::new(dtype, [tensor.ty.elements()]), elements);
    values.push(Value::constant(tensor))
}

/// Starts each sum with `factor` times the sum of its weights, besides what it started with.
fn add_weight_sums(op: &mut Op, weights: &Access, factor: i64, values: &mut Values) {
    if factor == 0 {
        return;
    }
    let (tensor, position) = (values[weights.value].as_constant().expect("a constant"), weights.position());
    let (used, unused): (Vec<usize>, Vec<usize>) = (0..op.dims.len()).partition(|&dim| weights.uses(dim));
    let (depth, kept): (Vec<usize>, Vec<usize>) = used.into_iter().partition(|&dim| op.dims[dim].is_reduction());
    let repeats = unused.iter().map(|&dim| op.dims[dim]).filter(|dim| dim.is_reduction());
    let factor = repeats.fold(factor, |factor, dim| factor.wrapping_mul(dim.extent));
    let terms = offsets(&position, &op.dims, &depth);
    let sum = |start: i64| {
        let weights = terms.iter().map(|term| tensor.get((position.constant + start + term) as usize).to_i64());
        Scalar::int(DType::I32, weights.sum::<i64>().wrapping_mul(factor))
    };
    let shape = kept.iter().map(|&dim| op.dims[dim].extent).collect_vec();
    let sums = offsets(&position, &op.dims, &kept).into_iter().map(sum);
    let sums = Tensor::from_scalars(TensorType::new(DType::I32, shape.clone()), sums);
    let sums = Access::new(values.push(Value::constant(sums)), shape, kept.into_iter().map(Affine::dim));
    let initial: NodeId = op.accumulators[0].initial;
    op.accumulators[0].initial =
        build(&mut op.body, |builder| builder.get(initial) + builder.leaf(Leaf::Load(sums), DType::I32));
}
