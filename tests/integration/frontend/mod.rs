//! What is read, what is refused and why, and what is printed.

mod formats;
mod limits;
mod modules;
mod mutants;
mod mutate;
mod operators;
mod oracle;
mod portable;
mod ports;
mod printing;
mod sizes;
mod understood;

use std::io::Write;
use std::process::{Command, Stdio};

use itertools::Itertools;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use tosa_aot_frontend::{Options, Source};
use tosa_aot_ir::graph::interpret::Interpreter;
use tosa_aot_ir::graph::{Function, Module};
use tosa_aot_ir::{DType, Port, Scalar, Tensor};
use tosa_aot_mlir_print::print_tosa;

/// A model, or each reason to refuse it as `line:column: message (remedy)`.
fn read_with(file: impl AsRef<[u8]>, options: &Options) -> Result<Module, String> {
    tosa_aot_frontend::read(&Source::from_bytes(file.as_ref().to_vec()), options).map_err(|reasons| {
        let lines = reasons.into_iter().map(|reason| {
            let remedy = reason.remedy.map(|remedy| format!(" ({remedy})")).unwrap_or_default();
            format!("{}:{}: {}{remedy}", reason.location.line, reason.location.column, reason.message)
        });
        lines.collect_vec().join("\n")
    })
}

fn read(file: impl AsRef<[u8]>) -> Result<Module, String> {
    read_with(file, &Options::default())
}

/// What a file means, as TOSA 1.0.
#[track_caller]
fn upgraded(file: impl AsRef<[u8]>) -> String {
    print_tosa(&read(file).unwrap()).unwrap()
}

#[track_caller]
fn assert_refused(outcome: Result<Module, String>, words: &str) {
    let message = outcome.err().unwrap_or_else(|| panic!("a model was accepted, and not refused with `{words}`"));
    assert!(message.contains(words), "no `{words}` in: {message}");
}

/// Small numbers, which few operators overflow on.
fn arguments(function: &Function, random: &mut impl Rng) -> Vec<Tensor> {
    let argument = |Port { ty, .. }: &Port| {
        let element = |_| match ty.dtype {
            DType::Bool => Scalar::bool(random.random()),
            dtype if dtype.is_float() => Scalar::float(dtype, f64::from(random.random_range(-12..=12)) / 4.0),
            dtype => Scalar::int(dtype, random.random_range(0..8)),
        };
        Tensor::from_scalars(ty.clone(), (0..ty.elements()).map(element))
    };
    function.signature.inputs.iter().map(argument).collect()
}

#[track_caller]
fn assert_same_results(module: &Module, other: &Module, name: &str) {
    for (index, function) in module.functions.iter().enumerate() {
        let arguments = arguments(function, &mut SmallRng::seed_from_u64(0));
        let run = |module| Interpreter::new(module).call(index, &arguments).map_err(|failure| failure.violation);
        assert_eq!(run(module), run(other), "{name}");
    }
}

/// The text of each valid model of `tests/cases`.
fn cases() -> Vec<String> {
    let paths = crate::files::models("**").into_iter();
    let valid = paths.map(|path| std::fs::read(path).unwrap()).filter(|file| read(file).is_ok());
    valid.filter_map(|file| String::from_utf8(file).ok()).collect()
}

#[track_caller]
pub fn mlir_opt(text: &str, flags: &[&str]) -> Vec<u8> {
    let mut command = Command::new("mlir-opt-22");
    let mut child = command.args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    // It reads all of its input before it writes.
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "mlir-opt-22 refuses what was printed");
    output.stdout
}

/// A function of one operator, which stands on line 2. `model("add {...}", "2xf32; 1xf32 = 0.5", "2xf32")` has one
/// argument and one constant, and an operand such as `[1, 2]` is a shape.
fn model(operator: &str, operands: &str, results: &str) -> String {
    let (mut arguments, mut constants, mut types) = (Vec::new(), String::new(), Vec::new());
    for (index, operand) in operands.split_terminator(';').map(str::trim).enumerate() {
        let (ty, definition) = if let Some((ty, values)) = operand.split_once(" = ") {
            (format!("tensor<{ty}>"), format!("\"tosa.const\"() {{values = dense<{values}> : tensor<{ty}>}}"))
        } else if operand.starts_with('[') {
            let rank = operand.split(',').count();
            (
                format!("!tosa.shape<{rank}>"),
                format!("tosa.const_shape {{values = dense<{operand}> : tensor<{rank}xindex>}}"),
            )
        } else {
            arguments.push(format!("%{index}: tensor<{operand}>"));
            types.push(format!("tensor<{operand}>"));
            continue;
        };
        constants += &format!(" %{index} = {definition} : () -> {ty}");
        types.push(ty);
    }
    let (name, attributes) = operator.split_once(' ').unwrap_or((operator, ""));
    let inputs = (0..types.len()).map(|index| format!("%{index}")).join(", ");
    let outputs = (0..results.split(';').count()).map(|index| format!("%r{index}")).join(", ");
    let (arguments, types) = (arguments.join(", "), types.join(", "));
    let results = results.split(';').map(|ty| format!("tensor<{}>", ty.trim())).join(", ");
    format!(
        "func.func @main({arguments}) -> ({results}) {{{constants}\n\
         {outputs} = \"tosa.{name}\"({inputs}) {attributes} : ({types}) -> ({results})\n\
         return {outputs} : {results}\n}}"
    )
}
