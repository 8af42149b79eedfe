//! Chooses the values that share their memory.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use tosa_aot_ir::linalg::{ValueId, Values};

use super::coalesce::Classes;
use super::{Aliases, Steps};
use crate::remarks::{Declined, require};

/// Joins classes of values, of which at most one may have a place of its own.
pub struct Sharing<'a> {
    steps: &'a Steps,
    classes: Classes<'a>,
    /// By leader: the output or the variable in its class, which the others lie in.
    homes: BTreeMap<ValueId, ValueId>,
}

impl<'a> Sharing<'a> {
    pub fn new(values: &Values, steps: &'a Steps) -> Self {
        let classes = Classes::new(steps);
        let fixed = classes.iter().map(|(value, _)| value).filter(|&value| !values[value].is_in_workspace());
        Self { homes: fixed.map(|value| (value, value)).collect(), classes, steps }
    }

    /// Lets the two ends of each copy share memory where they can. Returns the step of each, and how it went.
    /// `padded` has the values that need more room than their elements take.
    pub fn drop_copies(&mut self, mut padded: FxHashSet<ValueId>) -> Vec<(usize, Result<(), Declined>)> {
        let (steps, depths) = (self.steps, self.steps.loop_depths());
        let copies = steps.list.iter().enumerate().filter_map(|(number, step)| Some((number, step.copy?)));
        // The copies that run most often get the first pick.
        let copies = copies.sorted_by_key(|&(number, _)| Reverse(depths[number]));
        copies
            .map(|(number, (source, destination))| (number, self.drop_copy(source, destination, &mut padded)))
            .collect()
    }

    /// `padded` has the leaders of the classes that need more room than their elements take.
    fn drop_copy(
        &mut self,
        source: ValueId,
        destination: ValueId,
        padded: &mut FxHashSet<ValueId>,
    ) -> Result<(), Declined> {
        let leaders = [source, destination].map(|value| self.classes.leader(value));
        let homes = leaders.iter().filter_map(|leader| self.homes.get(leader)).copied().dedup().collect_vec();
        require(homes.len() <= 1, "it goes from one variable or output to another")?;
        let is_padded = leaders.iter().any(|leader| padded.contains(leader));
        require(
            homes.is_empty() || !is_padded,
            "a kernel needs room around the tensor, which a variable or output lacks",
        )?;
        let joined = self.classes.join(source, destination);
        let joined = joined.ok_or(Declined("the old contents are still needed after the new ones are written"))?;
        self.homes.extend(homes.first().map(|&home| (joined, home)));
        padded.extend(is_padded.then_some(joined));
        Ok(())
    }

    /// Only within the workspace or scratch, where a place can grow to hold either value.
    pub fn overwrite_operands(&mut self) {
        for &(result, operand) in self.steps.list.iter().flat_map(|step| &step.overwritable) {
            if [result, operand].iter().all(|&value| !self.homes.contains_key(&self.classes.leader(value))) {
                self.classes.join(result, operand);
            }
        }
    }

    pub fn finish(self) -> Aliases {
        let mut aliases = Aliases::default();
        for (leader, members) in self.classes.iter() {
            let host = *self.homes.get(&leader).or(members.iter().min()).expect("a member");
            aliases.0.extend(members.iter().filter(|&&member| member != host).map(|&member| (member, host)));
        }
        aliases
    }
}
