//! Arithmetic on sizes that vary, and what a model asks of them.

use std::ops::RangeInclusive;

use itertools::{Itertools, iproduct};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use tosa_aot_frontend::Options;
use tosa_aot_ir::graph::interpret::Interpreter;
use tosa_aot_ir::graph::{Extended, Module, Op, verify_node};
use tosa_aot_ir::{DType, Scalar, Size, Tensor, TensorType};

use super::{assert_refused, read, read_with};
use crate::readers::proto::{self, FLOAT, input, node, output};

/// Added to a result, so that it can be an extent even if it is negative.
const OFFSET: i64 = 1 << 30;

/// Each flag is a `--dim`.
fn read_bounded(file: impl AsRef<[u8]>, flags: &[&str]) -> Result<Module, String> {
    let dimensions = flags.iter().map(|flag| flag.parse().unwrap()).collect();
    read_with(file, &Options { dimensions, ..Options::default() })
}

/// StableHLO for a program in postfix form, on the `i32` scalars `%n` and `%m`. A number takes the type of what is
/// before it, a type converts, and `LT` and its like compare. It leaves its result as `%result`, an `i64`.
fn statements(program: &str) -> String {
    let (mut stack, mut text) = (Vec::<(String, &str)>::new(), String::new());
    for (place, word) in program.split(' ').chain(["i64", &OFFSET.to_string(), "add"]).enumerate() {
        let top = stack.last().map_or("", |&(_, ty)| ty);
        let (count, operator, attributes, ty) = match word {
            "n" | "m" => {
                stack.push((format!("%{word}"), "i32"));
                continue;
            }
            _ if let Some(ty) = ["i1", "i8", "i32", "i64", "f16", "f32", "f64"].into_iter().find(|&ty| ty == word) => {
                (1, "convert", String::new(), ty)
            }
            _ if let Ok(number) = word.parse::<f64>() => {
                let number = if top.starts_with('f') { format!("{number:?}") } else { (number as i64).to_string() };
                (0, "constant", format!("{{value = dense<{number}> : tensor<{top}>}}"), top)
            }
            "EQ" | "NE" | "LT" | "LE" | "GT" | "GE" => {
                (2, "compare", format!("{{comparison_direction = #stablehlo<comparison_direction {word}>}}"), "i1")
            }
            "abs" | "negate" | "not" | "floor" | "ceil" | "sqrt" => (1, word, String::new(), top),
            _ => (if word == "select" { 3 } else { 2 }, word, String::new(), top),
        };
        let operands = stack.split_off(stack.len() - count);
        let names = operands.iter().map(|(name, _)| name).join(", ");
        let types = operands.iter().map(|(_, ty)| format!("tensor<{ty}>")).join(", ");
        text += &format!("%{place} = \"stablehlo.{operator}\"({names}) {attributes} : ({types}) -> tensor<{ty}>\n");
        stack.push((format!("%{place}"), ty));
    }
    format!("{text}%result = stablehlo.reshape {} : (tensor<i64>) -> tensor<1xi64>", stack[0].0)
}

/// The size that a program is folded to, if it is, where `n` and `m` are extents. It must be what the same program
/// computes from data, for every value of theirs.
#[track_caller]
fn folded(program: &str, [n, m]: [RangeInclusive<i64>; 2]) -> Option<Size> {
    let statements = statements(program);
    let of_extents = format!(
        "func.func @main(%x: tensor<?x?xi8>) -> tensor<?xi8> {{
           %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x?xi8>) -> tensor<i32>
           %m = stablehlo.get_dimension_size %x, dim = 1 : (tensor<?x?xi8>) -> tensor<i32>
           {statements}
           %zero = stablehlo.constant dense<0> : tensor<i8>
           %y = stablehlo.dynamic_broadcast_in_dim %zero, %result, dims = []
             : (tensor<i8>, tensor<1xi64>) -> tensor<?xi8>
           return %y : tensor<?xi8>
         }}"
    );
    let shape = format!("{}..{}x{}..{}", n.start(), n.end(), m.start(), m.end());
    let size =
        match read_with(of_extents, &Options { input_shapes: vec![shape.parse().unwrap()], ..Options::default() }) {
            Ok(module) => module.functions[0].signature.outputs[0].sizes[0],
            Err(message) => {
                assert!(message.contains("dynamic_broadcast_in_dim"), "{program}: {message}");
                return None;
            }
        };
    let of_data = read(format!(
        "func.func @main(%n: tensor<i32>, %m: tensor<i32>) -> tensor<1xi64> {{
           {statements}
           return %result : tensor<1xi64>
         }}"
    ));
    let of_data = of_data.unwrap();
    for (n, m) in iproduct!(n, m) {
        let computed = Interpreter::new(&of_data).call(0, &[scalar(n), scalar(m)]).unwrap()[0].get(0).to_i64();
        let found = size.evaluate(&|symbol| if symbol.name.ends_with("[0]") { n } else { m });
        assert_eq!(found - OFFSET, computed - OFFSET, "`{program}` is folded to {size}, at n = {n} and m = {m}");
    }
    Some(size - OFFSET)
}

