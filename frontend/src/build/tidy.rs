//! Clears away what converting a model has left behind: arithmetic on shapes, and forms that a better one replaced.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;
use tosa_aot_ir::graph::{Extended, Node, Op, Region, ValueId};
use tosa_aot_ir::size::{Relation, Requirement};
use tosa_aot_ir::{Origin, Size};

use super::GraphBuilder;
use crate::error::Result;

/// What the nodes that are kept so far need.
#[derive(Default)]
struct Used {
    values: EntitySet<ValueId>,
    /// By their numbers.
    symbols: FxHashSet<u32>,
}

impl GraphBuilder<'_> {
    /// Makes a constant or a formula of sizes of each node that was folded, sinks transposes, and drops the nodes that
    /// nothing needs.
    pub fn tidy(&mut self, body: &mut Region) -> Result<()> {
        self.tidy_region(body, &mut Used::default())?;
        self.sink_transposes(body)?;
        self.tidy_region(body, &mut Used::default())
    }

    fn tidy_region(&mut self, region: &mut Region, used: &mut Used) -> Result<()> {
        used.values.extend(region.results.iter().copied());
        let mut kept = Vec::new();
        while let Some(node) = region.nodes.pop() {
            if !used.needs(&node, region.nodes.last()) {
                continue;
            }
            for mut node in self.folded_form(node)?.into_iter().rev() {
                let extents = node.outputs.iter().flat_map(|&output| self.shape(output));
                used.symbols.extend(extents.chain(node.op.sizes()).flat_map(Size::symbols).map(|symbol| symbol.number));
                used.values.extend(node.inputs.iter().copied());
                node.op.regions_mut().try_for_each(|inner| self.tidy_region(inner, used))?;
                kept.push(node);
            }
        }
        region.nodes.extend(kept.into_iter().rev());
        Ok(())
    }

    /// Nodes that give the result of one without its inputs, or else that node.
    fn folded_form(&mut self, mut node: Node) -> Result<Vec<Node>> {
        let [output] = node.outputs[..] else { return Ok(vec![node]) };
        if let Some(tensor) = self.as_constant(output) {
            (node.op, node.inputs) = (Op::Const(tensor.clone()), Vec::new());
        } else if let Some(sizes) = self.sizes_in(output).filter(|sizes| sizes.iter().any(|size| size.varies()))
            // Of a float, a size would not give the sign of a zero.
            && !self.dtype(output).is_float()
        {
            self.origin = Origin { location: node.location, operator: node.op.name() };
            let mut direct = Region::default();
            self.extend_region(&mut direct, |this, _| this.size_tensor(this.ty(output).largest(), &sizes).map(drop))?;
            direct.nodes.last_mut().expect("a node gives the sizes").outputs = node.outputs;
            return Ok(direct.nodes);
        }
        Ok(vec![node])
    }
}

impl Used {
    /// A size that nothing names is not measured, nor compared with its bound in the node after.
    fn needs(&self, node: &Node, previous: Option<&Node>) -> bool {
        let is_named = |size: Size| size.symbols().iter().any(|symbol| self.symbols.contains(&symbol.number));
        match (&node.op, previous.map(|previous| &previous.op)) {
            (&Op::Extended(_, Extended::Measure(size)), _) => is_named(size),
            (
                &Op::Extended(_, Extended::Assume(Requirement { left, relation: Relation::AtMost, .. })),
                Some(&Op::Extended(_, Extended::Measure(size))),
            ) if left == size => is_named(size),
            // What a region asks of sizes is no reason to keep it.
            _ => {
                node.outputs.iter().any(|&output| self.values.contains(output))
                    || node.op.has_effect()
                    || writes_variable(node)
            }
        }
    }
}

fn writes_variable(node: &Node) -> bool {
    matches!(node.op, Op::VariableWrite(_)) || node.op.regions().flat_map(|region| &region.nodes).any(writes_variable)
}
