//! Shapes that are large enough for each schedule, on each class of device, against the CPU.
//!
//! The elements are small whole numbers, so that floats too must agree exactly.

use std::path::Path;

use itertools::Itertools;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tosa_aot::{Model, Options, Port};
use tosa_aot_ir::{DType, Scalar, Tensor};
use tosa_aot_ir_gpu::Feature;

use super::device::{self, ROLES, Role};
use super::{lower, model};
use crate::answers;
use crate::guarded::{self, Edge};

/// `plan` is a part of the schedule that a desktop GPU must get for the first dispatch.
#[track_caller]
fn check(text: &str, plan: &str) {
    let program = lower(text);
    let first = program.functions[0].dispatches().next().unwrap().launches[0].kernel;
    assert!(program.variants[0].kernels[first].plan.contains(plan), "no `{plan}` in {program}");

    let on_cpu = Model::read(text.as_bytes(), Path::new("test.mlir"), &Options::default()).unwrap();
    let on_cpu = on_cpu.compile("test").unwrap().load().unwrap();
    let mut random = StdRng::seed_from_u64(0);
    let mut draw = |port: &Port| {
        let element = |_| Scalar::int(DType::I8, random.random_range(-4..=4)).convert(port.ty.dtype);
        Tensor::from_scalars(port.ty.clone(), (0..port.ty.elements()).map(element))
    };
    let arguments = on_cpu.functions()[0].inputs.iter().map(&mut draw).collect_vec();
    let right = guarded::run(&on_cpu, 1, Edge::End, &[&arguments]).unwrap().remove(0).unwrap();
    device::validate(&model(text)).unwrap();
    let artifact = model(text).compile("test").unwrap();
    for role in ROLES[1..4].iter().chain(&[Role { vector_bits: 512, ..ROLES[0] }]) {
        let found = device::run_artifact(&artifact, *role, &[(0, &arguments)]).unwrap().remove(0).unwrap();
        for (found, right) in found.iter().zip_eq(&right) {
            answers::compare(found, right, |_| 0.0).unwrap_or_else(|how| panic!("on {role:?}, {how}"));
        }
    }
}

/// With `is_constant`, the second operand is weights.
fn product([rows, depth, columns]: [i64; 3], [from, to]: [&str; 2], is_constant: bool) -> String {
    let (a, b) = (format!("tensor<{rows}x{depth}x{from}>"), format!("tensor<{depth}x{columns}x{from}>"));
    let result = format!("tensor<{rows}x{columns}x{to}>");
    let (argument, constant) = if is_constant {
        let dtype = DType::ALL.into_iter().find(|dtype| dtype.name() == from).unwrap();
        let element = |index: i64| Scalar::int(DType::I8, index * index % 7 - 3).convert(dtype);
        let data = Tensor::from_scalars(
            tosa_aot_ir::TensorType::new(dtype, [depth * columns]),
            (0..depth * columns).map(element),
        )
        .data;
        (String::new(), format!("%b = stablehlo.constant dense<\"0x{:02x}\"> : {b}", data.iter().format("")))
    } else {
        (format!(", %b: {b}"), String::new())
    };
    format!(
        "func.func @main(%a: {a}{argument}) -> {result} {{
           {constant}
           %c = stablehlo.dot %a, %b : ({a}, {b}) -> {result}
           return %c : {result}
         }}"
    )
}

fn reduction(operation: &str, initial: &str, shape: &[i64], axis: usize, dtype: &str) -> String {
    let spell = |shape: &[i64]| format!("tensor<{}{dtype}>", shape.iter().map(|extent| format!("{extent}x")).join(""));
    let (input, result) = (spell(shape), spell(&[&shape[..axis], &shape[axis + 1..]].concat()));
    format!(
        "func.func @main(%x: {input}) -> {result} {{
           %start = stablehlo.constant dense<{initial}> : tensor<{dtype}>
           %y = stablehlo.reduce(%x init: %start) applies stablehlo.{operation} across dimensions = [{axis}]
             : ({input}, tensor<{dtype}>) -> {result}
           return %y : {result}
         }}"
    )
}

#[test]
fn products_are_staged_in_tiles_that_suit_their_shape() {
    check(&product([1530, 24, 1400], ["f32"; 2], true), "staged 128x128x16");
    check(&product([700, 37, 701], ["f32"; 2], false), "staged 64x64x16");
    check(&product([49, 100, 96], ["f32"; 2], true), "staged 16x32x32");
}

