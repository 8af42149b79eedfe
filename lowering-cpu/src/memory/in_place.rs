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

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use tosa_aot_ir::linalg::ValueId;
use tosa_aot_lowering::memory::Sharing;
use tosa_aot_lowering::remarks::Remarks;

use super::steps;
use crate::level::Functions;
use crate::nest::Reference;
use crate::schedule::Scheduled;
use crate::tiling::{GroupId, Tiled};

pub fn update_in_place(functions: &mut Functions<Tiled>, remarks: &mut Remarks) {
    for tiled in &mut functions.0 {
        share_whole_values(tiled, remarks);
        for group in tiled.groups.values_mut().filter(|group| group.first != group.last) {
            let steps = steps::of_task(&tiled.function, group);
            let mut sharing = Sharing::new(&tiled.function.values, &steps);
            sharing.overwrite_operands();
            group.aliases = sharing.finish();
        }
    }
}

fn share_whole_values(tiled: &mut Tiled, remarks: &mut Remarks) {
    let steps = steps::of_function(tiled);
    let mut sharing = Sharing::new(&tiled.function.values, &steps);
    let outcomes = sharing.drop_copies(padded_values(&tiled.function));
    sharing.overwrite_operands();
    tiled.aliases = sharing.finish();

    for (number, outcome) in outcomes {
        let (source, destination) = steps.list[number].copy.expect("a copy");
        let group = &mut tiled.groups[GroupId::new(number)];
        group.is_elided = tiled.aliases.host(source) == tiled.aliases.host(destination);
        if let (false, Err(reason), 1) = (group.is_elided, outcome, tiled.least_threads) {
            remarks.decline(tiled.function.stages[group.last].origins.first(), "copies a whole tensor", reason);
        }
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
