//! Finds a gather of rows whose indices are worth reading early, to fetch those rows meanwhile. A core's own prefetcher
//! cannot know where they lie. A scatter that adds to its rows gathers them too.

use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::{DimId, Values};
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId};
use tosa_aot_machine::Target;

use super::plan::{LINE_BYTES, LookAhead, Plan};
use crate::nest::{Extents, Leaf, Nest, ReferenceId};

const AHEAD_BYTES: i64 = 2048;
/// The last iterations of a loop have none ahead of them, so it must be this many times as long as the lead.
const FEWEST_LEADS: i64 = 4;

/// A reference to whole lines of a table that the second-level cache will not keep.
#[derive(Clone, Copy)]
pub struct FarRows {
    reference: ReferenceId,
    displacement: NodeId,
}

impl FarRows {
    /// For a nest whose vectors lie along `vector`.
    pub fn of(nest: &Nest, vector: DimId, values: &Values, target: &Target) -> Option<Self> {
        let mut gathers = nest.body.iter().filter_map(|(_, node)| match *node {
            Node::Gather(Leaf::Load(reference), displacement) => Some(Self { reference, displacement }),
            _ => None,
        });
        gathers.find(|&Self { reference, displacement }| {
            let own = &nest.references[reference];
            // Places that are known while compiling mostly follow each other, as those of a resize do.
            let is_input = |node: &Node<Leaf>| {
                matches!(*node, Node::Leaf(Leaf::Load(load)) if !values[nest.references[load].base].is_constant())
            };
            values[own.base].bytes() > target.l2_bytes / 2
                && own.stride(vector) == 1
                && own.element_bytes * nest.dims[vector].extent >= LINE_BYTES
                && !nest.may_change_along([displacement], vector)
                && nest.body.needed_by([displacement]).any(|(_, node)| is_input(node))
                && nest.body.needed_by([displacement]).all(|(_, node)| is_harmless(nest, node))
        })
    }

    /// Along the innermost loop that comes to other rows and is long enough.
    pub fn look_ahead(self, nest: &Nest, plan: &Plan, extents: &Extents) -> Option<LookAhead> {
        let Self { reference, displacement } = self;
        let mut bytes = nest.references[reference].element_bytes;
        plan.order.iter().rev().find_map(|&dim| {
            let (moves, inner_bytes) = (nest.may_change_along([displacement], dim), bytes);
            bytes *= if moves || nest.references[reference].uses(dim) { extents[dim] } else { 1 };
            let iterations = ceil_div(AHEAD_BYTES, inner_bytes * plan.unroll[dim]);
            let is_plain = !nest.has_varying_loop(dim) && plan.interleaved != Some(dim);
            let is_long = extents[dim] >= FEWEST_LEADS * iterations * plan.unroll[dim];
            (moves && is_plain && is_long).then_some(LookAhead { reference, displacement, dim, iterations })
        })
    }
}

/// Whether a node may be computed without the checks that come before it.
fn is_harmless(nest: &Nest, node: &Node<Leaf>) -> bool {
    match *node {
        Node::Gather(..) => false,
        Node::Binary(BinaryOp::Div | BinaryOp::Rem, _, by) => {
            nest.body.as_const(by).is_some_and(|by| by.to_f64() > 0.0)
        }
        _ => true,
    }
}
