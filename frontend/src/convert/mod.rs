//! From the tree to the graph: each public function, with its calls inlined and its shapes inferred.

mod bind;
mod branch;
mod cut;
mod dialect;
mod function;
mod interface;
mod node;
mod operation;
mod operators;
mod ports;
mod sizes;
mod state;
mod symbols;
mod unread;

use cranelift_entity::EntitySet;
pub use cut::cut;
pub use dialect::{Convert, Declaration, Dialect, Dialects};
pub use function::{Binding, FunctionContext};
use interface::Interface;
use itertools::Itertools;
pub use node::Node;
pub use operation::OpContext;
pub use operators::SupportedOperator;
use ports::DeclaredPort;
pub use ports::{DEFAULT_SHAPE, DIMENSION_NAMES, LOCATION_NAME, PORT_NAME};
use sizes::OutputBounds;
use state::Ties;
use symbols::Symbols;
use tosa_aot_ir::graph::{Function, Module, Op, Region, ValueId};
use tosa_aot_ir::{Diagnostic, Location, Port, Signature, Tensor, ensure};

use crate::build::OpenSize;
use crate::error::{Result, blame, refuse};
use crate::options::{InputType, Options};
use crate::text::Grammar;
use crate::tree::{File, Language, Operation};
use crate::unsupported;

pub fn convert(file: &File, dialects: Dialects, options: &Options) -> Result<Module, Vec<Diagnostic>> {
    let mut operations = Vec::new();
    for operation in &file.operations {
        operation.walk(&mut |inner| operations.push(inner));
    }
    check_supported(&operations, dialects)?;
    if let Some(input_type) = options.input_type {
        check_input_type(&operations, dialects, input_type).map_err(|error| vec![error])?;
    }
    module(file, dialects, options).map_err(|error| vec![error])
}

/// Refuses all the operations that cannot be converted, at once.
fn check_supported(operations: &[&Operation], dialects: Dialects) -> Result<(), Vec<Diagnostic>> {
    let mut uses = Vec::new();
    for Operation { name, attributes, location, .. } in operations {
        if dialects.supporting(name).is_none() {
            uses.push((name.clone(), *location));
        } else if let Some(name) = dialects.external_name(name, &|key| attributes.get(key).ok()) {
            uses.push((name, *location));
        }
    }
    unsupported::refuse(&uses)
}

fn check_input_type(operations: &[&Operation], dialects: Dialects, only: InputType) -> Result<()> {
    for Operation { name, location, .. } in operations {
        let input_type = dialects.supporting(name).and_then(|dialect| dialect.input_type);
        if input_type.is_some_and(|input_type| input_type != only) {
            let message = format!("{name} is not of the input type `{}`", only.name());
            return Err(Diagnostic::new(*location, message).with_remedy("leave out --input-type"));
        }
    }
    Ok(())
}

/// A public function, and what converting it has shown so far.
struct Plan<'a> {
    operation: &'a Operation,
    inputs: Vec<Port>,
    /// For each input that the file declares, what is bound to it. The others are `inputs`.
    constants: &'a [Option<Tensor>],
    outputs: &'a [DeclaredPort],
    /// For each input.
    is_state: Vec<bool>,
    bounds: OutputBounds<'a>,
    ties: Ties,
}

