//! Constants whose elements are all equal. They take no memory: operations hold them as `Const` nodes.

use tosa_aot_ir::linalg::{Access, Dim, Leaf, Op, Values};
use tosa_aot_ir::scalar::{BinaryOp, Body, Comparison, NodeId};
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
            load(body, &dims, access, Scalar { dtype, ..value })
        }
        _ => body.add(node, dtype),
    });
    op.prune();
}

/// What `access` loads from a tensor that is `value` throughout.
pub(crate) fn load(body: &mut Body<Leaf>, dims: &[Dim], access: &Access, value: Scalar) -> NodeId {
    let element = body.constant(value);
    let Some(fill) = access.fill.filter(|fill| fill.bits != value.bits) else { return element };
    let (inside, fill) = (inside(body, dims, access), body.constant(Scalar { dtype: value.dtype, ..fill }));
    body.select(inside, element, fill)
}

/// Whether every index of `access` lies within its extent.
pub(crate) fn inside(body: &mut Body<Leaf>, dims: &[Dim], access: &Access) -> NodeId {
    let mut tests = Vec::new();
    for (index, &extent) in access.index.iter().zip(&access.shape) {
        let (low, high) = index.range(dims);
        let dtype = if high.max(-low).max(extent) <= i32::MAX.into() { DType::I32 } else { DType::I64 };
        let limits = [(low < 0, Comparison::GreaterEqual, 0), (high >= extent, Comparison::Less, extent)];
        for (_, comparison, limit) in limits.into_iter().filter(|limit| limit.0) {
            let (index, limit) = (body.leaf(Leaf::Index(index.clone()), dtype), body.int(dtype, limit));
            tests.push(body.compare(comparison, index, limit));
        }
    }
    let all = tests.into_iter().reduce(|all, test| body.binary(BinaryOp::And, all, test));
    all.unwrap_or_else(|| body.constant(Scalar::bool(true)))
}
