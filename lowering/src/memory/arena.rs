//! One piece of memory for values that come and go.

use std::fmt::{self, Display, Formatter};

use indexmap::IndexMap;
use itertools::Itertools;
use tosa_aot_ir::linalg::ValueId;
use tosa_aot_ir::memory::Allocation;

use super::liveness::live_ranges;
use super::{Aliases, Steps, placement};

#[derive(Default)]
pub struct Arena {
    /// By host.
    pub allocations: IndexMap<ValueId, Allocation>,
    pub bytes: u64,
}

impl Arena {
    /// An allocation for each host, which lasts from the first moment of any value in it to the last. `bytes` is `None`
    /// for a value that lies elsewhere.
    pub fn unplaced(steps: &Steps, aliases: &Aliases, bytes: impl Fn(ValueId) -> Option<i64>) -> Self {
        let (ranges, mut arena) = (live_ranges(steps), Self::default());
        for &value in steps.list.iter().flat_map(|step| &step.touched).unique() {
            let Some(bytes) = bytes(value) else { continue };
            let unused = Allocation { offset: 0, bytes: 0, first_step: usize::MAX, last_step: 0 };
            let allocation = arena.allocations.entry(aliases.host(value)).or_insert(unused);
            allocation.bytes = allocation.bytes.max(bytes as u64);
            for (first, last) in ranges[&value].iter() {
                allocation.first_step = allocation.first_step.min(first.step);
                allocation.last_step = allocation.last_step.max(last.step);
            }
        }
        arena
    }

    pub fn place(mut self) -> Self {
        let mut allocations = self.allocations.values().copied().collect_vec();
        self.bytes = placement::place(&mut allocations);
        self.allocations.values_mut().zip(allocations).for_each(|(own, placed)| *own = placed);
        self
    }

    pub fn write(&self, f: &mut Formatter<'_>, title: impl Display, steps: &str) -> fmt::Result {
        writeln!(f, "  {title}: {} bytes", self.bytes)?;
        self.allocations.iter().try_for_each(|(value, Allocation { offset, bytes, first_step, last_step })| {
            writeln!(f, "    {value}: bytes {offset}..{}, {steps} {first_step} to {last_step}", offset + bytes)
        })
    }
}
