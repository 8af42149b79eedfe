//! Cuts runs of stages into tasks, each of which takes one piece of the data through all of them while it is in cache.
//!
//! ```text
//! expand; depthwise; project      becomes      for each band of rows: expand the band and its halo; depthwise; project
//! ```
//!
//! A group's last stage is cut into tiles, and every earlier stage computes what the later ones read. Values that no
//! other group reads never exist whole: each thread keeps a window of them in its scratch, and slides it from one
//! task to the next, so that a halo is computed again only where a thread starts. One search picks the groups
//! and the cuts, whichever operators they came from. docs/tiling.md has a picture.

mod cost;
mod cut;
mod flow;
mod group;
mod print;
mod search;
mod slices;
mod task;
mod verify;

use cranelift_entity::PrimaryMap;
use tosa_aot_ir::linalg::{Block, Effects, map_ops};
use tosa_aot_lowering::memory::Aliases;
use tosa_aot_lowering::remarks::{Declined, Remarks};
use tosa_aot_machine::Target;

use self::flow::Flow;
pub use self::group::{Group, GroupId};
pub use self::task::{Piece, Task};
use crate::level::Functions;
use crate::schedule::Scheduled;

/// A function as groups. Each becomes one step of the program.
pub struct Tiled {
    pub function: Scheduled,
    pub groups: PrimaryMap<GroupId, Group>,
    pub body: Block<GroupId>,
    /// Among the values that exist whole.
    pub aliases: Aliases,
}

pub fn tile(functions: Functions<Scheduled>, target: &Target, remarks: &mut Remarks) -> Functions<Tiled> {
    functions.map(|function| {
        let flow = Flow::of(&function, target);
        let mut groups: PrimaryMap<GroupId, Group> = search::cheapest_groups(&flow, target).into_iter().collect();
        groups.values_mut().for_each(|group| group.slice_chains(&flow));
        groups.values().for_each(|group| explain(group, &flow, remarks));
        let mut ends = groups.iter().peekable();
        let body = map_ops(function.body.clone(), &mut |stage| {
            ends.next_if(|(_, group)| group.last == stage).map(|(id, _)| id)
        });
        Tiled { function, groups, body, aliases: Aliases::default() }
    })
}

/// Says why a group does not take in the stage that feeds it, and why it is not shared among threads.
fn explain(group: &Group, flow: &Flow, remarks: &mut Remarks) {
    let stages = &flow.function.stages;
    if group.first == group.last && stages[group.last].removable_copy.is_some() {
        return;
    }
    if let Some(before) = group.first.previous().filter(|&before| stages[before].removable_copy.is_none())
        && stages[before].writes().any(|value| group.stages().any(|own| stages[own].reads().any(|read| read == value)))
    {
        let reason = search::why_not_prepended(flow, group, before);
        remarks.decline(stages[before].origins.first(), "not cut into tiles together with its reader", reason);
    }
    if !group.parallel {
        let reason = match stages[group.last].nest.dims.parallel().next() {
            None => Declined("none of its dimensions can be cut, since no sum or scatter is split among tasks"),
            Some(_) => Declined("waking threads is estimated to cost more than it would save"),
        };
        remarks.decline(stages[group.last].origins.first(), "not cut among threads", reason);
    }
}
