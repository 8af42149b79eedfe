//! The tensors of a function.

use std::ops::{Deref, DerefMut};

use cranelift_entity::{PrimaryMap, entity_impl};

use super::{Access, Weight, WeightId, WeightPart, WeightPool};
use crate::graph::VariableId;
use crate::{DType, Tensor};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ValueId(u32);
entity_impl!(ValueId, "v");

/// A run of elements. It has no shape: each access brings its own, so a reshape is no operation.
#[derive(Clone, Debug)]
pub struct Value {
    pub dtype: DType,
    pub elements: i64,
    pub storage: Storage,
    /// Whether it is an input or an output whose buffer may have fewer elements.
    pub varies: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Storage {
    Input(usize),
    /// Written like a `Temporary`, and read like one too.
    Output(usize),
    Constant(Weight),
    /// Written by one or more operations of one block: a concatenation has several, and a scatter follows a copy. No
    /// element changes once another operation has read it.
    Temporary,
    /// Overwritten whole any number of times: what a loop carries, or what two branches yield.
    Cell,
    /// A `Cell` that lives in the context.
    Variable(VariableId),
}

/// A function's values. Their constants lie in the module's pool.
#[derive(Clone, Debug)]
pub struct Values {
    entries: PrimaryMap<ValueId, Value>,
    pool: WeightPool,
}

impl Value {
    pub fn as_constant(&self) -> Option<&Tensor> {
        if let Storage::Constant(weight) = &self.storage { Some(weight.tensor()) } else { None }
    }

    pub fn weight(&self) -> Option<WeightId> {
        if let Storage::Constant(weight) = &self.storage { Some(weight.id()) } else { None }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.storage, Storage::Constant(_))
    }

    pub fn is_temporary(&self) -> bool {
        matches!(self.storage, Storage::Temporary)
    }

    pub fn is_read_only(&self) -> bool {
        matches!(self.storage, Storage::Input(_) | Storage::Constant(_))
    }

    /// Whether it lives only during a call, at a place that the compiler chooses.
    pub fn is_in_workspace(&self) -> bool {
        matches!(self.storage, Storage::Temporary | Storage::Cell)
    }

    pub fn is_mutable(&self) -> bool {
        matches!(self.storage, Storage::Cell | Storage::Variable(_))
    }

    pub fn bytes(&self) -> i64 {
        self.elements * self.dtype.bytes() as i64
    }
}

impl From<Weight> for Value {
    fn from(weight: Weight) -> Self {
        let ty = &weight.tensor().ty;
        Self { dtype: ty.dtype, elements: ty.elements(), storage: Storage::Constant(weight), varies: false }
    }
}

impl Values {
    pub fn new(pool: &WeightPool) -> Self {
        Self { entries: PrimaryMap::new(), pool: pool.clone() }
    }

    pub fn pool(&self) -> &WeightPool {
        &self.pool
    }

    /// `None` unless the access is to a constant.
    pub fn weight_part(&self, access: &Access) -> Option<WeightPart> {
        Some(WeightPart { weight: self[access.value].weight()?, start: access.position().constant })
    }

    pub fn add_temporary(&mut self, dtype: DType, elements: i64) -> ValueId {
        self.entries.push(Value { dtype, elements, storage: Storage::Temporary, varies: false })
    }

    pub fn add_constant(&mut self, tensor: Tensor) -> ValueId {
        self.entries.push(self.pool.intern(tensor).into())
    }

    /// Makes a constant of a value that was to be computed.
    pub fn set_constant(&mut self, id: ValueId, tensor: Tensor) {
        self.entries[id] = self.pool.intern(tensor).into();
    }

    /// Lets go of a constant that nothing reads any more, so that its memory can be freed.
    pub fn release(&mut self, id: ValueId) {
        self.entries[id].storage = Storage::Temporary;
    }
}

impl Deref for Values {
    type Target = PrimaryMap<ValueId, Value>;

    fn deref(&self) -> &Self::Target {
        &self.entries
    }
}

impl DerefMut for Values {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.entries
    }
}
