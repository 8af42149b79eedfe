//! `--emit tosa`.

use itertools::Itertools;
use tosa_aot_frontend::print_tosa;

use super::{assert_same_results, cases, mlir_opt, read};

#[test]
fn mlir_accepts_what_is_printed_and_it_means_the_same() {
    let modules = cases().into_iter().map(|text| read(text).unwrap());
    let (modules, texts): (Vec<_>, Vec<_>) =
        modules.filter_map(|module| print_tosa(&module).ok().map(|text| (module, text))).unzip();
    assert!(modules.len() > 70);
    let reprinted = String::from_utf8(mlir_opt(&texts.join("// -----\n"), &["--split-input-file"])).unwrap();
    for (module, text) in modules.iter().zip_eq(reprinted.split("// -----\n")) {
        let again = read(text).unwrap();
        module.functions.iter().zip_eq(&again.functions).for_each(|(a, b)| assert_eq!(a.signature, b.signature));
        assert_same_results(module, &again, text);
    }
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
