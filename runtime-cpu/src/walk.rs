//! Runs the steps of a function.

use core::mem::MaybeUninit;

use crate::entry::{Measure, TOSA_AOT_TABLES};
use crate::formulas::{Failure, Slots};
use crate::tables::{Buffer, Calls, MAX_BUFFERS, Side, Step, StepKind, region};
use crate::{HAS_SIZES, HAS_THREADS, arch, os};

/// Where the regions are, for one thread.
#[derive(Clone, Copy)]
pub struct Regions {
    starts: *const *mut u8,
    scratch: *mut u8,
}

impl Regions {
    /// # Safety
    /// Whenever steps are run with the result, `starts` holds each region of their function, as large as the compiler
    /// planned it, and `scratch` is this thread's alone.
    pub unsafe fn new(starts: *const *mut u8, scratch: *mut u8) -> Self {
        Self { starts, scratch }
    }

    pub fn slots(self) -> Slots {
        // SAFETY: the promise made to `new`. The slots are among the regions.
        unsafe { Slots::new(self.starts.add(region::PORTS + TOSA_AOT_TABLES.max_ports).cast_mut().cast()) }
    }

    fn address(self, buffer: &Buffer, position: u32) -> *mut u8 {
        // SAFETY: the promise made to `new`.
        let shared = unsafe { *self.starts.add(buffer.region) };
        let start = if buffer.region == region::SCRATCH { self.scratch } else { shared };
        start.wrapping_offset(buffer.offset.wrapping_add(buffer.advance.wrapping_mul(position as isize)))
    }

    /// Makes the calls of the task at `position` in its run.
    #[inline(always)]
    fn call(self, calls: &Calls, position: u32) -> Result<(), Failure> {
        let mut addresses = [MaybeUninit::uninit(); MAX_BUFFERS];
        let is_empty = |length: &Buffer| HAS_SIZES && self.address(length, position).addr() as isize <= 0;
        for (kernel, buffers) in calls.iter(is_empty) {
            for (address, buffer) in addresses.iter_mut().zip(buffers) {
                address.write(self.address(buffer, position));
            }
            let addresses = addresses.as_ptr().cast();
            // SAFETY: a kernel reads only the addresses of its own buffers, and stays within their regions. The
            // compiler has sized the stack for it.
            let code = unsafe {
                match TOSA_AOT_TABLES.stack_top {
                    0 => kernel(addresses),
                    top => {
                        core::hint::cold_path();
                        arch::tosa_aot_call_on_stack(addresses, kernel, self.scratch.add(top))
                    }
                }
            };
            if let Some(failure) = Failure::new(code) {
                return Err(failure);
            }
        }
        Ok(())
    }

    /// Runs the tasks of a step, in order.
    #[inline(never)]
    pub fn run_all(self, step: &Step) -> Result<(), Failure> {
        if step.grid().is_some() {
            let mut warm_for = None;
            return (0..self.tasks(step)).try_for_each(|position| self.run_one(step, position, &mut warm_for));
        }
        for run in step.runs.iter() {
            for position in 0..run.end - run.first {
                self.call(&run.calls, position)?;
            }
        }
        Ok(())
    }

    /// How many of a step's tasks the call runs.
    pub fn tasks(self, step: &Step) -> u32 {
        step.grid().map_or(step.tasks, |grid| self.slots().tasks(grid))
    }

    /// Runs the task at `position` among those. `warm_for` is the task that this thread's scratch is ready for.
    #[inline(never)]
    pub fn run_one(self, step: &Step, position: u32, warm_for: &mut Option<u32>) -> Result<(), Failure> {
        let (runs, task) = (&step.runs, step.grid().map_or(position, |grid| self.slots().task_at(grid, position)));
        let warm = warm_for.replace(task + 1) == Some(task);
        let Some(run) = runs.get(runs.partition_point(|run| run.end <= task)) else { return Ok(()) };
        self.call(if warm || run.cold_calls.is_empty() { &run.calls } else { &run.cold_calls }, task - run.first)
    }
}

impl Step {
    fn grid(&self) -> Option<&'static [Side]> {
        TOSA_AOT_TABLES
            .grids
            .get(self.operand as usize)
            .map(|grid| &**grid)
            .filter(|grid| HAS_SIZES && !grid.is_empty())
    }
}

#[cold]
#[inline(never)]
fn find_sizes(step: &Step, regions: Regions) -> Result<(), Failure> {
    if step.kind == StepKind::Measure {
        // SAFETY: the value lies in its region, and no task is running.
        let value = unsafe { regions.address(&step.condition, 0).cast::<i64>().read_unaligned() };
        regions.slots().set(step.operand as usize, value);
        return Ok(());
    }
    TOSA_AOT_TABLES.formulas.get(step.operand as usize).map_or(Ok(()), |formula| regions.slots().evaluate(formula))
}

/// What is added up as steps run, unless `places` is null.
#[derive(Clone, Copy)]
pub struct Profile {
    pub places: *mut u64,
    pub measure: Measure,
}

/// # Safety
/// `place` is that of the step, in a profile of tasks.
#[cold]
#[inline(never)]
unsafe fn time_tasks(step: &Step, regions: Regions, place: *mut u64, are_cold: bool) -> Result<(), Failure> {
    let mut warm_for = None;
    for position in 0..regions.tasks(step) {
        warm_for = warm_for.filter(|_| !are_cold);
        let start = os::nanoseconds();
        regions.run_one(step, position, &mut warm_for)?;
        // SAFETY: the caller's promise.
        unsafe { *place.add(*place as usize + position as usize) += os::nanoseconds() - start };
    }
    Ok(())
}

/// Follows a function's jumps, for a context of so many `threads`, and hands its steps of several tasks to `compute`.
///
/// # Safety
/// `profile` has none of the places that its measure needs, or all.
pub unsafe fn walk(
    steps: &[Step],
    regions: Regions,
    threads: usize,
    Profile { places: profile, measure }: Profile,
    mut compute: impl FnMut(&Step) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let mut clock = if profile.is_null() { 0 } else { os::nanoseconds() };
    let mut next = 0;
    while let Some(step) = steps.get(next) {
        next += 1;
        match step.kind {
            StepKind::Single => regions.call(&step.calls, 0)?,
            StepKind::Parallel
                if HAS_THREADS && !profile.is_null() && matches!(measure, Measure::Tasks | Measure::ColdTasks) =>
            {
                // SAFETY: the caller's promise.
                unsafe { time_tasks(step, regions, profile.add(step.index as usize), measure == Measure::ColdTasks) }?;
                clock = os::nanoseconds();
                continue;
            }
            StepKind::Serial | StepKind::Parallel => compute(step)?,
            StepKind::Jump => {
                if threads >= step.threads.into() {
                    next = step.index as usize;
                }
                continue;
            }
            StepKind::JumpIfZero => {
                // SAFETY: the condition lies in its region, and no task is running.
                if unsafe { *regions.address(&step.condition, 0) } == 0 {
                    next = step.index as usize;
                }
                continue;
            }
            StepKind::Measure | StepKind::Evaluate => {
                if HAS_SIZES {
                    find_sizes(step, regions)?;
                }
                continue;
            }
        }
        if !profile.is_null() {
            core::hint::cold_path();
            let started = core::mem::replace(&mut clock, os::nanoseconds());
            // SAFETY: the caller's promise.
            unsafe {
                *profile.add(step.index as usize) += if measure == Measure::Passes { 1 } else { clock - started }
            };
        }
    }
    Ok(())
}
