//! That quantized tensors stay bytes, and are read by whole registers.

use itertools::Itertools;
use tosa_aot_ir_cpu::loops::{Binary, DotKind, Instruction, Kernel, Lane, Statement};
use tosa_aot_ir_cpu::program::Program;
use tosa_aot_machine::Target;

use super::net::{Net, Value};
use super::{TARGETS, dot_kinds, statements_of};

/// Of the vectors that it stores.
fn stored_lanes(program: &Program) -> Vec<Lane> {
    let of_kernel = |kernel: &Kernel| {
        let lane = |statement: &Statement| match *statement {
            Statement::Store { value, .. } => Some(kernel.types[value].lane),
            _ => None,
        };
        statements_of(kernel).into_iter().filter_map(lane).collect::<Vec<_>>()
    };
    program.kernels.values().flat_map(of_kernel).collect()
}

fn layer(net: &mut Net, x: &Value) -> Value {
    let sums = net.conv(x, 64, [1, 1], 1);
    net.requantize(&sums)
}

#[test]
fn bytes_that_a_sum_and_a_map_both_dequantize_are_stored_as_bytes() {
    for target in TARGETS {
        let program = Net::lower(target, |net| {
            let x = net.argument(&[1, 14, 14, 32], "i8");
            let bytes = layer(net, &x);
            let floats = net.cast(&bytes, "f32");
            let real = net.scale(&floats, 0.03);
            let sums = net.op("reduce_sum", &[&real], "axis = 3 : i32", &[1, 14, 14, 1], "f32");
            let powers = net.map("exp", &[&real], "");
            let [a, b] = [powers, sums].map(|own| net.cast(&own, "i8"));
            net.concat_channels(&a, &b)
        });
        assert!(stored_lanes(&program).iter().all(|&lane| lane.bits() < 32), "{:?}", stored_lanes(&program));
    }
}

#[test]
fn of_two_layers_that_are_added_the_first_is_stored_as_bytes() {
    for target in TARGETS {
        let program = Net::lower(target, |net| {
            let x = net.argument(&[1, 14, 14, 32], "i8");
            let [a, b] = [(); 2].map(|()| layer(net, &x)).map(|bytes| net.cast(&bytes, "i32"));
            let sum = net.map("add", &[&a, &b], "");
            net.requantize(&sum)
        });
        assert!(stored_lanes(&program).iter().all(|&lane| lane.bits() < 32), "{:?}", stored_lanes(&program));
    }
}

#[test]
fn a_depthwise_convolution_of_bytes_loads_whole_registers() {
    for channels in [32, 128] {
        let program = Net::lower(Target::AVX512_VNNI, |net| {
            let x = net.argument(&[1, 8, 16, channels], "i8");
            net.depthwise(&x)
        });
        let window = program.kernels.values().find(|kernel| kernel.name.starts_with("window")).unwrap();
        let is_narrow_load = |statement: &&Statement| matches!(**statement, Statement::Define(value, Instruction::Load { .. }) if window.types[value].bits() < 512);
        assert_eq!(statements_of(window).into_iter().filter(is_narrow_load).count(), 0, "{program}");
    }
}

#[test]
fn bytes_that_come_transposed_still_meet_in_dot_products() {
    for (target, kind) in TARGETS.into_iter().zip([DotKind::I16I16, DotKind::U8I8]) {
        let program = Net::lower(target, |net| {
            let (x, weights) = (net.argument(&[1, 100, 50], "i8"), net.weights(&[1, 100, 64], "i8"));
            let rows = net.transpose(&x, &[0, 2, 1]);
            net.matmul(&rows, &weights)
        });
        assert_eq!(dot_kinds(&program), [kind]);
        assert_eq!(program.weights.bytes / (100 * 64), if kind == DotKind::U8I8 { 1 } else { 2 });
    }
}

#[test]
fn a_silu_of_a_table_and_a_product_is_one_table() {
    // The short sum is narrow even before its clamp.
    for (target, depth) in TARGETS.into_iter().cartesian_product([12, 512]) {
        let program = Net::lower(target, |net| {
            let x = net.argument(&[1, 4, 4, depth], "i8");
            let (bytes, table, shift) = (layer(net, &x), net.weights(&[256], "i8"), net.zero("i8"));
            let gate = net.map("table", &[&bytes, &table], "");
            let [a, b] = [bytes, gate].map(|own| net.cast(&own, "i32"));
            let product = net.map("mul", &[&a, &b, &shift], "");
            net.requantize(&product)
        });
        let multiplies_lanes = |kernel: &Kernel| {
            statements_of(kernel).into_iter().any(|statement| {
                matches!(*statement, Statement::Define(value, Instruction::Binary(Binary::Mul, ..)) if kernel.types[value].lanes > 1)
            })
        };
        assert!(!program.kernels.values().any(multiplies_lanes));
    }
}
