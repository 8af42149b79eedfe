//! Works out shape arithmetic while a function is built, since later types depend on it.

use tosa_aot_ir::Tensor;
use tosa_aot_ir::graph::{Node, Op, interpret};

use super::GraphBuilder;

/// Enough for the padding of a tensor of the greatest rank.
const MOST_ELEMENTS: i64 = 64;

impl GraphBuilder<'_> {
    /// The one result of a node, if it is a constant or a cheap function of constants.
    pub(super) fn fold(&self, node: &Node) -> Option<Tensor> {
        if let Op::Const(tensor) = &node.op {
            return Some(tensor.clone());
        }
        // The cost of a pool or a loop does not follow from the sizes of its tensors.
        let is_excluded = matches!(node.op, Op::AvgPool2d { .. } | Op::MaxPool2d { .. } | Op::VariableRead(_))
            || node.op.regions().next().is_some();
        let is_small = node.inputs.iter().chain(&node.outputs).all(|&value| self.ty(value).elements() <= MOST_ELEMENTS);
        if is_excluded || !is_small {
            return None;
        }
        let inputs: Vec<_> =
            node.inputs.iter().map(|&input| self.as_constant(input).cloned()).collect::<Option<_>>()?;
        interpret::evaluate(&node.op, &inputs, &self.types(&node.outputs)).ok()?.pop()
    }
}
