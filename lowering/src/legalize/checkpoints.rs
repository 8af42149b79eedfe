//! Where each requirement on sizes is checked: as early as its sizes are known, within the region that has it.
//!
//! So those that follow from the shapes of the inputs stand first in the function, and `set_shapes` can check them.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{self, Extended, Op, Region};
use tosa_aot_ir::linalg::{Checkpoint, Condition, Item, ValueId};
use tosa_aot_ir::size::Requirement;
use tosa_aot_ir::{Origin, Size};

#[derive(Default)]
pub(super) struct Checkpoints {
    conditions: FxHashMap<Point, Vec<Condition>>,
    /// The requirements that lie in no branch or loop.
    unconditional: Vec<Requirement>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Point {
    Start(*const Region),
    /// Where the symbol with this number is measured.
    Measure(u32),
}

impl Checkpoints {
    pub fn of(module: &graph::Module, function: &graph::Function) -> Self {
        let mut checkpoints = Self::default();
        let measures = |node: &graph::Node| matches!(node.op, Op::Extended(_, Extended::Measure(_)));
        let has_sizes = function.types.values().any(|ty| ty.varies()) || has_node(&function.body, &measures);
        if has_sizes {
            checkpoints.unconditional = checkpoints.add(module, function, &function.body);
        }
        checkpoints
    }

    pub fn unconditional(&self) -> &[Requirement] {
        &self.unconditional
    }

    pub fn at_start(&self, region: &Region) -> Option<Item> {
        let conditions = self.conditions.get(&Point::Start(region))?.clone();
        Some(Item::Sizes(Arc::new(Checkpoint { measured: None, conditions })))
    }

    pub fn measuring(&self, symbol: Size, value: ValueId) -> Item {
        let conditions = self.conditions[&Point::Measure(symbol.symbols()[0].number)].clone();
        Item::Sizes(Arc::new(Checkpoint { measured: Some((symbol, value)), conditions }))
    }

    /// Returns the region's own requirements.
    fn add(&mut self, module: &graph::Module, function: &graph::Function, region: &Region) -> Vec<Requirement> {
        let (mut measured, mut requirements) = (Vec::new(), Vec::new());
        for node in &region.nodes {
            let place = || module.source_nodes.describe(Origin { location: node.location, operator: node.op.name() });
            if let Op::Extended(_, Extended::Measure(size)) = node.op {
                let symbol = size.symbols()[0];
                let (least, most) = (symbol.least, symbol.most);
                let message: Arc<str> = format!("{}: {size} must be from {least} to {most}", place()).into();
                let within = [size - least, -size + most].map(|slack| Condition { slack, message: message.clone() });
                self.conditions.insert(Point::Measure(symbol.number), within.into());
                measured.push(symbol.number);
            }
            let needs = graph::verify_node(node, &function.types, &module.variables).expect("a verified graph");
            requirements.extend(needs.into_iter().map(|requirement| (requirement, place())));
            node.op.regions().for_each(|inner| _ = self.add(module, function, inner));
        }
        let distinct = requirements.into_iter().unique_by(|(requirement, _)| requirement.slack());
        let add = |(requirement, place): (Requirement, String)| {
            let symbols = [requirement.left, requirement.right].into_iter().flat_map(Size::symbols);
            let last = symbols.map(|symbol| symbol.number).filter(|number| measured.contains(number)).max();
            let condition = Condition { slack: requirement.slack(), message: format!("{place}: {requirement}").into() };
            self.conditions.entry(last.map_or(Point::Start(region), Point::Measure)).or_default().push(condition);
            requirement
        };
        distinct.map(add).collect()
    }
}

fn has_node(region: &Region, is_wanted: &impl Fn(&graph::Node) -> bool) -> bool {
    region.nodes.iter().any(|node| is_wanted(node) || node.op.regions().any(|inner| has_node(inner, is_wanted)))
}
