//! StableHLO with dynamic shapes. A model is compiled once for ranges of sizes, and must give what it gives when it is
//! read with the sizes of each call fixed.

use std::path::Path;

use itertools::{Itertools, izip};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use tosa_aot::{Context, Library, Model, Options};
use tosa_aot_frontend::Source;
use tosa_aot_ir::graph::Module;
use tosa_aot_ir::graph::interpret::Interpreter;
use tosa_aot_ir::{Scalar, Tensor, TensorType};

use crate::answers;

/// The ranges of `b` and of `n`, and the sizes that they have in the calls.
const RANGES: [&str; 2] = ["1..4", "2..80"];
const CALLS: [[&str; 2]; 5] = [["3", "9"], ["1", "2"], ["4", "64"], ["1", "73"], ["2", "7"]];

const TYPES: &str = "
!all = tensor<?x?xf32>
!ints = tensor<?x?xi32>
!one = tensor<f32>
!int = tensor<i32>
!pair = tensor<2xi32>
func.func private @pair(%a: !int, %b: !int) -> !pair {
  %0 = stablehlo.reshape %a : (!int) -> tensor<1xi32>
  %1 = stablehlo.reshape %b : (!int) -> tensor<1xi32>
  %2 = stablehlo.concatenate %0, %1, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> !pair
  return %2 : !pair
}
func.func private @sum(%a: !one, %b: !one) -> !one {
  %0 = stablehlo.add %a, %b : !one
  return %0 : !one
}";

/// A function of a matrix `%x` of `%b` rows and `%n` columns, which returns some values, each with its type.
fn on_matrix(body: &str, results: &[(&str, &str)]) -> String {
    let (values, types) = (results.iter().map(|it| it.0).join(", "), results.iter().map(|it| it.1).join(", "));
    format!(
        "{TYPES}
        func.func @main(%x: !all) -> ({types}) {{
          %b = stablehlo.get_dimension_size %x, dim = 0 : (!all) -> !int
          %n = stablehlo.get_dimension_size %x, dim = 1 : (!all) -> !int
          %zero = stablehlo.constant dense<0> : !int
          %one = stablehlo.constant dense<1> : !int
          %two = stablehlo.constant dense<2> : !int
          %nothing = stablehlo.constant dense<0.0> : !one
          %ones = stablehlo.constant dense<1> : !pair
          %zeros = stablehlo.constant dense<0> : !pair
          %shape = func.call @pair(%b, %n) : (!int, !int) -> !pair
          {body}
          return {values} : {types}
        }}"
    )
}

/// Shapes such as `b n 4`, as `--input-shape` takes them.
fn spelled(shapes: &[&str], [b, n]: [&str; 2]) -> Vec<String> {
    shapes.iter().map(|shape| shape.replace('b', b).replace('n', n).replace(' ', "x")).collect()
}

fn read(source: impl AsRef<[u8]>, shapes: &[String]) -> Result<Module, String> {
    let input_shapes = shapes.iter().map(|shape| shape.parse().unwrap()).collect();
    let options = tosa_aot_frontend::Options { input_shapes, ..Default::default() };
    tosa_aot_frontend::read(&Source::from_bytes(source.as_ref().to_vec()), &options).map_err(|it| it[0].message.clone())
}

fn compile(source: &str, shapes: &[&str]) -> Library {
    let mut options = Options::default();
    options.input_ranges = spelled(shapes, RANGES).iter().map(|shape| shape.parse().unwrap()).collect();
    let model = Model::read(source.as_bytes(), Path::new("model.mlir"), &options);
    model.unwrap().compile("model").unwrap().load().unwrap()
}

