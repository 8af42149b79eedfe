//! Products that unpack compressed weights: a register tile of rows by panels, and a block of the depth in each step.
//!
//! A panel is one vector wide and was packed before, so any tile can read it. Panels are the outer loops, so that each
//! comes from memory once.

use itertools::Itertools;
use tosa_aot_ir::ceil_div;
use tosa_aot_ir::linalg::{AccumulatorId, DimId, Values};
use tosa_aot_ir::scalar::{Node, NodeId};
use tosa_aot_machine::Target;

use super::instructions::Vectors;
use super::plan::{Plan, Remainders, block_size, lanes_for};
use crate::nest::{Extents, Leaf, Nest, ReferenceId};

/// With several rows, each input that is broadcast serves this many panels.
const PANELS: i64 = 2;
/// One row has registers for more, and more streams keep more requests to memory in flight.
const PANELS_OF_ONE_ROW: i64 = 4;

pub struct Blocks {
    pub vectors: Vectors,
    /// The innermost dimension that counts panels.
    panel: Option<DimId>,
    /// The dimensions that the weights do not depend on, outermost first.
    rows: Vec<DimId>,
    /// The words, and the numbers of each block.
    weights: Vec<ReferenceId>,
    most_rows: i64,
    /// In one step: for each panel, and for each row of each panel.
    unpacking_cycles: f64,
    multiplying_cycles: f64,
}

impl Blocks {
    pub fn new(nest: &mut Nest, words: NodeId, lane: DimId, values: &Values, target: &Target) -> Self {
        let words = nest.reference_of(words);
        let lane = nest.merge_dims(Some(words), None).new_dim(lane);
        let (columns, rows): (Vec<DimId>, _) = nest.dims.parallel().partition(|&dim| nest.references[words].uses(dim));

        let (body, update) = (&nest.body, nest.accumulators[AccumulatorId::FIRST].update);
        let loads = |id: NodeId| {
            body.needed_by([id])
                .filter_map(|(_, node)| if let Node::Leaf(Leaf::Load(own)) = *node { Some(own) } else { None })
        };
        let is_weight = |reference: &ReferenceId| values[nest.references[*reference].base].is_constant();
        let arithmetic = body.needed_by([update]).filter(|(_, node)| node.operands().next().is_some());
        let (unpacking, multiplying): (Vec<_>, Vec<_>) =
            arithmetic.partition(|&(id, _)| loads(id).all(|own| is_weight(&own)));
        let dots = multiplying.iter().filter(|(_, node)| matches!(node, Node::Dot(..))).count();
        let additions = if target.dot_accumulates { 0 } else { dots };
        // Shifts, masks and additions have more units to run on than multiplies do.
        let cycles =
            |multiplies: usize, others: usize| (multiplies as f64 + others as f64 / 2.0) * target.cycles_per_slot();
        Self {
            vectors: Vectors::along(nest, Some(lane), lanes_for(nest.dims[lane].extent, target.lanes()), target),
            panel: columns.into_iter().rfind(|&dim| dim != lane),
            rows,
            weights: loads(update).filter(is_weight).collect_vec(),
            // Only the sums within a block need registers. Those of the whole depth are touched once a step.
            most_rows: if target.vector_registers > 16 { 6 } else { 4 },
            unpacking_cycles: cycles(0, unpacking.len()),
            multiplying_cycles: cycles(multiplying.len(), additions / 2),
        }
    }

    pub fn plan(&self, nest: &Nest, extents: &Extents) -> Plan {
        let mut plan = Plan::plain(nest, self.vectors.dim, self.vectors.lanes);
        (plan.hoists_loads, plan.interleaves_updates, plan.remainders) = (false, true, Remainders::Evened);
        let mut rows = 1;
        if let Some(&row) = self.rows.last() {
            rows = block_size(nest.dims[row], extents[row], self.most_rows);
            plan.unroll[row] = rows;
        }
        if let Some(panel) = self.panel {
            plan.unroll[panel] = extents[panel].min(if rows == 1 { PANELS_OF_ONE_ROW } else { PANELS });
            let next_tile = |&own: &ReferenceId| (own, nest.references[own].advance(panel, plan.unroll[panel]));
            plan.streams = self.weights.iter().map(next_tile).filter(|&(_, bytes)| bytes != 0).collect();
        }
        let is_lane = |dim: DimId| Some(dim) == self.vectors.dim;
        plan.order.sort_by_key(|&dim| (nest.dims[dim].is_reduction(), is_lane(dim), self.rows.contains(&dim)));
        plan
    }

    pub fn cycles(&self, nest: &Nest, extents: &Extents) -> f64 {
        let count = |dims: &mut dyn Iterator<Item = DimId>| dims.map(|dim| extents[dim] as f64).product::<f64>();
        let rows = count(&mut self.rows.iter().copied());
        let vectors = count(&mut nest.dims.parallel().filter(|&dim| Some(dim) != self.vectors.dim));
        let tile_rows =
            self.rows.last().map_or(1.0, |&row| extents[row] as f64 / ceil_div(extents[row], self.most_rows) as f64);
        let step_cycles = self.multiplying_cycles + self.unpacking_cycles / tile_rows.min(rows);
        vectors * (count(&mut nest.dims.reductions()) * step_cycles + self.vectors.finish_cycles)
    }
}
