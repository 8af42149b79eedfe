//! The steps that memory is planned over. The same analyses serve the workspace, where a step is a group, and scratch,
//! where it is a stage of a task.

use cranelift_entity::{EntityRef, EntitySet};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use tosa_aot_ir::linalg::{Effects, Item, Storage, ValueId, map_ops};
use tosa_aot_lowering::memory::{StepEffects, Steps};

use crate::schedule::{Scheduled, Stage};
use crate::tiling::{Group, Tiled};

/// For the values that exist whole and can be written.
pub fn of_function(tiled: &Tiled) -> Steps {
    let (function, mut started) = (&tiled.function, EntitySet::new());
    let step = |group: &Group| {
        let (stages, windowed) = (group.stages().map(|id| &function.stages[id]).collect_vec(), group.windowed());
        let is_planned = |value: ValueId| !function.values[value].is_read_only() && !windowed.contains(&value);
        let mut step = effects(&stages, is_planned);
        // A cell or a variable is written whole. Any other value starts with its first store, and later ones add to
        // it.
        let is_defined = |&value: &ValueId| match function.values[value].is_mutable() {
            true => stages.iter().all(|stage| !stage.reads().contains(&value)),
            false => started.insert(value),
        };
        step.defined = step.written.iter().copied().filter(is_defined).collect();
        step
    };
    let outlives_call = |storage: &Storage| matches!(storage, Storage::Output(_) | Storage::Variable(_));
    Steps {
        body: map_ops(tiled.body.clone(), &mut |id| [id.index()]),
        list: tiled.groups.values().map(step).collect(),
        live_at_end: function
            .values
            .iter()
            .filter(|(_, value)| outlives_call(&value.storage))
            .map(|(id, _)| id)
            .collect(),
    }
}

/// For the windows of a group.
pub fn of_task(function: &Scheduled, group: &Group) -> Steps {
    let windowed = group.windowed();
    // What one task hands to the next is live throughout.
    let carried = group.warm_tasks.iter().flatten().flat_map(|task| &task.carried).map(|(value, _)| *value);
    let carried: FxHashSet<ValueId> = carried.collect();
    let starts_agree = |&(result, operand): &(ValueId, ValueId)| {
        group
            .tasks
            .iter()
            .all(|task| task.window(result).map(|own| own.start) == task.window(operand).map(|own| own.start))
    };
    let step = |id| {
        // Stages that take turns each need all that any of them does.
        let (first, last) = group.turns_with(id);
        let stages = first.up_to(last).map(|id| &function.stages[id]).collect_vec();
        let mut step = effects(&stages, |value| windowed.contains(&value));
        step.defined = step.written.iter().copied().filter(|value| id == first && !carried.contains(value)).collect();
        step.overwritable.retain(|pair| first == last && starts_agree(pair));
        step
    };
    let list = group.stages().map(step).collect_vec();
    Steps { body: (0..list.len()).map(Item::Op).collect(), list, live_at_end: carried.into_iter().collect() }
}

/// Without what it defines.
fn effects(stages: &[&Stage], is_planned: impl Fn(ValueId) -> bool) -> StepEffects {
    let are_planned = |&(a, b): &(ValueId, ValueId)| is_planned(a) && is_planned(b);
    let planned =
        |values: &mut dyn Iterator<Item = ValueId>| values.filter(|&value| is_planned(value)).unique().collect();
    // Tasks run in any order, so no other stage may see the operand or write the result.
    let is_private = |&(result, operand): &(ValueId, ValueId)| {
        stages.iter().filter(|stage| stage.reads().chain(stage.writes()).contains(&operand)).count() == 1
            && stages.iter().filter(|stage| stage.writes().contains(&result)).count() == 1
    };
    // A tile that overhangs the result loads from where its border lies, which another task may be filling.
    let spares_border =
        |stage: &&&Stage| stage.borders.is_empty() || stage.nest.stored().all(|reference| !reference.is_guarded());
    StepEffects {
        touched: planned(&mut stages.iter().flat_map(|stage| stage.reads().chain(stage.writes()))),
        written: planned(&mut stages.iter().flat_map(|stage| stage.writes())),
        defined: Vec::new(),
        copy: stages.iter().exactly_one().ok().and_then(|stage| stage.removable_copy).filter(are_planned),
        overwritable: stages
            .iter()
            .filter(spares_border)
            .flat_map(|stage| stage.nest.overwritable())
            .filter(are_planned)
            .filter(is_private)
            .collect(),
    }
}
