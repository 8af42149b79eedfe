//! Runs the text of `--emit linalg` with MLIR's own tools.

use std::io::{Seek, Write};
use std::process::Command;

use itertools::Itertools;
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

const LIBRARIES: &str =
    "/usr/lib/llvm-22/lib/libmlir_c_runner_utils.so,/usr/lib/llvm-22/lib/libmlir_apfloat_wrappers.so";

pub fn verify(module: &str) -> Result<(), String> {
    tool("mlir-opt-22", &[], module).map(drop)
}

/// Calls `main`, or else the first function, once for each list of arguments.
pub fn run(module: &str, calls: &[&[Tensor]], results: &[TensorType]) -> Result<Vec<Vec<Tensor>>, String> {
    let mut names = module.split("func.func @").skip(1).map(|rest| rest.split_once('(').unwrap().0).peekable();
    let first = *names.peek().unwrap();
    let function = names.find(|&name| name == "\"main\"").unwrap_or(first);
    let calls_text = calls.iter().enumerate().map(|(number, call)| call_and_print(number, function, call, results));
    let (functions, calls_text) = (module.trim_end().strip_suffix('}').unwrap(), calls_text.format(""));
    let program = format!("{functions}func.func @drive() {{\n{calls_text}return\n}}\n}}");
    let lowered = tool("mlir-opt-22", &passes(module), &program)?;
    let printed =
        tool("mlir-runner-22", &["-e=drive", "--entry-point-result=void", "--shared-libs", LIBRARIES], &lowered)?;
    let mut words = printed.lines().map(|line| Scalar::int(DType::I64, line.parse().unwrap()));
    let mut tensor = |ty: &TensorType| {
        let element = |word: Scalar| word.convert(bits_of(ty.dtype)).bitcast(ty.dtype);
        Tensor::from_scalars(ty.clone(), words.by_ref().take(ty.elements() as usize).map(element))
    };
    Ok(calls.iter().map(|_| results.iter().map(&mut tensor).collect()).collect())
}

fn passes(module: &str) -> Vec<&'static str> {
    let mut passes = vec![
        "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops",
        "--convert-linalg-to-loops",
        "--expand-strided-metadata",
        "--lower-affine",
        "--convert-scf-to-cf",
    ];
    // LLVM has no 8-bit floats, and the lowering to LLVM computes `expm1` as `exp - 1`.
    passes.extend(module.contains("f8E").then_some("--convert-arith-to-apfloat"));
    passes.extend(module.contains("math.expm1").then_some("--convert-math-to-libm"));
    passes.extend(["--convert-math-to-llvm", "--convert-math-to-libm", "--convert-vector-to-llvm"]);
    passes.extend(["--convert-to-llvm", "--reconcile-unrealized-casts"]);
    passes
}

/// The integer type with the bits of a type.
fn bits_of(dtype: DType) -> DType {
    DType::ALL.into_iter().find(|other| other.bits() == dtype.bits()).unwrap()
}

fn signless(ty: &TensorType) -> TensorType {
    TensorType::new(if ty.dtype.is_float() { ty.dtype } else { bits_of(ty.dtype) }, ty.shape.clone())
}

/// Prints the bits of each element of each result on a line.
fn call_and_print(number: usize, function: &str, arguments: &[Tensor], results: &[TensorType]) -> String {
    let mut lines = Vec::new();
    for (at, Tensor { ty, .. }) in arguments.iter().enumerate() {
        let elements = literal(&ty.shape, &mut arguments[at].scalars());
        let elements = if ty.elements() == 0 { "" } else { &elements };
        lines.push(format!("%in{number}_{at} = arith.constant dense<{elements}> : {}", signless(ty)));
    }
    lines.push(format!(
        "%out{number}:{} = func.call @{function}({}) : ({}) -> ({})",
        results.len(),
        (0..arguments.len()).map(|at| format!("%in{number}_{at}")).format(", "),
        arguments.iter().map(|tensor| signless(&tensor.ty)).format(", "),
        results.iter().map(signless).format(", "),
    ));
    for (at, ty) in results.iter().map(signless).enumerate() {
        let (dtype, bits, rank) = (ty.dtype, bits_of(ty.dtype), ty.rank());
        lines.push("affine.for %once = 0 to 1 {".into());
        lines.extend(
            ty.shape.iter().enumerate().map(|(axis, extent)| format!("affine.for %i{axis} = 0 to {extent} {{")),
        );
        let index = (0..rank).map(|axis| format!("%i{axis}")).format(", ");
        lines.push(format!("%element = tensor.extract %out{number}#{at}[{index}] : {ty}"));
        lines.push(format!("%bits = arith.bitcast %element : {dtype} to {bits}\nvector.print %bits : {bits}"));
        lines.push("}".repeat(rank + 1));
    }
    lines.join("\n") + "\n"
}

fn literal(shape: &[i64], elements: &mut dyn Iterator<Item = Scalar>) -> String {
    if let [extent, inner @ ..] = shape {
        return format!("[{}]", (0..*extent).map(|_| literal(inner, elements)).format(", "));
    }
    let element = elements.next().unwrap();
    if element.dtype.is_float() { format!("{:#x}", element.bits) } else { element.to_string() }
}

fn tool(name: &str, arguments: &[&str], input: &str) -> Result<String, String> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
    let output = Command::new(name).args(arguments).stdin(file).output().unwrap();
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout).unwrap()),
        false => Err(format!("{name} ended with {}: {:.600}", output.status, String::from_utf8_lossy(&output.stderr))),
    }
}