fn scalar(value: i64) -> Tensor {
    Tensor::splat([], Scalar::int(DType::I32, value))
}

/// The numbers from 1 on.
fn counting(shape: &[i64]) -> Tensor {
    let ty = TensorType::new(DType::F32, shape);
    Tensor::from_scalars(ty.clone(), (1..=ty.elements()).map(|number| Scalar::float(DType::F32, number as f64)))
}

fn numbers(tensor: &Tensor) -> Vec<f64> {
    tensor.scalars().map(Scalar::to_f64).collect()
}

/// What the operators outside any region ask of sizes.
fn requirements(module: &Module) -> Vec<String> {
    let function = &module.functions[0];
    let of_node = |node| verify_node(node, &function.types, &module.variables).unwrap();
    function.body.nodes.iter().flat_map(of_node).map(|requirement| requirement.to_string()).unique().collect()
}

fn count_operators(module: &Module, is_counted: fn(&Op) -> bool) -> usize {
    module.functions[0].body.nodes.iter().filter(|node| is_counted(&node.op)).count()
}

#[test]
fn what_exporters_write_is_folded_to_simple_sizes() {
    for (program, expected) in [
        ("n 1 add 2 divide 1 add 2 divide", "(n + 3) / 4"),
        ("n m multiply m divide", "n"),
        ("n -1 EQ m 1 multiply n select", "n"),
        ("n 1 EQ m 0 multiply 1 add n select", "n"),
        ("n m LT n m select n m minimum subtract", "0"),
        ("n i64 9223372036854775807 minimum", "n"),
        ("n f32 2 multiply floor", "2 * n"),
        ("n f32 32 divide ceil 32 multiply", "32 * ((n + 31) / 32)"),
        ("n f32 3 divide", "n / 3"),
        ("n f32 m f32 divide floor", "n / m"),
        // The nearest float to 0.7 is below it, and yet ten times that is 7.
        ("n f32 0.7 multiply floor", "(7 * n) / 10"),
    ] {
        let size = folded(program, [1..=100, 1..=4]).unwrap_or_else(|| panic!("`{program}` is not folded"));
        assert_eq!(size.to_string().replace("input0[0]", "n").replace("input0[1]", "m"), expected, "{program}");
    }
}

#[test]
fn what_wraps_or_rounds_is_not_folded() {
    for program in ["n i8", "n 1000000 multiply", "n f16", "n f32 sqrt", "n f32 3 divide 3 multiply", "n m divide"] {
        assert_eq!(folded(program, [1..=3000, 0..=4]), None, "{program}");
    }
}

/// A program that leaves one value of a type.
fn random_program(random: &mut SmallRng, ty: &str, depth: u32) -> String {
    let pick = |random: &mut SmallRng, words: &'static str| *words.split(' ').collect_vec().choose(random).unwrap();
    let Some(depth) = depth.checked_sub(1) else { return format!("{} {ty}", pick(random, "n n m")) };
    let (other, is_float) = (pick(random, "i8 i32 i32 i64 f16 f32 f32 f64"), ty.starts_with('f'));
    let binary = pick(random, "add subtract multiply divide divide remainder minimum maximum");
    let (operands, rest) = match (ty, random.random_range(0..8)) {
        (_, 0 | 1) => (vec![other], ty.to_owned()),
        ("i1", 2) => (vec![ty; 2], pick(random, "and or xor").to_owned()),
        ("i1", 3) => (vec![ty], "not".to_owned()),
        ("i1", _) => (vec![other; 2], pick(random, "EQ NE LT LE GT GE").to_owned()),
        (_, 2) => (vec!["i1", ty, ty], "select".to_owned()),
        (_, 3) => {
            (vec![ty], pick(random, if is_float { "floor ceil abs negate" } else { "abs negate not" }).to_owned())
        }
        (_, 4) => (vec![ty; 2], binary.to_owned()),
        _ => (vec![ty], format!("{} {binary}", pick(random, "-7 -2 -0.3 0.1 0.25 0.7 1.5 2 3 5 32"))),
    };
    operands.into_iter().map(|ty| random_program(random, ty, depth)).chain([rest]).join(" ")
}

