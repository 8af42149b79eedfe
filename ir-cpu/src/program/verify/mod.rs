//! Proves that a program's calls are safe, from the [`Footprint`]s that its kernels declare.
//!
//! - `bounds`: each call has its kernel's number of buffers, stays within their tensors, and writes no input and no
//!   weight. Each tensor and each condition lies within its region.
//! - `races`: outside scratch, no task writes a byte that another task of the step reads or writes, in either form.
//! - `scratch`: a task reads from a window only what it wrote there, or in its warm form what either form of the task
//!   before left, moved by just as much as the window moved. No other window has been written over it since.
//! - `lifetimes`: allocations that are live together do not overlap. One is live at each step that touches it, at each
//!   branch on it, and to the end of any loop that uses it from outside.
//! - Each kernel passes [`Kernel::verify`](crate::loops::Kernel::verify).
//!
//! Footprints are those of the largest sizes. Smaller ones only shorten loops and leave tasks out, so all of this holds
//! for them too. In a grid, any task may be the first that a thread runs.
//!
//! It assumes:
//!
//! - A kernel stays within an input or an output that is smaller than its largest.
//! - A kernel keeps to its footprints, though it may load and discard the bytes between their runs.
//! - A gather or a scatter checks its indices, and the tasks of a scatter keep apart (see [`Reach::Indexed`]).
//! - A call that computes in place loads each element before it stores over it, and nothing needs the operand later.
//! - The last [`MOST_OVERREAD`](super::MOST_OVERREAD) bytes of a dot product's row hold no data. They are checked for
//!   bounds alone, and so are those of a window that is gathered from.
//! - A write to scratch of more than 65,536 runs fills its hull. Listing the runs would cost as much as the data.
//! - The one kernel of a fused loop does what the loop's steps do.
//! - The caller's outputs overlap neither each other nor the inputs.
//!
//! It does not prove that a step reads from the workspace only what an earlier step wrote.

mod bounds;
mod byte_set;
mod lifetimes;
mod races;
mod scratch;

use std::ops::Range;

use rayon::prelude::*;

use super::{Buffer, Call, Compute, Footprint, Function, Place, Program, Reach, Run, Step, Strided, Tensor};

type Check = Result<(), String>;

impl Program {
    /// The message names the first step at fault, counted in written order, and its task and call.
    pub fn verify(&self) -> Result<(), String> {
        if self.footprints.len() != self.kernels.len() {
            return Err(format!("{} kernels have {} lists of footprints", self.kernels.len(), self.footprints.len()));
        }
        check_each(self.kernels.values().as_slice(), |kernel| kernel.verify().map_err(|fault| fault.to_string()))?;
        for function in self.plans() {
            let verifier = Verifier { program: self, function };
            verifier.function().map_err(|fault| format!("in function {:?}, {fault}", function.signature.name))?;
        }
        Ok(())
    }
}

/// In parallel. The fault is the first in order.
fn check_each<T: Sync>(items: &[T], check: impl Fn(&T) -> Check + Sync) -> Check {
    items.par_iter().find_map_first(|item| check(item).err()).map_or(Ok(()), Err)
}

struct Verifier<'a> {
    program: &'a Program,
    function: &'a Function,
}

/// A function's steps and branches, in written order.
#[derive(Default)]
struct Outline<'a> {
    computes: Vec<(&'a Compute, Position)>,
    conditions: Vec<(Place, Position)>,
    /// The steps of each loop.
    loops: Vec<Range<usize>>,
}

#[derive(Clone)]
struct Position {
    /// How many steps are written before.
    step: usize,
    /// The loops around, as positions in [`Outline::loops`].
    loops: Vec<usize>,
}

/// A footprint of a call.
#[derive(Clone, Copy)]
struct Access<'a> {
    call: &'a Call,
    footprint: &'a Footprint,
    buffer: &'a Buffer,
    tensor: &'a Tensor,
}

impl<'a> Verifier<'a> {
    fn function(&self) -> Check {
        let mut outline = Outline::default();
        outline.add(&self.function.steps, &[]);
        self.check_places(&outline)?;
        self.check_allocations()?;
        self.check_condition_lifetimes(&outline)?;
        check_each(&outline.computes, |(compute, position)| {
            let checked = self.compute(compute, position, &outline);
            checked.map_err(|fault| format!("step {} ({}): {fault}", position.step, compute.name()))
        })
    }

    fn compute(&self, compute: &'a Compute, position: &Position, outline: &Outline) -> Check {
        // The other checks rely on the first for what they look up.
        self.check_bounds(compute)?;
        self.check_step_lifetimes(compute, position, outline)?;
        self.check_races(compute)?;
        self.check_scratch(compute)
    }

    fn accesses(&self, call: &'a Call) -> impl Iterator<Item = Access<'a>> + Clone + use<'a> {
        let tensors = &self.function.tensors;
        self.program.footprints[call.kernel].iter().map(move |footprint| {
            let buffer = &call.buffers[footprint.buffer as usize];
            Access { call, footprint, buffer, tensor: &tensors[buffer.tensor] }
        })
    }

    /// As "`copy(input0, output0)` writes output0[16..32]".
    fn describe(&self, access: Access, span: Range<i64>) -> String {
        let verb = if access.footprint.is_write { "writes" } else { "reads" };
        let region = Place { region: access.buffer.place.region, offset: 0 };
        format!("`{}` {verb} {region}[{span:?}]", self.program.call_text(access.call))
    }
}

impl<'a> Outline<'a> {
    fn add(&mut self, steps: &'a [Step], loops: &[usize]) {
        for step in steps {
            let position = Position { step: self.computes.len(), loops: loops.to_vec() };
            match step {
                Step::Compute(compute) => self.computes.push((compute, position)),
                Step::Sizes { measured, .. } => self.conditions.extend(measured.map(|(_, place)| (place, position))),
                Step::If { condition, then_steps, else_steps } => {
                    self.conditions.push((*condition, position));
                    self.add(then_steps, loops);
                    self.add(else_steps, loops);
                }
                Step::While { head, condition, body, .. } => {
                    let own = self.loops.len();
                    let loops = [loops, &[own]].concat();
                    self.loops.push(position.step..position.step);
                    self.add(head, &loops);
                    self.conditions.push((*condition, Position { step: self.computes.len(), loops: loops.clone() }));
                    self.add(body, &loops);
                    self.loops[own].end = self.computes.len();
                }
            }
        }
    }
}

impl Access<'_> {
    /// What task `t` of the run may use, within the region.
    fn bytes(&self, t: u32) -> Strided {
        match &self.footprint.reach {
            Reach::Fixed { bytes, .. } | Reach::Border(bytes) => bytes.shifted(self.pointer(t)),
            Reach::Indexed => Strided::contiguous(self.tensor.span()),
        }
    }

    fn pointer(&self, t: u32) -> i64 {
        self.buffer.place.offset + i64::from(t) * self.buffer.advance
    }
}

/// The runs that have tasks, each with the number of its first.
fn numbered_runs(compute: &Compute) -> impl Iterator<Item = (u32, &Run)> {
    compute.runs.iter().filter(|run| run.count > 0).scan(0, |tasks, run| {
        *tasks += run.count;
        Some((*tasks - run.count, run))
    })
}

fn both_forms(run: &Run) -> impl Iterator<Item = &Call> {
    run.cold_calls.iter().chain(&run.calls)
}

fn contains(outer: &Range<i64>, inner: &Range<i64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

fn overlap(a: &Range<i64>, b: &Range<i64>) -> bool {
    a.start < b.end && b.start < a.end
}
