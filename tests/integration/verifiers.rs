//! Faults that are planted in lowered programs are refused, each with its own message.

use tosa_aot_frontend::Source;
use tosa_aot_ir::Size;
use tosa_aot_ir_cpu::program::{
    Allocation, Argument, Buffer, Call, Compute, Program, Region, Run, Side, Step, TensorId,
};
use tosa_aot_lowering_cpu::{Settings, lower};
use tosa_aot_machine::Target;

use crate::optimizations::inverted_residual;
use crate::optimizations::net::Net;

/// One step, in which the tasks slide a window over the expanded tensor.
fn sliding() -> Program {
    Net::lower(Target::AVX2, |net| inverted_residual(net, 112))
}

/// A few rows times wide weights, so that the tasks take columns of the output.
fn columns() -> Program {
    Net::lower(Target::AVX2, |net| {
        let (x, weights) = (net.argument(&[1, 4, 512], "f32"), net.weights(&[1, 512, 1024], "f32"));
        net.matmul(&x, &weights)
    })
}

/// Each product needs all of the one before, so both lie in the workspace.
fn chain() -> Program {
    Net::lower(Target::AVX2, |net| {
        let x = net.argument(&[1, 80, 80], "f32");
        (0..4).fold(x, |x, _| net.matmul(&x, &x))
    })
}

/// A loop with a branch on a condition from before it.
fn branching_loop() -> Program {
    let text = r#"
        func.func @main(%x: tensor<64xf32>, %limit: tensor<f32>, %go: tensor<i1>) -> tensor<64xf32> {
          %zero = stablehlo.constant dense<0.0> : tensor<f32>
          %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
            : (tensor<64xf32>, tensor<f32>) -> tensor<f32>
          %is_small = stablehlo.compare LT, %sum, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
          %result:2 = stablehlo.while(%y = %x, %again = %go) : tensor<64xf32>, tensor<i1>
          cond {
            stablehlo.return %again : tensor<i1>
          } do {
            %next = "stablehlo.if"(%is_small) ({
              %reversed = stablehlo.reverse %y, dims = [0] : tensor<64xf32>
              %both = stablehlo.add %y, %reversed : tensor<64xf32>
              stablehlo.return %both : tensor<64xf32>
            }, {
              %square = stablehlo.multiply %y, %y : tensor<64xf32>
              stablehlo.return %square : tensor<64xf32>
            }) : (tensor<i1>) -> tensor<64xf32>
            %total = stablehlo.reduce(%next init: %zero) applies stablehlo.add across dimensions = [0]
              : (tensor<64xf32>, tensor<f32>) -> tensor<f32>
            %more = stablehlo.compare LT, %total, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
            stablehlo.return %next, %more : tensor<64xf32>, tensor<i1>
          }
          return %result#0 : tensor<64xf32>
        }"#;
    let graph = tosa_aot_frontend::read(&Source::from_bytes(text.as_bytes().to_vec()), &Default::default()).unwrap();
    lower(graph.clone(), &Settings::new(Target::AVX2, true), &mut Default::default()).unwrap()
}

