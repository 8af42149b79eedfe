//! What StableHLO's operations cost. Their answers are in `tests/cases/stablehlo`.

use std::path::Path;

use tosa_aot::{Artifact, Model, Options, Stage};

pub fn compile(source: &str) -> Artifact {
    Model::read(source.as_bytes(), Path::new("model.mlir"), &Options::default()).unwrap().compile("model").unwrap()
}

/// The running sums of 1024 rows, as `jax.lax.scan` writes them.
const SCAN: &str = "
!all = tensor<1024x16xf32>
!row = tensor<1x16xf32>
!int = tensor<i32>
func.func @main(%input: !all, %first: !row) -> !all {
  %zero = stablehlo.constant dense<0> : !int
  %one = stablehlo.constant dense<1> : !int
  %count = stablehlo.constant dense<1024> : !int
  %empty = stablehlo.constant dense<0.0> : !all
  %last:4 = stablehlo.while(%n = %zero, %rows = %input, %sum = %first, %sums = %empty) : !int, !all, !row, !all
  cond {
    %more = stablehlo.compare LT, %n, %count : (!int, !int) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %row = stablehlo.dynamic_slice %rows, %n, %zero, sizes = [1, 16] : (!all, !int, !int) -> !row
    %total = stablehlo.add %sum, %row : !row
    %stacked = stablehlo.dynamic_update_slice %sums, %total, %n, %zero : (!all, !row, !int, !int) -> !all
    %next = stablehlo.add %n, %one : !int
    stablehlo.return %next, %rows, %total, %stacked : !int, !all, !row, !all
  }
  return %last#3 : !all
}";

/// The results are held once in the loop and once after it. A copy that each round made would need more room.
#[test]
fn a_scan_reads_and_stacks_in_place() {
    let report = compile(SCAN).report();
    let one_copy = 1024 * 16 * 4;
    assert!(report.cpus[0].workspace_bytes < 3 * one_copy, "{} bytes", report.cpus[0].workspace_bytes);
}

fn legalized(case: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/stablehlo").join(case);
    let text = std::fs::read(&path).unwrap();
    Model::read(&text[..], &path, &Options::default()).unwrap().emit_after("legalize").unwrap()
}

#[test]
fn a_concatenation_of_many_parts_takes_few_operations() {
    let text = legalized("concatenate_many_parts.mlir");
    assert_eq!(text.matches("// tosa.concat").count(), 10, "{text}");
}

#[test]
fn a_loop_carries_only_what_is_needed() {
    let text = legalized("unneeded_carried_values.mlir");
    assert!(text.contains("add(") && !text.contains("mul("), "{text}");
}

/// Winograd's form shows in its weights, which are larger than the kernel.
#[test]
fn the_highest_precision_keeps_a_convolution_direct() {
    let weights: String = (0..9 * 32 * 32).map(|n| format!("{:08X}", (n as f32).to_bits().swap_bytes())).collect();
    let is_transformed = |precision: &str| {
        let source = format!(
            r#"!image = tensor<1x16x16x32xf32>
            !kernel = tensor<3x3x32x32xf32>
            func.func @main(%x: !image) -> !image {{
              %w = stablehlo.constant dense<"0x{weights}"> : !kernel
              %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
                window = {{pad = [[1, 1], [1, 1]]}} {{batch_group_count = 1 : i64, feature_group_count = 1 : i64,
                precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision {precision}>]}}
                : (!image, !kernel) -> !image
              return %y : !image
            }}"#
        );
        compile(&source).report().cpus[0].weight_bytes > 3 * 9 * 32 * 32 * 4 / 2
    };
    assert_eq!(["DEFAULT", "HIGH", "HIGHEST"].map(is_transformed), [true, true, false]);
}

#[test]
fn a_scatter_tests_its_index_once_and_does_not_clamp_it() {
    let source = r#"func.func @main(%counts: tensor<100xi32>, %places: tensor<999x1xi32>, %ones: tensor<999xi32>) -> tensor<100xi32> {
      %0 = "stablehlo.scatter"(%counts, %places, %ones) <{scatter_dimension_numbers = #stablehlo.scatter<
          inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
        ^bb0(%a: tensor<i32>, %b: tensor<i32>):
          %sum = stablehlo.add %a, %b : tensor<i32>
          stablehlo.return %sum : tensor<i32>
      }) : (tensor<100xi32>, tensor<999x1xi32>, tensor<999xi32>) -> tensor<100xi32>
      return %0 : tensor<100xi32>
    }"#;
    let model = Model::read(source.as_bytes(), Path::new("model.mlir"), &Options::default()).unwrap();
    let loops = model.emit(Stage::Loops).unwrap();
    assert!(model.emit(Stage::Schedule).unwrap().contains("min(max("));
    assert!(!loops.contains("min") && !loops.contains("max"), "{loops}");
}