fn call(library: &Library, arguments: &[Tensor]) -> Result<Vec<Tensor>, String> {
    let mut context = library.context(1).unwrap();
    let shapes = arguments.iter().map(|argument| &argument.ty.shape[..]).collect_vec();
    context.set_shapes(0, &shapes).map_err(|error| error.to_string())?;
    let ports = &library.functions()[0].outputs;
    let ty = |context: &Context, at: usize| TensorType::new(ports[at].ty.dtype, context.output_shape(0, at).unwrap());
    let mut results = (0..ports.len()).map(|at| vec![0; ty(&context, at).bytes()]).collect_vec();
    let inputs = arguments.iter().map(|argument| &argument.data[..]).collect_vec();
    let mut outputs = results.iter_mut().map(Vec::as_mut_slice).collect_vec();
    context.invoke(0, &inputs, &mut outputs).map_err(|error| error.to_string())?;
    let trimmed =
        |(at, bytes): (usize, &Vec<u8>)| Tensor::new(ty(&context, at), bytes[..ty(&context, at).bytes()].to_vec());
    Ok(results.iter().enumerate().map(trimmed).collect())
}

/// Quarters, whose sums are exact in any order.
fn random(ty: TensorType, random: &mut SmallRng) -> Tensor {
    let element = |_| Scalar::float(ty.dtype, f64::from(random.random_range(-12..=12)) / 4.0);
    Tensor::from_scalars(ty.clone(), (0..ty.elements()).map(element))
}

#[track_caller]
fn assert_same_as_fixed(source: &str, shapes: &[&str]) {
    let (varying, library) = (read(source, &spelled(shapes, RANGES)).unwrap(), compile(source, shapes));
    let mut numbers = SmallRng::seed_from_u64(0);
    for sizes in CALLS {
        let fixed = read(source, &spelled(shapes, sizes)).unwrap();
        let inputs = fixed.functions[0].signature.inputs.iter();
        let arguments = inputs.map(|port| random(port.ty.clone(), &mut numbers)).collect_vec();
        let [right, interpreted] =
            [&fixed, &varying].map(|module| Interpreter::new(module).call(0, &arguments).unwrap());
        for (how, results) in [("interpreted", interpreted), ("compiled", call(&library, &arguments).unwrap())] {
            for (number, (got, right)) in results.iter().zip_eq(&right).enumerate() {
                let outcome = answers::compare(got, right, |right| 1e-4 * (1.0 + right.abs()));
                assert_eq!(outcome, Ok(()), "result {number}, {how}, at {sizes:?}");
            }
        }
    }
}

#[test]
fn running_sums_and_sorts_follow_their_axis() {
    let body = r#"
      %last = stablehlo.subtract %n, %one : !int
      %window = func.call @pair(%one, %n) : (!int, !int) -> !pair
      %margin = func.call @pair(%last, %zero) : (!int, !int) -> !pair
      %flat = stablehlo.concatenate %zeros, %margin, dim = 0 : (!pair, !pair) -> tensor<4xi32>
      %before = stablehlo.reshape %flat : (tensor<4xi32>) -> tensor<2x2xi32>
      %after = stablehlo.reverse %before, dims = [1] : tensor<2x2xi32>
      %forward = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x, %nothing, %window, %ones, %ones, %ones,
        %before) {called_computations = [@sum]} : (!all, !one, !pair, !pair, !pair, !pair, tensor<2x2xi32>) -> !all
      %backward = stablehlo.custom_call @stablehlo.dynamic_reduce_window(%x, %nothing, %window, %ones, %ones, %ones,
        %after) {called_computations = [@sum]} : (!all, !one, !pair, !pair, !pair, !pair, tensor<2x2xi32>) -> !all
      %half = stablehlo.divide %n, %two : !int
      %many:2 = stablehlo.custom_call @stablehlo.dynamic_top_k(%x, %half) : (!all, !int) -> (!all, !ints)
      %few:2 = chlo.top_k(%x, k = 2) : !all -> (!all, !ints)"#;
    let results = [("%forward", "!all"), ("%backward", "!all"), ("%many#1", "!ints"), ("%few#1", "!ints")];
    assert_same_as_fixed(&on_matrix(body, &results), &["b n"]);
}

