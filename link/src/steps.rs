//! Flattens a function's steps into the list that the runtime walks. Control flow becomes jumps:
//!
//! ```text
//! if c { A } else { B }        0: if !c goto 3     1: A     2: goto 4     3: B
//! while { H } c { B }          0: H     1: if !c goto 4     2: B     3: goto 0
//! A, and from 4 threads B      0: if 4 threads goto 3     1: A     2: goto 4     3: B
//! ```

use tosa_aot_ir::Size;
use tosa_aot_ir::linalg::Condition;
use tosa_aot_ir_cpu::program::{self, Argument, Buffer, Call, Callee, Compute, Function, Place, Region, Run, Step};
use tosa_aot_runtime_cpu::tables::{self, Instruction, StepKind, region};

use crate::data::{CValue, DataSection, record};
use crate::model::Variant;
use crate::sharing::Moves;
use crate::sizes::{self, Formulas, Moment};

const _: () = assert!(program::MAX_BUFFERS <= tables::MAX_BUFFERS);

enum FlatStep<'a> {
    Compute(&'a Compute),
    /// A fused loop, and how many steps of a profile it stands for.
    Loop(&'a Call, usize),
    Jump {
        if_zero: Option<Place>,
        target: usize,
    },
    /// To the next plan, in a context that has that plan's threads.
    Choice {
        threads: u32,
        target: usize,
    },
    Measure(Size, Place),
    /// Computes what a symbol that has just been measured leads to, if any, and checks the conditions.
    Evaluate(Moment, &'a [Condition]),
}

/// What the steps of all functions and variants refer to by number.
#[derive(Default)]
pub struct Operands {
    pub grids: Vec<CValue>,
    pub formulas: Vec<CValue>,
}

pub struct StepEncoder<'a, 'messages> {
    pub variant: &'a Variant,
    pub moves: &'a Moves,
    /// The function, and then the plan of it that is being encoded.
    pub function: &'a Function,
    /// The region that the first slot is.
    pub first_slot_region: usize,
    pub formulas: &'a mut Formulas<'messages>,
    pub operands: &'a mut Operands,
}

fn flatten<'a>(steps: &'a [Step], flat: &mut Vec<FlatStep<'a>>) {
    /// Adds `steps` behind a jump over them and over `more` steps that follow.
    fn skip<'a>(if_zero: Option<Place>, steps: &'a [Step], more: usize, flat: &mut Vec<FlatStep<'a>>) {
        let jump = flat.len();
        flat.push(FlatStep::Jump { if_zero, target: 0 });
        flatten(steps, flat);
        flat[jump] = FlatStep::Jump { if_zero, target: flat.len() + more };
    }
    for step in steps {
        match step {
            Step::Compute(compute) => flat.push(FlatStep::Compute(compute)),
            Step::Sizes { measured, conditions } => {
                flat.extend(measured.map(|(symbol, place)| FlatStep::Measure(symbol, place)));
                flat.push(FlatStep::Evaluate(measured.map(|(symbol, _)| symbol.symbols()[0].number), conditions));
            }
            Step::If { condition, then_steps, else_steps } => {
                skip(Some(*condition), then_steps, 1, flat);
                skip(None, else_steps, 0, flat);
            }
            Step::While { fused: Some(call), .. } => flat.push(FlatStep::Loop(call, step.computes().len())),
            Step::While { head, condition, body, fused: None } => {
                let start = flat.len();
                flatten(head, flat);
                skip(Some(*condition), body, 1, flat);
                flat.push(FlatStep::Jump { if_zero: None, target: start });
            }
        }
    }
}

