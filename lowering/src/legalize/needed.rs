//! Which values of a graph a result, a variable or a condition depends on.
//!
//! One operator may become thousands of operations, so it pays to know this before any is made. Nor does a later pass
//! drop what a loop carries or a branch yields.

use cranelift_entity::{EntitySet, SecondaryMap};
use tosa_aot_ir::graph::{Function, Node, Op, Region, ValueId};

/// Where a value comes from.
#[derive(Clone, Copy)]
enum Source<'a> {
    /// Any of the node's outputs, which are made together.
    Inputs(&'a Node),
    Same(ValueId),
    Either(ValueId, ValueId),
}

/// A value that a loop carries is needed if its argument of the body is.
pub(super) fn needed_values(function: &Function) -> EntitySet<ValueId> {
    let (mut sources, mut pending) = (SecondaryMap::new(), function.body.results.clone());
    trace(&function.body, &mut sources, &mut pending);
    let mut needed = EntitySet::new();
    while let Some(value) = pending.pop() {
        match sources[value].filter(|_| !needed.contains(value)) {
            Some(Source::Inputs(node)) => {
                needed.extend(node.outputs.iter().copied());
                pending.extend(&node.inputs);
            }
            Some(Source::Same(other)) => pending.push(other),
            Some(Source::Either(first, second)) => pending.extend([first, second]),
            None => {}
        }
        needed.insert(value);
    }
    needed
}

/// Notes the source of each value, and adds to `roots` those that are needed whatever reads them.
fn trace<'a>(region: &'a Region, sources: &mut SecondaryMap<ValueId, Option<Source<'a>>>, roots: &mut Vec<ValueId>) {
    for node in &region.nodes {
        match &node.op {
            Op::CondIf { then_region, else_region } => {
                roots.push(node.inputs[0]);
                for (port, &output) in node.outputs.iter().enumerate() {
                    sources[output] = Some(Source::Either(then_region.results[port], else_region.results[port]));
                }
                for (&argument, &input) in node.op.regions().flat_map(|own| own.arguments.iter().zip(&node.inputs[1..]))
                {
                    sources[argument] = Some(Source::Same(input));
                }
            }
            Op::WhileLoop { condition, body } => {
                roots.push(condition.results[0]);
                for (port, &carried) in body.arguments.iter().enumerate() {
                    sources[carried] = Some(Source::Either(node.inputs[port], body.results[port]));
                    sources[condition.arguments[port]] = Some(Source::Same(carried));
                    sources[node.outputs[port]] = Some(Source::Same(carried));
                }
            }
            op if op.has_effect() => roots.extend(&node.inputs),
            _ => node.outputs.iter().for_each(|&output| sources[output] = Some(Source::Inputs(node))),
        }
        node.op.regions().for_each(|inner| trace(inner, sources, roots));
    }
}