#[test]
fn bytes_are_multiplied_in_fours() {
    check(&product([70, 208, 96], ["i8", "i32"], true), "each, by dot products");
    check(&product([2, 512, 100], ["i8", "i32"], true), "slices, by dot products");
}

#[test]
fn a_long_depth_with_few_results_is_shared_out() {
    let text = product([12, 6144, 32], ["f32"; 2], true);
    assert_eq!(lower(&text).functions[0].dispatches().count(), 2);
    check(&text, "[6] of [12] by [32/4], depth [1024]");
    check(&reduction("add", "3.0", &[1 << 18], 0, "f32"), "[16] over 1 lanes, depth [16384/4] in 256 slices");
}

#[test]
fn rows_are_reduced_by_a_workgroup() {
    check(&reduction("maximum", "-3.0", &[5, 1001], 1, "f32"), "over 1 lanes");
    check(&reduction("add", "7", &[3, 777], 1, "i64"), "over 1 lanes");
    check(&reduction("add", "1.0", &[300, 40], 0, "f32"), "over 8 lanes, depth [300/4] in 32 slices");
}

#[test]
fn a_grid_goes_on_past_65535_workgroups() {
    // Rows of 3 are no whole vectors, so each element takes an invocation.
    let text = "func.func @main(%x: tensor<1399000xi32>, %y: tensor<3xi32>) -> tensor<1399000x3xi32> {
                  %a = stablehlo.broadcast_in_dim %x, dims = [0] : (tensor<1399000xi32>) -> tensor<1399000x3xi32>
                  %b = stablehlo.broadcast_in_dim %y, dims = [1] : (tensor<3xi32>) -> tensor<1399000x3xi32>
                  %c = stablehlo.add %a, %b : tensor<1399000x3xi32>
                  return %c : tensor<1399000x3xi32>
                }";
    assert!(lower(text).functions[0].dispatches().all(|dispatch| dispatch.launches[2].groups.most() > 65_535));
    check(text, "over 256 lanes");
}

#[test]
fn a_long_sum_does_not_drift() {
    // No part divides a prime number of terms, so one workgroup takes them all.
    let artifact = model(&reduction("add", "0.0", &[1_000_003], 0, "f32")).compile("test").unwrap();
    let tenths = [Tensor::splat([1_000_003], Scalar::float(DType::F32, 0.1))];
    for role in &ROLES[..3] {
        let sum =
            device::run_artifact(&artifact, *role, &[(0, &tenths)]).unwrap().remove(0).unwrap()[0].get(0).to_f64();
        assert!((sum / 100_000.3 - 1.0).abs() < 1e-6, "{sum} on {role:?}");
    }
}

#[test]
fn common_layers_ask_for_no_wide_types() {
    let program = lower(
        "func.func @main(%x: tensor<9xf32>, %ids: tensor<9xi64>, %n: tensor<9xi32>) -> (tensor<9xf32>, tensor<9xi32>) {
           %three = stablehlo.constant dense<3.0> : tensor<9xf32>
           %cube = stablehlo.power %x, %three : tensor<9xf32>
           %curve = chlo.erf %cube : tensor<9xf32> -> tensor<9xf32>
           %squares = stablehlo.multiply %ids, %ids : tensor<9xi64>
           %wide = stablehlo.convert %squares : (tensor<9xi64>) -> tensor<9xf32>
           %y = stablehlo.divide %curve, %wide : tensor<9xf32>
           %short = stablehlo.convert %ids : (tensor<9xi64>) -> tensor<9xi32>
           %m = stablehlo.divide %n, %short : tensor<9xi32>
           return %y, %m : tensor<9xf32>, tensor<9xi32>
         }",
    );
    assert_eq!(Vec::from_iter(program.variants[2].needs().features), [Feature::SpecialValues32]);
}

/// No software device shows the fault that `cases/stablehlo/abs_of_nan.mlir` shows on NVIDIA's.
#[test]
fn an_absolute_value_is_not_left_to_the_driver() {
    let model = super::model(
        "func.func @main(%x: tensor<9xf32>) -> tensor<9xf32> {
           %y = stablehlo.abs %x : tensor<9xf32>
           return %y : tensor<9xf32>
         }",
    );
    let text = model.emit(tosa_aot::Stage::Spirv).unwrap();
    assert!(text.contains("UMin") && !text.contains("FAbs"), "{text}");
}
