//! A context: one block that holds a [`Context`], the sizes, the caller's ports, and the lists of the device's objects.

use core::cell::{Cell, UnsafeCell};
use core::ffi::c_char;
use core::ptr::null_mut;

use crate::abi::{self, Status};
use crate::call::{Call, Fault, Profile};
use crate::commands::FIRST_RUN;
use crate::device::{Buffer, Device, Objects};
use crate::entry::Measure;
use crate::entry::TOSA_AOT_TABLES;
use crate::formulas::{Failure, Slots};
use crate::memory::{ALIGNMENT, Memory};
use crate::request::Request;
use crate::shapes::Function;
use crate::tables::{Shapes, Tables};
use crate::vk::Handle;

/// How many of each thing a context has a list of.
pub struct Counts {
    pub slots: usize,
    pub ports: usize,
    pub buffers: usize,
    pub kernels: usize,
    pub runs: usize,
}

impl Counts {
    /// Each slot has a spare.
    pub const fn context_bytes(&self) -> usize {
        let handles = 2 * self.slots + self.ports + self.kernels + FIRST_RUN + self.runs;
        (size_of::<Context>() + handles * size_of::<Handle>() + self.buffers * size_of::<Buffer>())
            .next_multiple_of(ALIGNMENT)
    }
}

impl Tables {
    /// The caller's thread does all that the host has to.
    pub(crate) fn threads(&self, _: u32) -> usize {
        1
    }

    /// The workspace is the device's.
    pub(crate) fn workspace_bytes(&self, _: usize) -> usize {
        0
    }

    pub(crate) fn context_bytes(&self, _: usize) -> usize {
        self.counts().context_bytes()
    }

    fn counts(&self) -> Counts {
        let kernels = self.variants.first().map_or(0, |variant| variant.kernels.len());
        Counts { slots: self.slots, ports: self.max_ports, buffers: self.buffers.len(), kernels, runs: self.runs.len() }
    }
}

pub(crate) struct Context {
    /// Only a call, or a reset, touches it.
    device: UnsafeCell<Device>,
    pub variant_index: u32,
    slots: *mut i64,
    ports: *mut [*mut u8],
    /// Whether the runs have timestamps. `None` if recording them has failed.
    is_timed: Cell<Option<bool>>,
    /// Whether a reset has failed, and must be tried again before a call.
    needs_reset: Cell<bool>,
    is_lost: Cell<bool>,
    error: Cell<*const c_char>,
    profile: Cell<*mut u64>,
    counts_passes: Cell<bool>,
    _own_memory: Memory,
}

/// Takes a list of zeros from the start of some memory.
///
/// # Safety
/// The memory has room, is aligned, and outlives the list. Zeros make a `T`.
unsafe fn take<T>(rest: &mut *mut u8, length: usize) -> &'static mut [T] {
    let start = rest.cast::<T>();
    // SAFETY: the caller's promise.
    unsafe {
        start.write_bytes(0, length);
        *rest = start.add(length).cast();
        core::slice::from_raw_parts_mut(start, length)
    }
}

impl Context {
    /// # Safety
    /// Memory that `request` lends is writable, and outlives the context.
    pub unsafe fn create(tables: &'static Tables, request: Request, _cpus: u32) -> Result<*mut Self, Status> {
        let (variant, counts) =
            (tables.variants.get(request.variant as usize).ok_or(abi::INVALID_ARGUMENT)?, tables.counts());
        let memory = Memory::obtain(request.context_memory, counts.context_bytes()).ok_or(abi::OUT_OF_RESOURCES)?;
        let context = memory.start.cast::<Self>();
        // SAFETY: the block is aligned and `context_bytes` long, and these are its parts.
        unsafe {
            let rest = &mut context.add(1).cast();
            let (slots, ports) = (take(rest, 2 * counts.slots).as_mut_ptr(), take(rest, counts.ports));
            let (buffers, pipelines) = (take(rest, counts.buffers), take(rest, counts.kernels));
            let objects = Objects { buffers, pipelines, commands: take(rest, FIRST_RUN + counts.runs) };
            let mut device = Device::new(request.instance, request.adapter, variant, objects)?;
            device.upload_all()?;
            device.record_runs(false)?;
            context.write(Self {
                device: device.into(),
                variant_index: request.variant,
                slots,
                ports,
                is_timed: Some(false).into(),
                needs_reset: false.into(),
                is_lost: false.into(),
                error: c"".as_ptr().into(),
                profile: Cell::new(null_mut()),
                counts_passes: false.into(),
                _own_memory: memory,
            });
            (0..tables.shapes.len() as u32)
                .filter_map(|index| Function::new(&*context, index))
                .for_each(|own| own.start());
        }
        Ok(context)
    }

