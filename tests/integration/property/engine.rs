//! The ways in which a scenario is run.

use std::panic::{AssertUnwindSafe, catch_unwind};

use itertools::Itertools;
use tosa_aot::{Backend, Model, Options, Stage};
use tosa_aot_ir::graph::interpret::{Interpreter, Violation};
use tosa_aot_ir::{Tensor, graph};
use tosa_aot_lowering::legalize::legalize;
use tosa_aot_lowering_cpu::contracts;
use tosa_aot_machine::{CostModel, Target, TaskCosts};
use tosa_aot_runtime_cpu::abi;

use super::blame;
use super::scenario::Scenario;
use crate::guarded::{self, Edge, Outcome};
use crate::upstream;
use crate::vulkan::device::{self, ROLES, Role};

/// Below linalg the evaluator takes one scalar at a time, so only scenarios with at most this many points go there.
const MOST_SCALAR_POINTS: i64 = 300_000;

#[derive(Clone, Copy, Debug)]
pub enum Engine {
    /// The evaluator, on the program after a pass.
    Evaluator(&'static str, Cpu),
    /// `--emit linalg`, compiled by MLIR's own passes.
    Upstream,
    /// Code for this CPU, scheduled for it or for another.
    Compiled(Backend, Option<Cpu>),
    /// Kernels for a GPU, on a software device.
    Vulkan(Role),
}

/// A CPU to schedule for, by LLVM's name.
#[derive(Clone, Copy, Debug)]
pub struct Cpu {
    architecture: &'static str,
    name: &'static str,
    /// With tiny caches, small graphs are tiled and their loops are fused.
    has_tiny_caches: bool,
    /// Whether it shares its weights with a CPU of the widest vectors.
    is_in_list: bool,
}

const fn cpu(architecture: &'static str, name: &'static str) -> Cpu {
    Cpu { architecture, name, has_tiny_caches: false, is_in_list: false }
}

const SSE4: Cpu = cpu("x86_64", "x86-64-v2");
const AVX2: Cpu = cpu("x86_64", "x86-64-v3");
const AVX512_VNNI: Cpu = cpu("x86_64", "znver4");
const NEON: Cpu = cpu("aarch64", "cortex-a53");
const NEON_DOT: Cpu = cpu("aarch64", "cortex-a76");
const NEON_I8MM: Cpu = cpu("aarch64", "neoverse-v1");
const SCALAR: Cpu = cpu("riscv64", "sifive-u74");

impl Cpu {
    const fn tiny(self) -> Self {
        Self { has_tiny_caches: true, ..self }
    }

    const fn in_list(self) -> Self {
        Self { is_in_list: true, ..self }
    }

    fn target(self) -> Target {
        let triple = format!("{}-linux-gnu", self.architecture);
        let target = tosa_aot_backend_llvm::resolve(Some(&triple), self.name).unwrap().target();
        // Graphs this small would otherwise get no plan for more threads, to compare with the first.
        let tasks = TaskCosts { least_saving_of_a_plan_cycles: 0.0, ..target.costs.tasks };
        let costs = Box::leak(Box::new(CostModel { tasks, ..target.costs.clone() }));
        let target = Target { shared_panel_bits: self.is_in_list.then_some(512), costs, ..target };
        if self.has_tiny_caches { Target { l1_bytes: 2 << 10, l2_bytes: 12 << 10, ..target } } else { target }
    }
}

impl Engine {
    pub const KINDS: [&str; 5] = ["Evaluator", "Upstream", "Llvm", "Cranelift", "Vulkan"];

    /// For what only the widest vectors do, which few seeds take by themselves.
    pub const WIDEST: [Engine; 2] = [
        Self::Compiled(Backend::Llvm, Some(AVX512_VNNI.tiny())),
        Self::Compiled(Backend::Cranelift, Some(AVX512_VNNI)),
    ];

