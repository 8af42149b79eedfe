//! What a dialect converts its operations with.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{self, Node, Op, Region, ValueId, VariableId};
use tosa_aot_ir::{DType, Location, Scalar, Tensor, TensorType, ensure};

use super::Symbols;
use crate::error::{Result, blame, refusal, refuse};
use crate::tree::{Block, Operation, Value};
use crate::{dialect, limits};

/// Builds one function of the graph. Every operator is verified as it is emitted.
pub struct Context<'a> {
    symbols: &'a Symbols<'a>,
    pub(super) types: PrimaryMap<ValueId, TensorType>,
    constants: SecondaryMap<ValueId, Option<Tensor>>,
    bindings: FxHashMap<Value, ValueId>,
    /// Those of the region being built.
    nodes: Vec<Node>,
    location: Location,
    callers: Vec<&'a str>,
    depth: usize,
    /// Whether the region being built is to become a scalar formula, which TOSA operators cannot.
    pub keeps_formulas: bool,
}

impl<'a> Context<'a> {
    pub(super) fn new(symbols: &'a Symbols<'a>) -> Self {
        Self {
            symbols,
            types: PrimaryMap::new(),
            constants: SecondaryMap::new(),
            bindings: FxHashMap::default(),
            nodes: Vec::new(),
            location: Location::default(),
            callers: Vec::new(),
            depth: 0,
            keeps_formulas: false,
        }
    }

    pub fn ty(&self, value: ValueId) -> &TensorType {
        &self.types[value]
    }

    /// The contents of a constant, or of a few integers computed from constants, as shapes are.
    pub fn known(&self, value: ValueId) -> Option<&Tensor> {
        self.constants[value].as_ref()
    }

    /// Whether what TOSA allowed only before 1.0 is to be refused.
    pub fn is_tosa_1(&self) -> bool {
        self.symbols.is_tosa_1
    }

    pub fn is_strict(&self) -> bool {
        self.symbols.is_strict
    }

    pub fn variable(&self, name: &str) -> Result<(VariableId, &TensorType)> {
        let Some(&id) = self.symbols.variable_names.get(name) else { refuse!("no variable is named `{name}`") };
        Ok((id, &self.symbols.variables[id].ty))
    }

    /// Emits an operator with any number of results.
    pub fn emit_many(&mut self, op: Op, inputs: &[ValueId], results: Vec<TensorType>) -> Result<Vec<ValueId>> {
        self.symbols.count_operator()?;
        let outputs: Vec<_> = results.into_iter().map(|ty| self.types.push(ty)).collect();
        let node = Node { op, inputs: inputs.to_vec(), outputs: outputs.clone(), location: self.location };
        graph::verify_node(&node, &self.types, &self.symbols.variables)?;
        if let [output] = outputs[..] {
            self.constants[output] = super::fold::evaluate(&node, self);
        }
        self.nodes.push(node);
        Ok(outputs)
    }

    pub fn emit(&mut self, op: Op, inputs: &[ValueId], result: TensorType) -> Result<ValueId> {
        Ok(self.emit_many(op, inputs, vec![result])?[0])
    }

    /// Emits a TOSA operator whose result's shape follows from its inputs: any with one result but reshape and slice.
    pub fn infer(&mut self, op: Op, inputs: &[ValueId], dtype: DType) -> Result<ValueId> {
        let shape = self.result_shape(&op, inputs)?;
        self.emit(op, inputs, TensorType::new(dtype, shape))
    }

    pub fn result_shape(&self, op: &Op, inputs: &[ValueId]) -> Result<Vec<i64>> {
        let types: Vec<_> = inputs.iter().map(|&input| self.ty(input)).collect();
        graph::result_shape(op, &types).map_err(refusal)
    }

    pub fn constant(&mut self, tensor: Tensor) -> Result<ValueId> {
        let ty = tensor.ty.clone();
        self.emit(Op::Const(tensor), &[], ty)
    }

    pub fn splat(&mut self, shape: impl Into<Vec<i64>>, value: Scalar) -> Result<ValueId> {
        let ty = TensorType::new(value.dtype, shape);
        graph::verify_type(&ty)?;
        self.constant(Tensor::splat(ty.shape, value))
    }

    /// Emits nothing if the value has that shape.
    pub fn reshape(&mut self, value: ValueId, shape: impl Into<Vec<i64>>) -> Result<ValueId> {
        let ty = TensorType::new(self.ty(value).dtype, shape);
        if ty == *self.ty(value) { Ok(value) } else { self.emit(Op::Reshape, &[value], ty) }
    }

