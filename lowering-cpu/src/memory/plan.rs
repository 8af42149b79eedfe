//! Gives each value an offset in the workspace, and each window one in scratch. Those that are never live together may
//! overlap.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use cranelift_entity::PrimaryMap;
use tosa_aot_ir::ensure;
use tosa_aot_ir::linalg::{Block, Item, ValueId};
use tosa_aot_ir_cpu::program::Allocation;
use tosa_aot_lowering::memory::Arena;
use tosa_aot_lowering::pipeline::Level;

use super::steps;
use crate::level::Functions;
use crate::tiling::{Group, GroupId, Tiled};

pub struct Planned {
    pub tiled: Tiled,
    /// Its steps are the groups that are not elided.
    pub workspace: Arena,
    /// The steps of each are the stages of its group.
    pub scratch: PrimaryMap<GroupId, Arena>,
}

pub fn plan(functions: Functions<Tiled>) -> Functions<Planned> {
    functions.map(|tiled| {
        let scratch = tiled.groups.values().map(|group| plan_scratch(&tiled, group)).collect();
        Planned { workspace: plan_workspace(&tiled), scratch, tiled }
    })
}

fn plan_workspace(tiled: &Tiled) -> Arena {
    let bytes = |value: ValueId| {
        let is_here = tiled.function.values[tiled.aliases.host(value)].is_in_workspace();
        is_here.then(|| tiled.function.padded_bytes(value))
    };
    let mut arena = Arena::unplaced(&steps::of_function(tiled), &tiled.aliases, bytes);
    // For each group, and for the end, how many steps come before it.
    let mut steps_before = vec![0];
    for group in tiled.groups.values() {
        steps_before.push(steps_before[steps_before.len() - 1] + usize::from(!group.is_elided));
    }
    for allocation in arena.allocations.values_mut() {
        allocation.first_step = steps_before[allocation.first_step];
        allocation.last_step = steps_before[allocation.last_step + 1].saturating_sub(1).max(allocation.first_step);
    }
    widen_over_control_flow(tiled, &mut arena);
    arena.place()
}

/// Keeps each condition until its test in written order, and what enters a loop until that loop ends. Exact liveness
/// may ask for less, but these rules can be verified on the program, which no longer knows its values.
fn widen_over_control_flow(tiled: &Tiled, arena: &mut Arena) {
    let mut outline = Outline::default();
    outline.add(tiled, &tiled.body, None);
    for &(condition, step) in &outline.tests {
        if let Some(own) = arena.allocations.get_mut(&tiled.aliases.host(condition)) {
            own.last_step = own.last_step.max(step);
        }
    }
    for own in arena.allocations.values_mut() {
        let innermost = outline.loop_of_step.get(own.last_step).copied().flatten();
        let around = std::iter::successors(innermost, |&inner| outline.loops[inner].outer);
        let entered = around.map(|number| &outline.loops[number].steps).filter(|steps| own.first_step < steps.start);
        own.last_step = entered.last().map_or(own.last_step, |steps| steps.end - 1);
    }
}

/// A function's control flow, in steps.
#[derive(Default)]
struct Outline {
    /// Each condition, with the last step that must leave it alone.
    tests: Vec<(ValueId, usize)>,
    loops: Vec<Loop>,
    /// The innermost loop around each step.
    loop_of_step: Vec<Option<usize>>,
}

struct Loop {
    steps: Range<usize>,
    outer: Option<usize>,
}

impl Outline {
    fn add(&mut self, tiled: &Tiled, block: &Block<GroupId>, outer: Option<usize>) {
        for item in block {
            let start = self.loop_of_step.len();
            match item {
                &Item::Op(id) if tiled.groups[id].is_elided => {}
                Item::Op(_) => self.loop_of_step.push(outer),
                Item::If { .. } | Item::Sizes(_) => {
                    self.tests.extend(item.condition().map(|condition| (condition, start.saturating_sub(1))));
                    item.blocks().for_each(|inner| self.add(tiled, inner, outer));
                }
                Item::While { head, condition, body } => {
                    let number = self.loops.len();
                    self.loops.push(Loop { steps: start..start, outer });
                    self.add(tiled, head, Some(number));
                    // The test lies within the loop, even where no step comes before it.
                    self.tests.push((*condition, self.loop_of_step.len().saturating_sub(1).max(start)));
                    self.add(tiled, body, Some(number));
                    self.loops[number].steps.end = self.loop_of_step.len();
                }
            }
        }
    }
}

fn plan_scratch(tiled: &Tiled, group: &Group) -> Arena {
    if group.first == group.last {
        return Arena::default();
    }
    let bytes =
        |value| group.tasks.iter().filter_map(|task| task.window(value)).map(|window| window.end - window.start).max();
    Arena::unplaced(&steps::of_task(&tiled.function, group), &group.aliases, bytes).place()
}

impl Level for Planned {
    /// That no two allocations overlap while both are live is proved on the program.
    fn verify(&self) -> Result<(), String> {
        let Tiled { function, groups, aliases, .. } = &self.tiled;
        for (step, (id, group)) in groups.iter().filter(|(_, group)| !group.is_elided).enumerate() {
            let windowed = group.windowed();
            for reference in group.stages().flat_map(|stage| function.stages[stage].nest.references.values()) {
                let value = reference.base;
                if windowed.contains(&value) {
                    let has_place = self.scratch[id].allocations.contains_key(&group.aliases.host(value));
                    ensure!(has_place, "{value} has no place in the scratch of {id}");
                } else if function.values[aliases.host(value)].is_in_workspace() {
                    let holds = |own: &Allocation| {
                        (own.first_step..=own.last_step).contains(&step)
                            && own.bytes >= function.padded_bytes(value) as u64
                    };
                    ensure!(
                        self.workspace.allocations.get(&aliases.host(value)).is_some_and(holds),
                        "{value} has no place during {id}"
                    );
                }
            }
        }
        Ok(())
    }
}

impl Display for Planned {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.tiled.fmt(f)?;
        self.workspace.write(f, "workspace", "steps")?;
        let mut used = self.scratch.iter().filter(|(_, scratch)| scratch.bytes > 0);
        used.try_for_each(|(id, scratch)| scratch.write(f, format_args!("scratch of {id}"), "stages"))
    }
}
