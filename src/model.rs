//! The compiler's stages, in order: read, lower, generate code.

use std::collections::BTreeMap;
use std::io::Read;
use std::iter::{repeat_n, repeat_with};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use tosa_aot_backend_common::CodegenOptions;
use tosa_aot_backend_spirv as spirv;
use tosa_aot_frontend::{Outline, Source};
use tosa_aot_ir::graph;
use tosa_aot_ir::{DType, Diagnostic};
use tosa_aot_ir_cpu::program::{Code, Program};
use tosa_aot_ir_gpu as gpu;
use tosa_aot_link::{CompiledModel, Variant};
use tosa_aot_lowering::legalize;
use tosa_aot_lowering::pipeline::{self, Fault};
use tosa_aot_lowering_cpu::{Price, Prices, Settings, passes::LAST_SCHEDULING_PASS};
use tosa_aot_machine::{Machine, Target};

use crate::artifact::Facts;
use crate::layers::OperatorTypes;
use crate::report::Provenance;
use crate::{Artifact, Backend, Device, Error, Options, Refusal, Tuning, arrays, name, sizes, tuning};

/// A model that has been read and verified.
pub struct Model {
    graph: graph::Module,
    /// A digest of the file's [`Outline`].
    outline: u64,
    source: Source,
    path: PathBuf,
    options: Options,
    machines: Vec<Machine>,
}

/// A form that the model takes on its way to machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// TOSA 1.0, as MLIR
    Tosa,
    /// The linalg dialect, as MLIR, before fusion
    Linalg,
    /// Vectorized loop nests, and the steps that call them
    Loops,
    /// LLVM IR
    Llvm,
    /// Cranelift IR
    Clif,
    /// Assembly
    Asm,
    /// Each kernel's plan, layouts, group and estimated cost
    Schedule,
    /// SPIR-V assembly, as one module with an entry point for each kernel
    Spirv,
}

/// The names that [`Model::emit_after`] takes, in the order in which a CPU's passes run. They may change between
/// releases.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    tosa_aot_lowering_cpu::contracts().map(|contract| contract.name)
}

/// The same for [`Device::Vulkan`].
pub fn vulkan_pass_names() -> impl Iterator<Item = &'static str> {
    spirv::contracts().map(|contract| contract.name)
}

fn has_bf16(graph: &graph::Module) -> bool {
    graph.functions.iter().flat_map(|function| function.types.values()).any(|ty| ty.dtype == DType::BF16)
}

impl Model {
    /// Reads ONNX, TFLite, MLIR text or bytecode, a TOSA flatbuffer or a JAX export from a file.
    pub fn open(path: &Path, options: &Options) -> Result<Self, Error> {
        Self::new(path, options, || Source::open(path))
    }

    /// Reads a model from a stream. Messages call it `path`.
    pub fn read(reader: impl Read, path: &Path, options: &Options) -> Result<Self, Error> {
        Self::new(path, options, || Source::from_reader(reader))
    }

    /// For tests: takes a graph that is known to be valid.
    #[doc(hidden)]
    pub fn from_graph(graph: graph::Module, options: &Options) -> Result<Self, Error> {
        let (source, machines) = (Source::from_bytes(Vec::new()), options.machines(has_bf16(&graph))?);
        Ok(Self { graph, outline: 0, source, path: "graph".into(), options: options.clone(), machines })
    }

    fn new(path: &Path, options: &Options, load: impl FnOnce() -> std::io::Result<Source>) -> Result<Self, Error> {
        let mut model = Self::from_graph(graph::Module::default(), options)?;
        model.path = path.into();
        model.source = load().map_err(|error| Error::io("read", path, error))?;
        let Options { input_shapes, input_ranges, dimensions, state, outputs, input_names, output_names, .. } =
            options.clone();
        let checkpoint = |path: &PathBuf| arrays::read(path).map_err(|error| Error::io("read", path, error));
        let options = tosa_aot_frontend::Options {
            input_shapes: input_shapes.into_iter().map(Into::into).chain(input_ranges).collect(),
            input_type: options.input_type.as_deref().map(str::parse).transpose().map_err(Error::Usage)?,
            bound: options.bind.iter().map(checkpoint).flatten_ok().try_collect()?,
            strict: options.strict,
            dimensions,
            state,
            outputs,
            input_names,
            output_names,
        };
        let read = model.timed("read", || tosa_aot_frontend::read_with_outline(&model.source, &options));
        let (graph, outline) = read.map_err(|causes| model.refuse(causes))?;
        model.machines = model.options.machines(has_bf16(&graph))?;
        (model.graph, model.outline) = (graph, digest(&outline));
        Ok(model)
    }

