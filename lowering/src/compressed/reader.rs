//! The operations that can read a matrix from its codes: products, and gathers.

use itertools::Itertools;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::{Affine, DimId, Leaf, Op, Store, ValueId, Values};
use tosa_aot_ir::scalar::Node;

use super::Shape;
use crate::Device;
use crate::product::{Decode, SumOfProducts};
use crate::view::{Refinement, reshaped};

/// A product whose weights are the matrix.
#[derive(Clone)]
pub struct Reader {
    /// Each of its dimensions runs along at most one axis of the matrix.
    pub op: Op,
    pub sum: SumOfProducts,
    pub column: Index,
    pub term: Index,
    pub may_round_input: bool,
}

/// An index along one axis of the matrix.
#[derive(Clone)]
pub struct Index {
    pub whole: Affine,
    /// The dimension that steps by one. The others step by a vector of columns in each stream, or by whole blocks of
    /// terms.
    pub inner: DimId,
}

impl Reader {
    pub fn of(op: &Op, value: ValueId, shape: &Shape, values: &Values, device: &Device) -> Option<Self> {
        let access = op.loads().filter(|access| access.value == value).exactly_one().ok()?;
        let mut refinement = Refinement::new(&op.dims);
        let is_plain = !access.overruns(&op.dims) && !op.dims.has_sequential() && !op.reduces_rarely();
        if !is_plain || op.dims.depth() != shape.depth || !refinement.admit(access, &shape.extents()) {
            return None;
        }
        let mut op = op.clone();
        refinement.apply(&mut op);
        let sum = SumOfProducts::of(&op, values)?;
        let sum = if sum.input.access.value == value { sum.swapped(&op) } else { sum };
        let [column, term] = shape.in_order([0, 1]);
        let index =
            reshaped(Some(&sum.weights.access).filter(|own| own.value == value)?, &op.dims, &shape.extents()).index;
        let round = shape.streams * device.lanes;
        let column = Index::of(&index[column], &sum.columns, round, &op)?;
        let term = Index::of(&index[term], &sum.depth, shape.block, &op)?;
        // Columns that are left over are operations of their own, and state must be overwritten whole.
        let is_whole = op.dims[column.inner].extent % round == 0;
        let may_be_split =
            |store: &Store| !store.is_data_dependent() && (is_whole || !values[store.access.value].is_mutable());
        let is_suitable = sum.dtype == DType::F32
            && matches!(sum.weights.stored, DType::F32 | DType::F16 | DType::BF16)
            && sum.weights.stored == values[value].dtype
            && sum.weights.decode != Decode::Other
            && sum.batch.is_empty()
            && !values[sum.input.access.value].is_constant()
            && sum.depth.iter().all(|&dim| sum.input.access.uses(dim))
            && op.dims[term.inner].extent % shape.block == 0
            && op.stores.iter().all(may_be_split)
            && !op.reads_own_result();
        let may_round_input = (op.may_round_input || device.rounds_inputs) && !sum.input.access.overruns(&op.dims);
        is_suitable.then_some(Self { op, sum, column, term, may_round_input })
    }

    /// In any call that has some.
    pub fn fewest_rows(&self) -> i64 {
        self.sum.rows.iter().map(|&dim| self.op.dims[dim].size().least().max(1)).fold(1, i64::saturating_mul)
    }
}

impl Index {
    /// `None` unless it runs along just `dims`, which are fixed.
    fn of(whole: &Affine, dims: &[DimId], multiple: i64, op: &Op) -> Option<Self> {
        let &(inner, 1) = whole.terms().iter().filter(|(_, step)| step % multiple != 0).exactly_one().ok()? else {
            return None;
        };
        let has_dims = whole.terms().iter().map(|&(dim, _)| dim).eq(dims.iter().copied().sorted());
        let is_fixed = dims.iter().all(|&dim| !op.dims[dim].varies());
        (has_dims && is_fixed && whole.constant % multiple == 0).then(|| Self { whole: whole.clone(), inner })
    }
}

/// Whether every read of a value is a gather of its own type, with no padding.
pub fn is_only_gathered(op: &Op, value: ValueId, values: &Values) -> bool {
    op.body.iter().all(|(id, node)| match node.leaf() {
        Some(Leaf::Load(access)) if access.value == value => {
            matches!(node, Node::Gather(..)) && access.fill.is_none() && op.body.dtype(id) == values[value].dtype
        }
        _ => true,
    })
}