    /// Each seed takes one pass, and one schedule for each backend, in turn. MLIR's tools and a driver's compiler
    /// are slow, so few seeds take them, unless they are all that is `wanted`.
    pub fn for_seed(seed: u64, scenario: &Scenario, wanted: Option<&str>) -> Vec<Engine> {
        fn turn<T: Copy>(seed: u64, choices: &[T]) -> T {
            choices[seed as usize % choices.len()]
        }
        let llvm = [
            None,
            Some(AVX512_VNNI.tiny().in_list()),
            Some(AVX2),
            Some(NEON_I8MM),
            Some(AVX512_VNNI),
            Some(AVX2.tiny()),
            Some(NEON_DOT),
            Some(SSE4.tiny().in_list()),
            Some(SCALAR),
            Some(NEON.tiny()),
        ];
        let cranelift = [None, Some(NEON_DOT.tiny()), Some(SSE4)];
        let mut engines = vec![
            Self::Compiled(Backend::Llvm, turn(seed, &llvm)),
            Self::Compiled(Backend::Cranelift, turn(seed, &cranelift)),
        ];
        if seed % 8 == 1 || wanted == Some("Vulkan") {
            engines.push(Self::Vulkan(turn(seed, &ROLES)));
        }
        // Only compiled code takes sizes.
        if scenario.varies() {
            return engines;
        }
        let evaluated = turn(seed, &[AVX2.tiny(), AVX512_VNNI.tiny(), SSE4.tiny().in_list()]);
        engines.insert(0, Self::Evaluator(turn(seed, &evaluable_passes(scenario)), evaluated));
        // MLIR's runner has no context to keep variables in.
        if seed.is_multiple_of(8) && scenario.module.variables.is_empty() && scenario.module.functions.len() == 1 {
            engines.push(Self::Upstream);
        }
        engines
    }

    /// One of [`Self::KINDS`].
    pub fn kind(self) -> &'static str {
        match self {
            Self::Evaluator(..) => "Evaluator",
            Self::Upstream => "Upstream",
            Self::Compiled(Backend::Cranelift, _) => "Cranelift",
            Self::Compiled(..) => "Llvm",
            Self::Vulkan(_) => "Vulkan",
        }
    }

    pub fn check(self, scenario: &Scenario) -> Result<(), String> {
        graph::verify(&scenario.module).map_err(|fault| format!("the generator made an invalid graph: {fault}"))?;
        let run = || match self {
            Self::Evaluator(pass, cpu) => evaluate(scenario, cpu.target(), pass),
            Self::Upstream => run_upstream(scenario),
            Self::Compiled(..) => compile_and_run(scenario, &self.options()),
            Self::Vulkan(role) => run_on_device(scenario, role),
        };
        catch_unwind(AssertUnwindSafe(run)).map_err(|_| "the compiler panicked")?
    }

    /// Says where a scenario that fails on this engine first goes wrong.
    pub fn blame(self, scenario: &Scenario) -> String {
        if scenario.varies() {
            return "no level can be evaluated with sizes that vary, so the file lists some".into();
        }
        if let Self::Vulkan(_) = self {
            return "if the other engines pass, the fault lies in `expand`, the back end or its runtime".into();
        }
        let target = self.target();
        match blame::first_faulty_pass(scenario, target, |pass| blame::lower(scenario, target, pass)) {
            Some(pass) => format!("the first pass that changes the result is `{pass}`"),
            None => "every level that can be evaluated is right, so the fault lies in `assemble` or after it".into(),
        }
    }

    pub fn target(self) -> Target {
        match self {
            Self::Evaluator(_, cpu) => cpu.target(),
            _ => self.options().best_target().unwrap(),
        }
    }

    fn options(self) -> Options {
        let mut options = Options::default();
        if let Self::Compiled(backend, cpu) = self {
            (options.backend, options.schedule_for) = (backend, cpu.map(Cpu::target));
        }
        options
    }
}

/// From the last, so that even a family of few seeds reaches the levels below linalg.
fn evaluable_passes(scenario: &Scenario) -> Vec<&'static str> {
    let points: i64 = legalize(&scenario.module).ops().map(|(op, _)| op.dims.points()).sum();
    let end = if points <= MOST_SCALAR_POINTS { "assemble" } else { "schedule" };
    let passes = contracts().map(|contract| contract.name).take_while(|&name| name != end).collect_vec();
    passes.into_iter().rev().collect()
}

fn evaluate(scenario: &Scenario, target: Target, pass: &str) -> Result<(), String> {
    blame::check(scenario, target, &blame::lower(scenario, target, pass)?).expect("a level that can be evaluated")
}

