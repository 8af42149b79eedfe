//! The names, shapes and quantization of arguments and results.

use itertools::Itertools;
use tosa_aot_frontend::Options;
use tosa_aot_ir::graph::Module;
use tosa_aot_ir::graph::interpret::Interpreter;
use tosa_aot_ir::{DType, Port, Quantization, Scalar, Tensor};
use tosa_aot_mlir_print::print_tosa;

use super::{assert_refused, assert_same_results, mlir_opt, model, read, read_with};
use crate::readers::proto::{self, INT64, input, node, output};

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
    with_flags(text, shapes, "")
}

fn with_flags(file: impl AsRef<[u8]>, shapes: &str, dimensions: &str) -> Result<Module, String> {
    let input_shapes = shapes.split_whitespace().map(|shape| shape.parse().unwrap()).collect();
    let dimensions = dimensions.split_whitespace().map(|dimension| dimension.parse().unwrap()).collect();
    read_with(file, &Options { input_shapes, dimensions, ..Options::default() })
}

/// Each port's sizes, and its least and greatest shape.
fn describe(ports: &[Port]) -> String {
    ports.iter().map(|port| format!("{:?} {:?} {:?}", port.sizes, port.smallest_shape(), port.ty.shape)).join("; ")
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
fn a_range_makes_a_symbol() {
    for (shapes, dimensions) in [("1..3x4 0..2x4", ""), ("0..2x4", "image[0]=1..3")] {
        let signature = with_flags(DYNAMIC, shapes, dimensions).unwrap().functions.remove(0).signature;
        assert_eq!(
            describe(&signature.inputs),
            "[image[0], 4] [1, 4] [3, 4]; [1, 4] [1, 4] [1, 4]; [input2[0], 4] [0, 4] [2, 4]"
        );
        assert_eq!(signature.outputs[0].smallest_shape(), [2, 2]);
        assert_eq!(signature.outputs[0].ty.shape, [10, 2]);
    }
    assert_refused(with_shapes(DYNAMIC, "3x1..4 2x4"), "--input-shape 3x1..4 does not fit `image`");
    assert_refused(with_flags(DYNAMIC, "3x4 2x4", "image[2]=1"), "--dim image[2]=1 does not fit `image`");
    assert_refused(with_flags(DYNAMIC, "2x4", "image[0]=1..3 output0[0]=11..20"), "does not fit `output0`");
}

#[test]
fn dimensions_of_one_name_are_one_symbol() {
    let inputs = |names: [&str; 2], shapes, dimensions| {
        let [a, b] = names.map(|name| format!("tensor<?xi8> {{port.dimension_names = [\"{name}\"]}}"));
        let module = with_flags(format!("func.func @f(%a: {a}, %b: {b}) {{ return }}"), shapes, dimensions);
        describe(&module.unwrap().functions[0].signature.inputs)
    };
    assert_eq!(inputs(["n", "n"], "", "n=1..4"), "[n] [1] [4]; [n] [1] [4]");
    assert_eq!(inputs(["n", "n"], "0=1..4", ""), "[n] [1] [4]; [n] [1] [4]");
    assert_eq!(inputs(["n", "n"], "1..4 2..3", ""), "[input0[0]] [1] [4]; [input1[0]] [2] [3]");
    assert_eq!(inputs(["?", "?"], "", "?=1..4"), "[input0[0]] [1] [4]; [input1[0]] [1] [4]");
    assert_eq!(inputs(["n", "2*n + m - 1"], "", "n=1..4 m=2"), "[n] [1] [4]; [input1[0]] [3] [9]");
}

#[test]
fn shape_operators_give_for_each_size_what_they_do_when_it_is_fixed() {
    let binary = ["add", "sub", "mul", "div_floor", "div_ceil", "mod", "max", "min"].map(|name| (name, 2));
    for (name, count) in binary.into_iter().chain([("exp2", 1), ("log2_floor", 1), ("log2_ceil", 1)]) {
        let (operands, types) = (["%n", "%m"][..count].join(", "), ["S"; 2][..count].join(", "));
        let text = format!(
            "func.func @main(%a: tensor<?x?xi8>, %b: tensor<1xi8>) -> tensor<?xi8> {{
                %n = tosa.dim %a {{axis = 0 : i32}} : (tensor<?x?xi8>) -> S
                %m = tosa.dim %a {{axis = 1 : i32}} : (tensor<?x?xi8>) -> S
                %0 = tosa.{name}_shape {operands} : ({types}) -> S
                %1 = tosa.tile %b, %0 : (tensor<1xi8>, S) -> tensor<?xi8>
                return %1 : tensor<?xi8>
            }}"
        )
        .replace('S', "!tosa.shape<1>");
        let varying = with_shapes(&text, "0..9x0..3").unwrap();
        for (n, m) in (0..=9).cartesian_product(0..=3) {
            let arguments = [vec![n, m], vec![1]].map(|shape| Tensor::splat(shape, Scalar::zero(DType::I8)));
            let run = |module: &Module| Interpreter::new(module).call(0, &arguments).ok().map(|it| it[0].ty.clone());
            let fixed = with_shapes(&text, &format!("{n}x{m}")).ok();
            assert_eq!(run(&varying), fixed.as_ref().and_then(run), "{name} of {n} and {m}");
        }
    }
}

