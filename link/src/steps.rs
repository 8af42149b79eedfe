//! Flattens a function's steps into the list that the runtime walks. Control flow becomes jumps:
//!
//! ```text
//! if c { A } else { B }        0: if !c goto 3     1: A     2: goto 4     3: B
//! while { H } c { B }          0: H     1: if !c goto 4     2: B     3: goto 0
//! ```

use tosa_aot_ir_cpu::program::{self, Call, Compute, Function, Place, Region, Run, Step};
use tosa_aot_runtime_cpu::tables::{self, StepKind, region};

use crate::data::{CValue, DataSection, Pointee, record};
use crate::model::Variant;

const _: () = assert!(program::MAX_BUFFERS <= tables::MAX_BUFFERS);

enum FlatStep<'a> {
    Compute(&'a Compute),
    Jump { if_zero: Option<Place>, target: usize },
}

pub fn encode(function: &Function, variant: &Variant, data: &mut DataSection) -> CValue {
    let mut flat = Vec::new();
    flatten(&function.steps, &mut flat);
    let encoder = StepEncoder { variant, inputs: function.signature.inputs.len() };
    let mut computes = 0;
    data.list(flat, |data, step| match step {
        FlatStep::Compute(compute) => {
            computes += 1;
            encoder.compute(compute, computes - 1, data)
        }
        FlatStep::Jump { if_zero, target } => record!(tables::Step {
            kind: if if_zero.is_some() { StepKind::JumpIfZero } else { StepKind::Jump } as u32,
            tasks: 0u32,
            index: target,
            runs: no_items(),
            calls: no_items(),
            condition: if_zero.map_or(CValue::zeroed::<tables::Buffer>(), |place| encoder.buffer(place, 0)),
        }),
    })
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
            Step::If { condition, then_steps, else_steps } => {
                skip(Some(*condition), then_steps, 1, flat);
                skip(None, else_steps, 0, flat);
            }
            Step::While { head, condition, body } => {
                let start = flat.len();
                flatten(head, flat);
                skip(Some(*condition), body, 1, flat);
                flat.push(FlatStep::Jump { if_zero: None, target: start });
            }
        }
    }
}

fn no_items() -> CValue {
    CValue::list(Pointee::Data(0), 0)
}

struct StepEncoder<'a> {
    variant: &'a Variant,
    inputs: usize,
}

impl StepEncoder<'_> {
    /// `index` is the step's place in [`Function::computes`], and so in a profile.
    fn compute(&self, compute: &Compute, index: usize, data: &mut DataSection) -> CValue {
        assert!(compute.tasks() < 1 << 31, "the step `{}` has more tasks than the runtime counts", compute.name());
        let runs = compute.runs.iter().filter(|run| run.count > 0);
        let (kind, runs, calls) = match runs.clone().next() {
            Some(run) if compute.tasks() == 1 => (StepKind::Single, no_items(), self.calls(&run.calls, data)),
            _ if compute.is_shared() => (StepKind::Parallel, self.runs(runs, data), no_items()),
            _ => (StepKind::Serial, self.runs(runs, data), no_items()),
        };
        record!(tables::Step {
            kind: kind as u32,
            tasks: compute.tasks() as u32,
            index: index,
            runs: runs,
            calls: calls,
            condition: CValue::zeroed::<tables::Buffer>(),
        })
    }

    fn runs<'r>(&self, runs: impl Iterator<Item = &'r Run>, data: &mut DataSection) -> CValue {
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

    fn calls(&self, calls: &[Call], data: &mut DataSection) -> CValue {
        data.list(calls, |data, call| self.call(call, data))
    }

    fn call(&self, call: &Call, data: &mut DataSection) -> CValue {
        let kernel = &self.variant.program.kernels[call.kernel];
        let fits = call.buffers.len() == kernel.buffers as usize && call.buffers.len() <= tables::MAX_BUFFERS;
        assert!(fits, "{} is called with {} buffers", kernel.name, call.buffers.len());
        record!(tables::Call {
            kernel: Pointee::Function(format!("{}{}", self.variant.symbol_prefix, kernel.name)),
            buffers: data.list(&call.buffers, |_, buffer| self.buffer(buffer.place, buffer.advance)),
        })
    }

    fn buffer(&self, place: Place, advance: i64) -> CValue {
        let region = match place.region {
            Region::Scratch => region::SCRATCH,
            Region::Workspace => region::WORKSPACE,
            Region::Weights => region::WEIGHTS,
            Region::Variables => region::VARIABLES,
            Region::Input(index) => region::PORTS + index as usize,
            Region::Output(index) => region::PORTS + self.inputs + index as usize,
        };
        record!(tables::Buffer { region: region, offset: place.offset, advance: advance })
    }
}
