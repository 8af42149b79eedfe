//! Turns groups of tasks into the tables of a program: a step for each group, and a call for each piece of a task.
//!
//! ```text
//! task 0: k0(x+0,    y+0)
//! task 1: k0(x+4096, y+1024)      becomes      3 tasks: k0(x+4096t, y+1024t)
//! task 2: k0(x+8192, y+2048)
//! ```
//!
//! Pieces that differ only in where they lie share a kernel. docs/assembly.md has a picture.

mod footprints;
mod kernels;
mod pieces;
mod runs;
mod tensors;
mod traffic;

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use itertools::Itertools;
use rayon::prelude::*;
use tosa_aot_ir::ceil_div;
use tosa_aot_ir::graph::{Variable, VariableId};
use tosa_aot_ir::linalg::{Block, Item, ValueId};
use tosa_aot_ir_cpu::program::{ALIGNMENT, Argument, Call, Compute, Function, Program, Run, Step};
use tosa_aot_lowering::memory::Images;
use tosa_aot_machine::Target;

use self::kernels::Kernels;
use self::pieces::LocalizedPieces;
use self::tensors::Tensors;
use self::traffic::Meter;
use crate::level::Functions;
use crate::memory::Planned;
use crate::nest;
use crate::tiling::{GroupId, Piece, THREAD_COUNTS, Task};

pub fn assemble(
    functions: Functions<Planned>,
    variables: &PrimaryMap<VariableId, Variable>,
    target: &Target,
) -> Program {
    let (mut program, mut images, mut kernels) = (Program::default(), Images::new(variables), Kernels::default());
    for planned in &functions.0 {
        let tensors = Tensors::new(planned, &mut images);
        let groups = planned.tiled.groups.values().as_slice().par_iter();
        let localized: Vec<_> = groups.map(|group| LocalizedPieces::of(group, &planned.tiled.function)).collect();
        let mut assembler = Assembler {
            planned,
            target,
            kernels: &mut kernels,
            tensors,
            meter: Meter::new(&planned.tiled.function),
            localized: localized.into(),
        };
        let function = Function {
            signature: planned.tiled.function.signature.clone(),
            steps: assembler.block(&planned.tiled.body),
            tensors: assembler.tensors.finish(),
            allocations: planned.workspace.allocations.values().copied().collect(),
            least_threads: planned.tiled.least_threads,
            for_more_threads: Vec::new(),
        };
        match program.functions.last_mut() {
            Some(first) if function.least_threads > 1 => first.for_more_threads.push(function),
            _ => program.functions.push(function),
        }
        program.workspace_bytes = program.workspace_bytes.max(planned.workspace.bytes);
        program.scratch_bytes = planned.scratch.values().map(|arena| arena.bytes).fold(program.scratch_bytes, u64::max);
    }
    let footprints = kernels.footprints();
    let (kernels, messages) = kernels.emit();
    Program { kernels, footprints, messages, weights: images.weights, variables: images.variables, ..program }
}

struct Assembler<'a> {
    planned: &'a Planned,
    target: &'a Target,
    kernels: &'a mut Kernels,
    tensors: Tensors<'a>,
    meter: Meter<'a>,
    localized: PrimaryMap<GroupId, LocalizedPieces>,
}

impl Assembler<'_> {
    fn block(&mut self, block: &Block<GroupId>) -> Vec<Step> {
        let step = |item: &Item<GroupId>| match *item {
            Item::Op(id) if self.planned.tiled.groups[id].is_elided => None,
            Item::Op(id) => Some(Step::Compute(self.compute(id))),
            Item::If { condition, ref then_block, ref else_block } => Some(Step::If {
                condition: self.tensors.place(condition),
                then_steps: self.block(then_block),
                else_steps: self.block(else_block),
            }),
            Item::While { ref head, condition, ref body } => Some(Step::While {
                head: self.block(head),
                condition: self.tensors.place(condition),
                body: self.block(body),
                fused: None,
            }),
            Item::Sizes(ref checkpoint) => Some(Step::Sizes {
                measured: checkpoint.measured.map(|(symbol, value)| (symbol, self.tensors.place(value))),
                conditions: checkpoint.conditions.clone(),
            }),
        };
        block.iter().filter_map(step).collect()
    }

    fn compute(&mut self, id: GroupId) -> Compute {
        let (function, group) = (&self.planned.tiled.function, &self.planned.tiled.groups[id]);
        let mut localized = std::mem::take(&mut self.localized[id]);
        self.tensors.start_step(id);
        let (mut runs, grid) = (Vec::new(), group.grid(function));
        for (number, (cold, warm)) in group.all_tasks().enumerate() {
            let cold = &*cold;
            let mut task = Run { count: 1, cold_calls: Vec::new(), calls: Vec::new() };
            if let Some(warm) = warm {
                let slide = |carried| self.slide(carried, &group.tasks[number - 1], cold);
                task.calls = warm.carried.iter().filter_map(slide).collect();
                // One thread alone never starts in the middle, unless tasks are left out.
                if group.is_parallel() || !grid.is_empty() {
                    task.cold_calls = self.calls(&cold.pieces, cold, &mut localized);
                }
            }
            task.calls.extend(self.calls(&warm.unwrap_or(cold).pieces, cold, &mut localized));
            runs::append(&mut runs, task);
        }
        let stages = group.stages().map(|stage| &function.stages[stage]);
        Compute {
            runs,
            grid,
            most_threads: group.score.most_threads,
            stages: stages.clone().map(|stage| stage.kind()).collect(),
            origins: stages.clone().flat_map(|stage| stage.origins.iter().copied()).sorted().dedup().collect(),
            flops: stages.map(|stage| stage.flops).sum(),
            executed_flops: group.executed_flops(function),
            traffic: self.meter.measure(group),
            estimated_cycles: THREAD_COUNTS.into_iter().map(|threads| threads as u32).zip(group.score.cycles).collect(),
            choice: group.key,
        }
    }

    /// Moves bytes from where they lie in one task's window to where they belong in the next one's.
    fn slide(&mut self, (value, bytes): &(ValueId, Range<i64>), before: &Task, task: &Task) -> Option<Call> {
        let line = ALIGNMENT as i64;
        let (start, end) = (bytes.start / line * line, ceil_div(bytes.end, line) * line);
        let [from, to] = [before, task].map(|task| self.tensors.buffer(*value, start, task.window(*value)));
        (from != to && start < end).then(|| Call {
            kernel: self.kernels.add_copy(end - start, self.target),
            buffers: vec![from, to],
            arguments: Vec::new(),
            length: None,
        })
    }

    /// The calls for `pieces`, in the windows of `task`.
    fn calls(&mut self, pieces: &[Piece], task: &Task, localized: &mut LocalizedPieces) -> Vec<Call> {
        let call = |piece: &Piece| {
            let stage = piece.stage(&self.planned.tiled.function);
            let (kernel, starts) = localized.kernel(piece, stage, self.kernels);
            let buffer =
                |&(value, start): &(ValueId, i64)| self.tensors.buffer(value, start, piece.window(value, task));
            let argument =
                |own: &nest::Argument| Argument { size: own.size, offset: own.offset(&piece.tile), advance: 0 };
            let arguments = self.kernels.arguments(kernel);
            let length = stage.nest.cut_length(&piece.tile);
            Call {
                kernel,
                buffers: starts.values().map(buffer).collect(),
                arguments: arguments.iter().map(argument).collect(),
                length: length.and_then(|length| arguments.iter().position(|own| *own == length)),
            }
        };
        pieces.iter().rev().map(call).collect()
    }
}
