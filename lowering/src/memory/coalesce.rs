//! Joins values into classes that can share one piece of memory, as a register allocator coalesces copies.
//!
//! Two classes can be joined unless a step writes a value of one while a value of the other is still needed. There are
//! two exceptions. A copy within the joined class writes nothing. And a step may overwrite an operand that it is the
//! last to read, if each element is read only for the store to its own position.

use std::collections::{BTreeMap, BTreeSet};

use tosa_aot_ir::linalg::ValueId;

use super::liveness::{LiveRanges, Moment, live_ranges};
use super::steps::Steps;

pub struct Classes<'a> {
    steps: &'a Steps,
    /// For each value, the one that its class is filed under.
    leaders: BTreeMap<ValueId, ValueId>,
    classes: BTreeMap<ValueId, Class>,
}

struct Class {
    members: Vec<ValueId>,
    live: LiveRanges,
    /// The steps that write a member.
    writes: BTreeSet<usize>,
}

impl<'a> Classes<'a> {
    /// Each value starts in a class of its own.
    pub fn new(steps: &'a Steps) -> Self {
        let class = |(value, live)| (value, Class { members: vec![value], live, writes: BTreeSet::new() });
        let mut classes: BTreeMap<ValueId, Class> = live_ranges(steps).into_iter().map(class).collect();
        for (number, step) in steps.list.iter().enumerate() {
            for value in &step.written {
                classes.get_mut(value).expect("a touched value").writes.insert(number);
            }
        }
        Self { steps, leaders: classes.keys().map(|&value| (value, value)).collect(), classes }
    }

    pub fn leader(&self, value: ValueId) -> ValueId {
        self.leaders[&value]
    }

    /// Joins the classes of two values if they can share memory, and returns the leader of the result.
    pub fn join(&mut self, a: ValueId, b: ValueId) -> Option<ValueId> {
        // Only the smaller class is walked, which keeps a long chain of joins linear.
        let mut pair = [self.leader(a), self.leader(b)];
        pair.sort_by_key(|leader| self.classes[leader].members.len());
        let [small, large] = pair;
        if small == large {
            return Some(large);
        }
        if self.interfere(small, large) {
            return None;
        }
        let Class { members, live, writes } = self.classes.remove(&small).expect("a leader");
        self.leaders.extend(members.iter().map(|&member| (member, large)));
        let joined = self.classes.get_mut(&large).expect("a leader");
        joined.members.extend(members);
        joined.writes.extend(writes);
        live.iter().for_each(|(first, last)| joined.live.insert(first, last));
        Some(large)
    }

    /// Each leader with the members of its class, itself among them.
    pub fn iter(&self) -> impl Iterator<Item = (ValueId, &[ValueId])> {
        self.classes.iter().map(|(&leader, class)| (leader, &class.members[..]))
    }

    fn interfere(&self, small: ValueId, large: ValueId) -> bool {
        let (own, other) = (&self.classes[&small], &self.classes[&large]);
        let mut written_meanwhile =
            own.live.iter().flat_map(|(first, last)| other.writes.range(first.step..=last.step));
        own.writes.iter().any(|&step| self.destroys(step, small, large))
            || written_meanwhile.any(|&step| self.destroys(step, large, small))
    }

    /// Whether a step, which writes the class `written`, would destroy a value of the class `victim` in the same
    /// memory.
    fn destroys(&self, number: usize, written: ValueId, victim: ValueId) -> bool {
        let step = &self.steps.list[number];
        let is_in = |class: ValueId| move |value: &&ValueId| self.leader(**value) == class;
        let is_joined = |value: ValueId| [written, victim].contains(&self.leader(value));
        if step.copy.is_some_and(|(source, destination)| is_joined(source) && is_joined(destination)) {
            return false;
        }
        if self.classes[&victim].live.contains(Moment::after(number)) {
            return true;
        }
        step.written.iter().filter(is_in(written)).any(|&result| {
            step.touched.iter().filter(is_in(victim)).any(|&operand| !step.overwritable.contains(&(result, operand)))
        })
    }
}
