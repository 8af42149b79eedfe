//! `--state`: a series of calls, in the graph's interpreter and on both back ends.

use bytemuck::{cast_slice, cast_slice_mut};
use itertools::Itertools;
use tosa_aot::{Context, Error, Library};
use tosa_aot_frontend::{Options, Source};
use tosa_aot_ir::graph::interpret::Interpreter;
use tosa_aot_ir::graph::{Module, Op};
use tosa_aot_ir::{DType, Scalar, Tensor, TensorType};

use super::{BACKENDS, Shell};

/// A function of `%x` and `%old`, with the results `%y` and `%new`. `T` is the type of all four.
fn function(name: &str, ty: &str, body: &str) -> String {
    let named = |name: &str| format!("T {{tosa.tensor_name = \"{name}\"}}");
    let [x, old, y, new] = ["x", "old", "y", "new"].map(named);
    format!("func.func @{name}(%x: {x}, %old: {old}) -> ({y}, {new}) {{\n{body}\nreturn %y, %new : T, T\n}}\n")
        .replace('T', &format!("tensor<{ty}xi32>"))
}

const SUM: &str = "%new = tosa.add %old, %x : (T, T) -> T
                   %y = tosa.sub %new, %x : (T, T) -> T";
const APPEND: &str = "%new = tosa.concat %old, %x {axis = 0 : i32} : (T, T) -> T
                      %y = tosa.concat %new, %old {axis = 0 : i32} : (T, T) -> T";

fn graph(model: &str, flags: &str) -> Module {
    let mut options = Options::default();
    for (flag, value) in flags.split(' ').tuples() {
        match flag {
            "--dim" => options.dimensions.push(value.parse().unwrap()),
            "--state" => options.state.push(value.parse().unwrap()),
            _ => options.input_shapes.push(value.parse().unwrap()),
        }
    }
    let module = tosa_aot_frontend::read(&Source::from_bytes(model.as_bytes().to_vec()), &options).unwrap();
    assert_eq!(tosa_aot_ir::graph::verify(&module), Ok(()));
    module
}

/// A function's index, the shape and the elements of its input, and those of its output. `None` is `BAD_DATA`.
type Call<'a> = (usize, &'a [i64], &'a [i32], Option<&'a [i32]>);

fn invoke(context: &mut Context, room: usize, &(function, shape, x, _): &Call) -> Option<Vec<i32>> {
    let mut y = vec![0; room];
    context.set_shapes(function, &[shape]).unwrap();
    match context.invoke(function, &[cast_slice(x)], &mut [cast_slice_mut(&mut y)]) {
        Err(Error::Run { status: 4, .. }) => return None,
        outcome => outcome.unwrap(),
    }
    y.truncate(context.output_shape(function, 0).unwrap().iter().product::<i64>() as usize);
    Some(y)
}

/// Each function is left with one input and one output. The calls give the same again after a reset.
#[track_caller]
fn check(model: &str, flags: &str, calls: &[Call]) {
    let expected = calls.iter().map(|call| call.3.map(<[i32]>::to_vec)).collect_vec();
    let module = graph(model, flags);
    let mut interpreter = Interpreter::new(&module);
    let interpret = |&(function, shape, x, _): &Call| {
        let elements = x.iter().map(|&element| Scalar::int(DType::I32, element.into()));
        let results = interpreter.call(function, &[Tensor::from_scalars(TensorType::new(DType::I32, shape), elements)]);
        Some(results.ok()?[0].scalars().map(|element| element.to_i64() as i32).collect_vec())
    };
    assert_eq!(calls.iter().map(interpret).collect_vec(), expected, "the interpreter");

    let shell = Shell::new();
    shell.write("a.mlir", model);
    for backend in BACKENDS {
        shell.run(format!("set -f; tosa-aot a.mlir {flags} --backend {backend} -o {backend}.so"));
        // SAFETY: the library was just compiled.
        let library = unsafe { Library::open(&shell.path(&format!("{backend}.so"))) }.unwrap();
        let room = |call: &Call| library.functions()[call.0].outputs[0].ty.elements() as usize;
        let mut context = library.context(1).unwrap();
        for _ in 0..2 {
            let found = calls.iter().map(|call| invoke(&mut context, room(call), call)).collect_vec();
            assert_eq!(found, expected, "{backend}");
            context.reset().unwrap();
        }
    }
}

#[test]
fn a_state_starts_as_zeros_and_is_read_before_it_is_written() {
    let calls: [Call; 3] =
        [(0, &[2], &[1, 2], Some(&[0, 0])), (0, &[2], &[10, 20], Some(&[1, 2])), (0, &[2], &[0, 0], Some(&[11, 22]))];
    check(&function("main", "2", SUM), "--state new=old", &calls);
    check(&function("main", "2", SUM), "--state 1=1", &calls);
}

