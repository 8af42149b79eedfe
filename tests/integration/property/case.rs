//! A generated graph, with the value that the interpreter gave each tensor.

use std::collections::HashSet;
use std::rc::Rc;

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use tosa_aot_ir::graph::{Function, Module, Node, Op, Region, ValueId};
use tosa_aot_ir::{Port, Signature, Tensor};

use super::scenario::{Call, Scenario};

#[derive(Clone)]
pub struct Value {
    pub tensor: Tensor,
    /// How far any element may be off. At 0 every implementation gives the same, so discontinuous operators may follow.
    pub tolerance: f64,
}

pub type Values = PrimaryMap<ValueId, Value>;

/// The values that no node defines are the arguments.
#[derive(Clone)]
pub struct Case {
    pub values: Rc<Values>,
    pub nodes: Vec<Node>,
    pub results: Vec<ValueId>,
}

impl Case {
    /// Keeps only the nodes that the results need.
    pub fn new(values: Rc<Values>, nodes: &[Node], results: Vec<ValueId>) -> Self {
        let mut needed: HashSet<_> = results.iter().copied().collect();
        let mut kept = Vec::new();
        for node in nodes.iter().rev() {
            if node.outputs.iter().any(|output| needed.contains(output)) {
                needed.extend(&node.inputs);
                kept.push(node.clone());
            }
        }
        kept.reverse();
        Self { values, nodes: kept, results }
    }

    fn argument_ids(&self) -> Vec<ValueId> {
        let defined: HashSet<_> = self.nodes.iter().flat_map(|node| &node.outputs).collect();
        let used = self.nodes.iter().flat_map(|node| &node.inputs).chain(&self.results);
        used.filter(|id| !defined.contains(id)).copied().sorted().dedup().collect()
    }

    pub fn arguments(&self) -> Vec<Tensor> {
        self.argument_ids().into_iter().map(|id| self.values[id].tensor.clone()).collect()
    }

    pub fn scenario(&self) -> Scenario {
        let expected = self.results.iter().map(|&id| self.values[id].clone()).collect();
        Scenario { module: self.module(), calls: vec![Call { function: 0, arguments: self.arguments(), expected }] }
    }

    pub fn module(&self) -> Module {
        let types: PrimaryMap<_, _> = self.values.values().map(|value| (&value.tensor.ty).into()).collect();
        let body = Region { arguments: self.argument_ids(), nodes: self.nodes.clone(), results: self.results.clone() };
        let ports = |kind: &str, ids: &[ValueId]| {
            let port = |(at, &id)| Port::new(format!("{kind}{at}"), &self.values[id].tensor.ty);
            ids.iter().enumerate().map(port).collect()
        };
        let signature = Signature {
            name: "main".into(),
            inputs: ports("in", &body.arguments),
            outputs: ports("out", &body.results),
        };
        Module { functions: vec![Function { signature, types, body }], ..Module::default() }
    }

    /// The smallest case that `fails`, of those made by returning earlier values and by making later ones arguments.
    pub fn shrink(mut self, mut fails: impl FnMut(&Case) -> bool) -> Case {
        while let Some(smaller) = self.simpler().into_iter().find(&mut fails) {
            self = smaller;
        }
        self
    }

    /// Smallest first.
    fn simpler(&self) -> Vec<Case> {
        let with = |nodes: &[Node], results| Case::new(self.values.clone(), nodes, results);
        let computed = self.nodes.iter().enumerate().filter(|(_, node)| !matches!(node.op, Op::Const(_)));
        let cut_out = computed.flat_map(|(at, node)| {
            let others = [&self.nodes[..at], &self.nodes[at + 1..]].concat();
            [with(&self.nodes, node.outputs.clone()), with(&others, self.results.clone())]
        });
        let fewer_results = self.results.iter().copied().combinations(self.results.len() - 1);
        let candidates = cut_out.chain(fewer_results.map(|results| with(&self.nodes, results)));
        let size = |case: &Case| (case.nodes.len(), case.results.len());
        candidates.filter(|case| !case.results.is_empty() && size(case) < size(self)).sorted_by_key(size).collect()
    }
}
