//! The sizes of a call, and the formulas that find them.

use core::num::NonZeroU32;

use crate::lists::List;

/// A kernel's reason for failing.
pub type Failure = NonZeroU32;

/// How a function's sizes follow from the shapes of its inputs. Each size has a *slot* in the context.
#[repr(C)]
pub struct Shapes {
    /// The function's slots. The first holds a failure code while its shapes disagree, as the largest may. The extents
    /// of its inputs follow, and then those of its outputs.
    pub first_slot: usize,
    pub end_slot: usize,
    /// Checks the extents of the inputs, and finds all that follows from them.
    pub formula: List<Instruction>,
    /// Puts back to their largest the extents of outputs that each call measures anew.
    pub before_call: List<Instruction>,
}

/// Sets the slot `target` from the slots `left` and `right`. Arithmetic wraps.
#[repr(C)]
pub struct Instruction {
    pub operation: Operation,
    pub target: u32,
    pub left: u32,
    pub right: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Operation {
    /// `left` and `right` are no slots, but its low and its high half.
    Constant,
    Add,
    Multiply,
    /// Rounds down. A divisor below 1 counts as 1.
    Divide,
    Min,
    Max,
    /// Sets nothing. Where `left` is negative, it fails with the code `target`.
    Check,
}

/// A place for each size of the model.
#[derive(Clone, Copy)]
pub(crate) struct Slots(*mut i64);

impl Slots {
    /// # Safety
    /// `first` has room for every slot that the tables name. None is set while a step of several threads runs.
    pub unsafe fn new(first: *mut i64) -> Self {
        Self(first)
    }

    pub fn address(self, slot: usize) -> *mut i64 {
        self.0.wrapping_add(slot)
    }

    pub fn get(self, slot: usize) -> i64 {
        // SAFETY: the promise made to `new`.
        unsafe { self.address(slot).read() }
    }

    pub fn set(self, slot: usize, value: i64) {
        // SAFETY: as above.
        unsafe { self.address(slot).write(value) }
    }

    #[inline(never)]
    pub fn evaluate(self, formula: &[Instruction]) -> Result<(), Failure> {
        for &Instruction { operation, target, left, right } in formula {
            if operation == Operation::Constant {
                self.set(target as usize, (u64::from(right) << 32 | u64::from(left)) as i64);
                continue;
            }
            let (left, right) = (self.get(left as usize), self.get(right as usize));
            let value = match operation {
                Operation::Add => left.wrapping_add(right),
                Operation::Multiply => left.wrapping_mul(right),
                Operation::Divide => left.checked_div_euclid(right.max(1)).unwrap_or(0),
                Operation::Min => left.min(right),
                Operation::Max => left.max(right),
                Operation::Constant | Operation::Check => match Failure::new(target).filter(|_| left < 0) {
                    Some(failure) => return Err(failure),
                    None => continue,
                },
            };
            self.set(target as usize, value);
        }
        Ok(())
    }
}
