//! That each optimization happens. Whether it keeps the results is for the property tests.

mod bf16;
mod compressed;
mod convolutions;
mod crossing;
mod lanes;
pub mod net;
mod quantized;
mod sizes;
mod sparse;
mod updates;
mod weights;

use itertools::Itertools;
use net::{Net, Value};
use tosa_aot_ir_cpu::loops::{Cast, DotKind, Instruction, Kernel, Lane, Statement};
use tosa_aot_ir_cpu::program::StageKind::{self, Contraction, Window};
use tosa_aot_ir_cpu::program::{Compute, Program, Step};
use tosa_aot_machine::Target;

const TARGETS: [Target; 2] = [Target::AVX2, Target::AVX512_VNNI];

#[test]
fn bias_activation_residual_and_transposes_join_the_convolution() {
    for target in TARGETS {
        let program = Net::lower(target, |net| {
            let x = net.argument(&[1, 14, 14, 64], "f32");
            let [first, second] =
                [(); 2].map(|_| net.conv(&x, 64, [1, 1], 1)).map(|y| net.transpose(&y, &[0, 3, 1, 2]));
            let sum = net.map("add", &[&first, &second], "");
            let active = net.relu(&sum);
            let active = net.transpose(&active, &[0, 2, 3, 1]);
            net.conv(&active, 32, [1, 1], 1)
        });
        assert_eq!(stages(&program), [Contraction; 3]);
    }
}

#[test]
fn padding_is_a_border_that_the_producer_writes_around() {
    for target in TARGETS {
        let program = Net::lower(target, |net| inverted_residual(net, 14));
        assert_eq!(stages(&program), [Contraction, Window, Contraction]);
    }
}

#[test]
fn a_border_that_outlives_its_step_is_shared_out_among_the_tasks() {
    for target in TARGETS {
        let program = Net::lower(target, |net| {
            let x = net.argument(&[1, 28, 28, 64], "f32");
            let expanded = net.conv(&x, 192, [1, 1], 1);
            let filtered = net.depthwise(&expanded);
            // Each row of the result needs all rows of the tensor, so that lies whole in the workspace.
            let mirrored = net.transpose(&expanded, &[0, 2, 1, 3]);
            net.map("add", &[&filtered, &mirrored], "")
        });
        let first = steps(&program).next().unwrap();
        assert_eq!(first.stages, [Contraction]);
        let bordering: u32 = first.runs.iter().filter(|run| run.calls.len() > 1).map(|run| run.count).sum();
        assert!(first.tasks() >= 4 && u64::from(bordering) * 2 > first.tasks(), "{bordering} of {}", first.tasks());
    }
}

#[test]
fn an_expanded_tensor_slides_through_the_scratch() {
    for target in TARGETS {
        let program = Net::lower(target, |net| inverted_residual(net, 112));
        assert_eq!((groups(&program), program.workspace_bytes), (vec![&[Contraction, Window, Contraction][..]], 0));
        assert!(program.scratch_bytes < target.l2_bytes as u64);
        assert!(
            steps(&program).all(|step| step.is_parallel() && step.runs.iter().any(|run| !run.cold_calls.is_empty()))
        );
    }
}

#[test]
fn a_global_pool_joins_the_tasks_that_compute_its_rows() {
    for target in TARGETS {
        let program = Net::lower(target, |net| {
            let x = net.argument(&[1, 128, 128, 16], "f32");
            let y = net.conv(&x, 16, [1, 1], 1);
            let attributes = "kernel = array<i64: 128, 128>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>";
            net.op("max_pool2d", &[&y], attributes, &[1, 1, 1, 16], "f32")
        });
        assert_eq!(groups(&program), [&[Contraction, StageKind::Reduction][..], &[StageKind::Reduction]]);
        assert!(steps(&program).next().is_some_and(|step| step.is_parallel()));
    }
}

#[test]
fn a_large_picture_takes_only_a_few_rows_of_memory() {
    for (target, [height, width]) in TARGETS.into_iter().cartesian_product([[720, 1280], [2160, 3840]]) {
        let program = Net::lower(target, |net| {
            let x = net.argument(&[1, height, width, 3], "f32");
            [32, 32, 32, 3].into_iter().fold(x, |x, channels| net.conv(&x, channels, [3, 3], 1))
        });
        let rows = (program.workspace_bytes + program.scratch_bytes) as i64 / (width * 32 * 4);
        assert!(rows < 200, "{width} by {height} takes {rows} rows, in {:?}", groups(&program));
        let share = steps(&program).map(|step| step.executed_flops as f64).sum::<f64>() / flops(&program);
        assert!(share < 1.03, "{width} by {height}: {share}");
    }
}