#[test]
fn an_output_bounds_a_size_that_depends_on_values() {
    let counting = |last: &str| {
        let mut graph = ["start", "limit", "step"].map(|name| input(name, INT64, &[])).to_vec();
        graph.push(input("triple", INT64, &["3"]));
        graph.extend(["range = Range start limit step", "three = Shape triple", last].map(node));
        proto::model(17, &[graph.concat(), output("y")])
    };
    let (thrice, sum) = (counting("y = Tile range three"), counting("y = ReduceSum range"));
    assert_refused(read(&thrice), "needs a bound (give the range, as in: --dim 'y[0]=0..3072')");
    assert_refused(read(&sum), "as in: --dim '@measured[0]=0..1024'");
    assert_refused(with_flags(&thrice, "", "y[0]=4..5"), "--dim y[0]=4..5 allows no value");
    assert_refused(with_flags(&sum, "", "@measured[0]=1..2 @measured[1]=1"), "is for no dimension");
    for (file, flag, accepted) in [
        (&thrice, "y[0]=4..10", 2..=3),
        (&thrice, "y[0]=9", 3..=3),
        (&thrice, "y[0]=6000..6004", 2000..=2001),
        (&sum, "@measured[0]=1..2", 1..=2),
    ] {
        let module = with_flags(file, "", flag).unwrap();
        for count in accepted.start() - 1..=accepted.end() + 1 {
            let arguments = [(vec![], 0), (vec![], count), (vec![], 1), (vec![3], 0)];
            let arguments = arguments.map(|(shape, value)| Tensor::splat(shape, Scalar::int(DType::I64, value)));
            let outcome = Interpreter::new(&module).call(0, &arguments);
            assert_eq!(outcome.is_ok(), accepted.contains(&count), "{count} with {flag}");
        }
    }
}

#[test]
fn a_range_for_an_output_is_a_promise_that_bounds_its_buffer() {
    let module = with_flags(DYNAMIC, "1..3x4 1..3x4", "output0[0]=4..8").unwrap();
    assert_eq!(module.functions[0].signature.outputs[0].ty.shape, [8, 2]);
    for (rows, is_kept) in [(1, true), (2, false)] {
        let arguments = [3, 1, rows].map(|rows| Tensor::splat([rows, 4], Scalar::zero(DType::F32)));
        assert_eq!(Interpreter::new(&module).call(0, &arguments).is_ok(), is_kept);
    }
}

#[test]
fn sizes_that_vary_are_printed_where_tosa_can_say_them() {
    let module = with_shapes(DYNAMIC, "1..3x4 1..2x4").unwrap();
    let text = print_tosa(&module).unwrap();
    mlir_opt(&text, &[]);
    assert_same_results(&module, &with_shapes(&text, "1..3x4 1..2x4").unwrap(), "a reshape");

    let pool = "max_pool2d {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>}";
    let module = with_shapes(&model(pool, "1x?x4x1xf32", "1x?x2x1xf32"), "1x2..8x4x1").unwrap();
    assert_eq!(
        print_tosa(&module).unwrap_err()[0].message,
        "tosa.max_pool2d: TOSA 1.0 cannot do this with sizes that vary"
    );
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
