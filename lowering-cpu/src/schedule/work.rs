//! Estimates the time of a vectorised nest from its instructions.

use cranelift_entity::EntityRef;
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId, UnaryOp};
use tosa_aot_machine::Target;

use super::ceil_div;
use crate::nest::{Leaf, Nest, Reference};

/// The longest stride that shuffles of whole vectors serve.
pub const LONGEST_SHUFFLED_STRIDE: i64 = 4;

const LOOP_CYCLES: f64 = 2.0;

/// The cycles for each vector of updates and of results.
#[derive(Clone, Copy)]
pub struct Work {
    pub vector: Option<usize>,
    pub lanes: i64,
    pub update: f64,
    pub finish: f64,
}

impl Work {
    pub fn of(nest: &Nest, vector: Option<usize>, lanes: i64, target: &Target) -> Self {
        let cost = |roots: Vec<NodeId>| {
            let needed = nest.body.reachable(roots);
            let nodes = nest.body.iter().filter(|(id, _)| needed[id.index()]);
            nodes.map(|(_, node)| node_slots(nest, node, vector, lanes)).sum::<f64>()
        };
        let update = cost(nest.accumulators.iter().map(|accumulator| accumulator.update).collect());
        let stores: f64 = nest.stored().map(|reference| store_slots(reference, vector, lanes)).sum();
        let across_lanes = match vector {
            Some(dim) if nest.dims[dim].is_reduction() => {
                3.0 * f64::from(lanes.ilog2()) * nest.accumulators.len() as f64
            }
            _ => 0.0,
        };
        let finish = cost(nest.stores.iter().map(|store| store.value).collect()) + stores + across_lanes;
        Self { vector, lanes, update: update * slot_cycles(target), finish: finish * slot_cycles(target) }
    }

    pub fn cycles(&self, nest: &Nest, extents: &[i64]) -> f64 {
        let count = |reduction: bool| -> f64 {
            let dims = (0..extents.len()).filter(|&dim| nest.dims[dim].is_reduction() == reduction);
            dims.map(|dim| ceil_div(extents[dim], if Some(dim) == self.vector { self.lanes } else { 1 }) as f64)
                .product()
        };
        let rows: f64 = extents.iter().rev().skip(1).map(|&extent| extent as f64).product();
        count(false) * (self.finish + count(true) * self.update) + rows * LOOP_CYCLES / 4.0
    }
}

/// The time of one vector multiply-add. All estimates are for a core that does sixteen in `f32` each cycle.
pub fn slot_cycles(target: &Target) -> f64 {
    f64::from(target.vector_bits.max(256)) / 512.0
}

fn node_slots(nest: &Nest, node: &Node<Leaf>, vector: Option<usize>, lanes: i64) -> f64 {
    match *node {
        Node::Const(_) | Node::Bitcast(_) | Node::Leaf(Leaf::Running(_) | Leaf::Reduced(_)) => 0.0,
        Node::Leaf(Leaf::Load(reference)) => {
            let reference = &nest.references[reference];
            match vector.map_or(0, |dim| reference.stride(dim)) {
                0 => 0.2,
                1 => 0.6,
                stride @ -1..=LONGEST_SHUFFLED_STRIDE => 1.5 * stride.abs() as f64,
                _ if transposing_dim(nest, reference).is_some() => 5.0,
                _ => 2.0 * lanes as f64,
            }
        }
        Node::Gather(..) => 2.0 * lanes as f64,
        Node::Binary(BinaryOp::Div, ..) | Node::Unary(UnaryOp::Sqrt, _) => 6.0,
        _ => 0.6,
    }
}

fn store_slots(reference: &Reference, vector: Option<usize>, lanes: i64) -> f64 {
    if vector.is_none_or(|dim| reference.stride(dim) == 1) { 1.5 } else { 2.5 * lanes as f64 }
}

/// A dimension along which a strided load can fetch whole vectors, to transpose them in registers.
pub fn transposing_dim(nest: &Nest, reference: &Reference) -> Option<usize> {
    let is_contiguous = |&dim: &usize| reference.stride(dim) == 1 && nest.dims[dim].extent >= 4;
    let mut dims = nest.parallel_dims().chain(nest.reduction_dims());
    dims.find(is_contiguous).filter(|_| reference.guards.is_empty() && !reference.is_displaced)
}