#[test]
fn one_thread_computes_little_twice() {
    for (target, side) in TARGETS.into_iter().cartesian_product([28, 37, 56]) {
        let program = Net::lower(target, |net| {
            let mut x = net.argument(&[1, side, side, 24], "f32");
            for _ in 0..4 {
                let expanded = net.conv(&x, 144, [1, 1], 1);
                let filtered = net.depthwise(&expanded);
                x = net.conv(&filtered, 24, [1, 1], 1);
            }
            x
        });
        let share = steps(&program).map(|step| step.executed_flops as f64).sum::<f64>() / flops(&program);
        assert!((1.0..1.1).contains(&share), "{side}: {share}");
    }
}

#[test]
fn attention_keeps_its_scores_in_cache() {
    for (target, tokens) in TARGETS.into_iter().cartesian_product([256, 1500, 4096, 16384]) {
        let program = Net::lower(target, |net| {
            let [queries, keys, values] = [(); 3].map(|_| net.argument(&[6, tokens, 64], "f32"));
            let keys = net.transpose(&keys, &[0, 2, 1]);
            let scores = net.matmul(&queries, &keys);
            let shares = net.softmax(&scores);
            net.matmul(&shares, &values)
        });
        let [scores, operands] = [tokens, 3 * 64].map(|row| 6 * tokens * row * 4);
        assert!(
            program.workspace_bytes + program.scratch_bytes < operands.min(scores / 2) as u64,
            "{tokens}: {:?}",
            groups(&program)
        );
    }
}

#[test]
fn a_large_mask_is_computed_where_it_is_read() {
    let tokens = 4096;
    let program = Net::lower(Target::AVX2, |net| {
        let [queries, keys] = [[2, tokens, 16], [2, 16, tokens]].map(|shape| net.argument(&shape, "f32"));
        let [rows, columns] = [[1, tokens, 1], [1, 1, tokens]].map(|shape| net.argument(&shape, "i32"));
        let is_visible = net.op("greater_equal", &[&rows, &columns], "", &[1, tokens, tokens], "i1");
        let (scores, hidden) = (net.matmul(&queries, &keys), net.argument(&[1, 1, 1], "f32"));
        let masked = net.op("select", &[&is_visible, &scores, &hidden], "", &scores.shape, "f32");
        let shares = net.softmax(&masked);
        net.matmul(&shares, &queries)
    });
    assert!(program.workspace_bytes + program.scratch_bytes < (tokens * tokens / 8) as u64, "{:?}", groups(&program));
}

#[test]
fn tiles_that_compute_with_their_place_share_a_kernel() {
    let text = "func.func @main(%x: tensor<4096x1024xf32>) -> tensor<4096x1024xf32> {
        %row = stablehlo.iota dim = 0 : tensor<4096x1024xf32>
        %sum = stablehlo.add %x, %row : tensor<4096x1024xf32>
        %y = stablehlo.exponential %sum : tensor<4096x1024xf32>
        return %y : tensor<4096x1024xf32>
    }";
    let program = net::lower_text(text, Target::AVX2, true);
    let tasks = program.plans().flat_map(|plan| plan.computes()).map(Compute::tasks).max();
    assert!(tasks >= Some(32) && program.code().kernels.len() == 1, "{tasks:?}");
}

#[test]
fn winograds_tiles_at_the_edges_share_their_code() {
    let code = |side: i64| {
        let program = Net::lower(Target::AVX512_VNNI, |net| {
            let x = net.argument(&[1, side, side, 256], "f32");
            net.conv(&x, 256, [3, 3], 1)
        });
        program.code().kernels.iter().map(|kernel| kernel.types.len()).sum::<usize>()
    };
    let [whole, overhanging] = [16, 14].map(code);
    assert!(2 * overhanging < 3 * whole, "{overhanging} values against {whole}");
}

