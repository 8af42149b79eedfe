//! From the tree to the graph: each public function, with its calls inlined and its shapes inferred.

mod context;
mod fold;
mod ports;

use std::cell::Cell;

pub use context::Context;
use cranelift_entity::{EntitySet, PrimaryMap};
use itertools::Itertools;
pub use ports::{InputShape, LOCATION_NAME};
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{Function, Module, Op, Region, ValueId, Variable, VariableId};
use tosa_aot_ir::{Diagnostic, Signature, Tensor, ensure};

use crate::error::{Result, blame, refuse};
use crate::tree::{Attribute, File, Operation};
use crate::{Options, builtin, dialect, limits, tosa, unsupported};

pub fn convert(file: &File, options: &Options) -> Result<Module, Vec<Diagnostic>> {
    check_operations(file, options)?;
    module(file, options).map_err(|error| vec![error])
}

/// Refuses all the operations that cannot be converted, at once.
fn check_operations(file: &File, options: &Options) -> Result<(), Vec<Diagnostic>> {
    let mut operations = Vec::new();
    file.operations.iter().for_each(|operation| operation.walk(&mut |inner| operations.push(inner)));
    let unknown = operations.iter().filter_map(|operation| {
        let name = match dialect::supporting(&operation.name) {
            None => operation.name.clone(),
            Some(_) => tosa::custom_name(&operation.name, |key| operation.attributes.get(key).ok())?,
        };
        Some((name, operation.location))
    });
    unsupported::refuse(unknown.collect_vec().iter().map(|(name, location)| (name.as_str(), *location)))?;

    let Some(only) = options.input_type.as_deref() else { return Ok(()) };
    let is_other = |operation: &&Operation| {
        dialect::supporting(&operation.name).and_then(|d| d.name).is_some_and(|name| name != only)
    };
    let refusal = |operation: &Operation| {
        Diagnostic::new(operation.location, format!("{} is not of the input type `{only}`", operation.name))
            .with_remedy("leave out --input-type")
    };
    operations.into_iter().find(is_other).map_or(Ok(()), |operation| Err(vec![refusal(operation)]))
}

fn module(file: &File, options: &Options) -> Result<Module> {
    let mut symbols =
        Symbols { is_tosa_1: file.is_tosa_1 || options.strict, is_strict: options.strict, ..Symbols::default() };
    symbols.declare(&file.operations)?;
    ensure!(!symbols.public.is_empty(), "the model has no function that is public");
    let inputs = ports::inputs(&symbols, &options.input_shapes)?;
    let function = |(&operation, inputs): (&&Operation, Vec<tosa_aot_ir::Port>)| {
        let name: &str = operation.attributes.get("sym_name")?;
        let mut context = Context::new(&symbols);
        let arguments = inputs.iter().map(|port| port.ty.clone()).collect_vec();
        let mut body = context.build_region(&arguments, |context, arguments| context.call(name, arguments))?;
        remove_unused_constants(&mut body, &mut EntitySet::new());
        let outputs = ports::outputs(operation, body.results.iter().map(|&result| context.ty(result)))?;
        Ok(Function { signature: Signature { name: name.to_owned(), inputs, outputs }, types: context.types, body })
    };
    let blamed = |pair: (&&Operation, _)| {
        let operation = *pair.0;
        let name = operation.attributes.get("sym_name").unwrap_or("");
        function(pair).map_err(|error| blame(error, &format!("@{name}"), operation.location))
    };
    let functions = symbols.public.iter().zip(inputs).map(blamed).collect::<Result<_>>()?;
    Ok(Module { functions, variables: symbols.variables })
}

/// What the functions of a module share.
#[derive(Default)]
struct Symbols<'a> {
    functions: FxHashMap<&'a str, &'a Operation>,
    public: Vec<&'a Operation>,
    variables: PrimaryMap<VariableId, Variable>,
    variable_names: FxHashMap<String, VariableId>,
    is_tosa_1: bool,
    is_strict: bool,
    converted: Cell<usize>,
    operands: Cell<usize>,
    emitted: Cell<usize>,
    filled_bytes: usize,
}

impl<'a> Symbols<'a> {
    fn declare(&mut self, operations: &'a [Operation]) -> Result<()> {
        let declare = |operation: &'a Operation| {
            self.declare_one(operation).map_err(|error| blame(error, &operation.name, operation.location))
        };
        operations.iter().try_for_each(declare)
    }

    fn declare_one(&mut self, operation: &'a Operation) -> Result<()> {
        match operation.name.as_str() {
            builtin::MODULE => {
                self.is_tosa_1 |= operation.attributes.has("tosa.fbs_version");
                operation.regions.iter().try_for_each(|block| self.declare(&block.operations))?;
            }
            builtin::FUNCTION => {
                let name = operation.attributes.get("sym_name")?;
                ensure!(self.functions.insert(name, operation).is_none(), "two functions are named `{name}`");
                if operation.attributes.optional("sym_visibility")?.unwrap_or("public") == "public" {
                    self.public.push(operation);
                }
            }
            tosa::VARIABLE => {
                let variable = tosa::variable(operation)?;
                self.count_filled(&variable)?;
                let name = variable.name.clone();
                ensure!(!self.variable_names.contains_key(&name), "two variables are named `{name}`");
                self.variable_names.insert(name, self.variables.push(variable));
            }
            crate::stablehlo::MESH => {}
            _ => refuse!("this must stand inside a function"),
        }
        Ok(())
    }

    /// Counts an operation of the file, each time that it is inlined.
    fn count_operation(&self, operation: &Operation) -> Result<()> {
        ensure!(add(&self.converted, 1) <= limits::OPERATORS, "{}", limits::too_many_operators());
        let entries = operation.attributes.iter().map(|(_, attribute)| match attribute {
            Attribute::List(items) => items.len(),
            _ => 0,
        });
        let own = operation.operands.len() + operation.results.len() + entries.sum::<usize>();
        ensure!(
            add(&self.operands, own) <= limits::OPERANDS,
            "the model has more operands, results and list entries than the limit of {}",
            limits::OPERANDS
        );
        Ok(())
    }

    /// Counts an operator of the graph. An upgrade makes a few from one operation.
    fn count_operator(&self) -> Result<()> {
        ensure!(add(&self.emitted, 1) <= 4 * limits::OPERATORS, "{}", limits::too_many_operators());
        Ok(())
    }

    fn count_filled(&mut self, variable: &Variable) -> Result<()> {
        if variable.initial.as_ref().and_then(Tensor::as_splat).is_some_and(|value| value.bits != 0) {
            self.filled_bytes += variable.ty.bytes();
        }
        ensure!(
            self.filled_bytes <= limits::FILLED_VARIABLE_BYTES,
            "the variables that start as a splat other than 0 are over the limit of {} MB",
            limits::FILLED_VARIABLE_BYTES >> 20
        );
        Ok(())
    }
}

/// The new total.
fn add(total: &Cell<usize>, count: usize) -> usize {
    total.update(|total| total + count);
    total.get()
}

/// Drops the constants that became attributes, such as shapes.
fn remove_unused_constants(region: &mut Region, used: &mut EntitySet<ValueId>) {
    used.extend(region.results.iter().copied());
    for node in &mut region.nodes {
        used.extend(node.inputs.iter().copied());
        node.op.regions_mut().for_each(|inner| remove_unused_constants(inner, used));
    }
    region.nodes.retain(|node| !matches!(node.op, Op::Const(_)) || used.contains(node.outputs[0]));
}
