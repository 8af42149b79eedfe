//! Passes that give quantized arithmetic the shortest instructions that are proven to compute the same bits.
//!
//! ```text
//! y = clamp(scale(sum, m[c], s[c]) + zero, -128, 127)
//!     becomes      y = clamp(truncate(f32(sum) * a[c] + b[c]), 0, 255) - 128
//! ```
//!
//! Each rewrite searches for its constants and then checks them against the definition, wherever the ranges of the
//! operands say that the two could differ. Where the search fails, the 64-bit arithmetic stays.

mod bounded;
mod channels;
mod divisions;
mod linear;
mod lookup;
mod requantize;
mod staircase;
#[cfg(test)]
mod tests;
mod unconverted;
mod whole_line;

pub use channels::drop_channels;
pub use divisions::skip_divisions;
use itertools::Itertools;
pub use lookup::merge_tables;
pub use requantize::requantize;
use tosa_aot_ir::linalg::{Access, Affine, DimId, Expr, ExprBuilder, Function, Leaf, Module, Op, ops};
use tosa_aot_ir::scalar::{Body, Node, NodeId, UnaryOp};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};
pub use unconverted::skip_conversions;

use self::bounded::Bounded;
use crate::dataflow::loads_under;
use crate::interval::channel_dim;
use crate::splat;

/// The functions that rescale. Only for those is it worth bounding each channel.
fn quantized_functions(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    let rescales = |op: &Op| has_scale(op) || op.body.iter().any(|(id, _)| as_rounded(&op.body, id).is_some());
    module.functions.iter_mut().filter(move |function| ops(&function.body).any(rescales))
}

/// The `F32` that a node is the nearest integer of. ONNX rescales so.
fn as_rounded(body: &Body<Leaf>, id: NodeId) -> Option<NodeId> {
    let Node::Truncate(whole) = body[id] else { return None };
    let Node::Unary(UnaryOp::RoundToEven, float) = body[whole] else { return None };
    (body.dtype(float) == DType::F32).then_some(float)
}

fn has_scale(op: &Op) -> bool {
    op.body.iter().any(|(_, node)| matches!(node, Node::Scale { .. }))
}

/// The dimension that an operation's multipliers vary along, or else the channel of its integer result.
fn quantized_channel(op: &Op) -> Option<DimId> {
    let multipliers = op.body.iter().filter_map(|(_, node)| match *node {
        Node::Scale { multiplier, .. } => Some(multiplier),
        _ => None,
    });
    let results = op.stores.iter().filter(|store| op.body.dtype(store.value).is_integer()).map(|store| &store.access);
    multipliers
        .flat_map(|multiplier| loads_under(&op.body, multiplier))
        .chain(results)
        .find_map(|access| channel_dim(op, access))
}

/// A constant with one of the `elements` for each channel.
fn per_channel<'a>(
    builder: ExprBuilder<'a>,
    bounded: &mut Bounded,
    elements: impl Iterator<Item = Scalar>,
) -> Expr<'a> {
    let elements = elements.collect_vec();
    let ty = TensorType::new(elements[0].dtype, [elements.len() as i64]);
    let tensor = splat::compact(Tensor::from_scalars(ty.clone(), elements));
    if let Some(uniform) = tensor.as_splat() {
        return builder.constant(uniform);
    }
    let access = Access::new(bounded.add_constant(tensor), ty.shape, bounded.dim.map(Affine::dim));
    builder.leaf(Leaf::Load(access), ty.dtype)
}

/// `a * b + c` as the target rounds it.
fn mul_add(fma: bool, a: f32, b: f32, c: f32) -> f32 {
    if fma { a.mul_add(b, c) } else { a * b + c }
}

/// `x` and its neighbors among the floats, nearest first.
fn neighbors(x: f32, reach: i32) -> impl Iterator<Item = f32> + Clone {
    distances(reach).map(move |by| f32::from_bits(x.to_bits().wrapping_add_signed(by))).filter(|x| x.is_finite())
}

/// 0, -1, 1, -2 and so on, up to `reach`.
fn distances(reach: i32) -> impl Iterator<Item = i32> + Clone {
    (0..=2 * reach).map(|step| if step % 2 == 0 { step / 2 } else { -(step + 1) / 2 })
}

/// An endless sequence of factors, well spread from 1 to 2. Each makes a product round in other places.
fn trial_factors() -> impl Iterator<Item = f32> + Clone {
    (1..).map(|step: u32| f32::from_bits(1f32.to_bits() | step.wrapping_mul(0x9e37_79b9) >> 9))
}
