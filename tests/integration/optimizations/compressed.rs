//! That compressed weights stay as small as a model has them, and that a cache is read where it lies.

use tosa_aot_ir_cpu::loops::DotKind;
use tosa_aot_ir_cpu::program::{Program, StageKind};
use tosa_aot_machine::Target;

use super::net::{Net, Value};
use super::{TARGETS, dot_kinds, stages};

const COLUMNS: i64 = 256;
const DEPTH: i64 = 512;

/// The codes and the weights of a matrix, a column after another. Each 32 have a scale of `f32`.
fn matrix(net: &mut Net, bits: i64) -> [Value; 2] {
    let shape = [COLUMNS, DEPTH / 32, 32];
    let codes = if bits == 4 { net.nibbles(&shape) } else { net.weights(&shape, "i8") };
    let (steps, scales) = (net.op("cast", &[&codes], "", &shape, "f32"), net.weights(&[COLUMNS, DEPTH / 32, 1], "f32"));
    let shift = net.zero("i8");
    let weights = net.map("mul", &[&steps, &scales, &shift], "");
    [codes, weights].map(|own| net.reshape(&own, &[1, COLUMNS, DEPTH]))
}

fn product(net: &mut Net, rows: i64, bits: i64) -> Value {
    let ([_, weights], x) = (matrix(net, bits), net.argument(&[1, rows, DEPTH], "f32"));
    let weights = net.transpose(&weights, &[0, 2, 1]);
    net.matmul(&x, &weights)
}

fn bits_per_weight(program: &Program) -> f64 {
    8.0 * program.weights.bytes as f64 / (COLUMNS * DEPTH) as f64
}

#[test]
fn a_token_and_a_prompt_read_the_same_codes() {
    for target in TARGETS {
        for bits in [4, 8] {
            let program = Net::lower_each(target, &[128, 1], |net, rows| product(net, rows, bits));
            assert_eq!(bits_per_weight(&program), bits as f64 + 1.0);
        }
    }
}

#[test]
fn one_zero_point_and_one_scale_cost_nothing() {
    let program = Net::lower(Target::AVX2, |net| {
        let shape = [1, DEPTH, COLUMNS];
        let (codes, x) = (net.weights(&shape, "i8"), net.argument(&[1, 1, DEPTH], "f32"));
        let (wide, zero_point) = (net.op("cast", &[&codes], "", &shape, "f32"), net.weights(&[1, 1, 1], "f32"));
        let steps = net.map("add", &[&wide, &zero_point], "");
        let weights = net.scale(&steps, 0.125);
        net.matmul(&x, &weights)
    });
    assert_eq!((bits_per_weight(&program), stages(&program)), (8.0, vec![StageKind::Contraction]));
}

#[test]
fn many_rows_alone_take_weights_that_were_decoded_once() {
    assert_eq!(bits_per_weight(&Net::lower(Target::AVX512_VNNI, |net| product(net, 128, 4))).round(), 32.0);
}

#[test]
fn an_input_is_rounded_only_with_leave() {
    assert_eq!(dot_kinds(&Net::lower(Target::AVX2, |net| product(net, 1, 4))), []);
    let kinds =
        [(Target::AVX2, 4, DotKind::IntoHalves), (Target::AVX2, 8, DotKind::I16I16), (TARGETS[1], 8, DotKind::U8I8)];
    for (target, bits, kind) in kinds {
        let program = Net::lower_rounding(target, |net| product(net, 128, bits));
        assert!(dot_kinds(&program).contains(&kind));
        assert_eq!(bits_per_weight(&program), bits as f64 + 1.0);
    }
}

#[test]
fn tied_embeddings_are_gathered_from_the_packed_codes() {
    for gathers_codes in [false, true] {
        let program = Net::lower(Target::AVX2, |net| {
            let ([codes, weights], token) = (matrix(net, 4), net.argument(&[1, 1], "i32"));
            let row = match gathers_codes {
                false => net.op("gather", &[&weights, &token], "", &[1, 1, DEPTH], "f32"),
                true => {
                    let row = net.op("gather", &[&codes, &token], "", &[1, 1, DEPTH], "i8");
                    net.op("cast", &[&row], "", &[1, 1, DEPTH], "f32")
                }
            };
            let weights = net.transpose(&weights, &[0, 2, 1]);
            net.matmul(&row, &weights)
        });
        assert_eq!(bits_per_weight(&program), 5.0);
    }
}

#[test]
fn floats_that_sixteen_bits_hold_are_stored_in_those() {
    let program = Net::lower_each(Target::AVX512_VNNI, &[128, 1], |net, rows| {
        let (shape, x) = ([1, DEPTH, COLUMNS], net.argument(&[1, rows, DEPTH], "f32"));
        let weights = net.weights(&shape, "f32");
        let weights =
            ["bf16", "f32"].into_iter().fold(weights, |own, dtype| net.op("cast", &[&own], "", &shape, dtype));
        net.matmul(&x, &weights)
    });
    assert_eq!(bits_per_weight(&program).round(), 16.0);
}

#[test]
fn the_queries_of_a_group_read_their_keys_in_place() {
    for target in TARGETS {
        let program = Net::lower(target, |net| {
            let [queries, keys] = [3, 1024].map(|rows| net.argument(&[2, rows, 64], "f32"));
            let keys = net.transpose(&keys, &[0, 2, 1]);
            let keys = net.scale(&keys, 0.35);
            net.matmul(&queries, &keys)
        });
        assert_eq!(stages(&program), [StageKind::Reduction]);
    }
}
