//! One call of a function. The host follows its branches and loops, and submits the runs between them.
//!
//! Runs wait in a queue until the host needs something of theirs. So a function without control flow is one submission,
//! and so is each round of a loop.

use core::ops::Range;

use crate::abi::Status;
use crate::commands::{AFTER, BEFORE, FIRST_RUN, Recorder, grid};
use crate::device::Device;
use crate::entry::TOSA_AOT_TABLES;
use crate::formulas::{Failure, Slots};
use crate::shapes;
use crate::tables::{Function, StepKind, buffer, exchange};

const LONGEST_QUEUE: usize = 8;

pub enum Fault {
    Data(Failure),
    Device(Status),
}

impl From<Status> for Fault {
    fn from(status: Status) -> Self {
        Self::Device(status)
    }
}

/// Where to add what each dispatch took.
#[derive(Clone, Copy)]
pub enum Profile {
    Off,
    Times(*mut u64),
    Passes(*mut u64),
}

pub struct Call<'a> {
    pub device: &'a Device,
    pub function: &'static Function,
    pub shapes: &'a shapes::Function<'a>,
    pub slots: Slots,
    /// The caller's inputs, and then its outputs.
    pub ports: &'a [*mut u8],
    pub profile: Profile,
}

/// The runs that wait, by their numbers.
#[derive(Default)]
struct Queue {
    runs: [usize; LONGEST_QUEUE],
    length: usize,
    has_submitted: bool,
}

