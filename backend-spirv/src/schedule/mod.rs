//! Gives each dimension of a nest its role: across workgroups, across invocations, in registers, or in a loop.

mod direct;
mod space;
mod staged;

use std::fmt::{self, Display, Formatter};

use tosa_aot_ir::linalg::{Access, DimId};
use tosa_aot_ir::{DType, Size};
use tosa_aot_lowering::product::{Decode, Operand, SumOfProducts};

pub use self::direct::Direct;
pub use self::space::Space;
pub use self::staged::Staged;
use crate::devices::Tuning;
use crate::nest::Nest;

/// The words of the widest load.
pub const VECTOR: i64 = 4;
/// The bytes that a dot product takes at once.
pub const DOT: i64 = 4;

/// A tile's results times the nodes of the body. Drivers take seconds to compile more.
const MOST_UNROLLED_NODES: i64 = 3072;

pub enum Schedule {
    Direct(Box<Direct>),
    Staged(Box<Staged>),
}

impl Schedule {
    pub fn new(nest: &Nest, tuning: &Tuning) -> Self {
        let product = nest.product();
        match product.as_ref().and_then(|sum| Staged::new(nest, sum, tuning)) {
            Some(staged) => Self::Staged(Box::new(staged)),
            None => Self::Direct(Box::new(Direct::new(nest, product, tuning))),
        }
    }

    pub fn groups(&self) -> Size {
        match self {
            Self::Direct(direct) => direct.groups(),
            Self::Staged(staged) => staged.groups(),
        }
    }

    /// In a workgroup.
    pub fn invocations(&self) -> i64 {
        match self {
            Self::Direct(direct) => direct.lanes * direct.slices,
            Self::Staged(staged) => staged.tile.lanes().iter().product(),
        }
    }
}

impl Display for Schedule {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Direct(direct) => direct.fmt(f),
            Self::Staged(staged) => staged.fmt(f),
        }
    }
}

/// What a profile calls the work of a nest.
pub fn kind(nest: &Nest) -> &'static str {
    match nest.product() {
        Some(sum) if !sum.columns.is_empty() => "contraction",
        _ if nest.op.accumulators.is_empty() => "map",
        _ if slides(nest) => "window",
        _ => "reduction",
    }
}

/// Whether neighboring results read overlapping windows.
fn slides(nest: &Nest) -> bool {
    let overlaps = |access: &Access| access.distinct_points(&nest.op.dims) > nest.buffers[access.value].elements;
    !nest.op.accumulators.is_empty() && nest.main_load().is_some_and(overlaps)
}

/// The most results that one invocation may compute.
fn most_points(nest: &Nest) -> i64 {
    (MOST_UNROLLED_NODES / nest.op.body.len() as i64).max(1)
}

/// Whether both operands are bytes that fill whole words along the innermost dimension of the depth.
fn takes_dot_product(nest: &Nest, sum: &SumOfProducts, tuning: &Tuning) -> bool {
    let Some(&inner) = sum.depth.last() else { return false };
    let fills_words = |operand: &Operand| {
        let (Access { index, ends, .. }, is_word) = (&operand.access, |elements: i64| elements % DOT == 0);
        let is_aligned = |&(dim, step): &(DimId, i64)| dim == inner || is_word(step);
        operand.stored.bytes() == 1
            && operand.stored.is_integer()
            && operand.decode == Decode::Converted { offset: 0 }
            && index[0].coefficient(inner) == 1
            && is_word(index[0].constant)
            && index[0].terms().iter().all(is_aligned)
            && ends.iter().all(|end| !end.index.uses(inner))
    };
    tuning.has_dot_product
        && sum.dtype == DType::I32
        && nest.op.dims[inner].size().exact_div(DOT).is_some()
        && nest.op.dims[inner].extent % DOT == 0
        && sum.operands().into_iter().all(fills_words)
}
