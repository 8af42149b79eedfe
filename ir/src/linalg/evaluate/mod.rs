//! Runs linalg in the compiler: to fold constants, to pack weights, and to test passes without a backend.

mod blocks;
mod lanes;
mod rows;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Block, Function, Item, Module, Op, Storage, Value, ValueId, Values};
use crate::graph::VariableId;
use crate::{Tensor, TensorType};

/// Why an evaluation stopped: the message of a `Require`, or an access outside its tensor.
pub type Fault = Arc<str>;

const UNKNOWN_SIZES: &str = "sizes that vary are known only in a call";

/// The contents of the values that are not constants. What nothing has stored is zero.
#[derive(Default)]
pub struct Memory {
    buffers: FxHashMap<ValueId, Vec<u8>>,
}

impl Memory {
    pub fn set(&mut self, id: ValueId, tensor: &Tensor) {
        self.buffers.insert(id, tensor.dense_data().into());
    }

    /// Removes a value, and returns it with rank 1.
    pub fn take(&mut self, values: &Values, id: ValueId) -> Tensor {
        let data = std::mem::take(self.buffer(values, id));
        self.buffers.remove(&id);
        Tensor::new(TensorType::new(values[id].dtype, [values[id].elements]), data)
    }

    /// Runs each parallel dimension to its bound.
    pub fn run(&mut self, values: &Values, op: &Op) -> Result<(), Fault> {
        ensure!(!op.depends_on_sizes(), "{UNKNOWN_SIZES}");
        for access in op.accesses().filter(|access| !values[access.value].is_constant()) {
            self.buffer(values, access.value);
        }
        rows::run(self, values, op)
    }

    pub fn run_block(&mut self, values: &Values, block: &Block) -> Result<(), Fault> {
        for item in block {
            match item {
                Item::Op(op) => self.run(values, op)?,
                Item::If { condition, then_block, else_block } => {
                    self.run_block(values, if self.holds(values, *condition) { then_block } else { else_block })?;
                }
                Item::Sizes(_) => return Err(UNKNOWN_SIZES.into()),
                Item::While { head, condition, body } => {
                    while self.run_block(values, head).map(|()| self.holds(values, *condition))? {
                        self.run_block(values, body)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn buffer(&mut self, values: &Values, id: ValueId) -> &mut Vec<u8> {
        self.buffers.entry(id).or_insert_with(|| vec![0; values[id].bytes() as usize])
    }

    /// Every element, or the only one of a splat.
    fn data<'a>(&'a self, values: &'a Values, id: ValueId) -> &'a [u8] {
        values[id].as_constant().map_or_else(|| &self.buffers[&id][..], |tensor| &tensor.data)
    }

    fn holds(&self, values: &Values, condition: ValueId) -> bool {
        self.data(values, condition)[0] != 0
    }
}

/// Runs the functions of a module. Like a context, it keeps the variables from call to call.
pub struct Evaluator<'a> {
    module: &'a Module,
    variables: FxHashMap<VariableId, Tensor>,
}

impl<'a> Evaluator<'a> {
    pub fn new(module: &'a Module) -> Self {
        let initial = module.variables.iter().filter_map(|(id, variable)| Some((id, variable.initial.clone()?)));
        Self { module, variables: initial.collect() }
    }

    /// Calls `module.functions[function]`. Arguments and results have the types of its signature.
    pub fn call(&mut self, function: usize, arguments: &[Tensor]) -> Result<Vec<Tensor>, Fault> {
        let Function { signature, values, body } = &self.module.functions[function];
        let mut memory = Memory::default();
        for (id, Value { storage, .. }) in values.iter() {
            match storage {
                &Storage::Input(port) => memory.set(id, &arguments[port]),
                Storage::Variable(variable) => self.variables.get(variable).map_or((), |tensor| memory.set(id, tensor)),
                _ => {}
            }
        }
        memory.run_block(values, body)?;
        let mut results = vec![None; signature.outputs.len()];
        for (id, Value { storage, .. }) in values.iter() {
            match *storage {
                Storage::Output(port) => {
                    results[port] = Some(Tensor::new(signature.outputs[port].ty.clone(), memory.take(values, id).data));
                }
                Storage::Variable(variable) => _ = self.variables.insert(variable, memory.take(values, id)),
                _ => {}
            }
        }
        Ok(results.into_iter().map(|result| result.expect("each result has a value")).collect())
    }
}
