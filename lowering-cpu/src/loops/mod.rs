//! Makes one kernel of a loop whose rounds are so small that walking the tables would take longer than their work.
//!
//! ```text
//! loop { test(i, go); break unless go; add(y, x, i); next(i) }      becomes      loop_0(workspace, x)
//! ```
//!
//! The loop keeps its steps, which the verifier checks. The new kernel is their kernels, one after another.

mod inline;
mod scalars;

use itertools::Itertools;
use tosa_aot_ir_cpu::program::{Call, Compute, MAX_BUFFERS, Place, Program, Step};

/// In one round. Past either of these, the steps' own work hides what it takes to start them, or the code gets long.
const MOST_BYTES: u64 = 64 << 10;
const MOST_VALUES: usize = 4000;

pub fn fuse_loops(program: &mut Program) -> bool {
    let (mut functions, kernels) = (std::mem::take(&mut program.functions), program.kernels.len());
    let mut plans = functions.iter_mut().rev().collect_vec();
    while let Some(function) = plans.pop() {
        plans.extend(&mut function.for_more_threads);
        let mut pending = function.steps.iter_mut().collect_vec();
        while let Some(step) = pending.pop() {
            match step {
                Step::Compute(_) | Step::Sizes { .. } => {}
                Step::If { then_steps, else_steps, .. } => pending.extend(then_steps.iter_mut().chain(else_steps)),
                Step::While { head, condition, body, fused } => {
                    let round = Round::of(head, *condition, body, program);
                    let made = round.map(|round| inline::kernel_of(&round, &program.kernels, &function.tensors));
                    if let Some((kernel, buffers)) = made.filter(|(_, buffers)| buffers.len() <= MAX_BUFFERS) {
                        program.footprints.push(Vec::new());
                        *fused = Some(Call {
                            kernel: program.kernels.push(kernel),
                            buffers,
                            arguments: Vec::new(),
                            length: None,
                        });
                        name_first_step(head, body);
                    }
                    pending.extend(head.iter_mut().chain(body));
                }
            }
        }
    }
    program.functions = functions;
    program.kernels.len() > kernels
}

/// The calls before a loop's test, and those after it.
struct Round<'a> {
    head: Vec<&'a Call>,
    condition: Place,
    body: Vec<&'a Call>,
}

impl<'a> Round<'a> {
    /// `None` unless it is small, and each of its steps is one task of fixed size.
    fn of(head: &'a [Step], condition: Place, body: &'a [Step], program: &Program) -> Option<Self> {
        let computes = |steps: &'a [Step]| -> Option<Vec<&'a Compute>> {
            steps.iter().map(|step| if let Step::Compute(compute) = step { Some(compute) } else { None }).collect()
        };
        let steps = [computes(head)?, computes(body)?];
        let [head, body] =
            steps.each_ref().map(|own| own.iter().flat_map(|step| &step.runs).flat_map(|run| &run.calls).collect_vec());
        let calls = || head.iter().chain(&body);
        // A profile rates a product by the time of its own step.
        let is_small = steps.iter().flatten().all(|step| step.tasks() == 1 && step.flops == 0)
            && steps.iter().flatten().map(|step| step.traffic.bytes).sum::<u64>() <= MOST_BYTES
            && calls().map(|call| program.kernels[call.kernel].types.len()).sum::<usize>() <= MOST_VALUES
            && calls().all(|call| call.arguments.is_empty());
        // The condition is then read through the same pointer as the rest of its region.
        let is_tested_here = inline::holds_state(condition.region)
            && calls().flat_map(|call| &call.buffers).any(|buffer| buffer.place.region == condition.region);
        (is_small && is_tested_here).then_some(Self { head, condition, body })
    }
}

/// A profile gives that step the time of the whole loop.
fn name_first_step(head: &mut [Step], body: &mut [Step]) {
    let mut steps =
        head.iter_mut().chain(body).filter_map(|step| if let Step::Compute(own) = step { Some(own) } else { None });
    let first = steps.next().expect("a step");
    first.origins =
        first.origins.iter().copied().chain(steps.flat_map(|step| step.origins.clone())).sorted().dedup().collect();
}
