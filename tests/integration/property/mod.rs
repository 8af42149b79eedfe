//! Seeded random graphs, compiled and compared with the interpreter.
//!
//! `TOSA_AOT_SEEDS=100..2000` runs other seeds, and `TOSA_AOT_ENGINE=Llvm` (or another [`Engine`]) only that
//! one. A failure is shrunk, and saved as a file fit for `tests/cases`.

mod case;
mod engine;
mod generator;
mod mixed;
mod networks;
mod operators;
mod proofs;
mod transformers;
mod windows;

use std::ops::Range;
use std::path::{Path, PathBuf};

use case::Case;
use engine::Engine;
use generator::Generator;
use itertools::Itertools;
use tosa_aot::{Model, Options, Stage};
use tosa_aot_ir::graph::{Op, ValueId};

use crate::answers;

/// Builds a graph, and returns its results.
type Family = fn(&mut Generator) -> Vec<ValueId>;

const MOST_FAILURES: usize = 5;

#[test]
fn mixed_operators() {
    check("mixed", mixed::graph, 0..210);
}

#[test]
fn layout_chains() {
    check("layouts", mixed::layouts, 0..84);
}

#[test]
fn values_that_meet_themselves() {
    check("diamonds", mixed::diamonds, 0..42);
}

#[test]
fn matrix_products() {
    check("product", networks::product, 0..42);
}

#[test]
fn float_networks() {
    check("float", networks::float, 0..42);
}

#[test]
fn wide_convolutions() {
    check("wide", networks::wide, 0..14);
}

#[test]
fn strided_narrow_and_integer_winograd() {
    check("variants", networks::wide_variants, 0..14);
}

#[test]
fn quantized_networks() {
    check("quantized", networks::quantized, 0..63);
}

#[test]
fn sums_from_end_to_end() {
    check("sums", proofs::sums, 0..63);
}

#[test]
fn every_narrow_input() {
    check("narrow", proofs::every_input, 0..42);
}

#[test]
fn transformer_blocks() {
    check("transformer", transformers::transformer, 0..42);
}

#[test]
fn a_failure_shrinks_to_its_operator() {
    let has_exp = |case: &Case| case.nodes.iter().any(|node| matches!(node.op, Op::Exp));
    let case = (0..).map(|seed| generate(transformers::transformer, seed)).find(has_exp).unwrap();
    assert!(case.nodes.len() > 5);
    assert_eq!(case.shrink(has_exp).nodes.len(), 1);
}

fn generate(family: Family, seed: u64) -> Case {
    let mut generator = Generator::new(seed);
    let results = family(&mut generator);
    generator.finish(results)
}

fn check(name: &str, family: Family, usual: Range<u64>) {
    let seeds = std::env::var("TOSA_AOT_SEEDS").map_or(usual, |text| {
        let (start, end) = text.split_once("..").expect("TOSA_AOT_SEEDS is a range such as 100..2000");
        start.parse().unwrap()..end.parse().unwrap()
    });
    let only = std::env::var("TOSA_AOT_ENGINE").unwrap_or_default();
    let failures = seeds.filter_map(|seed| {
        let case = generate(family, seed);
        let mut engines = Engine::for_seed(seed).into_iter().filter(|engine| format!("{engine:?}").contains(&only));
        let engine = engines.find(|engine| engine.check(&case).is_err())?;
        let small = case.shrink(|case| engine.check(case).is_err());
        let fault = engine.check(&small).err().unwrap_or_else(|| "it fails only sometimes".into());
        let operators = small.nodes.iter().map(|node| node.op.name()).filter(|&name| name != "tosa.const").join(" ");
        let path = save(&format!("{name}_{seed}.mlir"), &small, engine);
        Some(format!("{}: {fault}\n  in {operators}\n  on {engine:?}", path.display()))
    });
    let failures = failures.take(MOST_FAILURES).join("\n");
    assert!(failures.is_empty(), "\n{failures}");
}

fn save(name: &str, case: &Case, engine: Engine) -> PathBuf {
    let tolerance = case.expected().map(|value| value.tolerance).fold(0.0, f64::max);
    let mut lines = vec![format!("// Failed on {engine:?}"), format!("// tolerance: {tolerance:.1e}")];
    lines.extend(case.arguments().iter().map(|tensor| format!("// input: {}", answers::spell(tensor))));
    lines.extend(case.expected().map(|value| format!("// expect: {}", answers::spell(&value.tensor))));
    let model = Model::from_graph(case.module(), &Options::default()).and_then(|model| model.emit(Stage::Tosa));
    lines.push(model.unwrap_or_else(|error| format!("// {error}")));
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, lines.join("\n")).unwrap();
    path
}
