//! Follows which dimensions of an operation run along [axes with holes](super::view), and splits those.
//!
//! ```text
//! for a<{n * m}: y[a] = f(x[a]), with m <= 8      becomes      for a<{n} b<{m}: y[8a + b] = f(x[8a + b])
//! ```

use std::collections::BTreeMap;

use tosa_aot_ir::Size;
use tosa_aot_ir::linalg::{Affine, DimId, Domain, Op};

use super::view::View;

#[derive(Default)]
pub(super) struct Holes {
    /// For each dimension that is used so far, the parts of the axes that it runs along. Empty if those have no holes.
    parts: BTreeMap<DimId, Vec<Size>>,
    /// Whether a dimension would have to skip holes in one place and not in another, or only a piece of such an axis is
    /// taken.
    pub are_misread: bool,
}

impl Holes {
    pub fn note(&mut self, view: &View, index: &[Affine], dims: &Domain) {
        for (axis, index) in index.iter().enumerate() {
            match (view.parts(axis), index.terms()) {
                ([_], _) => self.count_with(index),
                (parts, &[(dim, 1)]) if index.constant == 0 && dims[dim].size() == view.shape()[axis] => {
                    self.claim(dim, parts);
                }
                _ => self.are_misread = true,
            }
        }
    }

    /// Notes an index whose dimensions must count without holes.
    pub fn count_with(&mut self, index: &Affine) {
        index.terms().iter().for_each(|&(dim, _)| self.claim(dim, &[]));
    }

    /// Those of a tensor with an axis for each parallel dimension.
    pub fn merged_axes(&self, dims: &Domain) -> Vec<(usize, Vec<Size>)> {
        let merged = |(axis, dim)| Some((axis, self.parts_of(dim)?.to_vec()));
        dims.parallel().enumerate().filter_map(merged).collect()
    }

    pub fn split_dims(&self, op: &mut Op) {
        if self.parts.values().all(Vec::is_empty) {
            return;
        }
        let mut dims = Domain::default();
        let split = |dim: DimId| match self.parts_of(dim) {
            None => Affine::dim(dims.push(op.dims[dim])),
            Some(parts) => parts.iter().fold(Affine::default(), |outer, &part| {
                outer * part.most() + Affine::dim(dims.push(op.dims[dim].resized(part)))
            }),
        };
        let replacements = op.dims.map(split);
        op.reindex(dims, &replacements);
    }

    fn claim(&mut self, dim: DimId, parts: &[Size]) {
        self.are_misread |= self.parts.entry(dim).or_insert_with(|| parts.to_vec()) != parts;
    }

    fn parts_of(&self, dim: DimId) -> Option<&[Size]> {
        self.parts.get(&dim).map(Vec::as_slice).filter(|parts| !parts.is_empty())
    }
}