#[test]
fn two_states_change_places() {
    let model = "func.func @main(%x: T, %a: T, %b: T) -> (T, T, T) { return %b, %x, %a : T, T, T }";
    let calls = [(1, 0), (2, 0), (3, 1), (4, 2)].map(|(x, y)| ([x], [y]));
    let calls = calls.iter().map(|(x, y)| (0, &[1][..], &x[..], Some(&y[..]))).collect_vec();
    check(&model.replace('T', "tensor<1xi32>"), "--state 1=1 --state 2=2", &calls);
}

#[test]
fn each_row_of_a_batch_is_a_stream() {
    let calls: [Call; 4] = [
        (0, &[2], &[1, 2], Some(&[0, 0])),
        (0, &[1], &[10], Some(&[1])),
        (0, &[3], &[5, 5, 5], Some(&[11, 2, 0])),
        (0, &[3], &[0, 0, 0], Some(&[16, 7, 5])),
    ];
    check(&function("main", "?", SUM), "--dim x[0]=1..3 --dim old[0]=1..3 --state new=old", &calls);
}

#[test]
fn a_length_grows_until_it_has_passed_its_bound() {
    let calls: [Call; 4] = [
        (0, &[2], &[1, 2], Some(&[1, 2])),
        (0, &[1], &[3], Some(&[1, 2, 3, 1, 2])),
        (0, &[2], &[4, 5], Some(&[1, 2, 3, 4, 5, 1, 2, 3])),
        (0, &[1], &[6], None),
    ];
    check(&function("main", "?", APPEND), "--dim x[0]=1..2 --dim old[0]=0..3 --state new=old", &calls);
}

#[test]
fn a_length_starts_as_the_least_and_may_shrink() {
    let body = "%new = tosa.reverse %x {axis = 0 : i32} : (T) -> T
                %y = tosa.identity %old : (T) -> T";
    let calls: [Call; 4] = [
        (0, &[3], &[1, 2, 3], Some(&[0, 0])),
        (0, &[2], &[4, 5], Some(&[3, 2, 1])),
        (0, &[1], &[6], Some(&[5, 4])),
        (0, &[2], &[7, 8], None),
    ];
    check(&function("main", "?", body), "--dim x[0]=1..3 --dim old[0]=2..3 --state new=old", &calls);
}

#[test]
fn a_length_grows_in_each_row_of_a_batch() {
    let body = "%new = tosa.concat %old, %x {axis = 1 : i32} : (T, T) -> T
                %y = tosa.identity %new : (T) -> T";
    let calls: [Call; 3] = [
        (0, &[2, 1], &[1, 2], Some(&[1, 2])),
        (0, &[1, 2], &[3, 4], Some(&[1, 3, 4])),
        (0, &[2, 1], &[5, 6], Some(&[1, 3, 4, 5, 2, 0, 0, 6])),
    ];
    check(&function("main", "?x?", body), "--input-shape 1..2x1..2 --input-shape 1..2x0..4 --state new=old", &calls);
}

#[test]
fn a_slice_is_replaced_in_each_row_of_a_batch() {
    let body = "%far = stablehlo.constant dense<7> : tensor<i32>
                %same_batch = tosa.add %old, %x : (T, T) -> T
                %row = stablehlo.slice %x [0:1, 0:1] : (T) -> tensor<1x1xi32>
                %at = stablehlo.reshape %row : (tensor<1x1xi32>) -> tensor<i32>
                %new = stablehlo.dynamic_update_slice %old, %x, %far, %at : (T, T, tensor<i32>, tensor<i32>) -> T
                %y = tosa.identity %new : (T) -> T";
    let calls: [Call; 2] = [(0, &[1, 1], &[1], Some(&[0, 1, 0])), (0, &[2, 1], &[9, 4], Some(&[0, 1, 9, 0, 0, 4]))];
    check(&function("main", "?x?", body), "--input-shape 1..2x1 --input-shape 1..2x3 --state new=old", &calls);
}

#[test]
fn functions_share_a_state_that_some_only_read_or_write() {
    let others = r#"
        func.func @start(%x: T {tosa.tensor_name = "x"}) -> (T, T {tosa.tensor_name = "new"}) { return %x, %x : T, T }
        func.func @look(%x: T {tosa.tensor_name = "x"}, %old: T {tosa.tensor_name = "old"}) -> T { return %old : T }"#;
    let model = function("append", "?", APPEND) + &others.replace('T', "tensor<?xi32>");
    let calls: [Call; 6] = [
        (2, &[1], &[0], Some(&[])),
        (1, &[2], &[1, 2], Some(&[1, 2])),
        (0, &[1], &[3], Some(&[1, 2, 3, 1, 2])),
        (2, &[1], &[0], Some(&[1, 2, 3])),
        (1, &[1], &[4], Some(&[4])),
        (2, &[1], &[0], Some(&[4])),
    ];
    check(&model, "--dim x[0]=1..2 --dim old[0]=0..8 --state new=old", &calls);
}