#[test]
fn shapes_are_operands() {
    let body = r#"
      %steps = func.call @pair(%one, %two) : (!int, !int) -> !pair
      %second = func.call @pair(%zero, %one) : (!int, !int) -> !pair
      %odd = stablehlo.real_dynamic_slice %x, %second, %shape, %steps : (!all, !pair, !pair, !pair) -> !all
      %padded = stablehlo.dynamic_pad %x, %nothing, %second, %shape, %second : (!all, !one, !pair, !pair, !pair) -> !all
      %turned = stablehlo.reverse %shape, dims = [0] : !pair
      %reshaped = stablehlo.dynamic_reshape %x, %turned : (!all, !pair) -> !all
      %count = stablehlo.convert %n : (!int) -> !one
      %counts = stablehlo.dynamic_broadcast_in_dim %count, %shape, dims = [] : (!one, !pair) -> !all
      %places = stablehlo.dynamic_iota %shape, dim = 1 : (!pair) -> !all
      %shares = stablehlo.divide %places, %counts : !all
      %squares = stablehlo.multiply %x, %x : !all
      %indices = stablehlo.convert %squares : (!all) -> !ints
      %column = func.call @pair(%b, %one) : (!int, !int) -> !pair
      %taken = "stablehlo.dynamic_gather"(%x, %indices, %column) {dimension_numbers = #stablehlo.gather<
        offset_dims = [0], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 2>}
        : (!all, !ints, !pair) -> tensor<?x?x?xf32>"#;
    let matrices = ["%odd", "%padded", "%reshaped", "%shares"].map(|name| (name, "!all"));
    assert_same_as_fixed(&on_matrix(body, &[&matrices[..], &[("%taken", "tensor<?x?x?xf32>")]].concat()), &["b n"]);
}

