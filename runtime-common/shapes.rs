//! The shapes of a function's inputs and outputs in one context.

use core::ffi::c_char;
use core::ptr::null;

use crate::HAS_SIZES;
use crate::abi::{self, INVALID_ARGUMENT, OK, Status};
use crate::context::Context;
use crate::entry::TOSA_AOT_TABLES;
use crate::formulas::{Failure, Shapes};
use crate::lists::Texts;

/// How the message for a null buffer starts. The rest of it also serves for a wrong shape.
pub const NULL_BUFFER: &str = "null: ";

/// A function of the model, in a context.
pub struct Function<'a> {
    context: &'a Context,
    pub descriptor: &'static abi::Function,
    pub index: usize,
    port_messages: &'static Texts,
    /// `None` if the model's sizes are all fixed.
    shapes: Option<&'static Shapes>,
}

impl<'a> Function<'a> {
    #[inline(never)]
    pub fn new(context: &'a Context, index: u32) -> Option<Self> {
        let index = index as usize;
        let port_messages = TOSA_AOT_TABLES.port_messages.get(index)?;
        // SAFETY: the descriptor lists each function that there are messages for.
        let descriptor = unsafe { &**TOSA_AOT_TABLES.model.functions.add(index) };
        Some(Self { context, descriptor, index, port_messages, shapes: context.shapes().get(index) })
    }

    pub fn shapes(&self) -> Option<&'static Shapes> {
        self.shapes.filter(|_| HAS_SIZES)
    }

    /// Gives a new context's inputs their largest shapes. If those disagree, no call runs until others are set.
    pub fn start(&self) {
        // SAFETY: null stands for the largest.
        if let (Some(shapes), Err(failure)) = (self.shapes(), unsafe { self.try_shapes(null()) }) {
            self.context.slots().set(shapes.first_slot, failure.get().into());
        }
    }

    /// # Safety
    /// As `tosa_aot.h` says of `set_shapes`.
    pub unsafe fn set_shapes(&self, given: *const *const i64) -> Status {
        // SAFETY: the caller's promise.
        match unsafe { self.try_shapes(given) } {
            Ok(()) => self.context.finish(OK, c"".as_ptr()),
            Err(failure) => self.context.finish(INVALID_ARGUMENT, self.message(failure)),
        }
    }

    /// Works in spare slots, so that a failure changes nothing. With fixed sizes, its code counts the inputs.
    #[inline(never)]
    unsafe fn try_shapes(&self, given: *const *const i64) -> Result<(), Failure> {
        let (slots, spare) = (self.context.slots(), self.context.spare_slots());
        let mut next = self.shapes().map_or(0, |shapes| shapes.first_slot);
        for input in 0..self.descriptor.input_count as usize {
            let tensor = self.tensor(input);
            // SAFETY: the caller's promise: each shape that is there has the input's rank.
            let own = if given.is_null() { null() } else { unsafe { *given.add(input) } };
            for axis in 0..tensor.rank as usize {
                // SAFETY: as above.
                let (largest, extent) = unsafe { (*tensor.shape.add(axis), own.as_ref().map(|_| *own.add(axis))) };
                next += 1;
                match self.shapes() {
                    Some(_) => spare.set(next, extent.unwrap_or(largest)),
                    None if extent.is_some_and(|extent| extent != largest) => {
                        return Err(Failure::MIN.saturating_add(input as u32));
                    }
                    None => {}
                }
            }
        }
        if let Some(shapes) = self.shapes() {
            spare.evaluate(&shapes.formula)?;
            (shapes.first_slot..shapes.end_slot).for_each(|slot| slots.set(slot, spare.get(slot)));
            slots.set(shapes.first_slot, 0);
        }
        Ok(())
    }

    /// Null for a bad index, and while the inputs' shapes disagree it is the largest.
    pub fn output_shape(&self, output: u32) -> *const i64 {
        if output >= self.descriptor.output_count {
            return null();
        }
        self.shape(self.descriptor.input_count as usize + output as usize)
    }

    /// Readies the context for a call, or says why there can be none.
    ///
    /// # Safety
    /// As `tosa_aot.h` says of `invoke`.
    pub unsafe fn bind(&self, inputs: *const *mut u8, outputs: *const *mut u8) -> Result<(), *const c_char> {
        if let Some(shapes) = self.shapes() {
            let evaluated = self.disagreement().map_or_else(|| self.context.slots().evaluate(&shapes.before_call), Err);
            evaluated.map_err(|failure| self.message(failure))?;
        }
        let (input_count, output_count) = (self.descriptor.input_count as usize, self.descriptor.output_count as usize);
        for port in 0..input_count + output_count {
            let (buffers, index) = port.checked_sub(input_count).map_or((inputs, port), |output| (outputs, output));
            // SAFETY: the caller's promise.
            let buffer = if buffers.is_null() { core::ptr::null_mut() } else { unsafe { *buffers.add(index) } };
            if buffer.is_null() && !self.is_empty(port) {
                return Err(self.port_messages.get(port));
            }
            // SAFETY: the function has this port, and no call is running.
            unsafe { self.context.bind(port, buffer) };
        }
        Ok(())
    }

    /// An empty tensor needs no buffer.
    #[cold]
    fn is_empty(&self, port: usize) -> bool {
        let shape = self.shape(port);
        // SAFETY: a shape has an extent for each axis.
        (0..self.tensor(port).rank as usize).any(|axis| unsafe { *shape.add(axis) } == 0)
    }

    fn disagreement(&self) -> Option<Failure> {
        Failure::new(self.context.slots().get(self.shapes()?.first_slot) as u32)
    }

    /// Ports count through the inputs and then the outputs.
    #[inline(never)]
    pub fn shape(&self, port: usize) -> *const i64 {
        let Some(shapes) = self.shapes().filter(|_| self.disagreement().is_none()) else {
            return self.tensor(port).shape;
        };
        let before = (0..port).map(|earlier| self.tensor(earlier).rank as usize).sum::<usize>();
        self.context.slots().address(shapes.first_slot + 1 + before)
    }

    pub fn tensor(&self, port: usize) -> &'static abi::Tensor {
        let abi::Function { inputs, outputs, input_count, .. } = *self.descriptor;
        // SAFETY: callers count only the function's ports.
        unsafe {
            &**port.checked_sub(input_count as usize).map_or_else(|| inputs.add(port), |output| outputs.add(output))
        }
    }

    fn message(&self, failure: Failure) -> *const c_char {
        if self.shapes().is_some() {
            return self.context.message(failure).unwrap_or(c"".as_ptr());
        }
        self.port_messages.get(failure.get() as usize - 1).wrapping_add(NULL_BUFFER.len())
    }
}
