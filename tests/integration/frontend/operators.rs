//! The specification's ERROR_IFs, and what `--strict` adds to them.

use tosa_aot_frontend::Options;

use super::{assert_refused, model, read, read_with};

/// A valid operator, as the three arguments of [`model`] between bars, and then lines of `old => new: cause`. Each
/// such change, made wherever it fits, must be refused at that operator.
const ERRORS: &str = r#"
add | 2x3xf32; 1x3xf32 | 2x3xf32
    1x3xf32 => 1x2xf32: do not broadcast in dimension 1
    1x3xf32 => 3xf32: expected operands of equal rank
    1x3xf32 => 1x3xf16: expected f32, found f16
    | 2x3xf32; => | 1x3xf32;: expected tensor<1x3xf32>, found tensor<2x3xf32>
    ; 1x3xf32 => : expected 2 operands, found 1
select | 2x1xi1; 1x3xi8; 2x3xi8 | ?x?xi8
    2x1xi1 => 3x1xi1: do not broadcast in dimension 0
argmax {axis = 1} | 2x3xf32 | 2xi32
    = 1 => = 2: axis 2 is out of range
    = 1 => = -1: must be an integer that is not negative
    2xi32 => 3xi32: expected tensor<2xi32>, found tensor<3xi32>
reduce_sum {axis = 1} | 2x3xf32 | 2x1xf32
    = 1 => = 2: axis 2 is out of range
    2x1x => 2x2x: expected tensor<2x1xf32>, found tensor<2x2xf32>
avg_pool2d {acc_type = i32, kernel = [3, 3], pad = [0, 0, 0, 0], stride = [2, 2]} | 1x5x5x1xi16; 1xi16 = 0; 1xi16 = 00 | 1x2x2x1xi16
    [3, 3] => [3, 0]: each kernel to be from 1
    [2, 2] => [0, 2]: each stride to be from 1
    [0, 0, 0, 0] => [0, 0, -2, 0]: each pad to be from 0
    [0, 0, 0, 0] => [0, 3, 0, 0]: a pad less than the kernel
    [0, 0, 0, 0] => [0, 1, 0, 0]: the stride 2 does not divide
    = 0; => = 1;: input_zp is 1 for i16
    = 00 => = 1: output_zp is 1 for i16
    1x2x2x1 => 1x2x3x1: expected tensor<1x2x2x1xi16>
conv2d {acc_type = f32, dilation = [1, 1], pad = [0, 0, 0, 0], stride = [2, 2]} | 1x5x5x2xf32; 4x3x3x2xf32; 4xf32; 1xf32 = 0.0; 1xf32 = 0.00 | 1x2x2x4xf32
    [1, 1] => [1, 0]: each dilation to be from 1
    [2, 2] => [0, 2]: each stride to be from 1
    [2, 2] => [3, 2]: the stride 3 does not divide
    [0, 0, 0, 0] => [-2, 0, 0, 0]: each pad to be from 0
    ; 4xf32 => ; 3xf32: a bias for 1 or 4 channels
    4x3x3x2 => 4x3x3x1: has 2 channels
    4x3x3x2 => 4x7x3x2: longer than the padded input
    0.0; => 1.0;: input_zp is 1
    0.00 => 1.0: weight_zp is 1
    1x2x2x4 => 1x3x2x4: expected tensor<1x2x2x4xf32>
depthwise_conv2d {acc_type = i32, dilation = [1, 1], pad = [0, 0, 0, 0], stride = [1, 1]} | 1x3x3x2xi8; 3x3x2x3xi8; 6xi32; 1xi8; 1xi8 | 1x1x1x6xi32
    ; 6xi32 => ; 3xi32: a bias for 1 or 6 channels
transpose_conv2d {acc_type = f32, out_pad = [0, 0, 0, 0], stride = [2, 2]} | 1x2x2x1xf32; 1x3x3x1xf32; 1xf32; 1xf32; 1xf32 | 1x5x5x1xf32
    [0, 0, 0, 0] => [0, 0, 3, -3]: an out_pad above -3
    1x5x5x1 => 1x5x4x1: expected tensor<1x5x5x1xf32>
fft2d {inverse = false} | 1x4x8xf32; 1x4x8xf32 | 1x4x8xf32; 1x4x8xf32
    x8x => x6x: powers of two
rfft2d | 1x4x8xf32 | 1x4x5xf32; 1x4x5xf32
    x4x => x3x: powers of two
    x5x => x4x: expected tensor<1x4x5xf32>
matmul | 1x2x3xf32; 1x3x4xf32; 1xf32 = 0.0; 1xf32 | 1x2x4xf32
    1x3x4 => 1x2x4: expected tensor<1x3x4xf32>
    0.0 => 2.0: a_zp is 2
clamp {min_val = 1.0 : f32, max_val = 2.0 : f32} | 2xf32 | 2xf32
    1.0 => 3.0: expected min_val <= max_val
    1.0 => 0x7FC00000: expected min_val <= max_val
