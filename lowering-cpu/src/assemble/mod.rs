//! Turns groups of tasks into the tables of a program: kernels, their calls, and a place for every value.

mod arena;
mod footprints;
mod kernels;
mod lifetimes;
mod tensors;

use std::ops::Range;

use bytes::Bytes;
use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tosa_aot_ir::graph::{Variable, VariableId};
use tosa_aot_ir::linalg::{Storage, ValueId};
use tosa_aot_ir_cpu::program::{ALIGNMENT, Buffer, Call, Compute, Function, Image, Place, Program, Region, Run, Step};
use tosa_aot_machine::Target;

use self::kernels::Kernels;
use self::lifetimes::{Arena, steps_of};
use self::tensors::Tensors;
use crate::nest::Nest;
use crate::schedule::{Control, Scheduled, Stage, ceil_div};
use crate::tiling::{Group, Piece, Task};

pub struct Assembler {
    program: Program,
    target: Target,
    kernels: Kernels,
    variables: PrimaryMap<VariableId, i64>,
    /// The offsets of the weights, by the address and length of their data, which the image keeps alive.
    weights: FxHashMap<(usize, usize), i64>,
}

impl Assembler {
    pub fn new(variables: &PrimaryMap<VariableId, Variable>, target: &Target) -> Self {
        let mut program = Program::default();
        let place = |variable: &Variable| {
            let initial = variable.initial.as_ref().filter(|tensor| tensor.data.iter().any(|&byte| byte != 0));
            let data = initial.map(|tensor| match tensor.as_splat() {
                Some(_) => tensor.data.repeat(tensor.ty.elements() as usize).into(),
                None => tensor.data.clone(),
            });
            append(&mut program.variables, data, variable.ty.bytes())
        };
        let variables = variables.values().map(place).collect();
        Self { program, target: *target, kernels: Kernels::default(), variables, weights: FxHashMap::default() }
    }

    pub fn add(&mut self, function: &Scheduled, groups: &[Group]) {
        let workspace = Arena::workspace(function, groups);
        let mut tensors = Tensors::default();
        let steps = Steps { assembler: self, function, groups, workspace: &workspace, tensors: &mut tensors }
            .block(&function.body);
        self.program.workspace_bytes = self.program.workspace_bytes.max(workspace.bytes);
        let allocations = workspace.allocations.into_values().collect();
        self.program.functions.push(Function {
            signature: function.signature.clone(),
            steps,
            tensors: tensors.finish(),
            allocations,
        });
    }

    pub fn finish(self) -> Program {
        let footprints = self.kernels.footprints();
        let (kernels, messages) = self.kernels.emit();
        Program { kernels, footprints, messages, ..self.program }
    }
}

fn append(image: &mut Image, data: Option<Bytes>, bytes: usize) -> i64 {
    let offset = image.bytes;
    image.pieces.extend(data.map(|data| (offset, data)));
    image.bytes = (offset + bytes as u64).next_multiple_of(ALIGNMENT);
    offset as i64
}

struct Steps<'a> {
    assembler: &'a mut Assembler,
    function: &'a Scheduled,
    groups: &'a [Group],
    workspace: &'a Arena,
    tensors: &'a mut Tensors,
}

