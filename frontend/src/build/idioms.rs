//! Ways in which exporters spell a size, where folding one operator at a time would lose it or bloat it.

use itertools::izip;
use tosa_aot_ir::Size;
use tosa_aot_ir::graph::{Node, Op, ValueId, Window};
use tosa_aot_ir::scalar::BinaryOp;

use super::{GraphBuilder, math};
use crate::error::Result;

/// The operators of an idiom stand close together.
const FURTHEST: usize = 256;

impl GraphBuilder<'_> {
    fn recent_producer(&self, value: ValueId) -> Option<&Node> {
        self.nodes.iter().rev().take(FURTHEST).find(|node| node.outputs == [value])
    }

    /// `limit - start`, if `limit` was made by adding sizes to `start`. So a slice at a place that is data may still
    /// have a known shape.
    pub fn known_difference(&self, limit: ValueId, start: ValueId) -> Option<Vec<Size>> {
        let sum = self.recent_producer(limit)?;
        let (Op::Add, &[a, b]) = (&sum.op, &sum.inputs[..]) else { return None };
        let added = [(a, b), (b, a)].into_iter().find(|&(own, _)| own == start)?.1;
        self.known_sizes(added).filter(|_| self.ty(added) == self.ty(start))
    }

    /// The result of a selection that rounds a truncated quotient of sizes down, as a plain quotient. The selection's
    /// own formula would double in length with each stride of a network.
    pub fn try_floor_quotient(&mut self, [condition, lower, truncated]: [ValueId; 3]) -> Result<Option<ValueId>> {
        let Some(&[a, b]) = self.recent_producer(truncated).map(|node| &node.inputs[..]) else { return Ok(None) };
        let sizes = [a, b, condition, lower, truncated].map(|it| self.known_size(it).filter(|_| self.rank(it) == 0));
        let [Some(dividend), Some(divisor), Some(holds), Some(less), Some(quotient)] = sizes else { return Ok(None) };
        let dtype = self.dtype(truncated);
        let may_be_idiom = dividend.varies() && divisor.least() > 0 && less + 1 == quotient;
        if !may_be_idiom || !dtype.is_signed() || self.dtypes(&[a, b]) != [dtype; 2] {
            return Ok(None);
        }
        // The same steps give the same formulas.
        let signs = [self.elementwise([a], |[a]| math::sign(a))?, self.elementwise([b], |[b]| math::sign(b))?];
        let rest = self.elementwise([a, b], |[a, b]| a.binary(BinaryOp::Rem, b))?;
        let tests = [self.elementwise(signs, |[a, b]| a.ne(b))?, self.elementwise([rest], |[rest]| rest.ne(0))?];
        let expected = [self.elementwise(tests, |[a, b]| a & b)?, self.elementwise([a, b], |[a, b]| a / b)?];
        let is_idiom = expected.map(|value| self.known_size(value)) == [Some(holds), Some(quotient)];
        // Rounding up is written `-(-n / 2)`, and must come out as the `(n + 1) / 2` that a window's count is.
        let is_negated = dividend.terms().iter().all(|term| term.coefficient < 0);
        let floor = if is_negated { -(-dividend).ceil_div(divisor) } else { dividend / divisor };
        is_idiom.then(|| self.size_scalar(dtype, floor)).transpose()
    }

    /// [`Self::pad`], for windows along the axes from `first`. Where the padding leaves one window for each stride, the
    /// extent is spelled so that their count comes out as a plain quotient, whatever formulas the two amounts have.
    pub(super) fn pad_for_windows(
        &mut self,
        value: ValueId,
        fill: ValueId,
        padding: &[[Size; 2]],
        (first, windows): (usize, &[Window]),
    ) -> Result<ValueId> {
        let padded = self.pad(value, fill, padding)?;
        let mut shape = self.shape(padded);
        for (padded, extent, window) in izip!(&mut shape[first..], &self.ty(value).shape[first..], windows) {
            let covered =
                (extent.ceil_div(window.stride) - 1) * window.stride + (window.size - 1) * window.dilation + 1;
            if covered - *padded == 0 {
                *padded = covered;
            }
        }
        self.conform(padded, shape)
    }
}
