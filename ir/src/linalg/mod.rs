//! A model as loop nests over flat tensors: one kind of operation, with affine accesses and a scalar body.

mod affine;
mod block;
mod domain;
mod evaluate;
mod op;
mod per_dim;
mod print;
mod uses;
mod values;
mod verify;
mod weights;

pub use affine::Affine;
pub use block::{Block, Checkpoint, Condition, Item, map_ops, ops, ops_mut, replace_ops};
use cranelift_entity::PrimaryMap;
pub use domain::{Dim, DimId, DimKind, Domain};
pub use evaluate::{Evaluator, Fault, Memory};
use itertools::Itertools;
pub use op::{Access, Accumulator, AccumulatorId, End, Leaf, Op, OpId, Span, Store, rewrite_body, roots};
pub use per_dim::PerDim;
pub use print::{describe_origins, write_block, write_body};
use rustc_hash::FxHashMap;
pub use uses::{Effects, Uses, ValueUses};
pub use values::{Storage, Value, ValueId, Values};
pub use weights::{Weight, WeightId, WeightPart, WeightPool};

use crate::Signature;
use crate::graph::{Variable, VariableId};

pub type Expr<'a> = crate::scalar::Expr<'a, Leaf>;
pub type ExprBuilder<'a> = crate::scalar::ExprBuilder<'a, Leaf>;

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: Vec<Function>,
    pub variables: PrimaryMap<VariableId, Variable>,
    /// The constants of every function.
    pub weights: WeightPool,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub signature: Signature,
    pub values: Values,
    pub body: Block,
}

impl Module {
    /// The operations of every function, each with the values that it names.
    pub fn ops(&self) -> impl Iterator<Item = (&Op, &Values)> {
        self.functions.iter().flat_map(|function| ops(&function.body).map(|op| (op, &function.values)))
    }

    /// For each part of a weight, the operations that read it.
    pub fn weight_readers(&self) -> FxHashMap<WeightPart, Vec<(&Op, &Values)>> {
        let mut readers = FxHashMap::<_, Vec<_>>::default();
        for (op, values) in self.ops() {
            for part in op.loads().filter_map(|access| values.weight_part(access)).unique() {
                readers.entry(part).or_default().push((op, values));
            }
        }
        readers
    }

    /// Replaces each operation of every function, in order, for which `rewrite` gives others. Tells whether it gave
    /// any. A constant goes with its last reader, so that a pass that copies weights does not hold them all twice.
    pub fn replace_ops(&mut self, mut rewrite: impl FnMut(&Op, &mut Values) -> Option<Vec<Op>>) -> bool {
        let mut has_changed = false;
        for Function { values, body, .. } in &mut self.functions {
            let mut loads = body.iter().flat_map(Item::reads).counts();
            replace_ops(body, &mut |op| {
                let Some(replacement) = rewrite(&op, values) else { return vec![op] };
                has_changed = true;
                replacement.iter().flat_map(Op::reads).for_each(|value| *loads.entry(value).or_default() += 1);
                for value in op.reads() {
                    let left = loads.entry(value).and_modify(|count| *count -= 1).or_default();
                    if *left == 0 && values[value].is_constant() {
                        values.release(value);
                    }
                }
                replacement
            });
        }
        has_changed
    }

    /// Lets `rewrite` change each operation of every function, in order.
    pub fn update_ops(&mut self, mut rewrite: impl FnMut(&mut Op, &mut Values)) {
        for Function { values, body, .. } in &mut self.functions {
            ops_mut(body).for_each(|op| rewrite(op, values));
        }
    }
}
