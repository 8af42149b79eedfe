//! Forms a depthwise convolution of bytes in floats, which hold its sums exactly.
//!
//! ```text
//! r = bias + sum of i32(x) * i32(w); y = f(f32(r))      becomes      r = f32(bias) + sum of f32(x) * f32(w); y = f(r)
//! ```
//!
//! Each lane takes one product either way. Without a dot product that also adds, that is two instructions for integers
//! and one for floats.

use cranelift_entity::EntityRef;
use tosa_aot_ir::linalg::{Access, AccumulatorId, Leaf, Module, Op, Values};
use tosa_aot_ir::scalar::{Node, build};
use tosa_aot_ir::{DType, Tensor, TensorType};
use tosa_aot_lowering::interval::StoredRanges;
use tosa_aot_lowering::product::Operand;
use tosa_aot_machine::Target;

use crate::pattern::Pattern;

const SUM: AccumulatorId = AccumulatorId::FIRST;
/// Every integer up to this is an `f32`.
const LARGEST_EXACT: f64 = (1 << f32::MANTISSA_DIGITS) as f64;
/// With fewer taps, converting the input costs what it saves.
const FEWEST_TAPS: i64 = 9;

pub fn sum_windows_in_floats(module: &mut Module, target: &Target) -> bool {
    let gains = target.fma && target.dot_is_multiply && !target.dot_accumulates;
    gains && module.replace_ops(|op, values| Some(vec![in_floats(op, values)?]))
}

fn in_floats(op: &Op, values: &mut Values) -> Option<Op> {
    let Pattern::Window { product: Some(sum), .. } = Pattern::of(op, values) else { return None };
    let is_widened = |operand: &Operand| operand.narrow_offset() == Some(0);
    let weights = sum.weights.constant(values).filter(|_| sum.weights.access.fill.is_none())?;
    if sum.dtype != DType::I32 || !sum.operands().into_iter().all(is_widened) || op.dims.depth() < FEWEST_TAPS {
        return None;
    }
    let (ranges, initial) = (StoredRanges::default().ranges(op, values, None), op.accumulators[SUM].initial);
    let [start, input, weight] =
        [initial, sum.input.node, sum.weights.node].map(|node| ranges[node.index()].hull().magnitude());
    if start + op.dims.depth() as f64 * input * weight > LARGEST_EXACT {
        return None;
    }

    let floats = weights.scalars().map(|weight| weight.convert(DType::F32));
    let floats = Tensor::from_scalars(TensorType::new(DType::F32, [weights.ty.elements()]), floats);
    let weights = Access { value: values.add_constant(floats), ..sum.weights.access.clone() };
    let (mut new, reduced) = (op.clone(), Node::Leaf(Leaf::Reduced(SUM)));
    new.rewrite(|body, old, node, dtype| {
        build(body, |builder| match (&op.body[old], node) {
            (own, _) if *own == reduced => builder.leaf(Leaf::Reduced(SUM), DType::F32).truncate(),
            (&Node::Convert(from), _) if op.body[from] == reduced && dtype == DType::F32 => {
                builder.leaf(Leaf::Reduced(SUM), dtype)
            }
            (_, node) => builder.add(node, dtype),
        })
    });
    let accumulator = &mut new.accumulators[SUM];
    accumulator.initial = new.body.convert(accumulator.initial, DType::F32);
    accumulator.update = build(&mut new.body, |builder| {
        let input = builder.leaf(Leaf::Load(sum.input.access.clone()), sum.input.stored);
        builder.leaf(Leaf::Running(SUM), DType::F32)
            + input.convert(DType::F32) * builder.leaf(Leaf::Load(weights), DType::F32)
    });
    new.prune();
    Some(new)
}
