//! Compresses tasks into runs, so that a table does not grow with the number of tasks.

use tosa_aot_ir_cpu::program::{Call, Run};

/// Adds a run of one task: to the last run, if it makes the same calls with every buffer and argument moved on as before.
pub fn append(runs: &mut Vec<Run>, task: Run) {
    let Some(run) = runs.last_mut().filter(|run| continues(run, &task)) else { return runs.push(task) };
    let calls = run.calls.iter_mut().chain(&mut run.cold_calls).zip(task.calls.iter().chain(&task.cold_calls));
    for (own, next) in calls {
        let buffers = own.buffers.iter_mut().map(|buffer| (buffer.place.offset, &mut buffer.advance));
        let arguments = own.arguments.iter_mut().map(|argument| (argument.offset, &mut argument.advance));
        for ((offset, advance), (next, _)) in buffers.chain(arguments).zip(progressions(next)) {
            *advance = (next - offset) / i64::from(run.count);
        }
    }
    run.count += 1;
}

fn continues(run: &Run, task: &Run) -> bool {
    let count = i64::from(run.count);
    // The second task sets how far each advances.
    let moves_on =
        |((offset, advance), (next, _)): ((i64, i64), (i64, i64))| count == 1 || next == offset + count * advance;
    let repeats = |(own, next): (&Call, &Call)| {
        own.kernel == next.kernel
            && own.buffers.iter().zip(&next.buffers).all(|(own, next)| own.tensor == next.tensor)
            && progressions(own).zip(progressions(next)).all(moves_on)
    };
    let all_repeat = |own: &[Call], next: &[Call]| own.len() == next.len() && own.iter().zip(next).all(repeats);
    all_repeat(&run.calls, &task.calls) && all_repeat(&run.cold_calls, &task.cold_calls)
}

/// The offset and the advance of each buffer, and then of each argument.
fn progressions(call: &Call) -> impl Iterator<Item = (i64, i64)> {
    let buffers = call.buffers.iter().map(|buffer| (buffer.place.offset, buffer.advance));
    buffers.chain(call.arguments.iter().map(|argument| (argument.offset, argument.advance)))
}
