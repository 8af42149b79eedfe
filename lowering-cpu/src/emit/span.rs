//! The bounds of a loop that a [span](tosa_aot_ir::linalg::Span) shortens. They are loaded for the rows of each tile.

use itertools::Itertools;
use tosa_aot_ir::linalg::DimId;
use tosa_aot_ir::scalar::BinaryOp;
use tosa_aot_ir::{DType, Scalar, Size};
use tosa_aot_ir_cpu::loops::{Binary, Cast, Lane, Value};

use super::Emitter;
use crate::nest::{ReferenceId, Span};

impl Emitter<'_> {
    /// The first point along `dim` that any row of the current blocks needs, from the corner of the kernel's tile.
    pub(super) fn first_needed(&mut self, dim: DimId) -> Option<Value> {
        self.nest.span_along(dim).map(|span| self.outermost(span, span.bounds[0], Binary::Min))
    }

    /// Likewise, the point after the last.
    pub(super) fn end_of_needed(&mut self, dim: DimId) -> Option<Value> {
        self.nest.span_along(dim).map(|span| self.outermost(span, span.bounds[1], Binary::Max))
    }

    /// What a row adds in the points that only its neighbors need is zeros, and 0 would turn a sum of -0 into 0. All
    /// sums turn so, and then none depends on the rows that it shares a tile with.
    pub(super) fn settle_zeros(&mut self, mut sums: Vec<Value>) -> Vec<Value> {
        let nest = self.nest;
        if nest.dims.reductions().any(|dim| nest.span_along(dim).is_some()) {
            for (position, sum) in sums.iter_mut().enumerate() {
                let id = self.accumulator(position);
                let dtype = nest.body.dtype(nest.accumulators[id].update);
                if dtype.is_float() && nest.combiner(id) == Some(BinaryOp::Add) {
                    let zero = self.constant(Scalar::zero(dtype));
                    *sum = self.binary(BinaryOp::Add, dtype, *sum, zero);
                }
            }
        }
        sums
    }

    fn outermost(&mut self, span: Span, bound: ReferenceId, join: Binary) -> Value {
        let nest = self.nest;
        let rows = nest.dims.ids().filter(|&dim| nest.references[bound].uses(dim)).collect_vec();
        let bounds = self.points(&rows).iter().map(|row| self.load(bound, row, DType::I32)).collect_vec();
        let bound = bounds.into_iter().reduce(|a, b| self.builder.binary(join, a, b)).expect("a row");
        let bound = self.cast(Cast::SignExtend, bound, Lane::I64);

        let position = &nest.indices[span.position];
        let bound = self.builder.binary_with_constant(Binary::Sub, bound, position.constant as u64);
        if nest.arguments.is_empty() {
            return bound;
        }
        let negated_corner = self.argument(Size::ZERO, position);
        self.builder.binary(Binary::Add, bound, negated_corner)
    }
}
