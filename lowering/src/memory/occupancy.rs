//! The buffers that have been placed so far, indexed by their lifetimes.
//!
//! Both indices are complete binary trees in arrays: node `n` has the children `2n` and `2n + 1`, and the leaves come
//! last. So they take linear memory, however many buffers are live together.

use std::iter::successors;

use itertools::Itertools;
use tosa_aot_ir::memory::Allocation;

pub struct Occupancy {
    /// The first step and the position of every buffer, sorted. These are the leaves of `ends`.
    births: Vec<(usize, usize)>,
    /// The step after the last in which a placed buffer below the node is live, or 0.
    ends: Vec<usize>,
    /// The leaves are steps.
    tops: Vec<Top>,
}

/// For a node of steps, the greatest end offset of some placed buffers.
#[derive(Clone, Copy, Default)]
struct Top {
    /// Of those that are live in all its steps, but not in all its parent's.
    throughout: u64,
    /// Of those whose first step is one of its steps.
    born: u64,
}

impl Occupancy {
    /// With none of them placed.
    pub fn new(allocations: &[Allocation]) -> Self {
        let births = allocations.iter().enumerate().map(|(position, own)| (own.first_step, position)).sorted();
        let steps = allocations.iter().map(|own| own.last_step + 1).max().unwrap_or(0);
        Self {
            births: births.collect(),
            ends: vec![0; 2 * allocations.len().next_power_of_two()],
            tops: vec![Top::default(); 2 * steps.next_power_of_two()],
        }
    }

    pub fn insert(&mut self, position: usize, own: &Allocation) {
        let rank = self.births.partition_point(|&birth| birth < (own.first_step, position));
        for node in ancestors(self.ends.len() / 2 + rank) {
            self.ends[node] = self.ends[node].max(own.last_step + 1);
        }
        let top = own.offset + own.bytes;
        for node in self.covering(own) {
            self.tops[node].throughout = self.tops[node].throughout.max(top);
        }
        for node in self.above_birth(own) {
            self.tops[node].born = self.tops[node].born.max(top);
        }
    }

    /// The positions of the placed buffers that are live together with `own`.
    pub fn neighbors(&self, own: &Allocation) -> impl Iterator<Item = usize> {
        let (leaves, born) = (self.ends.len() / 2, self.births.partition_point(|&(step, _)| step <= own.last_step));
        let mut pending = cover(leaves, leaves + born);
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    node if self.ends[node] <= own.first_step => {}
                    node if node >= leaves => return Some(self.births[node - leaves].1),
                    node => pending.extend([2 * node, 2 * node + 1]),
                }
            }
        })
    }

    /// The least offset above all of those.
    pub fn top(&self, own: &Allocation) -> u64 {
        let born_within = self.covering(own).into_iter().map(|node| self.tops[node].born);
        let live_at_birth = self.above_birth(own).map(|node| self.tops[node].throughout);
        born_within.chain(live_at_birth).max().unwrap_or(0)
    }

    /// The fewest nodes of `tops` whose steps are a lifetime.
    fn covering(&self, own: &Allocation) -> Vec<usize> {
        let leaves = self.tops.len() / 2;
        cover(leaves + own.first_step, leaves + own.last_step + 1)
    }

    /// The nodes of `tops` that hold the first step of a lifetime. Two lifetimes meet where one holds that of the other.
    fn above_birth(&self, own: &Allocation) -> impl Iterator<Item = usize> + use<> {
        ancestors(self.tops.len() / 2 + own.first_step)
    }
}

/// From a node to the root.
fn ancestors(node: usize) -> impl Iterator<Item = usize> {
    successors(Some(node), |&node| (node > 1).then_some(node / 2))
}

/// The fewest nodes whose leaves are those from `start` up to `end`.
fn cover(mut start: usize, mut end: usize) -> Vec<usize> {
    let mut nodes = Vec::new();
    while start < end {
        nodes.extend((start % 2 == 1).then_some(start));
        nodes.extend((end % 2 == 1).then(|| end - 1));
        (start, end) = (start.div_ceil(2), end / 2);
    }
    nodes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_search_of_every_buffer() {
        let buffer = |n: usize| {
            let first_step = n * 37 % 101;
            Allocation { offset: (n * 53 % 211) as u64, bytes: 1, first_step, last_step: first_step + n * n % 29 }
        };
        let all = (0..200).map(buffer).collect_vec();
        let mut placed = Occupancy::new(&all);
        for (position, own) in all.iter().enumerate() {
            let meets = |&n: &usize| all[n].first_step <= own.last_step && own.first_step <= all[n].last_step;
            let expected = (0..position).filter(meets).collect_vec();
            assert_eq!(placed.neighbors(own).sorted().collect_vec(), expected);
            assert_eq!(placed.top(own), expected.iter().map(|&n| all[n].offset + 1).max().unwrap_or(0));
            placed.insert(position, own);
        }
    }
}
