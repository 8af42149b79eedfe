//! Integer layers that must keep their narrow operands, and with them the dot product instructions.

use std::path::Path;

use itertools::Itertools;
use tosa_aot::{Model, Options, Stage};
use tosa_aot_machine::Target;

/// Whether a layer from 16 channels to 16, with these element types and a kernel of 4x4, is made of dot products.
fn has_dots(operator: &str, attributes: &str, [input, sum]: [&str; 2], side: i64) -> bool {
    let weights = (0..4096).map(|at| format!("{:02X}", at * 37 % 251)).join("");
    let (x, w, y) =
        (format!("tensor<1x8x8x16x{input}>"), "tensor<16x4x4x16xi8>", format!("tensor<1x{side}x{side}x16x{sum}>"));
    let source = format!(
        r#"func.func @main(%x: {x}, %b: tensor<16x{sum}>) -> {y} {{
          %w = "tosa.const"() <{{values = dense<"0x{weights}"> : {w}}}> : () -> {w}
          %xz = "tosa.const"() <{{values = dense<0> : tensor<1x{input}>}}> : () -> tensor<1x{input}>
          %wz = "tosa.const"() <{{values = dense<0> : tensor<1xi8>}}> : () -> tensor<1xi8>
          %y = tosa.{operator} %x, %w, %b, %xz, %wz {{acc_type = {sum}, {attributes}}}
            : ({x}, {w}, tensor<16x{sum}>, tensor<1x{input}>, tensor<1xi8>) -> {y}
          return %y : {y}
        }}"#
    );
    let mut options = Options::default();
    options.schedule_for = Some(Target::AVX512_VNNI);
    let model = Model::read(source.as_bytes(), Path::new("layer.mlir"), &options).unwrap();
    model.emit(Stage::Loops).unwrap().contains(" = dot")
}

#[test]
fn a_transposed_convolution_whose_phases_read_part_of_the_weights() {
    assert!(has_dots(
        "transpose_conv2d",
        "stride = array<i64: 2, 2>, out_pad = array<i64: 0, 0, 0, 0>",
        ["i8", "i32"],
        18
    ));
}

#[test]
fn a_48_bit_sum_that_fits_32_bits() {
    let attributes = "stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>";
    assert!(has_dots("conv2d", attributes, ["i16", "i48"], 5));
}