impl Steps<'_> {
    fn block(&mut self, block: &[Control]) -> Vec<Step> {
        let mut steps = Vec::new();
        for control in block {
            match control {
                Control::Straight(stages) => {
                    let groups = &self.groups[steps_of(self.groups, stages)];
                    steps.extend(groups.iter().map(|group| Step::Compute(self.compute(group))));
                }
                Control::If { condition, then_block, else_block } => steps.push(Step::If {
                    condition: self.place(*condition),
                    then_steps: self.block(then_block),
                    else_steps: self.block(else_block),
                }),
                Control::While { head, condition, body } => steps.push(Step::While {
                    head: self.block(head),
                    condition: self.place(*condition),
                    body: self.block(body),
                }),
            }
        }
        steps
    }

    fn compute(&mut self, group: &Group) -> Compute {
        let scratch = Arena::scratch(self.function, group);
        self.assembler.program.scratch_bytes = self.assembler.program.scratch_bytes.max(scratch.bytes);
        self.assembler.kernels.start_step();
        self.tensors.add_windows(group, &scratch);
        let mut runs: Vec<Run> = Vec::new();
        for (number, (task, warm)) in group.tasks.iter().zip(&group.warm_tasks).enumerate() {
            let mut next = Run { count: 1, cold_calls: Vec::new(), calls: Vec::new() };
            if let Some(warm) = warm {
                let slide = |carried| self.slide(carried, [&group.tasks[number - 1], task], &scratch);
                next.calls = warm.carried.iter().filter_map(slide).collect();
                if group.parallel {
                    next.cold_calls = self.calls(&task.pieces, task, &scratch);
                }
            }
            next.calls.extend(self.calls(&warm.as_ref().unwrap_or(task).pieces, task, &scratch));
            if !runs.last_mut().is_some_and(|run| extend(run, &next)) {
                runs.push(next);
            }
        }
        let stages = &self.function.stages[group.stages.clone()];
        Compute {
            runs,
            parallel: group.parallel,
            name: stages.iter().map(|stage| stage.name()).join("+"),
            origins: stages.iter().flat_map(|stage| stage.origins.iter().copied()).sorted().dedup().collect(),
            flops: stages.iter().map(|stage| stage.flops).sum(),
        }
    }

    /// Moves bytes from where they lie in one task's window to where they belong in the next one's.
    fn slide(&mut self, (value, bytes): &(ValueId, Range<i64>), tasks: [&Task; 2], scratch: &Arena) -> Option<Call> {
        let line = ALIGNMENT as i64;
        let (start, end) = (bytes.start / line * line, ceil_div(bytes.end, line) * line);
        let [from, to] = tasks.map(|task| {
            let offset = scratch.offset(*value) + start - task.window(*value).expect("a window").start;
            Buffer { place: Place { region: Region::Scratch, offset }, advance: 0, tensor: self.tensors.window(*value) }
        });
        (from != to && start < end).then(|| {
            let stage = Stage::plain(Nest::copy(end - start), Vec::new(), &self.assembler.target);
            Call { kernel: self.assembler.kernels.add(&stage, stage.nest.clone()), buffers: vec![from, to] }
        })
    }

    /// The calls for `pieces`, in the windows of `task`.
    fn calls(&mut self, pieces: &[Piece], task: &Task, scratch: &Arena) -> Vec<Call> {
        let call = |piece: &Piece| {
            let stage = piece.stage(self.function);
            let (nest, buffers) = stage.nest.localize(&piece.tile);
            let buffer = |(value, offset): (ValueId, i64)| {
                let (start, tensor) = match task.window(value) {
                    Some(window) => (
                        Place { region: Region::Scratch, offset: scratch.offset(value) - window.start },
                        self.tensors.window(value),
                    ),
                    None => {
                        let place = self.place(value);
                        (place, self.tensors.whole(value, place, self.function, self.workspace))
                    }
                };
                Buffer { place: Place { offset: start.offset + offset, ..start }, advance: 0, tensor }
            };
            Call { buffers: buffers.into_iter().map(buffer).collect(), kernel: self.assembler.kernels.add(stage, nest) }
        };
        pieces.iter().rev().map(call).collect()
    }

    fn place(&mut self, value: ValueId) -> Place {
        let (region, offset) = match &self.function.values[value].storage {
            &Storage::Input(port) => (Region::Input(port as u32), 0),
            &Storage::Output(port) => (Region::Output(port as u32), 0),
            &Storage::Variable(variable) => (Region::Variables, self.assembler.variables[variable]),
            Storage::Temporary | Storage::Cell => (Region::Workspace, self.workspace.offset(value)),
            Storage::Constant(tensor) => {
                let Assembler { program, weights, .. } = self.assembler;
                let offset = weights.entry((tensor.data.as_ptr().addr(), tensor.data.len()));
                (
                    Region::Weights,
                    *offset
                        .or_insert_with(|| append(&mut program.weights, Some(tensor.data.clone()), tensor.data.len())),
                )
            }
        };
        Place { region, offset }
    }
}

/// Makes `next` the next task of a run, if it makes the run's calls with every buffer moved on as before.
fn extend(run: &mut Run, next: &Run) -> bool {
    let count = i64::from(run.count);
    let continues = |(own, next): (&Buffer, &Buffer)| {
        own.tensor == next.tensor && (count == 1 || next.place.offset == own.place.offset + count * own.advance)
    };
    let repeats =
        |(own, next): (&Call, &Call)| own.kernel == next.kernel && own.buffers.iter().zip(&next.buffers).all(continues);
    let all_repeat = |own: &[Call], next: &[Call]| own.len() == next.len() && own.iter().zip(next).all(repeats);
    if !all_repeat(&run.calls, &next.calls) || !all_repeat(&run.cold_calls, &next.cold_calls) {
        return false;
    }
    let calls = run.calls.iter_mut().chain(&mut run.cold_calls).zip(next.calls.iter().chain(&next.cold_calls));
    for (own, next) in calls.flat_map(|(own, next)| own.buffers.iter_mut().zip(&next.buffers)) {
        own.advance = (next.place.offset - own.place.offset) / count;
    }
    run.count += 1;
    true
}
