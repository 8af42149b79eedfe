//! The two cases of a nest whose reductions rarely run.

use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use tosa_aot_ir::linalg::{DimId, rewrite_body};
use tosa_aot_ir::scalar::{Body, Node, NodeId};

use super::{Leaf, Nest, Reference};

impl<Base> Nest<Base> {
    /// The `Bool` that holds where rare reductions are needed.
    pub fn rare_condition(&self) -> Option<NodeId> {
        let guard = |(id, node): (_, &Node<Leaf>)| {
            let [_, rare, _] = self.body.as_rare_choice(id)?;
            node.operands().next().filter(|_| matches!(self.body[rare], Node::Leaf(Leaf::Reduced(_))))
        };
        self.reduces_rarely.then(|| self.body.iter().find_map(guard))?
    }

    /// Whether that condition may change along a dimension.
    pub fn rare_condition_uses(&self, dim: DimId) -> bool {
        self.rare_condition().is_some_and(|condition| self.may_change_along([condition], dim))
    }

    /// The dimensions whose loops run in the usual case.
    pub fn usual_dims(&self) -> impl DoubleEndedIterator<Item = DimId> + '_ {
        self.dims.ids().filter(|&dim| !(self.reduces_rarely && self.dims[dim].is_reduction()))
    }

    /// Whether the usual case touches a reference.
    pub fn is_usual(&self, reference: &Reference<Base>) -> bool {
        !self.reduces_rarely || !self.dims.reductions().any(|dim| reference.uses(dim))
    }

    /// The nest where `condition` is known to hold, or known to fail. It keeps all dimensions and references.
    pub fn assuming(&self, condition: NodeId, holds: bool) -> Self
    where
        Base: Clone,
    {
        let mut case = self.clone();
        if !holds {
            case.accumulators = PrimaryMap::new();
        }
        let choose = |body: &mut Body<Leaf>, old: NodeId, node: Node<Leaf>, dtype| match (&self.body[old], &node) {
            (&Node::Select(own, ..), &Node::Select(_, if_true, if_false)) if own == condition => {
                if holds {
                    if_true
                } else {
                    if_false
                }
            }
            _ => body.add(node, dtype),
        };
        rewrite_body(Arc::make_mut(&mut case.body), &mut case.accumulators, &mut case.stores, choose);
        case
    }
}
