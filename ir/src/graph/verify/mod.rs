//! Checks a graph: that values are defined before use, and that each operator has the number of inputs, the
//! element types and the shapes that it needs. What passes cannot reach outside a tensor.
//!
//! Any element type with a meaning is allowed, as are empty tensors. [`profile`](super::profile) is stricter.

mod element;
mod shape;
mod window;

use cranelift_entity::{EntitySet, PrimaryMap};
use itertools::Itertools;
pub use shape::result_shape;

use super::{Function, Module, Node, Op, Region, ValueId, Variable, VariableId};
use crate::{DType, Diagnostic, Location, TensorType};

pub const MAX_RANK: usize = 32;
pub const MAX_ELEMENTS: i64 = 1 << 40;
/// Of an axis that is resized or transformed: the compiler makes a table with an entry for each position.
const MAX_TABULATED: i64 = 1 << 22;

type Checked<T = ()> = Result<T, String>;
type Types = PrimaryMap<ValueId, TensorType>;
type Variables = PrimaryMap<VariableId, Variable>;

pub fn verify(module: &Module) -> Result<(), Diagnostic> {
    for function in &module.functions {
        verify_region(&function.body, function, &module.variables, &mut EntitySet::new())?;
    }
    Ok(())
}

fn verify_region(
    region: &Region,
    function: &Function,
    variables: &Variables,
    defined: &mut EntitySet<ValueId>,
) -> Result<(), Diagnostic> {
    defined.extend(region.arguments.iter().copied());
    for node in &region.nodes {
        node.op.regions().try_for_each(|inner| verify_region(inner, function, variables, defined))?;
        all_defined(&node.inputs, defined)
            .and_then(|()| verify_node(node, &function.types, variables))
            .map_err(|why| Diagnostic::new(node.location, format!("{}: {why}", node.op.name())))?;
        defined.extend(node.outputs.iter().copied());
    }
    all_defined(&region.results, defined).map_err(|why| Diagnostic::new(Location::default(), why))?;
    for &value in region.nodes.iter().flat_map(|node| &node.outputs).chain(&region.arguments) {
        defined.remove(value);
    }
    Ok(())
}

fn all_defined(values: &[ValueId], defined: &EntitySet<ValueId>) -> Checked {
    for &value in values {
        ensure!(defined.contains(value), "{value} is used where it is not defined");
    }
    Ok(())
}

/// Checks that a type is within the limits, which keep sizes and offsets from overflowing.
pub fn verify_type(ty: &TensorType) -> Checked {
    ensure!(ty.rank() <= MAX_RANK, "a rank of {} is over the limit of {MAX_RANK}", ty.rank());
    ensure!(ty.shape.iter().all(|&extent| extent >= 0), "{ty} has a negative dimension");
    let elements = ty.shape.iter().fold(1i64, |product, &extent| product.saturating_mul(extent.max(1)));
    ensure!(elements <= MAX_ELEMENTS, "{ty} is too large: the limit is 2^{} elements", MAX_ELEMENTS.ilog2());
    Ok(())
}

fn tabulated(what: &str, height: i64, width: i64) -> Checked {
    let longest = height.max(width);
    ensure!(longest <= MAX_TABULATED, "{what} has a side of {longest}, which is over the limit of {MAX_TABULATED}");
    Ok(())
}

/// Checks one operator, but not those inside its regions.
pub fn verify_node(node: &Node, types: &Types, variables: &Variables) -> Checked {
    let types_of = |values: &[ValueId]| values.iter().map(|&value| &types[value]).collect_vec();
    let (inputs, outputs) = (types_of(&node.inputs), types_of(&node.outputs));
    outputs.iter().try_for_each(|ty| verify_type(ty))?;
    match &node.op {
        Op::CondIf { then_region, else_region } => {
            ensure!(!inputs.is_empty(), "expected a condition, found no operand");
            condition(&inputs[..1])?;
            for (name, region) in [("then", then_region), ("else", else_region)] {
                same(&format!("the arguments of `{name}`"), &inputs[1..], &types_of(&region.arguments))?;
                same(&format!("the results of `{name}`"), &outputs, &types_of(&region.results))?;
            }
            Ok(())
        }
        Op::WhileLoop { condition: test, body } => {
            same("the arguments of the condition", &inputs, &types_of(&test.arguments))?;
            condition(&types_of(&test.results))?;
            same("the arguments of the body", &inputs, &types_of(&body.arguments))?;
            same("the results of the body", &inputs, &types_of(&body.results))?;
            same("the results", &inputs, &outputs)
        }
        &Op::VariableRead(id) => {
            same("the operands", &[], &inputs)?;
            same("the result", &[&variables[id].ty], &outputs)
        }
        &Op::VariableWrite(id) => {
            same("the operand", &[&variables[id].ty], &inputs)?;
            same("the results", &[], &outputs)
        }
        Op::Extended(_, op) => same("the results", &op.result_types(&inputs)?.iter().collect_vec(), &outputs),
        op => {
            let count = if matches!(op, Op::Fft2d { .. } | Op::Rfft2d { .. }) { 2 } else { 1 };
            ensure!(outputs.len() == count, "expected {count} results, found {}", outputs.len());
            for output in outputs {
                shape::verify(op, &inputs, output)?;
                element::verify(op, &inputs, output)?;
            }
            Ok(())
        }
    }
}

fn condition(types: &[&TensorType]) -> Checked {
    let is_flag = matches!(types, [ty] if ty.dtype == DType::Bool && ty.elements() == 1);
    ensure!(is_flag, "expected a condition of one i1 element, found ({})", types.iter().format(", "));
    Ok(())
}

fn same(what: &str, expected: &[&TensorType], found: &[&TensorType]) -> Checked {
    let list = |types: &[&TensorType]| types.iter().join(", ");
    ensure!(expected == found, "wrong types for {what}: expected ({}), found ({})", list(expected), list(found));
    Ok(())
}
