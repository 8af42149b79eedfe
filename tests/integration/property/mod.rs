//! Seeded random graphs, compiled and compared with the interpreter.
//!
//! `TOSA_AOT_SEEDS=100..2000` runs other seeds, and `TOSA_AOT_ENGINE=Llvm` (or another of
//! [`Engine::KINDS`]) only that engine. A failure is shrunk, pinned on the first pass that changes its result, and
//! [saved](listing).

mod bf16;
mod blame;
mod case;
mod compressed;
mod crossing;
mod engine;
mod generator;
mod listing;
mod masked;
mod mixed;
mod networks;
mod operators;
mod padded;
mod proofs;
mod scenario;
mod sized_operators;
mod sizes;
mod sparse;
mod state;
mod transformers;
mod varying;
mod windows;

use std::ops::Range;
use std::path::{Path, PathBuf};

use case::Case;
use engine::Engine;
use generator::Generator;
use itertools::Itertools;
use scenario::Scenario;
use tosa_aot_ir::graph::{Op, ValueId};
use tosa_aot_ir::scalar::{Node, UnaryOp};
use tosa_aot_ir::{DType, linalg};
use tosa_aot_machine::Target;

/// Builds a graph, and returns its results.
type Family = fn(&mut Generator) -> Vec<ValueId>;

const MOST_FAILURES: usize = 5;

#[test]
fn mixed_operators() {
    check("mixed", mixed::graph, 0..210);
}

#[test]
fn planes_that_become_pixels() {
    check("planes", mixed::planes_to_pixels, 0..40);
}

#[test]
fn layout_chains() {
    check("layouts", mixed::layouts, 0..84);
}

#[test]
fn transposes_of_gathered_and_padded_rows() {
    check("rows", mixed::transposed_rows, 0..84);
}

