//! Estimates the time of a vectorized nest from its instructions.

use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::DimId;
use tosa_aot_ir::scalar::{BinaryOp, Node, NodeId, UnaryOp};
use tosa_aot_machine::{InstructionCosts, Target};

use crate::nest::{Extents, Leaf, Nest, Reference, ReferenceId};

/// The longest stride that shuffles of whole vectors serve.
pub const LONGEST_SHUFFLED_STRIDE: i64 = 4;
/// A shorter run is not worth a vector load and a transpose.
const SHORTEST_TRANSPOSED_RUN: i64 = 4;

/// A way to lay vectors in a nest, and what each vector then costs.
#[derive(Clone, Copy)]
pub struct Vectors {
    /// `None` for scalar code.
    pub dim: Option<DimId>,
    pub lanes: i64,
    /// At each point of the reductions.
    update_cycles: f64,
    /// After them: the epilogue and the stores.
    pub finish_cycles: f64,
    loop_cycles: f64,
}

impl Vectors {
    pub fn along(nest: &Nest, dim: Option<DimId>, lanes: i64, target: &Target) -> Self {
        let pricer = Pricer { nest, dim, lanes: lanes as f64, costs: &target.costs.instructions };
        let update = pricer.nodes(nest.accumulators.values().map(|accumulator| accumulator.update));
        // A scalar sum has one chain, whose additions wait for each other. The next row's hides about half of that.
        let is_chain = dim.is_none() && nest.accumulators.values().any(|own| nest.body.dtype(own.update).is_float());
        let update = if is_chain { update.max(target.costs.register_tile.latency_slots / 2.0) } else { update };
        let epilogue = pricer.nodes(nest.stores.iter().map(|store| store.value));
        let stores: f64 = nest.stored().map(|reference| pricer.store(reference)).sum();
        let halvings = if dim.is_some_and(|dim| nest.dims[dim].is_reduction()) { lanes.ilog2() } else { 0 };
        let across_lanes =
            pricer.costs.lane_reduction_slots_per_step * f64::from(halvings) * nest.accumulators.len() as f64;
        Self {
            dim,
            lanes,
            update_cycles: update * target.cycles_per_slot(),
            finish_cycles: (epilogue + stores + across_lanes) * target.cycles_per_slot(),
            loop_cycles: pricer.costs.loop_cycles,
        }
    }

    pub fn with_updates_scaled(self, share: f64) -> Self {
        Self { update_cycles: self.update_cycles * share, ..self }
    }

    pub fn cycles(&self, nest: &Nest, extents: &Extents) -> f64 {
        let steps = |dim: DimId| ceil_div(extents[dim], if Some(dim) == self.dim { self.lanes } else { 1 }) as f64;
        let results: f64 = nest.dims.kept().map(steps).product();
        let updates: f64 = nest.dims.reductions().map(steps).product();
        let inner_loops: f64 = nest.usual_dims().rev().skip(1).map(|dim| extents[dim] as f64).product();
        results * (self.finish_cycles + updates * self.update_cycles) + inner_loops * self.loop_cycles
    }
}

/// Its methods give slots.
struct Pricer<'a> {
    nest: &'a Nest,
    dim: Option<DimId>,
    lanes: f64,
    costs: &'a InstructionCosts,
}

impl Pricer<'_> {
    fn nodes(&self, roots: impl Iterator<Item = NodeId>) -> f64 {
        self.nest.body.usually_needed_by(roots).map(|node| self.node(node)).sum()
    }

    fn node(&self, node: &Node<Leaf>) -> f64 {
        match *node {
            Node::Const(_) | Node::Size(_) | Node::Bitcast(_) | Node::Leaf(Leaf::Running(_) | Leaf::Reduced(_)) => 0.0,
            Node::Leaf(Leaf::Load(id) | Leaf::Word([id, ..])) => self.load(id),
            Node::Gather(Leaf::Load(id), _) if self.dim.is_some_and(|dim| !self.nest.is_gathered_along(id, dim)) => {
                self.load(id)
            }
            Node::Gather(..) => self.costs.gather_slots_per_lane * self.lanes,
            Node::Binary(BinaryOp::Div, ..) | Node::Unary(UnaryOp::Sqrt, _) => self.costs.division_slots,
            _ => self.costs.arithmetic_slots,
        }
    }

    fn load(&self, id: ReferenceId) -> f64 {
        let reference = &self.nest.references[id];
        match self.dim.map_or(0, |dim| reference.stride(dim)) {
            0 => self.costs.uniform_load_slots,
            1 => self.costs.contiguous_load_slots,
            _ if self.dim.is_some_and(|dim| !is_shuffled(reference, dim, self.lanes as i64))
                && transposing_dim(self.nest, id).is_some() =>
            {
                self.costs.transposed_load_slots
            }
            stride @ -1..=LONGEST_SHUFFLED_STRIDE => self.costs.shuffled_load_slots_per_vector * stride.abs() as f64,
            _ => self.costs.gather_slots_per_lane * self.lanes,
        }
    }

    fn store(&self, reference: &Reference) -> f64 {
        // Lanes along a reduction have been joined by then.
        match self.dim.filter(|&dim| reference.stride(dim) != 1 && !self.nest.dims[dim].is_reduction()) {
            None => self.costs.contiguous_store_slots,
            Some(dim) if interleaving_dim(self.nest, dim).is_some() => {
                self.costs.contiguous_store_slots
                    + self.costs.shuffled_load_slots_per_vector * reference.stride(dim) as f64
            }
            Some(_) => self.costs.scatter_slots_per_lane * self.lanes,
        }
    }
}

/// Whether the lanes along `dim` are best picked out of whole vectors. Rows of four words, such as boxes or the pixels
/// of a picture in floats, go faster by a transpose where that takes few vectors.
pub fn is_shuffled<Base>(reference: &Reference<Base>, dim: DimId, lanes: i64) -> bool {
    match reference.stride(dim) {
        LONGEST_SHUFFLED_STRIDE => reference.element_bytes < 4 || lanes > 2 * LONGEST_SHUFFLED_STRIDE,
        stride => (-1..LONGEST_SHUFFLED_STRIDE).contains(&stride),
    }
}

/// A short dimension whose points fill the gaps that vectors `along` another leave in a map's only result, as the
/// channels of a picture do. Shuffles then make whole vectors to store.
pub fn interleaving_dim(nest: &Nest, along: DimId) -> Option<DimId> {
    let [store] = &nest.stores[..] else { return None };
    let result = &nest.references[store.access];
    let is_plain = nest.accumulators.is_empty() && !store.is_data_dependent() && !result.is_guarded();
    let fills_gaps = |&dim: &DimId| {
        result.stride(dim) == 1 && nest.dims[dim].extent == result.stride(along) && !nest.has_varying_loop(dim)
    };
    nest.dims.parallel().find(fills_gaps).filter(|_| is_plain && result.stride(along) <= LONGEST_SHUFFLED_STRIDE)
}

/// A dimension along which a strided load can fetch whole vectors, to transpose them in registers.
pub fn transposing_dim(nest: &Nest, load: ReferenceId) -> Option<DimId> {
    let reference = &nest.references[load];
    let is_contiguous = |&dim: &DimId| reference.stride(dim) == 1 && nest.dims[dim].extent >= SHORTEST_TRANSPOSED_RUN;
    let mut dims = nest.dims.parallel().chain(nest.dims.reductions());
    dims.find(is_contiguous).filter(|&dim| !reference.is_guarded() && !nest.is_gathered_along(load, dim))
}
