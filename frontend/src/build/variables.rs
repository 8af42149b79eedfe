//! The variables that the functions of a module share.

use std::cell::{Cell, Ref, RefCell};

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{Op, ValueId, Variable, VariableId};
use tosa_aot_ir::{Tensor, TensorType, ensure};

use super::GraphBuilder;
use crate::error::{Result, refuse};
use crate::limits;

/// Some formats declare none, so one can be added while a function is built.
#[derive(Default)]
pub struct Variables {
    declared: RefCell<PrimaryMap<VariableId, Variable>>,
    names: RefCell<FxHashMap<String, VariableId>>,
    /// Of those that start as a splat other than zero.
    filled_bytes: Cell<usize>,
    /// Whether a write now gives a variable the value that it starts with.
    pub are_initializing: Cell<bool>,
}

impl Variables {
    pub fn declare(&self, variable: Variable) -> Result<VariableId> {
        if variable.initial.as_ref().and_then(Tensor::as_splat).is_some_and(|value| value.bits != 0) {
            self.filled_bytes.update(|bytes| bytes + variable.ty.bytes());
        }
        ensure!(
            self.filled_bytes.get() <= limits::FILLED_VARIABLE_BYTES,
            "the variables that start as a splat other than 0 are over the limit of {} MB",
            limits::FILLED_VARIABLE_BYTES >> 20
        );
        let name = variable.name.clone();
        ensure!(!self.has(&name), "two variables are named `{name}`");
        let id = self.declared.borrow_mut().push(variable);
        self.names.borrow_mut().insert(name, id);
        Ok(id)
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.borrow().contains_key(name)
    }

    pub fn declared(&self) -> Ref<'_, PrimaryMap<VariableId, Variable>> {
        self.declared.borrow()
    }

    pub fn finish(self) -> PrimaryMap<VariableId, Variable> {
        self.declared.into_inner()
    }
}

impl GraphBuilder<'_> {
    pub fn variable(&self, name: &str) -> Result<(VariableId, TensorType)> {
        let Some(&id) = self.variables.names.borrow().get(name) else { refuse!("no variable is named `{name}`") };
        Ok((id, self.variables.declared()[id].ty.clone()))
    }

    /// Declares a variable, unless there is one of that name.
    pub fn ensure_variable(&mut self, name: &str, initial: Tensor) -> Result<()> {
        if !self.variables.has(name) {
            let (ty, is_zero) = (initial.ty.clone(), initial.as_splat().is_some_and(|value| value.bits == 0));
            self.variables.declare(Variable { name: name.to_owned(), ty, initial: (!is_zero).then_some(initial) })?;
        }
        Ok(())
    }

    pub fn read_variable(&mut self, name: &str) -> Result<ValueId> {
        let (id, ty) = self.variable(name)?;
        self.emit(Op::VariableRead(id), &[], ty.into())
    }

    pub fn write_variable(&mut self, name: &str, value: ValueId) -> Result<()> {
        self.emit_many(Op::VariableWrite(self.variable(name)?.0), &[value], Vec::new()).map(drop)
    }
}