#[test]
fn a_long_formula_takes_four_vectors_at_once_even_from_short_rows() {
    for (target, width) in TARGETS.into_iter().cartesian_product([16, 1024]) {
        let program = Net::lower(target, |net| {
            let [x, shifts] = [width, 1].map(|width| net.argument(&[4096, width], "f32"));
            let shifted = net.map("sub", &[&x, &shifts], "");
            net.map("exp", &[&shifted], "")
        });
        let stores = |statement: &Statement| match statement {
            Statement::For { body, .. } => body.iter().filter(|inner| matches!(inner, Statement::Store { .. })).count(),
            _ => 0,
        };
        assert_eq!(statements(&program).into_iter().map(stores).max(), Some(4), "{width}");
    }
}

#[test]
fn a_skip_connection_is_written_into_its_concatenation() {
    let program = Net::lower(Target::AVX2, |net| {
        let x = net.argument(&[1, 32, 32, 16], "f32");
        let skip = net.conv(&x, 32, [1, 1], 1);
        let inner = net.depthwise(&skip);
        let joined = net.concat_channels(&inner, &skip);
        net.conv(&joined, 16, [1, 1], 1)
    });
    assert_eq!(stages(&program), [Contraction, Window, Contraction]);
}

#[test]
fn an_activation_after_a_concatenation_joins_each_part() {
    let program = Net::lower(Target::AVX2, |net| {
        let x = net.argument(&[1, 32, 32, 16], "f32");
        let [first, second] = [16, 32].map(|channels| net.conv(&x, channels, [1, 1], 1));
        let joined = net.concat_channels(&first, &second);
        let active = net.relu(&joined);
        net.conv(&active, 16, [1, 1], 1)
    });
    assert_eq!(stages(&program), [Contraction; 3]);
}

#[test]
fn a_residual_sum_overwrites_its_operand() {
    let program = Net::lower(Target::AVX512_VNNI, |net| {
        let x = net.argument(&[1, 14, 14, 16], "f32");
        let mut wide = net.conv(&x, 1024, [1, 1], 1);
        for _ in 0..3 {
            // Each row of the branch needs every row of the tensor, so the two are not fused.
            let narrow = net.conv(&wide, 14, [1, 1], 1);
            let narrow = net.transpose(&narrow, &[0, 3, 2, 1]);
            let branch = net.conv(&narrow, 1024, [1, 1], 1);
            wide = net.map("add", &[&wide, &branch], "");
        }
        net.conv(&wide, 16, [1, 1], 1)
    });
    let tensor = 14 * 14 * 1024 * 4;
    assert!((tensor..tensor * 3 / 2).contains(&program.workspace_bytes), "{}", program.workspace_bytes);
}

/// Tiles of 4 overhang 26 rows, so each sum loads from the border of the one before. Lowering checks for races.
#[test]
fn a_residual_sum_of_overhanging_tiles_does_not_race_with_its_border() {
    for target in TARGETS {
        let [direct, tiled] = [false, true].map(|winograd| {
            flops(&Net::lower_with(target, winograd, |net| {
                let x = net.argument(&[1, 26, 26, 96], "f32");
                let mut sum = net.conv(&x, 96, [1, 1], 1);
                for _ in 0..3 {
                    let narrow = net.conv(&sum, 96, [1, 1], 1);
                    let branch = net.conv(&narrow, 96, [3, 3], 1);
                    sum = net.map("add", &[&sum, &branch], "");
                }
                sum
            }))
        });
        assert!(tiled < direct);
    }
}

#[test]
fn the_workspace_is_little_more_than_what_is_live() {
    let program = Net::lower(Target::AVX2, |net| {
        let mut x = net.argument(&[1, 64, 64, 8], "f32");
        for channels in [16, 32, 64] {
            let reduced = net.conv(&x, channels, [3, 3], 2);
            let inner = net.conv(&reduced, channels, [3, 3], 1);
            let outer = net.conv(&inner, channels, [3, 3], 1);
            x = net.map("add", &[&reduced, &outer], "");
        }
        x
    });
    let allocations = &program.functions[0].allocations;
    let live = |step| allocations.iter().filter(move |own| (own.first_step..=own.last_step).contains(&step));
    let most: u64 = (0..steps(&program).count()).map(|step| live(step).map(|own| own.bytes).sum()).max().unwrap();
    assert!(most > 0 && program.workspace_bytes * 10 <= most * 11);
}

