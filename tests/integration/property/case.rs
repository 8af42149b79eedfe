//! A generated graph, with the value that the interpreter gave each tensor in each call.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use tosa_aot_ir::graph::{Extended, Function, Module, Node, Op, Region, ValueId};
use tosa_aot_ir::size::Symbol;
use tosa_aot_ir::{DType, Location, Port, Scalar, Signature, Size, Tensor, TensorType, ValueType};

use super::scenario::{Call, Expected, Scenario};

/// The numbers of symbols start at 0 for those that a caller chooses, and at these for the others.
const FIRST_STAND_IN: u32 = 1000;
pub const FIRST_MEASURED: u32 = 2000;

#[derive(Clone)]
pub struct Value {
    pub ty: ValueType,
    /// One for each call.
    pub tensors: Vec<Tensor>,
    /// See [`Expected::tolerance`].
    pub tolerance: f64,
}

#[derive(Clone)]
pub struct Values {
    pub tensors: PrimaryMap<ValueId, Value>,
    /// For each call, the value of each symbol by its number.
    pub symbols: Vec<HashMap<u32, i64>>,
}

impl Values {
    pub fn size(&self, call: usize, size: Size) -> i64 {
        size.evaluate(&|symbol| self.symbols[call][&symbol.number])
    }

    pub fn ty(&self, call: usize, ty: &ValueType) -> TensorType {
        TensorType::new(ty.dtype, ty.shape.iter().map(|&extent| self.size(call, extent)).collect_vec())
    }

    /// Those that the types and the attributes of a node name, within its regions too.
    fn symbols_of(&self, node: &Node) -> Vec<&'static Symbol> {
        let extents = node.inputs.iter().chain(&node.outputs).flat_map(|&id| self.tensors[id].ty.shape.clone());
        let inner = node.op.regions().flat_map(|region| &region.nodes).flat_map(|node| self.symbols_of(node));
        extents.chain(node.op.sizes()).flat_map(Size::symbols).copied().chain(inner).collect()
    }
}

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
        let extents = results.iter().flat_map(|&id| values.tensors[id].ty.shape.clone());
        let mut symbols: HashSet<_> = extents.flat_map(Size::symbols).copied().collect();
        let mut kept = Vec::new();
        for node in nodes.iter().rev() {
            let is_measuring = measured(node).is_some_and(|symbol| symbols.contains(symbol));
            if is_measuring || node.outputs.iter().any(|output| needed.contains(output)) {
                needed.extend(operands(node));
                symbols.extend(values.symbols_of(node));
                kept.push(node.clone());
            }
        }
        kept.reverse();
        Self { values, nodes: kept, results }
    }

    /// Whether any operator has a size that varies.
    pub fn varies(&self) -> bool {
        self.nodes.iter().any(|node| !self.values.symbols_of(node).is_empty())
    }

    fn argument_ids(&self) -> Vec<ValueId> {
        outer_values(&Region { arguments: Vec::new(), nodes: self.nodes.clone(), results: self.results.clone() })
    }

    pub fn scenario(&self) -> Scenario {
        let mut types: PrimaryMap<_, _> = self.values.tensors.values().map(|value| value.ty.clone()).collect();
        let mut body = Region { arguments: Vec::new(), nodes: self.nodes.clone(), results: self.results.clone() };
        let (mut arguments, mut stand_ins) = (Vec::new(), HashMap::new());
        for id in self.argument_ids() {
            let ty = self.values.tensors[id].ty.map_sizes(|size| as_input_extent(size, &mut stand_ins));
            body.arguments.push(if ty == types[id] {
                id
            } else {
                cut_from(&mut body.nodes, types.push(ty), id, &types)
            });
            arguments.push(self.values.tensors[id].tensors.clone());
        }
        // A symbol that no argument has gets one of its own, which nothing reads.
        let extents = self.results.iter().flat_map(|&id| types[id].shape.clone());
        let named = self.nodes.iter().flat_map(|node| self.values.symbols_of(node));
        for symbol in named.chain(extents.flat_map(Size::symbols).copied()).collect_vec() {
            let ty = ValueType::new(DType::I8, [symbol.clone()]);
            if !symbol.is_measured && !body.arguments.iter().any(|&id| types[id].shape.contains(&ty.shape[0])) {
                let zeros = |call| Tensor::splat(self.values.ty(call, &ty).shape, Scalar::zero(ty.dtype));
                arguments.push((0..self.values.symbols.len()).map(zeros).collect());
                body.arguments.push(types.push(ty));
            }
        }

        let ports = |kind: &str, ids: &[ValueId]| {
            ids.iter().enumerate().map(|(at, &id)| Port::new(format!("{kind}{at}"), types[id].clone())).collect()
        };
        let (inputs, outputs) = (ports("in", &body.arguments), ports("out", &body.results));
        let function = Function { signature: Signature { name: "main".into(), inputs, outputs }, types, body };
        let call = |call: usize| {
            let results = self.results.iter().map(|&id| &self.values.tensors[id]);
            let expected = results.map(|own| Expected { tensor: own.tensors[call].clone(), tolerance: own.tolerance });
            let arguments = arguments.iter().map(|tensors| tensors[call].clone()).collect();
            Call { function: 0, arguments, expected: expected.collect() }
        };
        let calls = (0..self.values.symbols.len()).map(call).collect();
        Scenario { module: Module { functions: vec![function], ..Module::default() }, calls }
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
        let is_computed = |node: &Node| !matches!(node.op, Op::Const(_)) && measured(node).is_none();
        let cut_out = self.nodes.iter().enumerate().filter(|(_, node)| is_computed(node)).flat_map(|(at, node)| {
            let others = [&self.nodes[..at], &self.nodes[at + 1..]].concat();
            [with(&self.nodes, node.outputs.clone()), with(&others, self.results.clone())]
        });
        let fewer_results = self.results.iter().copied().combinations(self.results.len() - 1);
        let candidates = cut_out.chain(fewer_results.map(|results| with(&self.nodes, results)));
        let size = |case: &Case| (case.nodes.len(), case.results.len());
        candidates.filter(|case| !case.results.is_empty() && size(case) < size(self)).sorted_by_key(size).collect()
    }
}