#[test]
fn gathers_from_large_tables() {
    check("far", mixed::far_rows, 0..40);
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
fn products_with_crossed_pairs() {
    check("crossed", crossing::products, 0..40);
}

#[test]
fn products_that_skip_zeros() {
    check("sparse", sparse::products, 0..40);
    for (seed, engine) in (0..30).cartesian_product(Engine::WIDEST) {
        assert_eq!(engine.check(&generate(sparse::products, 1, seed).scenario()), Ok(()), "seed {seed} on {engine:?}");
    }
}

#[test]
fn products_of_bf16() {
    check("bf16", bf16::products, 0..60);
}

#[test]
fn compressed_weights() {
    check("compressed", compressed::products, 0..60);
}

#[test]
fn grouped_queries() {
    check("grouped", compressed::grouped_queries, 0..20);
}

#[test]
fn pixel_shuffles() {
    check("shuffles", networks::pixel_shuffles, 0..50);
}

#[test]
fn enlarged_planes() {
    check("enlarged", networks::enlarged_planes, 0..40);
}

#[test]
fn convolutions_to_few_channels() {
    check("taps", networks::few_channels, 0..40);
}

#[test]
fn depthwise_convolutions_of_many_bytes() {
    check("words", networks::sliding_words, 0..60);
}

#[test]
fn large_depthwise_filters() {
    check("filters", networks::large_filters, 0..50);
}

#[test]
fn convolutions_that_lie_much_in_their_padding() {
    check("padded", padded::small_pictures, 0..60);
}

#[test]
fn layers_on_planes() {
    check("planar", networks::planar_layers, 0..70);
}

#[test]
fn layers_that_half_fill_a_vector() {
    check("thin", networks::thin_layers, 0..50);
}

#[test]
fn pools_with_wide_windows() {
    check("pools", networks::wide_pools, 0..24);
}

#[test]
fn products_with_few_columns() {
    check("columns", networks::few_columns, 0..45);
}

#[test]
fn sums_of_large_inputs() {
    check("streamed", networks::streamed_sums, 0..20);
}

#[test]
fn masked_attention() {
    check("masked", masked::attention, 0..30);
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
fn rows_that_overflow_the_cache() {
    check("panorama", networks::panorama, 0..10);
}

#[test]
fn large_reductions_with_few_results() {
    check("few", networks::few_results, 0..21);
}

#[test]
fn batches_that_are_padded_along_one_axis() {
    check("padded", networks::one_padded_axis, 0..28);
}

#[test]
fn strided_narrow_and_integer_winograd() {
    check("variants", networks::wide_variants, 0..14);
}

#[test]
fn dilated_and_long_winograd() {
    check("dilated", networks::dilated_and_long, 0..36);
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
fn variables_and_several_functions() {
    check_seeds(
        "state",
        0..150,
        |seed| state::scenario(seed, state::STATEMENTS),
        |seed, fails| {
            let mut longer_and_longer = (1..=state::STATEMENTS).map(|statements| state::scenario(seed, statements));
            longer_and_longer.find(fails).unwrap_or_else(|| state::scenario(seed, state::STATEMENTS))
        },
    );
}

#[test]
fn a_failure_is_pinned_on_its_pass() {
    let mut generator = Generator::new(0);
    let x = generator.data(DType::F32, [8]);
    let x = generator.argument(x);
    let y = generator.shaped(Op::Abs, &[x], [8]).unwrap();
    let scenario = generator.finish(vec![y]).scenario();
    let lower = |pass: &str| blame::lower(&scenario, Target::AVX2, pass);
    assert_eq!(blame::first_faulty_pass(&scenario, Target::AVX2, lower), None);

    let negate = |module: &mut linalg::Module| {
        module.update_ops(|op, _| {
            op.rewrite(|body, _, node, dtype| match node {
                Node::Unary(UnaryOp::Abs, x) => body.unary(UnaryOp::Negate, x),
                _ => body.add(node, dtype),
            })
        })
    };
    let faulty = |pass: &str| {
        lower(pass).map(|ir| if ["simplify", "winograd"].contains(&pass) { ir.update(negate) } else { ir })
    };
    assert_eq!(blame::first_faulty_pass(&scenario, Target::AVX2, faulty), Some("simplify"));
}

#[test]
fn a_failure_shrinks_to_its_operator() {
    let has_exp = |case: &Case| case.nodes.iter().any(|node| matches!(node.op, Op::Exp));
    let case = (0..).map(|seed| generate(transformers::transformer, 1, seed)).find(has_exp).unwrap();
    assert!(case.nodes.len() > 5);
    assert_eq!(case.shrink(has_exp).nodes.len(), 1);
}

fn generate(family: Family, calls: usize, seed: u64) -> Case {
    let mut cases = (0..).map(|attempt| {
        let mut generator = Generator::with_calls(seed + (attempt << 32), calls);
        let results = family(&mut generator);
        generator.finish(results)
    });
    cases.find(|case| calls == 1 || case.varies()).expect("it has no end")
}

fn check(name: &str, family: Family, usual: Range<u64>) {
    check_calls(name, family, 1, usual);
}

fn check_calls(name: &str, family: Family, calls: usize, usual: Range<u64>) {
    let shrink = |seed, fails: &dyn Fn(&Scenario) -> bool| {
        generate(family, calls, seed).shrink(|case| fails(&case.scenario())).scenario()
    };
    check_seeds(name, usual, |seed| generate(family, calls, seed).scenario(), shrink);
}

/// `shrink` gives the smallest form of a seed's scenario that fails a test.
fn check_seeds(
    name: &str,
    usual: Range<u64>,
    generate: impl Fn(u64) -> Scenario,
    shrink: impl Fn(u64, &dyn Fn(&Scenario) -> bool) -> Scenario,
) {
    let seeds = std::env::var("TOSA_AOT_SEEDS").map_or(usual, |text| {
        let (start, end) = text.split_once("..").expect("TOSA_AOT_SEEDS is a range such as 100..2000");
        start.parse().unwrap()..end.parse().unwrap()
    });
    assert!(!seeds.is_empty(), "TOSA_AOT_SEEDS holds no seed");
    let only = std::env::var("TOSA_AOT_ENGINE").ok();
    let is_known = only.as_deref().is_none_or(|kind| Engine::KINDS.contains(&kind));
    assert!(is_known, "TOSA_AOT_ENGINE is none of {:?}", Engine::KINDS);

    let failures = seeds.filter_map(|seed| {
        let scenario = generate(seed);
        let mut engines = Engine::for_seed(seed, &scenario, only.as_deref()).into_iter();
        let is_chosen = |engine: &Engine| only.as_deref().is_none_or(|kind| kind == engine.kind());
        let engine = engines.find(|engine| is_chosen(engine) && engine.check(&scenario).is_err())?;
        let small = shrink(seed, &|scenario| engine.check(scenario).is_err());
        let fault = engine.check(&small).err().unwrap_or_else(|| "it fails only sometimes".into());
        let nodes = small.module.functions.iter().flat_map(|function| &function.body.nodes);
        let operators = nodes.map(|node| node.op.name()).filter(|&name| name != "tosa.const").join(" ");
        let path = save(&format!("{name}_{seed}.mlir"), &small, engine, &fault);
        Some(format!("{}: {fault}\n  in {operators}\n  on {engine:?}\n  {}", path.display(), engine.blame(&small)))
    });
    let failures = failures.take(MOST_FAILURES).join("\n");
    assert!(failures.is_empty(), "\n{failures}");
}

fn save(name: &str, scenario: &Scenario, engine: Engine, fault: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&path, format!("// Failed on {engine:?}: {fault:?}\n{}", listing::write(scenario, engine.target())))
        .unwrap();
    path
}