impl Call<'_> {
    /// # Safety
    /// Each port has a buffer of its shape, and a profile has a place for each dispatch of the function.
    pub unsafe fn run(&self) -> Result<(), Fault> {
        for (port, place) in self.places(self.inputs()) {
            // SAFETY: the caller's promise, and the mapping has room for the largest shape.
            unsafe { self.device.mapped.add(place.start).copy_from_nonoverlapping(port, place.len()) };
        }
        let (mut queue, mut next) = (Queue::default(), 0);
        while let Some(step) = self.function.steps.get(next) {
            let operand = step.operand as usize;
            next += 1;
            match step.kind {
                StepKind::Run => {
                    queue.runs[queue.length % LONGEST_QUEUE] = operand;
                    queue.length += 1;
                    let fetches = TOSA_AOT_TABLES.runs.get(operand).is_some_and(|run| run.fetched_bytes > 0);
                    if fetches || queue.length == LONGEST_QUEUE {
                        self.submit(&mut queue, 0..0)?;
                    }
                }
                StepKind::JumpIfZero if self.read::<u8>(exchange::FETCHED) != 0 => {}
                StepKind::Jump | StepKind::JumpIfZero => next = operand,
                StepKind::Measure => self.slots.set(operand, self.read(exchange::FETCHED)),
                StepKind::Evaluate => {
                    let formula = TOSA_AOT_TABLES.formulas.get(operand);
                    formula.map_or(Ok(()), |formula| self.slots.evaluate(formula)).map_err(Fault::Data)?;
                }
            }
        }
        let outputs = self.inputs().end..self.function.port_offsets.len();
        self.submit(&mut queue, outputs.clone())?;
        for (port, place) in self.places(outputs) {
            // SAFETY: as above.
            unsafe { port.copy_from_nonoverlapping(self.device.mapped.add(place.start), place.len()) };
        }
        Ok(())
    }

    fn inputs(&self) -> Range<usize> {
        0..self.shapes.descriptor.input_count as usize
    }

    /// The caller's buffer and the bytes of the exchange buffer, for those of some ports that are not empty.
    fn places(&self, ports: Range<usize>) -> impl Iterator<Item = (*mut u8, Range<usize>)> {
        let all =
            self.ports.iter().zip(self.function.port_offsets.iter()).enumerate().take(ports.end).skip(ports.start);
        all.map(|(port, (&buffer, &offset))| (buffer, offset..offset + self.bytes(port)))
            .filter(|(_, place)| !place.is_empty())
    }

    /// Of a port, in the shape that it has now.
    fn bytes(&self, port: usize) -> usize {
        let (tensor, shape) = (self.shapes.tensor(port), self.shapes.shape(port));
        // SAFETY: a shape has an extent for each axis.
        let elements =
            |shape: *const i64| (0..tensor.rank as usize).map(|axis| unsafe { *shape.add(axis) } as usize).product();
        tensor.bytes.checked_div(elements(tensor.shape)).unwrap_or(0) * elements(shape)
    }

    /// Runs and empties the queue. Then the host can read the status, what was fetched, and the ports `outputs`.
    fn submit(&self, queue: &mut Queue, outputs: Range<usize>) -> Result<(), Fault> {
        let (device, runs) = (self.device, queue.runs.get(..queue.length).unwrap_or_default());
        let inputs = if queue.has_submitted { 0..0 } else { self.inputs() };
        self.write(exchange::STATUS, u32::MAX);
        let control_bytes = self.write_sizes(runs);

        let (mut commands, mut count) = ([0; LONGEST_QUEUE + 2], 0);
        let mut add = |buffer| {
            commands.iter_mut().skip(count).take(1).for_each(|place| *place = buffer);
            count += 1;
        };
        let (host, exchange) = (device.staging.handle, device.buffer(buffer::EXCHANGE).handle);
        let copy = |recorder: &Recorder, [from, to]: [_; 2], control: usize, ports: Range<usize>| {
            for place in self.places(ports).map(|(_, place)| place).chain(core::iter::once(0..control)) {
                recorder.copy(from, place.start as u64, to, place.start as u64, place.len() as u64);
            }
        };
        if host != 0 {
            add(device.record(BEFORE, |recorder| copy(recorder, [host, exchange], control_bytes, inputs))?);
        }
        runs.iter().for_each(|run| add(device.commands(FIRST_RUN + run)));
        if host != 0 {
            add(device.record(AFTER, |recorder| copy(recorder, [exchange, host], exchange::size(0), outputs))?);
        }
        if count > 0 {
            device.submit(commands.get(..count).unwrap_or_default())?;
        }
        runs.iter().try_for_each(|&run| self.add_to_profile(run))?;
        *queue = Queue { has_submitted: true, ..Queue::default() };
        match self.read::<u32>(exchange::STATUS) {
            u32::MAX => Ok(()),
            code => Err(Fault::Data(Failure::new(code).unwrap_or(Failure::MAX))),
        }
    }

    /// Gives the device the function's sizes, and the grids that follow from them. Returns where they end.
    fn write_sizes(&self, runs: &[usize]) -> usize {
        let slots = self.shapes.shapes().map_or(0..0, |shapes| shapes.first_slot..shapes.end_slot);
        slots.clone().for_each(|slot| self.write(exchange::size(slot), self.slots.get(slot)));
        for run in runs.iter().filter(|_| !slots.is_empty()).filter_map(|&run| TOSA_AOT_TABLES.runs.get(run)) {
            let launches = self.device.variant.launches.get(run.first_dispatch..run.end_dispatch).unwrap_or_default();
            for slot in launches.iter().filter(|launch| launch.varies != 0).map(|launch| launch.groups as usize) {
                self.write(exchange::grid(slot), grid(self.slots.get(slot) as u32));
            }
        }
        exchange::size(slots.end)
    }

    fn add_to_profile(&self, number: usize) -> Result<(), Status> {
        let (Profile::Times(totals) | Profile::Passes(totals)) = self.profile else { return Ok(()) };
        for dispatch in TOSA_AOT_TABLES.runs.get(number).map_or(0..0, |run| run.first_dispatch..run.end_dispatch) {
            let amount =
                if let Profile::Times(_) = self.profile { self.device.nanoseconds(number, dispatch)? } else { 1 };
            // SAFETY: the promise made to `run`.
            unsafe { *totals.add(dispatch - self.function.first_dispatch) += amount };
        }
        Ok(())
    }

    fn read<T>(&self, offset: usize) -> T {
        // SAFETY: the offsets of `exchange` are aligned and within the mapping, and the device is idle.
        unsafe { self.device.mapped.add(offset).cast::<T>().read() }
    }

    fn write<T>(&self, offset: usize, value: T) {
        // SAFETY: as above.
        unsafe { self.device.mapped.add(offset).cast::<T>().write(value) }
    }
}
