//! Products on the integer kernels against the specification's way: dequantize, multiply floats, quantize.

use std::path::Path;

use itertools::Itertools;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use tosa_aot::{Model, Options, Stage};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};
use tosa_aot_machine::Target;

use super::run;

/// A shape, a storage type, and what `!quant.uniform` says after the expressed type.
type Quantized<'a> = (&'a [i64], DType, &'a str);

fn types(&(shape, stored, parameters): &Quantized) -> [String; 2] {
    let shape = shape.iter().map(|extent| format!("{extent}x")).join("");
    let stored = stored.name().replace("ui", "u");
    [format!("tensor<{shape}!quant.uniform<{stored}:f32{parameters}>>"), format!("tensor<{shape}f32>")]
}

/// `operation` takes `%lhs` and `%rhs`. Every scale is a power of two, so the floats are exact.
#[track_caller]
fn check(operation: &str, tensors: [Quantized; 3]) {
    let [[a, real_a], [b, real_b], [c, real_c]] = tensors.each_ref().map(types);
    let on = |lhs, rhs| operation.replace("%lhs", lhs).replace("%rhs", rhs);
    let (direct, in_floats) = (on("%a", "%b"), on("%x", "%y"));
    let source = format!(
        "func.func @main(%a: {a}, %b: {b}) -> ({c}, {c}) {{
          %0 = {direct} : ({a}, {b}) -> {c}
          %x = stablehlo.uniform_dequantize %a : ({a}) -> {real_a}
          %y = stablehlo.uniform_dequantize %b : ({b}) -> {real_b}
          %z = {in_floats} : ({real_a}, {real_b}) -> {real_c}
          %1 = stablehlo.uniform_quantize %z : ({real_c}) -> {c}
          return %0, %1 : {c}, {c}
        }}"
    );
    let rng = &mut SmallRng::seed_from_u64(0);
    let arguments = [0, 1].map(|at| {
        let ty = TensorType::new(tensors[at].1, tensors[at].0);
        let stored = (0..ty.elements()).map(|_| Scalar::int(ty.dtype, rng.random_range(0..256))).collect_vec();
        Tensor::from_scalars(ty, stored)
    });
    let results = run(&source, &arguments);
    assert_eq!(results[0].scalars().collect_vec(), results[1].scalars().collect_vec());
    assert!(results[0].scalars().unique().count() > 8, "the results are mostly saturated");
}

#[test]
fn matrix_products() {
    use DType::{I4, I8, I16, I32, U8};
    let batched = "stablehlo.dot_general %lhs, %rhs, batching_dims = [0] x [1], contracting_dims = [2] x [2]";
    let [lhs, rhs, result]: [&[i64]; 3] = [&[2, 5, 7], &[3, 2, 7], &[2, 5, 3]];
    check(batched, [(lhs, I8, ", 0.5:-3"), (rhs, I8, ", 0.25"), (result, I32, ", 0.125")]);
    check(batched, [(lhs, U8, ", 0.5:131"), (rhs, U8, ", 0.25:100"), (result, U8, ", 64.0:120")]);
    check(batched, [(lhs, I8, ", 0.5:7"), (rhs, I8, ":0, {0.25, 0.5, 1.0}"), (result, I8, ", 128.0:-5")]);
    check(batched, [(lhs, I8, ", 0.5"), (rhs, I8, ":1, {0.25:1, 0.5:-9}"), (result, I16, ":0, {2.0:3, 8.0}")]);
    check(batched, [(lhs, I16, ", 0.5:100"), (rhs, I4, ", 0.25:1"), (result, I8, ", 4.0")]);
    // Scales that differ within a sum.
    check(
        "stablehlo.dot %lhs, %rhs",
        [(&[6, 2], I8, ", 0.5"), (&[2, 6], I8, ":0, {0.25, 1.0}"), (&[6, 6], I8, ", 64.0")],
    );
}

/// Padding and dilation add the number 0, which is stored as the zero point.
#[test]
fn convolutions() {
    use DType::{I8, U8};
    let convolution = |window: &str, groups: i64| {
        format!(
            "stablehlo.convolution(%lhs, %rhs) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, f, 0, 1], window = {{{window}}}
              {{batch_group_count = 1, feature_group_count = {groups}}}"
        )
    };
    let (input, by_channel): (Quantized, _) = ((&[1, 4, 4, 2], I8, ", 0.5:-20"), ":3, {0.25, 0.5}");
    let kernel: Quantized = (&[3, 3, 2, 2], I8, by_channel);
    check(&convolution("pad = [[1, 1], [2, 0]]", 1), [input, kernel, (&[1, 2, 4, 4], I8, ":1, {64.0:3, 128.0}")]);
    check(
        &convolution("pad = [[2, 2], [1, 1]], lhs_dilate = [2, 2]", 1),
        [input, kernel, (&[1, 2, 9, 7], I8, ", 64.0")],
    );
    check(&convolution("stride = [2, 1], lhs_dilate = [2, 1]", 1), [input, kernel, (&[1, 2, 3, 2], I8, ", 64.0")]);
    let depthwise =
        [(input.0, U8, ", 0.5:90"), (&[3, 3, 1, 2][..], U8, ", 0.5:140"), (&[1, 2, 4, 4][..], U8, ", 128.0:128")];
    check(&convolution("pad = [[1, 1], [1, 1]]", 2), depthwise);
}

#[test]
fn bytes_are_multiplied_by_dot_product_instructions() {
    let weights = (0..1024).map(|at| format!("{:02X}", at * 37 % 251)).join("");
    let source = format!(
        r#"!x = tensor<8x32x!quant.uniform<u8:f32, 0.1:120>>
        !w = tensor<32x32x!quant.uniform<i8:f32, 0.02>>
        func.func @main(%x: !x) -> !x {{
          %w = stablehlo.constant() {{value = dense<"0x{weights}"> : tensor<32x32xi8>}} : () -> !w
          %y = stablehlo.dot %x, %w : (!x, !w) -> !x
          return %y : !x
        }}"#
    );
    let mut options = Options::default();
    options.schedule_for = Some(Target::AVX512_VNNI);
    let model = Model::read(source.as_bytes(), Path::new("layer.mlir"), &options).unwrap();
    assert!(model.emit(Stage::Loops).unwrap().contains(" = dot"));
}
