//! Lets measurements overrule the search's estimates.
//!
//! A group goes by a key that follows from what its stages compute, how it is cut, and which threads it is planned for.
//! So the same layer has the same key wherever it stands, and a choice outlives changes to the rest of the model.

use std::hash::Hash;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3Default;

use super::cut::Cut;
use crate::schedule::{Scheduled, StageId};

/// What the search is to believe of the groups that have these keys.
pub type Prices = FxHashMap<u64, Price>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Price {
    /// So many times its estimate.
    Scaled(f64),
    /// So many cycles.
    Fixed(f64),
}

impl Price {
    pub(super) fn of(self, estimate: f64) -> f64 {
        match self {
            // A group that cannot be built stays out.
            _ if estimate.is_infinite() => estimate,
            Self::Scaled(factor) => factor * estimate,
            Self::Fixed(cycles) => cycles,
        }
    }
}

/// A hash of each stage.
pub(super) struct Keys(PrimaryMap<StageId, u64>);

impl Keys {
    pub fn of(function: &Scheduled) -> Self {
        let hashes = function.stages.values().map(|stage| {
            // Neither constants nor the numbers of values decide the time.
            let strides = stage.nest.references.values().map(|own| (own.position.terms(), own.element_bytes));
            let dims = stage.nest.dims.values().map(|dim| (dim.extent, dim.kind, dim.varies()));
            hash((Vec::from_iter(dims), Vec::from_iter(strides), stage.nest.body.len(), stage.kind().name()))
        });
        Self(hashes.collect())
    }

    pub fn group(&self, first: StageId, last: StageId, cut: &Cut, least_threads: u32) -> u64 {
        hash((Vec::from_iter(first.up_to(last).map(|id| self.0[id])), &cut.sizes, least_threads))
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest()
}
