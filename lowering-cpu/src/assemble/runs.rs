//! Compresses tasks into runs, so that a table does not grow with the number of tasks.

use tosa_aot_ir_cpu::program::{Buffer, Call, Run};

/// Adds a run of one task: to the last run, if it makes the same calls with every buffer moved on as before.
pub fn append(runs: &mut Vec<Run>, task: Run) {
    let Some(run) = runs.last_mut().filter(|run| continues(run, &task)) else { return runs.push(task) };
    let calls = run.calls.iter_mut().chain(&mut run.cold_calls).zip(task.calls.iter().chain(&task.cold_calls));
    for (own, next) in calls.flat_map(|(own, next)| own.buffers.iter_mut().zip(&next.buffers)) {
        own.advance = (next.place.offset - own.place.offset) / i64::from(run.count);
    }
    run.count += 1;
}

fn continues(run: &Run, task: &Run) -> bool {
    let count = i64::from(run.count);
    // The second task sets how far each buffer advances.
    let moves_on = |(own, next): (&Buffer, &Buffer)| {
        own.tensor == next.tensor && (count == 1 || next.place.offset == own.place.offset + count * own.advance)
    };
    let repeats =
        |(own, next): (&Call, &Call)| own.kernel == next.kernel && own.buffers.iter().zip(&next.buffers).all(moves_on);
    let all_repeat = |own: &[Call], next: &[Call]| own.len() == next.len() && own.iter().zip(next).all(repeats);
    all_repeat(&run.calls, &task.calls) && all_repeat(&run.cold_calls, &task.cold_calls)
}
