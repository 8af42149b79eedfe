//! One public function while it is converted, with its calls inlined.
//!
//! The graph has only real tensors, so a name of the file stands for a list of the graph's values: its
//! [parts](Type::parts). Every list of operands, arguments or results is the parts of its members, one after another.
//! Calls and control flow therefore carry tuples, tokens and complex tensors without knowing of them.

use std::ops::{Deref, DerefMut};

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{Region, ValueId};
use tosa_aot_ir::{Location, ValueType, ensure};

use super::symbols::Symbols;
use super::{Convert, Dialect, Node, OpContext, unread};
use crate::build::GraphBuilder;
use crate::error::{Result, blame, refuse};
use crate::limits;
use crate::tree::{Attributes, Block, Layer, Operation, SsaName, Type};

/// Walks blocks, and hands each operation to its dialect. It dereferences to its [`GraphBuilder`].
pub struct FunctionContext<'a> {
    builder: GraphBuilder<'a>,
    symbols: &'a Symbols<'a>,
    bindings: FxHashMap<SsaName, Binding>,
    call_stack: Vec<&'a str>,
    /// The layer of the innermost call.
    callers_layer: u32,
    /// Of regions and calls together.
    depth: usize,
}

/// What a name stands for.
#[derive(Clone)]
pub struct Binding {
    /// As it is declared.
    pub ty: Type,
    pub parts: Vec<ValueId>,
}

impl Binding {
    pub const ABSENT: Self = Self { ty: Type::Token, parts: Vec::new() };

    pub fn is_absent(&self) -> bool {
        self.ty == Type::Token
    }

    /// The one tensor that it is.
    pub fn tensor(&self) -> Result<ValueId> {
        if self.ty != Type::Inferred {
            self.ty.dtype()?;
        }
        Ok(self.parts[0])
    }
}