/// Some sizes are only found by converting a function, which is then converted again with them.
fn module(file: &File, dialects: Dialects, options: &Options) -> Result<Module> {
    /// A model needs one, and one more each for its ties and its open sizes. Bounds may bring out more of either.
    const ROUNDS: usize = 8;
    let symbols = Symbols::new(file, dialects, options.strict)?;
    ensure!(!symbols.public.is_empty(), "the model has no function that is public");
    let in_function = |index: usize, error| match symbols.public[index] {
        // The file is of a format that has no `func.func`.
        Operation { location, .. } if *location == Location::default() => error,
        Operation { name, location, .. } => blame(error, name, *location),
    };
    let declared = |ports: &dyn Fn(&Operation) -> Result<Vec<DeclaredPort>>| -> Result<Vec<_>> {
        symbols.public.iter().enumerate().map(|(at, it)| ports(it).map_err(|error| in_function(at, error))).collect()
    };
    let inputs = declared(&|function| ports::declared_inputs(function, &symbols))?;
    let outputs = declared(&ports::declared_outputs)?;
    let Interface { inputs, outputs, constants } = Interface::new(&symbols.public, inputs, outputs, options)?;
    let pairs = state::pairs(&options.state, &inputs, &outputs)?;
    sizes::check_names(&options.dimensions, &inputs, &outputs)?;
    let plan = |(index, ports): (usize, Vec<Port>)| {
        let (mut is_state, mut is_kept) = (vec![false; ports.len()], vec![false; outputs[index].len()]);
        pairs.iter().filter_map(|pair| pair.inputs[index]).for_each(|input| is_state[input] = true);
        pairs.iter().filter_map(|pair| pair.outputs[index]).for_each(|output| is_kept[output] = true);
        let bounds = OutputBounds::new(&options.dimensions, &inputs[index], &outputs[index], is_kept);
        let (operation, outputs) = (symbols.public[index], &outputs[index][..]);
        Plan {
            operation,
            inputs: ports,
            constants: &constants[index],
            outputs,
            is_state,
            bounds,
            ties: Ties::default(),
        }
    };
    let mut plans = sizes::inputs(&inputs, options, in_function)?.into_iter().enumerate().map(plan).collect_vec();
    for _ in 0..ROUNDS {
        if let Some(mut module) = round(file, Symbols::new(file, dialects, options.strict)?, &mut plans)? {
            sizes::check_measured(&options.dimensions, plans.iter().map(|plan| &plan.bounds))?;
            state::keep(&mut module, &pairs)?;
            return Ok(module);
        }
    }
    refuse!("the sizes that depend on values do not settle: each bound brings out another")
}

/// `None` if a plan has changed.
fn round(file: &File, symbols: Symbols, plans: &mut [Plan]) -> Result<Option<Module>> {
    let (mut functions, mut has_changed) = (Vec::new(), false);
    for plan in plans {
        let name = plan.operation.attributes.get("sym_name")?;
        let converted = function(&symbols, plan, name, file.language);
        let (function, open) = converted.map_err(|error| blame(error, &format!("@{name}"), plan.operation.location))?;
        has_changed |= plan.ties.learn(&function, &symbols.variables.declared())
            || plan.bounds.learn(&open, &function.signature.outputs)?;
        functions.push(function);
    }
    let (variables, mut source_nodes) = (symbols.variables.finish(), file.source_nodes.clone());
    source_nodes.layers = symbols.layers.into_inner().into_iter().collect();
    Ok((!has_changed).then_some(Module { functions, variables, source_nodes }))
}

fn function(symbols: &Symbols, plan: &Plan, name: &str, language: Language) -> Result<(Function, Vec<OpenSize>)> {
    let inputs = plan.ties.apply(&plan.inputs, &plan.is_state, symbols.public.len() == 1);
    let arguments = inputs.iter().map(Port::value_type).collect_vec();
    let mut context = FunctionContext::new(symbols);
    let numbers = inputs.iter().flat_map(|port| &port.sizes).filter_map(|size| Some(size.as_symbol()?.number));
    context.measures.first_symbol = numbers.max().map_or(0, |last| last + 1);
    plan.bounds.prepare(&mut context.measures);
    let mut body = context.build_region(&arguments, |context, arguments| {
        let mut given = arguments.iter().copied();
        let value = |bound: &Option<Tensor>| match bound {
            Some(tensor) => context.constant(tensor.clone()),
            None => Ok(given.next().expect("an input that is not bound is an argument")),
        };
        let arguments: Vec<_> = plan.constants.iter().map(value).try_collect()?;
        let arguments = ports::split_inputs(context, plan.operation, &arguments)?;
        let results = context.call(name, &arguments)?;
        let results = ports::join_outputs(context, plan.outputs, &results)?;
        plan.bounds.apply(context, results)
    })?;
    // What MLIR says stays as it is written, for `--strict` to judge and `--emit tosa` to print.
    if language != Language::Mlir {
        context.tidy(&mut body)?;
    }
    remove_unused_constants(&mut body, &mut EntitySet::new());
    let outputs = ports::outputs(plan.outputs, context.types(&body.results))?;
    let (signature, open) = (Signature { name: name.to_owned(), inputs, outputs }, context.measures.open.clone());
    Ok((Function { signature, types: context.finish(), body }, open))
}

/// Drops the constants that became attributes, such as shapes.
fn remove_unused_constants(region: &mut Region, used: &mut EntitySet<ValueId>) {
    used.extend(region.results.iter().copied());
    for node in &mut region.nodes {
        used.extend(node.inputs.iter().copied());
        for inner in node.op.regions_mut() {
            remove_unused_constants(inner, used);
        }
    }
    region.nodes.retain(|node| !matches!(node.op, Op::Const(_)) || used.contains(node.outputs[0]));
}
