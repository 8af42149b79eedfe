//! `--dim`, and `--input-shape` where dimensions have names.

use super::proto::{FLOAT, input, model, node, output};
use super::{answers, with_networks};

#[test]
fn a_size_that_is_missing_comes_with_flags_that_work() {
    let shell = with_networks();
    shell.write("unnamed.onnx", model(17, &[input("x", FLOAT, &["?", "3", "?"]), node("y = Relu x"), output("y")]));
    for (call, flags) in [
        ("encoder.onnx", "--dim batch=1 --dim tokens=1"),
        ("encoder.onnx --dim tokens=5", "--dim batch=1"),
        ("unnamed.onnx", "--input-shape 0=1x3x1"),
    ] {
        let refusal = shell.exits(1, format!("tosa-aot {call} -o a.so"));
        refusal.says("error: each dimension needs a size or a range, but `").says(&format!("as in: {flags}\n"));
        let ranges = flags.replace('1', "1..16");
        refusal.says(&format!("vary from call to call, as in: {ranges}\n"));
        shell.run(format!("tosa-aot {call} {flags} -o a.so; tosa-aot {call} {ranges} -o a.so"));
    }
    shell.run("tosa-aot inspect unnamed.onnx --input-shape x=2x3x5").says(r#"output "y": 2x3x5xf32"#);
}

#[test]
fn a_name_has_one_size_in_every_input() {
    let shell = with_networks();
    for flags in ["--input-shape ids=2x3", "--dim batch=2 --input-shape mask=2x3", "--input-shape 2x3"] {
        shell.run(format!("tosa-aot run encoder.onnx {flags} {}", answers("encoder.onnx")));
    }
    shell
        .run("tosa-aot inspect encoder.onnx --dim batch=4 --dim tokens=7 --dim batch=4")
        .says(r#""mask": 4x7xi64"#)
        .says(r#""pooled": 4x8xf32"#);
}

#[test]
fn networks_give_their_answers_within_ranges() {
    let shell = with_networks();
    for network in [
        "vision.onnx --dim batch=1..4 --dim width=8..32",
        "encoder.onnx --input-shape ids=1..4x1..8",
        "float.tflite --input-shape 1..4x6x6x3",
        "int8.tflite --dim 'image[0]=1..4'",
    ] {
        shell.run(format!("tosa-aot run {network} {}", answers(network)));
    }
}

#[test]
fn a_wrong_size_is_refused() {
    let shell = with_networks();
    for (status, call, words) in [
        (1, "encoder.onnx --dim length=3", "--dim length is for no dimension; the inputs have: batch, tokens"),
        (1, "encoder.onnx --dim batch=1 --dim batch=2", "--dim batch is given twice"),
        (1, "encoder.onnx --dim batch=1 --input-shape ids=2x3", "--input-shape 2x3 does not fit `ids`"),
        (1, "encoder.onnx --dim batch=9223372036854775807 --dim tokens=2", "limit"),
        (1, "vision.onnx --input-shape 1x4x8x8", "does not fit `image`"),
        (1, "vision.onnx --dim batch=1 --dim width=6", "node `joined`: onnx.Concat"),
        (1, "small.mlir --dim batch=1", "the inputs name none, so use --input-shape"),
        (2, "encoder.onnx --dim batch", "such as batch=1"),
        (1, "encoder.onnx --dim batch=1..4 --input-shape ids=2x3", "which is a tensor<1..4x?xi64>"),
        (2, "encoder.onnx --dim batch=4..1", "or batch=1..16"),
        (2, "encoder.onnx --input-shape 1..x3", "or 1..16x1..512"),
        (2, "encoder.onnx --dim batch=-1", "such as batch=1"),
    ] {
        shell.exits(status, format!("tosa-aot {call} -o a.so")).says(words);
    }
}

#[test]
fn the_batch_of_a_tflite_file_can_be_set() {
    let shell = with_networks();
    shell.run("tosa-aot inspect int8.tflite --input-shape image=3x6x6x3").says(r#"output "scores": 3x5xi8"#);
    shell.exits(1, "tosa-aot int8.tflite --input-shape 1x6x6x4 -o a.so").says("does not fit `image`");
}