/// The steps of all of a function's plans, and where each plan starts among them.
fn flatten_plans(function: &Function) -> (Vec<FlatStep<'_>>, Vec<usize>) {
    let (mut flat, mut starts, mut exits) = (Vec::new(), vec![0], Vec::new());
    for (plan, next) in function.plans().zip(&function.for_more_threads) {
        let choice = flat.len();
        flat.push(FlatStep::Jump { if_zero: None, target: 0 });
        flatten(split_checks(plan).1, &mut flat);
        exits.push(flat.len());
        flat.push(FlatStep::Jump { if_zero: None, target: 0 });
        flat[choice] = FlatStep::Choice { threads: next.least_threads, target: flat.len() };
        starts.push(flat.len());
    }
    flatten(split_checks(function.for_more_threads.last().unwrap_or(function)).1, &mut flat);
    let target = flat.len();
    exits.into_iter().for_each(|exit| flat[exit] = FlatStep::Jump { if_zero: None, target });
    (flat, starts)
}

/// The conditions that are checked when shapes are set, if any, and the steps of a call.
fn split_checks(function: &Function) -> (Option<&[Condition]>, &[Step]) {
    match &function.steps[..] {
        [Step::Sizes { measured: None, conditions }, rest @ ..] => (Some(conditions), rest),
        all => (None, all),
    }
}

fn no_items() -> CValue {
    CValue::list(0, 0)
}

/// A step that reads no condition.
fn encode_step(
    kind: StepKind,
    [threads, tasks]: [u32; 2],
    index: u32,
    grid: u32,
    [runs, calls]: [CValue; 2],
) -> CValue {
    record!(tables::Step {
        kind: kind as u16,
        threads: u16::try_from(threads).unwrap_or(u16::MAX),
        tasks: tasks,
        index: index,
        operand: grid,
        runs: runs,
        calls: calls,
        condition: CValue::zeroed::<tables::Buffer>(),
    })
}

impl StepEncoder<'_, '_> {
    pub fn encode(&mut self, data: &mut DataSection) -> CValue {
        split_checks(self.function).0.into_iter().for_each(|conditions| self.formulas.check_shapes(conditions));
        let ((flat, starts), mut computes, mut evaluations) = (flatten_plans(self.function), 0u32.., Vec::new());
        let mut plans = starts.into_iter().zip(self.function.plans()).peekable();
        let first_formula = self.operands.formulas.len();
        let mut evaluation = |this: &Self, moment: Moment, rest: Vec<Instruction>| {
            evaluations.push((moment, rest));
            this.control(StepKind::Evaluate, 0, (first_formula + evaluations.len() - 1) as u32, None)
        };
        let mut encoded = Vec::new();
        for (position, step) in flat.into_iter().enumerate() {
            if let Some((_, plan)) = plans.next_if(|&(start, _)| start == position) {
                (self.function, computes) = (plan, 0..);
            }
            encoded.push(match step {
                FlatStep::Choice { threads, target } => {
                    encode_step(StepKind::Jump, [threads, 0], target as u32, 0, [no_items(), no_items()])
                }
                FlatStep::Compute(compute) => self.compute(compute, computes.next().expect("a number"), data),
                FlatStep::Loop(call, steps) => {
                    let first = computes.nth(steps - 1).expect("a number") + 1 - steps as u32;
                    let calls = self.calls(std::slice::from_ref(call), data);
                    encode_step(StepKind::Single, [1, 1], first, 0, [no_items(), calls])
                }
                FlatStep::Jump { if_zero: None, target } => self.control(StepKind::Jump, target, 0, None),
                FlatStep::Jump { if_zero, target } => self.control(StepKind::JumpIfZero, target, 0, if_zero),
                FlatStep::Measure(symbol, place) => {
                    let slot = self.formulas.slot(symbol);
                    self.control(StepKind::Measure, 0, slot, Some(place))
                }
                FlatStep::Evaluate(moment, conditions) => {
                    let checks = self.formulas.checks(conditions);
                    evaluation(self, moment, checks)
                }
            });
        }
        let outputs = std::mem::take(&mut self.formulas.after_call);
        encoded.extend((!outputs.is_empty()).then(|| evaluation(self, None, outputs)));

        // Only now is it known which sizes the steps after each measure need.
        for (moment, rest) in evaluations {
            let derived = moment.map_or(&[][..], |_| self.formulas.at(moment));
            self.operands.formulas.push(sizes::encode(derived.iter().chain(&rest), data));
        }
        data.list(encoded, |_, step| step)
    }