#[test]
fn whatever_is_folded_is_exact() {
    const PROGRAMS: u64 = 200;
    let is_folded = |&seed: &u64| {
        let ty = ["i32", "f32"][seed as usize % 2];
        folded(&random_program(&mut SmallRng::seed_from_u64(seed), ty, 3), [0..=30, 1..=4]).is_some()
    };
    let count = (0..PROGRAMS).filter(is_folded).count() as u64;
    assert!(count > PROGRAMS / 2, "only {count} are folded");
}

#[test]
fn operands_of_two_sizes_must_agree() {
    let graph = [input("a", FLOAT, &["n", "1"]), input("b", FLOAT, &["m", "3"]), node("y = Add a b"), output("y")];
    let file = proto::model(17, &graph);
    let module = read_bounded(&file, &["n=1..8", "m=1..4"]).unwrap();
    assert_eq!(requirements(&module), ["n must equal m"]);
    assert_eq!(module.functions[0].signature.outputs[0].ty.shape, [4, 3]);
    let call = |n, m| Interpreter::new(&module).call(0, &[counting(&[n, 1]), counting(&[m, 3])]);
    assert_eq!(numbers(&call(2, 2).unwrap()[0]), [2.0, 3.0, 4.0, 6.0, 7.0, 8.0]);
    assert!(call(1, 2).is_err(), "a size that varies does not repeat");
    assert_refused(read_bounded(&file, &["n=5..8", "m=2..4"]), "broadcast");
}

#[test]
fn a_condition_on_sizes_is_a_requirement() {
    let inputs = [input("a", FLOAT, &["n"]), input("b", FLOAT, &["m"])];
    let nodes = ["n = Size a", "m = Size b", "y = Div n m"].map(node);
    let module = read_bounded(proto::model(17, &[&inputs[..], &nodes, &[output("y")]].concat()), &["n=0..8", "m=0..4"]);
    assert_eq!(requirements(&module.unwrap()), ["m must be at least 1"]);
}

#[test]
fn arithmetic_on_shapes_leaves_one_formula() {
    let nodes = ["s = Shape x", "twice = Add s s", "product = Mul twice s", "y = Div product s"].map(node);
    let graph = [&[input("x", FLOAT, &["n", "3", "m"])], &nodes[..], &[output("y")]].concat();
    let module = read_bounded(proto::model(17, &graph), &["n=1..8", "m=1..4"]).unwrap();
    assert_eq!(count_operators(&module, |op| !matches!(op, Op::Const(_))), 1);
    assert_eq!(numbers(&Interpreter::new(&module).call(0, &[counting(&[5, 3, 2])]).unwrap()[0]), [10.0, 6.0, 4.0]);
}

#[test]
fn a_mean_divides_by_the_size_of_the_call() {
    let graph = [input("x", FLOAT, &["n", "m"]), node("y = ReduceMean x"), output("y")];
    let module = read_bounded(proto::model(17, &graph), &["n=1..8", "m=1..4"]).unwrap();
    assert_eq!(numbers(&Interpreter::new(&module).call(0, &[counting(&[2, 2])]).unwrap()[0]), [2.5]);
}

#[test]
fn transposes_sink_as_they_do_with_fixed_sizes() {
    let inputs = [
        input("x", FLOAT, &["n", "4", "h", "w"]),
        input("k", FLOAT, &["4", "4", "3", "3"]),
        input("p", FLOAT, &["4", "4", "1", "1"]),
    ];
    let nodes = [
        "a = Conv x k",
        "b = Relu a",
        "mean = GlobalAveragePool b",
        "gate = Conv mean p",
        "c = Mul gate b",
        "d = Conv c p",
        "e = Add d b",
        "y = Conv e k",
    ];
    let file = proto::model(17, &[&inputs[..], &nodes.map(node), &[output("y")]].concat());
    let transposes =
        |flags: &[&str]| count_operators(&read_bounded(&file, flags).unwrap(), |op| matches!(op, Op::Transpose { .. }));
    assert_eq!(transposes(&["n=1..3", "h=5..20", "w=5..30"]), transposes(&["n=3", "h=20", "w=30"]));
}

#[test]
fn one_number_is_measured_once() {
    let file = "func.func @main(%x: tensor<?xf32>, %k: tensor<i32>) -> tensor<?xf32> {
          %a = stablehlo.set_dimension_size %x, %k, dim = 0 : (tensor<?xf32>, tensor<i32>) -> tensor<?xf32>
          %b = stablehlo.set_dimension_size %x, %k, dim = 0 : (tensor<?xf32>, tensor<i32>) -> tensor<?xf32>
          %y = stablehlo.add %a, %b : tensor<?xf32>
          return %y : tensor<?xf32>
        }";
    let module = read_bounded(file, &["input0[0]=1..8"]).unwrap();
    assert_eq!(count_operators(&module, |op| matches!(op, Op::Extended(_, Extended::Measure(_)))), 1);
    let call = |k| Interpreter::new(&module).call(0, &[counting(&[4]), scalar(k)]);
    assert_eq!(numbers(&call(3).unwrap()[0]), [2.0, 4.0, 6.0]);
    assert!(call(5).is_err() && call(-1).is_err());
}

