//! Makes a dispatch of each operation, and steps for the host of the control flow around them.
//!
//! ```text
//! A; if c { B } else { C }       0: run A, fetch c    1: if 0, go to 4    2: run B    3: go to 5    4: run C
//! while { H } c { B }            0: run H, fetch c    1: if 0, go to 4    2: run B    3: go to 0
//! ```

use itertools::Itertools;
use tosa_aot_ir::linalg::{self, Block, Effects, Item, Module, Op, ValueId, Values};
use tosa_aot_ir_gpu::{Dispatch, Function, Hazards, Program, Run, Step, Use};
use tosa_aot_lowering::memory::Images;
use tosa_aot_lowering::remarks::Remarks;

use crate::kernels::Kernels;
use crate::memory::Places;
use crate::nest::Nest;

pub fn assemble(module: &Module, remarks: &mut Remarks) -> Program {
    let (mut program, mut images, mut kernels) =
        (Program::default(), Images::new(&module.variables), Kernels::default());
    for function @ linalg::Function { signature, values, body } in &module.functions {
        let places = Places::new(function, remarks);
        let mut assembler = Assembler {
            values,
            places: &places,
            is_elided: places.is_elided.iter(),
            images: &mut images,
            kernels: &mut kernels,
            steps: Vec::new(),
            run: Run::default(),
            hazards: Hazards::default(),
        };
        assembler.block(body);
        assembler.end_run();
        let (steps, allocations) = (assembler.steps, places.allocations());
        program.workspace_bytes = program.workspace_bytes.max(places.workspace.bytes);
        program.port_bytes = program.port_bytes.max(places.port_bytes);
        program.functions.push(Function {
            signature: signature.clone(),
            port_offsets: places.port_offsets,
            steps,
            allocations,
        });
    }
    let (variants, messages) = kernels.emit();
    Program { variants, messages, weights: images.weights, variables: images.variables, ..program }
}

struct Assembler<'a> {
    values: &'a Values,
    places: &'a Places<'a>,
    /// For the operations still to come.
    is_elided: std::slice::Iter<'a, bool>,
    images: &'a mut Images,
    kernels: &'a mut Kernels,
    steps: Vec<Step>,
    /// The one that is being added to.
    run: Run,
    hazards: Hazards,
}

impl Assembler<'_> {
    fn block(&mut self, block: &Block) {
        for item in block {
            match item {
                Item::Op(_) if self.is_elided.next() == Some(&true) => {}
                Item::Op(op) => self.dispatch(op),
                Item::If { condition, then_block, else_block } => {
                    let to_else = self.jump(Some(*condition), 0);
                    self.block(then_block);
                    let to_end = self.jump(None, 0);
                    self.land(to_else);
                    self.block(else_block);
                    self.land(to_end);
                }
                Item::While { head, condition, body } => {
                    let start = self.end_run();
                    self.block(head);
                    let to_end = self.jump(Some(*condition), 0);
                    self.block(body);
                    self.jump(None, start);
                    self.land(to_end);
                }
                Item::Sizes(checkpoint) => {
                    self.fetch(item.condition());
                    let (measured, conditions) =
                        (checkpoint.measured.map(|(size, _)| size), checkpoint.conditions.clone());
                    self.steps.push(Step::Sizes { measured, conditions });
                }
            }
        }
    }

    fn dispatch(&mut self, op: &Op) {
        let (nest, values) = Nest::new(op, self.values);
        let buffers = values.iter().map(|&value| self.places.span(value, self.images)).collect_vec();
        let uses = values.iter().map(|value| if op.writes().contains(value) { Use::Write } else { Use::Read });
        let barrier = self.hazards.add(buffers.iter().zip(uses));
        let flops = nest.product().map_or(0, |_| op.dims.points().saturating_mul(2) as u64);
        let (sizes, origins) = (nest.sizes(), op.origins.clone());
        self.run.dispatches.push(Dispatch {
            barrier,
            buffers,
            sizes,
            launches: self.kernels.launches(nest),
            origins,
            flops,
        });
    }

    /// Returns the number of the next step.
    fn end_run(&mut self) -> usize {
        let run = std::mem::take(&mut self.run);
        self.steps.extend((!run.dispatches.is_empty() || run.fetch.is_some()).then_some(Step::Run(run)));
        self.hazards = Hazards::default();
        self.steps.len()
    }

    /// Ends the run, with a value for the host if there is one. Returns the number of the next step.
    fn fetch(&mut self, value: Option<ValueId>) -> usize {
        self.run.fetch = value.map(|value| self.places.span(value, self.images));
        self.end_run()
    }

    /// Returns the jump's own number.
    fn jump(&mut self, unless: Option<ValueId>, target: usize) -> usize {
        let own = self.fetch(unless);
        self.steps.push(Step::Jump { target, conditional: unless.is_some() });
        own
    }

    /// Makes an earlier jump lead to whatever comes next.
    fn land(&mut self, jump: usize) {
        let next = self.end_run();
        let Step::Jump { target, .. } = &mut self.steps[jump] else { unreachable!("a jump") };
        *target = next;
    }
}
