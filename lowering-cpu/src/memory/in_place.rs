//! Decides what is updated in place. It is the only pass that lets two values share memory while both are in use.
//!
//! ```text
//! old = copy of variable; new = copy of old; new[i] = x; variable = copy of new      becomes      variable[i] = x
//! b = relu(a), and nothing else reads a                                              becomes      a = relu(a)
//! ```
//!
//! Until here no value changes under its readers, because loops, variables and scatters make defensive copies. Now the
//! order of all work is known, so each copy is dropped whose two ends can share memory. Then results take the place of
//! operands that die, whose lines are already in cache.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use tosa_aot_ir::linalg::{Block, Item, ValueId};
use tosa_aot_lowering::remarks::{Declined, Remarks, require};

use super::Aliases;
use super::coalesce::Classes;
use super::steps::Steps;
use crate::level::Functions;
use crate::nest::Reference;
use crate::schedule::Scheduled;
use crate::tiling::{GroupId, Tiled};

pub fn update_in_place(functions: &mut Functions<Tiled>, remarks: &mut Remarks) {
    for tiled in &mut functions.0 {
        share_whole_values(tiled, remarks);
        for group in tiled.groups.values_mut().filter(|group| group.first != group.last) {
            let steps = Steps::of_task(&tiled.function, group);
            let mut sharing = Sharing::new(&tiled.function, &steps);
            sharing.overwrite_operands(&steps);
            group.aliases = sharing.finish();
        }
    }
}

fn share_whole_values(tiled: &mut Tiled, remarks: &mut Remarks) {
    let steps = Steps::of_function(tiled);
    let mut sharing = Sharing::new(&tiled.function, &steps);
    let mut depths = Vec::new();
    loop_depths(&steps.body, 0, &mut depths);
    // The copies that run most often get the first pick.
    let copies = steps.list.iter().enumerate().filter_map(|(number, step)| Some((number, step.copy?)));
    let copies = copies.sorted_by_key(|&(number, _)| Reverse(depths[number])).collect_vec();
    let mut padded = padded_values(&tiled.function);
    let outcomes = copies
        .iter()
        .map(|&(_, (source, destination))| sharing.drop_copy(source, destination, &mut padded))
        .collect_vec();
    sharing.overwrite_operands(&steps);
    tiled.aliases = sharing.finish();

    for (&(number, (source, destination)), outcome) in copies.iter().zip(outcomes) {
        let group = &mut tiled.groups[GroupId::new(number)];
        group.is_elided = tiled.aliases.host(source) == tiled.aliases.host(destination);
        if let (false, Err(reason)) = (group.is_elided, outcome) {
            remarks.decline(tiled.function.stages[group.last].origins.first(), "copies a whole tensor", reason);
        }
    }
}

/// Appends for each step how many loops it lies in.
fn loop_depths(block: &Block<usize>, depth: usize, depths: &mut Vec<usize>) {
    for item in block {
        match item {
            Item::Op(_) => depths.push(depth),
            Item::If { .. } | Item::Sizes(_) => item.blocks().for_each(|inner| loop_depths(inner, depth, depths)),
            Item::While { .. } => item.blocks().for_each(|inner| loop_depths(inner, depth + 1, depths)),
        }
    }
}

/// Joins classes of values, of which at most one may have a place of its own.
struct Sharing<'a> {
    classes: Classes<'a>,
    /// By leader: the output or the variable in its class, which the others lie in.
    homes: BTreeMap<ValueId, ValueId>,
}

impl<'a> Sharing<'a> {
    fn new(function: &Scheduled, steps: &'a Steps) -> Self {
        let classes = Classes::new(steps);
        let fixed = classes.iter().map(|(value, _)| value).filter(|&value| !function.values[value].is_in_workspace());
        Self { homes: fixed.map(|value| (value, value)).collect(), classes }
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
    fn overwrite_operands(&mut self, steps: &Steps) {
        for &(result, operand) in steps.list.iter().flat_map(|step| &step.overwritable) {
            if [result, operand].iter().all(|&value| !self.homes.contains_key(&self.classes.leader(value))) {
                self.classes.join(result, operand);
            }
        }
    }

    fn finish(self) -> Aliases {
        let mut aliases = Aliases::default();
        for (leader, members) in self.classes.iter() {
            let host = *self.homes.get(&leader).or(members.iter().min()).expect("a member");
            aliases.0.extend(members.iter().filter(|&&member| member != host).map(|&member| (member, host)));
        }
        aliases
    }
}

/// The values that have gaps, or that a dot product loads by words and so may read past.
fn padded_values(function: &Scheduled) -> FxHashSet<ValueId> {
    let references = function.stages.values().flat_map(|stage| stage.nest.references.values());
    let is_padded = |reference: &&Reference| {
        let value = &function.values[reference.base];
        reference.element_bytes != value.dtype.bytes() as i64 || function.bytes(reference.base) > value.bytes()
    };
    references.filter(is_padded).map(|reference| reference.base).collect()
}