    /// # Safety
    /// `context` came from `create`, and is not used again.
    pub unsafe fn destroy(context: *mut Self) {
        // SAFETY: the caller's promise. The context is moved out of its block, which is unmapped after the device goes.
        drop(unsafe { context.read() });
    }

    pub fn shapes(&self) -> &'static [Shapes] {
        &TOSA_AOT_TABLES.shapes
    }

    pub fn slots(&self) -> Slots {
        // SAFETY: `create` made room for them.
        unsafe { Slots::new(self.slots) }
    }

    pub fn spare_slots(&self) -> Slots {
        // SAFETY: they follow the others.
        unsafe { Slots::new(self.slots.add(TOSA_AOT_TABLES.slots)) }
    }

    /// A failure is reported by the next call.
    ///
    /// # Safety
    /// No call is running.
    pub unsafe fn reset(&self) {
        self.needs_reset.set(true);
        // SAFETY: the caller's promise.
        let _ = unsafe { self.prepare(self.is_timed.get() == Some(true)) }.map_err(|status| self.fail(status));
    }

    /// Makes `buffer` the function's input or output at `port`, counting through both.
    ///
    /// # Safety
    /// `port` is below [`Tables::max_ports`], and no call is running.
    pub unsafe fn bind(&self, port: usize, buffer: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { self.ports.cast::<*mut u8>().add(port).write(buffer) };
    }

    /// # Safety
    /// The function's ports are all bound, and no other call is running.
    pub unsafe fn run(&self, shapes: &Function) -> Status {
        let Some(function) = TOSA_AOT_TABLES.functions.get(shapes.index) else { return abi::INVALID_ARGUMENT };
        // SAFETY: the caller's promise, and the one made to `set_profile`.
        let outcome = unsafe {
            let profile = match self.profile.get() {
                totals if totals.is_null() => Profile::Off,
                totals if self.counts_passes.get() => Profile::Passes(totals),
                _ if (*self.device.get()).adapter.timestamp_bits == 0 => Profile::Off,
                totals => Profile::Times(totals),
            };
            let prepared = self.prepare(matches!(profile, Profile::Times(_))).map_err(Fault::Device);
            prepared.and_then(|device| {
                Call { device, function, shapes, slots: self.slots(), ports: &*self.ports, profile }.run()
            })
        };
        match outcome {
            Ok(()) => self.finish(abi::OK, c"".as_ptr()),
            Err(Fault::Data(failure)) => {
                self.finish(abi::BAD_DATA, self.message(failure).unwrap_or(c"a kernel failed".as_ptr()))
            }
            Err(Fault::Device(status)) => self.fail(status),
        }
    }

    /// Does what is owed before a call.
    ///
    /// # Safety
    /// No call is running.
    unsafe fn prepare(&self, is_timed: bool) -> Result<&Device, Status> {
        if self.is_lost.get() {
            return Err(abi::DEVICE_LOST);
        }
        // SAFETY: the caller's promise.
        let device = unsafe { &mut *self.device.get() };
        if self.needs_reset.get() {
            device.reset_variables()?;
            self.needs_reset.set(false);
        }
        if self.is_timed.take() != Some(is_timed) {
            device.record_runs(is_timed)?;
        }
        self.is_timed.set(Some(is_timed));
        Ok(device)
    }

    /// Only the want of memory may pass.
    fn fail(&self, status: Status) -> Status {
        if status == abi::OUT_OF_RESOURCES {
            return self.finish(status, c"the Vulkan driver has run out of memory".as_ptr());
        }
        self.is_lost.set(true);
        self.finish(abi::DEVICE_LOST, c"the Vulkan device was lost: destroy the context".as_ptr())
    }

    pub fn message(&self, failure: Failure) -> Option<*const c_char> {
        TOSA_AOT_TABLES.messages.get(failure.get() as usize - 1).copied()
    }

    /// Records how a call ended.
    pub fn finish(&self, status: Status, error: *const c_char) -> Status {
        self.error.set(error);
        status
    }

    pub fn last_error(&self) -> *const c_char {
        self.error.get()
    }

    /// # Safety
    /// `nanoseconds` is null, or has a place for each dispatch of every function that is run while it is set.
    pub unsafe fn set_profile(&self, nanoseconds: *mut u64) {
        self.profile.set(nanoseconds);
    }

    pub fn set_measure(&self, measure: Measure) -> u32 {
        self.counts_passes.set(measure == Measure::Passes);
        1
    }
}
