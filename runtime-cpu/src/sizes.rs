//! The sizes of a call, and the tasks that they leave to run.

use core::num::NonZeroU32;

use crate::tables::{Instruction, Operation, Side};
use crate::walk::Failure;

/// A place for each size of the model.
#[derive(Clone, Copy)]
pub struct Slots(*mut i64);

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

    /// How many tasks of a grid the call runs.
    pub fn tasks(self, grid: &[Side]) -> u32 {
        grid.iter().fold(1, |tasks, side| tasks.wrapping_mul(self.used(side).get()))
    }

    /// The number in the whole grid of the task that is at `position` among those.
    #[inline(never)]
    pub fn task_at(self, grid: &[Side], mut position: u32) -> u32 {
        let (mut task, mut stride) = (0u32, 1u32);
        for side in grid {
            task = task.wrapping_add((position % self.used(side)).wrapping_mul(stride));
            (position, stride) = (position / self.used(side), stride.wrapping_mul(side.pieces));
        }
        task
    }

    fn used(self, side: &Side) -> NonZeroU32 {
        NonZeroU32::new(self.get(side.used as usize) as u32).unwrap_or(NonZeroU32::MIN)
    }
}
