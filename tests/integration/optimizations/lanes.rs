//! That few channels, columns or taps still fill their vectors, and that tiles suit the loads which fill them.

use itertools::Itertools;
use tosa_aot_frontend::Source;
use tosa_aot_ir_cpu::loops::{DotKind, Instruction, Kernel, Statement};
use tosa_aot_ir_cpu::program::{Program, StageKind};
use tosa_aot_lowering_cpu::{Settings, lower_until};
use tosa_aot_machine::Target;

use super::net::{Net, lower_text};
use super::{TARGETS, dot_kinds, stages, statements, statements_of};

#[test]
fn a_depthwise_convolution_of_bytes_takes_a_column_of_taps_in_one_dot_product() {
    let program = Net::lower(Target::AVX512_VNNI, |net| {
        let x = net.argument(&[1, 28, 28, 64], "i8");
        net.depthwise(&x)
    });
    assert_eq!(dot_kinds(&program), [DotKind::U8I8]);
    assert_eq!(multiplies(&program), [(16, 3 * 28 * 28 * 4)]);
}

#[test]
fn two_pixels_share_a_vector_that_one_would_half_fill() {
    let depthwise = Net::lower(Target::AVX512_VNNI, |net| {
        let x = net.argument(&[1, 16, 16, 8], "f32");
        net.depthwise(&x)
    });
    assert_eq!(multiplies(&depthwise), [(16, 9 * 16 * 8)]);
    // Two pixels reach five of the input, whose 15 bytes make four words.
    let first_layer = Net::lower(Target::AVX512_VNNI, |net| {
        let x = net.argument(&[1, 32, 32, 3], "i8");
        net.conv(&x, 8, [3, 3], 2)
    });
    assert_eq!(multiplies(&first_layer), [(16, 3 * 4 * 16 * 8)]);
}

#[test]
fn a_batch_longer_than_the_channels_is_not_taken_for_them() {
    let program = Net::lower(Target::AVX512_VNNI, |net| {
        let x = net.argument(&[12, 16, 16, 8], "i8");
        net.depthwise(&x)
    });
    assert_eq!(multiplies(&program), [(16, 12 * 3 * 16 * 8)]);
}

#[test]
fn a_pixel_shuffle_leaves_a_convolution_its_whole_vectors() {
    // As planes of the result it takes a stage of its own. Before another layer, it takes none.
    for (is_last, stages_after) in [(true, [StageKind::Map]), (false, [StageKind::Contraction])] {
        let program = Net::lower(Target::AVX512_VNNI, |net| {
            let x = net.argument(&[1, 8, 8, 32], "f32");
            let y = net.conv(&x, 64, [1, 1], 1);
            let y = net.reshape(&y, &[8, 8, 16, 2, 2]);
            let y = net.transpose(&y, if is_last { &[2, 0, 3, 1, 4] } else { &[0, 3, 1, 4, 2] });
            let y = net.reshape(&y, &[1, 16, 16, 16]);
            if is_last { y } else { net.conv(&y, 16, [1, 1], 1) }
        });
        assert_eq!(multiplies(&program).iter().map(|&(lanes, _)| lanes).collect_vec(), [16]);
        assert_eq!(stages(&program)[1..], stages_after);
    }
}

