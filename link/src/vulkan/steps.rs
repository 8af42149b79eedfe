//! The steps of every function, with the runs and dispatches that they name, and the formulas for their sizes.

use tosa_aot_ir::Port;
use tosa_aot_ir_gpu::{self as gpu, Dispatch, Launch, Program, Region, Span, Step};
use tosa_aot_runtime_vulkan::tables::{self, StepKind};

use super::buffers::{Address, Buffers};
use crate::data::{CValue, DataSection, record};
use crate::sizes::{self, Formulas, Messages};

pub struct Commands<'a> {
    pub functions: Vec<Function<'a>>,
    pub shapes: Vec<CValue>,
    pub formulas: Vec<CValue>,
    pub messages: Messages,
    pub slots: usize,
    pub runs: Vec<Run<'a>>,
    pub dispatches: Vec<CValue>,
    /// For each variant.
    pub launches: Vec<Vec<CValue>>,
    pub rows: Vec<Address>,
}

pub struct Function<'a> {
    steps: Vec<(StepKind, usize)>,
    port_offsets: &'a [i64],
    first_dispatch: usize,
}

pub struct Run<'a> {
    dispatches: std::ops::Range<usize>,
    fetch: Option<&'a Span>,
}

impl<'a> Commands<'a> {
    pub fn new(program: &'a Program, data: &mut DataSection) -> Self {
        let mut commands = Self {
            functions: Vec::new(),
            shapes: Vec::new(),
            formulas: Vec::new(),
            messages: Messages(Vec::new()),
            slots: 0,
            runs: Vec::new(),
            dispatches: Vec::new(),
            launches: program.variants.iter().map(|_| Vec::new()).collect(),
            rows: Vec::new(),
        };
        let (mut messages, varies) = (Messages(program.messages.clone()), program.functions.iter().any(varies));
        for function in &program.functions {
            // A model whose sizes are fixed compares shapes with its descriptor, and needs no formulas.
            let mut unused = Messages(Vec::new());
            let mut formulas = Formulas::new(
                &function.signature,
                commands.slots as u32,
                if varies { &mut messages } else { &mut unused },
            );
            commands.add_function(function, &mut formulas, data);
            if varies {
                commands.shapes.push(formulas.encode(data));
                commands.slots = formulas.end() as usize;
            }
        }
        Self { messages, ..commands }
    }

    fn add_function(&mut self, function: &'a gpu::Function, formulas: &mut Formulas, data: &mut DataSection) {
        let (first_dispatch, first_formula) = (self.dispatches.len(), self.formulas.len());
        let (mut steps, mut starts, mut evaluations) = (Vec::new(), Vec::new(), Vec::new());
        for (number, step) in function.steps.iter().enumerate() {
            starts.push(steps.len());
            match step {
                Step::Run(run) => {
                    let first = self.dispatches.len();
                    run.dispatches.iter().for_each(|dispatch| self.add_dispatch(dispatch, formulas));
                    steps.push((StepKind::Run, self.runs.len()));
                    self.runs.push(Run { dispatches: first..self.dispatches.len(), fetch: run.fetch.as_ref() });
                }
                &Step::Jump { target, conditional } => {
                    steps.push((if conditional { StepKind::JumpIfZero } else { StepKind::Jump }, target))
                }
                Step::Sizes { measured: None, conditions } if number == 0 && !is_jumped_to(function, 0) => {
                    formulas.check_shapes(conditions)
                }
                Step::Sizes { measured, conditions } => {
                    steps.extend(measured.map(|symbol| (StepKind::Measure, formulas.slot(symbol) as usize)));
                    steps.push((StepKind::Evaluate, first_formula + evaluations.len()));
                    evaluations.push((measured.map(|symbol| symbol.symbols()[0].number), formulas.checks(conditions)));
                }
            }
        }
        starts.push(steps.len());
        for (_, target) in steps.iter_mut().filter(|(kind, _)| matches!(kind, StepKind::Jump | StepKind::JumpIfZero)) {
            *target = starts[*target];
        }
        let outputs = std::mem::take(&mut formulas.after_call);
        if !outputs.is_empty() {
            steps.push((StepKind::Evaluate, first_formula + evaluations.len()));
            evaluations.push((None, outputs));
        }
        // Only now is it known which sizes the steps after each measure need.
        for (moment, rest) in evaluations {
            let derived = moment.map_or(&[][..], |_| formulas.at(moment));
            self.formulas.push(sizes::encode(derived.iter().chain(&rest), data));
        }
        self.functions.push(Function { steps, port_offsets: &function.port_offsets, first_dispatch });
    }

    fn add_dispatch(&mut self, dispatch: &Dispatch, formulas: &mut Formulas) {
        self.dispatches
            .push(record!(tables::Dispatch { row: self.rows.len() as u32, waits: u32::from(dispatch.barrier) }));
        self.rows.push(Address::Status);
        self.rows.extend(dispatch.buffers.iter().map(|span| Address::Within(span.region, span.bytes.start)));
        self.rows.extend(dispatch.sizes.iter().map(|&size| Address::Size(formulas.slot(size))));
        for (launches, &Launch { kernel, groups }) in self.launches.iter_mut().zip(&dispatch.launches) {
            let (count, varies) =
                groups.as_fixed().map_or_else(|| (formulas.slot(groups), 1u32), |count| (count as u32, 0));
            launches.push(record!(tables::Launch { kernel: kernel.as_u32(), groups: count, varies: varies }));
        }
    }
}

fn varies(gpu::Function { signature, steps, .. }: &gpu::Function) -> bool {
    signature.inputs.iter().chain(&signature.outputs).any(Port::varies)
        || steps.iter().any(|step| matches!(step, Step::Sizes { .. }))
}

fn is_jumped_to(function: &gpu::Function, number: usize) -> bool {
    function.steps.iter().any(|step| matches!(*step, Step::Jump { target, .. } if target == number))
}

impl Function<'_> {
    pub fn encode(self, buffers: &Buffers, data: &mut DataSection) -> CValue {
        record!(tables::Function {
            steps: data.list(self.steps, |_, (kind, operand)| record!(tables::Step {
                kind: kind as u32,
                operand: operand as u32
            })),
            port_offsets: data.list(self.port_offsets, |_, &offset| buffers.port_offset(offset).into()),
            first_dispatch: self.first_dispatch,
        })
    }
}

impl Run<'_> {
    pub fn encode(self, buffers: &Buffers) -> CValue {
        let Span { region, bytes } = self.fetch.unwrap_or(&Span { region: Region::Ports, bytes: 0..0 });
        record!(tables::Run {
            first_dispatch: self.dispatches.start,
            end_dispatch: self.dispatches.end,
            fetched_bytes: bytes.end - bytes.start,
            fetched: buffers.place(Address::Within(*region, bytes.start)),
        })
    }
}