#[track_caller]
fn assert_refused(program: &Program, parts: &[&str]) {
    let message = program.verify().expect_err("the fault went unseen");
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

fn first_step(program: &mut Program) -> &mut Compute {
    let Step::Compute(compute) = &mut program.functions[0].steps[0] else { panic!("a branch") };
    compute
}

fn longest_run(program: &mut Program) -> &mut Run {
    first_step(program).runs.iter_mut().max_by_key(|run| run.count).unwrap()
}

fn buffer_in(calls: &mut [Call], region: Region) -> &mut Buffer {
    calls.iter_mut().flat_map(|call| &mut call.buffers).find(|buffer| buffer.place.region == region).unwrap()
}

#[test]
fn tasks_whose_columns_overlap() {
    let mut program = columns();
    buffer_in(&mut longest_run(&mut program).calls, Region::Output(0)).advance -= 4;
    assert_refused(&program, &["step 0 (contraction): tasks 0 and 1 race", "writes output0["]);
}

#[test]
fn a_cold_task_that_writes_into_its_neighbor() {
    let mut program = sliding();
    buffer_in(&mut longest_run(&mut program).cold_calls, Region::Output(0)).place.offset -= 4;
    assert_refused(&program, &["race", "writes output0["]);
}

#[test]
fn a_task_that_reads_what_another_writes() {
    let mut program = columns();
    let calls = &mut longest_run(&mut program).calls;
    let output = *buffer_in(calls, Region::Output(0));
    *buffer_in(calls, Region::Input(0)) = Buffer { advance: 0, ..output };
    assert_refused(&program, &["race", "reads output0[0..8192]"]);
}

#[test]
fn a_call_that_leaves_its_tensor_but_not_the_workspace() {
    let mut program = chain();
    program.workspace_bytes *= 2;
    let last = first_step(&mut program).runs.last_mut().unwrap();
    buffer_in(&mut last.calls, Region::Workspace).place.offset += 1;
    assert_refused(&program, &["step 0", "writes workspace[", "outside its tensor"]);
}

#[test]
fn a_write_to_the_weights() {
    let mut program = columns();
    let calls = &mut longest_run(&mut program).calls;
    *buffer_in(calls, Region::Output(0)) = *buffer_in(calls, Region::Weights);
    assert_refused(&program, &["writes weights[", "read-only"]);
}

#[test]
fn a_missing_buffer() {
    let mut program = columns();
    longest_run(&mut program).calls[0].buffers.pop();
    assert_refused(&program, &["has 2 buffers, and its kernel takes 3"]);
}

#[test]
fn an_argument_that_the_kernel_does_not_take() {
    let mut program = columns();
    longest_run(&mut program).calls[0].arguments.push(Argument { size: Size::ONE, offset: 0, advance: 0 });
    assert_refused(&program, &["has 1 arguments, and its kernel takes 0"]);
}

#[test]
fn a_grid_that_is_not_the_tasks() {
    let faults = [(42, 1, "its grid has 42 tasks"), (43, 0, "and 0 are run"), (43, 44, "and 44 are run")];
    for (pieces, used, message) in faults {
        let mut program = columns();
        first_step(&mut program).grid = vec![Side { pieces, used: Size::fixed(used) }];
        assert_refused(&program, &[message]);
    }
}

#[test]
fn a_grid_that_may_leave_out_the_task_before_a_warm_one() {
    let mut program = sliding();
    longest_run(&mut program).cold_calls.clear();
    let step = first_step(&mut program);
    step.most_threads = 1;
    assert_eq!(program.verify(), Ok(()));
    let step = first_step(&mut program);
    step.grid = vec![Side { pieces: step.tasks() as u32, used: Size::ONE }];
    assert_refused(&program, &["in task", "reads scratch[", "which nothing left there"]);
}

#[test]
fn a_faulty_kernel() {
    let mut program = columns();
    program.kernels.values_mut().for_each(|kernel| kernel.buffers = 0);
    assert_refused(&program, &["in kernel contraction"]);
}

#[test]
fn regions_that_are_too_small() {
    let mut program = sliding();
    program.scratch_bytes -= 64;
    assert_refused(&program, &["at scratch", "leaves its region"]);
    let mut program = columns();
    program.weights.bytes -= 1;
    assert_refused(&program, &["at weights", "leaves its region"]);
}

#[test]
fn a_warm_task_without_its_slide() {
    let mut program = sliding();
    longest_run(&mut program).calls.remove(0);
    assert_refused(&program, &["in warm task", "reads scratch[", "which nothing left there"]);
}

#[test]
fn a_slide_by_the_wrong_distance() {
    let mut program = sliding();
    longest_run(&mut program).calls[0].buffers[0].place.offset -= 64;
    assert_refused(&program, &["in warm task", "a window that moved by"]);
}

#[test]
fn a_warm_task_that_a_thread_may_start_with() {
    let mut program = sliding();
    longest_run(&mut program).cold_calls.clear();
    assert_refused(&program, &["in task", "reads scratch[", "which nothing left there"]);
}

#[test]
fn windows_that_overlap() {
    let mut program = sliding();
    move_upper_window(&mut program, 64);
    assert_refused(&program, &["writes scratch[", "across another window"]);
}

#[test]
fn a_result_that_overwrites_what_the_next_task_takes_over() {
    let mut program = sliding();
    let upper = move_upper_window(&mut program, 16384);
    // Windows that start together pass for a result in the place of its operand.
    let tensor = &mut program.functions[0].tensors[upper];
    tensor.bytes += std::mem::take(&mut tensor.place.offset);
    assert_refused(&program, &["in warm task", "reads scratch[", "which nothing left there"]);
}

/// Moves the second window of scratch down into the first.
fn move_upper_window(program: &mut Program, distance: i64) -> TensorId {
    let mut tensors = program.functions[0].tensors.iter_mut();
    let (id, tensor) = tensors.find(|(_, own)| own.place.region == Region::Scratch && own.place.offset > 0).unwrap();
    tensor.place.offset -= distance;
    let calls = first_step(program).runs.iter_mut().flat_map(|run| run.calls.iter_mut().chain(&mut run.cold_calls));
    for buffer in calls.flat_map(|call| &mut call.buffers).filter(|buffer| buffer.tensor == id) {
        buffer.place.offset -= distance;
    }
    id
}

#[test]
fn live_allocations_that_overlap() {
    let mut program = chain();
    let last = program.functions[0].steps.len() - 1;
    program.functions[0].allocations.iter_mut().for_each(|allocation| allocation.last_step = last);
    assert_refused(&program, &["the allocation workspace[", "overlaps the allocation workspace["]);
}

#[test]
fn an_allocation_that_is_read_after_its_last_step() {
    let mut program = chain();
    program.functions[0].allocations.iter_mut().for_each(|allocation| allocation.last_step = allocation.first_step);
    assert_refused(&program, &["step 1", "of steps 0 to 0, which is not live"]);
}

#[test]
fn a_condition_outside_its_region() {
    let mut program = branching_loop();
    let end = program.workspace_bytes as i64;
    for step in &mut program.functions[0].steps {
        if let Step::While { condition, .. } = step {
            condition.offset = end;
        }
    }
    assert_refused(&program, &["the condition at workspace", "lies in no region"]);
}

#[test]
fn a_condition_that_dies_before_the_loop_comes_back_to_it() {
    let mut program = branching_loop();
    let function = &mut program.functions[0];
    let start = function.steps.iter().position(|step| matches!(step, Step::While { .. })).unwrap();
    let Step::While { head, body, .. } = &function.steps[start] else { unreachable!() };
    let branch = body.iter().position(|step| matches!(step, Step::If { .. })).unwrap();
    let Step::If { condition, .. } = &body[branch] else { unreachable!() };
    let is_condition = |own: &&mut Allocation| own.offset as i64 == condition.offset && own.first_step < start;
    function.allocations.iter_mut().find(is_condition).unwrap().last_step = start + head.len() + branch;
    assert_refused(&program, &["the condition at workspace", "is not live"]);
}

/// The result has no border, so the padded convolution reads a copy of it, made before its last part is written.
#[test]
fn a_copy_of_an_unfinished_concatenation_shares_no_step_with_the_writer() {
    let program = Net::lower(Target::AVX2, |net| {
        let x = net.argument(&[1, 56, 56, 16], "f32");
        let first = net.relu(&x);
        let second = net.depthwise(&first);
        net.concat_channels(&first, &second)
    });
    let Some(Step::Compute(last)) = program.functions[0].steps.last() else { panic!("a branch") };
    assert_eq!(last.name(), "window");
}

#[test]
fn a_program_prints_its_runs_and_calls() {
    let text = columns().to_string();
    let tables = text.split("\nkernel ").next().unwrap();
    expect_test::expect![[r#"
        bytes: 2113536 weights, 0 variables, 0 workspace, 0 scratch

        function "main" {
          parallel contraction {
            for t in 0..42
              contraction_4x24x512_0(input0, weights + 49152t, output0 + 96t)
            for t in 0..1
              contraction_4x16x512_1(input0, weights + 2064384, output0 + 4032)
          }
        }
    "#]]
    .assert_eq(tables);
}
