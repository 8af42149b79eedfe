//! Gives a product of two narrow tensors that are not constants to the dot product instruction, by first packing
//! neighbors along the depth into one word.
//!
//! ```text
//! sum of (x[m, k] - a) * (w[k, n] - b)      becomes      sum of dot(pairs of x[m, k / 2], pairs of w[k / 2, n])
//! ```

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, AccumulatorId, DimId, Domain, End, Leaf, Module, Op, Store, Values};
use tosa_aot_ir::scalar::{DotKind, Node, build};
use tosa_aot_ir::{DType, Scalar};
use tosa_aot_lowering::dataflow::idle_with;
use tosa_aot_lowering::normalize::normalize;
use tosa_aot_lowering::product::{Operand, SumOfProducts};
use tosa_aot_machine::Target;

use super::split::MOST_COLUMNS_OF_A_HEAD;
use crate::pattern::Pattern;

/// Packing pays where each element takes part in this many products.
const FEWEST_USES: i64 = 4;

pub fn pair_operands(module: &mut Module) -> bool {
    let fits_i16 = |operand: &Operand| {
        let Some(offset) = operand.narrow_offset() else { return false };
        let (low, high) = operand.stored.integer_range();
        [low, high].iter().all(|end| i16::try_from(end + i128::from(offset)).is_ok())
    };
    module.replace_ops(|op, values| {
        let Pattern::Contraction(sum) = Pattern::of(op, values) else { return None };
        (sum.dtype == DType::I32 && sum.operands().into_iter().all(fits_i16)).then_some(())?;
        paired(op, &sum, DotKind::I16I16, values)
    })
}

/// This comes before `recode-operands`, which would widen them.
pub fn pair_bf16(module: &mut Module, target: &Target) -> bool {
    target.multiplies_bf16
        && module.replace_ops(|op, values| {
            let Pattern::Contraction(sum) = Pattern::of(op, values) else { return None };
            // Packing would come between the stages of attention, which must stay together to skip and to store little.
            let shortest = op.dims.depth().min(op.dims.points_of(sum.columns.iter().copied()));
            (sum.is_of_bf16() && shortest > MOST_COLUMNS_OF_A_HEAD).then_some(())?;
            paired(op, &sum, DotKind::Bf16, values)
        })
}

fn paired(op: &Op, sum: &SumOfProducts, kind: DotKind, values: &mut Values) -> Option<Vec<Op>> {
    let shared = sum.depth.iter().copied().filter(|&dim| sum.operands().iter().all(|operand| operand.access.uses(dim)));
    let depth = shared.max_by_key(|&dim| op.dims[dim].extent)?;
    let is_suitable = |operand: &Operand| {
        let (value, elements) = (&values[operand.access.value], operand.access.distinct_points(&op.dims));
        !value.is_constant() && elements <= 2 * value.elements && elements * FEWEST_USES <= op.dims.points()
    };
    if !sum.operands().into_iter().all(is_suitable) {
        return None;
    }

    let mut main = op.clone();
    main.dims[depth] = op.dims[depth].resized(op.dims[depth].size().ceil_div(2));
    let [(first, x), (second, w)] = sum.operands().map(|operand| pack(op, operand, depth, &main.dims, values));
    let running = main.body.leaf(Leaf::Running(AccumulatorId::FIRST), sum.dtype);
    let [x, w] = [x, w].map(|words| main.body.leaf(Leaf::Load(words), DType::I32));
    main.accumulators[AccumulatorId::FIRST].update = main.body.add(Node::Dot(kind, running, x, w), sum.dtype);
    main.prune();
    let mut ops = vec![first, second, main];
    ops.iter_mut().for_each(normalize);
    Some(ops)
}

/// The operation that makes an operand's words, and how the product reads them over `dims`.
pub(super) fn pack(op: &Op, operand: &Operand, depth: DimId, dims: &Domain, values: &mut Values) -> (Op, Access) {
    let (source, position) = (&operand.access, operand.access.position());
    let used = dims.ids().filter(|&dim| source.uses(dim));
    let used = used.sorted_by_key(|&dim| -position.coefficient(dim).abs()).collect_vec();
    let (shape, (selected, point)) = (dims.shape_of(&used), dims.select(&used));
    let words = values.add_temporary(DType::I32, shape.iter().product());

    let seen = idle_with(dims, selected.as_parallel(), &values[source.value]);
    let mut packing = Op { dims: seen, origins: op.origins.clone(), ..Op::default() };
    let word = build(&mut packing.body, |builder| {
        let [low, high] = [0, 1].map(|half| {
            let mut point = point.clone();
            point[depth] = point[depth].clone() * 2 + half;
            let mut access =
                Access { fill: source.fill.or(Some(Scalar::zero(operand.stored))), ..source.substitute(&point) };
            if let Some(size) = op.dims[depth].length {
                access.end_at(End { index: point[depth].clone(), size }, &selected);
            }
            let loaded = builder.leaf(Leaf::Load(access), operand.stored);
            let element = match operand.narrow_offset() {
                Some(offset) => loaded.convert(DType::I32) + offset,
                None => loaded.bitcast(DType::I16).convert(DType::I32),
            };
            match op.dims[depth].size() {
                odd if half == 1 && odd.exact_div(2).is_none() => {
                    builder.leaf(Leaf::Index(point[depth].clone()), DType::I32).ge(odd).select(0, element)
                }
                _ => element,
            }
        });
        low & 0xffff | high << 16
    });
    packing.stores.push(Store::new(Access::identity(words, &shape), word));
    (packing, Access::along(words, dims, &used))
}
