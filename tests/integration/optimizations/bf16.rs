//! Which products take their `bf16` two terms at a time.

use tosa_aot_ir_cpu::loops::DotKind;
use tosa_aot_ir_cpu::program::Program;
use tosa_aot_machine::Target;

use super::dot_kinds;
use super::net::{Net, Value};

const TARGET: Target = Target { multiplies_bf16: true, ..Target::AVX512_VNNI };

fn has_dots(program: &Program) -> bool {
    dot_kinds(program) == [DotKind::Bf16]
}

/// An `f32` that holds a `bf16`, as most formats give it to a product.
fn rounded(net: &mut Net, x: &Value) -> Value {
    let narrow = net.cast(x, "bf16");
    net.cast(&narrow, "f32")
}

#[test]
fn a_product_does_if_both_operands_are_bf16() {
    for rows in [1, 64] {
        let lower = |target: Target, rounds: [bool; 2]| {
            Net::lower(target, |net| {
                let operands = [net.argument(&[1, rows, 256], "f32"), net.weights(&[1, 256, 128], "f32")];
                let [x, w] =
                    [0, 1].map(|at| if rounds[at] { rounded(net, &operands[at]) } else { operands[at].clone() });
                net.matmul(&x, &w)
            })
        };
        assert!(has_dots(&lower(TARGET, [true, true])), "{rows} rows");
        assert!(!has_dots(&lower(TARGET, [true, false])) && !has_dots(&lower(TARGET, [false, true])));
        assert!(!has_dots(&lower(Target::AVX512_VNNI, [true, true])));
    }
}

#[test]
fn operands_that_come_at_run_time_do_unless_they_may_be_attentions() {
    for (depth, takes_pairs) in [(512, true), (64, false)] {
        let program = Net::lower(TARGET, |net| {
            let [x, y] = [[1, 64, depth], [1, depth, 512]].map(|shape| net.argument(&shape, "f32"));
            let [x, y] = [x, y].map(|operand| rounded(net, &operand));
            net.matmul(&x, &y)
        });
        assert_eq!(has_dots(&program), takes_pairs, "{depth}");
    }
}

#[test]
fn a_convolution_does_unless_winograds_form_saves_more() {
    let with_blocks = Target { dot_takes_row_pairs: true, ..TARGET };
    for (target, taps, takes_pairs) in [(TARGET, 1, true), (TARGET, 3, false), (with_blocks, 3, true)] {
        let program = Net::lower(target, |net| {
            let x = net.argument(&[1, 28, 28, 64], "f32");
            let weights = net.weights(&[64, taps, taps, 64], "f32");
            let [x, weights] = [x, weights].map(|operand| rounded(net, &operand));
            net.conv_with(&x, &weights)
        });
        assert_eq!(has_dots(&program), takes_pairs, "{taps} taps");
    }
}
