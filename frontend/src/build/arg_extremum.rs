//! Recognizes an argmax or an argmin that is written as a reduction of elements together with their places, as JAX
//! writes them. That must take one element after another, while TOSA's operator runs in vectors.

use itertools::iproduct;
use tosa_aot_ir::graph::{Formula, ValueId};
use tosa_aot_ir::scalar::{BinaryOp, Node, UnaryOp};
use tosa_aot_ir::{DType, Scalar};

use super::GraphBuilder;
use super::reduce::Reduction;
use crate::error::Result;

/// Shorter rows are taken side by side, in one pass.
const SHORTEST_ROW: i64 = 32;

impl GraphBuilder<'_> {
    /// The second result of a reduction along the last axis, if that is the place of the first extreme element. The
    /// axis stays, with an extent of 1.
    pub(super) fn place_of_extremum(&mut self, reduction: &Reduction, axes: &[usize]) -> Result<Option<ValueId>> {
        let (&[elements, places], &[axis]) = (&reduction.tensors[..], axes) else { return Ok(None) };
        let (shape, dtypes) = (self.shape(elements), [self.dtype(elements), self.dtype(places)]);
        let is_suitable = self.iotas.get(&places) == Some(&axis)
            && axis + 1 == shape.len()
            && shape[axis].most() >= SHORTEST_ROW
            && shape[axis].least() > 0
            && matches!(dtypes[0], DType::F16 | DType::BF16 | DType::F32 | DType::F64 | DType::I32 | DType::I64)
            && matches!(dtypes[1], DType::I32 | DType::I64)
            && only_compares(&reduction.combine);
        let keeps = |&sign: &f64| {
            let last = Scalar::float(DType::F64, -sign * f64::INFINITY).convert(dtypes[0]);
            reduction.constant_initials(self) == Some(vec![last, Scalar::zero(dtypes[1])])
                && keeps_first_extremum(&reduction.combine, dtypes, sign)
        };
        let Some(sign) = [1.0, -1.0].into_iter().filter(|_| is_suitable).find(keeps) else { return Ok(None) };
        let keys = match sign > 0.0 {
            true => elements,
            false => self.elementwise([elements], |[x]| if x.dtype().is_float() { -x } else { !x })?,
        };
        let first = self.first_greatest(keys, axis)?;
        self.convert(first, dtypes[1]).map(Some)
    }
}

/// Whether a formula knows only how its two elements compare, and how its two places do. A few cases then stand for all.
fn only_compares(Formula { body, .. }: &Formula) -> bool {
    body.iter().all(|(id, node)| match *node {
        Node::Leaf(_) | Node::Select(..) => true,
        Node::Compare(_, a, b) => matches!((&body[a], &body[b]), (Node::Leaf(a), Node::Leaf(b)) if a % 2 == b % 2),
        Node::Unary(UnaryOp::Not, _) | Node::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, ..) => {
            body.dtype(id) == DType::Bool
        }
        _ => false,
    })
}

/// Whether it keeps the earlier of two elements, unless the later times `sign` is greater, or is the first NaN.
fn keeps_first_extremum(Formula { body, results }: &Formula, [dtype, place_type]: [DType; 2], sign: f64) -> bool {
    let numbers = [1.0, 2.0].into_iter().chain(dtype.is_float().then_some(f64::NAN));
    // The initial value has the place of the first element.
    iproduct!(numbers.clone(), numbers, [5, 7]).all(|(earlier, later, later_place)| {
        let [first, second] = [(earlier, 5), (later, later_place)]
            .map(|(number, place)| [Scalar::float(DType::F64, number).convert(dtype), Scalar::int(place_type, place)]);
        let is_later = sign * later > sign * earlier || (later.is_nan() && !earlier.is_nan());
        let found = body.evaluate(|&parameter, _, _| [first, second].as_flattened()[parameter]);
        let kept = if is_later { second } else { first };
        found.is_ok_and(|nodes| results.iter().map(|result| nodes[result.as_u32() as usize]).eq(kept))
    })
}
