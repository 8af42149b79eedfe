//! Takes the zero points out of a product of bytes with constant weights.
//!
//! ```text
//! sum of (x - a) * (w - b)      becomes      -a * Σv + sum of x * v,  where v = w - b is stored as a signed byte
//! ```

use tosa_aot_ir::linalg::{Access, Leaf, Module, Op, Values};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};
use tosa_aot_lowering::dataflow::substitute;
use tosa_aot_lowering::product::SumOfProducts;
use tosa_aot_lowering::weights::add_weight_sums;

pub fn fold_zero_points(module: &mut Module) {
    module.update_ops(|op, values| _ = fold(op, values));
}

fn fold(op: &mut Op, values: &mut Values) -> Option<()> {
    let sum = SumOfProducts::of(op, values).filter(|sum| sum.dtype == DType::I32 && !op.dims.depth_varies())?;
    let (SumOfProducts { input, weights, .. }, tensor) = (&sum, sum.weights.constant(values)?);
    let (input_offset, offset) = (input.narrow_offset()?, weights.narrow_offset()?);
    let is_plain =
        weights.access.fill.is_none() && weights.access.distinct_points(&op.dims) <= 2 * tensor.ty.elements();
    let fits = |weight: Scalar| i8::try_from(weight.to_i64() + offset).is_ok();
    let is_recoded = (weights.stored, offset) != (DType::I8, 0);
    if !is_plain || input.stored.bytes() != 1 || (is_recoded && !tensor.scalars().all(fits)) {
        return None;
    }
    let mut access = weights.access.clone();
    if is_recoded {
        let bytes = tensor.scalars().map(|weight| Scalar::int(DType::I8, weight.to_i64() + offset));
        let recoded = Tensor::from_scalars(TensorType::new(DType::I8, [tensor.ty.elements()]), bytes);
        access = Access { value: values.add_constant(recoded), ..access };
    }
    add_weight_sums(op, &access, input_offset, values);
    let loads = [(input.node, input.load), (weights.node, op.body.leaf(Leaf::Load(access), DType::I8))];
    let replacements = loads.map(|(factor, load)| (factor, op.body.convert(load, DType::I32)));
    substitute(op, &replacements);
    Some(())
}