/// Two caches of one length. `second` is the value that the second becomes.
fn caches(second: &str) -> String {
    let model = r#"func.func @main(
            %x: T {tosa.tensor_name = "x", port.dimension_names = ["new"]},
            %k: T {tosa.tensor_name = "past.key", port.dimension_names = ["past"]},
            %v: T {tosa.tensor_name = "past.value", port.dimension_names = ["past"]})
            -> (T, T {tosa.tensor_name = "present.value"}, T {tosa.tensor_name = "present.key"}) {
        %keys = tosa.concat %k, %x {axis = 0 : i32} : (T, T) -> T
        %squares = stablehlo.multiply %x, %x : T
        %values = tosa.concat %v, %squares {axis = 0 : i32} : (T, T) -> T
        %longer = tosa.concat %values, %x {axis = 0 : i32} : (T, T) -> T
        %y = tosa.add %keys, %values : (T, T) -> T
        return %y, SECOND, %keys : T, T, T
    }"#;
    model.replace("SECOND", second).replace('T', "tensor<?xi32>")
}

const CACHE_FLAGS: &str = "--dim new=1..2 --dim past=0..1000 --state present.*=past.*";

#[test]
fn a_pattern_pairs_caches_of_one_length() {
    check(&caches("%values"), CACHE_FLAGS, &[(0, &[2], &[1, 2], Some(&[2, 6])), (0, &[1], &[3], Some(&[2, 6, 12]))]);
    assert_eq!(graph(&caches("%values"), CACHE_FLAGS).variables.len(), 3);
}

#[test]
fn only_the_new_rows_of_a_cache_are_written() {
    let function = graph(&caches("%values"), CACHE_FLAGS).functions.remove(0);
    let producer = |value| function.body.nodes.iter().find(|node| node.outputs == [value]).unwrap();
    let writes = function.body.nodes.iter().filter(|node| matches!(node.op, Op::VariableWrite(_)));
    let updates = writes.map(|write| producer(write.inputs[0])).filter(|node| !node.inputs.is_empty()).collect_vec();
    assert_eq!(updates.len(), 2);
    for update in updates {
        assert!(matches!(producer(update.inputs[0]).op, Op::VariableRead(_)));
        assert_eq!(function.types[update.inputs[1]].most_elements(), 2);
    }
}

#[test]
fn a_wrong_pair_is_refused() {
    let shell = Shell::new();
    shell.write("sum.mlir", function("main", "?", SUM));
    shell.write("append.mlir", function("main", "?", APPEND));
    shell.write("idle.mlir", function("main", "?", "%y = tosa.abs %x : (T) -> T\n%new = tosa.abs %old : (T) -> T"));
    shell.write("uneven.mlir", caches("%longer"));
    shell.write("two.mlir", function("a", "2", SUM) + &function("b", "3", SUM));
    shell.write("types.mlir", "func.func @f(%a: tensor<i8>, %b: tensor<i32>) -> tensor<i8> { return %a : tensor<i8> }");
    let sum = "sum.mlir --input-shape 2 --input-shape 2";
    for (status, call, words) in [
        (1, format!("{sum} --state next=old"), "--state next=old: no output is `next`; the outputs are: y, new"),
        (1, format!("{sum} --state new=2"), "no input is `2`; the inputs are: x, old"),
        (1, format!("{sum} --state p*=o*"), "no output is `p*`"),
        (1, format!("{sum} --state n*=o*"), "no input is `oew`"),
        (1, format!("{sum} --state new=old --state y=1"), "gives two outputs to the input `old`"),
        (1, "append.mlir --input-shape 1 --input-shape 2 --state new=old".into(), "a state that grows needs a range"),
        (1, "append.mlir --dim x[0]=1 --state new=old".into(), "as in: --input-shape 1=1..16"),
        (1, format!("uneven.mlir {CACHE_FLAGS}"), "--state present.key=past.key: dimension 0 of the output is"),
        (1, "idle.mlir --dim x[0]=1 --dim old[0]=1..4 --state new=old".into(), "so it would always be 1"),
        (1, "two.mlir --state new=old".into(), "a tensor<2xi32> in one function, and a tensor<3xi32> in another"),
        (1, "types.mlir --state 0=1".into(), "the output is a tensor<i8>, but the input is a tensor<i32>"),
        (2, format!("{sum} --state new"), "such as next=memory"),
        (2, format!("{sum} --state n*=old"), "one * on each side"),
    ] {
        shell.exits(status, format!("set -f; tosa-aot {call} -o a.so")).says(words);
    }
}