negate | 2xi32; 1xi32 = 0; 1xi32 = 00 | 2xi32
    = 00 => = 5: output_zp is 5 for i32
mul | 2xf32; 2xf32; 1xi8 = 0 | 2xf32
    = 0 => = 1: only i32 may be shifted
table | 2xi8; 256xi8 | 2xi8
    256 => 255: expected tensor<256xi8>
concat {axis = 0} | 2x3xi8; 1x3xi8 | 3x3xi8
    = 0 => = 2: axis 2 is out of range
    1x3xi8 => 1x2xi8: expected tensor<1x3xi8>
    1x3xi8 => 3xi8: wrong shape for operand 1
    3x3 => 4x3: expected tensor<3x3xi8>
    2x3xi8; 1x3xi8 => : at least 1 operand
pad | 2xi8; [1, 2]; 1xi8 | 5xi8
    [1, 2] => [-1, 4]: no negative padding
    [1, 2] => [1, 2, 0, 0]: the padding for each dimension
    5xi8 => 4xi8: expected tensor<5xi8>
reshape | 2x3xi8; [6] | 6xi8
    6 => 5: has 6 elements
slice | 4xi8; [1]; [2] | 2xi8
    [1] => [-1]: reach outside dimension 0
    [1] => [3]: reach outside dimension 0
    [1] => [1, 1]: start for each dimension
    [2] => [0]: a size above 0
    2xi8 => 3xi8: expected tensor<2xi8>
tile | 2xi8; [3] | 6xi8
    [3] => [3, 1]: multiples for each dimension
    6xi8 => 5xi8: expected tensor<6xi8>
transpose {perms = [1, 0]} | 2x3xi8 | 3x2xi8
    [1, 0] => [1, 1]: expected a permutation
    [1, 0] => [2, 0]: expected a permutation
    [1, 0] => [-1, 0]: expected a permutation
    3x2 => 2x3: expected tensor<3x2xi8>
