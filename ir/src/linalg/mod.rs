//! A model as loop nests over flat tensors: one kind of operation, with affine accesses and a scalar body.

mod affine;
mod evaluate;
mod op;
mod print;
mod verify;

pub use affine::Affine;
use cranelift_entity::{PrimaryMap, entity_impl};
pub use evaluate::{Evaluator, Fault, Memory};
pub use op::{Access, Accumulator, Dim, DimKind, Leaf, Op, Store};

use crate::graph::{Variable, VariableId};
use crate::{DType, Signature, Tensor};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ValueId(u32);
entity_impl!(ValueId, "v");

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: Vec<Function>,
    pub variables: PrimaryMap<VariableId, Variable>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub signature: Signature,
    pub values: Values,
    pub body: Block,
}

pub type Values = PrimaryMap<ValueId, Value>;

/// A run of elements. It has no shape: each access brings its own, so a reshape is no operation.
#[derive(Clone, Debug)]
pub struct Value {
    pub dtype: DType,
    pub elements: i64,
    pub storage: Storage,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Storage {
    Input(usize),
    /// Written like a `Temporary`, and read like one too.
    Output(usize),
    Constant(Tensor),
    /// Written by one or more operations of one block (a concatenation has several). No element changes once another
    /// operation has read it.
    Temporary,
    /// Overwritten whole any number of times: what a loop carries, or what two branches yield.
    Cell,
    /// A `Cell` that lives in the context.
    Variable(VariableId),
}

pub type Expr<'a> = crate::scalar::Expr<'a, Leaf>;
pub type ExprBuilder<'a> = crate::scalar::ExprBuilder<'a, Leaf>;

pub type Block = Vec<Item>;

#[derive(Clone, Debug)]
pub enum Item {
    Op(Op),
    /// `condition` is one `Bool`, here and in `While`.
    If {
        condition: ValueId,
        then_block: Block,
        else_block: Block,
    },
    /// Runs `head`, leaves unless `condition` holds, runs `body`, and repeats.
    While {
        head: Block,
        condition: ValueId,
        body: Block,
    },
}

impl Value {
    pub fn temporary(dtype: DType, elements: i64) -> Self {
        Self { dtype, elements, storage: Storage::Temporary }
    }

    pub fn constant(tensor: Tensor) -> Self {
        Self { dtype: tensor.ty.dtype, elements: tensor.ty.elements(), storage: Storage::Constant(tensor) }
    }

    pub fn as_constant(&self) -> Option<&Tensor> {
        if let Storage::Constant(tensor) = &self.storage { Some(tensor) } else { None }
    }

    pub fn is_mutable(&self) -> bool {
        matches!(self.storage, Storage::Cell | Storage::Variable(_))
    }

    pub fn bytes(&self) -> i64 {
        self.elements * self.dtype.bytes() as i64
    }
}

/// Calls `visit` on every operation of a block and of the blocks within it, in order.
pub fn for_each_op<'a>(block: &'a Block, visit: &mut impl FnMut(&'a Op)) {
    for item in block {
        match item {
            Item::Op(op) => visit(op),
            Item::If { then_block: first, else_block: second, .. } | Item::While { head: first, body: second, .. } => {
                for_each_op(first, visit);
                for_each_op(second, visit);
            }
        }
    }
}

/// Lets `rewrite` replace each operation, in order, by any number of them.
pub fn replace_ops(block: &mut Block, rewrite: &mut impl FnMut(Op) -> Vec<Op>) {
    for mut item in std::mem::take(block) {
        match item {
            Item::Op(op) => block.extend(rewrite(op).into_iter().map(Item::Op)),
            Item::If { then_block: ref mut first, else_block: ref mut second, .. }
            | Item::While { head: ref mut first, body: ref mut second, .. } => {
                replace_ops(first, rewrite);
                replace_ops(second, rewrite);
                block.push(item);
            }
        }
    }
}