fn run_upstream(scenario: &Scenario) -> Result<(), String> {
    let module = &scenario.module;
    let types = module.functions[0].signature.outputs.iter().map(|port| port.ty.clone()).collect_vec();
    let text = Model::from_graph(module.clone(), &Options::default()).and_then(|model| model.emit(Stage::Linalg));
    let text = text.map_err(|error| error.to_string())?;
    // MLIR 22 emulates 8-bit floats with a pass that makes invalid IR of any `f64`. It can only verify such a text.
    if text.contains("f8E") && text.contains(" f64") {
        return upstream::verify(&text).and_then(|()| evaluate(scenario, AVX2.target(), "legalize"));
    }
    let arguments = scenario.calls.iter().map(|call| &call.arguments[..]).collect_vec();
    scenario.compare(&upstream::run(&text, &arguments, &types)?)
}

fn compile_and_run(scenario: &Scenario, options: &Options) -> Result<(), String> {
    let library = Model::from_graph(scenario.module.clone(), options).and_then(|model| model.compile("case")?.load());
    let library = library.map_err(|error| error.to_string())?;
    let (mut requests, count) = (scenario.requests(), scenario.calls.len());
    let alone = guarded::run_functions(&library, 1, Edge::End, &requests)?;
    // Without variables, a second round must give the same, whatever the first left in the context's memory.
    if scenario.module.variables.is_empty() {
        requests.extend_from_within(..);
    }
    let plans = library.report().expect("a report").cpus[0].plans.iter().flat_map(|plan| &plan.for_more_threads);
    for threads in plans.filter_map(|plan| plan.min_threads).chain([3]).unique() {
        let shared = guarded::run_functions(&library, threads, Edge::Start, &requests)?;
        if !shared.chunks(count).all(|round| round == alone) {
            return Err(format!("the results differ between 1 and {threads} threads, or between calls"));
        }
    }
    let results: Result<Vec<_>, _> = alone.into_iter().collect();
    scenario.compare(&results.map_err(|status| format!("a call returned {status}"))?)?;
    check_strays(scenario, |calls| guarded::run(&library, 2, Edge::End, calls))
}

fn run_on_device(scenario: &Scenario, role: Role) -> Result<(), String> {
    let model = Model::from_graph(scenario.module.clone(), &device::options()).map_err(|error| error.to_string())?;
    device::validate(&model)?;
    let artifact = model.compile("case").map_err(|error| error.to_string())?;
    let (mut requests, count) = (scenario.requests(), scenario.calls.len());
    if scenario.module.variables.is_empty() {
        requests.extend_from_within(..);
    }
    let outcomes = device::run_artifact(&artifact, role, &requests)?;
    if !outcomes.chunks(count).all_equal() {
        return Err("the results differ between calls".into());
    }
    let results: Result<Vec<_>, _> = outcomes.into_iter().take(count).collect();
    scenario.compare(&results.map_err(|status| format!("a call returned {status}"))?)?;
    check_strays(scenario, |calls| {
        device::run_artifact(&artifact, role, &calls.iter().map(|&call| (0, call)).collect_vec())
    })
}

/// Sizes that the interpreter refuses are refused before they do harm, and the context stays good.
fn check_strays(scenario: &Scenario, run: impl Fn(&[&[Tensor]]) -> Result<Vec<Outcome>, String>) -> Result<(), String> {
    let (strays, Some(good)) = (scenario.strays(), scenario.calls.last()) else { return Ok(()) };
    if strays.is_empty() {
        return Ok(());
    }
    let calls = [&good.arguments].into_iter().chain(&strays).chain([&good.arguments]).map(Vec::as_slice).collect_vec();
    let outcomes = run(&calls).map_err(|how| format!("with stray sizes, {how}"))?;
    for (arguments, outcome) in strays.iter().zip(&outcomes[1..]) {
        let right = Interpreter::new(&scenario.module).call(0, arguments).map_err(|failure| failure.violation);
        match (right, outcome) {
            (Ok(right), Ok(got)) if right.iter().map(|own| &own.ty).eq(got.iter().map(|own| &own.ty)) => {}
            (Err(Violation::Unpredictable(_)), _) | (Err(_), Err(abi::INVALID_ARGUMENT | abi::BAD_DATA)) => {}
            // An index that has come to be out of range matters only if its result is used.
            (Err(Violation::BadData(why)), Ok(_)) if !why.contains("size") => {}
            (right, got) => {
                let types = arguments.iter().map(|tensor| &tensor.ty).join(", ");
                return Err(format!("for {types} it gives {:?}, not {:?}", got.as_ref().err(), right.err()));
            }
        }
    }
    if outcomes.first() == outcomes.last() { Ok(()) } else { Err("a refused call has changed a later one".into()) }
}
