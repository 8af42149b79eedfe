//! Gives a product of two narrow tensors that are not constants to the dot product instruction, by first packing
//! neighbours along the depth into one word.
//!
//! ```text
//! sum of (x[m, k] - a) * (w[k, n] - b)      becomes      sum of dot(pairs of x[m, k / 2], pairs of w[k / 2, n])
//! ```

use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Affine, Dim, Function, Leaf, Op, Store, Value, Values, replace_ops};
use tosa_aot_ir::scalar::{DotKind, Node};
use tosa_aot_ir::{DType, Scalar};

use super::operands::offset_of;
use tosa_aot_ir::scalar::build;
use tosa_aot_lowering::pattern::{Factor, Pattern};
use tosa_aot_lowering::view::{distinct_points, normalize, points};

/// Packing pays where each element takes part in this many products.
const FEWEST_USES: i64 = 4;

pub fn pair_operands(function: &mut Function) {
    replace_ops(&mut function.body, &mut |op| paired(&op, &mut function.values).unwrap_or_else(|| vec![op]));
}

fn paired(op: &Op, values: &mut Values) -> Option<Vec<Op>> {
    let Pattern::Contraction { product, .. } = Pattern::of(op, values) else { return None };
    let factors = [&product.input, &product.weights];
    let is_depth = |&dim: &usize| op.dims[dim].is_reduction() && factors.iter().all(|own| own.access.uses(dim));
    let depth = (0..op.dims.len()).filter(is_depth).max_by_key(|&dim| op.dims[dim].extent)?;
    let is_suitable = |factor: &&Factor| {
        let ((low, high), value) = (op.body.dtype(factor.load).integer_range(), &values[factor.access.value]);
        let elements = distinct_points(&factor.access, &op.dims);
        offset_of(op, factor)
            .is_some_and(|offset| [low, high].iter().all(|end| i16::try_from(end + i128::from(offset)).is_ok()))
            && value.as_constant().is_none()
            && elements <= 2 * value.elements
            && elements * FEWEST_USES <= points(&op.dims)
    };
    if !op.body.dtype(product.input.load).is_integer()
        || !op.body.dtype(product.weights.load).is_integer()
        || !factors.iter().all(is_suitable)
    {
        return None;
    }

    let mut main = op.clone();
    main.dims[depth].extent = (op.dims[depth].extent + 1) / 2;
    let [(first, x), (second, w)] = factors.map(|factor| pack(op, factor, depth, &main.dims, values));
    let [sum, x, w] = [Leaf::Running(0), Leaf::Load(x), Leaf::Load(w)].map(|leaf| main.body.leaf(leaf, DType::I32));
    main.accumulators[0].update = main.body.add(Node::Dot(DotKind::I16I16, sum, x, w), DType::I32);
    main.prune();
    let mut ops = vec![first, second, main];
    ops.iter_mut().for_each(normalize);
    Some(ops)
}

/// The operation that makes a factor's words, and how the product reads them over `dims`.
fn pack(op: &Op, factor: &Factor, depth: usize, dims: &[Dim], values: &mut Values) -> (Op, Access) {
    let (source, dtype) = (&factor.access, op.body.dtype(factor.load));
    let stride = source.position();
    let used = (0..dims.len()).filter(|&dim| source.uses(dim));
    let used = used.sorted_by_key(|&dim| -stride.coefficient(dim).abs()).collect_vec();
    let shape = used.iter().map(|&dim| dims[dim].extent).collect_vec();
    let words = values.push(Value::temporary(DType::I32, shape.iter().product()));

    let mut packing =
        Op { dims: shape.iter().copied().map(Dim::parallel).collect(), origins: op.origins.clone(), ..Op::default() };
    let word = build(&mut packing.body, |builder| {
        let [low, high] = [0, 1].map(|half| {
            let own = |dim: usize| used.iter().position(|&other| other == dim).map(Affine::dim).unwrap_or_default();
            let point = (0..dims.len()).map(|dim| if dim == depth { own(dim) * 2 + half } else { own(dim) });
            let point = point.collect_vec();
            let access = Access { fill: source.fill.or(Some(Scalar::zero(dtype))), ..source.substitute(&point) };
            let element = builder.leaf(Leaf::Load(access), dtype).convert(DType::I32)
                + offset_of(op, factor).expect("a narrow factor");
            match op.dims[depth].extent {
                odd if half == 1 && odd % 2 == 1 => {
                    builder.leaf(Leaf::Index(point[depth].clone()), DType::I32).ge(odd).select(0, element)
                }
                _ => element,
            }
        });
        low & 0xffff | high << 16
    });
    packing.stores.push(Store::new(Access::identity(words, &shape), word));
    (packing, Access::new(words, shape, used.into_iter().map(Affine::dim)))
}
