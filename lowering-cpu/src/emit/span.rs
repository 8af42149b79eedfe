//! The bounds of a loop that a [span](tosa_aot_ir::linalg::Span) shortens. They are loaded for the rows of each tile.

use itertools::Itertools;
use tosa_aot_ir::linalg::DimId;
use tosa_aot_ir::{DType, Size};
use tosa_aot_ir_cpu::loops::{Binary, Cast, Lane, Value};

use super::Emitter;
use crate::nest::ReferenceId;

impl Emitter<'_> {
    /// The first point along `dim` that any row of the current blocks needs, from the corner of the kernel's tile.
    pub(super) fn first_needed(&mut self, dim: DimId) -> Option<Value> {
        let [first, _] = self.nest.span.filter(|_| self.nest.span_dim() == Some(dim))?.bounds;
        Some(self.outermost(first, Binary::Min))
    }

    /// Likewise, the point after the last.
    pub(super) fn end_of_needed(&mut self, dim: DimId) -> Option<Value> {
        let [_, end] = self.nest.span.filter(|_| self.nest.span_dim() == Some(dim))?.bounds;
        Some(self.outermost(end, Binary::Max))
    }

    fn outermost(&mut self, bound: ReferenceId, join: Binary) -> Value {
        let nest = self.nest;
        let rows = nest.dims.ids().filter(|&dim| nest.span_depends_on(dim)).collect_vec();
        let bounds = self.points(&rows).iter().map(|row| self.load(bound, row, DType::I32)).collect_vec();
        let bound = bounds.into_iter().reduce(|a, b| self.builder.binary(join, a, b)).expect("a row");
        let bound = self.cast(Cast::SignExtend, bound, Lane::I64);

        let position = &nest.indices[nest.span.expect("a span").position];
        let bound = self.builder.binary_with_constant(Binary::Sub, bound, position.constant as u64);
        if nest.arguments.is_empty() {
            return bound;
        }
        let negated_corner = self.argument(Size::ZERO, position);
        self.builder.binary(Binary::Add, bound, negated_corner)
    }
}