resize {mode = BILINEAR} | 1x3x3x1xf32; [2, 1, 2, 1]; [0, 0]; [00, 00] | 1x5x5x1xf32
    [2, 1, => [0, 1,: numerator from 1 to 2048, found 0
    [2, 1, => [2049, 1,: numerator from 1 to 2048, found 2049
    [2, 1, => [2, 32,: denominator from 1 to 31
    [2, 1, => [2, 3,: does not divide
    [0, 0] => [-3, 0]: an offset from -2 to 31
    [00, 00] => [0, 2]: a border from -32 to 1
    1x5x5 => 1x6x5: expected tensor<1x5x5x1xf32>
rescale {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} | 2xi32; 1xi32; 1xi8; 1xi32 = 0; 1xi16 = 00 | 2xi16
    = 0; => = 1;: input_zp is 1 for i32
    = 00 => = 1: output_zp is 1 for i16
    2xi32; 1xi32; 1xi8; 1xi32 => 2xi48; 1xi32; 1xi8; 1xi48: scale32 is not allowed with an i48
    scale32 = true => scale32 = false: expected a multiplier of tensor<1xi16>
    per_channel = false => per_channel = true: expected a multiplier of tensor<2xi32>
    input_unsigned = false => input_unsigned = true: input_unsigned needs i8 or i16
    output_unsigned = false => output_unsigned = true: output_unsigned needs an i8 or i16 input
rescale {scale32 = false, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = true, output_unsigned = false} | i16; 1xi16; 1xi8; 1xi16 = 32768; 1xi8 | i8
    32768 => 1: expected 0 or 32768
    SINGLE => DOUBLE: DOUBLE_ROUND needs scale32
    per_channel = false => per_channel = true: a rank of at least 1
    output_unsigned = false => output_unsigned = true: cannot both be unsigned
    1xi8 | i8 => 1xi32 | i32: input_unsigned needs an i8 or i16 result
"#;

/// Likewise, but each change gives a model that is refused only by `--strict`.
const BEYOND_THE_PROFILES: &str = r#"
add | 2x3xi32; 1x3xi32 | 2x3xi32
    i32 => i8: no profile or extension of TOSA 1.0 has these types
    i32 => f64: no profile or extension of TOSA 1.0 has these types
    1x3x => 3x: expected operands of equal rank
    x3x => x3x1x1x1x1x1x: a rank of at most 6, found 7
    x3x => x268435456x: a size in bytes of at most 2147483647
    x3x => x0x: no empty tensors
max_pool2d {kernel = [1, 2], pad = [0, 0, 0, 0], stride = [1, 1]} | 1x1x9000x1xi8 | 1x1x?x1xi8
    [1, 2] => [1, 8193]: a kernel of at most 8192
    [1, 1] => [8193, 1]: a stride of at most 8192
    [1, 1] => [1, 4]: the stride 4 does not divide
resize {mode = NEAREST_NEIGHBOR} | 1x2x2x1xi8; [1, 1, 1, 1]; [0, 0]; [0, 0] | 1x?x?x1xi8
    1, 1] => 257, 1]: a scale of at most 256
    1x2x2x1 => 1x2x16384x1: a height or width of at most 16383
"#;

/// Checks that the originals are valid, and visits each changed model with its operator and its cause.
fn for_each_change(table: &str, visit: impl Fn(String, &str, &str)) {
    let build = |line: &str| {
        let [operator, operands, results] = line.split('|').map(str::trim).collect::<Vec<_>>()[..] else { panic!() };
        model(operator, operands, results)
    };
    let mut original = "";
    for line in table.lines().skip(1) {
        let Some((old, rest)) = line.trim().split_once(" => ") else {
            original = line;
            read_with(build(line), &strict()).unwrap();
            continue;
        };
        let (new, cause) = rest.split_once(": ").unwrap();
        assert!(original.contains(old), "{line}");
        visit(build(&original.replace(old, new)), original.split(' ').next().unwrap(), cause);
    }
}

fn strict() -> Options {
    Options { strict: true, ..Options::default() }
}

#[track_caller]
fn assert_blamed(outcome: Result<tosa_aot_ir::graph::Module, String>, operator: &str, cause: &str) {
    assert_refused(outcome.clone(), cause);
    let message = outcome.unwrap_err();
    assert!(message.starts_with("2:") && message.contains(&format!(" tosa.{operator}: ")), "{message}");
}

#[test]
fn each_error_names_its_operator_line_and_cause() {
    for_each_change(ERRORS, |text, operator, cause| {
        assert_blamed(read(format!("module attributes {{tosa.fbs_version = \"1.0\"}} {{ {text} }}")), operator, cause)
    });
}

#[test]
fn strict_adds_the_profiles_and_the_level() {
    for_each_change(BEYOND_THE_PROFILES, |text, operator, cause| {
        read(&text).unwrap();
        assert_blamed(read_with(text, &strict()), operator, cause);
    });
}

#[test]
fn regions_must_fit_their_operator() {
    let text = "func.func @main(%c: tensor<i1>, %a: tensor<2xi8>, %wide: tensor<2xi1>) {
        %0 = tosa.cond_if %c (%x = %a) : tensor<i1> (tensor<2xi8>) -> tensor<2xi8>
            { tosa.yield %x : tensor<2xi8> } else { tosa.yield %a : tensor<2xi8> }
        %1 = tosa.while_loop (%x = %a) : (tensor<2xi8>) -> tensor<2xi8>
            { tosa.yield %c : tensor<i1> } do { ^bb0(%y: tensor<2xi8>): tosa.yield %y : tensor<2xi8> }
        return
    }";
    read(text).unwrap();
    for (old, new, cause) in [
        ("%c (%x = %a) : tensor<i1>", "%wide (%x = %a) : tensor<2xi1>", "tosa.cond_if: expected a condition of one i1"),
        ("yield %a : tensor<2xi8>", "yield %c : tensor<i1>", "tosa.cond_if: wrong types for the results of `else`"),
        ("yield %c : tensor<i1>", "yield %x : tensor<2xi8>", "tosa.while_loop: expected a condition of one i1"),
        (
            "yield %y : tensor<2xi8>",
            "yield %c : tensor<i1>",
            "tosa.while_loop: wrong types for the results of the body",
        ),
        ("%y: tensor<2xi8>", "%y: tensor<2xi8>, %z: tensor<2xi8>", "tosa.while_loop: expected 1 arguments, found 2"),
    ] {
        assert_refused(read(text.replace(old, new)), cause);
    }
}

#[test]
fn unsupported_operations_are_listed_at_once() {
    let text = "func.func @main(%a: tensor<2xf32>) {
        %0 = tosa.frobnicate %a : (tensor<2xf32>) -> tensor<2xf32>
        %1 = \"other.thing\"(%0) : (tensor<2xf32>) -> tensor<2xf32>
        %2 = tosa.frobnicate %1 : (tensor<2xf32>) -> tensor<2xf32>
        %3 = tosa.custom %2 {operator_name = \"Mine\"} : (tensor<2xf32>) -> tensor<2xf32>
        return
    }";
    assert_eq!(
        read(text).unwrap_err(),
        "2:14: unsupported operation `tosa.frobnicate` (2 uses)\n\
         3:14: unsupported operation `other.thing`\n\
         5:14: unsupported operation `tosa.custom Mine`"
    );
}

#[test]
fn an_input_type_excludes_the_other_dialect() {
    let text = "func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {
        %0 = tosa.abs %a : (tensor<2xf32>) -> tensor<2xf32>
        %1 = stablehlo.add %0, %a : tensor<2xf32>
        return %1 : tensor<2xf32>
    }";
    read(text).unwrap();
    let only = |name: &str| read_with(text, &Options { input_type: Some(name.parse().unwrap()), ..Options::default() });
    assert_refused(only("tosa"), "3:14: stablehlo.add is not of the input type `tosa`");
    assert_refused(only("stablehlo"), "2:14: tosa.abs is not of the input type `stablehlo`");
}
