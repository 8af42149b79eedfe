//! Graphs and functions, whose values are known by name.

use std::ops::RangeInclusive;
use std::rc::Rc;

use bytes::Bytes;
use itertools::{Itertools, izip};
use rustc_hash::{FxHashMap, FxHashSet};
use tosa_aot_ir::{Diagnostic, Location, SourceNode, Tensor, ensure};

use super::proto::{self, decode, text};
use super::{order, values};
use crate::error::{Result, blame, refusal, refuse};
use crate::onnx::{GRAPHS, OPSET, YIELD};
use crate::source::Source;
use crate::tree::{Attribute, Block, File, Operation, SsaName, Type};
use crate::{builtin, limits};

/// The versions of the standard operators that are read.
const OPSETS: RangeInclusive<i64> = 7..=29;

/// The operators that an older version defines just as version 7 does, with the oldest such version.
const UNCHANGED: [(i64, &str); 5] = [
    (
        1,
        "ArgMax ArgMin Constant Conv ConvTranspose DepthToSpace Flatten Gather GlobalAveragePool GlobalMaxPool Hardmax \
         Identity If LRN LogSoftmax Loop LpNormalization MatMul MaxPool MaxRoiPool Not RandomNormal RandomNormalLike \
         RandomUniform RandomUniformLike ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin \
         ReduceProd ReduceSum ReduceSumSquare Shape Size Slice Softmax Softplus Softsign SpaceToDepth Squeeze TopK \
         Transpose Unsqueeze",
    ),
    (2, "GlobalLpPool LpPool Pad Split"),
    (4, "Concat"),
    (5, "Reshape"),
    (
        6,
        "Abs Cast Ceil Clip Elu Exp Floor HardSigmoid InstanceNormalization LeakyRelu Log Max Mean Min Neg Reciprocal \
         Relu Selu Sigmoid Sqrt Sum Tanh Tile",
    ),
];

/// The graphs that operators hold, in the order of their regions.
const REGIONS: [&str; 5] = ["body", "then_branch", "else_branch", "score_mod", "prob_mod"];

pub struct Reader<'a> {
    source: &'a Source,
    /// By domain, name and overload, each with the size of its message.
    functions: FxHashMap<[Bytes; 3], (Rc<proto::Function>, usize)>,
    /// All but the operations.
    pub file: File,
    used: FxHashSet<SsaName>,
    values: u32,
    operations: usize,
    operands: usize,
    inlined_bytes: usize,
    depth: usize,
}

/// The main graph, or the body of a function, with the graphs within it.
struct Frame {
    opset: i64,
    /// Of the call.
    attributes: FxHashMap<Bytes, Attribute>,
    /// What the names of its nodes start with.
    prefix: String,
    /// The innermost graph's is last.
    scopes: Vec<FxHashMap<Bytes, SsaName>>,
}

impl Frame {
    fn new(imports: &[proto::OperatorSet], default: i64) -> Self {
        let opset = imports.iter().find(|set| is_standard(&set.domain)).map_or(default, |set| set.version);
        Self { opset, attributes: FxHashMap::default(), prefix: String::new(), scopes: Vec::new() }
    }
}

enum Initializer {
    Dense(Box<proto::Tensor>),
    Sparse(Box<proto::SparseTensor>),
}

/// A graph as a block, with its inputs and its outputs.
type Graph = (Block, Vec<proto::ValueInfo>, Vec<proto::ValueInfo>);

