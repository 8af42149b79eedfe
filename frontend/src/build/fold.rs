//! Works out shape arithmetic while a function is built, since later types depend on it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{Extended, Node, Op, ValueId, interpret};
use tosa_aot_ir::{Tensor, TensorType};

use super::GraphBuilder;
use super::formula::is_elementwise;
use crate::limits;

/// Enough for the padding of a tensor of the greatest rank.
pub(super) const MOST_ELEMENTS: i64 = 64;

/// The values that depend on constants alone, but are too large to compute unless a shape needs them.
#[derive(Default)]
pub(super) struct Deferred {
    producers: FxHashMap<ValueId, Rc<Node>>,
    evaluated: RefCell<FxHashMap<ValueId, Tensor>>,
    steps: Cell<i64>,
}

impl GraphBuilder<'_> {
    /// Whether a value depends on no input, no variable and no size that varies.
    pub fn is_fixed(&self, value: ValueId) -> bool {
        self.as_constant(value).is_some() || self.deferred.producers.contains_key(&value)
    }

    /// The constant that a value is, in this shape or in another.
    pub fn reshaped_constant(&self, mut value: ValueId) -> Option<&Tensor> {
        while let Some(node) = self.deferred.producers.get(&value).filter(|node| matches!(node.op, Op::Reshape)) {
            value = node.inputs[0];
        }
        self.as_constant(value)
    }

    /// The contents of a value that is fixed, unless they take too long to compute.
    pub fn known(&self, value: ValueId) -> Option<Tensor> {
        let Deferred { producers, evaluated, steps } = &self.deferred;
        let at_hand = |value| self.as_constant(value).cloned().or_else(|| evaluated.borrow().get(&value).cloned());
        let mut pending = vec![value];
        while let Some(&next) = pending.last() {
            if at_hand(next).is_some() {
                pending.pop();
                continue;
            }
            let node = producers.get(&next)?;
            let Some(inputs) = node.inputs.iter().map(|&input| at_hand(input)).collect::<Option<Vec<_>>>() else {
                pending.extend(&node.inputs);
                continue;
            };
            let total = steps.get().saturating_add(self.steps_of(node));
            steps.set(Some(total).filter(|&total| total <= limits::EVALUATED_ELEMENTS)?);
            let results = interpret::evaluate(&node.op, &inputs, &self.fixed_results(node)?).ok()?;
            evaluated.borrow_mut().extend(node.outputs.iter().copied().zip(results));
        }
        at_hand(value)
    }

    /// Notes a node that [`Self::known`] could evaluate.
    pub(super) fn defer(&mut self, node: &Node) {
        let is_pure = !matches!(node.op, Op::VariableRead(_)) && node.op.regions().next().is_none();
        let is_open = node.outputs.first().is_some_and(|&output| self.as_constant(output).is_none());
        if is_pure && is_open && node.inputs.iter().all(|&input| self.is_fixed(input)) && !self.varies(node) {
            let node = Rc::new(node.clone());
            self.deferred.producers.extend(node.outputs.iter().map(|&output| (output, node.clone())));
        }
    }

    /// A bound on the work of the interpreter.
    fn steps_of(&self, node: &Node) -> i64 {
        let largest =
            |values: &[ValueId]| values.iter().map(|&value| self.ty(value).most_elements()).max().unwrap_or(0);
        let (read, written) = (largest(&node.inputs), largest(&node.outputs));
        match &node.op {
            Op::AvgPool2d { pool, .. } | Op::MaxPool2d { pool, .. } => {
                written.saturating_mul(pool.kernel.iter().product())
            }
            Op::Extended(_, Extended::Reduce { window, .. }) => {
                window.iter().fold(written, |steps, window| steps.saturating_mul(window.size.most()))
            }
            Op::MatMul { .. } | Op::Fft2d { .. } | Op::Rfft2d { .. } | Op::Extended(_, Extended::Sort { .. }) => {
                read.saturating_mul(written)
            }
            op if op.convolution().is_some() => read.saturating_mul(written),
            Op::Gather | Op::Slice { .. } | Op::Extended(_, Extended::Gather { .. }) => written,
            _ => read.max(written),
        }
    }

    /// The one result of a node, if it is a constant or a cheap function of constants.
    pub(super) fn fold(&self, node: &Node) -> Option<Tensor> {
        if let Op::Const(tensor) = &node.op {
            return Some(tensor.clone());
        }
        // The cost of a pool or a loop does not follow from the sizes of its tensors.
        let is_excluded = matches!(node.op, Op::AvgPool2d { .. } | Op::MaxPool2d { .. } | Op::VariableRead(_))
            || node.op.regions().next().is_some();
        let has_constants = node.inputs.iter().all(|&input| self.as_constant(input).is_some());
        if is_excluded || !has_constants || !self.is_small(node) || self.varies(node) {
            return None;
        }
        let inputs: Vec<_> =
            node.inputs.iter().map(|&input| self.as_constant(input).cloned()).collect::<Option<_>>()?;
        interpret::evaluate(&node.op, &inputs, &self.fixed_results(node)?).ok()?.pop()
    }

    /// Notes a result that is a splat because the inputs are, where a shape varies and so nothing can be evaluated.
    pub(super) fn follow_splats(&mut self, node: &Node) {
        let [output] = node.outputs[..] else { return };
        if !self.has_varying_shape(node) {
            return;
        }
        let splats: Option<Vec<_>> = node.inputs.iter().map(|&input| self.as_splat(input)).collect();
        let element = splats.and_then(|splats| match &node.op {
            Op::Reshape | Op::Reverse { .. } | Op::Slice { .. } | Op::Tile { .. } | Op::Transpose { .. } => {
                Some(splats[0])
            }
            op if is_elementwise(op) && !matches!(op, Op::Table) && op.sizes().is_empty() => {
                let inputs: Vec<_> = splats.into_iter().map(|splat| Tensor::splat([1], splat)).collect();
                Some(interpret::evaluate(op, &inputs, &[TensorType::new(self.dtype(output), [1])]).ok()?[0].get(0))
            }
            _ => None,
        });
        match self.ty(output).as_fixed() {
            Some(ty) => self.constants[output] = element.map(|element| Tensor::splat(ty.shape, element)),
            None => self.splats.extend(element.map(|element| (output, element))),
        }
    }

    /// Whether each of its tensors has a fixed shape, and few elements.
    pub(super) fn is_small(&self, node: &Node) -> bool {
        !self.has_varying_shape(node)
            && node.inputs.iter().chain(&node.outputs).all(|&value| self.ty(value).most_elements() <= MOST_ELEMENTS)
    }

    /// Whether a type or an attribute has a size that varies.
    pub(super) fn varies(&self, node: &Node) -> bool {
        self.has_varying_shape(node) || node.op.sizes().iter().any(|size| size.varies())
    }

    fn has_varying_shape(&self, node: &Node) -> bool {
        node.inputs.iter().chain(&node.outputs).any(|&value| self.ty(value).varies())
    }

    pub(super) fn fixed_results(&self, node: &Node) -> Option<Vec<TensorType>> {
        node.outputs.iter().map(|&output| self.ty(output).as_fixed()).collect()
    }
}
