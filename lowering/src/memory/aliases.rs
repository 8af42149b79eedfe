//! Values that lie in the memory of another.

use std::collections::BTreeMap;

use tosa_aot_ir::linalg::ValueId;

/// For each such value, its *host*. A host has no host of its own, and all that lie in it start at its first byte.
#[derive(Default)]
pub struct Aliases(pub(super) BTreeMap<ValueId, ValueId>);

impl Aliases {
    pub const NONE: Self = Self(BTreeMap::new());

    /// The value itself, unless it lies in another.
    pub fn host(&self, value: ValueId) -> ValueId {
        *self.0.get(&value).unwrap_or(&value)
    }

    /// Pairs of a value and its host.
    pub fn iter(&self) -> impl Iterator<Item = (ValueId, ValueId)> + '_ {
        self.0.iter().map(|(&value, &host)| (value, host))
    }
}