#[test]
fn winograd_saves_products_unless_it_is_turned_off() {
    // The shape, the kernel, the stride, and the share of the products that is left.
    let cases =
        [([1, 28, 28, 64], [3, 3], 1, 0.25), ([1, 1, 512, 96], [1, 3], 1, 0.5), ([1, 56, 56, 128], [3, 3], 2, 0.5625)];
    for (target, (shape, kernel, stride, share)) in TARGETS.into_iter().cartesian_product(cases) {
        let [direct, tiled] = [false, true].map(|winograd| {
            flops(&Net::lower_with(target, winograd, |net| {
                let x = net.argument(&shape, "f32");
                net.conv(&x, shape[3], kernel, stride)
            }))
        });
        let terms = shape.iter().chain(&kernel).product::<i64>() * shape[3] / (stride * stride);
        assert_eq!((direct, tiled), (2.0 * terms as f64, direct * share));
    }
}

#[test]
fn integers_take_winograd_only_without_a_dot_product_of_bytes() {
    let [words, bytes] = TARGETS.map(|target| {
        flops(&Net::lower(target, |net| {
            let x = net.argument(&[1, 28, 28, 64], "i8");
            net.conv(&x, 64, [3, 3], 1)
        }))
    });
    assert_eq!(words * 9.0, bytes * 4.0);
}

#[test]
fn a_sum_too_long_for_the_cache_is_cut() {
    let program = Net::lower(Target::AVX512_VNNI, |net| {
        let (x, weights) = (net.argument(&[1, 256, 8192], "f32"), net.weights(&[1, 8192, 32], "f32"));
        net.matmul(&x, &weights)
    });
    assert!(stages(&program).len() > 1 && stages(&program).iter().all(|&stage| stage == Contraction));
}

#[test]
fn bytes_meet_in_dot_products_and_are_requantized_in_32_bits() {
    for target in TARGETS {
        let program = Net::lower(target, |net| requantized_pointwise(net, 32));
        assert_eq!(dot_kinds(&program), [target.dot]);
        let mut types = program.kernels.values().flat_map(|kernel| kernel.types.values());
        assert!(types.all(|ty| ty.lanes == 1 || ty.lane != Lane::I64));
    }
}

#[test]
fn a_sum_of_bytes_is_rescaled_with_no_conversion() {
    for target in TARGETS {
        let program = Net::lower(target, |net| requantized_pointwise(net, 16));
        let is = |wanted: fn(&Instruction) -> bool| {
            statements(&program)
                .into_iter()
                .any(|statement| matches!(statement, Statement::Define(_, own) if wanted(own)))
        };
        assert!(is(|own| matches!(own, Instruction::MulAdd(..))));
        assert!(!is(|own| matches!(own, Instruction::Cast(Cast::SignedToFloat | Cast::FloatToSigned, _))));
    }
}

#[test]
fn avx2_multiplies_bytes_only_where_no_pair_of_products_can_saturate() {
    let pairs = [[64, 64], [127, 1], [127, -128], [-128, 0], [65, 64], [127, 2], [-128, -1]];
    let kinds = pairs.map(|pair| {
        dot_kinds(&Net::lower(Target::AVX2, |net| {
            let (x, weights) = (net.argument(&[1, 40, 64], "i8"), net.small_weights([64, 32], pair));
            net.matmul(&x, &weights)
        }))
    });
    assert_eq!(kinds.concat(), [&[DotKind::U8I7; 4][..], &[DotKind::I16I16; 3]].concat());
}

#[test]
fn wide_activations_and_two_variable_operands_use_dot_products_too() {
    let wide = Net::lower(Target::AVX512_VNNI, |net| {
        let x = net.argument(&[1, 14, 14, 128], "i16");
        net.conv(&x, 64, [3, 3], 1)
    });
    let variable = Net::lower(Target::AVX512_VNNI, |net| {
        let (a, b) = (net.argument(&[4, 50, 33], "i8"), net.argument(&[4, 33, 50], "i8"));
        net.matmul(&a, &b)
    });
    assert_eq!([dot_kinds(&wide), dot_kinds(&variable)], [[DotKind::I16I16]; 2]);
}

