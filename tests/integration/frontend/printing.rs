//! `--emit tosa`, and MLIR's check of what is printed.

use itertools::Itertools;
use tosa_aot::{Error, Model, Stage};
use tosa_aot_frontend::verify_mlir;
use tosa_aot_ir::DType::F32;
use tosa_aot_ir::graph::interpret::Interpreter;
use tosa_aot_ir::graph::{Op, Region};
use tosa_aot_ir::{Scalar, Tensor, TensorType};
use tosa_aot_mlir_print::print_tosa;

use super::{assert_same_results, cases, mlir_opt, model, read};

#[test]
fn mlir_accepts_what_is_printed_and_it_means_the_same() {
    let modules = cases().into_iter().map(|text| read(text).unwrap());
    let (modules, texts): (Vec<_>, Vec<_>) =
        modules.filter_map(|module| print_tosa(&module).ok().map(|text| (module, text))).unzip();
    assert!(modules.len() > 70);
    let reprinted = String::from_utf8(mlir_opt(&texts.join("// -----\n"), &["--split-input-file"])).unwrap();
    for (module, text) in modules.iter().zip_eq(reprinted.split("// -----\n")) {
        let again = read(text).unwrap();
        for (function, printed) in module.functions.iter().zip_eq(&again.functions) {
            // TOSA has no complex numbers, so such a port is printed as the pairs that the C ABI shows.
            let mut signature = function.signature.clone();
            signature.inputs.iter_mut().chain(&mut signature.outputs).for_each(|port| port.is_complex = false);
            assert_eq!(signature, printed.signature);
        }
        if !module.functions.iter().any(|function| has_nearest_operators(&function.body)) {
            assert_same_results(module, &again, text);
        }
    }
}

fn has_nearest_operators(region: &Region) -> bool {
    region.nodes.iter().any(|node| matches!(node.op, Op::Extended(..)) || node.op.regions().any(has_nearest_operators))
}

#[test]
fn division_and_square_roots_are_printed_with_reciprocals() {
    let text = "func.func @main(%a: tensor<4xf32>, %b: tensor<f32>) -> tensor<4xf32> {
        %0 = stablehlo.sqrt %a : tensor<4xf32>
        %1 = chlo.broadcast_divide %0, %b : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
        return %1 : tensor<4xf32>
    }";
    let module = read(mlir_opt(&print_tosa(&read(text).unwrap()).unwrap(), &[])).unwrap();
    let tensor = |shape: &[i64], values: &[f64]| {
        Tensor::from_scalars(TensorType::new(F32, shape), values.iter().map(|&value| Scalar::float(F32, value)))
    };
    let arguments = [tensor(&[4], &[0.0, 4.0, 64.0, f64::INFINITY]), tensor(&[], &[-0.5])];
    let results = Interpreter::new(&module).call(0, &arguments).unwrap();
    assert_eq!(results, [tensor(&[4], &[-0.0, -4.0, -16.0, f64::NEG_INFINITY])]);
}

#[test]
fn what_tosa_cannot_say_is_refused_by_name() {
    let text = "func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {
        %0 = stablehlo.atan2 %a, %a : tensor<2xf32>
        return %0 : tensor<2xf32>
    }";
    let reasons = print_tosa(&read(text).unwrap()).unwrap_err();
    assert_eq!(reasons[0].message, "stablehlo.atan2: TOSA has no operators that do this exactly");
    assert_eq!(reasons[0].location.line, 2);
}

#[test]
fn what_mlir_would_refuse_is_no_internal_error() {
    let emit =
        |text: String| Model::read(text.as_bytes(), "case.mlir".as_ref(), &Default::default())?.emit(Stage::Tosa);
    let narrow = emit(model("intdiv", "2xi8; 2xi8", "2xi8")).unwrap();
    assert!(narrow.contains("tosa.intdiv") && verify_mlir(&narrow).is_err());

    let refused = [
        (model("scatter", "1x2x1xf32; 1x3xi32; 1x3x1xf32", "1x2x1xf32"), "no more updates than rows"),
        (model("identity", "2x!quant.uniform<i8:f32, 0.0>", "2xi8"), "`input0`: MLIR has no such type"),
    ];
    for (text, words) in refused {
        let error = emit(text).unwrap_err();
        assert!(matches!(error, Error::Refused(_)) && error.to_string().contains(words), "{error}");
    }
}

#[test]
fn the_linked_mlir_accepts_both_printed_forms_of_every_case() {
    for text in cases() {
        let model = Model::read(text.as_bytes(), "case.mlir".as_ref(), &Default::default()).unwrap();
        for stage in [Stage::Tosa, Stage::Linalg] {
            let outcome = model.emit(stage);
            assert!(matches!(outcome, Ok(_) | Err(Error::Refused(_))), "{outcome:?}\n{text}");
        }
    }
}

#[test]
fn broken_mlir_is_refused_with_its_line() {
    let weights = format!("2x4096xi8 = \"0x{}\"", "0102".repeat(4096));
    verify_mlir(&model("add", &format!("2x4096xi8; {weights}"), "2x4096xi8")).unwrap();

    let function = |line: &str| format!("func.func @main(%a: tensor<2xf32>, %x: f32, %i: i32) {{\n{line}\nreturn\n}}");
    let broken = [
        (model("add", &format!("3x4096xi8; {weights}"), "3x4096xi8"), "broadcast-compatible"),
        (model("sum", "2xf32", "2xf32"), "tosa.sum"),
        (function("%0 = stablehlo.abs %a : tensor<2xf32>"), "stablehlo"),
        (function("%0 = arith.addf %x, %y : f32"), "undeclared"),
        (function("%0 = math.exp %i : i32"), "floating-point"),
        (function("%0 = tensor.collapse_shape %a [[0]] : tensor<2xf32> into tensor<3xf32>"), "collapse_shape"),
        (function("%0 = ml_program.global_load @absent : tensor<2xf32>"), "undefined global"),
    ];
    for (text, words) in broken {
        let reason = verify_mlir(&text).unwrap_err();
        assert!(reason.message.contains(words), "no `{words}` in: {reason}");
        assert_eq!(reason.location.line, 2, "{reason}");
    }
}