    /// The files that hold its weights: those beside the model, and its checkpoints.
    pub fn external_files(&self) -> Vec<PathBuf> {
        [self.source.sibling_paths(), self.options.bind.clone()].concat()
    }

    /// Compiles every public function. The artifact's entry point is `<name>_model`.
    pub fn compile(mut self, name: &str) -> Result<Artifact, Error> {
        name::check(name)?;
        let facts = self.facts()?;
        // The last machine takes the graph itself, so that each weight is freed once a pass has copied it.
        let graph = graph::Module { functions: std::mem::take(&mut self.graph.functions), ..self.graph.clone() };
        let (source, files, options) = (&self.source, self.external_files(), &self.options);
        let (model, provenance) = std::thread::scope(|scope| {
            // Hashing a large model takes a while, which the passes that have one thread leave room for.
            let hash = || Provenance::new(source, &files, options);
            let hashing = std::thread::Builder::new().spawn_scoped(scope, hash);
            let model = match options.device {
                Device::Cpu => {
                    let graphs = self.machines.iter().zip(repeat_n(graph, self.machines.len()));
                    self.generate(name, graphs.map(|(machine, graph)| self.lower(graph, machine, options.backend)))
                }
                Device::Vulkan => self
                    .lower_for_vulkan(graph)
                    .map(|program| CompiledModel::for_vulkan(name.into(), program, self.machines[0].platform())),
            };
            (model, hashing.map_or_else(|_| hash(), |thread| thread.join().expect("hashing does not panic")))
        });
        Ok(Artifact {
            model: model?,
            provenance: provenance.map_err(|error| Error::io("read", &self.path, error))?,
            facts,
        })
    }

