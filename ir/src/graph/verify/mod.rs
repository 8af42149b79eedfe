//! Checks a graph: that values are defined before use, and that each operator has the number of inputs, the
//! element types and the shapes that it needs. What passes cannot reach outside a tensor.
//!
//! Any element type with a meaning is allowed, as are empty tensors. [`profile`](super::profile) is stricter.
//!
//! What an operator needs of sizes that vary may hold for only some of their values. That is no fault, but a
//! [`Requirement`], which the compiled model checks.

mod element;
mod shape;
mod window;

use cranelift_entity::{EntitySet, PrimaryMap};
use itertools::Itertools;
pub use shape::result_shape;

use super::{Function, Module, Node, Op, Region, ValueId, Variable, VariableId};
use crate::size::{Requirement, Requirements};
use crate::{DType, Diagnostic, Location, ValueType};

pub const MAX_RANK: usize = 32;
pub const MAX_ELEMENTS: i64 = 1 << 40;
/// See [`Size::complexity`](crate::Size::complexity).
pub const MAX_SIZE_COMPLEXITY: u64 = 256;
/// Of an axis that is resized or transformed: the compiler makes a table with an entry for each position.
const MAX_TABULATED: i64 = 1 << 22;

type Checked<T = ()> = Result<T, String>;
type Types = PrimaryMap<ValueId, ValueType>;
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
pub fn verify_type(ty: &ValueType) -> Checked {
    ensure!(ty.rank() <= MAX_RANK, "a rank of {} is over the limit of {MAX_RANK}", ty.rank());
    ensure!(ty.shape.iter().all(|extent| extent.most() >= 0), "{ty} has a negative dimension");
    // The number of elements is a product of sums, which has a term for each choice among theirs.
    let terms = ty.shape.iter().map(|extent| extent.terms().len() as u64 + u64::from(extent.constant() != 0));
    let complexities = ty.shape.iter().map(|extent| extent.complexity());
    ensure!(
        complexities.chain([terms.fold(1, |product, terms| terms.max(1).saturating_mul(product))]).max()
            <= Some(MAX_SIZE_COMPLEXITY),
        "the formula of a size is longer than the limit of {MAX_SIZE_COMPLEXITY} terms"
    );
    let elements = ty.shape.iter().fold(1i64, |product, extent| product.saturating_mul(extent.most().max(1)));
    ensure!(elements <= MAX_ELEMENTS, "{ty} is too large: the limit is 2^{} elements", MAX_ELEMENTS.ilog2());
    Ok(())
}

fn tabulated(what: &str, height: i64, width: i64) -> Checked {
    let longest = height.max(width);
    ensure!(longest <= MAX_TABULATED, "{what} has a side of {longest}, which is over the limit of {MAX_TABULATED}");
    Ok(())
}

/// Checks one operator, but not those inside its regions. Returns what it asks of the sizes that vary.
pub fn verify_node(node: &Node, types: &Types, variables: &Variables) -> Checked<Vec<Requirement>> {
    let mut needs = Requirements::default();
    check_node(node, types, variables, &mut needs)?;
    Ok(needs.0)
}

fn check_node(node: &Node, types: &Types, variables: &Variables, needs: &mut Requirements) -> Checked {
    let types_of = |values: &[ValueId]| values.iter().map(|&value| &types[value]).collect_vec();
    let (inputs, outputs) = (types_of(&node.inputs), types_of(&node.outputs));
    outputs.iter().try_for_each(|ty| verify_type(ty))?;
    outputs.iter().flat_map(|ty| &ty.shape).for_each(|&extent| _ = needs.at_most(0, extent));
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
            same("the result", &[&(&variables[id].ty).into()], &outputs)
        }
        &Op::VariableWrite(id) => {
            agree("the operand", &[&(&variables[id].ty).into()], &inputs, needs)?;
            same("the results", &[], &outputs)
        }
        Op::Extended(_, op) => {
            let expected = op.result_types(&inputs, needs)?;
            agree("the results", &expected.iter().collect_vec(), &outputs, needs)
        }
        op => {
            let count = if matches!(op, Op::Fft2d { .. } | Op::Rfft2d { .. }) { 2 } else { 1 };
            ensure!(outputs.len() == count, "expected {count} results, found {}", outputs.len());
            for output in outputs {
                shape::verify(op, &inputs, output, needs)?;
                element::verify(op, &inputs, output)?;
            }
            Ok(())
        }
    }
}

fn condition(types: &[&ValueType]) -> Checked {
    let is_flag = matches!(types, [ty] if ty.dtype == DType::Bool && ty.elements() == 1);
    ensure!(is_flag, "expected a condition of one i1 element, found ({})", types.iter().format(", "));
    Ok(())
}

/// As [`same`], but sizes that vary need only be equal in a call.
fn agree(what: &str, expected: &[&ValueType], found: &[&ValueType], needs: &mut Requirements) -> Checked {
    let suits =
        |(a, b): (&&ValueType, &&ValueType)| a.dtype == b.dtype && needs.agree_all(&a.shape, &b.shape).is_some();
    if expected.len() == found.len() && expected.iter().zip(found).all(suits) {
        Ok(())
    } else {
        same(what, expected, found)
    }
}

fn same(what: &str, expected: &[&ValueType], found: &[&ValueType]) -> Checked {
    let list = |types: &[&ValueType]| types.iter().join(", ");
    ensure!(expected == found, "wrong types for {what}: expected ({}), found ({})", list(expected), list(found));
    Ok(())
}