fn is_standard(domain: &[u8]) -> bool {
    matches!(domain, b"" | b"ai.onnx")
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source, model: &proto::Model) -> Result<Self> {
        ensure!(model.functions.len() <= limits::OPERATORS, "{}", limits::too_many_operators());
        let mut functions = FxHashMap::default();
        for bytes in &model.functions {
            let function: proto::Function = decode(bytes)?;
            let key = [&function.domain, &function.name, &function.overload].map(Bytes::clone);
            functions.insert(key, (Rc::new(function), bytes.len()));
        }
        let (file, used) = Default::default();
        Ok(Self { source, functions, file, used, values: 0, operations: 0, operands: 0, inlined_bytes: 0, depth: 0 })
    }

    pub fn main_graph(&mut self, graph: &proto::Graph, imports: &[proto::OperatorSet]) -> Result<Graph> {
        self.graph(graph, &mut Frame::new(imports, *OPSETS.end()), builtin::RETURN)
    }

    fn graph(&mut self, graph: &proto::Graph, frame: &mut Frame, terminator: &str) -> Result<Graph> {
        self.count(graph.initializer.len() + graph.sparse_initializer.len(), graph.input.len() + graph.output.len())?;
        frame.scopes.push(FxHashMap::default());
        let dense = graph.initializer.iter().map(|bytes| decode(bytes).map(Box::new).map(Initializer::Dense));
        let sparse = graph.sparse_initializer.iter().map(|bytes| decode(bytes).map(Box::new).map(Initializer::Sparse));
        let mut initializers = Vec::new();
        for initializer in dense.chain(sparse) {
            let initializer = initializer?;
            let named = match &initializer {
                Initializer::Dense(dense) => dense,
                Initializer::Sparse(sparse) => &sparse.values,
            };
            initializers.push((self.define(&named.name, frame)?, named.name.clone(), initializer));
        }
        // An input that has an initializer is a weight.
        let mut inputs: Vec<proto::ValueInfo> = graph.input.iter().map(decode).try_collect()?;
        inputs.retain(|input| !frame.scopes[frame.scopes.len() - 1].contains_key(&input.name));
        let argument = |input: &proto::ValueInfo| Ok((self.define(&input.name, frame)?, values::declared_type(input)));
        let arguments = inputs.iter().map(argument).collect::<Result<_>>()?;

        let outputs: Vec<proto::ValueInfo> = graph.output.iter().map(decode).try_collect()?;
        let mut hints = FxHashMap::default();
        for value in graph.value_info.iter().chain(&graph.output) {
            let value: proto::ValueInfo = decode(value)?;
            if let ty @ Type::Tensor { .. } = values::declared_type(&value) {
                hints.insert(value.name, ty);
            }
        }
        let mut operations = self.nodes(&graph.node, frame, &hints)?;
        let operands = outputs.iter().map(|output| self.find(&output.name, frame)).try_collect()?;
        frame.scopes.pop();

        let mut constants = Vec::new();
        for (value, name, initializer) in initializers.into_iter().filter(|(value, ..)| self.used.contains(value)) {
            let tensor = match &initializer {
                Initializer::Dense(dense) => values::tensor(dense, self.source),
                Initializer::Sparse(sparse) => values::sparse_tensor(sparse, self.source),
            };
            let place = format!("the initializer `{}`", text(&name).escape_debug());
            constants.push(constant(value, tensor.map_err(|error| blame(error, &place, Location::default()))?));
        }
        constants.append(&mut operations);
        let mut operations = order::producers_first(constants);
        operations.push(Operation { name: terminator.into(), operands, ..Operation::default() });
        Ok((Block { arguments, operations }, inputs, outputs))
    }

    /// Every result is defined first, since the nodes may come in any order.
    fn nodes(&mut self, nodes: &[Bytes], frame: &mut Frame, hints: &FxHashMap<Bytes, Type>) -> Result<Vec<Operation>> {
        ensure!(self.depth < limits::NESTING, "{}", limits::too_deep("graphs and functions"));
        self.count(nodes.len(), 0)?;
        let mut declared = Vec::new();
        for bytes in nodes {
            let node: proto::Node = decode(bytes)?;
            self.count(0, node.input.len() + node.output.len())?;
            ensure!(node.attribute.len() <= limits::ATTRIBUTES, "{}", limits::too_many_attributes());
            let result =
                |name: &Bytes| Ok((self.define(name, frame)?, hints.get(name).cloned().unwrap_or(Type::Inferred)));
            declared.push((node.output.iter().map(result).collect::<Result<Vec<_>>>()?, node));
        }
        self.depth += 1;
        let mut operations = Vec::new();
        for (results, node) in declared {
            let name =
                [&node.name].into_iter().chain(&node.output).find(|name| !name.is_empty()).unwrap_or(&node.op_type);
            let name: String = frame.prefix.chars().chain(text(name).chars()).take(limits::NAME_CHARACTERS).collect();
            self.node(&node, &name, results, frame, &mut operations).map_err(|error| {
                let is_placed = error.message.starts_with("node `") || error.message.starts_with("the initializer `");
                if is_placed {
                    error
                } else {
                    blame(error, &format!("node `{}`", name.escape_debug()), Location::default())
                }
            })?;
        }
        self.depth -= 1;
        Ok(operations)
    }

    fn node(
        &mut self,
        node: &proto::Node,
        name: &str,
        mut results: Vec<(SsaName, Type)>,
        frame: &mut Frame,
        operations: &mut Vec<Operation>,
    ) -> Result<()> {
        let operands: Vec<_> = node.input.iter().map(|input| self.find(input, frame)).try_collect()?;
        let (mut attributes, mut graphs) = (Vec::new(), Vec::new());
        for bytes in &node.attribute {
            let message: proto::Attribute = decode(bytes)?;
            match (&message.g, REGIONS.iter().position(|region| message.name == region)) {
                _ if !message.ref_attr_name.is_empty() => {
                    attributes.extend(
                        frame.attributes.get(&message.ref_attr_name).map(|value| (message.name, value.clone())),
                    );
                }
                (Some(graph), Some(region)) => graphs.push((region, graph.clone())),
                _ => attributes.push((message.name.clone(), values::attribute(&message, self.source))),
            }
        }
        let key = [&node.domain, &node.op_type, &node.overload].map(Bytes::clone);
        if let Some((function, bytes)) = self.functions.get(&key).cloned() {
            ensure!(graphs.is_empty(), "a graph cannot be passed to a function");
            self.inlined_bytes += bytes;
            let most = limits::TEXT_BYTES + self.source.bytes().len();
            ensure!(self.inlined_bytes <= most, "its functions, once inlined, are over the limit of {} MB", most >> 20);
            let mut callee = Frame { prefix: format!("{name}/"), ..Frame::new(&function.opset_import, frame.opset) };
            for bytes in &function.attribute_proto {
                let default: proto::Attribute = decode(bytes)?;
                callee.attributes.insert(default.name.clone(), values::attribute(&default, self.source));
            }
            callee.attributes.extend(attributes);
            return self.inline(&function, callee, &operands, results, operations);
        }

        let mut operator = text(&node.op_type).into_owned();
        if is_standard(&node.domain) {
            check_opset(&operator, frame.opset)?;
        } else {
            operator = format!("{}.{operator}", text(&node.domain));
        }
        let location =
            self.file.source_nodes.add(SourceNode { name: name.into(), operator: text(&node.op_type).into() });
        let mut regions = Vec::new();
        graphs.sort_by_key(|&(region, _)| region);
        if !graphs.is_empty() {
            let names = graphs.iter().map(|&(region, _)| REGIONS[region].into());
            attributes.push((Bytes::from_static(GRAPHS.as_bytes()), Attribute::List(names.collect())));
        }
        for (_, graph) in graphs {
            regions.push(self.graph(&decode(&graph)?, frame, YIELD)?.0);
        }
        results.truncate(node.output.iter().rposition(|output| !output.is_empty()).map_or(0, |last| last + 1));
        let attributes = attributes.into_iter().map(|(name, value)| (text(&name).into_owned(), value));
        let attributes = attributes.chain([(OPSET.to_owned(), Attribute::Int(frame.opset))]).collect();
        operations.push(Operation {
            name: format!("onnx.{operator}"),
            operands,
            results,
            attributes,
            regions,
            location,
            ..Operation::default()
        });
        Ok(())
    }

    fn inline(
        &mut self,
        function: &proto::Function,
        mut frame: Frame,
        operands: &[SsaName],
        results: Vec<(SsaName, Type)>,
        operations: &mut Vec<Operation>,
    ) -> Result<()> {
        let suits = operands.len() <= function.input.len() && results.len() <= function.output.len();
        ensure!(suits, "it has more inputs or outputs than its function");
        let given = operands.iter().copied().chain(std::iter::repeat(SsaName::ABSENT));
        frame.scopes.push(function.input.iter().cloned().zip(given).collect());
        operations.extend(self.nodes(&function.node, &mut frame, &FxHashMap::default())?);
        for (result, output) in izip!(results, &function.output) {
            let operands = vec![self.find(output, &frame)?];
            operations.push(Operation {
                name: "onnx.Identity".into(),
                operands,
                results: vec![result],
                ..Operation::default()
            });
        }
        Ok(())
    }

    /// A result that nothing reads has no name.
    fn define(&mut self, name: &Bytes, frame: &mut Frame) -> Result<SsaName> {
        self.values += 1;
        let (value, scope) = (SsaName(self.values), frame.scopes.last_mut().expect("a graph is open"));
        if !name.is_empty() {
            ensure!(
                scope.insert(name.clone(), value).is_none(),
                "two tensors are named `{}`",
                text(name).escape_debug()
            );
            if frame.prefix.is_empty() {
                self.file.names.insert(value, text(name).into());
            }
        }
        Ok(value)
    }

    fn find(&mut self, name: &Bytes, frame: &Frame) -> Result<SsaName> {
        match frame.scopes.iter().rev().find_map(|scope| scope.get(name)) {
            Some(&value) => {
                self.used.insert(value);
                Ok(value)
            }
            None if name.is_empty() => Ok(SsaName::ABSENT),
            None => refuse!("nothing gives the tensor `{}`", text(name).escape_debug()),
        }
    }

    fn count(&mut self, operations: usize, operands: usize) -> Result<()> {
        (self.operations, self.operands) = (self.operations + operations, self.operands + operands);
        ensure!(self.operations <= limits::OPERATORS, "{}", limits::too_many_operators());
        ensure!(self.operands <= limits::OPERANDS, "{}", limits::too_many_operands());
        Ok(())
    }
}

fn constant(value: SsaName, tensor: Tensor) -> Operation {
    let results = vec![(value, Type::from(&tensor.ty))];
    let attributes = [("value", Attribute::Tensor(tensor))].into_iter().collect();
    Operation { name: "onnx.Constant".into(), results, attributes, ..Operation::default() }
}

fn check_opset(operator: &str, opset: i64) -> Result<(), Diagnostic> {
    let is_same_as_first = (1..*OPSETS.start()).contains(&opset)
        && UNCHANGED.iter().any(|(since, names)| opset >= *since && names.split(' ').any(|name| name == operator));
    if OPSETS.contains(&opset) || is_same_as_first {
        return Ok(());
    }
    let (first, last) = OPSETS.into_inner();
    let remedy = format!("convert it: onnx.version_converter.convert_version(model, {})", opset.clamp(13, last));
    Err(refusal(format!("it is of opset {opset}, and only {first} to {last} are read")).with_remedy(remedy))
}
