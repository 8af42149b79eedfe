//! Sorts a nest's dimensions into memory order, and joins neighbours that every access runs straight through.

use std::cmp::Reverse;

use itertools::Itertools;
use tosa_aot_ir::linalg::{Affine, Dim, DimKind};

use super::Nest;

impl Nest {
    /// Reductions follow the reference `leading`. The reference `free` is about to be laid out anew, so its strides
    /// do not count, and its position is left meaningless. Returns the old dimensions in each new one.
    pub fn merge_dims(&mut self, leading: Option<usize>, free: Option<usize>) -> Vec<Vec<usize>> {
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for dim in self.memory_order(leading) {
            match groups.last_mut() {
                Some(group) if self.runs_through(group[group.len() - 1], dim, free) => group.push(dim),
                _ => groups.push(vec![dim]),
            }
        }
        let mut replacements = vec![Affine::default(); self.dims.len()];
        for (merged, group) in groups.iter().enumerate() {
            replacements[group[group.len() - 1]] = Affine::dim(merged);
        }
        let merge = |group: &Vec<usize>| Dim {
            extent: group.iter().map(|&dim| self.dims[dim].extent).product(),
            kind: self.dims[group[0]].kind,
        };
        self.reindex(groups.iter().map(merge).collect(), &replacements);
        groups
    }

    fn memory_order(&self, leading: Option<usize>) -> Vec<usize> {
        let leading = leading.filter(|_| self.reduces_in_any_order());
        let stride = |reference: usize, dim: usize| self.references[reference].position.coefficient(dim).abs();
        let key = |&dim: &usize| match self.dims[dim].kind {
            DimKind::Parallel => (self.stores.first().map_or(0, |store| stride(store.reference, dim)), false),
            DimKind::Sequential => (i64::MAX, false),
            DimKind::Reduction => (leading.map_or(0, |reference| stride(reference, dim)), true),
        };
        let dims = (0..self.dims.len()).filter(|&dim| self.dims[dim].extent > 1);
        dims.sorted_by_key(|dim| (key(dim).1, Reverse(key(dim).0))).collect()
    }

    fn runs_through(&self, outer: usize, inner: usize, free: Option<usize>) -> bool {
        let agrees = |form: &Affine| form.coefficient(outer) == form.coefficient(inner) * self.dims[inner].extent;
        self.dims[outer].kind == self.dims[inner].kind
            && self.indices.iter().all(agrees)
            && self.references.iter().enumerate().all(|(id, reference)| match Some(id) == free {
                true => reference.uses(outer) == reference.uses(inner),
                false => agrees(&reference.position) && reference.guards.iter().all(|guard| agrees(&guard.index)),
            })
    }
}
