//! Constants whose elements are all equal. They take no memory: operations hold them as `Const` nodes.

use tosa_aot_ir::linalg::{Access, Domain, End, Expr, ExprBuilder, Leaf, Op, Values};
use tosa_aot_ir::scalar::build;
use tosa_aot_ir::{DType, Scalar, Tensor};

/// Keeps one element of a tensor whose elements are all equal.
pub(crate) fn compact(tensor: Tensor) -> Tensor {
    let (data, size) = (&tensor.data, tensor.ty.dtype.bytes());
    if data.len() > size && data[size..] == data[..data.len() - size] {
        return Tensor::splat(tensor.ty.shape.clone(), tensor.get(0));
    }
    tensor
}

/// Replaces each load or gather of a splat by its value.
pub(crate) fn inline(op: &mut Op, values: &Values) {
    let splat = |access: &Access| values[access.value].as_constant().and_then(Tensor::as_splat);
    if op.loads().all(|access| splat(access).is_none()) {
        return;
    }
    let dims = op.dims.clone();
    op.rewrite(|body, _, node, dtype| match node.leaf() {
        Some(Leaf::Load(access)) if let Some(value) = splat(access) => {
            build(body, |builder| load(builder, &dims, access, Scalar { dtype, ..value }))
        }
        _ => body.add(node, dtype),
    });
    op.prune();
}

/// What `access` loads from a tensor that is `value` throughout.
pub(crate) fn load<'a>(builder: ExprBuilder<'a>, dims: &Domain, access: &Access, value: Scalar) -> Expr<'a> {
    let element = builder.constant(value);
    let Some(fill) = access.fill.filter(|fill| fill.bits != value.bits) else { return element };
    inside(builder, dims, access).select(element, builder.constant(Scalar { dtype: value.dtype, ..fill }))
}

/// Whether every index of `access` lies within its extent.
pub(crate) fn inside<'a>(builder: ExprBuilder<'a>, dims: &Domain, access: &Access) -> Expr<'a> {
    let mut tests = Vec::new();
    for (index, &extent) in access.index.iter().zip(&access.shape) {
        let (low, high) = index.range(dims);
        let dtype = if high.max(-low).max(extent) <= i32::MAX.into() { DType::I32 } else { DType::I64 };
        let index = || builder.leaf(Leaf::Index(index.clone()), dtype);
        if low < 0 {
            tests.push(index().ge(0));
        }
        if high >= extent {
            tests.push(index().lt(extent));
        }
    }
    for End { index, size } in &access.ends {
        let (low, high) = index.range(dims);
        let is_short = [low, high, size.least(), size.most()].into_iter().all(|end| i32::try_from(end).is_ok());
        tests.push(builder.leaf(Leaf::Index(index.clone()), if is_short { DType::I32 } else { DType::I64 }).lt(*size));
    }
    tests.into_iter().reduce(|all, test| all & test).unwrap_or_else(|| builder.constant(Scalar::bool(true)))
}
