//! The names, shapes and quantization of arguments and results.

use itertools::Itertools;
use tosa_aot_frontend::Options;
use tosa_aot_ir::graph::Module;
use tosa_aot_ir::{DType, Quantization};

use super::{assert_refused, read, read_with};

const DYNAMIC: &str = r#"
func.func @main(%a: tensor<?x4xf32> {tf_saved_model.index_path = ["image"]}, %b: tensor<1x4xf32>, %c: tensor<?x?xf32>)
        -> tensor<?x2xf32> {
    %0 = tosa.add %a, %b : (tensor<?x4xf32>, tensor<1x4xf32>) -> tensor<?x4xf32>
    %1 = tosa.concat %0, %c {axis = 0 : i32} : (tensor<?x4xf32>, tensor<?x?xf32>) -> tensor<?x4xf32>
    %2 = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %3 = tosa.reshape %1, %2 : (tensor<?x4xf32>, !tosa.shape<2>) -> tensor<?x2xf32>
    return %3 : tensor<?x2xf32>
}"#;

fn with_shapes(text: &str, shapes: &str) -> Result<Module, String> {
    let input_shapes = shapes.split_whitespace().map(|shape| shape.parse().unwrap()).collect();
    read_with(text, &Options { input_shapes, ..Options::default() })
}

fn result_shape(module: Result<Module, String>) -> Vec<i64> {
    module.unwrap().functions[0].signature.outputs[0].ty.shape.clone()
}

#[test]
fn shapes_are_given_by_order_index_or_name() {
    for shapes in ["3x4 2x4", "3x4 1x4 2x4", "2=2x4 0=3x4", "2x4 image=3x4"] {
        assert_eq!(result_shape(with_shapes(DYNAMIC, shapes)), [10, 2], "{shapes}");
    }
}

#[test]
fn wrong_shapes_are_refused() {
    for (shapes, words) in [
        ("", "--input-shape 0=1x4 --input-shape 2=1x1"),
        ("3x4", "as in: --input-shape 2=1x1"),
        ("3x5 2x4", "--input-shape 3x5 does not fit `image`"),
        ("3x4 2x5", "tosa.concat: wrong shape for operand 1"),
        ("picture=3x4 2x4", "the arguments are: image, input1, input2"),
        ("0=3x4 image=3x4 2=2x4", "given twice"),
        ("999999999999x4 2x4", "too large"),
    ] {
        assert_refused(with_shapes(DYNAMIC, shapes), words);
    }
}

#[test]
fn shape_arithmetic_is_folded() {
    let text = "func.func @main(%a: tensor<?x?xi8>) -> tensor<?xi8> {
        %0 = tosa.dim %a {axis = 0 : i32} : (tensor<?x?xi8>) -> !tosa.shape<1>
        %1 = tosa.dim %a {axis = 1 : i32} : (tensor<?x?xi8>) -> !tosa.shape<1>
        %2 = tosa.mul_shape %0, %1 : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
        %3 = tosa.reshape %a, %2 : (tensor<?x?xi8>, !tosa.shape<1>) -> tensor<?xi8>
        return %3 : tensor<?xi8>
    }";
    assert_eq!(result_shape(with_shapes(text, "3x5")), [15]);
}

#[test]
fn names_come_from_each_exporter() {
    for (argument, result, function, names) in [
        ("", "", "", "input0 output0"),
        (r#"{tf_saved_model.index_path = ["x"]}"#, r#"{tf_saved_model.index_path = ["y"]}"#, "", "x y"),
        ("", "", r#"attributes {tf.entry_function = {inputs = "x:0", outputs = "Identity"}}"#, "x:0 Identity"),
        (r#"{tosa.tensor_name = "\C3\A9\22"}"#, r#"{onnx.name = "y"}"#, "", "é\" y"),
        (r#"loc("x")"#, r#"{jax.result_info = "result"}"#, "", "x result"),
        ("loc(#loc1)", "", "", "pixels output0"),
        (r#"loc("model.py":1:2)"#, "", "", "input0 output0"),
    ] {
        let text = format!(
            "#loc1 = loc(\"pixels\")
             func.func @main(%a: tensor<i8> {argument}) -> (tensor<i8> {result}) {function} {{ return %a : tensor<i8> }}"
        );
        let signature = read(text).unwrap().functions.remove(0).signature;
        assert_eq!(signature.inputs.iter().chain(&signature.outputs).map(|port| &port.name).join(" "), names);
    }
}

#[test]
fn names_come_through_the_wrapper_of_a_jax_export() {
    let text = r#"func.func @main(%a: tensor<i8> loc(unknown)) {
        %size = stablehlo.constant dense<1> : tensor<i32>
        call @_wrapped_jax_export_main(%size, %a) : (tensor<i32>, tensor<i8>) -> ()
        return
    }
    func.func private @_wrapped_jax_export_main(%size: tensor<i32>, %a: tensor<i8> loc("image")) { return }"#;
    assert_eq!(read(text).unwrap().functions[0].signature.inputs[0].name, "image");
}

#[test]
fn quantized_types_give_a_scale_and_a_zero_point() {
    let uniform = |scale, zero_point| Some(Quantization { scale, zero_point });
    for (element, dtype, quantization) in [
        ("u8:f32, 2.000000e-02:121", DType::U8, uniform(0.02, 121)),
        ("i8<-127:127>:f32, 0.5:-3", DType::I8, uniform(0.5, -3)),
        ("i16:f32, 0.25", DType::I16, uniform(0.25, 0)),
        ("i8:f32:0, {0.5, 0.25:1}", DType::I8, None),
    ] {
        let ty = format!("tensor<2x!quant.uniform<{element}>>");
        let text = format!("func.func @main(%a: {ty}) -> {ty} {{ return %a : {ty} }}");
        for file in [super::mlir_opt(&text, &["--emit-bytecode"]), super::upgraded(&text).into(), text.into()] {
            let signature = read(file).unwrap().functions.remove(0).signature;
            for port in [&signature.inputs[0], &signature.outputs[0]] {
                assert_eq!((port.ty.dtype, port.quantization), (dtype, quantization));
            }
        }
    }
}
