//! `--outputs`, for every format.

use super::proto::{FLOAT, input, model, node, output};
use super::{NETWORKS, VISION, answers, with_networks};
use crate::product::Shell;

#[test]
fn an_inner_tensor_is_what_the_file_s_own_runtime_has_there() {
    let shell = with_networks();
    for (network, inner) in NETWORKS {
        shell.run(format!("tosa-aot run {network} --outputs {inner} {}", answers(network))).says(&format!("{inner}: "));
    }
}

#[test]
fn tensors_come_in_the_order_given_and_later_layers_go() {
    let shell = with_networks();
    shell
        .run(format!("tosa-aot inspect {VISION} --outputs scores,image,stem_bias --outputs pooled | grep 'output '"))
        .is("output \"scores\": 2x5xf32\n  output \"image\": 2x3x8x12xf32\n  output \"stem_bias\": 4xf32\n  \
             output \"pooled\": 2x4x2x3xf32");
    shell.run(format!("tosa-aot inspect {VISION} --outputs convolved")).says("operators\n      1 Conv\n\n");
}

#[test]
fn what_follows_the_cut_need_not_be_supported() {
    let shell = with_networks();
    shell.write(
        "a.onnx",
        model(17, &[input("x", FLOAT, &["2"]), node("negated = Neg x"), node("y = Mystery negated"), output("y")]),
    );
    shell.write(
        "a.mlir",
        r#"func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
             %negated = stablehlo.negate %x : tensor<2xf32>
             %y = "other.Mystery"(%negated) : (tensor<2xf32>) -> tensor<2xf32>
             return %y : tensor<2xf32>
           }"#,
    );
    shell.numpy("np.save('x.npy', np.float32([1, -2])); np.savez('right.npz', negated=np.float32([-1, 2]))");
    for file in ["a.onnx", "unsupported.tflite", "a.mlir"] {
        shell.exits(1, format!("tosa-aot {file} --outputs y -o a.so")).says("Mystery");
        shell.run(format!("tosa-aot run {file} --outputs negated --input x.npy --expect right.npz"));
    }
}

/// Bytecode has no names for its values, so they go by the numbers of their operations.
#[test]
fn mlir_is_cut_by_name_or_by_number() {
    let shell = Shell::new();
    let text = "func.func private @double(%x: T) -> T {
                  %y = tosa.add %x, %x : (T, T) -> T
                  return %y : T
                }
                func.func @main(%x: T) -> T {
                  %0 = tosa.abs %x : (T) -> T
                  %twice = call @double(%0) : (T) -> T
                  %y = tosa.exp %twice : (T) -> T
                  return %y : T
                }
                func.func @other(%x: T) -> T { return %x : T }";
    shell.write("a.mlir", text.replace('T', "tensor<2xf32>"));
    shell.run("mlir-opt-22 a.mlir --emit-bytecode -o a.mlirbc");
    shell.numpy("np.save('x.npy', np.float32([1, -2])); np.savez('right.npz', np.float32([2, 4]), np.float32([1, 2]))");
    for call in ["a.mlir --outputs twice,0", "a.mlir --outputs %twice,%0", "a.mlirbc --outputs '#1,#0'"] {
        shell.run(format!("tosa-aot run {call} --input x.npy --expect right.npz"));
        shell.run(format!("tosa-aot inspect {call} | grep ^function")).is(r#"function "main""#);
    }
    shell.exits(1, "tosa-aot a.mlirbc --outputs twice -o a.so").says("#N is the result of operation N");
}

#[test]
fn a_tosa_flatbuffer_is_cut_by_its_own_names() {
    let shell = Shell::new();
    shell.run(r#"cp "$ROOT"/tests/{binaries/float.tosa,cases/eras/float_mlir24.mlir} ."#);
    shell.numpy("np.save('x.npy', np.float32(np.arange(60).reshape(1, 6, 5, 2) % 7 - 3))");
    shell.run("tosa-aot run float_mlir24.mlir --outputs 8 --input x.npy --output clamped.npy");
    shell.run("tosa-aot run float.tosa --outputs layer_8 --input x.npy --expect clamped.npy").says("1x8x6x3xf32");
}

#[test]
fn a_wrong_name_is_refused_with_those_like_it() {
    let shell = with_networks();
    for (call, words) in [
        (format!("{VISION} --outputs pool"), "no tensor is named `pool`"),
        (format!("{VISION} --outputs scores,pool"), "in their names: pooled"),
        (format!("{VISION} --outputs flat,flat"), "names a tensor twice"),
        ("control.onnx --outputs new".into(), "outside any loop"),
    ] {
        shell.exits(1, format!("tosa-aot {call} -o a.so")).says(words);
    }
}
