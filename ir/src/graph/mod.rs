//! A model as TOSA 1.0 operators on tensors of bounded shape. Every input format ends here.
//!
//! An extent may be a [`Size`](crate::Size) that varies. An operator then gives the same as it would in a graph for the
//! sizes of that call, except that a stride need not divide what it steps over.

mod extended;
pub mod interpret;
mod op;
pub mod profile;
mod verify;

use cranelift_entity::{PrimaryMap, entity_impl};
pub use extended::{Extended, Formula, Slices, SourceName, Window};
pub use op::{Convolution, NanMode, Op, Pool, ReduceOp, Rescale, Resize, ResizeMode, Rounding};
pub use verify::{MAX_ELEMENTS, MAX_RANK, MAX_SIZE_COMPLEXITY, result_shape, verify, verify_node, verify_type};

use crate::{Location, Signature, SourceNodes, Tensor, TensorType, ValueType};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ValueId(u32);
entity_impl!(ValueId, "%");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(u32);
entity_impl!(VariableId, "variable");

/// The public functions of a model, with every call inlined.
#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: Vec<Function>,
    pub variables: PrimaryMap<VariableId, Variable>,
    pub source_nodes: SourceNodes,
}

/// A tensor that persists in a context from call to call.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: TensorType,
    /// Zeros if absent.
    pub initial: Option<Tensor>,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// A port may differ from its value in signedness alone.
    pub signature: Signature,
    pub types: PrimaryMap<ValueId, ValueType>,
    pub body: Region,
}

/// Operators in the order that they run. A nested region may use the values of those around it.
#[derive(Clone, Debug, Default)]
pub struct Region {
    pub arguments: Vec<ValueId>,
    pub nodes: Vec<Node>,
    pub results: Vec<ValueId>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    /// The specification's tensor inputs, in its order. Shape inputs are attributes of `op`.
    pub inputs: Vec<ValueId>,
    pub outputs: Vec<ValueId>,
    pub location: Location,
}
