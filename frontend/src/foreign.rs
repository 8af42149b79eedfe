//! Models that have yet to be converted, and how to convert each.

use tosa_aot_ir::Diagnostic;

use crate::error::refusal;
use crate::vhlo;

const FROM_TFLITE: &str = "convert it: pip install tosa-converter-for-tflite && \
                           tosa-converter-for-tflite model.tflite --text -o model.mlir";
const FROM_KERAS: &str = "convert it to TensorFlow Lite, and that with tosa-converter-for-tflite";
const FROM_TORCH: &str = "export it as TOSA: torch_mlir.fx.export_and_import(model, *inputs, output_type=\"tosa\")";
const FROM_TORCH_DIALECT: &str = "export it with output_type=\"tosa\", or lower it: torch-mlir-opt \
                                  --torchdynamo-export-to-torch-backend-pipeline \
                                  --torch-backend-to-tosa-backend-pipeline model.mlir -o tosa.mlir";
const FROM_ONNX: &str = "convert it with torch-mlir: torch-mlir-import-onnx model.onnx | torch-mlir-opt \
                         --torch-onnx-to-torch-backend-pipeline --torch-backend-to-tosa-backend-pipeline -o model.mlir";

/// The refusal of a file that is in a well-known format of another kind.
pub fn recognize(bytes: &[u8]) -> Option<Diagnostic> {
    let (what, remedy) = match bytes {
        [_, _, _, _, b'T', b'F', b'L', b'3', ..] => ("a TensorFlow Lite model", FROM_TFLITE),
        [_, _, _, _, b'E', b'T', b'0'..=b'9', b'0'..=b'9', ..] => ("an ExecuTorch program", FROM_TORCH),
        // A protocol buffer that starts with a small `ir_version` and then one of the next fields of a model.
        [0x08, 1..=31, 0x12 | 0x1a | 0x22 | 0x28 | 0x32 | 0x3a | 0x42, ..] => ("an ONNX model", FROM_ONNX),
        [b'P', b'K', 3, 4, ..] => ("a zip archive, as PyTorch saves", FROM_TORCH),
        [0x89, b'H', b'D', b'F', ..] => ("an HDF5 file, as Keras saves", FROM_KERAS),
        [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] | [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            ("a compressed file", "unpack it, as in: zcat model.mlir.gz | tosa-aot - -o model.so")
        }
        [0x7f, b'E', b'L', b'F', ..] => ("machine code", "give the model that it was compiled from"),
        _ if bytes.starts_with(b"version https://git-lfs") => ("a Git LFS pointer", "fetch the model: git lfs pull"),
        _ => return None,
    };
    Some(refusal(format!("this is {what}, not MLIR or a TOSA flatbuffer")).with_remedy(remedy))
}

pub fn remedy_for_operation(name: &str) -> Option<String> {
    Some(match name.split('.').next()? {
        "tfl" => FROM_TFLITE.into(),
        "torch" | "torch_c" => FROM_TORCH_DIALECT.into(),
        "onnx" => FROM_ONNX.into(),
        "vhlo" => format!("serialize the model for StableHLO {} or older", vhlo::NEWEST),
        _ => return None,
    })
}