impl From<ValueId> for Binding {
    fn from(tensor: ValueId) -> Self {
        Self { ty: Type::Inferred, parts: vec![tensor] }
    }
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
        Self {
            builder,
            symbols,
            bindings: [(SsaName::ABSENT, Binding::ABSENT)].into_iter().collect(),
            call_stack: Vec::new(),
            callers_layer: 0,
            depth: 0,
        }
    }

    pub(super) fn finish(self) -> PrimaryMap<ValueId, ValueType> {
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
        arguments: &[ValueType],
        build: impl FnOnce(&mut Self, &[ValueId]) -> Result<Vec<ValueId>>,
    ) -> Result<Region> {
        let region = self.open_region(arguments);
        let results = build(self, &region.arguments)?;
        Ok(self.close_region(region, results))
    }

    /// Converts a block to a region whose arguments have the given types.
    pub fn region(&mut self, block: &Block, arguments: &[ValueType]) -> Result<Region> {
        self.build_region(arguments, |function, arguments| function.inline(block, arguments))
    }

    /// Inlines a function of the module.
    pub fn call(&mut self, name: &str, arguments: &[ValueId]) -> Result<Vec<ValueId>> {
        self.enter(name, |this, body| this.inline(body, arguments))
    }

    /// As [`Self::call`], with arguments that have their own types.
    pub fn call_with(&mut self, name: &str, arguments: Vec<Binding>) -> Result<Vec<Binding>> {
        self.enter(name, |this, body| this.inline_with(body, arguments))
    }

    fn enter<T>(&mut self, name: &str, inline: impl FnOnce(&mut Self, &Block) -> Result<T>) -> Result<T> {
        let (name, body) = self.callee(name)?;
        ensure!(!self.call_stack.contains(&name), "`{name}` is recursive, so it cannot be inlined");
        self.call_stack.push(name);
        let outer = std::mem::replace(&mut self.callers_layer, self.builder.origin.location.layer);
        let results = inline(self, body);
        self.callers_layer = outer;
        self.call_stack.pop();
        results
    }

    /// Converts a block in place, and returns the operands of its terminator.
    pub fn inline(&mut self, block: &Block, arguments: &[ValueId]) -> Result<Vec<ValueId>> {
        let terminator = self.terminator(block)?;
        self.bind("argument", &block.arguments, arguments)?;
        self.convert_block(block, terminator)
    }

    /// As [`Self::inline`], with arguments that have their own types.
    pub fn inline_with(&mut self, block: &Block, arguments: Vec<Binding>) -> Result<Vec<Binding>> {
        let (terminator, declared) = (self.terminator(block)?, &block.arguments);
        ensure!(declared.len() == arguments.len(), "expected {} arguments, found {}", arguments.len(), declared.len());
        // A loop that is unrolled may have an empty body.
        self.symbols.count_operation(terminator)?;
        self.bindings.extend(declared.iter().map(|&(name, _)| name).zip(arguments));
        self.convert_block(block, terminator)?;
        Ok(self.operand_bindings(terminator))
    }

    /// Keeps what `convert` emits only if it succeeds, so that something else can be tried in its place.
    pub fn attempt<T>(&mut self, convert: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (depth, calls, origin, open) = (self.depth, self.call_stack.len(), self.origin, self.open_region(&[]));
        let open_sizes = self.measures.open.len();
        let outcome = convert(self);
        let emitted = self.close_region(open, Vec::new());
        (self.depth, self.origin) = (depth, origin);
        self.call_stack.truncate(calls);
        if outcome.is_ok() {
            self.splice(emitted, &[]);
        } else {
            self.measures.open.truncate(open_sizes);
        }
        outcome
    }

    fn terminator<'b>(&self, block: &'b Block) -> Result<&'b Operation> {
        ensure!(self.depth < limits::NESTING, "{}", limits::too_deep("regions and calls"));
        match block.operations.last() {
            Some(last) if self.symbols.dialects.is_terminator(&last.name) => Ok(last),
            _ => refuse!("a region must end with a return or a yield"),
        }
    }

    fn convert_block(&mut self, block: &Block, terminator: &Operation) -> Result<Vec<ValueId>> {
        let outer = self.origin;
        self.depth += 1;
        for (index, operation) in block.operations.iter().dropping_back(1).enumerate() {
            let Operation { name, location, .. } = operation;
            self.origin.location = Location { layer: self.layer(operation, index), ..*location };
            if *location == Location::default() {
                self.origin.location.operation = self.symbols.next_operation();
            }
            self.convert_operation(operation).map_err(|error| {
                // MLIR's bytecode has neither lines nor names to point at.
                let has_place = *location != Location::default();
                blame(error, &if has_place { name.clone() } else { format!("{name} (operation {index})") }, *location)
            })?;
        }
        self.depth -= 1;
        self.origin = outer;
        self.bound_operands(terminator).map_err(|error| blame(error, &terminator.name, terminator.location))
    }

    /// The number of an operation's layer, whose name follows that of its caller. In bytecode with no locations, the
    /// name is what `--outputs` calls the result.
    fn layer(&self, operation: &Operation, index: usize) -> u32 {
        let mut layers = self.symbols.layers.borrow_mut();
        let caller = (self.callers_layer as usize).checked_sub(1).map(|at| &layers[at]);
        let name = match (caller, operation.layer.text()) {
            (Some(caller), Some(own)) if **caller != *own && !caller.starts_with('#') => {
                format!("{:.*}", Layer::LONGEST, format!("{caller} > {own}"))
            }
            (_, Some(own)) => own.to_owned(),
            (None, None) if self.depth == 1 && self.symbols.is_mlir && operation.location == Location::default() => {
                format!("#{index}")
            }
            (_, None) => return self.callers_layer,
        };
        layers.insert_full(name.into()).0 as u32 + 1
    }

    fn convert_operation(&mut self, operation: &Operation) -> Result<()> {
        self.symbols.count_operation(operation)?;
        let dialects = self.symbols.dialects;
        let dialect = match dialects.supporting(&operation.name) {
            Some(dialect) if !dialects.is_terminator(&operation.name) => dialect,
            _ => refuse!("this operation cannot stand here"),
        };
        let operands = &self.bound_operands(operation)?;
        match dialect.convert {
            Convert::Declared(convert) => {
                let results = convert(&mut OpContext { function: self, operation, operands })?;
                self.check_attributes(operation, dialect, &results)?;
                self.bind("result", &operation.results, &results)
            }
            Convert::Inferred(convert) => {
                self.symbols.count_operands(operands.len().saturating_sub(operation.operands.len()))?;
                let results = convert(self, Node::new(operation, self.operand_bindings(operation)))?;
                let (found, most) = (operation.results.len(), results.len());
                ensure!(found <= most, "expected at most {most} results, found {found}");
                let parts = results.iter().flat_map(|result| &result.parts).copied().collect_vec();
                self.check_attributes(operation, dialect, &parts)?;
                self.bindings.extend(operation.results.iter().map(|&(name, _)| name).zip(results));
                Ok(())
            }
        }
    }

    fn check_attributes(&self, operation: &Operation, dialect: &Dialect, results: &[ValueId]) -> Result<()> {
        // Results with no elements are made without a look at the attributes.
        let are_empty = !results.is_empty() && results.iter().all(|&result| self.ty(result).elements() == 0);
        if are_empty { Ok(()) } else { unread::check(operation, dialect) }
    }

    /// The operands have been checked by [`Self::bound_operands`].
    fn operand_bindings(&self, operation: &Operation) -> Vec<Binding> {
        operation.operands.iter().map(|&name| self.binding(name).clone()).collect()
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
            let mut bound = Vec::new();
            for (part, &value) in parts.iter().zip(own) {
                let actual = self.ty(value);
                if !part.admits(actual) {
                    let aspect = if part.dtype()? == actual.dtype { "shape" } else { "element type" };
                    refuse!("{role} {index} has the wrong {aspect}: expected {actual}, found {part}");
                }
                bound.push(self.as_declared(value, part)?);
            }
            self.bindings.insert(*name, Binding { ty: ty.clone(), parts: bound });
        }
        Ok(())
    }

    /// A size that varies must equal any number that is declared for it.
    pub fn as_declared(&mut self, value: ValueId, declared: &Type) -> Result<ValueId> {
        if !self.ty(value).varies() {
            return Ok(value);
        }
        let shape = declared.refine(&self.ty(value).shape);
        self.conform(value, shape)
    }
}
