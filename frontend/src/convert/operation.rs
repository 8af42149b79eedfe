//! One operation while it is converted: its operands, attributes, regions and declared results.

use std::ops::{Deref, DerefMut};

use itertools::Itertools;
use tosa_aot_ir::graph::{Op, ValueId};
use tosa_aot_ir::{DType, TensorType, ValueType};

use super::{Binding, FunctionContext};
use crate::build::axes::check_axes;
use crate::error::{Result, refusal, refuse};
use crate::tree::{Attributes, Block, FromAttribute, Operation, Type};

/// What a dialect converts an operation with. It dereferences to its function, and so to the graph builder.
pub struct OpContext<'a, 'module> {
    pub function: &'a mut FunctionContext<'module>,
    pub operation: &'a Operation,
    /// The parts of all the operands, one after another.
    pub operands: &'a [ValueId],
}

impl<'module> Deref for OpContext<'_, 'module> {
    type Target = FunctionContext<'module>;

    fn deref(&self) -> &Self::Target {
        self.function
    }
}

impl DerefMut for OpContext<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.function
    }
}

impl<'a> OpContext<'a, '_> {
    /// The operands, of which there must be `N`.
    pub fn operands<const N: usize>(&self) -> Result<[ValueId; N]> {
        self.operands.try_into().map_err(|_| refusal(format!("expected {N} operands, found {}", self.operands.len())))
    }

    /// Each operand's declared type and parts.
    pub fn bindings(&self) -> impl Iterator<Item = &Binding> {
        self.operation.operands.iter().map(|&name| self.binding(name))
    }

    pub fn operand_types(&self) -> impl Iterator<Item = &Type> {
        self.bindings().map(|binding| &binding.ty)
    }

    /// The regions, of which there must be `N`.
    pub fn regions<const N: usize>(&self) -> Result<&'a [Block; N]> {
        let regions = &self.operation.regions[..];
        regions.try_into().map_err(|_| refusal(format!("expected {N} regions, found {}", regions.len())))
    }

    pub fn attributes(&self) -> &'a Attributes {
        &self.operation.attributes
    }

    /// An attribute that must be there.
    pub fn get<T: FromAttribute<'a>>(&self, name: &str) -> Result<T> {
        self.attributes().get(name)
    }

    pub fn optional<T: FromAttribute<'a>>(&self, name: &str) -> Result<Option<T>> {
        self.attributes().optional(name)
    }

    /// A boolean attribute that is false if absent.
    pub fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.optional(name)?.unwrap_or(false))
    }

    /// The case that an attribute names. The first is the default.
    pub fn choice<T: Copy>(&self, name: &str, cases: &[(&str, T)]) -> Result<T> {
        let found = self.optional(name)?.unwrap_or(cases[0].0);
        match cases.iter().find(|(case, _)| *case == found) {
            Some(&(_, value)) => Ok(value),
            None => refuse!("`{found}` is no {name}"),
        }
    }

    /// An attribute that names one axis of a value.
    pub fn axis(&self, name: &str, value: ValueId) -> Result<usize> {
        let axis = self.get(name)?;
        check_axes(name, &[axis], self.rank(value))?;
        Ok(axis)
    }

    /// An attribute that names distinct axes below `rank`.
    pub fn axes(&self, name: &str, rank: usize) -> Result<Vec<usize>> {
        let axes: Vec<usize> = self.get(name)?;
        check_axes(name, &axes, rank)?;
        Ok(axes)
    }

    /// The declared type of the first result, which must be static.
    pub fn result_type(&self) -> Result<TensorType> {
        self.operation.result_type(0)?.to_static()
    }

    pub fn result_dtype(&self) -> Result<DType> {
        self.operation.result_type(0)?.dtype()
    }

    /// An extent of the first result, if it is declared.
    pub fn result_extent(&self, axis: usize) -> Option<i64> {
        let (_, ty) = self.operation.results.first()?;
        *ty.extents()?.get(axis)?
    }

    /// Emits a TOSA operator whose results have the declared element types, and the shape that its inputs give.
    pub fn emit_declared(&mut self, op: Op, inputs: &[ValueId]) -> Result<Vec<ValueId>> {
        let shape = self.result_shape(&op, inputs)?;
        let dtypes = self.operation.results.iter().map(|(_, ty)| ty.dtype());
        let results = dtypes.map_ok(|dtype| ValueType::new(dtype, &shape)).try_collect()?;
        self.emit_many(op, inputs, results)
    }

    /// As [`Self::emit_declared`], on the operands as they are.
    pub fn emit_direct(&mut self, op: Op) -> Result<Vec<ValueId>> {
        self.emit_declared(op, self.operands)
    }
}
