//! The table of passes: a snapshot of what each does, its contracts, and the manual's copy of it.
//!
//! `snapshots/PASS.mlir` is a small model, and `PASS.txt` is its program before and after that pass.
//! `UPDATE_EXPECT=1` refreshes those, and the generated parts of the manual.

mod manual;

use std::path::{Path, PathBuf};

use expect_test::expect_file;
use itertools::Itertools;
use tosa_aot_frontend::Source;
use tosa_aot_ir::graph;
use tosa_aot_ir::linalg::{Dim, Module};
use tosa_aot_lowering::passes::PASSES;
use tosa_aot_lowering::pipeline::{Contract, Pass, Pipeline, Property, Trace};
use tosa_aot_lowering::{Device, properties};
use tosa_aot_lowering_cpu::{Settings, contracts, lower_until};
use tosa_aot_machine::Target;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// With a small cache, a small model is enough to show a cut.
const TARGET: Target =
    Target { l1_bytes: 2 << 10, l2_bytes: 12 << 10, multiplies_bf16: true, has_own_adders: true, ..Target::AVX2 };

fn snapshot(name: &str, extension: &str) -> PathBuf {
    Path::new(ROOT).join(format!("tests/integration/passes/snapshots/{name}.{extension}"))
}

/// `dense<noise>` stands for distinct elements, so that a model with weights stays short.
fn read(path: &Path) -> graph::Module {
    let text = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let mut parts = text.split("dense<noise> : tensor<");
    let mut filled = parts.next().unwrap().to_owned();
    for (seed, part) in parts.enumerate() {
        let (extents, dtype) = part.split_once('>').unwrap().0.rsplit_once('x').unwrap();
        let element = |at: usize| ((at * 37 + seed * 11 + 5) % 101) as i8 - 50;
        let bytes =
            (0..extents.split('x').map(|extent| extent.parse::<usize>().unwrap()).product()).flat_map(
                |at| match dtype {
                    "f32" => (f32::from(element(at)) / 64.0).to_le_bytes().to_vec(),
                    "i16" => i16::from(element(at)).to_le_bytes().to_vec(),
                    "i8" => element(at).to_le_bytes().to_vec(),
                    _ => panic!("no noise of {dtype}"),
                },
            );
        filled += &format!("dense<\"0x{:02x}\"> : tensor<{part}", bytes.format(""));
    }
    let read = tosa_aot_frontend::read(&Source::from_bytes(filled.into_bytes()), &Default::default());
    read.unwrap_or_else(|causes| panic!("{}: {causes:?}", path.display()))
}

fn text_after(graph: &graph::Module, target: Target, pass: &str) -> String {
    lower_until(graph.clone(), &Settings::new(target, true), Some(pass), &mut Trace::default()).unwrap().to_string()
}

#[test]
fn each_pass_does_what_its_snapshot_shows() {
    let names = contracts().map(|contract| contract.name).collect_vec();
    for (position, Contract { name, .. }) in contracts().enumerate().unique_by(|(_, contract)| contract.base_name()) {
        let graph = read(&snapshot(name, "mlir"));
        let after = text_after(&graph, TARGET, name);
        let mut text = String::new();
        if let Some(earlier) = position.checked_sub(1) {
            let before = text_after(&graph, TARGET, names[earlier]);
            assert_ne!(before, after, "`{name}` does nothing to its model");
            text = format!("==== before\n{before}\n");
        }
        expect_file![snapshot(name, "txt")].assert_eq(&format!("{text}==== after\n{after}"));
    }
}

#[test]
fn each_pass_has_a_name_of_its_own_and_a_file() {
    assert!(contracts().map(|contract| contract.name).all_unique());
    for Contract { name, file, .. } in contracts() {
        assert!(Path::new(ROOT).join(file).is_file(), "`{name}` is not in {file}");
    }
}

fn pass(name: &str) -> Pass<Device> {
    let Pass { contract, run } = PASSES.iter().find(|pass| pass.contract.name == name).unwrap();
    Pass { contract: *contract, run: *run }
}

fn planted(gives: &'static [Property]) -> Contract {
    Contract { name: "planted", file: "", summary: "", needs: &[], gives }
}

fn fault_of(passes: &[Pass<Device>]) -> String {
    let (graph, mut trace) = (read(&snapshot("fuse", "mlir")), Trace::default());
    let outcome = Pipeline::new(graph.clone(), None, &mut trace).run(passes, Settings::new(TARGET, true).as_ref());
    outcome.err().expect("a fault").to_string()
}

#[test]
fn a_pass_is_refused_before_what_it_needs() {
    assert_eq!(
        fault_of(&[pass("legalize"), pass("redirect-copies"), pass("fuse")]),
        "the pass `redirect-copies` needs the property `normalized`, but no pass before it gives that"
    );
}

#[test]
fn a_pass_is_refused_once_another_has_undone_what_it_needs() {
    let adds_a_dimension = Pass {
        contract: planted(&[]),
        run: |ir, _| ir.update(|module: &mut Module| module.update_ops(|op, _| _ = op.dims.push(Dim::parallel(1)))),
    };
    let fault = fault_of(&[pass("legalize"), pass("fuse"), adds_a_dimension, pass("redirect-copies")]);
    assert!(
        fault.contains("`redirect-copies` needs the property `normalized`, but a dimension has one point"),
        "{fault}"
    );
}

#[test]
fn a_pass_is_held_to_what_it_gives_and_to_the_verifier() {
    let idle = Pass { contract: planted(&[properties::NORMALIZED]), run: |ir, _| ir };
    let fault = fault_of(&[pass("legalize"), idle]);
    assert!(fault.starts_with("the pass `planted` promises the property `normalized`"), "{fault}");

    let overruns = Pass {
        contract: planted(&[]),
        run: |ir, _| {
            ir.update(|module: &mut Module| {
                module.update_ops(|op, _| op.dims.values_mut().for_each(|dim| dim.extent += 1))
            })
        },
    };
    let fault = fault_of(&[pass("legalize"), overruns]);
    assert!(
        fault.starts_with("the pass `planted` left an invalid program") && fault.contains("leaves its tensor"),
        "{fault}"
    );
}