#[test]
fn scores_that_are_enlarged_to_planes_are_transposed_while_they_are_small() {
    let text = "func.func @main(%x: tensor<1x4x4x21xf32>) -> tensor<1x21x32x32xf32> {
        %scale = tosa.const_shape {values = dense<[16, 2, 16, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
        %offset = tosa.const_shape {values = dense<-7> : tensor<2xindex>} : () -> !tosa.shape<2>
        %border = tosa.const_shape {values = dense<7> : tensor<2xindex>} : () -> !tosa.shape<2>
        %large = tosa.resize %x, %scale, %offset, %border {mode = BILINEAR}
            : (tensor<1x4x4x21xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x32x32x21xf32>
        %y = tosa.transpose %large {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x32x32x21xf32>) -> tensor<1x21x32x32xf32>
        return %y : tensor<1x21x32x32xf32>
    }";
    let program = lower_text(text, Target::AVX512_VNNI, true);
    let moves_lanes = |kernel: &&Kernel| {
        let is_slow = |own: &&Statement| {
            matches!(own, Statement::Define(_, Instruction::Shuffle { .. } | Instruction::Gather { .. }))
        };
        statements_of(kernel).iter().any(is_slow)
    };
    let multiplies = |kernel: &Kernel| {
        statements_of(kernel).iter().any(|own| matches!(own, Statement::Define(_, Instruction::MulAdd(..))))
    };
    let moving = program.kernels.values().filter(moves_lanes).collect_vec();
    assert!(!moving.is_empty() && !moving.into_iter().any(multiplies));
}

#[test]
fn a_long_depthwise_filter_shares_its_loads_and_keeps_them_in_cache() {
    let schedule = |channels: i64| {
        let text = format!(
            "func.func @main(%x: tensor<1x1x512x{channels}xf32>, %w: tensor<1x21x{channels}x1xf32>,
                %b: tensor<{channels}xf32>) -> tensor<1x1x492x{channels}xf32> {{
            %zero = \"tosa.const\"() <{{values = dense<0.0> : tensor<1xf32>}}> : () -> tensor<1xf32>
            %y = tosa.depthwise_conv2d %x, %w, %b, %zero, %zero
                {{acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}}
                : (tensor<1x1x512x{channels}xf32>, tensor<1x21x{channels}x1xf32>, tensor<{channels}xf32>, tensor<1xf32>,
                   tensor<1xf32>) -> tensor<1x1x492x{channels}xf32>
            return %y : tensor<1x1x492x{channels}xf32>
        }}"
        );
        let graph = tosa_aot_frontend::read(&Source::from_bytes(text.into_bytes()), &Default::default()).unwrap();
        let settings = Settings::new(Target::AVX512_VNNI, true);
        lower_until(graph, &settings, Some("schedule"), &mut Default::default()).unwrap().to_string()
    };
    // The pixels are `a`, the channels `b` and the taps `c`.
    assert!(schedule(32).contains("plan: a by 14, b by 16, c by 11"), "{}", schedule(32));
    assert!(schedule(256).contains("plan: b by 16, a by 14, c by 11"), "{}", schedule(256));
}

#[test]
fn a_filter_of_three_planes_has_its_vectors_along_their_rows() {
    let program = Net::lower(Target::AVX512_VNNI, |net| {
        let planes = net.argument(&[1, 3, 8, 64], "f32");
        let x = net.transpose(&planes, &[0, 2, 3, 1]);
        let y = net.conv(&x, 3, [3, 3], 1);
        net.transpose(&y, &[0, 3, 1, 2])
    });
    assert_eq!(multiplies(&program), [(16, 3 * 8 * 4 * 27)]);
}

#[test]
fn planes_of_bytes_are_transposed_to_fill_the_words_of_a_convolution() {
    let program = Net::lower(Target::AVX512_VNNI, |net| {
        let planes = net.argument(&[1, 32, 8, 8], "i8");
        let x = net.transpose(&planes, &[0, 2, 3, 1]);
        net.conv(&x, 16, [3, 3], 1)
    });
    assert_eq!(multiplies(&program), [(16, 8 * 8 * 9 * 32 / 4)]);
}

#[test]
fn three_columns_take_several_steps_in_a_vector() {
    for target in TARGETS {
        let program = Net::lower(target, |net| {
            let (x, weights) = (net.argument(&[1, 64, 32], "f32"), net.weights(&[1, 32, 3], "f32"));
            net.matmul(&x, &weights)
        });
        assert_eq!(multiplies(&program), [(target.lanes() as u16, 64 * 32 * 4 / target.lanes())]);
    }
}

#[test]
fn columns_that_end_in_half_a_vector_waste_no_lane_if_their_sums_are_long() {
    let lowered = |depth: i64, columns: i64| {
        Net::lower(Target::AVX512_VNNI, |net| {
            let (x, weights) = (net.argument(&[1, 360, depth], "f32"), net.weights(&[1, depth, columns], "f32"));
            net.matmul(&x, &weights)
        })
    };
    for columns in [12, 24, 40] {
        assert_eq!(multiplies(&lowered(192, columns)), [(16, 360 * 192 * columns / 16)]);
    }
    assert_eq!(multiplies(&lowered(8, 24)), [(16, 360 * 8 * 2)]);
}

#[test]
fn one_row_and_many_rows_each_keep_their_own_tile_over_one_weight() {
    let loads = |sizes: &[i64]| {
        let mut program = Net::lower_each(Target::AVX512_VNNI, sizes, |net, rows| {
            let (x, weights) = (net.argument(&[1, rows, 32], "f32"), net.weights(&[1, 32, 128], "f32"));
            net.matmul(&x, &weights)
        });
        program.functions.truncate(1);
        executed(&program, |own| matches!(own, Instruction::Load { .. }))
    };
    assert_eq!(loads(&[12, 1]), loads(&[12]));
    assert_eq!(loads(&[1, 12]), loads(&[1]));
}

#[test]
fn a_convolution_to_one_channel_makes_columns_of_its_taps() {
    let program = Net::lower(Target::AVX2, |net| {
        let x = net.argument(&[1, 64, 64, 64], "f32");
        net.conv(&x, 1, [3, 3], 1)
    });
    assert!(super::stages(&program).contains(&StageKind::Contraction), "{:?}", super::stages(&program));
}

#[test]
fn a_wide_pool_takes_one_axis_after_the_other_with_its_channels_in_place() {
    for target in TARGETS {
        let program = Net::lower(target, |net| {
            let x = net.argument(&[1, 76, 76, 32], "f32");
            let attributes = "kernel = array<i64: 13, 13>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>";
            net.op("max_pool2d", &[&x], attributes, &[1, 64, 64, 32], "f32")
        });
        assert_eq!(super::stages(&program), [StageKind::Window; 2]);
    }
}

#[test]
fn a_convolution_stores_whole_vectors_before_a_group_norm() {
    for target in TARGETS {
        let program = Net::lower(target, |net| {
            let x = net.argument(&[1, 32, 32, 16], "f32");
            let sums = net.conv(&x, 32, [1, 1], 1);
            let planes = net.transpose(&sums, &[0, 3, 1, 2]);
            let active = net.relu(&planes);
            let groups = net.reshape(&active, &[1, 8, 4096]);
            let powers = net.map("exp", &[&groups], "");
            net.softmax(&powers)
        });
        let first = super::steps(&program).next().unwrap().runs[0].calls[0].kernel;
        let program = Program { kernels: [program.kernels[first].clone()].into_iter().collect(), ..Program::default() };
        let stored = statements(&program).into_iter().filter_map(|own| match own {
            Statement::Store { value, .. } => program.kernels.values().next().map(|kernel| kernel.types[*value].lanes),
            _ => None,
        });
        assert_eq!(stored.min(), Some(target.lanes() as u16));
    }
}

#[test]
fn the_four_numbers_of_a_box_are_loaded_once() {
    let program = Net::lower(Target::AVX512_VNNI, |net| {
        let x = net.argument(&[1024, 4], "f32");
        net.op("reduce_max", &[&x], "axis = 1 : i32", &[1024, 1], "f32")
    });
    assert_eq!(executed(&program, |own| matches!(own, Instruction::Load { .. })), [(16, 1024 * 4 / 16)]);
}

#[test]
fn no_tile_is_too_thin_for_its_transposes() {
    for target in TARGETS {
        let program = Net::lower(target, |net| {
            let (x, weights) = (net.argument(&[64, 64, 128], "f32"), net.weights(&[1, 64, 128], "f32"));
            let turned = net.transpose(&x, &[2, 1, 0]);
            let rows = net.reshape(&turned, &[1, 8192, 64]);
            net.matmul(&rows, &weights)
        });
        let gathers = |own: &&Statement| matches!(own, Statement::Define(_, Instruction::Gather { .. }));
        assert_eq!(statements(&program).into_iter().filter(gathers).count(), 0);
    }
}

#[test]
fn gathered_rows_are_transposed_like_any_others() {
    for target in TARGETS {
        let program = Net::lower(target, |net| {
            let (table, rows) = (net.argument(&[1, 100, 2048], "f32"), net.argument(&[1, 8], "i32"));
            let picked = net.op("gather", &[&table, &rows], "", &[1, 8, 2048], "f32");
            let pixels = net.reshape(&picked, &[8, 64, 32]);
            net.transpose(&pixels, &[2, 0, 1])
        });
        assert_eq!(executed(&program, |own| matches!(own, Instruction::Gather { .. })), []);
        assert_eq!(super::stages(&program).len(), 1);
    }
}

#[test]
fn rows_of_several_vectors_are_reduced_without_a_transpose() {
    for (target, (vectors, is_transposed)) in TARGETS.into_iter().cartesian_product([(1, true), (4, false)]) {
        let program = Net::lower(target, |net| {
            let x = net.argument(&[256, vectors * target.lanes()], "f32");
            net.op("reduce_sum", &[&x], "axis = 1 : i32", &[256, 1], "f32")
        });
        let lanes = if is_transposed { target.lanes() } else { 1 };
        assert_eq!(stored_lanes(&program), [lanes], "{vectors} vectors of {}", target.lanes());
    }
}

#[test]
fn a_sum_down_a_large_tensor_takes_long_runs_of_its_rows() {
    for (target, vectors) in TARGETS.into_iter().zip([12, 16]) {
        let program = Net::lower(target, |net| {
            let x = net.argument(&[4096, 1536], "f32");
            net.op("reduce_max", &[&x], "axis = 0 : i32", &[1, 1536], "f32")
        });
        assert_eq!(most_carried(&program), vectors);
    }
}

#[test]
fn planes_become_pixels_by_shuffles() {
    for (target, channels) in TARGETS.into_iter().cartesian_product([2, 3, 4]) {
        let program = Net::lower(target, |net| {
            let x = net.argument(&[1, channels, 64, 64], "f32");
            net.transpose(&x, &[0, 2, 3, 1])
        });
        assert_eq!(stored_lanes(&program), [target.lanes()], "{channels} channels");
    }
}

#[test]
fn four_columns_that_come_at_run_time_take_several_steps_in_a_vector() {
    for target in TARGETS {
        let program = Net::lower(target, |net| {
            let (x, y) = (net.argument(&[1, 64, 128], "f32"), net.argument(&[1, 128, 4], "f32"));
            net.matmul(&x, &y)
        });
        assert_eq!(multiplies(&program), [(target.lanes() as u16, 64 * 128 * 4 / target.lanes())]);
    }
}

#[test]
fn rows_that_share_their_cache_sets_are_few_to_a_tile() {
    let rows = |depth: i64| {
        most_carried(&Net::lower(Target::AVX512_VNNI, |net| {
            let (x, weights) = (net.argument(&[1, 512, depth], "f32"), net.weights(&[1, depth, 16], "f32"));
            net.matmul(&x, &weights)
        }))
    };
    assert_eq!([rows(1024), rows(1040)], [8, 16]);
}

#[test]
fn a_few_rows_by_a_large_matrix_read_it_in_order() {
    let program = Net::lower(Target::AVX512_VNNI, |net| {
        let (x, y) = (net.argument(&[1, 3, 2048], "f32"), net.argument(&[1, 2048, 2048], "f32"));
        net.matmul(&x, &y)
    });
    assert_eq!(super::stages(&program), [StageKind::Contraction, StageKind::Reduction]);
}

/// Of the stores of a program that has one kernel.
fn stored_lanes(program: &Program) -> Vec<i64> {
    let kernel = program.kernels.values().exactly_one().expect("one kernel");
    let lanes = statements(program).into_iter().filter_map(|statement| match statement {
        Statement::Store { value, .. } => Some(kernel.types[*value].lanes.into()),
        _ => None,
    });
    lanes.unique().collect()
}

/// The sums of the largest register tile.
fn most_carried(program: &Program) -> usize {
    let carried = statements(program).into_iter().filter_map(|statement| match statement {
        Statement::For { carried, .. } => Some(carried.len()),
        _ => None,
    });
    carried.max().expect("a loop")
}

fn multiplies(program: &Program) -> Vec<(u16, i64)> {
    executed(program, |own| matches!(own, Instruction::MulAdd(..) | Instruction::Dot(..)))
}

/// For each number of lanes, how many such instructions one thread runs.
fn executed(program: &Program, is_counted: impl Fn(&Instruction) -> bool) -> Vec<(u16, i64)> {
    let runs = super::steps(program).flat_map(|step| &step.runs);
    let calls = runs.flat_map(|run| run.calls.iter().map(|call| (&program.kernels[call.kernel], i64::from(run.count))));
    let mut pending = calls.map(|(kernel, times)| (kernel, &kernel.body, times)).collect_vec();
    let mut found = Vec::new();
    while let Some((kernel, body, times)) = pending.pop() {
        for statement in body {
            match statement {
                Statement::For { count, body, .. } => pending.push((kernel, body, times * count)),
                Statement::Define(value, own) if is_counted(own) => found.push((kernel.types[*value].lanes, times)),
                _ => {}
            }
        }
    }
    found.into_iter().into_grouping_map().sum().into_iter().sorted().collect()
}
