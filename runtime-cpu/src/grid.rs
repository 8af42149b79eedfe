//! The tasks that the sizes of a call leave to run.

use core::num::NonZeroU32;

use crate::formulas::Slots;
use crate::tables::Side;

impl Slots {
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
