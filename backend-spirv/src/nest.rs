//! An operation as a kernel sees it: flat positions in numbered buffers, over as few dimensions as will do.
//!
//! ```text
//! for a<8 b<16: v7[a, b] = v3[a - 1, b else 0]      becomes      for a<8 b<16: v1[16a + b] = v0[16a + b - 16 if 1 - a < 1]
//! ```
//!
//! Operations that differ only in the values that they name have equal nests, and so share a kernel.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, PrimaryMap};
use indexmap::IndexSet;
use itertools::Itertools;
use tosa_aot_ir::linalg::{Access, Affine, Dim, DimId, DimKind, Effects, End, Leaf, Op, ValueId, Values, WeightPool};
use tosa_aot_ir::scalar::{BinaryOp, Node};
use tosa_aot_ir::{DType, Size};
use tosa_aot_lowering::partials::combiners;
use tosa_aot_lowering::product::SumOfProducts;

/// Each access has one index, and leaves its tensor only past one of its ends.
/// Sequential dimensions come first, then parallel ones in the order of the first result, then reductions.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Nest {
    pub op: Op,
    pub buffers: PrimaryMap<ValueId, Buffer>,
    /// How each accumulator takes its terms, if all can take them in any order.
    pub combiners: Option<Vec<BinaryOp>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Buffer {
    pub dtype: DType,
    pub elements: i64,
    pub is_constant: bool,
    pub is_written: bool,
}

impl Nest {
    /// Also returns the value in each buffer.
    pub fn new(original: &Op, values: &Values) -> (Self, Vec<ValueId>) {
        let named: IndexSet<ValueId> = original.accesses().map(|access| access.value).collect();
        let buffer = |&id: &ValueId| {
            let (value, is_written) = (&values[id], original.writes().contains(&id));
            Buffer { dtype: value.dtype, elements: value.elements, is_constant: value.is_constant(), is_written }
        };
        let mut op = Op { origins: Vec::new(), ..original.clone() };
        op.map_accesses(|access| {
            flattened(access, ValueId::new(named.get_index_of(&access.value).expect("a named value")), original)
        });
        let mut nest = Self { op, buffers: named.iter().map(buffer).collect(), combiners: combiners(original) };
        nest.merge_dims();
        (nest, named.into_iter().collect())
    }

    /// Those that its kernel is given, after its buffers.
    pub fn sizes(&self) -> Vec<Size> {
        let lengths = self.op.dims.values().map(|dim| dim.size());
        let ends = self.op.accesses().flat_map(|access| &access.ends).map(|end| end.size);
        lengths.chain(ends).chain(self.op.body.sizes()).filter(|size| size.varies()).unique().collect()
    }

    /// The load that reads most, but for constants if any other has a part in the reductions.
    pub fn main_load(&self) -> Option<&Access> {
        self.op.loads().max_by_key(|access| {
            let is_reduced = self.op.dims.reductions().any(|dim| access.uses(dim));
            (is_reduced, !self.buffers[access.value].is_constant, access.distinct_points(&self.op.dims))
        })
    }

    /// Its weights are the constant operand, or else the one that varies along the innermost axis of the result.
    pub fn product(&self) -> Option<SumOfProducts> {
        let mut values = Values::new(&WeightPool::default());
        self.buffers.values().for_each(|buffer| _ = values.add_temporary(buffer.dtype, buffer.elements));
        let sum = SumOfProducts::of(&self.op, &values).filter(|_| !self.op.dims.has_sequential())?;
        let merit =
            |sum: &SumOfProducts| (self.buffers[sum.weights.access.value].is_constant, sum.columns.last().copied());
        [sum.swapped(&self.op), sum].into_iter().max_by_key(merit)
    }

    /// Sorts the dimensions, and joins neighbors that every index runs straight through.
    fn merge_dims(&mut self) {
        let dims = &self.op.dims;
        let leading = self.main_load().filter(|_| self.combiners.is_some());
        let place = |&dim: &DimId| match dims[dim].kind {
            DimKind::Sequential => (0, Reverse(0)),
            DimKind::Parallel => (1, Reverse(stride(&self.op.stores[0].access, dim))),
            DimKind::Reduction => (2, Reverse(leading.map_or(0, |access| stride(access, dim)))),
        };
        let indices = self.op.body.iter().filter_map(|(_, node)| match node {
            Node::Leaf(Leaf::Index(index)) => Some(index),
            _ => None,
        });
        let accessed = self.op.accesses().flat_map(|own| own.index.iter().chain(own.ends.iter().map(|end| &end.index)));
        let indices = indices.chain(accessed).collect_vec();
        let runs_through = |&outer: &DimId, &inner: &DimId| {
            dims[outer].kind == dims[inner].kind
                && !dims[inner].varies()
                && indices.iter().all(|index| index.coefficient(outer) == index.coefficient(inner) * dims[inner].extent)
        };

        let (order, mut replacements) =
            (dims.ids().sorted_by_key(place).collect_vec(), dims.map(|_| Affine::default()));
        let join = |(number, parts): (usize, &[DimId])| {
            replacements[parts[parts.len() - 1]] = Affine::nth(number);
            let (outer, inner) = (dims[parts[0]], dims.points_of(parts[1..].iter().copied()));
            let length = outer.length.map(|length| length.clamp(0, outer.extent) * inner);
            Dim { extent: outer.extent * inner, length, kind: outer.kind }
        };
        let merged = order.chunk_by(runs_through).enumerate().map(join).collect();
        self.op.reindex(merged, &replacements);
    }
}

/// In elements, whichever way it runs.
pub fn stride(access: &Access, dim: DimId) -> i64 {
    access.index[0].coefficient(dim).abs()
}

fn flattened(access: &Access, buffer: ValueId, op: &Op) -> Access {
    let within_reach = |End { index, size }: &End| {
        let (low, high) = index.range(&op.dims);
        let is_short = [size.least(), size.most()].into_iter().all(|end| i32::try_from(end).is_ok());
        End { index: index.clone(), size: if is_short { *size } else { size.clamp(low, high + 1) } }
    };
    let mut ends = access.ends.iter().map(within_reach).collect_vec();
    for axis in access.overrun_axes(&op.dims) {
        let (index, extent) = (&access.index[axis], access.shape[axis]);
        let (low, high) = index.range(&op.dims);
        ends.extend((low < 0).then(|| End { index: index.clone() * -1, size: Size::ONE }));
        ends.extend((high >= extent).then(|| End { index: index.clone(), size: extent.into() }));
    }
    Access { fill: access.fill, ends, ..Access::new(buffer, [access.shape.iter().product()], [access.position()]) }
}