/// Threefry pairs its words along an axis that the sizes choose.
#[test]
fn random_bits_are_those_of_the_shape() {
    let draw = |name: &str, algorithm: &str| {
        format!(
            "%{name}:2 = stablehlo.custom_call @stablehlo.dynamic_rng_bit_generator(%state, %shape)
              {{rng_algorithm = #stablehlo<rng_algorithm {algorithm}>}}
              : (tensor<2xui64>, !pair) -> (tensor<2xui64>, tensor<?x?xui32>)\n"
        )
    };
    let state = "%state = stablehlo.constant dense<[7, 9]> : tensor<2xui64>\n".to_owned();
    let (later, bits) = ("tensor<2xui64>", "tensor<?x?xui32>");
    let results = [("%fry#0", later), ("%fry#1", bits), ("%philox#0", later), ("%philox#1", bits)];
    assert_same_as_fixed(
        &on_matrix(&(state + &draw("fry", "THREE_FRY") + &draw("philox", "PHILOX")), &results),
        &["b n"],
    );
}

/// The first element, which is from -3 to 3, as `%first`.
const FIRST: &str = "
  %corner = stablehlo.slice %x [0:1, 0:1] : (!all) -> tensor<1x1xf32>
  %whole = stablehlo.convert %corner : (tensor<1x1xf32>) -> tensor<1x1xi32>
  %first = stablehlo.reshape %whole : (tensor<1x1xi32>) -> !int";

#[test]
fn a_slice_may_start_where_the_data_says() {
    let body = "
      %start = stablehlo.clamp %zero, %first, %one : !int
      %starts = func.call @pair(%zero, %start) : (!int, !int) -> !pair
      %fewer = stablehlo.subtract %n, %one : !int
      %sizes = func.call @pair(%b, %fewer) : (!int, !int) -> !pair
      %limits = stablehlo.add %starts, %sizes : !pair
      %moved = stablehlo.real_dynamic_slice %x, %starts, %limits, %ones : (!all, !pair, !pair, !pair) -> !all";
    let source = on_matrix(&[FIRST, body].concat(), &[("%moved", "!all")]);
    assert_same_as_fixed(&source, &["b n"]);
    let moved = call(&compile(&source, &["b n"]), &[answers::parse("1x3xf32 [1, 2, 3]")]).unwrap();
    assert_eq!(answers::spell(&moved[0]), answers::spell(&answers::parse("1x2xf32 [2, 3]")));
}

#[test]
fn the_data_may_set_a_size_within_the_operand() {
    let body = "\n%cut = stablehlo.set_dimension_size %x, %first, dim = 1 : (!all, !int) -> !all";
    let library = compile(&on_matrix(&[FIRST, body].concat(), &[("%cut", "!all")]), &["b n"]);
    let cut = |first: i32| call(&library, &[answers::parse(&format!("2x3xf32 [{first}, 5, 6, 7, 8, 9]"))]);
    assert_eq!(cut(2), Ok(vec![answers::parse("2x2xf32 [2, 5, 7, 8]")]));
    assert_eq!(cut(0).unwrap()[0].ty.shape, [2, 0]);
    assert!(cut(4).is_err() && cut(-1).is_err());
}

#[test]
fn a_shape_that_is_data_takes_its_range_from_an_output() {
    let source = "
      func.func @main(%length: tensor<1xi32>) -> tensor<?xi32> {
        %0 = stablehlo.dynamic_iota %length, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
        return %0 : tensor<?xi32>
      }";
    assert!(read(source, &[]).is_err());
    let mut options = Options::default();
    options.dimensions = vec!["output0[0]=0..5".parse().unwrap()];
    let model = Model::read(source.as_bytes(), Path::new("model.mlir"), &options).unwrap();
    let library = model.compile("model").unwrap().load().unwrap();
    assert_eq!(call(&library, &[answers::parse("1xi32 [3]")]), Ok(vec![answers::parse("3xi32 [0, 1, 2]")]));
    assert!(call(&library, &[answers::parse("1xi32 [6]")]).is_err());
}

#[test]
fn an_assertion_limits_the_shapes() {
    let body = r#"
      %holds = stablehlo.compare LT, %b, %n : (!int, !int) -> tensor<i1>
      stablehlo.custom_call @shape_assertion(%holds, %n) {error_message = "{0} is too few"}
        : (tensor<i1>, !int) -> ()"#;
    let source = on_matrix(body, &[("%x", "!all")]);
    let library = compile(&source, &["b n"]);
    assert!(call(&library, &[answers::parse("1x2xf32 [1, 2]")]).is_ok());
    assert!(call(&library, &[answers::parse("2x2xf32 [1, 2, 3, 4]")]).unwrap_err().contains("must be at most"));
    assert!(read(&source, &["4x2..3".into()]).unwrap_err().contains("is too few"));
}

#[test]
fn batches_of_matrices_and_of_signals_vary() {
    let source = "
      !square = tensor<?x3x3xf32>
      !rows = tensor<?x?x3xf32>
      func.func @main(%a: !square, %given: !rows) -> (!rows, tensor<?x?x2xf32>) {
        %solved = \"stablehlo.triangular_solve\"(%a, %given) {left_side = false, lower = true, unit_diagonal = true,
          transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (!square, !rows) -> !rows
        %spectrum = stablehlo.fft %given, type = RFFT, length = [3] : (!rows) -> tensor<?x?x2xcomplex<f32>>
        %real = stablehlo.real %spectrum : (tensor<?x?x2xcomplex<f32>>) -> tensor<?x?x2xf32>
        return %solved, %real : !rows, tensor<?x?x2xf32>
      }";
    assert_same_as_fixed(source, &["b 3 3", "b n 3"]);
    let spread = on_matrix(
        "%y = stablehlo.dynamic_pad %x, %nothing, %ones, %ones, %shape
        : (!all, !one, !pair, !pair, !pair) -> !all",
        &[("%y", "!all")],
    );
    assert!(read(spread, &spelled(&["b n"], RANGES)).unwrap_err().contains("must be the same in every call"));
}

/// As torch-mlir writes a sum of operands that broadcast.
#[test]
fn the_shape_dialect_broadcasts() {
    let source = "
      !all = tensor<?x?xf32>
      !shape = tensor<2xindex>
      func.func @main(%x: !all, %y: tensor<?xf32>) -> !all {
        %0 = shape.shape_of %x : !all -> !shape
        %1 = shape.shape_of %y : tensor<?xf32> -> tensor<1xindex>
        %2 = shape.cstr_broadcastable %0, %1 : !shape, tensor<1xindex>
        %3 = shape.assuming %2 -> (!all) {
          %4 = shape.broadcast %0, %1 : !shape, tensor<1xindex> -> !shape
          %5 = stablehlo.dynamic_broadcast_in_dim %x, %4, dims = [0, 1] : (!all, !shape) -> !all
          %6 = stablehlo.dynamic_broadcast_in_dim %y, %4, dims = [1] : (tensor<?xf32>, !shape) -> !all
          %7 = stablehlo.add %5, %6 : !all
          shape.assuming_yield %7 : !all
        }
        return %3 : !all
      }";
    assert_same_as_fixed(source, &["b n", "n"]);
    assert!(read(source, &["2x3".into(), "4".into()]).unwrap_err().contains("do not broadcast"));
}

const ARITHMETIC: &str = r#"
func.func @main(%x: tensor<?x?xf32>) -> (tensor<12xi64>, tensor<?xf32>, tensor<?x2xf32>, tensor<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %four = arith.constant 4 : i64
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %shape = shape.shape_of %x : tensor<?x?xf32> -> tensor<2xindex>
  %columns = shape.get_extent %shape, %c1 : tensor<2xindex>, index -> index
  %count = shape.num_elements %shape : tensor<2xindex> -> index
  %b = arith.index_cast %rows : index to i64
  %n = arith.index_castui %columns : index to i64
  %less = arith.subi %b, %n overflow<nsw> : i64
  %0 = arith.divsi %less, %four : i64
  %1 = arith.floordivsi %less, %four : i64
  %2 = arith.ceildivsi %n, %four : i64
  %3 = arith.remsi %less, %four : i64
  %4 = arith.minui %less, %four : i64
  %5 = arith.minsi %less, %four : i64
  %signed = arith.cmpi slt, %less, %four : i64
  %unsigned = arith.cmpi ult, %less, %four : i64
  %6 = arith.extsi %signed : i1 to i64
  %7 = arith.extui %signed : i1 to i64
  %8 = arith.select %unsigned, %b, %n : i64
  %byte = arith.trunci %less : i64 to i8
  %9 = arith.extui %byte : i8 to i64
  %10 = arith.muli %b, %n : i64
  %11 = arith.remui %n, %four : i64
  %numbers = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11 : tensor<12xi64>

  %row = shape.const_shape [1] : tensor<1xindex>
  %fits = shape.cstr_broadcastable %shape, %row : tensor<2xindex>, tensor<1xindex>
  %true = shape.const_witness true
  %required = shape.cstr_require %signed, "too many rows"
  %all = shape.assuming_all %fits, %true, %required
  %flat = shape.assuming %all -> (tensor<?xf32>) {
    %length = tensor.from_elements %count : tensor<1xindex>
    %vector = tensor.reshape %x(%length) : (tensor<?x?xf32>, tensor<1xindex>) -> tensor<?xf32>
    shape.assuming_yield %vector : tensor<?xf32>
  }
  %blank = tensor.empty(%rows) : tensor<?x2xf32>
  %element = tensor.extract %x[%c0, %c1] : tensor<?x?xf32>
  %divisor = arith.sitofp %n : i64 to f32
  %share = arith.divf %element, %divisor : f32
  %scalar = tensor.from_elements %share : tensor<f32>
  return %numbers, %flat, %blank, %scalar : tensor<12xi64>, tensor<?xf32>, tensor<?x2xf32>, tensor<f32>
}"#;

#[test]
fn arithmetic_on_shapes_is_read_as_text_and_as_bytecode() {
    assert_same_as_fixed(ARITHMETIC, &["b n"]);
    let row = "f32 [1, 3, 5, 7, 9, 11]";
    let right =
        ["12xi64 [-1, -2, 2, -1, 4, -5, -1, 1, 6, 251, 6, 2]", &format!("6x{row}"), "1x2xf32 [0, 0]", "f32 [0.5]"];
    for flags in [&[][..], &["--emit-bytecode"], &["--mlir-print-op-generic"]] {
        let module = read(crate::frontend::mlir_opt(ARITHMETIC, flags), &spelled(&["b n"], RANGES)).unwrap();
        let results = Interpreter::new(&module).call(0, &[answers::parse(&format!("1x6x{row}"))]).unwrap();
        for (got, right) in izip!(results, right) {
            assert_eq!(answers::compare(&got, &answers::parse(right), |_| 0.0), Ok(()), "{flags:?}");
        }
    }
}
