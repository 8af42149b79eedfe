//! Plans for many threads, their projection, and tuning.

use std::path::Path;

use itertools::Itertools;
use tosa_aot::{Library, Model, Options, Stage};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

use super::Shell;
use crate::guarded::{self, Edge};

/// Products with few rows and with a sum along vectors, whose plans for a tile depend on its size, and a softmax.
const WIDE: &str = "
func.func @main(%x: tensor<12x2048xf32>, %w: tensor<2048x96xf32>, %few: tensor<6x512xf32>, %many: tensor<3000x512xf32>,
                %square: tensor<96x96xf32>) -> (tensor<12x96xf32>, tensor<6x3000xf32>, tensor<96x96xf32>) {
  %a = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<12x2048xf32>, tensor<2048x96xf32>) -> tensor<12x96xf32>
  %b = stablehlo.dot_general %few, %many, contracting_dims = [1] x [1]
    : (tensor<6x512xf32>, tensor<3000x512xf32>) -> tensor<6x3000xf32>
  %c = stablehlo.dot_general %w, %square, contracting_dims = [1] x [0]
    : (tensor<2048x96xf32>, tensor<96x96xf32>) -> tensor<2048x96xf32>
  %d = stablehlo.tanh %c : tensor<2048x96xf32>
  %e = stablehlo.dot_general %d, %w, contracting_dims = [0] x [0]
    : (tensor<2048x96xf32>, tensor<2048x96xf32>) -> tensor<96x96xf32>
  return %a, %b, %e : tensor<12x96xf32>, tensor<6x3000xf32>, tensor<96x96xf32>
}";

fn wide() -> Library {
    Model::read(WIDE.as_bytes(), Path::new("wide.mlir"), &Options::default())
        .unwrap()
        .compile("wide")
        .unwrap()
        .load()
        .unwrap()
}

fn with_wide() -> Shell {
    let shell = Shell::new();
    shell.write("wide.mlir", WIDE);
    shell
}

#[test]
fn every_plan_gives_the_same_bits() {
    let library = wide();
    let first = &library.report().unwrap().cpus[0].plans[0];
    let most_tasks = |threads| first.for_threads(threads).steps.iter().map(|step| step.tasks).sum::<u64>();
    assert!(most_tasks(64) > most_tasks(2), "there is no plan with more tasks");

    let argument = |ty: &TensorType| {
        let elements = (0..ty.elements()).map(|at| Scalar::float(DType::F32, (at as f64 * 0.7).sin()));
        Tensor::from_scalars(ty.clone(), elements)
    };
    let arguments = library.functions()[0].inputs.iter().map(|port| argument(&port.ty)).collect_vec();
    let results =
        [1, 2, 3, 4, 7, 12, 19, 64].map(|threads| guarded::run(&library, threads, Edge::End, &[&arguments]).unwrap());
    assert!(results[0][0].is_ok() && results.iter().all_equal());
}

#[test]
fn a_projection_stays_below_its_threads_and_names_what_limits_it() {
    let shell = with_wide();
    shell.run("tosa-aot wide.mlir -o wide.so; tosa-aot inspect wide.so").says("threads: ");
    shell
        .run("tosa-aot bench wide.so --threads 1 --runs 3 --project-threads 16 --json b.json")
        .says("projection, not a measurement");
    let results = shell.json("b.json");
    let (projection, number) = (&results["projection"], |value: &serde_json::Value| value.as_f64().unwrap());
    let steps = projection["steps"].as_array().unwrap();
    for step in steps {
        let threads = number(&step["max_threads"]).min(16.0);
        assert!(number(&step["projected_ns"]) * threads >= number(&step["alone_ns"]), "{step}");
    }
    assert!(steps.iter().any(|step| number(&step["projected_ns"]) < number(&step["alone_ns"])));
    assert!(steps.iter().map(|step| step["lost_ns"].as_u64()).is_sorted_by(|a, b| a >= b));
    let speedup =
        number(&projection["one_thread_ns"]) / steps.iter().map(|step| number(&step["projected_ns"])).sum::<f64>();
    assert!((number(&results["projected_speedup"]) / speedup - 1.0).abs() < 1e-9);
    shell.run("tosa-aot bench wide.so --threads 1 --runs 3 --baseline b.json");
    shell.exits(2, "tosa-aot bench wide.so --project-threads 0");
}

#[test]
fn a_profile_shows_the_estimate_of_each_step() {
    let shell = with_wide();
    shell.run("tosa-aot bench wide.mlir --threads 1 --runs 3 --profile --json b.json").says("estimate");
    for step in shell.json("b.json")["steps"].as_array().unwrap() {
        assert!(step["estimated_cycles"][0][0] == 1 && step["estimated_cycles"][0][1].as_u64() > Some(0), "{step}");
    }
}

#[test]
fn the_choices_of_a_tuning_give_the_same_library_again() {
    let shell = with_wide();
    shell.run("mkdir a b; tosa-aot wide.mlir -o a/m.so --tune 1 --tuning t.json").is("");
    shell.run("tosa-aot wide.mlir -o b/m.so --tuning t.json --depfile m.d; cmp a/m.so b/m.so; cat m.d").says("t.json");
    // Choices that name no layer of the model change nothing.
    shell.run("tosa-aot small.mlir --tuning t.json --emit loops > with; tosa-aot small.mlir --emit loops | cmp - with");
}

/// Tuning links before its last compile, and lld resets the options of the LLVM that it shares with the backend.
#[test]
fn a_link_does_not_change_the_code_of_later_models() {
    let shell = with_wide();
    wide();
    let assembly = Model::open(&shell.path("wide.mlir"), &Options::default()).unwrap().emit(Stage::Asm).unwrap();
    shell.write("later.s", assembly);
    shell.run("tosa-aot wide.mlir --emit asm | cmp - later.s");
}

#[test]
fn a_price_overrules_the_estimate() {
    let model = Model::read(WIDE.as_bytes(), Path::new("wide.mlir"), &Options::default()).unwrap();
    let choices = |artifact: tosa_aot::Artifact| {
        artifact.report().cpus[0].plans[0].steps.iter().map(|step| step.choice.clone()).collect_vec()
    };
    let usual = choices(model.trial([]).unwrap());
    let others = choices(model.trial(usual.iter().map(|choice| (&**choice, tosa_aot::Price::Scaled(1e3)))).unwrap());
    assert!(others.iter().all(|choice| !usual.contains(choice)));

    let mut options = Options::default();
    options.tuning = Some(tosa_aot::Tuning::new(others.clone()));
    assert_eq!(
        choices(Model::read(WIDE.as_bytes(), Path::new("wide.mlir"), &options).unwrap().compile("m").unwrap()),
        others
    );
}

#[test]
fn tuning_refuses_what_it_cannot_read_or_run() {
    let shell = Shell::new();
    let compile = "tosa-aot small.mlir -o m.so --tuning t.json";
    shell.exits(1, compile).says("t.json");
    for (text, cause) in [
        ("[", "line 1"),
        (r#"{"format": 2, "choices": []}"#, "later format"),
        (r#"{"format": 1, "choices": ["fast"]}"#, "no hexadecimal number"),
    ] {
        shell.write("t.json", text);
        shell.exits(1, compile).says(cause);
    }
    shell.write("t.json", "\u{feff}{\"format\": 1,\r\n\"choices\": [\"0f\"]}");
    shell.run(compile);
    shell.exits(2, "tosa-aot small.mlir -o m.so --tune 1 --target aarch64-linux-gnu").says("cannot run here");
    shell.exits(2, "tosa-aot small.mlir -o m.so --tune 1 --tuning small.mlir");
}
