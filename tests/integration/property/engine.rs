//! The ways in which a case is run.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tosa_aot::{Backend, Model, Options, Stage};
use tosa_aot_ir::linalg::Evaluator;
use tosa_aot_ir::scalar::DotKind;
use tosa_aot_ir::{Tensor, graph};
use tosa_aot_lowering::{fold, legalize};
use tosa_aot_machine::Target;

use super::case::Case;
use crate::guarded::{self, Edge};
use crate::{answers, upstream};

#[derive(Clone, Copy, Debug)]
pub enum Engine {
    /// The linalg evaluator, after legalizing and folding.
    Evaluator,
    /// `--emit linalg`, compiled by MLIR's own passes.
    Upstream,
    /// Code for this CPU, scheduled for it or for another.
    Compiled(Backend, Option<Target>),
}

/// With caches this small, small graphs are tiled and their loops are fused.
const fn tiny_caches(target: Target) -> Option<Target> {
    Some(Target { l1_bytes: 2 << 10, l2_bytes: 12 << 10, ..target })
}

const NEON_DOT: Target =
    Target { vector_registers: 32, fma: true, dot: DotKind::I8I8, dot_accumulates: true, ..Target::SSE4 };

impl Engine {
    /// Each seed takes one schedule for each backend, in turn. MLIR's tools are slow, so few seeds take them.
    pub fn for_seed(seed: u64) -> Vec<Engine> {
        let llvm = [
            None,
            tiny_caches(Target::AVX512_VNNI),
            Some(Target::AVX2),
            Some(Target::AVX512_VNNI),
            tiny_caches(Target::AVX2),
            Some(NEON_DOT),
            tiny_caches(Target::SSE4),
        ];
        let cranelift = [None, tiny_caches(Target { fma: true, ..Target::SSE4 }), Some(Target::SSE4)];
        let turn = |targets: &[Option<Target>]| targets[seed as usize % targets.len()];
        let usual = [
            Self::Evaluator,
            Self::Compiled(Backend::Llvm, turn(&llvm)),
            Self::Compiled(Backend::Cranelift, turn(&cranelift)),
        ];
        usual.into_iter().chain(seed.is_multiple_of(8).then_some(Self::Upstream)).collect()
    }

    pub fn check(self, case: &Case) -> Result<(), String> {
        let module = case.module();
        graph::verify(&module).map_err(|fault| format!("the generator made an invalid graph: {fault}"))?;
        let run = || match self {
            Self::Evaluator => evaluate(&module, &case.arguments()),
            Self::Upstream => run_upstream(module, &case.arguments()),
            Self::Compiled(backend, target) => compile_and_run(module, backend, target, &case.arguments()),
        };
        let results = catch_unwind(AssertUnwindSafe(run)).map_err(|_| "the compiler panicked")??;
        results.iter().zip(case.expected()).enumerate().try_for_each(|(result, (got, right))| {
            answers::compare(got, &right.tensor, |_| right.tolerance).map_err(|how| format!("result {result}: {how}"))
        })
    }
}

fn evaluate(module: &graph::Module, arguments: &[Tensor]) -> Result<Vec<Tensor>, String> {
    let mut module = legalize::legalize(module).map_err(|refusal| refusal.to_string())?;
    for pass in [fold::fold, fold::hoist_constants, fold::fold_copies] {
        module.functions[0].verify()?;
        pass(&mut module.functions[0]);
    }
    module.functions[0].verify()?;
    Evaluator::new(&module).call(0, arguments).map_err(|fault| fault.to_string())
}

fn run_upstream(module: graph::Module, arguments: &[Tensor]) -> Result<Vec<Tensor>, String> {
    let results: Vec<_> = module.functions[0].signature.outputs.iter().map(|port| port.ty.clone()).collect();
    let text = Model::from_graph(module.clone(), &Options::default()).and_then(|model| model.emit(Stage::Linalg));
    let text = text.map_err(|error| error.to_string())?;
    // MLIR 22 emulates 8-bit floats with a pass that makes invalid IR of any `f64`. It can only verify such a text.
    if text.contains("f8E") && text.contains(" f64") {
        return upstream::verify(&text).and_then(|()| evaluate(&module, arguments));
    }
    Ok(upstream::run(&text, &[arguments], &results)?.remove(0))
}

fn compile_and_run(
    module: graph::Module,
    backend: Backend,
    target: Option<Target>,
    arguments: &[Tensor],
) -> Result<Vec<Tensor>, String> {
    let mut options = Options::default();
    (options.backend, options.schedule_for) = (backend, target);
    let library = Model::from_graph(module, &options).and_then(|model| model.compile("case")?.load());
    let library = library.map_err(|error| error.to_string())?;
    // The second call of a context meets whatever the first left in its memory.
    let mut outcomes = guarded::run(&library, 1, Edge::End, &[arguments])?;
    outcomes.extend(guarded::run(&library, 3, Edge::Start, &[arguments; 2])?);
    outcomes.dedup();
    match outcomes.pop() {
        Some(outcome) if outcomes.is_empty() => outcome.map_err(|status| format!("the call returned {status}")),
        _ => Err("the results differ between 1 and 3 threads, or between calls".into()),
    }
}
