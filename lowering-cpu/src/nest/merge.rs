//! Sorts a nest's dimensions into memory order, and joins neighbors that every access runs straight through.

use std::cmp::Reverse;

use itertools::Itertools;
use tosa_aot_ir::linalg::{Affine, Dim, DimId, DimKind, PerDim};

use super::{Nest, ReferenceId};

/// For each new dimension, the old ones in it, outermost first.
pub struct Merged(pub PerDim<Vec<DimId>>);

impl Merged {
    pub fn new_dim(&self, old: DimId) -> DimId {
        self.0.iter().find(|(_, parts)| parts.contains(&old)).expect("a dimension of several points").0
    }
}

impl Nest {
    /// Reductions follow the reference `leading`. The reference `to_be_packed` is about to be laid out anew, so its
    /// strides do not count, and its position is left meaningless.
    pub fn merge_dims(&mut self, leading: Option<ReferenceId>, to_be_packed: Option<ReferenceId>) -> Merged {
        let mut merged = PerDim::<Vec<DimId>>::default();
        for dim in self.memory_order(leading) {
            match merged.values_mut().next_back() {
                Some(parts) if self.runs_through(parts[parts.len() - 1], dim, to_be_packed) => parts.push(dim),
                _ => _ = merged.push(vec![dim]),
            }
        }
        let mut replacements = self.dims.map(|_| Affine::default());
        for (new, parts) in &merged {
            replacements[parts[parts.len() - 1]] = Affine::dim(new);
        }
        let join = |parts: &Vec<DimId>| {
            let (outer, inner) = (self.dims[parts[0]], self.dims.points_of(parts[1..].iter().copied()));
            Dim {
                extent: outer.extent.saturating_mul(inner),
                length: outer.length.map(|length| length * inner),
                ..outer
            }
        };
        self.reindex(merged.values().map(join).collect(), &replacements);
        Merged(merged)
    }

    /// Sequential dimensions, then parallel ones by the first store's strides, then reductions.
    fn memory_order(&self, leading: Option<ReferenceId>) -> Vec<DimId> {
        let leading = leading.filter(|_| self.reduces_in_any_order());
        let stride = |dim: DimId| {
            let along = |reference: ReferenceId| self.references[reference].position.coefficient(dim).abs();
            match self.dims[dim].kind {
                DimKind::Sequential => i64::MAX,
                DimKind::Parallel => match self.stores.first().map(|store| (along(store.access), store.displacement)) {
                    // The displacement steps along it, as along the batch of a dense result whose rows vary in length.
                    Some((0, Some(_))) => i64::MAX - 1,
                    store => store.map_or(0, |(stride, _)| stride),
                },
                DimKind::Reduction => leading.map_or(0, along),
            }
        };
        let dims = self.dims.ids().filter(|&dim| !self.dims[dim].is_unit());
        dims.sorted_by_key(|&dim| (self.dims[dim].is_reduction(), Reverse(stride(dim)))).collect()
    }

    fn runs_through(&self, outer: DimId, inner: DimId, to_be_packed: Option<ReferenceId>) -> bool {
        let agrees = |form: &Affine| form.coefficient(outer) == form.coefficient(inner) * self.dims[inner].extent;
        self.dims[outer].kind == self.dims[inner].kind
            && !self.dims[inner].varies()
            && self.indices.values().all(agrees)
            && self.references.iter().all(|(id, reference)| match Some(id) == to_be_packed {
                true => reference.uses(outer) == reference.uses(inner),
                false => agrees(&reference.position) && reference.tested().all(agrees),
            })
    }
}