    /// For `--tune`: compiles as if the steps with these choices had these prices.
    #[doc(hidden)]
    pub fn trial<'a>(&self, prices: impl IntoIterator<Item = (&'a str, Price)>) -> Result<Artifact, Error> {
        if self.options.device != Device::Cpu || self.options.freestanding {
            return Err(Error::Usage(
                "only a model for this machine's CPU, and not a freestanding one, can be tuned".into(),
            ));
        }
        let prices = tuning::prices(prices);
        let programs = self.machines.iter().map(|machine| {
            let settings = self.settings(machine, self.options.backend).with_prices(prices.clone());
            let lowered = tosa_aot_lowering_cpu::lower(self.graph.clone(), &settings, &mut pipeline::Trace::default());
            lowered.map_err(|fault| Error::Internal(fault.to_string()))
        });
        self.without_provenance(self.generate("trial", programs)?)
    }

    /// Replaces [`Options::tuning`].
    pub fn set_tuning(&mut self, tuning: Tuning) {
        self.options.tuning = Some(tuning);
    }

    /// For tests: compiles a program that was lowered or written elsewhere.
    #[doc(hidden)]
    pub fn compile_program(program: &Program, name: &str, options: &Options) -> Result<Artifact, Error> {
        let model = Self::from_graph(graph::Module::default(), options)?;
        model.without_provenance(model.generate(name, repeat_with(|| Ok(program.clone())))?)
    }

    /// `programs` has one for each machine.
    fn generate(
        &self,
        name: &str,
        programs: impl Iterator<Item = Result<Program, Error>>,
    ) -> Result<CompiledModel, Error> {
        let Options { backend, freestanding, .. } = self.options;
        let variants = self.machines.iter().zip(programs).map(|(machine, program)| {
            let program = program?;
            let cpu = if self.machines.len() > 1 { name::sanitize(&machine.cpu) + "_" } else { String::new() };
            let options = self.codegen_options(format!("{name}_{cpu}"));
            let Code { kernels, callees } = program.code();
            let objects = self.timed("generate-code", || (backend.generator().compile)(&kernels, machine, &options))?;
            let frame_bytes = objects.iter().map(|object| object.frame_bytes).max().unwrap_or(0);
            let objects = objects.into_iter().map(|object| object.bytes).collect();
            Ok(Variant {
                machine: machine.clone(),
                program,
                symbol_prefix: options.symbol_prefix,
                callees,
                objects,
                frame_bytes,
            })
        });
        let variants = variants.collect::<Result<_, Error>>()?;
        Ok(CompiledModel::new(name.into(), freestanding, variants))
    }

    fn without_provenance(&self, model: CompiledModel) -> Result<Artifact, Error> {
        Ok(Artifact { model, provenance: Provenance::default(), facts: self.facts()? })
    }

    fn facts(&self) -> Result<Facts, Error> {
        let (graph, mut operators) = (&self.graph, BTreeMap::new());
        graph.functions.iter().for_each(|function| count_operators(&function.body, &mut operators));
        Ok(Facts {
            backend: self.options.backend,
            outline: self.outline,
            served: self.machines.iter().map(|own| self.options.served_by(own, has_bf16(graph))).try_collect()?,
            operators,
            source_nodes: graph.source_nodes.clone(),
            types: graph.functions.iter().map(OperatorTypes::of).collect(),
            classes: graph.functions.iter().map(|function| legalize::size_classes(graph, function)).collect(),
            state: if self.options.state.is_empty() { Vec::new() } else { sizes::variables(graph) },
            external_files: self.external_files(),
        })
    }

    /// The text of a stage, for the best of the CPUs. `Llvm` and `Clif` imply their backend, and `Spirv` its device.
    pub fn emit(&self, stage: Stage) -> Result<String, Error> {
        let backend = match stage {
            Stage::Tosa => {
                let text = tosa_aot_mlir_print::print_tosa(&self.graph).map_err(|causes| self.refuse(causes))?;
                // MLIR refuses some of the element types that are accepted beyond the specification.
                return if graph::profile::check(&self.graph).is_ok() { verified(text) } else { Ok(text) };
            }
            Stage::Linalg if sizes::any_varies(&self.graph) => {
                let cause =
                    Diagnostic::from("linalg is printed only for fixed sizes, and this model's vary".to_owned());
                return Err(
                    self.refuse([cause.with_remedy("give each dimension one size, or use --emit after=legalize")])
                );
            }
            Stage::Linalg => return verified(tosa_aot_mlir_print::print_linalg(&legalize::legalize(&self.graph))),
            Stage::Spirv => {
                let program = self.lower_for_vulkan(self.graph.clone())?;
                return Ok(spirv::disassemble(named_kernels(&program).map(|(name, kernel)| (name, &*kernel.words))));
            }
            Stage::Schedule | Stage::Loops if self.options.device == Device::Vulkan => {
                return Ok(self.lower_for_vulkan(self.graph.clone())?.to_string());
            }
            _ if self.options.device == Device::Vulkan => {
                return Err(Error::Usage("the kernels of a model for Vulkan are SPIR-V: use --emit spirv".into()));
            }
            Stage::Schedule => return self.emit_after(LAST_SCHEDULING_PASS),
            Stage::Loops => {
                return Ok(self.lower(self.graph.clone(), &self.machines[0], self.options.backend)?.to_string());
            }
            Stage::Llvm => Backend::Llvm,
            Stage::Clif => Backend::Cranelift,
            Stage::Asm => self.options.backend,
        };
        let (machine, generator) = (&self.machines[0], backend.generator());
        let emit = if stage == Stage::Asm { generator.emit_assembly } else { generator.emit_ir };
        let program = self.lower(self.graph.clone(), machine, backend)?;
        Ok(emit(&program.code().kernels, machine, &self.codegen_options(String::new()))?)
    }

    /// The text of the program after one of [`pass_names`], for the best of the CPUs.
    pub fn emit_after(&self, pass: &str) -> Result<String, Error> {
        let names = match self.options.device {
            Device::Cpu => pass_names().collect_vec(),
            Device::Vulkan => vulkan_pass_names().collect(),
        };
        if !names.contains(&pass) {
            let (device, names) = (self.options.device, names.join(", "));
            return Err(Error::Usage(format!(
                "there is no pass `{pass}` for the device {device}; the passes are {names}"
            )));
        }
        if self.options.device == Device::Vulkan {
            return Ok(self.traced(|trace| spirv::lower_until(self.graph.clone(), Some(pass), trace))?.to_string());
        }
        let settings = self.settings(&self.machines[0], self.options.backend);
        Ok(self
            .traced(|trace| tosa_aot_lowering_cpu::lower_until(self.graph.clone(), &settings, Some(pass), trace))?
            .to_string())
    }

    /// The name and the bytes of each SPIR-V module that a model for Vulkan holds.
    pub fn spirv_modules(&self) -> Result<Vec<(String, Vec<u8>)>, Error> {
        let bytes = |kernel: &gpu::Kernel| kernel.words.iter().flat_map(|word| word.to_le_bytes()).collect();
        Ok(named_kernels(&self.lower_for_vulkan(self.graph.clone())?)
            .map(|(name, kernel)| (name, bytes(kernel)))
            .collect())
    }

    fn lower_for_vulkan(&self, graph: graph::Module) -> Result<gpu::Program, Error> {
        self.traced(|trace| spirv::compile(graph, trace))?.map_err(|cause| self.refuse([cause]))
    }

    fn lower(&self, graph: graph::Module, machine: &Machine, backend: Backend) -> Result<Program, Error> {
        self.traced(|trace| tosa_aot_lowering_cpu::lower(graph, &self.settings(machine, backend), trace))
    }

    fn settings(&self, machine: &Machine, backend: Backend) -> Settings {
        let target = |machine| self.options.target_for(machine, backend);
        let widest = self.machines.iter().map(|machine| target(machine).vector_bits).max();
        let shared_panel_bits = widest.filter(|_| self.machines.len() > 1).or(target(machine).shared_panel_bits);
        Settings::new(Target { shared_panel_bits, ..target(machine) }, !self.options.no_winograd)
            .rounding_inputs(self.options.int8_activations)
            .compressing(self.options.weights)
            // Each plan takes time to compile, which is what Cranelift is there to save.
            .with_thread_plans(backend == Backend::Llvm && !self.options.freestanding)
            .with_prices(self.options.tuning.as_ref().map_or_else(Prices::default, Tuning::prices))
    }

    fn traced<T>(&self, lower: impl FnOnce(&mut pipeline::Trace) -> Result<T, Fault>) -> Result<T, Error> {
        let mut lowering = pipeline::Trace::default();
        let lowered = lower(&mut lowering).map_err(|fault| Error::Internal(fault.to_string()));
        if let Some(trace) = &self.options.trace {
            trace.add(lowering, &self.path, &self.graph.source_nodes);
        }
        lowered
    }

    fn timed<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        match &self.options.trace {
            Some(trace) => trace.time(name, work),
            None => work(),
        }
    }

    fn codegen_options(&self, symbol_prefix: String) -> CodegenOptions {
        let absolute = || std::path::absolute(&self.path).unwrap_or_else(|_| self.path.clone());
        CodegenOptions { symbol_prefix, debug_source: self.options.debug.then(absolute) }
    }

    fn refuse(&self, causes: impl IntoIterator<Item = Diagnostic>) -> Error {
        let causes = causes.into_iter().map(|cause| self.graph.source_nodes.name_in(cause)).collect_vec();
        let lines = self.source.lines(&causes.iter().map(|cause| cause.location.line).collect());
        let with_line = |cause: Diagnostic| {
            let line = lines.get(&cause.location.line).cloned();
            (cause, line)
        };
        Error::Refused(Refusal {
            path: self.path.display().to_string(),
            causes: causes.into_iter().map(with_line).collect(),
        })
    }
}

/// Those of every class of device.
fn named_kernels(program: &gpu::Program) -> impl Iterator<Item = (String, &gpu::Kernel)> {
    program.variants.iter().flat_map(|variant| {
        variant.kernels.values().map(|kernel| (format!("{}_{}", variant.class.name(), kernel.name), kernel))
    })
}

/// Printed MLIR, once MLIR has accepted it.
fn verified(text: String) -> Result<String, Error> {
    match tosa_aot_frontend::verify_mlir(&text) {
        Ok(()) => Ok(text),
        Err(cause) => Err(Error::Internal(format!("MLIR refuses line {} of the output: {cause}", cause.location.line))),
    }
}

/// Stored baselines hold it, so it must not change.
fn digest(outline: &Outline) -> u64 {
    let lines = outline.iter().map(|(operation, count)| format!("{count} {operation}")).join("\n");
    xxhash_rust::xxh3::xxh3_64(lines.as_bytes())
}

fn count_operators(region: &graph::Region, counts: &mut BTreeMap<String, usize>) {
    for node in &region.nodes {
        *counts.entry(node.op.name().into()).or_default() += 1;
        node.op.regions().for_each(|region| count_operators(region, counts));
    }
}
