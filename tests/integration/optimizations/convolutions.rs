//! That general convolutions take no more products than they have, and fill their vectors.

use itertools::Itertools;
use tosa_aot_ir_cpu::loops::{Instruction, Statement};
use tosa_aot_ir_cpu::program::{Program, StageKind};
use tosa_aot_machine::Target;

use super::net::{Net, lower_text};
use super::{TARGETS, stages, statements, steps};

/// Of shapes with the channels last, and a kernel that has its inputs and its outputs last.
fn lowered([input, kernel, result]: [&[i64]; 3], window: &str, groups: i64) -> Program {
    let axes = (0..input.len() - 2).join(", ");
    let [x, w, y] = [input, kernel, result].map(|shape| format!("tensor<{}xf32>", shape.iter().join("x")));
    let text = format!(
        "func.func @main(%x: {x}, %w: {w}) -> {y} {{
            %y = stablehlo.convolution(%x, %w) dim_numbers = [b, {axes}, f]x[{axes}, i, o]->[b, {axes}, f],
                window = {{{window}}} {{batch_group_count = 1 : i64, feature_group_count = {groups} : i64}}
                : ({x}, {w}) -> {y}
            return %y : {y}
        }}"
    );
    lower_text(&text, Target::AVX2, false)
}

fn products(program: &Program) -> u64 {
    steps(program).map(|step| step.flops).sum::<u64>() / 2
}

#[test]
fn a_transposed_convolution_of_a_volume_multiplies_no_zeros() {
    let shapes: [&[i64]; 3] = [&[1, 8, 8, 8, 32], &[2, 2, 2, 32, 16], &[1, 16, 16, 16, 16]];
    let program = lowered(shapes, "pad = [[1, 1], [1, 1], [1, 1]], lhs_dilate = [2, 2, 2]", 1);
    assert_eq!(products(&program), 16 * 16 * 16 * 16 * 32);
}

#[test]
fn nor_does_a_depthwise_one() {
    let shapes: [&[i64]; 3] = [&[1, 9, 9, 24], &[16, 16, 1, 24], &[1, 64, 64, 24]];
    let program = lowered(shapes, "pad = [[7, 7], [7, 7]], lhs_dilate = [8, 8]", 24);
    assert_eq!(products(&program), 64 * 64 * 24 * 2 * 2);
}

#[test]
fn nor_does_that_of_one_pixel_multiply_its_padding() {
    let program = lowered([&[4, 1, 1, 100], &[4, 4, 100, 64], &[4, 4, 4, 64]], "pad = [[3, 3], [3, 3]]", 1);
    assert_eq!(products(&program), 4 * 4 * 4 * 64 * 100);
}

#[test]
fn nor_does_one_that_is_dilated_far() {
    let shapes: [&[i64]; 3] = [&[1, 33, 33, 64], &[3, 3, 64, 32], &[1, 33, 33, 32]];
    let program = lowered(shapes, "pad = [[24, 24], [24, 24]], rhs_dilate = [24, 24]", 1);
    assert_eq!(products(&program), (9 + 33 + 9) * (9 + 33 + 9) * 64 * 32);
}

#[test]
fn taps_that_no_result_needs_are_dropped() {
    for (target, dtype) in TARGETS.into_iter().cartesian_product(["f32", "i8"]) {
        let program = Net::lower_with(target, false, |net| {
            let x = net.argument(&[4, 1, 1, 64], dtype);
            net.conv(&x, 32, [3, 3], 1)
        });
        assert_eq!(products(&program), 4 * 64 * 32);
    }
}

#[test]
fn the_first_and_last_rows_of_a_picture_skip_their_padding() {
    for target in TARGETS {
        let program = Net::lower_with(target, false, |net| {
            let x = net.argument(&[1, 2, 48, 64], "f32");
            net.conv(&x, 64, [3, 3], 1)
        });
        let share = products(&program) as f64 / (2 * 48 * 64 * 9 * 64) as f64;
        assert!((0.66..0.68).contains(&share), "{share}");
    }
}

#[test]
fn many_small_groups_are_one_depthwise_convolution() {
    let program = lowered([&[1, 12, 12, 64], &[3, 3, 2, 64], &[1, 10, 10, 64]], "", 32);
    let sums = stages(&program).into_iter().filter(|&kind| kind != StageKind::Map).collect_vec();
    assert_eq!(sums, [StageKind::Window]);
}

#[test]
fn bytes_take_a_register_tile_even_for_one_or_two_channels() {
    for (target, channels) in TARGETS.into_iter().cartesian_product([1, 2]) {
        let program = Net::lower(target, |net| {
            let x = net.argument(&[1, 32, 32, 64], "i8");
            net.conv(&x, channels, [3, 3], 1)
        });
        assert!(stages(&program).contains(&StageKind::Contraction));
    }
}

#[test]
fn a_short_sum_from_planes_to_planes_transposes_neither() {
    for target in TARGETS {
        let program = Net::lower(target, |net| {
            let planes = net.argument(&[1, 24, 32, 32], "f32");
            let x = net.transpose(&planes, &[0, 2, 3, 1]);
            let y = net.conv(&x, 64, [1, 1], 1);
            net.transpose(&y, &[0, 3, 1, 2])
        });
        assert_eq!(stages(&program), [StageKind::Contraction]);
    }
}

#[test]
fn large_windows_that_overlap_are_summed_by_rows() {
    let text = "func.func @main(%x: tensor<64x64x16xf32>) -> tensor<50x50x16xf32> {
        %zero = stablehlo.constant dense<0.0> : tensor<f32>
        %y = \"stablehlo.reduce_window\"(%x, %zero) <{window_dimensions = array<i64: 15, 15, 1>}> ({
        ^bb0(%a: tensor<f32>, %b: tensor<f32>):
            %sum = stablehlo.add %a, %b : tensor<f32>
            stablehlo.return %sum : tensor<f32>
        }) : (tensor<64x64x16xf32>, tensor<f32>) -> tensor<50x50x16xf32>
        return %y : tensor<50x50x16xf32>
    }";
    assert_eq!(stages(&lower_text(text, Target::AVX2, false)), [StageKind::Window; 2]);
}

#[test]
fn a_depthwise_convolution_of_a_volume_takes_a_window_for_each_tap_of_its_shortest_axis() {
    for (kernel, windows) in [([3, 3, 3], 3), ([5, 1, 1], 1)] {
        let result = [&[1], &kernel.map(|taps| 13 - taps)[..], &[48]].concat();
        let program = lowered([&[1, 12, 12, 12, 48], &[&kernel[..], &[1, 48]].concat(), &result], "", 48);
        let sums = stages(&program).into_iter().filter(|&kind| kind != StageKind::Map).collect_vec();
        assert_eq!(sums, vec![StageKind::Window; windows]);
    }
}

#[test]
fn a_small_depthwise_filter_makes_two_rows_at_once_in_the_widest_vectors() {
    for (target, results) in [(Target::AVX2, 8), (Target::AVX512_VNNI, 16)] {
        let program = Net::lower(target, |net| {
            let x = net.argument(&[1, 16, 16, 32], "f32");
            net.depthwise(&x)
        });
        let multiply_adds = |statement: &Statement| {
            let Statement::For { body, .. } = statement else { return 0 };
            body.iter().filter(|own| matches!(own, Statement::Define(_, Instruction::MulAdd(..)))).count()
        };
        assert_eq!(statements(&program).into_iter().map(multiply_adds).max(), Some(9 * results));
    }
}
