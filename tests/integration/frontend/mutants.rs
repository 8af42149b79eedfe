//! Valid models, changed a little and given to the command. `TOSA_AOT_MUTANTS=100..5000` runs other seeds.

use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use tosa_aot::Library;
use tosa_aot_ir::graph::interpret::{Interpreter, Violation};
use tosa_aot_ir::graph::{Module, Op, Region};
use tosa_aot_ir::{DType, Tensor};

use super::mutate::mutate;
use super::{arguments, cases, read};
use crate::answers;
use crate::guarded::{self, Edge};

#[test]
fn a_mutant_is_refused_or_computes_what_the_interpreter_does() {
    let seeds = std::env::var("TOSA_AOT_MUTANTS").unwrap_or_else(|_| "0..200".into());
    let (start, end) = seeds.split("..").map(|seed| seed.parse::<u64>().unwrap()).collect_tuple().unwrap();
    let (originals, mut compiled, mut failures) = (cases(), 0, Vec::new());
    for seed in start..end {
        let random = &mut SmallRng::seed_from_u64(seed);
        // Changes pile up for as long as the model stays valid.
        let mut text = originals.choose(random).unwrap().clone();
        let mut valid = None;
        for _ in 0..random.random_range(1..12) {
            let mutant = mutate(&text, random);
            if let Ok(module) = read(&mutant) {
                (text, valid) = (mutant, Some(module));
            }
        }
        let Some(module) = valid else { continue };
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mutant_{seed}.mlir"));
        std::fs::write(&path, text).unwrap();
        compiled += 1;
        match check(&path, &module, ["llvm", "cranelift"][seed as usize % 2], random) {
            Ok(()) => std::fs::remove_file(path).unwrap(),
            Err(fault) => failures.push(format!("{}: {fault}", path.display())),
        }
    }
    println!("{compiled} mutants were valid");
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    assert!(compiled > (end - start) / 4);
}

fn check(path: &Path, module: &Module, backend: &str, random: &mut SmallRng) -> Result<(), String> {
    let directory = tempfile::tempdir().unwrap();
    let library = directory.path().join("mutant.so");
    let mut command = Command::new("timeout");
    command.args(["120", env!("CARGO_BIN_EXE_tosa-aot"), "--backend", backend, "-o"]).args([&library, path]);
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => {}
        Some(1) if message.contains("limit") && !library.exists() => return Ok(()),
        _ => return Err(format!("the compiler ended with {}: {message}", output.status)),
    }
    let [function] = &module.functions[..] else { return Ok(()) };
    if function.types.values().any(|ty| ty.elements() > 1 << 12) || may_take_long(&function.body) {
        return Ok(());
    }
    let arguments = arguments(function, random);
    // SAFETY: the compiler has just written the library.
    let outcome = guarded::run(&unsafe { Library::open(&library) }.unwrap(), 2, Edge::End, &[&arguments])?.remove(0);
    let right = Interpreter::new(module).call(0, &arguments).map_err(|failure| failure.violation);
    let narrowest = function.types.values().map(|ty| ty.dtype).filter(|dtype| dtype.is_float()).map(DType::bits).min();
    let tolerance = match narrowest {
        Some(8) => 0.3,
        Some(16) => 0.03,
        _ => 1e-4,
    };
    match (outcome, right) {
        (Ok(_), Ok(_)) if convolves_huge_constants(&function.body) => Ok(()),
        (Ok(results), Ok(right)) => results.iter().zip_eq(&right).try_for_each(|(got, right)| {
            let largest = right.scalars().map(|it| it.to_f64().abs()).filter(|it| it.is_finite()).fold(1.0, f64::max);
            answers::compare(got, right, |_| tolerance * largest)
        }),
        // An operator whose result is not used need not run.
        (_, Err(Violation::BadData(_) | Violation::Unpredictable(_))) => Ok(()),
        (Err(status), Ok(_)) => Err(format!("the call returned {status}")),
    }
}

/// Their sums cancel to any size, and TOSA lets an infinite weight meet the padding or not.
fn convolves_huge_constants(region: &Region) -> bool {
    let is_huge = |tensor: &Tensor| tensor.ty.dtype.is_float() && tensor.scalars().any(|it| it.to_f64().abs() > 1e6);
    region.nodes.iter().any(|node| node.op.convolution().is_some())
        && region.nodes.iter().any(|node| matches!(&node.op, Op::Const(tensor) if is_huge(tensor)))
}

fn may_take_long(region: &Region) -> bool {
    region.nodes.iter().any(|node| match &node.op {
        Op::WhileLoop { .. } => true,
        Op::AvgPool2d { pool, .. } | Op::MaxPool2d { pool, .. } => pool.kernel.iter().any(|&extent| extent > 64),
        op => op.regions().any(may_take_long),
    })
}