pub fn measured(node: &Node) -> Option<&'static Symbol> {
    if let Op::Extended(_, Extended::Measure(size)) = node.op { size.as_symbol() } else { None }
}

/// A node's inputs, and what its regions use from around them.
fn operands(node: &Node) -> Vec<ValueId> {
    node.inputs.iter().copied().chain(node.op.regions().flat_map(outer_values)).collect()
}

fn outer_values(region: &Region) -> Vec<ValueId> {
    let defined: HashSet<_> = region.nodes.iter().flat_map(|node| &node.outputs).chain(&region.arguments).collect();
    let used = region.nodes.iter().flat_map(operands).chain(region.results.iter().copied());
    used.filter(|id| !defined.contains(id)).sorted().dedup().collect()
}

/// An input's extent is fixed or a symbol that the caller chooses, so any other gets a symbol to stand in for it.
fn as_input_extent(size: Size, stand_ins: &mut HashMap<Size, Size>) -> Size {
    if size.is_fixed() || size.as_symbol().is_some_and(|symbol| !symbol.is_measured) {
        return size;
    }
    let (number, name) = (FIRST_STAND_IN + stand_ins.len() as u32, format!("s{}", stand_ins.len()).into());
    let symbol = Symbol { number, name, least: size.least().max(0), most: size.most(), is_measured: false };
    *stand_ins.entry(size).or_insert(symbol.into())
}

/// Defines `value` as the start of `input`, just before its first use. Returns `input`.
fn cut_from(nodes: &mut Vec<Node>, input: ValueId, value: ValueId, types: &PrimaryMap<ValueId, ValueType>) -> ValueId {
    let first_use = nodes.iter().position(|node| operands(node).contains(&value)).unwrap_or(nodes.len());
    let op = Op::Slice { start: vec![Size::ZERO; types[value].rank()] };
    nodes.insert(first_use, Node { op, inputs: vec![input], outputs: vec![value], location: Location::default() });
    input
}
