//! That updating part of a tensor costs that part. A copy would be a step of its own, so these count steps.
//! A sum of the whole cache takes two: its rows, and their total.

use tosa_aot_ir_cpu::program::{Program, Step};
use tosa_aot_machine::Target;

use super::net::lower_text;

/// The types of a cache of many rows, of one row, and of its index.
const TYPES: [(&str, &str); 3] =
    [("!cache", "tensor<1x4096x256xf32>"), ("!row", "tensor<1x1x256xf32>"), ("!index", "tensor<1x1xi32>")];
const CACHE_BYTES: u64 = 4 << 20;

fn lower(body: &str) -> Program {
    let text =
        format!("tosa.variable @cache : !cache\nfunc.func @main(%at: !index, %row: !row) -> !row {{\n{body}\n}}");
    lower_text(&TYPES.iter().fold(text, |text, (name, ty)| text.replace(name, ty)), Target::AVX2, true)
}

fn computing_steps(steps: &[Step]) -> usize {
    let count = |step: &Step| match step {
        Step::Compute(_) => 1,
        Step::Sizes { .. } => 0,
        Step::If { then_steps, else_steps, .. } => computing_steps(then_steps) + computing_steps(else_steps),
        Step::While { head, body, .. } => computing_steps(head) + computing_steps(body),
    };
    steps.iter().map(count).sum()
}

/// Also that nothing as large as the cache is in the workspace.
#[track_caller]
fn assert_steps(program: &Program, expected: usize) {
    assert!(program.workspace_bytes < CACHE_BYTES / 100, "{program}");
    assert_eq!(computing_steps(&program.functions[0].steps), expected, "{program}");
}

#[test]
fn a_row_of_a_variable_is_written_in_place() {
    let program = lower(
        "%old = tosa.variable_read @cache : !cache
         %new = tosa.scatter %old, %at, %row : (!cache, !index, !row) -> !cache
         tosa.variable_write @cache, %new : !cache
         %again = tosa.variable_read @cache : !cache
         %sum = tosa.reduce_sum %again {axis = 1 : i32} : (!cache) -> !row
         return %sum : !row",
    );
    assert_steps(&program, 3);
}

#[test]
fn a_late_reader_of_the_old_contents_moves_ahead_of_the_update() {
    let program = lower(
        "%old = tosa.variable_read @cache : !cache
         %new = tosa.scatter %old, %at, %row : (!cache, !index, !row) -> !cache
         tosa.variable_write @cache, %new : !cache
         %before = tosa.gather %old, %at : (!cache, !index) -> !row
         %after = tosa.gather %new, %at : (!cache, !index) -> !row
         %change = tosa.sub %after, %before : (!row, !row) -> !row
         return %change : !row",
    );
    assert_steps(&program, 3);
}

#[test]
fn a_whole_variable_is_overwritten_element_by_element() {
    let program = lower(
        "%old = tosa.variable_read @cache : !cache
         %new = tosa.add %old, %row : (!cache, !row) -> !cache
         tosa.variable_write @cache, %new : !cache
         return %row : !row",
    );
    assert_steps(&program, 2);
}

#[test]
fn an_update_in_one_branch_costs_the_other_nothing() {
    let program = lower(
        r#"%zero = "tosa.const"() {values = dense<0> : !index} : () -> !index
           %old = tosa.variable_read @cache : !cache
           %holds = tosa.greater %at, %zero : (!index, !index) -> tensor<1x1xi1>
           %new = "tosa.cond_if"(%holds) ({
             %updated = tosa.scatter %old, %at, %row : (!cache, !index, !row) -> !cache
             tosa.yield %updated : !cache
           }, {
             tosa.yield %old : !cache
           }) : (tensor<1x1xi1>) -> !cache
           tosa.variable_write @cache, %new : !cache
           return %row : !row"#,
    );
    assert_steps(&program, 3);
}

#[test]
fn a_loop_reads_and_updates_its_tensor_in_place() {
    let program = lower(
        r#"%one = "tosa.const"() {values = dense<1> : !index} : () -> !index
           %old = tosa.variable_read @cache : !cache
           %end:2 = "tosa.while_loop"(%at, %old) ({
           ^head(%i: !index, %rows: !cache):
             %goes_on = tosa.greater_equal %i, %one : (!index, !index) -> tensor<1x1xi1>
             tosa.yield %goes_on : tensor<1x1xi1>
           }, {
           ^body(%i: !index, %rows: !cache):
             %next = tosa.sub %i, %one : (!index, !index) -> !index
             %above = tosa.gather %rows, %next : (!cache, !index) -> !row
             %sum = tosa.add %above, %row : (!row, !row) -> !row
             %updated = tosa.scatter %rows, %i, %sum : (!cache, !index, !row) -> !cache
             tosa.yield %next, %updated : !index, !cache
           }) : (!index, !cache) -> (!index, !cache)
           tosa.variable_write @cache, %end#1 : !cache
           return %row : !row"#,
    );
    // The counter's start, the test, the next index, the new row, the scatter, the counter's update, and the result.
    assert_steps(&program, 7);
}

#[test]
fn old_contents_that_are_needed_after_the_update_are_copied_once() {
    let program = lower(
        "%old = tosa.variable_read @cache : !cache
         %new = tosa.scatter %old, %at, %row : (!cache, !index, !row) -> !cache
         tosa.variable_write @cache, %new : !cache
         %both = tosa.maximum %old, %new : (!cache, !cache) -> !cache
         %sum = tosa.reduce_sum %both {axis = 1 : i32} : (!cache) -> !row
         return %sum : !row",
    );
    assert_eq!(program.workspace_bytes / (CACHE_BYTES / 100), 100);
}
