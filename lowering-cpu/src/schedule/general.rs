//! The schedule that serves any nest: vectors along the dimension that costs least.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use tosa_aot_ir::DType;
use tosa_aot_ir::linalg::DimKind;
use tosa_aot_machine::Target;

use super::work::{LONGEST_SHUFFLED_STRIDE, Work, transposing_dim};
use super::{Plan, lanes_for};
use crate::nest::Nest;

/// Independent vectors hide latency, until a body is this long.
const UNROLLED_NODES: usize = 96;
const MOST_VECTORS: usize = 4;
const MOST_TRANSPOSED_LANES: i64 = 16;

pub struct General {
    pub work: Work,
    /// Unrolled by the lanes, so that a strided load becomes a transpose.
    transposed: Option<usize>,
}

impl General {
    pub fn new(nest: &mut Nest, target: &Target) -> Self {
        let whole = nest.whole();
        let loads = (0..nest.references.len()).filter(|&reference| !nest.references[reference].is_stored);
        let largest = loads.max_by_key(|&reference| nest.references[reference].footprint(&whole));
        nest.merge_dims(largest, None);

        let nest = &*nest;
        let extents = nest.dims.iter().map(|dim| dim.extent).collect_vec();
        let is_free = |&dim: &usize| match nest.dims[dim].kind {
            DimKind::Parallel => true,
            DimKind::Reduction => nest.reduces_in_any_order(),
            DimKind::Sequential => false,
        };
        let along = |dim: usize| {
            let is_far = |stride: i64| !(-1..=LONGEST_SHUFFLED_STRIDE).contains(&stride);
            let mut strided = nest.loaded().filter(|reference| is_far(reference.stride(dim)));
            let transposed = strided.find_map(|reference| transposing_dim(nest, reference));
            let most = if transposed.is_some() { MOST_TRANSPOSED_LANES } else { i64::MAX };
            let lanes = lanes_for(extents[dim], full_lanes(nest, target).min(most));
            Self { work: Work::of(nest, Some(dim), lanes, target), transposed }
        };
        let scalar = Self { work: Work::of(nest, None, 1, target), transposed: None };
        let choices = (0..nest.dims.len()).rev().filter(is_free).map(along).chain([scalar]);
        choices
            .min_by(|a, b| a.work.cycles(nest, &extents).total_cmp(&b.work.cycles(nest, &extents)))
            .expect("a choice")
    }

    pub fn plan(&self, nest: &Nest, extents: &[i64]) -> Plan {
        let mut plan = Plan::plain(nest, self.work.vector, self.work.lanes);
        match (self.work.vector, self.transposed) {
            (Some(_), Some(dim)) => plan.unroll[dim] = self.work.lanes.min(extents[dim]),
            (Some(dim), None) if nest.dims[dim + 1..].iter().all(|inner| inner.is_reduction()) => {
                plan.unroll[dim] *= 1 << (UNROLLED_NODES / nest.body.len().max(1)).clamp(1, MOST_VECTORS).ilog2();
            }
            _ => {}
        }
        plan
    }
}

/// Wider types span several registers, and narrower ones get more lanes only if all are narrow.
pub fn full_lanes(nest: &Nest, target: &Target) -> i64 {
    let roots = nest.stores.iter().map(|store| store.value).chain(nest.accumulators.iter().map(|sum| sum.update));
    let needed = nest.body.reachable(roots);
    let dtypes = nest.body.iter().filter(|(id, _)| needed[id.index()]).map(|(id, _)| nest.body.dtype(id));
    let widest = dtypes.map(DType::bytes).max().unwrap_or(4).min(4);
    let is_indexed = nest.references.iter().any(|reference| reference.is_displaced || !reference.guards.is_empty());
    i64::from(target.vector_bits) / 8 / if is_indexed { 4 } else { widest as i64 }
}
