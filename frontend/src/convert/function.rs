//! One public function while it is converted, with its calls inlined.
//!
//! The graph has only real tensors, so a name of the file stands for a list of the graph's values: its
//! [parts](Type::parts). Every list of operands, arguments or results is the parts of its members, one after another.
//! Calls and control flow therefore carry tuples, tokens and complex tensors without knowing of them.

use std::ops::{Deref, DerefMut};

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{Region, ValueId, VariableId};
use tosa_aot_ir::{TensorType, ensure};

use super::symbols::Symbols;
use super::{OpContext, unread};
use crate::build::GraphBuilder;
use crate::error::{Result, blame, refuse};
use crate::limits;
use crate::tree::{Attributes, Block, Operation, SsaName, Type};

/// Walks blocks, and hands each operation to its dialect. It dereferences to its [`GraphBuilder`].
pub struct FunctionContext<'a> {
    builder: GraphBuilder<'a>,
    symbols: &'a Symbols<'a>,
    bindings: FxHashMap<SsaName, Binding>,
    call_stack: Vec<&'a str>,
    /// Of regions and calls together.
    depth: usize,
}

/// What a name stands for.
pub struct Binding {
    /// As it is declared.
    pub ty: Type,
    pub parts: Vec<ValueId>,
}

impl<'a> Deref for FunctionContext<'a> {
    type Target = GraphBuilder<'a>;

    fn deref(&self) -> &Self::Target {
        &self.builder
    }
}

impl DerefMut for FunctionContext<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

impl<'a> FunctionContext<'a> {
    pub(super) fn new(symbols: &'a Symbols<'a>) -> Self {
        let builder = GraphBuilder::new(&symbols.variables, &symbols.emitted);
        Self { builder, symbols, bindings: FxHashMap::default(), call_stack: Vec::new(), depth: 0 }
    }

    pub(super) fn finish(self) -> PrimaryMap<ValueId, TensorType> {
        self.builder.finish()
    }

    /// Whether what TOSA allowed only before 1.0 is to be refused.
    pub fn is_tosa_1(&self) -> bool {
        self.symbols.is_tosa_1
    }

    pub fn is_strict(&self) -> bool {
        self.symbols.is_strict
    }

    pub fn module_attributes(&self) -> &'a Attributes {
        &self.symbols.attributes
    }

    pub fn variable(&self, name: &str) -> Result<(VariableId, &'a TensorType)> {
        let Some(&id) = self.symbols.variable_names.get(name) else { refuse!("no variable is named `{name}`") };
        Ok((id, &self.symbols.variables[id].ty))
    }

    /// What an operand of the operation that is being converted stands for.
    pub fn binding(&self, name: SsaName) -> &Binding {
        &self.bindings[&name]
    }

    /// The name and the body of a function of the module.
    pub fn callee(&self, name: &str) -> Result<(&'a str, &'a Block)> {
        let Some((&name, function)) = self.symbols.functions.get_key_value(name) else {
            refuse!("no function is named `{name}`")
        };
        match function.regions.first() {
            Some(body) if !body.operations.is_empty() => Ok((name, body)),
            _ => refuse!("the function `{name}` has no body"),
        }
    }

    /// Collects what `build` emits as a region. It is given the region's arguments, and returns its results.
    pub fn build_region(
        &mut self,
        arguments: &[TensorType],
        build: impl FnOnce(&mut Self, &[ValueId]) -> Result<Vec<ValueId>>,
    ) -> Result<Region> {
        let region = self.open_region(arguments);
        let results = build(self, &region.arguments)?;
        Ok(self.close_region(region, results))
    }

    /// Converts a block to a region whose arguments have the given types.
    pub fn region(&mut self, block: &Block, arguments: &[TensorType]) -> Result<Region> {
        self.build_region(arguments, |function, arguments| function.inline(block, arguments))
    }

    /// Inlines a function of the module.
    pub fn call(&mut self, name: &str, arguments: &[ValueId]) -> Result<Vec<ValueId>> {
        let (name, body) = self.callee(name)?;
        ensure!(!self.call_stack.contains(&name), "`{name}` is recursive, so it cannot be inlined");
        self.call_stack.push(name);
        let results = self.inline(body, arguments)?;
        self.call_stack.pop();
        Ok(results)
    }

    /// Converts a block in place, and returns the operands of its terminator.
    pub fn inline(&mut self, block: &Block, arguments: &[ValueId]) -> Result<Vec<ValueId>> {
        ensure!(self.depth < limits::NESTING, "{}", limits::too_deep("regions and calls"));
        let (terminator, operations) = match block.operations.split_last() {
            Some((last, others)) if self.symbols.dialects.is_terminator(&last.name) => (last, others),
            _ => refuse!("a region must end with a return or a yield"),
        };
        self.bind("argument", &block.arguments, arguments)?;
        let outer = self.origin;
        self.depth += 1;
        for (index, operation) in operations.iter().enumerate() {
            self.origin.location = operation.location;
            self.convert_operation(operation).map_err(|error| match operation.location.line {
                // A binary file has no lines to point at.
                0 => blame(error, &format!("{} (operation {index})", operation.name), operation.location),
                _ => blame(error, &operation.name, operation.location),
            })?;
        }
        self.depth -= 1;
        self.origin = outer;
        self.bound_operands(terminator).map_err(|error| blame(error, &terminator.name, terminator.location))
    }

    fn convert_operation(&mut self, operation: &Operation) -> Result<()> {
        self.symbols.count_operation(operation)?;
        let dialects = self.symbols.dialects;
        let dialect = match dialects.supporting(&operation.name) {
            Some(dialect) if !dialects.is_terminator(&operation.name) => dialect,
            _ => refuse!("this operation cannot stand here"),
        };
        let operands = &self.bound_operands(operation)?;
        let results = (dialect.convert)(&mut OpContext { function: self, operation, operands })?;
        // Results with no elements are made without a look at the attributes.
        if results.is_empty() || results.iter().any(|&result| self.ty(result).elements() > 0) {
            unread::check(operation, dialect)?;
        }
        self.bind("result", &operation.results, &results)
    }

    fn bound_operands(&self, operation: &Operation) -> Result<Vec<ValueId>> {
        let mut values = Vec::new();
        for (index, operand) in operation.operands.iter().enumerate() {
            let Some(binding) = self.bindings.get(operand) else {
                refuse!("operand {index} is used before it is defined")
            };
            self.symbols.count_operands(binding.ty.size() - 1)?;
            values.extend(&binding.parts);
        }
        Ok(values)
    }

    fn bind(&mut self, role: &str, declared: &[(SsaName, Type)], mut values: &[ValueId]) -> Result<()> {
        self.symbols.count_operands(declared.iter().map(|(_, ty)| ty.size() - 1).sum())?;
        let parts = declared.iter().map(|(_, ty)| ty.parts()).collect_vec();
        let count: usize = parts.iter().map(Vec::len).sum();
        ensure!(count == values.len(), "expected {} {role}s, found {count}", values.len());
        for (index, ((name, ty), parts)) in declared.iter().zip(parts).enumerate() {
            let own = values.split_off(..parts.len()).expect("the parts were counted");
            for (part, &value) in parts.iter().zip(own) {
                let actual = self.ty(value);
                let aspect = if part.dtype()? == actual.dtype { "shape" } else { "element type" };
                ensure!(part.admits(actual), "{role} {index} has the wrong {aspect}: expected {actual}, found {part}");
            }
            self.bindings.insert(*name, Binding { ty: ty.clone(), parts: own.to_vec() });
        }
        Ok(())
    }
}