#[test]
fn weights_that_pass_the_cache_are_prefetched() {
    // In the second, a task takes one panel, which fits the first-level cache.
    for (target, [rows, depth, columns]) in [(Target::AVX2, [64, 512, 1024]), (Target::AVX512_VNNI, [49, 160, 960])] {
        let program = Net::lower(target, |net| {
            let (x, weights) = (net.argument(&[1, rows, depth], "f32"), net.weights(&[1, depth, columns], "f32"));
            net.matmul(&x, &weights)
        });
        assert!(has_hints(&program));
    }
}

fn has_hints(program: &Program) -> bool {
    statements(program).iter().any(|statement| matches!(statement, Statement::Prefetch { .. }))
}

#[test]
fn thin_bands_of_rows_do_not_prefetch_the_weights_that_they_keep_in_cache() {
    let program = Net::lower(Target::AVX512_VNNI, |net| {
        let (x, weights) = (net.argument(&[1, 960, 128], "f32"), net.weights(&[1, 128, 256], "f32"));
        net.matmul(&x, &weights)
    });
    assert!(!has_hints(&program));
}

#[test]
fn a_gather_fetches_rows_ahead_only_from_a_large_table() {
    for (rows, is_large) in [(100, false), (100_000, true)] {
        let program = Net::lower(Target::AVX2, |net| {
            let (table, indices) = (net.argument(&[1, rows, 64], "f32"), net.argument(&[1, 4096], "i32"));
            net.op("gather", &[&table, &indices], "", &[1, 4096, 64], "f32")
        });
        assert_eq!(has_hints(&program), is_large);
    }
}

#[test]
fn a_tiny_model_wakes_no_thread() {
    let program = Net::lower(Target::AVX2, |net| {
        let (x, weights) = (net.argument(&[1, 1, 64], "f32"), net.weights(&[1, 64, 32], "f32"));
        let scores = net.matmul(&x, &weights);
        net.softmax(&scores)
    });
    assert!(steps(&program).all(|step| !step.is_parallel()));
}

#[test]
fn one_row_wakes_no_thread_for_weights_that_stay_in_cache() {
    let program = Net::lower(Target::AVX512_VNNI, |net| {
        let (x, weights) = (net.argument(&[1, 1, 160], "f32"), net.weights(&[1, 160, 192], "f32"));
        net.matmul(&x, &weights)
    });
    assert!(steps(&program).all(|step| !step.is_parallel()));
}

pub fn inverted_residual(net: &mut Net, side: i64) -> Value {
    let x = net.argument(&[1, side, side, 16], "f32");
    let expanded = net.conv(&x, 96, [1, 1], 1);
    let expanded = net.relu(&expanded);
    let filtered = net.depthwise(&expanded);
    let filtered = net.relu(&filtered);
    let projected = net.conv(&filtered, 16, [1, 1], 1);
    net.map("add", &[&projected, &x], "")
}

fn requantized_pointwise(net: &mut Net, channels: i64) -> Value {
    let x = net.argument(&[1, 14, 14, channels], "i8");
    let sums = net.conv(&x, 64, [1, 1], 1);
    net.requantize(&sums)
}

fn steps(program: &Program) -> impl Iterator<Item = &Compute> {
    program.functions[0].steps.iter().map(|step| if let Step::Compute(step) = step { step } else { panic!("a branch") })
}

fn groups(program: &Program) -> Vec<&[StageKind]> {
    steps(program).map(|step| &step.stages[..]).collect()
}

fn stages(program: &Program) -> Vec<StageKind> {
    groups(program).concat()
}

fn flops(program: &Program) -> f64 {
    steps(program).map(|step| step.flops as f64).sum()
}

fn statements(program: &Program) -> Vec<&Statement> {
    program.kernels.values().flat_map(statements_of).collect()
}

fn statements_of(kernel: &Kernel) -> Vec<&Statement> {
    let (mut all, mut visited) = (kernel.body.iter().collect_vec(), 0);
    while let Some(&statement) = all.get(visited) {
        if let Statement::For { body, .. } | Statement::If { body, .. } = statement {
            all.extend(body);
        }
        visited += 1;
    }
    all
}

fn dot_kinds(program: &Program) -> Vec<DotKind> {
    let kind = |statement: &Statement| match statement {
        Statement::Define(_, Instruction::Dot(kind, ..)) => Some(*kind),
        _ => None,
    };
    statements(program).into_iter().filter_map(kind).unique().collect()
}
