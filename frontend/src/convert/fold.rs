//! Works out shape arithmetic while a function is converted, since later types depend on it.

use tosa_aot_ir::Tensor;
use tosa_aot_ir::graph::{Node, Op, interpret};

use super::Context;

/// Enough for the padding of a tensor of the greatest rank.
const MOST_ELEMENTS: i64 = 64;

/// The one result of a node, if it is a constant or a cheap function of constants.
pub fn evaluate(node: &Node, context: &Context) -> Option<Tensor> {
    let is_small = |&value| context.ty(value).elements() <= MOST_ELEMENTS;
    match &node.op {
        Op::Const(tensor) => return Some(tensor.clone()),
        // Their cost does not follow from the sizes of their tensors.
        Op::AvgPool2d { .. } | Op::MaxPool2d { .. } | Op::VariableRead(_) => return None,
        op if op.regions().next().is_some() || !node.inputs.iter().chain(&node.outputs).all(is_small) => return None,
        _ => {}
    }
    let inputs: Vec<_> = node.inputs.iter().map(|&input| context.known(input).cloned()).collect::<Option<_>>()?;
    interpret::evaluate(&node.op, &inputs, &[context.ty(node.outputs[0]).clone()]).ok()?.pop()
}
