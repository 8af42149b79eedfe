//! ONNX and TFLite files, as a user meets them. `tests/binaries/networks.py` writes the networks.

mod damage;
mod external;
mod names;
mod outputs;
pub mod proto;
mod sizes;

use proto::{input, model, node, output};

use crate::product::Shell;

const VISION: &str = "vision.onnx --dim batch=2 --dim width=12";
const ENCODER: &str = "encoder.onnx --dim batch=2 --dim tokens=3";
const FLOAT: &str = "float.tflite --input-shape 1x6x6x3";
const INT8: &str = "int8.tflite --input-shape 1x6x6x3";

/// Each file with its flags, and an inner tensor that its answers hold.
const NETWORKS: [(&str, &str); 6] = [
    (VISION, "features"),
    (ENCODER, "x"),
    ("control.onnx", "state"),
    ("quantized.onnx", "features"),
    (FLOAT, "features"),
    (INT8, "features"),
];

fn with_networks() -> Shell {
    let shell = Shell::new();
    shell.run(r#"cp "$ROOT"/tests/binaries/*.{onnx,tflite,npz} ."#);
    shell
}

/// The flags of `run` that hold a model to the answers of a network.
fn answers(network: &str) -> String {
    let file = network.split(' ').next().unwrap();
    format!("--input {file}.npz --expect {file}.npz")
}

#[test]
fn networks_give_the_answers_of_their_own_runtimes() {
    let shell = with_networks();
    for (network, _) in NETWORKS {
        for backend in ["llvm", "cranelift"] {
            shell.run(format!("tosa-aot run {network} --backend {backend} {}", answers(network)));
        }
    }
}

#[test]
fn networks_are_converted_to_tosa() {
    let shell = with_networks();
    for network in [VISION, ENCODER, "quantized.onnx", FLOAT, INT8] {
        shell.run(format!("tosa-aot {network} --emit tosa -o converted.mlir"));
        shell.run(format!("tosa-aot run converted.mlir --input-type tosa {}", answers(network)));
    }
}

#[test]
fn recurrent_layers_and_gathers_are_converted_too() {
    let shell = Shell::new();
    let floats = [("x", ["3", "1", "2"]), ("w", ["1", "2", "2"]), ("r", ["1", "2", "2"])];
    let mut graph = floats.map(|(name, shape)| input(name, proto::FLOAT, &shape)).to_vec();
    graph.extend([input("point", proto::INT64, &["3"]), input("order", proto::INT64, &["2"])]);
    graph.extend(["steps = RNN x w r", "row = GatherND steps point", "y = GatherElements row order"].map(node));
    graph.push(output("y"));
    shell.write("a.onnx", model(17, &graph));
    shell.numpy(
        "x, eye = np.float32([[[0.5, 0]], [[0, 1]], [[3, 3]]]), np.eye(2, dtype=np.float32)[None]
y = np.tanh(np.tanh(x[0, 0]) + x[1, 0])[::-1]
np.savez('a.npz', x=x, w=eye, r=eye, point=[-2, 0, 0], order=[1, 0], y=y)",
    );
    shell.run("tosa-aot a.onnx --emit tosa -o a.mlir; tosa-aot run a.mlir --input a.npz --expect a.npz");
}

#[test]
fn a_reciprocal_is_converted_too() {
    let shell = Shell::new();
    let graph =
        [input("x", proto::FLOAT, &["1", "2"]), node("root = Sqrt x"), node("y = Reciprocal root"), output("y")];
    shell.write("a.onnx", model(17, &graph));
    shell.numpy("np.savez('a.npz', x=np.float32([[4, 0.25]]), y=np.float32([[0.5, 2]]))");
    shell.run("tosa-aot a.onnx --emit tosa -o a.mlir; tosa-aot run a.mlir --input a.npz --expect a.npz");
}

#[test]
fn a_file_is_known_by_its_content() {
    let shell = with_networks();
    for network in [VISION, INT8] {
        let (file, flags) = network.split_once(' ').unwrap();
        shell.run(format!("cp {file} model.mlir; tosa-aot model.mlir {flags} -o a.so; mv a.so renamed.so"));
        shell.run(format!("cat {file} | tosa-aot - {flags} -o a.so; cmp a.so renamed.so"));
        shell.exits(1, format!("tosa-aot {network} --input-type tosa -o a.so")).says("not of the input type `tosa`");
    }
    shell.run(format!("tosa-aot {VISION} --input-type onnx -o a.so; tosa-aot {INT8} --input-type tflite -o a.so"));
}