    /// Emits nothing if the value has that element type.
    pub fn cast(&mut self, value: ValueId, dtype: DType) -> Result<ValueId> {
        if dtype == self.ty(value).dtype { Ok(value) } else { self.infer(Op::Cast, &[value], dtype) }
    }

    /// Collects what `build` emits as a region. It is given the region's arguments, and returns its results.
    pub fn build_region(
        &mut self,
        arguments: &[TensorType],
        build: impl FnOnce(&mut Self, &[ValueId]) -> Result<Vec<ValueId>>,
    ) -> Result<Region> {
        let arguments: Vec<_> = arguments.iter().map(|ty| self.types.push(ty.clone())).collect();
        let outer = std::mem::take(&mut self.nodes);
        let results = build(self, &arguments);
        let nodes = std::mem::replace(&mut self.nodes, outer);
        Ok(Region { arguments, nodes, results: results? })
    }

    /// Converts a block to a region whose arguments have the given types.
    pub fn region(&mut self, block: &Block, arguments: &[TensorType]) -> Result<Region> {
        self.build_region(arguments, |context, arguments| context.inline(block, arguments))
    }

    /// The name and the body of a function of the module.
    pub fn function(&self, name: &str) -> Result<(&'a str, &'a Block)> {
        let Some((&name, function)) = self.symbols.functions.get_key_value(name) else {
            refuse!("no function is named `{name}`")
        };
        let body = function.regions.first().filter(|body| !body.operations.is_empty());
        let Some(body) = body else { refuse!("the function `{name}` has no body") };
        Ok((name, body))
    }

    /// Inlines a function of the module.
    pub fn call(&mut self, name: &str, arguments: &[ValueId]) -> Result<Vec<ValueId>> {
        let (name, body) = self.function(name)?;
        ensure!(!self.callers.contains(&name), "`{name}` is recursive, so it cannot be inlined");
        self.callers.push(name);
        let results = self.inline(body, arguments);
        self.callers.pop();
        results
    }

    /// Converts a block in place, and returns the operands of its terminator.
    pub fn inline(&mut self, block: &Block, arguments: &[ValueId]) -> Result<Vec<ValueId>> {
        ensure!(self.depth < limits::NESTING, "{}", limits::too_deep("regions and calls"));
        let body = block.operations.split_last().filter(|(last, _)| dialect::is_terminator(&last.name));
        let Some((terminator, operations)) = body else { refuse!("a region must end with a return or a yield") };
        self.bind("argument", &block.arguments, arguments)?;
        let outer = self.location;
        self.depth += 1;
        let converted = operations.iter().enumerate().try_for_each(|(index, operation)| {
            self.location = operation.location;
            self.convert(operation).map_err(|error| match operation.location.line {
                // A binary file has no lines to point at.
                0 => blame(error, &format!("{} (operation {index})", operation.name), operation.location),
                _ => blame(error, &operation.name, operation.location),
            })
        });
        self.depth -= 1;
        self.location = outer;
        converted?;
        self.operands(terminator).map_err(|error| blame(error, &terminator.name, terminator.location))
    }

    fn convert(&mut self, operation: &Operation) -> Result<()> {
        self.symbols.count_operation(operation)?;
        let dialect = dialect::supporting(&operation.name).filter(|_| !dialect::is_terminator(&operation.name));
        let Some(dialect) = dialect else { refuse!("this operation cannot stand here") };
        let operands = self.operands(operation)?;
        let results = (dialect.convert)(self, operation, &operands)?;
        self.bind("result", &operation.results, &results)
    }

    fn operands(&self, operation: &Operation) -> Result<Vec<ValueId>> {
        let bound = |(index, operand)| match self.bindings.get(operand) {
            Some(&value) => Ok(value),
            None => refuse!("operand {index} is used before it is defined"),
        };
        operation.operands.iter().enumerate().map(bound).collect()
    }

    fn bind(&mut self, role: &str, declared: &[(Value, crate::tree::Type)], values: &[ValueId]) -> Result<()> {
        ensure!(declared.len() == values.len(), "expected {} {role}s, found {}", values.len(), declared.len());
        for (index, ((name, ty), &value)) in declared.iter().zip(values).enumerate() {
            let actual = self.ty(value);
            let aspect = if ty.dtype()? == actual.dtype { "shape" } else { "element type" };
            ensure!(ty.admits(actual), "{role} {index} has the wrong {aspect}: expected {actual}, found {ty}");
            self.bindings.insert(*name, value);
        }
        Ok(())
    }
}