#[test]
fn branches_may_give_different_sizes() {
    let choosing = |condition: &str| {
        let file = format!(
            "func.func @main(%x: tensor<?xf32>, %k: tensor<i32>) -> tensor<?xf32> {{
               %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
               %three = stablehlo.constant dense<3> : tensor<i32>
               %holds = stablehlo.compare LT, {condition}, %three : (tensor<i32>, tensor<i32>) -> tensor<i1>
               %y = \"stablehlo.if\"(%holds) ({{
                 %twice = stablehlo.concatenate %x, %x, dim = 0 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
                 stablehlo.return %twice : tensor<?xf32>
               }}, {{
                 stablehlo.return %x : tensor<?xf32>
               }}) : (tensor<i1>) -> tensor<?xf32>
               return %y : tensor<?xf32>
             }}"
        );
        read_bounded(file, &["input0[0]=1..8"]).unwrap()
    };
    let call =
        |module: &Module, n, k| numbers(&Interpreter::new(module).call(0, &[counting(&[n]), scalar(k)]).unwrap()[0]);
    let [by_data, by_size] = ["%k", "%n"].map(choosing);
    assert_eq!([call(&by_data, 2, 0), call(&by_size, 2, 5)], [[1.0, 2.0, 1.0, 2.0]; 2]);
    assert_eq!([call(&by_data, 3, 5), call(&by_size, 3, 0)], [[1.0, 2.0, 3.0]; 2]);
    assert!(by_size.functions[0].signature.outputs[0].sizes[0].last_measured().is_none());
}

/// Each region reads `%k` from outside, so none is a formula.
#[test]
fn functions_that_are_run_in_loops_follow_the_sizes() {
    let file = r#"!all = tensor<?x?xf32>
        !one = tensor<f32>
        func.func @main(%x: !all, %k: !one) -> (!all, tensor<?xf32>, !all, !all) {
          %mapped = "stablehlo.map"(%x) ({
            ^bb0(%a: !one):
              %0 = stablehlo.add %a, %k : !one
              stablehlo.return %0 : !one
          }) {dimensions = array<i64: 0, 1>} : (!all) -> !all
          %reduced = "stablehlo.reduce"(%x, %k) ({
            ^bb0(%a: !one, %b: !one):
              %0 = stablehlo.add %a, %b : !one
              %1 = stablehlo.subtract %0, %k : !one
              stablehlo.return %1 : !one
          }) {dimensions = array<i64: 1>} : (!all, !one) -> tensor<?xf32>
          %sorted = "stablehlo.sort"(%x) ({
            ^bb0(%a: !one, %b: !one):
              %0 = stablehlo.multiply %a, %k : !one
              %1 = stablehlo.multiply %b, %k : !one
              %2 = stablehlo.compare GT, %0, %1 : (!one, !one) -> tensor<i1>
              stablehlo.return %2 : tensor<i1>
          }) {dimension = 1 : i64} : (!all) -> !all
          %places = stablehlo.convert %x : (!all) -> tensor<?x?xi32>
          %scattered = "stablehlo.scatter"(%x, %places, %x) ({
            ^bb0(%a: !one, %b: !one):
              %0 = stablehlo.multiply %b, %k : !one
              %1 = stablehlo.add %a, %0 : !one
              stablehlo.return %1 : !one
          }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [1], input_batching_dims = [0],
              scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>}
            : (!all, tensor<?x?xi32>, !all) -> !all
          return %mapped, %reduced, %sorted, %scattered : !all, tensor<?xf32>, !all, !all
        }"#;
    let varying = read_bounded(file, &["input0[0]=0..3", "input0[1]=0..9"]).unwrap();
    for (rows, columns) in [(2, 5), (1, 1), (3, 9), (0, 4), (2, 0)] {
        let fixed = read_bounded(file, &[&format!("input0[0]={rows}"), &format!("input0[1]={columns}")]).unwrap();
        let arguments = [counting(&[rows, columns]), counting(&[])];
        let results = |module| Interpreter::new(module).call(0, &arguments).unwrap().iter().map(numbers).collect_vec();
        assert_eq!(results(&varying), results(&fixed), "{rows} by {columns}");
    }
}
