//! Pieces that several passes make their operations and constants from.

use bytemuck::Pod;
use bytes::Bytes;
use tosa_aot_ir::linalg::{Access, Accumulator, Expr, ExprBuilder, Leaf, Op};
use tosa_aot_ir::scalar::{BinaryOp, NodeId, build};
use tosa_aot_ir::{DType, Scalar};

pub fn load(builder: ExprBuilder<'_>, access: Access, dtype: DType) -> Expr<'_> {
    builder.leaf(Leaf::Load(access), dtype)
}

/// Makes `op` sum an `F32` term over its reductions, and returns the total.
pub fn add_sum(op: &mut Op, term: impl for<'a> FnOnce(ExprBuilder<'a>) -> Expr<'a>) -> NodeId {
    add_reduction(op, BinaryOp::Add, DType::F32, term)
}

/// The same for any way to combine the terms. It starts from 0.
pub fn add_reduction(
    op: &mut Op,
    combiner: BinaryOp,
    dtype: DType,
    term: impl for<'a> FnOnce(ExprBuilder<'a>) -> Expr<'a>,
) -> NodeId {
    let id = op.accumulators.next_key();
    let update = build(&mut op.body, |builder| builder.leaf(Leaf::Running(id), dtype).binary(combiner, term(builder)));
    op.accumulators.push(Accumulator { initial: op.body.constant(Scalar::zero(dtype)), update });
    op.body.leaf(Leaf::Reduced(id), dtype)
}

/// Without a copy.
pub fn bytes_of<Element: Pod + Send>(elements: Vec<Element>) -> Bytes {
    struct Owner<Element>(Vec<Element>);
    impl<Element: Pod> AsRef<[u8]> for Owner<Element> {
        fn as_ref(&self) -> &[u8] {
            bytemuck::cast_slice(&self.0)
        }
    }
    Bytes::from_owner(Owner(elements))
}
