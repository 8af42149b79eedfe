//! No type or attribute is taken for another, or passed over.

use super::{assert_refused, mlir_opt, model, read};

/// A function of one StableHLO operation on a `tensor<2x2xf32>`.
fn stablehlo(name: &str, operands: usize, attributes: &str) -> String {
    let (values, types) = (vec!["%x"; operands].join(", "), vec!["tensor<2x2xf32>"; operands].join(", "));
    format!(
        "func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {{
            %y = \"stablehlo.{name}\"({values}) {{{attributes}}} : ({types}) -> tensor<2x2xf32>
            return %y : tensor<2x2xf32>
        }}"
    )
}

/// The text, and the same as bytecode.
fn both_formats(text: &str) -> [Vec<u8>; 2] {
    [text.into(), mlir_opt(text, &["--allow-unregistered-dialect", "--emit-bytecode"])]
}

#[test]
fn an_attribute_that_nothing_reads_is_refused_by_name() {
    let dot =
        "dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]";
    for (text, words) in [
        (model("abs {saturate = true}", "2xi32", "2xi32"), "unsupported attribute `saturate`"),
        (model("reduce_sum {axis = 0 : i32, nan_mode = \"IGNORE\"}", "2xf32", "1xf32"), "attribute `nan_mode`"),
        (stablehlo("add", 2, "saturate"), "unsupported attribute `saturate`"),
        (stablehlo("dot_general", 2, &format!("{dot}, lhs_ragged_dimensions = [0]>")), "field `lhs_ragged_dimensions`"),
        (stablehlo("dot", 2, "precision_config = [#stablehlo<precision LOW>]"), "attribute `precision_config`"),
        (stablehlo("custom_call", 1, "call_target_name = \"mhlo.erf\", backend_config = \"fast\""), "`backend_config`"),
    ] {
        both_formats(&text).into_iter().for_each(|file| assert_refused(read(file), words));
    }
}

#[test]
fn notes_and_promises_are_passed_over() {
    for text in [
        model("abs {torch.debug_name = \"a\", _output_shapes = []}", "2xi32", "2xi32"),
        stablehlo("add", 2, "mhlo.sharding = \"{replicated}\", xla_shape = \"f32[2,2]\""),
        stablehlo("dot", 2, "precision_config = [#stablehlo<precision HIGH>, #stablehlo<precision HIGHEST>]"),
        stablehlo("custom_call", 1, "call_target_name = \"mhlo.erf\", backend_config = \"\", api_version = 2 : i32"),
    ] {
        both_formats(&text).into_iter().for_each(|file| drop(read(file).unwrap()));
    }
}

/// Bytecode stores equal dictionaries once.
#[test]
fn an_attribute_that_one_operation_reads_is_still_refused_in_another() {
    let text = "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
        %y = \"stablehlo.reverse\"(%x) {dimensions = array<i64: 0>} : (tensor<2xf32>) -> tensor<2xf32>
        %z = \"stablehlo.negate\"(%y) {dimensions = array<i64: 0>} : (tensor<2xf32>) -> tensor<2xf32>
        return %z : tensor<2xf32>
    }";
    both_formats(text).into_iter().for_each(|file| assert_refused(read(file), "unsupported attribute `dimensions`"));
}

#[test]
fn a_type_that_is_not_computed_is_refused_by_name() {
    let elements = "si1 ui1 i3 ui48 i128 tf32 f80 f128 f8E4M3 f8E3M4 f8E4M3FNUZ f8E5M2FNUZ f8E4M3B11FNUZ f8E8M0FNU \
                    f4E2M1FN f6E2M3FN f6E3M2FN complex<f16>";
    let tensors = elements.split(' ').map(|element| (format!("2x{element}"), format!("a tensor of {element}")));
    let encoded = ["\"packed\"", "#toy.tiled<4>"].map(|it| (format!("2xf32, {it}"), format!("the encoding {it}")));
    for (ty, words) in tensors.chain(encoded) {
        let text = format!("func.func @main(%x: tensor<{ty}>) -> tensor<{ty}> {{ return %x : tensor<{ty}> }}");
        both_formats(&text).into_iter().for_each(|file| assert_refused(read(file), &words));
    }
}
