//! Writes out a loop of a few rounds over large tensors, so that its rounds fuse into one pass over them.
//!
//! JAX draws random bits so: five rounds of adds, shifts and xors, each of which would go through memory.

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;
use tosa_aot_ir::Tensor;
use tosa_aot_ir::graph::{Node, Op, Region, ValueId, interpret};

use super::GraphBuilder;
use super::formula::is_elementwise;
use crate::error::Result;

const MOST_ROUNDS: usize = 8;
const MOST_NODES: usize = 256;
/// Smaller tensors stay in cache from round to round.
const FEWEST_ELEMENTS: i64 = 4096;

impl GraphBuilder<'_> {
    /// The results of the loop, or `None` if it is to stay one.
    pub(super) fn unrolled(
        &mut self,
        initials: &[ValueId],
        condition: &Region,
        body: &Region,
    ) -> Result<Option<Vec<ValueId>>> {
        let fuses = |node: &Node| match node.op {
            Op::Const(_) | Op::Identity | Op::Reshape | Op::Slice { .. } | Op::Tile { .. } => true,
            ref op => is_elementwise(op),
        };
        let types = self.types(initials);
        let is_worthwhile = body.nodes.len() <= MOST_NODES
            && body.nodes.iter().all(fuses)
            && types.iter().any(|ty| ty.most_elements() >= FEWEST_ELEMENTS)
            && [&condition.arguments, &body.arguments, &body.results].iter().all(|own| self.types(own) == types);
        let Some(rounds) = is_worthwhile.then(|| self.count_rounds(initials, condition, body)).flatten() else {
            return Ok(None);
        };
        (0..rounds).try_fold(initials.to_vec(), |carried, _| self.emit_again(body, &carried)).map(Some)
    }

    /// If constants alone decide that, and they are few.
    fn count_rounds(&self, initials: &[ValueId], condition: &Region, body: &Region) -> Option<usize> {
        let mut carried = initials.iter().map(|&value| self.as_constant(value).cloned()).collect_vec();
        for rounds in 0..=MOST_ROUNDS {
            let known = self.evaluate_small(condition, &carried);
            // A node that is not evaluated here might have an effect, or fail.
            let mut outputs = condition.nodes.iter().map(|node| node.outputs.first());
            let ([goes_on], true) =
                (&condition.results[..], outputs.all(|own| own.is_some_and(|own| known.contains_key(own))))
            else {
                return None;
            };
            if known.get(goes_on).filter(|own| own.ty.elements() == 1)?.get(0).bits == 0 {
                return Some(rounds);
            }
            let known = self.evaluate_small(body, &carried);
            carried = body.results.iter().map(|result| known.get(result).cloned()).collect();
        }
        None
    }

    /// The small values of a region that follow from those of its arguments which are known.
    fn evaluate_small(&self, region: &Region, arguments: &[Option<Tensor>]) -> FxHashMap<ValueId, Tensor> {
        let given = izip!(&region.arguments, arguments).filter_map(|(&value, own)| Some((value, own.clone()?)));
        let mut known: FxHashMap<ValueId, Tensor> = given.collect();
        for node in region.nodes.iter().filter(|node| self.is_small(node) && !self.varies(node)) {
            let is_pure =
                node.op.regions().next().is_none() && !matches!(node.op, Op::VariableRead(_) | Op::VariableWrite(_));
            let input = |value: &ValueId| known.get(value).or(self.as_constant(*value)).cloned();
            let inputs = node.inputs.iter().map(input).collect::<Option<Vec<_>>>().filter(|_| is_pure);
            let results =
                inputs.and_then(|inputs| interpret::evaluate(&node.op, &inputs, &self.fixed_results(node)?).ok());
            known.extend(node.outputs.iter().copied().zip(results.into_iter().flatten()));
        }
        known
    }

    /// Emits the nodes of a region that holds no other, on these arguments.
    fn emit_again(&mut self, region: &Region, arguments: &[ValueId]) -> Result<Vec<ValueId>> {
        let mut copies: FxHashMap<ValueId, ValueId> = izip!(region.arguments.clone(), arguments.to_vec()).collect();
        let copies_of = |values: &[ValueId], copies: &FxHashMap<_, _>| {
            values.iter().map(|value| *copies.get(value).unwrap_or(value)).collect_vec()
        };
        let of_loop = self.origin.location;
        for node in &region.nodes {
            self.origin.location = node.location;
            let outputs =
                self.emit_many(node.op.clone(), &copies_of(&node.inputs, &copies), self.types(&node.outputs))?;
            copies.extend(node.outputs.iter().copied().zip(outputs));
        }
        self.origin.location = of_loop;
        Ok(copies_of(&region.results, &copies))
    }
}
