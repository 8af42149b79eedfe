//! What the compiler made of a model. Every artifact carries this as JSON, in a section that is never loaded.

#![allow(missing_docs, reason = "the fields are the keys of the JSON, which docs/cli.md describes")]

mod vulkan;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tosa_aot_ir::size::Symbol;
use tosa_aot_ir::{Origin, Signature, Size, SourceNode, SourceNodes, graph};
use tosa_aot_ir_cpu::program::{self, Compute};
use tosa_aot_link::{Code, Variant};

use crate::flops::Multiplications;
pub use crate::provenance::{Provenance, WeightFile};
use crate::sizes::{self, Limits};
use crate::static_model::StaticModel;
use crate::{Artifact, Device, Error};

/// Rises when a key changes its meaning or goes, not when one is added.
const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    pub format: u32,
    pub compiler: String,
    pub name: String,
    pub target: String,
    /// `cpu` or `vulkan`. Earlier releases knew only the first, and did not say.
    pub device: Option<String>,
    pub backend: String,
    #[serde(default)]
    pub freestanding: bool,
    pub provenance: Option<Provenance>,
    pub outline: Option<String>,
    #[serde(default)]
    pub counts_passes: bool,
    #[serde(default)]
    pub times_tasks: bool,
    pub functions: Vec<Function>,
    /// The variables of a model that was compiled with `--state`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub state: Vec<Variable>,
    pub operators: BTreeMap<String, usize>,
    /// How often an ONNX or TFLite model has each of its own operators.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub source_operators: BTreeMap<String, usize>,
    pub max_threads: u32,
    pub context_bytes: usize,
    pub context_bytes_per_thread: usize,
    /// Of all CPUs together, which share what they can.
    pub weight_bytes: Option<u64>,
    pub cpus: Vec<Cpu>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Function {
    pub name: String,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// Those that the formulas of the ports name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sizes: Vec<SizeRange>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SizeRange {
    pub name: String,
    pub min: i64,
    pub max: i64,
    /// Whether a call finds it. If not, it is the extent of an input.
    pub measured: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Variable {
    pub name: String,
    pub dtype: String,
    pub shape: Vec<i64>,
    /// If the variable holds the length of a state, the size that this is in a call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub length: Option<SizeRange>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Port {
    pub name: String,
    pub dtype: String,
    pub shape: Vec<i64>,
    /// This and the next two are empty unless an extent varies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub min_shape: Vec<i64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub formulas: Vec<String>,
    /// Those whose extent only a call tells.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub measured_axes: Vec<usize>,
    pub scale: Option<f64>,
    pub zero_point: Option<i64>,
    #[serde(default)]
    pub complex: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cpu {
    pub name: String,
    /// The CPUs of `--cpu` that run this code.
    #[serde(default)]
    pub serves: Vec<String>,
    pub features: Vec<String>,
    pub kernels: usize,
    pub weight_bytes: u64,
    pub workspace_bytes: u64,
    pub workspace_bytes_per_thread: u64,
    #[serde(default)]
    pub kernel_stack_bytes: u64,
    /// One for each function.
    pub plans: Vec<Plan>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plan {
    pub steps: Vec<Step>,
    pub allocations: Vec<Allocation>,
    /// A call takes the first that its sizes fit. The steps that are in none choose it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<Class>,
    /// Given only in those of `for_more_threads`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_threads: Option<u32>,
    /// A context takes the last of these that it has the threads for, if any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub for_more_threads: Vec<Plan>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Class {
    pub max_sizes: BTreeMap<String, i64>,
    pub first_step: usize,
    pub step_count: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    pub name: String,
    pub tasks: u64,
    pub parallel: bool,
    /// The most threads that share its tasks.
    #[serde(default)]
    pub max_threads: u32,
    /// Pairs of a number of threads and what the compiler expects of one pass, in a context with at least so many.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub estimated_cycles: Vec<(u32, u64)>,
    /// Names how its layers are grouped and cut, in a [`Tuning`](crate::Tuning).
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub choice: String,
    pub flops: u64,
    /// The sizes that the work depends on. `tasks` and `flops` are for these values, and a smaller call does less.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub max_sizes: BTreeMap<String, i64>,
    pub kernels: BTreeSet<String>,
    /// The source lines of each operator that was fused into the step. A binary model has none.
    pub operators: BTreeMap<String, BTreeSet<u32>>,
    /// The nodes of an ONNX or TFLite model that the step computes, in the model's order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<Node>,
    /// Its products, or else the one operator that stands for it best.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub layers: Vec<Layer>,
    /// What one pass loads and stores, but for what stays in a thread's scratch.
    #[serde(default)]
    pub bytes: u64,
    /// Those of them that are weights.
    #[serde(default)]
    pub weight_bytes: u64,
    /// The inputs that a product reads as its weights, which therefore are not packed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub weight_inputs: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Layer {
    /// The name of its node, or what the exporter gave as its location.
    pub name: Option<String>,
    pub operator: String,
    /// Types, as `1x128x384xf32`.
    pub inputs: Vec<String>,
    pub output: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Node {
    pub name: String,
    pub operator: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Allocation {
    pub offset: u64,
    pub bytes: u64,
    pub first_step: usize,
    pub last_step: usize,
}

impl Report {
    pub(crate) fn new(artifact: &Artifact) -> Self {
        let (model, nodes) = (&artifact.model, &artifact.facts.source_nodes);
        let sizes = model.sizes();
        let cpu = |(variant, served): (_, &Vec<_>)| Cpu::new(variant, served.clone(), sizes.stack_bytes, artifact);
        let (device, backend, cpus) = match &model.code {
            Code::Cpu { variants, .. } => (
                Device::Cpu,
                artifact.facts.backend.to_string(),
                variants.iter().zip(&artifact.facts.served).map(cpu).collect(),
            ),
            Code::Vulkan { program, .. } => (Device::Vulkan, "spirv".into(), vulkan::variants(program, artifact)),
        };
        Self {
            format: FORMAT,
            compiler: env!("CARGO_PKG_VERSION").into(),
            name: model.name.clone(),
            target: model.platform().to_string(),
            device: Some(device.to_string()),
            backend,
            freestanding: model.freestanding,
            provenance: Some(artifact.provenance.clone()),
            outline: Some(format!("{:016x}", artifact.facts.outline)),
            counts_passes: true,
            times_tasks: true,
            functions: model.signatures().map(Function::new).collect(),
            state: artifact.facts.state.clone(),
            operators: artifact.facts.operators.clone(),
            source_operators: nodes.iter().map(|node| node.operator.to_string()).counts().into_iter().collect(),
            max_threads: sizes.max_threads,
            context_bytes: sizes.context_bytes,
            context_bytes_per_thread: sizes.context_bytes_per_thread,
            weight_bytes: Some(model.weight_bytes()),
            cpus,
        }
    }

    /// If so, each of `cpus` is a class of device, and each step a dispatch.
    pub fn is_for_vulkan(&self) -> bool {
        self.device == Some(Device::Vulkan.to_string())
    }

    /// Reads the report of a library or an object for any target, without loading it.
    pub fn read(path: &Path) -> Result<Self, Error> {
        if let Some(model) = StaticModel::open(path)? {
            return Ok(model.report);
        }
        tosa_aot_loader::examine(path, Self::find)
            .map_err(|error| Error::loading(path, error))?
            .ok_or_else(|| Error::library(path, "it has no report that this version reads: compile the model again"))
    }

    pub(crate) fn find(file: &object::File) -> Option<Self> {
        let report: Self = serde_json::from_slice(tosa_aot_loader::report(file)?).ok()?;
        let complete =
            !report.cpus.is_empty() && report.cpus.iter().all(|cpu| cpu.plans.len() == report.functions.len());
        (report.format == FORMAT && complete).then_some(report)
    }
}

impl Function {
    fn new(signature: &Signature) -> Self {
        let sizes = signature.inputs.iter().chain(&signature.outputs).flat_map(|port| &port.sizes);
        let symbols = sizes.flat_map(|size| size.symbols()).unique_by(|symbol| symbol.number);
        Self {
            name: signature.name.clone(),
            inputs: signature.inputs.iter().map(Port::new).collect(),
            outputs: signature.outputs.iter().map(Port::new).collect(),
            sizes: symbols.sorted_by_key(|symbol| symbol.number).map(|symbol| SizeRange::new(symbol)).collect(),
        }
    }
}

impl SizeRange {
    pub(crate) fn new(symbol: &Symbol) -> Self {
        Self { name: symbol.name.to_string(), min: symbol.least, max: symbol.most, measured: symbol.is_measured }
    }
}

impl Variable {
    pub(crate) fn new(graph::Variable { name, ty, .. }: &graph::Variable) -> Self {
        Self { name: name.clone(), dtype: ty.dtype.name().into(), shape: ty.shape.clone(), length: None }
    }
}

impl Class {
    pub(crate) fn new(limits: &Limits, steps: Range<usize>) -> Self {
        let max_sizes = limits.iter().map(|&(symbol, most)| (symbol.name.to_string(), most)).collect();
        Self { max_sizes, first_step: steps.start, step_count: steps.len() }
    }
}

impl Port {
    fn new(port: &tosa_aot_ir::Port) -> Self {
        let sizes = if port.varies() { &*port.sizes } else { &[] };
        Self {
            name: port.name.clone(),
            dtype: port.ty.dtype.name().into(),
            shape: port.ty.shape.clone(),
            min_shape: sizes.iter().map(|size| size.least().max(0)).collect(),
            formulas: sizes.iter().map(ToString::to_string).collect(),
            measured_axes: sizes.iter().positions(|size| size.last_measured().is_some()).collect(),
            scale: port.quantization.map(|quantization| quantization.scale),
            zero_point: port.quantization.map(|quantization| quantization.zero_point),
            complex: port.is_complex,
        }
    }
}

impl Cpu {
    fn new(variant: &Variant, serves: Vec<String>, stack_bytes: u64, artifact: &Artifact) -> Self {
        let (Variant { machine, program, .. }, nodes) = (variant, &artifact.facts.source_nodes);
        let multiplications = Multiplications::count(program);
        let step = |function: usize, compute: &Compute| {
            let name = |&input: &usize| program.functions[function].signature.inputs[input].name.clone();
            Step {
                layers: artifact.layers(function, &compute.origins),
                weight_inputs: compute.traffic.weight_inputs.iter().map(name).collect(),
                ..Step::new(compute, multiplications.flops(compute), variant, nodes)
            }
        };
        let plan = |index: usize, function: &program::Function| Plan {
            steps: function.computes().into_iter().map(|compute| step(index, compute)).collect(),
            allocations: function.allocations.iter().map(Allocation::new).collect(),
            classes: sizes::classes(function, artifact.facts.classes.get(index).map_or(&[], Vec::as_slice)),
            min_threads: Some(function.least_threads).filter(|&threads| threads > 1),
            for_more_threads: Vec::new(),
        };
        let plans = |(index, function): (usize, &program::Function)| Plan {
            for_more_threads: function.for_more_threads.iter().map(|own| plan(index, own)).collect(),
            ..plan(index, function)
        };
        Self {
            name: machine.cpu.clone(),
            serves,
            features: machine.features.iter().map(|feature| feature.name().into()).collect(),
            kernels: variant.callees.values().unique_by(|callee| &callee.name).count(),
            weight_bytes: program.weights.bytes,
            workspace_bytes: program.workspace_bytes,
            workspace_bytes_per_thread: program.scratch_bytes + stack_bytes,
            kernel_stack_bytes: variant.frame_bytes,
            plans: program.functions.iter().enumerate().map(plans).collect(),
        }
    }
}

impl Plan {
    /// The one that a context of so many threads takes.
    pub fn for_threads(&self, threads: u32) -> &Self {
        self.for_more_threads.iter().rfind(|own| own.min_threads <= Some(threads)).unwrap_or(self)
    }
}

impl Allocation {
    fn new(&program::Allocation { offset, bytes, first_step, last_step }: &program::Allocation) -> Self {
        Self { offset, bytes, first_step, last_step }
    }
}

impl Step {
    /// The cycles that the compiler expects of one pass, in a context of so many threads.
    pub fn estimate(&self, threads: u32) -> Option<u64> {
        self.estimated_cycles.iter().rfind(|&&(least, _)| least <= threads).map(|&(_, cycles)| cycles)
    }

    fn new(compute: &Compute, flops: u64, variant: &Variant, nodes: &SourceNodes) -> Self {
        let calls = compute.runs.iter().flat_map(|run| run.cold_calls.iter().chain(&run.calls));
        let arguments = calls.clone().flat_map(|call| &call.arguments).map(|argument| argument.size);
        let estimates = compute.estimated_cycles.iter().map(|&(threads, cycles)| (threads, cycles as u64));
        Self {
            name: compute.name(),
            tasks: compute.tasks(),
            parallel: compute.is_shared(),
            max_threads: compute.threads(),
            estimated_cycles: estimates.dedup_by(|a, b| a.1 == b.1).collect(),
            choice: format!("{:016x}", compute.choice),
            flops,
            bytes: compute.traffic.bytes,
            weight_bytes: compute.traffic.weight_bytes,
            kernels: calls.map(|call| variant.callees[call.kernel].name.clone()).collect(),
            ..Self::of_sources(&compute.origins, arguments.chain(compute.grid.iter().map(|side| side.used)), nodes)
        }
    }

    /// Only what the step comes from, and the sizes that it depends on.
    fn of_sources(origins: &[Origin], sizes: impl Iterator<Item = Size>, nodes: &SourceNodes) -> Self {
        let symbols = sizes.flat_map(Size::symbols).unique_by(|symbol| symbol.number);
        let mut operators = BTreeMap::<String, BTreeSet<u32>>::new();
        for origin in origins {
            let line = Some(origin.location.line).filter(|&line| line > 0);
            operators.entry(origin.operator.into()).or_default().extend(line);
        }
        let places = origins.iter().map(|origin| origin.location).sorted().dedup();
        let node = |node: &SourceNode| Node { name: node.name.to_string(), operator: node.operator.to_string() };
        Self {
            nodes: places.filter_map(|place| nodes.get(place)).map(node).collect(),
            max_sizes: symbols.map(|symbol| (symbol.name.to_string(), symbol.most)).collect(),
            operators,
            ..Self::default()
        }
    }
}
