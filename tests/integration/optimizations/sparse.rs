//! Which products skip the zeros of their input.

use tosa_aot_ir_cpu::loops::{Instruction, Statement};
use tosa_aot_ir_cpu::program::Program;
use tosa_aot_machine::Target;

use super::net::{Net, Value, lower_text};
use super::{has_hints, statements};

fn skips(program: &Program) -> bool {
    statements(program).into_iter().any(|own| matches!(own, Statement::Define(_, Instruction::LaneBits(_))))
}

/// Of floats, after `activation`.
fn layer(net: &mut Net, [rows, depth, columns]: [i64; 3], activation: fn(&mut Net, &Value) -> Value) -> Value {
    let x = net.argument(&[1, rows, depth], "f32");
    let (x, weights) = (activation(net, &x), net.weights(&[1, depth, columns], "f32"));
    net.matmul(&x, &weights)
}

/// Two layers of bytes, where the second has this zero point.
fn quantized(net: &mut Net, [rows, depth, columns]: [i64; 3], zero_point: &str) -> Value {
    let (x, first) = (net.argument(&[1, rows, 8], "i8"), net.weights(&[1, 8, depth], "i8"));
    let sums = net.matmul(&x, &first);
    let (x, weights) = (net.requantize(&sums), net.weights(&[1, depth, columns], "i8"));
    let zeros = [zero_point, "0"].map(|zero| net.constant(zero, &[1], "i8"));
    net.op("matmul", &[&x, &weights, &zeros[0], &zeros[1]], "", &[1, rows, columns], "i32")
}

#[test]
fn one_row_of_floats_does_after_a_relu() {
    let lower = |target, shape, activation| skips(&Net::lower(target, |net| layer(net, shape, activation)));
    assert!(lower(Target::AVX2, [1, 64, 64], Net::relu) && lower(Target::AVX512_VNNI, [1, 100, 70], Net::relu));
    assert!(!lower(Target::SSE4, [1, 64, 64], Net::relu));
    assert!(!lower(Target::AVX2, [1, 64, 64], |net, x| net.map("tanh", &[x], "")));
    for shape in [[2, 64, 64], [1, 16, 64], [1, 64, 16]] {
        assert!(!lower(Target::AVX2, shape, Net::relu), "{shape:?}");
    }
}

#[test]
fn zeros_pass_a_small_maximum_but_no_large_one_and_no_mean() {
    for (pool, side, are_left) in [("max_pool2d", 2, true), ("max_pool2d", 4, false), ("avg_pool2d", 2, false)] {
        let program = Net::lower(Target::AVX2, |net| {
            let x = net.argument(&[1, 4, 4, 8], "f32");
            let (x, zero) = (net.conv(&x, 64, [1, 1], 1), net.zero("f32"));
            let x = net.relu(&x);
            let window = format!(
                "kernel = array<i64: {side}, {side}>, stride = array<i64: {side}, {side}>, pad = array<i64: 0, 0, 0, 0>"
            );
            let shape = [1, 4 / side, 4 / side, 64];
            let pooled = match pool {
                "max_pool2d" => net.op(pool, &[&x], &window, &shape, "f32"),
                _ => net.op(pool, &[&x, &zero, &zero], &format!("{window}, acc_type = f32"), &shape, "f32"),
            };
            let row = net.reshape(&pooled, &[1, 1, shape.iter().product()]);
            let weights = net.weights(&[1, row.shape[2], 64], "f32");
            net.matmul(&row, &weights)
        });
        assert_eq!(skips(&program), are_left, "{pool} of {side}");
    }
}

/// Zero times an infinity is a NaN, and -0 plus 0 is 0.
#[test]
fn no_product_does_whose_result_a_zero_could_change() {
    for (weight, start, may_skip) in [("1.1", "0.0", true), ("0x7F800000", "0.0", false), ("1.1", "-0.0", false)] {
        let row = format!("[{weight}{}]", ", 0.1".repeat(63));
        let text = format!(
            "func.func @main(%x: tensor<64xf32>) -> (tensor<64xf32>, tensor<64xf32>) {{
                %zeros = stablehlo.constant dense<0.0> : tensor<64xf32>
                %h = stablehlo.maximum %x, %zeros : tensor<64xf32>
                %e = stablehlo.broadcast_in_dim %h, dims = [0] : (tensor<64xf32>) -> tensor<64x64xf32>
                %w = stablehlo.constant dense<[{}]> : tensor<64x64xf32>
                %terms = stablehlo.multiply %e, %w : tensor<64x64xf32>
                %start = stablehlo.constant dense<{start}> : tensor<f32>
                %y = stablehlo.reduce(%terms init: %start) applies stablehlo.add across dimensions = [0]
                    : (tensor<64x64xf32>, tensor<f32>) -> tensor<64xf32>
                return %y, %h : tensor<64xf32>, tensor<64xf32>
            }}",
            vec![row; 64].join(", ")
        );
        assert_eq!(skips(&lower_text(&text, Target::AVX2, true)), may_skip, "{weight} and {start}");
    }
}

#[test]
fn only_weights_that_overflow_the_cache_are_fetched_ahead() {
    for (columns, are_large) in [(64, false), (640, true)] {
        let program = Net::lower(Target::AVX2, |net| layer(net, [1, 256, columns], Net::relu));
        assert_eq!((skips(&program), has_hints(&program)), (true, are_large));
    }
}

#[test]
fn many_bytes_do_in_the_widest_vectors_if_zero_is_the_least() {
    let lower = |target, shape, zero| skips(&Net::lower(target, |net| quantized(net, shape, zero)));
    assert!(lower(Target::AVX512_VNNI, [1, 128, 128], "-128"));
    assert!(!lower(Target::AVX512_VNNI, [1, 128, 128], "3") && !lower(Target::AVX512_VNNI, [1, 64, 64], "-128"));
    assert!(!lower(Target::AVX2, [1, 128, 128], "-128"));
}

#[test]
fn weights_that_more_rows_read_too_are_stored_once() {
    let floats = Net::lower_each(Target::AVX512_VNNI, &[9, 1], |net, rows| layer(net, [rows, 256, 256], Net::relu));
    let bytes = Net::lower_each(Target::AVX512_VNNI, &[9, 1], |net, rows| quantized(net, [rows, 512, 512], "-128"));
    assert!(skips(&floats) && !skips(&bytes));
    for program in [floats, bytes] {
        assert!(program.weights.bytes < 300 << 10, "{}", program.weights.bytes);
    }
}
