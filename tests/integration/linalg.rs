//! `--emit linalg` is real MLIR, which computes the model's answers.

use std::path::Path;
use std::process::Command;

use expect_test::expect;
use itertools::Itertools;
use tosa_aot::{Model, Options, Stage};

use crate::files::{self, Case};
use crate::upstream;

#[test]
fn cases_give_their_answers_under_mlir() {
    let cases = files::models("**").into_iter().map(|model| Case::read(&model)).filter(|case| !case.calls.is_empty());
    let failures =
        cases.filter_map(|case| Some(format!("{}: {}", case.model.display(), check(&case).err()?))).join("\n");
    assert!(failures.is_empty(), "{failures}");
}

fn check(case: &Case) -> Result<(), String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tosa-aot"));
    let output = command.arg(&case.model).args(&case.flags).args(["--emit", "linalg"]).output().unwrap();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let text = String::from_utf8(output.stdout).unwrap();
    // A failed assertion ends MLIR's runner.
    let Ok(answers) = case.calls.iter().map(|(_, outcome)| outcome.as_ref()).collect::<Result<Vec<_>, _>>() else {
        return upstream::verify(&text);
    };
    let calls = case.calls.iter().map(|(arguments, _)| &arguments[..]).collect_vec();
    let results = answers[0].iter().map(|tensor| tensor.ty.clone()).collect_vec();
    case.check_outcomes(&upstream::run(&text, &calls, &results)?.into_iter().map(Ok).collect_vec())
}

#[test]
fn a_pool_is_a_pad_and_two_generics() {
    let source = "func.func @main(%x: tensor<1x4x4x2xf32>) -> tensor<1x2x2x2xf32> {
      %0 = tosa.max_pool2d %x {kernel = array<i64: 3, 3>, stride = array<i64: 2, 2>, pad = array<i64: 0, 1, 0, 1>}
        : (tensor<1x4x4x2xf32>) -> tensor<1x2x2x2xf32>
      return %0 : tensor<1x2x2x2xf32>
    }";
    let model = Model::read(source.as_bytes(), Path::new("pool.mlir"), &Options::default()).unwrap();
    expect![[r#"
        module {
          func.func @"main"(%arg0: tensor<1x4x4x2xf32> {tosa.tensor_name = "input0"}) -> (tensor<1x2x2x2xf32> {tosa.tensor_name = "output0"}) {
            %1 = tensor.empty() : tensor<1x2x2x2xf32>
            %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%1 : tensor<1x2x2x2xf32>) {
              ^point(%3: f32):
              %4 = arith.constant 0xFF800000 : f32
              linalg.yield %4 : f32
            } -> (tensor<1x2x2x2xf32>)
            %5 = arith.constant 0xFF800000 : f32
            %6 = tensor.pad %arg0 low[0, 0, 0, 0] high[0, 1, 1, 0] {
              ^fill(%7: index, %8: index, %9: index, %10: index):
              tensor.yield %5 : f32
            } : tensor<1x4x4x2xf32> to tensor<1x5x5x2xf32>
            %11 = tensor.empty() : tensor<3x3xi8>
            %12 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1 * 2 + d4, d2 * 2 + d5, d3)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d4, d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]} ins(%6, %11 : tensor<1x5x5x2xf32>, tensor<3x3xi8>) outs(%2 : tensor<1x2x2x2xf32>) {
              ^point(%13: f32, %14: i8, %15: f32):
              %16 = arith.maximumf %15, %13 : f32
              linalg.yield %16 : f32
            } -> (tensor<1x2x2x2xf32>)
            return %12 : tensor<1x2x2x2xf32>
          }
        }
    "#]].assert_eq(&model.emit(Stage::Linalg).unwrap());
}