    fn control(&self, kind: StepKind, target: usize, operand: u32, place: Option<Place>) -> CValue {
        record!(tables::Step {
            kind: kind as u16,
            threads: 0u16,
            tasks: 0u32,
            index: target as u32,
            operand: operand,
            runs: no_items(),
            calls: no_items(),
            condition: place.map_or(CValue::zeroed::<tables::Buffer>(), |place| self.buffer(place, place, 0)),
        })
    }

    /// `index` is the step's place in [`Function::computes`], and so in a profile.
    fn compute(&mut self, compute: &Compute, index: u32, data: &mut DataSection) -> CValue {
        assert!(
            compute.tasks() < tables::TASK_LIMIT.into(),
            "the step `{}` has more tasks than the runtime counts",
            compute.name()
        );
        let runs = compute.runs.iter().filter(|run| run.count > 0);
        let (kind, runs, calls) = match runs.clone().next() {
            Some(run) if compute.tasks() == 1 => (StepKind::Single, no_items(), self.calls(&run.calls, data)),
            _ if compute.is_shared() => (StepKind::Parallel, self.runs(runs, data), no_items()),
            _ => (StepKind::Serial, self.runs(runs, data), no_items()),
        };
        encode_step(
            kind,
            [compute.threads(), compute.tasks() as u32],
            index,
            self.grid(&compute.grid, data),
            [runs, calls],
        )
    }

    /// Its number in [`tables::Tables::grids`].
    fn grid(&mut self, sides: &[program::Side], data: &mut DataSection) -> u32 {
        if sides.is_empty() {
            return 0;
        }
        if self.operands.grids.is_empty() {
            self.operands.grids.push(no_items());
        }
        let side = |_: &mut DataSection, side: &program::Side| {
            record!(tables::Side { pieces: side.pieces, used: self.formulas.slot(side.used) })
        };
        let grid = data.list(sides.iter().rev(), side);
        self.operands.grids.push(grid);
        self.operands.grids.len() as u32 - 1
    }

