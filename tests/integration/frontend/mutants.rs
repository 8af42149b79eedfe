//! Valid models, changed a little and given to the command. `TOSA_AOT_MUTANTS=100..5000` runs other seeds.

use std::ops::Range;
use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use tosa_aot::{Error, Library, Model, Stage};
use tosa_aot_ir::graph::{Module, Op, Region};

use super::mutate::mutate;
use super::oracle::{self, Verdict};
use super::{arguments, cases, read};
use crate::guarded::{self, Edge};

#[test]
fn a_mutant_is_refused_or_computes_what_the_interpreter_does() {
    let (mut verdicts, mut failures) = (Vec::new(), Vec::new());
    for Mutant { seed, text, module, mut random } in valid_mutants() {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mutant_{seed}.mlir"));
        std::fs::write(&path, text).unwrap();
        match check(&path, &module, ["llvm", "cranelift"][seed as usize % 2], &mut random) {
            Ok(verdict) => {
                verdicts.push(verdict);
                std::fs::remove_file(path).unwrap();
            }
            Err(fault) => failures.push(format!("{}: {fault}", path.display())),
        }
    }
    println!("of the valid mutants: {:?}", verdicts.iter().counts());
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    let compared = verdicts.iter().filter(|&&verdict| verdict == Verdict::SameResults).count();
    assert!(compared > seeds().count() / 4, "only {compared} mutants had their results compared");
}

#[test]
fn mlir_accepts_what_is_printed_of_a_mutant() {
    let mut failures = Vec::new();
    for Mutant { seed, text, .. } in valid_mutants() {
        let model = Model::read(text.as_bytes(), Path::new("mutant.mlir"), &Default::default()).unwrap();
        for stage in [Stage::Tosa, Stage::Linalg] {
            if let Err(Error::Internal(fault)) = model.emit(stage) {
                failures.push(format!("seed {seed}, {stage:?}: {fault}"));
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

struct Mutant {
    seed: u64,
    text: String,
    module: Module,
    random: SmallRng,
}

fn seeds() -> Range<u64> {
    let seeds = std::env::var("TOSA_AOT_MUTANTS").unwrap_or_else(|_| "0..200".into());
    let (start, end) = seeds.split("..").map(|seed| seed.parse().unwrap()).collect_tuple().unwrap();
    start..end
}

fn valid_mutants() -> impl Iterator<Item = Mutant> {
    let originals = cases();
    seeds().filter_map(move |seed| {
        let mut random = SmallRng::seed_from_u64(seed);
        // Changes pile up for as long as the model stays valid.
        let mut text = originals.choose(&mut random).unwrap().clone();
        let mut valid = None;
        for _ in 0..random.random_range(1..12) {
            let mutant = mutate(&text, &mut random);
            if let Ok(module) = read(&mutant) {
                (text, valid) = (mutant, Some(module));
            }
        }
        Some(Mutant { seed, text, module: valid?, random })
    })
}

fn check(path: &Path, module: &Module, backend: &str, random: &mut SmallRng) -> Result<Verdict, String> {
    let directory = tempfile::tempdir().unwrap();
    let library = directory.path().join("mutant.so");
    let mut command = Command::new("timeout");
    command.args(["120", env!("CARGO_BIN_EXE_tosa-aot"), "--backend", backend, "-o"]).args([&library, path]);
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => {}
        Some(1) if message.contains("limit") && !library.exists() => return Ok(Verdict::NotCompared("over a limit")),
        _ => return Err(format!("the compiler ended with {}: {message}", output.status)),
    }
    let index = module.functions.iter().position(|function| function.signature.name == "main").unwrap_or(0);
    let function = &module.functions[index];
    if function.types.values().any(|ty| ty.most_elements() > 1 << 12) || may_take_long(&function.body) {
        return Ok(Verdict::NotCompared("too slow to interpret"));
    }
    let arguments = arguments(function, random);
    // SAFETY: the compiler has just written the library.
    let outcome = guarded::run(&unsafe { Library::open(&library) }.unwrap(), 2, Edge::End, &[&arguments])?.remove(0);
    oracle::judge(&Module { functions: vec![function.clone()], ..module.clone() }, &arguments, &outcome)
}

fn may_take_long(region: &Region) -> bool {
    region.nodes.iter().any(|node| match &node.op {
        Op::WhileLoop { .. } => true,
        Op::AvgPool2d { pool, .. } | Op::MaxPool2d { pool, .. } => pool.kernel.iter().any(|&extent| extent > 64),
        op => op.regions().any(may_take_long),
    })
}