    fn runs<'r>(&mut self, runs: impl Iterator<Item = &'r Run>, data: &mut DataSection) -> CValue {
        let mut tasks = 0;
        data.list(runs, |data, run| {
            tasks += run.count;
            record!(tables::Run {
                first: tasks - run.count,
                end: tasks,
                cold_calls: self.calls(&run.cold_calls, data),
                calls: self.calls(&run.calls, data),
            })
        })
    }

    fn calls(&mut self, calls: &[Call], data: &mut DataSection) -> CValue {
        let buffers: Vec<_> = calls.iter().map(|call| self.call_buffers(call)).collect();
        let bytes = |position: usize| size_of::<tables::Call>() + buffers[position].len() * size_of::<tables::Buffer>();
        let idle_words = idle_words(calls, |position| bytes(position) / size_of::<u64>());
        let encode = |((call, buffers), idle_words)| self.call(call, buffers, idle_words);
        data.bytes(calls.iter().zip(buffers).zip(idle_words).map(encode).collect())
    }

    /// All that a kernel is passed: its buffers, its arguments and its counts.
    fn call_buffers(&mut self, call: &Call) -> Vec<CValue> {
        let kernel = &self.variant.program.kernels[call.kernel];
        let encode = |own: &Buffer| self.buffer(own.place, self.function.tensors[own.tensor].place, own.advance);
        let mut buffers: Vec<_> = call.buffers.iter().map(encode).collect();
        buffers.extend(call.arguments.iter().map(|&Argument { size, offset, advance }| {
            let (region, offset) = match size.varies() {
                true => (self.first_slot_region + self.formulas.slot(size) as usize, offset),
                false => (region::NUMBERS, size.most() + offset),
            };
            record!(tables::Buffer { region: region, offset: offset, advance: advance })
        }));
        let Callee { counts, .. } = &self.variant.callees[call.kernel];
        let fits = buffers.len() == (kernel.buffers + kernel.arguments) as usize
            && buffers.len() + counts.len() <= tables::MAX_BUFFERS;
        assert!(fits, "{} is called with {} buffers and arguments", kernel.name, buffers.len());
        let count = |&count: &i64| record!(tables::Buffer { region: region::NUMBERS, offset: count, advance: 0_i64 });
        buffers.extend(counts.iter().map(count));
        buffers
    }

    fn call(&self, call: &Call, buffers: Vec<CValue>, idle_words: u16) -> CValue {
        let Callee { name, .. } = &self.variant.callees[call.kernel];
        let start = record!(tables::Call {
            kernel: CValue::distance_to(format!("{}{name}", self.variant.symbol_prefix)),
            buffers: buffers.len() as u8,
            length: call.length.map_or(u8::MAX, |argument| (call.buffers.len() + argument) as u8),
            idle_words: idle_words,
        });
        [start].into_iter().chain(buffers).collect()
    }

    /// `place` points at the tensor that starts at `tensor`, though it may lie outside it.
    fn buffer(&self, place: Place, tensor: Place, advance: i64) -> CValue {
        let region = match place.region {
            Region::Scratch => region::SCRATCH,
            Region::Workspace => region::WORKSPACE,
            Region::Weights => region::WEIGHTS,
            Region::Variables => region::VARIABLES,
            Region::Input(index) => region::PORTS + index as usize,
            Region::Output(index) => region::PORTS + self.function.signature.inputs.len() + index as usize,
        };
        let moved = if place.region == Region::Weights { self.moves.distance(tensor.offset) } else { 0 };
        record!(tables::Buffer { region: region, offset: place.offset + moved, advance: advance })
    }
}

/// For each call, the words of those right after it that have no work if it has none. `words` takes a call's position.
/// A short call ends before most slices of a task, and reading their tables would take longer than its work.
fn idle_words(calls: &[Call], words: impl Fn(usize) -> usize) -> Vec<u16> {
    // With each count, the first call after those.
    let mut idle = vec![(0_u16, 0); calls.len()];
    for (position, call) in calls.iter().enumerate().rev() {
        let (mut count, mut next) = (0, position + 1);
        while calls.get(next).is_some_and(|later| call.outlasts(later))
            && let Ok(more) = u16::try_from(usize::from(count) + words(next) + usize::from(idle[next].0))
        {
            (count, next) = (more, idle[next].1);
        }
        idle[position] = (count, next);
    }
    idle.into_iter().map(|(count, _)| count).collect()
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;
    use tosa_aot_ir::Size;
    use tosa_aot_ir_cpu::program::KernelId;

    use super::*;

    /// With a length of `size + offset + t * advance`.
    fn call(length: Option<(i64, i64, i64)>) -> Call {
        let argument = |(size, offset, advance)| Argument { size: Size::from(size), offset, advance };
        let arguments = length.into_iter().map(argument).collect();
        Call { kernel: KernelId::new(0), buffers: Vec::new(), arguments, length: length.map(|_| 0) }
    }

    #[test]
    fn an_empty_slice_takes_the_later_ones_along_and_nothing_else() {
        let slices = [0, 0, -64, -64, -128].map(|offset| call(Some((512, offset, 0))));
        for other in [None, Some((512, 64, 0)), Some((512, -128, 1)), Some((256, -128, 0))] {
            let calls = [&slices[..], &[call(other)]].concat();
            assert_eq!(idle_words(&calls, |_| 10), [40, 30, 20, 10, 0, 0]);
        }
    }

    #[test]
    fn a_count_that_would_overflow_ends_at_a_whole_call() {
        let calls = vec![call(Some((512, 0, 0))); 5];
        assert_eq!(idle_words(&calls, |_| 30_000), [30_000, 0, 60_000, 30_000, 0]);
    }
}
